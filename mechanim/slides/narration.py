"""The storyboard of a clip in a deck, and its narration as speaker notes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip import Clip
from mechanim.clip.style.translations import Translator
from mechanim.storyboard.builder import plan_steps, solve_example
from mechanim.storyboard.custom_narration import apply_narration
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.check.steps import CheckStep
from mechanim.storyboard.steps import Step, Storyboard
from mechanim.text.bidi import RIGHT_TO_LEFT_MARK
from mechanim.text.latex import typeset_formula
from mechanim.text.paragraphs import TextLine, is_right_to_left
from mechanim.text.templates import TextSpan, parse_literal_template
from mechanim_physics import InputError

type Notes = tuple[TextLine, ...]  # lines, of which an empty one separates two paragraphs


def build_deck_storyboard(clip: Clip, variants: Sequence[SolvedVariant]) -> Storyboard:
    """Return the storyboard, which has a derivation only if `clip` sets `derive`."""
    narrator = Narrator(clip.translator.language_code)
    return plan_steps(solve_example(clip, variants, should_derive=clip.has_derived_solution), narrator)


def collect_narrations(storyboard: Storyboard) -> dict[str, TextLine]:
    """Return each step's narration by its id, with the clip's `[narration]` applied."""
    clip = storyboard.example.clip

    def select_sentences(step: Step) -> tuple[TextLine, ...]:
        if isinstance(step, CheckStep):  # a deck plays the motion before there is a result to check
            return step.sentences[1 : 1 + len(step.observation_times)]
        return step.sentences

    steps = tuple(replace(step, sentences=select_sentences(step)) for step in storyboard.steps)
    # Without `derive`, the video has steps that the deck lacks.
    has_all_steps = bool(clip.solution_steps or clip.has_derived_solution or not clip.has_requested_results)
    narrated = apply_narration(replace(storyboard, steps=steps), should_ignore_unknown_ids=not has_all_steps)
    return {step.id: join_sentences(step.sentences) for step in narrated.steps}


def join_sentences(sentences: Iterable[TextLine]) -> TextLine:
    return tuple(span for sentence in sentences if sentence for span in (TextSpan(" "), *sentence))[1:]


def join_notes(paragraphs: Iterable[Notes]) -> Notes:
    """Return the lines of the nonempty `paragraphs`, with an empty line between them."""
    return tuple(line for lines in paragraphs if any(lines) for line in ((), *lines))[1:]


def add_heading(heading: str, lines: Notes) -> Notes:
    """Return `lines` with `heading` before the first, whose text direction is kept."""
    if not any(lines):
        return ()
    prefix = f"{RIGHT_TO_LEFT_MARK * is_right_to_left(lines[0])}{heading}: "
    return ((TextSpan(prefix), *lines[0]), *lines[1:])


def parse_notes(text: str) -> Notes:
    """Return the lines of the `notes` key. A line with no math, or with invalid math, stays literal text."""

    def parse_line(line: str) -> TextLine:
        with suppress(InputError):
            spans = parse_literal_template(line)
            if [typeset_formula(span.text) for span in spans if span.is_math]:
                return spans
        return (TextSpan(line),) if line else ()

    return tuple(map(parse_line, text.split("\n")))


def append_narrations(notes: Notes, narrations: Sequence[TextLine], translate: Translator) -> Notes:
    """Return `notes` followed by `narrations`, of which each after the first belongs to a click."""
    paragraphs = [
        add_heading(f"{translate('Click')} {index}", (line,)) if index else (line,)
        for index, line in enumerate(narrations)
    ]
    return join_notes([notes, *paragraphs])
