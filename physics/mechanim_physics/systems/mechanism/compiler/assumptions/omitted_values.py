"""Omitted keys whose usual default a problem's author may not mean."""

from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_LIGHT_ROD_FRACTION = 0.5  # any other mass shows whether an answer depends on it


def choose_rod_mass(builder: ModelBuilder, name: str, mass: float) -> float:
    """Return `mass` (kg) of the rod `name`, or another value in the check of an omitted mass."""
    is_ambiguous = (
        mass
        and not _has_stated_mass(builder.parts[name])
        and any(
            part.is_body and part.reference_part_name == name and _has_stated_mass(part)
            for part in builder.parts.values()
        )
    )
    ambiguity = Ambiguity(
        f"{name}.mass",
        f"{name} has a mass of {mass:g} kg.",
        f"Give {name} its mass, or 0 if it is light.",
    )
    is_light = is_ambiguous and builder.dimensions.is_alternative_selected(ambiguity)
    return mass * _LIGHT_ROD_FRACTION if is_light else mass


def _has_stated_mass(part: Part) -> bool:
    return part.is_field_set("mass") or part.is_field_set("weight")


def choose_launch_heading(builder: ModelBuilder, name: str) -> complex:
    """Return the direction of a launch from a planet's top, for the body `name` with no `direction`."""
    ambiguity = Ambiguity(
        f"{name}.direction",
        f"{name} is launched level with the ground.",
        f'Give {name} direction = 0 for a level launch, or direction = "up".',
    )
    return 1j if builder.dimensions.is_alternative_selected(ambiguity) else 1 + 0j
