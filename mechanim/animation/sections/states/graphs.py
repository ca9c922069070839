"""Sketches of velocity against time, and of an oscillation."""

from collections.abc import Sequence

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle
from mechanim.graphics.scene_graph.geometry import Rect, is_inside_polygon, make_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import make_fill
from mechanim.storyboard.sections.states.motion import OscillationGraph, VelocityGraph
from mechanim_physics.trajectory.array_types import Array

# Lengths are in scene units.
_TICK_LENGTH = 0.2
_AXIS_MARGIN, _TITLE_HEIGHT, _DURATION_HEIGHT = 0.8, 0.95, 0.62
_CURVE_WIDTH = 6.0
_CYCLE_COUNT = 2.0


@create_illustration_view.register
def create_velocity_graph_view(illustration: VelocityGraph, context: AnimationContext) -> IllustrationView:
    return VelocityGraphView(illustration, context)


@create_illustration_view.register
def create_oscillation_view(illustration: OscillationGraph, context: AnimationContext) -> IllustrationView:
    return OscillationView(illustration, context)


def _add_axes(canvas: Canvas, area: Rect, zero: float, title: str) -> None:
    """Add the axes around `area`, whose time axis is at the height `zero`."""
    rect, color = canvas.rect, canvas.theme.outline
    canvas.start_group(0)
    canvas.position_text(
        "title", canvas.draw_word(title, is_heading=True), [(complex(rect.left, rect.top), 0j)]
    )
    origin = complex(area.left, zero)
    canvas.add_arrow("axes/time", origin, rect.right - area.left, color, ArrowStyle.DISTANCE)
    canvas.add_arrow(
        "axes/value", complex(area.left, area.bottom), 1j * (area.height + 0.4), color, ArrowStyle.DISTANCE
    )
    canvas.position_text(
        "axes/origin", canvas.draw_math("0", canvas.theme.quiet_text, 0.85), [(origin, -1 + 0j)]
    )


def _add_time_name(canvas: Canvas, zero: float) -> None:
    end = complex(canvas.rect.right, zero)
    canvas.position_text("axes/time/label", canvas.draw_word("Time"), [(end, -1j), (end, 1j)])


class VelocityGraphView(StateView[VelocityGraph]):
    playback_stage_index = 0

    def draw_card_contents(self, canvas: Canvas) -> None:
        graph, rect, colors = self.illustration, canvas.rect, canvas.theme.quantity_colors
        # Each duration has the first row below the graph in which it overlaps no other.
        rows: list[list[tuple[float, float]]] = []
        row_indices = {}
        for phase in graph.phases:
            if phase.duration_latex and phase.times not in row_indices:
                index = next(
                    (index for index, row in enumerate(rows) if row[-1][1] <= phase.times[0]), len(rows)
                )
                rows += [[]] * (index == len(rows))
                rows[index].append(phase.times)
                row_indices[phase.times] = index
        area = Rect(
            rect.left + _AXIS_MARGIN,
            rect.bottom + 0.3 + _DURATION_HEIGHT * len(rows),
            rect.right - 1.0,
            rect.top - _TITLE_HEIGHT,
        )
        values = [0.0, *(velocity for phase in graph.phases for velocity in phase.velocities)]

        def get_point(time: float, velocity: float) -> complex:
            x = np.interp(time, graph.times, (area.left, area.right))
            return complex(x, np.interp(velocity, (min(values), max(values)), (area.bottom, area.top)))

        zero = get_point(0.0, 0.0).imag
        _add_axes(canvas, area, zero, "Angular velocity" if graph.is_angular else "Velocity")
        _add_time_name(canvas, zero)
        if graph.direction:
            canvas.add_positive_direction(
                "direction", complex(rect.right - 0.3, rect.top - 0.22), graph.direction
            )
        lines = [list(map(get_point, phase.times, phase.velocities, strict=True)) for phase in graph.phases]
        body_colors = self.context.example.variants[0].body_colors
        line_colors = [
            body_colors[phase.body_index] if len(graph.body_names) > 1 else colors["velocity"]
            for phase in graph.phases
        ]
        for line in lines:
            canvas.reserve_path(line)
        labeled: set[str] = set()
        for index, (phase, line, color) in enumerate(zip(graph.phases, lines, line_colors, strict=True)):
            key = f"phases/{index}"
            canvas.start_group(0)
            canvas.add_line(key, line, color, _CURVE_WIDTH)
            for side, (point, latex) in enumerate(zip(line, phase.velocity_latexes, strict=True)):
                # A line inside a labeled area would confine the label to one part of that area.
                is_inside_area = any(
                    other.area_latex
                    and other.body_index == phase.body_index
                    and other.times[0] < phase.times[side] < other.times[1]
                    for other in graph.phases
                )
                if point.real > area.left and abs(point.imag - area.bottom) > 0.1:
                    foot = complex(point.real, area.bottom if rows else zero)
                    canvas.add_dashed_line(
                        f"{key}/drop/{side}",
                        complex(point.real, zero + _TICK_LENGTH if is_inside_area else max(point.imag, zero)),
                        complex(point.real, min(foot.imag, point.imag)),
                    )
                if latex and latex not in labeled:
                    labeled.add(latex)
                    directions = (
                        (1 + 0j, 1j, -1j)
                        if point.real > area.right - 0.01
                        else (-1 + 0j, 1j, -1j)
                        if point.real < area.left + 0.01
                        else (1j, -1j, 1 + 0j, -1 + 0j)
                    )
                    canvas.add_dot(f"{key}/ends/{side}", point, color)
                    canvas.add_label(
                        f"{key}/ends/{side}", latex, color, [(point, direction) for direction in directions]
                    )
            if phase.times in row_indices:
                y = area.bottom - 0.3 - _DURATION_HEIGHT * row_indices.pop(phase.times)
                canvas.add_dimension(
                    f"{key}/duration",
                    complex(line[0].real, y),
                    complex(line[1].real, y),
                    phase.duration_latex,
                    -1j,
                )
        canvas.start_group(0)
        for index, (phase, (start, end)) in enumerate(zip(graph.phases, lines, strict=True)):
            if phase.slope_latex and phase.slope_latex not in labeled:
                labeled.add(phase.slope_latex)
                normal = 1j * (end - start) / abs(end - start) * (1 if max(phase.velocities) > 0 else -1)
                anchors = [
                    (start + fraction * (end - start), normal * sign)
                    for sign in (1, -1)
                    for fraction in (0.45, 0.65, 0.3, 0.8)
                ]
                canvas.add_named_label(
                    f"phases/{index}", "Slope", phase.slope_latex, colors["acceleration"], anchors
                )
        for index, (phase, line, color) in enumerate(zip(graph.phases, lines, line_colors, strict=True)):
            if phase.area_latex:
                canvas.start_group(1)
                key, corners = f"areas/{index}", _list_area_corners(line, zero)
                canvas.add_element(key, Element.from_nodes([make_fill(make_polygon(corners), color, 0.17)]))
                others = [_list_area_corners(other, zero) for other in lines if other is not line]
                anchors = [(point, 0j) for point in _list_area_points(line, zero, others)]
                name = "Net area" if phase.is_reversing else "Area"
                text_color = color if len(graph.body_names) > 1 else canvas.theme.text
                canvas.add_named_label(key, name, phase.area_latex, text_color, anchors)


def _list_area_corners(line: Sequence[complex], zero: float) -> Array:
    start, end = line
    return to_xy([start, end, complex(end.real, zero), complex(start.real, zero)])


def _list_area_points(line: Sequence[complex], zero: float, others: Sequence[Array]) -> list[complex]:
    """Return points between `line` and the height `zero`. Those outside the polygons `others` are first."""
    low, high = sorted(line, key=lambda point: abs(point.imag - zero))
    fractions = (0.5,) * (abs(high.imag - low.imag) < 0.01) + (0.7, 0.5, 0.86, 0.3, 0.15)
    tops = [low + fraction * (high - low) for fraction in fractions]
    points = [
        complex(top.real, zero + (top.imag - zero) * height) for top in tops for height in (0.4, 0.2, 0.7)
    ]
    return sorted(points, key=lambda point: any(is_inside_polygon(other, to_xy(point)) for other in others))


class OscillationView(StateView[OscillationGraph]):
    playback_stage_index = 0

    def draw_card_contents(self, canvas: Canvas) -> None:
        graph, rect = self.illustration, canvas.rect
        area = Rect(
            rect.left + _AXIS_MARGIN, rect.bottom + 0.5, rect.right - 0.5, rect.top - _TITLE_HEIGHT - 0.5
        )
        zero, amplitude = (area.bottom + area.top) / 2, area.height / 2
        _add_axes(canvas, area, zero, "Angle" if graph.is_angular else "Displacement")
        cycles = np.linspace(0, _CYCLE_COUNT, 161)
        phases = 2 * np.pi * cycles
        values = (
            np.cos(phases) + graph.decay / (2 * np.pi) * np.sin(phases)
            if graph.starts_at_rest
            else np.sin(phases)
        )
        points = (
            area.left
            + area.width * cycles / _CYCLE_COUNT
            + 1j * (zero + amplitude * values * np.exp(-graph.decay * cycles))
        )
        canvas.reserve_path(points)
        _add_time_name(canvas, zero)
        canvas.start_group(0)
        color = canvas.theme.quantity_colors["velocity"]
        canvas.add_line("curve", points, color, _CURVE_WIDTH)
        canvas.add_label("curve", graph.amplitude_latex, color, [(complex(area.left, area.top), -1 + 0j)])
        canvas.start_group(1)
        first = int(points[:80].imag.argmax())
        crests = points[[first, first + 80]].tolist()
        ends = [complex(crest.real, area.top + 0.25) for crest in crests]
        for index, (crest, end) in enumerate(zip(crests, ends, strict=True)):
            canvas.add_dashed_line(f"crests/{index}", crest, end)
        canvas.add_dimension("period", ends[0], ends[1], graph.period_latex, 1j)
