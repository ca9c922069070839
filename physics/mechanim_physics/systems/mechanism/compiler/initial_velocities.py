"""Initial velocities that the file omits, solved from the constraints and the velocities that it gives."""

from dataclasses import replace

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSystem
from mechanim_physics.multibody.solver.event_resolution import collect_constraints
from mechanim_physics.multibody.tolerances import (
    CANCELLATION_TOLERANCE,
    EQUALITY_TOLERANCE,
    FORCE_TOLERANCE,
    SOLVER_TOLERANCE,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.recoil import get_walker_velocities
from mechanim_physics.trajectory.array_types import Array

_MIN_WEIGHT = 1e-4  # keeps a heavy body's column above the pseudoinverse's cutoff


def inherit_root_velocities(bodies: list[BodySpec]) -> None:
    """Give each body that is fixed to another the velocity of its root ancestor."""
    bodies_by_name = {body.name: body for body in bodies}
    for body in bodies:
        root = body
        while root.parent_name:
            root = bodies_by_name[root.parent_name]
        body.velocity = root.velocity


def solve_initial_velocities(model: Model, bodies: list[BodySpec]) -> Model:
    """Return `model` with the omitted velocities and spins of `bodies` set so that its constraints hold.

    The change has minimum kinetic energy, and uses spins alone where they suffice. Walkers are treated
    as stationary on their carriers; `apply_walker_recoil` starts them.
    """
    state = model.make_initial_state()
    max_speed = float(np.abs(state.velocities * model.characteristic_lengths).max())
    constraints = [
        constraint
        for constraint in collect_constraints(model, state)
        if constraint.get_state(state).is_active and constraint.is_enforced_initially
    ]
    system = ConstraintSystem(model, constraints, state.as_batch())
    rows = [
        row
        for constraint, first, end in system.get_row_ranges()
        for row in range(first, end)
        if _is_row_enforced(constraint, row - first)
    ]
    gap_rates = (system.relative_velocities[0] + get_walker_velocities(system))[rows]
    if not gap_rates.any():
        return model
    jacobian = system.jacobian[0, rows]
    translation_columns = [
        2 * body.index + axis
        for body in bodies
        if not (body.has_velocity or body.is_pinned)
        for axis in (0, 1)
    ]
    rotation_columns = [
        2 * body.angle_index for body in bodies if body.angle_index is not None and not body.has_spin
    ]
    characteristic_lengths = model.characteristic_lengths.repeat(2)[rotation_columns]
    weights = model.compute_column_scales(system.batch.times)[0, translation_columns]  # 1/√mass
    weights = np.maximum(weights / weights.max(initial=0), _MIN_WEIGHT)
    row_constraints = [
        constraint
        for constraint, first, end in system.get_row_ranges()
        for row in range(first, end)
        if row in rows
    ]
    speed_scale = max(max_speed, float(np.abs(gap_rates).max()))
    tolerance = EQUALITY_TOLERANCE * speed_scale
    is_row_active = np.ones(len(rows), bool)
    for _ in range(len(rows) + 1):
        change = np.zeros(jacobian.shape[1])
        translation_change, rotation_change = _solve_minimum_norm_change(
            jacobian[is_row_active][:, translation_columns] * weights,
            jacobian[is_row_active][:, rotation_columns] / characteristic_lengths,
            -gap_rates[is_row_active],
        )
        change[translation_columns] = translation_change * weights
        change[rotation_columns] = rotation_change / characteristic_lengths
        residuals = (gap_rates + jacobian @ change) * is_row_active
        separating_rows = [
            index
            for index in np.flatnonzero(residuals > tolerance).tolist()
            if _is_unilateral_normal_row(system, row_constraints, index)
        ]
        if not separating_rows:
            break
        is_row_active[
            [
                index
                for index, constraint in enumerate(row_constraints)
                if constraint is row_constraints[separating_rows[0]]
            ]
        ] = False
    if np.abs(residuals).max() > tolerance:
        names = [
            name
            for index in np.flatnonzero(np.abs(residuals) > tolerance)
            for name in (*row_constraints[index].body_names, row_constraints[index].owner)
            if name
        ] or [body.name for body in bodies]
        raise InputError.at(
            "",
            f"the starting speeds do not fit how {join_names(names)} are joined. "
            "Give only one of them, or another "
            "direction. To let a wheel slip, give it a friction.",
        )
    velocities = state.velocities + np.where(
        np.abs(change) * model.characteristic_lengths.repeat(2) > CANCELLATION_TOLERANCE * speed_scale,
        change,
        0,
    ).view(complex)
    return replace(model, initial_velocities=velocities)


def _is_row_enforced(constraint: Constraint, row: int) -> bool:
    return row == 0 or constraint.friction is None or constraint.is_slip_prevented


def _is_unilateral_normal_row(
    system: ConstraintSystem, row_constraints: list[Constraint], index: int
) -> bool:
    constraint = row_constraints[index]
    return system.get_mode(constraint).is_unilateral and row_constraints.index(constraint) == index


def _solve_minimum_norm_change(
    translation_matrix: Array, rotation_matrix: Array, rhs: Array
) -> tuple[Array, Array]:
    """Return (x, y) with `translation_matrix` x + `rotation_matrix` y = `rhs`, minimizing |x| first."""
    rotation_inverse = np.linalg.pinv(rotation_matrix, FORCE_TOLERANCE)
    projector = np.eye(len(rhs)) - rotation_matrix @ rotation_inverse
    reduced_matrix = projector @ translation_matrix
    translations = (
        np.linalg.pinv(
            np.where(np.abs(reduced_matrix) > SOLVER_TOLERANCE, reduced_matrix, 0), FORCE_TOLERANCE
        )
        @ projector
        @ rhs
    )
    return translations, rotation_inverse @ (rhs - translation_matrix @ translations)
