"""The evidence for a vote that compares a find with its value in a rerun."""

import math
import re
from collections.abc import Iterator

from mechanim.analysis.labels import format_formula_value
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.claims.compiler import format_choice_key
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.composed_statement import format_result_symbol
from mechanim.storyboard.steps import SolvedExample
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError
from mechanim_physics.problems.solver import ProblemSolution, solve_problem

_EQUALITY_TOLERANCE = 1e-6  # relative


def iterate_rerun_sentences(
    example: SolvedExample, pause_index: int, narrator: Narrator
) -> Iterator[TextLine]:
    """Yield a sentence for each find of a rerun that a correct choice's `when` reads."""
    variant = example.variants[0]
    clip = variant.clip
    conditions = " ".join(
        predicate.text
        for index in variant.correct_choices[pause_index]
        for predicate in clip.claims.choice_conditions.get(
            f"{format_choice_key(pause_index, index)}.when", ()
        )
    )
    for run_name, problem in clip.claims.reruns.items():
        names = [
            name for name in problem.finds if re.search(rf"\b{re.escape(f'{run_name}.{name}')}\b", conditions)
        ]
        if not names:
            continue
        try:
            solution = solve_problem(problem)
        except InputError:  # another find has no value in this run
            continue
        if not (change := _format_change(variant, solution)):
            continue
        for name in names:
            formula, original = problem.finds[name], clip.problem.finds[name]
            is_equal = math.isclose(
                solution.evaluator.evaluate_scalar(formula.expression),
                variant.solution.evaluator.evaluate_scalar(original.expression),
                rel_tol=_EQUALITY_TOLERANCE,
            )
            if is_equal and _is_canceled(example, change[0].text, name):
                yield narrator.compose_line("question.rerun_canceled", quantity=change[:-1])
            yield narrator.compose_line(
                "question.rerun_equal" if is_equal else "question.rerun_different",
                change=change,
                symbol=format_result_symbol(variant, name),
                value=format_formula_value(clip, solution, name, formula),
                original=format_formula_value(clip, variant.solution, name, original),
            )


def _is_canceled(example: SolvedExample, latex: str, find_name: str) -> bool:
    """Return whether the symbol `latex` is in the derivation, but not among the givens of the answer."""
    symbols = example.derivations[0].symbols if example.derivations else {}
    return latex in symbols and any(
        step.answer_name == find_name
        and step.value_forms
        and all(other != latex and symbols[other].role != "intermediate" for other in step.symbols)
        and sum(symbols[other].role == "asked" for other in step.symbols) <= 1
        for step in example.script.derived_steps
    )


def _format_change(variant: SolvedVariant, rerun: ProblemSolution) -> TextLine:
    """Return the equation of the only quantity that `rerun` changes, or () if there is not exactly one."""
    equations = set()
    for key, entry in rerun.evaluator.entries.items():
        original = variant.entries.get(key)
        if entry.is_table or entry.raw_value is None or (original and original.value == entry.value):
            continue
        symbol = variant.notation.find_key_symbol(key)
        if not (symbol and isinstance(entry.value, float)):
            return ()
        value = math.radians(entry.value) if entry.unit == "deg" else entry.value
        text = variant.clip.number_style.format_si_value(value, "rad" if entry.unit == "deg" else entry.unit)
        equations.add((*symbol.caption.runs, TextSpan(f" = {text}")))
    return equations.pop() if len(equations) == 1 else ()
