"""One integration step of a stiff system, by Newton's method at Chebyshev nodes.

Fixed-point iteration converges only in steps that are shorter than a few of the fastest decay times. Here the
equations of motion hold at every node but the first, which makes the method L-stable: a step may be any
number of decay times long. The Jacobians are finite differences, so no element needs to supply one.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.collocation import (
    Dynamics,
    StepAttempt,
    compute_force_error_ratio,
    reject_step,
)
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import ARITHMETIC_TOLERANCE
from mechanim_physics.multibody.vectors import compute_max_magnitude
from mechanim_physics.numerics.chebyshev import (
    DOUBLE_INTEGRAL_MATRIX,
    INTEGRAL_MATRIX,
    NODE_COUNT,
    NODES,
    estimate_truncation_error,
)
from mechanim_physics.numerics.work import count_work
from mechanim_physics.trajectory.array_types import Array

_MAX_ITERATIONS = 14
_MAX_JACOBIAN_UPDATES = 3
_MAX_CONTRACTION = 0.1  # the ratio of successive Newton updates above which the Jacobians are recomputed
_DIFFERENCE_INCREMENT = 1e-6  # relative to the length or speed scale
_MIN_STIFF_DECAY_TIMES, _MIN_STIFF_PHASE = 10, 30  # per step; fixed-point iteration is cheaper below both
_NODE_SIGNS = (-1.0) ** np.arange(NODE_COUNT)  # the highest Chebyshev polynomial at the nodes

# (node, later node) extends values at the later nodes to the first, as a polynomial of one degree less.
_EXTENSION_MATRIX = np.vstack([-2 * _NODE_SIGNS[1:], np.eye(NODE_COUNT - 1)])
_EXTENSION_MATRIX[0, -1] /= 2
_INTEGRAL_MATRIX = INTEGRAL_MATRIX @ _EXTENSION_MATRIX
_DOUBLE_INTEGRAL_MATRIX = DOUBLE_INTEGRAL_MATRIX @ _EXTENSION_MATRIX
# (order, node) from node values to the Chebyshev coefficients of order 8 and above
_HIGH_ORDER_MATRIX = np.linalg.inv(chebyshev.chebvander(2 * NODES - 1, NODE_COUNT - 1))[8:]


def is_motion_overresolved(model: Model, batch: StateBatch, max_speed: float) -> bool:
    """Return whether the velocities in the step `batch` are smooth enough for a much longer step."""
    velocities = batch.velocities * model.characteristic_lengths
    speed_scale = max(max_speed, compute_max_magnitude(velocities))
    coefficients = _HIGH_ORDER_MATRIX.dot((velocities - velocities[0]).view(float)).view(complex)
    # A fixed-point step leaves errors in the velocities that change no significant digit of a position.
    position_roundoff = ARITHMETIC_TOLERANCE * compute_max_magnitude(
        batch.positions[0] * model.characteristic_lengths
    )
    speed_roundoff = position_roundoff / (batch.times[-1] - batch.times[0])
    return bool(compute_max_magnitude(coefficients) < 100 * model.tolerance * speed_scale + speed_roundoff)


class _NewtonSystem:
    """The collocation equations, linearized about `dynamics`. All its arrays have the free columns only."""

    def __init__(
        self,
        model: Model,
        compute_dynamics: Callable[[StateBatch], Dynamics],
        dynamics: Dynamics,
        step_size: float,
        max_speed: float,
    ) -> None:
        batch = dynamics.batch
        self.columns = np.flatnonzero(model.compute_column_scales(batch.times)[0])
        self.column_lengths = model.characteristic_lengths.repeat(2)[self.columns]
        self._compute_dynamics = compute_dynamics
        self._dynamics = dynamics
        max_distance = float(np.abs(batch.positions * model.characteristic_lengths).max())
        position_roundoff = ARITHMETIC_TOLERANCE * max(max_distance, model.length_scale)  # m
        position_increment = _DIFFERENCE_INCREMENT * model.length_scale + 1e4 * position_roundoff
        speed_scale = max(max_speed, float(np.abs(batch.velocities * model.characteristic_lengths).max()))
        # (later node, column, column) the derivatives of the accelerations
        position_jacobian = self._compute_jacobian("positions", position_increment)
        velocity_jacobian = self._compute_jacobian(
            "velocities", _DIFFERENCE_INCREMENT * (speed_scale or model.length_scale / step_size)
        )
        coupling = np.einsum("nm,nij->nimj", step_size * _INTEGRAL_MATRIX[1:], velocity_jacobian)
        coupling += np.einsum("nm,nij->nimj", step_size**2 * _DOUBLE_INTEGRAL_MATRIX[1:], position_jacobian)
        unknown_count = (NODE_COUNT - 1) * len(self.columns)
        count_work(unknown_count**3 // 10_000)
        self._inverse = np.linalg.inv(np.eye(unknown_count) - coupling.reshape(unknown_count, -1))
        # The rounding error of the positions, in the accelerations (m/s²) and then in the velocities (m/s).
        acceleration_roundoff = np.abs(position_jacobian) @ (position_roundoff / self.column_lengths)
        self.acceleration_roundoff = float((acceleration_roundoff * self.column_lengths).max())
        self.speed_roundoff = step_size * self.measure_speed_change(self.solve_update(acceleration_roundoff))
        self.max_decay_rate = self._compute_norm(velocity_jacobian)  # 1/s
        self.is_stiff = (
            step_size * self.max_decay_rate > _MIN_STIFF_DECAY_TIMES
            or step_size * self._compute_norm(position_jacobian) ** 0.5 > _MIN_STIFF_PHASE
        )

    def _compute_norm(self, jacobian: Array) -> float:
        """Return the largest row sum of `jacobian`, with all columns in m."""
        return float(((np.abs(jacobian) @ (1 / self.column_lengths)) * self.column_lengths).max())

    def _compute_jacobian(self, field: str, increment: float) -> Array:
        """Return the accelerations' derivatives by the batch's `field`, for an `increment` in m or m/s."""
        batch = self._dynamics.batch
        derivatives = []
        for column, length in zip(self.columns, self.column_lengths, strict=True):
            values = getattr(batch, field).copy()
            values.view(float)[:, column] += increment / length
            perturbed = self._compute_dynamics(batch._replace(runtime_values={}, **{field: values}))
            change = perturbed.solution.accelerations - self._dynamics.solution.accelerations
            derivatives.append(change.view(float)[1:, self.columns] * (length / increment))
        return np.stack(derivatives, axis=-1)

    def solve_update(self, residuals: Array) -> Array:
        """Return the change of the accelerations that cancels `residuals`, shape (later node, column)."""
        return np.asarray(self._inverse @ residuals.ravel()).reshape(residuals.shape)

    def measure_speed_change(self, update: Array) -> float:
        """Return the largest velocity change in m/s that `update` causes in a step of 1 s."""
        return float(np.abs((_INTEGRAL_MATRIX @ update) * self.column_lengths).max())


def attempt_implicit_step(
    model: Model,
    compute_dynamics: Callable[[StateBatch], Dynamics],
    state: State,
    step_size: float,
    max_speed: float,
) -> StepAttempt:
    """Solve for the accelerations in a step of `step_size` (s) from `state`.

    Errors are measured in the velocities, relative to `max_speed` (m/s), since a stiff force amplifies their
    rounding errors in the accelerations.
    """
    times = state.time + step_size * NODES
    inertial_positions = state.positions + (step_size * NODES)[:, None] * state.velocities
    guess = np.zeros((NODE_COUNT - 1, 2 * len(state.positions)))  # (later node, column)
    system = None
    jacobian_count, previous_error = 0, np.inf
    for _ in range(_MAX_ITERATIONS):
        positions = inertial_positions + (step_size**2 * _DOUBLE_INTEGRAL_MATRIX @ guess).view(complex)
        velocities = state.velocities + (step_size * _INTEGRAL_MATRIX @ guess).view(complex)
        try:
            dynamics = compute_dynamics(StateBatch(times, positions, velocities, {}, state.component_states))
            if system is None:
                system = _NewtonSystem(model, compute_dynamics, dynamics, step_size, max_speed)
                jacobian_count += 1
        except np.linalg.LinAlgError:
            break
        residuals = dynamics.solution.accelerations.view(float)[1:] - guess
        update = system.solve_update(residuals[:, system.columns])
        guess[:, system.columns] += update
        error = step_size * system.measure_speed_change(update)
        speed_scale = max(max_speed, float(np.abs(velocities * model.characteristic_lengths).max()))
        tolerance = model.tolerance * speed_scale + system.speed_roundoff
        is_slow = error > _MAX_CONTRACTION * previous_error
        if error <= tolerance / 10 or (is_slow and error < 10 * tolerance):
            return _control_step_size(model, system, dynamics, max(tolerance, 3 * error))
        if not error < 3 * previous_error or (is_slow and jacobian_count == _MAX_JACOBIAN_UPDATES):
            break
        system, previous_error = (None, np.inf) if is_slow else (system, error)
    return StepAttempt(None, 0.25)


def _control_step_size(
    model: Model, system: _NewtonSystem, dynamics: Dynamics, tolerance: float
) -> StepAttempt:
    """Accept a converged step if its truncation error is within `tolerance` (m/s), and size the next."""
    velocities = dynamics.batch.velocities * model.characteristic_lengths
    acceleration_tolerance = system.max_decay_rate * tolerance + system.acceleration_roundoff
    error_ratio = max(
        float(estimate_truncation_error(velocities).max()) / (tolerance or 1.0),
        compute_force_error_ratio(model, dynamics, acceleration_tolerance),
    )
    if not error_ratio <= 1:
        return reject_step(error_ratio)
    is_overresolved = is_motion_overresolved(model, dynamics.batch, tolerance / model.tolerance)
    if is_overresolved:
        return StepAttempt(dynamics, 5.0, is_next_step_implicit=True)
    return StepAttempt(dynamics, 1.5 if system.is_stiff and error_ratio < 0.1 else 1.1, system.is_stiff)
