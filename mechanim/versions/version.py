"""One version of a problem: its clip at chosen values, solved and checked."""

from collections.abc import Mapping
from typing import NamedTuple

from mechanim.analysis.labels import format_formula_value
from mechanim.analysis.script import ClipScript, build_script
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, solve_variants
from mechanim.clip import Clip
from mechanim.clip.loader import build_clip_with_values
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.text.paragraphs import format_plain_line
from mechanim_physics import InputError
from mechanim_physics.problems.predicate_evaluator import evaluate_with_zero_tolerance
from mechanim_physics.problems.variables import Formula

_TIMELINE_FRAME_RATE = 15


class Answer(NamedTuple):
    """The value of a find or an unknown, or else of the last step of the solution."""

    name: str
    value: float  # in SI and radians; exactly 0 where the result is only rounding error
    unit: str  # of `value`
    text: str  # rounded, in the clip's display unit
    variant_index: int


class Version(NamedTuple):
    values: Mapping[str, str]  # by the names of `Clip.ranges`; empty for a clip with no `[vary]`
    clip: Clip
    variants: list[SolvedVariant]
    script: ClipScript  # without derived steps
    answers: tuple[Answer, ...]


def solve_version(clip: Clip, values: Mapping[str, str]) -> Version:
    """Return `clip` at `values`. Raise InputError if the solve, an assumption, a step or a vote fails."""
    clip = build_clip_with_values(clip, values) if values else clip
    variants = fill_auto_choices(solve_variants(clip))
    timeline = plan_timeline(add_playback_moments(variants), clip.playback, _TIMELINE_FRAME_RATE)
    script = build_script(variants[0], timeline)
    for question in script.questions if values else ():
        texts = list(map(format_plain_line, question.choices))
        for text in (text for text in texts if texts.count(text) > 1):
            raise InputError.at("playback.pauses.choices", f'two choices of a vote are both "{text}".')
    answers = tuple(
        _evaluate_answer(name, formula, variant)
        for variant in variants
        for name, formula in _list_answer_formulas(variant).items()
    )
    return Version(values, clip, variants, script, answers)


def _list_answer_formulas(variant: SolvedVariant) -> dict[str, Formula]:
    solution = variant.solution
    unknowns = zip(solution.problem.unknowns, solution.unknown_values, strict=True)
    formulas = {unknown.name: Formula(float(value), unknown.si_unit) for unknown, value in unknowns}
    equations = [step.equation for step in variant.clip.solution_steps if step.equation]
    return formulas | solution.problem.finds or {item.name: item.result for item in equations[-1:]}


def _evaluate_answer(name: str, formula: Formula, variant: SolvedVariant) -> Answer:
    value = evaluate_with_zero_tolerance(variant.solution.evaluator, formula.expression)
    text = format_formula_value(variant.clip, variant.solution, name, Formula(value, formula.unit))
    return Answer(name, value, formula.unit, text, variant.variant_index or 0)
