"""The base class and the helpers that ropes and springs share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.knots import KnotBalance, KnotLink
from mechanim_physics.multibody.constraints.ropes import Attachment, RopeSpan
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.schema.dynamic_tables import LengthKeys
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.physical_fields import MAX_LENGTH
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Connection, Part
from mechanim_physics.systems.mechanism.compiler.assumptions.attachment_points import (
    select_attachment_distance,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.connector_placement import StraightConnector
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import (
    MechanismPart,
    check_distance_on_body,
    get_anchor_type,
)

ANCHOR_KINDS = ("ceiling", "wall", "floor")

AttachmentDistances = float | tuple[float, float] | None  # m: for any rod among the ends, or for each end


@dataclass(frozen=True)
class AttachmentField(NumberField):
    """A distance along a rod, or a list of one distance for each of a connector's two ends."""

    is_list_allowed = True

    def parse_value(self, value: object) -> Any:
        if not isinstance(value, list | tuple):
            return super().parse_value(value)
        if len(value) != 2:
            raise InputError.at(
                "", f"this has {len(value)} items. Give one distance for each of the two ends."
            )
        return tuple(map(super().parse_value, value))


ATTACHMENT_FIELD = AttachmentField(
    "The rope or spring is tied to a rod at this distance from the rod's first end. If it joins "
    "two rods, give a list with one distance for each rod.",
    "m",
    0,
    MAX_LENGTH,
)


class ConnectorPart(MechanismPart):
    """A part that joins two ends, each of which is a body or an anchor."""

    if TYPE_CHECKING:
        ends: tuple[str, ...]  # each subclass declares this field, with its own description

    @property
    def length_keys(self) -> LengthKeys:
        return LengthKeys(stretch=self.qualify_key("stretch"), span=self.qualify_key("length"))

    @property
    def linked_names(self) -> tuple[str, ...]:
        """The ends, with the body that holds a hand in place of that hand."""
        return self.ends

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        """The floor, if it is an end. An undeclared wall or ceiling is only an anchor point."""
        return ("floor",) if "floor" in self.ends else ()

    @property
    def pulley_names(self) -> tuple[str, ...]:
        """Names of the pulleys that the connector passes over, in order from the first end."""
        return ()

    def get_connection(self, parts: Mapping[str, Part]) -> Connection:
        ends = self.linked_names
        _check_end_count(self.name, ends, f"{self.name}.ends")  # implied keys are found before validation
        first_side, second_side = (parts[end].anchor_side if end in parts else 0 for end in ends)
        return Connection(
            ends,
            tuple(
                AnchorType.SIDE if _is_static_surface(parts, end) else get_anchor_type(parts, end)
                for end in ends
            ),
            self.pulley_names,
            is_reversed=first_side > 0 or second_side < 0,
            is_length_given=self.is_field_set("length"),
        )

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        """Check that an end on a table, an incline or a track leads to a body on that surface."""
        node_names = (self.linked_names[0], *self.pulley_names, self.linked_names[-1])
        for end, neighbor_name in (node_names[:2], node_names[:-3:-1]):
            neighbor = parts.get(neighbor_name)
            if neighbor and neighbor_name in self.pulley_names:
                neighbor = parts.get(next(iter(neighbor.linked_names), ""))
            if _is_static_surface(parts, end) and not (
                neighbor and (neighbor.is_junction or neighbor.reference_part_name == end)
            ):
                raise InputError.at(
                    "ends", f"{neighbor_name} is not on {end}. Put it there, or use wall, floor or ceiling."
                )


def _is_static_surface(parts: Mapping[str, Part], name: str) -> bool:
    """Return whether `name` is a fixed table, incline or track, on which a connector ends at a post."""
    part = parts.get(name)
    return bool(part and part.is_surface and not (part.is_body or part.anchor_type))


def _check_end_count(name: str, ends: Sequence[str], key: str) -> None:
    if len(ends) != 2:
        raise InputError.at(key, f'{name} has two ends, as in ends = ["ceiling", "bob"].')


def check_connector_ends(
    name: str, ends: Sequence[str], parts: Mapping[str, Part], is_body_optional: bool = False
) -> None:
    """Check that there are two distinct `ends`. One must be a body unless `is_body_optional`."""
    _check_end_count(name, ends, "ends")
    bodies = [end for end in ends if end in parts and parts[end].is_body]
    if not (bodies or is_body_optional) or (ends[0] == ends[1] and (bodies or ends[0] == "hand")):
        raise InputError.at(
            "ends", f"{name} joins {ends[0]} to {ends[1]}. Tie it to {'another' if bodies else 'a'} body."
        )


def check_attachment_distances(
    at: AttachmentDistances, ends: Sequence[str], parts: Mapping[str, Part]
) -> None:
    """Raise InputError if `at` gives a distance for an end that is not a rod."""
    are_rods = [end in parts and parts[end].has_length for end in ends]
    if isinstance(at, float) and not any(are_rods):
        raise InputError.at("at", f"{at:g} m has no effect, because neither end is a rod. Remove it.")
    for end, is_rod, distance in zip(ends, are_rods, at, strict=True) if isinstance(at, tuple) else ():
        if distance and not is_rod:
            raise InputError.at("at", f"{distance:g} m has no effect, because {end} is not a rod. Give 0.")


def register_knot_links(builder: ModelBuilder, span: RopeSpan, stiffness: float = 0.0) -> None:
    """Record `span` at each knot on which it ends, and add the force balance of a knot that is complete.

    A knot with any other load is never complete. Ropes must then fix it, or the engine reports its net force.
    """
    for sign, body in ((1, span.start.body), (-1, span.end.body)):
        if body and builder.parts[body.name].is_junction:
            links = builder.relations.knot_links.setdefault(body.name, [])
            links.append(KnotLink(span, sign, stiffness))
            if len(links) == sum(body.name in part.target_names for part in builder.parts.values()):
                builder.elements.append(KnotBalance(body, links))


def make_attachment(builder: ModelBuilder, name: str, end: str, at: AttachmentDistances) -> Attachment:
    """Return the attachment of the connector `name` to `end`. `at` is in m from a rod's first end."""
    if isinstance(at, tuple):
        at = at[builder.connections[name].end_names.index(end)]
    body = builder.bodies.get(end)
    if body and body.length and at is not None:
        check_distance_on_body(f"{name}.at", body, at)
        return Attachment(body, 0j, body.compute_lever_arm(at))
    if body and body.length and (distance := select_attachment_distance(builder, name, body, "is tied to")):
        return Attachment(body, 0j, body.compute_lever_arm(distance))
    return Attachment(body, 0j)


def compute_clearance_length(
    builder: ModelBuilder, key: str, connector: StraightConnector, margin: float
) -> float:
    """Return a length in m at which the ends of `connector` stay `margin` display units apart."""
    first, second = connector.bodies
    direction = connector.direction if first else -connector.direction
    is_in_line = first and second and first.surface_name == second.surface_name != ""
    display_extent = (
        0.0
        if is_in_line
        else sum(compute_display_extent(body, direction) for body in connector.bodies if body)
    )
    other = second if first and second else connector.carrier
    other_name = other.name if other else ""
    clearance = builder.dimensions.compute_clearance(
        key, connector.first_body.name, direction, display_extent / builder.display_unit + margin, other_name
    )
    return (
        max(clearance, builder.compute_carrier_clearance(key, connector.first_body, direction, 0.5))
        if AnchorType.SIDE in connector.anchor_types and not connector.carrier
        else clearance
    )


def compute_display_extent(body: BodySpec, direction: complex) -> float:
    """Return the distance in m from the drawn center of `body` to its face along `direction`."""
    return (
        0.0
        if body.length
        else body.visual.half_width
        if abs(dot(direction, body.tangent)) > 0.7
        else body.visual.half_height
    )
