"""Base classes of force elements and constraints.

An element is immutable. To give a new kind variables, subclass `Copyable` or `ConstraintState` with a
dataclass, return it from `make_state`, and reach it by `get_state`. The engine then copies it with the State.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.state import Channel, Component, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.forces import Wrench

INERTIAL_KIND = "inertial"  # of a wrench that is a term of the equations of motion, and is not recorded


class ForceElement[S: Copyable = Any](Component[S], Freezable):
    """Anything that acts on bodies or measures them. A subclass overrides only the methods that it needs."""

    owner: str  # the name in error messages, and the source of its forces

    def compute_wrenches(self, batch: StateBatch) -> Iterable[Wrench]:
        """Return the applied forces and torques. A constraint's reactions come from its rows instead."""
        return ()

    def compute_stiff_direction(self, batch: StateBatch) -> tuple[RigidBody, PlanarArray, Array] | None:
        """Return a body, the direction in which its velocity decays quickly, and the decay rate in 1/s."""
        return None

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        """Return the potential energy in J at the positions of `batch`."""
        return 0.0

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        """Return the power in W for each channel of lost or supplied energy."""
        return {}

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        """Return the values to record in the Trajectory, by channel."""
        return {}

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterable[EventGuard]:
        """Return this element's guards for the step whose nodes are `batch`."""
        return ()

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        """Update this element's variables after an event, and return its constraints until the next one."""
        return ()

    def poll_events(self, state: State) -> Iterable[EventRecord]:
        """Return an event for each mode change since the previous call."""
        return ()

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        """Update this element's variables from the `outputs` of an accepted step."""


class ConstraintRow(NamedTuple):
    """One scalar constraint equation, whose multiplier is the magnitude of a named force."""

    wrenches: list[Wrench]  # for a multiplier of 1, so they are the row of the Jacobian
    bias: BatchValues = 0.0  # the second derivative of `gap` at zero accelerations
    gap: BatchValues = 0.0  # the constraint function, which is 0 while the row holds
    # The required value of Jacobian · velocities, as a belt's speed. None accepts the current value.
    prescribed_velocity: BatchValues = 0.0


class FrictionCoefficients(NamedTuple):
    """Coulomb friction coefficients."""

    kinetic: float
    static: float  # infinite for a wheel that cannot slip
    # False where the coefficient is a copy of the other one.
    is_kinetic_explicit: bool = True
    is_static_explicit: bool = True


class FrictionState(Enum):
    STUCK = "stuck"
    AT_LIMIT = "at the limit"  # static friction is saturated, and another constraint prevents slip
    SLIPPING = "slipping"


@dataclass(eq=False)
class ConstraintState(Copyable):
    """The discrete mode of one constraint. The friction fields apply only to one with friction."""

    is_active: bool = True  # whether its rows hold
    is_unilateral: bool = False  # whether its multiplier must be non-negative
    is_enabled: bool = True  # whether it is in the system at all
    multiplier_sign: float = 1.0  # the sign of a bilateral constraint's normal multiplier
    friction_state: FrictionState = FrictionState.STUCK
    slip_sign: float = 1.0  # the sign of the slip velocity along the tangent
    breakaway_time: float | None = None  # s, when static friction was last exceeded
    last_impact_time: float | None = None  # s

    def set_friction_state(
        self, friction_state: FrictionState, slip_sign: float = 0.0, breakaway_time: float | None = None
    ) -> None:
        """Set `friction_state`. A `slip_sign` of 0 or a `breakaway_time` of None keeps the old value."""
        self.friction_state = friction_state
        self.slip_sign = slip_sign or self.slip_sign
        if breakaway_time is not None:
            self.breakaway_time = breakaway_time

    def compute_friction_ratio(self, friction: FrictionCoefficients) -> float:
        """Return the tangential multiplier divided by the normal one, for a contact that is not stuck."""
        coefficient = friction.kinetic if self.friction_state is FrictionState.SLIPPING else friction.static
        return -self.slip_sign * coefficient * self.multiplier_sign if coefficient < math.inf else 0.0


class Constraint[S: ConstraintState = ConstraintState](ForceElement[S]):
    """Equations that Lagrange multipliers enforce. With friction, the rows are the normal and the tangent."""

    friction: FrictionCoefficients | None = None
    restitution: float = 0.0
    is_between_bodies: bool = False  # such constraints' impacts are resolved one at a time
    is_driven: bool = False  # whether its work counts as supplied energy
    can_transmit_impulse: bool = True
    impact_substitute: Constraint | None = None  # which takes the impulses, if its friction law differs
    is_enforced_initially: bool = True  # whether unspecified initial velocities must satisfy it
    exclusion_group: object = None  # at most one constraint of a group is active
    impact_group: object = None  # the simultaneous impacts of one group are resolved together
    force_index: int = 0  # distinguishes forces with the same body, source and kind
    channels: Sequence[Channel] = ()  # that record its first multiplier

    @property
    def body_names(self) -> tuple[str, ...]:
        return ()

    @property
    def is_slip_prevented(self) -> bool:
        """Whether its static friction is unlimited, as for a wheel that must roll."""
        return self.friction is not None and self.friction.static == math.inf

    def make_state(self) -> S:
        return ConstraintState()  # type: ignore[return-value]  # a subclass that narrows S overrides this

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        """Return the constraint equations at the times of `batch`."""
        raise NotImplementedError

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return [self] if self.get_state(state).is_enabled else []

    def is_in_contact_range(self, batch: StateBatch) -> bool:
        """Return whether a zero gap means contact. Beyond the end of a surface it does not."""
        return True

    def activate_contact(self, state: State) -> None:
        """Activate this unilateral constraint, whose gap has reached zero."""
        self.get_state(state).is_active = True
        if state.is_repeated:
            state.chattering_contacts.add(self)

    def handle_impact(self, state: State) -> None:
        """Record events or change mode just before an impulse acts on this constraint."""
