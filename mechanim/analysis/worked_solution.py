"""Worked solutions: each formula in symbols, with numbers and as a value, checked against the simulation."""

import math
from collections.abc import Callable
from dataclasses import replace

from mechanim.analysis.labels import build_caption, format_formula_value, format_raw_value
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.solution_steps import SolutionStep, StepEquation
from mechanim.text.equations import format_expression_latex, format_name_latex, format_quantity_latex
from mechanim.text.paragraphs import Paragraph, split_paragraphs
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError
from mechanim_physics.expressions.dimensions import parse_unit, parse_unit_dimension
from mechanim_physics.expressions.parser import SyntaxNode
from mechanim_physics.expressions.tree import Expression, FunctionCall
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.problems.symbol_table import with_error_key
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.number_format import append_unit
from mechanim_physics.schema.number_parser import parse_numeral


def build_worked_solution(variant: SolvedVariant) -> list[list[Paragraph]]:
    """Return the paragraphs of each solution step."""
    return [_format_step(variant, step) for step in variant.clip.solution_steps]


def _format_step(variant: SolvedVariant, step: SolutionStep) -> list[Paragraph]:
    label = f"{step.key}.text"
    clip = replace(
        variant.clip, labels={label: step.text}, formulas=step.formulas, explicit_labels=frozenset([label])
    )
    paragraphs = split_paragraphs(build_caption(clip, variant.solution, label).runs)
    if step.equation:
        value = _verify_step_value(variant, step.key, step.equation)
        forms = _format_equation_forms(variant, step.equation, value)
        paragraphs.append(Paragraph(tuple(TextSpan(form, is_math=True) for form in forms), role="formula"))
    return paragraphs


def _verify_step_value(variant: SolvedVariant, key: str, equation: StepEquation) -> float:
    """Return the value of `equation`. Raise InputError at `key` if it differs from the expected value."""
    evaluate = variant.solution.evaluator.evaluate_scalar
    with with_error_key(f"{key}.formula"):
        value = evaluate(equation.result.expression)
    # Where terms cancel, the remainder is rounding error.
    tolerance = 1e-9 * sum_term_magnitudes(equation.result.expression, evaluate)
    value = value if abs(value) > tolerance else 0.0
    if equation.expected:
        with with_error_key(f"{key}.equals"):
            expected = evaluate(equation.expected.expression)
        if abs(value - expected) > (equation.tolerance + 1e-9) * abs(expected) + (
            0 if value else tolerance or 1e-9
        ):
            value_text, expected_text = _format_distinct_values(
                variant, value, expected, equation.result.unit
            )
            advice = (
                "Only the signs differ. A vector's plain name is its size, and with _x or _y it has a sign."
                if math.isclose(value, -expected, rel_tol=equation.tolerance + 1e-9)
                else f"They may differ by {100 * equation.tolerance:g}%. "
                "Correct the formula, or give the step a tolerance."
            )
            raise InputError.at(
                f"{key}.formula",
                f"this gives {value_text}, but the simulation gives "
                f"{equation.expected_text} = {expected_text}. {advice}",
            )
    return value


def sum_term_magnitudes(expression: Expression, evaluate: Callable[[Expression], float]) -> float:
    """Return the magnitude that `expression` would have if no terms canceled."""
    if isinstance(expression, FunctionCall) and expression.function in ("+", "-", "*", "negative", "abs"):
        magnitudes = [sum_term_magnitudes(operand, evaluate) for operand in expression.operands]
        return math.prod(magnitudes) if expression.function == "*" else sum(magnitudes)
    return abs(evaluate(expression))


def _format_distinct_values(variant: SolvedVariant, first: float, second: float, unit: str) -> list[str]:
    """Return `first` and `second` with the fewest digits, from 3 to 9, that distinguish them."""
    for digits in range(3, 10):
        texts = [
            variant.clip.number_style.format_si_value(value, unit, f".{digits}g") for value in (first, second)
        ]
        if texts[0] != texts[1]:
            break
    return texts


def _format_equation_forms(variant: SolvedVariant, equation: StepEquation, value: float) -> list[str]:
    """Return the distinct LaTeX forms of `equation`. Each form after the first starts with an equals sign."""
    number_style = variant.clip.number_style

    def format_number(leaf: SyntaxNode) -> str:
        return format_quantity_latex(
            number_style.format_literal(parse_numeral(leaf.text).display_text, leaf.unit)
        )

    def format_symbol(leaf: SyntaxNode, _: bool) -> str:
        if leaf.kind != "name":
            return format_number(leaf)
        is_step = leaf.text in equation.referenced_steps
        return (format_name_latex if is_step else variant.notation.format_variable_latex)(leaf.text)

    def format_value(leaf: SyntaxNode, is_angle: bool) -> str:
        if leaf.kind == "number" or leaf.text in ("pi", "π"):
            return format_symbol(leaf, is_angle)
        text = format_substituted_value(
            variant,
            leaf.text,
            equation.variable_formulas[leaf.text],
            is_angle,
            is_step=leaf.text in equation.referenced_steps,
            counts_revolutions=equation.counts_revolutions,
        )
        return format_quantity_latex(text)

    result = Formula(value, equation.result.unit)
    is_unknown = any(unknown.name == equation.name for unknown in variant.clip.problem.unknowns)
    result_text = format_formula_value(
        variant.clip, variant.solution, equation.name if is_unknown else "", result
    )
    is_angle = result.unit == "rad"
    forms = [
        format_expression_latex(equation.syntax_tree, format_leaf, is_angle)
        for format_leaf in (format_symbol, format_value)
    ]
    first, *others = dict.fromkeys([*forms, format_quantity_latex(result_text)])
    prefix = f"{format_name_latex(equation.name)} = " if equation.name else ""
    return [prefix + first, *(f"= {form}" for form in others)]


def format_substituted_value(
    variant: SolvedVariant,
    name: str,
    formula: Formula,
    is_angle: bool,
    *,
    is_step: bool = False,
    counts_revolutions: bool = False,
    rounding_spec: str = "",
) -> str:
    """Return the value of `formula`, the variable `name`, in SI, in its original notation if that is SI.

    `rounding_spec` is the format of a value with over five digits, and defaults to that of the clip.
    """
    number_style = variant.clip.number_style
    value = variant.solution.evaluator.evaluate_scalar(formula.expression)
    raw_value = variant.clip.problem.given.get(name)
    if raw_value is not None and not has_unknown_or_formula(raw_value) and not is_step:
        numeral = parse_numeral(str(raw_value))
        if counts_revolutions and parse_unit(numeral.unit).revolution_exponent == 1:
            return number_style.format_unconverted_value(
                value / math.tau, formula.unit.replace("rad", "rev"), ".5g"
            )
        if parse_unit_dimension(numeral.unit)[0] == 1 or (is_angle and formula.unit == "rad"):
            return append_unit(number_style.format_literal(numeral.display_text), numeral.unit)
    entry = None if is_step or name in variant.clip.problem.given else variant.entries.get(name)
    is_in_si = (
        entry
        and isinstance(entry.value, float)
        and entry.raw_value is not None
        and is_number(str(entry.raw_value))
    )
    if (
        entry
        and is_in_si
        and (text := format_raw_value(variant.clip, entry.raw_value, entry.unit)).endswith(
            f"\u00a0{formula.unit}"
        )
    ):
        return text
    if formula.unit == "rad" and is_angle:
        return number_style.format_si_value(value, "rad")
    is_short = float(f"{value:.5g}") == float(f"{value:.12g}") and name != "G" and not is_step
    return number_style.format_unconverted_value(value, formula.unit, ".5g" if is_short else rounding_spec)
