"""The potential energy diagram, and the histogram of particle speeds."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.potential_curves import PotentialWell
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, Instant, sample_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.label_placement import Annotation, LabelNode, LabelPlacer
from mechanim.graphics.annotations.obstacles import LINE_WEIGHT, Obstacle
from mechanim.graphics.core.cards import Panel, Size
from mechanim.graphics.core.flow_layout import SYMBOL_WIDTH, TextItem
from mechanim.graphics.panels.axes import PlotArea, PlotAxes, PlotAxis
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    make_circle,
    make_dashed_line,
    make_polygon,
    make_polyline,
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
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style, make_stroke_style
from mechanim.text.caption import Caption
from mechanim_physics import InputError
from mechanim_physics.trajectory.aggregation import sample_measure
from mechanim_physics.trajectory.array_types import Array

_LABEL_GAP = 0.1  # scene units
_BIN_COUNT = 14
_MIN_PARTICLE_COUNT = 8


@dataclass(frozen=True)
class PotentialDiagram(Panel):
    variant: SolvedVariant
    well: PotentialWell
    timeline: Timeline

    @property
    def caption(self) -> Caption:
        return self.variant.format_static_label(
            "effective_potential" if self.well.is_effective else "potential_energy"
        )._replace(key="show.potential_diagram")

    def list_min_sizes(self, text_size: float) -> list[Size]:
        width, height = self._axes.compute_min_size(text_size)
        return [Size(width, height + 1.5 * text_size)]  # for the labels E and K

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        return self._axes.draw_nodes(rect, text_size, lambda plot: self._draw_curves(plot, text_size))

    @cached_property
    def _axes(self) -> PlotAxes:
        variant, well = self.variant, self.well
        theme, number_style = variant.view_model.theme.card_theme, variant.view_model.number_style
        max_energy = well.energies.frames.max()
        depth = max_energy - well.curve_energies.min()
        if depth < 1e-3 * np.ptp(well.curve_energies):  # a circular orbit is at the minimum
            depth = np.ptp(well.curve_energies)
        low, high = (
            well.curve_energies.min() - 0.05 * depth,
            min(well.curve_energies.max(), max_energy + 0.5 * depth),
        )
        y = PlotAxis.from_rounded_range(
            self.caption,
            theme.quantity_colors["potential"],
            low,
            high,
            number_style.create_fixed_format(max(abs(low), abs(high)), "J", max_integer_digits=4),
        )
        number_format = number_style.create_fixed_format(
            float(np.abs(well.coordinates).max()), "m", max_integer_digits=4
        )
        x = PlotAxis.from_exact_range(
            variant.format_template(well.coordinate_name, well.coordinate_name.capitalize()),
            theme.quiet_text,
            well.coordinates[0],
            well.coordinates[-1],
            number_format,
        )
        concealment = Concealment(variant, self.timeline)
        return PlotAxes(
            x,
            y,
            theme,
            concealment.find_hidden_scale_frames(well.coordinates, "m"),
            concealment.find_hidden_scale_frames(np.append(well.curve_energies, well.energies.frames), "J"),
        )

    def _draw_curves(self, plot: PlotArea, text_size: float) -> list[SceneNode]:
        well, theme = self.well, self.variant.view_model.theme.card_theme
        rect = plot.rect
        points = plot.to_screen(well.coordinates, well.curve_energies)
        is_in_range = (well.curve_energies[:-1] < plot.y.high) | (well.curve_energies[1:] < plot.y.high)
        body_points, levels = (
            plot.track_point(well.body_coordinates, well.potentials),
            plot.track_point(well.body_coordinates, well.energies),
        )
        left_ends = levels.map(lambda level: rect.left + 1j * level.imag)

        def compute_turning_points(instant: Instant) -> Array:
            energy_differences = well.curve_energies - well.energies.get_value(instant)
            crossings = np.flatnonzero(energy_differences[:-1] * energy_differences[1:] < 0)
            xs = (
                points[crossings, 0]
                + np.diff(points[:, 0])[crossings]
                * energy_differences[crossings]
                / -np.diff(energy_differences)[crossings]
            )
            return np.vstack(
                [
                    NO_POINTS,
                    *(make_circle(0.06) + np.array([x, levels.get_value(instant).imag, 0]) for x in xs),
                ]
            )

        placer = LabelPlacer(
            rect.with_margin(0.1), len(levels.frames), self.timeline.frame_rate, theme.background
        )
        path = points[:: len(points) // 16] @ (1, 1j)
        placer.add_obstacles(
            [Obstacle.from_segment(start, end, 0.03, 5 * LINE_WEIGHT) for start, end in pairwise(path)]
        )
        label = TextItem(self.variant.format_template("energy_symbol", "$E$"), theme.text).measure_block(
            math.inf, text_size
        )
        kinetic_color = theme.quantity_colors["translation"]
        dynamic_nodes = [
            DynamicPathNode(
                make_stroke_style(theme.text, 2.4),
                lambda instant: make_dashed_line(
                    left_ends.get_value(instant), left_ends.get_value(instant) + rect.width
                ),
            ),
            DynamicPathNode(
                make_stroke_style(kinetic_color, 5),
                lambda instant: make_segments(
                    *to_xy([body_points.get_value(instant), levels.get_value(instant)])
                ),
            ),
            DynamicPathNode(
                make_stroke_style(theme.text, 2.4).with_fill(theme.background, 1), compute_turning_points
            ),
            TransformNode(
                [make_fill(make_circle(0.1), self.variant.body_colors[well.body_index])], body_points
            ),
            *placer.position_annotation(
                Annotation(
                    label, left_ends.map(lambda end: end + 0.5 * rect.width), 1j, 0.06, color=theme.outline
                )
            ),
            self._draw_kinetic_label(points, body_points, levels, text_size),
        ]
        curve = make_stroke(
            make_segments(points[:-1][is_in_range], points[1:][is_in_range]),
            theme.quantity_colors["potential"],
            5,
        )
        return [curve, VisibilityNode(dynamic_nodes, self.timeline.get_visibility("potential_diagram"))]

    def _draw_kinetic_label(
        self, curve_points: Array, body_points: ArrayTrack, levels: ArrayTrack, text_size: float
    ) -> SceneNode:
        """Return the label K beside the gap from `body_points` to `levels`, wherever it fits."""
        color = self.variant.view_model.theme.quantity_colors["translation"]
        caption = self.variant.format_template("kinetic_energy_symbol", "$K$")
        block = TextItem(caption, color).measure_block(math.inf, text_size)
        centers = body_points.map(lambda point, level: (point + level + block.width) / 2 + _LABEL_GAP, levels)
        xs = np.add.outer(centers.frames.real, np.linspace(-0.5, 0.5, 3) * (block.width + 2 * _LABEL_GAP))
        clearances = centers.frames.imag - np.interp(xs, *curve_points.T).max(axis=1)
        # In an effective potential, the gap is only the radial part of the kinetic energy.
        is_visible = (clearances > block.height / 2 + _LABEL_GAP / 2) & (not self.well.is_effective)
        return LabelNode(block, centers, is_visible)


@dataclass(frozen=True)
class Histogram(Panel):
    """A histogram of particle speeds, with the Maxwell distribution of the same mean energy."""

    variant: SolvedVariant
    timeline: Timeline
    speeds: ArrayTrack  # (member,)
    dimensions: int

    @classmethod
    def from_variant(cls, variant: SolvedVariant, timeline: Timeline) -> Histogram:
        body_indices = [index for index, body in enumerate(variant.lab_trajectory.bodies) if body.group]
        if len(body_indices) < _MIN_PARTICLE_COUNT:
            raise InputError.at(
                "show.histogram",
                f"this needs a crowd of at least {_MIN_PARTICLE_COUNT} bodies, not {len(body_indices)}. "
                "Remove it.",
            )

        def compute_speeds(frames: Timeline) -> Array:
            return sample_measure(
                lambda trajectory: np.linalg.norm(trajectory.velocities[:, body_indices], axis=-1),
                variant.in_reference_frame,
                *frames.get_sample_times(variant.lab_trajectory.duration),
            )

        speeds = sample_track(timeline, compute_speeds)
        return cls(variant, timeline, speeds, 3 if variant.lab_trajectory.velocities[..., 2].any() else 2)

    @property
    def caption(self) -> Caption:
        return self.variant.format_static_label("count")._replace(key="show.histogram")

    @cached_property
    def _edges(self) -> Array:
        """The edges of the bins, in m/s."""
        max_rms_speed = np.sqrt((self.speeds.frames**2).mean(axis=1)).max()
        return np.linspace(0, 2.6 * max_rms_speed or 1.0, _BIN_COUNT + 1)

    @cached_property
    def _counts(self) -> ArrayTrack:
        """The track of the count in each bin. The last bin includes all higher speeds."""
        bins = self.speeds.map(
            lambda speeds: np.minimum((speeds / self._edges[1]).astype(int), _BIN_COUNT - 1)
        )
        return bins.map(
            lambda indices: np.stack([(indices == index).sum(axis=1) for index in range(_BIN_COUNT)], axis=1)
        )

    def _compute_maxwell_counts(self, speeds: Array, instant: Instant) -> Array:
        """Return a bin's equilibrium count at each of `speeds` (m/s), for the energy at `instant`."""
        sigma = math.sqrt(float((self.speeds.get_value(instant) ** 2).mean()) / self.dimensions) or 1.0
        reduced_speeds = speeds / sigma
        density = (
            (reduced_speeds if self.dimensions == 2 else math.sqrt(2 / math.pi) * reduced_speeds**2)
            * np.exp(-(reduced_speeds**2) / 2)
            / sigma
        )
        return np.asarray(density * self.speeds.frames.shape[1] * self._edges[1])

    def list_min_sizes(self, text_size: float) -> list[Size]:
        return [self._add_key(text_size).compute_min_size(text_size)]

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        return self._add_key(text_size).draw_nodes(rect, text_size, self._draw_bars)

    def _add_key(self, text_size: float) -> PlotAxes:
        """Return the axes with the key of the Maxwell curve."""
        color = self._axes.theme.text
        line = make_segments((-SYMBOL_WIDTH / 2, 0), (SYMBOL_WIDTH / 2, 0))
        key = TextItem(
            self.variant.format_static_label("maxwell"), color, partial(make_stroke, line, color, 3.5)
        )
        return replace(
            self._axes, readouts=key.measure_block(math.inf, text_size) if key.caption.runs else None
        )

    @cached_property
    def _axes(self) -> PlotAxes:
        variant = self.variant
        theme, number_style = variant.view_model.theme.card_theme, variant.view_model.number_style
        edges, counts = self._edges, self._counts
        top = max(
            float(self._compute_maxwell_counts(edges, Instant(-1)).max()) * 1.4,
            float(np.median(counts.frames.max(axis=1))),
            2.0,
        )
        x = PlotAxis.from_exact_range(
            variant.format_static_label("speed"),
            theme.quiet_text,
            0,
            edges[-1],
            number_style.create_fixed_format(edges[-1], "m/s", max_integer_digits=4),
        )
        y = PlotAxis.from_rounded_range(
            self.caption,
            theme.quantity_colors["velocity"],
            0,
            top,
            number_style.create_fixed_format(top, ""),
        )
        hidden = Concealment(variant, self.timeline).find_hidden_scale_frames(edges, "m/s")
        return PlotAxes(x, y, theme, hidden, np.zeros_like(hidden))

    def _draw_bars(self, plot: PlotArea) -> list[SceneNode]:
        theme = self.variant.view_model.theme.card_theme
        edges, counts = self._edges, self._counts
        xs = plot.to_screen(edges, 0)[:, 0]
        speeds = np.linspace(0, edges[-1], 50)

        def compute_bar_points(instant: Instant) -> Array:
            tops = plot.to_screen(0, counts.get_value(instant))[:, 1]
            return np.vstack(
                [
                    make_polygon(Rect(left + 0.015, plot.baseline_y, right - 0.015, top).corners)
                    for left, right, top in zip(xs, xs[1:], tops, strict=False)
                ]
            )

        shapes = [
            DynamicPathNode(make_fill_style(theme.quantity_colors["velocity"], 0.7), compute_bar_points),
            DynamicPathNode(
                make_stroke_style(theme.text, 3.5),
                lambda instant: make_polyline(
                    plot.to_screen(speeds, self._compute_maxwell_counts(speeds, instant))
                ),
            ),
        ]
        return [VisibilityNode(shapes, self.timeline.get_visibility("histogram"))]
