"""Solving of one equation for one unknown, keeping the root that the simulation has."""

from collections.abc import Iterator

import sympy

from mechanim.derivation.algebra.simplification import (
    count_operations,
    expand_polynomial,
    simplify_formula,
    split_factors,
)
from mechanim.derivation.evaluation import Values, evaluate_first, is_satisfied
from mechanim.derivation.result import DerivationError

_HALF = sympy.Rational(1, 2)


def solve_equation(residual: sympy.Expr, unknown: sympy.Expr, values: Values) -> sympy.Expr:
    """Return the root of `residual` that has the value of `unknown`, which is a symbol or its square."""
    for root in _generate_roots(residual, unknown, values):
        if is_satisfied(unknown, root, values):
            options = [*_generate_rearrangements(residual, unknown, values), simplify_formula(root, values)]
            if (
                not _has_angle_sum(residual)
                and _has_angle_sum(options[-1])
                and (parts := split_linear(residual, unknown))
            ):
                return sympy.factor_terms(parts[1]) / sympy.factor_terms(parts[0])  # it needs no identity
            is_plain_sum = options[0].is_Add and not any(term.has(sympy.Add) for term in options[0].args)
            return options[0] if is_plain_sum else min(options, key=count_operations)
    raise DerivationError(f"{unknown} has no closed form.")


def _has_angle_sum(expression: sympy.Expr) -> bool:
    return any(function.args[0].is_Add for function in expression.atoms(sympy.sin, sympy.cos))


def find_standard_form(residual: sympy.Expr, unknown: sympy.Expr, values: Values) -> sympy.Expr | None:
    """Return ±`residual` as a x² + b x + c with a > 0, if it is a quadratic in `unknown` with all terms."""
    if not (unknown.is_Symbol and residual.is_polynomial(unknown)):
        return None
    terms = sympy.collect(expand_polynomial(residual), unknown, evaluate=False)
    if terms.keys() != {unknown**2, unknown, sympy.Integer(1)}:
        return None
    sign = 1 if evaluate_first(terms[unknown**2], values) > 0 else -1
    return sympy.Add(
        *(sympy.factor_terms(sign * coefficient) * power for power, coefficient in terms.items())
    )


def split_linear(residual: sympy.Expr, unknown: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return (a, b) such that `residual` is a × `unknown` − b, or None if it is not linear in `unknown`."""
    coefficients, constants = [], []
    for term in sympy.Add.make_args(residual):
        factor, dependent = term.as_independent(*unknown.free_symbols, as_Add=False)
        if dependent == 1:
            constants.append(-factor)
        elif dependent == unknown:
            coefficients.append(factor)
        elif dependent.is_Add and (parts := split_linear(dependent, unknown)):
            coefficients.append(factor * parts[0])
            constants.append(factor * parts[1])
        else:
            return None
    return (coefficient, sympy.Add(*constants)) if (coefficient := sympy.Add(*coefficients)) else None


def find_other_root(residual: sympy.Expr, unknown: sympy.Expr, values: Values) -> float | None:
    """Return the value of the root that `unknown` does not have, if `residual` is quadratic in it."""
    residual = sympy.fraction(sympy.together(residual))[0]
    if not (unknown.is_Symbol and residual.is_polynomial(unknown)):
        return None
    curvature = residual.diff(unknown).diff(unknown)
    if curvature.has(unknown) or not (second_derivative := evaluate_first(curvature, values)):
        return None
    slope = evaluate_first(residual.diff(unknown), values)
    return evaluate_first(unknown, values) - 2 * slope / second_derivative


def _generate_rearrangements(
    residual: sympy.Expr, unknown: sympy.Expr, values: Values
) -> Iterator[sympy.Expr]:
    """Yield the root with the equation's own grouping, such as (F cos θ − μ (m g − F sin θ))/m."""
    for degree in (1, 2):
        if (parts := split_linear(residual, unknown**degree)) is None:
            continue
        coefficient, constant = (-part if evaluate_first(parts[0], values) < 0 else part for part in parts)
        is_common_factor = coefficient == 1 or all(
            coefficient in sympy.Mul.make_args(term) for term in constant.args
        )
        if degree == 1 and is_common_factor and constant.is_Add:
            # A sum of contributions, such as v t + v²/(2 a).
            terms = [simplify_formula(term / coefficient, values) for term in constant.args]
            if len({sympy.fraction(term)[1] for term in terms}) > 1:
                yield sympy.Add(*terms)
        factors = sympy.Mul.make_args(sympy.factor_terms(constant / coefficient))
        root = sympy.Mul(
            *(base ** (exponent / degree) for base, exponent in (factor.as_base_exp() for factor in factors))
        )
        has_inner_fraction = any(
            sympy.fraction(term)[1] != 1 for total in root.atoms(sympy.Add) for term in total.args
        )
        if not (has_inner_fraction or root.has(sympy.I, sympy.Abs)) and is_satisfied(unknown, root, values):
            yield root


def take_square_root(radicand: sympy.Expr, values: Values) -> sympy.Expr:
    """Return the positive root, without the absolute values that SymPy would introduce."""
    root = sympy.Integer(1)
    for base, exponent in split_factors(radicand, values).items():
        if base != -1:
            root *= (base if evaluate_first(base, values) >= 0 else -base) ** (exponent * _HALF)
    return root


def _generate_roots(residual: sympy.Expr, unknown: sympy.Expr, values: Values) -> Iterator[sympy.Expr]:
    (symbol,) = unknown.free_symbols
    numerator = expand_polynomial(sympy.fraction(sympy.together(residual))[0])
    if residual.has(sympy.tan(symbol)) and residual.has(sympy.sin(symbol), sympy.cos(symbol)):
        numerator = expand_polynomial(
            sympy.fraction(
                sympy.together(residual.subs(sympy.tan(symbol), sympy.sin(symbol) / sympy.cos(symbol)))
            )[0]
        )
    for kernel, coefficients in _iterate_polynomial_forms(numerator, symbol):
        for root in _generate_polynomial_roots(coefficients, values):
            if kernel == unknown:
                yield root
            elif unknown.is_Symbol and is_satisfied(kernel, root, values):
                yield from _invert_kernel(kernel, root, symbol, values)
            elif kernel == symbol:
                yield root**2


def _iterate_polynomial_forms(
    numerator: sympy.Expr, symbol: sympy.Symbol
) -> Iterator[tuple[sympy.Expr, dict[int, sympy.Expr]]]:
    """Yield each function of `symbol` in which `numerator` is a polynomial, with its coefficients."""
    terms: dict[sympy.Expr, sympy.Expr] = {}
    for term in sympy.Add.make_args(numerator):
        coefficient, dependent = term.as_independent(symbol, as_Add=False)
        terms[dependent] = terms.get(dependent, 0) + coefficient
    if len(terms) == 2:  # such as a sin θ + b cos θ, or a x³ + b x
        (first, first_coefficient), (second, second_coefficient) = sorted(
            terms.items(), key=lambda item: (item[0] == 1, item[0].has(sympy.cos))
        )
        kernel = first / second
        if kernel.is_Pow and kernel.exp.is_negative:
            kernel, first_coefficient, second_coefficient = 1 / kernel, second_coefficient, first_coefficient
        yield kernel, {1: first_coefficient, 0: second_coefficient}
    powers = {dependent: dependent.as_base_exp() for dependent in terms if dependent != 1}
    bases = {base for base, _ in powers.values()}
    if len(bases) == 1 and all(exponent.is_Rational for _, exponent in powers.values()):
        exponents = {
            dependent: powers[dependent][1] if dependent != 1 else sympy.Integer(0) for dependent in terms
        }
        lowest = min(exponents.values())
        step = sympy.gcd_list([exponent - lowest for exponent in exponents.values()])
        if step:
            yield (
                bases.pop() ** step,
                {int((exponents[dependent] - lowest) / step): value for dependent, value in terms.items()},
            )
    radicals = [power for power in numerator.atoms(sympy.Pow) if power.has(symbol) and power.exp == _HALF]
    if len(radicals) == 1 and len(terms) > 2:  # isolate the radical, and square
        rest, coefficient = numerator.xreplace({radicals[0]: 0}), numerator.coeff(radicals[0])
        squared = expand_polynomial(
            sympy.fraction(sympy.together(rest**2 - coefficient**2 * radicals[0].base))[0]
        )
        if not squared.has(radicals[0]):
            yield from _iterate_polynomial_forms(squared, symbol)


def _generate_polynomial_roots(coefficients: dict[int, sympy.Expr], values: Values) -> Iterator[sympy.Expr]:
    constant, linear, quadratic = (sympy.sympify(coefficients.get(degree, 0)) for degree in range(3))
    if max(coefficients) == 1:
        yield -constant / linear
    elif max(coefficients) == 2:
        discriminant = linear**2 - 4 * quadratic * constant
        root = (
            take_square_root(discriminant, values)
            if evaluate_first(discriminant, values) > 0
            else sympy.Integer(0)
        )
        yield from ((sign * root - linear) / (2 * quadratic) for sign in (1, -1))


def _invert_kernel(
    kernel: sympy.Expr, value: sympy.Expr, symbol: sympy.Symbol, values: Values
) -> Iterator[sympy.Expr]:
    """Yield the values of `symbol` for which `kernel` might equal `value`."""
    if kernel == symbol:
        yield value
        return
    sine, cosine = sympy.sin(symbol), sympy.cos(symbol)
    rewritten = {
        sine / cosine: (sympy.tan(symbol), value),
        cosine / sine: (sympy.tan(symbol), 1 / value),
        sine * cosine: (sympy.sin(2 * symbol), 2 * value),
    }
    kernel, value = rewritten.get(kernel, (kernel, value))
    value = simplify_formula(value, values)
    if kernel.is_Pow and not kernel.exp.has(symbol):
        root = take_square_root(value, values) if kernel.exp == 2 else value ** (1 / kernel.exp)
        arguments = [root, -root]
    elif kernel.func in (sympy.sin, sympy.cos, sympy.tan):
        angle = getattr(sympy, f"a{kernel.func.__name__}")(value)
        arguments = [angle, -angle, sympy.pi - angle, sympy.pi + angle, angle - sympy.pi]
    elif kernel.func in (sympy.exp, sympy.log):
        arguments = [(sympy.log if kernel.func is sympy.exp else sympy.exp)(value)]
    else:
        return
    for argument in arguments:
        if is_satisfied(kernel.args[0], argument, values):
            yield from _generate_roots(kernel.args[0] - argument, symbol, values)
