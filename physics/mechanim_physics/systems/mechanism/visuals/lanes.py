"""Vertical display offsets for lanes, and the road under a vehicle that has no floor."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory

_PASSING_PITCH = 1.9  # of the sum of the half widths of two bodies on adjacent parallel lines
_RELATIVE_TOLERANCE = 1e-9
_MAX_STACK_ASPECT = 0.85  # total height ÷ width of the slopes of all lanes


def compute_lane_offsets(builder: ModelBuilder) -> dict[str, complex]:
    """Return the display offset in m of each body outside the first lane. Connectors disable all offsets."""
    if builder.relations.connectors:
        return {}
    bodies = [body for body in builder.bodies.values() if _has_display_lane(builder, body)]
    lanes_by_body = {body.name: body.lane or (body.name if body.is_prescribed else "") for body in bodies}
    if (
        len({body.position.imag for body in bodies if not body.surface_name}) > 1
        or builder.environment.is_top_view
    ):
        return {}
    lanes = list(dict.fromkeys(lanes_by_body.values()))
    pitch = (
        max((2 * body.visual.half_height / abs(body.tangent.real) for body in bodies), default=0.0)
        + 1.3 * builder.display_unit
    )
    pitch += _compute_stacked_rise(builder, bodies, len(lanes))
    return {name: 1j * pitch * lanes.index(lane) for name, lane in lanes_by_body.items() if lanes.index(lane)}


def has_parallel_paths(builder: ModelBuilder, displacements: PlanarArray) -> bool:
    """Return whether free particles with `displacements` (time, body) are on distinct parallel lines."""
    bodies = list(builder.bodies.values())
    if (
        len(bodies) < 2
        or builder.relations.connectors
        or builder.has_gravity_source
        or not displacements.any()
    ):
        return False
    if any(
        body.radius
        or body.length
        or body.half_length
        or body.parent_name
        or (body.surface_name and not builder.environment.is_top_view)
        for body in bodies
    ):
        return False
    longest = displacements.flat[np.abs(displacements).argmax()]
    gaps = np.diff(np.sort([(body.position / longest).imag for body in bodies]))
    return bool(np.abs((displacements / longest).imag).max() < _RELATIVE_TOLERANCE < gaps.min())


def compute_passing_offsets(builder: ModelBuilder, trajectory: Trajectory) -> dict[str, complex]:
    """Return the display offsets in m that keep the sprites of particles on parallel lines apart."""
    displacements = (trajectory.positions - trajectory.positions[0]) @ (1, 1j, 0)
    if not has_parallel_paths(builder, displacements):
        return {}
    along = complex(np.sign(displacements.flat[np.abs(displacements).argmax()]))
    across = 1j * along * (1 if along.real > 0 else -1)
    is_upright = not builder.environment.is_top_view and abs(along.imag) > abs(along.real)
    bodies = sorted(builder.bodies.values(), key=lambda body: (body.position / across).real)
    offsets, shift = {}, 0.0
    for pair in pairwise(bodies):
        reach = sum(body.visual.half_width if is_upright else body.visual.half_height for body in pair)
        shift += max(_PASSING_PITCH * reach - ((pair[1].position - pair[0].position) / across).real, 0.0)
        offsets[pair[1].name] = shift * across
    return offsets


def _compute_stacked_rise(builder: ModelBuilder, bodies: Sequence[BodySpec], lane_count: int) -> float:
    """Return the height in m of the slope under `bodies`, if each lane has space for a copy, or else 0."""
    segment = bodies[0].segment if bodies else None
    if not segment or segment.carrier or segment.curvature or not math.sin(segment.heading):
        return 0.0
    if any(body.segment is not segment for body in bodies):
        return 0.0
    points = segment.sample_points()
    rise, run = float(np.ptp(points.imag)), float(np.ptp(points.real))
    is_wedge = math.isclose(points.imag.max(), rise)
    return rise if is_wedge and lane_count * rise <= _MAX_STACK_ASPECT * run else 0.0


def _has_display_lane(builder: ModelBuilder, body: BodySpec) -> bool:
    if body.surface_name in builder.bodies or builder.get_bodies_on(body.name):
        return False
    if body.surface_name:
        return bool(body.lane) or (
            body.is_prescribed and all(other.is_prescribed for other in builder.bodies.values())
        )
    return _should_draw_road(builder, body)


def _should_draw_road(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` has a prescribed motion along a horizontal line, and there is no floor."""
    is_horizontal = builder.parts[body.name].has_horizontal_path and not body.velocity.imag
    is_airborne = body.visual.is_airborne or builder.environment.is_top_view
    return (
        body.is_prescribed
        and is_horizontal
        and not (builder.terrain.floor or is_airborne or builder.relations.connectors)
    )


def build_road_decorations(
    builder: ModelBuilder, lane_offsets: dict[str, complex], trajectory: Trajectory
) -> list[PolylineDecoration]:
    """Return a line under each body that has a lane, as long as the range of `trajectory`."""
    lane_bodies = [body for body in builder.bodies.values() if _has_display_lane(builder, body)]
    if not lane_bodies:
        return []
    margin = 1.3 * max(body.visual.half_width for body in lane_bodies)
    x_positions = trajectory.positions[:, [body.index for body in lane_bodies], 0]
    left, right = float(x_positions.min()) - margin, float(x_positions.max()) + margin
    lane_count = len({0j, *lane_offsets.values()})
    has_stacked_slopes = bool(_compute_stacked_rise(builder, lane_bodies, lane_count))
    decorations = []
    for body in lane_bodies:
        offset = lane_offsets.get(body.name, 0j)
        if not body.surface_name:
            road_offset = 1j * (body.display_center.imag - body.visual.half_height) + offset
            decorations.append(
                PolylineDecoration.from_points("slab", [left + road_offset, right + road_offset])
            )
        elif offset and body.segment and has_stacked_slopes:
            foot, top = sorted(body.segment.sample_points()[[0, -1]].tolist(), key=lambda end: end.imag)
            ends = [min(left, foot.real, top.real), max(right, foot.real, top.real)]
            decorations += [
                PolylineDecoration.from_points("solid", np.add([foot, top.real, top], offset)),
                PolylineDecoration.from_points("slab", np.add(ends, offset)),
            ]
        elif offset and body.segment:
            for segment in (
                candidate
                for candidate in builder.terrain.segments
                if candidate.chain_index == body.segment.chain_index
            ):
                is_flat = not (segment.curvature or math.sin(segment.heading))
                ends = [
                    complex(segment.origin.real + end, segment.origin.imag)
                    for end in (segment.start_distance, segment.end_distance)
                ]
                points = (
                    np.array([complex(np.clip(end.real, left, right), end.imag) for end in ends])
                    if is_flat
                    else segment.sample_points()
                )
                if points[0] != points[-1]:
                    decorations.append(PolylineDecoration.from_points("slab", points + offset))
    return decorations
