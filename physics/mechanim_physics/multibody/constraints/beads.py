"""Beads: bodies that slide along a rod and cannot leave it sideways."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.elements import (
    Constraint,
    ConstraintRow,
    ConstraintState,
    FrictionCoefficients,
    FrictionState,
)
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import FORCE_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class BeadState(ConstraintState):
    was_slipping: bool | None = None  # at the last poll

    def poll_slip_events(self, body_name: str) -> Iterator[EventRecord]:
        is_slipping = self.friction_state is FrictionState.SLIPPING
        if self.was_slipping not in (None, is_slipping):
            yield "slip" if is_slipping else "rest", (body_name,)
        self.was_slipping = is_slipping


def compute_projected_offset(
    body: RigidBody, reference: RigidBody, direction: BatchValues, spin: BatchValues, batch: StateBatch
) -> tuple[BatchValues, BatchValues]:
    """Return the offset of `body` from `reference` along `direction` in m, and its bias in m/s².

    `direction` is a unit vector that rotates at `spin` (rad/s).
    """
    offset = dot(direction, batch.get_position(body) - batch.get_position(reference))
    velocity = batch.get_velocity(body) - batch.get_velocity(reference)
    return offset, 2 * spin * dot(1j * direction, velocity) - spin**2 * offset


@dataclass(eq=False)
class BeadConstraint(Constraint[BeadState]):
    """Keeps `bead` on the axis of `rod` until it passes an end, which is a `leave` event."""

    bead: RigidBody
    rod: RigidBody
    half_length: float  # m, of the rod
    friction: FrictionCoefficients | None = None
    is_exit_terminal: bool = False

    def __post_init__(self) -> None:
        self.owner = self.rod.name

    @property
    def body_names(self) -> tuple[str, ...]:
        return self.bead.name, self.rod.name

    def make_state(self) -> BeadState:
        return BeadState()

    def compute_axis(self, batch: StateBatch) -> BatchValues:
        return np.exp(1j * batch.get_angle(self.rod))

    def compute_slip_velocity(self, batch: StateBatch) -> BatchValues:
        """Return the velocity of the bead along the rod in m/s."""
        return dot(self.compute_axis(batch), batch.get_velocity(self.bead) - batch.get_velocity(self.rod))

    def make_wrench_pair(self, batch: StateBatch, kinds: tuple[str, str], force: BatchValues) -> list[Wrench]:
        """Return `force` on the bead and its reaction on the rod, with one of `kinds` each."""
        arm = batch.get_position(self.bead) - batch.get_position(self.rod)
        return [
            make_central_wrench(self.bead, self.rod.name, kinds[0], force),
            Wrench(self.rod.index, self.bead.name, kinds[1], -force, arm),
        ]

    def compute_axial_row(self, batch: StateBatch) -> ConstraintRow:
        axis = self.compute_axis(batch)
        _, bias = compute_projected_offset(self.bead, self.rod, axis, batch.get_spin(self.rod), batch)
        return ConstraintRow(self.make_wrench_pair(batch, ("static_friction", "static_rubbing"), axis), bias)

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        normal = 1j * self.compute_axis(batch)
        gap, bias = compute_projected_offset(self.bead, self.rod, normal, batch.get_spin(self.rod), batch)
        row = ConstraintRow(self.make_wrench_pair(batch, ("normal", "contact"), normal), bias, gap)
        return [row, self.compute_axial_row(batch)] if self.friction else [row]

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        if self.get_state(batch).is_enabled:
            distance = dot(
                self.compute_axis(batch), batch.get_position(self.bead) - batch.get_position(self.rod)
            )
            for end in (-1, 1):
                yield EventGuard(
                    self.half_length - end * distance, context.tolerances.length, self._handle_exit
                )

    def _handle_exit(self, state: State) -> None:
        record = self.get_state(state)
        record.is_enabled = record.is_active = False
        state.events.append(("leave", (self.bead.name,)))
        state.is_terminal |= self.is_exit_terminal

    def poll_events(self, state: State) -> Iterable[EventRecord]:
        return self.get_state(state).poll_slip_events(self.bead.name) if self.friction else ()

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if self.bead.inertia is not None:
            return {}
        return (
            {("angles", self.bead.index): batch.get_angle(self.rod)}
            if self.get_state(batch).is_enabled
            else {}
        )


@dataclass(eq=False)
class LevelBeadFriction(Constraint[BeadState]):
    """The friction of a bead seen from above, where the rod also bears its weight: f ≤ μ √(N² + weight²).

    It is a constraint row while the bead sticks, and an applied force while it slips.
    """

    guide: BeadConstraint
    coefficients: FrictionCoefficients
    weight: float  # N
    rod_force: tuple[CompiledExpression, ...]  # N, the x and y components of the rod's force on the bead

    can_transmit_impulse = False
    is_enforced_initially = False

    def __post_init__(self) -> None:
        self.owner = self.guide.owner
        # The weight gives no impulse, so the law in an impact is f ≤ μ |N|.
        self.guide.impact_substitute = replace(self.guide, friction=self.coefficients)

    @property
    def body_names(self) -> tuple[str, ...]:
        return self.guide.body_names

    def make_state(self) -> BeadState:
        return BeadState()

    def _is_slipping(self, batch: State | StateBatch) -> bool:
        is_on_rod = self.guide.get_state(batch).is_enabled
        return is_on_rod and self.get_state(batch).friction_state is FrictionState.SLIPPING

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        if not self.guide.get_state(state).is_enabled:
            return []
        record = self.get_state(state)
        velocity = float(self.guide.compute_slip_velocity(state.as_batch())[0])
        if abs(velocity) > state.tolerances.speed:
            record.set_friction_state(FrictionState.SLIPPING, math.copysign(1, velocity))
        elif record.breakaway_time != state.time:
            record.friction_state = FrictionState.STUCK
        return [] if self._is_slipping(state) else [self]

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        return [self.guide.compute_axial_row(batch)]

    def _compute_kinetic_force(self, batch: StateBatch) -> BatchValues:
        """Return the friction on the bead in N, along the rod's axis."""
        force_x, force_y = (component(batch) for component in self.rod_force)
        normal_force = dot(1j * self.guide.compute_axis(batch), force_x + 1j * force_y)
        return (
            -self.get_state(batch).slip_sign * self.coefficients.kinetic * np.hypot(normal_force, self.weight)
        )

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        if not self._is_slipping(batch):
            return []
        force = self._compute_kinetic_force(batch) * self.guide.compute_axis(batch)
        return self.guide.make_wrench_pair(batch, ("kinetic_friction", "kinetic_rubbing"), force)

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if not self._is_slipping(batch):
            return {}
        power = -self._compute_kinetic_force(batch) * self.guide.compute_slip_velocity(batch)
        return {("losses", "friction"): power}

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        if self._is_slipping(batch):
            speed = self.get_state(batch).slip_sign * self.guide.compute_slip_velocity(batch)
            yield EventGuard(speed, context.tolerances.speed / 100, self._end_slip)
        elif self in context.multipliers:
            limit = self.coefficients.static * np.hypot(context.multipliers[self.guide][:, 0], self.weight)
            for sign in (-1, 1):
                margin = limit + sign * context.multipliers[self][:, 0]
                yield EventGuard(margin, FORCE_TOLERANCE * limit.max(), partial(self._start_slip, sign))

    def _start_slip(self, slip_sign: float, state: State) -> None:
        self.get_state(state).set_friction_state(FrictionState.SLIPPING, slip_sign, state.time)

    def _end_slip(self, state: State) -> None:
        self.get_state(state).breakaway_time = None

    def poll_events(self, state: State) -> Iterable[EventRecord]:
        return self.get_state(state).poll_slip_events(self.guide.bead.name)
