"""The peg on which a swinging rope catches."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.pegs import Peg, PeggedSpan
from mechanim_physics.multibody.constraints.ropes import RopeSpan
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.base import MechanismPart, get_anchor_type
from mechanim_physics.systems.mechanism.visuals.decorations import ConnectorEndpoint, PolylineDecoration
from mechanim_physics.systems.mechanism.visuals.rope_decorations import PeggedRopeDecoration
from mechanim_physics.visuals.annotation_anchors import LengthAnchor


class PegPart(MechanismPart):
    """A peg is thin and frictionless. A pendulum's rope catches on the peg, and comes off it on the way
    back.
    """

    kind: ClassVar[str] = "peg"
    event_names: ClassVar[tuple[str, ...]] = ("release",)
    optional_event_names: ClassVar[tuple[str, ...]] = ("catch",)
    rope: Annotated[
        str, PartReferenceField("This rope catches on the peg as it swings.", "catches", ("rope",))
    ]
    at: Annotated[
        float, make_length_field("The peg is this far straight below the point from which the rope hangs.")
    ]

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        rope = parts[self.rope]
        end_names = rope.get_value("ends")
        anchor_types = {get_anchor_type(parts, end) for end in end_names}
        if rope.get_value("over") or anchor_types - {AnchorType.OVERHEAD, AnchorType.SIDE} != {None}:
            raise InputError.at(
                "rope", f"{self.rope} must run straight from the ceiling or a wall to a body."
            )
        if anchor_types == {None}:
            raise InputError.at("rope", f"{self.rope} has no fixed end. Tie it to the ceiling or a wall.")
        if rope.get_value("rigid"):
            raise InputError.at("rope", f"{self.rope} is rigid, so it cannot bend at a peg.")
        if any(end in parts and parts[end].is_body and parts[end].is_junction for end in end_names):
            raise InputError.at("rope", f"{self.rope} ends on a knot. Tie it to a body with mass.")
        if not (length := rope.get_value("length")):
            raise InputError.at("rope", f"{self.rope} has no length. Give it one.")
        if self.at >= length:
            raise InputError.at("at", f"{self.at:g} m is not within {self.rope}, which is {length:g} m long.")
        for other in parts.values():
            if isinstance(other, PegPart) and other is not self and other.rope == self.rope:
                raise InputError.at("rope", f"{self.rope} already has the peg {other.name}. Keep one.")

    def make_rope_decoration(self, endpoints: Sequence[ConnectorEndpoint]) -> PeggedRopeDecoration:
        anchor, free_end = sorted(endpoints, key=lambda end: bool(end.body_name))
        return PeggedRopeDecoration(
            self.rope, self.name, anchor.offset, anchor.offset - 1j * self.at, free_end
        )

    def attach_to_span(self, builder: ModelBuilder, span: RopeSpan) -> PeggedSpan:
        """Add the peg to `builder`, and return the replacement for `span` that catches on it."""
        anchor, free_end = (span.end, span.start) if span.start.body else (span.start, span.end)
        if free_end.torque_radius:
            raise InputError.at(
                self.qualify_key("rope"), f"{self.rope} is wound on a wheel. Give it axle = 0."
            )
        peg = Peg(self.name, span.rope, anchor.offset, self.at, free_end)
        builder.elements.append(peg)
        builder.figure.has_potential_curve = False
        builder.figure.decorations.append(
            PolylineDecoration.from_points("pin", [peg.position], "", self.name).assign_to_part(self.name)
        )
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                self.qualify_key("at"),
                peg.anchor,
                peg.position,
                complex(-peg.make_state().side or 1),
                clearance=0.3 * builder.display_unit,
            )
        )
        return PeggedSpan(
            span.rope, span.start, span.end, span.initial_slack, channels=span.channels, peg=peg
        )
