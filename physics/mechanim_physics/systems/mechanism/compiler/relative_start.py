"""The initial velocities of bodies that move relative to another body or a rope."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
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


class RelativeStart(NamedTuple):
    """The condition on one body's initial relative velocity."""

    key: str  # the file key, for error messages
    constraint: Constraint  # whose prescribed velocities are the relative velocity
    # A temporary element of the Model, which holds the body at relative rest until the start.
    rest_constraint: Constraint | None
    count_rows: Callable[[Constraint], int | None]  # of another constraint that hold; None for all
    held_body: BodySpec | None = None  # which keeps its stated velocity even if that is 0


def apply_relative_starts(
    model: Model, starts: Sequence[RelativeStart], velocity_constraints: Sequence[Constraint]
) -> Model:
    """Return `model` with the `starts` imposed by internal impulses, which conserve momentum.

    Other bodies neither slip nor leave their surfaces. `velocity_constraints` preserve stated velocities.
    """
    rest_constraints = [start.rest_constraint for start in starts]
    model = replace(
        model, elements=[element for element in model.elements if element not in rest_constraints]
    )
    state = model.make_initial_state()
    targets = [start.constraint for start in starts]
    axes = [MotionProfile(make_constant_direction(axis)) for axis in (1 + 0j, 1j)]
    constraints = [
        *(item for item in collect_constraints(model, state) if item.get_state(state).is_active),
        *velocity_constraints,
        *(MotionDriver(start.held_body, axes) for start in starts if start.held_body),
        *targets,
    ]
    system = ConstraintSystem(model, list(dict.fromkeys(constraints)), state.as_batch())
    biases = np.zeros((1, len(system.rows)))
    rows: list[int] = []
    for constraint, first, end in system.get_row_ranges():
        if constraint in targets:
            biases[:, first:end] = system.relative_velocities[:, first:end]
        row_count = min(len(range(first, end)[: start.count_rows(constraint)]) for start in starts)
        rows += range(first, first + row_count)
    active_set = ActiveSet(np.array(rows), np.eye(len(system.rows))[:, rows], False)
    changes = system.solve_multipliers(active_set, np.zeros_like(system.batch.velocities), biases, True)
    residuals = (system.apply_jacobian(changes.accelerations) + biases)[0, rows]
    if np.abs(residuals).max() > EQUALITY_TOLERANCE * np.abs(biases).max():
        raise InputError.at(
            starts[0].key,
            "this speed does not fit the other speeds and connections. Remove one of the speeds.",
        )
    return replace(model, initial_velocities=state.velocities + changes.accelerations[0])
