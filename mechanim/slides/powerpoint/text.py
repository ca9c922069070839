"""DrawingML paragraphs with native equations and their fallbacks."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from io import BytesIO
from typing import Any

from lxml.builder import ElementMaker
from pptx.oxml.ns import qn
from pptx.util import Pt

from mechanim.slides.pagination import PARAGRAPH_SPACING_EMS
from mechanim.slides.powerpoint.equations import DRAWING_2010_NAMESPACE, create_equation
from mechanim.text.paragraphs import Paragraph, compute_indent, format_list_marker, is_right_to_left

_A = ElementMaker(namespace="http://schemas.openxmlformats.org/drawingml/2006/main")
_COMPATIBILITY_NAMESPACE = "http://schemas.openxmlformats.org/markup-compatibility/2006"
_MC = ElementMaker(
    namespace=_COMPATIBILITY_NAMESPACE, nsmap={"mc": _COMPATIBILITY_NAMESPACE, "a14": DRAWING_2010_NAMESPACE}
)
_LIBREOFFICE_MC = ElementMaker(
    namespace=_COMPATIBILITY_NAMESPACE, nsmap={"x12ac": "urn:mechanim:equation-picture"}
)


def write_paragraphs(
    shape: Any, paragraphs: Sequence[Paragraph], font_size: float, colors: Mapping[str, str]
) -> None:
    """Replace the text of `shape` with `paragraphs`, at `font_size` points.

    `colors` maps roles to colors. A missing role uses `colors["text"]`, or else the template's color.
    """
    text_frame = shape.text_frame
    text_frame.word_wrap = True
    text_frame.margin_left = text_frame.margin_right = text_frame.margin_top = text_frame.margin_bottom = 0
    elements = [
        _create_paragraph(paragraph, font_size, colors.get(paragraph.role, colors.get("text", "")))
        for paragraph in paragraphs
    ]
    elements[0].find(".//{*}spcBef/*").set("val", "0")
    _set_paragraphs(shape.element, elements)


def write_title_equations(shape: Any, title: Paragraph, font_size: float | None, color: str) -> None:
    """Write `title` into `shape` with native equations, and keep the existing plain text as the fallback."""
    plain_element = deepcopy(shape.element)
    _set_paragraphs(
        shape.element,
        [
            _A.p(
                *map(deepcopy, plain_element.xpath(".//a:p[1]/a:pPr")), *_create_runs(title, font_size, color)
            )
        ],
    )
    _add_alternate_content(shape.element, plain_element)


def add_fallback_image(
    shape: Any, slide_part: Any, render_image: Callable[[], bytes], description: str
) -> None:
    """If `shape` has equations, add the PNG from `render_image` for programs that cannot display them."""
    if shape.element.find(f".//{{{DRAWING_2010_NAMESPACE}}}m") is None:
        return
    fallback = deepcopy(shape.element)
    _set_paragraphs(fallback, [_A.p()])
    fallback.nvSpPr.cNvPr.set("descr", description)
    for element in fallback.xpath("p:spPr/a:noFill | p:spPr/a:prstGeom | p:nvSpPr/p:nvPr/p:ph"):
        element.getparent().remove(element)
    _, relationship_id = slide_part.get_or_add_image_part(BytesIO(render_image()))
    fill = _A.blipFill(_A.blip({qn("r:embed"): relationship_id}), _A.stretch(_A.fillRect()))
    fallback.spPr.extend([_A.prstGeom(_A.avLst(), prst="rect"), fill])
    _add_alternate_content(shape.element, fallback)


def _add_alternate_content(shape: Any, fallback: Any) -> None:
    # LibreOffice would select the a14 choice and drop its equations. It matches only the prefix, so it
    # selects this earlier choice, whose namespace other programs reject.
    libreoffice_choice = _LIBREOFFICE_MC.Choice(deepcopy(fallback), Requires="x12ac")
    choice = _MC.Choice(Requires="a14")
    shape.addprevious(_MC.AlternateContent(libreoffice_choice, choice, _MC.Fallback(fallback)))
    choice.append(shape)


def _set_paragraphs(shape: Any, paragraphs: Sequence[Any]) -> None:
    for old_paragraph in shape.xpath("p:txBody/a:p"):
        shape.txBody.remove(old_paragraph)
    shape.txBody.extend(paragraphs)


def _create_paragraph(paragraph: Paragraph, font_size: float, color: str) -> Any:
    hanging_indent = compute_indent(paragraph) if paragraph.marker else 0
    margin = hanging_indent + 1.4 * paragraph.depth + (paragraph.role == "formula")
    is_rtl = is_right_to_left(paragraph.runs)
    is_bulleted = paragraph.marker == "•"
    properties = _A.pPr(
        _A.spcBef(_A.spcPts(val=str(round(100 * PARAGRAPH_SPACING_EMS * font_size)))),
        _A.buChar(char="•") if is_bulleted else _A.buNone(),
        marL=str(Pt(margin * font_size)),
        indent=str(Pt(-hanging_indent * font_size)),
        algn="r" if is_rtl else "l",
        rtl=str(int(is_rtl)),
    )
    is_lettered = paragraph.marker and not is_bulleted
    is_choice = paragraph.role in ("choice", "correct")
    marker = (
        [
            _A.r(
                _create_run_properties(font_size, color, is_choice),
                _A.t(format_list_marker(paragraph) + "\t"),
            )
        ]
        if is_lettered
        else []
    )
    return _A.p(properties, *marker, *_create_runs(paragraph, font_size, color))


def _create_runs(paragraph: Paragraph, font_size: float | None, color: str) -> list[Any]:
    return [
        create_equation(
            span.text,
            partial(_create_math_run_properties, font_size, span.color or color),
            paragraph.role == "formula",
        )
        if span.is_math
        else _A.r(
            _create_run_properties(font_size, span.color or color, paragraph.role == "question"),
            _A.t(span.text),
        )
        for span in paragraph.runs
    ]


def _create_run_properties(font_size: float | None, color: str, is_bold: bool = False) -> Any:
    fill = [_A.solidFill(_A.srgbClr(val=color.removeprefix("#")))] if color else []
    return _A.rPr(
        *fill, {"sz": str(round(100 * font_size))} if font_size else {}, {"b": "1"} if is_bold else {}
    )


def _create_math_run_properties(
    font_size: float | None, default_color: str, override_color: str, scale: float
) -> Any:
    properties = _create_run_properties(font_size and font_size * scale, override_color or default_color)
    properties.append(_A.latin(typeface="Cambria Math"))
    return properties
