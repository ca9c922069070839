"""Conversion of LaTeX to the normalized MathML tree from which every output format typesets.

The tree leaves no decision to a renderer. Font variants are Unicode math letters, lengths are in ems, each
table cell has its alignment, growing delimiters enclose their own `mrow`, and each `mo` has its class.
"""

import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from mechanim.text.math_symbols import (
    ACCENTS,
    DEFAULT_ITALIC_PATTERN,
    add_spacing,
    apply_variant,
    get_symbol_class,
)
from mechanim.text.preprocessing.latex_preprocessor import rewrite_latex

TOKEN_TAGS = ("mi", "mn", "mo", "mtext")
BAR_ACCENT = "―"  # the mark of \overline and \underline
HORIZONTAL_BRACKETS = tuple("⏞⏟⏜⏝⎴⎵")
LONG_ARROWS = {"→": "⟶", "←": "⟵", "↔": "⟷"}  # for a renderer that cannot stretch one under a label
_CHILD_COUNTS = {
    **dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2),
    **dict.fromkeys(("msubsup", "munderover"), 3),
}
_NAMED_SPACES = {"thinmathspace": 3 / 18, "mediummathspace": 4 / 18, "thickmathspace": 5 / 18}
_LIMIT_FUNCTIONS = ("lim", "max", "min", "sup", "inf")
_DELIMITER_ALIASES = {"<": "⟨", ">": "⟩", ".": "", "∣": "|", "∥": "‖"}
_CHARACTER_ALIASES = str.maketrans({"-": "−", "*": "∗", "µ": "μ", "∆": "Δ", "·": "⋅", "ı": "𝚤", "ȷ": "𝚥"})
_SPACING_ACCENTS = {combining: mark for mark, combining in ACCENTS.items()} | {"\u0305": "¯"}


def convert_to_mathml(latex: str) -> Element:
    """Return the normalized tree for `latex`. Malformed input raises a latex2mathml error or ValueError."""
    from latex2mathml.converter import convert_to_element

    row = _normalize_element(convert_to_element(rewrite_latex(latex))[0])
    root = create_element("math", [row])
    add_spacing(root)
    return root


def create_element(tag: str, children: Iterable[Element] = (), text: str = "", **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element


def get_ems(element: Element, attribute: str) -> float:
    """Return the length `attribute` of `element`, in ems."""
    return float(element.attrib[attribute].removesuffix("em"))


def is_accent(element: Element) -> bool:
    return "accent" in element.attrib or "accentunder" in element.attrib


def is_wide(element: Element) -> bool:
    """Return whether an accent on `element` must stretch."""
    return (
        is_wide(element[0])
        if is_accent(element) or _unwrap_row(element) is not element
        else len("".join(element.itertext())) != 1
    )


def _normalize_element(element: Element) -> Element:
    if element.tag == "mspace":
        return _normalize_space(element)
    if element.tag == "mtable":
        is_aligned = element.get("rowspacing") == "3pt"  # latex2mathml sets this only for align*
        return _create_table([list(row) for row in element], is_aligned, element.get("displaystyle"))
    if element.tag in TOKEN_TAGS and len(element) == 0:
        return _normalize_token(element)
    if element.tag in _CHILD_COUNTS:
        return _normalize_layout(element)
    row = _normalize_row(list(element))
    match element.tag:
        case "msqrt" | "mphantom":
            return create_element(element.tag, [row])
        case "menclose":
            return create_element("menclose", [row], notation=element.attrib["notation"])
        case "mstyle":
            return create_element("mstyle", [_unwrap_row(row)], **element.attrib)
        case "mpadded" if element.get("width") in ("0", "0px") and _unwrap_row(row).tag == "mphantom":
            return create_element("mpadded", [_unwrap_row(row)], width="0em")
        case "mo" if (token := _unwrap_row(row)).tag in TOKEN_TAGS and "stretchy" not in element.attrib:
            symbol_class = {"0.22em": "binary", "0em": "punctuation"}.get(
                element.get("lspace", ""), "relation"
            )
            return _create_operator(
                apply_variant(token.text or "", "" if token.attrib else "italic"), symbol_class
            )
    return row


def _normalize_row(children: list[Element]) -> Element:
    if any(child.get("linebreak") for child in children):
        return _split_lines(children)
    row = create_element("mrow")
    pending = _group_delimiters(children)
    while pending:
        child = pending.pop(0)
        text = _decode_text(child)
        if child.tag == "mpadded" and pending and _decode_text(child.find("mtext")) == "⧸":
            row.append(_negate_element(_normalize_element(pending.pop(0))))
        elif len(text) == 1 and unicodedata.combining(text) and child.tag != "mtext":
            # A literal combining character follows its base, whereas an accent command precedes it.
            base = row[-1] if text == child.text else _normalize_element(pending.pop(0))
            if text == child.text:
                row.remove(base)
            tag = "munder" if unicodedata.combining(text) == 220 else "mover"
            row.append(_create_accent(tag, base, _SPACING_ACCENTS.get(text, text)))
        else:
            row.append(_normalize_element(child))
    return row


def _split_lines(children: list[Element]) -> Element:
    """Convert `children`, which have line breaks outside an environment, to a table with a row per line."""
    rows = [[create_element("mtd", columnalign="left")]]
    for child in children:
        if child.get("linebreak"):
            rows.append([create_element("mtd", columnalign="left")])
        elif child.text == "&":
            rows[-1].append(create_element("mtd", [Element("mi")]))
        else:
            rows[-1][-1].append(child)
    rows = [row for row in rows if any(map(len, row))]
    return _create_table(rows, is_aligned=any(len(row) > 1 for row in rows), displaystyle=None)


def _create_table(rows: list[list[Element]], is_aligned: bool, displaystyle: str | None) -> Element:
    """Return an `mtable` of `rows`. If `is_aligned`, columns alternate between right and left alignment."""
    table = create_element("mtable", displaystyle=displaystyle or "false")
    table.set("class", "aligned" if is_aligned else "matrix")
    column_count = max(map(len, rows))
    for cells in rows:
        table.append(row := create_element("mtr"))
        for index, cell in enumerate(cells + [Element("mtd")] * (column_count - len(cells))):
            alignment = ("right", "left")[index % 2] if is_aligned else cell.get("columnalign", "center")
            row.append(create_element("mtd", [_normalize_row(list(cell))], columnalign=alignment))
    return table


def _group_delimiters(children: list[Element]) -> list[Element]:
    """Wrap each matrix or binomial in an `mrow` with its delimiters, which latex2mathml emits as siblings."""
    for index in range(len(children) - 2):
        opening, content, closing = children[index : index + 3]
        if content.tag in ("mtable", "mfrac") and all(
            delimiter.tag == "mo"
            and "stretchy" not in delimiter.attrib
            and _decode_text(delimiter) in tuple(characters)
            for delimiter, characters in ((opening, "([{|‖"), (closing, ")]}|‖"))
        ):
            opening.attrib = {"fence": "true", "stretchy": "true", "form": "prefix"}
            closing.attrib = opening.attrib | {"form": "postfix"}
            group = create_element("mrow", [opening, content, closing])
            return [*children[:index], group, *_group_delimiters(children[index + 3 :])]
    return children


def _normalize_layout(element: Element) -> Element:
    sources = _group_delimiters(list(element))
    if len(sources) != _CHILD_COUNTS[element.tag]:
        raise ValueError(f"<{element.tag}> has {len(sources)} children")
    base, *scripts = map(_normalize_element, sources)
    mark = _decode_text(sources[1]) if sources[1].tag == "mo" else ""
    if element.tag in ("mover", "munder") and mark in (*ACCENTS, BAR_ACCENT, *HORIZONTAL_BRACKETS):
        return _create_accent(element.tag, base, mark)
    if element.tag == "msup" and _unwrap_row(scripts[0]).text in ("∘", "°"):
        return create_element("mrow", [base, create_element("mi", text="°", mathvariant="normal")])
    if element.tag in ("mover", "munder", "munderover"):
        base = _unwrap_row(base)
        base.attrib.pop("movablelimits", None)
        if base.get("scriptlevel") == "0" and base[0].tag == "mo":  # the arrow of \xrightarrow
            base = base[0]
            base.set("stretchy", "true")
    layout = create_element(element.tag, [base, *scripts])
    if re.fullmatch(r"0+(\.0*)?[a-z]*", element.get("linethickness", "")):
        layout.set("linethickness", "0")
    return layout


def _create_accent(tag: str, base: Element, mark: str) -> Element:
    if mark == "¯" and is_wide(base):
        mark = BAR_ACCENT
    accent = create_element(tag, [base, create_element("mo", text=mark)])
    accent.set("accent" if tag == "mover" else "accentunder", "true")
    return accent


def _negate_element(element: Element) -> Element:
    negated = unicodedata.normalize("NFC", f"{element.text}\u0338")
    if element.text and len(negated) == 1:
        return _create_operator(negated, "relation")
    return create_element("menclose", [element], notation="updiagonalstrike")


def _normalize_space(element: Element) -> Element:
    width = element.get("width", "0em")
    name = width.removeprefix("negative")
    ems = _NAMED_SPACES.get(name) or float(name.removesuffix("em"))
    return create_element("mspace", width=f"{ems if name == width else -ems:.4g}em")


def _normalize_token(element: Element) -> Element:
    text, variant = _decode_text(element), element.get("mathvariant", "")
    if element.tag == "mtext":
        return create_element("mtext", text=apply_variant(text, variant)) if text else Element("mrow")
    if ("minsize" in element.attrib or element.get("fence") == "true") and not text.isalnum():
        return _normalize_delimiter(element, text)
    text = re.sub(r"^\\(?=\W|_)", "", text).translate(_CHARACTER_ALIASES)
    if not text.strip() or unicodedata.category(text[0]) == "Cf":
        return Element("mrow")
    if parts := re.fullmatch(r"(−?)([\d.]+)\s*([a-z])([a-z])", text):  # 2mu is tokenized as a length
        tokens = zip(("mo", "mn", "mi", "mi"), parts.groups(), strict=True)
        return _normalize_row(
            [create_element(tag, (), part, **element.attrib) for tag, part in tokens if part]
        )
    if re.fullmatch(r"[\d.]+", text):
        return create_element("mn", text=apply_variant(text, variant))
    is_function = len(text) > 1 and text[0].isalpha()
    symbol_class = "function" if is_function else get_symbol_class(text)
    if symbol_class != "normal":
        operator = _create_operator(apply_variant(text, variant), symbol_class)
        is_sum = symbol_class == "large" and not re.search("INTEGRA", unicodedata.name(text))
        if is_sum or text in _LIMIT_FUNCTIONS or (is_function and element.get("movablelimits") == "true"):
            operator.set("movablelimits", "true")
        return operator
    if variant == "bold-italic" and not DEFAULT_ITALIC_PATTERN.fullmatch(text):
        variant = "bold"
    if variant in ("", "italic") and DEFAULT_ITALIC_PATTERN.fullmatch(text):
        return create_element("mi", text=text)
    return create_element("mi", text=apply_variant(text, variant), mathvariant="normal")


def _normalize_delimiter(element: Element, text: str) -> Element:
    """Return a stretchy `mo` for `text`. Its height is fixed if `element` has a `minsize`."""
    from latex2mathml.symbols_parser import convert_symbol

    code_point = convert_symbol(text)
    text = chr(int(code_point, 16)) if code_point else text
    text = _DELIMITER_ALIASES.get(text, text)
    if "minsize" in element.attrib:
        delimiter = _create_operator(text, get_symbol_class(text))
        delimiter.attrib |= dict.fromkeys(("minsize", "maxsize"), element.attrib["minsize"])
    else:
        form = element.get("form", "infix")
        delimiter = _create_operator(text, {"prefix": "opening", "postfix": "closing"}.get(form, "normal"))
        delimiter.attrib |= {"fence": "true", "form": form}
    delimiter.attrib |= {"stretchy": "true", "symmetric": "true"}
    return delimiter


def _create_operator(text: str, symbol_class: str) -> Element:
    operator = create_element("mo", text=text, stretchy="false")
    operator.set("class", symbol_class)
    return operator


def _unwrap_row(element: Element) -> Element:
    return _unwrap_row(element[0]) if element.tag == "mrow" and len(element) == 1 else element


def _decode_text(element: Element | None) -> str:
    text = "" if element is None else element.text or ""
    text = re.sub(r"&#x(\w+);", lambda match: chr(int(match[1], 16)), text).replace("\n", "\u00a0")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError(f"{text!r} has a control character")
    return text
