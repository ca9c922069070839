"""The layout search: it draws a few candidates, and keeps the one that violates the fewest rules."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from mechanim.analysis.diagrams.vector_selection import select_vectors
from mechanim.analysis.diagrams.vectors import find_size_key
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim.analysis.view_model import ViewModel
from mechanim.graphics.annotations.label_placement import LabelNode
from mechanim.graphics.core.glyphs import check_font
from mechanim.graphics.core.text import compute_text_size
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.layout.card_selection import CardSelector
from mechanim.graphics.layout.figure_area import FigureFit
from mechanim.graphics.layout.layout_selection import Layout
from mechanim.graphics.layout.scene_graph_builder import SceneGraphBuilder
from mechanim.graphics.panels.panel_factory import build_panels
from mechanim.graphics.rules.checker import find_violations
from mechanim.graphics.rules.violations import Violation
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.world.bodies import MIN_BODY_SIZE
from mechanim.graphics.world.enlarged_variants import enlarge_small_bodies
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LengthAnchor

_MAX_ATTEMPT_COUNT = 3  # a count, so that the picture does not depend on the machine's speed
_MAX_RETRY_COUNT = 2  # of drawings with fewer values in the figure
_LEADER_COST, _RETRY_COST = 0.2, 0.15
# Of a figure that is fitted to its measured extents. The second multiplies the logarithm of its growth.
_MIN_REFIT_GAIN, _REFIT_GROWTH_GAIN = 0.35, 2.5
# Of the scale without screen margins. Below the first, marks are omitted too.
_MIN_SCALE_FRACTION, _CROWDED_SCALE_FRACTION = 0.3, 0.5
_MIN_COMPACT_GAIN = 1.25  # of the scale, which justifies short arrows
_MIN_ATTEMPT_GAIN = 0.1  # that another layout must promise
# Scene units. A long, level run leaves height unused, which a larger block fills.
_BLOCK_SIZE, _FLAT_FIGURE_BLOCK_SIZE, _FLAT_FIGURE_SPARE_HEIGHT = 0.75, 1.45, 1.5
_LABEL_ID_PATTERN = re.compile(r"labels/(?:variant_\d+/)?([^/#]*?)(?:\.leader)?(?:[/#]|$)")
_MIN_SCALE_CHANGE = 1.08  # the factor by which the figure of a later attempt differs from each earlier one


class Drawing(NamedTuple):
    viewports: list[Viewport]  # of the variants, followed by any inset's
    graph: SceneGraph
    violations: list[Violation]
    layout: Layout
    builder: SceneGraphBuilder
    enlarge_bodies: Callable[[Sequence[SolvedVariant]], Sequence[SolvedVariant]]  # as for `builder.variants`

    def redraw(
        self, variants: Sequence[SolvedVariant], timeline: Timeline, is_enlarged: bool
    ) -> tuple[list[Viewport], SceneGraph]:
        """Return the viewports and the graph of another run of the clip, in this layout and at this scale."""
        variants = variants if is_enlarged else self.enlarge_bodies(variants)
        builder = self.builder.with_run(variants, timeline, self.builder.contents.figure.extents)
        return builder.build_graph(builder.contents.refill_layout(self.layout))

    def fit_other_runs(self, runs: Sequence[tuple[Sequence[SolvedVariant], Timeline]]) -> Drawing:
        """Return this drawing with a layout that also holds `runs`, for `redraw`."""
        builders = [
            self.builder.with_run(self.enlarge_bodies(variants), timeline, None)
            for variants, timeline in runs
        ]
        extents = [
            extent for builder in (self.builder, *builders) for extent in builder.contents.figure.extents
        ]
        builder = self.builder.with_run(self.builder.variants, self.builder.timeline, extents)
        return self._replace(
            builder=builder, layout=builder.contents.refill_layout(self.layout, keeps_scale=False)
        )

    @property
    def cost(self) -> float:
        rule_cost = sum(violation.rule.cost for violation in self.violations)
        return self.layout.cost + rule_cost + _LEADER_COST * len(self._list_obstructed_ids())

    @property
    def label_cost(self) -> float:
        """The part of `cost` that is due to the labels in the figure."""
        rule_cost = sum(
            violation.rule.cost for violation in self.violations if violation.node_id.startswith("labels/")
        )
        return rule_cost + _LEADER_COST * len(self._list_obstructed_ids())

    @property
    def misplaced_label_names(self) -> set[str]:
        """The names of the figure's labels that violate a rule, are often obstructed or need a leader."""
        node_ids = [*(violation.node_id for violation in self.violations), *self._list_obstructed_ids()]
        return {match[1] for match in map(_LABEL_ID_PATTERN.match, node_ids) if match}

    def _list_obstructed_ids(self) -> list[str]:
        """Return the ids of the figure's labels that are obstructed or need a leader in many frames."""
        return [
            node_id
            for node_id, entry in self.graph.entries.items()
            if node_id.startswith("labels/") and isinstance(entry.node, LabelNode) and entry.node.is_blocked
        ]


def search_layouts(
    view_model: ViewModel, variants: Sequence[SolvedVariant], timeline: Timeline, frame: Rect
) -> Drawing:
    """Return the cheapest drawing of `variants` in `frame`. Raise InputError if no layout fits."""
    if view_model.explicit_font is not None:
        check_font(view_model.explicit_font)
    text_size = compute_text_size(frame, view_model.text_scale)
    selector = CardSelector(text_size, view_model.theme, view_model.show.emphasis == "graphs")
    panels = build_panels(variants, timeline)
    builder = SceneGraphBuilder(view_model, variants, timeline, frame, panels, selector, is_compact=False)
    builder = _compact_if_crowded(builder, variants)
    fit = builder.contents.list_layouts()[0].figure
    enlarge_bodies: Callable[[Sequence[SolvedVariant]], Sequence[SolvedVariant]] = tuple
    if not builder.has_inset:
        enlarge = partial(enlarge_small_bodies, scale=fit.scale, min_size=_select_body_size(variants[0], fit))
        enlarged = enlarge(variants)
        if (
            enlarged is not variants
            and (enlarged_builder := builder.with_variants(enlarged)).contents.layouts
        ):
            builder, enlarge_bodies = enlarged_builder, enlarge

    def draw_layout(builder: SceneGraphBuilder, layout: Layout) -> Drawing:
        viewports, graph = builder.build_graph(layout)
        return Drawing(
            viewports, graph, find_violations(graph, timeline, frame), layout, builder, enlarge_bodies
        )

    drawings = [draw_layout(builder, builder.contents.layouts[0])]
    retry_count = 0
    while retry_count < _MAX_RETRY_COUNT and (reduced := _move_values_to_list(builder, drawings[0])):
        retry_count += 1
        reduced_builder = builder.with_variants(reduced)
        if not (reduced_builder.given_panels and reduced_builder.contents.layouts):
            break
        drawing = draw_layout(reduced_builder, reduced_builder.contents.layouts[0])
        if drawing.label_cost + _RETRY_COST >= drawings[0].label_cost:
            break
        builder, drawings = reduced_builder, [drawing]
    if refitted := builder.with_measured_extents(
        drawings[0].viewports, drawings[0].graph, drawings[0].layout.figure
    ):
        layout = refitted.contents.layouts[0]
        if _is_distinct(layout, drawings[0].layout):
            # The costs of layouts are comparable only for the same extents.
            growth = math.log(layout.figure.scale / drawings[0].layout.figure.scale)
            cost = layout.cost + max(_MIN_REFIT_GAIN, _REFIT_GROWTH_GAIN * growth)
            first = drawings[0]._replace(layout=drawings[0].layout._replace(cost=cost))
            builder, drawings = refitted, [first, draw_layout(refitted, layout)]
    for layout in builder.contents.layouts[1:]:
        if len(drawings) + retry_count // 2 >= _MAX_ATTEMPT_COUNT or any(
            drawing.cost <= layout.cost + _MIN_ATTEMPT_GAIN for drawing in drawings
        ):
            break
        if all(_is_distinct(layout, drawing.layout) for drawing in drawings):
            drawings.append(draw_layout(builder, layout))
    return min(drawings, key=lambda drawing: drawing.cost)


def _compact_if_crowded(builder: SceneGraphBuilder, variants: Sequence[SolvedVariant]) -> SceneGraphBuilder:
    """Return a builder with short arrows if those of `builder` leave the bodies too little room."""
    if builder.scale_fraction >= _CROWDED_SCALE_FRACTION:
        return builder
    masses = [value for value in builder.list_movable_values() if value.anchor is None and value.needs_symbol]
    mass_keys = [key for value in masses for key in value.keys]
    compact = builder.with_variants(
        [_list_values(variant, mass_keys) for variant in variants], is_compact=True
    )
    if builder.scale_fraction < _MIN_SCALE_FRACTION:
        return compact if compact.contents.layouts else builder.with_variants(variants, is_compact=True)
    is_better = (
        compact.contents.layouts
        and compact.variants[0].omitted_keys == builder.variants[0].omitted_keys
        and compact.contents.layouts[0].figure.scale
        > _MIN_COMPACT_GAIN * builder.contents.layouts[0].figure.scale
    )
    return compact if is_better else builder


def _list_values(variant: SolvedVariant, mass_keys: Sequence[str]) -> SolvedVariant:
    """Return `variant` with `mass_keys` and the magnitudes of its forces in any list of givens."""
    if not variant.view_model.show.givens:
        return variant
    vectors = [vector for overlays in select_vectors([variant]).values() for vector in overlays[0]]
    keys = [key for vector in vectors if vector.unit == "N" and (key := find_size_key(variant, vector))]
    return variant.with_listed_keys([*mass_keys, *keys], ())


def _select_body_size(variant: SolvedVariant, fit: FigureFit) -> float:
    """Return the size in scene units to which smaller bodies are enlarged.

    A disc often stands for a point on a path, so it stays small unless it rolls along a level surface.
    """
    trajectory = variant.lab_trajectory
    is_rolling = trajectory.spins.any(axis=0).all() and not trajectory.velocities[..., 1:].round(9).any()
    are_blocks = [appearance.shape.is_rectangular for appearance in variant.appearances]
    if not (all(are_blocks) or (is_rolling and trajectory.gravity)) or len(fit.cells) > 1:
        return MIN_BODY_SIZE
    if fit.spare_height < _FLAT_FIGURE_SPARE_HEIGHT:
        return _BLOCK_SIZE
    return max(_FLAT_FIGURE_BLOCK_SIZE / len(are_blocks) ** 0.4, _BLOCK_SIZE)


def _move_values_to_list(builder: SceneGraphBuilder, drawing: Drawing) -> list[SolvedVariant]:
    """Return variants in which each badly placed label loses its value, or else its symbol.

    If no such label can, the bodies' labels and the notes make room. The list is empty if none of those can.
    """
    variants = builder.variants
    names = drawing.misplaced_label_names
    if not (names and variants[0].view_model.show.givens):
        return []
    movable = builder.list_movable_values()
    values = [value for value in movable if value.name in names] or [
        value for value in movable if not isinstance(value.anchor, AngleAnchor | LengthAnchor)
    ]
    if any(value.anchor is None for value in values):  # the labels of all bodies have the same form
        values += [value for value in movable if value.anchor is None and value not in values]
    listed_keys = {key for value in values for key in value.keys}
    omitted_keys = {
        key
        for value in values
        if not value.needs_symbol
        or (
            value.keys <= variants[0].listed_keys
            and value.name in names
            and not isinstance(value.anchor, AngleAnchor)
        )
        for key in value.keys
    }
    if listed_keys <= variants[0].listed_keys and omitted_keys <= variants[0].omitted_keys:
        return []
    return [variant.with_listed_keys(listed_keys, omitted_keys) for variant in variants]


def _is_distinct(layout: Layout, other: Layout) -> bool:
    sizes = [(fit.area.width, fit.area.height, fit.scale) for fit in (layout.figure, other.figure)]
    return any(max(pair) > _MIN_SCALE_CHANGE * min(pair) for pair in zip(*sizes, strict=True))
