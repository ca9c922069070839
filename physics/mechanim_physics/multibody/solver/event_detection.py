"""Detection of the first event in a step. Guards are polynomials there, so grazing contact is found too."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.elements import Constraint, FrictionState
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.solver.collocation import ConstraintMode, Dynamics
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import (
    ARITHMETIC_TOLERANCE,
    EQUALITY_TOLERANCE,
    SOLVER_TOLERANCE,
    Tolerances,
)
from mechanim_physics.numerics.chebyshev import (
    NODE_COUNT,
    NODES,
    ChebyshevPolynomial,
    compute_lower_bound,
    estimate_truncation_error,
    interpolate_node_values,
)
from mechanim_physics.trajectory.array_types import Array

_MIN_STEP_FRACTION = 0.02  # an earlier crossing loses digits, so it is located again in a shorter step
_SIMULTANEITY_TOLERANCE = EQUALITY_TOLERANCE  # as a fraction of the step
_BOUNDARY_MARGIN = 10  # multiplies a guard's tolerance at a step's end, since the next step's differs
_REPEATS_PER_RELAXATION = 6  # the number of events at one instant before each relaxation of the guards
_MAX_TOLERANCE_FACTOR = 1e4


class GuardCrossing(NamedTuple):
    step_fraction: float
    guards: Sequence[EventGuard]  # empty if the step must be shortened to `step_fraction` and retried


def collect_guards(mode: ConstraintMode, dynamics: Dynamics, tolerances: Tolerances) -> list[EventGuard]:
    """Return the guards of the active constraints, the inactive constraints and the elements."""
    batch = dynamics.batch
    row_ranges = dynamics.system.get_row_ranges()
    multipliers = dynamics.solution.multipliers
    context = GuardContext(
        tolerances,
        dynamics.solution.accelerations,
        {constraint: multipliers[:, first_row:end_row] for constraint, first_row, end_row in row_ranges},
    )
    guards = list(_build_active_set_guards(mode, dynamics, tolerances)) if row_ranges else []
    for constraint in mode.inactive_constraints:
        gap = constraint.compute_rows(batch)[0].gap
        guards.append(
            EventGuard(gap, tolerances.length, constraint.activate_contact, constraint.is_in_contact_range)
        )
    return guards + [
        guard for element in mode.model.elements for guard in element.build_guards(batch, context)
    ]


def _build_active_set_guards(
    mode: ConstraintMode, dynamics: Dynamics, tolerances: Tolerances
) -> Iterator[EventGuard]:
    """Yield a guard for each way in which an active constraint's mode can become infeasible."""
    system = dynamics.system
    forces = dynamics.solution.multipliers.T  # (row, time)
    gap_accelerations = (system.apply_jacobian(dynamics.solution.accelerations) + system.biases).T
    # Twice the active-set method's tolerance, so that it confirms the mode change.
    tolerance = 2 * system.compute_tolerance(dynamics.applied_forces, system.biases, forces.T)
    force_tolerances = (tolerance / system.row_norms).tolist()
    acceleration_tolerances = (tolerance * system.row_norms).tolist()
    for constraint, row, end_row in system.get_row_ranges():
        friction = constraint.friction
        record = system.get_mode(constraint)
        normal_force = forces[row] * record.multiplier_sign
        handle_reversal = partial(_handle_force_reversal, constraint)
        if record.is_unilateral or friction:
            yield EventGuard(normal_force, force_tolerances[row], handle_reversal)
        # Redundant rows can become inconsistent, and the least-squares solution then violates them.
        if mode.is_rank_deficient and record.is_unilateral:
            yield EventGuard(-gap_accelerations[row], acceleration_tolerances[row], handle_reversal)
        elif mode.is_rank_deficient and not friction:
            for index in range(row, end_row):
                yield EventGuard(
                    -np.abs(gap_accelerations[index]),
                    5e3 * acceleration_tolerances[index],
                    partial(_record_violation, constraint),
                )
        if not friction or constraint.is_slip_prevented:
            continue
        switch_state = partial(_switch_friction_state, constraint)
        slip_acceleration, slip_tolerance = gap_accelerations[row + 1], acceleration_tolerances[row + 1]
        if record.friction_state is FrictionState.SLIPPING:
            yield EventGuard(
                record.slip_sign * system.relative_velocities[:, row + 1],
                tolerances.speed / 100,
                partial(switch_state, FrictionState.STUCK, 0),
            )
        elif record.friction_state is FrictionState.AT_LIMIT:
            for sign, friction_state in ((1, FrictionState.STUCK), (-1, FrictionState.SLIPPING)):
                yield EventGuard(
                    sign * record.slip_sign * slip_acceleration,
                    slip_tolerance,
                    partial(switch_state, friction_state, 0),
                )
        else:
            for sign in (1, -1):
                reach_limit = partial(switch_state, FrictionState.AT_LIMIT, sign)
                yield EventGuard(
                    friction.static * normal_force + sign * forces[row + 1],
                    force_tolerances[row + 1],
                    reach_limit,
                )
                if mode.is_rank_deficient:
                    yield EventGuard(-sign * slip_acceleration, slip_tolerance, reach_limit)


def _handle_force_reversal(constraint: Constraint, state: State) -> None:
    mode = constraint.get_state(state)
    if mode.is_unilateral:
        mode.is_active = False
    else:
        mode.multiplier_sign = -mode.multiplier_sign


def _record_violation(constraint: Constraint, state: State) -> None:
    state.violated_constraints.add(constraint)


def _switch_friction_state(
    constraint: Constraint, friction_state: FrictionState, slip_sign: float, state: State
) -> None:
    constraint.get_state(state).set_friction_state(friction_state, slip_sign, state.time)


def find_first_crossing(
    guards: Sequence[EventGuard], batch: StateBatch, can_shorten: bool, repeat_count: int = 0
) -> GuardCrossing | None:
    """Return the earliest crossing in the step whose nodes are `batch`, with all guards that cross then.

    If `can_shorten`, a crossing that this step cannot locate precisely requests a shorter step.

    `repeat_count` is the number of events so far at the step's start. Two modes that are both valid within
    rounding error can each switch to the other without end. So as the count grows, the guards are relaxed in
    two alternating ways: a wider tolerance, and a crossing at that tolerance instead of at zero.
    """
    if not guards:
        return None
    values = np.empty((NODE_COUNT, len(guards)))
    for index, guard in enumerate(guards):
        values[:, index] = guard.values
    magnitudes = np.abs(values).max(axis=0)
    relaxation_level = repeat_count // _REPEATS_PER_RELAXATION
    tolerance_factor = min(10.0 ** ((relaxation_level + 1) // 2), _MAX_TOLERANCE_FACTOR)
    is_deferred = relaxation_level > 0 and relaxation_level % 2 == 0
    guard_tolerances = tolerance_factor * np.array([guard.tolerance for guard in guards])
    tolerances = np.maximum(guard_tolerances, 10 * ARITHMETIC_TOLERANCE * magnitudes)
    errors = estimate_truncation_error(values)
    errors[errors < np.maximum(tolerances, SOLVER_TOLERANCE * magnitudes)] = 0
    can_cross = compute_lower_bound(values) - 20 * errors < -tolerances
    crossings = []
    for index in can_cross.nonzero()[0].tolist():
        guard, guard_values, tolerance = guards[index], values[:, index], float(tolerances[index])
        if guard.precondition and -compute_lower_bound(-guard_values) + 20 * errors[index] < -tolerance:
            continue  # negative throughout the step
        if errors[index] and can_shorten:
            return GuardCrossing(_compute_retry_fraction(guard_values, tolerance), ())
        fraction = _find_crossing_fraction(guard, guard_values, tolerance, batch, is_deferred)
        if fraction is not None:
            is_imprecise = fraction < _MIN_STEP_FRACTION and (
                fraction > 0 or tolerance > guard_tolerances[index] > 0
            )
            if is_imprecise and can_shorten:
                return GuardCrossing(max(4 * fraction, _MIN_STEP_FRACTION / 4), ())
            crossings.append((fraction, guard))
    first_fraction = min((fraction for fraction, _ in crossings), default=1.0)
    crossed = [guard for fraction, guard in crossings if fraction <= first_fraction + _SIMULTANEITY_TOLERANCE]
    if indices := [index for index, guard in enumerate(guards) if guard.is_approach_required]:
        # A guard that falls to zero at the step's end crosses too. The next step would miss its approach.
        approaches = values[:, indices]
        if first_fraction < 1:
            approaches = interpolate_node_values(approaches, first_fraction * NODES)
        margins = _BOUNDARY_MARGIN * tolerances[indices]
        has_root = (np.abs(approaches[-1]) <= margins) & (margins < approaches.max(axis=0))
        crossed += [
            guards[index]
            for index in compress(indices, has_root.tolist())
            if not any(guards[index] is other for other in crossed)
            and _is_precondition_met(guards[index], batch, first_fraction)
        ]
    return GuardCrossing(first_fraction, crossed) if crossed else None


def _is_precondition_met(guard: EventGuard, batch: StateBatch, step_fraction: float) -> bool:
    return not guard.precondition or guard.precondition(batch.interpolate_nodes([step_fraction]))


def _compute_retry_fraction(values: Array, tolerance: float) -> float:
    """Return a step fraction just past the first node below −`tolerance`, and at most 0.5."""
    crossing_nodes = np.flatnonzero((values[1:] < -tolerance) & (values[:-1] >= -tolerance))
    return min(float(NODES[crossing_nodes[0] + 1]) * 1.05, 0.5) if len(crossing_nodes) else 0.5


def _find_crossing_fraction(
    guard: EventGuard, values: Array, tolerance: float, batch: StateBatch, is_deferred: bool
) -> float | None:
    """Return the step fraction of the zero before `values` first falls below −`tolerance`, or None.

    The threshold prevents a second detection of an event that has just been handled. If `is_deferred`, a
    guard that starts within `tolerance` of zero crosses at the threshold, and not at the step's start.
    """
    if values[0] < -tolerance and not guard.precondition:
        return 0.0
    polynomial = ChebyshevPolynomial(values)
    threshold_fractions = polynomial.find_downward_crossings(-tolerance)
    # A root within rounding error of the start can be computed as outside the step.
    if values[0] >= -tolerance > polynomial.evaluate_series(_SIMULTANEITY_TOLERANCE) and not (
        threshold_fractions and threshold_fractions[0] <= _SIMULTANEITY_TOLERANCE
    ):
        threshold_fractions.insert(0, 0.0)
    for threshold_fraction in threshold_fractions:
        if not _is_precondition_met(guard, batch, threshold_fraction):
            continue
        if polynomial.evaluate_series(threshold_fraction * NODES).max() > tolerance:
            roots = polynomial.find_downward_crossings()
            return max((root for root in roots if root <= threshold_fraction), default=threshold_fraction)
        if not guard.is_approach_required:
            return threshold_fraction if is_deferred else 0.0
    return None
