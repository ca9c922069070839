"""Conversion of an expression to a syntax tree in a textbook's order: m g sin θ, positive terms first."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import reduce

import sympy

from mechanim.derivation.evaluation import FUNCTION_NAMES, evaluate_first
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.variables import VariablePool, get_dimension
from mechanim_physics.expressions.parser import SyntaxNode

# The order of the factors in a product.
_FACTOR_UNITS = (
    "",
    "N·m²/kg²",
    "kg",
    "kg·m²",
    "kg/s",
    "kg/m",
    "N/m",
    "N·m",
    "N",
    "m/s²",
    "m/s",
    "m",
    "rad/s²",
    "rad/s",
    "rad",
    "s",
)
_SUM_RANK, _RADICAL_RANK, _FUNCTION_RANK = (len(_FACTOR_UNITS) + offset for offset in range(3))
_PRECEDENCES = {"+": 1, "-": 1, "negative": 1, "*": 2, "/": 2, "^": 3}


def _make_leaf(kind: str, text: object) -> SyntaxNode:
    return SyntaxNode(kind, str(text), 0, 0)  # type: ignore[arg-type]


def _apply(operation: str, *operands: SyntaxNode) -> SyntaxNode:
    return SyntaxNode("apply", operation, 0, 0, operands)


def _multiply(factors: Iterable[SyntaxNode]) -> SyntaxNode:
    return reduce(
        lambda first, second: _apply("*", first, second), list(factors) or [_make_leaf("number", 1)]
    )


class TreeBuilder:
    """The leaves of its trees are the names of SymPy symbols."""

    def __init__(
        self,
        pool: VariablePool,
        has_leading_fractions: bool,
        variable: sympy.Expr | None = None,
        rod_lengths: Collection[sympy.Expr] = (),
    ) -> None:
        """If `has_leading_fractions`, a term is ½ m v², and otherwise m v²/2.

        With a `variable`, a sum is in descending powers of it. For an L in `rod_lengths`, ½ m g L is
        m g (L/2).
        """
        self._variable, self._rod_lengths = variable, rod_lengths
        self._pool, self._has_leading_fractions = pool, has_leading_fractions

    def build_tree(self, expression: sympy.Expr) -> SyntaxNode:
        terms = sorted(
            map(self._split_sign, sympy.Add.make_args(expression)),
            key=lambda term: (-term[1].get(self._variable, 0), term[0], self._rank_term(term[1])),
        )
        (is_negative, first), *others = terms
        differences = [
            base
            for base, exponent in first.items()
            if base.is_Add and exponent == 1 and not self._is_negated(-base)
        ]
        if is_negative and differences and not others:
            reversed_base = differences[0]  # −(b − a) is a − b
            first = {-base if base == reversed_base else base: exponent for base, exponent in first.items()}
            is_negative = False
        tree = self._build_product(first)
        tree = _apply("negative", tree) if is_negative else tree
        for is_negative, term in others:
            tree = _apply("-" if is_negative else "+", tree, self._build_product(term))
        return tree

    def _split_sign(self, term: sympy.Expr) -> tuple[bool, dict[sympy.Expr, sympy.Expr]]:
        """Return whether `term` is subtracted, and its factors. L − L cos θ has the factor L."""
        factors: dict[sympy.Expr, sympy.Expr] = {}
        is_negative = False
        for factor in sympy.Mul.make_args(term):
            base, exponent = (
                (factor, sympy.Integer(1))
                if factor.is_Number or factor.func is sympy.exp
                else factor.as_base_exp()
            )
            if exponent.is_Integer and (
                (base.is_Number and base < 0) or (base.is_Add and self._is_negated(base))
            ):
                base, is_negative = -base, is_negative ^ bool(exponent % 2)
            if base.is_Add and exponent.is_Integer:
                for symbol in sorted(base.atoms(sympy.Symbol, sympy.sin, sympy.cos), key=str):
                    if all(symbol in sympy.Mul.make_args(summand) for summand in base.args):
                        base = sympy.Add(*(summand / symbol for summand in base.args))
                        factors[symbol] = factors.get(symbol, 0) + exponent
            factors[base] = factors.get(base, 0) + exponent
        for base in [base for base, exponent in factors.items() if exponent == 1 and _is_difference(base)]:
            is_length = all(self._pool.variables[symbol].unit == "m" for symbol in base.free_symbols)
            is_reversible = is_length or (is_negative and not self._has_leading_fractions)
            if is_reversible and -base not in factors and evaluate_first(base, self._pool.values) < 0:
                factors[-base], is_negative = factors.pop(base), not is_negative
        return is_negative, factors

    def _is_negated(self, total: sympy.Expr) -> bool:
        """Return whether every term of the sum `total` would be printed with a minus sign."""
        return all(self._split_sign(term)[0] for term in total.args)

    def _rank_term(self, factors: dict[sympy.Expr, sympy.Expr]) -> tuple[object, ...]:
        """Put a number first, then a lower power of time, then fewer factors: M + m sin²θ."""
        symbols = sorted({symbol for base in factors for symbol in base.free_symbols}, key=str)
        time_power = sum(
            exponent
            for base, exponent in factors.items()
            if base.is_Symbol and self._pool.variables[base].unit == "s"
        )
        has_radical = any(not exponent.is_Integer for exponent in factors.values())
        return (
            has_radical,
            float(time_power),
            len(symbols) > 0,
            sum(base.is_Add for base in factors),
            sum(base.is_Symbol for base in factors),
            any(base.is_Function for base in factors),
            len(symbols) == 1 and self._pool.variables[symbols[0]].latex[0].islower(),
            len(symbols) == 1 and self._pool.variables[symbols[0]].latex != "g",
            [str(symbol) for symbol in symbols],
        )

    def _rank_factor(self, base: sympy.Expr, exponent: sympy.Expr) -> tuple[float, int, str]:
        if not base.free_symbols:
            return -1, 0, str(base)
        if base == self._variable:
            return _SUM_RANK, 3, ""
        if base.is_Function:
            return _FUNCTION_RANK, {sympy.cos: 1, sympy.tan: 2}.get(base.func, 0), str(base.args)
        dimensions = {get_dimension(self._pool.variables[symbol].unit) for symbol in base.free_symbols}
        ranks = [rank for rank, unit in enumerate(_FACTOR_UNITS) if dimensions == {get_dimension(unit)}]
        if base.is_Symbol:
            variable = self._pool.variables[base]
            is_small_mass = variable.unit == "kg" and variable.latex[0].islower()  # G M m
            return (ranks or [_FACTOR_UNITS.index("N")])[0], int(is_small_mass), str(base)
        is_total_mass = ranks and _FACTOR_UNITS[ranks[0]].startswith("kg") and abs(exponent) == 1
        return ranks[0] if is_total_mass else _SUM_RANK, 2, str(base)

    def _build_product(self, factors: dict[sympy.Expr, sympy.Expr], is_radicand: bool = False) -> SyntaxNode:
        root_index = math.lcm(*(exponent.q for exponent in factors.values() if exponent.is_Rational))
        if root_index > 2:
            return self._build_root(factors, root_index)
        coefficient, powers, radicand = sympy.Integer(1), {}, {}
        for base, exponent in _merge_tangents(factors).items():
            if base.is_Rational and exponent.is_Integer:
                coefficient *= base**exponent
            elif exponent.is_Rational and exponent.q == 2:
                radicand[base] = 2 * exponent
            elif exponent:
                powers[base] = exponent
        number = sympy.Mul(*(base**exponent for base, exponent in radicand.items() if base.is_Rational))
        is_period = bool(radicand) and powers.get(sympy.pi) == 1  # 2π √(…)
        if is_period or (number != 1 and (coefficient.q > 1 or number.q > 1)):  # √70/7 is √(10/7)
            outer = sympy.Integer(2 if is_period else 1)
            radicand = {base: exponent for base, exponent in radicand.items() if not base.is_Rational}
            radicand[number * (coefficient / outer) ** 2], coefficient = sympy.Integer(1), outer
        ordered = sorted(powers.items(), key=lambda item: self._rank_factor(*item))
        upper = [base for base, exponent in ordered if exponent.is_positive]
        ends_with_gravity = upper and upper[-1].is_Symbol and self._pool.variables[upper[-1]].latex == "g"
        if ends_with_gravity and any(map(_is_difference, upper)):  # g (m₂ − m₁)/(m₁ + m₂)
            ordered.sort(key=lambda item: bool(item[0].is_Add and item[1].is_positive))
        halved = self._find_halved_length(coefficient, powers)
        coefficient = coefficient if halved is None else sympy.Integer(1)
        numerator = [
            self._build_half_power(base, exponent) if base == halved else self._build_power(base, exponent)
            for base, exponent in ordered
            if not exponent.is_negative
        ]
        denominator = [
            self._build_power(base, -exponent) for base, exponent in ordered if exponent.is_negative
        ]
        if radicand and all(exponent < 0 and not base.is_Rational for base, exponent in radicand.items()):
            denominator.append(
                _apply(
                    "sqrt",
                    self._build_product({base: -exponent for base, exponent in radicand.items()}, True),
                )
            )
        elif radicand:
            index = sum(
                self._rank_factor(base, exponent)[0] < _RADICAL_RANK
                for base, exponent in ordered
                if not exponent.is_negative
            )
            numerator.insert(index, _apply("sqrt", self._build_product(radicand, True)))
        top, bottom = ([_make_leaf("number", part)] * (part != 1) for part in (coefficient.p, coefficient.q))
        if bottom and numerator and not denominator and self._has_leading_fractions and not is_radicand:
            return _multiply([_apply("/", _make_leaf("number", coefficient.p), *bottom), *numerator])
        tree = _multiply([*top, *numerator])
        return _apply("/", tree, _multiply([*bottom, *denominator])) if bottom or denominator else tree

    def _find_halved_length(
        self, coefficient: sympy.Expr, powers: dict[sympy.Expr, sympy.Expr]
    ) -> sympy.Expr | None:
        """Return the rod's length L in a moment for which `coefficient` × Lⁿ is (L/2)ⁿ, or None."""
        is_moment = len(powers) > 1 and all(exponent.is_positive for exponent in powers.values())
        lengths = (base for base in powers if is_moment and base in self._rod_lengths)
        return next((length for length in lengths if coefficient * 2 ** powers[length] == 1), None)

    def _build_half_power(self, base: sympy.Expr, exponent: sympy.Expr) -> SyntaxNode:
        half = _apply("/", self.build_tree(base), _make_leaf("number", 2))
        return half if exponent == 1 else _apply("^", half, self.build_tree(exponent))

    def _build_root(self, factors: dict[sympy.Expr, sympy.Expr], root_index: int) -> SyntaxNode:
        """Return a product with its numbers and its fractional powers under one root."""
        inner = {
            base: exponent * root_index
            for base, exponent in factors.items()
            if exponent.is_Rational and (base.is_Rational or not exponent.is_Integer)
        }
        outer = {base: exponent for base, exponent in factors.items() if base not in inner}
        root = _apply("^", self._build_product(inner, True), self.build_tree(sympy.Rational(1, root_index)))
        return _apply("*", self._build_product(outer), root) if outer else root

    def _build_power(self, base: sympy.Expr, exponent: sympy.Expr) -> SyntaxNode:
        if base.is_Symbol or base is sympy.pi:
            tree = _make_leaf("name", base)
        elif base.func in FUNCTION_NAMES:
            tree = _apply(FUNCTION_NAMES[base.func], self.build_tree(base.args[0]))
        elif base.is_Add or base.is_Mul or base.is_Pow or base.is_Rational:
            tree = self.build_tree(base)
        else:
            raise DerivationError(f"{base} cannot be printed.")
        return tree if exponent == 1 else _apply("^", tree, self.build_tree(exponent))


def _is_subtracted(term: sympy.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _is_difference(expression: sympy.Expr) -> bool:
    return bool(expression.is_Add) and any(map(_is_subtracted, expression.args))


def _merge_tangents(factors: dict[sympy.Expr, sympy.Expr]) -> dict[sympy.Expr, sympy.Expr]:
    """Return `factors` with each quotient of a sine and a cosine as a tangent."""
    merged = dict(factors)
    for sine, exponent in factors.items():
        if (
            sine.func is sympy.sin
            and (cosine := sympy.cos(sine.args[0])) in factors
            and factors[cosine] * exponent < 0
        ):
            power = min(abs(exponent), abs(factors[cosine])) * sympy.sign(exponent)
            merged |= {
                sine: exponent - power,
                cosine: factors[cosine] + power,
                sympy.tan(sine.args[0]): power,
            }
    return merged


def format_formula_text(tree: SyntaxNode, format_name: Callable[[str], str]) -> str:
    """Return `tree` in the grammar of clip files."""
    if not tree.operands:
        return format_name(tree.text) if tree.kind == "name" and tree.text != "pi" else tree.text
    texts = [format_formula_text(operand, format_name) for operand in tree.operands]
    if tree.text not in _PRECEDENCES:
        return f"{tree.text}({texts[0]})"
    for index, operand in enumerate(tree.operands):
        # An operand of equal precedence needs parentheses after a minus sign or a division, and in a power.
        is_strict = tree.text in ("^", "negative") or (index and tree.text in ("-", "/"))
        precedence = _PRECEDENCES.get(operand.text, 4) if operand.operands else 4
        if precedence < _PRECEDENCES[tree.text] + bool(is_strict):
            texts[index] = f"({texts[index]})"
    if tree.text == "negative":
        return f"-{texts[0]}"
    return ("^" if tree.text == "^" else f" {tree.text} ").join(texts)
