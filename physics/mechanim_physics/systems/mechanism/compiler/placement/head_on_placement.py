"""Placement of a pendulum or a hinged rod that meets a body head-on at the bottom of its swing."""

import math

from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector


def place_next_striker(builder: ModelBuilder) -> bool:
    """Place one pendulum or hinged rod that must meet a body. Return False if there is none."""
    return any(
        _place_head_on(builder, body)
        for body in builder.bodies.values()
        if not (body.layout.is_placed or body.surface_name or body.name in builder.relations.dependent_bodies)
    )


def _place_head_on(builder: ModelBuilder, striker: BodySpec) -> bool:
    """Place `striker` to meet a body on a surface. Return False if that does not apply."""
    placed_bodies = [
        body for body in builder.bodies.values() if body.layout.is_placed and body.lane == striker.lane
    ]
    pendulum_offsets = builder.relations.pendulum_offsets
    swing_offset = _compute_swing_offset(builder, striker)
    candidates = [body for body in placed_bodies if body.segment and body.surface_name not in builder.bodies]
    if (
        swing_offset is None
        or not candidates
        or striker.layout.gap is not None
        or striker.layout.height is not None
        or builder.environment.is_top_view
        or not builder.dimensions.is_event_missing("impact")
        or any(body.name in pendulum_offsets and not body.surface_name for body in placed_bodies)
    ):
        return False
    target = candidates[0]
    is_hanging = abs(swing_offset) <= EQUALITY_TOLERANCE * builder.dimensions.length_scale
    is_level = not (target.tangent.imag or builder.parts[target.surface_name].is_curved)
    if is_level:
        side = 1 if swing_offset.real > 0 else -1
        if is_hanging:
            side = _choose_side_at_rest(builder, striker, target)
        target = max(
            (body for body in candidates if body.surface_name == target.surface_name),
            key=lambda body: side * body.position.real,
        )
        point = target.position + (side * _choose_run_up(builder, striker, target, side) if is_hanging else 0)
    else:
        side, point = _find_foot_of_slope(builder, striker, target)
        point += 1j * target.radius
    point += side * (target.half_length + striker.half_length)
    display_offset = side * sum(body.visual.half_width - body.half_length for body in (target, striker))
    if striker.length:
        _place_rod(builder, striker, target, side, point + swing_offset)
        return True
    striker.set_position(point + swing_offset)
    striker.visual.tangent_offset = target.visual.tangent_offset + display_offset
    if striker.radius > target.radius:  # the bob is level with the target, and is drawn clear of the surface
        builder.relations.surface_clearances[striker.name] = target.radius
        striker.visual.normal_offset = striker.radius - target.radius
    elif target.radius:
        striker.visual.normal_offset = 0.0
    return True


def _compute_tip_arm(striker: BodySpec) -> complex:
    """Return the vector in m from a hinged rod's center to the end that is farther from its hinge."""
    axis = make_unit_vector(striker.angle)
    return axis * math.copysign(striker.length / 2, (striker.layout.default_position / axis).real)


def _compute_swing_offset(builder: ModelBuilder, striker: BodySpec) -> complex | None:
    """Return the vector in m from the lowest point of a bob or a rod's tip to its start, or else None."""
    part = builder.parts[striker.name]
    if not (striker.length and part.is_hinged and striker.layout.default_position):
        return builder.relations.pendulum_offsets.get(striker.name)
    tip = striker.layout.default_position + _compute_tip_arm(striker)
    return tip + 1j * abs(tip)


def _choose_side_at_rest(builder: ModelBuilder, striker: BodySpec, target: BodySpec) -> int:
    """Return the side of `target` (−1 left, 1 right) on which a `striker` that starts lowest meets it."""
    trial = builder.dimensions.first_trial
    assert trial is not None
    closing_speed = (trial.velocities[target.name][0] - trial.velocities[striker.name][0]).real
    return 1 if (closing_speed or trial.displacements[target.name].real.sum()) > 0 else -1


def _choose_run_up(builder: ModelBuilder, striker: BodySpec, target: BodySpec, side: int) -> float:
    """Return the distance in m that `target` covers before the impact, which keeps a stated speed."""
    trial = builder.dimensions.first_trial
    assert trial is not None
    velocities = trial.velocities[target.name]
    is_speed_stated = velocities[0] and abs(velocities - velocities[0]).max() > EQUALITY_TOLERANCE * abs(
        velocities[0]
    )
    if is_speed_stated or trial.velocities[striker.name][0]:
        return 0.0
    key = f"{striker.name}.position"
    distance = builder.dimensions.choose_reachable_distance(key, target.name, complex(side)) or 0.0
    return min(
        distance, builder.dimensions.choose_dimension(key, 1.5 * builder.dimensions.length_scale, 0.87)
    )


def _find_foot_of_slope(builder: ModelBuilder, striker: BodySpec, target: BodySpec) -> tuple[int, complex]:
    """Return the direction (−1 left, 1 right) in which `target` descends, and a level point there in m."""
    segments = builder.terrain.static_surfaces[target.surface_name].segments
    ends = {-1: segments[0], 1: segments[-1]}
    points = {end: segment.compute_point(segment.get_end_distance(end)) for end, segment in ends.items()}
    side = -1 if points[-1].imag < points[1].imag else 1
    segment = ends[side]
    key = f"{striker.name}.position"
    if not segment.curvature and abs(math.sin(segment.heading)) < EQUALITY_TOLERANCE:
        return side, points[side] - side * builder.dimensions.choose_dimension(key, segment.end_distance / 4)
    distance = builder.dimensions.choose_dimension(key, builder.dimensions.length_scale / 4)
    return side, complex(points[side].real + side * distance)


def _place_rod(builder: ModelBuilder, rod: BodySpec, target: BodySpec, side: int, tip: complex) -> None:
    """Place `rod` with its tip at `tip` (m), raised clear of the surface if `target` cannot rotate."""
    if target.inertia is None:
        height = builder.dimensions.choose_dimension(f"{target.name}'s thickness", target.visual.half_height)
        builder.relations.strike_points[target.name] = complex(side * target.half_length, height)
        tip += 1j * height
    rod.set_position(tip - _compute_tip_arm(rod))
    if not builder.connections:  # whose attachments have their offsets already
        shift = target.visual.tangent_offset + side * (target.visual.half_width - target.half_length)
        for body in builder.get_bodies_on(target.surface_name):
            body.visual.tangent_offset -= shift
