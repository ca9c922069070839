"""Input tables of the `bouncing_balls` system, with their computed defaults."""

import math
import string
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.body_styles import SPRITE_FIELD
from mechanim_physics.schema.box import BoxTable
from mechanim_physics.schema.field_types import (
    BooleanField,
    ChoiceField,
    FieldType,
    IntegerField,
    ListField,
    NumberField,
)
from mechanim_physics.schema.physical_fields import (
    MAX_DURATION,
    MIN_DURATION,
    MIN_LENGTH,
    SEED_FIELD,
    check_position_precision,
    make_duration_field,
    make_gravity_field,
    make_length_field,
    make_mass_field,
    make_position_field,
    make_speed_field,
    make_velocity_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT, Table
from mechanim_physics.schema.velocity_fields import VelocityTable
from mechanim_physics.systems.bouncing_balls.initial_conditions import (
    BallInitialConditions,
    add_random_balls,
    check_names_and_overlaps,
)

MAX_BALLS = 2000
MAX_STICKING_BALLS = 30


@dataclass(frozen=True)
class BallNameField(FieldType):
    allowed_values_text = "up to 40 characters"

    def parse_value(self, value: object) -> str:
        name = str(value).strip() if type(value) in (str, int) else ""
        if not (0 < len(name) <= 40 and name.isprintable()):
            raise InputError.at(
                "", f"{quote_value(value)} is not a name. Give {self.allowed_values_text}, in single quotes."
            )
        return name


class BouncingBallTable(VelocityTable):
    name: Annotated[
        str,
        BallNameField(
            "Labels and formulas call the ball by this name. If you leave names out, the balls are called "
            "a, b, c and so on."
        ),
    ] = ""
    mass: Annotated[float, make_mass_field("the ball")] = 1.0
    radius: Annotated[
        float,
        make_length_field(
            "The ball has this radius. If you leave it out, the radius is chosen to suit the masses and "
            "the available space."
        ),
    ] = COMPUTED_DEFAULT
    position: Annotated[
        tuple[float, float],
        make_position_field(
            "The ball's center starts at this point. If you leave positions out, the balls are placed so "
            "that they meet."
        ),
    ] = (COMPUTED_DEFAULT, COMPUTED_DEFAULT)
    velocity: Annotated[
        tuple[float, float],
        make_velocity_field(
            "The ball starts with these x and y components of velocity. You can give a speed and a "
            "direction instead."
        ),
    ] = (0.0, 0.0)
    look: Annotated[str, SPRITE_FIELD] = ""

    @staticmethod
    def get_default_name(index: int) -> str:
        return string.ascii_lowercase[index] if index < 26 else f"ball_{index + 1}"


class RandomBallsTable(Table):
    count: Annotated[
        int, IntegerField("This many balls are added at random positions, with no overlap.", 0, MAX_BALLS)
    ] = 0
    seed: Annotated[int, SEED_FIELD] = 1
    radius: Annotated[
        float,
        make_length_field(
            "Each random ball has this radius. If you leave it out, the balls together cover an eighth of "
            "the box."
        ),
    ] = COMPUTED_DEFAULT
    mass: Annotated[float, make_mass_field("each random ball")] = 1.0
    speed: Annotated[
        float, make_speed_field("Each random ball starts with this speed, in a random direction.")
    ] = 2.0


@dataclass(frozen=True)
class OptionalBoxField(FieldType):
    allowed_values_text = "a table, or false"

    def parse_value(self, value: object) -> object:
        if isinstance(value, bool | str):
            return {} if BooleanField("").parse_value(value) else None
        return value


class BouncingBallsParameters(PhysicsTable):
    gravity: Annotated[
        float,
        make_gravity_field(
            "This is the downward acceleration of free fall. If there is no box and you leave this out, "
            "there is no gravity."
        ),
    ] = 9.81
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution between two balls. At 1 their collisions are elastic, "
            "and at 0 they stick together.",
            "",
            0,
            1,
        ),
    ] = 1.0
    wall_restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution between a ball and a wall. If you leave it out, it "
            "equals the restitution between two balls.",
            "",
            0,
            1,
        ),
    ] = COMPUTED_DEFAULT
    method: Annotated[
        str,
        ChoiceField(
            "This chooses how the motion is computed. The exact method finds the true time of each "
            "collision. Euler's method takes fixed time steps, and so shows how numerical errors grow.",
            ("exact", "euler"),
        ),
    ] = "exact"
    step: Annotated[
        float,
        NumberField(
            "Euler's method advances by this time step. If you leave it out, very fast balls get a "
            "shorter step than the usual 0.01 s.",
            "s",
            MIN_DURATION,
            MAX_DURATION,
        ),
    ] = 0.01
    duration: Annotated[
        float | None, make_duration_field("for a time that suits the sizes and the speeds")
    ] = None
    box: Annotated[
        BoxTable | None,
        OptionalBoxField(
            "The balls move inside this rectangular box. A size that you leave out is chosen to suit the "
            "balls. Turn the box off for a collision in open space."
        ),
    ] = Field(default_factory=BoxTable)
    balls: Annotated[
        tuple[BouncingBallTable, ...],
        ListField(
            "These are the balls that you describe one by one. If you give no balls here and no random "
            "balls, the clip has a sample pair."
        ),
    ] = ()
    random: RandomBallsTable = Field(
        default_factory=RandomBallsTable,
        description="These settings add many equal balls at random, as for a gas.",
    )

    @property
    def is_perfectly_inelastic(self) -> bool:
        return self.restitution == 0 and self.method == "exact" and len(self.balls) + self.random.count > 1

    @property
    def body_names(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                body.group or body.name for body in self.initial_conditions.build_bodies(len(self.balls))
            )
        )

    @property
    def initial_conditions(self) -> BallInitialConditions:
        listed_balls = BallInitialConditions.from_rows(
            [(ball.name, ball.mass, ball.radius, ball.position, ball.velocity) for ball in self.balls]
        )
        random_balls = self.random
        if not (self.box and random_balls.count):
            return listed_balls
        return add_random_balls(
            listed_balls,
            self.box,
            random_balls.count,
            random_balls.radius,
            random_balls.mass,
            random_balls.speed,
            random_balls.seed,
        )

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        self._check_key_combinations()
        if not self.is_field_set("wall_restitution"):
            self._set_fields(wall_restitution=self.restitution)
        if self.box is None and not self.is_field_set("gravity"):
            self._set_fields(gravity=0.0)
        if not (self.balls or self.random.count):
            self._set_fields(balls=_create_default_balls(self.box or BoxTable()))
        self._set_fields(balls=self._assign_default_radii())
        self._set_fields(box=self.box and self._fit_box_to_balls(self.box))
        self._set_fields(balls=self._assign_default_positions())
        if self.box:
            area = self.box.width * self.box.height / max(self.random.count, 1)
            radius = min(math.sqrt(area / 8 / math.pi), min(self.box.width, self.box.height) / 14)
            self._set_fields(random=self.random.with_defaults(radius=radius))
            for number, ball in enumerate(self.balls, 1):
                key = f"balls[{number}].position"
                self.box.check_containment(
                    key, f"ball {ball.name}", ball.position, ball.radius, ", unless box = false"
                )
        for number, ball in enumerate(self.balls, 1):
            check_position_precision(f"balls[{number}].position", ball.position, ball.radius)
        if self.is_perfectly_inelastic and (self.box or len(self.balls) > MAX_STICKING_BALLS):
            raise InputError.at(
                "restitution",
                "at 0 balls stick together, which works in open space, "
                f"for up to {MAX_STICKING_BALLS} of them. "
                "Add box = false, or give a small restitution such as 0.05.",
            )
        initial = self.initial_conditions
        check_names_and_overlaps(initial, len(self.balls))
        if not self.is_field_set("step") and (max_speed := float(abs(initial.velocities).max())):
            self._set_fields(step=min(self.step, float(f"{initial.radii.min() / max_speed:.12g}")))
        return self

    def _check_key_combinations(self) -> None:
        if self.is_field_set("step") and not self.is_field_set("method"):
            raise InputError.at(
                "step", f'{self.step:g} s has no effect on the exact method. Add method = "euler".'
            )
        if self.box is None and self.is_field_set("wall_restitution"):
            raise InputError.at(
                "wall_restitution",
                f"{self.wall_restitution:g} has no effect with box = false. Remove one of them.",
            )
        if self.is_field_set("random") and not self.random.is_field_set("count"):
            raise InputError.at("random.count", "this is missing. Say how many balls to add.")
        if self.box is None and self.random.count:
            raise InputError.at("random", "random balls need a box to be placed in. Remove box = false.")
        ball_count = len(self.balls) + self.random.count
        if (self.is_field_set("balls") or self.is_field_set("random")) and not 0 < ball_count <= MAX_BALLS:
            raise InputError.at(
                "balls",
                f"there must be from 1 to {MAX_BALLS} balls, the random ones included, not {ball_count}.",
            )

    def _assign_default_radii(self) -> tuple[BouncingBallTable, ...]:
        positions = [complex(*ball.position) for ball in self.balls if ball.is_field_set("position")]
        max_radius = 0.25
        if len(positions) > 1 and not all(ball.is_field_set("radius") for ball in self.balls):
            max_radius = (
                min(
                    abs(first - second)
                    for index, first in enumerate(positions)
                    for second in positions[:index]
                )
                / 7
                or max_radius
            )
        if self.box:
            margins = [
                coordinate
                for position in positions
                for coordinate in (position.real, position.imag)
                if coordinate > 0
            ]
            max_radius = min(
                max_radius, self.box.height / 10, self.box.width / (5 * len(self.balls) + 5), *margins
            )
        if (
            len(self.balls) == len(positions) == 1
            and not self.random.count
            and self.method == "exact"
            and self.box
            and self.gravity
        ):
            max_radius = min(
                max_radius, max(1e-4 * positions[0].imag, MIN_LENGTH)
            )  # approximates a point mass
        max_mass = max((ball.mass for ball in self.balls), default=1)
        return tuple(
            ball.with_defaults(
                name=BouncingBallTable.get_default_name(index),
                radius=max_radius * max(math.cbrt(ball.mass / max_mass), 0.4),
            )
            for index, ball in enumerate(self.balls)
        )

    def _fit_box_to_balls(self, box: BoxTable) -> BoxTable:
        """Return `box` with its default sizes scaled up to contain the balls, or down if far too large."""
        corners = [
            (ball.position[0] + ball.radius, ball.position[1] + ball.radius + self._compute_rise_height(ball))
            for ball in self.balls
            if ball.is_field_set("position")
        ]
        required_scales = [1.15 * max(x / box.width, y / box.height) for x, y in corners]
        required_scales += [
            ball.radius * max(4 * len(self.balls) / box.width, 4 / box.height)
            for ball in self.balls
            if not ball.is_field_set("position")
        ]
        if self.random.is_field_set("radius"):
            area = max(self.random.count, 4) * math.pi * self.random.radius**2
            required_scales.append(math.sqrt(area / 0.3 / (box.width * box.height)))
        scale = max(required_scales, default=1.0)
        scale = scale if scale > 1 else 2 * scale if 0 < scale < 0.2 and not self.is_field_set("box") else 1.0
        return box.with_defaults(width=box.width * scale, height=box.height * scale)

    def _compute_rise_height(self, ball: BouncingBallTable) -> float:
        return max(ball.velocity[1], 0) ** 2 / (2 * self.gravity) if self.gravity else 0.0

    def _assign_default_positions(self) -> tuple[BouncingBallTable, ...]:
        ball_count = len(self.balls)
        if self.box:
            positions = [
                (self.box.width * (index + 1) / (ball_count + 1), self.box.height / 2)
                for index in range(ball_count)
            ]
        else:
            positions = [
                (7 * max(ball.radius for ball in self.balls) * index, 0.0) for index in range(ball_count)
            ]
        if not any(ball.is_field_set("position") for ball in self.balls):
            if ball_count == 2 and not self.box and self.balls[0].velocity != self.balls[1].velocity:
                positions = self._compute_head_on_positions()
            else:  # sorted by descending vx, so that each ball approaches the next
                order = sorted(range(ball_count), key=lambda index: -self.balls[index].velocity[0])
                positions = [positions[order.index(index)] for index in range(ball_count)]
        return tuple(
            ball.with_defaults(position=position)
            for ball, position in zip(self.balls, positions, strict=True)
        )

    def _compute_head_on_positions(self) -> list[tuple[float, float]]:
        """Return the initial positions from which two balls collide head-on at the origin."""
        first, second = self.balls
        closing_velocity = complex(*first.velocity) - complex(*second.velocity)
        contact_time = min(
            2.5 * (first.radius + second.radius) / abs(closing_velocity), (self.duration or math.inf) / 3
        )
        positions = [
            side * ball.radius * closing_velocity / abs(closing_velocity)
            - complex(*ball.velocity) * contact_time
            for side, ball in ((-1, first), (1, second))
        ]
        return [(position.real, position.imag) for position in positions]


def _create_default_balls(box: BoxTable) -> tuple[BouncingBallTable, ...]:
    length_scale = min(box.width / 8, box.height / 4.5)
    speed_scale = math.sqrt(length_scale)
    return (
        BouncingBallTable(
            mass=1,
            radius=0.3 * length_scale,
            position=(0.2 * box.width, 0.7 * box.height),
            velocity=(3 * speed_scale, 0),
        ),
        BouncingBallTable(
            mass=3,
            radius=0.5 * length_scale,
            position=(0.7 * box.width, 0.55 * box.height),
            velocity=(-1.5 * speed_scale, 2 * speed_scale),
        ),
    )
