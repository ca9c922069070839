"""Selection of the cheapest set of equations that determines a target.

An A* search assigns an equation to each unknown that the chosen equations contain. A set determines the
target if the target's unit vector lies in the row space of its Jacobian, so an unknown may cancel instead.
"""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_expression
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.sampling.variables import VariablePool
from mechanim_physics.numerics.work import count_work
from mechanim_physics.trajectory.array_types import Array

MAX_SEARCH_STEP_COUNT = 30_000
MAX_EQUATION_COUNT = 12
_MAX_CANCELED_COUNT = 2
_CANCELLATION_COST = 0.9
_UNKNOWN_COST = 0.75  # the estimate for each unknown that has no equation yet
_COMPLEX_STEP = 1e-20
_STEP_WORK, _RANK_TEST_WORK = 10, 20


class SearchLimitError(Exception):
    """The search took MAX_SEARCH_STEP_COUNT steps."""


class EquationSelector:
    def __init__(self, equations: Sequence[Equation], pool: VariablePool) -> None:
        self._equations = equations
        unknowns = [pool.list_unknowns(equation.left - equation.right) for equation in equations]
        self._symbols = sorted({symbol for symbols in unknowns for symbol in symbols}, key=str)
        self._columns = {symbol: column for column, symbol in enumerate(self._symbols)}
        self._jacobian = np.zeros((len(equations), len(self._symbols)))
        for row, (equation, symbols) in enumerate(zip(equations, unknowns, strict=True)):
            self._jacobian[row, [self._columns[symbol] for symbol in symbols]] = _compute_gradient(
                equation, symbols, pool
            )
        # Sets of equations and of unknowns are bit masks.
        self._masks = [sum(1 << self._columns[symbol] for symbol in symbols) for symbols in unknowns]
        self._rows = [np.flatnonzero(np.abs(column) > 1e-13).tolist() for column in self._jacobian.T]

    def generate_selections(self, target: sympy.Symbol, costs: Sequence[float]) -> Iterator[list[Equation]]:
        """Yield the sets that determine `target`, cheapest first. Raise SearchLimitError at the limit."""
        if target not in self._columns:
            return
        target_bit = 1 << self._columns[target]
        # An unknown that an earlier answer gives at no cost adds nothing to the estimate.
        solved_mask = 0
        for mask, cost in zip(self._masks, costs, strict=True):
            solved_mask |= mask if not cost and mask.bit_count() == 1 else 0
        # Each entry has the estimate, the cost, the chosen rows, and the open, closed and canceled unknowns.
        heap = [(0.0, 0.0, 0, target_bit, 0, 0)]
        visited: set[tuple[int, int]] = set()
        tested: set[int] = set()
        for _ in range(MAX_SEARCH_STEP_COUNT):
            if not heap:
                return
            count_work(_STEP_WORK)
            _, cost, chosen, open_mask, closed, canceled = heapq.heappop(heap)
            if not open_mask:
                count_work(_RANK_TEST_WORK)
                rows = _list_bits(chosen)
                if chosen not in tested and self._is_determined(rows, self._columns[target]):
                    yield [self._equations[row] for row in rows]
                tested.add(chosen)
                continue
            column = min(_list_bits(open_mask), key=lambda column: len(self._rows[column]))
            bit = 1 << column
            rows = self._rows[column] if chosen.bit_count() < MAX_EQUATION_COUNT else []
            options = [(costs[row], 1 << row, self._masks[row], 0) for row in rows if not chosen >> row & 1]
            if bit != target_bit and canceled.bit_count() < _MAX_CANCELED_COUNT:
                options.append((_CANCELLATION_COST, 0, 0, bit))
            for added_cost, row_bit, mask, canceled_bit in options:
                key = chosen | row_bit, closed | bit
                if key not in visited:
                    visited.add(key)
                    remaining = (open_mask | mask) & ~key[1]
                    total = cost + added_cost
                    estimate = total + _UNKNOWN_COST * (remaining & ~solved_mask).bit_count()
                    heapq.heappush(
                        heap, (estimate, total, key[0], remaining, key[1], canceled | canceled_bit)
                    )
        raise SearchLimitError

    def _is_determined(self, rows: list[int], column: int) -> bool:
        """Return whether the independent equations at `rows` fix the unknown at `column`."""
        jacobian = self._jacobian[rows]
        scales = np.abs(jacobian).max(axis=0)
        jacobian = jacobian / np.where(scales > 0, scales, 1)
        _, singular_values, basis = np.linalg.svd(jacobian, full_matrices=False)
        return bool(
            singular_values[-1] > 1e-6 * singular_values[0] and 1 - (basis[:, column] ** 2).sum() < 1e-11
        )


def _compute_gradient(equation: Equation, symbols: Sequence[sympy.Symbol], pool: VariablePool) -> Array:
    """Return the normalized derivatives of the residual by the logarithm of each of `symbols`.

    They are those of the last run, whose perturbed inputs have no accidental relation.
    """
    residual = equation.left - equation.right
    values = {symbol: pool.values[symbol][-1] + 0j for symbol in residual.free_symbols}
    for symbol, steps in zip(symbols, np.eye(len(symbols)), strict=True):
        values[symbol] = values[symbol] * (1 + 1j * _COMPLEX_STEP * steps)
    gradient = np.nan_to_num(np.imag(evaluate_expression(residual, values)))
    return np.asarray(gradient / (np.abs(gradient).max() or 1))


def _list_bits(mask: int) -> list[int]:
    indices = []
    while mask:
        indices.append((lowest := mask & -mask).bit_length() - 1)
        mask ^= lowest
    return indices
