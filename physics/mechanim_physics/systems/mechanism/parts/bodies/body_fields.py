"""The keys for a body's initial position and prescribed path, and their validation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Annotated, Any, ClassVar, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.body_styles import (
    SPRITE_FIELD,
)
from mechanim_physics.schema.dynamic_tables import LengthKeys, PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, IdentifierField, ListField
from mechanim_physics.schema.physical_fields import MAX_LENGTH, make_length_field, make_position_field
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import (
    FrictionFields,
    get_anchor_type,
)
from mechanim_physics.systems.mechanism.parts.relative.relative_fields import RelativeMotionPart
from mechanim_physics.trajectory.trajectory import Signal

_PLACEMENT_KEYS = ("on", "position", "aimed_at", "fixed_to", "orbits", "circle", "path")


@dataclass(frozen=True)
class LaneField(IdentifierField):
    """A lane identifier, which may be typed as a name or an integer."""

    allowed_values_text = "a name or a number"

    def parse_value(self, value: object) -> str:
        return super().parse_value(str(value) if type(value) is int else value)


_PRESCRIBED_MOTION_KEYS = (
    "acceleration",
    "angular_acceleration",
    "stages",
    "x",
    "y",
    "circle",
    "path",
    "turned",
)


class BodyFields(RelativeMotionPart, FrictionFields):
    """The keys, capabilities and signals that all bodies share."""

    roles: ClassVar[tuple[str, ...]] = ("body",)

    on: Annotated[
        str,
        PartReferenceField(
            "The body starts on this surface or on this other body. If you leave it out, the body hangs, "
            "falls or stands on the floor, whichever suits the other parts.",
            "is on",
            ("surface", "block", "planet", "wheel", "ball", "rod"),
            ("floor", "wall", "ceiling"),
        ),
    ] = ""
    against: Annotated[
        str,
        PartReferenceField(
            "The body also touches this second surface or body, as a ladder leans against a wall. Against "
            "a block, the body touches the block's right-hand face.",
            "leans against",
            ("wall", "incline", "step", "block", "ball", "wheel"),
            ("wall",),
        ),
    ] = ""
    at: Annotated[
        Any,
        TimeVaryingField(
            "The body starts at this position on whatever supports it. The distance is measured from a "
            "surface's left end, from a rod's first end, outward from a wheel's center, or clockwise "
            "around a ball from its top.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
            ("top", "middle", "bottom"),
        ),
    ] = None
    captive: Annotated[
        bool,
        BooleanField(
            "Turn this on to make the body a bead that is threaded on its rod. The bead slides along the "
            "rod and can leave only at an end."
        ),
    ] = False
    gap: Annotated[
        float | None,
        make_length_field(
            "The body starts at this distance from the previous body, and normally to the right of it. At "
            "0 the two bodies touch.",
            minimum=0,
        ),
    ] = None
    lane: Annotated[
        str,
        LaneField(
            "The body moves in the lane with this name or number. Bodies in different lanes pass each "
            "other without colliding, like cars on a road."
        ),
    ] = ""
    height: Annotated[
        float | None,
        make_length_field(
            "The body starts at this height above the floor, so this is how far it can fall.", minimum=0
        ),
    ] = None
    position: Annotated[
        tuple[float, float] | None,
        make_position_field(
            "The center of a free body starts at these x and y coordinates. If you leave them out, the "
            "body is placed to suit the other parts."
        ),
    ] = None
    aimed_at: Annotated[
        str,
        PartReferenceField(
            "The body is aimed to strike this other body or wedge, as a bullet is aimed at a block. It "
            "arrives with the velocity that you give.",
            "is aimed at",
            ("body", "wedge"),
        ),
    ] = ""
    fixed_to: Annotated[
        str,
        PartReferenceField(
            "The body is rigidly attached to this other body, and the two move as one.",
            "is fixed to",
            ("body",),
        ),
    ] = ""
    x: Annotated[
        Any,
        TimeVaryingField(
            "This formula in the time t prescribes the body's x coordinate. The force that the motion "
            "requires is computed, and is called the drive.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
        ),
    ] = None
    y: Annotated[
        Any,
        TimeVaryingField(
            "This formula in the time t prescribes the body's y coordinate. The force that the motion "
            "requires is computed, and is called the drive.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
        ),
    ] = None
    circle: Annotated[
        float | None,
        make_length_field(
            "The body is driven anticlockwise around a circle of this radius, centered on the origin, at "
            "the speed that you give."
        ),
    ] = None
    path: Annotated[
        tuple[tuple[float, float], ...],
        ListField(
            "The body is driven along a path through these points, at the speed that you give.",
            make_position_field(""),
        ),
    ] = ()
    orbits: Annotated[
        str,
        PartReferenceField(
            "The body orbits this planet, and starts to the right of it. Give a separation or an altitude "
            "for the starting distance.",
            "orbits",
            ("planet",),
        ),
    ] = ""
    separation: Annotated[
        float | None,
        make_length_field(
            "An orbiting body starts at this distance from the center of its planet. Give either a "
            "separation or an altitude."
        ),
    ] = None
    altitude: Annotated[
        float | None,
        make_length_field(
            "An orbiting body starts at this height above the surface of its planet. Give either an "
            "altitude or a separation.",
            minimum=0,
        ),
    ] = None
    look: Annotated[str, SPRITE_FIELD] = ""

    @model_validator(mode="after")
    def _check_placement_keys(self) -> Self:
        self.check_mutually_exclusive(*(key for key in _PLACEMENT_KEYS if key != "aimed_at" or not self.on))
        for key in _PLACEMENT_KEYS:
            self.check_mutually_exclusive("height", key)
        for key, other in product(("x", "y", "circle", "path"), ("acceleration", "stages", "velocity")):
            if (key, other) != ("circle", "acceleration") or not isinstance(self.acceleration, float):
                self.check_mutually_exclusive(key, other)
        for key, other in product(("x", "y"), (*_PLACEMENT_KEYS[2:], "speed")):
            self.check_mutually_exclusive(key, other)
        if self.orbits:
            self.require_exactly_one("separation", "altitude")
        for key in ("separation", "altitude"):
            if self.is_field_set(key) and not self.orbits:
                raise InputError.at("orbits", f"this is missing. Name the planet from which {key} counts.")
        if self.is_field_set("at") and not (self.on or self.fixed_to or self.aimed_at):
            raise InputError.at("at", "at needs on, fixed_to or aimed_at. For a free body, give position.")
        if self.is_walker and not self.fixed_to:
            raise InputError.at("at", "a formula in t is allowed only for a body that is fixed_to another.")
        if (self.circle or self.path or self.aimed_at) and not (
            self.speed or self.velocity or (self.circle and self.acceleration)
        ):
            raise InputError.at("speed", "this is missing. A circle, a path or an aim needs one.")
        if self.path and (len(self.path) < 2 or any(point == other for point, other in pairwise(self.path))):
            raise InputError.at(
                "path",
                f"{[*map(list, self.path)]} needs two or more points, each different from the previous one.",
            )
        if self.fixed_to and (
            self.is_field_set("speed") or self.is_field_set("velocity") or self.has_prescribed_translation
        ):
            raise InputError.at(
                "fixed_to",
                f"the body moves with {self.fixed_to}, so it has no motion of its own. Remove its motion.",
            )
        return self

    @model_validator(mode="after")
    def _check_ignored_position_keys(self) -> Self:
        for key in ("x", "y", "circle", "path"):
            if not self.has_thrust:
                self.check_mutually_exclusive(key, "direction")
        if self.aimed_at and self.has_prescribed_translation:
            raise InputError.at(
                "aimed_at",
                f"a body aimed at {self.aimed_at} moves freely. Remove its prescribed motion.",
            )
        if self.orbits and self.direction is not None and self.speed is None and not self.has_thrust:
            raise InputError.at(
                "direction", f"{self.direction} has no effect on an orbit without speed. Add that."
            )
        x, y = self.position or (self.at, self.height)
        for key, coordinate in (("x", x), ("y", y)):
            if coordinate and isinstance(coordinate, float) and self.is_field_set(key):
                start = float(CompiledExpression(self.get_value(key)).evaluate_at_time(0.0))
                if not math.isclose(start, coordinate, rel_tol=COINCIDENCE_TOLERANCE):
                    raise InputError.at(
                        key,
                        f"this starts at {start:g} m, but position, at or height is {coordinate:g} m.",
                    )
        return self

    @property
    def has_prescribed_motion(self) -> bool:
        return self._has_varying_speed or any(map(self.is_field_set, _PRESCRIBED_MOTION_KEYS))

    @property
    def carrier_name(self) -> str:
        return self.fixed_to

    @property
    def reference_part_name(self) -> str:
        return self.on or self.fixed_to or self.aimed_at or self.orbits

    @property
    def is_walker(self) -> bool:
        return not isinstance(self.at, float | str | None)

    @property
    def parent_name(self) -> str:
        return self.fixed_to

    def _check_bead_keys(self, parts: Mapping[str, Part]) -> None:
        is_on_rod = self.on in parts and parts[self.on].has_length
        if self.captive and not is_on_rod:
            raise InputError.at(
                "captive", "true makes a bead, so on must name the rod along which it slides."
            )
        if self.captive and (
            self.has_prescribed_translation or (isinstance(self.at, str) and self.at != "middle")
        ):
            raise InputError.at(
                "captive", "a bead slides freely. Give it a distance for at, and no prescribed motion."
            )

    @property
    def guide_name(self) -> str:
        return self.on if self.captive else ""

    @property
    def obstacle_name(self) -> str:
        return self.against

    @property
    def linked_names(self) -> tuple[str, ...]:
        return (self.against,) if self.against else ()

    @property
    def aim_target_name(self) -> str:
        return "" if self.on else self.aimed_at

    @property
    def slide_target_name(self) -> str:
        return self.aimed_at if self.on else ""

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return (self.on,) * bool(self.on) + ("floor",) * (self.height is not None) + self.linked_names

    @property
    def length_keys(self) -> LengthKeys:
        return LengthKeys(
            elevation=self.qualify_key("height"),
            offset=self.qualify_key("at"),
            pivot=self.qualify_key("hinge"),
        )

    @property
    def has_horizontal_path(self) -> bool:
        return super().has_horizontal_path and not any(map(self.is_field_set, ("y", "circle", "path")))

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        super().apply_environment(environment, parts)
        if self.slide_target_name:
            self._check_slide_target(parts)
        if self.on in parts and parts[self.on].is_gravity_source:
            self._convert_to_launch()
        self._check_bead_keys(parts)
        self._check_dropped_base(parts)
        if self.captive:
            return
        is_on_turntable = self.on in parts and parts[self.on].is_turntable
        self._check_solid_keys(environment, parts)
        if not environment.is_top_view and self._needs_floor(environment, parts):
            self._set_fields(on="floor")
        is_level = not self.on or is_on_turntable or get_anchor_type(parts, self.on) is AnchorType.GROUND
        if environment.is_top_view and self.on in parts and parts[self.on].has_length:
            raise InputError.at(
                "on",
                f"{self.on} is a rod. For a bead that slides on it, add captive = true. Else use fixed_to.",
            )
        if environment.is_top_view and (not is_level or self.height is not None):
            raise InputError.at(
                "on" if self.on else "height",
                f"{self.on or self.height} conflicts with seen_from_above, "
                "in which a body lies on the floor or on a wheel. Remove it.",
            )

    def _check_dropped_base(self, parts: Mapping[str, Part]) -> None:
        """Reject a body on a dropped ball. They would rebound as one, with no impact between them."""
        base = parts.get(self.on)
        if (
            isinstance(base, BodyFields)
            and base.height
            and base.has_rotation
            and not (base.has_length or base.is_hinged)
        ):
            raise InputError.at(
                "on",
                f"{self.on} is dropped, and {self.name} would rebound as a part of it. "
                "For a bounce between the two, give each a position, with a small distance between them.",
            )

    def _needs_floor(self, environment: Environment, parts: Mapping[str, Part]) -> bool:
        """Return whether no key places this body, and it is a box, a support, or before an obstacle."""
        if any(map(self.is_field_set, (*_PLACEMENT_KEYS, "height", "y"))) or self.is_hinged:
            return False
        if self.against and not self.obstacle_name:  # a ladder, unless another part holds or pushes it
            is_held = any(self.name in part.target_names for part in parts.values())
            return bool(environment.gravity) and 0 < self.get_value("angle") % 360 < 180 and not is_held
        if self.obstacle_name:
            return self.against in parts and (parts[self.against].is_obstacle or self.has_length)
        if any(
            self.name in part.linked_names and not part.is_body and not part.is_surface
            for part in parts.values()
        ):
            return False  # it may hang from a connector
        is_round = self.has_rotation and not self.has_length
        return self.can_tip or any(
            part.is_obstacle
            or part.obstacle_name == self.name
            or (part.can_tip and part.reference_part_name == self.name)
            or (is_round and isinstance(part, BodyFields) and part.on == self.name)
            for part in parts.values()
        )

    def _check_solid_keys(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        base = parts.get(self.on)
        if base and base.is_turntable and not environment.is_top_view and not base.get_value("radius"):
            raise InputError.at(
                "on",
                f"{self.on} is a wheel. For a roller, give it a radius. "
                "For a turntable, add seen_from_above = true.",
            )
        if (
            base
            and base.has_rotation
            and not (base.has_length or base.is_turntable or base.get_value("radius"))
        ):
            raise InputError.at("on", f"{self.on} is a ball with no radius. Give it one.")
        if not self.obstacle_name:
            return
        for key in ("at", "gap", "height", "x", "y", "hinge", *_PLACEMENT_KEYS[1:]):
            if key in self.get_fields() and not (key == "at" and base and base.is_turntable):
                self.check_mutually_exclusive("against", key)
        reason = ""
        obstacle = parts.get(self.against)
        if environment.is_top_view:
            reason = "conflicts with seen_from_above. Use gap = 0"
        elif self.against == self.on:
            reason = f"is what {self.name} is on already. Remove it"
        elif (
            obstacle
            and obstacle.is_surface
            and obstacle.has_top_surface
            and not (
                self.on or self.has_length or (obstacle.is_body and obstacle.get_value("rises") == "right")
            )
        ):
            reason = f"is a slope, so {self.name} needs a surface too. Add on"
        elif get_anchor_type(parts, self.against) and any(
            self.against in connection.end_names
            for part in parts.values()
            if (connection := part.get_connection(parts))
        ):
            reason = "is the anchor point of a rope or spring. For a surface, declare a second wall"
        if reason:
            raise InputError.at("against", f"{self.against} {reason}.")

    def _check_slide_target(self, parts: Mapping[str, Part]) -> None:
        target = parts[self.aimed_at]
        is_on_floor = target.is_surface and get_anchor_type(parts, self.on) is AnchorType.GROUND
        if target.reference_part_name != self.on and not is_on_floor:
            raise InputError.at("on", f"{self.aimed_at} is not on {self.on}. Put it there, or remove this.")
        for key in ("at", "gap"):
            self.check_mutually_exclusive("aimed_at", key)

    def _convert_to_launch(self) -> None:
        """Replace `on`, which names a planet, by `orbits` at an altitude of 0."""
        if not self.has_initial_velocity or self.is_field_set("at") or self.aimed_at:
            raise InputError.at(
                "on", f"a body on {self.on} is launched from its top. Give a speed, and no at or aimed_at."
            )
        self._set_fields(orbits=self.on, on="", altitude=0.0)

    def list_top_view_signals(self) -> list[Signal]:
        return [] if self.captive else [Signal(self.name, "normal_force", "N")]

    def list_signals(self) -> list[Signal]:
        return [Signal(self.name, name, "m") for name in ("separation", "altitude") if self.orbits]
