r"""The HTML of questions. Canvas and Moodle both typeset LaTeX between \( and \) with MathJax."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from mechanim.quiz.model import QuizQuestion
from mechanim.text.paragraphs import Paragraph, TextLine, is_right_to_left
from mechanim.text.preprocessing.latex_commands import expand_package_commands
from mechanim.text.templates import TextSpan

# The first characters of markers such as \(, $$, `x` (AsciiMath), @@PLUGINFILE@@, [tex] and {mlang}.
_MARKER_CHARACTERS = r"\\$`@\[{"
# MathJax matches delimiters within one element, so a marker that spans two elements stays text.
_MARKER_BOUNDARY_PATTERN = re.compile(rf"(?<=[{_MARKER_CHARACTERS}])")
# Moodle's filters read the HTML source, in which a character reference is no marker.
_TEXT_MARKER_PATTERN = re.compile(rf"[{_MARKER_CHARACTERS}}}]")
_MATH_MARKER_PATTERN = re.compile(r"[$@]|(?<=\\)[{}()\[\]]")
_LATEX_SUBSTITUTIONS = (
    (r"(?<!\\)%", r"\\%"),  # MathJax reads a comment
    (r"\\up(alpha|beta|gamma|delta|theta|lambda|mu|pi|rho|sigma|tau|phi|omega)(?![A-Za-z])", r"\\\1"),
    (r"\\degree(?![A-Za-z])", r"\\text{°}"),
    (r"\\;\\text\{", "\\\\text{\u00a0"),  # so that no line breaks between a number and its unit
    (r"\\bm(?![A-Za-z])", r"\\boldsymbol"),
    (r"\\(begin|end)\s*\{(align|gather)\*?\}", r"\\\1{\2ed}"),  # the inline forms
    (r"\\(?:begin|end)\s*\{equation\*?\}", ""),
)


def format_question_html(question: QuizQuestion, image_directory: str) -> str:
    """Return the statement, the figure and the prompt. `image_directory` is the URL of the images."""
    figure = question.figure
    image = (
        f'<p><img src="{image_directory}/{figure.file_name}" alt="{_escape_text(figure.description)}" '
        f'width="{figure.display_width}" style="max-width:100%;height:auto"></p>'
    )
    return format_paragraphs_html(question.statement) + image + format_paragraphs_html(question.prompt)


def format_paragraphs_html(paragraphs: Iterable[Paragraph]) -> str:
    return "".join(map(_format_paragraph, paragraphs))


def format_line_html(spans: TextLine) -> str:
    html = "".join(map(_format_span, _merge_text_spans(spans)))
    return f'<span dir="rtl">{html}</span>' if is_right_to_left(spans) else html


def _merge_text_spans(spans: TextLine) -> Iterator[TextSpan]:
    for (is_math, color), group in groupby(spans, lambda span: (span.is_math, span.color)):
        if is_math:
            yield from group
        else:
            yield TextSpan("".join(span.text for span in group), color=color)


def _format_paragraph(paragraph: Paragraph) -> str:
    is_formula = paragraph.role == "formula"
    if is_formula:  # one formula for each form, so that a narrow screen can break the line between them
        html = " ".join(_format_math(rf"\displaystyle {span.text}") for span in paragraph.runs)
    else:
        marker = (TextSpan(f"{paragraph.marker} "),) if paragraph.marker else ()
        html = format_line_html((*marker, *paragraph.runs))
    if paragraph.role == "question":
        html = f"<strong>{html}</strong>"
    indent = paragraph.depth + is_formula
    return f'<p style="margin-left:{2 * indent}em">{html}</p>' if indent else f"<p>{html}</p>"


def _format_span(span: TextSpan) -> str:
    if span.is_math:
        html = _format_math(span.text)
    else:
        # Moodle's filters for emoticons and automatic links skip this class, but only if it is not nested.
        html = "".join(
            f'<span class="nolink">{_escape_text(text)}</span>'
            for text in _MARKER_BOUNDARY_PATTERN.split(span.text)
            if text
        )
    return f'<span style="color:{span.color}">{html}</span>' if span.color else html


def _format_math(latex: str) -> str:
    latex = expand_package_commands(latex)
    for pattern, replacement in _LATEX_SUBSTITUTIONS:
        latex = re.sub(pattern, replacement, latex)
    # MathJax 2 prints the backslash of an escape within \text.
    latex = re.sub(r"\\text\{[^{}]*\}", lambda text: re.sub(r"\\[%_&#]", r"}\g<0>\\text{", text[0]), latex)
    html = _MATH_MARKER_PATTERN.sub(_format_character_reference, escape(latex, quote=False))
    return rf"\({html} \)"  # the space ends a trailing backslash


def _escape_text(text: str) -> str:
    return _TEXT_MARKER_PATTERN.sub(_format_character_reference, escape(text))


def _format_character_reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
