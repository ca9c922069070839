"""The givens that a planet's preset implies, and the radius of an orbit that is given by its altitude."""

from collections.abc import Iterator

import numpy as np

from mechanim.analysis.givens.given import Given
from mechanim.analysis.labels import build_key_value_caption
from mechanim.analysis.notation.file_names import format_spoken_name, format_word_subscript
from mechanim.analysis.notation.symbols import Symbol, add_subscript, with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim_physics import Trajectory
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.field_types import normalize_name

_MAX_ECCENTRICITY = 1e-6


def find_circular_satellite(trajectory: Trajectory) -> int | None:
    """Return the index of the only satellite of a fixed planet if its orbit is circular, or else None."""
    is_moving = trajectory.velocities.any(axis=(0, 2))
    if (
        len(is_moving) != 2
        or is_moving.sum() != 1
        or not trajectory.bodies[is_moving.argmin()].is_gravity_source
    ):
        return None
    return int(is_moving.argmax()) if _has_constant_separation(trajectory) else None


def _has_constant_separation(trajectory: Trajectory) -> bool:
    distances = np.linalg.norm(trajectory.positions[:, 1] - trajectory.positions[:, 0], axis=1)
    return bool(np.ptp(distances) < _MAX_ECCENTRICITY * distances[0])


def is_circular_orbit_given(variant: SolvedVariant) -> bool:
    """Return whether the orbit is circular by default, so that its shape is data and not a result."""
    trajectory = variant.lab_trajectory
    # The circles of a binary locate its center of mass, so they are data only if that is marked.
    is_marked_binary = (
        variant.clip.show.center_of_mass
        and len(trajectory.bodies) == 2
        and _has_constant_separation(trajectory)
    )
    return (is_marked_binary or find_circular_satellite(trajectory) is not None) and not any(
        entry.path[-1] in ("speed", "velocity") and entry.raw_value is not None
        for entry in variant.entries.values()
    )


def iterate_planet_mass_givens(variant: SolvedVariant) -> Iterator[Given]:
    """Yield the mass of each preset planet."""
    for index, body in enumerate(variant.lab_trajectory.bodies):
        if body.is_gravity_source and (mass := _build_preset_given(variant, index, "mass", "M")):
            yield mass


def iterate_orbit_radius_givens(variant: SolvedVariant) -> Iterator[Given]:
    """Yield r = R + h for a circular orbit whose altitude the file gives."""
    radii = [given for _, given in iterate_planet_radius_givens(variant)]
    if (index := find_circular_satellite(variant.lab_trajectory)) is None:
        return
    satellite, planet = (normalize_name(variant.lab_trajectory.bodies[i].name) for i in (index, 1 - index))
    radius = radii[0].symbol if radii else variant.notation.find_key_symbol(f"{planet}.radius")
    altitude = variant.notation.find_key_symbol(f"{satellite}.altitude")
    caption = with_latex(variant.format_template("show.givens", ""), "r")
    if radius and altitude and _has_typed_altitude(variant) and not variant.notation.is_used(caption):
        value = caption.with_text(" = ").with_suffix(radius.caption, " + ", altitude.caption)
        symbol = Symbol(caption, "", format_spoken_name("radius", "orbit"))
        yield Given(symbol, value, frozenset(["orbit radius"]), is_minor=True)


def iterate_planet_radius_givens(variant: SolvedVariant) -> Iterator[tuple[int, Given]]:
    """Yield the body index and the radius of a single preset planet, if the problem has an altitude."""
    has_asked_altitude = any(
        isinstance(variable, MomentQuantityRef) and variable.reference.name == "altitude"
        for variable in variant.clip.problem.dependencies
    )
    planets = [index for index, body in enumerate(variant.lab_trajectory.bodies) if body.is_gravity_source]
    if (
        len(planets) == 1
        and (has_asked_altitude or _has_typed_altitude(variant))
        and (given := _build_preset_given(variant, planets[0], "radius", "R"))
    ):
        yield planets[0], given


def get_planet_mass_symbol(variant: SolvedVariant, index: int) -> Caption:
    """Return the symbol of the mass of the planet at `index`, as the list of givens has it."""
    given = _build_preset_given(variant, index, "mass", "M")
    key = f"{normalize_name(variant.lab_trajectory.bodies[index].name)}.mass"
    is_typed = variant.entries[key].raw_value is not None
    symbol = given.symbol if given else variant.notation.find_key_symbol(key) if is_typed else None
    return symbol.caption if symbol else with_latex(variant.format_template("show.givens", ""), "M")


def _has_typed_altitude(variant: SolvedVariant) -> bool:
    return any(
        entry.path[-1] == "altitude" and entry.raw_value is not None for entry in variant.entries.values()
    )


def _build_preset_given(variant: SolvedVariant, index: int, field_name: str, latex: str) -> Given | None:
    """Return `field_name` of the planet at `index`, or None unless a preset supplies it to a problem."""
    name, problem = variant.lab_trajectory.bodies[index].name, variant.clip.problem
    key = f"{normalize_name(name)}.{field_name}"
    entry, caption = variant.entries[key], with_latex(variant.format_template("show.givens", ""), latex)
    caption = add_subscript(caption, format_word_subscript(name[0]) or "p")
    is_implied = entry.value and entry.raw_value is None
    if not (is_implied and (problem.finds or problem.unknowns)) or variant.notation.is_used(caption):
        return None
    value = build_key_value_caption(variant.clip, variant.solution, key)
    return Given(Symbol(caption, "", format_spoken_name(field_name, name)), value, frozenset([key]))
