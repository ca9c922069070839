"""One integration step in one constraint mode, by fixed-point iteration at Chebyshev nodes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.constraint_solver import (
    ActiveSet,
    ConstraintSolution,
    ConstraintSystem,
)
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import ARITHMETIC_TOLERANCE
from mechanim_physics.multibody.vectors import compute_max_magnitude, dot
from mechanim_physics.numerics.chebyshev import (
    DOUBLE_INTEGRAL_MATRIX,
    INTEGRAL_MATRIX,
    NODES,
    compute_tail_coefficients,
    interpolate_node_values,
)
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.forces import Wrench

_MAX_ITERATIONS = 32
_MIN_STEP_SIZE_FACTOR = 0.2
# The updates grow before they shrink. These are ratios of the largest update to the first.
_TARGET_UPDATE_GROWTH, _MAX_UPDATE_GROWTH = 12, 30
_MAX_ITERATE_ERROR = 1e-3  # the relative truncation error above which an iterate is no use as a first guess
_MIN_RESUMED_STALL_ITERATIONS = 8  # the updates of a resumed iteration can grow for a few iterations


class Dynamics(NamedTuple):
    """The forces and accelerations at the times of `batch`."""

    batch: StateBatch
    wrenches: list[Wrench]  # of the force elements
    applied_forces: PlanarArray  # (time, coordinate) the sum of `wrenches` and the weights
    system: ConstraintSystem
    solution: ConstraintSolution


class ConstraintMode:
    """The partition of `constraints` that `state` gives, which holds until the next event."""

    def __init__(
        self, model: Model, constraints: Sequence[Constraint], state: State, is_rank_deficient: bool
    ) -> None:
        self.model = model
        modes = {constraint: constraint.get_state(state) for constraint in constraints}
        self.active_constraints = [constraint for constraint, mode in modes.items() if mode.is_active]
        self.inactive_constraints = [
            constraint for constraint, mode in modes.items() if not mode.is_active and mode.is_unilateral
        ]
        self.is_rank_deficient = is_rank_deficient
        self._cached_active_set: ActiveSet | None = None

    def compute_dynamics(self, batch: StateBatch) -> Dynamics:
        model = self.model
        wrenches = [
            wrench for element in model.applied_force_elements for wrench in element.compute_wrenches(batch)
        ]
        applied_forces = model.compute_applied_forces(batch.times, wrenches)
        system = ConstraintSystem(model, self.active_constraints, batch)
        self._cached_active_set = self._cached_active_set or system.build_active_set()
        solution = system.solve_multipliers(
            self._cached_active_set, applied_forces, system.biases, self.is_rank_deficient
        )
        return Dynamics(batch, wrenches, applied_forces, system, solution)


class Iterate(NamedTuple):
    """The last accelerations of an attempt, from which a shorter attempt from the same State resumes."""

    step_size: float  # s
    accelerations: Array  # (node, column)
    iteration_count: int  # since the constant first guess
    first_error: float  # m/s², the first update of that guess
    max_error: float  # m/s², the largest update


class StepAttempt(NamedTuple):
    dynamics: Dynamics | None  # at the step's nodes, or None if the step is rejected
    step_size_factor: float  # the ratio of the next step size to this one
    is_next_step_implicit: bool = False  # whether fixed-point iteration would need a shorter step
    iterate: Iterate | None = None


def attempt_step(
    model: Model,
    compute_dynamics: Callable[[StateBatch], Dynamics],
    state: State,
    step_size: float,
    initial_accelerations: PlanarArray,
    max_speed: float,
    previous: Iterate | None = None,
) -> StepAttempt:
    """Iterate the accelerations at all nodes of a step of `step_size` (s) from `state` until they converge.

    The first guess is `previous`, from a longer attempt, or else `initial_accelerations` (coordinate,).
    `max_speed` (m/s) scales the tolerance.
    """
    elapsed_times = step_size * NODES
    times = state.time + elapsed_times
    # These have shape (node, column), since an operation that broadcasts or casts takes twice as long.
    initial_velocities = state.velocities[None].repeat(len(NODES), axis=0).view(float)
    inertial_positions = state.positions.view(float) + elapsed_times[:, None] * initial_velocities
    column_lengths = model.characteristic_lengths.repeat(2)[None].repeat(len(NODES), axis=0)
    integral, double_integral = step_size * INTEGRAL_MATRIX, step_size**2 * DOUBLE_INTEGRAL_MATRIX
    # An acceleration below this changes no significant digit of a velocity or a position.
    max_distance = compute_max_magnitude(state.positions * model.characteristic_lengths)
    absolute_tolerance = max(
        1e-3 * model.tolerance * max_speed / step_size,
        0.4 * ARITHMETIC_TOLERANCE * max_distance / step_size / step_size,
    )
    if previous:
        first_error, max_error = previous.first_error, previous.max_error
        guess = interpolate_node_values(previous.accelerations, step_size / previous.step_size * NODES)
    else:
        first_error = max_error = 0.0
        guess = initial_accelerations[None].repeat(len(NODES), axis=0).view(float)
    error, tolerance = np.inf, 0.0
    for iteration in range(1, _MAX_ITERATIONS + 1):
        positions = (inertial_positions + double_integral.dot(guess)).view(complex)
        velocities = (initial_velocities + integral.dot(guess)).view(complex)
        try:
            dynamics = compute_dynamics(StateBatch(times, positions, velocities, {}, state.component_states))
        except np.linalg.LinAlgError:
            break
        accelerations = dynamics.solution.accelerations
        for element in model.stiff_elements:
            if stiff_direction := element.compute_stiff_direction(dynamics.batch):
                _apply_newton_correction(accelerations, guess.view(complex), integral, *stiff_direction)
        last_guess, guess = guess, accelerations.view(float)
        last_error, error = error, compute_max_magnitude((guess - last_guess) * column_lengths)
        max_error = max(max_error, error)
        if iteration == 1:
            first_error = max(first_error, error)
            # The rounding error of applied forces that nearly cancel.
            max_free_acceleration = compute_max_magnitude(_compute_free_accelerations(model, dynamics))
            absolute_tolerance += 3 * ARITHMETIC_TOLERANCE * max_free_acceleration
        if iteration == 1 or error < 1e4 * tolerance:
            tolerance = model.tolerance * compute_max_magnitude(guess * column_lengths) + absolute_tolerance
        can_stall = not previous or iteration >= _MIN_RESUMED_STALL_ITERATIONS
        is_converged = _is_converged(error, last_error, tolerance, can_stall)
        # Every third iteration tests for a step that is too long, so as to reject it before it converges.
        if is_converged or (iteration % 3 == 2 and iteration > 2):
            tail = compute_tail_coefficients(accelerations * model.characteristic_lengths)
            truncation_error = compute_max_magnitude(tail)
            iteration_count = iteration + (previous.iteration_count if previous else 0)
            iterate = Iterate(step_size, guess, iteration_count, first_error, max_error)
            is_resumable = truncation_error < _MAX_ITERATE_ERROR * tolerance / model.tolerance
            if is_converged:
                tolerance = max(10 * tolerance, 3 * error)
                force_error_ratio = compute_force_error_ratio(model, dynamics, tolerance)
                error_ratio = max(truncation_error / (tolerance or 1.0), force_error_ratio)
                attempt = _control_step_size(dynamics, error_ratio, iterate)
                return attempt._replace(iterate=iterate if is_resumable else None)
            if error < 100 * truncation_error and truncation_error > 100 * tolerance:
                attempt = reject_step(truncation_error / (10 * tolerance) if tolerance else np.inf)
                return attempt._replace(iterate=iterate if is_resumable else None)
        if not error < _MAX_UPDATE_GROWTH * first_error:
            return StepAttempt(None, _MIN_STEP_SIZE_FACTOR)
    return StepAttempt(None, 0.5)


def _is_converged(error: float, last_error: float, tolerance: float, can_stall: bool) -> bool:
    """Return whether the iteration can end after the updates `last_error` and `error` (m/s²).

    Its error accumulates over a run more than the truncation error does, so it continues to a tenth of
    `tolerance` while it contracts. If `can_stall`, rounding errors may end it above `tolerance`.
    """
    if error <= tolerance:
        return error <= tolerance / 10 or not 2 * error < last_error < np.inf
    return can_stall and 0.9 * last_error < error < 1e3 * tolerance


def _apply_newton_correction(
    accelerations: PlanarArray,
    guess: PlanarArray,
    integral: Array,
    body: RigidBody,
    direction: PlanarArray,
    decay_rates: Array,
) -> None:
    """Replace the update of `accelerations` along a stiff `direction`, which would overshoot, by Newton's."""
    update = dot(direction, accelerations[:, body.index] - guess[:, body.index])
    newton_update = np.linalg.solve(np.eye(len(decay_rates)) + decay_rates[:, None] * integral, update)
    accelerations[:, body.index] += direction * (newton_update - update)


def _compute_free_accelerations(model: Model, dynamics: Dynamics) -> Array:
    """Return the accelerations without constraints in m/s², shape (time, column)."""
    return np.asarray(
        dynamics.applied_forces.view(float)
        * model.compute_column_scales(dynamics.batch.times) ** 2
        * model.characteristic_lengths.repeat(2)
    )


def compute_force_error_ratio(model: Model, dynamics: Dynamics, tolerance: float) -> float:
    """Return the truncation error of the applied forces per unit mass, divided by `tolerance` (m/s²).

    They may vary while the constrained accelerations do not.
    """
    if not (dynamics.wrenches and dynamics.system.rows):
        return 0.0
    free_accelerations = _compute_free_accelerations(model, dynamics)
    force_tolerance = tolerance + 10 * model.tolerance * compute_max_magnitude(free_accelerations)
    return compute_max_magnitude(compute_tail_coefficients(free_accelerations)) / (force_tolerance or 1.0)


def reject_step(error_ratio: float) -> StepAttempt:
    """Return a rejection for a truncation error that is `error_ratio` times its tolerance."""
    factor = 0.85 * error_ratio ** (-1 / 16) if error_ratio < np.inf else 0.0
    return StepAttempt(None, max(_MIN_STEP_SIZE_FACTOR, factor))


def _control_step_size(dynamics: Dynamics, error_ratio: float, iterate: Iterate) -> StepAttempt:
    """Accept a converged step if `error_ratio`, of its truncation error, is at most 1, and size the next."""
    if not error_ratio <= 1:
        return reject_step(error_ratio)
    iteration_count = iterate.iteration_count
    if iteration_count <= 2 and error_ratio < 0.05:
        return StepAttempt(dynamics, 30.0 if iteration_count == 1 else 6.0)
    update_growth = iterate.max_error / iterate.first_error if iterate.first_error else 1.0
    convergence_factor = min(
        (0.7 * _MAX_ITERATIONS / iteration_count) ** 0.8, (_TARGET_UPDATE_GROWTH / update_growth) ** 0.28
    )
    # No safety factor is needed, since a rejected attempt is resumed in a few iterations.
    accuracy_factor = error_ratio ** (-1 / 14) if error_ratio > 0.01 else 1.9
    return StepAttempt(dynamics, min(accuracy_factor, convergence_factor))
