"""Antiderivatives from a short table. `sympy.integrate` has no bound on its time."""

import sympy

from mechanim.derivation.result import DerivationError


def find_antiderivative(expression: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
    """Return an antiderivative of `expression`. Raise DerivationError if the table has none."""
    if expression.is_Add:
        return sympy.Add(*(find_antiderivative(term, variable) for term in expression.args))
    if not expression.has(variable):
        return expression * variable
    coefficient, dependent = expression.as_independent(variable, as_Add=False)
    if coefficient != 1:
        return coefficient * find_antiderivative(dependent, variable)
    if (primitive := _look_up_antiderivative(dependent, variable)) is not None:
        return primitive
    if (expanded := sympy.expand(dependent, deep=False)) != dependent:
        return find_antiderivative(expanded, variable)
    for factor in sympy.Mul.make_args(dependent):
        rest = dependent / factor
        if factor.func in (sympy.sin, sympy.cos, sympy.exp) and rest.is_polynomial(variable) and rest != 1:
            primitive = find_antiderivative(factor, variable)  # integration by parts
            return rest * primitive - find_antiderivative(rest.diff(variable) * primitive, variable)
    raise DerivationError(f"{expression} has no antiderivative in the table.")


def _look_up_antiderivative(function: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr | None:
    """Return the antiderivative of a power, a sine, a cosine or an exponential of a linear argument."""
    if function == variable:
        return variable**2 / 2
    argument = function.args[0]
    slope = argument.diff(variable)
    if slope.has(variable) or not slope:
        return None
    if function.is_Pow and function.exp.is_Rational:
        power = function.exp + 1
        return (argument**power / power if power else sympy.log(argument)) / slope
    primitives = {sympy.sin: -sympy.cos(argument), sympy.cos: sympy.sin(argument), sympy.exp: function}
    return primitives[function.func] / slope if function.func in primitives else None


def integrate_between(
    expression: sympy.Expr, variable: sympy.Symbol, lower: sympy.Expr, upper: sympy.Expr
) -> sympy.Expr:
    primitive = find_antiderivative(expression, variable)
    return primitive.xreplace({variable: upper}) - primitive.xreplace({variable: lower})
