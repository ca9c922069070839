"""Initial conditions of a projectile that must reach a target body with a stated velocity."""

import cmath
import math

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.collisions import ScheduledImpact
from mechanim_physics.multibody.collision.surface_segments import merge_friction
from mechanim_physics.multibody.constraints.joints import HoldConstraint
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross, dot
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec, ImpactSpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector


def place_projectile(
    builder: ModelBuilder, projectile: BodySpec, target: BodySpec, arm: complex | None, velocity: complex
) -> None:
    """Place `projectile` so that it arrives at `target` with `velocity` (m/s).

    `arm` is the impact point in the target's frame, in m, or None for its center. On a wheel it is
    the impact parameter: the offset perpendicular to the line of flight.
    """
    is_direction_set = any(map(builder.parts[projectile.name].is_field_set, ("direction", "velocity")))
    is_along_rod = target.length and abs(math.sin(target.angle)) < EQUALITY_TOLERANCE
    if is_along_rod and builder.environment.is_top_view and not is_direction_set:
        velocity = 1j * abs(velocity)
        description = f"{projectile.name} moves across {target.name}, at 90°."
        builder.dimensions.log.descriptions[f"{projectile.name}.direction"] = description
    direction = velocity / abs(velocity)
    target_part = builder.parts[target.name]
    if target_part.is_surface and (builder.environment.restitution or not target_part.is_curved):
        _place_for_wedge_impact(builder, projectile, target, velocity)
        return
    normal = direction
    impact_arm = 0j
    if target.length:
        impact_arm = (arm or 0j) * make_unit_vector(target.angle)
        transverse_component = cross(make_unit_vector(target.angle), direction)
        is_crossing_required = builder.environment.restitution or not is_direction_set
        if is_crossing_required and abs(transverse_component) < EQUALITY_TOLERANCE:
            raise InputError.at(
                f"{projectile.name}.direction",
                f"{math.degrees(math.atan2(direction.imag, direction.real)):g}° is along {target.name}. "
                "Aim it across.",
            )
        normal = (
            1j * make_unit_vector(target.angle) * math.copysign(1, transverse_component)
            if builder.environment.restitution
            else direction
        )
    elif _is_embedded_in_rim(builder, target, arm):
        depth = math.sqrt(target.radius**2 - abs(arm or 0) ** 2)
        impact_arm = -direction * (depth + 1j * (arm or 0))
    elif arm and _is_glancing(builder, projectile, target, arm):
        center_distance = target.radius + projectile.radius
        impact_arm = -direction * (math.sqrt(center_distance**2 - abs(arm) ** 2) + 1j * arm)
        normal = -impact_arm / center_distance
    elif arm:
        impact_arm = -1j * direction * arm
    inset = (
        0.0
        if impact_arm or arm or target.length
        else min(
            target.visual.half_width / (abs(direction.real) or EQUALITY_TOLERANCE),
            target.visual.half_height / (abs(direction.imag) or EQUALITY_TOLERANCE),
        )
    )
    if target.visual.shape and target.visual.shape.is_circular and inset:
        inset = target.visual.half_height
    display_offset = target.display_offset - direction * (
        inset + (projectile.visual.half_width if builder.environment.restitution else 0.0)
    )
    # A projectile that rebounds does so at its drawn height, which keeps it clear of the target's surface.
    arrival = (
        target.position
        + impact_arm
        + (1j * display_offset.imag if builder.environment.restitution and builder.terrain.floor else 0j)
    )
    display_offset -= arrival - target.position - impact_arm
    local_offset = display_offset / target.tangent if not builder.environment.restitution else display_offset
    projectile.visual.tangent_offset, projectile.visual.normal_offset = local_offset.real, local_offset.imag
    if not builder.environment.restitution:
        projectile.tangent, projectile.visual.slope_source_name = target.tangent, target.name
    _place_before_arrival(builder, projectile, arrival, velocity, (arrival + display_offset).imag)
    projectile.layout.scheduled_impact = projectile.layout.scheduled_impact._replace(
        arm=impact_arm, normal=normal
    )


def _is_embedded_in_rim(builder: ModelBuilder, target: BodySpec, arm: complex | None) -> bool:
    """Return whether a projectile sticks to the rim of `target`, and not to its face or its center."""
    part, environment = builder.parts[target.name], builder.environment
    if environment.restitution or abs(arm or 0) >= target.radius:
        return False
    if part.is_turntable and part.is_hinged:
        return not (environment.is_top_view and arm is not None)
    return part.is_turntable or bool(arm)


def _is_glancing(builder: ModelBuilder, projectile: BodySpec, target: BodySpec, arm: complex) -> bool:
    """Return whether `projectile` rebounds from the rim of a free `target`, at the offset `arm` (m)."""
    is_free_circle = bool(target.radius) and not builder.parts[target.name].is_hinged
    return (
        is_free_circle
        and bool(builder.environment.restitution)
        and abs(arm) < target.radius + projectile.radius
    )


def _place_before_arrival(
    builder: ModelBuilder,
    projectile: BodySpec,
    arrival: complex,
    velocity: complex,
    height: float,
    max_flight_time: float = math.inf,
) -> None:
    """Start `projectile` on the path that reaches `arrival` (m), drawn at `height` (m), with `velocity`."""
    gravity = builder.environment.in_plane_gravity
    flight_time = builder.dimensions.choose_dimension(
        f"{projectile.name}'s start",
        min(_compute_flight_time(builder, velocity, gravity, height), max_flight_time),
        0.87,
    )
    projectile.set_position(arrival - velocity * flight_time - 0.5j * gravity * flight_time**2)
    projectile.velocity = velocity + 1j * gravity * flight_time
    projectile.has_velocity = True
    projectile.visual.angle_offset = cmath.phase(velocity) * projectile.visual.is_aligned_to_launch
    projectile.layout.scheduled_impact = ImpactSpec(flight_time)


def _place_for_wedge_impact(
    builder: ModelBuilder, projectile: BodySpec, wedge: BodySpec, velocity: complex
) -> None:
    """Aim `projectile` at the middle of the slope of `wedge`, or of its back if it comes from behind."""
    assert wedge.layout.top_surface is not None
    slope, key = wedge.layout.top_surface.segment, f"{projectile.name}.aimed_at"
    is_rebound = bool(builder.environment.restitution)
    friction = merge_friction(projectile.friction_coefficients, slope.friction_coefficients)
    if builder.parts[wedge.name].is_curved or (is_rebound and friction and friction.static):
        raise InputError.at(
            key,
            f"a rebound needs a smooth, straight slope, and {wedge.name} has none. Give position.",
        )
    if builder.parts[wedge.name].is_field_set("restitution") and bool(slope.restitution) != is_rebound:
        raise InputError.at(
            f"{wedge.name}.restitution",
            f"{slope.restitution:g} contradicts physics.restitution = {builder.environment.restitution:g}, "
            f"which decides whether {projectile.name} sticks. Give both the same value.",
        )
    high_side = 1 if slope.heading > 0 else -1
    point, normal = slope.compute_point(slope.end_distance / 2), 1j * make_unit_vector(slope.heading)
    if dot(normal, velocity) > -EQUALITY_TOLERANCE * abs(velocity):
        point = complex(slope.compute_point(slope.get_end_distance(high_side)).real, point.imag)
        normal = complex(high_side)
    if (approach_speed := -dot(normal, velocity)) < EQUALITY_TOLERANCE * abs(velocity):
        raise InputError.at(key, f"{projectile.name} moves away from {wedge.name}. Change its direction.")
    # The scheduled impact must precede the contact with the slope.
    clearance = projectile.radius + COINCIDENCE_TOLERANCE * builder.dimensions.length_scale
    arrival = wedge.position + point + normal * clearance
    gravity = builder.environment.in_plane_gravity * normal.imag
    max_flight_time = approach_speed / gravity if gravity else math.inf
    _place_before_arrival(builder, projectile, arrival, velocity, point.imag, max_flight_time)
    projectile.layout.scheduled_impact = projectile.layout.scheduled_impact._replace(normal=-normal)
    projectile.visual.tangent_offset = wedge.visual.tangent_offset


def register_slide_spacing(builder: ModelBuilder, name: str, target_name: str) -> None:
    """Start the body `name` in contact with `target_name`, unless both keep their velocities until then."""
    body, target = builder.bodies[name], builder.bodies[target_name]
    floor = builder.terrain.floor
    is_smooth_floor = (
        floor is not None
        and body.surface_name == floor.source
        and not any(
            coefficients and coefficients.static
            for coefficients in (member.friction_coefficients for member in (floor, body, target))
        )
    )
    if not is_smooth_floor or any(force.body_name in (name, target_name) for force in builder.applied_forces):
        builder.relations.spacings[frozenset((name, target_name))] = lambda: 0.0


def _compute_flight_time(builder: ModelBuilder, velocity: complex, gravity: float, height: float) -> float:
    """Return the time in s from the projectile's start to its arrival at `height` (m)."""
    speed = abs(velocity)
    flight_time = 0.9 * builder.dimensions.length_scale / speed
    if gravity:
        flight_time = min(flight_time, 0.4 * speed / gravity)
    if gravity and builder.terrain.floor and height > 0:  # the start must be above the floor
        flight_time = min(
            flight_time, (math.sqrt(velocity.imag**2 + gravity * height) - velocity.imag) / gravity
        )
    return flight_time


def schedule_projectile_impact(builder: ModelBuilder, projectile: BodySpec, target: BodySpec) -> None:
    """Hold `target` at rest until `projectile` arrives, and add the trigger for that impact."""
    target_part = builder.parts[target.name]
    if target.is_prescribed or target_part.has_initial_velocity:
        raise InputError.at(
            f"{projectile.name}.aimed_at",
            f"{target.name} must wait at rest. For one that moves, give both a position.",
        )
    flight_time, arm, normal = projectile.layout.scheduled_impact
    restitution = builder.environment.restitution
    if target_part.is_surface and target_part.is_field_set("restitution") and restitution:
        restitution = target_part.get_value("restitution")
    impact = ScheduledImpact(projectile, target, arm, normal, restitution)
    hold = HoldConstraint(target, is_requested=not target_part.has_initial_spin)

    def handle_arrival(state: State) -> None:
        for element in builder.get_model().elements:
            if isinstance(element, HoldConstraint) and element.body is target:
                element.release_body(state)
        impact.trigger_impact(state)

    builder.elements += [impact, hold]
    builder.triggers.append(Trigger(f"{projectile.name}.aimed_at", flight_time, handle_arrival))
