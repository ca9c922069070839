"""Impacts between points, which have no normal of their own: in flight, on a rod, or at a scheduled time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.contact import (
    Contact,
    ContactGeometry,
    ContactKinematics,
    ContactMaterial,
    ContactSide,
)
from mechanim_physics.multibody.constraints.beads import BeadConstraint, compute_projected_offset
from mechanim_physics.multibody.constraints.joints import make_weld_constraints
from mechanim_physics.multibody.elements import Constraint, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Copyable, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, compute_max_magnitude, dot
from mechanim_physics.numerics.chebyshev import MAX_NODE_SPACING


@dataclass(eq=False)
class ParticleGeometryState(Copyable):
    normal: complex  # the unit force on the first body


@dataclass(eq=False)
class ParticleGeometry(ContactGeometry[ParticleGeometryState]):
    """The center of `first` against a point of `second`."""

    first: RigidBody
    second: RigidBody
    coincidence_tolerance: float = 0.0  # m, the distance within which the centers collide
    initial_normal: complex = -1 + 0j
    second_arm: complex | None = None  # m, from the center of `second` to the point, at the impact

    def make_state(self) -> ParticleGeometryState:
        return ParticleGeometryState(self.initial_normal)

    def _compute_relative_motion(self, batch: StateBatch) -> tuple[BatchValues, BatchValues]:
        """Return the position and the velocity of `first` relative to `second`."""
        offset = batch.get_position(self.first) - batch.get_position(self.second)
        return offset, batch.get_velocity(self.first) - batch.get_velocity(self.second)

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        normal = self.get_state(batch).normal
        gap = 0.0 if is_active else dot(normal, self._compute_relative_motion(batch)[0])
        return ContactKinematics(normal, gap, arms=(None, self.second_arm))

    def is_in_range(self, batch: StateBatch) -> bool:
        return bool(abs(self._compute_relative_motion(batch)[0][0]) <= self.coincidence_tolerance)

    def select_touching_feature(self, contact: Contact, state: State) -> bool:
        """Align the normal of approaching particles, in case another event falls just before they meet."""
        offset, velocity = (complex(values[0]) for values in self._compute_relative_motion(state.as_batch()))
        if abs(offset) > self.coincidence_tolerance:
            return False
        is_approaching = dot(offset, velocity) < -state.tolerances.length * abs(velocity)
        if is_approaching and not contact.get_state(state).is_active:
            self.get_state(state).normal = -velocity / abs(velocity)
        return True

    def build_guards(
        self, contact: Contact, batch: StateBatch, context: GuardContext, is_touching: bool
    ) -> Iterator[EventGuard]:
        """Yield a guard for the closest approach, unless the particles stay apart during `batch`."""
        if not contact.get_state(batch).is_active:
            length_tolerance, speed_tolerance = context.tolerances
            offset, velocity = self._compute_relative_motion(batch)
            max_speed, min_distance = compute_max_magnitude(velocity), np.abs(offset).min()
            max_travel = (
                max_speed * MAX_NODE_SPACING * (batch.times[-1] - batch.times[0])
            )  # m, between two nodes
            if min_distance > self.coincidence_tolerance + 2 * max_travel:
                return
            yield EventGuard(
                -dot(offset, velocity),
                length_tolerance * max_speed + speed_tolerance * min_distance,
                partial(self._activate_contact, contact),
                self.is_in_range,
                is_approach_required=True,
            )

    def _activate_contact(self, contact: Contact, state: State) -> None:
        if velocity := complex(self._compute_relative_motion(state.as_batch())[1][0]):
            self.get_state(state).normal = -velocity / abs(velocity)
        contact.get_state(state).is_active = True

    def make_joints(self, state: State) -> Sequence[Constraint]:
        return make_weld_constraints(self.second, self.first, state, should_rotate=False)


@dataclass(eq=False)
class ScheduledImpactState(Copyable):
    # The impact's time in s, and the number of impulses that precede it at that time.
    impact_key: tuple[float, int] | None = None
    joints: Sequence[Constraint] = ()  # which replace the contact once the bodies stick


@dataclass(eq=False)
class ScheduledImpact(ForceElement[ScheduledImpactState]):
    """Enables the contact of an aimed `projectile` for one impact. With no restitution it is a weld."""

    projectile: RigidBody
    target: RigidBody
    arm: complex  # m, from the target's center to the impact point
    normal: complex  # the unit vector along the impulse on the target
    restitution: float

    def __post_init__(self) -> None:
        self.owner = self.projectile.name
        self._contact = Contact(
            ContactSide(self.projectile.name, self.projectile),
            ContactSide(self.target.name, self.target),
            ParticleGeometry(self.projectile, self.target, initial_normal=-self.normal, second_arm=self.arm),
            ContactMaterial(restitution=self.restitution),
            is_initially_active=True,
        )

    def make_state(self) -> ScheduledImpactState:
        return ScheduledImpactState()

    def trigger_impact(self, state: State) -> None:
        record = self.get_state(state)
        state.events.append(("impact", self._contact.body_names))
        record.impact_key = state.time, len(state.impulses)
        if not self.restitution:
            record.joints = make_weld_constraints(
                self.projectile, self.target, state, should_rotate=bool(self.arm)
            )

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        is_due = record.impact_key == (state.time, len(state.impulses))
        return record.joints or [self._contact] * is_due


@dataclass(eq=False)
class BeadGeometry(ContactGeometry):
    """Two beads on one rod, of which `front` is farther from its first end."""

    back: BeadConstraint
    front: BeadConstraint
    min_distance: float  # m, between their centers

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        axis, spin = self.back.compute_axis(batch), batch.get_spin(self.back.rod)
        distance, bias = compute_projected_offset(self.front.bead, self.back.bead, axis, spin, batch)
        return ContactKinematics(-axis, distance - self.min_distance, bias)


class BeadPair(ForceElement):
    """Enables the contact of `geometry` while both beads are on the rod."""

    def __init__(self, geometry: BeadGeometry, restitution: float) -> None:
        self._guides = geometry.back, geometry.front
        back, front = (ContactSide(guide.bead.name, guide.bead) for guide in self._guides)
        material = ContactMaterial(restitution=restitution, is_adhesive=not restitution)
        self._contact = Contact(back, front, geometry, material)
        self._contact.is_enforced_initially = True
        self.owner = front.name

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return [self._contact] * all(guide.get_state(state).is_enabled for guide in self._guides)
