"""A derivation that supplies the illustrations of a typed `[[solution]]`, in that solution's symbols."""

import re

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.presentation import derive_variant
from mechanim.derivation.result import Derivation, DerivationStep
from mechanim.derivation.sampling.inputs import add_latex_subscript
from mechanim.storyboard.sections.states.equations import is_close
from mechanim.text.equations import format_name_latex

_FORCE_PRINCIPLES = {"second_law", "torque"}


def derive_like_typed_solution(variant: SolvedVariant) -> Derivation | None:
    """Return a derivation by the clip's method, unless it needs forces or contradicts a typed symbol."""
    clip = variant.clip
    if not (clip.solution_steps and clip.has_requested_results):
        return None
    shows_energy = "energy" in map(str, clip.show.bars)
    derivation = derive_variant(variant, "energy" if shows_energy else "")
    principles = {step.principle for step in derivation.equations}
    if principles & _FORCE_PRINCIPLES and not (shows_energy and "energy" in principles):
        return None
    evaluate = variant.solution.evaluator.evaluate_scalar
    results = {
        format_name_latex(step.equation.name): (
            evaluate(step.equation.result.expression),
            step.equation.result.unit,
        )
        for step in clip.solution_steps
        if step.equation and step.equation.name
    }
    names = {
        latex: typed_latex
        for latex, meaning in derivation.symbols.items()
        for typed_latex, (value, unit) in results.items()
        if meaning.role != "given"
        and typed_latex not in derivation.symbols
        and unit == meaning.unit
        and is_close(value, meaning.value)
    }
    givens = set(map(variant.notation.format_variable_latex, clip.problem.given))
    names |= {
        latex: add_latex_subscript(latex, "1")
        for latex, meaning in derivation.symbols.items()
        if meaning.role == "intermediate" and latex in givens and latex not in names
    }
    symbols = {names.get(latex, latex): meaning for latex, meaning in derivation.symbols.items()}
    if len(symbols) < len(derivation.symbols) or any(
        latex in symbols and not is_close(abs(value), abs(symbols[latex].value))
        for latex, (value, _) in results.items()
    ):
        return None
    return derivation._replace(
        steps=[_rename_symbols(step, names) for step in derivation.steps], symbols=symbols
    )


def _rename_symbols(step: DerivationStep, names: dict[str, str]) -> DerivationStep:
    if not names:
        return step
    pattern = re.compile(rf"(?<![\w\\])(?<!_\{{)(?:{'|'.join(map(re.escape, names))})(?!\w)")
    terms = (
        term._replace(
            latex=pattern.sub(lambda match: names[match[0]], term.latex),
            symbols=tuple(names.get(latex, latex) for latex in term.symbols),
        )
        for term in step.terms
    )
    return step._replace(terms=tuple(terms), symbols=tuple(names.get(latex, latex) for latex in step.symbols))
