"""The constrained equations of motion, solved for the accelerations and the Lagrange multipliers."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState, FrictionState
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.multibody.tolerances import (
    ARITHMETIC_TOLERANCE,
    CANCELLATION_TOLERANCE,
    EQUILIBRIUM_TOLERANCE,
    FORCE_TOLERANCE,
    SOLVER_TOLERANCE,
)
from mechanim_physics.multibody.vectors import compute_max_magnitude
from mechanim_physics.numerics.work import count_work
from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray


class ActiveSet(NamedTuple):
    """The rows that hold as equations, in the constraints' current modes."""

    row_indices: Indices  # (active row,)
    # (row, active row) from the independent multipliers to all: sliding friction follows the normal force
    multiplier_map: Array
    has_all_rows: bool


class ConstraintSolution(NamedTuple):
    accelerations: PlanarArray  # (time, coordinate); the velocity jumps, in an impact
    multipliers: Array  # (time, row) forces; impulses, in an impact
    is_rank_deficient: bool  # whether the multipliers are not unique
    residual_forces: Array | None = None  # (time, massless column) unbalanced forces, in scaled units


class ConstraintSystem:
    """The rows of `constraints` at the times of `batch`.

    Solves use scaled units, in which each column has a mass of 1 and each row a norm of 1.
    """

    def __init__(self, model: Model, constraints: Sequence[Constraint], batch: StateBatch) -> None:
        self.model = model
        self.constraints = constraints
        self.batch = batch
        self.rows: list[ConstraintRow] = []
        self.first_row_indices = []  # (constraint,)
        self._row_ranges: list[tuple[Constraint, int, int]] = []
        for constraint in constraints:
            first_row = len(self.rows)
            self.rows += constraint.compute_rows(batch)
            self.first_row_indices.append(first_row)
            self._row_ranges.append((constraint, first_row, len(self.rows)))
        count_work(100 + 15 * (len(model.elements) + len(self.rows)))
        time_count, coordinate_count = batch.positions.shape
        self.biases = np.empty((time_count, len(self.rows)))  # (time, row) ConstraintRow.bias
        self._column_scales = model.compute_column_scales(batch.times)  # (time or 1, column) 1/√mass
        self.jacobian: Array  # (time or 1, row, column)
        if not self.rows:  # free flight
            self.jacobian = self._scaled_jacobian = np.empty((1, 0, 2 * coordinate_count))
            self.row_norms: Array = np.empty(0)
            return
        if time_count > 1 and _has_scalar_wrenches(self.rows):
            time_count = 1
        row_forces = np.zeros((len(self.rows), time_count, coordinate_count), complex)
        for index, row in enumerate(self.rows):
            model.accumulate_wrenches(row_forces[index], row.wrenches)
            self.biases[:, index] = row.bias
        columns = row_forces.view(float)  # (row, time, column)
        self.jacobian = columns.swapaxes(0, 1)
        # A constant Jacobian is factorized once. Over pulleys it is constant only to rounding error.
        is_constant = (
            time_count > 1
            and len(self.rows) > 6
            and compute_max_magnitude(row_forces[:, -1] - row_forces[:, 0]) < ARITHMETIC_TOLERANCE
            and compute_max_magnitude(columns - columns[:, :1]) < ARITHMETIC_TOLERANCE
        )
        scaled = (columns[:, :1] if is_constant else columns) * self._column_scales
        flat_rows = scaled.reshape(len(scaled), -1)
        # (row,) root mean square over time
        self.row_norms = np.sqrt(np.vecdot(flat_rows, flat_rows) / scaled.shape[1])
        if np.count_nonzero(self.row_norms) < len(scaled):
            self.row_norms[self.row_norms == 0] = 1.0
        flat_rows /= self.row_norms[:, None]
        self._scaled_jacobian = scaled.swapaxes(0, 1)  # (time or 1, row, column)

    def apply_jacobian(self, rates: PlanarArray) -> Array:
        """Return Jacobian · `rates`, shape (time, row), for `rates` of shape (time, coordinate)."""
        return np.asarray(np.matvec(self.jacobian, rates.view(float)))

    @cached_property
    def gaps(self) -> Array:
        """The constraint functions, shape (time, row)."""
        gaps = np.empty(self.biases.shape)
        for index, row in enumerate(self.rows):
            gaps[:, index] = row.gap
        return gaps

    @cached_property
    def _row_velocities(self) -> Array:
        return self.apply_jacobian(self.batch.velocities)

    @cached_property
    def prescribed_velocities(self) -> Array:
        """The required values of Jacobian · velocities, shape (time, row)."""
        velocities = self._row_velocities.copy()
        for index, row in enumerate(self.rows):
            if row.prescribed_velocity is not None:
                velocities[:, index] = row.prescribed_velocity
        return velocities

    @cached_property
    def relative_velocities(self) -> Array:
        """The separation velocities of normal rows and slip velocities of tangent rows, shape (time, row)."""
        return self._row_velocities - self.prescribed_velocities

    def get_row_ranges(self) -> list[tuple[Constraint, int, int]]:
        """Return each constraint with the start and the exclusive end of its row indices."""
        return self._row_ranges

    def get_mode(self, constraint: Constraint) -> ConstraintState:
        """Return the record of `constraint` in this system's batch."""
        return constraint.get_state(self.batch)

    def build_active_set(self, is_impact: bool = False) -> ActiveSet:
        """Return the active set of the current modes.

        If `is_impact`, the tangent row of a wheel that cannot slip holds even while its normal row does not,
        unless the wheel rolls on another contact, as when it strikes a step.
        """
        active_rows: list[int] = []
        friction_entries = []
        for constraint, first_row, end_row in self.get_row_ranges():
            mode = self.get_mode(constraint)
            is_stuck = mode.friction_state is FrictionState.STUCK
            if mode.is_active and constraint.friction and not is_stuck:
                ratio = mode.compute_friction_ratio(constraint.friction)
                friction_entries.append((first_row + 1, len(active_rows), ratio))
                active_rows.append(first_row)
            elif mode.is_active:
                active_rows += range(first_row, end_row)
            elif is_impact and constraint.is_slip_prevented and is_stuck and not self._is_rolling(constraint):
                active_rows.append(first_row + 1)
        multiplier_map = np.zeros((len(self.rows), len(active_rows)))
        row_indices = np.array(active_rows, np.intp)
        multiplier_map[row_indices, np.arange(len(active_rows))] = 1
        for row, active_row, ratio in friction_entries:
            multiplier_map[row, active_row] = ratio
        return ActiveSet(row_indices, multiplier_map, len(active_rows) == len(self.rows))

    def _is_rolling(self, constraint: Constraint) -> bool:
        """Return whether the body of `constraint` has an active contact that cannot slip."""
        return any(
            other.is_slip_prevented
            and other.body_names == constraint.body_names
            and self.get_mode(other).is_active
            for other in self.constraints
        )

    def compute_tolerance(self, applied_forces: PlanarArray, biases: Array, multipliers: Array) -> float:
        """Return the tolerance of a solution in scaled units.

        Multiplied by `row_norms` it is an acceleration, and divided by `row_norms` it is a force.
        """
        if not self.rows:
            return 0.0
        is_constrained = self._scaled_jacobian.any(axis=(0, 1)).reshape(-1, 2).any(axis=1)
        # The weights count separately, since `applied_forces` may cancel them.
        weights = self.model.compute_applied_forces(self.batch.times[:1], ())
        magnitudes = (np.abs(applied_forces) + np.abs(weights)) * self._column_scales[:, ::2]
        max_load = max(
            magnitudes[:, is_constrained].max(initial=0), compute_max_magnitude(biases / self.row_norms)
        )
        max_multiplier = compute_max_magnitude(multipliers * self.row_norms)
        return float(max(FORCE_TOLERANCE * max_load, SOLVER_TOLERANCE * max_multiplier))

    def solve_multipliers(
        self,
        active_set: ActiveSet,
        applied_forces: PlanarArray,
        biases: Array,
        is_rank_deficient: bool | None,
    ) -> ConstraintSolution:
        """Solve M a = applied_forces + Jᵀ λ and J a + biases = 0 for the rows in `active_set`.

        Sliding friction is folded into Jᵀ. If `is_rank_deficient` is None, detect it from the inverse's size.
        """
        scaled_forces = applied_forces.view(float) * self._column_scales
        massless = self.model.massless_columns
        if not len(active_set.row_indices) and not len(massless):
            return ConstraintSolution(
                (scaled_forces * self._column_scales).view(complex), np.zeros(biases.shape), False
            )
        jacobian = force_jacobian = self._scaled_jacobian
        norms = self.row_norms
        if not active_set.has_all_rows:
            jacobian = jacobian[:, active_set.row_indices]
            norms = norms[active_set.row_indices]
            biases = biases[:, active_set.row_indices]
            force_jacobian = (active_set.multiplier_map.T * self.row_norms / norms[:, None]) @ force_jacobian
        matrix, rhs = _build_reduced_system(jacobian, force_jacobian, scaled_forces, biases / norms, massless)
        unknowns, is_rank_deficient = self._solve_linear_system(matrix, rhs, is_rank_deficient)
        multipliers = unknowns[:, : len(norms)]
        accelerations = scaled_forces + np.vecmat(multipliers, force_jacobian)
        residual_forces = accelerations[:, massless] if len(massless) else None
        # Balanced forces must give exactly zero, or a body at rest would drift.
        roundoff = CANCELLATION_TOLERANCE * compute_max_magnitude(multipliers) if len(norms) else 0.0
        is_roundoff = np.abs(accelerations) < roundoff
        if np.count_nonzero(accelerations[is_roundoff]):
            accelerations[is_roundoff & jacobian.any(axis=(0, 1))] = 0
        if residual_forces is not None:
            accelerations[:, massless] = _remove_roundoff(unknowns)[:, len(norms) :]
        if len(norms) and not self.batch.velocities.any():
            # A search finds an equilibrium only to its own tolerance, which exceeds `roundoff`.
            is_constrained = jacobian.any(axis=(0, 1))
            imbalance = compute_max_magnitude(accelerations[:, is_constrained])
            if imbalance < EQUILIBRIUM_TOLERANCE * compute_max_magnitude(multipliers):
                accelerations[:, is_constrained] = 0
        multipliers = multipliers / norms
        return ConstraintSolution(
            (accelerations * self._column_scales).view(complex),
            multipliers if active_set.has_all_rows else multipliers @ active_set.multiplier_map.T,
            is_rank_deficient,
            residual_forces,
        )

    def _solve_linear_system(
        self, matrix: Array, rhs: Array, is_rank_deficient: bool | None
    ) -> tuple[Array, bool]:
        """Return the solution, of minimum norm if `matrix` is rank deficient, and whether it is."""
        if is_rank_deficient is None:
            try:
                inverse = np.linalg.inv(matrix)
                if np.abs(inverse).max() < 0.1 / SOLVER_TOLERANCE:
                    return (inverse @ rhs[..., None])[..., 0], False
            except np.linalg.LinAlgError:
                pass
        elif not is_rank_deficient:
            if matrix.shape[-1] == 1 and np.count_nonzero(matrix) == len(
                matrix
            ):  # LAPACK's call would dominate
                return rhs / matrix[:, 0], False
            if len(matrix) == 1:
                return np.linalg.solve(matrix[0], rhs.T).T, False
            return np.asarray(np.linalg.solve(matrix, rhs[..., None])[..., 0], float), False
        weights = 1 + self.model.has_perturbed_load_sharing * np.sin(np.arange(matrix.shape[-1]) ** 2 + 1) / 2
        return weights * (np.linalg.pinv(matrix * weights, SOLVER_TOLERANCE) @ rhs[..., None])[..., 0], True


def _has_scalar_wrenches(rows: Sequence[ConstraintRow]) -> bool:
    """Return whether no wrench of `rows` is an array over time, as on straight surfaces."""
    for row in rows:
        for wrench in row.wrenches:
            if isinstance(wrench.vector, np.ndarray) or isinstance(wrench.effective_torque, np.ndarray):
                return False
    return True


def _build_reduced_system(
    jacobian: Array, force_jacobian: Array, forces: Array, biases: Array, massless_columns: Indices
) -> tuple[Array, Array]:
    """Return the matrix and right-hand side for the multipliers and the massless columns' accelerations."""
    if not len(massless_columns):
        return jacobian @ force_jacobian.swapaxes(1, 2), -biases - np.matvec(jacobian, forces)
    massive_jacobian = jacobian.copy()
    massive_jacobian[..., massless_columns] = 0
    row_count = jacobian.shape[1]
    unknown_count = row_count + len(massless_columns)
    matrix = np.zeros((len(jacobian), unknown_count, unknown_count))
    matrix[:, :row_count, :row_count] = massive_jacobian @ force_jacobian.swapaxes(1, 2)
    matrix[:, :row_count, row_count:] = jacobian[..., massless_columns]
    matrix[:, row_count:, :row_count] = force_jacobian[..., massless_columns].swapaxes(1, 2)
    free_biases = biases + (massive_jacobian @ forces[..., None])[..., 0]
    return matrix, -np.hstack([free_biases, forces[:, massless_columns]])


def _remove_roundoff(values: Array) -> Array:
    return np.where(np.abs(values) < CANCELLATION_TOLERANCE * np.abs(values).max(), 0.0, values)
