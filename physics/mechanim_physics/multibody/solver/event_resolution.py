"""Event resolution: impacts, selection of the next constraint mode, and drift projection."""

from collections.abc import Sequence

import numpy as np

from mechanim_physics.multibody.elements import Constraint, FrictionState
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.active_set import solve_active_set
from mechanim_physics.multibody.solver.collocation import ConstraintMode
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSystem
from mechanim_physics.multibody.solver.impacts import resolve_impacts
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import Tolerances
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_IMPACT_ROUNDS = 5  # an impact can change the set of constraints, as when two bodies stick


def collect_constraints(model: Model, state: State) -> list[Constraint]:
    """Update each element's variables in `state`, and return all constraints, active or not."""
    return [constraint for element in model.elements for constraint in element.update_constraints(state)]


def select_touching_constraints(constraints: Sequence[Constraint], state: State) -> list[Constraint]:
    """Return the `constraints` that are active or have a zero gap, and deactivate the others.

    Each exclusion group contributes at most one, and an active one has priority.
    """
    batch = state.as_batch()
    used_groups = set()
    touching = set()
    for constraint in sorted(constraints, key=lambda constraint: not constraint.get_state(state).is_active):
        mode = constraint.get_state(state)
        is_touching = mode.is_active or (
            mode.is_unilateral
            and abs(np.ravel(constraint.compute_rows(batch)[0].gap)[0]) <= 10 * state.tolerances.length
            and constraint.is_in_contact_range(batch)
        )
        if is_touching and (
            constraint.exclusion_group is None or constraint.exclusion_group not in used_groups
        ):
            used_groups.add(constraint.exclusion_group)
            touching.add(constraint)
        else:
            mode.is_active = False
    return [constraint for constraint in constraints if constraint in touching]


def resolve_event(model: Model, state: State) -> tuple[ConstraintMode, PlanarArray]:
    """Make `state` consistent; return the next mode and its initial accelerations, shape (coordinate,)."""
    for _ in range(_MAX_IMPACT_ROUNDS):
        impulse_count = len(state.impulses)
        touching = select_touching_constraints(collect_constraints(model, state), state)
        system = resolve_impacts(model, touching, state)
        if len(state.impulses) == impulse_count:
            break
    velocities = system.relative_velocities[0].tolist()
    speed_tolerance = state.tolerances.speed
    closed = []
    sliding = set()
    for constraint, row, _ in system.get_row_ranges():
        mode = constraint.get_state(state)
        if mode.is_unilateral and velocities[row] > speed_tolerance:
            mode.is_active = False
            continue
        closed.append(constraint)
        if constraint.friction:
            if abs(velocities[row + 1]) > speed_tolerance and not constraint.is_slip_prevented:
                mode.set_friction_state(FrictionState.SLIPPING, np.sign(velocities[row + 1]))
                sliding.add(constraint)
            elif mode.friction_state is FrictionState.SLIPPING and mode.breakaway_time != state.time:
                mode.friction_state = FrictionState.STUCK
    batch = state.as_batch()
    if len(closed) < len(system.constraints):
        system = ConstraintSystem(model, closed, batch)
    wrenches = [
        wrench for element in model.applied_force_elements for wrench in element.compute_wrenches(batch)
    ]
    applied_forces = model.compute_applied_forces(batch.times, wrenches)
    solution = solve_active_set(system, applied_forces, system.biases, sliding, is_impact=False)
    remove_drift(system, state, state.tolerances, solution.is_rank_deficient)
    next_mode = ConstraintMode(model, collect_constraints(model, state), state, solution.is_rank_deficient)
    return next_mode, solution.accelerations[0]


def remove_drift(
    system: ConstraintSystem, state: State, tolerances: Tolerances, is_rank_deficient: bool
) -> None:
    """Project the velocities and positions of `state` onto the active rows, in the mass-weighted norm."""
    if not system.rows:
        return
    active_set = system.build_active_set()
    active_rows = active_set.row_indices
    active_set = active_set._replace(multiplier_map=np.eye(len(system.rows))[:, active_rows])
    zero_forces = np.zeros((1, len(state.positions)), complex)
    if system.relative_velocities[0, active_rows].any():
        solution = system.solve_multipliers(
            active_set, zero_forces, system.relative_velocities, is_rank_deficient
        )
        velocities = (state.velocities + solution.accelerations[0]).view(float)
        is_roundoff = (
            np.abs(velocities) * system.model.characteristic_lengths.repeat(2) < tolerances.speed / 10
        )
        velocities[is_roundoff & system.jacobian[0, active_rows].any(axis=0)] = 0
        state.velocities = velocities.view(complex)
    if np.abs(system.gaps[0, active_rows]).max(initial=0) > tolerances.length / 10:
        solution = system.solve_multipliers(active_set, zero_forces, system.gaps, is_rank_deficient)
        state.positions = state.positions + solution.accelerations[0]
