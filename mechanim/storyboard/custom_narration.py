"""Replacement of the steps' sentences by the words in a `[narration]` table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mechanim.analysis.labels import build_caption
from mechanim.clip.placeholders import NarrationTemplate
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.steps import Storyboard
from mechanim.text.paragraphs import Paragraph, TextLine, split_paragraphs
from mechanim_physics.errors import Diagnostic, InputError, format_suggestion
from mechanim_physics.schema.field_types import normalize_name


def apply_narration(storyboard: Storyboard, should_ignore_unknown_ids: bool = False) -> Storyboard:
    """Return `storyboard` with the sentences that its clip's `[narration]` gives."""
    variant = storyboard.example.variants[0]

    def fill_values(name: str, template: NarrationTemplate) -> TextLine:
        label = f"narration.{name}"
        clip = replace(
            variant.clip,
            labels={label: template.text},
            formulas=template.formulas,
            explicit_labels=frozenset([label]),
        )
        return build_caption(clip, variant.solution, label).runs

    step_ids = [step.id for step in storyboard.steps]
    passages = {
        name: fill_values(name, template)
        for name, template in variant.clip.narration.items()
        if not should_ignore_unknown_ids or name in map(normalize_name, step_ids)
    }
    sentences_by_id = match_passages(passages, step_ids)
    steps = (
        replace(step, sentences=sentences_by_id.get(step.id, step.sentences)) for step in storyboard.steps
    )
    return replace(storyboard, steps=tuple(steps))


def match_passages(
    passages: Mapping[str, TextLine], step_ids: Iterable[str]
) -> dict[str, tuple[TextLine, ...]]:
    """Return the sentences of `passages` by step id. Raise InputError for each key that is no step's id."""
    id_by_name = {normalize_name(step_id): step_id for step_id in step_ids}
    diagnostics = [
        Diagnostic(
            f"narration.{name}", f"no step has this id. {format_suggestion(name, id_by_name.values())}"
        )
        for name in passages
        if name not in id_by_name
    ]
    if diagnostics:
        raise InputError(*diagnostics)
    return {id_by_name[name]: list_sentences(split_paragraphs(spans)) for name, spans in passages.items()}


def list_sentences(paragraphs: Iterable[Paragraph]) -> tuple[TextLine, ...]:
    return tuple(sentence for paragraph in paragraphs for sentence in split_sentences(paragraph.runs))
