"""Conversion of paragraphs to escaped HTML with MathML."""

from html import escape
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from mechanim.text.math_symbols import ACCENTS, get_accent_glyph, get_base
from mechanim.text.mathml import (
    BAR_ACCENT,
    LONG_ARROWS,
    TOKEN_TAGS,
    convert_to_mathml,
    create_element,
    get_ems,
    is_accent,
    is_wide,
)
from mechanim.text.paragraphs import Paragraph, TextLine, compute_indent, format_list_marker, is_right_to_left

_BORDER_STYLE = "0.06em solid"
_STRIKE_DIRECTIONS = {
    "updiagonalstrike": "to bottom right",
    "downdiagonalstrike": "to top right",
    "horizontalstrike": "to bottom",
}
_STRIKE_STOPS = "transparent calc(50% - 0.03em), currentColor 0 calc(50% + 0.03em), transparent 0"
_LIMIT_TAGS = {"msub": "munder", "msup": "mover", "msubsup": "munderover"}


def format_paragraph_html(paragraph: Paragraph) -> str:
    marker_text = escape(format_list_marker(paragraph))
    marker = f'<span style="width:{compute_indent(paragraph):.2f}em">{marker_text}</span>'
    html = format_line_html(paragraph.runs, is_display_mode=paragraph.role == "formula")
    css_classes = paragraph.role + " inner" * paragraph.depth
    content = f"{marker * bool(paragraph.marker)}<span>{html}</span>"
    return f'<p class="{css_classes}" dir="{get_text_direction(paragraph.runs)}">{content}</p>'


def format_line_html(spans: TextLine, is_display_mode: bool = False) -> str:
    parts = []
    for span in spans:
        html = _create_math_html(span.text, is_display_mode) if span.is_math else escape(span.text)
        parts.append(f'<span style="color:{span.color}">{html}</span>' if span.color else html)
    return "".join(parts)


def get_text_direction(spans: TextLine) -> str:
    """Return the value of the HTML `dir` attribute for `spans`."""
    return "rtl" if is_right_to_left(spans) else "ltr"


def get_math_font_path() -> Path:
    """Return the path of ziamath's math font. Browsers need such a font for roots and large delimiters."""
    return Path(str(files("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf"))


def _create_math_html(latex: str, is_display_mode: bool) -> str:
    """Convert `latex` to MathML Core, with CSS for the features that MathML Core omits."""
    root = convert_to_mathml(latex)
    for element in list(root.iter()):
        _adapt_element(element)
    for element in root.iter():
        element.attrib.pop("class", None)
    root.attrib = {"dir": "ltr", "displaystyle": str(is_display_mode).lower()}
    return tostring(root, "unicode", short_empty_elements=False)


def _adapt_element(element: Element) -> None:
    match element.tag:
        case "mspace" if get_ems(element, "width") < 0:
            element.attrib = {"style": f"margin-left:{element.get('width')}"}
        case "menclose":
            notations = element.attrib["notation"].split()
            strikes = [
                f"linear-gradient({direction}, {_STRIKE_STOPS})"
                for notation, direction in _STRIKE_DIRECTIONS.items()
                if notation in notations
            ]
            _convert_to_styled_row(
                element,
                f"background:{','.join(strikes)};padding:0.1em 0"
                if strikes
                else f"border:{_BORDER_STYLE};padding:0.2em",
            )
        case "mover" | "munder" if element[1].text == BAR_ACCENT:
            side = "top" if element.tag == "mover" else "bottom"
            del element[1]
            _convert_to_styled_row(element, f"border-{side}:{_BORDER_STYLE};padding-{side}:0.12em")
        case "mover" | "munder" if is_accent(element):
            _adapt_accent(element[1], is_wide(element[0]), element.tag == "mover")
        case "mo" if "minsize" in element.attrib:
            # In a row of its own, the delimiter keeps its height under scripts.
            element[:] = [create_element("mo", (), element.text or "", **element.attrib), Element("mrow")]
            element.tag, element.text, element.attrib = "mrow", "", {}
        case "mo" if element.get("stretchy") == "true" and element.text in LONG_ARROWS:
            element.text = LONG_ARROWS[element.text]
        case "mrow" if all(child.tag in TOKEN_TAGS and "minsize" not in child.attrib for child in element):
            for delimiter in element.findall("mo[@fence]"):
                delimiter.set("stretchy", "false")  # otherwise it has the width of its largest variant
        case "mfrac":
            element.set("style", "padding:0 0.1em")
        case "msub" | "msup" | "msubsup" if "movablelimits" in element[0].attrib:
            element.tag = _LIMIT_TAGS[element.tag]
        case "munder" | "mover" | "munderover" if get_base(element).tag == "mo":
            get_base(element).set("movablelimits", "false")
        case "msup" | "msubsup":
            _adapt_primes(element[-1])
        case "mtable":
            element.set("style", "padding:0 0.1em")
            _style_cells(element)


def _adapt_accent(mark: Element, is_stretched: bool, is_above: bool) -> None:
    text = mark.text or ""
    mark.set("stretchy", str(is_stretched).lower())
    mark.text = get_accent_glyph(text, is_stretched)
    if text in LONG_ARROWS:
        if is_stretched and is_above:
            mark.text = ACCENTS[text]
        else:
            mark.attrib |= {"mathsize": "0.65em", "stretchy": "false"}


def _adapt_primes(superscript: Element) -> None:
    """Enlarge and lower each prime in `superscript`, as Chromium's glyph is already small and raised."""
    for token in [superscript] if superscript.tag == "mi" else superscript.findall("mi"):
        if set(token.text or "") <= set("′″‴⁗"):
            token[:] = [create_element("mi", text=token.text or "", mathsize="1.4em")]
            token.tag, token.text = "mpadded", ""
            token.attrib = {"voffset": "-0.5em", "height": "0.5em", "depth": "0em"}


def _style_cells(table: Element) -> None:
    for row in table:
        for index, cell in enumerate(row):
            has_gap = index > 0 and not (table.get("class") == "aligned" and index % 2)
            # A cell's content is a block, and only the -webkit- values align blocks.
            alignment = f"-webkit-{cell.get('columnalign')}"
            cell.set("style", f"text-align:{alignment};padding:0.15em 0 0.15em {0.8 * has_gap}em")


def _convert_to_styled_row(element: Element, style: str) -> None:
    element.tag, element.attrib = "mrow", {"style": style}
    # A second child stops MathML from treating the row as an embellished operator.
    element.append(create_element("mrow"))
