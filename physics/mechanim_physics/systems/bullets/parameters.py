"""Input tables of the `bullets` system."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import ChoiceField, IntegerField, NumberField
from mechanim_physics.schema.physical_fields import (
    MAX_SPEED,
    MIN_SPEED,
    SEED_FIELD,
    make_coordinate_field,
    make_duration_field,
    make_length_field,
    make_mass_field,
    make_speed_field,
    make_stiffness_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT, Table

MAX_PARTICLES = 10_000
_DEFAULT_MASS = 0.012
_DEFAULT_RADIUS = 0.00575
_MIN_HYSTERETIC_RESTITUTION = 0.05


class BulletTable(Table):
    mass: Annotated[float, make_mass_field("the bullet")] = _DEFAULT_MASS
    radius: Annotated[
        float,
        make_length_field(
            "The bullet is a sphere of this radius. If you leave it out, a 12 g bullet has a radius of "
            "5.75 mm, and any other mass has the same density."
        ),
    ] = COMPUTED_DEFAULT
    speed: Annotated[
        float,
        make_speed_field(
            "The bullet starts with this speed along the x axis, toward the other bullet.", minimum=-MAX_SPEED
        ),
    ] = 100.0

    def with_default_radius(self) -> Self:
        return self.with_defaults(radius=_DEFAULT_RADIUS * math.cbrt(self.mass / _DEFAULT_MASS))


class BulletsParameters(PhysicsTable):
    pieces: Annotated[
        int,
        IntegerField(
            "Each bullet is made of this many small spheres, which are called pieces. More pieces take "
            "longer to compute.",
            1,
            MAX_PARTICLES,
        ),
    ] = 1000
    contact: Annotated[
        str,
        ChoiceField(
            "This is the law of force between two pieces that touch. A hysteretic contact unloads along a "
            "steeper line than it loads, and so leaves a dent. A two-spring contact is weaker while the "
            "pieces separate than while they approach.",
            ("hysteretic", "two_spring"),
        ),
    ] = "hysteretic"
    stiffness: Annotated[
        float | None,
        make_stiffness_field(
            "Each contact and each bond between two pieces has this spring constant. If you leave it out, "
            "it is 10 GPa × 2r₁r₂/(r₁ + r₂) for pieces of radii r₁ and r₂, or more at high speeds."
        ),
    ] = None
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution that two pieces would have if they collided alone.",
            "",
            0,
            1,
        ),
    ] = 0.3
    size_spread: Annotated[
        float,
        NumberField(
            "The radius of a piece differs from the mean radius by up to this fraction. At 0, all pieces "
            "are equal.",
            "",
            0,
            0.8,
        ),
    ] = 1 / 3
    packing: Annotated[
        float,
        NumberField(
            "The pieces fill this fraction of a bullet's volume. If they cannot be packed so tightly, "
            "they are made smaller.",
            "",
            0.01,
            0.6,
        ),
    ] = 0.55
    bond_strain: Annotated[
        float,
        NumberField(
            "A bond between neighboring pieces breaks when it is stretched by this fraction of its "
            "length. At 0 there are no bonds.",
            "",
            0,
            1,
        ),
    ] = 0.033
    offset: Annotated[
        float,
        make_coordinate_field(
            "The right bullet flies along a line that is this far above the line of the left bullet. At 0 "
            "they meet head-on."
        ),
    ] = 0.0
    seed: Annotated[int, SEED_FIELD] = 1
    duration: Annotated[
        float | None,
        make_duration_field(
            "until 500 µs after the first contact, or for a time that suits very large or very small bullets"
        ),
    ] = None
    left: BulletTable = Field(
        default_factory=BulletTable, description="This bullet starts on the left and flies to the right."
    )
    right: BulletTable = Field(
        default_factory=BulletTable, description="This bullet starts on the right and flies to the left."
    )

    @property
    def closing_speed(self) -> float:
        return self.left.speed + self.right.speed

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        self._set_fields(left=self.left.with_default_radius(), right=self.right.with_default_radius())
        if self.closing_speed < MIN_SPEED:
            raise InputError.at(
                "right.speed",
                f"at {self.right.speed:g} m/s the bullets would never meet. "
                "Each speed is toward the other bullet, so make it positive.",
            )
        if self.contact == "hysteretic" and self.restitution < _MIN_HYSTERETIC_RESTITUTION:
            raise InputError.at(
                "restitution",
                f"{self.restitution:g} is too small, as a hysteretic contact becomes infinitely stiff at 0. "
                f"Give at least {_MIN_HYSTERETIC_RESTITUTION}.",
            )
        return self
