"""Keys that all moving parts share: mass, initial velocity and prescribed translation."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.prescribed_motion import (
    ZERO_EXPRESSION,
    MotionDriver,
    MotionProfile,
    make_constant_direction,
)
from mechanim_physics.multibody.constraints.relative_motion import RopeClimb
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.body_styles import is_ballistic
from mechanim_physics.schema.field_types import ListField, NumberField
from mechanim_physics.schema.physical_fields import (
    MAX_DURATION,
    MAX_SPEED,
    make_mass_field,
    make_velocity_field,
)
from mechanim_physics.schema.problem_fields import make_trigger_time_field
from mechanim_physics.schema.tables import Table
from mechanim_physics.schema.velocity_fields import flatten_velocity_table
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.field_types import MAX_LOAD, make_direction_field
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import list_links
from mechanim_physics.visuals.visual_model import PartAppearance

MAX_STAGES = 30
_MAX_ACCELERATION = 1e40  # m/s²
_SPEED_FIELD = TimeVaryingField(
    "The body starts with this speed. A formula in the time t prescribes the speed for the whole "
    "run instead. If you leave this out, a body normally starts at rest, and an orbiting body "
    "gets a circular orbit.",
    "m/s",
    -MAX_SPEED,
    MAX_SPEED,
)
_make_stage_field = partial(TimeVaryingField, can_start_later=True)


class MotionStage(Table):
    """One stage of a prescribed motion: an acceleration or a speed, and when it ends."""

    acceleration: Annotated[
        Any,
        _make_stage_field(
            "The body has this acceleration along its direction during the stage. Give either an "
            "acceleration or a speed.",
            "m/s²",
            -_MAX_ACCELERATION,
            _MAX_ACCELERATION,
        ),
    ] = None
    speed: Annotated[
        Any,
        _make_stage_field(
            "The body moves at this speed during the stage, and reaches the speed instantly. Give either "
            "a speed or an acceleration.",
            "m/s",
            -MAX_SPEED,
            MAX_SPEED,
        ),
    ] = None
    angular_acceleration: Annotated[
        Any,
        _make_stage_field(
            "A hinged body has this angular acceleration during the stage. A positive value is "
            "anticlockwise.",
            "rad/s²",
            -_MAX_ACCELERATION,
            _MAX_ACCELERATION,
        ),
    ] = None
    spin: Annotated[
        Any,
        _make_stage_field(
            "A hinged body turns at this angular velocity during the stage, and reaches it instantly. A "
            "positive value is anticlockwise.",
            "rad/s",
            -_MAX_ACCELERATION,
            _MAX_ACCELERATION,
        ),
    ] = None
    duration: Annotated[
        float | None,
        NumberField(
            "The stage lasts for this time. You can end the stage at an event or a condition instead.",
            "s",
            0,
            MAX_DURATION,
        ),
    ] = None
    until: Annotated[
        Any,
        make_trigger_time_field(
            'The stage ends at this time, event or condition, such as "rest". You can give the stage a '
            "duration instead."
        ),
    ] = None

    @model_validator(mode="after")
    def _check_stage_keys(self) -> Self:
        if sum(map(self.is_field_set, ("acceleration", "speed", "angular_acceleration", "spin"))) != 1:
            raise InputError.at("", "a stage has either an acceleration or a speed.")
        if self.is_field_set("duration") and self.is_field_set("until"):
            raise InputError.at("until", f"{self.until} and duration both end the stage. Keep one.")
        return self

    @property
    def is_rotational(self) -> bool:
        return self.is_field_set("angular_acceleration") or self.is_field_set("spin")

    def compile_profile(self, builder: ModelBuilder) -> tuple[CompiledExpression, CompiledExpression | None]:
        """Return the stage's acceleration, and its speed if that is what the stage prescribes."""
        speed = self.spin if self.is_rotational else self.speed
        if speed is None:
            return builder.compile_expression(
                self.angular_acceleration if self.is_rotational else self.acceleration
            ), None
        return builder.compile_expression(speed).time_derivative, CompiledExpression(speed)


class MovingPart(MechanismPart):
    """The base class of parts with a mass, an initial velocity or a prescribed translation."""

    has_thrust: ClassVar[bool] = False  # if so, `direction` applies even with no speed

    mass: Annotated[
        float,
        make_mass_field(
            "the body", "If you leave it out, a body has 1 kg, and an incline or a track stays fixed."
        ),
    ] = 1.0
    weight: Annotated[
        float | None,
        NumberField(
            "The body has this weight, from which its mass is computed. Give either a weight or a mass.",
            "N",
            1e-40,
            MAX_LOAD,
        ),
    ] = None
    speed: Annotated[Any, _SPEED_FIELD] = None
    direction: Annotated[
        Any,
        make_direction_field(
            "The body's speed, acceleration and stages point in this direction, measured anticlockwise "
            "from the +x axis. If you leave it out, they point to the right along the body's surface."
        ),
    ] = None
    velocity: Annotated[
        tuple[float, float] | None,
        make_velocity_field(
            "The body starts with these x and y components of velocity. Give them instead of a speed and "
            "a direction."
        ),
    ] = None
    acceleration: Annotated[
        Any,
        TimeVaryingField(
            "The body is driven with this acceleration along its direction, whatever other forces act. If "
            "you leave this out, the forces determine the acceleration.",
            "m/s²",
            -_MAX_ACCELERATION,
            _MAX_ACCELERATION,
        ),
    ] = None
    stages: Annotated[
        tuple[MotionStage, ...],
        ListField(
            "The body is driven through these stages of motion in order, such as speeding up, cruising "
            "and braking. After the last stage it keeps its velocity, except that a rocket or a ball that "
            "was driven upward from a height falls freely."
        ),
    ] = ()

    @property
    def appearance(self) -> PartAppearance:
        return PartAppearance(magnitude_keys={"acceleration": self.qualify_key("acceleration")})

    @classmethod
    def normalize_input(cls, raw_table: Mapping[str, Any]) -> dict[str, Any]:
        return super().normalize_input(flatten_velocity_table(raw_table))

    @model_validator(mode="after")
    def _check_motion(self) -> Self:
        self.check_mutually_exclusive("mass", "weight")
        self.check_mutually_exclusive("speed", "velocity")
        self.check_mutually_exclusive("acceleration", "stages")
        if len(self.stages) > MAX_STAGES:
            raise InputError.at(
                "stages", f"there are {len(self.stages)} stages, and the limit is {MAX_STAGES}."
            )
        for number, stage in enumerate(self.stages[:-1], 1):
            if stage.duration is None and stage.until is None:
                raise InputError.at(
                    f"stages[{number}]", "another stage follows this one, so it needs a duration or until."
                )
        if self._has_varying_speed and (self.is_field_set("acceleration") or self.stages):
            raise InputError.at(
                "speed", "as a formula in t, this prescribes the motion already. Keep one of the two."
            )
        return self

    @model_validator(mode="after")
    def _check_ignored_motion_keys(self) -> Self:
        if (
            self.velocity
            and self.direction is not None
            and not self.has_prescribed_translation
            and not self.has_thrust
        ):
            raise InputError.at(
                "direction", f"{self.direction} has no effect, because velocity is given. Keep one."
            )
        if self.speed and self.stages and self.stages[0].speed not in (None, self.speed):
            raise InputError.at("speed", f"{self.speed:g} m/s contradicts stages[1].speed. Keep one.")
        for number, stage in enumerate(self.stages, 1):
            if stage.is_rotational and ("spin" not in self.get_fields() or self.has_prescribed_translation):
                raise InputError.at(
                    f"stages[{number}]",
                    "spin and angular_acceleration need a ball, wheel or rod whose stages are all rotations.",
                )
        return self

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        """Derive whichever of `mass` and `weight` is not set."""
        gravity = environment.reference_gravity
        if self.weight is not None:
            self._set_fields(mass=self.weight / gravity)
        else:
            self._set_fields(weight=self.mass * gravity)

    @property
    def has_initial_velocity(self) -> bool:
        return bool(self.speed or self.velocity)

    @property
    def has_horizontal_path(self) -> bool:
        return self.direction in (None, 0.0, 180.0)

    @property
    def has_default_direction(self) -> bool:
        rate = self.speed or self.acceleration
        return (
            self.direction is None
            and not (self.velocity or self.stages)
            and isinstance(rate, float)
            and rate > 0
        )

    @property
    def has_explicit_direction(self) -> bool:
        has_motion = self.has_initial_velocity or self.has_prescribed_translation
        return self.has_initial_spin or (has_motion and not self.has_default_direction) or self.has_thrust

    @property
    def _has_varying_speed(self) -> bool:
        return not isinstance(self.speed, float | None)

    @property
    def has_prescribed_translation(self) -> bool:
        return (
            self.is_field_set("acceleration")
            or self._has_varying_speed
            or any(not stage.is_rotational for stage in self.stages)
        )

    def compute_initial_speed(self) -> float:
        """Return the signed speed in m/s at t = 0, from `speed` or the first stage."""
        speed = self.stages[0].speed if self.stages and self.stages[0].speed is not None else self.speed
        return float(CompiledExpression(speed).evaluate_at_time(0.0)) if speed else 0.0

    def compute_initial_velocity(self, builder: ModelBuilder, body: BodySpec) -> complex:
        if self.velocity is not None:
            return complex(*self.velocity)
        if not (speed := self.compute_initial_speed()):
            return 0j
        if self.direction is None and body.layout.is_suspended and body.layout.default_direction is None:
            raise InputError.at(
                self.qualify_key("direction"), f"this is missing. {self.name} hangs, so say up or down."
            )
        direction = body.layout.default_direction if self.direction is None else None
        return speed * (
            direction
            or builder.compute_initial_direction(
                self.qualify_key("direction"), builder.resolve_direction(self.direction), body
            )
        )

    def initialize_motion(self, builder: ModelBuilder, body: BodySpec) -> None:
        """Set the initial velocity of `body`, and add the driver for a prescribed translation."""
        if self.is_field_set("speed") or self.is_field_set("velocity") or self.has_prescribed_translation:
            body.velocity = self.compute_initial_velocity(builder, body)
            body.has_velocity = True
        if self.has_prescribed_translation:
            self.schedule_translation(
                builder, MotionDriver(body, self.make_translation_profiles(builder, body))
            )

    def make_translation_profiles(self, builder: ModelBuilder, body: BodySpec) -> list[MotionProfile]:
        """Return one axis for a motion along the surface of `body`, and otherwise two."""
        key, direction = self.qualify_key("direction"), builder.resolve_direction(self.direction)
        initial_direction = builder.compute_initial_direction(key, direction, body)
        profiles = [MotionProfile(builder.make_direction_function(key, direction, body))]
        if (
            not (body.contact_tracker or body.is_solid)
            or not body.surface_name
            or abs(cross(initial_direction, body.tangent)) > EQUALITY_TOLERANCE
        ):
            profiles = [
                MotionProfile(make_constant_direction(initial_direction)),
                MotionProfile(make_constant_direction(1j * initial_direction)),
            ]
        return profiles

    def schedule_translation(self, builder: ModelBuilder, driver: MotionDriver | RopeClimb) -> None:
        """Add `driver`, with the prescribed speed, acceleration or stages."""
        if self._has_varying_speed:
            driver.set_initial_profile(builder.compile_expression(self.speed).time_derivative, None)
        elif self.is_field_set("acceleration"):
            driver.set_initial_profile(builder.compile_expression(self.acceleration), None)
        self.schedule_stages(builder, driver)

    def _is_boosted_projectile(self, builder: ModelBuilder) -> bool:
        """Return whether the stages only accelerate a lone, ballistic body upward from a `height`."""
        body = builder.bodies.get(self.name)
        return bool(
            body
            and is_ballistic(self.name, body.visual.role, body.visual.sprite)
            and body.layout.height is not None
            and builder.environment.in_plane_gravity
            and not (body.surface_name or self.frame_name or list_links(self, builder.parts))
            and all(part.reference_part_name != self.name for part in builder.parts.values())
            and isinstance(self.direction, float)
            and 0 < self.direction % 360 < 180
            and all(stage.acceleration is not None for stage in self.stages)
            and all(stage.acceleration > 0 for stage in self.stages if isinstance(stage.acceleration, float))
        )

    def schedule_stages(self, builder: ModelBuilder, driver: MotionDriver | RopeClimb) -> None:
        """Add `driver`, and a trigger at the end of each stage that switches to the next profile."""
        builder.elements.append(driver)
        profiles = [*(stage.compile_profile(builder) for stage in self.stages), (ZERO_EXPRESSION, None)]
        previous_trigger = None
        for number, (stage, next_profile) in enumerate(zip(self.stages, profiles[1:], strict=True), 1):
            if number == 1:
                driver.set_initial_profile(*profiles[0])
            if (end_time := stage.until if stage.duration is None else stage.duration) is not None:
                key = self.qualify_key(f"stages[{number}].until")
                action: Callable[[State], None] = partial(driver.set_profile, *next_profile)
                is_burnout = number == len(self.stages) and self._is_boosted_projectile(builder)
                if is_burnout and isinstance(driver, MotionDriver):
                    action = driver.release_body
                previous_trigger = Trigger(
                    key,
                    end_time,
                    action,
                    previous_trigger,
                    stage.duration is not None,
                    is_last_stage=number == len(self.stages),
                )
                builder.triggers.append(previous_trigger)
