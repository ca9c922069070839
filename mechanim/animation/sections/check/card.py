"""The card of the check: a graph that is drawn with the motion, and the simulation's values."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.variants import format_variant_names
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.passages import KeyedText, PassageItem, draw_passage, style_line
from mechanim.graphics.core.cards import CARD_PADDING
from mechanim.graphics.panels.axes import PlotArea, PlotAxes, PlotAxis, PlotNode
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    append_zero_z,
    make_circle,
    make_dashed_polyline,
    make_polygon,
    make_polyline,
)
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim.storyboard.sections.check.measurements import MeasuredCurve, Measurement
from mechanim.storyboard.sections.check.steps import format_equation
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

_AXIS_TEXT_SCALE = 0.85
_NAME_TEXT_SCALE = 0.7
_NAME_GAP = 0.08  # scene units
_NAME_SAMPLE_COUNT = 200  # of each curve, as obstacles for the names
_MAX_ROW_FRACTION = 0.45  # of the card's height, under a graph
_ROW_WIDTH_FRACTION = 0.36  # of a wide card, beside its graph
_MIN_READOUT_HEIGHT = 2.0
_SLOPE_RUN_FRACTION = 0.45  # of the time axis, under the slope's triangle
_DASHES = (0.1, 0.08)


class CheckCard:
    def __init__(self, context: AnimationContext, measurements: Sequence[Measurement], rect: Rect) -> None:
        self._context = context
        self._accent = context.theme.quantity_colors["acceleration"]
        self._curves = [(item.curve, self._select_color(item)) for item in measurements if item.curve]
        # The graph of a collision or a meeting has a curve for each body, in that body's color.
        self._body_indices = []
        if len(self._curves) == 1 and (curve := self._curves[0][0]).body_values:
            colors = context.example.variants[0].body_colors
            self._body_indices = [index for index, _ in curve.body_values]
            self._curves = [
                (curve._replace(values=values), colors[index]) for index, values in curve.body_values
            ]
        inner = rect.with_margin(-CARD_PADDING - 0.08)
        items = [
            PassageItem([KeyedText(f"check/value/{index}", self._format_row(item))], gap=0.5)
            for index, item in enumerate(measurements)
        ]
        self.background: dict[str, Element] = {}
        if self._curves and rect.width > 2 * rect.height:
            boundary = inner.right - _ROW_WIDTH_FRACTION * inner.width
            passage = draw_passage(context, items, inner._replace(left=boundary + 0.5), 0.5)
            self.background["check/axes"] = self._draw_axes(inner._replace(right=boundary), is_wide=True)
        elif self._curves:
            row_rect = inner._replace(top=inner.bottom + _MAX_ROW_FRACTION * inner.height)
            passage = draw_passage(context, items, row_rect, 1.0)
            self.background["check/axes"] = self._draw_axes(
                inner._replace(bottom=inner.bottom + passage.height + 0.25)
            )
        else:
            heading = style_line((TextSpan(context.translate("Simulation")),), context.theme.quiet_text)
            passage = draw_passage(
                context, [PassageItem([KeyedText("check/heading", heading)]), *items], inner, 0.5
            )
            margin = max(inner.height - max(passage.height, _MIN_READOUT_HEIGHT - 1), 0.0) / 2
            rect = rect._replace(bottom=rect.bottom + margin, top=rect.top - margin)
            self.background["check/heading"] = passage.elements["check/heading"]
        if self._body_indices:
            self.background |= self._draw_curve_names()
        self.background["card/check"] = context.draw_card(rect)
        # The elements that appear with each measurement's value.
        self.readings = [
            {key: element for key, element in passage.elements.items() if key == f"check/value/{index}"}
            | ({f"check/mark/{index}": self._draw_reading(item.curve)} if item.curve else {})
            for index, item in enumerate(measurements)
        ]

    def _select_color(self, measurement: Measurement) -> str:
        variants = self._context.example.variants
        is_comparison = len(variants) > 1
        velocity_color = self._context.theme.quantity_colors["velocity"]
        return variants[measurement.variant_index].color if is_comparison else velocity_color

    def _format_row(self, item: Measurement) -> TextLine:
        context = self._context
        variant = context.example.variants[item.variant_index]
        line = format_equation(item)
        if item.curve and item.curve.reading == "slope":
            value = variant.solution.evaluator.evaluate_scalar(item.expression)
            slope = context.translate("Slope")
            label = f"|{slope}|" if item.curve.slope * value < 0 else slope
            line = (TextSpan(f"{label} = {item.value_text}"),)
        line = (*line, TextSpan("\u00a0✓" * item.is_verified))
        if names := format_variant_names(context.example.variants):
            return style_line((*names[item.variant_index].runs, TextSpan(": "), *line), variant.color)
        return style_line(line, self._accent, is_bold=True)

    def _draw_axes(self, rect: Rect, is_wide: bool = False) -> Element:
        context = self._context
        variant, theme = context.example.variants[0], context.theme.card_theme
        first, color = self._curves[0]
        end_time = max(float(curve.times[-1]) for curve, _ in self._curves)
        values = np.concatenate([[0.0], *(curve.values for curve, _ in self._curves)])
        create_format = variant.clip.number_style.create_fixed_format
        x_axis = PlotAxis.from_exact_range(
            variant.format_static_label("time"),
            theme.quiet_text,
            0.0,
            1.04 * end_time,
            create_format(end_time, "s", max_integer_digits=4),
        )
        y_axis = PlotAxis.from_rounded_range(
            context.make_caption(first.label),
            color if len(self._curves) == 1 else theme.text,
            float(values.min()),
            float(values.max()),
            create_format(float(np.abs(values).max()), first.unit, max_integer_digits=4),
        )
        is_hidden = np.zeros(1, bool)
        axes = PlotAxes(x_axis, y_axis, theme, is_hidden, is_hidden, is_wide=is_wide)
        nodes = axes.draw_nodes(rect, _AXIS_TEXT_SCALE * context.text_size, lambda _: [])
        self._plot: PlotArea = next(node.plot for node in nodes if isinstance(node, PlotNode))
        return Element.from_nodes(nodes)

    def _draw_curve_names(self) -> dict[str, Element]:
        """Return each body's name beside its curve, at the position that covers the fewest obstacles."""
        context, rect = self._context, self._plot.rect
        xs = np.linspace(rect.left, rect.right, _NAME_SAMPLE_COUNT)
        paths = [
            xs + 1j * np.interp(xs, *self._plot.to_screen(curve.times, curve.values).T)
            for curve, _ in self._curves
        ]
        first = self._curves[0][0]
        ((x, y),) = self._plot.to_screen(*first.point)
        guide_end = complex(x, rect.bottom) if first.reading == "time" else complex(rect.left, y)
        guide = np.linspace(complex(x, y), guide_end, _NAME_SAMPLE_COUNT)
        obstacles = np.concatenate([*paths, guide, xs + 1j * self._plot.baseline_y])
        names = {}
        for index, path, other, (_, color) in zip(
            self._body_indices, paths, paths[::-1], self._curves, strict=True
        ):
            name = context.example.variants[0].lab_trajectory.bodies[index].name
            text = context.draw_text(name, 0j, scale=_NAME_TEXT_SCALE, color=color)
            half_width, half_height = text.bounds.width / 2 + _NAME_GAP, text.bounds.height / 2 + _NAME_GAP
            candidates = []
            for center_x in np.linspace(rect.left + 2 * half_width, rect.right - 2 * half_width, 9):
                heights = path.imag[np.abs(xs - center_x) <= half_width]
                for center_y in (heights.max() + half_height, heights.min() - half_height):
                    center = complex(center_x, center_y)
                    offsets = obstacles - center
                    is_covered = (abs(offsets.real) < half_width) & (abs(offsets.imag) < 0.95 * half_height)
                    is_outside = not rect.bottom + half_height <= center_y <= rect.top - half_height
                    # Of equal candidates, the one farthest from the other curve is the least ambiguous.
                    cost = int(is_covered.sum()) + is_outside, -float(np.abs(other - center).min())
                    candidates.append((cost, center))
            _, center = min(candidates, key=lambda candidate: candidate[0])
            grid = np.add.outer(np.linspace(-1, 1, 9) * half_width, np.linspace(-1j, 1j, 5) * half_height)
            obstacles = np.append(obstacles, center + grid)
            names[f"check/names/{index}"] = text.with_transform(offset=center - text.center)
        return names

    def draw_curves(self, time: float) -> dict[str, Element]:
        """Return the curves up to the physical `time` (s)."""
        nodes: list[SceneNode] = []
        for curve, color in self._curves:
            count = int(np.searchsorted(curve.times, time, "right"))
            points = self._plot.to_screen(curve.times[:count], curve.values[:count])
            if count < len(curve.times):
                points = np.vstack(
                    [points, self._plot.to_screen(time, np.interp(time, curve.times, curve.values))]
                )
            if len(self._curves) == 1 and curve.unit != "N·s":  # a shaded impulse would read as a force
                base = [(x, self._plot.baseline_y) for x in points[[-1, 0], 0]]
                nodes.append(make_fill(make_polygon(np.vstack([points, base])), color, 0.11))
            nodes.append(make_stroke(make_polyline(points), color, 5))
            nodes.append(make_fill(make_circle(0.07) + append_zero_z(points[-1:]), color))
        return {"check/curves": Element.from_nodes(nodes)}

    def _draw_reading(self, curve: MeasuredCurve) -> Element:
        """Return the tangent with its triangle, or the point with a dashed line to its axis."""
        plot = self._plot
        time, value = curve.point
        if curve.reading == "slope":
            run = _SLOPE_RUN_FRACTION * float(curve.times[-1])
            is_straight = np.abs(curve.values - value - curve.slope * (curve.times - time)) <= 1e-3 * np.ptp(
                curve.values
            )
            start = min(time, float(curve.times[-1]) - run)
            if is_straight.mean() > 0.95:
                start = (float(curve.times[-1]) - run) / 2
            times = np.array([start, start + run])
            values = (value + curve.slope * (times - time)).clip(plot.y.low, plot.y.high)
            first, last = plot.to_screen(time + (values - value) / curve.slope, values)
            corner = (last[0], first[1]) if curve.slope > 0 else (first[0], last[1])
            guide, ends = np.array([first, corner, last]), np.array([first, last])
            mark = make_stroke(make_polyline(ends), self._accent, 6)
        else:
            (point,) = plot.to_screen(time, value)
            end = (point[0], plot.rect.bottom) if curve.reading == "time" else (plot.rect.left, point[1])
            guide = np.array([point, np.add(end, 1e-3)])
            mark = make_fill(make_circle(0.11) + append_zero_z(point[None]), self._accent)
        dashes = make_stroke(make_dashed_polyline(guide, _DASHES), self._accent, 3)
        return Element.from_nodes([dashes, mark], Layer.FRONT)
