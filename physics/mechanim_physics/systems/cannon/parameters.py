"""Input tables of the `cannon` system, and presets of real balls."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import (
    MAX_GRAVITY,
    MAX_LENGTH,
    MAX_MASS,
    MAX_SPEED,
    MIN_DURATION,
    MIN_GRAVITY,
    MIN_LENGTH,
    MIN_MASS,
    MIN_SPEED,
    make_coordinate_field,
    make_duration_field,
    make_gravity_field,
    make_length_field,
    make_speed_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT, Table
from mechanim_physics.schema.velocity_fields import flatten_velocity_table, make_direction_field
from mechanim_physics.systems.cannon.atmosphere import SEA_LEVEL_DENSITY, compute_standard_density


class BallPreset(NamedTuple):
    mass: float
    diameter: float
    drag_coefficient: float  # at typical playing speeds


BALL_PRESETS = {
    "baseball": BallPreset(0.145, 0.074, 0.35),
    "basketball": BallPreset(0.62, 0.24, 0.5),
    "bowling_ball": BallPreset(7.26, 0.217, 0.47),
    "cannonball": BallPreset(5.0, 0.11, 0.47),
    "golf_ball": BallPreset(0.0459, 0.0427, 0.25),
    "shot_put": BallPreset(7.26, 0.12, 0.47),
    "soccer_ball": BallPreset(0.43, 0.22, 0.25),
    "table_tennis_ball": BallPreset(0.0027, 0.04, 0.45),
    "tennis_ball": BallPreset(0.058, 0.067, 0.55),
}
_PRESET_ALIASES = {name.removesuffix("_ball"): name for name in BALL_PRESETS} | dict.fromkeys(
    ("ping_pong", "ping_pong_ball"), "table_tennis_ball"
)
_AIR_MODEL_BY_KEY = {
    "air.deceleration": "constant",
    "air.rate": "linear",
    "ball.drag_coefficient": "quadratic",
    "ball.area": "quadratic",
    "air.density": "quadratic",
    "air.altitude": "quadratic",
}


class CannonBallTable(Table):
    preset: Annotated[
        str | None,
        ChoiceField(
            "This real ball supplies the mass, the diameter and the drag coefficient. Any of those values "
            "that you give yourself is used instead. Choosing a ball does not turn on air resistance.",
            tuple(BALL_PRESETS),
            _PRESET_ALIASES,
        ),
    ] = None
    mass: Annotated[
        float,
        NumberField(
            "The ball has this mass. If you leave it out, the mass is that of an iron ball of the given "
            "diameter, or 5 kg if there is no diameter.",
            "kg",
            MIN_MASS,
            MAX_MASS,
        ),
    ] = COMPUTED_DEFAULT
    diameter: Annotated[
        float,
        make_length_field(
            "The ball has this diameter. If you leave it out, the ball is a point, except that with "
            "quadratic drag it has the size of an iron ball of the given mass."
        ),
    ] = COMPUTED_DEFAULT
    area: Annotated[
        float,
        NumberField(
            "Quadratic drag acts on this cross-sectional area. If you leave it out, the area follows from "
            "the ball's diameter.",
            "m²",
            MIN_LENGTH**2,
            MAX_LENGTH**2,
        ),
    ] = COMPUTED_DEFAULT
    drag_coefficient: Annotated[
        float,
        NumberField(
            "This is the coefficient C in the quadratic drag force ½ρCAv². A smooth sphere has about 0.47.",
            "",
            0,
            1e4,
        ),
    ] = 0.47

    def with_derived_defaults(self, needs_size: bool) -> Self:
        """Return a copy with mass, diameter and area set. Without `needs_size` the default diameter is 0."""
        ball = self._with_mass_and_diameter(needs_size)
        if self.is_field_set("area") and not self.preset:
            ball = ball.with_defaults(diameter=math.sqrt(4 * self.area / math.pi))
        return ball.with_defaults(area=math.pi * ball.diameter**2 / 4)

    def _with_mass_and_diameter(self, needs_size: bool) -> Self:
        if self.preset:
            return self.with_defaults(**BALL_PRESETS[self.preset]._asdict())
        iron_ball = BALL_PRESETS["cannonball"]
        if self.is_field_set("diameter"):
            return self.with_defaults(mass=iron_ball.mass * (self.diameter / iron_ball.diameter) ** 3)
        mass = self.mass if self.is_field_set("mass") else iron_ball.mass
        diameter = iron_ball.diameter * math.cbrt(mass / iron_ball.mass) if needs_size else 0.0
        return self.with_defaults(mass=mass, diameter=diameter)


class AirTable(Table):
    model: Annotated[
        str,
        ChoiceField(
            "This is the law of air resistance: none, a constant horizontal deceleration, or a drag that "
            "is linear or quadratic in the airspeed. If you leave it out, the other values that you give "
            "for the air and the ball choose the law.",
            ("none", "constant", "linear", "quadratic"),
            {"vacuum": "none"},
        ),
    ] = "none"
    deceleration: Annotated[
        float,
        NumberField(
            "With the constant law of air resistance, the horizontal motion slows at this rate until it "
            "stops.",
            "m/s²",
            0,
            MAX_GRAVITY,
        ),
    ] = 2.0
    rate: Annotated[
        float,
        NumberField(
            "With linear drag, this is the drag force divided by the ball's mass and by its airspeed. It "
            "is b/m for a force bv.",
            "1/s",
            0,
            1 / MIN_DURATION,
        ),
    ] = 0.25
    density: Annotated[
        float,
        NumberField(
            "This is the density of the air, for quadratic drag. The default is the value at sea level.",
            "kg/m³",
            0,
            2e4,
        ),
    ] = SEA_LEVEL_DENSITY
    altitude: Annotated[
        float,
        NumberField(
            "The air has the density of the standard atmosphere at this altitude, for quadratic drag. "
            "Give either an altitude or a density.",
            "m",
            -1000,
            32000,
        ),
    ] = 0.0
    wind: Annotated[
        float,
        make_speed_field(
            "A horizontal wind blows to the right at this speed, or to the left if the value is negative. "
            "Wind acts only with linear or quadratic drag.",
            minimum=-MAX_SPEED,
        ),
    ] = 0.0


class CannonParameters(PhysicsTable):
    speed: Annotated[float, make_speed_field("The ball is launched with this speed.")] = 20.0
    angle: Annotated[
        float,
        make_direction_field(
            "The ball is launched at this angle above the horizontal. A negative angle aims downward, and "
            "an angle over 90° aims to the left."
        ),
    ] = 45.0
    height: Annotated[float, make_coordinate_field("The ball is launched from this height.")] = 0.0
    landing_height: Annotated[
        float,
        make_coordinate_field("The ball lands, and the run ends, when the ball comes down to this height."),
    ] = 0.0
    gravity: Annotated[float, make_gravity_field("This is the downward acceleration of free fall.")] = 9.81
    duration: Annotated[float | None, make_duration_field("for the whole flight")] = None
    ball: CannonBallTable = Field(
        default_factory=CannonBallTable, description="These settings describe the ball that is launched."
    )
    air: AirTable = Field(
        default_factory=AirTable,
        description="These settings describe the air resistance and the wind. If you give none, the "
        "ball flies in a vacuum.",
    )

    @classmethod
    def normalize_input(cls, raw_table: Mapping[str, Any]) -> dict[str, Any]:
        return super().normalize_input(flatten_velocity_table(raw_table, direction_key="angle"))

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        air = (
            self.air
            if self.air.is_field_set("model")
            else self.air.with_defaults(model=self._infer_air_model())
        )
        if air.is_field_set("altitude"):
            if air.is_field_set("density") and air.model == "quadratic":
                raise InputError.at(
                    "air.altitude", f"{air.altitude:g} m and air.density both set the density. Keep one."
                )
            air = air.with_defaults(density=compute_standard_density(air.altitude))
        self._set_fields(air=air, ball=self.ball.with_derived_defaults(needs_size=air.model == "quadratic"))
        for key, minimum, unit in (("speed", MIN_SPEED, "m/s"), ("gravity", MIN_GRAVITY, "m/s²")):
            if 0 < getattr(self, key) < minimum:
                raise InputError.at(
                    key,
                    f"{getattr(self, key):g} {unit} is too small. Give 0, or at least {minimum:g} {unit}.",
                )
        return self

    def _infer_air_model(self) -> str:
        given_keys = {
            f"{table}.{key}" for table in ("air", "ball") for key in getattr(self, table).model_fields_set
        }
        key_by_model = {model: key for key, model in _AIR_MODEL_BY_KEY.items() if key in given_keys}
        if len(key_by_model) > 1:
            conflict = " and ".join(f"{key} is for {model} air" for model, key in key_by_model.items())
            raise InputError.at("air.model", f"name the model that you mean, because {conflict}.")
        model = next(iter(key_by_model), "none")
        if self.air.wind != 0 and model in ("none", "constant"):
            raise InputError.at(
                "air.wind",
                f"a wind of {self.air.wind:g} m/s has no effect without drag. "
                'Add air.model = "quadratic" or "linear".',
            )
        return model
