"""Conversion between cycles and radians in formulas.

A value in rev, rev/s or rpm is stored in radians, and a value in Hz in cycles.
"""

import math

from mechanim_physics.expressions.dimensions import Dimension, is_dimensionless, parse_unit_dimension
from mechanim_physics.expressions.terms import Factors, Term
from mechanim_physics.expressions.tree import apply_function
from mechanim_physics.schema.units.catalog import BASE_UNITS, RADIANS

_TIME = BASE_UNITS.index("s")
_SECOND = parse_unit_dimension("s")[1]


def convert_to_match(term: Term, target: Term) -> Term:
    """Convert `term` from cycles to radians if `target` is angular, or to cycles if `target` is in Hz."""
    missing_radians = target.dimension[RADIANS] - term.dimension[RADIANS]
    if missing_radians > 0 and term.factors.hertz > 0:
        exponent = min(missing_radians, term.factors.hertz)
    elif missing_radians < 0 and target.factors.hertz > 0 and not term.factors.pi:
        exponent = max(missing_radians, -target.factors.hertz)
    else:
        return term
    factors = Factors(hertz=term.factors.hertz - exponent)
    return _add_radians(_scale_by_tau(term, exponent), exponent)._replace(factors=factors, unit="")


def cancel_pi(product: Term) -> Term:
    """Return `product` adjusted for an explicit factor of 2π, as in ω = 2πf, T = 2π/ω and f = ω/2π."""
    revolution, hertz, pi, coefficient, _ = product.factors
    is_rate = is_dimensionless(product.dimension + _SECOND)
    # Besides (2π)^n: the 2π² of an energy, ½(2π)².
    is_tau = coefficient == 2.0**pi or (pi, coefficient) == (2, 2)
    if pi * hertz > 0:
        cancelled = math.copysign(min(abs(pi), abs(hertz)), pi)
        factors = product.factors._replace(hertz=hertz - cancelled, pi=pi - cancelled, coefficient=1.0)
        return product._replace(factors=factors, unit="rad/s" if is_rate and not factors.hertz else "")
    if not (pi and is_tau):
        return product
    if pi == revolution:
        return _scale_by_tau(product, -revolution)._replace(factors=Factors(counts_revolutions=True))
    if pi == -product.dimension[RADIANS] or (pi == -1 and is_rate and not product.dimension[RADIANS]):
        factors = Factors(hertz=float(is_rate and pi == -1))
        return _add_radians(product, -product.dimension[RADIANS])._replace(factors=factors, unit="")
    return product


def is_count_per_rate(product: Term, operands: list[Term]) -> bool:
    """Return whether `product` is a time such as 1/f or N/f, with f in rev/s.

    A length or an angle among `operands` makes f an angular speed.
    """
    has_only_counts_and_times = all(
        _is_power_of_time(term.dimension) if term.has_explicit_unit else is_dimensionless(term.dimension)
        for term in operands
    )
    return (
        product.factors.revolution == product.dimension[RADIANS] < 0
        and _is_power_of_time(product.dimension)
        and has_only_counts_and_times
    )


def count_revolutions(product: Term) -> Term:
    """Replace the radians in `product` with a count of revolutions."""
    exponent = -product.factors.revolution
    counted = _add_radians(_scale_by_tau(product, exponent), exponent)
    return counted._replace(factors=Factors(counts_revolutions=True))


def _is_power_of_time(dimension: Dimension) -> bool:
    return bool(dimension[_TIME]) and is_dimensionless(dimension - dimension[_TIME] * _SECOND)


def _scale_by_tau(term: Term, exponent: float) -> Term:
    return term._replace(expression=apply_function("*", term.expression, float(math.tau**exponent)))


def _add_radians(term: Term, exponent: float) -> Term:
    return term._replace(dimension=term.dimension + exponent * parse_unit_dimension("rad")[1])
