"""Layout of the static surfaces along the floor, from left to right, and the joins between them."""

import math
from dataclasses import replace
from itertools import count, pairwise

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment, join_segments
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder, StaticSurface
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    SurfacePlacement,
    extend_slope_top,
    place_on_segment,
)

_RUNWAY_UNITS = 5.0  # display units


def build_terrain(builder: ModelBuilder) -> None:
    """Build and join the segments of the floor and the static surfaces, and place the bodies on them."""
    if builder.terrain.floor is None:
        return
    surfaces = _order_surfaces(builder)
    start_distances = {
        surface: surface.build_segments(builder, height)
        for surface, height in _compute_surface_heights(builder, surfaces).items()
    }
    floor_positions = _place_surfaces(builder, surfaces)
    floor = _split_floor(builder.terrain.floor, surfaces)
    for left, right in pairwise(surfaces):
        if _is_groove(builder, left, right) or abs(
            _get_endpoint(left, 1) - _get_endpoint(right, -1)
        ) <= EQUALITY_TOLERANCE * abs(_get_endpoint(left, 1)):
            join_segments(left.segments[-1], right.segments[0])
    builder.terrain.segments += [*(segment for surface in surfaces for segment in surface.segments), *floor]
    for surface, distances in start_distances.items():
        if surface.has_fixed_height:
            extend_slope_top(surface.segments[0], distances)
        for body, distance in distances.items():
            place_on_segment(body, surface.segments[0], distance)
    for body, x in floor_positions.items():
        segment = next(segment for segment in reversed(floor) if segment.start_distance <= x)
        place_on_segment(body, segment, x)


def _get_endpoint(surface: StaticSurface, side: int) -> complex:
    """Return the left end of `surface` for `side` = −1, or its right end for `side` = 1."""
    segment = surface.segments[-1 if side > 0 else 0]
    return segment.compute_point(segment.get_end_distance(side))


def _order_surfaces(builder: ModelBuilder) -> list[StaticSurface]:
    """Return the surfaces in file order, except that two which share a pulley are back to back."""
    surfaces = list(builder.terrain.static_surfaces.values())
    for surface, other in (
        (builder.terrain.static_surfaces[first], builder.terrain.static_surfaces[second])
        for first, second in builder.terrain.joined_surfaces
    ):
        side = max(surface.elevated_ends)
        if other.can_mirror:
            other.elevated_ends = {-side}
        elif surface.can_mirror and -side not in other.elevated_ends:
            side = -side
            surface.elevated_ends = {side}
        surfaces.remove(other)
        surfaces.insert(surfaces.index(surface) + (side > 0), other)
    for body in builder.bodies.values():
        pair = [surface for surface in surfaces if surface.name in (body.surface_name, body.obstacle_name)]
        if len(pair) == 2:
            left, right = _orient_groove(body, pair)
            surfaces.remove(right)
            surfaces.insert(surfaces.index(left) + 1, right)
    return surfaces


def _orient_groove(body: BodySpec, pair: list[StaticSurface]) -> list[StaticSurface]:
    """Return the two slopes that `body` is on and against from left to right, mirrored to form a V."""
    if pair[0].elevated_ends == pair[1].elevated_ends:
        for surface in [surface for surface in pair if surface.can_mirror][:1]:
            surface.elevated_ends = {-max(surface.elevated_ends)}
    pair = sorted(pair, key=lambda surface: max(surface.elevated_ends))
    if [surface.elevated_ends for surface in pair] != [{-1}, {1}]:
        raise InputError.at(
            f"{body.name}.against",
            f"{pair[0].name} and {pair[1].name} do not form a V. Use inclines that rise opposite ways.",
        )
    return pair


def _is_groove(builder: ModelBuilder, left: StaticSurface, right: StaticSurface) -> bool:
    """Return whether the feet of `left` and `right` meet, with no floor between them."""
    floor = builder.terrain.floor
    assert floor is not None
    if (left.elevated_ends, right.elevated_ends) != ({-1}, {1}):
        return False
    if any(
        {body.surface_name, body.obstacle_name} == {left.name, right.name} for body in builder.bodies.values()
    ):
        return True
    is_floor_used = (
        builder.terrain.floor_length
        or floor.friction_coefficients
        or floor.belt_speed
        or builder.get_bodies_on(floor.source)
    )
    return not is_floor_used and not any(builder.parts[surface.name].is_curved for surface in (left, right))


def _has_shared_elevated_end(left: StaticSurface, right: StaticSurface) -> bool:
    return 1 in left.elevated_ends and -1 in right.elevated_ends


def _compute_surface_heights(
    builder: ModelBuilder, surfaces: list[StaticSurface]
) -> dict[StaticSurface, float]:
    """Return each surface's height in m. Surfaces that join at their elevated ends have the same height."""
    groups: list[list[StaticSurface]] = []
    for index, surface in enumerate(surfaces):
        if index and _has_shared_elevated_end(surfaces[index - 1], surface):
            groups[-1].append(surface)
        else:
            groups.append([surface])
    heights = {}
    for group in groups:
        explicit_heights = [
            surface.explicit_height for surface in group if surface.explicit_height is not None
        ]
        group_height = max(explicit_heights or [surface.compute_min_height(builder) for surface in group])
        for surface in group:
            heights[surface] = surface.explicit_height or group_height
            surface.has_fixed_height = bool(explicit_heights)
    return heights


def _place_surfaces(builder: ModelBuilder, surfaces: list[StaticSurface]) -> dict[BodySpec, float]:
    """Translate each surface along the floor, and return the x in m of each body on the floor.

    Those bodies lie to the left of the first surface whose left end is at floor level.
    """
    assert builder.terrain.floor is not None
    name = builder.terrain.floor.source
    floor_bodies = builder.get_bodies_on(name)
    insertion_index = next(
        (index for index, surface in enumerate(surfaces) if not _get_endpoint(surface, -1).imag),
        len(surfaces),
    )
    positions: dict[BodySpec, float] = {}
    release_distances = builder.relations.release_distances
    is_frictionless = not (
        builder.terrain.floor.friction_coefficients
        or any(body.friction_coefficients for body in floor_bodies)
    )
    x: float | None = None

    def choose_floor_length() -> float:
        return builder.terrain.floor_length or builder.dimensions.choose_dimension(
            f"{name}.length", builder.dimensions.length_scale * 0.7
        )

    def choose_runway_length() -> float:
        """Return the length in m of frictionless floor that is visible between a launch and a slope."""
        has_runway = is_frictionless and any(body.name in release_distances for body in floor_bodies)
        return (
            builder.dimensions.choose_in_display_units(f"{name}.length", _RUNWAY_UNITS) if has_runway else 0.0
        )

    for index, surface in enumerate([*surfaces, None]):
        if surface and index and _is_groove(builder, surfaces[index - 1], surface):
            pass
        elif index == insertion_index and floor_bodies:
            placement = SurfacePlacement(builder, name, 1 + 0j)  # which gives a wedge its half_length
            first = floor_bodies[0]
            start = first.layout.default_position.real
            if x is not None and first.layout.surface_location is None:
                start = first.half_length + (
                    choose_floor_length() / 2 + release_distances.get(first.name, 0.0)
                    if first.layout.gap is None
                    else first.layout.consume_gap()
                )
            positions = {
                body: position + (x or 0.0)
                for body, position in placement.compute_distances(None, start_distance=start).items()
            }
            next_surface_x = (
                (x or 0.0) + builder.terrain.floor_length if builder.terrain.floor_length else None
            )
            x = next_surface_x or max(
                position + body.half_length + release_distances.get(body.name, 0.0)
                for body, position in positions.items()
            ) + (max(choose_floor_length() / 2, choose_runway_length()) if surface else 0)
        elif surface and x is not None and not _has_shared_elevated_end(surfaces[index - 1], surface):
            x += choose_floor_length()
        if surface:
            width = _get_endpoint(surface, 1).real
            x = x if x is not None else -width if -1 in surface.elevated_ends else 0.0
            for segment in surface.segments:
                segment.origin += x
            x += width
    return positions


def _split_floor(template: SurfaceSegment, surfaces: list[StaticSurface]) -> list[SurfaceSegment]:
    """Return copies of `template` that cover the floor, split and joined wherever a surface meets it."""
    junctions = [
        (surface, side, _get_endpoint(surface, side).real)
        for surface in surfaces
        for side in (-1, 1)
        if side not in surface.elevated_ends
        and abs(_get_endpoint(surface, side).imag)
        <= EQUALITY_TOLERANCE * abs(_get_endpoint(surface, 1) - _get_endpoint(surface, -1))
        and _is_facing_up(surface, side)
    ]
    boundaries = [-math.inf, *sorted({x for _, _, x in junctions}), math.inf]
    floor = [
        replace(template, start_distance=first, end_distance=last, neighbors={}, terminal_ends=set())
        for first, last in pairwise(boundaries)
    ]
    for left, right in pairwise(floor):
        join_segments(left, right)
    for surface, side, x in junctions:
        if side > 0:
            join_segments(surface.segments[-1], floor[boundaries.index(x)])
        else:
            join_segments(floor[boundaries.index(x) - 1], surface.segments[0])
    return floor


def _is_facing_up(surface: StaticSurface, side: int) -> bool:
    segment = surface.segments[-1 if side > 0 else 0]
    return math.cos(segment.compute_heading(segment.get_end_distance(side))) > EQUALITY_TOLERANCE


def assign_chain_indices(segments: list[SurfaceSegment]) -> None:
    """Set `chain_index` and `arc_length` on `segments`.

    A chain is a maximal sequence of segments along which a body can slide in both directions.
    """

    def get_chain_neighbor(segment: SurfaceSegment, side: int) -> SurfaceSegment | None:
        other = segment.neighbors.get(side)
        return (
            other
            if other and other.neighbors.get(-side) is segment and segment.compute_corner_angle(side) >= 0
            else None
        )

    chain_indices = count()
    for segment in segments:
        if get_chain_neighbor(segment, -1) is None:
            segment.chain_index = next(chain_indices)
            while following := get_chain_neighbor(segment, 1):
                following.chain_index = segment.chain_index
                following.arc_length = segment.arc_length + segment.end_distance - following.start_distance
                segment = following
