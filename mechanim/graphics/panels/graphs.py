"""Graphs of one quantity against another, drawn in sync with the motion."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise, product

import numpy as np

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.curves import Curve
from mechanim.analysis.series import DisplaySeries
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, Instant, sample_track
from mechanim.clip.schema import GraphSpec
from mechanim.graphics.core.cards import Panel, Size
from mechanim.graphics.core.decisions import cover_limits
from mechanim.graphics.core.flow_layout import ConditionalItem, arrange_items
from mechanim.graphics.core.readouts import ReadoutItem
from mechanim.graphics.panels.axes import PlotArea, PlotAxes, PlotAxis
from mechanim.graphics.panels.graph_marks import draw_asked_point, draw_period_dimension
from mechanim.graphics.panels.placeholder import draw_placeholder
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    make_circle,
    make_dashed_polyline,
    make_polygon,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    SceneNode,
    TransformNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import PathStyle, make_fill_style, make_stroke_style
from mechanim.graphics.world.trails import TrailNode
from mechanim.text.caption import Caption
from mechanim.text.numbers import round_up
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import Array, Mask

_TANGENT_HALF_LENGTH = 0.7  # on screen, to each side
_ROW_GAP, _COLUMN_GAP = 0.3, 1.2  # ems, between graphs
_FUTURE_OPACITY = 0.38
_ARRANGEMENTS = tuple(product((False, True), repeat=2))  # (is_row, is_wide)
_MIN_WIDE_ASPECT = 2.4  # of a graph's width to its height, from which the x heading is beside the ticks
_COORDINATE_UNITS = ("m", "rad")  # whose zero is arbitrary
_OFFSET_SPAN_RANGE = (0.01, 0.4)  # of a coordinate's span to its peak, in which its axis excludes 0


@dataclass(frozen=True)
class Graph:
    request: GraphSpec
    curves: Sequence[Curve]
    timeline: Timeline

    @property
    def caption(self) -> Caption:
        first = self.curves[0].y
        if self.request.label:
            return first.variant.format_static_template("show.graphs", self.request.label)
        return (first.caption if len(self.curves) == 1 else first.label)._replace(key="show.graphs")

    @property
    def is_force_versus_time(self) -> bool:
        """Whether this is a force against time, whose area is shaded by default."""
        return self.request.x_quantity == "time" and all(
            entry.endswith("force") for entry in self.request.y_quantities
        )

    def compute_time_span(self) -> tuple[float, float]:
        """Return the time axis range in s: the whole duration, or the interval around a brief force."""
        end = float(self.timeline.times[-1])
        active_times = np.concatenate([curve.times[curve.ys != 0] for curve in self.curves])
        if (
            self.is_force_versus_time
            and active_times.size
            and 0 < (length := float(np.ptp(active_times))) < end / 3
        ):
            return max(active_times.min() - length / 2, 0), min(active_times.max() + length / 2, end)
        # An axis that ended exactly at the duration could reveal an answer.
        step = round_up(end / 4)
        return 0.0, math.floor(end / step + 1.05) * step if self.timeline.is_paused.any() else end

    @cached_property
    def axes(self) -> PlotAxes:
        first = self.curves[0]
        variant = first.y.variant
        theme = variant.view_model.theme.card_theme
        number_style = variant.view_model.number_style

        def make_enclosing_axis(
            label: Caption, color: str, values: Array, max_magnitude: float, unit: str
        ) -> PlotAxis:
            min_range = 1e-3 * max_magnitude or 1.0  # so that rounding error is not magnified
            number_format = number_style.create_fixed_format(
                max(float(np.abs(values).max()), min_range), unit, max_integer_digits=4
            )
            return PlotAxis.from_rounded_range(
                label, color, values.min(), max(values.max(), values.min() + min_range), number_format
            )

        if self.request.x_quantity == "time":
            start, end = self.compute_time_span()
            x = PlotAxis.from_exact_range(
                variant.format_static_label("time"),
                theme.quiet_text,
                start,
                end,
                number_style.create_fixed_format(end, "s", max_integer_digits=4),
            )
        else:
            xs = np.concatenate([curve.xs for curve in self.curves])
            x = make_enclosing_axis(first.x.label, theme.quiet_text, xs, first.x.max_magnitude, first.x.unit)
        ys = np.concatenate([curve.ys for curve in self.curves])
        min_span, max_span = np.abs(ys).max() * np.array(_OFFSET_SPAN_RANGE)
        is_offset = first.y.unit in _COORDINATE_UNITS and min_span < np.ptp(ys) < max_span
        if self.request.has_area or not is_offset:
            ys = np.append(ys, 0.0)
        color = first.y.color if len(self.curves) == 1 else theme.text
        y = make_enclosing_axis(
            self.caption, color, ys, max(curve.y.max_magnitude for curve in self.curves), first.y.unit
        )
        if len(self.request.y_quantities) > 1 or (theme.is_monochrome and len(self.curves) > 1):
            y = y._replace(heading=_format_legend(self.curves, y.heading.runs[len(self.caption.runs) :]))
        hidden_x, hidden_y = np.any([self._find_hidden_scale_frames(curve) for curve in self.curves], axis=0)
        x, y = (
            _cover_first_range(x, ("x_range", self.request)),
            _cover_first_range(y, ("y_range", self.request)),
        )
        return PlotAxes(x, y, theme, hidden_x, hidden_y)

    def _find_hidden_scale_frames(self, curve: Curve) -> tuple[Mask, Mask]:
        """Return the masks for the x and y tick labels. On a time axis, only elapsed times reveal a value."""
        concealment = Concealment(curve.y.variant, self.timeline)
        return (
            concealment.find_revealing_frames(self.timeline.times, "s")
            if self.request.x_quantity == "time"
            else concealment.find_hidden_scale_frames(curve.xs, curve.x.unit),
            concealment.find_hidden_scale_frames(curve.ys, curve.y.unit),
        )

    @cached_property
    def readouts(self) -> list[ConditionalItem]:
        """The readouts of the first curve's slope and area, where requested."""
        curve = self.curves[0]
        variant = curve.y.variant
        concealment = Concealment(variant, self.timeline)
        items = []
        for label, is_requested, (track, unit) in (
            ("slope", self.request.has_slope, curve.slopes),
            ("area", self.request.has_area, curve.areas),
        ):
            if is_requested:
                values = track.frames
                typical = float(np.quantile(np.abs(values), 0.9)) or float(np.abs(values).max())
                clipped = track.map(partial(np.clip, min=-99 * typical, max=99 * typical))
                series = DisplaySeries(
                    variant.format_static_label(label),
                    clipped,
                    variant.view_model.number_style.create_fixed_format(typical, unit),
                    curve.y.color,
                    concealment.find_revealing_frames(values, unit) | (clipped.frames != values),
                )
                items.append(ConditionalItem(ReadoutItem(series), self.is_visible))
        return items

    @property
    def is_visible(self) -> np.ndarray:
        names = [name for entry in self.request.y_quantities for name in (entry, entry.rpartition(".")[2])]
        return self.timeline.get_visibility("graphs", *names)

    def draw_curves(self, has_cursor: bool, text_size: float, plot: PlotArea) -> list[SceneNode]:
        theme = self.axes.theme
        future_curves = []
        nodes: list[SceneNode] = []
        for curve in self.curves:
            heads = plot.track_point(*curve.current_point)
            trail_arguments = curve.times, plot.to_screen(curve.xs, curve.ys), heads, self.timeline
            color = curve.y.color
            if opacity := self._get_area_opacity(curve):
                nodes.append(_AreaNode(plot.baseline_y, make_fill_style(color, opacity), *trail_arguments))
            dashes = theme.get_dash_pattern(color) if len(self.curves) > 1 else ()
            trail = TrailNode(make_stroke_style(color, 5), *trail_arguments).set_dash_pattern(dashes)
            path = make_dashed_polyline(trail.compute_vertices(Instant(self.timeline.last_frame)), dashes)
            future_curves.append(make_stroke(path, theme.blend_with_background(color, _FUTURE_OPACITY), 3.5))
            nodes.append(trail)
            if self.request.has_slope and curve is self.curves[0]:
                nodes.append(
                    DynamicPathNode(
                        make_stroke_style(theme.text, 2.4),
                        partial(_compute_tangent, plot, heads, curve.slopes[0]),
                    )
                )
            nodes.append(TransformNode([make_fill(make_circle(0.08), color)], heads))
        xs = sample_track(self.timeline, lambda frames: plot.to_screen(frames.times, 0)[:, 0])
        rect = plot.rect
        cursor = DynamicPathNode(
            make_stroke_style(theme.outline, 1.4, 0.6),
            lambda instant: make_segments(*((xs.get_value(instant), y) for y in (rect.bottom, rect.top))),
        )
        if self.request.x_quantity == "time":
            nodes += draw_period_dimension(self.curves, plot, theme, text_size)
            nodes += draw_asked_point(self.curves, plot, theme, text_size)
        # The rest of a curve would reveal the answer to a pause.
        future = VisibilityNode(future_curves, self.is_visible & self.timeline.is_answered).set_name("future")
        # The placeholder is on the larger side of the zero line.
        sides = rect._replace(bottom=plot.baseline_y), rect._replace(top=plot.baseline_y)
        placeholder_rect = max(sides, key=lambda side: side.height)
        return [
            future,
            *[cursor] * has_cursor,
            VisibilityNode(nodes, self.is_visible).set_name("curves"),
            *draw_placeholder(placeholder_rect, ~self.is_visible, self.caption, theme),
        ]

    def _get_area_opacity(self, curve: Curve) -> float:
        """Return the opacity under `curve`: strong if the area is the subject, faint for a distance."""
        if (self.is_force_versus_time and not curve.y.is_magnitude) or (
            self.request.has_area and curve is self.curves[0]
        ):
            return 0.35
        return 0.11 * (len(self.curves) == 1 and self.request.x_quantity == "time" and curve.y.unit == "m/s")


@dataclass(frozen=True)
class GraphStack(Panel):
    """Graphs with a common time cursor: one above another on a common x axis, or side by side."""

    graphs: Sequence[Graph]
    full_growth = 1.35

    @property
    def caption(self) -> Caption:
        return self.graphs[0].caption.with_suffix(
            *(part for graph in self.graphs[1:] for part in (" and ", graph.caption))
        )

    def list_min_sizes(self, text_size: float) -> list[Size]:
        return [self._compute_min_size(text_size, *arrangement) for arrangement in _ARRANGEMENTS]

    def _compute_min_size(self, text_size: float, is_row: bool, is_wide: bool) -> Size:
        sizes = [axes.compute_min_size(text_size) for axes in self._list_axes(text_size, is_row, is_wide)]
        widths, heights = zip(*sizes, strict=True)
        gaps = (len(sizes) - 1) * text_size
        if is_row:
            return Size(len(sizes) * max(widths) + gaps * _COLUMN_GAP, max(heights))
        return Size(max(widths), sum(heights) + gaps * _ROW_GAP)

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        sizes = dict(zip(_ARRANGEMENTS, self.list_min_sizes(text_size), strict=True))
        growths = {arrangement: size.compute_growth(rect) for arrangement, size in sizes.items()}
        is_row, is_wide = max(growths, key=growths.__getitem__)
        aspect = rect.width / rect.height * len(self.graphs) ** (-1 if is_row else 1)
        is_wide &= aspect > _MIN_WIDE_ASPECT or growths[is_row, False] < 1
        column_size = sizes[False, is_wide]
        all_axes = self._list_axes(text_size, is_row, is_wide)
        rects = []
        if is_row:
            gap = _COLUMN_GAP * text_size
            edges = np.linspace(rect.left, rect.right + gap, len(all_axes) + 1).tolist()
            rects = [rect._replace(left=left, right=right - gap) for left, right in pairwise(edges)]
            indent = 0.0
        else:
            top = rect.top
            for axes in all_axes:
                height = axes.compute_min_size(text_size).height + (rect.height - column_size.height) / len(
                    all_axes
                )
                rects.append(rect._replace(bottom=top - height, top=top))
                top -= height + _ROW_GAP * text_size
            indent = max(
                axes.compute_indent(cell, text_size) for axes, cell in zip(all_axes, rects, strict=True)
            )
        return [
            node
            for graph, axes, cell in zip(self.graphs, all_axes, rects, strict=True)
            for node in axes.draw_nodes(
                cell, text_size, partial(graph.draw_curves, len(rects) > 1, text_size), indent
            )
        ]

    def _list_axes(self, text_size: float, is_row: bool, is_wide: bool) -> list[PlotAxes]:
        last = self.graphs[-1]
        return [
            replace(
                graph.axes,
                x=last.axes.x,
                is_wide=is_wide,
                has_x_numbers=is_row or graph is last,
                readouts=arrange_items(graph.readouts, math.inf, text_size, is_stacked=True),
            )
            for graph in self.graphs
        ]


def _cover_first_range(axis: PlotAxis, key: Hashable) -> PlotAxis:
    """Return `axis`, which covers the range of the first drawing too while a parameter changes."""
    low, high = cover_limits(key, axis.low, axis.high)
    return axis._replace(low=low, high=high)


def _format_legend(curves: Sequence[Curve], unit: tuple[TextSpan, ...]) -> Caption:
    """Return a heading with each curve's name in its color. A quantity that all share is named once."""
    label = curves[0].y.label
    prefix = label.with_suffix(", ").runs
    is_shared = all(curve.y.caption.runs[: len(prefix)] == prefix for curve in curves)
    runs = [*label.runs, *unit] if is_shared else []
    has_comma = not is_shared and any("," in curve.y.caption.text for curve in curves)
    list_separator = "; " if has_comma else ", "
    for index, curve in enumerate(curves):
        separator = list_separator if index else ": " * is_shared
        runs += label.with_text(separator).runs if separator else ()
        name = curve.y.caption.with_suffix(curve.y.variant.view_model.theme.format_dash_sample(curve.y.color))
        runs += (span._replace(color=curve.y.color) for span in name.runs[len(prefix) * is_shared :])
    return label._replace(runs=(*runs, *unit * (not is_shared)), masked_runs=(), key="show.graphs")


def _compute_tangent(plot: PlotArea, heads: ArrayTrack, slopes: ArrayTrack, instant: Instant) -> Array:
    rect = plot.rect
    direction = np.array(
        [
            rect.width / (plot.x.high - plot.x.low),
            slopes.get_value(instant) * rect.height / (plot.y.high - plot.y.low),
        ]
    )
    direction /= np.hypot(*direction)
    head = to_xy(heads.get_value(instant))
    with np.errstate(all="ignore"):
        half_lengths = [
            np.nanmin(
                [
                    _TANGENT_HALF_LENGTH,
                    *np.abs((np.where(sign * direction > 0, rect[2:], rect[:2]) - head) / direction),
                ]
            )
            for sign in (-1, 1)
        ]
    return make_segments(head - half_lengths[0] * direction, head + half_lengths[1] * direction)


class _AreaNode(TrailNode):
    def __init__(
        self,
        baseline_y: float,
        style: PathStyle,
        times: Array,
        path: Array,
        heads: ArrayTrack,
        timeline: Timeline,
    ) -> None:
        super().__init__(style, times, path, heads, timeline)
        self._baseline_y = baseline_y

    def _compute_curves(self, instant: Instant) -> Array:
        points = self.compute_vertices(instant)
        return make_polygon([(points[0, 0], self._baseline_y), *points, (points[-1, 0], self._baseline_y)])
