"""The votes with `choices = "auto"`. SymPy is imported only for a clip that has one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mechanim.analysis.labels import format_comparable_values
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.baselines import find_auto_baseline
from mechanim.clip.claim_fields import VoteChoice
from mechanim.clip.claims.compiler import format_choice_key
from mechanim.clip.loader import build_clip
from mechanim.derivation.mistakes.choice_selection import WrongAnswer, select_choices
from mechanim.derivation.presentation import format_answer
from mechanim.derivation.result import Answer, DerivationError
from mechanim_physics import InputError
from mechanim_physics.problems.predicate_evaluator import evaluate_with_zero_tolerance
from mechanim_physics.schema.number_format import append_unit

if TYPE_CHECKING:
    from mechanim.derivation.mistakes.wrong_answers import MutatedSystems

_MAX_CACHE_SIZE = 32
_systems_cache: dict[str, MutatedSystems | None] = {}  # by the baseline and the asked formula


def fill_auto_choices(variants: Sequence[SolvedVariant]) -> list[SolvedVariant]:
    """Return `variants` with each "auto" replaced by its choices, their feedback and the right index."""
    variant = variants[0]
    for index, pause in enumerate(variant.clip.playback.pauses):
        if pause.has_auto_choices:
            variant = _fill_pause(variant, index)
    return [variant, *variants[1:]]


def _fill_pause(variant: SolvedVariant, pause_index: int) -> SolvedVariant:
    clip, key = variant.clip, f"playback.pauses[{pause_index + 1}].choices"
    ((text, formula),) = clip.asked_formulas[pause_index].items()
    expected = evaluate_with_zero_tolerance(variant.solution.evaluator, formula.expression)
    if not expected:
        raise InputError.at(key, f'"auto" cannot make wrong values for {text}, which is 0. List the choices.')
    try:
        answers = _list_wrong_answers(variant, pause_index, text, expected)
    except DerivationError:
        raise InputError.at(
            key, f'"auto" makes mistakes in the equations for {text}, and none were found. List the choices.'
        ) from None
    choices, correct_index = select_choices(expected, formula.unit, answers, clip.is_version)
    values = [choice.value for choice in choices]
    is_si_answer = format_answer(variant, text, Answer(expected, formula.unit)).endswith(
        append_unit("0", formula.unit)[1:]
    )
    texts = (
        [clip.number_style.format_answer_value(value, formula.unit) for value in values]
        if is_si_answer and formula.unit
        else format_comparable_values(clip, text, formula.unit, values, expected)
    )
    labels, vote_choices = dict(clip.labels), []
    for index, (choice, choice_text) in enumerate(zip(choices, texts, strict=True)):
        feedback = choice.feedback and clip.translator(choice.feedback).replace(
            "{symbol}", f"${choice.symbol_latex}$"
        )
        choice_key = format_choice_key(pause_index, index)
        labels |= {choice_key: choice_text, f"{choice_key}.feedback": feedback}
        vote_choices.append(VoteChoice.model_construct(text=choice_text, feedback=feedback))
    pauses, correct_choices = list(clip.playback.pauses), list(variant.correct_choices)
    pauses[pause_index] = pauses[pause_index].model_copy(update={"choices": tuple(vote_choices)})
    correct_choices[pause_index] = (correct_index,)
    clip = replace(clip, labels=labels, playback=clip.playback.model_copy(update={"pauses": tuple(pauses)}))
    return replace(variant, clip=clip, correct_choices=tuple(correct_choices))


def _list_wrong_answers(
    variant: SolvedVariant, pause_index: int, text: str, expected: float
) -> list[WrongAnswer]:
    """Return the results of the mistakes, from the equations of the file's own givens if those apply.

    No other numbers' equations are reused, since a version must not depend on the versions before it.
    """
    from mechanim.derivation.mistakes.wrong_answers import MutatedSystems  # which imports SymPy

    clip = variant.clip
    baseline = find_auto_baseline(clip.tree, pause_index)
    if baseline is not None and not clip.system.is_custom and variant.variant_index is None:
        if (cache_key := repr((baseline, text))) not in _systems_cache:
            if len(_systems_cache) >= _MAX_CACHE_SIZE:
                _systems_cache.clear()
            systems = None
            with suppress(InputError, DerivationError):
                original = build_clip(baseline, clip.path, clip.labels)
                systems = MutatedSystems(SolvedVariant(original, original.compute_solution(), None), text)
            _systems_cache[cache_key] = systems
        if systems := _systems_cache[cache_key]:
            with suppress(DerivationError):
                return systems.list_wrong_answers(variant, expected)
    return MutatedSystems(variant, text).list_wrong_answers(variant, expected)
