"""Input tables of the `spring_collision` system, with their computed defaults."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.body_styles import SPRITE_FIELD
from mechanim_physics.schema.physical_fields import (
    check_position_precision,
    make_duration_field,
    make_length_field,
    make_mass_field,
    make_position_field,
    make_stiffness_field,
    make_velocity_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT
from mechanim_physics.schema.velocity_fields import VelocityTable

MAX_OVERLAP_FRACTION = 0.95  # of the contact distance


class FirstBallTable(VelocityTable):
    mass: Annotated[float, make_mass_field("the ball")] = 0.012
    radius: Annotated[
        float,
        make_length_field(
            "The ball has this radius. If you give the radius of only one ball, the other ball gets the "
            "same density."
        ),
    ] = 0.00575
    position: Annotated[
        tuple[float, float],
        make_position_field(
            "The ball's center starts at this point. If you leave positions out, the balls are placed for "
            "a head-on collision."
        ),
    ] = (COMPUTED_DEFAULT, COMPUTED_DEFAULT)
    velocity: Annotated[
        tuple[float, float],
        make_velocity_field(
            "The ball starts with these x and y components of velocity. You can give a speed and a "
            "direction instead."
        ),
    ] = (100.0, 0.0)
    look: Annotated[str, SPRITE_FIELD] = ""


class SecondBallTable(FirstBallTable):
    velocity: Annotated[
        tuple[float, float],
        make_velocity_field(
            "The ball starts with these x and y components of velocity. You can give a speed and a "
            "direction instead."
        ),
    ] = (-100.0, 0.0)


class SpringCollisionParameters(PhysicsTable):
    stiffness: Annotated[
        float,
        make_stiffness_field(
            "While the balls approach each other, the force between them is this spring constant times "
            "their overlap."
        ),
    ] = 5e7
    rebound_stiffness: Annotated[
        float,
        make_stiffness_field(
            "While the balls separate, the force between them is this spring constant times their "
            "overlap. A value below the stiffness of the approach loses energy. If you leave it out, the "
            "collision is elastic."
        ),
    ] = COMPUTED_DEFAULT
    duration: Annotated[float | None, make_duration_field("for as long after the contact as before it")] = (
        None
    )
    a: FirstBallTable = Field(
        default_factory=FirstBallTable,
        description="These settings describe the first ball, which is called a.",
    )
    b: SecondBallTable = Field(
        default_factory=SecondBallTable,
        description="These settings describe the second ball, which is called b.",
    )

    @property
    def contact_distance(self) -> float:
        return self.a.radius + self.b.radius

    @property
    def reduced_mass(self) -> float:
        return self.a.mass * self.b.mass / (self.a.mass + self.b.mass)

    @property
    def relative_position(self) -> complex:
        return complex(*self.b.position) - complex(*self.a.position)

    @property
    def relative_velocity(self) -> complex:
        return complex(*self.b.velocity) - complex(*self.a.velocity)

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        if not self.is_field_set("rebound_stiffness"):
            self._set_fields(rebound_stiffness=self.stiffness)
        if self.rebound_stiffness > self.stiffness * (1 + 1e-12):
            raise InputError.at(
                "rebound_stiffness",
                f"{self.rebound_stiffness:g} N/m is above stiffness, {self.stiffness:g} N/m, "
                "so it would create energy. Lower it.",
            )
        self._assign_default_radii()
        for name, ball in (("a", self.a), ("b", self.b)):
            if ball.is_field_set("position"):
                check_position_precision(f"{name}.position", ball.position, max(self.a.radius, self.b.radius))
        self._assign_head_on_positions()
        if abs(self.relative_position) < self.contact_distance * (1 - 1e-9):
            raise InputError.at(
                "b.position",
                "a and b overlap at the start. "
                f"Put their centers at least {self.contact_distance:g} m apart.",
            )
        return self

    def _assign_default_radii(self) -> None:
        sized_balls = [ball for ball in (self.a, self.b) if ball.is_field_set("radius")]
        if len(sized_balls) == 1:  # the other ball gets the same density
            radius_factor = sized_balls[0].radius / math.cbrt(sized_balls[0].mass)
            self._set_fields(
                **{
                    name: ball.with_defaults(radius=radius_factor * math.cbrt(ball.mass))
                    for name, ball in (("a", self.a), ("b", self.b))
                }
            )
        overlap = abs(self.relative_velocity) * math.sqrt(self.reduced_mass / self.stiffness)
        if sized_balls or overlap <= MAX_OVERLAP_FRACTION * self.contact_distance:
            return
        # With fixed positions, larger radii could change an oblique impact's angle or overlap initially.
        has_positions = self.a.is_field_set("position") and self.b.is_field_set("position")
        if not has_positions or (
            (self.relative_position / self.relative_velocity).imag == 0
            and abs(self.relative_position) >= 2 * overlap
        ):
            self._set_fields(a=self.a.with_defaults(radius=overlap), b=self.b.with_defaults(radius=overlap))

    def _assign_head_on_positions(self) -> None:
        gap = (
            min(1.6 * self.contact_distance, abs(self.relative_velocity) * (self.duration or math.inf) / 4)
            if self.relative_velocity
            else self.contact_distance
        )
        offset = (self.contact_distance + gap) * (
            -self.relative_velocity / abs(self.relative_velocity) if self.relative_velocity else 1
        )
        if self.a.is_field_set("position"):
            position_a = complex(*self.a.position)
        else:
            position_a = (
                complex(*self.b.position) - offset if self.b.is_field_set("position") else -offset / 2
            )
        self._set_fields(
            a=self.a.with_defaults(position=(position_a.real, position_a.imag + 0.0)),
            b=self.b.with_defaults(position=((position_a + offset).real, (position_a + offset).imag)),
        )
