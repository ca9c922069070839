"""Rearrangement of a formula into its familiar form. `sympy.simplify` would introduce double angles."""

import math
from collections import Counter
from functools import lru_cache
from itertools import combinations, product

import sympy

from mechanim.derivation.evaluation import Values, evaluate_first
from mechanim.derivation.result import DerivationError
from mechanim_physics.numerics.work import count_work

MAX_TERM_COUNT = 120  # of a polynomial, beyond which a formula would teach nothing
_MAX_EXPANDED_TERM_COUNT = 1000  # before like terms are collected
_TERM_WORK = 400  # to expand and to factor one term
_MAX_NESTED_TERM_COUNT = 24
_GROUPING_ATTEMPT_COUNT = 3  # of the commonest factors, by which the terms of a sum are grouped


def count_operations(expression: sympy.Expr) -> int:
    if expression.is_Atom:
        return 0
    operands = [operand for operand in expression.args if operand != -1 or expression.is_Pow]
    return max(len(operands) - 1, expression.is_Function) + sum(map(count_operations, operands))


def expand_polynomial(expression: sympy.Expr) -> sympy.Expr:
    """Return `expression` expanded. Raise DerivationError beforehand if that would have too many terms."""
    if (term_count := _count_expanded_terms(expression)) > _MAX_EXPANDED_TERM_COUNT:
        raise DerivationError(f"an expansion has {term_count} terms.")
    count_work(_TERM_WORK * term_count)
    return sympy.expand(expression)


def _count_expanded_terms(expression: sympy.Expr) -> int:
    counts = list(map(_count_expanded_terms, expression.args))
    if expression.is_Pow and expression.exp.is_Rational:
        degree = int(abs(expression.exp))
        return math.comb(counts[0] + degree - 1, degree)
    return sum(counts) if expression.is_Add else math.prod(counts) if expression.is_Mul else 1


def split_factors(expression: sympy.Expr, values: Values) -> dict[sympy.Expr, sympy.Expr]:
    """Return the irreducible factors of `expression` with their exponents. Each sum is positive."""
    if expression == 0:
        return {sympy.Integer(0): sympy.Integer(1)}
    if expression.is_Mul or (expression.is_Pow and expression.exp.is_Rational):
        base, exponent = (expression, 1) if expression.is_Mul else expression.args
        factors: Counter[sympy.Expr] = Counter()
        for operand in sympy.Mul.make_args(base):
            for factor, power in split_factors(operand, values).items():
                factors[factor] += power * exponent
        if factors[sympy.Integer(-1)] % 2 == 0 or not sympy.sympify(exponent).is_Integer:
            del factors[sympy.Integer(-1)]
        return {factor: power for factor, power in factors.items() if power}
    if expression.is_Rational:
        parts = {sympy.Integer(-1): int(bool(expression < 0)), abs(expression): int(abs(expression) != 1)}
        return {factor: sympy.Integer(1) for factor, is_used in parts.items() if is_used}
    if expression.is_Add:
        return _factor_sum(expression, values)
    if expression.is_Function:
        expression = expression.func(simplify_formula(expression.args[0], values))
        return split_factors(expression, values) if expression.is_Mul else {expression: sympy.Integer(1)}
    return {expression: sympy.Integer(1)}


def _factor_sum(expression: sympy.Expr, values: Values) -> dict[sympy.Expr, sympy.Expr]:
    atoms = {
        power: simplify_formula(power, values)
        for power in expression.atoms(sympy.Pow)
        if not power.exp.is_Integer and not power.base.is_Atom
    }
    numerator, denominator = sympy.fraction(sympy.together(expression.xreplace(atoms)))
    numerator = expand_polynomial(numerator)
    if not numerator.is_Add:
        return split_factors(numerator / denominator, values)
    if len(numerator.args) > MAX_TERM_COUNT:
        raise DerivationError(f"a sum has {len(numerator.args)} terms.")
    if sympy.fraction(sympy.together(numerator))[1] != 1:  # the square of a radical had a denominator
        return split_factors(numerator / denominator, values)
    factors = Counter(split_factors(1 / denominator, values))
    for factor, power in _factor_polynomial(_reduce_trigonometry(numerator)):
        if factor.is_Add:
            if evaluate_first(factor, values) < 0:
                factor = -factor
                factors[sympy.Integer(-1)] += power
            factors[factor] += power
        else:
            for base, exponent in split_factors(factor, values).items():
                factors[base] += exponent * power
    factors[sympy.Integer(-1)] %= 2
    return {factor: sympy.sympify(power) for factor, power in factors.items() if power}


@lru_cache(maxsize=1024)
def _factor_polynomial(polynomial: sympy.Expr) -> tuple[tuple[sympy.Expr, int], ...]:
    """Return the factors of the expanded `polynomial`, whose radicals and functions count as symbols."""
    atoms = (
        {atom for atom in polynomial.atoms(sympy.Pow) if not atom.exp.is_Integer}
        | polynomial.atoms(sympy.Function)
        | {sympy.pi}
    )
    symbols = {atom: sympy.Symbol(f"z{index}") for index, atom in enumerate(sorted(atoms, key=str))}
    originals = {symbol: atom for atom, symbol in symbols.items()}
    content, factors = sympy.factor_list(polynomial.xreplace(symbols))
    return (content, 1), *((factor.xreplace(originals), power) for factor, power in factors)


def _reduce_trigonometry(polynomial: sympy.Expr) -> sympy.Expr:
    """Return the shortest form of `polynomial` under sin² + cos² = 1."""
    for angle in sorted({atom.args[0] for atom in polynomial.atoms(sympy.sin, sympy.cos)}, key=str):
        sine, cosine = sympy.sin(angle), sympy.cos(angle)
        options = [polynomial]
        for removed, kept in ((cosine, sine), (sine, cosine)):
            powers = (
                power
                for power in polynomial.atoms(sympy.Pow)
                if power.base == removed and power.exp.is_Integer
            )
            replacements = {
                power: (1 - kept**2) ** (power.exp // 2) * removed ** (power.exp % 2) for power in powers
            }
            options += [sympy.expand(polynomial.xreplace(replacements))] if replacements else []
        polynomial = min(options, key=lambda option: len(sympy.Add.make_args(option)))
    return polynomial


def simplify_formula(expression: sympy.Expr, values: Values) -> sympy.Expr:
    """Return `expression` as a product of powers, in which each sum has its terms grouped."""
    factors = split_factors(expression, values)
    for first, second in combinations([base for base in factors if base.is_Add and len(base.args) == 2], 2):
        if first in factors and factors[first] == factors.get(second):
            squares = sympy.expand(first * second)
            if len(squares.args) == 2 and squares not in factors:  # v² − u², and not (v − u)(v + u)
                factors[squares] = factors.pop(first)
                del factors[second]
    powers = [
        (_combine_angles(_group_terms(base)) if base.is_Add else base) ** exponent
        for base, exponent in factors.items()
    ]
    # With a third operand, SymPy does not distribute a number over a sum.
    coefficient, rest = sympy.Mul(*powers).as_coeff_Mul() if len(powers) != 2 else (1, None)
    if rest is None:
        is_scaled_sum = any(power.is_Add for power in powers) and any(
            power.is_Rational and power != -1 for power in powers
        )
        return sympy.Mul(*powers, evaluate=not is_scaled_sum)
    return sympy.Mul(coefficient, rest, evaluate=not rest.is_Add or abs(coefficient) == 1)


def split_fraction(formula: sympy.Expr, values: Values) -> sympy.Expr:
    """Return `formula` as two terms if its denominator cancels in one, as in (h − h₀)/t + ½ g t."""
    numerator, denominator = sympy.fraction(formula)
    if denominator.is_Rational or denominator.has(sympy.Add, sympy.Function) or not numerator.is_Add:
        return formula
    if any(not power.exp.is_Integer for power in formula.atoms(sympy.Pow)):
        return formula
    terms = [term / denominator for term in sympy.Add.make_args(expand_polynomial(numerator))]
    whole = [term for term in terms if sympy.fraction(term)[1].is_Rational]
    if not 0 < len(whole) < len(terms):
        return formula
    parts = sympy.Add(*whole), sympy.Add(*(term for term in terms if term not in whole))
    split = sympy.Add(*(simplify_formula(part, values) for part in parts))
    return split if count_operations(split) <= count_operations(formula) else formula


def _combine_angles(total: sympy.Expr) -> sympy.Expr:
    """Return the sine or the cosine of a sum or a difference of two angles, if `total` is its expansion."""
    angles = sorted({atom.args[0] for atom in total.atoms(sympy.sin, sympy.cos)}, key=str)
    if len(angles) != 2 or len(total.args) != 2:
        return total
    options = (
        outer_sign * function(angles[0] + sign * angles[1])
        for function, sign, outer_sign in product((sympy.sin, sympy.cos), (1, -1), (1, -1))
    )
    return next((option for option in options if sympy.expand_trig(option) == total), total)


@lru_cache(maxsize=4096)
def _group_terms(polynomial: sympy.Expr) -> sympy.Expr:
    """Return the form of `polynomial` with the fewest operations, among a few ways to factor out a symbol."""
    terms = sympy.Add.make_args(polynomial)
    if not 2 < len(terms) <= _MAX_NESTED_TERM_COUNT:
        return polynomial
    counts = Counter(
        factor.as_base_exp()[0]
        for term in terms
        for factor in sympy.Mul.make_args(term)
        if not factor.is_Number
    )
    options = [polynomial]
    for base, count in sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))[
        :_GROUPING_ATTEMPT_COUNT
    ]:
        if 1 < count < len(terms):
            shared = [term for term in terms if base in term.as_powers_dict()]
            options.append(
                _group_factors(sympy.Add(*shared)) + _group_factors(polynomial - sympy.Add(*shared))
            )
    return min(options, key=count_operations)


def _group_factors(polynomial: sympy.Expr) -> sympy.Expr:
    if not polynomial.is_Add:
        return polynomial
    return sympy.Mul(*(_group_terms(factor) ** power for factor, power in _factor_polynomial(polynomial)))
