"""Expression trees in SI units, with evaluation, compilation and symbolic differentiation."""

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

type Expression = float | Variable | FunctionCall

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "negative": operator.neg,
    "abs": abs,
}
_ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = _OPERATORS | {
    "/": np.divide,
    "^": np.power,
    "ln": np.log,
    **{
        name: getattr(np, name)
        for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "sign")
    },
}
# Several times faster than NumPy on a scalar. They raise an exception where NumPy returns NaN.
_SCALAR_FUNCTIONS: dict[str, Callable[..., Any]] = _OPERATORS | {
    "/": operator.truediv,
    "^": math.pow,
    "ln": math.log,
    "sign": lambda number: (number > 0) - (number < 0),
    **{name: getattr(math, name) for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan")},
}


@dataclass(frozen=True)
class Variable:
    """The base class of the leaves whose values are supplied at evaluation time."""


@dataclass(frozen=True)
class FunctionCall:
    """An operator or a function applied to `operands`."""

    function: str
    operands: tuple[Expression, ...]


def apply_function(function: str, *operands: Expression) -> Expression:
    """Return the expression `function(*operands)`, folded to a float if all operands are constant."""
    if all(isinstance(operand, float) for operand in operands):
        with np.errstate(all="ignore"):
            return float(_ARRAY_FUNCTIONS[function](*operands))
    return FunctionCall(function, operands)


def collect_variables(expression: Expression) -> list[Variable]:
    """Return the distinct variables of `expression`, in order of first appearance."""
    return list(dict.fromkeys(leaf for leaf in iter_leaves(expression) if isinstance(leaf, Variable)))


def iter_leaves(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, FunctionCall):
        for operand in expression.operands:
            yield from iter_leaves(operand)
    else:
        yield expression


def substitute_variables(expression: Expression, values: Mapping[Any, float]) -> Expression:
    """Replace the variables of `expression` that are in `values`, and fold the constants."""
    if isinstance(expression, FunctionCall):
        return apply_function(
            expression.function, *(substitute_variables(operand, values) for operand in expression.operands)
        )
    return values.get(expression, expression) if isinstance(expression, Variable) else expression


def differentiate_expression(expression: Expression, variable: Variable) -> Expression:
    if variable not in collect_variables(expression):
        return 0.0
    if not isinstance(expression, FunctionCall):
        return 1.0
    partials = _compute_partial_derivatives(expression)
    total: Expression = 0.0
    for operand, partial in zip(expression.operands, partials, strict=True):
        if (operand_derivative := differentiate_expression(operand, variable)) != 0.0:
            term = partial if operand_derivative == 1.0 else apply_function("*", partial, operand_derivative)
            total = term if total == 0.0 else apply_function("+", total, term)
    return total


def _compute_partial_derivatives(call: FunctionCall) -> tuple[Expression, ...]:
    """Return the partial derivative of `call` with respect to each of its operands."""
    first, last = call.operands[0], call.operands[-1]
    square = apply_function("*", first, first)
    arcsine_slope = apply_function("^", apply_function("-", 1.0, square), -0.5)
    lower_power = apply_function("-", last, 1.0)
    rules: dict[str, tuple[Expression, ...]] = {
        "+": (1.0, 1.0),
        "-": (1.0, -1.0),
        "*": (last, first),
        "/": (apply_function("/", 1.0, last), apply_function("negative", apply_function("/", call, last))),
        "^": (
            last
            if lower_power == 0.0
            else apply_function("*", last, apply_function("^", first, lower_power)),
            apply_function("*", call, apply_function("ln", first)),
        ),
        "negative": (-1.0,),
        "abs": (apply_function("sign", first),),
        "sign": (0.0,),
        "sqrt": (apply_function("/", 0.5, call),),
        "exp": (call,),
        "ln": (apply_function("/", 1.0, first),),
        "sin": (apply_function("cos", first),),
        "cos": (apply_function("negative", apply_function("sin", first)),),
        "tan": (apply_function("^", apply_function("cos", first), -2.0),),
        "asin": (arcsine_slope,),
        "acos": (apply_function("negative", arcsine_slope),),
        "atan": (apply_function("/", 1.0, apply_function("+", 1.0, square)),),
    }
    return rules[call.function]


def evaluate_expression(expression: Expression, get_value: Callable[[Any], Any]) -> Any:
    """Evaluate `expression`, with a scalar or an array from `get_value` for each variable.

    An undefined result is NaN or infinite.
    """
    variables = collect_variables(expression)
    values = [get_value(variable) for variable in variables]
    with np.errstate(all="ignore"):
        return compile_expression(expression, variables, is_vectorized=True)(values)


def compile_expression(
    expression: Expression, variables: Sequence[Hashable], is_vectorized: bool = False
) -> Callable[[Sequence[Any]], Any]:
    """Return a function that evaluates `expression` from a sequence of values in the order of `variables`.

    The function accepts arrays only if `is_vectorized` is true.
    """
    if isinstance(expression, float):
        return lambda _: expression
    if isinstance(expression, Variable):
        return operator.itemgetter(variables.index(expression))
    function = (_ARRAY_FUNCTIONS if is_vectorized else _SCALAR_FUNCTIONS)[expression.function]
    first, *rest = (compile_expression(operand, variables, is_vectorized) for operand in expression.operands)
    if not rest:
        return lambda values: function(first(values))
    (second,) = rest
    return lambda values: function(first(values), second(values))
