"""The decorations and annotation anchors of a rope."""

import math
from collections.abc import Sequence

from mechanim_physics.multibody.constraints.ropes import (
    Attachment,
    compute_common_tangent,
)
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.multibody.vectors import cross
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.connector_placement import StraightConnector
from mechanim_physics.systems.mechanism.parts.rigging.pegs import PegPart
from mechanim_physics.systems.mechanism.parts.rigging.rope_fields import RopeFields
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    RopeDecoration,
    StrutDecoration,
)
from mechanim_physics.systems.mechanism.visuals.mounts import add_mount
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LabelAnchor, LengthAnchor

_MAX_PINNED_HAND_DISTANCE, _MAX_HAND_DISTANCE = 2.2, 4.0  # radii, of the rope from a drum to the hand


def add_rope_decorations(
    rope: RopeFields,
    builder: ModelBuilder,
    attachments: list[Attachment],
    anchor_types: Sequence[AnchorType | None],
    peg: PegPart | None,
) -> None:
    ends = list(map(ConnectorEndpoint.from_attachment, attachments))
    hand_index = next((index for index in (0, -1) if anchor_types[index] is AnchorType.HAND), None)
    if hand_index is not None:
        neighbor = attachments[1 if hand_index == 0 else -2]
        offset = attachments[hand_index].initial_position - neighbor.initial_position
        if len(attachments) == 2 and neighbor.wrap_radius and isinstance(drum := neighbor.body, BodySpec):
            max_distance = _MAX_PINNED_HAND_DISTANCE if drum.is_pinned else _MAX_HAND_DISTANCE
            offset = _shorten_span(
                offset, neighbor.wrap_radius, max_distance * drum.visual.half_height, hand_index
            )
        ends[hand_index] = ConnectorEndpoint("", offset)
    spool_indices = tuple(
        index
        for index in (0, -1)
        if (body := builder.bodies.get(ends[index].body_name))
        and 0 < abs(ends[index].wrap_radius) < 0.98 * body.visual.half_height
    )
    builder.figure.decorations.append(
        peg.make_rope_decoration(ends)
        if peg
        else RopeDecoration(
            rope.name,
            tuple(ends),
            "bar" if rope.rigid else "cord",
            hand_index,
            spool_indices,
            _compute_hand_heights(builder, attachments, hand_index),
        )
    )
    if hand_index is not None and not peg and isinstance(rope.pull, float) and rope.pull:
        builder.figure.annotation_anchors.append(
            LabelAnchor(
                rope.qualify_key("pull"),
                attachments[hand_index].initial_position,
                1j,
                rope.name,
                symbol="T",
                is_required=True,
                pulled_end_index=hand_index,
            )
        )
    # A bar joins a body to an end that the route has moved beside it.
    for end, name in ((ends[0], rope.ends[0]), (ends[-1], rope.ends[1])):
        is_hand = bool(rope.held_by) and name == "hand"
        if (is_hand or name in rope.over or end.body_name == rope.held_by != "") and abs(
            end.offset
        ) > COINCIDENCE_TOLERANCE * builder.display_unit:
            builder.figure.decorations.append(StrutDecoration((end._replace(offset=0j), end)))
    for anchor_type, attachment, other in (
        (anchor_types[0], attachments[0], attachments[1]),
        (anchor_types[1], attachments[-1], attachments[-2]),
    ):
        _add_end_mount(builder, anchor_type, attachment, other)


def _shorten_span(offset: complex, wrap_radius: float, max_length: float, hand_index: int) -> complex:
    """Return the hand's `offset` from a drum's center, moved along the rope to within `max_length` (m)."""
    sign = -1 if hand_index == 0 else 1
    length, direction = compute_common_tangent(sign * offset, -sign * wrap_radius)
    return complex(offset - sign * direction * max(length - max_length, 0))


def _compute_hand_heights(
    builder: ModelBuilder, attachments: Sequence[Attachment], hand_index: int | None
) -> tuple[float, float]:
    """Return the range of heights in m that keeps a hand under the ceiling and above the floor."""
    if hand_index is None or len(attachments) == 2 or builder.environment.is_top_view:
        return -math.inf, math.inf
    heights = [attachment.initial_position.imag for attachment in attachments]
    hand_height = heights.pop(hand_index)
    margin = 1.5 * builder.display_unit
    top = max(max(heights) - margin, hand_height) if max(heights) > hand_height else math.inf
    return min(min(heights) + margin, hand_height), top


def add_rope_annotations(rope: RopeFields, builder: ModelBuilder, connector: StraightConnector) -> None:
    upper, lower = (
        connector.attachments[index].initial_position
        for index in (connector.upper_end_index, 1 - connector.upper_end_index)
    )
    direction = (lower - upper) / abs(lower - upper)
    if (
        not connector.bodies[connector.upper_end_index]
        and connector.suspended_body
        and not connector.suspended_body.length
    ):
        builder.figure.pivots.append(upper - connector.suspended_body.display_offset)
    if connector.mast_height and (mast_body := connector.bodies[connector.upper_end_index]):
        builder.figure.decorations.append(
            PolylineDecoration.from_points("bar", [0j, 1j * connector.mast_height], mast_body.name)
        )
    builder.figure.annotation_anchors.append(
        LabelAnchor(
            rope.qualify_key("length"),
            (upper + lower) / 2,
            1j * direction * math.copysign(1, direction.real),
            rope.name,
            symbol="L",
        )
    )
    if rope.swing:
        builder.figure.annotation_anchors.append(
            AngleAnchor(rope.qualify_key("swing"), upper, -math.pi / 2, math.radians(rope.swing - 90))
        )
    elif isinstance(rope.direction, float) and rope.direction % 90 and _is_along_wall(connector):
        key, vertical_degrees = rope.qualify_key("direction"), 180 * math.floor(rope.direction / 180) + 90
        end_angle = math.asin(direction.real) - math.pi / 2
        builder.figure.annotation_anchors.append(
            AngleAnchor(key, upper, -math.pi / 2, end_angle, formula=f"abs({key} - ({vertical_degrees}°))")
        )
    elif isinstance(rope.direction, float) and rope.direction % 90:
        first_body = connector.bodies[0]
        clearance = first_body.visual.half_height if first_body and not first_body.length else 0.0
        vertex, body_name = connector.attachments[0].initial_position, ""
        if first_body and clearance and AnchorType.HAND in connector.anchor_types:
            # The rope keeps its direction, so the angle moves with the point at which it leaves the body.
            along, visual = make_unit_vector(math.radians(rope.direction)), first_body.visual
            if not (visual.shape and visual.shape.is_circular):
                clearance = 1 / max(abs(along.real) / visual.half_width, abs(along.imag) / visual.half_height)
            vertex, body_name, clearance = vertex + clearance * along, first_body.name, 0.0
        builder.figure.annotation_anchors.append(
            AngleAnchor.from_horizontal(
                rope.qualify_key("direction"), vertex, rope.direction, body_name, clearance
            )
        )
    rods = [body for body in connector.bodies if body and body.length]
    rod, distance, formula = next(iter(rods), None), rope.at, ""
    if len(rods) == 2 and isinstance(rope.at, tuple):  # the first rod usually has the length and the angle
        rod, distance, formula = rods[1], rope.at[-1], rope.qualify_key("at_y")
    if rod and isinstance(distance, float) and 0 < distance < rod.length:
        direction = make_unit_vector(rod.angle)
        first_end = rod.position - rod.length / 2 * direction
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                rope.qualify_key("at"),
                first_end,
                first_end + distance * direction,
                -1j * direction,
                rod.name,
                builder.display_unit,
                formula=formula,
            )
        )


def _is_along_wall(connector: StraightConnector) -> bool:
    """Return whether `connector` runs from an anchor down to a body that rests against a wall."""
    body = connector.bodies[1 - connector.upper_end_index]
    return bool(
        connector.anchor_types[connector.upper_end_index] is AnchorType.SIDE
        and body
        and not body.length
        and (body.obstacle_name or (body.surface_name and abs(body.tangent.real) < COINCIDENCE_TOLERANCE))
    )


def _add_end_mount(
    builder: ModelBuilder, anchor_type: AnchorType | None, attachment: Attachment, other: Attachment
) -> None:
    if anchor_type in (AnchorType.OVERHEAD, AnchorType.SIDE):
        direction = other.initial_position - attachment.initial_position
        body = other.body
        is_standing = (
            isinstance(body, BodySpec)
            and body.surface_name
            and abs(cross(direction, body.tangent)) < COINCIDENCE_TOLERANCE * abs(direction)
        )
        base_depth = body.visual.half_height if isinstance(body, BodySpec) and is_standing else None
        direction /= abs(direction)
        add_mount(builder, attachment.initial_position, anchor_type, direction, base_depth, attachment.body)
