"""Data series for readouts, tables, graphs and bars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, sample_track
from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.clip.style.quantity_styles import get_quantity_color_key
from mechanim.text.caption import Caption
from mechanim.text.numbers import FixedFormat
from mechanim_physics import Trajectory
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.problems.evaluator import FormulaSeries
from mechanim_physics.quantities.owners import CENTER_OF_MASS
from mechanim_physics.quantities.quantity_series import QuantityReference, QuantitySeries
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, Mask

_MAX_SAMPLE_COUNT = 4000  # per curve
_RELATIVE_TOLERANCE = 1e-9  # relative to the largest value


class DisplaySeries(NamedTuple):
    """A track of values with its caption, number format and color."""

    caption: Caption
    values: ArrayTrack
    format: FixedFormat
    color: str
    is_hidden: Mask | None = None  # for each frame


@dataclass(frozen=True)
class QuantitySource:
    """One quantity of one variant: for a body, a particle group or the whole system."""

    variant: SolvedVariant
    series: QuantitySeries
    label: Caption  # of the quantity
    caption: Caption  # the label, with the owner's name if there are several
    color: str
    direction: Array | None = None  # a vector is projected onto this; None gives its magnitude

    @property
    def unit(self) -> str:
        return self.series.quantity.unit

    def compute_values(self, times: Array, before: ArrayLike = False) -> Array:
        if self.direction is None:
            return self.series.sample_magnitudes(times, before)
        return self.series.sample_values(times, before) @ self.direction

    @cached_property
    def curve(self) -> tuple[Array, Array]:
        """The times (s) and values of the whole trajectory, sampled on both sides of each discontinuity."""
        sample_times = np.unique(self.variant.in_reference_frame.times)
        times = np.union1d(
            sample_times[:: 1 + len(sample_times) // _MAX_SAMPLE_COUNT], np.linspace(0, sample_times[-1], 200)
        )
        paired_times = np.repeat(times, 2)
        return paired_times, self.compute_values(paired_times, np.tile([True, False], len(times)))

    @cached_property
    def samples(self) -> Array:
        """Enough samples of the quantity to determine its range and direction."""
        quantity = self.series.quantity
        if quantity.accumulation:
            return self.series.sample_values(np.linspace(0, self.variant.in_reference_frame.duration, 257))
        values = self.series.apply_measure(self._sampled_trajectory)
        return values if quantity.component is None else values[:, quantity.component]

    def find_hidden_frames(self, values: Array, timeline: Timeline) -> Mask:
        """Return the mask of frames in which the per-frame `values` would reveal an answer."""
        return Concealment(self.variant, timeline).find_hidden_frames(values, self.unit)

    @property
    def is_magnitude(self) -> bool:
        return self.series.quantity.is_vector and self.direction is None

    def is_parallel_to(self, direction: Array) -> bool:
        return bool(np.abs(np.cross(self.samples, direction)).max() <= 1e-9 * self.max_magnitude)

    @cached_property
    def max_magnitude(self) -> float:
        peak = float(np.abs(self.samples).max())
        if reference_measure := self.series.quantity.reference_magnitude:
            return max(
                peak,
                float(np.abs(self.series.apply_measure(self._sampled_trajectory, reference_measure)).max()),
            )
        return peak

    @cached_property
    def _sampled_trajectory(self) -> Trajectory:
        trajectory = self.variant.in_reference_frame
        is_small = len(trajectory.times) * len(trajectory.bodies) < 100_000
        return trajectory if is_small else trajectory.at(np.linspace(0, trajectory.duration, 9))


def build_sources(entry: str, key: str, variants: Sequence[SolvedVariant]) -> list[QuantitySource]:
    """Return the sources for an `entry` of the list `key`: `speed`, `puck.speed`, or a formula after =."""
    reference = QuantityReference.from_text(entry)
    variant_names = format_variant_names(variants)
    if reference.name == "time":  # the clock continues after shorter variants have ended
        variants = [max(variants, key=lambda variant: variant.lab_trajectory.duration)]
        variant_names = []
    sources = []
    for index, variant in enumerate(variants):  # `variants` may be a subset of the clip's
        with prefix_error_keys(key):
            for source in (
                [_build_formula_source(variant, entry[1:])]
                if entry.startswith("=")
                else _build_variant_sources(variant, reference)
            ):
                if variant_names:
                    caption = source.caption.with_suffix(", ", variant_names[index])
                    source = replace(source, caption=caption, color=variant.color)
                sources.append(source)
    if not sources[0].series.quantity.is_vector:
        return sources
    # One decision for all sources, so that no graph or table mixes signed values with magnitudes.
    if (direction := _find_common_direction(sources)) is not None:
        return [replace(source, direction=direction) for source in sources]
    return list(map(_add_magnitude_bars, sources))


def _build_variant_sources(variant: SolvedVariant, reference: QuantityReference) -> Iterator[QuantitySource]:
    total_series = variant.read_quantity(reference)
    label = variant.format_static_label(reference.name)
    theme = variant.clip.theme
    color = theme.quantity_colors.get(
        get_quantity_color_key(reference.name, total_series.quantity), theme.text
    )
    if total_series.body_indices is None and reference.owner == CENTER_OF_MASS:
        yield QuantitySource(
            variant, total_series, label, label.with_suffix(", ", variant.format_label(CENTER_OF_MASS)), color
        )
        return
    if total_series.body_indices is None and total_series.quantity.scope != "each":
        owner = variant.format_label("note").with_text(reference.owner)
        yield QuantitySource(
            variant, total_series, label, label.with_suffix(", ", owner) if owner.runs else label, color
        )
        return
    bodies = variant.grouped_trajectory.bodies
    primary_names = [body.name for body in bodies if not body.is_auxiliary] or [body.name for body in bodies]
    for body, body_color in zip(bodies, variant.body_colors, strict=True):
        if reference.owner == normalize_name(body.name) or (
            not reference.owner and body.name in primary_names
        ):
            series = variant.read_quantity(reference._replace(owner=body.name))
            if primary_names == [body.name]:
                yield QuantitySource(variant, series, label, label, color)
            else:
                yield QuantitySource(
                    variant,
                    series,
                    label,
                    label.with_suffix(", ", variant.format_body_name(body)),
                    body_color,
                )


def _build_formula_source(variant: SolvedVariant, text: str) -> QuantitySource:
    formula = variant.clip.problem.parse_time_varying_formula(text)
    evaluator = replace(variant.solution.evaluator, trajectory=variant.in_reference_frame)
    label = variant.format_label("note").with_text(
        text.replace(" * ", "·").replace("*", "·").replace("^2", "²")
    )
    return QuantitySource(
        variant, FormulaSeries.from_formula(evaluator, formula), label, label, variant.clip.theme.text
    )


def _find_common_direction(sources: Sequence[QuantitySource]) -> Array | None:
    """Return the unit vector, pointing right or else up, to which all `sources` are parallel, or None.

    An oblique direction counts only if all velocities are parallel to it too, because a total momentum
    always keeps its direction.
    """
    for axis in np.eye(3)[:2]:
        if all(source.is_parallel_to(axis) for source in sources):
            return np.asarray(axis)
    vectors = np.vstack([source.samples for source in sources])
    longest = vectors[np.linalg.norm(vectors, axis=1).argmax()]
    direction: Array = longest / np.linalg.norm(longest) * (-1 if longest[0] < 0 else 1)
    for source in sources:
        velocities = source.variant.grouped_trajectory.velocities
        is_off_axis = np.abs(np.cross(velocities, direction)).max() > 1e-9 * np.abs(velocities).max()
        if is_off_axis or not source.is_parallel_to(direction):
            return None
    return direction


def _add_magnitude_bars(source: QuantitySource) -> QuantitySource:
    if not source.label.runs:
        return source
    label = source.label.with_text("|").with_suffix(source.label, "|")
    owner_suffix = source.caption._replace(runs=source.caption.runs[len(source.label.runs) :], masked_runs=())
    return replace(source, label=label, caption=label.with_suffix(owner_suffix))


def build_display_series(
    sources: Sequence[QuantitySource], timeline: Timeline, resolution: float = np.inf
) -> list[DisplaySeries]:
    """Return one series for each of `sources`, all with the same unit and number of decimals."""
    tracks = [track_source(timeline, source) for source in sources]
    values = [track.frames for track in tracks]
    max_magnitude = max(
        *(source.max_magnitude for source in sources),
        *(float(np.abs(series_values).max()) for series_values in values),
    )
    resolution = min(resolution, compute_required_resolution(values, max_magnitude, timeline))
    number_format = sources[0].variant.clip.number_style.create_fixed_format(
        max_magnitude, sources[0].unit, resolution
    )
    return [
        DisplaySeries(
            source.caption,
            track,
            number_format,
            source.color,
            source.find_hidden_frames(track.frames, timeline),
        )
        for source, track in zip(sources, tracks, strict=True)
    ]


def select_static_values(values: Sequence[Array], max_magnitude: float, timeline: Timeline) -> Array:
    """Return the magnitudes that stay on screen, except those that are negligible beside `max_magnitude`."""
    static = np.abs([series_values[timeline.static_frames] for series_values in values]).ravel()
    constant = np.abs(
        np.concatenate([timeline.select_constant_values(series_values) for series_values in values])
    )
    return np.append(static[static > 1e-5 * max_magnitude], constant[constant > 1e-7 * max_magnitude])


def compute_required_resolution(values: Sequence[Array], max_magnitude: float, timeline: Timeline) -> float:
    """Return the resolution that gives two significant digits to every value that stays on screen."""
    return float(select_static_values(values, max_magnitude, timeline).min(initial=np.inf)) / 10


def format_initial_and_final(source: QuantitySource) -> list[str]:
    """Return the initial and final values as table cells, each with three significant digits."""
    values = source.compute_values(np.array([0, source.variant.lab_trajectory.duration]), [True, False])
    values = np.where(np.abs(values) > _RELATIVE_TOLERANCE * source.max_magnitude, values, 0.0)
    return source.variant.clip.number_style.format_column(values.tolist(), source.unit)


def track_source(timeline: Timeline, source: QuantitySource) -> ArrayTrack:
    return sample_track(
        timeline,
        lambda frames: source.compute_values(
            *frames.get_sample_times(source.variant.lab_trajectory.duration)
        ),
    )
