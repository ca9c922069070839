"""Recognition of a geometric value as a short expression in the inputs, from its value in every run.

The inputs are perturbed independently, so a match in every run is an identity and not a coincidence.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import sympy

from mechanim.derivation.evaluation import RELATIVE_TOLERANCE
from mechanim.derivation.sampling.variables import get_dimension, is_equal
from mechanim_physics.trajectory.array_types import Array

_COEFFICIENTS = tuple(map(sympy.Rational, ("1", "-1", "1/2", "-1/2", "2", "-2")))  # the simplest first
_MAX_SUMMED_ANGLE_COUNT = 3
_MAX_PAIRED_TERM_COUNT, _MAX_TRIPLED_TERM_COUNT = 700, 60
_TOLERANCE = RELATIVE_TOLERANCE / 10  # tighter, since many combinations are tried


class StatedValue(NamedTuple):
    """A value that the file states, as an expression in the inputs."""

    expression: sympy.Expr
    unit: str
    values: Array  # (run,)
    key: str = ""  # of `[physics]`, if it is the value of one


class Recognizer:
    def __init__(self, stated_values: Sequence[StatedValue]) -> None:
        self.stated_values = [stated for stated in stated_values if stated.values.all()]

    def list_stated(self, unit: str) -> list[StatedValue]:
        dimension = get_dimension(unit)
        matches = (stated for stated in self.stated_values if get_dimension(stated.unit) == dimension)
        return list({stated.expression: stated for stated in matches}.values())

    def find_stated(self, values: Array, unit: str) -> sympy.Expr | None:
        """Return the stated value, or its negative, that equals `values`."""
        signed = ((sign, stated) for stated in self.list_stated(unit) for sign in (1, -1))
        return next(
            (sign * stated.expression for sign, stated in signed if is_equal(sign * stated.values, values)),
            None,
        )

    def find_cosine(self, values: Array) -> sympy.Expr | None:
        """Return 0, ±1, or ± the sine or cosine of a stated angle, if one equals `values`."""
        for number in (0, 1, -1):
            if is_equal(values, number, 0.1):
                return sympy.Integer(number)
        for function, angle, function_values in self._trigonometric_values:
            for sign in (1, -1):
                if function is not sympy.tan and is_equal(sign * function_values, values):
                    return sign * function(angle)
        return None

    def find_length(self, values: Array, max_term_count: int = 3) -> sympy.Expr | None:
        """Return a sum of at most `max_term_count` lengths or their components that equals `values`."""
        factors, terms = self._length_terms
        if not len(terms):
            return None
        tolerance = _TOLERANCE * np.maximum(np.abs(values), 1e-3 * np.abs(terms).max(axis=0))
        for count, limit in enumerate(
            (len(terms), _MAX_PAIRED_TERM_COUNT, _MAX_TRIPLED_TERM_COUNT)[:max_term_count], 1
        ):
            # One run selects the few combinations that are then tried in all.
            sums = terms[:limit, -1]
            for _ in range(count - 1):
                sums = np.add.outer(sums, terms[:limit, -1])
            matches = np.argwhere(np.abs(sums - values[-1]) <= tolerance[-1])
            for indices in matches[np.argsort(matches.sum(axis=1), kind="stable")]:
                if (np.abs(terms[indices].sum(axis=0) - values) <= tolerance).all():
                    return sympy.Add(
                        *(
                            factors[index][0] * factors[index][1] * factors[index][2](factors[index][3])
                            for index in indices
                        )
                    )
        return None

    @cached_property
    def _trigonometric_values(self) -> list[tuple[sympy.FunctionClass, sympy.Expr, Array]]:
        stated = [entry for entry in self.list_stated("rad") if entry.expression.free_symbols]
        # A key such as 180° − θ adds nothing to θ.
        angles = [(entry.expression, entry.values) for entry in stated if not entry.expression.has(sympy.pi)]
        if len(angles) <= _MAX_SUMMED_ANGLE_COUNT:
            angles += [
                (first + sign * second, first_values + sign * second_values)
                for (first, first_values), (second, second_values) in combinations(angles, 2)
                for sign in (1, -1)
            ]
        functions = ((sympy.cos, np.cos), (sympy.sin, np.sin), (sympy.tan, np.tan))
        return [
            (function, angle, compute(values)) for angle, values in angles for function, compute in functions
        ]

    @cached_property
    def _length_terms(
        self,
    ) -> tuple[list[tuple[sympy.Expr, sympy.Expr, sympy.FunctionClass, sympy.Expr]], Array]:
        """The factors of each term, which is built only if it matches, and the values (term, run)."""
        projections = [(sympy.cos, sympy.Integer(0), np.ones(1)), *self._trigonometric_values]
        terms = [
            ((coefficient, length.expression, function, angle), float(coefficient) * length.values * factors)
            for function, angle, factors in projections
            for coefficient in _COEFFICIENTS
            for length in self.list_stated("m")
        ]
        return [factors for factors, _ in terms], np.array([values for _, values in terms])


def find_rational(values: Array, max_denominator: int) -> sympy.Rational | None:
    """Return the simple fraction that equals `values` in every run, or None."""
    if not np.isfinite(values).all():
        return None
    fraction = Fraction(float(values[0])).limit_denominator(max_denominator)
    is_simple = 0 < abs(fraction.numerator) <= max_denominator and is_equal(values, float(fraction))
    return sympy.Rational(fraction.numerator, fraction.denominator) if is_simple else None
