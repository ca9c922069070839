"""The values that typical mistakes give, from one derivation that serves any givens with the same motion."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isclose
from typing import NamedTuple

import sympy

from mechanim.analysis.claims.regimes import find_regime_change
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.deriver import select_starting_equations
from mechanim.derivation.evaluation import evaluate_first
from mechanim.derivation.mistakes.base import Mistake, list_mistake_classes
from mechanim.derivation.mistakes.choice_selection import WrongAnswer
from mechanim.derivation.mistakes.root_finding import Point, find_root, list_determined_symbols
from mechanim.derivation.mistakes.system import EquationSystem, list_terms
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.result import DerivationError
from mechanim.derivation.typesetting import is_omitted_input
from mechanim_physics import InputError
from mechanim_physics.problems.solver import solve_nearby_problem
from mechanim_physics.problems.variables import MomentQuantityRef

_RELATIVE_TOLERANCE = 1e-5
_ADDED_FIND_NAME = "asked_value"
_OMITTED_INPUT_FACTOR = 1.13


class _Mutation(NamedTuple):
    mistake: type[Mistake]
    residuals: tuple[sympy.Expr, ...]
    symbol_latex: str


class MutatedSystems:
    """The starting equations for the formula `text`, and each mutation of them."""

    def __init__(self, variant: SolvedVariant, text: str) -> None:
        """Raise DerivationError if no set of equations gives `text`."""
        self._trajectory = variant.solution.trajectory
        name = text if text in variant.solution.requested_results else _ADDED_FIND_NAME
        formula = variant.clip.problem.parse_formula(text).expression
        quantity_name = formula.reference.name if isinstance(formula, MomentQuantityRef) else ""
        selection = select_starting_equations(variant if name == text else _add_find(variant, text), name)
        self._system = system = EquationSystem(*selection, quantity_name)
        self._residuals = self._build_residuals(system.equations)
        mutations: dict[tuple[sympy.Expr, ...], _Mutation] = {}
        for mistake in list_mistake_classes():
            generator = mistake(system)
            for residuals in map(self._build_residuals, generator.generate_mutations()):
                mutations.setdefault(residuals, _Mutation(mistake, residuals, generator.symbol_latex))
        self._mutations = [mutation for key, mutation in mutations.items() if key != self._residuals]
        variables = system.model.pool.variables
        self._start = {symbol: float(variable.values[0]) for symbol, variable in variables.items()}
        self._omitted_symbols = [
            symbol for symbol, entry in variables.items() if is_omitted_input(variant, entry)
        ]
        self._signed_symbols = _list_signed_symbols(system)

    def list_wrong_answers(self, variant: SolvedVariant, expected: float) -> list[WrongAnswer]:
        """Return the result of each mistake at the givens of `variant`, whose own result is `expected`.

        Raise DerivationError if the equations do not describe `variant`.
        """
        start = self._start | dict(self._evaluate_givens(variant))
        root = self._find_root(self._residuals, start)
        is_same_motion = variant.solution.trajectory is self._trajectory or not find_regime_change(
            self._trajectory, variant.solution.trajectory
        )
        if not (root and is_same_motion and self._has_value(root, expected)):
            raise DerivationError(f"the equations do not give {expected}.")
        # A mass or a size that the problem omits cancels in the right answer, and must in a wrong one too.
        factors = {
            symbol: _OMITTED_INPUT_FACTOR**power for power, symbol in enumerate(self._omitted_symbols, 1)
        }
        shifted = {symbol: value * factors.get(symbol, 1) for symbol, value in root.items()}
        shifted_root = self._find_root(self._residuals, shifted) if factors else None
        if not self._has_value(shifted_root, expected):
            shifted_root = None
        answers = []
        for mistake, residuals, symbol_latex in self._mutations:
            if wrong_root := self._find_root(residuals, root):
                value = evaluate_first(self._system.target, wrong_root)
                if not shifted_root or self._has_value(self._find_root(residuals, shifted_root), value):
                    answers.append(WrongAnswer(value, mistake.feedback, mistake.priority, symbol_latex))
        return answers

    def _has_value(self, root: Point | None, expected: float) -> bool:
        return bool(
            root and isclose(evaluate_first(self._system.target, root), expected, rel_tol=_RELATIVE_TOLERANCE)
        )

    def _evaluate_givens(self, variant: SolvedVariant) -> Iterator[tuple[sympy.Symbol, float]]:
        problem = variant.clip.problem
        for symbol, variable in self._system.model.pool.variables.items():
            if variable.formula_text in problem.given:
                expression = problem.parse_formula(variable.formula_text).expression
                yield symbol, variant.solution.evaluator.evaluate_scalar(expression)

    def _find_root(self, residuals: Sequence[sympy.Expr], start: Point) -> Point | None:
        """Return the root of `residuals`, if that has plausible signs and determines the target."""
        system = self._system
        unknowns = system.list_unknowns(system.target, *residuals)
        with suppress(DerivationError):
            root = find_root(residuals, unknowns, start, self._signed_symbols)
            if root and system.target.free_symbols <= set(list_determined_symbols(residuals, unknowns, root)):
                return root
        return None

    def _build_residuals(self, equations: Iterable[Equation]) -> tuple[sympy.Expr, ...]:
        """Return each difference of the two sides, without the trivial root t = 0."""
        residuals = []
        for equation in equations:
            residual = equation.left - equation.right
            terms = list_terms(residual)
            for time in self._system.list_unknowns(residual) if len(terms) > 1 else ():
                if self._system.has_unit(time, "s") and all(
                    term.as_coeff_exponent(time)[1] > 0 for term in terms
                ):
                    residual = sympy.Add(*(term / time for term in terms))
            residuals.append(residual)
        return tuple(residuals)


def _list_signed_symbols(system: EquationSystem) -> set[sympy.Symbol]:
    """Return the unknowns whose other sign is plausible: a work, or a velocity after a collision."""
    collisions = system.select_equations("momentum", "restitution")
    unknowns = system.list_unknowns(*(law.left - law.right for law in collisions))
    velocities = {symbol for symbol in unknowns if system.has_unit(symbol, "m/s")}
    is_target_signed = (
        system.evaluate_expression(system.target) < 0
        or system.quantity_name.endswith("work")
        or bool(collisions and system.quantity_name in ("velocity_x", "velocity_y"))
    )
    targets = set(system.target.free_symbols)
    return velocities | targets if is_target_signed else velocities - targets


def _add_find(variant: SolvedVariant, text: str) -> SolvedVariant:
    """Return `variant` with the formula `text` as one more find."""
    old = variant.clip.problem
    try:
        problem = old.with_find(_ADDED_FIND_NAME, text)
        solution = solve_nearby_problem(problem, variant.solution)
    except InputError as error:
        raise DerivationError(f"{text} cannot be a find: {error}") from None
    return SolvedVariant(replace(variant.clip, problem=problem), solution, variant.variant_index)
