"""The text, the figures and the answers of one version of a problem."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import product
from typing import NamedTuple

from PIL import Image

from mechanim.analysis.claims.numeric_choices import parse_quantity
from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.givens.given_list import is_unused_given, list_givens
from mechanim.analysis.givens.unused_values import may_depend_on_key
from mechanim.analysis.labels import build_key_value_caption
from mechanim.analysis.script import ClipScript, Question
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, format_variant_names
from mechanim.clip import Clip
from mechanim.derivation.presentation import derive_variant, list_derived_steps
from mechanim.figures.problem_overlays import is_problem_clip
from mechanim.quiz.asked_values import AskedValue, list_asked_values
from mechanim.quiz.model import QuizFigure
from mechanim.slides.figures import build_problem_figure, render_figure
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim.versions.version import Version

_FIGURE_WIDTH = 1080  # pixels
_FIGURE_ASPECT_RATIO = 3 / 2
_PIXEL_RATIO = 2  # of image pixels to CSS pixels, so that the labels are sharp on a phone
_PALETTE_SIZE = 128


class WorkedStep(NamedTuple):
    paragraphs: list[Paragraph]
    answer_names: frozenset[str]  # of the finds and unknowns that it gives


class Vote(NamedTuple):
    question: Question
    figure: QuizFigure
    reveals_answer: bool  # whether a choice is the value of a find or an unknown


class VersionContent(NamedTuple):
    values: Mapping[str, str]  # that were drawn
    title: TextLine
    statement: list[Paragraph]
    given_lines: list[Paragraph]
    figure: QuizFigure
    asked_values: list[AskedValue]
    votes: dict[int, Vote]  # by the index of each pause that has a correct choice
    steps: list[WorkedStep]


def build_version_content(version: Version) -> VersionContent:
    """Return the content of `version`, whose clip has a theme for paper."""
    clip, variants, script = version.clip, version.variants, version.script
    variant = variants[0]
    timeline = plan_timeline(add_playback_moments(variants), clip.playback, 15)
    first_figure = _render_figure(clip, variants, 0)
    votes = {}
    for number, (frame, question) in enumerate(zip(timeline.pause_starts, script.questions, strict=True), 1):
        if question.correct_indices:
            # The motion up to a later pause could show a problem's answer.
            is_at_start = is_problem_clip(variant) or not timeline.times[frame]
            figure = first_figure if is_at_start else _render_figure(_hide_velocity(clip), variants, number)
            reveals_answer = _has_answer_choice(question, version)
            votes[int(timeline.pause_indices[frame])] = Vote(question, figure, reveals_answer)
    return VersionContent(
        version.values,
        script.title,
        # A title may hint at the answer, so it only stands in for a missing statement.
        script.statement or [Paragraph(script.title)] * bool(script.title),
        _format_given_lines(variants),
        first_figure,
        list_asked_values(version),
        votes,
        _list_steps(variant, script),
    )


def _has_answer_choice(question: Question, version: Version) -> bool:
    """Return whether a choice of `question` has the magnitude of a find or an unknown of `version`."""
    requested_names = version.variants[0].solution.requested_results
    answers = [answer for answer in version.answers if answer.name in requested_names]
    for text, answer in product(map(format_plain_line, question.choices), answers):
        quantity = parse_quantity(text, answer.unit)
        if quantity and abs(abs(quantity.value) - abs(answer.value)) <= quantity.tolerance:
            return True
        if re.search(rf"(?<![\d.,]){re.escape(answer.text.lstrip('−'))}(?![\d.,]*\d)", text):
            return True
    return False


def _hide_velocity(clip: Clip) -> Clip:
    """Return `clip` without the velocity arrows that a figure adds, since a later vote may ask for them."""
    if any(vector.endswith("velocity") for vector in clip.show.vectors):
        return clip
    pauses = [
        pause.model_copy(update={"hide": (*pause.hidden_overlays, "velocity")})
        for pause in clip.playback.pauses
    ]
    return replace(clip, playback=clip.playback.model_copy(update={"pauses": tuple(pauses)}))


def _render_figure(clip: Clip, variants: Sequence[SolvedVariant], pause_number: int) -> QuizFigure:
    """Render the figure at the one-based `pause_number` in playback order, or at the start if that is 0."""
    picture = build_problem_figure(clip, variants, _FIGURE_WIDTH, _FIGURE_ASPECT_RATIO)
    frame = picture.timeline.pause_starts[pause_number]
    untitled_variants = [
        replace(variant, clip=replace(variant.clip, labels={**variant.clip.labels, "title": ""}))
        for variant in variants
    ]
    description = build_alt_text(untitled_variants, 0, picture.timeline.times[frame], is_last=False)
    translate = variants[0].clip.translator.translate_alt_text
    description = re.sub(f"^{translate('Animation')}", translate("Figure"), description)
    image = Image.open(BytesIO(render_figure(picture, frame, description).image))
    image.quantize(_PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        buffer := BytesIO(), "PNG"
    )
    return QuizFigure(buffer.getvalue(), description, image.width // _PIXEL_RATIO)


def _format_given_lines(variants: Sequence[SolvedVariant]) -> list[Paragraph]:
    """Return a line with the givens that `variants` share, and one with the other givens of each."""
    if not variants[0].clip.show.givens:
        return []
    givens_by_variant = list(map(_list_given_values, variants))
    common_givens = [
        given for given in givens_by_variant[0] if all(given in other for other in givens_by_variant)
    ]
    headings = [
        (TextSpan(variants[0].clip.translator("Given")),),
        *(name.runs for name in format_variant_names(variants, is_asking=True)),
    ]
    rows = [
        common_givens,
        *([given for given in row if given not in common_givens] for row in givens_by_variant),
    ]
    return [
        Paragraph(
            (*heading, TextSpan(": "), *[span for given in row for span in (TextSpan("; "), *given)][1:])
        )
        for heading, row in zip(headings, rows, strict=False)
        if row
    ]


def _list_given_values(variant: SolvedVariant) -> list[TextLine]:
    """Return the givens that reveal no answer. They include a default g, if a grade may depend on it."""
    lines = [
        given.caption.runs
        for given in list_givens(variant)
        if not (given.is_unknown or given.caption.masked_runs or is_unused_given(variant, given))
    ]
    gravity = variant.entries.get("gravity")
    is_unstated = gravity and gravity.raw_value is None and "g" not in variant.clip.problem.given
    if is_unstated and variant.lab_trajectory.gravity and may_depend_on_key(variant, "gravity"):
        value = build_key_value_caption(variant.clip, variant.solution, "gravity")
        lines += [] if value.masked_runs else [(TextSpan("g", is_math=True), *value.runs)]
    return lines


def _list_steps(variant: SolvedVariant, script: ClipScript) -> list[WorkedStep]:
    """Return the steps of the typed solution, or else those of the derivation."""
    if not script.solution_steps:
        if not variant.solution.requested_results:
            return []
        return [
            WorkedStep(step.list_paragraphs(), frozenset(filter(None, [step.answer_name])))
            for step in list_derived_steps(variant, derive_variant(variant))
        ]
    problem = variant.clip.problem
    steps = []
    for step, paragraphs in zip(variant.clip.solution_steps, script.solution_steps, strict=True):
        expected = step.equation.expected if step.equation else None
        names = frozenset(
            name
            for name in variant.solution.requested_results
            if expected and problem.parse_formula(name).expression == expected.expression
        )
        steps.append(WorkedStep(paragraphs, names))
    return steps
