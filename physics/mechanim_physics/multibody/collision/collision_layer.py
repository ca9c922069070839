"""The broad phase, which selects the contacts of every pair of colliders that is not exempt.

    layer = CollisionLayer(colliders, lambda first, second: ContactMaterial(restitution=0.5), length_scale)
    model = Model(bodies, [layer])

Bodies that slide on one chain of segments are sorted along it, and only neighbors get a contact, whose gap is
an arc length. Every other pair is a `ShapePair`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.contact import Contact, ContactMaterial
from mechanim_physics.multibody.collision.shape_pair import ShapePair
from mechanim_physics.multibody.collision.surface_contacts import (
    SurfaceContactTracker,
    make_arc_length_contact,
)
from mechanim_physics.multibody.diagnostics import make_overlap_error
from mechanim_physics.multibody.elements import Constraint, ForceElement, FrictionState
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE

MaterialFunction = Callable[[ShapeCollider, ShapeCollider], ContactMaterial | None]  # None exempts the pair
ColliderPair = tuple[ShapeCollider, ShapeCollider]


@dataclass(eq=False)
class CollisionLayerState(Copyable):
    sorted_sliders: list[ShapeCollider]  # from left to right, among those on one chain and lane
    is_initialized: bool = False
    # What has been created so far for pairs of sliders, or None for an exempt pair.
    slider_pairs: dict[ColliderPair, ShapePair | None] = field(default_factory=dict)
    neighbor_contacts: dict[ColliderPair, Contact | None] = field(default_factory=dict)
    attached_contacts: dict[frozenset[RigidBody | None], Contact] = field(default_factory=dict)
    separated_pairs: set[ShapePair] = field(default_factory=set)  # of those whose material `starts_joined`
    # The selection at the last event.
    joined_pairs: list[ShapePair] = field(default_factory=list)  # which have yet to separate
    neighbors: set[ColliderPair] = field(default_factory=set)  # whose gap is an arc length
    candidate_pairs: list[ShapePair] = field(default_factory=list)
    touching_contacts: list[Contact] = field(default_factory=list)  # of `candidate_pairs`
    selected_contacts: list[Contact] = field(default_factory=list)  # those, and the contacts of `neighbors`
    # At the last poll: whether each pair that had an active contact was slipping.
    slip_flags: dict[ShapePair, bool] = field(default_factory=dict)


class CollisionLayer(ForceElement[CollisionLayerState]):
    """The contacts between `colliders`, for each pair to which `get_material` gives a material.

    `get_neighbor_material` takes its place for the left and the right one of two neighbors on a chain.
    `length_scale` is in m. Colliders of one body, or both of the world, are always exempt.
    """

    owner = "contact"

    def __init__(
        self,
        colliders: Sequence[ShapeCollider],
        get_material: MaterialFunction,
        length_scale: float,
        get_neighbor_material: MaterialFunction | None = None,
    ) -> None:
        self._length_scale = length_scale
        self._get_material = get_material
        self._get_neighbor_material = get_neighbor_material or get_material
        self._slider_trackers: dict[ShapeCollider, SurfaceContactTracker] = {
            collider: collider.contact_tracker
            for collider in colliders
            if collider.contact_tracker and collider.half_length is not None
        }
        # Sliders seldom leave their common chain, so their pairs are created on demand.
        self.pairs: Sequence[ShapePair] = [
            pair
            for first, second in combinations(colliders, 2)
            if not (first in self._slider_trackers and second in self._slider_trackers)
            and (pair := self._make_pair(first, second))
        ]

    @property
    def is_empty(self) -> bool:
        return not self.pairs and len(self._slider_trackers) < 2

    def _make_pair(self, first: ShapeCollider, second: ShapeCollider) -> ShapePair | None:
        material = None if first.body is second.body else self._get_material(first, second)
        return None if material is None else ShapePair(first, second, material, self._length_scale)

    def make_state(self) -> CollisionLayerState:
        return CollisionLayerState(list(self._slider_trackers))

    def list_active_contacts(self, state: State | StateBatch) -> list[Contact]:
        contacts = self.get_state(state).touching_contacts
        return [contact for contact in contacts if contact.get_state(state).is_active]

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        old_contacts, old_pairs = record.selected_contacts, record.candidate_pairs
        for contact in old_contacts:
            if contact.get_state(state).is_attached:
                bodies = frozenset((contact.first.body, contact.second.body))
                record.attached_contacts.setdefault(bodies, contact)
        neighbor_contacts, slider_pairs = self._select_slider_contacts(state)
        pairs = [
            pair
            for pair in (*slider_pairs, *(pair for pair in self.pairs if not _is_on_one_chain(pair, state)))
            if pair.bodies not in record.attached_contacts and not _is_carried(pair, state)
        ]
        record.joined_pairs = [
            pair
            for pair in pairs
            if pair.material.starts_joined
            and pair not in record.separated_pairs
            and pair.compute_separation_margin(state.as_batch()) > 0
        ]
        record.candidate_pairs = [pair for pair in pairs if pair not in record.joined_pairs]
        record.separated_pairs.update(pair for pair in record.candidate_pairs if pair.material.starts_joined)
        record.touching_contacts = [
            contact for pair in record.candidate_pairs for contact in pair.select_touching_contacts(state)
        ]
        record.selected_contacts = [*neighbor_contacts, *record.touching_contacts]
        contacts = [*record.attached_contacts.values(), *record.selected_contacts]
        if old_pairs != record.candidate_pairs:
            old_contacts = [*old_contacts, *(contact for pair in old_pairs for contact in pair.contacts)]
        for contact in set(old_contacts).difference(contacts):
            contact.get_state(state).is_active = False
        if not record.is_initialized:
            record.is_initialized = True
            for contact in record.touching_contacts:
                contact.get_state(state).is_active |= contact.material.is_initially_active
        return contacts

    def _select_slider_contacts(self, state: State) -> tuple[list[Contact], list[ShapePair]]:
        """Return the contacts of neighbors on a chain, and the pairs of sliders that meet by their shapes."""
        if len(self._slider_trackers) < 2:
            return [], []
        record = self.get_state(state)
        chain_indices = {
            slider: tracker.get_chain_index(state) for slider, tracker in self._slider_trackers.items()
        }
        contacts: list[Contact] = []
        free_pairs: list[ColliderPair] = []
        old_neighbors, record.neighbors = record.neighbors, set()
        for left, right, gap in self._find_neighbors(state, chain_indices):
            if frozenset((left.body, right.body)) in record.attached_contacts:
                continue
            if not (contact := self._get_neighbor_contact(left, right, record)):
                continue
            if gap >= -COINCIDENCE_TOLERANCE * self._length_scale or (left, right) in old_neighbors:
                record.neighbors.add((left, right))
                contacts.append(contact)
            elif state.time:  # one has landed within the other's half-length, where only the shapes decide
                free_pairs.append((left, right))
            else:
                raise make_overlap_error(left.name, right.name, -gap, 0.0)
        if None in chain_indices.values() or len(set(chain_indices.values())) > 1:
            free_pairs += [
                (first, second)
                for first, second in combinations(chain_indices, 2)
                if chain_indices[first] is None or chain_indices[first] != chain_indices[second]
            ]
        for key in free_pairs:
            if key not in record.slider_pairs:
                record.slider_pairs[key] = self._make_pair(*key)
        return contacts, [pair for key in free_pairs if (pair := record.slider_pairs[key])]

    def _get_neighbor_contact(
        self, left: ShapeCollider, right: ShapeCollider, record: CollisionLayerState
    ) -> Contact | None:
        if (left, right) not in record.neighbor_contacts:
            material = self._get_neighbor_material(left, right)
            record.neighbor_contacts[left, right] = material and make_arc_length_contact(
                self._slider_trackers[left],
                self._slider_trackers[right],
                _compute_contact_distance(left, right),
                material,
            )
        return record.neighbor_contacts[left, right]

    def _find_neighbors(
        self, state: State, chain_indices: dict[ShapeCollider, int | None]
    ) -> Iterator[tuple[ShapeCollider, ShapeCollider, float]]:
        """Yield each left and right neighbor on one chain and lane, and their gap in m."""
        record = self.get_state(state)
        batch = state.as_batch()
        tolerance = 100 * state.tolerances.length if record.is_initialized else 0.0
        groups: dict[tuple[int, str], list[ShapeCollider]] = {}
        for slider in record.sorted_sliders:
            if (chain_index := chain_indices[slider]) is not None:
                groups.setdefault((chain_index, slider.lane), []).append(slider)
        for group in groups.values():
            if len(group) > 1:
                arc_lengths = {
                    slider: float(self._slider_trackers[slider].compute_arc_length(batch)[0])
                    for slider in group
                }
                _sort_by_arc_length(group, arc_lengths, tolerance)
                others = [slider for slider in record.sorted_sliders if slider not in arc_lengths]
                record.sorted_sliders = others + group
                for left, right in pairwise(group):
                    distance = arc_lengths[right] - arc_lengths[left]
                    yield left, right, distance - _compute_contact_distance(left, right)

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        record = self.get_state(batch)
        for pair in record.candidate_pairs:
            yield from pair.build_guards(batch, context, record.touching_contacts)
        for pair in record.joined_pairs:
            margin = pair.compute_separation_margin(batch)
            yield EventGuard(margin, context.tolerances.length, partial(self._record_separation, pair))

    def _record_separation(self, pair: ShapePair, state: State) -> None:
        self.get_state(state).separated_pairs.add(pair)

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        active_contacts = self.list_active_contacts(state)
        if not (active_contacts or record.slip_flags):
            return
        for pair in dict.fromkeys([*record.candidate_pairs, *record.slip_flags]):
            contacts = [contact for contact in active_contacts if contact.impact_group is pair]
            for contact in pair.contacts:
                contact.get_state(state).was_active = contact in contacts
            was_slipping, is_slipping = record.slip_flags.pop(pair, None), None
            if contacts:
                is_slipping = record.slip_flags[pair] = any(
                    contact.friction and contact.get_state(state).friction_state is FrictionState.SLIPPING
                    for contact in contacts
                )
            if (
                pair.material.reports_mode_changes
                and pair.bodies not in record.attached_contacts
                and (name := _name_mode_change(pair, was_slipping, is_slipping, state.as_batch()))
            ):
                yield name, pair.body_names


def _name_mode_change(
    pair: ShapePair, was_slipping: bool | None, is_slipping: bool | None, batch: StateBatch
) -> str:
    """Return the event of `pair`, or "" for none. A flag is None while the pair has no active contact."""
    if was_slipping == is_slipping:
        return ""
    if is_slipping is None:
        return "leave"
    if was_slipping is None:
        return "landing" if pair.material.is_supporting else ""
    if is_slipping:
        return "slip"
    spins = [
        batch.get_spin(collider.body) for collider in pair.colliders if collider.body and collider.radius
    ]
    return "roll" if any(map(np.any, spins)) else ""


def _compute_contact_distance(left: ShapeCollider, right: ShapeCollider) -> float:
    """Return the arc length in m between the positions of two sliders that touch."""
    return (left.half_length or 0.0) + (right.half_length or 0.0)


def _is_on_one_chain(pair: ShapePair, state: State) -> bool:
    first, second = (collider.contact_tracker for collider in pair.colliders)
    if not (first and second):
        return False
    chain_index = first.get_chain_index(state)
    return chain_index is not None and chain_index == second.get_chain_index(state)


def _is_carried(pair: ShapePair, state: State) -> bool:
    """Return whether one collider slides on the other, so that its tracker has their contact.

    A polygon leaves a surface when its center passes the end, and so overlaps that end until it lands.
    """
    for collider, other in (pair.colliders, pair.colliders[::-1]):
        if tracker := collider.contact_tracker:
            record = tracker.get_state(state)
            if record.active_contact and pair.material.is_airborne_only:
                return True
            segment = record.last_segment if record.active_contact or len(collider.vertices) > 1 else None
            if segment and (segment is other.segment or (segment.carrier and segment.carrier is other.body)):
                return True
    return False


def _sort_by_arc_length(
    sliders: list[ShapeCollider], arc_lengths: dict[ShapeCollider, float], tolerance: float
) -> None:
    """Sort `sliders` in place by insertion, keeping the order of those within `tolerance` (m)."""
    for index in range(1, len(sliders)):
        while index and arc_lengths[sliders[index - 1]] > arc_lengths[sliders[index]] + tolerance:
            sliders[index - 1], sliders[index] = sliders[index], sliders[index - 1]
            index -= 1
