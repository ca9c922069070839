"""Terms: expressions with their physical dimensions."""

import math
from typing import NamedTuple

from mechanim_physics.expressions.dimensions import (
    Dimension,
    format_si_unit,
    parse_unit,
    parse_unit_dimension,
)
from mechanim_physics.expressions.tree import Expression, apply_function
from mechanim_physics.schema.number_parser import check_separator_ambiguity, parse_numeral
from mechanim_physics.schema.units.catalog import BASE_UNITS

_MASS = BASE_UNITS.index("kg")
_LENGTH = BASE_UNITS.index("m")
_TIME = BASE_UNITS.index("s")


class Factors(NamedTuple):
    """The exponents of the factors that decide whether a product is in cycles or in radians."""

    revolution: float = 0.0  # of units such as rev and rpm
    hertz: float = 0.0
    pi: float = 0.0
    coefficient: float = 1.0  # the product of the unitless literals; NaN if π may be geometric
    counts_revolutions: bool = False  # whether a value in rev or rpm was used as a count

    def multiply_by(self, other: Factors) -> Factors:
        return Factors(
            self.revolution + other.revolution,
            self.hertz + other.hertz,
            self.pi + other.pi,
            self.coefficient * other.coefficient,
        )

    def raise_to(self, exponent: float) -> Factors:
        coefficient = apply_function("^", self.coefficient, exponent)
        assert isinstance(coefficient, float)
        return Factors(self.revolution * exponent, self.hertz * exponent, self.pi * exponent, coefficient)


class Term(NamedTuple):
    """A unit-checked formula or subformula."""

    expression: Expression  # in SI units
    dimension: Dimension
    # Whether it contains a unit, π, t or an inverse trigonometric function, so that an angle is in radians.
    has_explicit_unit: bool
    unit: str = ""  # the display unit, if the dimension has two, such as J and N·m
    is_independent_variable: bool = False  # t or x, whose unit is ignored if the formula has no other
    factors: Factors = Factors()

    @classmethod
    def from_unit(cls, expression: Expression, unit: str, alternate_unit: str = "") -> Term:
        """Return the term, in SI units, for an `expression` that is in `unit`."""
        size, dimension = parse_unit_dimension(unit, alternate_unit)
        value = parse_unit(unit, alternate_unit)
        # The π in a product with a density is that of a volume or a circumference.
        is_density = dimension[_MASS] > 0 > dimension[_LENGTH] and not dimension[_TIME]
        factors = Factors(
            value.revolution_exponent, value.hertz_exponent, coefficient=math.nan if is_density else 1.0
        )
        if size != 1:
            return cls(apply_function("*", expression, size), dimension, True, factors=factors)
        return cls(expression, dimension, bool(unit), unit if unit in ("N·m", "N·s") else "", factors=factors)

    @property
    def display_unit(self) -> str:
        unit = self.unit or format_si_unit(self.dimension)
        return "Hz" if unit == "1/s" and self.factors.hertz == 1 else unit


def parse_number_term(text: str, alternate_unit: str = "") -> Term:
    """Parse `text`, a number with an optional unit, in any notation that a NumberField accepts."""
    numeral = parse_numeral(text)
    check_separator_ambiguity(text)
    term = Term.from_unit(float(numeral.value), numeral.unit, alternate_unit)
    for multiple in (1, 2):  # 3.14, 6.28 and 2π
        if not numeral.unit and math.isclose(numeral.value, multiple * math.pi, rel_tol=1e-3):
            term = term._replace(factors=Factors(pi=1, coefficient=multiple))
    return term._replace(has_explicit_unit=term.has_explicit_unit or "π" in numeral.display_text)
