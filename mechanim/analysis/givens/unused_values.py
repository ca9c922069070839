"""Detection of typed values that a problem's statement omits and that its answers do not depend on."""

import copy
import re
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any
from weakref import WeakKeyDictionary

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim_physics import InputError
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.problems.sensitivity_check import is_sensitive
from mechanim_physics.problems.solver import solve_nearby_problem

PLACEHOLDER_PATTERN = re.compile(r"\{([A-Za-z][\w.]*)(?::[^{}]*)?\}")
_PERTURBATION_FACTOR = 1.02
# The answer to such a question can depend on a threshold that no numeric result depends on.
_YES_NO_PATTERN = re.compile(r"\b(Does|Do|Will|Would|Is|Are|Can|whether|if)\b")
_dependence_cache: WeakKeyDictionary[Evaluator, dict[str, bool]] = WeakKeyDictionary()


def is_unused_value(variant: SolvedVariant, key: str) -> bool:
    """Return whether the statement quotes other values but not that of `key`, and no answer depends on it."""
    clip, entry = variant.clip, variant.entries.get(key)
    statement = clip.labels[STATEMENT_LABEL]
    quoted_names = PLACEHOLDER_PATTERN.findall(statement)
    if not (quoted_names and entry and isinstance(entry.value, float) and entry.value):
        return False
    questions = " ".join([statement, *(pause.text for pause in variant.clip.playback.pauses)])
    if (
        key in statement
        or entry.raw_value is None
        or has_unknown_or_formula([entry.raw_value])
        or clip.solution_steps
        or variant.variant_index is not None
        or re.search(r"\d", PLACEHOLDER_PATTERN.sub("", statement))  # a literal number could be this value
        or _YES_NO_PATTERN.search(questions)
    ):
        return False
    return not may_depend_on_key(variant, key)


def may_depend_on_key(variant: SolvedVariant, key: str) -> bool:
    """Return False if the clip asks for values, and a run with another value of `key` gives the same ones."""
    results = _dependence_cache.setdefault(variant.solution.evaluator, {})
    if key not in results:
        results[key] = _is_any_answer_sensitive(variant, key)
    return results[key]


def _is_any_answer_sensitive(variant: SolvedVariant, key: str) -> bool:
    problem, solution, entry = variant.clip.problem, variant.solution, variant.entries[key]
    if not solution.requested_results:
        return True
    formulas = [
        *map(problem.parse_formula, solution.requested_results),
        *(formula for asked_formulas in variant.clip.asked_formulas for formula in asked_formulas.values()),
    ]
    physics: Any = copy.deepcopy(dict(problem.physics))
    with suppress(InputError, LookupError):  # the path of a normalized key can differ from the typed one
        reduce(getitem, entry.path[:-1], physics)[entry.path[-1]] = _PERTURBATION_FACTOR * entry.value
        evaluator = solve_nearby_problem(problem.with_values(physics, problem.given), solution).evaluator
        return any(
            is_sensitive(solution.evaluator, lambda: evaluator, formula.expression) for formula in formulas
        )
    return True
