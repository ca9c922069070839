"""The compilation and drawing of a rod whose `length` is a formula in `t`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.telescoping import TelescopingDrive
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup


@dataclass(frozen=True)
class TelescopingDecoration(Decoration):
    """A bar of the rod's current `length` (m)."""

    body_name: str
    length: CompiledExpression

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        arms = self.length.evaluate_at_time(poses.times) / 2 * np.exp(1j * poses.get_angle(self.body_name))
        ends = np.outer(arms, (-1, 1))
        return [
            Outline("bar", poses.get_center(self.body_name)[:, None] + np.stack([ends.real, ends.imag], -1))
        ]


def check_telescoping_rod(rod: Part, parts: Mapping[str, Part]) -> None:
    """Raise InputError unless `rod` is uniform, and nothing but a hinge and torques can act on it."""
    if rod.is_field_set("inertia") or rod.get_value("hinge") not in (None, "center", 0.0):
        raise InputError.at(
            "length", 'a formula in t needs a rod with no inertia key, and hinge = 0 or "center".'
        )
    if not CompiledExpression(rod.get_value("length")).evaluate_at_time(0.0) > 0:
        raise InputError.at("length", "this formula must be above 0 m at t = 0 s.")
    for part in parts.values():
        if part.implied_part_names or not (part is rod or part.applies_torque):
            raise InputError.at(
                "length",
                f"a formula in t allows only a hinge and torques on the rod, and not {part.name}. "
                "For a mass that moves along a rod, use fixed_to with a formula for at.",
            )


def add_telescoping_elements(builder: ModelBuilder, rod: BodySpec, length: CompiledExpression) -> None:
    mass = rod.mass
    rod.inertia_function = lambda times: mass * length.evaluate_at_time(times) ** 2 / 12
    builder.elements.append(TelescopingDrive(rod, length))
    builder.figure.decorations.append(TelescopingDecoration(rod.name, length))
