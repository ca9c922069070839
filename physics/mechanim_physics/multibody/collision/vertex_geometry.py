"""The geometry of a contact between one vertex of a collider and any feature of another collider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.contact import (
    Contact,
    ContactGeometry,
    ContactKinematics,
    ContactMaterial,
    ContactSide,
)
from mechanim_physics.multibody.collision.features import ArcFeature, BodyFrame, Feature
from mechanim_physics.multibody.constraints.joints import RevoluteJoint, make_weld_constraints
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Copyable, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot


@dataclass(eq=False)
class VertexGeometryState(Copyable):
    feature: Feature | None  # that the vertex touches, or touched last
    exited_feature: Feature | None = None  # over whose end the vertex has just passed


@dataclass(eq=False)
class VertexGeometry(ContactGeometry[VertexGeometryState]):
    """`vertex` of `collider` against one of `features` of `other`.

    The current feature is a variable, so the friction state persists from an edge onto a corner.
    """

    collider: ShapeCollider
    vertex: complex  # m, in the frame of `collider`
    other: ShapeCollider
    features: Sequence[Feature]  # of `other`, in order along its boundary
    length_tolerance: float  # m
    extends_surface: bool = False  # as in ContactMaterial

    def __post_init__(self) -> None:
        self._radius = self.collider.radius + self.other.radius
        # A sharp vertex cannot touch a sharp corner.
        self._solid_features = [
            feature
            for feature in self.features
            if not isinstance(feature, ArcFeature) or self._radius or feature.arc_radius
        ]

    def make_state(self) -> VertexGeometryState:
        return VertexGeometryState(self.features[0] if len(self.features) == 1 else None)

    def _locate_vertex(self, batch: StateBatch) -> tuple[BodyFrame, BatchValues]:
        """Return the frame of `other`, and the position of the vertex in m."""
        return self.other.get_frame(batch), self.collider.compute_point(batch, self.vertex)

    def _get_feature(self, batch: StateBatch) -> Feature:
        feature = self.get_state(batch).feature
        assert feature is not None
        return feature

    def compute_point_and_normal(self, batch: StateBatch) -> tuple[BatchValues, BatchValues]:
        """Return the contact point in m, and the unit normal force on `collider`."""
        other_frame, vertex = self._locate_vertex(batch)
        normal = self._get_feature(batch).compute_normal(other_frame, vertex)
        return vertex - self.collider.radius * normal, normal

    def compute_kinematics(self, batch: StateBatch, is_active: bool) -> ContactKinematics:
        feature = self._get_feature(batch)
        frame, other_frame = self.collider.get_frame(batch), self.other.get_frame(batch)
        motion = frame.compute_point_motion(self.vertex)
        normal = feature.compute_normal(other_frame, motion.position)
        # The tangent's rotation adds a term in the gap's rate, which is 0 while the contact holds.
        acceleration = motion.centripetal_acceleration - 1j * other_frame.spin * (
            motion.velocity - other_frame.velocity
        )
        return ContactKinematics(
            normal,
            feature.compute_gap(other_frame, motion.position, self._radius),
            feature.compute_bias(other_frame, motion),
            dot(-1j * normal, acceleration),
            (
                motion.position - frame.position if self.collider.can_rotate else None,
                motion.position - self._radius * normal - other_frame.position
                if self.other.can_rotate
                else None,
            ),
        )

    def is_in_range(self, batch: StateBatch) -> bool:
        return self._is_in_feature_range(self._get_feature(batch), batch)

    def _is_in_feature_range(self, feature: Feature, batch: StateBatch) -> bool:
        """Return whether the vertex is between the ends of `feature`, and is the nearest of its collider."""
        other_frame, vertex = self._locate_vertex(batch)
        tolerance = self.length_tolerance
        min_margin = tolerance if feature is self.get_state(batch).exited_feature else -tolerance
        if any(margin < min_margin for margin in feature.compute_margins(other_frame, vertex).values()):
            return False
        if len(self.collider.vertices) == 1 or (isinstance(feature, ArcFeature) and feature.normal_sign < 0):
            return True
        normal = feature.compute_normal(other_frame, vertex) / self.collider.get_frame(batch).rotation
        return all(dot(normal, other - self.vertex) >= -tolerance for other in self.collider.vertices)

    def select_touching_feature(self, contact: Contact, state: State) -> bool:
        """Set the current feature to one that the vertex touches, and return whether there is one."""
        if contact.get_state(state).is_active:
            return True
        record = self.get_state(state)
        batch = state.as_batch()
        other_frame, vertex = self._locate_vertex(batch)
        # A point on a segment is on both of its sides, so only its history gives the side.
        is_side_ambiguous = (len(self.collider.vertices), len(self.other.vertices), self._radius) == (1, 2, 0)
        # The guard of a free feature cannot detect a crossing from a gap within the state's tolerance.
        max_gap = max(self.length_tolerance, 2 * state.tolerances.length)
        touching = [
            feature
            for feature in self._solid_features
            if not (is_side_ambiguous and record.feature not in (None, feature))
            and -self.length_tolerance <= feature.compute_gap(other_frame, vertex, self._radius) <= max_gap
            and self._is_in_feature_range(feature, batch)
        ]
        if touching and record.feature not in touching:
            record.feature = max(
                touching, key=lambda feature: feature.compute_normal(other_frame, vertex).imag
            )
        return bool(touching)

    def build_guards(
        self, contact: Contact, batch: StateBatch, context: GuardContext, is_touching: bool
    ) -> Iterator[EventGuard]:
        """Yield guards for the ends of an active contact's feature, or else for each feature's gap."""
        other_frame, vertex = self._locate_vertex(batch)
        tolerance = context.tolerances.length
        if contact.get_state(batch).is_active:
            for end, margin in self._get_feature(batch).compute_margins(other_frame, vertex).items():
                yield EventGuard(margin, tolerance, partial(self._handle_feature_exit, contact, end))
            return
        touching_feature = self.get_state(batch).feature if is_touching else None
        for feature in self._solid_features:
            if feature is not touching_feature:
                yield EventGuard(
                    feature.compute_gap(other_frame, vertex, self._radius),
                    tolerance,
                    partial(self._activate_feature, contact, feature),
                    partial(self._is_in_feature_range, feature),
                    is_approach_required=True,
                )

    def _activate_feature(self, contact: Contact, feature: Feature, state: State) -> None:
        record = self.get_state(state)
        record.feature, record.exited_feature = feature, None
        contact.activate_contact(state)

    def _handle_feature_exit(self, contact: Contact, end: int, state: State) -> None:
        """Continue on the neighbor at `end` (−1 or 1) of a rounded boundary, or else release the vertex."""
        record = self.get_state(state)
        feature = record.exited_feature = self._get_feature(state.as_batch())
        if self._radius and len(self.features) == 2 * len(self.other.vertices):
            record.feature = self.features[(self.features.index(feature) + end) % len(self.features)]
        else:
            contact.get_state(state).is_active = False
        state.has_unnamed_event = True

    def get_landing_event_name(self, state: State) -> str:
        tracker = self.collider.contact_tracker
        is_rolling = self.extends_surface and tracker and not tracker.get_state(state).was_airborne
        return "impact" if is_rolling else "landing"

    def make_joints(self, state: State) -> Sequence[Constraint]:
        """Return a weld of the two bodies, or a pin at the contact point if one of them cannot rotate."""
        smaller, larger = sorted((self.other, self.collider), key=lambda collider: collider.bounding_radius)
        child, parent = smaller.body, larger.body
        assert child is not None
        assert parent is not None
        if smaller.vertices == (0j,) or (child.inertia is None) == (parent.inertia is None):
            return make_weld_constraints(child, parent, state, should_rotate=True)
        batch = state.as_batch()
        point = self.compute_point_and_normal(batch)[0]
        child_arm, parent_arm = (
            complex(((point - batch.get_position(body)) * np.exp(-1j * batch.get_angle(body)))[0])
            for body in (child, parent)
        )
        if child.inertia is None:
            return (RevoluteJoint(child, parent, parent_arm=parent_arm, offset=-child_arm),)
        return (RevoluteJoint(child, parent, child_arm, offset=parent_arm),)


def make_vertex_contact(geometry: VertexGeometry, material: ContactMaterial) -> Contact[VertexGeometry]:
    """Return the contact between the two colliders of `geometry`."""
    colliders = geometry.collider, geometry.other
    if material.supported_name:
        supported = colliders[geometry.collider.name != material.supported_name]
    else:
        supported = max(
            colliders, key=lambda collider: collider.body.position.imag if collider.body else -np.inf
        )
    first, second = (
        ContactSide(
            collider.name,
            collider.body,
            collider.radius * collider.can_rotate,  # every force on a particle is central
            (collider.radius or collider.rolling_radius) * collider.can_rotate,
            material.is_supporting and collider is supported,
        )
        for collider in colliders
    )
    return Contact(first, second, geometry, material)
