"""Assembly of a clip's storyboard from its sections."""

from collections.abc import Sequence

from mechanim.analysis.script import build_script
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, solve_variants
from mechanim.clip import Clip
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.derivation.presentation import derive_variant, iterate_clip_steps
from mechanim.graphics.annotations.label_placement import PLANNING_RATE
from mechanim.storyboard.custom_narration import apply_narration
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.board.planner import list_board_steps
from mechanim.storyboard.sections.check.steps import list_check_steps
from mechanim.storyboard.sections.forces.planner import plan_forces
from mechanim.storyboard.sections.problem import list_problem_steps
from mechanim.storyboard.sections.question import list_question_steps
from mechanim.storyboard.sections.states.planner import list_state_reasonings
from mechanim.storyboard.steps import Reasoning, SolvedExample, Storyboard


def build_storyboard(clip: Clip, variants: Sequence[SolvedVariant] | None = None) -> Storyboard:
    """Return the storyboard of `clip`, which is solved unless `variants` are given."""
    return apply_narration(build_default_storyboard(clip, variants))


def build_default_storyboard(clip: Clip, variants: Sequence[SolvedVariant] | None = None) -> Storyboard:
    """Return the storyboard of `clip` without its `[narration]`."""
    example = solve_example(clip, fill_auto_choices(variants or solve_variants(clip)))
    return plan_steps(example, Narrator(clip.translator.language_code))


def plan_steps(example: SolvedExample, narrator: Narrator) -> Storyboard:
    reasoning = merge_reasonings([plan_forces(example, narrator), *list_state_reasonings(example, narrator)])
    question_steps = list_question_steps(example, narrator)
    steps = [
        *list_problem_steps(example, narrator),
        *question_steps,
        *reasoning.steps,
        *list_board_steps(example, narrator, reasoning.illustrations),
        *list_check_steps(example, question_steps, narrator),
    ]
    return Storyboard(example, tuple(steps))


def merge_reasonings(reasonings: Sequence[Reasoning]) -> Reasoning:
    """Return the steps and illustrations of `reasonings`, in the order in which the solution uses them."""
    ordered = sorted(reasonings, key=lambda reasoning: min(reasoning.illustrations, default=-1))
    return Reasoning(
        [step for reasoning in ordered for step in reasoning.steps],
        {index: value for reasoning in ordered for index, value in reasoning.illustrations.items()},
    )


def solve_example(clip: Clip, variants: Sequence[SolvedVariant], should_derive: bool = True) -> SolvedExample:
    """With `should_derive`, derive the solution of a clip that has a find and no `[[solution]]`."""
    timeline = plan_timeline(add_playback_moments(variants), clip.playback, PLANNING_RATE)
    script = build_script(variants[0], timeline)
    if clip.solution_steps or not (should_derive and clip.has_requested_results):
        return SolvedExample(clip, variants, script, ())
    derivations = list(map(derive_variant, variants))
    script = script._replace(derived_steps=tuple(iterate_clip_steps(variants, derivations)))
    return SolvedExample(clip, variants, script, derivations)
