"""Elimination that keeps the symbol of each evaluated result, instead of substituting its formula."""

import math
from collections.abc import Sequence

import sympy

from mechanim.derivation.algebra.elimination import (
    SUBSTITUTION_REASON,
    Eliminator,
    Line,
    _Solution,
    _WorkingEquation,
)
from mechanim.derivation.algebra.simplification import count_operations
from mechanim.derivation.evaluation import evaluate_first
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.variables import VariablePool

MIN_FORMULA_OPERATION_COUNT = 5  # of an answer in the givens, below which only earlier answers shorten it
_MIN_INTERMEDIATE_OPERATION_COUNT = 4  # of a result that is evaluated though it is not an answer
_MIN_SPLIT_OPERATION_COUNT = 9  # of an answer in the givens, for which such a result is evaluated
_MIN_SAVED_OPERATION_COUNT = 3  # by evaluating a result that is not an answer
_MAX_CONDITION_NUMBER = 8  # of the answer by an evaluated result, which is rounded to four digits


def has_value(line: Line) -> bool:
    """Return whether `line` is printed with the value of its left side."""
    return line.left.is_Symbol and (line.is_evaluated or bool(line.answer_name))


class StepwiseEliminator(Eliminator):
    def __init__(
        self,
        pool: VariablePool,
        lines: Sequence[Line],
        target: sympy.Symbol,
        answer_symbols: Sequence[sympy.Symbol],
    ) -> None:
        super().__init__(pool, [line for line in lines if not has_value(line)], target, answer_symbols)
        self._starts = lines
        self._is_total = any(self._is_sum_of_parts(line) for line in lines)
        self._deferred = [_Solution(line.left, line.right, (line,)) for line in lines if has_value(line)]

    def _is_sum_of_parts(self, line: Line) -> bool:
        """Return whether `line` gives the target like d = d₁ + d₂ or v² = v_x² + v_y²."""
        terms = sympy.Add.make_args(line.right)
        return (
            line.left.free_symbols == {self._target}
            and len(terms) > 1
            and all(len(term.free_symbols) == len(self._pool.list_unknowns(term)) == 1 for term in terms)
        )

    def list_new_evaluations(self) -> list[Line]:
        """Return the lines whose values the result needs, and which do not show them yet."""
        return [solution.sources[0] for solution in self._deferred if not has_value(solution.sources[0])]

    def solve_shorter(self, formula: sympy.Expr) -> Line:
        """Return the target's line. Raise DerivationError unless it is clearly shorter than `formula`."""
        if not self._equations or any(solution.unknown == self._target for solution in self._deferred):
            raise DerivationError("the target is already evaluated.")
        result = self.solve_for_target()
        intermediates = [
            line for line in self.list_new_evaluations() if line.left not in self._answer_symbols
        ]
        saved_count = count_operations(formula) - count_operations(result.right)
        # A definition in earlier answers, such as K_i − K_f, needs no algebra at all.
        is_direct = (
            len(self.lines) <= 1
            and any((line.left, line.right) == (result.left, result.right) for line in self._starts)
            and count_operations(formula) >= MIN_FORMULA_OPERATION_COUNT
        )
        min_saved_count = _MIN_SAVED_OPERATION_COUNT if intermediates else -math.inf if is_direct else 0
        if saved_count < min_saved_count or (
            intermediates and not self._is_total and count_operations(formula) < _MIN_SPLIT_OPERATION_COUNT
        ):
            raise DerivationError(f"the evaluated results save only {saved_count} operations.")
        values, symbols = self._pool.values, self._pool.list_unknowns(result.right)
        limit = _MAX_CONDITION_NUMBER * abs(evaluate_first(result.right, values))
        if not symbols or any(
            abs(evaluate_first(symbol * result.right.diff(symbol), values))
            > limit * 10 ** self._pool.variables[symbol].extra_digit_count
            for symbol in symbols
        ):
            raise DerivationError("the result has no evaluated symbol, or rounding one would change it.")
        return result

    def _is_deferred(self, unknown: sympy.Expr, value: sympy.Expr) -> bool:
        if unknown in self._answer_symbols:
            return not self._list_open_symbols(value)
        if self._is_total:  # each part is evaluated
            return unknown.is_Symbol and not value.is_Symbol and not self._list_open_symbols(value)
        is_long = count_operations(value) >= _MIN_INTERMEDIATE_OPERATION_COUNT
        symbols = set(self._pool.list_unknowns(value))
        # What follows from an evaluated intermediate is evaluated too, so that no formula nests the two.
        is_chained = bool(symbols - set(self._answer_symbols)) and count_operations(value) > 0
        return (
            unknown.is_Symbol
            and (is_chained or (is_long and not symbols))
            and not self._list_open_symbols(value)
        )

    def _solve_pivot(self, equation: _WorkingEquation, unknown: sympy.Expr) -> _Solution:
        solution = super()._solve_pivot(equation, unknown)
        if self._is_deferred(unknown, solution.value) and self._pool.list_unknowns(solution.value):
            return solution._replace(sources=(self._substitute_deferred(solution.sources[0]),))
        return solution

    def _substitute_deferred(self, line: Line) -> Line:
        """Return `line`, which is repeated if it precedes the evaluation of one of its symbols."""
        if line is [*self._starts, *self.lines][-1]:
            return line
        sources = [solution.sources[0] for solution in self._deferred if line.right.has(solution.unknown)]
        if self._is_total and self._pool.variables[self._target].unit == "J" and all(map(has_value, sources)):
            return line  # earlier answers have evaluated all of its symbols
        return self._add_line(
            line.left, line.right, SUBSTITUTION_REASON, line.is_formula, sources=sources, destination=[line]
        )
