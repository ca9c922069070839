"""Evaluation of predicates in a solved run and its reruns."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mechanim_physics.expressions.dimensions import parse_unit_dimension
from mechanim_physics.expressions.tree import (
    Expression,
    apply_function,
    collect_variables,
    substitute_variables,
)
from mechanim_physics.problems.evaluator import Evaluator, EventNotReachedError
from mechanim_physics.problems.predicates import (
    MAIN_RUN,
    ComparisonTest,
    EventQuery,
    Predicate,
    PredicateAtom,
    RerunValue,
)
from mechanim_physics.problems.sensitivity_check import estimate_rounding_error
from mechanim_physics.problems.variables import Condition, MomentQuantityRef
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.units.catalog import BASE_UNITS

RELATIVE_TOLERANCE = 1e-6  # of `=`
_ZERO_TOLERANCE_FRACTION = 1e-10  # of a quantity's scale; solvers agree with closed forms to about 1e-11
_START_FRACTION = 1e-6  # of the duration: the time at which the initial contact states are sampled


@dataclass(frozen=True)
class PredicateEvaluator:
    get_run: Callable[[str], Evaluator]  # by run name

    def check_predicates(self, predicates: Iterable[Predicate]) -> bool:
        return all(map(self.check_predicate, predicates))

    def check_predicate(self, predicate: Predicate) -> bool:
        return any(
            all(self._check_test(clause.test) != clause.is_negated for clause in clauses)
            for clauses in predicate.alternatives
        )

    def evaluate_expression(self, expression: Expression) -> float:
        return evaluate_with_zero_tolerance(self.get_run(MAIN_RUN), self._substitute_reruns(expression))

    def check_event(self, query: EventQuery) -> bool:
        """Return whether the event or named moment of `query` occurs at least as often as its number."""
        evaluator = self.get_run(query.run_name)
        name, number = query.occurrence
        if name in evaluator.moments:
            return len(list(evaluator.iter_moment_times(query.occurrence._replace(number=1)))) >= number
        event_bodies = [event.bodies for event in evaluator.trajectory.events if event.name == name]
        event_bodies += [(body,) for body in _find_initial_transitions(evaluator, name)]
        return (
            sum(not query.body or query.body in map(normalize_name, bodies) for bodies in event_bodies)
            >= number
        )

    def _check_test(self, test: PredicateAtom) -> bool:
        if isinstance(test, ComparisonTest):
            try:
                return all(map(self._check_condition, test.conditions))
            except EventNotReachedError:  # a comparison with a value that the run lacks is false
                return False
        return self.check_event(test) if isinstance(test, EventQuery) else test.value

    def _check_condition(self, condition: Condition) -> bool:
        """Return whether `condition` holds. With the tolerance, exactly one of `<`, `=` and `>` is true."""
        left, right = (self.evaluate_expression(side) for side in (condition.left, condition.right))
        difference = apply_function("-", condition.left, condition.right)
        tolerance = RELATIVE_TOLERANCE * max(abs(left), abs(right))
        tolerance += estimate_rounding_error(self.get_run(MAIN_RUN), self._substitute_reruns(difference))
        relation = "=" if abs(left - right) <= tolerance else "<" if left < right else ">"
        return relation != "=" if condition.operator == "!=" else relation in condition.operator

    def _substitute_reruns(self, expression: Expression) -> Expression:
        values = {
            variable: evaluate_with_zero_tolerance(self.get_run(variable.run_name), variable.expression)
            for variable in collect_variables(expression)
            if isinstance(variable, RerunValue)
        }
        return substitute_variables(expression, values)


def evaluate_with_zero_tolerance(evaluator: Evaluator, expression: Expression) -> float:
    """Evaluate `expression` with each quantity at rounding level set to zero, so that it has no sign."""
    zeros = {
        variable: 0.0
        for variable in collect_variables(expression)
        if isinstance(variable, MomentQuantityRef)
        and abs(evaluator.evaluate_scalar(variable))
        < _ZERO_TOLERANCE_FRACTION * _estimate_scale(evaluator, variable)
    }
    return evaluator.evaluate_scalar(substitute_variables(expression, zeros))


def _estimate_scale(evaluator: Evaluator, variable: MomentQuantityRef) -> float:
    """Return the scale of `variable` in SI units, derived from its body's mass, speed and acceleration."""
    trajectory = evaluator.trajectory
    is_owner = np.array([normalize_name(body.name) == variable.reference.owner for body in trajectory.bodies])
    body_mask = is_owner if is_owner.any() else ~is_owner
    acceleration = max(np.abs(trajectory.accelerations[:, body_mask]).max(), trajectory.gravity)
    speed = np.abs(trajectory.velocities[:, body_mask]).max() or acceleration * trajectory.duration
    time = min(trajectory.duration, speed / acceleration) if acceleration else trajectory.duration
    if not (speed and time):
        return 0.0
    base_scales = {"kg": trajectory.masses[body_mask].min() or 1.0, "m": speed * time, "s": time}
    exponents = parse_unit_dimension(evaluator.get_series(variable.reference).quantity.unit)[1]
    return float(math.prod(scale ** exponents[BASE_UNITS.index(unit)] for unit, scale in base_scales.items()))


def _find_initial_transitions(evaluator: Evaluator, event_name: str) -> Iterator[str]:
    """Yield the bodies that slip, leave or go slack at t = 0, for which a mechanism records no event."""
    trajectory = evaluator.trajectory
    if event_name not in ("slip", "leave", "slack") or not trajectory.duration:
        return
    recorded = {body for event in trajectory.events if event[:2] == (event_name, 0) for body in event.bodies}
    forces = trajectory.at(_START_FRACTION * trajectory.duration).forces
    is_acting = np.any(forces.vectors[0] != 0, axis=-1)
    for index, body in enumerate(trajectory.bodies):
        kinds = set(forces.kinds[forces.bodies == index])
        acting_kinds = set(forces.kinds[(forces.bodies == index) & is_acting])
        support = evaluator.entries.get(f"{normalize_name(body.name)}.on")
        has_transition = {
            "slip": "kinetic_friction" in acting_kinds,
            "leave": bool(support and support.raw_value and trajectory.gravity)
            and "normal" not in acting_kinds,
            "slack": "tension" in kinds - acting_kinds,
        }
        if has_transition[event_name] and body.name not in recorded:
            yield body.name
