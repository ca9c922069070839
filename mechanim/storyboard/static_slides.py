"""The narration of a lecture's static slide, which is one step of its video."""

from mechanim.clip.static_slide import StaticSlide
from mechanim.storyboard.custom_narration import list_sentences, match_passages
from mechanim.text.paragraphs import Paragraph, TextLine, split_paragraphs
from mechanim.text.templates import parse_literal_template
from mechanim_physics.errors import Diagnostic, InputError

SLIDE_STEP_ID = "slide"


def list_slide_sentences(
    slide: StaticSlide, entry_name: str = "", step_id: str = SLIDE_STEP_ID
) -> tuple[TextLine, ...]:
    """Return the slide's `[narration]`, or else its title and then its text, its notes or its alt text."""
    try:
        sentences_by_id = match_passages(slide.narration, [step_id])
    except InputError as error:
        raise InputError(*(Diagnostic(entry_name, str(item)) for item in error.diagnostics)) from None
    paragraphs = slide.text or split_paragraphs(parse_literal_template(slide.notes or slide.alt_text))
    return sentences_by_id.get(step_id, list_sentences([Paragraph(slide.title), *paragraphs]))
