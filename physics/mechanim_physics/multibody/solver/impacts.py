"""Instantaneous velocity changes: collisions, landings, and ropes that become taut."""

from collections.abc import Sequence

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.elements import Constraint, FrictionState
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.active_set import solve_active_set
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSolution, ConstraintSystem
from mechanim_physics.multibody.state import Channel, State
from mechanim_physics.multibody.tolerances import CANCELLATION_TOLERANCE, EQUALITY_TOLERANCE, SOLVER_TOLERANCE
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_MAX_SEQUENTIAL_IMPACTS = 400  # at one instant; any further impacts are simultaneous and plastic
_MIN_BOUNCE_HEIGHT = EQUALITY_TOLERANCE  # relative to the model's length scale

ReboundSpeeds = dict[Constraint, float]  # m/s, at which each constraint separates after an impact


def resolve_impacts(model: Model, touching: Sequence[Constraint], state: State) -> ConstraintSystem:
    """Apply impulses to `state` until no constraint in `touching` is closing; return their system then."""
    speed_tolerance = state.tolerances.speed
    # A closing contact takes an impact and leaves the set, or a later call would cancel its rebound.
    chattering = [
        constraint
        for constraint in touching
        if constraint in state.chattering_contacts
        and constraint.get_state(state).is_unilateral
        and ConstraintSystem(model, [constraint], state.as_batch()).relative_velocities[0, 0]
        >= -speed_tolerance
    ]
    state.chattering_contacts = set(chattering)
    if chattering:
        _suppress_chatter(model, touching, chattering, state)
    for impact_count in range(_MAX_SEQUENTIAL_IMPACTS + 20):
        system = ConstraintSystem(model, touching, state.as_batch())
        impacted = _find_impacted_constraints(system, speed_tolerance)
        if not impacted:
            return system
        is_sequential = impact_count < _MAX_SEQUENTIAL_IMPACTS
        if is_sequential:
            sequential = [
                constraint
                for constraint in impacted
                if constraint.restitution or constraint.is_between_bodies
            ]
            deferred = [
                constraint
                for constraint in sequential[1:]
                if not _are_simultaneous(sequential[0], constraint)
            ]
            impacted = [constraint for constraint in impacted if constraint not in deferred]
        rebound_speeds = {}
        for constraint in impacted:
            mode = constraint.get_state(state)
            if mode.is_unilateral and is_sequential:
                rebound_speeds[constraint] = _compute_rebound_speed(system, constraint, state)
            constraint.handle_impact(state)
            mode.is_active = True
        participants = [
            constraint
            for constraint in select_impact_constraints(system, speed_tolerance)
            if constraint in impacted
            or not (
                is_sequential and constraint.is_between_bodies and system.get_mode(constraint).is_unilateral
            )
        ]
        apply_impact(
            model, participants, state, _limit_rebound_energy(model, participants, state, rebound_speeds)
        )
    owners = join_names([constraint.owner for constraint in impacted])
    raise InputError.at(
        "", f"at {state.time:.3g} s the impacts of {owners} repeat without end. Lower the restitution."
    )


def _are_simultaneous(first: Constraint, second: Constraint) -> bool:
    """Return whether two closing contacts take one impulse, so that their order does not break a symmetry.

    Contacts with different restitutions could create energy if they did.
    """
    is_same_group = first.impact_group is not None and first.impact_group is second.impact_group
    return is_same_group or first.restitution == second.restitution


def compute_impact_energy(
    model: Model,
    constraints: Sequence[Constraint],
    state: State,
    rebound_speeds: ReboundSpeeds,
    channel: Channel,
) -> float:
    """Return the energy in J that `apply_impact` would add to `channel`, without modifying `state`."""
    trial_state = state.copy()
    trial_state.energy_transfers.clear()
    apply_impact(model, constraints, trial_state, rebound_speeds)
    return sum(energy for target, energy in trial_state.energy_transfers if target == channel)


def _limit_rebound_energy(
    model: Model, constraints: Sequence[Constraint], state: State, rebound_speeds: ReboundSpeeds
) -> ReboundSpeeds:
    """Scale `rebound_speeds` down until the impact creates no energy, as it can with friction."""
    if not (any(rebound_speeds.values()) and any(constraint.friction for constraint in constraints)):
        return rebound_speeds
    tolerance = SOLVER_TOLERANCE * sum(
        body.mass * abs(state.velocities[body.index]) ** 2 for body in model.bodies
    )

    def scale_speeds(factor: float) -> ReboundSpeeds:
        return {constraint: factor * speed for constraint, speed in rebound_speeds.items()}

    def is_energy_created(factor: float) -> bool:
        loss = compute_impact_energy(model, constraints, state, scale_speeds(factor), ("losses", "impact"))
        return bool(loss < -tolerance)

    if not is_energy_created(1.0):
        return rebound_speeds
    low, high = 0.0, 1.0
    while high - low > SOLVER_TOLERANCE:
        middle = (low + high) / 2
        low, high = (low, middle) if is_energy_created(middle) else (middle, high)
    return scale_speeds(low)


def _suppress_chatter(
    model: Model, touching: Sequence[Constraint], chattering: Sequence[Constraint], state: State
) -> None:
    """Cancel the separation velocity of each `chattering` contact, whose flight is too short to resolve."""
    modes = [constraint.get_state(state) for constraint in chattering]
    for mode in modes:
        mode.is_unilateral, mode.is_active = False, True
    apply_impact(model, [constraint for constraint in touching if constraint.can_transmit_impulse], state, {})
    for mode in modes:
        mode.is_unilateral, mode.multiplier_sign = True, 1.0


def select_impact_constraints(system: ConstraintSystem, speed_tolerance: float) -> list[Constraint]:
    """Return the constraints that can transmit an impulse, except the contacts that are separating."""
    velocities = system.relative_velocities[0].tolist()
    return [
        constraint.impact_substitute or constraint
        for constraint, row, _ in system.get_row_ranges()
        if constraint.can_transmit_impulse
        and not (system.get_mode(constraint).is_unilateral and velocities[row] > speed_tolerance)
    ]


def _find_impacted_constraints(system: ConstraintSystem, speed_tolerance: float) -> list[Constraint]:
    """Return the constraints that the velocities violate by more than `speed_tolerance` (m/s)."""
    velocities = system.relative_velocities[0].tolist()
    impacted = []
    for constraint, first_row, end_row in system.get_row_ranges():
        if not constraint.can_transmit_impulse:
            continue
        normal_velocities = velocities[first_row : first_row + 1 if constraint.friction else end_row]
        violation = (
            -normal_velocities[0]
            if system.get_mode(constraint).is_unilateral
            else max(map(abs, normal_velocities))
        )
        must_roll = constraint.is_slip_prevented and abs(normal_velocities[0]) <= speed_tolerance
        if violation > speed_tolerance or (must_roll and abs(velocities[first_row + 1]) > speed_tolerance):
            impacted.append(constraint)
    return impacted


def _compute_rebound_speed(system: ConstraintSystem, constraint: Constraint, state: State) -> float:
    """Return the separation speed in m/s after an impact, and record the impact's time.

    Bounces below `_MIN_BOUNCE_HEIGHT` end at once, with a `rest` event at the sum of their geometric series.
    """
    row = system.first_row_indices[system.constraints.index(constraint)]
    closing_speed = -float(system.relative_velocities[0, row])
    restitution = constraint.restitution
    mode = constraint.get_state(state)
    flight_time = 0.0 if mode.last_impact_time is None else state.time - mode.last_impact_time
    mode.last_impact_time = state.time
    bounce_height = flight_time * closing_speed * restitution**2 / 4
    if 0 < restitution < 1 and 0 < bounce_height < _MIN_BOUNCE_HEIGHT * system.model.length_scale:
        rest_time = state.time + flight_time * restitution / (1 - restitution)
        state.scheduled_events.append((rest_time, ("rest", constraint.body_names)))
        return 0.0
    return max(closing_speed * restitution, 0.0)


def apply_impact(
    model: Model, constraints: Sequence[Constraint], state: State, rebound_speeds: ReboundSpeeds
) -> None:
    """Apply the impulses after which each constraint holds, or separates at its rebound speed.

    The impulse is applied in phases, since friction may stop a slip partway and then stick or reverse.
    """
    for _ in range(len(constraints) + 1):
        system = ConstraintSystem(model, constraints, state.as_batch())
        slip_rows = {
            constraint: row + 1
            for constraint, row, _ in system.get_row_ranges()
            if _is_slipping(system, constraint, row)
        }
        try:
            solution = _solve_impact_response(system, rebound_speeds, slip_rows)
        except InputError:  # sliding has no solution (jamming), so the impulse must stop the slip at once
            solution, slip_rows = _solve_impact_response(system, rebound_speeds, {}), {}
        velocities, changes = system.relative_velocities[0], system.apply_jacobian(solution.accelerations)[0]
        stop_fractions = [
            -velocities[row] / changes[row]
            for row in slip_rows.values()
            if solution.multipliers[0, row] and changes[row]
        ]
        fraction = min([1.0, *(stop_fraction for stop_fraction in stop_fractions if stop_fraction > 0)])
        _apply_impulses(system, state, fraction * solution.accelerations, fraction * solution.multipliers[0])
        if fraction == 1:
            return


def _is_slipping(system: ConstraintSystem, constraint: Constraint, normal_row: int) -> bool:
    speeds = np.abs(system.relative_velocities[0])
    return bool(
        constraint.friction
        and not constraint.is_slip_prevented
        and speeds[normal_row + 1] > EQUALITY_TOLERANCE * speeds.max()
    )


def _solve_impact_response(
    system: ConstraintSystem, rebound_speeds: ReboundSpeeds, slip_rows: dict[Constraint, int]
) -> ConstraintSolution:
    """Return the velocity jumps and impulses if the contacts in `slip_rows` slip throughout the impact."""
    biases = system.relative_velocities.copy()
    # A ball with no friction coefficient rolls without slipping, but bounces without friction.
    frictionless = [
        constraint for constraint, speed in rebound_speeds.items() if speed and constraint.is_slip_prevented
    ]
    sliding = [*slip_rows, *frictionless]
    for constraint, row, _ in system.get_row_ranges():
        biases[0, row] -= rebound_speeds.get(constraint, 0.0)
        if constraint.friction:
            friction_state = FrictionState.SLIPPING if constraint in sliding else FrictionState.STUCK
            system.get_mode(constraint).set_friction_state(friction_state, np.sign(biases[0, row + 1]))
    zero_forces = np.zeros(system.batch.velocities.shape, complex)
    return solve_active_set(system, zero_forces, biases, sliding, is_impact=True)


def _apply_impulses(
    system: ConstraintSystem, state: State, velocity_changes: PlanarArray, impulses: Array
) -> None:
    """Add `velocity_changes` (1, coordinate) to `state`, and record `impulses` (row,) and their work.

    The work of an impulse is its product with the mean of the velocities before and after it.
    """
    mean_velocities = system.relative_velocities[0] + system.apply_jacobian(velocity_changes)[0] / 2
    prescribed_velocities = system.prescribed_velocities[0]
    state.velocities = state.velocities + velocity_changes[0]
    tolerances = CANCELLATION_TOLERANCE * np.abs(impulses * system.row_norms).max() / system.row_norms
    for constraint, first_row, end_row in system.get_row_ranges():
        for row in range(first_row, end_row):
            if abs(impulse := float(impulses[row])) <= tolerances[row]:
                continue
            for wrench in system.rows[row].wrenches:
                vector, torque = (
                    impulse * np.ravel(values)[0] for values in (wrench.vector, wrench.effective_torque)
                )
                state.impulses.append(wrench._replace(vector=vector, arm=0j, torque=torque))
            supplied = impulse * (prescribed_velocities[row] + mean_velocities[row] * constraint.is_driven)
            lost = -impulse * mean_velocities[row] * (not constraint.is_driven)
            state.energy_transfers += [
                (("supplies", constraint.owner), supplied),
                (("losses", "impact"), lost),
            ]
