"""Numerical evaluation of SymPy expressions, which is far quicker than `lambdify` for a single use."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy

from mechanim.derivation.result import DerivationError
from mechanim_physics.expressions.parser import SyntaxNode

RELATIVE_TOLERANCE = 2e-6  # of an equation's residual to its terms; far below a perturbation
FUNCTION_NAMES = {
    **{getattr(sympy, name): name for name in ("sin", "cos", "tan", "asin", "acos", "atan", "exp")},
    sympy.log: "ln",
}
_TREE_OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "power", "ln": "log"}

type Values = Mapping[sympy.Symbol, Any]  # each is an array with one entry for each run


def evaluate_expression(expression: sympy.Expr, values: Values) -> Any:
    with np.errstate(all="ignore"):
        return _evaluate(expression, values)


def _evaluate(expression: sympy.Expr, values: Values) -> Any:
    if expression.is_Symbol:
        return values[expression]
    if expression.is_Number or expression.is_NumberSymbol:
        return float(expression)
    operands = [_evaluate(operand, values) for operand in expression.args]
    if expression.is_Add:
        return sum(operands)
    if expression.is_Mul:
        return reduce(np.multiply, operands)
    if expression.is_Pow:
        return np.power(*operands)
    if expression.func not in FUNCTION_NAMES:
        raise DerivationError(f"{expression} has no real value.")
    return getattr(np, FUNCTION_NAMES[expression.func].replace("ln", "log"))(*operands)


def evaluate_first(expression: sympy.Expr, values: Values) -> float:
    """Return the value in the first run, which has the file's own givens."""
    return float(np.ravel(evaluate_expression(expression, values))[0])


def is_satisfied(left: sympy.Expr, right: sympy.Expr, values: Values) -> bool:
    """Return whether `left` equals `right` in every run, relative to the size of their terms."""
    residuals = evaluate_expression(left, values) - evaluate_expression(right, values)
    return is_negligible(residuals, left, right, values)


def evaluate_tree(tree: SyntaxNode, values: Mapping[str, Any]) -> Any:
    """Return the value of a printed `tree`. `values` is keyed by the text of each leaf that is a name."""
    if not tree.operands:
        return float(tree.text) if tree.kind == "number" else values[tree.text]
    operands = [evaluate_tree(operand, values) for operand in tree.operands]
    with np.errstate(all="ignore"):
        return getattr(np, _TREE_OPERATIONS.get(tree.text, tree.text))(*operands)


def is_negligible(residuals: Any, left: sympy.Expr, right: sympy.Expr, values: Values) -> bool:
    """Return whether `residuals` is a rounding error, relative to the terms of `left` and `right`."""
    scales = _sum_magnitudes(left, values) + _sum_magnitudes(right, values)
    return bool(np.all(np.isfinite(residuals) & (np.abs(residuals) <= RELATIVE_TOLERANCE * scales)))


def _sum_magnitudes(expression: sympy.Expr, values: Values) -> Any:
    if expression.is_Add or expression.is_Mul:
        magnitudes = [_sum_magnitudes(operand, values) for operand in expression.args]
        return sum(magnitudes) if expression.is_Add else math.prod(magnitudes)
    return np.abs(evaluate_expression(expression, values))
