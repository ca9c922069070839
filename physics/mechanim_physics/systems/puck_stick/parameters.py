"""Input tables of the `puck_stick` system, with their computed defaults."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.physical_fields import (
    MIN_SPEED,
    make_coordinate_field,
    make_duration_field,
    make_length_field,
    make_mass_field,
    make_speed_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT, Table
from mechanim_physics.systems.puck_stick.impact_point import ImpactGeometry, compute_impact_geometry


class PuckTable(Table):
    mass: Annotated[float, make_mass_field("the puck")] = 1.0
    speed: Annotated[
        float,
        make_speed_field("The puck slides to the right at this speed before the impact.", minimum=MIN_SPEED),
    ] = 2.0
    radius: Annotated[
        float,
        make_length_field(
            "The puck has this radius, which affects only when it touches the stick. If you leave it out, "
            "the radius is 1/25 of the stick's length.",
            minimum=0,
        ),
    ] = COMPUTED_DEFAULT
    distance: Annotated[
        float,
        make_length_field(
            "The puck travels this far before it first touches the stick. If you leave it out, the "
            "distance is 2/3 of the stick's length, or less if the duration is short.",
            minimum=0,
        ),
    ] = COMPUTED_DEFAULT


class StickTable(Table):
    mass: Annotated[float, make_mass_field("the stick")] = 2.0
    length: Annotated[float, make_length_field("The stick is a uniform rod of this length.")] = 6.0
    thickness: Annotated[
        float,
        make_length_field(
            "The stick has this thickness, which affects only when the puck touches it. If you leave it "
            "out, the thickness is 1/30 of the stick's length.",
            minimum=0,
        ),
    ] = COMPUTED_DEFAULT
    tilt: Annotated[
        float,
        NumberField(
            "The stick starts turned anticlockwise by this angle from the y axis. At 0 it is "
            "perpendicular to the puck's path.",
            "deg",
            -89.99,
            89.99,
        ),
    ] = 0.0
    pivot: Annotated[
        float | None,
        make_coordinate_field(
            "A fixed pin holds the stick at this distance above its center, measured along the stick. If "
            "you leave this out, the stick is free."
        ),
    ] = None


class PuckStickParameters(PhysicsTable):
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution between the puck and the stick. At 1 the impact is "
            "elastic, and at 0 the puck lodges in the stick.",
            "",
            0,
            1,
        ),
    ] = 0.5
    impact_parameter: Annotated[
        float,
        make_coordinate_field(
            "The puck hits the stick at this distance below the stick's center, measured along the stick. "
            "If you leave it out, the distance is 1/3 of the stick's length."
        ),
    ] = COMPUTED_DEFAULT
    duration: Annotated[
        float | None,
        make_duration_field(
            "until the stick has turned by about 120°, or a body has moved by about the stick's length"
        ),
    ] = None
    puck: PuckTable = Field(
        default_factory=PuckTable,
        description="These settings describe the puck, which slides toward the stick without friction.",
    )
    stick: StickTable = Field(
        default_factory=StickTable, description="These settings describe the stick, which starts at rest."
    )

    @property
    def is_perfectly_inelastic(self) -> bool:
        return self.restitution == 0

    @property
    def clearance(self) -> float:
        """Distance in m from the puck's center to the stick's center line at contact."""
        # The lower bound keeps the contact side defined for a point puck and a stick of zero thickness.
        return max(self.puck.radius + self.stick.thickness / 2, 1e-10 * self.stick.length)

    @property
    def impact_geometry(self) -> ImpactGeometry:
        return compute_impact_geometry(
            self.impact_parameter,
            self.stick.length,
            self.stick.tilt,
            self.clearance,
            self.is_perfectly_inelastic,
        )

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        length = self.stick.length
        distance = 2 / 3 * length
        if self.duration is not None:
            distance = min(distance, self.puck.speed * self.duration / 3)
        self._set_fields(
            impact_parameter=self.impact_parameter if self.is_field_set("impact_parameter") else length / 3,
            puck=self.puck.with_defaults(radius=length / 25, distance=distance),
            stick=self.stick.with_defaults(thickness=length / 30),
        )
        range_text = f"{-length / 2:g} to {length / 2:g} m"
        if self.stick.pivot is not None and abs(self.stick.pivot) > length / 2 * (1 + 1e-12):
            raise InputError.at(
                "stick.pivot",
                f"{self.stick.pivot:g} m is off the stick. From its center it runs {range_text}.",
            )
        if self.stick.thickness > length:
            raise InputError.at(
                "stick.thickness",
                f"{self.stick.thickness:g} m is more than the stick's length, {length:g} m.",
            )
        if self.puck.radius > 100 * length:
            raise InputError.at(
                "puck.radius", f"{self.puck.radius:g} m is over 100 times the stick's length, {length:g} m."
            )
        if self.is_perfectly_inelastic and self.impact_geometry.is_end_impact:
            raise InputError.at(
                "impact_parameter",
                f"at {self.impact_parameter:g} m the puck would graze the stick's end, "
                f"where it cannot lodge. Aim from {range_text}, or give a restitution above 0.",
            )
        return self
