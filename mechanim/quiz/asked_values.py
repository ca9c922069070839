"""The finds and unknowns of one version, with the words that ask for each."""

import math
from typing import NamedTuple

from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.analysis.worked_solution import sum_term_magnitudes
from mechanim.derivation.result import Phrase
from mechanim.quiz.sign_conventions import SignConvention, find_sign_convention
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.composed_statement import format_result_symbol
from mechanim.storyboard.sections.subjects import describe_expression
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim.versions.version import Version
from mechanim_physics.expressions.tree import Expression, FunctionCall
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import ResultRef, UnknownRef

_ZERO_TOLERANCE = 1e-8  # relative


class AskedValue(NamedTuple):
    name: str
    symbol: TextLine
    request: TextLine  # such as "Find a, the crate's acceleration."
    value: float  # in SI units and radians
    si_unit: str
    convention: SignConvention
    is_redundant: bool  # whether it is an unknown whose magnitude is also that of a find


def list_asked_values(version: Version) -> list[AskedValue]:
    """Return the unknowns and the finds of the first variant of `version`."""
    variant = version.variants[0]
    finds = variant.clip.problem.finds
    results = variant.solution.requested_results
    values = {
        answer.name: _drop_solver_error(variant, answer.name, answer.value)
        for answer in version.answers
        if answer.variant_index == 0 and answer.name in results
    }
    case = [span for name in format_variant_names(version.variants, is_asking=True)[:1] for span in name.runs]
    asked_values = []
    for name, result in results.items():
        expression = _resolve_expression(variant, name)
        symbol = format_result_symbol(variant, name)
        request = format_request(variant, name)
        is_redundant = name not in finds and any(
            results[other].unit == result.unit
            and math.isclose(abs(values[other]), abs(values[name]), rel_tol=1e-6)
            for other in finds
        )
        asked_values.append(
            AskedValue(
                name,
                symbol,
                (*case, TextSpan(": "), *request) if case else request,
                values[name],
                result.unit,
                _find_convention(variant, expression),
                is_redundant,
            )
        )
    return asked_values


def _drop_solver_error(variant: SolvedVariant, name: str, value: float) -> float:
    """Return `value`, or 0 if it is only what remains of terms that cancel or of a search for zero."""
    problem = variant.clip.problem
    if name in problem.finds:
        scale = sum_term_magnitudes(
            problem.finds[name].expression, variant.solution.evaluator.evaluate_scalar
        )
    else:
        scale = next(abs(unknown.initial_guess) for unknown in problem.unknowns if unknown.name == name)
    return value if abs(value) > _ZERO_TOLERANCE * scale else 0.0


def _resolve_expression(variant: SolvedVariant, name: str) -> Expression:
    finds = variant.clip.problem.finds
    return finds[name].expression if name in finds else _resolve_unknown(variant, name)


def _resolve_unknown(variant: SolvedVariant, name: str) -> UnknownRef:
    """Return the unknown `name`, or for a given that is the value of exactly one key, that key."""
    keys = [
        key
        for key, entry in variant.entries.items()
        if is_formula(entry.raw_value) and extract_formula_text(str(entry.raw_value)) == name
    ]
    return UnknownRef(keys[0] if len(keys) == 1 else name)


def _find_convention(variant: SolvedVariant, expression: Expression) -> SignConvention:
    problem = variant.clip.problem
    # A result that is a length, such as a range, has no direction.
    if isinstance(expression, ResultRef) and problem.system.results[expression.name].unit != "m":
        from mechanim.derivation.model.quantities import find_result_formula  # which imports SymPy

        if formula := find_result_formula(problem, expression.name):
            expression = problem.parse_formula(formula).expression
    is_planar = not variant.lab_trajectory.is_spatial and variant.clip.show.view == "side"
    return find_sign_convention(expression, is_planar)


def format_request(variant: SolvedVariant, name: str) -> TextLine:
    """Return the sentence that asks for the find or the unknown `name`, in the clip's language."""
    symbol, expression = format_result_symbol(variant, name), _resolve_expression(variant, name)
    translate = variant.clip.translator
    if isinstance(expression, FunctionCall) and expression.function == "abs":
        expression = expression.operands[0]
    subject = describe_expression(variant, expression, Narrator(translate.language_code))
    prefix, _, suffix = Phrase("Find {symbol}.", {"symbol": "\n"}).format_text(translate).partition("\n")
    comma = TextSpan("，" if translate.language_code == "zh" else ", ")
    return (TextSpan(prefix), *symbol, *((comma, *subject) if subject else ()), TextSpan(suffix))
