"""Input table of the `gyroscope` system."""

from typing import Annotated, Self

from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import BooleanField, ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import make_duration_field, make_mass_field
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import COMPUTED_DEFAULT


class GyroscopeParameters(PhysicsTable):
    mass: Annotated[float, make_mass_field("the wheel")] = 1.5
    radius: Annotated[float, NumberField("The wheel is thin, and has this radius.", "m", 1e-4, 1e3)] = 0.12
    hollow: Annotated[
        bool,
        BooleanField(
            "Turn this on to make the wheel a hoop, like a bicycle wheel. Otherwise the wheel is a "
            "uniform disk."
        ),
    ] = False
    inertia: Annotated[
        float,
        NumberField(
            "This is the wheel's moment of inertia about its axle. If you leave it out, it follows from "
            "the wheel's mass, radius and shape.",
            "kg·m²",
            1e-45,
            1e52,
        ),
    ] = COMPUTED_DEFAULT
    arm: Annotated[
        float,
        NumberField(
            "This is the distance along the axle from the pivot to the wheel's center.", "m", 1e-4, 1e3
        ),
    ] = 0.15
    spin: Annotated[
        float,
        NumberField(
            "The wheel spins about its axle with this angular velocity. If the value is positive, the "
            "angular momentum points away from the pivot.",
            "rad/s",
            -1e6,
            1e6,
        ),
    ] = 120.0
    tilt: Annotated[
        float,
        NumberField(
            "The axle starts at this angle from straight up. At 90° the axle is horizontal.",
            "deg",
            0.1,
            179.9,
        ),
    ] = 90.0
    start: Annotated[
        str,
        ChoiceField(
            "This chooses how the motion begins. A wheel that is released first dips, and then nods as it "
            "precesses. A steady start gives the wheel the push that makes it precess without nodding.",
            ("released", "steady"),
        ),
    ] = "released"
    gravity: Annotated[
        float, NumberField("This is the downward acceleration of free fall.", "m/s²", 1e-3, 1e4)
    ] = 9.81
    duration: Annotated[float | None, make_duration_field("for one turn about the vertical")] = None

    @model_validator(mode="after")
    def _apply_defaults_and_validate(self) -> Self:
        if self.is_field_set("inertia") and self.is_field_set("hollow"):
            raise InputError.at("hollow", "hollow and inertia both set the moment of inertia. Keep one.")
        if not self.is_field_set("inertia"):
            self._set_fields(inertia=self.mass * self.radius**2 / (1 if self.hollow else 2))
        return self

    @property
    def transverse_inertia(self) -> float:
        """Moment of inertia in kg·m² about an axis through the pivot, perpendicular to the axle."""
        return self.inertia / 2 + self.mass * self.arm**2
