"""Validation and typesetting of LaTeX math with ziamath, and its conversion to Unicode text."""

import math
import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mechanim.text.math_symbols import ACCENTS, DEFAULT_ITALIC_PATTERN, get_accent_glyph
from mechanim.text.mathml import (
    BAR_ACCENT,
    HORIZONTAL_BRACKETS,
    LONG_ARROWS,
    convert_to_mathml,
    create_element,
    get_ems,
    is_accent,
    is_wide,
)
from mechanim.text.preprocessing.latex_commands import expand_package_commands
from mechanim_physics.errors import InputError, quote_value

FORMULA_EM_SIZE = 100
_PLACEHOLDER_GLYPH_WIDTH = 0.354  # ems, in the math font
_GROUP_END_SENTINEL = "\0"  # ends a root or a script, to separate it from a following letter
_SCRIPT_TRANSLATIONS = {
    "^": str.maketrans("0123456789+−∘′″", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻°′″"),
    "_": str.maketrans("0123456789+−", "₀₁₂₃₄₅₆₇₈₉₊₋"),
}
_ACCENTS = ACCENTS | {BAR_ACCENT: "\u0304"}
_GREEK_LETTERS = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lambda", "mu"),
    *("pi", "rho", "sigma", "tau", "phi", "omega", "Delta", "Omega"),
)
# Names whose subscript is typed without an underscore: Fx, vf, muk, mA.
_JOINED_SUBSCRIPT_PATTERN = re.compile(
    r"([FTN](?=[A-Za-z])|[A-Zapv](?=[xyz])|v(?=[if])|(?:f|mu)(?=[ks])|[amv](?=[A-C]))(.)"
)
_EM_SCALE = 1.333  # ziamath multiplies every length in ems by this
_ZIAMATH_CONFIG_LOCK = threading.Lock()


class TypesetFormula(NamedTuple):
    """SVG paths and rectangles, with the baseline at y = 0 and FORMULA_EM_SIZE units per em."""

    svg: Element
    # Text that the math font lacks, keyed by the color of the placeholder glyphs that reserve its width.
    fallback_texts: dict[str, str]


@cache
def typeset_formula(latex: str, measure_text: Callable[[str], float] = len) -> TypesetFormula:
    """Typeset `latex`, or raise InputError if it is malformed or unsupported.

    `measure_text` returns the width in ems of text that the math font has no glyphs for.
    """
    import ziamath  # imported lazily because it loads its font

    source = expand_package_commands(latex)
    unescaped = re.sub(r"\\.", "", source)
    if unescaped.count("{") != unescaped.count("}"):
        raise InputError.at("", f"the braces in {quote_value(latex)} do not pair up.")
    if re.search(r"\\(def|newcommand|newenvironment)\b", source):
        raise InputError.at("", f"{quote_value(latex)} defines a command, which a label cannot do.")
    fallback_texts: dict[str, str] = {}

    def typeset_source(text: str) -> ziamath.Math:
        with _wrap_typesetting_errors(latex):
            return ziamath.Math(adapt_to_ziamath(convert_to_mathml(text)), size=FORMULA_EM_SIZE)

    formula = typeset_source(source)

    def is_glyph_missing(letter: str) -> bool:
        is_invisible = letter.isspace() or unicodedata.category(letter) == "Cf"
        return not is_invisible and not formula.font.glyphindex(letter)

    def create_placeholder(word: str) -> str:
        color = f"#0000{len(fallback_texts) + 1:02x}"  # too dark to collide with a label's color
        fallback_texts[color] = word
        glyphs = "I" * math.ceil(measure_text(word) / _PLACEHOLDER_GLYPH_WIDTH)
        return rf"{{\textcolor{{{color}}}{{\text{{{glyphs}}}}}}}"

    rendered_text = "".join(formula.mathml.itertext())
    if unknown_command := re.search(r"\\[A-Za-z]+", rendered_text):
        raise InputError.at(
            "", f"{unknown_command[0]} in {quote_value(latex)} is not a math command. Check its spelling."
        )
    if missing_characters := re.escape("".join(filter(is_glyph_missing, source))):
        # Replace a whole \text group, to keep one font and direction, or else each run of missing letters.
        missing_class = f"[{missing_characters}]"
        pattern = rf"\\(?:text\w*|mbox|mathrm) ?\{{([^{{}}]*{missing_class}[^{{}}]*)\}}|({missing_class}+)"
        substituted_source = re.sub(pattern, lambda match: create_placeholder(match[1] or match[2]), source)
        formula = typeset_source(substituted_source)
    for letter in filter(is_glyph_missing, "".join(formula.mathml.itertext())):
        raise InputError.at("", f"the math font has no {quote_value(letter)}. Put it outside the $...$.")
    with _wrap_typesetting_errors(latex), _inline_glyph_paths():
        return TypesetFormula(formula.svgxml(), fallback_texts)


@contextmanager
def _inline_glyph_paths() -> Iterator[None]:
    """Make ziamath write each glyph as a path, not as a `<use>`, and restore its global setting on exit."""
    from ziamath import config

    with _ZIAMATH_CONFIG_LOCK:
        previous_svg2, config.svg2 = config.svg2, False
        try:
            yield
        finally:
            config.svg2 = previous_svg2


@contextmanager
def _wrap_typesetting_errors(latex: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # the converter and the typesetter share no error class
        raise InputError.at(
            "", f"the math {quote_value(latex)} is incomplete or malformed. Check its braces and arguments."
        ) from None


def adapt_to_ziamath(root: Element) -> Element:
    """Adapt the normalized MathML `root` to ziamath's conventions in place, and return it."""
    root.set("display", "inline")
    for element in list(root.iter()):
        for attribute in ("width", "minsize", "maxsize", "mathsize"):
            if attribute in element.attrib:
                element.set(attribute, f"{get_ems(element, attribute) / _EM_SCALE:.4f}em")
        _adapt_element(element)
    return root


def _adapt_element(element: Element) -> None:
    text = element.text or ""
    match element.tag:
        case "mi" if "mathvariant" not in element.attrib and DEFAULT_ITALIC_PATTERN.fullmatch(text):
            element.set("mathvariant", "italic")
        case "mi":
            element.attrib |= {"lspace": "0em", "rspace": "0em"}  # ziamath treats ∇ and others as operators
        case "mo" if element.get("stretchy") == "true":
            element.text = LONG_ARROWS.get(text, text)
        case "mtext":
            # The font would draw a box for a format character, and for some spaces.
            visible = (character for character in text if unicodedata.category(character) != "Cf")
            element.text = (
                "".join("\u00a0" if character.isspace() else character for character in visible) or "\u00a0"
            )
        case "mrow" if len(element) == 0:
            element.append(create_element("mspace", width="0em"))  # an empty row has no bounding box
        case "mover" | "munder" if is_accent(element):
            mark = element[1].text or ""
            element[1].text = get_accent_glyph(mark, is_wide(element[0]))
            if mark in ("→", "←", "↔"):
                element.attrib.clear()  # so that an arrow has script size
        case "mtable":
            element.set("columnspacing", "0em 0.6em" if element.get("class") == "aligned" else "0.6em")


def convert_latex_to_text(latex: str) -> str:
    """Convert `latex` to one line of Unicode text, as in (1/2)mv²."""
    text = _linearize_mathml(convert_to_mathml(latex))
    return " ".join(
        re.sub(rf"(?<!\)){_GROUP_END_SENTINEL}+(?=[\w(√])(?![_⁰¹²³⁴-⁹])", " ", text)
        .replace(_GROUP_END_SENTINEL, "")
        .split()
    )


def _linearize_mathml(node: Element) -> str:
    parts = [_linearize_mathml(child) for child in node]
    match node.tag, parts:
        case "mfrac", [upper, lower] if node.get("linethickness") == "0":
            return f"{upper} choose {lower}"
        case "mtable", _ if node.get("class") == "aligned":
            return "; ".join("".join(map(_linearize_mathml, row)) for row in node)
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return ", ".join(parts)
        case "mphantom", _:
            return ""
        case "mfrac", [upper, lower]:
            return f"({_parenthesize_operand(upper)}/{_parenthesize_operand(lower)})"
        case "msqrt", _:
            return "√" + _parenthesize_operand("".join(parts)) + _GROUP_END_SENTINEL
        case "mroot", [base, degree]:
            return f"{_parenthesize_operand(base)}^(1/{_parenthesize_operand(degree)})"
        case "msup", [base, upper]:
            return base + _format_script(upper, "^")
        case "munder", [base, _] if "accentunder" in node.attrib:
            return base
        case "mover", [base, _] if node[1].text in HORIZONTAL_BRACKETS:
            return base
        case "msub" | "munder", [base, lower]:
            return base + _format_script(lower, "_")
        case "msubsup" | "munderover", [base, lower, upper]:
            return base + _format_script(lower, "_") + _format_script(upper, "^")
        case "mover", [base, upper]:
            return base + _ACCENTS.get(upper.strip(), _format_script(upper, "^"))
        case "mspace", _:
            return "" if node.attrib["width"].startswith("-") else " "
        case "menclose", [content] if "strike" in node.attrib["notation"]:
            return "".join(character + "\u0338" for character in content)
    text = node.text or ""
    return (f" {text} " if node.tag == "mo" and text in set("=≈≠<>≤≥→") else text) + "".join(parts)


def _parenthesize_operand(text: str) -> str:
    return (
        text
        if len(text.replace(_GROUP_END_SENTINEL, "")) == 1 or text.replace(".", "").isdecimal()
        else f"({text})"
    )


def _format_script(text: str, script_operator: str) -> str:
    """Return `text` as a Unicode superscript or subscript, or else after `script_operator` (^ or _)."""
    translated = text.translate(_SCRIPT_TRANSLATIONS[script_operator])
    return (
        translated
        if all(ord(letter) in _SCRIPT_TRANSLATIONS[script_operator] for letter in text)
        else script_operator + _parenthesize_operand(text) + _GROUP_END_SENTINEL
    )


def format_symbol_latex(name: str) -> str:
    """Return the LaTeX for the variable `name`: m1 gives m₁, mu_k gives μₖ, and a word stays upright."""
    match = _JOINED_SUBSCRIPT_PATTERN.fullmatch(name) or re.fullmatch(r"([^\W\d_]+)_?(\w*)", name)
    if match is None:
        return rf"\text{{{name.replace('_', ' ')}}}"
    stem, subscript = match.groups()
    if stem in ("delta", "Delta") and name.startswith(f"{stem}_") and subscript[:1].isalpha():
        return rf"\Delta {format_symbol_latex(subscript)}"
    stem = rf"\{stem}" if stem in _GREEK_LETTERS else stem if len(stem) == 1 else rf"\text{{{stem}}}"
    subscript = subscript.replace("_", ",")
    return stem + (
        rf"_{{\text{{{subscript}}}}}" if len(subscript) > 2 else f"_{{{subscript}}}" if subscript else ""
    )
