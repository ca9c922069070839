"""Linear, compression-only and torsion springs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross, dot
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal


@dataclass(eq=False)
class SpringElement[S: Copyable = Any](ForceElement[S]):
    """A linear spring with a parallel damper, between two attachments."""

    owner: str
    attachments: tuple[Attachment, Attachment]
    natural_length: float  # m
    stiffness: float  # N/m
    damping: float = 0.0  # kg/s

    def _decompose_offset(self, offset: BatchValues) -> tuple[BatchValues, BatchValues]:
        """Return the length in m and the unit direction."""
        length = abs(offset)
        return length, offset / length

    def _compute_deformation(self, batch: StateBatch) -> tuple[BatchValues, BatchValues, BatchValues]:
        """Return the stretch in m, its rate in m/s, and the unit direction."""
        start_position, start_velocity, _ = self.attachments[0].compute_kinematics(batch)
        end_position, end_velocity, _ = self.attachments[1].compute_kinematics(batch)
        length, direction = self._decompose_offset(end_position - start_position)
        return length - self.natural_length, dot(direction, end_velocity - start_velocity), direction

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        stretch, rate, direction = self._compute_deformation(batch)
        force = self.stiffness * stretch + self.damping * rate
        return [
            wrench
            for attachment, sign in zip(self.attachments, (1, -1), strict=True)
            for wrench in attachment.make_wrenches(
                self.owner,
                "spring",
                force,
                direction,
                sign,
                attachment.compute_kinematics(batch)[2] if attachment.arm else 0j,
            )
        ]

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return (
            {("losses", "damping"): self.damping * self._compute_deformation(batch)[1] ** 2}
            if self.damping
            else {}
        )

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        stretch, rate, _ = self._compute_deformation(batch)
        return {
            ("stores", self.owner): SpringElement.compute_potential_energy(self, batch),
            ("signals", Signal(self.owner, "stretch", "m")): stretch,
            ("sizes", Signal(self.owner, "force", "N")): self.stiffness * stretch + self.damping * rate,
        }

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        yield EventGuard(
            self._compute_deformation(batch)[0] + 0.99 * self.natural_length,
            context.tolerances.length,
            self._raise_overcompression_error,
        )

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return self.stiffness * self._compute_deformation(batch)[0] ** 2 / 2

    def _raise_overcompression_error(self, state: State) -> None:
        raise InputError.at(
            self.owner,
            f"at {state.time:.3g} s this would be compressed by its whole length, "
            f"{self.natural_length:.3g} m. Make it longer or stiffer.",
        )


@dataclass(eq=False)
class CompressionState(Copyable):
    is_compressed: bool
    was_compressed: bool = False  # at the last poll


@dataclass(eq=False)
class CompressionSpring(SpringElement[CompressionState]):
    """A spring along a fixed `direction`, which acts only while a body compresses it."""

    direction: complex = 1 + 0j
    lateral_tolerance: float = 0.0  # m, the largest distance from its line at which a body meets it
    is_initially_compressed: bool = False

    def make_state(self) -> CompressionState:
        return CompressionState(self.is_initially_compressed)

    def _decompose_offset(self, offset: BatchValues) -> tuple[BatchValues, BatchValues]:
        return dot(self.direction, offset), self.direction

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        return super().compute_wrenches(batch) if self.get_state(batch).is_compressed else []

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return super().compute_powers(batch) if self.get_state(batch).is_compressed else {}

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return super().compute_outputs(batch) if self.get_state(batch).is_compressed else {}

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        stretch, rate, _ = self._compute_deformation(batch)
        if self.get_state(batch).is_compressed:
            yield from super().build_guards(batch, context)
            yield EventGuard(
                -stretch - self.damping / self.stiffness * rate, context.tolerances.length, self._end_contact
            )
        else:
            yield EventGuard(stretch, context.tolerances.length, self._begin_contact, self._is_aligned)

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return super().compute_potential_energy(batch) * (self._compute_deformation(batch)[0] < 0)

    def _is_aligned(self, batch: StateBatch) -> bool:
        offset = (
            self.attachments[1].compute_kinematics(batch)[0]
            - self.attachments[0].compute_kinematics(batch)[0]
        )
        return bool(np.abs(cross(self.direction, offset)).max() <= self.lateral_tolerance)

    def _begin_contact(self, state: State) -> None:
        self.get_state(state).is_compressed = True

    def _end_contact(self, state: State) -> None:
        """Release the body. A damped spring does so while compressed, and its stored energy is then lost."""
        self.get_state(state).is_compressed = False
        if self.damping:
            state.energy_transfers.append(
                (
                    ("losses", "damping"),
                    self.stiffness * float(self._compute_deformation(state.as_batch())[0][0]) ** 2 / 2,
                )
            )

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        if record.is_compressed != record.was_compressed:
            body_names = (
                *(attachment.body.name for attachment in self.attachments if attachment.body),
                self.owner,
            )
            yield "impact" if record.is_compressed else "release", body_names
        record.was_compressed = record.is_compressed


@dataclass(eq=False)
class TorsionSpring(ForceElement):
    """A torsion spring with a parallel damper, between `body` and the ground."""

    owner: str
    body: RigidBody
    rest_angle: float  # rad
    stiffness: float  # N·m/rad
    damping: float = 0.0  # N·m·s/rad

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        torque = -self.stiffness * (
            batch.get_angle(self.body) - self.rest_angle
        ) - self.damping * batch.get_spin(self.body)
        return [Wrench(self.body.index, self.owner, "spring", 0j, torque=torque)]

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return {("losses", "damping"): self.damping * batch.get_spin(self.body) ** 2} if self.damping else {}

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        twist = batch.get_angle(self.body) - self.rest_angle
        return {
            ("stores", self.owner): self.stiffness * twist**2 / 2,
            ("signals", Signal(self.owner, "twist", "rad")): twist,
        }
