"""The symbols of a derivation, each with its value in every run."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from mechanim.derivation.evaluation import RELATIVE_TOLERANCE
from mechanim.derivation.result import Phrase
from mechanim_physics.expressions.dimensions import parse_unit_dimension
from mechanim_physics.trajectory.array_types import Array


@cache
def get_dimension(unit: str) -> tuple[float, ...]:
    return tuple(np.round(parse_unit_dimension(unit)[1], 6).tolist())


def is_equal(first: Any, second: Any, scale: Any = 0.0) -> bool:
    """Return whether two values agree in every run, relative to their size or to `scale`."""
    return bool(np.all(np.abs(first - second) <= RELATIVE_TOLERANCE * np.maximum(np.abs(second), scale)))


class Usage(NamedTuple):
    """A quantity of the motion that a variable stands for."""

    quantity: str  # as in `SymbolMeaning`
    body: int | None = None
    nodes: tuple[tuple[int, bool], ...] = ()  # one `Node`, or the two ends of an interval
    force: tuple[int, str, str, int] | None = None  # a `ForceLabel`


@dataclass(eq=False)
class Variable:
    symbol: sympy.Symbol
    latex: str  # preferred; a variable that is not an input gets subscripts if it would be ambiguous
    unit: str
    values: Array  # (run,), in SI units and radians
    formula_text: str = ""  # in the grammar of clip files, for an input; "" for anything to be derived
    axis: str = ""  # the subscript of a component
    body_subscript: str = ""
    time_index: int | None = None  # of the breakpoint to which it belongs
    is_literal: bool = False  # whether it is a number within a formula, and so is printed as one
    is_independent: bool = False  # whether it is the t or the x of a formula, which has no one value
    is_interval: bool = False  # whether it is a change between two breakpoints, the later at `time_index`
    is_radius: bool = False  # whether a body moves on a circle of this radius
    extra_digit_count: int = 0  # beyond the four that are printed, for a term of a small difference
    description: Phrase | None = None  # which defines the placeholder {symbol} after its first equation
    scopes: set[Hashable] = field(default_factory=set)  # an equal quantity in one of these is this variable
    usages: list[Usage] = field(default_factory=list)


class VariablePool:
    """All variables. Equal quantities of a common scope are one variable, as a rope's two pulls are one T."""

    def __init__(self) -> None:
        self.variables: dict[sympy.Symbol, Variable] = {}
        self.values: dict[sympy.Symbol, Array] = {}

    def add_variable(self, latex: str, unit: str, values: Array, **options: Any) -> sympy.Symbol:
        # The index orders terms by their first use.
        symbol = sympy.Symbol(
            f"x{len(self.variables):03}", real=True, positive=bool((values > 0).all()) or None
        )
        self.variables[symbol] = Variable(symbol, latex, unit, values, **options)
        self.values[symbol] = values
        return symbol

    def get_variable(
        self, latex: str, unit: str, values: Array, scopes: Iterable[Hashable], **options: Any
    ) -> sympy.Symbol:
        """Return the variable with these `values` in one of `scopes`, which is added if there is none."""
        scope_set = set(scopes)
        for variable in self.variables.values():
            if variable.unit == unit and variable.scopes & scope_set and is_equal(variable.values, values):
                variable.scopes |= scope_set
                if variable.body_subscript != options.get("body_subscript", ""):
                    variable.body_subscript = ""
                if variable.description != options.get("description"):
                    variable.description = None
                return variable.symbol
        return self.add_variable(latex, unit, values, scopes=scope_set, **options)

    def record_usage(self, expression: sympy.Expr, usage: Usage) -> sympy.Expr:
        """Return `expression`. If it is a variable up to its sign, add `usage` to that variable."""
        variable = self.variables.get(expression) or self.variables.get(-expression)
        if variable and usage not in variable.usages:
            variable.usages.append(usage)
        return expression

    def list_unknowns(self, *expressions: sympy.Expr) -> list[sympy.Symbol]:
        """Return the symbols in `expressions` that are not inputs, in the order of their creation."""
        symbols = set().union(*(expression.free_symbols for expression in expressions))
        return sorted((symbol for symbol in symbols if not self.variables[symbol].formula_text), key=str)
