"""A projectile's path with the components of its velocity, and the triangle of relative velocities."""

import cmath
import math

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.figure import Placement
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.storyboard.sections.states.motion import ProjectilePath, VelocityTriangle

# Lengths are in scene units.
_LAUNCH_HEIGHT_FRACTION = 0.42  # of the card, for the triangle of the launch velocity
_MAX_PATH_ARROW_LENGTH, _MIN_ARROW_LENGTH = 0.95, 0.15
_SAMPLE_INDICES = (0, 14, 28, 42)  # of the points of the path that have arrows, unless it has an apex
_MIN_SAMPLE_GAP = 6  # points of the path
_ANGLE_RADIUS, _LANE_GAP = 0.7, 1.0
_MAX_FLAT_SINE = 0.1


@create_illustration_view.register
def create_projectile_view(illustration: ProjectilePath, context: AnimationContext) -> IllustrationView:
    return ProjectileView(illustration, context)


@create_illustration_view.register
def create_triangle_view(illustration: VelocityTriangle, context: AnimationContext) -> IllustrationView:
    return TriangleView(illustration, context)


def fit_points(points: list[complex], rect: Rect) -> Placement:
    bounds = Rect.from_points(to_xy(points))
    return Placement.from_rects(bounds.with_margin(1e-6 * (bounds.width + bounds.height)), rect, math.inf)


class ProjectileView(StateView[ProjectilePath]):
    def draw_card_contents(self, canvas: Canvas) -> None:
        path, rect, colors = self.illustration, canvas.rect, canvas.theme.quantity_colors
        boundary = rect.top - _LAUNCH_HEIGHT_FRACTION * rect.height * bool(path.velocity.imag)
        canvas.start_group(0)
        if path.velocity.imag:
            self._add_launch(canvas, Rect(rect.left + 0.6, boundary + 0.55, rect.right - 2.0, rect.top - 0.1))
        times = np.linspace(0, path.times[1] - path.times[0], 43)
        positions = path.velocity * times - 0.5j * path.gravity * times**2
        apex, last = int(positions.imag.argmax()), len(times) - 1
        has_apex = _MIN_SAMPLE_GAP <= apex <= last - _MIN_SAMPLE_GAP
        indices = [0, apex, last] if has_apex else list(_SAMPLE_INDICES)
        if has_apex and 3 * apex < last:
            indices.insert(2, (apex + last) // 2)
        velocities = (path.velocity - 1j * path.gravity * times)[indices]
        velocities *= _MAX_PATH_ARROW_LENGTH / np.abs(to_xy(velocities)).max()
        sign = math.copysign(1.0, path.velocity.real)
        margins = (0.75, 0.8)[:: int(sign)]
        area = Rect(rect.left + margins[0], rect.bottom + 1.0, rect.right - margins[1], boundary - 0.6)
        placement = fit_points(positions.tolist(), area)
        points = positions * placement.scale + placement.offset
        start, end, samples = complex(points[0]), complex(points[-1]), points[indices].tolist()
        canvas.start_group(1 if path.velocity.imag else 0)
        canvas.add_line("path", points.tolist(), canvas.theme.outline, 3.0)
        for index, point in enumerate(samples):
            canvas.add_dot(f"points/{index}", point, self.context.example.variants[0].body_colors[0])
        for index, (point, velocity) in enumerate(zip(samples, velocities.tolist(), strict=True)):
            if index == (not path.velocity.imag):
                canvas.start_group(1)
            latex = path.speed_latex * (not index and not path.velocity.imag)
            canvas.add_labeled_arrow(
                f"horizontal/{index}", point, velocity.real, latex, colors["velocity"], 1j
            )
        x_latex, y_latex = path.displacement_latexes
        if x_latex:
            y = float(points.imag.min()) - 0.35
            canvas.add_dimension("range", complex(start.real, y), complex(end.real, y), x_latex, -1j)
        canvas.start_group(2)
        for index, (point, velocity) in enumerate(zip(samples, velocities.tolist(), strict=True)):
            if abs(velocity.imag) > _MIN_ARROW_LENGTH:
                latex = path.final_vertical_latex * (point == end)
                canvas.add_labeled_arrow(
                    f"vertical/{index}", point, 1j * velocity.imag, latex, colors["gravity"], complex(sign)
                )
        if has_apex and path.apex_latex:
            top = complex(points[apex])
            foot = complex(top.real, start.imag)
            canvas.add_dimension("apex", foot, top - 0.1j, path.apex_latex, complex(sign))
        if y_latex and abs(end.imag - start.imag) > 0.3:
            x = start.real - 0.3 * sign
            canvas.add_dashed_line("level", complex(x, end.imag), end)
            canvas.add_dimension(
                "height", complex(x, start.imag), complex(x, end.imag), y_latex, complex(-sign)
            )
        tail = complex(
            rect.right - 0.55 if sign > 0 or path.velocity.imag else rect.left + 0.2, rect.top - 0.1
        )
        tail += 0.4 * bool(path.velocity.imag)
        canvas.add_labeled_arrow(
            "gravity", tail, -0.9j, "g", colors["acceleration"], 1 + 0j, ArrowStyle.ACCELERATION
        )

    def _add_launch(self, canvas: Canvas, rect: Rect) -> None:
        path, colors = self.illustration, canvas.theme.quantity_colors
        placement = fit_points([0j, path.velocity], rect)
        tail, vector = placement.offset, path.velocity * placement.scale
        corner = tail + vector.real
        canvas.reserve_path([tail, corner, tail + vector])
        outward = complex(-vector.real, vector.imag)
        canvas.add_labeled_arrow("launch", tail, vector, path.speed_latex, canvas.theme.text, outward)
        if path.angle_latex:
            radius = min(_ANGLE_RADIUS, 0.6 * abs(vector.real))
            _add_angle(canvas, tail, vector.real, vector, radius, path.angle_latex)
        for name, start, part, latex, color, side in zip(
            "xy",
            (tail, corner),
            (complex(vector.real), 1j * vector.imag),
            path.component_latexes,
            (colors["velocity"], colors["gravity"]),
            (-1j * vector.imag, complex(vector.real)),
            strict=True,
        ):
            canvas.start_group(0)
            canvas.add_labeled_arrow(f"launch/{name}", start, part, latex, color, side)


class TriangleView(StateView[VelocityTriangle]):
    def get_playback_times(self) -> tuple[float, float]:
        return self.illustration.times

    def draw_card_contents(self, canvas: Canvas) -> None:
        triangle, rect, colors = self.illustration, canvas.rect, canvas.theme.quantity_colors
        relative, carried = triangle.vectors
        corners = [0j, relative, relative + carried]
        placement = fit_points(corners, rect.with_margin(-0.75)._replace(top=rect.top - 1.1))
        start, middle, end = map(placement.transform_point, corners)
        center = (start + middle + end) / 3
        # The sides of a flat triangle are drawn in separate lanes.
        is_flat = abs(math.sin(cmath.phase(carried / relative))) < _MAX_FLAT_SINE
        lane = 1j * _LANE_GAP * is_flat * relative / abs(relative) * math.copysign(1, relative.real)
        canvas.reserve_path([] if is_flat else [start, middle, end, start])
        canvas.start_group(0)
        canvas.position_text(
            "title", canvas.draw_word("Velocity", is_heading=True), [(complex(rect.left, rect.top), 0j)]
        )
        arrows = (
            ("relative", 0, start + lane, middle + lane, self.context.theme.body_colors[0]),
            ("carried", 0, middle, end, colors["gravity"]),
            ("total", 1, start - lane, end - lane, colors["velocity"]),
        )
        for (key, stage_index, tail, head, color), latex in zip(arrows, triangle.latexes, strict=True):
            canvas.start_group(stage_index)
            outward = lane or (tail + head) / 2 - center
            label = latex or rf"\text{{{triangle.frame_name}}}" * (
                key == "carried" and triangle.frame_name.isalpha()
            )
            canvas.add_labeled_arrow(key, tail, head - tail, label, color, outward, ArrowStyle.FORCE)
        if triangle.angle_latex and not is_flat:
            _add_angle(canvas, start, relative, relative + carried, 1.0, triangle.angle_latex)


def _add_angle(
    canvas: Canvas, vertex: complex, first: complex, second: complex, radius: float, latex: str
) -> None:
    """Add the mark of the angle between the directions `first` and `second`."""
    start, sweep = cmath.phase(first), cmath.phase(second / first)
    canvas.add_arc("angle", vertex, radius, (start, start + sweep), canvas.theme.quiet_text, has_head=False)
    direction = cmath.rect(1, start + sweep / 2)
    anchors = [(vertex + (radius + distance) * direction, direction) for distance in (0, 0.3, 0.6, 0.9)]
    canvas.add_label("angle", latex, canvas.theme.text, anchors)
