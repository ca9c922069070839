"""A surface on which an illustration is drawn stage by stage, with labels that avoid what is drawn."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.effects import Effect, draw_outlines, fade_in
from mechanim.animation.core.elements import Element
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle, make_styled_outline
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    make_arc,
    make_circle,
    make_dashed_line,
    make_polyline,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import PlanarArray

SMALL_TEXT_SCALE = 0.76  # of the text size
_LABEL_GAP, _DOT_RADIUS = 0.13, 0.085  # scene units
_SAMPLE_SPACING = 0.08  # scene units, between the points of an obstacle


class CanvasItem(NamedTuple):
    element: Element
    stage_index: int
    group_index: int  # items of one group enter together
    effect: Effect
    origin: complex | None  # from which the item grows, in place of `effect`


class Canvas:
    """Items in the order of their entrance. Points are x + iy in scene units."""

    def __init__(self, context: AnimationContext, rect: Rect) -> None:
        self.context, self.rect = context, rect
        self.theme = context.theme.card_theme
        self.items: dict[str, CanvasItem] = {}
        self.keys_by_latex: dict[str, list[str]] = {}  # a label's key, and then that of its arrow or bar
        self._stage_index = self._group_index = 0
        self._obstacles: list[PlanarArray] = [np.zeros(0, complex)]

    def start_group(self, stage_index: int) -> None:
        self._stage_index = stage_index
        self._group_index += 1

    def add_element(
        self, key: str, element: Element, effect: Effect = fade_in, origin: complex | None = None
    ) -> None:
        self.items[key] = CanvasItem(element, self._stage_index, self._group_index, effect, origin)

    def reserve_points(self, points: PlanarArray) -> None:
        self._obstacles.append(points)

    def reserve_rect(self, rect: Rect) -> None:
        """Keep later labels out of `rect`."""
        x, y = (
            np.linspace(low, high, 2 + int((high - low) / _SAMPLE_SPACING))
            for low, high in ((rect.left, rect.right), (rect.bottom, rect.top))
        )
        self._obstacles.append((x[:, None] + 1j * y).ravel())

    def reserve_path(self, points: Sequence[complex] | PlanarArray) -> None:
        """Keep later labels off the polyline `points`."""
        for start, end in pairwise(points):
            self._obstacles.append(np.linspace(start, end, 2 + int(abs(end - start) / _SAMPLE_SPACING)))

    def add_line(self, key: str, points: Sequence[complex] | PlanarArray, color: str, width: float) -> None:
        stroke = make_stroke(make_polyline(to_xy(points)), color, width)
        self.add_element(key, Element.from_nodes([stroke]), draw_outlines)
        self.reserve_path(points)

    def add_sprite(self, key: str, sprite: Element, scale: float, center: complex) -> None:
        element = Element(sprite.shapes).with_transform(scale, center - scale * sprite.center)
        self.add_element(key, element)
        self.reserve_rect(element.bounds)

    def add_positive_direction(
        self, key: str, center: complex, direction: complex, axis_name: str = ""
    ) -> None:
        """Add a short arrow along the unit vector `direction`, with a plus sign at its left."""
        color, vector = self.theme.quiet_text, complex(0.6 * direction.real, 0.45 * direction.imag)
        self.add_arrow(key, center - vector / 2, vector, color, ArrowStyle.DISTANCE)
        anchor = center - max(abs(vector.real) / 2, 0.1), -1 + 0j
        self.position_text(f"{key}/label", self.draw_math(f"+{axis_name}", color, 0.8), [anchor])

    def add_dot(self, key: str, center: complex, color: str) -> None:
        dot = make_fill(make_circle(_DOT_RADIUS) + np.array([center.real, center.imag, 0]), color)
        self.add_element(key, Element.from_nodes([dot]), origin=center)

    def add_dashed_line(self, key: str, start: complex, end: complex, color: str = "") -> None:
        stroke = make_stroke(make_dashed_line(start, end), color or self.theme.outline, 2.2)
        self.add_element(key, Element.from_nodes([stroke]), draw_outlines)
        self.reserve_path([start, end])

    def add_arrow(
        self, key: str, tail: complex, vector: complex, color: str, style: ArrowStyle = ArrowStyle.VELOCITY
    ) -> None:
        arrow = make_fill(make_styled_outline(tail, vector, style), color)
        self.add_element(key, Element.from_nodes([arrow]), origin=tail)
        self.reserve_path([tail, tail + vector])

    def add_arc(
        self,
        key: str,
        center: complex,
        radius: float,
        angles: tuple[float, float],
        color: str,
        has_head: bool,
    ) -> None:
        """Add an arc from the first of `angles` (rad) to the second."""
        start, end = angles
        sign = math.copysign(1.0, end - start)
        points = make_arc(start, end - start) * radius + np.array([center.real, center.imag, 0])
        nodes = [make_stroke(points, color, 4.0 if has_head else 2.2)]
        if has_head:
            tail = center + cmath.rect(radius, end - sign * 0.2 / radius)
            vector = cmath.rect(0.42, end + sign * math.pi / 2)
            nodes.append(make_fill(make_styled_outline(tail, vector, ArrowStyle.VELOCITY), color))
        self.add_element(key, Element.from_nodes(nodes), draw_outlines)
        self.reserve_path([center + cmath.rect(radius, angle) for angle in np.linspace(start, end, 12)])

    def add_dimension(self, key: str, start: complex, end: complex, latex: str, side: complex) -> None:
        """Add a double arrow whose label is preferably in the direction `side`."""
        middle = (start + end) / 2
        outlines = (
            make_styled_outline(middle, point - middle, ArrowStyle.DISTANCE) for point in (start, end)
        )
        nodes = [make_fill(outline, self.theme.quiet_text) for outline in outlines]
        self.add_element(key, Element.from_nodes(nodes), origin=middle)
        self.reserve_path([start, end])
        self.add_label(
            key,
            latex,
            self.theme.text,
            [(middle, side), (middle, -side), (end, (end - start) / abs(end - start))],
        )

    def draw_math(self, latex: str, color: str, scale: float = 1.0) -> Element:
        return self.context.draw_text((TextSpan(latex, is_math=True),), 0j, scale=scale, color=color)

    def draw_word(self, phrase: str, color: str = "", is_heading: bool = False) -> Element:
        """Return the translation of the English `phrase`."""
        return self.context.draw_text(
            self.context.translate(phrase),
            0j,
            scale=0.9 if is_heading else SMALL_TEXT_SCALE,
            color=color or (self.theme.text if is_heading else self.theme.quiet_text),
            is_bold=is_heading,
        )

    def add_label(
        self,
        owner_key: str,
        latex: str,
        color: str,
        anchors: Sequence[tuple[complex, complex]],
        scale: float = 1.0,
    ) -> None:
        """Add `latex`, unless it is empty, as the label of the item `owner_key`."""
        if latex:
            self.position_text(f"{owner_key}/label", self.draw_math(latex, color, scale), anchors)
            self.keys_by_latex.setdefault(latex, [f"{owner_key}/label", owner_key])

    def add_named_label(
        self, owner_key: str, phrase: str, latex: str, color: str, anchors: Sequence[tuple[complex, complex]]
    ) -> None:
        """Add `latex` under the word `phrase`, as the label of the item `owner_key`."""
        math_text, word = self.draw_math(latex, color), self.draw_word(phrase, color)
        bottom = complex(word.center.real, word.bounds.bottom)
        word = word.with_transform(offset=complex(math_text.center.real, math_text.bounds.top + 0.1) - bottom)
        key = f"{owner_key}/label"
        self.position_text(key, Element(word.shapes + math_text.shapes), anchors)
        item, count = self.items[key], len(word.shapes)
        self.items[f"{owner_key}/name/label"] = item._replace(element=Element(item.element.shapes[:count]))
        self.items[key] = item._replace(element=Element(item.element.shapes[count:]))
        self.keys_by_latex.setdefault(latex, [key, owner_key])

    def add_labeled_arrow(
        self,
        key: str,
        tail: complex,
        vector: complex,
        latex: str,
        color: str,
        side: complex = 0j,
        style: ArrowStyle = ArrowStyle.VELOCITY,
    ) -> None:
        """Add an arrow whose label is preferably beside it toward `side`, or else beyond its head."""
        self.add_arrow(key, tail, vector, color, style)
        direction = vector / abs(vector)
        normal = 1j * direction * (1 if (side / (1j * direction)).real >= 0 else -1)
        middle, head = tail + vector / 2, tail + vector
        anchors = [(head, direction), (middle, normal), (middle, -normal), (head, normal), (head, -normal)]
        self.add_label(key, latex, color, [*anchors[1:], anchors[0]] if side else anchors)

    def position_text(self, key: str, text: Element, anchors: Sequence[tuple[complex, complex]]) -> None:
        """Add `text` at the first of `anchors` that covers least. Each is a point and a direction from it."""
        half_size = complex(text.bounds.width, text.bounds.height) / 2
        obstacles = np.concatenate(self._obstacles)

        def compute_center(anchor: tuple[complex, complex]) -> complex:
            point, direction = anchor
            reach = abs(direction.real) * half_size.real + abs(direction.imag) * half_size.imag
            center = point + direction * (reach + _LABEL_GAP)
            return complex(
                np.clip(center.real, self.rect.left + half_size.real, self.rect.right - half_size.real),
                np.clip(center.imag, self.rect.bottom + half_size.imag, self.rect.top - half_size.imag),
            )

        def count_covered_points(center: complex) -> int:
            offsets = np.abs(to_xy(obstacles - center))
            return int((offsets < to_xy(half_size) + 0.07).all(axis=1).sum())

        center = min(map(compute_center, anchors), key=count_covered_points)
        self.add_element(key, text.with_transform(offset=center - text.center))
        self.reserve_rect(self.items[key].element.bounds)
