"""Two stacks of energy bars, and the two states on the figure."""

from collections.abc import Sequence

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.scene_graph.geometry import Rect, make_rounded_polygon
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.storyboard.sections.states.energy import EnergyBar, EnergyBars, EnergyKind
from mechanim_physics.trajectory.array_types import Array

# The English name and the theme's color of each kind.
_STYLES: dict[EnergyKind, tuple[str, str]] = {
    "kinetic": ("Kinetic", "translation"),
    "rotational": ("Rotation", "rotation"),
    "gravitational": ("Potential", "potential"),
    "potential": ("Potential", "potential"),
    "spring": ("Spring", "stored"),
    "work": ("Work", "applied"),
    "removed": ("Work", "lost"),
    "released": ("Energy", "applied"),
    "thermal": ("Thermal", "lost"),
}
# Lengths are in scene units.
_COLUMN_GAP, _BAR_GAP, _CORNER_RADIUS = 0.75, 0.035, 0.07
_HEADING_HEIGHT, _TITLE_HEIGHT = 0.55, 0.75
_MIN_BAR_HEIGHT = 0.8  # which holds a fraction
_TEXT_GAP, _DIMENSION_GAP = 0.12, 0.7
_NEGATIVE_WIDTH_FRACTION = 0.56


@create_illustration_view.register
def create_energy_view(illustration: EnergyBars, context: AnimationContext) -> IllustrationView:
    return EnergyView(illustration, context)


class EnergyView(StateView[EnergyBars]):
    @property
    def _state_names(self) -> tuple[str, str]:
        if not self.illustration.sides[1]:
            return "Start", "Far away"
        start, end = self.illustration.times
        return ("Start", "End") if start < end else ("Before", "After")

    def get_playback_times(self) -> tuple[float, float]:
        return super().get_playback_times() if self.illustration.sides[1] else self.illustration.times

    def draw_card_contents(self, canvas: Canvas) -> None:
        rect, sides = canvas.rect, self.illustration.sides
        area = rect._replace(bottom=rect.bottom + _HEADING_HEIGHT, top=rect.top - _TITLE_HEIGHT)
        has_spring = any(bar.kind == "spring" for side in sides for bar in side)
        heights, zero = _compute_heights(sides, area.height)
        zero += area.bottom
        width = (rect.width - _COLUMN_GAP) / 2
        total_level = zero + float(heights[1].sum())
        canvas.start_group(0)
        title = canvas.draw_word("Energy", is_heading=True)
        canvas.position_text("title", title, [(complex(rect.left, rect.top), 0j)])
        canvas.add_line(
            "zero", [complex(rect.left, zero), complex(rect.right, zero)], canvas.theme.outline, 2.5
        )
        if zero > area.bottom and sides[1]:
            canvas.position_text(
                "zero/name",
                canvas.draw_math("0", canvas.theme.quiet_text, 0.85),
                [(complex(rect.right, zero), 1j)],
            )
        for side, left in enumerate((rect.left, rect.right - width)):
            heading = canvas.draw_word(self._state_names[side], is_heading=True)
            canvas.start_group(side)
            canvas.position_text(
                f"heading/{side}", heading, [(complex(left + width / 2, rect.bottom + 0.47), -1j)]
            )
            has_negative = bool((heights[side] < 0).any())
            level = zero
            if not sides[side]:
                canvas.add_label(
                    "zero", "0", canvas.theme.text, [(complex(left + width / 2, zero), -1j)], 1.45
                )
            # Negative bars hang from zero, and the others rise beside them from their lower end.
            for count, index in enumerate(np.argsort(heights[side] > 0, kind="stable").tolist()):
                height = float(heights[side][index])
                negative_width = _NEGATIVE_WIDTH_FRACTION * width * has_negative
                bar_left, bar_right = (
                    (left + negative_width, left + width) if height > 0 else (left, left + negative_width)
                )
                if count:
                    canvas.start_group(side)
                low, high = sorted((level, level + height))
                bar_rect = Rect(bar_left, low, bar_right, high)
                _add_bar(
                    canvas,
                    f"bars/{side}/{index}",
                    sides[side][index],
                    bar_rect,
                    level,
                    total_level,
                    has_spring,
                )
                level += height
        canvas.start_group(1)
        canvas.add_dashed_line(
            "total", complex(rect.left, level), complex(rect.right, level), canvas.theme.text
        )
        middle = (rect.left + rect.right) / 2
        equals_y = rect.bottom + 0.2 if level <= zero else (zero + level) / 2
        canvas.position_text(
            "equals", canvas.draw_math("=", canvas.theme.text, 1.3), [(complex(middle, equals_y), 0j)]
        )
        anchors = [(complex(x, level), 1j) for x in (middle, rect.right, rect.left)]
        canvas.position_text("total/label", canvas.draw_word("Total"), anchors)

    def draw_figure_marks(self, canvas: Canvas) -> None:
        bars = self.illustration
        paths = {name: [self.locate_body(name, time) for time in bars.times] for name in self.draw_bodies(0)}
        distances = {name: abs(end - start) for name, (start, end) in paths.items()}
        # Of bodies that move together, the largest has the labels.
        names = [name for name in paths if distances[name] >= 0.95 * max(distances.values())]
        name = max(names, key=lambda name: self.draw_bodies(0)[name].bounds.height, default="")
        if not name or distances[name] < 0.5:
            return
        bodies = [self.draw_bodies(side).get(name) for side in (0, 1)]
        canvas.start_group(0)
        if bars.has_zero_height:
            self._add_height_marks(canvas, *sorted(self._locate_levels(name), key=lambda point: point.imag))
        variant = self.context.example.variants[0]
        if bars.has_zero_height and variant.appearances[variant.lab_trajectory.index(name)].shape.is_slender:
            for side, point in enumerate(paths[name]):  # a rod's height is that of its center
                canvas.add_dot(f"centers/{side}", point, canvas.theme.text)
        if bars.distance_latex and bodies[0]:
            start, end = (complex(point.real, bodies[0].bounds.top + _DIMENSION_GAP) for point in paths[name])
            canvas.add_dimension("distance", start, end, bars.distance_latex, 1j)
        for side, body in enumerate(bodies):
            if body:
                if side:
                    canvas.start_group(side)
                radius = complex(body.bounds.width, body.bounds.height) / 2
                anchors = [
                    (
                        body.center + direction.real * radius.real + 1j * direction.imag * radius.imag,
                        direction,
                    )
                    for direction in (1j, 1 + 0j, -1 + 0j, 0.7 + 0.7j, -0.7 + 0.7j, -1j)
                ]
                text = canvas.draw_word(self._state_names[side], canvas.theme.text)
                canvas.position_text(f"state/{side}", text, anchors)

    def _locate_levels(self, name: str) -> list[complex]:
        """Return the frame position of the body `name` in each state, at the height that its energy uses.

        That of a particle on a fixed surface is the surface's, however large the particle is drawn.
        """
        times, variant = self.illustration.times, self.context.example.variants[0]
        centers = [self.locate_body(name, time) for time in times]
        states = variant.lab_trajectory.at(np.array(times))
        index, forces = states.index(name), states.forces
        is_support = (forces.bodies == index) & (forces.kinds == "normal")
        is_support &= ~np.isin(forces.sources, [body.name for body in states.bodies])
        if states.inertias[index] or not (forces.vectors[:, is_support, 1] > 0).any(axis=1).all():
            return centers
        return [
            complex(center.real, self.context.figure.locate_point(self.figure_rect, position).imag)
            for center, position in zip(centers, states.positions[:, index], strict=True)
        ]

    def _add_height_marks(self, canvas: Canvas, low: complex, high: complex) -> None:
        rect, color = canvas.rect, canvas.theme.quantity_colors["potential"]
        sign = 1 if high.real > low.real else -1
        offset = max(0.75, *(body.bounds.width / 2 + 0.3 for body in self.draw_bodies(0).values()))
        x = float(np.clip(high.real + offset * sign, rect.left + 0.1, rect.right - 0.1))
        far_x = float(np.clip(low.real - 0.9 * sign, rect.left, rect.right))
        near_end, far_end = complex(x, low.imag), complex(far_x, low.imag)
        canvas.add_dashed_line("zero", far_end, near_end, color)
        if self.illustration.height_latex and high.imag - low.imag > 0.25:
            top = complex(x, high.imag)
            canvas.add_dashed_line("level", high, top)
            canvas.add_dimension("height", near_end, top, self.illustration.height_latex, complex(sign))
        middle = (near_end + far_end) / 2
        anchors = [
            (far_end, complex(-sign)),
            (near_end, complex(sign)),
            (middle, 1j),
            (middle, -1j),
            (near_end, -1j),
        ]
        canvas.position_text("zero/label", canvas.draw_math("U_g = 0", color, 0.85), anchors)


def _compute_heights(sides: Sequence[Sequence[EnergyBar]], span: float) -> tuple[list[Array], float]:
    """Return the signed heights of the bars, and the height of zero above the lowest point of `span`."""
    values = [np.array([bar.value for bar in side], dtype=float) for side in sides]
    depth = -min(side[side < 0].sum() for side in values)
    scale = span / (depth + max(values[0].sum(), 0.0))
    if depth:
        return [side * scale for side in values], depth * scale
    # A bar that is too thin for its label is enlarged, at the expense of the others.
    heights = []
    for side in values:
        minimum = min(_MIN_BAR_HEIGHT, span / len(side))
        excess = np.maximum(side * scale - minimum, 1e-9)
        heights.append(minimum + excess * (span - minimum * len(side)) / excess.sum())
    return heights, 0.0


def _add_bar(
    canvas: Canvas, key: str, bar: EnergyBar, rect: Rect, base: float, total_level: float, has_spring: bool
) -> None:
    """Add `bar`, which grows from the height `base`, with its term and, if there is space, its name.

    The text is on the larger side of the dashed line at the height `total_level`.
    """
    name, color_name = _STYLES[bar.kind]
    if has_spring and bar.kind == "gravitational":  # as in a clip's bar chart
        name = "Gravity"
    color = canvas.theme.quantity_colors[color_name]
    inset = min(_BAR_GAP + _CORNER_RADIUS, 0.49 * rect.height)
    outline = make_rounded_polygon(rect.with_margin(-inset).corners, inset * 2 / 3)
    nodes = [
        make_fill(outline, canvas.theme.blend_with_background(color, 0.2)),
        make_stroke(outline, color, 3.0),
    ]
    center = complex(rect.left + rect.right, rect.bottom + rect.top) / 2
    canvas.add_element(key, Element.from_nodes(nodes), origin=complex(center.real, base))
    canvas.reserve_rect(rect.with_margin(-0.1) if rect.height > 0.2 else rect)
    if rect.bottom < total_level < rect.top:
        sides = rect._replace(bottom=total_level), rect._replace(top=total_level)
        rect = max(sides, key=lambda side: side.height)
        center = complex(center.real, (rect.bottom + rect.top) / 2)
    term, word = (
        canvas.draw_math(r"\displaystyle " * (bar.value < 0) + bar.latex, color, 1.45),
        canvas.draw_word(name, color),
    )
    max_width = rect.width - 2 * _TEXT_GAP
    max_height = max(rect.height, _MIN_BAR_HEIGHT) - _TEXT_GAP
    term = term.with_transform(min(max_width / term.bounds.width, max_height / term.bounds.height, 1.0))
    if rect.height < term.bounds.height:
        anchors = [(complex(center.real, rect.top), 1j), (complex(center.real, rect.bottom), -1j)]
        canvas.position_text(f"{key}/label", term, anchors)
    else:
        shift = word.bounds.height + _TEXT_GAP
        if term.bounds.height + shift + 2 * _TEXT_GAP < rect.height and word.bounds.width < max_width:
            word_center = center + 0.5j * (term.bounds.height + _TEXT_GAP)
            canvas.position_text(f"{key}/name/label", word, [(word_center, 0j)])
            center -= 0.5j * shift
        canvas.position_text(f"{key}/label", term, [(center, 0j)])
    canvas.keys_by_latex.setdefault(bar.latex, [f"{key}/label", key])
