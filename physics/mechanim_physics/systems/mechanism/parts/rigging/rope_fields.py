"""The keys of a rope, and their validation."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import make_length_field, make_stiffness_field
from mechanim_physics.schema.problem_fields import make_trigger_time_field
from mechanim_physics.systems.mechanism.capabilities import Connection, Part
from mechanim_physics.systems.mechanism.field_types import (
    MAX_LOAD,
    make_direction_field,
    make_part_names_field,
)
from mechanim_physics.systems.mechanism.parts.connectors import (
    ANCHOR_KINDS,
    ATTACHMENT_FIELD,
    ConnectorPart,
    check_attachment_distances,
    check_connector_ends,
)
from mechanim_physics.trajectory.trajectory import Signal


def _is_ideal_sheave(parts: Mapping[str, Part], name: str) -> bool:
    """Return whether `name` is an ideal pulley with a rope over it, so that another rope ends on its axle."""
    is_ideal = (
        parts[name].is_drum
        and parts[name].is_auxiliary
        and not any(map(parts[name].is_field_set, ("mass", "inertia", "radius", "on")))
    )
    return is_ideal and any(isinstance(part, RopeFields) and name in part.over for part in parts.values())


class RopeFields(ConnectorPart):
    """The keys, capabilities and signals of a rope."""

    event_names: ClassVar[tuple[str, ...]] = ("slack", "taut", "cut")
    signal_units: ClassVar[Mapping[str, str]] = {"tension": "N", "swing": "rad"}
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The rope is tied to these two things, in order. An end can be a body, a surface, or a hand "
            "that pulls.",
            "is tied to",
            ("body", "surface"),
            (*ANCHOR_KINDS, "hand"),
        ),
    ]
    over: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The rope passes over these pulleys or through this hole, in order from its first end. If you "
            "leave this out, the rope runs straight between its ends.",
            "goes over",
            ("pulley", "hole"),
        ),
    ] = ()
    length: Annotated[
        float | None,
        make_length_field(
            "The rope has this length, which you can give only if it passes over no pulley. If you leave "
            "it out, a length is chosen to suit the other parts."
        ),
    ] = None
    rigid: Annotated[
        bool,
        BooleanField("Turn this on to replace the rope with a light rod, which can push as well as pull."),
    ] = False
    cut: Annotated[
        Any,
        make_trigger_time_field(
            "The rope is cut at this time, event or condition. If you leave this out, the rope is never cut."
        ),
    ] = None
    swing: Annotated[
        float | None,
        NumberField(
            "A pendulum's rope starts at this angle from straight down. A positive angle is "
            "anticlockwise, which puts the bob on the right.",
            "deg",
            -3600,
            3600,
        ),
    ] = None
    direction: Annotated[
        Any,
        make_direction_field(
            "The rope starts out pointing in this direction, from its first end to its second. If you "
            "leave it out, the rope runs along its body's surface, or else straight down."
        ),
    ] = None
    axle: Annotated[
        float | None,
        make_length_field(
            "The rope is wound on a wheel at this radius, as on the axle of a yo-yo. At 0 the rope is "
            "tied to the wheel's center.",
            minimum=0,
        ),
    ] = None
    wound: Annotated[
        str,
        ChoiceField(
            "A rope that is wound on a wheel leaves the wheel on this side, either over the top or under "
            "the bottom.",
            ("over", "under"),
        ),
    ] = "over"
    pull: Annotated[
        Any,
        TimeVaryingField(
            "A hand at one end of the rope pulls with this force. It can be a formula in the time t or in "
            "a changing quantity.",
            "N",
            0,
            MAX_LOAD,
            can_use_quantities=True,
        ),
    ] = None
    held_by: Annotated[
        str,
        PartReferenceField(
            "The hand that pulls the rope belongs to this body, so the rope pulls on this body too, as in "
            "a bosun's chair. If you leave this out, the hand is outside the mechanism.",
            "is held by",
            ("block", "ball"),
        ),
    ] = ""
    at: Annotated[Any, ATTACHMENT_FIELD] = None
    stiffness: Annotated[
        float | None,
        make_stiffness_field(
            "This spring constant makes the rope an elastic cord, which pulls when stretched and never "
            "pushes. If you leave it out, the rope does not stretch."
        ),
    ] = None
    slack: Annotated[
        float,
        make_length_field(
            "This much of the rope's length is slack at the start, as before a bungee jump. At 0 the rope "
            "starts taut.",
            minimum=0,
        ),
    ] = 0.0
    stretch: Annotated[
        float,
        make_length_field(
            "An elastic cord starts stretched by this much beyond its natural length.", minimum=0
        ),
    ] = 0.0

    @property
    def linked_names(self) -> tuple[str, ...]:
        return tuple(self.held_by if self.held_by and end == "hand" else end for end in self.ends)

    @property
    def _initial_length(self) -> float | None:
        """The distance in m between the ends, if `length` is set. It is never 0, which has no direction."""
        return self.length and max(self.length + self.stretch - self.slack, EQUALITY_TOLERANCE * self.length)

    @property
    def pulley_names(self) -> tuple[str, ...]:
        return self.over

    def get_connection(self, parts: Mapping[str, Part]) -> Connection:
        """Return the topology, in which a post on an incline is uphill of the body."""
        connection = super().get_connection(parts)
        for index, end in enumerate(connection.end_names):
            if connection.anchor_types[index] and end in parts and parts[end].has_top_surface:
                return connection._replace(
                    is_reversed=(parts[end].get_value("rises") == "right") != bool(index)
                )
        return connection

    def get_event_owners(self, event_name: str) -> set[str]:
        return {self.name} if event_name in ("slack", "taut") else super().get_event_owners(event_name)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        check_connector_ends(self.name, self.ends, parts, is_body_optional=bool(self.over or self.held_by))
        self.check_mutually_exclusive("swing", "direction")
        has_hand = "hand" in self.ends and "hand" not in parts
        if has_hand != self.is_field_set("pull"):
            raise InputError.at(
                "pull",
                "this is missing. Say how hard the hand pulls." if has_hand else 'this needs an end "hand".',
            )
        for key in ("length", "rigid", "swing"):
            if self.over and self.get_value(key):
                raise InputError.at(
                    key, f"{key} is for a rope with no pulley. For how far a body can fall, give its height."
                )
        if self.held_by and not has_hand:
            raise InputError.at("held_by", 'this needs an end "hand", and a pull.')
        if self.held_by in self.ends and not self.over:
            raise InputError.at("held_by", f"{self.held_by} is also the other end. Add a pulley with over.")
        self._check_elasticity(parts)
        for end, neighbor in zip(self.ends, (*self.over[:1], *self.over[-1:]), strict=False):
            if end == neighbor:
                raise InputError.at(
                    "over", f"{self.name} ends on {end}, so it must go over another pulley next to that end."
                )
            if end in self.over:
                if self.axle:
                    raise InputError.at("axle", f"{self.name} goes over {end}, so it is tied to its center.")
                self._set_fields(axle=0.0)
        end_parts = [parts[end] for end in self.ends if end in parts]
        drum_ends = [part.name for part in end_parts if part.is_drum]
        if self.axle and not any(part.has_rotation and not part.has_length for part in end_parts):
            raise InputError.at(
                "axle",
                f"{self.axle:g} m has no effect, because neither end is a wheel or a pulley. Remove it.",
            )
        if self.wound == "under" and not (self.axle or drum_ends):
            raise InputError.at(
                "wound", "under has no effect, because neither end is a wheel or a pulley. Remove it."
            )
        check_attachment_distances(self.at, self.ends, parts)
        if self.axle is None and drum_ends and all(_is_ideal_sheave(parts, end) for end in drum_ends):
            self._set_fields(axle=0.0)

    def _check_elasticity(self, parts: Mapping[str, Part]) -> None:
        if self.slack and self.stretch:
            raise InputError.at("stretch", "a cord cannot start both slack and stretched. Keep one.")
        if self.stretch and not self.stiffness:
            raise InputError.at("stiffness", "this is missing. Only an elastic cord has a stretch.")
        if self.slack and not self.over and self.slack > (self.length or 0.0):
            raise InputError.at("length", f"this must be given, and at least the slack of {self.slack:g} m.")
        for key in filter(self.get_value, ("stiffness", "slack")):
            for other in filter(self.get_value, ("rigid", "pull")):
                raise InputError.at(key, f"this has no effect on a rope with {other}. Keep one.")
            for name in self.over:
                has_torque = any(part.applies_torque and name in part.target_names for part in parts.values())
                is_driven = not isinstance(getattr(parts[name], "spin", None), float | None)
                if (
                    has_torque
                    or is_driven
                    or any(getattr(parts[name], field, 0) for field in ("mass", "inertia"))
                ):
                    raise InputError.at(
                        key, f"this needs ideal pulleys, but the tension differs across {name}."
                    )

    def list_signals(self) -> list[Signal]:
        stretch = [Signal(self.name, "stretch", "m")] if self.stiffness else []
        return [*super().list_signals(), *stretch, *self._list_span_tensions()]

    def _list_span_tensions(self) -> list[Signal]:
        """Return one signal for each straight span of a rope over pulleys, from the first end."""
        if not self.over:
            return []
        first, last = self.ends
        names = [f"between_{start}_and_{end}" for start, end in pairwise((first, *self.over, last))]
        if first != last:
            names[0], names[-1] = f"at_{first}", f"at_{last}"
        return [Signal(self.name, f"tension_{name}", "N") for name in names]
