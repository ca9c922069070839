"""Two-dimensional Coulomb friction on a level surface seen from above, where the weight is out of plane."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.elements import (
    Constraint,
    ConstraintRow,
    ConstraintState,
    FrictionCoefficients,
)
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import CANCELLATION_TOLERANCE, EQUALITY_TOLERANCE, FORCE_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.numerics.chebyshev import interpolate_node_values
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal


@dataclass(eq=False, kw_only=True)
class PlanarFrictionState(ConstraintState):
    friction_coefficients: FrictionCoefficients
    weight: float  # N
    is_slipping: bool = False
    was_slipping: bool = False  # at the last poll
    slip_direction: complex = 0j  # a unit vector, at the start of the step
    spin_direction: float = 0.0  # the third component of `slip_direction`, for a contact over an area

    @property
    def kinetic_force(self) -> float:
        """The magnitude of the kinetic friction in N, which is 0 unless the contact slips."""
        return (
            self.friction_coefficients.kinetic * self.weight if self.is_enabled and self.is_slipping else 0.0
        )


@dataclass(eq=False)
class PlanarFrictionContact(Constraint[PlanarFrictionState]):
    """Two constraint rows while `body` sticks, and an applied force while it slips."""

    body: RigidBody
    turntable: RigidBody | None  # None for the floor
    owner: str
    friction_coefficients: FrictionCoefficients  # at t = 0
    weight: float  # N, the normal force at t = 0
    belt_speed: float = 0.0  # m/s, of the floor along x
    turntable_radius: float = math.inf  # m

    can_transmit_impulse = False
    is_enforced_initially = False

    @property
    def body_names(self) -> tuple[str, ...]:
        return (self.body.name,)

    def make_state(self) -> PlanarFrictionState:
        return PlanarFrictionState(friction_coefficients=self.friction_coefficients, weight=self.weight)

    def engage_friction(self, coefficients: FrictionCoefficients, added_weight: float, state: State) -> None:
        """Use `coefficients` from now on, and increase the normal force by `added_weight` (N)."""
        record = self.get_state(state)
        record.friction_coefficients = coefficients
        record.weight += added_weight

    def _compute_lever_arm(self, batch: StateBatch) -> BatchValues:
        return batch.get_position(self.body) - batch.get_position(self.turntable) if self.turntable else 0j

    def _compute_slip_velocity(self, batch: StateBatch) -> BatchValues:
        surface_velocity = self.belt_speed
        if turntable := self.turntable:
            rotation_velocity = 1j * batch.get_spin(turntable) * self._compute_lever_arm(batch)
            surface_velocity = batch.get_velocity(turntable) + rotation_velocity
        return batch.get_velocity(self.body) - surface_velocity

    def _make_wrench_pair(self, batch: StateBatch, regime: str, force: BatchValues) -> list[Wrench]:
        """Return `force` on the body, and its reaction on a turntable. `regime` is "static" or "kinetic"."""
        wrenches = [make_central_wrench(self.body, self.owner, f"{regime}_friction", force)]
        if self.turntable:
            arm = self._compute_lever_arm(batch)
            wrenches.append(Wrench(self.turntable.index, self.body.name, f"{regime}_rubbing", -force, arm))
        return wrenches

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        slip_velocity = complex(self._compute_slip_velocity(state.as_batch())[0])
        if abs(slip_velocity) > state.tolerances.speed:
            record.is_slipping = True
            record.slip_direction = slip_velocity / abs(slip_velocity)
        elif record.breakaway_time != state.time:
            if record.is_slipping and record.friction_coefficients.static:
                # Rounding residue would make a joint's centripetal term contradict the static friction rows.
                state.velocities[abs(state.velocities) < state.tolerances.speed] = 0
            record.is_slipping = False
        record.is_slipping |= not record.friction_coefficients.static
        return [self] if record.is_enabled and not record.is_slipping else []

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        centripetal = 0j
        if self.turntable:
            centripetal = -(batch.get_spin(self.turntable) ** 2) * self._compute_lever_arm(batch)
        return [
            ConstraintRow(
                self._make_wrench_pair(batch, "static", axis),
                bias=-dot(axis, centripetal),
                prescribed_velocity=dot(axis, self.belt_speed),
            )
            for axis in (1 + 0j, 1j)
        ]

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        if not (force := self.get_state(batch).kinetic_force):
            return []
        return self._make_wrench_pair(batch, "kinetic", -force * self._decompose_slip_velocity(batch)[0])

    def _decompose_slip_velocity(self, batch: StateBatch) -> tuple[BatchValues, BatchValues]:
        """Return the slip's direction, and its speed in m/s, which is infinite where it is rounding error.

        The direction does not reverse past a stop, so that a step can overshoot the stop smoothly.
        """
        initial_direction = self.get_state(batch).slip_direction
        velocity = self._compute_slip_velocity(batch)
        speed = abs(velocity)
        max_body_speed = abs(batch.get_velocity(self.body)).max()
        is_significant = speed > CANCELLATION_TOLERANCE * max_body_speed + FORCE_TOLERANCE * speed.max()
        direction = velocity / speed * np.sign(dot(initial_direction, velocity))
        return np.where(is_significant, direction, initial_direction), np.where(is_significant, speed, np.inf)

    def compute_stiff_direction(self, batch: StateBatch) -> tuple[RigidBody, BatchValues, BatchValues] | None:
        """Return the direction across the slip, in which velocity decays at force / (mass × slip speed)."""
        record = self.get_state(batch)
        if not record.kinetic_force:
            return None
        direction, speed = self._decompose_slip_velocity(batch)
        is_before_stop = dot(record.slip_direction, self._compute_slip_velocity(batch)) > 0
        return self.body, 1j * direction, record.kinetic_force / self.body.mass / speed * is_before_stop

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if not (wrenches := self.compute_wrenches(batch)):
            return {}
        return {
            ("losses", "friction"): -dot(wrenches[0].vector, self._compute_slip_velocity(batch)),
            ("supplies", self.owner): dot(wrenches[0].vector, self.belt_speed),
        }

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        record = self.get_state(batch)
        return {
            ("signals", Signal(self.body.name, "normal_force", "N")): record.weight * record.is_enabled,
            ("drawing", Signal(self.body.name, "slip", "m/s")): self._compute_slip_velocity(batch),
        }

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        record = self.get_state(state)
        slip_velocity = complex(outputs["drawing", Signal(self.body.name, "slip", "m/s")][-1])
        if record.is_slipping and slip_velocity:
            record.slip_direction = slip_velocity / abs(slip_velocity)

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        record = self.get_state(batch)
        if not (record.is_enabled and record.friction_coefficients.static):
            return
        if record.is_slipping:
            slip_speed = dot(record.slip_direction, self._compute_slip_velocity(batch))
            yield EventGuard(slip_speed, context.tolerances.speed / 100, self._end_slip)
            if math.isfinite(self.turntable_radius):
                radius_ratio = abs(self._compute_lever_arm(batch)) / self.turntable_radius
                yield EventGuard(1 - radius_ratio**2, EQUALITY_TOLERANCE, self._handle_turntable_exit)
        elif self in context.multipliers:
            forces = context.multipliers[self] @ (1, 1j)
            squared_limit = (record.friction_coefficients.static * record.weight) ** 2
            yield EventGuard(
                squared_limit - abs(forces) ** 2,
                FORCE_TOLERANCE * squared_limit,
                partial(self._start_slip, batch.times, forces),
            )

    def _start_slip(self, times: BatchValues, static_forces: BatchValues, state: State) -> None:
        """Start a slip against the static friction, which is `static_forces` at the step's node `times`."""
        record = self.get_state(state)
        step_fraction = (state.time - times[0]) / (times[-1] - times[0])
        force = complex(interpolate_node_values(static_forces, step_fraction))
        record.is_slipping = True
        record.breakaway_time = state.time
        record.slip_direction = -force / abs(force)
        if record.friction_coefficients.kinetic > 0.99 * record.friction_coefficients.static:
            # The slip starts with almost no acceleration, so a small velocity must define its direction.
            slip_speed = 10 * EQUALITY_TOLERANCE * abs(state.velocities[self.body.index])
            state.velocities[self.body.index] += slip_speed * record.slip_direction

    def _end_slip(self, state: State) -> None:
        self.get_state(state).breakaway_time = None

    def _handle_turntable_exit(self, state: State) -> None:
        self.get_state(state).is_enabled = False
        state.events.append(("leave", self.body_names))

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        if record.is_slipping != record.was_slipping:
            yield "slip" if record.is_slipping else "rest", self.body_names
        record.was_slipping = record.is_slipping
