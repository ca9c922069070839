"""Bodies on chains of segments: their contacts with a segment and each other, and transitions at its ends."""

import cmath
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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
from mechanim_physics.multibody.collision.surface_segments import SegmentProjection, SurfaceSegment
from mechanim_physics.multibody.constraints.joints import RevoluteJoint, compute_arm_kinematics
from mechanim_physics.multibody.elements import (
    Constraint,
    ConstraintRow,
    ForceElement,
    FrictionCoefficients,
    FrictionState,
)
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.trajectory import Signal


@dataclass(eq=False)
class SegmentGeometry(ContactGeometry):
    """A point or circle of `body` against `segment`. A segment of zero length is a whole circle."""

    body: RigidBody
    segment: SurfaceSegment
    clearance: float = 0.0  # m, from the surface to the center, or to the end of `arm`
    arm: complex = 0j  # m, from the center to the contact point, at an angle of 0
    tracker: SurfaceContactTracker | None = None  # which selects among the segments that `body` can touch

    is_surface = True

    @property
    def constant_normal(self) -> complex | None:
        return None if self.arm or self.segment.curvature else 1j * self.segment.tangent

    def project_onto_segment(self, batch: StateBatch) -> SegmentProjection:
        """Return the projection of the body's center, or of the end of `arm`."""
        point = batch.get_position(self.body)
        if self.arm:
            point = point + self.arm * np.exp(1j * batch.get_angle(self.body))
        carrier = self.segment.carrier
        return self.segment.project_point(point - batch.get_position(carrier) if carrier else point)

    def compute_relative_velocity(self, batch: StateBatch) -> BatchValues:
        """Return the velocity of the body's center relative to the segment, in m/s."""
        velocity = batch.get_velocity(self.body)
        return velocity - batch.get_velocity(self.segment.carrier) if self.segment.carrier else velocity

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        _, height, tangent, curvature = self.project_onto_segment(batch)
        normal = 1j * tangent
        arm, bias, slip_bias = None, 0.0, 0.0
        if self.arm:
            arm, centripetal = compute_arm_kinematics(self.body, self.arm, batch)
            bias, slip_bias = dot(normal, centripetal), dot(tangent, centripetal)
        if self.segment.curvature:
            velocity = self.compute_relative_velocity(batch)
            if arm is not None:
                velocity = velocity + 1j * batch.get_spin(self.body) * arm
            bias = bias - curvature * dot(tangent, velocity) ** 2
        return ContactKinematics(normal, height - self.clearance, bias, slip_bias, (arm, None))

    def is_in_range(self, batch: StateBatch) -> bool:
        segment = self.segment
        if segment.start_distance == segment.end_distance:
            return True
        tolerance, exited_end = 0.0, None
        if self.tracker:
            record = self.tracker.get_state(batch)
            tolerance, exited_end = record.length_tolerance, record.exited_ends.get(segment)
        distance = float(np.ravel(self.project_onto_segment(batch).distance)[0])
        return all(
            end * (distance - segment.get_end_distance(end))
            <= (-tolerance if end == exited_end else tolerance)
            for end in (-1, 1)
        )

    def get_landing_event_name(self, state: State) -> str:
        return "landing" if self.tracker and self.tracker.get_state(state).was_airborne else ""


type SurfaceContact = Contact[SegmentGeometry]


def make_surface_contact(
    body: RigidBody,
    segment: SurfaceSegment,
    friction: FrictionCoefficients | None = None,
    clearance: float = 0.0,
    arm: complex = 0j,
    rolling_radius: float = 0.0,
    is_supporting: bool = True,
    is_initially_active: bool = False,
    ends_flight: bool = False,
) -> SurfaceContact:
    """Return the contact of `body` with `segment`. `is_supporting` is False for a wall or a ceiling."""
    return Contact(
        ContactSide(body.name, body, clearance, rolling_radius, is_supporting),
        ContactSide(segment.source, segment.carrier),
        SegmentGeometry(body, segment, clearance, arm),
        ContactMaterial(
            friction,
            segment.restitution,
            is_supporting,
            ends_flight=ends_flight,
            belt_speed=segment.belt_speed,
        ),
        is_initially_active,
    )


def _is_foot(first: SurfaceSegment, second: SurfaceSegment) -> bool:
    """Return whether two joined segments belong to different parts, or exactly one of them is level."""
    levels = {
        not segment.curvature and abs(segment.tangent.imag) < EQUALITY_TOLERANCE
        for segment in (first, second)
    }
    return first.source != second.source or len(levels) > 1


@dataclass(eq=False)
class SurfaceTrackerState(Copyable):
    slope: float  # rad, of the current or last surface, continuous through a loop
    active_contact: SurfaceContact | None = None
    last_segment: SurfaceSegment | None = None  # of `active_contact`, or of the last contact while airborne
    length_tolerance: float = 0.0  # m, at the ends of segments
    # By segment, the end (−1 or 1) over which the body left it.
    exited_ends: dict[SurfaceSegment, int] = field(default_factory=dict)
    has_zero_spin: bool = False  # at the last event
    was_airborne: bool = True  # at the last poll
    was_slipping: bool | None = None  # at the last poll; None without a contact that has friction


class SurfaceContactTracker(ForceElement[SurfaceTrackerState]):
    """The `contacts` of one body or rod end, of which at most one is active.

    `initial_slope` is in rad. If `has_load`, a concave corner would tip the load, and ends the run.
    """

    def __init__(
        self, contacts: Sequence[SurfaceContact], initial_slope: float = 0.0, has_load: bool = False
    ) -> None:
        self.body = contacts[0].geometry.body
        self.owner = self.body.name
        self.contacts = {contact.geometry.segment: contact for contact in contacts}
        self._initial_slope = initial_slope
        self._has_load = has_load
        self.corner_contacts: Sequence[Constraint] = ()  # on which the body is not airborne either
        self.reports_foot = False  # whether a transition at the foot of a slope is a named event
        self._is_off_center = bool(contacts[0].geometry.arm)
        for contact in contacts:
            contact.exclusion_group = contact.geometry.tracker = self

    def make_state(self) -> SurfaceTrackerState:
        return SurfaceTrackerState(self._initial_slope)

    def get_active_contact(self, state: State | StateBatch) -> SurfaceContact | None:
        return self.get_state(state).active_contact

    def get_active_segment(self, state: State | StateBatch) -> SurfaceSegment | None:
        record = self.get_state(state)
        return record.last_segment if record.active_contact else None

    def get_chain_index(self, state: State) -> int | None:
        """Return the index of the chain of segments that supports the body, or None if it is airborne."""
        segment = self.get_active_segment(state)
        return segment.chain_index if segment else None

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        record.active_contact = None
        record.length_tolerance = 100 * state.tolerances.length
        angle_index = self.body.angle_index
        spin = 0.0 if angle_index is None else float(state.velocities[angle_index].real)
        record.has_zero_spin = abs(self.body.characteristic_length * spin) <= state.tolerances.speed
        for segment, contact in self.contacts.items():
            mode = contact.get_state(state)
            if mode.is_active and record.active_contact is None:
                record.active_contact, record.last_segment = contact, segment
                mode.is_unilateral = not segment.is_bilateral
            else:
                mode.is_active, mode.is_unilateral, mode.multiplier_sign = False, True, 1.0
        return [record.active_contact] if record.active_contact else self.contacts.values()

    def compute_tangent(self, batch: StateBatch) -> BatchValues:
        """Return the unit tangent of the current surface, or of the last one while airborne."""
        record = self.get_state(batch)
        if record.active_contact is None:
            return cmath.exp(1j * record.slope)
        geometry = record.active_contact.geometry
        segment = geometry.segment
        return geometry.project_onto_segment(batch).tangent if segment.curvature else segment.tangent

    def compute_arc_length(self, batch: StateBatch) -> BatchValues:
        """Return the position in m along the chain of the active contact."""
        contact = self.get_active_contact(batch)
        assert contact is not None
        return contact.geometry.segment.arc_length + contact.geometry.project_onto_segment(batch).distance

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        if contact := self.get_active_contact(batch):
            segment = contact.geometry.segment
            ends = [end for end in (-1, 1) if math.isfinite(segment.get_end_distance(end))]
            distance = contact.geometry.project_onto_segment(batch).distance if ends else 0.0
            for end in ends:
                remaining = end * (segment.compute_travel_limit(end, contact.geometry.clearance) - distance)
                yield EventGuard(
                    remaining, context.tolerances.length, partial(self._handle_segment_exit, contact, end)
                )

    def report_foot(self, state: State) -> None:
        if self.reports_foot:
            state.events.append(("foot", (self.body.name,)))

    def _handle_segment_exit(self, contact: SurfaceContact, end: int, state: State) -> None:
        """Move the body onto the neighbor at `end` (−1 or 1), release it, or end the run."""
        segment = contact.geometry.segment
        neighbor = segment.neighbors.get(end)
        corner_angle = segment.compute_corner_angle(end) if neighbor else 0.0
        state.has_unnamed_event |= not neighbor or bool(corner_angle) or not neighbor.curvature
        is_wedge_foot = segment.carrier and end in segment.terminal_ends and end * segment.tangent.imag < 0
        if is_wedge_foot or (neighbor and corner_angle >= 0 and _is_foot(segment, neighbor)):
            self.report_foot(state)
        if end in segment.terminal_ends or (self._has_load and corner_angle > 0):
            state.is_terminal = True
            return
        contact.get_state(state).is_active = False
        next_contact = self.contacts.get(neighbor) if neighbor else None
        if next_contact is None or corner_angle < 0:
            self.get_state(state).exited_ends[segment] = end
            return
        next_contact.get_state(state).is_active = True
        if corner_angle:  # a concave corner rotates the velocity and preserves the speed
            change = complex(state.velocities[self.body.index]) * (cmath.exp(1j * end * corner_angle) - 1)
            state.apply_velocity_change(self.body, next_contact.owner, "normal", change)

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if self._is_off_center:
            return {}
        outputs: dict[Channel, BatchValues] = {}
        record = self.get_state(batch)
        slope = record.slope
        if contact := record.active_contact:
            segment = contact.geometry.segment
            projection = contact.geometry.project_onto_segment(batch)
            heading = segment.compute_heading(projection.distance)
            slope = heading + math.tau * round((record.slope - np.ravel(heading)[0]) / math.tau)
            outputs["drawing", Signal(self.owner, "chain", "")] = segment.chain_index + 1
            outputs["drawing", Signal(self.owner, "station", "m")] = segment.arc_length + projection.distance
            if self.body.inertia is None and segment.curvature:
                speed = dot(projection.tangent, contact.geometry.compute_relative_velocity(batch))
                outputs["spins", self.body.index] = projection.curvature * speed
        if self.body.inertia is None:
            outputs["angles", self.body.index] = slope
        outputs["drawing", Signal(self.owner, "slope", "rad")] = slope
        return outputs

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        slopes = outputs.get(("drawing", Signal(self.owner, "slope", "rad")), 0.0)
        self.get_state(state).slope = float(np.ravel(slopes)[-1])

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        contact = record.active_contact
        body_names = (self.body.name,)
        is_slipping = None
        if contact and contact.friction:
            is_slipping = contact.get_state(state).friction_state is FrictionState.SLIPPING
        is_airborne = not (
            contact or any(corner.get_state(state).is_active for corner in self.corner_contacts)
        )
        if record.was_airborne != is_airborne:
            yield "landing" if record.was_airborne else "leave", body_names
        elif is_slipping and record.was_slipping is False:
            yield "slip", body_names
        elif is_slipping is False and record.was_slipping:
            yield "rest" if record.has_zero_spin or self._is_off_center else "roll", body_names
        record.was_airborne = is_airborne
        record.was_slipping = is_slipping


@dataclass(eq=False)
class ArcLengthGeometry(ContactGeometry):
    """Two bodies on one chain, of which that of `left` has the smaller arc length."""

    left: SurfaceContactTracker
    right: SurfaceContactTracker
    contact_distance: float  # m, the arc length between their positions when they touch

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        left, right = self.left, self.right
        gap = 0.0
        if not is_active:
            gap = right.compute_arc_length(batch) - left.compute_arc_length(batch) - self.contact_distance
        return ContactKinematics(
            -left.compute_tangent(batch), gap, second_normal=right.compute_tangent(batch)
        )

    def compute_joint_rows(self, joints: Sequence[Constraint], batch: StateBatch) -> list[ConstraintRow]:
        """Return rows that keep the bodies' offset, if at least one has left the surface."""
        if self.left.get_active_contact(batch) and self.right.get_active_contact(batch):
            return []
        joint = RevoluteJoint(self.right.body, self.left.body, kind="contact")
        return [row._replace(gap=0.0) for row in joint.compute_rows(batch)]


def make_arc_length_contact(
    left: SurfaceContactTracker,
    right: SurfaceContactTracker,
    contact_distance: float,
    material: ContactMaterial,
    is_initially_attached: bool = False,
) -> Contact:
    """Return the contact between the bodies of `left` and `right`, at `contact_distance` (m)."""
    return Contact(
        ContactSide(left.owner, left.body),
        ContactSide(right.owner, right.body),
        ArcLengthGeometry(left, right, contact_distance),
        material,
        is_initially_attached=is_initially_attached,
    )
