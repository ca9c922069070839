"""Construction of the readouts and panels that `[show]` requests."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.bar_sets import build_bar_sets
from mechanim.analysis.diagrams.curves import build_curves
from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.diagrams.potential_curves import build_potential_well
from mechanim.analysis.diagrams.vector_sums import build_vector_sum
from mechanim.analysis.diagrams.vectors import (
    build_force_overlays,
    require_all_forces,
)
from mechanim.analysis.series import (
    DisplaySeries,
    build_display_series,
    build_sources,
    compute_required_resolution,
    format_initial_and_final,
)
from mechanim.analysis.states.momentum_changes import find_momentum_change
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import hold_track, sample_trajectory
from mechanim.analysis.variants import SolvedVariant, format_variant_names, merge_variant_events
from mechanim.graphics.core.cards import ListPanel, Panel
from mechanim.graphics.core.decisions import cover_limits
from mechanim.graphics.core.flow_layout import ConditionalItem, LayoutItem, TextItem
from mechanim.graphics.core.readouts import ReadoutItem
from mechanim.graphics.panels.axes import append_unit
from mechanim.graphics.panels.bars import BarChart
from mechanim.graphics.panels.distributions import Histogram, PotentialDiagram
from mechanim.graphics.panels.equations import build_displayed_equation, select_equations
from mechanim.graphics.panels.free_body import FreeBodyDiagram
from mechanim.graphics.panels.graphs import Graph, GraphStack
from mechanim.graphics.panels.impulse import ImpulsePanel
from mechanim.graphics.panels.snapshots import SnapshotPanel
from mechanim.graphics.panels.tables import BeforeAfterTable, TableEntry
from mechanim.graphics.panels.vector_sum import VectorSumDiagram
from mechanim_physics import InputError
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.quantities.quantity_series import QuantityReference, find_body_indices
from mechanim_physics.trajectory.array_types import Array

_MAX_STACKED_GRAPHS = 3


def _build_readouts(variants: Sequence[SolvedVariant], timeline: Timeline) -> list[LayoutItem]:
    """Return one item for each series of `show.readouts`."""
    show = variants[0].view_model.show
    steps = np.diff(np.unique(timeline.times))
    source_groups = [build_sources(entry, "show.readouts", variants) for entry in show.readouts]
    # A time readout must visibly advance in the slowest motion too.
    time_resolution = 10 * float(np.quantile(steps, 0.1))
    return [
        ConditionalItem(
            ReadoutItem(series),
            timeline.get_visibility("readouts", entry, QuantityReference.from_text(entry).name),
        )
        for entry, sources in zip(show.readouts, source_groups, strict=True)
        for series in build_display_series(
            sources, timeline, time_resolution if sources[0].unit == "s" else np.inf
        )
    ]


def build_panels(variants: Sequence[SolvedVariant], timeline: Timeline) -> list[Panel]:
    """Return the tables, diagrams, graphs and bar charts, in layout order."""
    show = variants[0].view_model.show
    theme = variants[0].view_model.theme.card_theme
    lists = [ListPanel(_build_readouts(variants, timeline))] if show.readouts else []
    return [
        *lists,
        *([_build_before_after_table(variants, timeline)] if show.before_after else []),
        *(_build_snapshot_panel(variant, timeline) for variant in variants if show.snapshots),
        *_build_free_body_diagrams(variants, timeline),
        *(
            VectorSumDiagram(
                variant.format_static_label(f"{QuantityReference.from_text(entry).name}_key"),
                build_vector_sum(entry, variant, timeline),
                timeline,
                theme,
                timeline.get_visibility("vector_sum", entry),
            )
            for variant in variants
            for entry in show.vector_sum
        ),
        *_build_graphs(variants, timeline),
        *(
            PotentialDiagram(variant, build_potential_well(variant, timeline), timeline)
            for variant in variants
            if show.potential_diagram
        ),
        *(Histogram.from_variant(variant, timeline) for variant in variants if show.histogram),
        *(panel for kind in show.bars for panel in _build_bar_charts(kind, variants, timeline)),
    ]


def _build_graphs(variants: Sequence[SolvedVariant], timeline: Timeline) -> list[GraphStack]:
    graphs = [
        Graph(spec, build_curves(spec, variants, timeline), timeline)
        for spec in variants[0].view_model.show.graphs
    ]
    if any(
        graph.is_force_versus_time and not any(curve.y.max_magnitude for curve in graph.curves)
        for graph in graphs
    ):
        raise InputError.at(
            "show.graphs", "the force is zero throughout, as a rigid impact takes no time. Leave it out."
        )
    stacks: dict[object, list[Graph]] = {}
    for index, graph in enumerate(graphs):
        stacks.setdefault(
            graph.compute_time_span() if graph.request.x_quantity == "time" else index, []
        ).append(graph)
    return [
        GraphStack(stack[start : start + _MAX_STACKED_GRAPHS])
        for stack in stacks.values()
        for start in range(0, len(stack), _MAX_STACKED_GRAPHS)
    ]


def _build_free_body_diagrams(variants: Sequence[SolvedVariant], timeline: Timeline) -> list[FreeBodyDiagram]:
    show = variants[0].view_model.show
    free_bodies = []
    for variant in variants if show.free_body else ():
        require_all_forces(variant, "show.free_body")
        with prefix_error_keys("show.free_body"):
            body_indices = [find_body_indices(variant.display_trajectory, name)[0] for name in show.free_body]
        forces = [force for body in body_indices for force in build_force_overlays(variant, body)]
        state = sample_trajectory(timeline, variant.diagram_trajectory)
        frames = state.frames
        angles: list[Array] = []
        for body in body_indices:
            body_forces = [force for force in forces if force.body_index == body]
            if not body_forces:
                raise InputError.at(
                    "show.free_body",
                    f"no force acts on {frames.bodies[body].name} in this run. Leave it out.",
                )
            heading = variant.format_body_name(frames.bodies[body])
            if variant.lab_trajectory.is_spatial:
                heading = variant.format_static_label("section")
            if variant.variant_index is not None:
                variant_name = format_variant_names(variants)[variant.variant_index]
                heading = variant_name.with_suffix(", ", heading) if len(body_indices) > 1 else variant_name
            free_body = FreeBody(variant, state, body, body_forces, angles)
            angles = free_body.named_angles
            free_bodies.append((free_body, heading))
    scale_group = [body for body, _ in free_bodies]
    return [
        FreeBodyDiagram(
            body,
            heading,
            timeline,
            scale_group,
            [build_displayed_equation(body, equation, timeline) for equation in select_equations(body)],
        )
        for body, heading in free_bodies
    ]


def _build_before_after_table(variants: Sequence[SolvedVariant], timeline: Timeline) -> Panel:
    variant = variants[0]
    merged = merge_variant_events(variants)
    groups = (
        build_sources(entry, "show.before_after", variants) for entry in variant.view_model.show.before_after
    )
    sources = [source for group in groups for source in group]
    # The initial values are visible from the start, unless they could reveal an answer.
    initial_values = [
        source.compute_values(np.zeros(1), True).repeat(len(timeline.times)) for source in sources
    ]
    entries = []
    for source, values in zip(sources, initial_values, strict=True):
        initial_text, final_text = format_initial_and_final(source)
        is_visible = ~source.find_hidden_frames(values, timeline)
        entries.append(TableEntry(source.caption, source.color, initial_text, final_text, is_visible))
    # The final values appear after the last event, or else at the end.
    is_final_visible = (
        timeline.count_passed_times(merged.events[-1].time if merged.events else merged.duration) > 0
    ) & timeline.is_answered
    return BeforeAfterTable(
        entries,
        variant.format_label("before"),
        variant.format_label("after"),
        is_final_visible,
        timeline.get_visibility("before_after"),
        variant.view_model.theme.card_theme,
    )


def _build_bar_charts(entry: str, variants: Sequence[SolvedVariant], timeline: Timeline) -> list[BarChart]:
    theme = variants[0].view_model.theme.card_theme
    number_style = variants[0].view_model.number_style
    if variants[0].lab_trajectory.is_spatial and entry.endswith("angular_momentum"):
        raise InputError.at("show.bars", "angular momentum has no orbital part and spin here. Use a readout.")
    bar_sets = [
        (variant, bar_set) for variant in variants for bar_set in build_bar_sets(entry, variant, timeline)
    ]
    zeros = hold_track(np.zeros(len(timeline.times)))
    total_tracks = [
        zeros.map(lambda *parts: np.asarray(sum(parts)), *(values for _, values, _ in bar_set.rows))
        for _, bar_set in bar_sets
    ]
    totals = [track.frames for track in total_tracks]
    all_values = np.concatenate(
        [[0.0], *totals, *(values.frames for _, bar_set in bar_sets for _, values, _ in bar_set.rows)]
    )
    # A minimum range keeps the rounding error of a zero quantity from being magnified.
    total_sources = build_sources(entry.replace("work", "kinetic_energy"), "show.bars", variants)
    min_range = 0.01 * max(source.max_magnitude for source in total_sources) or 1.0
    all_values = np.append(all_values, min_range)
    max_magnitude = float(np.abs(all_values).max())
    unit = bar_sets[0][1].unit
    if number_style.should_use_prefixes:
        number_style = number_style.with_large_prefix(max_magnitude, unit)
    resolution = compute_required_resolution(totals, max_magnitude, timeline)
    number_format = number_style.create_fixed_format(max_magnitude, unit, resolution, max_integer_digits=4)
    charts = []
    for (variant, bar_set), total in zip(bar_sets, total_tracks, strict=True):
        heading = bar_set.heading
        color = theme.text
        if variant.variant_index is not None:
            heading = heading.with_suffix(", ", format_variant_names(variants)[variant.variant_index])
            color = variant.color
        concealment = Concealment(variant, timeline)
        total_label = (
            variant.format_static_label("kinetic_change").with_suffix(" =")
            if entry.endswith("work")
            else variant.format_static_label("total")
        )
        is_total_hidden = concealment.find_hidden_frames(total.frames, bar_set.unit)
        # The other values would give a hidden one by subtraction.
        is_hidden = np.any(
            [
                is_total_hidden,
                *(
                    concealment.find_hidden_frames(values.frames, bar_set.unit)
                    for _, values, _ in bar_set.rows
                ),
            ],
            axis=0,
        )
        bars = [
            DisplaySeries(label, values, number_format, bar_color, is_hidden)
            for label, values, bar_color in bar_set.rows
        ]
        total_series = DisplaySeries(total_label, total, number_format, theme.quiet_text, is_total_hidden)
        # The work of a single force equals the total, so the line marks its final value instead.
        final_values = np.full(len(timeline.times), total.frames[-1])
        is_total_final = bool(
            len(bars) == 1
            and entry.endswith("work")
            and not timeline.is_paused.any()
            and np.abs(total.frames).max() <= 1.001 * abs(total.frames[-1])
        )
        if is_total_final:
            total_series = total_series._replace(
                caption=variant.format_static_label("final_value"),
                values=hold_track(final_values),
                is_hidden=concealment.find_revealing_frames(final_values, bar_set.unit),
            )
        has_total = len(bars) != 1 or entry.endswith("work")
        charts.append(
            BarChart(
                TextItem(append_unit(heading, number_format), color),
                bars or [total_series],
                total_series if bars and has_total else None,
                cover_limits(("bar_range", entry), float(all_values.min()), float(all_values.max())),
                theme,
                timeline.get_visibility("bars", entry),
                is_total_final,
            )
        )
    return charts


def _build_snapshot_panel(variant: SolvedVariant, timeline: Timeline) -> Panel:
    """Return the card for `show.snapshots`: the impulse on a lone body, or else the collision of two."""
    change = find_momentum_change(variant)
    return ImpulsePanel(variant, timeline, change) if change else SnapshotPanel(variant, timeline)
