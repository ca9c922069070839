"""Explosions, which join bodies until an impulse separates them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSystem
from mechanim_physics.multibody.solver.event_resolution import (
    collect_constraints,
    select_touching_constraints,
)
from mechanim_physics.multibody.solver.impacts import (
    apply_impact,
    compute_impact_energy,
    select_impact_constraints,
)
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import CANCELLATION_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues

_MAX_ITERATIONS = 40


@dataclass(eq=False)
class ExplosionState(ConstraintState):
    has_exploded: bool = False


@dataclass(eq=False)
class ExplosionConstraint(Constraint[ExplosionState]):
    """Holds `bodies` by `joints` until `apply_explosion`. Its own row exists only during that impulse."""

    owner: str
    bodies: Sequence[RigidBody]
    joints: Sequence[Constraint]
    direction_function: Callable[[StateBatch], BatchValues]  # of the impulse on the second body
    energy: float | None  # J, which it releases; None to impose `velocities`
    velocities: Sequence[complex]  # m/s, of each body but the last, afterward
    get_model: Callable[[], Model]  # returns the Model that holds this element

    is_driven = True

    @property
    def body_names(self) -> tuple[str, ...]:
        return tuple(body.name for body in self.bodies)

    def make_state(self) -> ExplosionState:
        return ExplosionState()

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return () if self.get_state(state).has_exploded else self.joints

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        direction = self.direction_function(batch)
        wrenches = [
            make_central_wrench(body, self.owner, "contact", vector)
            for body, vector in zip(self.bodies, (-direction, direction), strict=True)
        ]
        return [ConstraintRow(wrenches)]

    def apply_explosion(self, state: State) -> None:
        self.get_state(state).has_exploded = True
        state.events.append(("burst", (*self.body_names, self.owner)))
        if self.energy is None:
            self._set_velocities(state)
        elif self.energy:
            self._release_energy(self.energy, state)

    def _release_energy(self, energy: float, state: State) -> None:
        """Separate the bodies at the speed that takes `energy` (J), with all other constraints in force."""
        model = self.get_model()
        touching = select_touching_constraints(collect_constraints(model, state), state)
        system = ConstraintSystem(model, touching, state.as_batch())
        constraints = [*select_impact_constraints(system, state.tolerances.speed), self]
        speed = 1.0
        # The energy is proportional to speed², except that sliding friction changes the effective mass.
        for _ in range(_MAX_ITERATIONS):
            try:
                work = compute_impact_energy(
                    model, constraints, state, {self: speed}, ("supplies", self.owner)
                )
            except InputError:
                names = join_names(self.body_names)
                raise InputError.at(
                    self.owner, f"its ends, {names}, are held so that they cannot separate."
                ) from None
            if math.isclose(work, energy, rel_tol=CANCELLATION_TOLERANCE):
                break
            speed *= math.sqrt(energy / work) if work > 0 else 4
        apply_impact(model, constraints, state, {self: speed})

    def _set_velocities(self, state: State) -> None:
        """Impose `velocities`, and give the last body the velocity that conserves momentum."""
        masses = np.array([body.mass for body in self.bodies])
        old_velocities = state.velocities[[body.index for body in self.bodies]]
        changes = np.array(self.velocities) - old_velocities[:-1]
        changes = np.append(changes, -(masses[:-1] @ changes) / masses[-1])
        for body, change in zip(self.bodies, changes.tolist(), strict=True):
            state.apply_velocity_change(body, self.owner, "contact", change)
        energy = masses @ (np.abs(old_velocities + changes) ** 2 - np.abs(old_velocities) ** 2) / 2
        state.energy_transfers.append((("supplies", self.owner), float(energy)))
