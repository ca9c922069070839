"""Reduced two-body model of the puck and the stick, and their contact law.

Vectors are complex numbers, x + iy. The stick rotates about its hub: the pivot, or its center if it is free.
A pivot is equivalent to infinite stick mass, so the same formulas cover both cases. In the stick's frame the
hub is at 0 and the stick lies along the imaginary axis.
"""

import cmath
from dataclasses import dataclass
from typing import NamedTuple, Self

from mechanim_physics.numerics.contact import compute_energy_loss, compute_impulse
from mechanim_physics.systems.puck_stick.parameters import PuckStickParameters

# A face is identified by its outward normal in the stick's frame: ±1 are the sides, ±1j the ends.
StickFace = complex


class RelativeState(NamedTuple):
    """State of the puck relative to the hub, with the stick's angle and spin."""

    time: float
    offset: complex  # of the puck from the hub
    velocity: complex  # of the puck relative to the hub
    angle: float
    spin: float
    lost_energy: float  # cumulative, in J

    def advance_time(self, elapsed: float) -> RelativeState:
        time, offset, velocity, angle, spin, lost_energy = self
        return RelativeState(
            time + elapsed, offset + velocity * elapsed, velocity, angle + spin * elapsed, spin, lost_energy
        )

    @property
    def local_position(self) -> complex:
        """The puck's position in the stick's frame."""
        return self.offset * cmath.rect(1, -self.angle)


class PuckContact(NamedTuple):
    gap: float
    gap_rate: float
    closing_acceleration: float  # −d(gap_rate)/dt without a contact force
    normal: complex  # from the stick toward the puck, in the world frame
    lever_arm: float  # of the normal about the hub
    effective_mass: float  # for an impulse along the normal

    @property
    def normal_force(self) -> float:
        """Force in N that prevents penetration during sliding."""
        return self.closing_acceleration * self.effective_mass


@dataclass(frozen=True)
class ReducedModel:
    reduced_mass: float
    recoil_fraction: float  # −(hub's velocity change) ÷ (relative velocity change)
    inertia: float  # of the stick about the hub
    center_offset: float  # from the hub to the stick's center, along the stick
    half_length: float
    clearance: float

    @classmethod
    def from_parameters(cls, parameters: PuckStickParameters) -> Self:
        puck = parameters.puck
        stick = parameters.stick
        center_offset = -(stick.pivot or 0.0)
        is_free = stick.pivot is None
        return cls(
            reduced_mass=puck.mass * stick.mass / (puck.mass + stick.mass) if is_free else puck.mass,
            recoil_fraction=puck.mass / (puck.mass + stick.mass) if is_free else 0.0,
            inertia=stick.mass * (stick.length**2 / 12 + center_offset**2),
            center_offset=center_offset,
            half_length=stick.length / 2,
            clearance=parameters.clearance,
        )

    @property
    def bounding_radius(self) -> float:
        """Maximum distance in m from the hub to the puck's center at which contact is possible."""
        return abs(self.center_offset) + self.half_length + self.clearance

    def find_nearest_face(self, position: complex) -> StickFace:
        axial_position = position.imag - self.center_offset
        if abs(axial_position) > self.half_length:
            return 1j if axial_position > 0 else -1j
        return 1 if position.real > 0 else -1

    def compute_contact(self, state: RelativeState, face: StickFace | None = None) -> PuckContact:
        """Return the contact kinematics on `face`, which defaults to the face nearest the puck."""
        rotation = cmath.rect(1, state.angle)
        position = state.offset / rotation
        local_velocity = state.velocity / rotation - 1j * state.spin * position
        face = face or self.find_nearest_face(position)
        if face.imag:
            axial_position = self.center_offset + face.imag * self.half_length
            distance = abs(position - 1j * axial_position)
            normal = (position - 1j * axial_position) / distance
            curvature = 1 / distance
        else:
            axial_position = position.imag
            distance = position.real * face.real
            normal = face
            curvature = 0.0
        lever_arm = -axial_position * normal.real
        contact_velocity = local_velocity / normal
        # Centrifugal and Coriolis terms of the rotating frame. A rounded end adds a curvature term.
        fictitious_acceleration = (state.spin**2 * position - 2j * state.spin * local_velocity) / normal
        return PuckContact(
            gap=distance - self.clearance,
            gap_rate=contact_velocity.real,
            closing_acceleration=-fictitious_acceleration.real - curvature * contact_velocity.imag**2,
            normal=normal * rotation,
            lever_arm=lever_arm,
            effective_mass=1 / (1 / self.reduced_mass + lever_arm**2 / self.inertia),
        )

    def apply_impact(self, state: RelativeState, contact: PuckContact, restitution: float) -> RelativeState:
        impulse = compute_impulse(contact.gap_rate, contact.effective_mass, restitution)
        return state._replace(
            velocity=state.velocity + impulse * contact.normal / self.reduced_mass,
            spin=state.spin - impulse * contact.lever_arm / self.inertia,
            lost_energy=state.lost_energy
            + compute_energy_loss(contact.gap_rate, contact.effective_mass, restitution),
        )

    def apply_inelastic_impact(self, state: RelativeState) -> RelativeState:
        """Return the state after the bodies merge rigidly, conserving momentum and angular momentum."""
        inertia = self.inertia + self.reduced_mass * abs(state.offset) ** 2
        spin = self.reduced_mass * (state.offset.conjugate() * state.velocity).imag / inertia
        velocity = 1j * spin * state.offset
        # Carnot's theorem: the loss equals the kinetic energy of the velocity changes.
        lost_energy = (self.reduced_mass * abs(state.velocity - velocity) ** 2 + self.inertia * spin**2) / 2
        return state._replace(velocity=velocity, spin=spin, lost_energy=lost_energy)
