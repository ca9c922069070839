"""The numeric values that a clip's problem and questions ask for."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Self

from mechanim_physics import InputError
from mechanim_physics.expressions.dimensions import format_si_unit, parse_unit_dimension
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.variables import Formula

MATCH_TOLERANCE = 0.01  # relative; values closer than this share their first two or three digits


class Magnitude(NamedTuple):
    """An absolute value in SI, with the canonical unit of its dimension."""

    value: float
    unit: str

    @classmethod
    def from_value(cls, value: float, unit: str) -> Self:
        return cls(abs(value) * parse_unit_dimension(unit)[0], get_canonical_unit(unit))

    def is_close(self, other: Magnitude, tolerance: float = MATCH_TOLERANCE) -> bool:
        """Return whether the units match and the values agree within the relative `tolerance`."""
        return self.unit == other.unit and abs(self.value - other.value) <= tolerance * other.value


@cache
def get_canonical_unit(unit: str) -> str:
    """Return one spelling for each dimension, so that `N·m` gives `J` and `deg` gives `rad`."""
    return format_si_unit(parse_unit_dimension(unit)[1])


def evaluate_magnitudes(formulas: Iterable[Formula], solution: ProblemSolution) -> list[Magnitude]:
    """Return the magnitudes of `formulas`, skipping any that has no value in `solution`."""
    magnitudes = []
    for formula in formulas:
        with suppress(InputError):
            magnitudes.append(
                Magnitude.from_value(solution.evaluator.evaluate_scalar(formula.expression), formula.unit)
            )
    return magnitudes
