"""Splitting of a passage into paragraphs, list items and displayed formulas."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan

TextLine = tuple[TextSpan, ...]
_LIST_MARKER_PATTERN = re.compile(r"[\u200e\u200f]?( *)([-*•]|\(?\d{1,2}[.)]|\(?[a-h]\)) +")


class Paragraph(NamedTuple):
    """A paragraph or list item. A "formula" has only math `runs`, between which lines may break."""

    runs: TextLine
    marker: str = ""  # a bullet, a number or a letter
    depth: int = 0
    role: Literal["text", "formula", "question", "choice", "correct", "feedback", "answer", "reason"] = "text"


def split_paragraphs(spans: TextLine) -> list[Paragraph]:
    """Split `spans` into one paragraph per line.

    A line that starts with a space or a lowercase letter continues the previous paragraph. A line that
    holds only math becomes a displayed formula.
    """
    paragraphs: list[Paragraph] = []
    can_continue = False
    for line in _split_lines(spans):
        is_continuation = any(span.text[:1].islower() or span.text[:1].isspace() for span in line[:1])
        marker_match = _LIST_MARKER_PATTERN.match(line[0].text) if line and not line[0].is_math else None
        if marker_match:
            line[0] = line[0]._replace(text=line[0].text[marker_match.end() :])
        content = _strip_line(line)
        is_formula = len(content) == 1 and content[0].is_math and not marker_match
        if marker_match:
            paragraphs.append(
                Paragraph(
                    content,
                    "•" if marker_match[2] in "-*" else marker_match[2],
                    int(len(marker_match[1]) >= 2),
                )
            )
        elif content and can_continue and not is_formula and is_continuation:
            paragraphs[-1] = paragraphs[-1]._replace(runs=(*paragraphs[-1].runs, TextSpan(" "), *content))
        elif content:
            paragraphs.append(Paragraph(content, role="formula" if is_formula else "text"))
        can_continue = bool(content) and not is_formula
    return paragraphs


def format_plain_line(spans: TextLine) -> str:
    return Caption("", spans, "").plain_text


def is_right_to_left(spans: TextLine) -> bool:
    return Caption("", spans, "").is_right_to_left


def format_plain_paragraphs(paragraphs: Sequence[Paragraph]) -> str:
    return "\n".join(
        f"{paragraph.marker} {format_plain_line(paragraph.runs)}".strip() for paragraph in paragraphs
    )


def _split_lines(spans: TextLine) -> list[list[TextSpan]]:
    lines: list[list[TextSpan]] = [[]]
    for span in spans:
        first_text, *later_texts = [span.text] if span.is_math else span.text.split("\n")
        lines[-1].append(span._replace(text=first_text))
        lines += [[span._replace(text=text)] for text in later_texts]
    return lines


def _strip_line(line: list[TextSpan]) -> TextLine:
    if line:
        line[0] = line[0]._replace(text=line[0].text.lstrip())
        line[-1] = line[-1]._replace(text=line[-1].text.rstrip())
    return tuple(span for span in line if span.text)


def format_list_marker(paragraph: Paragraph) -> str:
    """Return the marker of `paragraph`, with a check mark on a correct choice for color-blind readers."""
    return paragraph.marker + " ✓" * (paragraph.role == "correct")


def compute_indent(paragraph: Paragraph) -> float:
    """Return the hanging indent of `paragraph`, in ems."""
    return 2.3 if paragraph.role in ("choice", "correct", "feedback") else 0.55 * len(paragraph.marker) + 0.6
