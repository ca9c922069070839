"""The simulation's value of each asked quantity, with the curve on which it can be read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from mechanim.analysis.asked_values import Magnitude, evaluate_magnitudes
from mechanim.analysis.givens.conditions import get_condition_symbol
from mechanim.analysis.labels import format_formula_value
from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.presentation import format_answer, is_multiturn_angle
from mechanim.storyboard.sections.composed_statement import format_result_symbol
from mechanim.storyboard.sections.subjects import list_difference_operands
from mechanim.storyboard.steps import SolvedExample
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Expression, collect_variables, evaluate_expression
from mechanim_physics.problems.variables import (
    Condition,
    Formula,
    MomentQuantityRef,
    Occurrence,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array

_SAMPLE_COUNT = 241
_TOLERANCE = 2e-3  # relative, between a curve and a value, and the least variation of a curve
_SLOPE_STEP = 1e-4  # of the duration
# The quantity whose slope against time may be each acceleration.
_RATE_SOURCES = {
    "acceleration": "speed",
    "acceleration_x": "velocity_x",
    "acceleration_y": "velocity_y",
    "tangential_acceleration": "speed",
    "angular_acceleration": "spin",
}
_COLLISION_QUANTITIES = ("speed", "velocity_x", "velocity_y")
_INSTANTANEOUS_UNITS = ("N", "m/s", "rad/s", "m/s²")
_RESULT_QUANTITIES = {
    "range": ("final", "displacement_x"),
    "flight_time": ("final", "time"),
    "apex_height": ("max", "y"),
    "landing_speed": ("final", "speed"),
}

type Role = Literal["find", "unknown", "outcome"]  # an outcome is the left side of a condition on unknowns


class MeasuredCurve(NamedTuple):
    """A quantity against time, in SI units, with the point at which a value is read."""

    label: TextLine
    unit: str
    times: Array
    values: Array
    point: tuple[float, float]
    reading: Literal["value", "time", "slope"]
    slope: float = 0.0
    body_values: tuple[tuple[int, Array], ...] = ()  # the same quantity, by the index of each of two bodies


@dataclass(frozen=True)
class Measurement:
    name: str
    variant_index: int
    symbol: TextLine
    expression: Expression
    value_text: str
    role: Role
    is_verified: bool  # whether the solution's formula, or the condition, has this value
    curve: MeasuredCurve | None = None
    reading_time: float | None = None  # s, at which a varying force, speed or acceleration has this value


class _AskedFormula(NamedTuple):
    name: str
    formula: Formula
    symbol: TextLine
    role: Role


def list_measurements(example: SolvedExample, end_time: float) -> list[Measurement]:
    """Return the measurements of all variants. Curves end at `end_time` (s) at the latest."""
    measurements: dict[tuple[int, TextLine, str], Measurement] = {}
    for index, variant in enumerate(example.variants):
        sampler = _CurveSampler(variant, min(end_time, variant.solution.trajectory.duration))
        for name, formula, symbol, role in _iterate_asked_formulas(variant):
            value_text = format_formula_value(variant.clip, variant.solution, name, formula)
            is_verified = role == "outcome" or _is_verified(example, index, name, formula)
            curve = sampler.find_curve(name, formula) if sampler.end_time and not variant.is_static else None
            answer = example.derivations[index].answers.get(name) if example.derivations else None
            if answer and answer.formula not in ("", "0") and role != "outcome":
                # The simulation's value, in the unit and the digits of the solution
                measured = answer._replace(
                    value=variant.solution.evaluator.evaluate_scalar(formula.expression)
                )
                value_text = format_answer(variant, name, measured)
                curve = None if is_multiturn_angle(variant, name, measured) else curve  # its axis has degrees
            measurement = Measurement(
                name,
                index,
                symbol,
                formula.expression,
                value_text,
                role,
                is_verified,
                curve,
                sampler.find_reading_time(formula),
            )
            measurements.setdefault((index, symbol, value_text), measurement)  # a find may repeat an unknown
    return list(measurements.values())


def _iterate_asked_formulas(variant: SolvedVariant) -> Iterator[_AskedFormula]:
    problem, solution = variant.clip.problem, variant.solution
    for unknown in problem.unknowns:
        formula = Formula(UnknownRef(unknown.name), unknown.si_unit)
        yield _AskedFormula(unknown.name, formula, format_result_symbol(variant, unknown.name), "unknown")
    for condition in problem.conditions if problem.unknowns else ():
        formula = Formula(condition.left, condition.unit)
        is_measured = isinstance(condition.left, MomentQuantityRef | ResultRef) and condition.operator == "="
        if is_measured and evaluate_magnitudes([formula], solution):
            left, right = map(solution.evaluator.evaluate_scalar, (condition.left, condition.right))
            if math.isclose(left, right, rel_tol=_TOLERANCE):  # at a threshold, the sides may differ
                symbol = get_condition_symbol(variant, condition).caption.runs
                if (given_name := condition.text.rpartition("=")[2].strip()) in problem.given:
                    symbol = format_result_symbol(variant, given_name)  # as in the equations
                yield _AskedFormula(condition.subject, formula, symbol, "outcome")
    formulas = dict(problem.finds)
    if not (formulas or problem.unknowns):
        equations = filter(None, (step.equation for step in variant.clip.solution_steps))
        formulas = {equation.name: equation.expected for equation in equations if equation.expected}
    for name, formula in formulas.items():
        variables = collect_variables(formula.expression)
        if any(isinstance(variable, MomentQuantityRef | ResultRef) for variable in variables):
            yield _AskedFormula(name, formula, format_result_symbol(variant, name), "find")


def _is_verified(example: SolvedExample, variant_index: int, name: str, formula: Formula) -> bool:
    if example.derivations:
        answer = example.derivations[variant_index].answers.get(name)
        return bool(answer and answer.formula)
    solution = example.variants[variant_index].solution
    value = Magnitude.from_value(solution.evaluator.evaluate_scalar(formula.expression), formula.unit)
    results = [step.equation.result for step in example.clip.solution_steps if step.equation]
    return not variant_index and any(
        value.is_close(result, _TOLERANCE) for result in evaluate_magnitudes(results, solution)
    )


@dataclass(frozen=True)
class _CurveSampler:
    variant: SolvedVariant
    end_time: float  # s

    def find_curve(self, name: str, formula: Formula) -> MeasuredCurve | None:
        """Return a curve that varies and has the value of `formula`, or None."""
        evaluator = self.variant.solution.evaluator
        expression = formula.expression
        value = evaluator.evaluate_scalar(expression)
        if isinstance(expression, ResultRef) and expression.name.endswith("period"):
            curve = self._find_time_curve("", value, ("x", "y", "angle"))
            # The period of small oscillations is not that of a wide swing.
            is_periodic = curve and abs(curve.point[1] - curve.values[0]) < _TOLERANCE * np.ptp(curve.values)
            return curve if is_periodic else None
        if isinstance(expression, ResultRef) and expression.name in _RESULT_QUANTITIES and self._body_name:
            moment, quantity = _RESULT_QUANTITIES[expression.name]
            owner = self._body_name * (quantity != "time")
            expression = MomentQuantityRef(moment, 1, False, QuantityReference(owner, quantity))
        variables = [
            variable
            for variable in collect_variables(expression)
            if isinstance(variable, MomentQuantityRef) and variable.moment != "mean"
        ]
        if not variables:
            return None
        variable = max(variables, key=self._find_time)
        time, (owner, quantity) = self._find_time(variable), variable.reference
        if time > self.end_time * (1 + 1e-9):
            return None
        if variable == expression and quantity == "time":
            if not math.isclose(time, value):
                return None
            quantities = ("height",) * (variable.moment == "landing") + ("speed", "spin", "distance")
            return (
                self._find_meeting_curve(variable, time)
                or self._find_oscillation_curve(variable, time)
                or self._find_time_curve(owner, time, quantities)
            )
        if variable == expression and quantity in _RATE_SOURCES:
            reference = QuantityReference(owner, _RATE_SOURCES[quantity])
            if curve := self._find_slope_curve(reference, time, value):
                return curve
        curve = self._sample_curve(variable.reference, time, is_before=not variable.is_after)
        if variable == expression and quantity == "distance":
            curve = self._replace_path_length(curve, owner)
        if variable != expression:
            series = curve.values
            values = evaluate_expression(
                expression, lambda other: series if other == variable else evaluator.evaluate_scalar(other)
            )
            # A rescaled extreme, such as a semi-major axis, is a constant of the run and not a curve.
            if variable.moment in ("max", "min") and not math.isclose(np.ptp(values), np.ptp(series)):
                return None
            if quantity == "distance" and (operands := list_difference_operands(expression)):
                # The distance since the earlier moment is 0 until then.
                values = np.where(curve.times < min(map(self._find_time, operands)), 0.0, values)
            label = format_result_symbol(self.variant, name)
            curve = curve._replace(label=label, unit=formula.unit, values=np.asarray(values))
        if not (time and np.isfinite(curve.values).all() and _has_variation(curve.values)):
            return None
        collision = find_collision(self.variant) if variable == expression and owner else None
        if collision and quantity in _COLLISION_QUANTITIES:
            bodies = self.variant.lab_trajectory.bodies
            body_values = []
            for index in collision.body_indices:
                reference = QuantityReference(normalize_name(bodies[index].name), quantity)
                body_values.append((index, self._sample_curve(reference, time, not variable.is_after).values))
            if any(np.array_equal(values, curve.values) for _, values in body_values):
                curve = curve._replace(body_values=tuple(body_values))
        errors = np.abs(curve.values[curve.times == time] - value)
        is_on_curve = errors.min() <= _TOLERANCE * np.abs(curve.values).max()
        return curve._replace(point=(time, value)) if is_on_curve else None

    def _replace_path_length(self, curve: MeasuredCurve, owner: str) -> MeasuredCurve:
        """Return the distance from the start if it falls after the point of `curve`, or else `curve`."""
        time, value = curve.point
        direct = self._sample_curve(QuantityReference(owner, "displacement"), time)
        is_returning = direct.values[direct.times >= time].min() < (1 - _TOLERANCE) * value
        if not (is_returning and math.isclose(direct.point[1], value, rel_tol=_TOLERANCE)):
            return curve
        return direct._replace(label=(TextSpan(self.variant.clip.translator("Distance from start")),))

    def find_reading_time(self, formula: Formula) -> float | None:
        """Return the time in s of `formula` if the last frame would show another value of its quantity."""
        variables = [
            item for item in collect_variables(formula.expression) if isinstance(item, MomentQuantityRef)
        ]
        if formula.unit not in _INSTANTANEOUS_UNITS or len(variables) != 1:
            return None
        if (variable := variables[0]).moment == "mean" or (
            variable.moment == "impact" and not variable.is_after
        ):
            return None
        if self.variant.is_static or (time := self._find_time(variable)) >= self.end_time:
            return None
        curve = self._sample_curve(variable.reference, time)
        return time if _has_variation(curve.values[curve.times > time]) else None

    @property
    def _body_name(self) -> str:
        """The name of the first body that moves, or "" if there are particles."""
        trajectory = self.variant.solution.trajectory
        is_moving = trajectory.velocities.any(axis=(0, 2)) | trajectory.spins.any(axis=0)
        bodies = [body for body, moves in zip(trajectory.bodies, is_moving, strict=True) if moves]
        body = min(bodies, key=lambda body: body.is_auxiliary, default=None)
        return normalize_name(body.name) if body and not body.group else ""

    def _find_time(self, variable: MomentQuantityRef) -> float:
        evaluator = self.variant.solution.evaluator
        if variable.moment in ("max", "min"):
            # The estimate is zero if each of its samples is at a turning point.
            magnitude = max(evaluator.estimate_magnitude(variable), abs(evaluator.evaluate_scalar(variable)))
            return evaluator.find_extreme_time(variable, 1e-5 * magnitude)
        occurrence = Occurrence(variable.moment, variable.occurrence)
        return evaluator.find_moment_time(occurrence, owner=variable.reference.owner)

    def _sample_curve(
        self, reference: QuantityReference, time: float, is_before: bool = True
    ) -> MeasuredCurve:
        """Return the curve of `reference`, on both sides of each event and of `time` (s)."""
        trajectory = self.variant.solution.trajectory
        event_times = [
            event.time for event in trajectory.events[:_SAMPLE_COUNT] if event.time < self.end_time
        ]
        times = np.repeat(np.union1d(np.linspace(0, self.end_time, _SAMPLE_COUNT), [time, *event_times]), 2)
        before = np.tile([True, False], len(times) // 2) & (times > 0)
        before[-1] = is_before
        series = self.variant.solution.evaluator.get_series(reference)
        values = series.sample_magnitudes(times, before)
        label_name = reference.name if reference.name in self.variant.clip.labels else "time"
        label = self.variant.format_static_label(label_name)
        if label_name != reference.name:
            label = label.with_text(reference.name.replace("_", " ").capitalize())
        point = time, float(values[times == time][0 if is_before else 1])
        return MeasuredCurve(label.runs, series.quantity.unit, times, values, point, "value")

    def _find_meeting_curve(self, variable: MomentQuantityRef, time: float) -> MeasuredCurve | None:
        """Return both bodies' curves if the moment of `variable` equates one quantity of two bodies."""
        problem = self.variant.clip.problem
        moment = problem.end_moment if variable.moment == "final" else problem.moments.get(variable.moment)
        sides = (moment.left, moment.right) if isinstance(moment, Condition) else ()
        references = [side.reference for side in sides if isinstance(side, TimeVaryingRef)]
        names = [normalize_name(body.name) for body in self.variant.lab_trajectory.bodies]
        if (
            len({item.owner for item in references} & set(names)) != 2
            or references[0].name != references[1].name
        ):
            return None
        curves = {names.index(item.owner): self._sample_curve(item, time) for item in references}
        curve = max(curves.values(), key=lambda curve: float(np.ptp(curve.values)))
        body_values = tuple((index, other.values) for index, other in curves.items())
        return curve._replace(reading="time", body_values=body_values)

    def _find_oscillation_curve(self, variable: MomentQuantityRef, time: float) -> MeasuredCurve | None:
        """Return the oscillating coordinate if the moment of `variable` is a turn after the first."""
        if variable.moment != "turn" or variable.occurrence == 1:
            return None
        forces = self.variant.solution.trajectory.forces
        for name in forces.sources[forces.kinds == "spring"].tolist():
            if name in self.variant.visuals.parts:
                reference = QuantityReference(normalize_name(name), "stretch")
                return self._sample_curve(reference, time)._replace(reading="time")
        return self._find_time_curve(variable.reference.owner, time, ("x", "y", "angle"))

    def _find_time_curve(self, owner: str, time: float, quantities: tuple[str, ...]) -> MeasuredCurve | None:
        if time > self.end_time * (1 + 1e-9) or not self._body_name:
            return None
        body_names = {normalize_name(body.name) for body in self.variant.solution.trajectory.bodies}
        owner = owner if owner in body_names else self._body_name
        curves = (self._sample_curve(QuantityReference(owner, name), time) for name in quantities)
        return next(
            (curve._replace(reading="time") for curve in curves if _has_variation(curve.values)), None
        )

    def _find_slope_curve(
        self, reference: QuantityReference, time: float, rate: float
    ) -> MeasuredCurve | None:
        """Return the curve of `reference` if its slope at `time` (s) has the magnitude of `rate`."""
        step = _SLOPE_STEP * self.end_time
        start = min(time, self.end_time - 2 * step)
        series = self.variant.solution.evaluator.get_series(reference)
        slope = float(np.diff(series.sample_magnitudes(np.array([start, start + step])))[0] / step)
        if not rate or not math.isclose(abs(slope), abs(rate), rel_tol=_TOLERANCE):
            return None
        return self._sample_curve(reference, time)._replace(reading="slope", slope=math.copysign(rate, slope))


def _has_variation(values: Array) -> bool:
    return bool(np.ptp(values) > _TOLERANCE * np.abs(values).max() + 1e-12)


def keep_first_curve(measurements: list[Measurement]) -> list[Measurement]:
    """Return `measurements`, in which only the first quantity that has a curve keeps it, in each variant."""
    first = next((item for item in measurements if item.curve), None)
    return [
        item
        if first
        and first.curve
        and item.curve
        and (item.name, item.curve.label) == (first.name, first.curve.label)
        else replace(item, curve=None)
        for item in measurements
    ]
