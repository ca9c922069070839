"""Glyph outlines: text from Pango, and math from ziamath.

Outlines are in ems, with the baseline at y = 0. Both libraries emit a small subset of SVG, and parsing
only that subset is many times faster than Manim's Text.
"""

import errno
import hashlib
import os
import re
import string
from difflib import get_close_matches
from functools import cache
from html import escape
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple
from xml.etree import ElementTree

import manimpango
import numpy as np

from mechanim.graphics.scene_graph.geometry import Rect, append_zero_z, make_polygon
from mechanim.text.fonts import FALLBACK_FONT, list_font_paths
from mechanim.text.latex import FORMULA_EM_SIZE, typeset_formula
from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.trajectory.array_types import Array

CAP_HEIGHT = 0.729  # in ems, to which every font is scaled
_MATH_SCALE = 1.1  # scales the math font's capitals to CAP_HEIGHT
_PANGO_SIZE = 75
_OPTICAL_SIZE = 18  # pt; a variable font then has the open shapes and spacing of body text
_PANGO_EM = _PANGO_SIZE * 96 / 72
_PAGE_CENTER_X = 50_000  # the text origin, so that a line may extend left or right
_HREF = "{http://www.w3.org/1999/xlink}href"


def get_text_outline(text: str, font: str, is_bold: bool = False, is_tabular: bool = False) -> Array:
    """Return the outline of `text` in ems, scaled so that the capitals of `font` are CAP_HEIGHT high.

    If `is_tabular`, digits have the shapes that the font draws for equal widths.
    """
    attributes = 'weight="bold"' * is_bold + ' font_features="tnum"' * is_tabular
    cap_height = float(_trace_text("H", font, attributes)[:, 1].max())
    return _trace_text(text, font, attributes) * (CAP_HEIGHT / cap_height)


@cache
def _trace_text(text: str, font: str, span_attributes: str) -> Array:
    page = _typeset_svg(text, font, span_attributes)
    if _has_undrawable_glyph(page):
        letter = next((letter for letter in text if _has_undrawable_glyph(_typeset_svg(letter, font))), text)
        raise InputError.at(
            "",
            f"no font here has an outline for {quote_value(letter)}. Install one that does, or leave it out.",
        )
    glyphs = {f"#{node.get('id')}": node.find("{*}path") for node in page.iterfind("{*}defs//*[@id]")}
    uses = page.findall(".//{*}use")
    baseline = float(uses[0].attrib["y"]) if uses else 0.0
    outlines = [
        _parse_path_data(path.attrib["d"])
        + np.array([float(use.attrib["x"]) - _PAGE_CENTER_X, baseline - float(use.attrib["y"]), 0])
        for use in uses
        if (path := glyphs.get(use.attrib[_HREF])) is not None
    ]
    return np.vstack([np.empty((0, 3)), *outlines]) / _PANGO_EM


class GlyphOutline(NamedTuple):
    outline: Array
    color: str = ""  # empty for the caption's color


@cache
def get_math_outlines(latex: str, font: str) -> list[GlyphOutline]:
    """Return one outline for each glyph or rule of `latex`, as overlapping ones need separate fills."""
    formula = typeset_formula(latex)
    if formula.fallback_texts:
        formula = typeset_formula(latex, lambda text: Rect.from_points(get_text_outline(text, font)).width)
    glyphs = []
    for node in formula.svg.iter():
        if node.tag == "path":
            points = _parse_path_data(node.attrib["d"])
        elif node.tag == "rect":
            x, y, width, height = (float(node.attrib[key]) for key in ("x", "y", "width", "height"))
            points = make_polygon(Rect(x, -y - height, x + width, -y).corners)
        elif node.tag in ("svg", "g"):
            continue
        else:
            raise InputError.at("", f"the math {quote_value(latex)} has a shape that a label cannot draw.")
        color = node.get("stroke") or node.get("fill", "")
        outlines = (
            _convert_strokes_to_fills(points, float(node.attrib["stroke-width"]))
            if node.get("stroke")
            else [points]
        )
        glyphs += [
            GlyphOutline(outline * _MATH_SCALE / FORMULA_EM_SIZE, color if color.startswith("#") else "")
            for outline in outlines
            if len(outline)
        ]
    for color, text in formula.fallback_texts.items():
        target_box = Rect.from_points(np.vstack([glyph.outline for glyph in glyphs if glyph.color == color]))
        outline = get_text_outline(text, font) * target_box.height / CAP_HEIGHT
        glyph_box = Rect.from_points(outline)
        shift = np.array(
            [
                (target_box.left + target_box.right - glyph_box.left - glyph_box.right) / 2,
                target_box.bottom,
                0,
            ]
        )
        glyphs = [*(glyph for glyph in glyphs if glyph.color != color), GlyphOutline(outline + shift)]
    return glyphs


def _convert_strokes_to_fills(points: Array, width: float) -> list[Array]:
    r"""Return each segment of `points` as a filled rectangle of `width`, for \cancel and \boxed."""
    bars = []
    for start, end in zip(points[::4, :2], points[3::4, :2], strict=True):
        along = (end - start) * width / 2 / (np.linalg.norm(end - start) or 1)
        across = along[::-1] * (-1, 1)
        bars.append(
            make_polygon(
                [start - along - across, end + along - across, end + along + across, start - along + across]
            )
        )
    return bars


def _typeset_svg(text: str, font: str, span_attributes: str = "") -> ElementTree.Element:
    _register_fonts()
    # Removing a directory, or a file that was created and then truncated, takes longer than the typesetting.
    page = Path(gettempdir(), f"mechanim-{os.urandom(16).hex()}.svg")
    try:
        manimpango.MarkupUtils.text2svg(
            f'<span font_desc="@opsz={_OPTICAL_SIZE}" {span_attributes}>{escape(text, quote=False)}</span>',
            f"{font},{FALLBACK_FONT}",
            "NORMAL",
            "NORMAL",
            _PANGO_SIZE,
            None,
            False,
            str(page),
            _PAGE_CENTER_X,
            200,
            100_000,
            1000,
            pango_width=-1,  # any other value shifts right-to-left text to an edge or off the page
        )
        return ElementTree.parse(page).getroot()
    except ElementTree.ParseError:  # ManimPango does not report Cairo's write errors
        raise OSError(errno.ENOSPC, "The temporary folder is full", str(page.parent)) from None
    finally:
        page.unlink(missing_ok=True)


def compute_font_fingerprint(text: str, font: str) -> str:
    """Return a hash of the outlines of the characters of `text` and of ASCII, including fallback fonts."""
    letters = sorted({letter for letter in text + string.printable if letter.isprintable()})
    lines = ("".join(letters[start : start + 100]) for start in range(0, len(letters), 100))
    pages = (_typeset_svg(line, font).iter() for line in lines)
    shapes = [(node.get("d"), node.get("x")) for page in pages for node in page]
    return hashlib.sha256(repr(shapes).encode()).hexdigest()


def check_font(font: str) -> None:
    """Raise InputError unless `font` is installed, because Pango would silently substitute another."""
    _register_fonts()
    installed = manimpango.list_fonts()
    if font.lower() not in map(str.lower, installed):
        hint = format_suggestion(font, get_close_matches(font, installed, n=6, cutoff=0))
        raise InputError.at("style.font", f"{quote_value(font)} is not installed. {hint}")


@cache
def _register_fonts() -> None:
    for path in list_font_paths():
        manimpango.register_font(str(path))


def _has_undrawable_glyph(page: ElementTree.Element) -> bool:
    """Return whether `page` has a missing glyph (a stroked box) or a color emoji (an image)."""
    elements = (node for layer in page if not layer.tag.endswith("defs") for node in layer.iter())
    return page.find(".//{*}image") is not None or any(
        not node.tag.endswith(("}g", "}use")) for node in elements
    )


@cache
def _parse_path_data(data: str) -> Array:
    """Parse SVG path `data` with absolute M, L, Q, C and Z commands into cubic curves, with y up."""
    curves: list[complex] = []
    current = start = 0j
    for command, arguments in re.findall(r"([MLQCZ])([^MLQCZ]*)", data):
        numbers = [float(number) for number in arguments.replace(",", " ").split()]
        points = [complex(x, -y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)] or [start]
        end = points[-1]
        if command == "M":
            start = end
        elif command == "C":
            curves += [current, *points]
        elif command == "Q":
            curves += [current, (current + 2 * points[0]) / 3, (end + 2 * points[0]) / 3, end]
        elif end != current:
            curves += [current, (2 * current + end) / 3, (current + 2 * end) / 3, end]
        current = end
    return append_zero_z(np.array(curves, dtype=complex).view(float).reshape(-1, 2))
