"""The initial recoil from walkers: bodies whose `at` on another body is a formula in the time."""

from dataclasses import replace

import numpy as np

from mechanim_physics.multibody.constraints.joints import RevoluteJoint
from mechanim_physics.multibody.constraints.prescribed_motion import (
    MotionDriver,
    MotionProfile,
    make_constant_direction,
)
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.constraint_solver import ActiveSet, ConstraintSystem
from mechanim_physics.multibody.solver.event_resolution import collect_constraints
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.trajectory.array_types import Array


def get_walker_velocities(system: ConstraintSystem) -> Array:
    """Return the velocity in m/s that a walker imposes on each row of `system`, or 0 for other rows."""
    velocities = np.zeros(len(system.rows))
    for constraint, first, end in system.get_row_ranges():
        if isinstance(constraint, RevoluteJoint) and constraint.arm_scale:
            velocities[first:end] = system.prescribed_velocities[0, first:end]
    return velocities


def apply_walker_recoil(model: Model, bodies: list[BodySpec]) -> Model:
    """Return `model` with each walker started by an internal impulse, which conserves momentum.

    Static friction does not slip during that impulse.
    """
    if not any(isinstance(element, RevoluteJoint) and element.arm_scale for element in model.elements):
        return model
    state = model.make_initial_state()
    constraints = [
        constraint
        for constraint in collect_constraints(model, state)
        if constraint.get_state(state).is_active
    ]
    system = ConstraintSystem(model, [*constraints, *map(constrain_velocity, bodies)], state.as_batch())
    biases = -get_walker_velocities(system)[None]
    unilateral_rows = [
        first for constraint, first, _ in system.get_row_ranges() if system.get_mode(constraint).is_unilateral
    ]
    active_rows = np.arange(len(system.rows))
    while True:
        active_set = ActiveSet(active_rows, np.eye(len(system.rows))[:, active_rows], False)
        solution = system.solve_multipliers(active_set, np.zeros_like(system.batch.velocities), biases, None)
        impulses = solution.multipliers[0]
        opening_rows = [
            row for row in unilateral_rows if impulses[row] < -EQUALITY_TOLERANCE * abs(impulses).max()
        ]
        if not opening_rows:
            break
        active_rows = active_rows[active_rows != opening_rows[0]]
    return replace(model, initial_velocities=state.velocities + solution.accelerations[0])


def constrain_velocity(body: BodySpec) -> Constraint:
    """Return a constraint that preserves a nonzero stated velocity or spin, and both for a supported rod."""
    profiles = []
    if body.is_supported or (body.has_velocity and body.velocity):
        profiles += [
            MotionProfile(make_constant_direction(1 + 0j)),
            MotionProfile(make_constant_direction(1j)),
        ]
    if body.is_supported or (body.has_spin and body.spin):
        profiles.append(MotionProfile(None))
    return MotionDriver(body, profiles)
