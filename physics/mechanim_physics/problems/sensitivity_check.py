"""Detection of answers that depend on a value that the solver assumed.

The check compares the run with a second run in which the assumed values are perturbed, and with a run
for the alternative reading of each ambiguity.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.tree import Expression, collect_variables, evaluate_expression
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef

_MAX_TESTED_ASSUMPTIONS = 12  # perturbed individually, to identify the one that matters


class RequestedValue(NamedTuple):
    """An expression that must not depend on an assumption, with the key at which to report an error."""

    key: str
    expression: Expression
    tolerance: float = 0.0  # absolute, in SI units


def find_sensitive_results(
    evaluator: Evaluator, requests: Sequence[RequestedValue], simulate_perturbed: Callable[[str], Evaluator]
) -> list[str]:
    """Return the names of the results that depend on an assumption.

    Raise InputError if any of `requests` does.

    `simulate_perturbed` takes the key of the assumption to perturb, or "*" for all.
    """
    requests = [
        request
        for request in requests
        if any(
            isinstance(variable, MomentQuantityRef | ResultRef)
            for variable in collect_variables(request.expression)
        )
    ]
    get_perturbed_run = cache(partial(_try_perturbed_run, simulate_perturbed))
    trajectory = evaluator.trajectory

    def depends_on_size(expression: Expression, tolerance: float = 0.0) -> bool:
        return bool(trajectory.assumptions) and is_sensitive(
            evaluator, partial(get_perturbed_run, "*"), expression, tolerance
        )

    def find_ambiguity_message(expression: Expression, tolerance: float = 0.0) -> str:
        # A reading in which `expression` has no value is not the one that the file means.
        for name, message in trajectory.ambiguities.items():
            if is_sensitive(
                evaluator, partial(get_perturbed_run, name), expression, tolerance, is_failure_sensitive=False
            ):
                return message
        return ""

    for key, expression, tolerance in requests:
        if message := find_ambiguity_message(expression, tolerance):
            raise InputError.at(key, message)
        if depends_on_size(expression, tolerance):
            assumptions = trajectory.assumptions
            for name in list(assumptions)[:_MAX_TESTED_ASSUMPTIONS]:
                if len(assumptions) == 1 or is_sensitive(
                    evaluator, partial(get_perturbed_run, name), expression, tolerance
                ):
                    raise InputError.at(key, assumptions[name])
            raise InputError.at(
                key,
                "this depends on the size at which the bodies are drawn. "
                "Ask for a change, such as a displacement.",
            )
    return [
        name
        for name in trajectory.results
        if depends_on_size(ResultRef(name)) or find_ambiguity_message(ResultRef(name))
    ]


def _try_perturbed_run(simulate_perturbed: Callable[[str], Evaluator], name: str) -> Evaluator | None:
    with suppress(InputError):
        return simulate_perturbed(name)
    return None


def is_sensitive(
    evaluator: Evaluator,
    get_perturbed_run: Callable[[], Evaluator | None],
    expression: Expression,
    tolerance: float = 0.0,
    is_failure_sensitive: bool = True,
) -> bool:
    """Return whether `expression` differs in the perturbed run, or `is_failure_sensitive` if that fails."""
    try:
        value = evaluator.evaluate_scalar(expression)
    except InputError:  # the caller reports this error when it evaluates `expression`
        return False
    perturbed = get_perturbed_run()
    if perturbed is None:
        return is_failure_sensitive
    with suppress(InputError):
        return abs(perturbed.evaluate_scalar(expression) - value) > tolerance + 1e-6 * abs(
            value
        ) + estimate_rounding_error(evaluator, expression)
    return is_failure_sensitive


def estimate_rounding_error(evaluator: Evaluator, expression: Expression) -> float:
    """Return the absolute error of `expression` in SI units, for a relative error of 1e-8 per variable."""
    values = {variable: evaluator.evaluate_scalar(variable) for variable in collect_variables(expression)}
    value = float(evaluate_expression(expression, values.__getitem__))
    total = 0.0
    for variable, variable_value in values.items():
        magnitude = evaluator.estimate_magnitude(variable) if isinstance(variable, MomentQuantityRef) else 0.0
        perturbed_values = values | {variable: variable_value + 1e-8 * max(abs(variable_value), magnitude)}
        total += abs(float(evaluate_expression(expression, perturbed_values.__getitem__)) - value)
    return total if total == total else 0.0
