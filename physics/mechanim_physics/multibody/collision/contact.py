"""The unilateral contact, whose geometry is a parameter.

| Geometry            | Gap                                                     |
|---------------------|---------------------------------------------------------|
| `VertexGeometry`    | From a rounded vertex to the edges and arcs of a shape  |
| `SegmentGeometry`   | From a rounded point to one line or arc of a surface    |
| `ArcLengthGeometry` | Between two bodies, along the chain that supports both  |
| `ParticleGeometry`  | Between two points, along their velocity of approach    |
| `BeadGeometry`      | Between two beads, along their rod                      |
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import (
    Constraint,
    ConstraintRow,
    ConstraintState,
    FrictionCoefficients,
)
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.state import Component, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross
from mechanim_physics.trajectory.forces import Wrench

NO_SLIP_FRICTION = FrictionCoefficients(math.inf, math.inf)


class ContactMaterial(NamedTuple):
    """The behavior of the contacts between two solids."""

    friction: FrictionCoefficients | None = None
    restitution: float = 0.0
    # Whether one solid carries the other. If so, the forces are `normal` and `friction`, and an impact
    # is a `landing`. If not, they are `contact` and `rubbing`, and it is an `impact`.
    is_supporting: bool = False
    is_adhesive: bool = False  # whether an impact joins the two bodies
    is_initially_active: bool = False  # whether contacts that touch at t = 0 constrain initial velocities
    has_only_sides: bool = False  # whether to omit the top and the base, where a surface contact applies
    starts_joined: bool = False  # whether the solids may overlap until they have first separated
    is_airborne_only: bool = False  # whether a body that slides on any surface is exempt
    extends_surface: bool = False  # whether the body is not airborne for its SurfaceContactTracker
    reports_mode_changes: bool = True  # whether the collision layer records `leave`, `slip` and `roll`
    ends_flight: bool = False  # whether contact is a `landing`, which ends the run if `restitution` is 0
    error_message: str = ""  # if given, a contact is an InputError with this text
    belt_speed: float = 0.0  # m/s, of a fixed surface along its tangent
    supported_name: str = ""  # of the collider that is carried; by default, the one that starts higher


class ContactSide(NamedTuple):
    """One of the two solids of a contact."""

    name: str  # of the part, which is the source of the force on the other solid
    body: RigidBody | None  # None for the world
    radius: float = 0.0  # m, from the end of the geometry's arm to the contact point
    rolling_radius: float = 0.0  # m, the lever arm of friction about the end of that arm
    is_supported: bool = False  # whether the other solid carries this one


class ContactKinematics(NamedTuple):
    """The geometry of a contact at the times of a batch."""

    normal: BatchValues  # the unit normal force on the first solid
    gap: BatchValues  # m
    bias: BatchValues = 0.0  # m/s², the gap's second derivative at zero accelerations
    slip_bias: BatchValues = 0.0  # m/s², the slip velocity's derivative at zero accelerations
    # m, from each body's center to the center of its rounding; None where the two coincide
    arms: tuple[BatchValues, BatchValues] = (None, None)
    second_normal: BatchValues = None  # the unit normal force on the second solid, if it is not −`normal`


@dataclass(eq=False)
class ContactState(ConstraintState):
    was_active: bool = False  # at the last poll
    is_attached: bool = False  # whether the bodies have stuck together
    joints: Sequence[Constraint] = ()  # whose rows replace the contact's once it is attached


class ContactGeometry[S: Copyable = Any](Component[S], Freezable):
    """The features that touch in a Contact. A subclass overrides only the methods that it needs."""

    is_surface: bool = False  # whether the second solid is a surface, which the events do not name

    @property
    def constant_normal(self) -> complex | None:
        """The normal, if it does not vary and both arms are None."""
        return None

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        raise NotImplementedError

    def is_in_range(self, batch: StateBatch) -> bool:
        """Return whether a zero gap means contact. Beyond the end of a feature it does not."""
        return True

    def select_touching_feature(self, contact: Contact, state: State) -> bool:
        """Prepare `contact` for the collision layer's next mode, and return whether the solids touch."""
        return True

    def build_guards(
        self, contact: Contact, batch: StateBatch, context: GuardContext, is_touching: bool
    ) -> Iterator[EventGuard]:
        """Yield the collision layer's guards. If `is_touching`, the engine guards the gap of `contact`."""
        yield from ()

    def get_landing_event_name(self, state: State) -> str:
        """Return the event for an impact that closes a supporting contact, or "" for none."""
        return "landing"

    def make_joints(self, state: State) -> Sequence[Constraint]:
        """Return the constraints that keep the bodies together, or none if the normal row does."""
        return ()

    def compute_joint_rows(self, joints: Sequence[Constraint], batch: StateBatch) -> list[ConstraintRow]:
        """Return the rows that replace the normal row of an attached contact, if any."""
        return [row for joint in joints for row in joint.compute_rows(batch)]


@dataclass(eq=False)
class Contact[G: ContactGeometry = Any](Constraint[ContactState]):
    """The normal force, friction, restitution and adhesion between `first` and `second`."""

    first: ContactSide
    second: ContactSide
    geometry: G
    material: ContactMaterial
    is_initially_active: bool = False
    is_initially_attached: bool = False

    def __post_init__(self) -> None:
        material = self.material
        self._constant_wrenches: tuple[list[Wrench], list[Wrench]] | None = None
        self.owner = self.second.name if self.first.body else self.first.name
        self.restitution = material.restitution
        self.friction = material.friction if material.friction and material.friction.static else None
        self.is_between_bodies = len(self.body_names) > 1 and not material.is_supporting
        self.is_enforced_initially = (
            self.geometry.is_surface or material.is_initially_active or self.is_initially_attached
        )

    @property
    def body_names(self) -> tuple[str, ...]:
        sides = (self.first,) if self.geometry.is_surface else (self.first, self.second)
        return tuple(side.body.name for side in sides if side.body)

    def make_state(self) -> ContactState:
        return ContactState(
            is_active=self.is_initially_active or self.is_initially_attached,
            is_unilateral=not self.is_initially_attached,
            is_attached=self.is_initially_attached,
        )

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        record = self.get_state(batch)
        if record.is_attached and (rows := self.geometry.compute_joint_rows(record.joints, batch)):
            return rows
        kinematics = self.geometry.compute_kinematics(batch, record.is_active)
        normal_wrenches, friction_wrenches = self._constant_wrenches or self._make_wrenches(kinematics)
        row = ConstraintRow(normal_wrenches, kinematics.bias, kinematics.gap)
        if not self.friction:
            return [row]
        return [row, ConstraintRow(friction_wrenches, kinematics.slip_bias, 0.0, self.material.belt_speed)]

    def freeze(self) -> None:
        """Precompute constant wrenches, which need the indices that the Model has just assigned."""
        if not self._is_frozen and (normal := self.geometry.constant_normal) is not None:
            self._constant_wrenches = self._make_wrenches(ContactKinematics(normal, 0.0))
        super().freeze()

    def _make_wrenches(self, kinematics: ContactKinematics) -> tuple[list[Wrench], list[Wrench]]:
        """Return the wrenches of a unit normal force, and those of a unit friction force."""
        normal_wrenches, friction_wrenches = [], []
        second_normal = -kinematics.normal if kinematics.second_normal is None else kinematics.second_normal
        for side, source, normal, arm in (
            (self.first, self.second.name, kinematics.normal, kinematics.arms[0]),
            (self.second, self.first.name, second_normal, kinematics.arms[1]),
        ):
            if side.body is None:
                continue
            point = 0j if arm is None else arm
            if side.radius:
                point = point - side.radius * normal
            kinds = ("normal", "static_friction") if side.is_supported else ("contact", "static_rubbing")
            torque = 0.0 if arm is None else cross(arm, normal)
            normal_wrenches.append(Wrench(side.body.index, source, kinds[0], normal, point, torque))
            if self.friction:
                tangent = -1j * normal
                torque = side.rolling_radius + (0.0 if arm is None else cross(arm, tangent))
                friction_wrenches.append(Wrench(side.body.index, source, kinds[1], tangent, point, torque))
        return normal_wrenches, friction_wrenches

    def is_in_contact_range(self, batch: StateBatch) -> bool:
        return self.geometry.is_in_range(batch)

    def activate_contact(self, state: State) -> None:
        if message := self.material.error_message:
            raise InputError.at("", f"at {state.time:.3g} s {message}")
        if self.material.ends_flight:
            state.events.append(("landing", (*self.body_names, self.owner)))
            state.is_terminal = not self.restitution
        super().activate_contact(state)

    def handle_impact(self, state: State) -> None:
        record = self.get_state(state)
        if self.material.is_supporting:
            if not record.was_active and (name := self.geometry.get_landing_event_name(state)):
                state.events.append((name, self.body_names))
        elif not record.is_attached:
            state.events.append(("impact", self.body_names))
            if self.material.is_adhesive:
                record.is_attached, record.is_unilateral = True, False
                record.joints = self.geometry.make_joints(state)

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        """Record `leave` for a contact that is itself an element of the model, as one with a wall is."""
        record = self.get_state(state)
        if record.was_active and not record.is_active:
            yield "leave", self.body_names
        record.was_active = record.is_active
