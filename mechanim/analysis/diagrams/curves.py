"""Graph curves: one quantity against another, with the slope and the integral."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim.analysis.series import QuantitySource, build_sources, track_source
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, sample_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.schema import GraphSpec
from mechanim_physics import InputError
from mechanim_physics.expressions.dimensions import format_si_unit, parse_unit_dimension
from mechanim_physics.problems.variables import MomentQuantityRef, Occurrence, ResultRef
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.trajectory.array_types import Array

_PERIOD_NAMES = ("period", "small_period")
_PEAK_TOLERANCE = 0.01  # of a curve's range


class AskedPoint(NamedTuple):
    """The point of a curve against time whose coordinate is a find."""

    name: str  # of the find
    time: float  # s
    y: float
    is_time: bool  # whether the find is `time`, and not `y`


@dataclass(frozen=True, eq=False)
class Curve:
    """The quantity `y` as a function of the quantity `x`, both parameterized by time."""

    x: QuantitySource
    y: QuantitySource
    timeline: Timeline

    @property
    def times(self) -> Array:
        return self.y.curve[0]

    @property
    def xs(self) -> Array:
        return self.x.curve[1]

    @property
    def ys(self) -> Array:
        return self.y.curve[1]

    @cached_property
    def current_point(self) -> tuple[ArrayTrack, ArrayTrack]:
        return track_source(self.timeline, self.x), track_source(self.timeline, self.y)

    @cached_property
    def slopes(self) -> tuple[ArrayTrack, str]:
        """The track of dy/dx, and its unit."""
        unit = format_si_unit(parse_unit_dimension(self.y.unit)[1] - parse_unit_dimension(self.x.unit)[1])
        return sample_track(self.timeline, self._compute_slopes), unit

    @cached_property
    def areas(self) -> tuple[ArrayTrack, str]:
        """The track of the integral of y dx from the start, and its unit."""
        unit = format_si_unit(parse_unit_dimension(self.y.unit)[1] + parse_unit_dimension(self.x.unit)[1])
        return sample_track(self.timeline, self._compute_areas), unit

    def find_asked_period(self) -> tuple[str, float, float] | None:
        """Return the name of the find that is the period, and the times in s of two peaks a period apart."""
        variant = self.y.variant
        if variant.clip.playback.pauses or variant.variant_index is not None or not np.ptp(self.ys):
            return None
        tolerance = _PEAK_TOLERANCE * np.ptp(self.ys)
        problem = variant.clip.problem
        expressions = {name: formula.expression for name, formula in problem.finds.items()}
        for variable in sorted(problem.dependencies, key=repr):  # a condition or a frequency uses it
            if isinstance(variable, ResultRef) and variable.name in _PERIOD_NAMES:
                expressions.setdefault("T", variable)
        for name, expression in expressions.items():
            if isinstance(expression, ResultRef) and expression.name in _PERIOD_NAMES:
                try:
                    period = variant.solution.evaluator.evaluate_scalar(expression)
                except InputError:  # the run has no period
                    return None
                start = float(self.times[np.argmax(self.ys[self.times < 0.99 * period])])
                end_value = np.interp(start + period, self.times, self.ys, right=-np.inf)
                if end_value > self.ys.max() - tolerance:
                    return name, start, start + period
        return None

    def find_asked_point(self) -> AskedPoint | None:
        """Return the first find that is the time of a moment, or this curve's quantity at a moment."""
        variant = self.y.variant
        if variant.clip.playback.pauses or variant.variant_index is not None:
            return None
        evaluator = variant.solution.evaluator
        for name, formula in variant.clip.problem.finds.items():
            variable = formula.expression
            if not isinstance(variable, MomentQuantityRef) or variable.moment in ("initial", "mean"):
                continue
            try:
                value = evaluator.evaluate_scalar(variable)
                if variable.moment in ("max", "min"):  # the first sample at the extreme
                    errors = np.abs(self.ys - value)
                    time = float(self.times[np.argmax(errors <= errors.min() + 2e-4 * np.ptp(self.ys))])
                else:
                    occurrence = Occurrence(variable.moment, variable.occurrence)
                    time = evaluator.find_moment_time(occurrence, owner=variable.reference.owner)
            except InputError:  # the moment does not occur
                continue
            if not 0 < time <= self.times[-1] * (1 + 1e-9):
                continue
            y = float(self.y.compute_values(np.minimum([time], self.times[-1]), not variable.is_after)[0])
            is_time = variable.reference.name == "time" and variable.moment not in ("max", "min")
            unit = variable.reference.resolve_quantity(variant.clip.problem.system_symbols.signals).unit
            if is_time or (unit == self.y.unit and y and math.isclose(y, value, rel_tol=1e-3)):
                return AskedPoint(name, time, y, is_time)
        return None

    def _compute_slopes(self, frames: Timeline) -> Array:
        """Return dy/dx at each frame, by a finite difference that never spans a discontinuity."""
        duration = self.y.variant.lab_trajectory.duration
        times, before = frames.get_sample_times(duration)
        jump_times = np.unique(
            [
                0.0,
                *self.y.variant.lab_trajectory.times[1:][np.diff(self.y.variant.lab_trajectory.times) == 0],
                duration,
            ]
        )
        index = np.clip(
            np.where(
                before,
                np.searchsorted(jump_times, times, "left"),
                np.searchsorted(jump_times, times, "right"),
            ),
            1,
            len(jump_times) - 1,
        )
        step = 1e-6 * duration
        start_times, end_times = (
            np.maximum(times - step, jump_times[index - 1]),
            np.minimum(times + step, jump_times[index]),
        )
        delta_x, delta_y = (
            source.compute_values(end_times, True) - source.compute_values(start_times)
            for source in (self.x, self.y)
        )
        slopes = np.divide(delta_y, delta_x, out=np.zeros(len(times)), where=delta_x != 0)
        threshold = 1e-7 * self.y.max_magnitude / (self.x.max_magnitude or 1)
        return np.asarray(slopes * (np.abs(slopes) > threshold))

    def _compute_areas(self, frames: Timeline) -> Array:
        """Return the integral of y dx up to each frame, by the trapezoidal rule."""
        frame_times, _ = frames.get_sample_times(self.y.variant.lab_trajectory.duration)
        times = np.repeat(np.unique([*self.times, *frame_times, *np.linspace(0, self.times[-1], 1500)]), 2)
        xs, ys = (
            source.compute_values(times, np.tile([True, False], len(times) // 2))
            for source in (self.x, self.y)
        )
        integrals = np.append(0, np.cumsum(np.diff(xs) * (ys[1:] + ys[:-1]) / 2))
        return np.asarray(np.interp(frame_times, times, integrals))


def build_curves(spec: GraphSpec, variants: Sequence[SolvedVariant], timeline: Timeline) -> list[Curve]:
    """Return the curves of one entry of `show.graphs`, for all `variants`."""
    ys = [source for entry in spec.y_quantities for source in build_sources(entry, "show.graphs", variants)]
    if len(units := dict.fromkeys(source.unit for source in ys)) > 1:
        raise InputError.at(
            "show.graphs",
            f"one graph cannot have both {' and '.join(unit or 'plain numbers' for unit in units)}. "
            "Make it two.",
        )
    theme = variants[0].clip.theme
    # In a monochrome theme, curves differ only by the dashes that belong to the body colors.
    styles = {theme.get_dash_pattern(source.color) if theme.is_monochrome else source.color for source in ys}
    if (len(spec.y_quantities) > 1 or theme.is_monochrome) and len(styles) < len(ys):
        ys = [replace(source, color=theme.get_body_color(index)) for index, source in enumerate(ys)]
    curves = []
    for y in ys:
        xs = build_sources(spec.x_quantity, "show.graphs", [y.variant])
        matching_xs = [x for x in xs if x.series.body_indices == y.series.body_indices]
        if len(xs) > 1 and not matching_xs:
            raise InputError.at(
                "show.graphs",
                f"say whose {spec.x_quantity} this is, as in {y.variant.lab_trajectory.bodies[0].name}."
                f"{QuantityReference.from_text(spec.x_quantity).name}.",
            )
        curves.append(Curve((matching_xs or xs)[0], y, timeline))
    return curves
