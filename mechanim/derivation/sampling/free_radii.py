"""A symbol for the radius of a turning body, which the file leaves out because it cancels in the answers."""

import math
from copy import deepcopy
from dataclasses import replace

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.result import DerivationError
from mechanim_physics import InputError
from mechanim_physics.problems.solver import solve_nearby_problem
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import set_value_at_path


def find_free_radii(variant: SolvedVariant) -> dict[str, float]:
    """Return a value in m, which is near the solver's own, for each omitted radius that the motion uses."""
    bodies = [body for body in variant.lab_trajectory.bodies if body.mass and body.inertia]
    # The factor keeps two radii from being equal, which would give them one symbol.
    radii = {
        f"{normalize_name(body.name)}.radius": math.sqrt(2 * body.inertia / body.mass) * 0.93**index
        for index, body in enumerate(bodies)
        if not body.is_lever
    }
    entries = variant.entries
    return {key: radius for key, radius in radii.items() if key in entries and entries[key].value is None}


def solve_with_radii(variant: SolvedVariant, radii: dict[str, float]) -> SolvedVariant:
    """Return `variant` as it would be if its file stated `radii`."""
    problem = variant.clip.problem
    physics = deepcopy(problem.physics)
    for key, radius in radii.items():
        set_value_at_path(physics, variant.entries[key].path, radius)
    try:
        problem = problem.with_values(physics, problem.given)
        solution = solve_nearby_problem(problem, variant.solution)
    except InputError as error:
        raise DerivationError(f"the radii {radii} do not fit the problem: {error}") from None
    return SolvedVariant(replace(variant.clip, problem=problem), solution, variant.variant_index)
