"""The steps of a derivation as translated text and math, which every output shows."""

import math
import re
from collections.abc import Iterator, Sequence

from mechanim.analysis.labels import format_formula_value
from mechanim.analysis.script import ClipScript, DerivedStep, build_script
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.result import Answer, Derivation, DerivationStep, Phrase
from mechanim.derivation.sampling.inputs import get_caption_latex
from mechanim.text.equations import format_name_latex, format_quantity_latex
from mechanim.text.latex import convert_latex_to_text
from mechanim.text.numbers import ANSWER_FORMAT, FOUR_DIGIT_PATTERN
from mechanim_physics.problems.variables import Formula

_MIN_CONVERTED_VALUES = {"s": 60.0, "rad": math.tau}  # above which an answer is shown in SI too


def derive_variant(variant: SolvedVariant, default_method: str = "") -> Derivation:
    """Return the derivation by the method that the clip's `derive` prefers, or else by `default_method`."""
    from mechanim.derivation.deriver import derive_solution  # which imports SymPy

    return derive_solution(variant, variant.clip.derivation_method or default_method)


def list_derived_steps(variant: SolvedVariant, derivation: Derivation) -> list[DerivedStep]:
    """Return the steps of `derivation`, in which each answer has its value once."""
    return [_convert_step(variant, derivation, step) for step in _list_source_steps(variant, derivation)]


def _is_repeated_by_find(variant: SolvedVariant, derivation: Derivation, name: str) -> bool:
    """Return whether `name` is an unknown key whose magnitude is also that of a find."""
    problem, answer = variant.clip.problem, derivation.answers[name]
    return not (name in problem.finds or name in problem.given) and any(
        other.unit == answer.unit and math.isclose(abs(other.value), abs(answer.value), rel_tol=1e-6)
        for other_name, other in derivation.answers.items()
        if other_name in problem.finds
    )


def _list_source_steps(variant: SolvedVariant, derivation: Derivation) -> list[DerivationStep]:
    """Return the steps of `derivation`, with one added for each answer that has none."""
    steps = list(derivation.steps)
    for name, answer in derivation.answers.items():
        # An unknown that equals a find shares the step of that find.
        is_duplicate = answer.formula and any(
            derivation.answers[step.answer_name].formula == answer.formula
            for step in steps
            if step.answer_name
        )
        if not (is_duplicate or answer.is_auxiliary) and all(step.answer_name != name for step in steps):
            # The value goes in the remark that this answer has no formula, or else in a new last step.
            index = next(
                (
                    index
                    for index, step in enumerate(steps)
                    if not step.latex and step.reason.arguments.get("name") == name
                ),
                len(steps),
            )
            reason = steps[index].reason if index < len(steps) else Phrase("")
            if _is_repeated_by_find(variant, derivation, name):
                del steps[index : index + 1]
                continue
            symbol = None if name in variant.clip.problem.finds else variant.notation.find_key_symbol(name)
            latex = get_caption_latex(symbol.caption) if symbol else format_name_latex(name)
            text = convert_latex_to_text(latex)
            if reason.template:
                reason = reason._replace(arguments={**reason.arguments, "name": text})
            steps[index : index + 1] = [DerivationStep(reason, latex, answer_name=name, text=text)]
    return steps


def format_answer(variant: SolvedVariant, name: str, answer: Answer) -> str:
    """Return three significant digits, or the four of a whole number that every other output prints."""
    if is_multiturn_angle(variant, name, answer):
        return _format_si_value(variant, answer)
    rounded, default_text = (
        format_formula_value(variant.clip, variant.solution, name, Formula(answer.value, answer.unit), spec)
        for spec in (ANSWER_FORMAT, "")
    )
    is_default_unit = answer.unit not in variant.clip.number_style.units
    if is_default_unit and "×" in rounded and rounded.endswith(f"M{answer.unit}"):
        return _format_si_value(variant, answer)  # 2.49×10¹⁰ J, and not 2.49×10⁴ MJ
    return default_text if FOUR_DIGIT_PATTERN.match(default_text) else rounded


def _format_si_form(variant: SolvedVariant, answer: Answer, value_text: str) -> str:
    """Return a time of hours in seconds, or an angle of over a turn in radians, as its formula gives it."""
    is_converted = not value_text.endswith(f"\u00a0{answer.unit}")
    if is_converted and abs(answer.value) > _MIN_CONVERTED_VALUES.get(answer.unit, math.inf):
        return _format_si_value(variant, answer)
    return ""


def _format_si_value(variant: SolvedVariant, answer: Answer) -> str:
    return variant.clip.number_style.format_unconverted_value(answer.value, answer.unit, ANSWER_FORMAT)


def is_multiturn_angle(variant: SolvedVariant, name: str, answer: Answer) -> bool:
    """Return whether `answer` is an angle of over a turn, for which the file requests no unit."""
    clip = variant.clip
    has_unit = "rad" in clip.number_style.units or any(
        unknown.name == name and unknown.has_explicit_unit for unknown in clip.problem.unknowns
    )
    return answer.unit == "rad" and abs(answer.value) > math.tau and not has_unit


def _convert_step(variant: SolvedVariant, derivation: Derivation, step: DerivationStep) -> DerivedStep:
    value_text = step.value_text
    name, si_text = step.answer_name, ""
    if name and derivation.answers[name].formula != "0":  # "a = 0" needs no value
        value_text = format_answer(variant, name, derivation.answers[name])
        si_text = (
            _format_si_form(variant, derivation.answers[name], value_text) if step.substituted_text else ""
        )
    value_texts = list(filter(None, [si_text, value_text]))
    return DerivedStep(
        step.reason.format_spans(variant.clip.translator),
        step.latex,
        step.number,
        tuple(map(int, re.findall(r"\((\d+)\)", " ".join(step.reason.arguments.values())))),
        name,
        " = ".join(filter(None, [step.text, step.substituted_text, *value_texts])),
        tuple(filter(None, [step.substituted_latex, *map(format_quantity_latex, value_texts)])),
        kind=step.kind,
        principle=step.principle,
        bodies=step.bodies,
        times=step.times,
        direction=step.direction,
        axis_point=step.axis_point,
        template=step.reason.template,
        arguments=dict(step.reason.arguments),
        symbols=step.symbols,
        eliminated_symbols=step.eliminated_symbols,
    )


def iterate_clip_steps(
    variants: Sequence[SolvedVariant], derivations: Sequence[Derivation]
) -> Iterator[DerivedStep]:
    """Yield the steps of each variant. One with the previous equations has only its remarks and answers."""
    previous_steps = None
    for index, (variant, derivation) in enumerate(zip(variants, derivations, strict=True)):
        steps = list_derived_steps(variant, derivation)
        symbolic_steps = [(step.reason, step.latex) for step in steps if step.latex]
        if symbolic_steps == previous_steps:
            steps = [
                step._replace(reason=(), number=None, cited_numbers=()) if step.latex else step
                for step, source in zip(steps, _list_source_steps(variant, derivation), strict=True)
                if step.answer_name or not (step.latex or "symbol" in source.reason.arguments)
            ]
        previous_steps = symbolic_steps
        if steps and variant.variant_index is not None:
            steps[0] = steps[0]._replace(heading=variant.format_label("variant").runs)
        yield from (step._replace(variant_index=index) for step in steps)


def build_derived_script(variants: Sequence[SolvedVariant], timeline: Timeline) -> ClipScript:
    """Return the clip's text, with its derivation if that is the clip's solution."""
    script = build_script(variants[0], timeline)
    if not variants[0].clip.has_derived_solution:
        return script
    steps = iterate_clip_steps(variants, list(map(derive_variant, variants)))
    return script._replace(derived_steps=tuple(steps))
