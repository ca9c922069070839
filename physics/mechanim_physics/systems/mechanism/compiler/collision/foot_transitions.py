"""The feet of free wedges and tracks, over which bodies pass to and from the floor."""

from mechanim_physics.multibody.collision.foot_transition import FootTransition
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.constraints.ropes import RopeElement
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_OVERHANG = 0.01  # of a segment's length, so that a tracker's own guard is beyond the foot


def add_foot_transitions(builder: ModelBuilder) -> set[tuple[str, str]]:
    """Add the transitions; return the (left, right) names of the floor neighbors that do not collide."""
    open_pairs: set[tuple[str, str]] = set()
    for segment in builder.terrain.segments:
        if not segment.carrier:
            continue
        carrier = builder.bodies[segment.carrier.name]
        bodies = [
            body
            for body in builder.bodies.values()
            if body.contact_tracker and segment in body.contact_tracker.contacts
        ]
        outside_bodies = [body for body in bodies if carrier not in builder.iterate_body_stack(body.name)]
        if not (outside_bodies or builder.environment.has_duration or any(body.radius for body in bodies)):
            continue
        has_floor_body = any(body.surface_name for body in outside_bodies)
        is_exit_terminal = not (has_floor_body or builder.environment.has_duration)
        for end in sorted(segment.terminal_ends):
            for body in bodies:
                if body.lane == carrier.lane or body.surface_name == carrier.name:
                    transition = _make_transition(builder, body, bodies, segment, end, is_exit_terminal)
                    builder.elements.append(transition)
                open_pairs.add((body.name, carrier.name) if end < 0 else (carrier.name, body.name))
            overhang = _OVERHANG * segment.end_distance
            segment.start_distance -= overhang * (end < 0)
            segment.end_distance += overhang * (end > 0)
    return open_pairs


def _make_transition(
    builder: ModelBuilder,
    body: BodySpec,
    bodies: list[BodySpec],
    segment: SurfaceSegment,
    end: int,
    is_exit_terminal: bool,
) -> FootTransition:
    assert body.contact_tracker and segment.carrier and builder.terrain.floor
    carrier = builder.bodies[segment.carrier.name]
    names = {body.name} if carrier.is_prescribed else {body.name, carrier.name}
    is_tied = any(
        names.intersection(span.body_names)
        for element in builder.elements
        if isinstance(element, RopeElement)
        for span in element.spans
    )
    has_attached_body = any(other.parent_name in names for other in builder.bodies.values())
    floor_friction = builder.terrain.floor.friction_coefficients
    is_carrier_braked = bool(floor_friction and floor_friction.static and not carrier.is_prescribed)
    is_body_free = not (body.is_prescribed or body.mass_function or body.layout.top_surface)
    return FootTransition(
        body.contact_tracker,
        body.contact_tracker.contacts[segment],
        builder.terrain.floor.source,
        is_exit_terminal,
        end,
        segment.get_end_distance(end),
        carrier.is_prescribed,
        is_body_free and not (is_tied or has_attached_body or is_carrier_braked),
        [other.contact_tracker for other in bodies if other is not body and other.contact_tracker],
    )
