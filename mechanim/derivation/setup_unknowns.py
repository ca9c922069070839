"""Detection of an unknown key that the file needs for its run, but that the problem does not ask for."""

import math
from collections.abc import Sequence
from contextlib import suppress

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.algebra.elimination import Line
from mechanim.derivation.sampling.variables import VariablePool
from mechanim.derivation.typesetting import is_omitted_input
from mechanim_physics import InputError
from mechanim_physics.numerics.work import WorkLimitError
from mechanim_physics.problems.solver import ProblemSolution, solve_with_unknowns

_TRIAL_FACTOR = 1.01


def is_setup_unknown(solution: ProblemSolution, name: str) -> bool:
    """Return whether a find varies with the unknown key `name`, which the file then needs even if unasked."""
    problem = solution.problem
    values = tuple(
        value * (_TRIAL_FACTOR if unknown.name == name else 1)
        for unknown, value in zip(problem.unknowns, solution.unknown_values, strict=True)
    )
    with suppress(InputError, WorkLimitError):
        evaluators = solution.evaluator, solve_with_unknowns(problem, values).evaluator
        pairs = (
            [run.evaluate_scalar(find.expression) for run in evaluators] for find in problem.finds.values()
        )
        return not all(math.isclose(first, second, rel_tol=1e-6) for first, second in pairs)
    return False


def has_new_input(
    variant: SolvedVariant, pool: VariablePool, earlier_lines: Sequence[object], later_lines: Sequence[object]
) -> bool:
    """Return whether only `later_lines` use some stated value, which shows that their result is asked for."""
    earlier, later = (
        set().union(*(line.symbols for line in lines if isinstance(line, Line)))
        for lines in (earlier_lines, later_lines)
    )
    return any(
        variable.formula_text and variable.latex != "g" and not is_omitted_input(variant, variable)
        for variable in (pool.variables[symbol] for symbol in later - earlier)
    )
