"""The placement and the joint of a body that is `fixed_to` another."""

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.tree import apply_function
from mechanim_physics.multibody.constraints.joints import AngleConstraint, RevoluteJoint
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.schema.body_styles import get_look, is_round_sprite
from mechanim_physics.systems.mechanism.compiler.assumptions.attachment_points import (
    select_attachment_distance,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.base import (
    check_distance_on_body,
)
from mechanim_physics.systems.mechanism.parts.bodies.body_fields import BodyFields
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    StrutDecoration,
)
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import LengthAnchor

_HANGER_LENGTH_RATIO = 2.6  # of the cord of a suspended load, to the load's half height


def _get_axis(base: BodySpec) -> complex:
    """Return the direction in which `at` counts on `base` at an angle of 0. On a block it is the slope."""
    return base.tangent if base.inertia is None else 1 + 0j


def place_on_parent(part: BodyFields, builder: ModelBuilder, body: BodySpec, base: BodySpec) -> None:
    """Place `body` at `at` on `base`, to which it is fixed or on which it lies in a top view."""
    body.set_position(
        base.position + compute_attachment_arm(part, builder, base) * make_unit_vector(base.angle)
    )
    body.angle = base.angle if body.inertia is None else body.angle
    body.tangent, body.visual.tangent_offset, body.visual.normal_offset = (
        base.tangent,
        base.visual.tangent_offset,
        base.visual.normal_offset,
    )
    if base.length and body.inertia is None and _is_drawn_above_rod(part, builder, body):
        body.visual.local_offset = 1j * (body.visual.half_height + base.visual.half_height)
        body.visual.angle_offset = -base.angle
        if _is_suspended(part, builder, body, base):
            body.visual.hook = get_look(body.visual.sprite).hook
            drop = (body.visual.hook + 1j * _HANGER_LENGTH_RATIO) * body.visual.half_height
            body.visual.local_offset = -drop - 1j * base.visual.half_height
    elif not (
        base.length or base.radius or base.is_pinned or builder.environment.is_top_view
    ):  # drawn on top of its parent
        body.visual.local_offset = (
            1j
            * base.tangent
            * (body.visual.half_height + base.visual.half_height * get_look(base.visual.sprite).bed.imag)
            / make_unit_vector(body.angle)
        )


def _is_suspended(part: BodyFields, builder: ModelBuilder, body: BodySpec, rod: BodySpec) -> bool:
    """Return whether `body` hangs below `rod`. There is no clearance below a rod that rests on a surface."""
    is_resting = rod.surface_name or any(
        getattr(other, "under", "") == rod.name for other in builder.parts.values()
    )
    return get_look(body.visual.sprite).is_suspended and not (part.is_walker or is_resting)


def _is_drawn_above_rod(part: BodyFields, builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` is drawn as a load on top of its rod, and not as a point mass on the axis."""
    rod = builder.bodies[part.fixed_to]
    is_level_lever = not rod.angle and abs(rod.layout.default_position) < rod.length / 2
    is_load = (
        not builder.parts[part.fixed_to].is_hinged
        or (part.has_top_surface and is_level_lever)
        or not (body.visual.sprite in ("", "shell") or is_round_sprite(body.visual.sprite))
    )
    return is_load and bool(builder.environment.gravity) and not builder.environment.is_top_view


def compute_attachment_arm(part: BodyFields, builder: ModelBuilder, base: BodySpec) -> complex:
    """Return the vector in m from the center of `base` to the point `at`, in the frame of `base`."""
    is_coaxial = part.is_turntable and not (base.length or part.aimed_at)
    if part.at is None and not is_coaxial:
        verb = "is aimed at" if part.aimed_at else "is at"
        distance = select_attachment_distance(builder, part.name, base, verb)
        return base.compute_lever_arm(distance) * _get_axis(base)
    if part.at in ("top", "bottom"):
        raise InputError.at(
            part.qualify_key("at"),
            f"{part.at} is not a point of {base.name}. Give a distance along {base.name}.",
        )
    distance = (
        None if part.at in (None, "middle") else float(CompiledExpression(part.at).evaluate_at_time(0.0))
    )
    # A block stands on what it is fixed to, whereas a ball or a wheel may extend it.
    if distance is not None and (part.is_walker or part.has_top_surface or not part.fixed_to):
        check_distance_on_body(part.qualify_key("at"), base, distance)
    return base.compute_lever_arm(distance) * _get_axis(base)


def attach_to_parent(part: BodyFields, builder: ModelBuilder, body: BodySpec, parent: BodySpec) -> None:
    if not part.is_walker:
        joint = RevoluteJoint(body, parent, parent_arm=compute_attachment_arm(part, builder, parent))
        if body.visual.hook:
            ends = (
                ConnectorEndpoint(parent.name, 0j, compute_attachment_arm(part, builder, parent)),
                ConnectorEndpoint(body.name, 0j, body.visual.hook * body.visual.half_height),
            )
            builder.figure.decorations.append(StrutDecoration(ends, "cord"))
        if parent.length and isinstance(part.at, float) and 0 < part.at < parent.length:
            first_end = parent.position - parent.length / 2 * make_unit_vector(parent.angle)
            clearance = parent.visual.half_height + (
                2 if body.visual.local_offset else 1
            ) * body.visual.half_height * (not (parent.angle or body.visual.hook))
            builder.figure.annotation_anchors.append(
                LengthAnchor(
                    part.qualify_key("at"),
                    first_end,
                    body.position,
                    1j * make_unit_vector(parent.angle),
                    parent.name,
                    clearance,
                )
            )
        elif parent.length and isinstance(part.at, float):
            _draw_rod_extension(part, builder, body, parent)
        elif parent.radius and isinstance(part.at, float) and part.at not in (0, parent.radius):
            builder.figure.annotation_anchors.append(
                LengthAnchor(part.qualify_key("at"), parent.display_center, body.position, 0j, parent.name)
            )
    else:
        joint = RevoluteJoint(
            body,
            parent,
            parent_arm=_get_axis(parent),
            arm_scale=builder.compile_expression(apply_function("-", part.at, parent.length / 2)),
        )
    joint.should_inherit_angle = body.inertia is None
    builder.elements.append(joint)
    if body.inertia is not None and parent.inertia is not None:
        builder.elements.append(AngleConstraint(body, parent))


def _draw_rod_extension(part: BodyFields, builder: ModelBuilder, body: BodySpec, rod: BodySpec) -> None:
    """Draw a light bar from the nearest end of `rod` to `body`, if the two do not touch."""
    arm = rod.compute_lever_arm(part.at)
    if abs(arm) - rod.length / 2 > body.radius + COINCIDENCE_TOLERANCE * rod.length:
        end = ConnectorEndpoint(rod.name, 0j, arm / abs(arm) * rod.length / 2)
        builder.figure.decorations.append(StrutDecoration((end, end._replace(arm=arm))))
