"""The conditions that a textbook states in words, such as "Starts from rest" and "Frictionless"."""

import re
from collections.abc import Iterator

import numpy as np

from mechanim.analysis.givens.given import Given, build_phrase_given
from mechanim.analysis.givens.planets import (
    iterate_orbit_radius_givens,
    iterate_planet_mass_givens,
    iterate_planet_radius_givens,
)
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import normalize_name

_MAX_NAMED_BODY_COUNT = 2
_KINEMATIC_UNITS = ("", "s", "m", "m/s", "m/s²", "rad", "rad/s", "1/s", "Hz")
# The names of an applied force that wheels exert through static friction.
_TRACTION_PATTERN = re.compile("engine|motor|driv|traction", re.IGNORECASE)
_TOLERANCE = 1e-6  # of g, or of a unit vector
_REST_TOLERANCE = 1e-12  # of the peak speed; a smaller speed is round-off


def iterate_stated_conditions(variant: SolvedVariant) -> Iterator[Given]:
    """Yield the conditions on which the finds or the unknowns of a mechanism depend."""
    problem = variant.clip.problem
    parameters = variant.solution.evaluator.parameters
    if not (isinstance(parameters, DynamicTable) and (problem.finds or problem.unknowns)):
        return
    prescribed_names = {name for name, part in parameters.parts.items() if part.has_prescribed_motion}
    carried_names = {name for name, part in parameters.parts.items() if part.carrier_name}
    yield from _iterate_rest_givens(variant, carried_names)
    driven_names = {name for name in carried_names if parameters.parts[name].carrier_name in prescribed_names}
    yield from _iterate_shape_givens(
        variant, prescribed_names | driven_names if _has_kinematic_finds(variant) else prescribed_names
    )
    if _is_frictionless(variant, prescribed_names | carried_names):
        yield build_phrase_given(variant, "Frictionless", "frictionless")
    yield from iterate_planet_mass_givens(variant)
    yield from (given for _, given in iterate_planet_radius_givens(variant))
    yield from iterate_orbit_radius_givens(variant)


def build_body_given(variant: SolvedVariant, phrase: str, body_name: str) -> Given:
    """Return `phrase`, after `body_name` unless the phrase contains that name."""
    given = build_phrase_given(variant, phrase, f"{body_name}: {phrase}")
    name = re.sub(r"(?<=[^\d ])(?=\d+$)", " ", body_name.replace("_", " "))
    if name.lower() in phrase.lower().split():
        return given
    caption, text = given.symbol.caption, given.symbol.caption.text
    if variant.clip.translator.language == "english":
        text = text[:1].lower() + text[1:]
    caption = caption.with_text(f"{name[:1].upper()}{name[1:]}: {text}")
    return given._replace(symbol=given.symbol._replace(caption=caption))


def _iterate_rest_givens(variant: SolvedVariant, carried_names: set[str]) -> Iterator[Given]:
    """Yield which bodies are at rest at first and move later, if a find refers to a later time."""
    trajectory, problem = variant.solution.trajectory, variant.clip.problem
    has_later_find = any(
        variable.moment != "initial"
        if isinstance(variable, MomentQuantityRef)
        else isinstance(variable, ResultRef) and variable.name.endswith(("time", "speed"))
        for variable in problem.dependencies
    )
    speeds, spins = np.linalg.norm(trajectory.velocities, axis=2), np.abs(trajectory.spins)
    is_moving = (speeds > _REST_TOLERANCE * speeds.max()) | (spins > _REST_TOLERANCE * spins.max())
    indices = [
        index
        for index, body in enumerate(trajectory.bodies)
        if is_moving[:, index].any()
        and not (body.is_auxiliary or body.is_gravity_source or body.name in carried_names)
    ]
    resting_indices = [index for index in indices if not is_moving[0, index]]
    # A formula for the position or the speed states the initial velocity itself.
    has_formula = any(
        entry.path[-1] in ("x", "y", "speed", "spin", "turned")
        and entry.raw_value is not None
        and not isinstance(entry.value, float)
        for entry in variant.entries.values()
    )
    if has_formula or not (has_later_find and resting_indices):
        return
    has_impulse = trajectory.impulses.times.size > 0
    if resting_indices == indices:
        is_impulsive = has_impulse and trajectory.impulses.times[0] == 0
        yield build_phrase_given(variant, "Initially at rest" if is_impulsive else "Starts from rest", "rest")
    elif len(resting_indices) <= _MAX_NAMED_BODY_COUNT:
        tied_indices = trajectory.forces.bodies[trajectory.forces.kinds == "tension"]
        for index in sorted(set(resting_indices) - set(tied_indices.tolist())):  # a hanging target is at rest
            phrase = "Initially at rest" if has_impulse else "Starts from rest"
            yield build_body_given(variant, phrase, trajectory.bodies[index].name)


def _iterate_shape_givens(variant: SolvedVariant, prescribed_names: set[str]) -> Iterator[Given]:
    """Yield the mass distribution of each body whose rotation follows from its moment of inertia."""
    trajectory = variant.solution.trajectory
    bodies = [body for body in trajectory.bodies if body.mass or body.inertia]
    for index, body in enumerate(trajectory.bodies):
        part = variant.visuals.parts.get(body.name)
        if not (part and part.inertia_phrase) or variant.is_static or body.name in prescribed_names:
            continue
        if not body.mass:
            yield build_phrase_given(variant, part.inertia_phrase, "massless")._replace(is_minor=True)
        elif trajectory.spins[:, index].any() and not _is_kinematic(variant):
            is_unambiguous = len(bodies) == 1
            yield (
                build_phrase_given(variant, part.inertia_phrase, f"{normalize_name(body.name)}.shape")
                if is_unambiguous
                else build_body_given(variant, part.inertia_phrase, body.name)
            )


def _has_kinematic_finds(variant: SolvedVariant) -> bool:
    return all(formula.unit in _KINEMATIC_UNITS for formula in variant.clip.problem.finds.values())


def _is_kinematic(variant: SolvedVariant) -> bool:
    """Return whether every spin is constant and every find is kinematic, so that no inertia matters."""
    trajectory = variant.solution.trajectory
    return (
        np.allclose(trajectory.spins, trajectory.spins[0], _TOLERANCE, 0)
        and not (variant.clip.problem.unknowns or trajectory.impulses.times.size)
        and _has_kinematic_finds(variant)
    )


def _is_frictionless(variant: SolvedVariant, excluded_names: set[str]) -> bool:
    """Return whether a body accelerates along a surface or rests on a slope, and nothing resists that."""
    trajectory = variant.solution.trajectory
    forces = trajectory.forces
    has_friction_key = any(
        "friction" in key and entry.raw_value is not None and entry.value != 0
        for key, entry in variant.entries.items()
    )
    is_friction = np.isin(forces.kinds, ("static_friction", "kinetic_friction"))
    powers = (forces.vectors * trajectory.velocities[:, forces.bodies]).sum(axis=2)
    has_resistance = (powers[:, forces.kinds == "applied"] < 0).any() or trajectory.lost_energy.any()
    if has_friction_key or has_resistance or forces.vectors[:, is_friction].any() or not trajectory.gravity:
        return False
    accelerations = trajectory.accelerations @ (1, 1j, 0)
    is_traction = np.array([bool(_TRACTION_PATTERN.search(name)) for name in forces.sources], dtype=bool)
    driven_indices = forces.bodies[is_traction & (forces.kinds == "applied")]
    excluded_names = excluded_names | {trajectory.bodies[index].name for index in driven_indices}
    for column in np.flatnonzero(forces.kinds == "normal"):
        index = forces.bodies[column]
        if trajectory.bodies[index].name in excluded_names or trajectory.bodies[index].is_lever:
            continue
        normals = np.sign(forces.vectors[:, column] @ (1, 1j, 0))
        tangential = (accelerations[:, index] * normals.conjugate()).imag / trajectory.gravity
        if max(np.abs(tangential).max(), np.abs(normals.real).max()) > _TOLERANCE:
            return True
    return False
