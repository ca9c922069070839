"""Dimensional analysis, which converts a syntax tree to an expression in SI units."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from mechanim_physics.errors import DiagnosticCode, InputError
from mechanim_physics.expressions.dimensions import (
    Dimension,
    UnitInference,
    count_temperature_scales,
    describe_dimension,
    is_angle,
    is_dimensionless,
    parse_unit_dimension,
)
from mechanim_physics.expressions.parser import SyntaxNode, make_formula_error
from mechanim_physics.expressions.revolutions import (
    cancel_pi,
    convert_to_match,
    count_revolutions,
    is_count_per_rate,
)
from mechanim_physics.expressions.terms import Factors, Term, parse_number_term
from mechanim_physics.expressions.tree import Expression, apply_function, iter_leaves
from mechanim_physics.schema.units.catalog import RADIANS

_MAX_LEAF_COUNT = 1000  # after the givens are inlined
_PRODUCT_OPERATORS = ("*", "/", "^", "sqrt", "negative", "abs")


class UnitChecker:
    """A converter from the syntax trees of one formula `text` to terms, which rejects inconsistent units."""

    def __init__(
        self,
        text: str,
        resolve_name: Callable[[str], Term],
        unit_inference: UnitInference,
        alternate_unit: str,
    ) -> None:
        self._text = text
        self._resolve_name = resolve_name
        self._unit_inference = unit_inference
        self._alternate_unit = alternate_unit
        self._leaf_terms: dict[SyntaxNode, Term] = {}
        self._counts_revolutions = False

    def check_tree(self, tree: SyntaxNode) -> tuple[Term, bool]:
        """Return the term for `tree`, and whether the formula is unitless, and so implicitly in SI units.

        A formula is unitless if only its independent variables have units.
        """
        self._leaf_terms = {leaf: self._resolve_leaf(leaf) for leaf in tree.collect_leaves()}
        is_unitless = all(
            term.is_independent_variable or is_dimensionless(term.dimension)
            for term in self._leaf_terms.values()
        )
        if is_unitless:
            for leaf, term in self._leaf_terms.items():
                self._leaf_terms[leaf] = term._replace(
                    dimension=term.dimension * (not term.is_independent_variable)
                )
        self._counts_revolutions = False
        term = self._build_term(tree)
        is_reciprocal = tree.text == "/" and tree.operands[0].text == "1" and not tree.operands[0].unit
        if (
            is_reciprocal
            and not term.factors.pi
            and np.array_equal(term.dimension, parse_unit_dimension("Hz")[1])
        ):
            term = term._replace(factors=Factors(hertz=1))  # f = 1/T
        term = term._replace(factors=term.factors._replace(counts_revolutions=self._counts_revolutions))
        if len(list(islice(iter_leaves(term.expression), _MAX_LEAF_COUNT))) == _MAX_LEAF_COUNT:
            raise self.make_error(
                tree, f"with all its names written out, this has over {_MAX_LEAF_COUNT} parts."
            )
        return term._replace(is_independent_variable=False), is_unitless and not term.dimension[RADIANS]

    def check_dimension(self, tree: SyntaxNode, target: Term, requirement: str) -> Expression:
        """Return the expression for `tree`, which must have the dimension of `target`.

        `requirement` completes the error message, as in "speed needs m/s".
        """
        term, is_unitless = self.check_tree(tree)
        expected = target.dimension
        if is_angle(expected) and not term.has_explicit_unit and term.expression != 0:
            raise self._make_angle_unit_error(tree)
        term = convert_to_match(term, target)
        dimension = term.dimension
        if term.factors.pi == 1 and not dimension[RADIANS]:  # so that an unknown f in 2πf is not in rad/s
            dimension = dimension + expected[RADIANS] * parse_unit_dimension("rad")[1]
        if not is_unitless and not self._unit_inference.unify_dimensions(dimension, expected):
            raise self._make_dimension_error(tree, term.dimension, requirement)
        return term.expression

    def make_error(self, node: SyntaxNode, message: str) -> InputError:
        return make_formula_error(self._text, node.start, node.end, message)

    def _make_dimension_error(self, node: SyntaxNode, dimension: Dimension, requirement: str) -> InputError:
        message = f"this is {describe_dimension(dimension)}, but {requirement}."
        return make_formula_error(
            self._text, node.start, node.end, message, DiagnosticCode.UNEXPECTED_DIMENSION
        )

    def _resolve_leaf(self, node: SyntaxNode) -> Term:
        try:
            if node.kind == "number":
                term = parse_number_term(f"{node.text} {node.unit}", self._alternate_unit)
                if node.unit or term.factors.pi or not isinstance(term.expression, float):
                    return term
                return term._replace(factors=Factors(coefficient=term.expression))
            return self._resolve_name(node.text)
        except InputError as error:
            if error.diagnostics[0].key:  # the error is in another formula
                raise
            raise self.make_error(node, str(error)) from None

    def _build_term(self, node: SyntaxNode, product: SyntaxNode | None = None) -> Term:
        """Return the term for `node`. `product` is the outermost product of which `node` is a factor."""
        if not node.operands:
            term = self._leaf_terms[node]
        else:
            product = (product or node) if node.text in _PRODUCT_OPERATORS else None
            operands = [self._build_term(operand, product) for operand in node.operands]
            if node.text in ("+", "-"):
                operands[0] = convert_to_match(operands[0], operands[1]._replace(factors=Factors()))
                operands[1] = convert_to_match(operands[1], operands[0]._replace(factors=Factors()))
            elif node.text in ("sin", "cos", "tan"):
                operands = [convert_to_match(operands[0], Term.from_unit(0.0, "rad"))]
            expression = apply_function(node.text, *(operand.expression for operand in operands))
            dimension = self._infer_dimension(node, operands)
            has_explicit_unit = any(operand.has_explicit_unit for operand in operands) or node.text in (
                "asin",
                "acos",
                "atan",
            )
            units = [operand.unit for operand in operands if np.array_equal(operand.dimension, dimension)]
            factors = _combine_factors(node.text, operands)
            term = Term(expression, dimension, has_explicit_unit, max(units, default=""), factors=factors)
            if product:
                term = self._resolve_revolutions(node, term, product)
            if count_temperature_scales(dimension) > 1:
                raise self.make_error(
                    node, "a value in °C or °F may be a temperature or a difference. Give it in K."
                )
        if isinstance(term.expression, float) and not math.isfinite(term.expression):
            is_nan = math.isnan(term.expression)
            raise self.make_error(
                node, "this has no value." if is_nan else "this is too large, or divides by zero."
            )
        return term

    def _resolve_revolutions(self, node: SyntaxNode, term: Term, product: SyntaxNode) -> Term:
        term = cancel_pi(term)
        product_leaves = product.collect_leaves()
        has_pi = any(self._leaf_terms[leaf].factors.pi for leaf in product_leaves)
        if not has_pi and is_count_per_rate(term, [self._leaf_terms[leaf] for leaf in node.collect_leaves()]):
            term = count_revolutions(term)
        revolution, _, pi, _, counts_revolutions = term.factors
        if counts_revolutions and any((leaf.text, leaf.unit) == ("60", "") for leaf in product_leaves):
            raise self.make_error(product, "minutes are converted to seconds already. Leave out the 60.")
        if node is product and revolution * pi > 0 and abs(pi) >= abs(revolution):
            raise self.make_error(
                node,
                "a revolution counts as 2π already, so this pi is ambiguous. "
                "Give a frequency in Hz, or an angular speed in rad/s.",
            )
        self._counts_revolutions |= counts_revolutions
        return term

    def _infer_dimension(self, node: SyntaxNode, operands: list[Term]) -> Dimension:
        first = operands[0].dimension
        last = operands[-1].dimension
        match node.text:
            case "negative" | "abs":
                return first
            case "sqrt":
                return first / 2
            case "*":
                return first + last
            case "/":
                return first - last
            case "+" | "-":
                return self._infer_sum_dimension(node, operands)
            case "^":
                return self._infer_power_dimension(node, *operands)
        takes_angle = node.text in ("sin", "cos", "tan")
        if takes_angle and not operands[0].has_explicit_unit and operands[0].expression != 0:
            raise self._make_angle_unit_error(node.operands[0])
        if not self._unit_inference.unify_dimensions(
            first, parse_unit_dimension("rad" if takes_angle else "")[1]
        ):
            expected = "an angle" if takes_angle else "a plain number"
            raise self._make_dimension_error(node.operands[0], first, f"{node.text} needs {expected}")
        return parse_unit_dimension("rad" if node.text in ("asin", "acos", "atan") else "")[1]

    def _infer_sum_dimension(self, node: SyntaxNode, operands: list[Term]) -> Dimension:
        for term, other, operand_node in zip(operands, operands[::-1], node.operands, strict=True):
            if term.expression == 0 and not term.has_explicit_unit:  # a unitless zero matches any dimension
                return other.dimension
            if is_angle(other.dimension) and not term.has_explicit_unit:
                raise self._make_angle_unit_error(operand_node)
        first, second = (term.dimension for term in operands)
        if not self._unit_inference.unify_dimensions(first, second):
            raise self.make_error(
                node,
                f"the first of these is {describe_dimension(first)}, "
                f"and the second is {describe_dimension(second)}.",
            )
        return first if first[RADIANS] or not second[RADIANS] else second

    def _infer_power_dimension(self, node: SyntaxNode, base: Term, power: Term) -> Dimension:
        if not self._unit_inference.unify_dimensions(power.dimension, parse_unit_dimension("")[1]):
            raise self._make_dimension_error(node.operands[1], power.dimension, "a power is a plain number")
        if isinstance(power.expression, float):
            return base.dimension * power.expression
        if not self._unit_inference.unify_dimensions(base.dimension, parse_unit_dimension("")[1]):
            raise self.make_error(node, "a quantity with a unit can be raised only to a fixed number.")
        return parse_unit_dimension("")[1]

    def _make_angle_unit_error(self, node: SyntaxNode) -> InputError:
        angle_text = self._text[node.start : node.end]
        if node.kind == "number":
            return self.make_error(
                node, f"is this in degrees or in radians? Write {angle_text}° or {angle_text} rad."
            )
        return self.make_error(
            node, f'is {angle_text} in degrees or in radians? Give it a unit, as in "30°" or "0.5 rad".'
        )


def _combine_factors(operator: str, operands: list[Term]) -> Factors:
    first = operands[0].factors
    last = operands[-1].factors
    match operator:
        case "*":
            return first.multiply_by(last)
        case "/":
            return first.multiply_by(last.raise_to(-1.0))
        case "^" if isinstance(exponent := operands[1].expression, float):
            return first.raise_to(exponent)
        case "sqrt":
            return first.raise_to(0.5)
        case "negative" | "abs":
            return first.raise_to(1.0)
        case "+" | "-":
            revolution = first.revolution if first.revolution == last.revolution else 0.0
            return Factors(revolution, max(first.hertz, last.hertz, key=abs))
    return Factors()
