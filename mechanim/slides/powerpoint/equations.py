"""Conversion of MathML to Office Math (OMML), the format of PowerPoint's equations."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from lxml.builder import ElementMaker

from mechanim.text.math_symbols import ACCENTS, get_base
from mechanim.text.mathml import (
    BAR_ACCENT,
    HORIZONTAL_BRACKETS,
    TOKEN_TAGS,
    convert_to_mathml,
    get_ems,
    is_accent,
)

MATH_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"
DRAWING_2010_NAMESPACE = "http://schemas.microsoft.com/office/drawing/2010/main"
_M = ElementMaker(namespace=MATH_NAMESPACE, nsmap={"m": MATH_NAMESPACE})
_A14 = ElementMaker(namespace=DRAWING_2010_NAMESPACE, nsmap={"a14": DRAWING_2010_NAMESPACE})
_ACCENTS = ACCENTS | {"¯": "\u0305"}
_SPACE_WIDTHS = {"\u2003": 18, "\u2002": 9, "\u2004": 6, "\u2005": 4, "\u2009": 3, "\u200a": 1}  # in 1/18 em
_STRIKE_PROPERTIES = {
    "horizontalstrike": "strikeH",
    "updiagonalstrike": "strikeBLTR",
    "downdiagonalstrike": "strikeTLBR",
}
_STRUCTURE_TAGS = ("acc", "bar", "borderBox", "d", "f", "groupChr", "nary", "rad")  # with a bar or symbol
_LINE_HEIGHT = 1.1  # ems

# Takes a color (or "" for the default) and a size factor, and returns a run's DrawingML properties.
RunPropertiesFactory = Callable[[str, float], Any]


class _MathStyle(NamedTuple):
    create_run_properties: RunPropertiesFactory
    is_display_mode: bool
    color: str = ""
    scale: float = 1


def create_equation(latex: str, create_run_properties: RunPropertiesFactory, is_display_mode: bool) -> Any:
    """Return `latex` as an `a14:m` element for a DrawingML paragraph."""
    math = _M.oMath(
        *_convert_argument(convert_to_mathml(latex), _MathStyle(create_run_properties, is_display_mode))
    )
    return _A14.m(
        _M.oMathPara(_M.oMathParaPr(_create_property("jc", "left")), math) if is_display_mode else math
    )


def _create_property(name: str, value: str) -> Any:
    return _M(name, {f"{{{MATH_NAMESPACE}}}val": value})


def _convert_argument(node: Element, style: _MathStyle) -> list[Any]:
    return _convert_styled_node(node, style) or _create_empty_run(style)


def _convert_styled_node(node: Element, style: _MathStyle) -> list[Any]:
    if node.tag == "mstyle":
        scale = get_ems(node, "mathsize") if "mathsize" in node.attrib else style.scale
        style = style._replace(color=node.get("mathcolor", style.color), scale=scale)
    elements = _convert_node(node, style)
    for element in elements:
        _add_control_properties(element, style)
    return elements


def _add_control_properties(element: Any, style: _MathStyle) -> None:
    """Add `ctrlPr` to the structures in `element`, to color and size their bars, radicals and brackets."""
    for structure in element.iter(*(f"{{{MATH_NAMESPACE}}}{name}" for name in _STRUCTURE_TAGS)):
        if structure[0].tag != f"{structure.tag}Pr":
            structure.insert(0, _M(f"{structure.tag}Pr"))
        if structure[0].find("{*}ctrlPr") is None:
            structure[0].append(_M.ctrlPr(style.create_run_properties(style.color, style.scale)))


def _convert_node(node: Element, style: _MathStyle) -> list[Any]:
    if node.get("class") == "large":
        return [_convert_large_operator(node, [], style)]
    if node.tag in (*TOKEN_TAGS, "mspace"):
        return _convert_token(node, style)
    if node.tag in ("math", "mrow", "mstyle", "mtd"):
        return _convert_row(list(node), style)
    if node.tag == "mtable":
        return [_convert_table(node, style)]
    if node.tag == "mpadded":
        return [_create_phantom(_convert_argument(node[0][0], style), has_width=False)]
    if is_accent(node):
        return [_convert_accent(node, _M.e(*_convert_argument(node[0], style)))]
    has_limits = _has_stacked_limits(node, style)
    match node.tag, [_convert_argument(child, style) for child in node]:
        case "mfrac", [above, below]:
            fraction_type = _create_property("type", "noBar" if node.get("linethickness") == "0" else "bar")
            return [_M.f(_M.fPr(fraction_type), _M.num(*above), _M.den(*below))]
        case "msqrt", [base]:
            return [_M.rad(_M.radPr(_create_property("degHide", "1")), _M.deg(), _M.e(*base))]
        case "mroot", [base, degree]:
            return [_M.rad(_M.deg(*degree), _M.e(*base))]
        case "mphantom", [base]:
            return [_create_phantom(base, has_width=True)]
        case "menclose", [base]:
            strikes = [
                name for notation, name in _STRIKE_PROPERTIES.items() if notation in node.attrib["notation"]
            ]
            flags = ["hideTop", "hideBot", "hideLeft", "hideRight", *strikes] if strikes else []
            return [
                _M.borderBox(_M.borderBoxPr(*(_create_property(name, "1") for name in flags)), _M.e(*base))
            ]
        case "msup" | "mover", [base, above]:
            return [
                _M.limUpp(_M.e(*base), _M.lim(*above)) if has_limits else _M.sSup(_M.e(*base), _M.sup(*above))
            ]
        case "msub" | "munder", [base, below]:
            return [
                _M.limLow(_M.e(*base), _M.lim(*below)) if has_limits else _M.sSub(_M.e(*base), _M.sub(*below))
            ]
        case _, [base, below, above] if has_limits:
            return [_M.limUpp(_M.e(_M.limLow(_M.e(*base), _M.lim(*below))), _M.lim(*above))]
        case _, [base, below, above]:
            return [_M.sSubSup(_M.e(*base), _M.sub(*below), _M.sup(*above))]
    raise ValueError(f"<{node.tag}> is not an element of the normalized MathML")


def _has_stacked_limits(node: Element, style: _MathStyle) -> bool:
    is_movable = "movablelimits" in get_base(node).attrib
    return node.tag in ("munder", "mover", "munderover") or (is_movable and style.is_display_mode)


def _convert_accent(node: Element, base: Any) -> Any:
    mark = node[1].text or ""
    side = "top" if node.tag == "mover" else "bot"
    if mark == BAR_ACCENT:
        return _M.bar(_M.barPr(_create_property("pos", side)), base)
    if mark in HORIZONTAL_BRACKETS or (node.tag == "munder" and not unicodedata.combining(mark)):
        position = (
            [_create_property("pos", "top"), _create_property("vertJc", "bot")] if side == "top" else []
        )  # the default position is below
        return _M.groupChr(_M.groupChrPr(_create_property("chr", mark), *position), base)
    return _M.acc(_M.accPr(_create_property("chr", _ACCENTS.get(mark, mark))), base)


def _convert_table(table: Element, style: _MathStyle) -> Any:
    """Return a matrix if all cells are centered, or else an equation array, which supports alignment."""
    if all(cell.get("columnalign") == "center" for row in table for cell in row):
        return _M.m(*(_M.mr(*(_M.e(*_convert_argument(cell, style)) for cell in row)) for row in table))
    lines = []
    for row in table:
        # Odd ampersands are alignment points, and even ones separate the columns.
        line = []
        for index, cell in enumerate(row):
            content = _convert_styled_node(cell, style)
            if table.get("class") == "aligned":
                separator = "" if index == 0 else "&" if index % 2 else "\u2003&"
                line += [*_create_run(separator, style), *content]
            else:
                separator = "\u2003&" * (index > 0)
                prefix, suffix = ("", "&") if cell.get("columnalign") == "right" else ("&", "")
                line += [*_create_run(separator + prefix, style), *content, *_create_run(suffix, style)]
        lines.append(_M.e(*line or _create_empty_run(style)))
    return _M.eqArr(*lines)


def _convert_row(nodes: Sequence[Element], style: _MathStyle) -> list[Any]:
    """Convert `nodes`, nesting the operand of a stretchy bracket or a large operator inside its element."""
    if nodes and nodes[0].get("form") == "prefix":
        return [_convert_delimited_row(nodes, style)]
    for index, node in enumerate(nodes):
        if node.tag != "mstyle" and get_base(node).get("class") == "large":
            end = _find_operand_end(nodes, index + 1)
            operand = nodes[index + 1 : end]
            # Drop an implicit space, since PowerPoint inserts one after the operator.
            operator_element = _convert_large_operator(
                node, operand[1:] if operand and operand[0].get("class") == "implicit" else operand, style
            )
            return [*_convert_row(nodes[:index], style), operator_element, *_convert_row(nodes[end:], style)]
    return [element for node in nodes for element in _convert_styled_node(node, style)]


def _find_operand_end(nodes: Sequence[Element], start: int) -> int:
    depth = 0
    for index, node in enumerate(nodes[start:], start):
        symbol_class = get_base(node).get("class")
        depth += (symbol_class == "opening") - (symbol_class == "closing")
        if depth <= 0 and (symbol_class == "relation" or (node.text in ("+", "−") and index > start)):
            return index
    return len(nodes)


def _convert_delimited_row(nodes: Sequence[Element], style: _MathStyle) -> Any:
    has_closing = len(nodes) > 1 and nodes[-1].get("form") == "postfix"  # `cases` has none
    segments: list[list[Element]] = [[]]
    separator = []
    for node in nodes[1 : len(nodes) - has_closing]:
        if node.get("form") == "infix":
            separator = [_create_property("sepChr", node.text or "")]
            segments.append([])
        else:
            segments[-1].append(node)
    closing = _create_property("endChr", (nodes[-1].text or "") * has_closing)
    properties = _M.dPr(_create_property("begChr", nodes[0].text or ""), *separator, closing)
    return _M.d(
        properties, *(_M.e(*_convert_row(segment, style) or _create_empty_run(style)) for segment in segments)
    )


def _convert_large_operator(node: Element, operand: Sequence[Element], style: _MathStyle) -> Any:
    limits = [_convert_styled_node(child, style) for child in node[1:]]
    below = limits[0] if node.tag in ("msub", "munder", "msubsup", "munderover") else []
    above = limits[-1] if node.tag in ("msup", "mover", "msubsup", "munderover") else []
    properties = _M.naryPr(
        _create_property("chr", get_base(node).text or ""),
        _create_property("limLoc", "undOvr" if _has_stacked_limits(node, style) else "subSup"),
        *(
            _create_property(name, str(int(not limit)))
            for name, limit in (("subHide", below), ("supHide", above))
        ),
    )
    return _M.nary(
        properties,
        _M.sub(*below),
        _M.sup(*above),
        _M.e(*_convert_row(operand, style) or _create_empty_run(style)),
    )


def _convert_token(node: Element, style: _MathStyle) -> list[Any]:
    text = node.text or ""
    if node.tag == "mspace":
        return _create_run(_create_space(get_ems(node, "width")), style, _create_property("sty", "p"))
    if "minsize" in node.attrib:
        # An Office Math delimiter has no size property, so it encloses a phantom of height `minsize`.
        row_count = round(get_ems(node, "minsize") / _LINE_HEIGHT + 0.1)
        strut = _M.eqArr(*(_M.e(*_create_run("|", style)) for _ in range(row_count)))
        delimiters = _M.dPr(_create_property("begChr", text), _create_property("endChr", ""))
        return [_M.d(delimiters, _M.e(_create_phantom([strut], has_width=False)))]
    if node.tag == "mtext" or text == "&":
        return _create_run(text, style, _M.nor())
    name = unicodedata.name(text[0], "") if text else ""
    is_italic = "ITALIC" in name or (node.tag == "mi" and "mathvariant" not in node.attrib)
    return _create_run(text, style, _create_property("sty", "b" * ("BOLD" in name) + "i" * is_italic or "p"))


def _create_space(ems: float) -> str:
    """Return space characters with a total width of `ems`, or "" if negative, which Office Math lacks."""
    remainder = max(0, round(18 * ems))
    text = ""
    for space, width in _SPACE_WIDTHS.items():
        count, remainder = divmod(remainder, width)
        text += space * count
    return text


def _create_run(text: str, style: _MathStyle, *properties: Any) -> list[Any]:
    return (
        [_M.r(_M.rPr(*properties), style.create_run_properties(style.color, style.scale), _M.t(text))]
        if text
        else []
    )


def _create_phantom(content: list[Any], has_width: bool) -> Any:
    return _M.phant(
        _M.phantPr(_create_property("show", "0"), _create_property("zeroWid", str(int(not has_width)))),
        _M.e(*content),
    )


def _create_empty_run(style: _MathStyle) -> list[Any]:
    """Return a run with a zero-width space, since PowerPoint draws an empty argument as a dotted box."""
    return _create_run("\u200b", style)
