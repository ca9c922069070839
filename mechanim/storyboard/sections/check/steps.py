"""The step in which the motion plays, and the simulation's values confirm the solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.variants import format_variant_names, merge_variant_events
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.check.measurements import Measurement, keep_first_curve, list_measurements
from mechanim.storyboard.sections.check.observations import (
    Observation,
    describe_trend,
    iterate_event_observations,
)
from mechanim.storyboard.sections.check.replays import list_replay_steps
from mechanim.storyboard.sections.problem import has_problem
from mechanim.storyboard.sections.question import QuestionStep, iterate_answer_steps
from mechanim.storyboard.sections.subjects import describe_expression
from mechanim.storyboard.steps import SolvedExample, Step
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.problems.variables import MomentQuantityRef

_MAX_SPOKEN_COUNT = 4  # of measurements


@dataclass(frozen=True, kw_only=True)
class CheckStep(Step):
    measurements: tuple[Measurement, ...]
    # The physical time in s at which each sentence after the first starts, up to those on the measurements.
    observation_times: tuple[float, ...]


def list_check_steps(
    example: SolvedExample, question_steps: list[QuestionStep], narrator: Narrator
) -> list[Step]:
    """Return the check, or only the motion if there is no problem, and then the answers to the questions."""
    variant = example.variants[0]
    end_time = find_playback_end(example.variants) or merge_variant_events(example.variants).duration
    measurements = keep_first_curve(list_measurements(example, end_time))
    is_static = all(variant.is_static for variant in example.variants)
    is_demonstration = not has_problem(example) and len(example.variants) == 1
    replay_steps = list_replay_steps(variant, end_time, narrator) if is_demonstration else []
    observations = []
    if len(example.variants) == 1 and not is_static:
        variables = (item.expression for item in measurements)
        owner = next((item.reference.owner for item in variables if isinstance(item, MomentQuantityRef)), "")
        observations = [Observation(0.0, line) for line in describe_trend(variant, owner, end_time, narrator)]
        if not (measurements and observations):
            has_energy_replay = any(replay.id == "motion.energy" for replay in replay_steps)
            events = list(iterate_event_observations(variant, end_time, narrator, not has_energy_replay))
            observations = events[: 2 if measurements else None] or observations
    step = CheckStep(
        id="check" if has_problem(example) else "motion",
        section="Check" if has_problem(example) else "Motion",
        sentences=(
            _compose_opening(measurements, is_static, narrator),
            *(observation.sentence for observation in observations),
            *_iterate_result_sentences(example, measurements, narrator),
        ),
        measurements=tuple(measurements),
        observation_times=tuple(observation.time for observation in observations),
    )
    return [step, *replay_steps, *iterate_answer_steps(example, question_steps, step.section, narrator)]


def format_equation(measurement: Measurement) -> TextLine:
    return (*measurement.symbol, TextSpan(f" = {measurement.value_text}"))


def _compose_opening(measurements: Sequence[Measurement], is_static: bool, narrator: Narrator) -> TextLine:
    unknowns = [measurement for measurement in measurements if measurement.role == "unknown"]
    if len(unknowns) == 1:
        return narrator.compose_line("check.opening_unknown", equation=format_equation(unknowns[0]))
    if is_static or not measurements:
        return narrator.compose_line("check.opening_static" if is_static else "check.opening_motion")
    is_verified = any(measurement.is_verified for measurement in measurements)
    return narrator.compose_line("check.opening" if is_verified else "check.opening_unverified")


def _iterate_result_sentences(
    example: SolvedExample, measurements: Sequence[Measurement], narrator: Narrator
) -> Iterator[TextLine]:
    case_names = format_variant_names(example.variants)
    has_one_unknown = sum(measurement.role == "unknown" for measurement in measurements) == 1
    spoken = [
        item
        for item in measurements
        if not ((item.role == "unknown" and has_one_unknown) or (item.role == "outcome" and case_names))
    ][:_MAX_SPOKEN_COUNT]
    for item in spoken:
        variant = example.variants[item.variant_index]
        subject = describe_expression(variant, item.expression, narrator)
        curve, value = item.curve, item.value_text
        if case_names:
            case = case_names[item.variant_index].runs
            yield narrator.compose_line("check.case", case=case, equation=format_equation(item))
        elif item.role == "outcome":
            yield narrator.compose_line("check.outcome", subject=subject, value=value)
        elif curve and curve.reading == "slope":
            is_opposite = curve.slope * variant.solution.evaluator.evaluate_scalar(item.expression) < 0
            value = "−" * is_opposite + value
            yield narrator.compose_line(
                "check.negative_slope" if is_opposite else "check.slope", subject=subject, value=value
            )
        elif subject:
            yield narrator.compose_line(
                "check.point" if curve else "check.readout", subject=subject, value=value
            )
        else:
            yield narrator.compose_line("check.symbol_readout", equation=format_equation(item))
    results = [item for item in spoken if item.role != "outcome"]
    if results and all(item.is_verified for item in results):
        yield narrator.compose_line("check.agreements" if results[1:] else "check.agreement")
