"""The pages of a slide that has text or an illustration, each of which is one slide in the file."""

from collections.abc import Iterator, Sequence

from mechanim.slides.deck import Deck, Slide, TextPage
from mechanim.slides.narration import append_narrations
from mechanim.slides.pagination import PageLayout, TextBounds, paginate_text
from mechanim.slides.solution import ReasoningPage, WrittenSolution
from mechanim.slides.solution_layout import paginate_solution, position_picture
from mechanim.slides.typst_compiler import measure_boxes
from mechanim.text.fonts import TEXT_FONT


def iterate_pages(
    deck: Deck, slide: Slide, bounds: TextBounds, font: str = TEXT_FONT
) -> Iterator[tuple[Slide, PageLayout]]:
    """Yield each layout in `bounds`, measured in `font`, with a copy of `slide` that has its narration."""
    language_code = deck.translator.language_code
    pages: Sequence[PageLayout] = []
    match slide.content:
        case TextPage() as page:
            pages = paginate_text(page, bounds, slide.theme, language_code, font)
        case ReasoningPage(picture=picture, narrations=narrations):
            pages = [
                PageLayout(0, None, [], picture=position_picture(picture, bounds), narrations=narrations)
            ]
        case WrittenSolution() as solution:
            pages = paginate_solution(
                solution, bounds, lambda boxes: measure_boxes(boxes, slide.theme, language_code, font)
            )
    for index, layout in enumerate(pages):
        notes = append_narrations(slide.notes, layout.narrations, deck.translator)
        is_entry_start = slide.is_entry_start and not index
        yield (
            slide._replace(notes=() if deck.is_student_version else notes, is_entry_start=is_entry_start),
            layout,
        )
