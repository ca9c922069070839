"""Evaluation of formulas and moments in one solved run."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Expression, evaluate_expression
from mechanim_physics.numerics.quadrature import CumulativeIntegral
from mechanim_physics.numerics.roots import find_global_minimum, iter_zero_crossings
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.numerics.work import count_work
from mechanim_physics.problems.variables import (
    Condition,
    DefaultedParameterRef,
    Formula,
    MomentQuantityRef,
    MomentSpec,
    Occurrence,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.quantities.owners import check_owners_agree, list_possible_owners
from mechanim_physics.quantities.quantity_series import (
    QuantityReference,
    QuantitySeries,
    build_quantity_series,
)
from mechanim_physics.quantities.registry import QUANTITIES, Quantity
from mechanim_physics.schema.dynamic_tables import DynamicTable, LengthKeys, PartTable
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, collect_entries
from mechanim_physics.schema.tables import Table
from mechanim_physics.system_registry import ConditionStatus, System
from mechanim_physics.trajectory.array_types import Array, Mask
from mechanim_physics.trajectory.trajectory import Trajectory

MAX_OCCURRENCES = 200
_MAX_SAMPLES, _MAX_EVENTS = 20_000, 1000


class EventNotReachedError(InputError):
    """A moment or a result does not occur in this run, but might occur in a longer run."""


class ExtensionLimitError(EventNotReachedError):
    """The run was extended as far as its limits allow, and its motion was still changing."""


@dataclass(frozen=True, eq=False)
class Evaluator:
    """An evaluator of expressions and moments for one trajectory, with a cache of variable values."""

    system: System
    parameters: Table
    raw_physics: Mapping[str, Any]  # the unparsed [physics] table
    trajectory: Trajectory
    unknowns: Mapping[UnknownRef, float]
    moments: Mapping[str, MomentSpec]
    # Includes the state after the final event, if `trajectory` ends just before that event.
    untruncated_trajectory: Trajectory | None = None
    reference_point: tuple[float, float] | None = None  # m; for angular momentum and torque
    # If a limit stopped the extension of the run: the time reached, and that limit, as in "by 70 s. ..."
    extension_limit: str = ""
    _cache: dict[object, Any] = field(default_factory=dict, init=False)

    @cached_property
    def entries(self) -> dict[str, FieldEntry]:
        return collect_entries(self.parameters, self.raw_physics)

    @cached_property
    def parts(self) -> dict[str, PartTable]:
        """The parts by normalized name. It is empty unless the system is built from parts."""
        parts = self.parameters.parts if isinstance(self.parameters, DynamicTable) else {}
        return {normalize_name(name): part for name, part in parts.items()}

    def get_length_keys(self, part_name: str) -> LengthKeys:
        part = self.parts.get(normalize_name(part_name))
        return part.length_keys if part else LengthKeys()

    def find_elevation_entry(self, body_name: str) -> FieldEntry | None:
        return self.entries.get(self.get_length_keys(body_name).elevation)

    def evaluate_scalar(self, expression: Expression) -> float:
        """Return the value of the time-independent `expression` in SI units.

        Raise InputError unless finite.
        """
        value = float(evaluate_expression(expression, self._get_variable_value))
        if not math.isfinite(value):
            raise InputError.at(
                "", "this has no value in this run. Check for a division by zero or a negative root."
            )
        return value

    def _get_variable_value(
        self, variable: UnknownRef | DefaultedParameterRef | ResultRef | MomentQuantityRef
    ) -> float:
        if variable not in self._cache:
            self._cache[variable] = self._compute_variable_value(variable)
        return float(self._cache[variable])

    def _compute_variable_value(
        self, variable: UnknownRef | DefaultedParameterRef | ResultRef | MomentQuantityRef
    ) -> float:
        if isinstance(variable, UnknownRef):
            return self.unknowns[variable]
        if isinstance(variable, MomentQuantityRef):
            return self._evaluate_unambiguous_quantity(variable)
        if isinstance(variable, ResultRef):
            value = self.trajectory.results[variable.name]
        elif variable.name == "duration":
            value = self.trajectory.duration
        else:
            value = self.entries[variable.name].value
            value = value if value is None or variable.component is None else value[variable.component]
        if (
            value is None
            and isinstance(variable, DefaultedParameterRef)
            and QuantityReference.from_text(variable.name).name in QUANTITIES
        ):
            name = variable.name
            raise InputError.at("", f"the file gives no {name}. Put a moment in front, as in initial.{name}.")
        if value is None or value != value:
            result = self.system.results.get(variable.name)
            hint = result.missing_value_hint if result else ""
            raise EventNotReachedError.at("", f"{variable.name} has no value in this run. {hint}".strip())
        return float(value)

    def get_series(self, reference: QuantityReference) -> QuantitySeries:
        """Return the cached series for `reference`. With no owner, use the first possible owner."""
        if reference not in self._cache:
            first, *_ = self._list_references(reference).values()
            series = self._build_series(self.trajectory, first)
            if message := self.trajectory.absent_forces.get(series.quantity.source):
                raise InputError.at("", message)
            self._cache[reference] = series
        cached_series: QuantitySeries = self._cache[reference]
        return cached_series

    def _build_series(self, trajectory: Trajectory, reference: QuantityReference) -> QuantitySeries:
        point = self.reference_point and np.array([*self.reference_point, 0.0])
        return build_quantity_series(
            trajectory, reference, None if point is None else lambda _: point, self.system.force_kinds
        )

    def estimate_magnitude(self, variable: MomentQuantityRef) -> float:
        """Return the typical magnitude of the quantity of `variable` in this run, in SI units."""
        series = self.get_series(variable.reference)
        peak_magnitude = np.abs(series.sample_values(np.linspace(0, self.trajectory.duration, 5))).max()
        return float(max(peak_magnitude, self._compute_reference_magnitude(series)))

    def _compute_reference_magnitude(self, series: QuantitySeries) -> float:
        measure = series.quantity.reference_magnitude
        is_cheap = len(self.trajectory.bodies) <= 100
        return (
            float(np.abs(series.apply_measure(self.trajectory, measure)).max())
            if measure and is_cheap
            else 0.0
        )

    def _list_references(self, reference: QuantityReference) -> dict[str, QuantityReference]:
        """Return a reference for each possible owner, or only `reference` if its owner is unambiguous."""
        owners = [] if reference.owner else list_possible_owners(self.trajectory, reference.name)
        return {owner: reference._replace(owner=owner) for owner in owners} or {reference.owner: reference}

    def _evaluate_unambiguous_quantity(self, variable: MomentQuantityRef) -> float:
        """Evaluate `variable`. Raise AmbiguousOwnerError if it names no owner and the bodies differ."""
        values = {
            owner: self._evaluate_at_moment(replace(variable, reference=reference))
            for owner, reference in self._list_references(variable.reference).items()
        }
        if len(values) > 1:
            suffix = f"_{variable.occurrence}" * (variable.occurrence > 1)
            prefix = f"{'after.' * variable.is_after}{variable.moment}{suffix}."
            check_owners_agree(variable.reference.name, values, prefix)
        return next(iter(values.values()))

    def _get_unambiguous_series(self, variable: TimeVaryingRef) -> QuantitySeries:
        """Return the series of `variable`. Raise AmbiguousOwnerError if its possible owners differ."""
        if variable not in self._cache:
            references = self._list_references(variable.reference)
            series_by_owner = {owner: self.get_series(reference) for owner, reference in references.items()}
            if len(series_by_owner) > 1:
                values = {
                    owner: series.sample_magnitudes(*self._sample_grid)
                    for owner, series in series_by_owner.items()
                }
                check_owners_agree(variable.reference.name, values)
            self._cache[variable] = next(iter(series_by_owner.values()))
        series: QuantitySeries = self._cache[variable]
        return series

    def _evaluate_at_moment(self, variable: MomentQuantityRef) -> float:
        series = self.get_series(variable.reference)
        duration = self.trajectory.duration
        if variable.moment == "mean" and duration:
            return float(
                CumulativeIntegral(
                    series.sample_magnitudes,
                    self._sample_grid[0],
                    1e-13 * self.estimate_magnitude(variable) * duration,
                ).evaluate_integral(np.array([duration]))[0]
                / duration
            )
        if variable.moment in ("max", "min"):
            return self.find_extreme(variable, duration)
        occurrence = Occurrence(
            variable.moment.replace("mean", "initial") if not duration else variable.moment,
            variable.occurrence,
        )
        time = self.find_moment_time(occurrence, owner=variable.reference.owner)
        if variable.reference == ("", "time"):
            return time
        before = not variable.is_after and variable.moment not in ("initial", "final")
        if variable.is_after and time == duration and self.untruncated_trajectory:
            series = self._build_series(self.untruncated_trajectory, variable.reference)
        # The additional samples give the scale below which the value is rounding error.
        times = np.append(time, np.linspace(0, duration, 5))
        value, *scale_samples = series.sample_magnitudes(times, before).tolist()
        if variable.reference.name == "direction":
            speeds = self.get_series(variable.reference._replace(name="speed")).sample_values(times, before)
            if speeds[0] <= 1e-9 * speeds.max():
                raise InputError.at("", f"{variable.reference} has no value then, as it is at rest.")
        return (
            float(value)
            if abs(value)
            > 1e-12 * max(*map(abs, scale_samples), 0.01 * self._compute_reference_magnitude(series))
            else 0.0
        )

    def find_extreme(self, variable: MomentQuantityRef, end_time: float) -> float:
        """Return the `max` or `min` that `variable` specifies, between t = 0 and `end_time` (s)."""
        series = self.get_series(variable.reference)
        sign = -1 if variable.moment == "max" else 1
        times, values = self._sample_quantity(variable.reference)
        if end_time < self.trajectory.duration:
            values = np.append(values[times < end_time], series.sample_magnitudes(np.array([end_time])))
            times = np.append(times[times < end_time], end_time)
            if (sign * values).argmin() == len(values) - 1:  # a peak at `end` is refined with a later `end`
                return float(values[-1])

        def measure_signed(time: float) -> float:
            key = "sample", variable.reference, time  # calls with different `end_time` refine the same peaks
            if key not in self._cache:
                count_work(300)
                self._cache[key] = series.sample_magnitudes(np.array([time]))[0]
            return float(sign * self._cache[key])

        minimum = find_global_minimum(measure_signed, times, sign * values)
        return sign * minimum if abs(minimum) > 1e-11 * np.abs(values).max() else 0.0

    def find_extreme_time(self, variable: MomentQuantityRef, tolerance: float) -> float:
        """Return the first sample time (s) by which the extreme `variable` is reached within `tolerance`."""
        times, _ = self._sample_quantity(variable.reference)
        extreme = self.evaluate_scalar(variable)
        index = bisect_left(
            times,
            True,
            key=lambda end_time: abs(self.find_extreme(variable, end_time) - extreme) <= tolerance,
        )
        return float(times[min(index, len(times) - 1)])

    def _sample_quantity(self, reference: QuantityReference) -> tuple[Array, Array]:
        key = "samples", reference
        if key not in self._cache:
            self._cache[key] = self.get_series(reference).sample_magnitudes(*self._sample_grid)
        return self._sample_grid[0], self._cache[key]

    def find_moment_time(self, moment: MomentSpec, owner: str = "", after: float = -math.inf) -> float:
        """Return the time in s of `moment`, counting only the occurrences later than `after` (s).

        If `owner` takes part in any such event, only its events count. Raise EventNotReachedError if there
        are too few occurrences.
        """
        number = moment.number if isinstance(moment, Occurrence) else 1
        times = (time for time in self.iter_moment_times(moment, owner) if time > after)
        matching_times = list(islice(times, number))
        if len(matching_times) < number:
            has_ended = any(event.time == self.trajectory.duration for event in self.trajectory.events[-1:])
            is_complete = (
                has_ended or self.trajectory.is_steady_state or self.parameters.is_field_set("duration")
            )
            error_type = (
                EventNotReachedError if is_complete and not self.extension_limit else ExtensionLimitError
            )
            raise error_type.at("", self._describe_unreached_moment(moment, len(matching_times)))
        return matching_times[-1]

    def get_condition_status(self, condition: Condition, time: float) -> ConditionStatus:
        """Return the status of `condition` at `time` (s).

        The first significant difference between the two sides decides whether an inequality holds afterward.
        """
        sample_times = time + (self.trajectory.duration - time) * np.append(0, np.logspace(-14, 0, 29))
        left, right = self._evaluate_condition_sides(
            condition, sample_times.clip(max=self.trajectory.duration)
        )
        tolerance = 1e-9 * max(abs(left[0]), abs(right[0])) + 1e-14 * np.abs(left - right).max(initial=0)
        signs = np.where(np.abs(left - right) > tolerance, np.sign(left - right), 0)
        required_sign = "<=>".index(condition.operator[0]) - 1
        if required_sign and required_sign == next(filter(None, signs), 0):
            return "held"
        return "unmet" if signs[0] else "touched"

    def compute_moment_residual(self, moment: MomentSpec) -> float:
        """Return a non-negative measure of how far this run is from reaching `moment`.

        It is the missing time for a formula, the smallest difference between the sides for a condition, and
        the number of missing occurrences for an event.
        """
        if isinstance(moment, Formula):
            return max(self.evaluate_scalar(moment.expression) - self.trajectory.duration, 0.0)
        if isinstance(moment, Condition):
            return float(self.sample_condition_residuals(moment)[1].min())
        count = len(list(islice(self.iter_moment_times(moment), moment.number)))
        definition = self.moments.get(moment.name)
        return self.compute_moment_residual(definition) if definition and not count else moment.number - count

    def sample_condition_residuals(self, condition: Condition) -> tuple[Array, Array]:
        """Return the sample times in s, and the absolute difference between the sides of `condition`."""
        left, right = self._evaluate_condition_sides(condition, *self._sample_grid)
        return self._sample_grid[0], np.abs(left - right)

    def _describe_unreached_moment(self, moment: MomentSpec, count: int) -> str:
        if self.extension_limit:
            return f"{self._describe_moment(moment)} has not been reached {self.extension_limit}"
        run_description = f"this run, which ends at {self.trajectory.duration:.3g} s"
        if isinstance(moment, Formula):
            return f"{self.evaluate_scalar(moment.expression):.3g} s is not within {run_description}."
        if isinstance(moment, Condition):
            return f"{moment.text} never comes true in {run_description}."
        if count:
            return (
                f"{moment.name} comes only {'once' if count == 1 else f'{count} times'} in {run_description}."
            )
        event_names = ", ".join(dict.fromkeys(event.name for event in self.trajectory.events))
        if moment.name == "rest" and self.trajectory.first("turn"):
            event_names += ". For a body that stops and then reverses, use turn"
        return f"{moment.name} never comes in {run_description}." + (
            f" Its events are: {event_names}." if event_names else ""
        )

    def _describe_moment(self, moment: MomentSpec) -> str:
        if isinstance(moment, Formula):
            return f"{self.evaluate_scalar(moment.expression):.3g} s"
        if isinstance(moment, Condition):
            return moment.text
        return moment.name if moment.number == 1 else f"{moment.name}_{moment.number}"

    def iter_moment_times(self, moment: MomentSpec, owner: str = "") -> Iterator[float]:
        """Yield the time in s of each occurrence of `moment`. See `find_moment_time` for `owner`."""
        if isinstance(moment, Formula):
            time = self._snap_to_discontinuity(self.evaluate_scalar(moment.expression))
            if 0 <= time <= self.trajectory.duration:
                yield time
        elif isinstance(moment, Condition):
            yield from map(
                self._snap_to_discontinuity, islice(self._iter_condition_times(moment), MAX_OCCURRENCES)
            )
        elif moment.name in ("initial", "final"):
            yield self.trajectory.duration if moment.name == "final" else 0.0
        elif moment.name in self.moments:
            definition = self.moments[moment.name]
            yield from islice(
                self.iter_moment_times(definition),
                definition.number - 1 if isinstance(definition, Occurrence) else 0,
                None,
            )
        else:
            events = [event for event in self.trajectory.events if event.name == moment.name]
            owner_events = (
                [event for event in events if owner in map(normalize_name, event.bodies)] if owner else []
            )
            yield from (event.time for event in owner_events or events)

    def _snap_to_discontinuity(self, time: float) -> float:
        """Snap `time` (s) to a nearly equal discontinuity, since `before` applies only at the exact time."""
        nearest = self._discontinuity_times[np.abs(self._discontinuity_times - time).argmin()]
        return snap_time(time, [float(nearest)])

    @cached_property
    def _discontinuity_times(self) -> Array:
        """The times in s of all discontinuities and impulses, and the end time."""
        times = self.trajectory.times
        return np.concatenate([times[1:][np.diff(times) == 0], self.trajectory.impulses.times, times[-1:]])

    def evaluate_at_times(self, expression: Expression, times: Array, before: ArrayLike = False) -> Array:
        """Return the time-varying `expression` at `times` (s), shape (time,).

        `before` selects left limits.
        """
        return np.broadcast_to(
            evaluate_expression(expression, partial(self._sample_variable, times, before)), times.shape
        )

    def _evaluate_condition_sides(
        self, condition: Condition, times: Array, before: Mask | bool = False
    ) -> list[Array]:
        return [self.evaluate_at_times(side, times, before) for side in (condition.left, condition.right)]

    def _iter_condition_times(self, condition: Condition) -> Iterator[float]:
        evaluate_sides = partial(self._evaluate_condition_sides, condition)

        is_direction = condition.operator == "=" and any(
            isinstance(side, TimeVaryingRef) and side.reference.name == "direction"
            for side in (condition.left, condition.right)
        )

        def subtract_sides(left: Array, right: Array) -> Array:
            """Return `left - right`, wrapped to [-π, π) for a direction, which jumps by 2π at 180°."""
            return (left - right + math.pi) % math.tau - math.pi if is_direction else left - right

        def compute_residual(time: float) -> float:
            return float(subtract_sides(*evaluate_sides(np.array([time])))[0])

        times, before = self._sample_grid
        left, right = evaluate_sides(times, before)
        scale = float(np.abs([left, right]).max(where=np.isfinite([left, right]), initial=0))
        for target in (condition.left, condition.right):
            if (
                isinstance(target, float) and target
            ):  # keeps the tolerance small if the run far exceeds the target
                scale = min(scale, 1e3 * abs(target))
        return iter_zero_crossings(
            compute_residual,
            times,
            subtract_sides(left, right),
            scale,
            "<=>".index(condition.operator[0]) - 1,
        )

    def _sample_variable(self, times: Array, before: ArrayLike, variable: Any) -> Any:
        if isinstance(variable, TimeVaryingRef):
            return self._get_unambiguous_series(variable).sample_magnitudes(times, before)
        return self._get_variable_value(variable)

    @cached_property
    def _sample_grid(self) -> tuple[Array, Mask]:
        """The sample times in s, with both sides of each discontinuity, and the mask of the left limits."""
        solver_times = self.trajectory.times
        solver_times = solver_times[:: 1 + len(solver_times) // _MAX_SAMPLES]
        jump_times = np.union1d(
            solver_times[1:][np.diff(solver_times) == 0], self.trajectory.step_times[:_MAX_SAMPLES]
        )
        uniform_times = np.linspace(0, self.trajectory.duration, 129)
        # Event times include turning points, which may lie between two samples.
        event_times = np.array([event.time for event in self.trajectory.events[:_MAX_EVENTS]]).clip(
            max=uniform_times[-1]
        )
        times = np.concatenate(
            [jump_times, np.unique(np.concatenate([solver_times, jump_times, uniform_times, event_times]))]
        )
        order = np.argsort(times, kind="stable")
        # The left limit at t = 0, such as the state before an initial explosion, is excluded.
        indices = order[(order >= len(jump_times)) | (times[order] > 0)]
        return times[indices], indices < len(jump_times)


@dataclass(frozen=True, eq=False)
class FormulaSeries(QuantitySeries):
    """A QuantitySeries whose values come from a time-varying formula."""

    evaluate_formula: Callable[[Array, ArrayLike], Array] = np.add

    @classmethod
    def from_formula(cls, evaluator: Evaluator, formula: Formula) -> FormulaSeries:
        evaluate_formula = partial(evaluator.evaluate_at_times, formula.expression)
        quantity = Quantity(formula.unit, lambda trajectory: evaluate_formula(trajectory.times), "whole")
        return cls(evaluator.trajectory, quantity, evaluate_formula=evaluate_formula)

    def sample_values(self, times: Array, before: ArrayLike = False) -> Array:
        values = self.evaluate_formula(times, before)
        if not np.isfinite(values).all():
            raise InputError.at("", "this formula has no value at some times. Check for a division by zero.")
        return values
