"""The card of one body: its heading, its free-body diagram and its second-law equations."""

import math
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.timeline import Timeline
from mechanim.graphics.annotations.arrow_scale import decide_scale
from mechanim.graphics.annotations.label_candidates import clamp_centers
from mechanim.graphics.core.cards import Panel, Size, measure_heading
from mechanim.graphics.core.decisions import decide_once, is_parametric, is_replaying
from mechanim.graphics.panels.equations import DisplayedEquation, measure_equations
from mechanim.graphics.panels.force_diagrams.diagram import ForceDiagram
from mechanim.graphics.panels.force_diagrams.scale import MIN_FORCE_LENGTH, DiagramScale
from mechanim.graphics.panels.placeholder import draw_placeholder
from mechanim.graphics.scene_graph.geometry import SHORT_SIDE, Rect
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import PlanarArray

MIN_DIAGRAM_ARROW_LENGTH = SHORT_SIDE / 5
_WEAK_LENGTH = 0.8  # scene units, of the weakest force at a zoom of 1, unless the scale is proportional
_MAX_PROPORTIONAL_LENGTH = 1.2 * MIN_DIAGRAM_ARROW_LENGTH  # of the longest arrow, to stay proportional
_ZOOMS = np.geomspace(1, 1.6, 9).tolist()
_LAST_RESORT_ZOOM, _LAST_RESORT_EQUATION_SCALE = 0.6, 0.7
_EQUATION_SCALES = (1.12, 1.0, 0.85, _LAST_RESORT_EQUATION_SCALE)  # of the text size, the first that fits
_GAP = 0.28  # scene units, around the diagram; twice that to equations beside it
_MAX_EXTRA_GAP = 0.9  # scene units, that spare width adds between the diagram and the equations
_ALL_ARRANGEMENTS = (0, 1, 2)  # indices of `_list_arrangements`
_MIN_WIDE_ASPECT = 1.15
_MAX_ZOOM_LOSS = 3  # steps of _ZOOMS that showing components may cost


class FreeBodyNode(GroupNode):
    """The heading, diagram and equations of one body."""


class _Arrangement(NamedTuple):
    """The space that text takes from each side of a card's diagram, in scene units."""

    left: float = 0.0
    bottom: float = 0.0
    right: float = 0.0
    top: float = 0.0
    min_size: Size = Size(0.0, 0.0)  # of the card, for the text alone

    def compute_size(self, diagram: ForceDiagram) -> Size:
        bounds = diagram.bounds
        return Size(
            max(bounds.width + self.left + self.right, self.min_size.width),
            max(bounds.height + self.bottom + self.top, self.min_size.height),
        )


@dataclass(frozen=True, eq=False)
class FreeBodyDiagram(Panel):
    body: FreeBody
    heading: Caption
    timeline: Timeline
    scale_group: Sequence[FreeBody]  # the bodies whose diagrams share the force scale, including `body`
    equations: list[DisplayedEquation]
    base_zoom: float = 1.0
    min_equation_scale: float = 1.0
    arrangement_indices: tuple[int, ...] = _ALL_ARRANGEMENTS  # that are allowed, the best first
    max_equation_scale: float = _EQUATION_SCALES[0]
    max_zoom_index: int = len(_ZOOMS) - 1
    _diagrams: dict[tuple[float, int, bool], ForceDiagram] = field(default_factory=dict)
    full_growth = 1.1

    @property
    def caption(self) -> Caption:
        return self.body.mass_symbol.with_text(f"the free-body diagram of {self._body_name}")._replace(
            key="show.free_body"
        )

    @property
    def may_have_distorted_arrow(self) -> bool:
        """Whether an arrow is not to scale at the smallest size of the diagram."""
        scale = self._fit_scale(self._min_arrow_length, self.base_zoom)
        return not scale.is_proportional(self._group_forces)

    def list_min_sizes(self, text_size: float) -> list[Size]:
        def measure_sizes() -> list[Size]:
            diagram = self._get_diagram(text_size, 0, self._reserves_components)
            return [
                arrangement.compute_size(diagram)
                for arrangement in self._list_arrangements(text_size, self.min_equation_scale)
            ]

        return decide_once((self._key, "min_sizes", text_size), measure_sizes)

    def reduce_detail(self) -> Panel:
        """Return the diagram without the lines of numbers."""
        if not any(equation.numbers for equation in self.equations):
            return self
        return replace(self, equations=[equation._replace(numbers=None) for equation in self.equations])

    def relax_min_sizes(self) -> Panel:
        return replace(
            self, base_zoom=_LAST_RESORT_ZOOM, min_equation_scale=_LAST_RESORT_EQUATION_SCALE, _diagrams={}
        )

    def match_siblings(self, cards: Sequence[tuple[Panel, Rect]], text_size: float) -> Panel:
        """Return this diagram with the zoom of its scale group, and if possible the others' arrangement."""
        siblings = [(panel, rect) for panel, rect in cards if isinstance(panel, FreeBodyDiagram)]
        if len(siblings) == 1:
            return self

        def list_zoom_indices(indices: tuple[int, ...]) -> list[int]:
            return [panel._find_zoom_index(rect, text_size, indices) for panel, rect in siblings]

        indices = max(((0,), (1, 2)), key=lambda option: min(list_zoom_indices(option)))
        if min(list_zoom_indices(indices)) < 0:
            indices = _ALL_ARRANGEMENTS
        return replace(
            self,
            max_zoom_index=min(list_zoom_indices(indices)),
            arrangement_indices=indices,
            max_equation_scale=1.0,
        )

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        arrangement_index, zoom_index, component_zoom_index = decide_once(
            (self._key, "layout"), lambda: self._select_layout(rect, text_size)
        )
        nodes = []
        if component_zoom_index is not None:
            diagram = self._get_diagram(text_size, component_zoom_index, True)
            nodes = self._draw_contents(diagram, arrangement_index, rect)
        if not nodes:
            nodes = self._draw_contents(
                self._get_diagram(text_size, zoom_index, False), arrangement_index, rect
            )
        heading = measure_heading(self.heading, self._color, text_size)
        is_visible = self.timeline.get_visibility("free_body")
        theme = self.body.variant.view_model.theme.card_theme
        contents = [
            *heading.draw_nodes(rect.left, rect.top),
            VisibilityNode(nodes, is_visible),
            *draw_placeholder(rect._replace(top=rect.top - heading.height), ~is_visible, self.heading, theme),
        ]
        return [FreeBodyNode(contents).set_name(f"free_body.{self._body_name}")]

    def _select_layout(self, rect: Rect, text_size: float) -> tuple[int, int, int | None]:
        """Return the indices of the arrangement, of the zoom, and of any zoom at which components fit."""
        zoom_index = self._find_zoom_index(rect, text_size, self.arrangement_indices)
        fitting_indices = self._list_fitting(rect, text_size, self.arrangement_indices, zoom_index)
        # In a wide card, equations under the diagram would leave both sides empty.
        is_wide = rect.width > _MIN_WIDE_ASPECT * rect.height
        arrangement_index = min(fitting_indices, key=lambda index: is_wide and index == 0)
        arrangement = self._list_arrangements(text_size, self.min_equation_scale)[arrangement_index]
        # Diagrams that share a scale must keep their zoom.
        loss = _MAX_ZOOM_LOSS * (len(self.scale_group) == 1)
        for index in range(zoom_index, max(zoom_index - loss, 0) - 1, -1):
            diagram = self._get_diagram(text_size, index, True)
            if diagram.resolved_frames.any() and _is_fitting(arrangement.compute_size(diagram), rect):
                return arrangement_index, zoom_index, index
        return arrangement_index, zoom_index, None

    @property
    def _key(self) -> Hashable:
        """The key of the card's recorded decisions."""
        has_numbers = any(equation.numbers for equation in self.equations)
        return "free_body", self.body.variant.variant_index, self._body_name, self.base_zoom, has_numbers

    @property
    def _body_name(self) -> str:
        return self.body.frames.bodies[self.body.body_index].name

    @property
    def _color(self) -> str:
        return self.body.variant.body_colors[self.body.body_index]

    @property
    def _reserves_components(self) -> bool:
        """Whether the card's size includes a force's components, as for a lone diagram in symbols."""
        has_numbers = any(equation.numbers for equation in self.equations)
        return len(self.scale_group) == 1 and self.base_zoom == 1 and not has_numbers

    @cached_property
    def _group_forces(self) -> list[PlanarArray]:
        return [row for body in self.scale_group for row in body.vectors.T]

    @cached_property
    def _min_arrow_length(self) -> float:
        """The length of the group's longest arrow at a zoom of 1."""
        peaks = np.abs(self._group_forces).max(axis=1)
        length = 1.02 * MIN_FORCE_LENGTH * float(peaks.max() / peaks[peaks > 0].min(initial=math.inf))
        return (
            length
            if MIN_DIAGRAM_ARROW_LENGTH < length <= _MAX_PROPORTIONAL_LENGTH
            else MIN_DIAGRAM_ARROW_LENGTH
        )

    @cached_property
    def _oblique_peak(self) -> float:
        """The peak in N of the group's weakest force that has a marked angle, or infinity."""
        return min(
            (
                float(np.abs(values).max())
                for body in self.scale_group
                for index, values in enumerate(body.vectors.T)
                if body.get_angle_symbol(index)
            ),
            default=math.inf,
        )

    def _fit_scale(self, max_length: float, zoom: float = 1.0) -> DiagramScale:
        forces, weak_length = self._group_forces, _WEAK_LENGTH * math.sqrt(zoom)
        fit_scale = partial(
            DiagramScale.from_forces, forces, zoom * max_length, weak_length, self._oblique_peak
        )
        if not is_parametric():
            return fit_scale()
        group_key = tuple((body.variant.variant_index, body.body_index) for body in self.scale_group)
        scale, gain, length_factor = decide_scale(
            (zoom, ("force_range", group_key)), fit_scale, float(np.abs(forces).max())
        )
        return scale.with_gains(gain, length_factor)

    def _get_diagram(self, text_size: float, zoom_index: int, has_components: bool) -> ForceDiagram:
        if has_components:
            plain_diagram = self._get_diagram(text_size, zoom_index, False)
            if not plain_diagram.resolved_frames.any():
                return plain_diagram
        key = text_size, zoom_index, has_components
        if key not in self._diagrams:
            zoom = self.base_zoom * _ZOOMS[zoom_index]
            scale = self._fit_scale(self._min_arrow_length, zoom)
            self._diagrams[key] = ForceDiagram(
                self.body, self.timeline, scale, text_size, zoom, has_components, key=(self._key, key)
            )
        return self._diagrams[key]

    def _list_arrangements(self, text_size: float, equation_scale: float) -> list[_Arrangement]:
        """Return the arrangements with the equations under the diagram, and two with them to its right."""
        heading = measure_heading(self.heading, self._color, text_size)
        lines = measure_equations(self.equations, equation_scale * text_size)
        gap = _GAP * bool(self.equations)
        top = heading.height + 0.8 * _GAP
        text_block = Size(max(heading.width, lines.width), top + gap + lines.height)
        return [
            _Arrangement(bottom=lines.height + gap, top=top, min_size=text_block),
            _Arrangement(right=lines.width + 2 * gap, top=top, min_size=text_block),
            _Arrangement(left=heading.width + 2 * _GAP, right=lines.width + 2 * gap, min_size=text_block),
        ]

    def _list_fitting(
        self, rect: Rect, text_size: float, arrangement_indices: Sequence[int], zoom_index: int
    ) -> list[int]:
        """Return those of `arrangement_indices` that fit in `rect` at `zoom_index`."""
        arrangements = self._list_arrangements(text_size, self.min_equation_scale)
        diagram = self._get_diagram(text_size, zoom_index, self._reserves_components)
        return [i for i in arrangement_indices if _is_fitting(arrangements[i].compute_size(diagram), rect)]

    def _find_zoom_index(self, rect: Rect, text_size: float, arrangement_indices: Sequence[int]) -> int:
        """Return the largest zoom index at which one of `arrangement_indices` fits in `rect`, or −1."""
        list_fitting = partial(self._list_fitting, rect, text_size, arrangement_indices)
        if not list_fitting(0):
            return -1
        return bisect_left(range(1, self.max_zoom_index + 1), True, key=lambda index: not list_fitting(index))

    def _draw_contents(self, diagram: ForceDiagram, arrangement_index: int, rect: Rect) -> list[SceneNode]:
        """Return the diagram and the equations, or no nodes if the diagram has components that crowd it."""
        area, origin, equation_scale, corner = decide_once(
            (diagram.key, "positions"), lambda: self._position_contents(diagram, arrangement_index, rect)
        )
        if is_replaying():  # the forces may have turned
            low, high = origin + diagram.bounds.corners[::2] @ (1, 1j)
            origin += complex(clamp_centers((low + high) / 2, (high - low) / 2, area) - (low + high) / 2)
        heading = measure_heading(self.heading, self._color, diagram.text_size)
        heading_rect = rect._replace(right=rect.left + heading.width + _GAP, bottom=rect.top - heading.height)
        nodes = replace(diagram, origin=origin).draw_nodes(area.with_margin(0.05), heading_rect)
        lines = measure_equations(self.equations, equation_scale * diagram.text_size)
        return [*nodes, *lines.draw_nodes(corner.real, corner.imag)] if nodes else []

    def _position_contents(
        self, diagram: ForceDiagram, arrangement_index: int, rect: Rect
    ) -> tuple[Rect, complex, float, complex]:
        """Return the area and the origin of `diagram`, and the scale and top left corner of the equations.

        The spare space is shared evenly around them.
        """
        for factor in (scale for scale in _EQUATION_SCALES if scale <= self.max_equation_scale):
            arrangement = self._list_arrangements(diagram.text_size, factor)[arrangement_index]
            if _is_fitting(arrangement.compute_size(diagram), rect):
                break
        lines = measure_equations(self.equations, factor * diagram.text_size)
        left, bottom, right, top, *_ = arrangement
        area = Rect(rect.left + left, rect.bottom + bottom, rect.right - right, rect.top - top)
        bounds = diagram.bounds
        if bottom or not right:  # the equations of adjacent cards end at the same height
            lines_left, lines_top = (rect.left + rect.right - lines.width) / 2, rect.bottom + lines.height
            start = (area.left + area.right - bounds.width) / 2
        else:  # the diagram and the equations are centered together, unless the heading is in the way
            extra_gap = min((area.width - bounds.width) / 3, _MAX_EXTRA_GAP)
            width = bounds.width + extra_gap + right
            start = max(rect.left + (rect.width - width) / 2, area.left)
            area = area._replace(
                left=max(start - _MAX_EXTRA_GAP, area.left), right=start + bounds.width + extra_gap / 2
            )
            lines_left = start + width - lines.width
            lines_top = (area.bottom + area.top + lines.height) / 2
        origin = complex(start - bounds.left, (area.bottom + area.top - bounds.bottom - bounds.top) / 2)
        return area, origin, factor, complex(lines_left, lines_top)


def _is_fitting(size: Size, rect: Rect) -> bool:
    return size.compute_growth(rect) > 1 - 1e-6
