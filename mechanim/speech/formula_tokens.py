"""Conversion of a MathML row to tokens, in which each number, unit, word and bracketed group is whole."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from mechanim.speech.numbers import NUMBER_PATTERN
from mechanim.speech.symbols import normalize_letters
from mechanim.speech.units import match_unit, parse_unit
from mechanim.text.mathml import get_ems

_SUPERSCRIPTS = str.maketrans("0123456789+−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_BRACKETS = {"(": ")]", "[": "])", "{": "}", "⟨": "⟩", "|": "|", "‖": "‖"}
_SCRIPT_TAGS = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_OPAQUE_CHARACTER = "\ufffc"
# Units that are recognized in italics too, as in "9.8 m/s^2".
_ITALIC_UNIT_PATTERN = re.compile(r"(kg ?)?(m|km|cm|ft|rad)/(s²?|h)|kg|km|cm|N/m")


class Token(NamedTuple):
    """A "layout" is a fraction, a root or a table. A "group" has its opening bracket as `text`."""

    kind: Literal["number", "unit", "letter", "text", "operator", "group", "layout", "space"]
    text: str = ""
    element: Element | None = None  # of a layout
    children: tuple[Token, ...] = ()  # of a group
    scripts: tuple[Element, ...] = ()  # the elements that add scripts or accents, from the innermost
    is_bold: bool = False


def tokenize_row(element: Element) -> tuple[Token, ...]:
    return _group_brackets(_merge_words(_merge_quantities(list(_flatten_element(element)))))


def get_plain_text(element: Element) -> str:
    return normalize_letters("".join(element.itertext())).strip()


def _flatten_element(element: Element) -> Iterator[Token]:
    source = element.text or ""
    text = normalize_letters(source)
    match element.tag:
        case "mspace":
            if element.get("class") != "implicit" and get_ems(element, "width") > 0:
                yield Token("space", "  " if get_ems(element, "width") >= 1 else " ")
        case "mphantom":
            return
        case "mn":
            yield Token("number" if text.strip(".") else "operator", text)
        case "mtext":
            yield Token("text", text) if text.strip() else Token("space", " ")
        case "mi" if text.isalpha():
            is_bold = "\U0001d400" <= source <= "\U0001d433" or "\U0001d468" <= source <= "\U0001d49b"
            is_upright = "mathvariant" in element.attrib and source == text and text.isascii()
            yield Token("text" if is_upright else "letter", text, is_bold=is_bold)
        case "mi" | "mo":
            if text:
                yield Token("operator", text)
        case "mfrac" | "msqrt" | "mroot" | "mtable":
            yield Token("layout", element=element)
        case "menclose" if "strike" in element.attrib["notation"]:
            yield Token("layout", element=element)
        case tag if tag in _SCRIPT_TAGS:
            *tokens, last = list(_flatten_element(element[0])) or [Token("text")]
            if tokens and tag in ("mover", "munder"):
                yield Token("group", "", children=tokenize_row(element[0]), scripts=(element,))
            else:
                yield from (*tokens, last._replace(scripts=(*last.scripts, element)))
        case _:
            for child in element:
                yield from _flatten_element(child)


def _linearize_token(token: Token, allows_italics: bool) -> str:
    """Return `token` as the plain text of a quantity, or a character that no quantity has."""
    is_italic = token.kind == "letter" and token.text not in ("μ", "Ω", "Å")
    if token.kind in ("layout", "group") or (is_italic and not allows_italics) or len(token.scripts) > 1:
        return _OPAQUE_CHARACTER
    if not token.scripts:
        return token.text
    script = get_plain_text(token.scripts[0][1])
    if token.scripts[0].tag == "msup" and re.fullmatch(r"[−+]?[0-9]+", script):
        is_power = token.kind != "number" or token.text == "10"
        return token.text + script.translate(_SUPERSCRIPTS) if is_power else _OPAQUE_CHARACTER
    is_unit_subscript = token.scripts[0].tag == "msub" and token.kind == "text"
    return f"{token.text}_{script}" if is_unit_subscript else _OPAQUE_CHARACTER


def _count_tokens(texts: list[str], length: int) -> int:
    """Return how many of `texts` have `length` characters in all, or 0 if that would split one."""
    return next((count for count in range(len(texts), 0, -1) if len("".join(texts[:count])) == length), 0)


def _merge_quantities(tokens: list[Token]) -> list[Token]:
    """Merge the tokens of each number, and of each unit that follows a value."""
    texts = [_linearize_token(token, allows_italics=False) for token in tokens]
    merged: list[Token] = []
    index = 0
    while index < len(tokens):
        token, count = tokens[index], 1
        text = "".join(texts[index:])
        previous = next((item for item in reversed(merged) if item.kind != "space"), Token("space"))
        if token.kind == "number" and (match := re.match(NUMBER_PATTERN, text)):
            number_count = _count_tokens(texts[index:], match.end())
            if number_count:
                token, count = Token("number", match[0]), number_count
        elif previous.kind in ("number", "layout") or previous.text in (")", "π"):
            unit_text, unit_count = _match_unit_tokens(tokens[index:], texts[index:], previous)
            if unit_count:
                token, count = Token("unit", unit_text), unit_count
        merged.append(token)
        index += count
    return merged


def _match_unit_tokens(tokens: list[Token], texts: list[str], previous: Token) -> tuple[str, int]:
    """Return the unit at the start of `tokens` and its token count, which is 0 if there is none."""
    text = "".join(texts)
    length = len(text) - len(text.lstrip())
    unit, unit_length = match_unit(text[length:])
    unit_text = text[length : length + unit_length]
    is_differential = unit_text == "d" and text[length + 1 : length + 2] == _OPAQUE_CHARACTER
    if unit and unit_text not in ("μ", "Ω") * (tokens[0].kind == "letter") and not is_differential:
        trailing_text = re.match(r"[\s.,]*", text[length + unit_length :])
        assert trailing_text is not None
        end = length + unit_length
        return unit_text, _count_tokens(texts, end) or _count_tokens(texts, end + trailing_text.end())
    italic_text = "".join(_linearize_token(token, allows_italics=True) for token in tokens).strip()
    if previous.kind == "number" and _ITALIC_UNIT_PATTERN.fullmatch(italic_text) and parse_unit(italic_text):
        return italic_text, len(tokens)
    return "", 0


def _merge_words(tokens: list[Token]) -> list[Token]:
    """Join adjacent upright letters, and drop the spaces that do not separate two formulas."""
    merged: list[Token] = []
    for token in tokens:
        if merged and token.kind == merged[-1].kind == "text" and not merged[-1].scripts:
            token = token._replace(text=merged.pop().text + token.text)
        merged.append(token)
    return [token for token in merged if token.kind != "space" or len(token.text) > 1]


def _group_brackets(tokens: list[Token]) -> tuple[Token, ...]:
    grouped: list[Token] = []
    opening_indices: list[int] = []
    for token in tokens:
        opening = grouped[opening_indices[-1]].text if opening_indices else ""
        if token.kind == "operator" and opening and token.text in _BRACKETS[opening]:
            start = opening_indices.pop()
            grouped[start:] = [Token("group", opening, None, tuple(grouped[start + 1 :]), token.scripts)]
            continue
        if token.kind == "operator" and token.text in _BRACKETS and not token.scripts:
            opening_indices.append(len(grouped))
        grouped.append(token)
    return tuple(grouped)
