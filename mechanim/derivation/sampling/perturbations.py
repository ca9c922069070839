"""The choice of perturbed inputs that keep a problem's motion, and the simulation of each choice."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.sampling.inputs import ProblemInput, perturb_problem
from mechanim_physics import InputError
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import ProblemSolution, solve_nearby_problem
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.trajectory.array_types import Array

# The largest relative change of an input, in each attempt. A smaller one is less likely to change the events.
_PERTURBATION_SIZES = (0.03, 0.03, 0.03, 0.03, 0.01, 0.01, 0.01, 0.003, 0.003, 0.003, 0.003, 0.003)
_INDEPENDENT_ATTEMPT_COUNT = 4  # after which a starting position varies with its body's speed
_DURATION_MARGIN = 1.5  # of a perturbed run's time limit, over the duration of the file's own run


def generate_factors(variant: SolvedVariant, inputs: Sequence[ProblemInput]) -> Iterator[Array]:
    """Yield the factor of each of `inputs`, for each attempt."""
    generator = np.random.default_rng(1)  # so that a derivation is repeatable
    is_perturbed = np.array(
        [entry.is_perturbed and not _is_repeated(variant, entry) for entry in inputs], bool
    )
    leaders = [_find_leader(variant, inputs, index) for index in range(len(inputs))]
    friction_pairs = list(_iterate_friction_pairs(variant, inputs))
    for attempt, size in enumerate(_PERTURBATION_SIZES):
        changes = generator.uniform(0.3, 1, len(inputs)) * generator.choice([-1, 1], len(inputs))
        factors = 1 + size * changes * is_perturbed
        for kinetic, static in friction_pairs:  # the solver refuses μ_k > μ_s
            if inputs[kinetic].value * factors[kinetic] > inputs[static].value * factors[static]:
                factors[[kinetic, static]] = factors[[static, kinetic]]
        yield factors if attempt < _INDEPENDENT_ATTEMPT_COUNT else factors[leaders]


def _iterate_friction_pairs(
    variant: SolvedVariant, inputs: Sequence[ProblemInput]
) -> Iterator[tuple[int, int]]:
    """Yield the indices in `inputs` of each part's kinetic and static coefficient."""
    given_indices = {entry.formula_text: index for index, entry in enumerate(inputs) if entry.is_given}
    indices = {
        name: given_indices.get(extract_formula_text(str(entry.raw_value)).strip())
        for name, entry in variant.entries.items()
        if name.endswith("friction")
    } | {slot.name: index for index, entry in enumerate(inputs) for slot in entry.slots}
    for name, static in indices.items():
        kinetic = indices.get(name.removesuffix("static_friction") + "friction")
        if static is not None and kinetic is not None:
            yield kinetic, static


def _is_repeated(variant: SolvedVariant, entry: ProblemInput) -> bool:
    """Return whether a key's formula has the typed number `entry` too, as cos(π t / 4 s) has a duration."""
    if entry.is_given or not entry.unit:
        return False
    pattern = rf"(?<![\w.])(\d+\.?\d*) ?{re.escape(entry.unit)}(?![\w/^])"
    formulas = (str(key.raw_value) for key in variant.entries.values() if is_formula(key.raw_value))
    return any(float(number) == entry.value for text in formulas for number in re.findall(pattern, text))


def _find_leader(variant: SolvedVariant, inputs: Sequence[ProblemInput], index: int) -> int:
    """Return the index of the speed of the body whose position is `inputs[index]`, or else `index`.

    Particles that are aimed at the origin from two sides then still meet there.
    """
    for slot in inputs[index].slots if variant.lab_trajectory.first("impact") else ():
        speed = slot.name.endswith(".position") and variant.entries.get(
            slot.name.replace(".position", ".speed")
        )
        for other, entry in enumerate(inputs):
            if (
                speed
                and entry.unit == "m/s"
                and isinstance(speed.value, float)
                and math.isclose(entry.value, speed.value)
            ):
                return other
    return index


def _is_initial_only(problem: Problem) -> bool:
    """Return whether `problem` is a mechanism whose answers use only the moment `initial`."""
    return problem.system.name == "mechanism" and all(
        isinstance(reference, MomentQuantityRef) and reference.moment == "initial"
        for reference in problem.dependencies
    )


def solve_perturbed_problem(
    variant: SolvedVariant,
    inputs: Sequence[ProblemInput],
    factors: Array,
    references: Sequence[MomentQuantityRef],
) -> ProblemSolution:
    """Raise InputError if the problem has no solution with `inputs` multiplied by `factors`."""
    problem = perturb_problem(variant, inputs, factors)
    if problem.end_moment is None and "duration" not in problem.physics and _is_initial_only(problem):
        physics = {**problem.physics, "duration": variant.solution.trajectory.duration}
        problem = problem.with_values(physics, problem.given)
    # A turn counts as a rest only in a run with no duration.
    if problem.end_moment is None or "duration" in problem.physics or variant.solution.is_turn_renamed:
        return solve_nearby_problem(problem, variant.solution, references)
    # A time limit saves the search for a default duration, which can cost far more than the run.
    time_limit = _DURATION_MARGIN * variant.solution.trajectory.duration
    problem = problem.with_values({**problem.physics, "duration": time_limit}, problem.given)
    solution = solve_nearby_problem(problem, variant.solution, references)
    if math.isclose(solution.trajectory.duration, time_limit):
        raise InputError.at("physics.until", f"this is not reached within {time_limit:g} s.")
    return solution
