"""The interface to Typst, which typesets the handout and measures the text of slides."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast
from xml.etree.ElementTree import Element

import typst

from mechanim.clip.style.themes import Theme
from mechanim.text.fonts import FALLBACK_FONT, MATH_FONT, TEXT_FONT, list_font_paths
from mechanim.text.latex import convert_latex_to_text
from mechanim.text.math_symbols import ACCENTS
from mechanim.text.mathml import convert_to_mathml
from mechanim.text.paragraphs import Paragraph, TextLine, compute_indent, format_list_marker, is_right_to_left

TypstData = dict[str, Any]


class TypstTextBox(NamedTuple):
    paragraphs: Sequence[Paragraph]
    font_size: float  # points
    width: float | None  # points, or None for a single unwrapped formula
    font: str = TEXT_FONT


def get_role_colors(theme: Theme) -> dict[str, str]:
    """Return the color of each paragraph role in `theme`."""
    correct_color = theme.quantity_colors["velocity"]
    return {
        "text": theme.text,
        "question": theme.quantity_colors["acceleration"],
        "correct": correct_color,
        "feedback": theme.quiet_text,
        "answer": correct_color,
        "reason": theme.quiet_text,
    }


def serialize_line(spans: TextLine) -> list[TypstData]:
    """Return `spans` as JSON data for `paragraphs.typ`, with math as MathML trees."""
    return [
        (_serialize_formula(span.text) if span.is_math else {"text": span.text}) | {"color": span.color}
        for span in spans
    ]


@lru_cache(maxsize=4096)  # a formula is measured at several sizes, and repeats in each version
def _serialize_formula(latex: str) -> TypstData:
    tree = _serialize_math_node(convert_to_mathml(latex))
    return {"text": convert_latex_to_text(latex), "latex": latex, "math": tree}


def serialize_paragraphs(paragraphs: Sequence[Paragraph]) -> list[TypstData]:
    return [
        {
            "role": paragraph.role,
            "depth": paragraph.depth,
            "spans": serialize_line(paragraph.runs),
            "marker": format_list_marker(paragraph),
            "indent": compute_indent(paragraph),
            "is_right_to_left": is_right_to_left(paragraph.runs),
        }
        for paragraph in paragraphs
    ]


def measure_boxes(
    boxes: Sequence[TypstTextBox], theme: Theme, language: str, font: str = TEXT_FONT
) -> list[tuple[float, float]]:
    """Return the (width, height) of each of `boxes` in `font`, in points."""
    if not boxes:
        return []
    boxes = [box._replace(font=font) for box in boxes]
    with open_compiler(
        "typst/text_boxes.typ", _serialize_boxes(boxes, theme, language, should_render=False)
    ) as compiler:
        return [(width, height) for width, height in json.loads(compiler.query("metadata", "value"))]


def render_box(box: TypstTextBox, theme: Theme, language: str) -> bytes:
    """Return `box` as a PNG with a transparent background."""
    with open_compiler(
        "typst/text_boxes.typ", _serialize_boxes([box], theme, language, should_render=True)
    ) as compiler:
        return cast(bytes, compiler.compile(format="png", ppi=144))


@contextmanager
def open_compiler(
    template: str, data: TypstData, images: Mapping[str, bytes] = {}
) -> Iterator[typst.Compiler]:
    """Yield a compiler for `template`, a path relative to this package.

    The template reads `data` from /data.json. `images` maps file names in the root to their contents.
    """
    with TemporaryDirectory(prefix="mechanim-") as root_directory:
        package_directory = Path(__file__).parent
        sources = {
            str(path.relative_to(package_directory)): path.read_bytes()
            for path in package_directory.glob("*/*.typ")
        }
        fonts = {"text": TEXT_FONT, "fallback": FALLBACK_FONT, "math": MATH_FONT}
        sources |= {"data.json": json.dumps(data).encode(), "fonts.json": json.dumps(fonts).encode()}
        for name, content in {**sources, **images}.items():
            Path(root_directory, name).parent.mkdir(exist_ok=True)
            Path(root_directory, name).write_bytes(content)
        yield typst.Compiler(
            Path(root_directory, template), root=Path(root_directory), font_paths=_load_fonts()
        )


def _serialize_boxes(
    boxes: Sequence[TypstTextBox], theme: Theme, language: str, should_render: bool
) -> TypstData:
    serialized_boxes = [
        box._asdict() | {"paragraphs": serialize_paragraphs(box.paragraphs), "colors": get_role_colors(theme)}
        for box in boxes
    ]
    return {"boxes": serialized_boxes, "language": language, "should_render": should_render}


def _serialize_math_node(node: Element) -> TypstData:
    children = list(map(_serialize_math_node, node))
    if node.get("accent") and node[1].text in ACCENTS:
        children[1]["text"] = ACCENTS[node[1].text]
    return {"tag": node.tag, "text": node.text or "", "attributes": node.attrib, "children": children}


@cache
def _load_fonts() -> typst.Fonts:
    """Load the fonts that clips use, and the system fonts as fallbacks."""
    return typst.Fonts(font_paths=[str(path.parent) for path in list_font_paths()])
