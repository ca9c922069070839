"""Linear springs and torsion springs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_segments import locate_on_chain
from mechanim_physics.multibody.constraints.ropes import Attachment, RopeElement, RopeSpan
from mechanim_physics.multibody.forces.springs import CompressionSpring, SpringElement, TorsionSpring
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, NumberField
from mechanim_physics.schema.physical_fields import (
    make_coordinate_field,
    make_length_field,
    make_stiffness_field,
)
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.connector_placement import StraightConnector
from mechanim_physics.systems.mechanism.field_types import (
    MAX_LOAD,
    make_direction_field,
    make_part_names_field,
)
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.parts.connectors import (
    ANCHOR_KINDS,
    ATTACHMENT_FIELD,
    ConnectorPart,
    check_attachment_distances,
    check_connector_ends,
    compute_clearance_length,
    compute_display_extent,
    make_attachment,
    register_knot_links,
)
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    SpringDecoration,
)
from mechanim_physics.systems.mechanism.visuals.mounts import add_mount
from mechanim_physics.systems.mechanism.visuals.settings.torsion_mounts import add_torsion_mount
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_MIN_COIL_LENGTH = 3.0  # display units, when fully compressed


class SpringPart(ConnectorPart):
    """A spring is massless and obeys Hooke's law. It can join two bodies, or join a body to a wall, the
    ceiling or the floor.
    """

    kind: ClassVar[str] = "spring"
    event_names: ClassVar[tuple[str, ...]] = ("release",)
    signal_units: ClassVar[Mapping[str, str]] = {"stretch": "m", "force": "N"}
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The spring connects these two things, in order. An end can be a body or a surface.",
            "is fixed to",
            ("body", "surface"),
            ANCHOR_KINDS,
        ),
    ]
    stiffness: Annotated[
        float, make_stiffness_field("This is the spring constant k in Hooke's law, F = −kx.")
    ]
    stretch: Annotated[
        float,
        make_coordinate_field(
            "The spring starts stretched by this much beyond its natural length. A negative value is a "
            "compression."
        ),
    ] = 0.0
    damping: Annotated[
        float,
        NumberField(
            "This is the coefficient b of a damping force −bv, where v is the rate at which the spring "
            "lengthens.",
            "kg/s",
            0,
            MAX_LOAD,
        ),
    ] = 0.0
    attached: Annotated[
        bool,
        BooleanField(
            "Turn this off for a spring that only pushes, such as a launcher or a bumper. An attached "
            "spring both pushes and pulls."
        ),
    ] = True
    gap: Annotated[
        float | None,
        make_length_field(
            "A body starts at this distance from the free end of a spring that is not attached.", minimum=0
        ),
    ] = None
    length: Annotated[
        float | None,
        make_length_field(
            "This is the spring's natural length, when it is neither stretched nor compressed. If you "
            "leave it out, a length is chosen only for the picture."
        ),
    ] = None
    direction: Annotated[
        Any,
        make_direction_field(
            "The spring starts out pointing in this direction, from its first end to its second. If you "
            "leave it out, the direction is chosen to suit the ends."
        ),
    ] = None
    at: Annotated[Any, ATTACHMENT_FIELD] = None

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        check_connector_ends(self.name, self.ends, parts)
        check_attachment_distances(self.at, self.ends, parts)
        if (self.damping or not self.attached) and any(
            end in parts and parts[end].is_junction for end in self.ends
        ):
            raise InputError.at(
                "damping" if self.damping else "attached",
                "this is not supported for a spring on a knot. Use a body with a small mass as the knot.",
            )
        if self.gap and (self.attached or self.stretch):
            raise InputError.at("gap", f"{self.gap:g} m needs attached = false, and no stretch.")
        if not self.attached and self.stretch > 0:
            raise InputError.at(
                "stretch",
                f"this spring only pushes, so it cannot be stretched by {self.stretch:g} m. "
                "A squeeze is negative.",
            )
        if self.length and self.stretch <= -self.length:
            raise InputError.at(
                "stretch",
                f"{self.stretch:g} m squeezes the spring by more than its length, {self.length:g} m.",
            )

    def register_relations(self, builder: ModelBuilder) -> None:
        attachments = [make_attachment(builder, self.name, end, self.at) for end in self.ends]
        connector = builder.relations.connectors[self.name] = StraightConnector(
            builder, self.name, attachments, self.direction, None, can_push=True
        )
        if connector.ceiling_anchor and self.length:
            connector.ceiling_anchor.register_body_height(self.length + self.stretch + (self.gap or 0.0))
        connector.register_relations(partial(self._compute_initial_length, builder, connector))
        for body in filter(None, connector.bodies):
            if not self.attached and self.stretch < 0:
                builder.relations.release_distances[body.name] = -self.stretch
            body.layout.is_suspended |= connector.fixed_direction is not None and not body.surface_name
        if (
            not all(connector.bodies) and not connector.first_body.length
        ):  # the body's coordinate is then 0 where the spring is unstretched
            outward_direction = (connector.fixed_direction or (-1 if connector.is_reversed else 1)) * (
                1 if connector.bodies[1] else -1
            )
            connector.first_body.layout.default_position = outward_direction * (
                self.stretch + (self.gap or 0.0)
            )
        if (
            AnchorType.GROUND in connector.anchor_types
            and connector.first_body.layout.height is None
            and not connector.first_body.surface_name
        ):
            builder.relations.spring_support_heights[connector.first_body.name] = partial(
                self._compute_initial_length, builder, connector
            )

    def _compute_initial_length(self, builder: ModelBuilder, connector: StraightConnector) -> float:
        """Return the initial distance in m between the two ends, including `gap`."""
        extension = self.stretch + (self.gap or 0.0)
        if (
            AnchorType.GROUND in connector.anchor_types
            and connector.first_body.layout.is_placed
            and connector.direction.imag
        ):
            return connector.first_body.display_center.imag / abs(connector.direction.imag)
        if connector.ceiling_anchor and (distance := connector.ceiling_anchor.compute_distance()):
            return distance
        if self.length:
            return self.length + extension
        min_length = extension + builder.display_unit * 5
        if not self.attached and not all(connector.bodies) and _is_on_track(builder, connector.first_body):
            rest_length = max(
                2.5 * abs(self.stretch) + builder.dimensions.length_scale / 3,
                self._estimate_legible_length(builder, connector.first_body),
            )
            return builder.dimensions.choose_dimension(self.qualify_key("length"), rest_length) + extension
        return max(
            compute_clearance_length(builder, self.qualify_key("length"), connector, 2.8)
            + max(self.stretch, 0.0),
            min_length,
        )

    def _estimate_legible_length(self, builder: ModelBuilder, body: BodySpec) -> float:
        """Return a rest length in m, from the center of `body`, whose coil is legible when compressed."""
        if (trial := builder.dimensions.last_trial) is None:
            return builder.dimensions.far_distance
        speed = float(abs(trial.velocities[body.name]).max())
        compression = max(abs(self.stretch), speed * math.sqrt(body.mass / self.stiffness))  # ½mv² = ½kx²
        return body.visual.half_width + compression + _MIN_COIL_LENGTH * builder.display_unit

    def _get_connector(self, builder: ModelBuilder) -> StraightConnector:
        connector = builder.relations.connectors[self.name]
        assert isinstance(connector, StraightConnector)
        return connector

    def place_bodies(self, builder: ModelBuilder) -> bool:
        connector = self._get_connector(builder)
        return connector.place_bodies(partial(self._compute_initial_length, builder, connector))

    def add_elements(self, builder: ModelBuilder) -> None:
        connector = self._get_connector(builder)
        first, second = connector.attachments
        distance = abs(second.initial_position - first.initial_position)
        direction = (
            (second.initial_position - first.initial_position) / distance if distance else connector.direction
        )
        gap = self._compute_gap(builder, connector, distance)
        extension = self._compute_extension(builder, connector)
        rest_length = distance - (self.stretch + gap if extension is None else extension)
        if (
            not self.attached
            and not all(connector.bodies)
            and connector.first_body.segment
            and (
                not connector.first_body.segment.carrier
                or (connector.carrier and _is_on_track(builder, connector.first_body))
            )
            and connector.fixed_direction is None
        ):
            first, second, direction, rest_length = self._align_with_surface(
                builder,
                connector,
                max(
                    rest_length,
                    self._compute_initial_length(builder, connector) - self.stretch - (self.gap or 0),
                ),
                gap,
            )
        if rest_length <= 0:
            raise InputError.at(
                self.qualify_key("gap" if gap else "stretch"),
                f"{gap or self.stretch:g} m is more than there is room for between "
                f"{' and '.join(self.ends)}.",
            )
        if self.attached:
            builder.elements.append(
                SpringElement(self.name, (first, second), rest_length, self.stiffness, self.damping)
            )
            if distance:
                span = RopeSpan(
                    RopeElement(self.name, ()), first, second, rest_length - distance, is_rigid=True
                )
                register_knot_links(builder, span, self.stiffness)
        else:
            width = 0.02 * builder.dimensions.length_scale
            builder.elements.append(
                CompressionSpring(
                    self.name,
                    (first, second),
                    rest_length,
                    self.stiffness,
                    self.damping,
                    direction,
                    width,
                    is_initially_compressed=(extension or self.stretch) < 0,
                )
            )
        self._add_decorations(builder, connector, [first, second], direction, rest_length)

    def _compute_extension(self, builder: ModelBuilder, connector: StraightConnector) -> float | None:
        """Return the initial distance between the ends minus `length`, if the file fixes both."""
        distance = _get_explicit_distance(builder, connector, isinstance(self.at, tuple))
        if distance is None or not self.length:
            return None
        extension = distance - self.length
        stated = self.stretch + (self.gap or 0.0)
        if (self.is_field_set("stretch") or self.is_field_set("gap")) and abs(
            extension - stated
        ) > COINCIDENCE_TOLERANCE * self.length:
            raise InputError.at(
                self.qualify_key("length"),
                f"{self.length:g} m plus the stretch or gap of {stated:g} m is not the {distance:.3g} m "
                f"between {' and '.join(self.ends)}. Remove one of those keys.",
            )
        return extension

    def _compute_gap(self, builder: ModelBuilder, connector: StraightConnector, span: float) -> float:
        """Return the initial distance in m between a compression spring's free end and its body."""
        body = connector.first_body
        if self.attached or self.stretch or self.gap is not None:
            return self.gap or 0.0
        if AnchorType.GROUND in connector.anchor_types and body.layout.height is not None:
            return max(
                body.layout.height
                - (
                    self.length
                    or builder.dimensions.choose_dimension(
                        self.qualify_key("length"), body.layout.height / 2.5
                    )
                ),
                0.0,
            )
        if (
            _is_on_track(builder, body)
            and body.segment
            and not all(connector.bodies)
            and bool(connector.bodies[0]) != connector.is_reversed
        ):  # at the end of a track
            end = [segment for segment in builder.terrain.segments if segment.source == body.surface_name][-1]
            distance = end.end_distance / (2 if end.carrier else 1)  # a body must not pass a free track's end
            return builder.dimensions.choose_dimension(
                self.qualify_key("gap"),
                end.arc_length + distance - body.segment.arc_length - body.segment_distance,
                0.999,
            )
        builder.dimensions.log.descriptions[self.qualify_key("gap")] = (
            f"{body.name} just touches {self.name} at the start."
        )
        return 0.0

    def _align_with_surface(
        self, builder: ModelBuilder, connector: StraightConnector, rest_length: float, gap: float
    ) -> tuple[Attachment, Attachment, complex, float]:
        """Return the attachments, direction and rest length of a spring that lies on the body's surface.

        `gap` is measured along the surface, so the spring may be on a later segment than the body.
        """
        body = connector.first_body
        assert body.segment is not None
        side = 1 if dot(connector.direction, body.tangent) * (1 if connector.bodies[0] else -1) > 0 else -1
        segment, distance = locate_on_chain(body.segment, body.segment_distance + side * (gap + self.stretch))
        tangent = make_unit_vector(segment.compute_heading(distance))
        tip = segment.compute_point(distance) + 1j * tangent * body.radius
        tip += connector.carrier.position if connector.carrier else 0
        offset = tangent * complex(body.visual.tangent_offset, body.visual.normal_offset)
        attachments = (
            Attachment(body, offset),
            connector.make_anchor(tip + offset + side * tangent * rest_length),
        )
        return (
            (*attachments, side * tangent, rest_length)
            if connector.bodies[0]
            else (attachments[1], attachments[0], -side * tangent, rest_length)
        )

    def _add_decorations(
        self,
        builder: ModelBuilder,
        connector: StraightConnector,
        attachments: list[Attachment],
        direction: complex,
        rest_length: float,
    ) -> None:
        face_distances = [
            compute_display_extent(end_body, direction) if end_body else 0.0 for end_body in connector.bodies
        ]
        ends = [ConnectorEndpoint.from_attachment(attachment) for attachment in attachments]
        first, second = (
            end._replace(offset=end.offset + sign * direction * face)
            for end, sign, face in zip(ends, (1, -1), face_distances, strict=True)
        )
        if self.attached:
            builder.figure.decorations.append(SpringDecoration(self.name, (first, second)))
        elif connector.bodies[1]:
            builder.figure.decorations.append(
                SpringDecoration(
                    self.name,
                    (first, second),
                    rest_length - sum(face_distances),
                    direction,
                    0.7 * builder.display_unit,
                )
            )
        else:
            builder.figure.decorations.append(
                SpringDecoration(
                    self.name,
                    (second, first),
                    rest_length - sum(face_distances),
                    -direction,
                    0.7 * builder.display_unit,
                )
            )
        for index, anchor_type in enumerate(connector.anchor_types):
            if anchor_type:
                mount_direction = direction * (1 - 2 * index)
                is_standing = connector.first_body.surface_name and connector.fixed_direction is None
                add_mount(
                    builder,
                    attachments[index].initial_position,
                    anchor_type,
                    mount_direction,
                    connector.first_body.visual.half_height if is_standing else None,
                    connector.carrier,
                )
        middle = attachments[0].initial_position + direction * rest_length / 2
        builder.figure.annotation_anchors.append(
            LabelAnchor(
                self.qualify_key("stiffness"),
                middle,
                1j * direction * math.copysign(1, direction.real or -direction.imag),
                self.name,
                symbol="k",
                needs_symbol=True,
            )
        )
        if self.gap and (body := connector.first_body).surface_name:
            outward = direction if connector.bodies[0] else -direction
            face = body.display_center + outward * body.visual.half_width
            builder.figure.annotation_anchors.append(
                LengthAnchor(self.qualify_key("gap"), face, face + outward * self.gap, 1j * body.tangent)
            )


def _is_on_track(builder: ModelBuilder, body: BodySpec) -> bool:
    return body.surface_name in builder.parts and builder.parts[body.surface_name].is_curved


def _get_explicit_distance(
    builder: ModelBuilder, connector: StraightConnector, has_two_distances: bool
) -> float | None:
    """Return the distance in m between the ends of `connector`, if their own keys position them."""
    first, second = connector.bodies
    if not (first and second):
        return connector.ceiling_anchor.compute_distance() if connector.ceiling_anchor else None
    if has_two_distances or all(
        builder.parts[body.name].is_field_set("position") for body in (first, second)
    ):
        return abs(
            connector.attachments[1].initial_position
            - second.display_offset
            - connector.attachments[0].initial_position
            + first.display_offset
        )
    later = max(first, second, key=lambda body: body.layout.order_index)
    if first.surface_name == second.surface_name != "" and (
        later.layout.gap is not None
        or None not in (first.layout.surface_location, second.layout.surface_location)
    ):
        return abs(second.position - first.position) - first.half_length - second.half_length
    return None


@dataclass(frozen=True)
class TorsionConstantField(NumberField):
    """A torsional stiffness or damping, whose unit may be typed with or without "/rad"."""

    def parse_value(self, value: object) -> float:
        try:
            return super().parse_value(value)
        except InputError:
            return NumberField(
                self.description, self.unit.removesuffix("/rad"), self.minimum, self.maximum
            ).parse_value(value)


class TorsionSpringPart(MechanismPart):
    """A torsion spring applies a restoring torque to a hinged body, in proportion to the angle of twist."""

    kind: ClassVar[str] = "torsion_spring"
    applies_torque: ClassVar[bool] = True
    signal_units: ClassVar[Mapping[str, str]] = {"twist": "rad"}
    on: Annotated[
        str,
        PartReferenceField(
            "The torsion spring acts on this body.", "is on", ("rod", "wheel", "ball", "pulley")
        ),
    ]
    stiffness: Annotated[
        float,
        TorsionConstantField(
            "This is the torsion constant, which is the restoring torque for each radian of twist.",
            "N·m/rad",
            1e-40,
            MAX_LOAD,
        ),
    ]
    twist: Annotated[
        float,
        NumberField(
            "The spring starts twisted by this angle from its relaxed position. A positive angle is "
            "anticlockwise.",
            "deg",
            -1e6,
            1e6,
        ),
    ] = 0.0
    damping: Annotated[
        float,
        TorsionConstantField(
            "This is the damping torque for each radian per second of the body's angular velocity.",
            "N·m·s/rad",
            0,
            MAX_LOAD,
        ),
    ] = 0.0

    @property
    def target_names(self) -> tuple[str, ...]:
        return (self.on,)

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.on]
        builder.elements.append(
            TorsionSpring(
                self.name, body, body.angle - math.radians(self.twist), self.stiffness, self.damping
            )
        )
        add_torsion_mount(builder, body, self.qualify_key("twist"), math.radians(self.twist))
