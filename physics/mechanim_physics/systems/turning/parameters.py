"""Input table of the `turning` system, with its computed defaults."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import (
    MAX_DURATION,
    MAX_GRAVITY,
    MIN_DURATION,
    MIN_GRAVITY,
    MIN_SPEED,
    make_duration_field,
    make_length_field,
    make_mass_field,
    make_speed_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT

_BODY_NAME_BY_KIND = {"bend": "car", "conical_pendulum": "bob", "rotor": "rider"}
_VALID_KINDS_BY_KEY = {
    "bank": ("bend",),
    "width": ("bend",),
    "length": ("conical_pendulum",),
    "angle": ("conical_pendulum",),
    "friction": ("bend", "rotor"),
    "static_friction": ("bend", "rotor"),
}
_SPEED_KEYS = ("speed", "period", "spin")
_SLIP_DIRECTION_BY_RESULT = {"least_speed": -1, "greatest_speed": 1}


class TurningParameters(PhysicsTable):
    kind: Annotated[
        str,
        ChoiceField(
            "This chooses what moves around the horizontal circle: a car on a bend, the bob of a conical "
            "pendulum, or a rider against the wall of a rotor.",
            tuple(_BODY_NAME_BY_KIND),
        ),
    ] = "bend"
    mass: Annotated[
        float,
        make_mass_field(
            "the body", "If you leave it out, a car has 1200 kg, a bob has 1 kg and a rider has 60 kg."
        ),
    ] = COMPUTED_DEFAULT
    radius: Annotated[
        float, make_length_field("The body moves around a horizontal circle of this radius.")
    ] = COMPUTED_DEFAULT
    speed: Annotated[
        float,
        make_speed_field(
            "The body moves around the circle at this speed. If you leave it out, a banked bend gets the "
            "speed that needs no friction, and a flat bend or a rotor gets the speed at which friction "
            "only just holds.",
            MIN_SPEED,
        ),
    ] = COMPUTED_DEFAULT
    period: Annotated[
        float,
        NumberField(
            "The body takes this time for one turn. Give only one of the speed, the period and the spin.",
            "s",
            MIN_DURATION,
            MAX_DURATION,
        ),
    ] = COMPUTED_DEFAULT
    spin: Annotated[
        float,
        NumberField(
            "The body moves around the circle at this angular speed. Give only one of the speed, the "
            "period and the spin.",
            "rad/s",
            1e-17,
            1e24,
        ),
    ] = COMPUTED_DEFAULT
    bank: Annotated[
        float,
        NumberField(
            "The road of a bend is banked at this angle. A positive angle raises the outer edge.",
            "deg",
            -45,
            89,
        ),
    ] = 0.0
    width: Annotated[
        float,
        make_length_field(
            "The road of a bend has this width. The run ends if the car skids to the edge of the road."
        ),
    ] = COMPUTED_DEFAULT
    friction: Annotated[
        float | None,
        NumberField(
            "This is the coefficient of kinetic friction on the road or on the rotor's wall. If you give "
            "neither coefficient of friction, there is as much friction as the body needs to hold its "
            "circle.",
            "",
            0,
            100,
        ),
    ] = None
    static_friction: Annotated[
        float | None,
        NumberField(
            "This is the coefficient of static friction on the road or on the rotor's wall. If you give "
            "only one coefficient of friction, it serves as both the static and the kinetic one.",
            "",
            0,
            100,
        ),
    ] = None
    length: Annotated[
        float,
        make_length_field(
            "The string of a conical pendulum has this length. Give any two of the length, the radius, "
            "the angle and the speed."
        ),
    ] = COMPUTED_DEFAULT
    angle: Annotated[
        float,
        NumberField(
            "The string of a conical pendulum makes this angle with the vertical.", "deg", 0.001, 89.999
        ),
    ] = COMPUTED_DEFAULT
    gravity: Annotated[
        float,
        NumberField("This is the downward acceleration of free fall.", "m/s²", MIN_GRAVITY, MAX_GRAVITY),
    ] = 9.81
    duration: Annotated[float | None, make_duration_field("for one turn")] = None

    @property
    def body_name(self) -> str:
        return _BODY_NAME_BY_KIND[self.kind]

    @property
    def slope_angle(self) -> float:
        """Inclination in rad of the supporting surface. A string acts as a frictionless surface."""
        return math.radians({"bend": self.bank, "rotor": 90, "conical_pendulum": self.angle}[self.kind])

    @property
    def slope_direction(self) -> complex:
        """Unit vector up the slope, as radial + i × vertical."""
        return 1j if self.kind == "rotor" else complex(math.cos(self.slope_angle), math.sin(self.slope_angle))

    def compute_slip_speed(self, slip_direction: int) -> float | None:
        """Return the speed in m/s at which static friction reaches its limit, or None if it never does.

        `slip_direction` is −1 for the minimum speed and 1 for the maximum.
        """
        if self.static_friction is None:
            return None
        limit_direction = self.slope_direction * complex(1, slip_direction * self.static_friction)
        if limit_direction.real <= 0 or (slip_direction > 0 > limit_direction.imag):
            return None
        return math.sqrt(self.radius * self.gravity * max(limit_direction.imag, 0) / limit_direction.real)

    def with_limiting_speed(self, result_names: Sequence[str]) -> Self:
        """Return a copy at the first nonzero friction limit in `result_names`, if the speed is omitted.

        Return `self` if the value of any of `result_names` depends on the speed.
        """
        limit_names = [name for name in result_names if name != "ideal_speed"]
        if any(map(self.is_field_set, _SPEED_KEYS)) or set(limit_names) - _SLIP_DIRECTION_BY_RESULT.keys():
            return self
        for name in limit_names:
            if speed := self.compute_slip_speed(_SLIP_DIRECTION_BY_RESULT[name]):
                return self.with_defaults(
                    speed=speed, spin=speed / self.radius, period=math.tau * self.radius / speed
                )
        return self

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        for key, kinds in _VALID_KINDS_BY_KEY.items():
            if self.is_field_set(key) and self.kind not in kinds:
                raise InputError.at(
                    key, f"this is for kind = {' or '.join(map(repr, kinds))}, not {self.kind!r}. Remove it."
                )
        if len(speed_keys := [key for key in _SPEED_KEYS if self.is_field_set(key)]) > 1:
            raise InputError.at(
                speed_keys[1], f"{speed_keys[1]} and {speed_keys[0]} both set the speed. Keep one."
            )
        if self.friction is None or self.static_friction is None:
            coefficient = self.static_friction if self.friction is None else self.friction
            self._set_fields(friction=coefficient, static_friction=coefficient)
        elif self.static_friction < self.friction:
            raise InputError.at(
                "static_friction",
                f"{self.static_friction:g} is less than the kinetic coefficient, "
                f"friction = {self.friction:g}. Give at least that.",
            )
        if self.is_field_set("period"):
            self._set_fields(spin=math.tau / self.period)
        if self.kind == "conical_pendulum":
            self._resolve_pendulum_geometry(speed_keys)
        else:
            self._set_defaults(radius=50.0 if self.kind == "bend" else 2.5)
            self._set_defaults(speed=self.spin * self.radius if speed_keys else self._compute_default_speed())
        self._set_fields(spin=self.speed / self.radius, period=math.tau * self.radius / self.speed)
        self._set_defaults(
            mass={"car": 1200.0, "bob": 1.0, "rider": 60.0}[self.body_name], width=0.5 * self.radius
        )
        if self.width * self.slope_direction.real >= 2 * self.radius:
            raise InputError.at(
                "width", f"a road {self.width:g} m wide would reach the center of the bend. Make it narrower."
            )
        return self

    def _set_defaults(self, **defaults: float) -> None:
        self._set_fields(**{key: value for key, value in defaults.items() if not self.is_field_set(key)})

    def _compute_default_speed(self) -> float:
        if self.kind == "bend" and self.bank > 0:
            return math.sqrt(self.radius * self.gravity * math.tan(self.slope_angle))
        acceleration_ratio = 0.5 if self.kind == "bend" else 3.0  # centripetal acceleration ÷ g
        return self.compute_slip_speed(1 if self.kind == "bend" else -1) or math.sqrt(
            acceleration_ratio * self.gravity * self.radius
        )

    def _resolve_pendulum_geometry(self, speed_keys: list[str]) -> None:
        """Set the length, radius, angle and speed from any two of them."""
        given_keys = [*filter(self.is_field_set, ("length", "radius", "angle")), *speed_keys]
        if len(given_keys) > 2:
            raise InputError.at(
                given_keys[2],
                f"{given_keys[0]} and {given_keys[1]} already determine {given_keys[2]}. Keep two of them.",
            )
        if len(given_keys) < 2 and not (self.is_field_set("length") or self.is_field_set("radius")):
            if speed_keys:
                self._set_fields(angle=30.0)
            else:
                self._set_fields(length=1.0)
        angle = self._compute_string_angle(bool(speed_keys))
        if not 0 < angle < math.pi / 2:
            raise InputError.at(
                given_keys[-1],
                f"the string cannot swing out with {given_keys[-1]} = {getattr(self, given_keys[-1]):g}. "
                "Give a longer string, or more speed.",
            )
        centripetal_acceleration = self.gravity * math.tan(angle)
        if not math.isnan(self.length):
            self._set_defaults(radius=self.length * math.sin(angle))
        else:
            self._set_defaults(
                radius=self.speed**2 / centripetal_acceleration
                if self.is_field_set("speed")
                else centripetal_acceleration / self.spin**2
            )
        self._set_defaults(angle=math.degrees(angle), length=self.radius / math.sin(angle))
        self._set_defaults(speed=math.sqrt(centripetal_acceleration * self.radius))

    def _compute_string_angle(self, has_speed_key: bool) -> float:
        if not math.isnan(self.angle):
            return math.radians(self.angle)
        if not has_speed_key:
            return (
                math.asin(min(self.radius / self.length, 1))
                if self.is_field_set("radius") and self.is_field_set("length")
                else math.pi / 6
            )
        if self.is_field_set("radius"):
            speed = self.speed if self.is_field_set("speed") else self.spin * self.radius
            return math.atan(speed**2 / (self.radius * self.gravity))
        if self.is_field_set("speed"):
            half_froude_squared = self.speed**2 / (2 * self.gravity * self.length)
            return math.acos(1 / (half_froude_squared + math.hypot(half_froude_squared, 1)))
        return math.acos(min(self.gravity / (self.spin**2 * self.length), 1))
