"""Fields for a velocity that is given either by components or by a speed and a direction."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import model_validator

from mechanim_physics.errors import DiagnosticCode, InputError, quote_value
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.physical_fields import MAX_SPEED, make_speed_field
from mechanim_physics.schema.tables import COMPUTED_DEFAULT, Table
from mechanim_physics.unit_vectors import make_unit_vector

DIRECTION_ANGLES = {"right": 0.0, "up": 90.0, "left": 180.0, "down": -90.0}


@dataclass(frozen=True)
class DirectionAngleField(NumberField):
    """An angle in degrees, or one of the keywords in DIRECTION_ANGLES."""

    @property
    def allowed_values_text(self) -> str:
        return f"an angle, or {', '.join(DIRECTION_ANGLES)}"

    def parse_value(self, value: object) -> float:
        return super().parse_value(
            DIRECTION_ANGLES.get(normalize_name(value), value) if isinstance(value, str) else value
        )


def make_direction_field(description: str) -> DirectionAngleField:
    return DirectionAngleField(description, "deg", -3600, 3600)


def make_unit_vector_degrees(degrees: float) -> complex:
    return make_unit_vector(math.radians(math.remainder(degrees, 360)))


def flatten_velocity_table(raw_table: Mapping[str, Any], direction_key: str = "direction") -> dict[str, Any]:
    """Return a copy of `raw_table` with `velocity = { speed = 5, direction = 30 }` as two top-level keys.

    The direction is stored under `direction_key`.
    """
    flattened = dict(raw_table)
    velocity_table = flattened.pop("velocity") if isinstance(flattened.get("velocity"), Mapping) else {}
    if direction_key != "direction" and "direction" in flattened:
        velocity_table = {**velocity_table, "direction": flattened.pop("direction")}
    for name, value in velocity_table.items():
        if name not in ("speed", "direction", "angle"):
            raise InputError.at(
                f"velocity.{name}",
                "there is no such key. A velocity has speed and direction.",
                DiagnosticCode.UNKNOWN_KEY,
            )
        key = name if name == "speed" else direction_key
        if key in flattened:
            raise InputError.at(
                key,
                f"this is set twice, to {quote_value(flattened[key])} and {quote_value(value)}. Keep one.",
            )
        flattened[key] = value
    return flattened


class VelocityTable(Table):
    """The base of a body's table whose `velocity` may be given as `speed` and `direction`."""

    speed: Annotated[
        float,
        make_speed_field(
            "The ball starts with this speed. Give either a speed and a direction, or a velocity.",
            minimum=-MAX_SPEED,
        ),
    ] = COMPUTED_DEFAULT
    direction: Annotated[
        float,
        make_direction_field(
            "The ball starts to move in this direction, measured anticlockwise from the +x axis. If you "
            "give a speed and no direction, the ball moves to the right."
        ),
    ] = COMPUTED_DEFAULT

    @classmethod
    def normalize_input(cls, raw_table: Mapping[str, Any]) -> dict[str, Any]:
        return super().normalize_input(flatten_velocity_table(raw_table))

    @classmethod
    def get_fields(cls, raw_table: object = None) -> dict[str, Any]:
        return dict(
            sorted(
                super().get_fields(raw_table).items(),
                key=lambda field: field[0] in VelocityTable.model_fields,
            )
        )

    @model_validator(mode="after")
    def _resolve_velocity(self) -> Self:
        if self.is_field_set("velocity") and (self.is_field_set("speed") or self.is_field_set("direction")):
            raise InputError.at(
                "velocity", "this and speed or direction both set it. Keep one of the two ways."
            )
        if self.is_field_set("direction") and not self.is_field_set("speed"):
            raise InputError.at("speed", "this is missing. A direction needs a speed.")
        if self.is_field_set("speed"):
            self._set_fields(direction=self.direction if self.is_field_set("direction") else 0.0)
            velocity = self.speed * make_unit_vector_degrees(self.direction)
            self._set_fields(velocity=(velocity.real + 0.0, velocity.imag + 0.0))
            self.model_fields_set.add("velocity")
        else:
            velocity = complex(*self.get_value("velocity"))
            self._set_fields(speed=abs(velocity), direction=math.degrees(cmath.phase(velocity)))
        return self
