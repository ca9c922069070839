"""The PDF writer for a worksheet or its answer key."""

from collections.abc import Mapping
from functools import partial
from io import BytesIO
from itertools import batched, count
from string import ascii_uppercase
from typing import cast

import typst
from PIL import Image

from mechanim.analysis.script import ClipScript, DerivedStep, Question
from mechanim.clip.lecture import Lecture
from mechanim.clip.static_slide import StaticSlide
from mechanim.clip.style.themes import THEMES, select_paper_theme
from mechanim.clip.style.translations import Translator
from mechanim.slides.figures import FigureImage
from mechanim.slides.pdf.handout_entry import HandoutEntry
from mechanim.slides.typst_compiler import (
    TypstData,
    get_role_colors,
    open_compiler,
    serialize_line,
    serialize_paragraphs,
)
from mechanim.speech.lines import describe_formula, describe_line
from mechanim.text.colors import ensure_contrast
from mechanim.text.paragraphs import TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim_physics.schema.field_types import format_key_label

_TRANSLATION_KEYS = ("name", "date", "given", "find", "solution", "results", "problem")
_PROBLEM_LINE_COUNT, _QUESTION_LINE_COUNT = 5, 2
_IMAGE_SIDE_MM = 92
_VERSIONS_PER_TABLE = 4


def build_handout(
    lecture: Lecture, handout_entries: Mapping[str, HandoutEntry], is_answer_key: bool
) -> bytes:
    """Return the PDF of `lecture`. `handout_entries` maps each clip's name to its rendered content."""
    return build_versioned_handout(lecture, {"": handout_entries}, is_answer_key)


def build_versioned_handout(
    lecture: Lecture, entries_by_letter: Mapping[str, Mapping[str, HandoutEntry]], is_answer_key: bool
) -> bytes:
    """Return one PDF with a version of `lecture` for each letter. The letter "" is not printed."""
    images: dict[bytes, str] = {}
    translate = lecture.translator
    captions = {letter: letter and f"{translate('Version')} {letter}" for letter in entries_by_letter}
    versions = [
        {"caption": captions[letter], "entries": _serialize_entries(lecture, entries, is_answer_key, images)}
        for letter, entries in entries_by_letter.items()
    ]
    answer_tables = [
        {
            "captions": [captions[letter] for letter in letters],
            "rows": [
                [_serialize_answers(number, entries_by_letter[letter][name]) for letter in letters]
                for number, name in enumerate(lecture.clips, 1)
            ],
        }
        for letters in batched(filter(None, entries_by_letter), _VERSIONS_PER_TABLE, strict=False)
        if is_answer_key
    ]
    handout_entries = next(iter(entries_by_letter.values()))
    title = ": ".join(filter(None, [lecture.title, translate("Answers") * is_answer_key]))
    first_title = next(
        (format_plain_line(handout_entry.script.title) for handout_entry in handout_entries.values()), ""
    )
    theme = THEMES[select_paper_theme(lecture.style.theme)]
    data = {
        "title": title.strip(),
        "document_title": title.strip() or first_title.strip() or translate("Problem"),
        "is_answer_key": is_answer_key,
        "paper": lecture.style.paper,
        "language": translate.language_code,
        "translations": {key: translate(format_key_label(key)) for key in _TRANSLATION_KEYS},
        "colors": get_role_colors(theme) | {"question": theme.text},
        "theme": {
            "muted": theme.quiet_text,
            "rule": theme.blend_with_background(theme.outline, 0.35),
            "accent": theme.body_colors[1],
            "card": theme.card_theme.background,
        },
        "versions": versions,
        "answer_tables": answer_tables,
    }
    _add_formula_alt_texts([versions, answer_tables], translate.language_code)
    with open_compiler("pdf/handout.typ", data, {name: image for image, name in images.items()}) as compiler:
        try:
            return cast(bytes, compiler.compile(format="pdf", pdf_standards="ua-1"))
        except typst.TypstError as error:
            if "could not be displayed" not in str(error):
                raise
            # PDF/UA forbids a missing glyph, as in a translated word. The PDF keeps its tags.
            return cast(bytes, compiler.compile(format="pdf"))


def _add_formula_alt_texts(data: object, language_code: str) -> None:
    """Add the key "alt" to each math span within `data`. PDF/UA requires it even for a blank formula."""
    if isinstance(data, dict) and "latex" in data:
        data["alt"] = describe_formula(data["latex"], language_code) or data["text"] or " "
    elif isinstance(data, dict | list):
        for child in data.values() if isinstance(data, dict) else data:
            _add_formula_alt_texts(child, language_code)


def _serialize_entries(
    lecture: Lecture, entries: Mapping[str, HandoutEntry], is_answer_key: bool, images: dict[bytes, str]
) -> list[TypstData]:
    problem_numbers = count(1)
    return [
        _serialize_static_slide(entry, images, lecture.translator)
        if isinstance(entry, StaticSlide)
        else _serialize_problem(next(problem_numbers), entries[name], is_answer_key, images)
        for name, entry in lecture.entries.items()
    ]


def _list_printed_questions(script: ClipScript) -> list[Question]:
    return [question for question in script.questions if question.text or question.choices]


def _serialize_answers(number: int, entry: HandoutEntry) -> list[list[TypstData]]:
    """Return the lines of a cell of the answer table: the results, and the answer to each question."""
    lines: list[TextLine] = list(entry.result_lines)
    for index, question in enumerate(_list_printed_questions(entry.script), 1):
        letters = ", ".join(ascii_uppercase[choice_index] for choice_index in question.correct_indices)
        if letters or question.answer:
            answer = (TextSpan(letters),) if letters else question.answer[0].runs
            lines.append((TextSpan(f"{number}.{index}: "), *answer))
    return list(map(serialize_line, lines))


def _serialize_problem(
    number: int, entry: HandoutEntry, is_answer_key: bool, images: dict[bytes, str]
) -> TypstData:
    script = entry.script
    printed_questions = _list_printed_questions(script)
    questions = [
        {
            "number": f"{number}.{index}",
            "paragraphs": serialize_paragraphs(
                question.list_revealed() if is_answer_key else question.list_paragraphs()
            ),
            "line_count": 0 if is_answer_key or question.choices else _QUESTION_LINE_COUNT,
        }
        for index, question in enumerate(printed_questions, 1)
    ]
    figure = entry.solution_figure if is_answer_key else entry.problem_figure
    needs_answer_lines = bool(script.statement or entry.unknown_lines)
    return {
        "number": str(number),
        "title": serialize_line(script.answered_title if is_answer_key else script.title),
        "statement": serialize_paragraphs(script.statement),
        "figure": figure and _register_image(figure, images),
        "illustrations": [_register_image(item, images) for item in entry.illustrations if is_answer_key],
        "given": list(map(serialize_line, entry.given_lines)),
        "unknowns": [] if is_answer_key else list(map(serialize_line, entry.unknown_lines)),
        "results": list(map(serialize_line, entry.result_lines)) if is_answer_key else [],
        "questions": questions,
        "is_question_beside_figure": len(questions) == 1
        and len(entry.given_lines) < 7
        and bool(is_answer_key or printed_questions[0].choices),
        "solution_steps": list(map(serialize_paragraphs, script.solution_steps)) if is_answer_key else [],
        "derived_steps": list(map(_serialize_derived_step, script.derived_steps)) if is_answer_key else [],
        "line_count": _PROBLEM_LINE_COUNT if needs_answer_lines and not is_answer_key else 0,
        "should_fill_page": not is_answer_key,
    }


def _serialize_derived_step(step: DerivedStep) -> TypstData:
    formula = step._replace(heading=(), reason=(), number=None).list_paragraphs()
    return {
        "heading": serialize_line(step.heading),
        "reason": serialize_line(step.reason),
        "formula": serialize_paragraphs(formula),
        "number": f"({step.number})" if step.number else "",
    }


def _serialize_static_slide(slide: StaticSlide, images: dict[bytes, str], translate: Translator) -> TypstData:
    width, height = Image.open(BytesIO(slide.image)).size if slide.image else (1, 1)
    description = slide.alt_text or describe_line(slide.title, translate.language_code) or "Image"
    figure = FigureImage(image=slide.image, description=description)
    adapt_to_white = partial(ensure_contrast, THEMES["light"].background)
    text = [
        paragraph._replace(runs=tuple(span.with_mapped_colors(adapt_to_white) for span in paragraph.runs))
        for paragraph in slide.text
    ]
    return {
        "title": serialize_line(tuple(span.with_mapped_colors(adapt_to_white) for span in slide.title)),
        "has_heading": bool(format_plain_line(slide.title).strip()),
        "text": serialize_paragraphs(text),
        "figure": _register_image(figure, images) if slide.image else None,
        "figure_width_mm": _IMAGE_SIDE_MM * min(width / height, 1 if slide.text else 1.5),
    }


def _register_image(figure: FigureImage, images: dict[bytes, str]) -> TypstData:
    """Add the image of `figure` to `images`, the file names by content, and return its path and alt text."""
    name = images.setdefault(figure.image, f"image-{len(images)}")
    return {"path": f"/{name}", "description": figure.description}
