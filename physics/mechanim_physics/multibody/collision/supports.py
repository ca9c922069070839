"""A fixed support under a rod."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.contact import Contact, ContactMaterial
from mechanim_physics.multibody.collision.features import EdgeFeature
from mechanim_physics.multibody.collision.surface_contacts import make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.collision.vertex_geometry import VertexGeometry, make_vertex_contact
from mechanim_physics.multibody.elements import Constraint, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import dot


@dataclass(eq=False)
class RodSupportState(Copyable):
    contact: Contact | None  # None once the rod has slid off
    was_active: bool = True  # at the last poll


@dataclass(eq=False)
class RodSupport(ForceElement[RodSupportState]):
    """A frictionless `point` under `rod`, whose force is perpendicular to the rod.

    Under an end, a point would lose contact at any rotation of the rod. So the end first slides on a narrow
    level top, and the support acts as a point once the end is beyond that top's outer edge.
    """

    owner: str
    rod: RigidBody
    half_length: float  # m, of the rod
    point: complex  # m
    end_arm: complex = 0j  # m, from the rod's center to the supported end, if any, at an angle of 0
    half_width: float = 0.0  # m, of the top under that end

    def __post_init__(self) -> None:
        rod, half_length = self.rod, self.half_length
        self._axis_sign = math.copysign(1, math.cos(rod.angle))
        geometry = VertexGeometry(
            ShapeCollider(self.owner, None, (self.point,)),
            self.point,
            ShapeCollider(rod.name, rod, (complex(-half_length), complex(half_length))),
            [EdgeFeature(0j, complex(-self._axis_sign), -half_length, half_length)],
            EQUALITY_TOLERANCE * half_length,
        )
        material = ContactMaterial(is_supporting=True, is_initially_active=True)
        self._point_contact = make_vertex_contact(geometry, material)
        self._point_contact.is_initially_active = not self.end_arm
        top = SurfaceSegment(self.owner, self.point, 0.0, self.half_width, -self.half_width)
        self._top_contact = make_surface_contact(rod, top, arm=self.end_arm, is_initially_active=True)

    def make_state(self) -> RodSupportState:
        return RodSupportState(self._top_contact if self.end_arm else self._point_contact)

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return filter(None, [self.get_state(state).contact])

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        contact = self.get_state(batch).contact
        is_active = contact and contact.get_state(batch).is_active
        if contact is self._top_contact:
            distance = self._top_contact.geometry.project_onto_segment(batch).distance
            outward_shift = distance * self._axis_sign * np.sign(self.end_arm.real)
            tolerance = context.tolerances.length
            yield EventGuard(self.half_width - outward_shift, tolerance, self._switch_to_point_contact)
            if is_active:
                yield EventGuard(self.half_width + outward_shift, tolerance, self._remove_contact)
        elif is_active:
            axis = np.exp(1j * batch.get_angle(self.rod))
            length_ratio = dot(axis, self.point - batch.get_position(self.rod)) / self.half_length
            yield EventGuard(1 - length_ratio**2, EQUALITY_TOLERANCE, self._remove_contact)

    def _switch_to_point_contact(self, state: State) -> None:
        self.get_state(state).contact = self._point_contact

    def _remove_contact(self, state: State) -> None:
        self.get_state(state).contact = None

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        is_active = bool(record.contact and record.contact.get_state(state).is_active)
        if record.was_active != is_active:
            yield "landing" if is_active else "leave", (self.rod.name, self.owner)
        record.was_active = self._point_contact.get_state(state).was_active = is_active
