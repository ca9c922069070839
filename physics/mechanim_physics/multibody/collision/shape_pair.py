"""The narrow phase: the contacts between two colliders."""

from collections.abc import Iterator, Sequence

import numpy as np

from mechanim_physics.multibody.collision.colliders import ShapeCollider, compute_polygon_distance
from mechanim_physics.multibody.collision.collisions import ParticleGeometry
from mechanim_physics.multibody.collision.contact import Contact, ContactMaterial, ContactSide
from mechanim_physics.multibody.collision.features import EdgeFeature, Feature
from mechanim_physics.multibody.collision.vertex_geometry import VertexGeometry, make_vertex_contact
from mechanim_physics.multibody.diagnostics import make_overlap_error
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.numerics.chebyshev import compute_lower_bound


class ShapePair(Freezable):
    """Two colliders, and a contact for each vertex of one against the boundary of the other.

    `length_scale` is in m.
    """

    def __init__(
        self, first: ShapeCollider, second: ShapeCollider, material: ContactMaterial, length_scale: float
    ) -> None:
        if len(second.vertices) == 1 != len(first.vertices):  # a circle's one contact covers the whole pair
            first, second = second, first
        self.colliders = first, second
        self.material = material
        self.bodies = frozenset(collider.body for collider in self.colliders)
        self.body_names = tuple(collider.body.name for collider in self.colliders if collider.body)
        self._length_tolerance = EQUALITY_TOLERANCE * length_scale
        self._max_overlap = COINCIDENCE_TOLERANCE * length_scale
        radius_sum = first.bounding_radius + second.bounding_radius
        # m², between the centroids. Two points have no bounding circles, so they are never culled.
        self._squared_bound = (radius_sum + self._max_overlap) ** 2 if radius_sum else np.inf
        self._squared_separation = (radius_sum + 10 * self._max_overlap) ** 2  # m², between the centroids
        self.contacts: Sequence[Contact]
        if first.body and second.body and not radius_sum:
            sides = ContactSide(first.name, first.body), ContactSide(second.name, second.body)
            geometry = ParticleGeometry(first.body, second.body, self._max_overlap)
            self.contacts = [Contact(*sides, geometry, material)]
        else:
            self.contacts = [*self._make_vertex_contacts()]
        for index, contact in enumerate(self.contacts):
            contact.force_index, contact.impact_group = index, self

    def _make_vertex_contacts(self) -> Iterator[Contact]:
        first, second = self.colliders
        # Two corners' contact is among those of `first` already.
        reverse_features = [
            feature
            for feature in self._select_features(first)
            if first.open_features or isinstance(feature, EdgeFeature)
        ]
        for collider, other, features in (
            (first, second, self._select_features(second)),
            (second, first, reverse_features),
        ):
            for vertex in collider.vertices if features else ():
                geometry = VertexGeometry(
                    collider, vertex, other, features, self._length_tolerance, self.material.extends_surface
                )
                yield make_vertex_contact(geometry, self.material)

    def _select_features(self, collider: ShapeCollider) -> list[Feature]:
        return [
            feature
            for feature in collider.build_features()
            if not (self.material.has_only_sides and isinstance(feature, EdgeFeature))
            or abs(feature.tangent.real) < EQUALITY_TOLERANCE
        ]

    def _compute_squared_distance(self, batch: StateBatch) -> BatchValues:
        """Return the squared distance in m² between the centers of the two bounding circles."""
        first, second = self.colliders
        offset = second.compute_point(batch, second.centroid) - first.compute_point(batch, first.centroid)
        return dot(offset, offset)

    def compute_separation_margin(self, batch: StateBatch) -> BatchValues:
        """Return a length in m that is negative once the two bounding circles are apart."""
        return (
            self._squared_separation - self._compute_squared_distance(batch)
        ) / self._squared_separation**0.5

    def select_touching_contacts(self, state: State) -> list[Contact]:
        """Return the touching contacts, with one for each point at which two vertices meet."""
        batch = state.as_batch()
        if self._squared_bound < np.inf and self._compute_squared_distance(batch) > self._squared_bound:
            return []
        touching = [
            contact for contact in self.contacts if contact.geometry.select_touching_feature(contact, state)
        ]
        if len(touching) < 2:
            return touching
        points: dict[Contact, complex] = {}
        for contact in sorted(touching, key=lambda contact: not contact.get_state(state).is_active):
            assert isinstance(contact.geometry, VertexGeometry)
            point = complex(np.ravel(contact.geometry.compute_point_and_normal(batch)[0])[0])
            if any(abs(point - other) <= 10 * self._length_tolerance for other in points.values()):
                contact.get_state(state).is_active = False
            else:
                points[contact] = point
        return [contact for contact in touching if contact in points]

    def build_guards(
        self, batch: StateBatch, context: GuardContext, touching: Sequence[Contact]
    ) -> Iterator[EventGuard]:
        """Yield each contact's guards, unless the bounding circles stay apart during `batch`."""
        if self._squared_bound < np.inf:
            squared_distances = self._compute_squared_distance(batch)
            if compute_lower_bound(squared_distances) > self._squared_bound:
                return
            if squared_distances[0] < self._squared_bound:
                self._check_overlap(batch)
        for contact in self.contacts:
            yield from contact.geometry.build_guards(contact, batch, context, contact in touching)

    def _check_overlap(self, batch: StateBatch) -> None:
        """Raise InputError if the colliders overlap at the first time of `batch`."""
        polygons = []
        for collider in self.colliders:
            frame = collider.get_frame(batch)
            position, rotation = (complex(np.ravel(values)[0]) for values in frame[:2])
            polygons.append([position + rotation * vertex for vertex in collider.vertices])
        depth = sum(collider.radius for collider in self.colliders) - compute_polygon_distance(*polygons)
        if depth > self._max_overlap:
            first, second = sorted(self.colliders, key=lambda collider: collider.body is None)
            raise make_overlap_error(first.name, second.name, depth, batch.times[0])
