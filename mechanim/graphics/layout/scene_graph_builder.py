"""Assembly of a clip's scene graph: its text, its cards, and a viewport for each variant."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.analysis.view_model import ViewModel
from mechanim.graphics.core.cards import Panel, make_card_outline
from mechanim.graphics.core.decisions import is_replaying
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.core.text import compute_text_size
from mechanim.graphics.core.viewport import Extent, ExtentSet, Viewport
from mechanim.graphics.layout.card_selection import CardSelector
from mechanim.graphics.layout.figure_area import FigureContents, FigureFit
from mechanim.graphics.layout.inset import draw_inset_outline, make_inset_viewport, split_inset_area
from mechanim.graphics.layout.layout_selection import Layout, LayoutContents
from mechanim.graphics.layout.measured_extents import measure_annotation_extents
from mechanim.graphics.layout.scene_hooks import load_scene_hooks
from mechanim.graphics.layout.title_and_legend import MarginContents
from mechanim.graphics.layout.viewport_labels import MovableValue, list_omitted_mark_keys
from mechanim.graphics.layout.viewport_layers import ViewportLayers
from mechanim.graphics.panels.given_panel import build_given_panels
from mechanim.graphics.panels.panel_factory import build_panels
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_stroke
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.graphics.world.grid import compute_grid_step


class SceneGraphBuilder:
    """The contents of a clip's frame, from which the graph of any of their layouts is built."""

    def __init__(
        self,
        view_model: ViewModel,
        variants: Sequence[SolvedVariant],
        timeline: Timeline,
        frame: Rect,
        panels: Sequence[Panel],
        selector: CardSelector,
        is_compact: bool,
        extents: list[Extent] | None = None,
    ) -> None:
        """The givens that no label shows are listed before `panels`. If `is_compact`, arrows are short.

        `extents` replace those of the variants.
        """
        # The variants of a replay already omit the marks that the first drawing does.
        keys = [
            key
            for variant in variants
            if not is_replaying()
            for key in list_omitted_mark_keys(variant, is_compact)
        ]
        variants = [variant.with_listed_keys(keys, keys) for variant in variants] if keys else variants
        self._view_model = view_model
        self._arguments = frame, panels, selector
        self._is_compact = is_compact
        self.given_panels = build_given_panels(variants, timeline, variants[0].listed_keys)
        self.variants = variants
        self.timeline = timeline
        self._is_side_by_side = len(variants) > 1 and not variants[0].is_overlaid
        text_size = compute_text_size(frame, view_model.text_scale)
        hooks = load_scene_hooks(view_model.builtin_system_name).select_hooks(variants)
        self._layers = layers = ViewportLayers(variants, timeline, hooks, text_size, is_compact)
        margins = MarginContents(variants[0], timeline, view_model.hidden_labels)
        headings = [
            margins.conceal_entry_results(
                TextItem(variant.format_label("variant").with_bold(), variant.color)
            )
            for variant in variants
            if self._is_side_by_side
        ]
        figure = FigureContents(
            text_size=text_size,
            choices=margins.build_choices(),
            legend=margins.build_legend(variants, layers),
            footer=[],
            make_scale_bar=margins.make_scale_bar if margins.has_scale_bar else None,
            headings=headings or [None],
            measurements=[
                layers.build_measurements(variant)
                for variant in (variants if self._is_side_by_side else variants[:1])
            ],
            # A cell is too small for a viewport and its inset, so it shows only the inset.
            extents=extents
            or ([layers.inset.window] if layers.inset and self._is_side_by_side else layers.extents),
            has_inset=bool(layers.inset) and not self._is_side_by_side,
        )
        self.contents = LayoutContents(
            frame=frame,
            title=margins.build_title(),
            notes=[*margins.build_scale_notes(layers, panels), *margins.build_notes()],
            figure=figure,
            panels=[*self.given_panels, *panels],
            selector=selector,
            emphasizes_panels=view_model.show.emphasis == "graphs",
        )
        if is_compact and not extents and not self.contents.layouts:
            self._reduce_margins()

    def with_variants(self, variants: Sequence[SolvedVariant], is_compact: bool = False) -> Self:
        """Return a builder with the same cards, whose figure shows `variants`."""
        return type(self)(
            self._view_model, variants, self.timeline, *self._arguments, is_compact or self._is_compact
        )

    def with_run(
        self, variants: Sequence[SolvedVariant], timeline: Timeline, extents: list[Extent] | None
    ) -> Self:
        """Return a builder for another run of the same clip, with `extents` if they are given."""
        view_model, text_size = variants[0].view_model, self.contents.figure.text_size
        selector = CardSelector(text_size, view_model.theme, self.contents.emphasizes_panels)
        panels = build_panels(variants, timeline)
        return type(self)(
            view_model, variants, timeline, self.contents.frame, panels, selector, self._is_compact, extents
        )

    def list_movable_values(self) -> list[MovableValue]:
        """Return the labels in the figure whose values the list of givens could show instead."""
        return [value for labels in self._layers.labels.values() for value in labels.list_movable_values()]

    @property
    def has_inset(self) -> bool:
        """Whether a close-up shows the bodies, which then keep their true size."""
        return self._layers.inset is not None

    @property
    def scale_fraction(self) -> float:
        """The fraction of the scale that the margins for arrows and labels leave, or 0 without a layout."""
        if not self.contents.layouts:
            return 0.0
        fit = self.contents.layouts[0].figure
        bare_extents = ExtentSet([Extent(extent.world) for extent in self.contents.figure.extents])
        return fit.scale / bare_extents.compute_max_scale(fit.cells[0].motion_area)

    def with_measured_extents(
        self, viewports: Sequence[Viewport], graph: SceneGraph, fit: FigureFit
    ) -> Self | None:
        """Return a builder that reserves only the space that the annotations took in `graph`.

        It is None if an inset or a measurement depends on the estimated extents.
        """
        figure = self.contents.figure
        if self.has_inset or any(figure.measurements):
            return None
        scene_extents = self._layers.scene_extents
        extents = scene_extents + measure_annotation_extents(
            graph, viewports, scene_extents, fit.spare_width > fit.spare_height
        )
        builder = copy(self)
        builder.contents = replace(self.contents, figure=replace(figure, extents=extents))
        return builder if builder.contents.layouts else None

    def _reduce_margins(self) -> None:
        """Halve the estimated margins of the annotations, for a figure that cannot be laid out with them."""
        figure = self.contents.figure
        extents = [
            extent._replace(margin=Rect(*(side / 2 for side in extent.margin))) for extent in figure.extents
        ]
        self.contents = replace(self.contents, figure=replace(figure, extents=extents))

    def build_graph(self, layout: Layout) -> tuple[list[Viewport], SceneGraph]:
        """Return the variants' viewports, followed by any inset's, and the graph."""
        theme = self._view_model.theme
        inset = self._layers.inset
        fit = layout.figure
        step = compute_grid_step(fit.scale, self._view_model.number_style)
        viewports = [self._make_viewport(index, layout) for index in range(len(self.variants))]
        layers: list[dict[str, Sequence[SceneNode]]] = []
        for index, (variant, viewport) in enumerate(zip(self.variants, viewports, strict=True)):
            cell = fit.cells[index * self._is_side_by_side]
            if inset and self._is_side_by_side:
                layers.append({"inset": inset.draw_nodes(viewport)})
            else:
                border = [
                    make_stroke(make_card_outline(cell.border), theme.grid, 2.5)
                ] * self._is_side_by_side
                layers.append(
                    self._layers.draw_layers(variant, viewport, step, cell.labels) | {"border": border}
                )
        # The grid comes first, as the compositor caches the leading static shapes.
        nodes = [
            node for name in layers[0] if (node := _merge_layer(name, [layer[name] for layer in layers]))
        ]
        if inset and not self._is_side_by_side:
            viewports.append(make_inset_viewport(inset, viewports[0], split_inset_area(fit.area)[1]))
            outline = draw_inset_outline(viewports[0], viewports[1], theme)
            nodes.append(GroupNode([*inset.draw_nodes(viewports[1]), outline]).set_name("inset"))
        panels = layout.draw_nodes(self.contents.selector, len(self.timeline.times))
        graph = SceneGraph([*nodes, GroupNode(panels).set_name("panels")], theme.is_monochrome)
        return viewports, graph

    def _make_viewport(self, index: int, layout: Layout) -> Viewport:
        variant = self.variants[index]
        fit = layout.figure
        cell = fit.cells[index * self._is_side_by_side]
        return Viewport(
            variant.display_trajectory,
            sample_trajectory(self.timeline, variant.display_trajectory),
            cell.rect,
            fit.scale,
            self.contents.figure.extent_set.compute_origin(
                cell.motion_area, fit.scale, self._bottom_fraction
            ),
            self._layers.axes,
            self.timeline,
            variant.body_colors,
            variant.appearances,
            variant.visuals,
        )

    @cached_property
    def _bottom_fraction(self) -> float:
        """The fraction of a viewport's spare height that is below the motion."""
        variant = self.variants[0]
        outlines = compute_outlines(variant.visuals, variant.lab_display_trajectory)
        return 0.15 if any(outline.stroke_style == "ground" for outline in outlines) else 0.5


def _merge_layer(name: str, variant_nodes: Sequence[Sequence[SceneNode]]) -> SceneNode | None:
    """Return one layer of all variants, or None if it is empty."""
    if not any(variant_nodes):
        return None
    if len(variant_nodes) == 1:
        return GroupNode(variant_nodes[0]).set_name(name)
    groups = (GroupNode(nodes).set_name(f"variant_{number}") for number, nodes in enumerate(variant_nodes, 1))
    return GroupNode(groups).set_name(name)
