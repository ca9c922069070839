"""The annotation anchors for the keys that place a body."""

import math

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.bodies.body_fields import BodyFields
from mechanim_physics.visuals.annotation_anchors import LengthAnchor


def annotate_surface_contact(part: BodyFields, builder: ModelBuilder, body: BodySpec) -> None:
    label_side = -1j * body.tangent
    position = body.display_center + label_side * body.visual.half_height
    if gap := body.layout.gap:
        face = position - body.tangent * body.visual.half_width
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                f"{body.layout.gap_owner_name or body.name}.gap",
                face - body.tangent * gap,
                face,
                label_side,
                end_event="impact",
            )
        )
    # The label is offset along the surface, to avoid the weight's arrow.
    position += (
        body.tangent
        * (1.4 * body.visual.half_width + builder.display_unit)
        * (body.surface_name not in builder.bodies)
    )
    if (
        body.segment
        and body.tangent.imag
        and len(builder.get_bodies_on(body.surface_name)) == 1
        and not body.segment.carrier
    ):
        position = body.segment.compute_point(
            body.segment.end_distance * (0.65 if body.tangent.imag > 0 else 0.35)
        )  # inside the incline's outline
    carrier = builder.bodies.get(body.surface_name)
    if carrier and not body.tangent.imag:
        position, label_side = position - body.visual.half_width, 0.8j - 1
    part.annotate_friction(builder, part.name, position, label_side, part.name if carrier else "")


def annotate_height(part: BodyFields, builder: ModelBuilder, body: BodySpec) -> None:
    assert part.height is not None
    bottom = body.position.imag - body.radius - body.length / 2 * abs(math.sin(body.angle))
    bottom -= body.half_height
    if not math.isclose(
        bottom,
        part.height,
        rel_tol=COINCIDENCE_TOLERANCE,
        abs_tol=COINCIDENCE_TOLERANCE * builder.dimensions.length_scale,
    ) and not part.is_field_set("y"):
        raise InputError.at(
            part.qualify_key("height"),
            f"what {part.name} is tied to puts it at another height than {part.height:g} m. Remove this.",
        )
    x = body.display_center.real
    builder.figure.annotation_anchors.append(
        LengthAnchor(
            part.qualify_key("height"),
            complex(x),
            complex(x, part.height),
            1 + 0j,
            # A person who falls through air is drawn lying down.
            clearance=body.visual.half_height if body.visual.sprite == "person" else body.visual.half_width,
        )
    )
