"""Detection of the unknowns that are magnitudes, for which the search tries non-negative values first."""

from collections.abc import Sequence
from dataclasses import replace

from mechanim_physics.expressions.tree import (
    Expression,
    FunctionCall,
    differentiate_expression,
    substitute_variables,
)
from mechanim_physics.problems.unknowns import Unknown
from mechanim_physics.problems.variables import UnknownRef
from mechanim_physics.schema.key_paths import KeyPath

_MAGNITUDE_KEYS = ("size", "speed")
_VECTOR_KEYS = ("components", "velocity")
# The sign of these keys is significant, so a range of solutions may continue below 0.
_SIGNED_KEYS = ("spin",)
_SIGNED_KEYS_FOR_EXTREMUM = ("acceleration", "angular_acceleration")


def mark_magnitude(unknown: Unknown, key_expressions: Sequence[tuple[KeyPath, Expression]]) -> Unknown:
    """Return `unknown` with `preferred_minimum` and `is_signed` set, if it determines a magnitude.

    `key_expressions` has the path and the expression of each key that is an unknown or a formula.
    """
    if unknown.minimum >= 0 or unknown.selection_rule == "near" or unknown.is_angle:
        return unknown
    variable = UnknownRef(unknown.name)
    signed_keys = _SIGNED_KEYS + _SIGNED_KEYS_FOR_EXTREMUM * unknown.is_extremum
    for names, is_signed in ((_MAGNITUDE_KEYS, False), (signed_keys, True)):
        zeros = [
            _find_zero(expression, variable) for path, expression in key_expressions if path[-1] in names
        ]
        if bounds := [zero for zero in zeros if zero is not None]:
            return replace(unknown, preferred_minimum=max(bounds), is_signed=is_signed)
    # As in velocity = ["= v * cos(θ)", "= v * sin(θ)"].
    vectors = [
        tuple(path[:-1])
        for path, expression in key_expressions
        if len(path) > 1 and path[-2] in _VECTOR_KEYS and _has_factor(expression, variable)
    ]
    if len(set(vectors)) < len(vectors):
        return replace(unknown, preferred_minimum=0.0, is_signed=False)
    return unknown


def _find_zero(expression: Expression, variable: UnknownRef) -> float | None:
    """Return the value of `variable` at which `expression` is 0, or None.

    Only a multiple of `variable` and an increasing linear function of it are recognized.
    """
    if _has_factor(expression, variable):
        return 0.0
    slope = differentiate_expression(expression, variable)
    intercept = substitute_variables(expression, {variable: 0.0})
    if isinstance(slope, float) and slope > 0 and isinstance(intercept, float):
        return -intercept / slope + 0.0
    return None


def _has_factor(expression: Expression, variable: UnknownRef) -> bool:
    if isinstance(expression, FunctionCall) and expression.function in (
        "*",
        "/",
        "^",
        "sqrt",
        "abs",
        "negative",
    ):
        operands = expression.operands[:1] if expression.function == "^" else expression.operands
        return any(_has_factor(operand, variable) for operand in operands)
    return expression == variable
