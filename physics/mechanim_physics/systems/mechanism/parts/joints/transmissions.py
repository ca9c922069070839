"""Belts and gears between two wheels on fixed axles."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.transmissions import TransmissionConstraint
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import make_part_names_field
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup

_MIN_TOOTH_COUNT, _MAX_TOOTH_COUNT = 14, 200


@dataclass(frozen=True)
class GearTeethDecoration(Decoration):
    """The toothed outline of a wheel. One tooth is centered at `phase` (rad) at a wheel angle of 0."""

    body_name: str
    radius: float  # m, of the pitch circle
    tooth_count: int
    phase: float

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        pitch_angle = math.tau / self.tooth_count
        tooth = np.exp(1j * pitch_angle * np.array([-0.32, -0.14, 0.14, 0.32])) * (
            self.radius * (1 + 0.22 * pitch_angle * np.array([-1, 1, 1, -1]))
        )
        outline = np.outer(np.exp(1j * pitch_angle * np.arange(self.tooth_count)), tooth).ravel()
        rotations = np.exp(1j * (poses.get_angle(self.body_name) + self.phase))
        points = np.outer(rotations, np.append(outline, outline[0]))
        centers = poses.get_center(self.body_name)[:, None]
        return [Outline("cord", centers + np.stack([points.real, points.imag], axis=-1))]


class TransmissionPart(MechanismPart):
    """The base class of parts that keep the rim speeds of two wheels equal."""

    center_distance_ratio: ClassVar[float]  # the default distance between the axles / the sum of the radii
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "These two wheels drive each other. Each wheel needs a fixed axle and a radius.",
            "joins",
            ("wheel", "ball"),
        ),
    ]

    @property
    def linked_names(self) -> tuple[str, ...]:
        return self.ends

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if len(self.ends) != 2 or len({_find_axle_name(parts, end) for end in self.ends}) != 2:
            raise InputError.at("ends", f"this needs two wheels on different axles, not {list(self.ends)}.")
        for end in self.ends:
            if not parts[_find_axle_name(parts, end)].has_axle:
                raise InputError.at("ends", f'{end} is not on an axle. Give it hinge = "center".')
            if not parts[end].is_field_set("radius"):
                raise InputError.at("ends", f"the ratio of the spins needs {end}.radius. Give it.")

    def register_relations(self, builder: ModelBuilder) -> None:
        first, second = (builder.bodies[_find_axle_name(builder.parts, end)] for end in self.ends)
        builder.relations.exclude_collisions(first.name, second.name, *self.ends)
        if first.layout.is_placed and second.layout.is_placed:
            return
        occupied_directions = {
            sign * offset / abs(offset)
            for body, sign in ((first, 1), (second, -1))
            for _, offset in body.layout.linked_offsets
            if offset
        }
        direction = next(
            (option for option in (1 + 0j, -1 + 0j, 1j) if option not in occupied_directions), -1j
        )
        distance = self.center_distance_ratio * sum(builder.bodies[end].radius for end in self.ends)
        first.link_position(second, distance * direction)

    def add_elements(self, builder: ModelBuilder) -> None:
        first, second = (builder.bodies[end] for end in self.ends)
        wrenches = self.couple_wheels(builder, first, second)
        builder.elements.append(TransmissionConstraint(self.name, self.ends, wrenches))

    def couple_wheels(self, builder: ModelBuilder, first: BodySpec, second: BodySpec) -> tuple[Wrench, ...]:
        """Add the drawing, and return the wrenches on `first` and `second` for a rim force of 1 N."""
        raise NotImplementedError


def _find_axle_name(parts: Mapping[str, Part], name: str) -> str:
    """Return the name of the body to whose center `name` is fixed, or else `name`."""
    part = parts[name]
    return part.parent_name if part.parent_name and not part.get_value("at") else name


class BeltPart(TransmissionPart):
    """A belt is light, and joins two wheels without slipping. The two wheels turn in the same direction."""

    kind: ClassVar[str] = "belt"
    center_distance_ratio: ClassVar[float] = 1.7

    def couple_wheels(self, builder: ModelBuilder, first: BodySpec, second: BodySpec) -> tuple[Wrench, ...]:
        offset = second.position - first.position
        if abs(offset) <= first.radius + second.radius:
            raise InputError.at(
                self.qualify_key("ends"),
                f"{first.name} and {second.name} overlap, with axles {abs(offset):.3g} m apart. "
                "Change a position.",
            )
        tangent_angle = math.acos((first.radius - second.radius) / abs(offset))
        arcs = [
            body.position + body.radius * np.exp(1j * (cmath.phase(offset) + np.linspace(start, end, 49)))
            for body, start, end in (
                (first, tangent_angle, math.tau - tangent_angle),
                (second, -tangent_angle, tangent_angle),
            )
        ]
        builder.figure.decorations.append(
            PolylineDecoration.from_points("bar", [*arcs[0], *arcs[1], arcs[0][0]], name=self.name)
        )
        # The pretension is unknown, so each wheel gets only the couple of the difference in tension.
        return tuple(
            Wrench(body.index, self.name, "joint", 0j, torque=sign * body.radius)
            for body, sign in ((first, 1), (second, -1))
        )


class GearsPart(TransmissionPart):
    """Gears are teeth on two wheels that touch. The two wheels turn in opposite directions."""

    kind: ClassVar[str] = "gears"
    center_distance_ratio: ClassVar[float] = 1.0

    def couple_wheels(self, builder: ModelBuilder, first: BodySpec, second: BodySpec) -> tuple[Wrench, ...]:
        offset = second.position - first.position
        if not math.isclose(abs(offset), first.radius + second.radius, rel_tol=COINCIDENCE_TOLERANCE):
            raise InputError.at(
                self.qualify_key("ends"),
                f"the axles of {first.name} and {second.name} are {abs(offset):.4g} m apart, and their radii "
                f"add up to {first.radius + second.radius:.4g} m. Change or remove a position.",
            )
        direction = offset / abs(offset)
        self._add_teeth(builder, first, second, cmath.phase(direction))
        return tuple(
            Wrench(body.index, self.name, "joint", sign * 1j * direction, sign * body.radius * direction)
            for body, sign in ((first, 1), (second, -1))
        )

    def _add_teeth(self, builder: ModelBuilder, first: BodySpec, second: BodySpec, heading: float) -> None:
        """Draw teeth that mesh along `heading` (rad). A wheel in a gear train keeps its earlier teeth."""
        min_radius = min(
            builder.bodies[end].radius for part in builder.list_parts(GearsPart) for end in part.ends
        )
        decorations = builder.figure.decorations
        teeth = {item.body_name: item for item in decorations if isinstance(item, GearTeethDecoration)}
        wheels = [(first, heading), (second, heading + math.pi)]
        tooth_fraction = 0.0  # from the contact point to the center of a tooth, in pitches
        for body, contact_angle in sorted(wheels, key=lambda wheel: wheel[0].name not in teeth):
            tooth_count = min(round(_MIN_TOOTH_COUNT * body.radius / min_radius), _MAX_TOOTH_COUNT)
            pitch_angle = math.tau / tooth_count
            if body.name in teeth:
                tooth_fraction = (teeth[body.name].phase + body.angle - contact_angle) / pitch_angle
            else:
                phase = contact_angle + tooth_fraction * pitch_angle - body.angle
                decorations.append(GearTeethDecoration(body.name, body.radius, tooth_count, phase))
            tooth_fraction = 0.5 - tooth_fraction
