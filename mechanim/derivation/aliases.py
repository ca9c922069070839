"""Merging of the variables that a reader takes for one quantity."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations

import sympy

from mechanim.derivation.model.equations import Equation
from mechanim.derivation.sampling.variables import VariablePool, is_equal

_IDENTITY_PRINCIPLES = ("geometry", "momentum")
_REUSE_SAVING = 0.1
_TOTAL_PRINCIPLES = {"Kinetic energy": "energy", "Momentum": "momentum"}  # by the reason of a definition
_DIRECT_LAW_COST = 0.5  # below that of any equation for the speed


def merge_aliases(
    equations: list[Equation],
    aliases: dict[sympy.Symbol, sympy.Expr],
    targets: Collection[sympy.Symbol],
    pool: VariablePool,
) -> list[Equation]:
    """Return `equations` with `aliases` replaced, and with one variable for each unchanged quantity."""
    while True:
        equations = _replace_symbols(equations, aliases, pool)
        options = (_find_alias(identity, targets, pool) for identity in _generate_identities(equations))
        if not (aliases := next(filter(None, options), {})):
            return equations


def substitute_defined_squares(
    equations: list[Equation], definitions: Iterable[Equation], pool: VariablePool
) -> list[Equation]:
    """Return `equations` with each find that is a component in a sum of squares, as a_r for v²/r."""
    squares = {
        definition.right**2: definition.left**2
        for definition in definitions
        if definition.right.is_Mul and pool.list_unknowns(definition.right)
    }
    return [
        equation._replace(right=equation.right.xreplace(squares))
        if equation.principle == "geometry" and equation.right.is_Add
        else equation
        for equation in equations
    ]


def substitute_defined_work(equations: list[Equation], definitions: Iterable[Equation]) -> list[Equation]:
    """Return a cheaper copy of each energy equation that has a work which is a find, with that symbol."""
    return [
        equation._replace(
            left=equation.left - definition.right + definition.left, cost=equation.cost - _REUSE_SAVING
        )
        for definition in definitions
        if definition.reason.template == "Work"
        for equation in equations
        if equation.principle == "energy"
        and set(sympy.Add.make_args(definition.right)) <= set(sympy.Add.make_args(equation.left))
    ]


def substitute_defined_totals(
    equations: list[Equation], definitions: Iterable[Equation], pool: VariablePool
) -> list[Equation]:
    """Return each law that gives a defined kinetic energy or momentum in the givens, as K = m g h."""
    return [
        equation._replace(left=definition.left, right=equation.left, cost=_DIRECT_LAW_COST)
        for definition in definitions
        for equation in equations
        if equation.principle == _TOTAL_PRINCIPLES.get(definition.reason.template)
        and equation.right == definition.right
        and not pool.list_unknowns(equation.left)
    ]


def _generate_identities(equations: list[Equation]) -> Iterator[Equation]:
    """Yield the equations that might be identities, and the difference of two forms of one law."""
    candidates = [equation for equation in equations if equation.principle in _IDENTITY_PRINCIPLES]
    yield from candidates
    for first, second in combinations(candidates, 2):
        if first.principle == "momentum" and (first.reason, first.left) == (second.reason, second.left):
            yield first._replace(left=first.right - second.right, right=sympy.Integer(0))


def _find_alias(
    equation: Equation, targets: Collection[sympy.Symbol], pool: VariablePool
) -> dict[sympy.Symbol, sympy.Expr]:
    """Return a replacement if `equation` only says that a body's velocity or distance is unchanged."""
    unknowns = pool.list_unknowns(equation.left, equation.right)
    if len(unknowns) != 2:
        return {}
    kept, removed = (
        pool.variables[symbol] for symbol in sorted(unknowns, key=lambda symbol: symbol not in targets)
    )
    alias = {removed.symbol: kept.symbol}
    is_same_body = equation.principle == "geometry" or kept.body_subscript == removed.body_subscript
    if removed.symbol in targets or not is_same_body or not is_equal(kept.values, removed.values):
        return {}
    return {} if (equation.left - equation.right).xreplace(alias) else alias


def _replace_symbols(
    equations: list[Equation], aliases: dict[sympy.Symbol, sympy.Expr], pool: VariablePool
) -> list[Equation]:
    """Return those of `equations` that still have an unknown after the replacement by `aliases`."""
    for symbol, alias in aliases.items():
        for usage in pool.variables[symbol].usages:
            pool.record_usage(alias, usage)
    replaced = (
        equation._replace(
            left=equation.left.xreplace(aliases),
            right=equation.right.xreplace(aliases),
            notes=tuple(
                note._replace(expressions=tuple(part.xreplace(aliases) for part in note.expressions))
                for note in equation.notes
            ),
        )
        for equation in equations
    )
    return (
        [equation for equation in replaced if pool.list_unknowns(equation.left - equation.right)]
        if aliases
        else equations
    )
