"""The starting equations for one value, with the queries by which a mistake recognizes their terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_first
from mechanim.derivation.mistakes.root_finding import list_determined_symbols
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.sampling.variables import get_dimension
from mechanim_physics.schema.units.catalog import RADIANS
from mechanim_physics.trajectory.array_types import Array


def list_terms(*sides: sympy.Expr) -> list[sympy.Expr]:
    return [term for side in sides for term in sympy.Add.make_args(side) if term != 0]


def list_factors(term: sympy.Expr) -> list[sympy.Expr]:
    return list(sympy.Mul.make_args(term))


def get_coefficient(term: sympy.Expr) -> sympy.Expr:
    """Return the magnitude of the rational factor of `term`."""
    return abs(term.as_coeff_Mul()[0])


def find_projection(term: sympy.Expr) -> sympy.Expr | None:
    """Return the factor of `term` that is a sine or a cosine, or None unless there is exactly one."""
    factors = [factor for factor in list_factors(term) if factor.func in (sympy.sin, sympy.cos)]
    return factors[0] if len(factors) == 1 else None


def list_atoms(equations: Iterable[Equation], *types: type) -> list[sympy.Expr]:
    """Return the distinct subexpressions of `equations` that have one of `types`, in a fixed order."""
    sides = (side for equation in equations for side in (equation.left, equation.right))
    return sorted(set().union(*(side.atoms(*types) for side in sides)), key=str)


def substitute_expressions(equation: Equation, replacements: dict[sympy.Expr, sympy.Expr]) -> Equation:
    left, right = (sympy.sympify(side.xreplace(replacements)) for side in (equation.left, equation.right))
    return equation._replace(left=left, right=right)


@dataclass(frozen=True)
class EquationSystem:
    model: MotionModel
    equations: Sequence[Equation]  # which determine `target`
    target: sympy.Expr  # a symbol or its negative
    candidates: Sequence[Equation]  # all equations that hold
    quantity_name: str  # of `target`, such as "pull_work", or "" if that is not one quantity

    def replace_equation(self, equation: Equation, **sides: sympy.Expr | int) -> list[Equation]:
        """Return the equations, with the `left` or the `right` side of `equation` replaced."""
        changed = equation._replace(**{name: sympy.sympify(side) for name, side in sides.items()})
        return [changed if other is equation else other for other in self.equations]

    def substitute_in(self, equation: Equation, replacements: dict[sympy.Expr, sympy.Expr]) -> list[Equation]:
        changed = substitute_expressions(equation, replacements)
        return self.replace_equation(equation, left=changed.left, right=changed.right)

    def substitute_everywhere(self, replacements: dict[sympy.Expr, sympy.Expr]) -> list[Equation]:
        return [substitute_expressions(equation, replacements) for equation in self.equations]

    def select_equations(self, *principles: str) -> list[Equation]:
        """Return the equations of `principles`, in which "" stands for the definition of a find."""
        return [equation for equation in self.equations if equation.principle in principles]

    def evaluate_expression(self, expression: sympy.Expr) -> float:
        return evaluate_first(expression, self.model.pool.values)

    def list_unknowns(self, *expressions: sympy.Expr) -> list[sympy.Symbol]:
        return self.model.pool.list_unknowns(*expressions)

    def list_solved_without(self, equation: Equation) -> set[sympy.Symbol]:
        """Return the unknowns that the equations other than `equation` determine."""
        residuals = [other.left - other.right for other in self.equations if other is not equation]
        values = {symbol: float(values[-1]) for symbol, values in self.model.pool.values.items()}
        return set(list_determined_symbols(residuals, self.list_unknowns(*residuals), values))

    def has_unit(self, expression: sympy.Expr, *units: str) -> bool:
        """Return whether `expression` has the dimension of one of `units`, apart from any radian."""
        dimension = self._compute_dimension(expression)
        return any(np.abs(np.delete(dimension - get_dimension(unit), RADIANS)).max() < 1e-6 for unit in units)

    def _compute_dimension(self, expression: sympy.Expr) -> Array:
        if expression.is_Symbol:
            return np.array(get_dimension(self.model.pool.variables[expression].unit))
        if expression.is_Add:
            return self._compute_dimension(expression.args[0])
        if expression.is_Mul:
            return np.asarray(sum(map(self._compute_dimension, expression.args)))
        if expression.is_Pow and expression.exp.is_Number:
            return self._compute_dimension(expression.base) * float(expression.exp)
        return np.array(get_dimension(""))

    def find_factor(self, term: sympy.Expr, *units: str, exponent: int = 1) -> sympy.Expr | None:
        """Return the base of the first factor of `term` that has `exponent` and one of `units`."""
        powers = (factor.as_base_exp() for factor in list_factors(term))
        return next(
            (base for base, power in powers if power == exponent and self.has_unit(base, *units)), None
        )

    def find_force(self, term: sympy.Expr, *kinds: str) -> sympy.Symbol | None:
        """Return the factor of `term` that is the magnitude of a force of one of `kinds`."""
        for variable in filter(None, map(self.model.pool.variables.get, list_factors(term))):
            # The normal force of a limiting case is in no run, so it has no usage.
            usages = [usage.quantity for usage in variable.usages] or ["normal"] * (variable.latex == "N")
            if set(usages) & set(kinds):
                return variable.symbol
        return None

    def find_weight(self, term: sympy.Expr) -> sympy.Expr | None:
        """Return the m g or the stated weight that is a factor of `term`."""
        mass, gravity = self.find_factor(term, "kg"), self.model.gravity
        if mass is not None and gravity in list_factors(term):
            return mass * gravity
        return None if term.has(1 / gravity) else self.find_force(term, "gravity")

    def list_weights(self, side: sympy.Expr) -> list[sympy.Expr]:
        """Return the terms of `side` that have a weight."""
        return [term for term in list_terms(side) if self.find_weight(term) is not None]

    def is_kinetic_energy(self, term: sympy.Expr, *rate_units: str) -> bool:
        """Return whether `term` is ½ m v² or ½ I ω², with a rate in one of `rate_units`."""
        return (
            get_coefficient(term) < 1
            and self.has_unit(term, "J")
            and self.find_factor(term, *rate_units, exponent=2) is not None
        )

    def is_spring_energy(self, term: sympy.Expr) -> bool:
        return (
            get_coefficient(term) < 1
            and self.find_factor(term, "N/m") is not None
            and self.find_factor(term, "m", exponent=2) is not None
        )

    def list_key_symbols(self, key: str) -> list[sympy.Expr]:
        """Return the value of `key` of each part that has it, such as each `static_friction`."""
        key_values = self.model.statement.key_values
        return [value for name, value in key_values.items() if name.rpartition(".")[2] == key]

    @cached_property
    def symbols(self) -> list[sympy.Symbol]:
        return list_atoms(self.equations, sympy.Symbol)
