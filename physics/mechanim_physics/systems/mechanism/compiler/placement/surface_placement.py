"""Placement of the bodies on one straight surface, and the minimum length of that surface."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE, SOLVER_TOLERANCE
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector


@dataclass
class _BodyGroup:
    """Bodies whose relative distances along a surface are fixed."""

    offsets: dict[BodySpec, float] = field(default_factory=dict)
    anchor_body: BodySpec | None = None  # the member with an explicit `at`


class SurfacePlacement:
    """The left-to-right arrangement of the bodies on one straight surface."""

    def __init__(
        self, builder: ModelBuilder, surface_name: str, tangent: complex, length_key: str = ""
    ) -> None:
        """Group the bodies on `surface_name`. `length_key` is the file key of the surface's length."""
        self._builder = builder
        self._surface_name = surface_name
        self._tangent = tangent
        self._length_key = length_key
        self._groups: list[_BodyGroup] = []
        self._default_gap_bodies: set[BodySpec] = set()  # bodies whose `gap` is a free dimension
        bodies = builder.get_bodies_on(surface_name)
        for body in bodies:
            body.tangent = tangent
            if body.layout.resize_callback:
                body.layout.resize_callback()
        for lane in dict.fromkeys(body.lane for body in bodies):
            self._group_bodies([body for body in bodies if body.lane == lane])

    def _group_bodies(self, bodies: list[BodySpec]) -> None:
        for index, body in enumerate(bodies):
            previous = bodies[index - 1] if index else None
            if previous is None or (
                body.layout.surface_location is not None and self._groups[-1].anchor_body
            ):
                self._groups.append(_BodyGroup({body: 0.0}))
            else:
                offsets = self._groups[-1].offsets
                previous_choice_count = self._builder.dimensions.choice_count
                offsets[body] = offsets[previous] + compute_center_distance(
                    self._builder, previous, body, self._tangent
                )
                if self._builder.dimensions.choice_count > previous_choice_count:
                    self._default_gap_bodies.add(body)
            if body.layout.surface_location is not None:
                self._groups[-1].anchor_body = body
            if previous:
                set_adjacent_display_offset(previous, body)

    def compute_min_length(self, exit_ends: set[int]) -> float:
        """Return the length in m that contains the motion, except at `exit_ends` (−1 left, 1 right)."""
        return max((self._compute_group_min_length(group, exit_ends) for group in self._groups), default=0.0)

    def _compute_group_min_length(self, group: _BodyGroup, exit_ends: set[int]) -> float:
        left_extent, right_extent = (
            self._compute_required_extent(group, side, side in exit_ends) for side in (-1, 1)
        )
        location = group.anchor_body.layout.surface_location if group.anchor_body else None
        if isinstance(location, float):
            return location + right_extent
        fraction = self._get_anchor_fraction(group)
        return (
            left_extent + right_extent
            if fraction is None
            else 2 * max(left_extent, right_extent)
            if fraction == 0.5
            else (right_extent, left_extent)[int(fraction)]
        )

    def _compute_required_extent(self, group: _BodyGroup, side: int, is_exit: bool) -> float:
        """Return the length in m that `group` needs on `side` of its anchor body or first body."""
        dimensions = self._builder.dimensions
        origin = group.offsets[group.anchor_body] if group.anchor_body else 0.0
        extents = []
        for body, offset in group.offsets.items():
            query = self._length_key, body.name, side * self._tangent
            travel = dimensions.choose_reachable_distance(*query, self._surface_name) if is_exit else None
            if travel and self._is_coasting(body):
                max_travel = dimensions.choose_dimension(self._length_key, dimensions.length_scale, 0.87)
                travel = min(travel, max_travel)
            display_extent = (
                body.visual.half_width + max(side * body.visual.tangent_offset, 0)
            ) / dimensions.display_unit
            travel = travel or dimensions.compute_clearance(*query, display_extent + 0.8, self._surface_name)
            clearance = (
                body.layout.clearances[side]() + side * body.visual.tangent_offset + dimensions.display_unit
                if side in body.layout.clearances
                else 0.0
            )
            extents.append(side * (offset - origin) + max(travel, clearance))
        return max(extents)

    def _is_coasting(self, body: BodySpec) -> bool:
        """Return whether `body` has a constant velocity in a first trial that has no events."""
        trial = self._builder.dimensions.first_trial
        if trial is None or trial.event_counts or self._surface_name in self._builder.bodies:
            return False
        velocities = trial.velocities[body.name]
        return bool(abs(velocities - velocities[0]).max() <= SOLVER_TOLERANCE * abs(velocities[0]))

    def _get_anchor_fraction(self, group: _BodyGroup) -> float | None:
        """Return the fraction of the length that the anchor's `at` keyword denotes, if any."""
        if not (group.anchor_body and isinstance(location := group.anchor_body.layout.surface_location, str)):
            return None
        if location != "middle" and abs(self._tangent.imag) < SOLVER_TOLERANCE:
            raise InputError.at(
                f"{group.anchor_body.name}.at",
                f"{self._surface_name} is level, and has no {location}. Give a distance.",
            )
        return 0.5 if location == "middle" else float((location == "top") == (self._tangent.imag > 0))

    def compute_distances(
        self, length: float | None, exit_ends: set[int] | None = None, start_distance: float = 0.0
    ) -> dict[BodySpec, float]:
        """Return each body's distance in m from the left end of a surface of `length` (None if unbounded).

        Pass `exit_ends` if `length` came from `compute_min_length`. On an unbounded surface, a group
        with no anchor body begins at `start_distance`.
        """
        distances: dict[BodySpec, float] = {}
        for group in self._groups:
            location = group.anchor_body.layout.surface_location if group.anchor_body else None
            if isinstance(location, float):
                distance = location
            elif length is None:
                if group.anchor_body:
                    raise InputError.at(
                        f"{group.anchor_body.name}.at",
                        f"{self._surface_name} has no {location}. Give a distance.",
                    )
                distance = start_distance
            elif (fraction := self._get_anchor_fraction(group)) is not None:
                distance = fraction * length
            elif exit_ends is not None:
                left_extent, right_extent = (
                    self._compute_required_extent(group, side, side in exit_ends) for side in (-1, 1)
                )
                spare_length = length - left_extent - right_extent
                distance = left_extent + spare_length * (
                    1 if 1 in exit_ends else 0 if -1 in exit_ends else 0.5
                )
            else:
                distance = self._choose_start_distance(group, length)
            origin = group.offsets[group.anchor_body] if group.anchor_body else 0.0
            distances |= {body: distance + offset - origin for body, offset in group.offsets.items()}
        for body, distance in distances.items():
            if length is not None and not -EQUALITY_TOLERANCE * length <= distance <= length * (
                1 + EQUALITY_TOLERANCE
            ):
                raise InputError.at(
                    body.name,
                    f"this would start at {distance:.3g} m, beyond the end of {self._surface_name}, "
                    f"which is {length:.3g} m long.",
                )
        return distances

    def _choose_start_distance(self, group: _BodyGroup, length: float) -> float:
        first = next(iter(group.offsets))
        span = length - max(group.offsets.values())
        return (
            self._builder.dimensions.choose_start_distance(
                f"{first.name}.at", first.name, self._tangent, span, self._surface_name
            )
            if span > 0
            else 0.0
        )

    def shrink_default_gaps(self, length: float) -> None:
        """Reduce the gaps that the file omits, so that every group fits on a surface of `length` (m)."""
        for group in self._groups:
            bodies = list(group.offsets)
            if group.offsets[bodies[-1]] < 0.7 * length:
                continue
            spacings = [group.offsets[after] - group.offsets[before] for before, after in pairwise(bodies)]
            max_gap = length / (2 * len(bodies))
            for before, after, spacing in zip(bodies, bodies[1:], spacings, strict=False):
                if after in self._default_gap_bodies and spacing > max_gap:
                    spacing = (
                        self._builder.dimensions.choose_dimension(f"{after.name}.gap", max_gap, 0.87)
                        + before.half_length
                        + after.half_length
                    )
                group.offsets[after] = group.offsets[before] + spacing


def compute_center_distance(
    builder: ModelBuilder, previous: BodySpec, body: BodySpec, direction: complex
) -> float:
    """Return the distance in m along `direction` from the center of `previous` to that of `body`."""
    dimensions = builder.dimensions
    key = f"{body.name}.gap"
    contact_distance = previous.half_length + body.half_length
    if body.layout.gap is not None:
        return contact_distance + body.layout.consume_gap()
    if spacing := builder.relations.spacings.get(frozenset((previous.name, body.name))):
        return contact_distance + spacing()
    if previous.is_prescribed and body.is_prescribed:
        return 0.0
    if dimensions.is_event_missing("impact"):
        return contact_distance + (
            dimensions.choose_reachable_distance(key, previous.name, direction, body.name)
            or dimensions.choose_dimension(key, dimensions.length_scale / 2)
        )
    ambiguity = Ambiguity(
        key,
        f"{previous.name} and {body.name} are too far apart to meet.",
        f"Give {body.name} gap = 0 if it touches {previous.name}, or a distance such as gap = 2. "
        "If they never meet, give each its own lane.",
    )
    if (body.surface_name or builder.relations.has_free_row) and dimensions.is_alternative_selected(
        ambiguity, is_relevant=dimensions.is_approaching(previous.name, direction, body.name)
    ):
        return contact_distance
    return contact_distance + dimensions.compute_clearance(key, previous.name, direction, 1.5, body.name)


def set_adjacent_display_offset(previous: BodySpec, body: BodySpec) -> None:
    """Offset the drawing of `body` so that it touches that of `previous` when the two are in contact."""
    if not (previous.is_prescribed and body.is_prescribed):
        body.visual.tangent_offset = previous.visual.tangent_offset + sum(
            member.visual.half_width - member.half_length for member in (previous, body)
        )


def place_carried_bodies(carrier: BodySpec) -> None:
    """Place the bodies that start on the top surface of `carrier`, if it has one."""
    if top_surface := carrier.layout.top_surface:
        for body, distance in top_surface.start_distances.items():
            place_on_segment(body, top_surface.segment, distance)


def extend_slope_top(segment: SurfaceSegment, distances: dict[BodySpec, float]) -> None:
    """Move the bodies at the top of `segment` uphill in `distances` (m), and extend `segment` under them.

    A ball or a box touches the next surface before its center reaches the foot. The shift equals that
    shortfall, so the body travels the segment's original length and descends its original height.
    """
    if segment.curvature or abs(segment.tangent.imag) < EQUALITY_TOLERANCE:
        return
    top_end = 1 if segment.tangent.imag > 0 else -1
    top_distance, foot_distance = (segment.get_end_distance(end) for end in (top_end, -top_end))
    if top_end in segment.terminal_ends:  # a pulley is there
        return
    is_joined = -top_end in segment.neighbors  # a wedge's slope is not joined to the floor
    foot_angle = segment.compute_corner_angle(-top_end) if is_joined else abs(segment.heading)
    extension = 0.0
    for body, distance in list(distances.items()):
        is_at_top = abs(distance - top_distance) <= EQUALITY_TOLERANCE * abs(top_distance - foot_distance)
        if not is_at_top or body.layout.surface_location is None:
            continue
        half_length = body.half_length if body.half_height else 0.0
        shift = half_length + body.radius * math.tan(max(foot_angle, 0) / 2)
        extension = max(extension, shift + half_length)
        for other in distances:
            if other is body or (other.lane == body.lane and other.layout.surface_location is None):
                distances[other] += top_end * shift
    segment.start_distance -= extension * (top_end < 0)
    segment.end_distance += extension * (top_end > 0)


def place_on_segment(body: BodySpec, segment: SurfaceSegment, distance: float) -> None:
    """Place `body` at `distance` (m) along the chain that begins with `segment`."""
    while (
        distance > segment.end_distance * (1 + SOLVER_TOLERANCE)
        and 1 in segment.neighbors
        and segment.neighbors[1].source == segment.source
    ):
        segment, distance = (
            segment.neighbors[1],
            distance - segment.end_distance + segment.neighbors[1].start_distance,
        )
    distance = min(
        max(distance, segment.compute_travel_limit(-1, body.radius)),
        segment.compute_travel_limit(1, body.radius),
    )
    if body.half_height:
        body.angle = segment.compute_heading(distance)
        if isinstance(body.layout.surface_location, str):  # the whole base is on the surface
            distance = min(
                max(distance, segment.start_distance + body.half_length),
                segment.end_distance - body.half_length,
            )
    body.segment = segment
    body.segment_distance = distance
    body.tangent = make_unit_vector(segment.compute_heading(distance))
    carrier = segment.carrier
    if isinstance(carrier, BodySpec):
        body.visual.tangent_offset += carrier.visual.tangent_offset
    body.set_position(
        segment.compute_point(distance)
        + 1j * body.tangent * (body.radius + body.half_height)
        + (carrier.position if carrier else 0)
    )
