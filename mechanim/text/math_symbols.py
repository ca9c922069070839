"""Font variants, classes and TeX spacing of math symbols."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from xml.etree.ElementTree import Element

_LETTERLIKE_SYMBOLS = "ℎℬℰℱℋℐℒℳℛℯℊℴℭℌℑℜℨℂℍℕℙℚℝℤ"  # fill the gaps in the math alphabets
_VARIANT_WORDS = {"BLACK-LETTER": "FRAKTUR", "PLANCK": "ITALIC"}
_VARIANT_PATTERN = re.compile(
    "BOLD|ITALIC|SCRIPT|FRAKTUR|DOUBLE-STRUCK|SANS-SERIF|MONOSPACE|BLACK-LETTER|PLANCK"
)
_CLASS_NAMES = {
    "mathbin": "binary",
    "mathrel": "relation",
    "mathop": "large",
    "mathopen": "opening",
    "mathclose": "closing",
    "mathpunct": "punctuation",
}
_CLASS_OVERRIDES = {
    **dict.fromkeys("·∗*", "binary"),
    **dict.fromkeys(":⟂⊥", "relation"),
    **dict.fromkeys("!?", "closing"),
    **dict.fromkeys("/√", "normal"),
}
DEFAULT_ITALIC_PATTERN = re.compile("[A-Za-zα-ωϵϑϰϕϱϖ∂]")

# The mark that latex2mathml writes for each accent, and its combining character.
ACCENTS = {
    **{"→": "\u20d7", "←": "\u20d6", "↔": "\u20e1", "^": "\u0302", "~": "\u0303", "¯": "\u0304"},
    **{"˙": "\u0307", "¨": "\u0308", "´": "\u0301", "`": "\u0300", "˘": "\u0306", "ˇ": "\u030c"},
    **{"˚": "\u030a", "\u20db": "\u20db", "\u20dc": "\u20dc", "⇀": "\u20d1", "↼": "\u20d0"},
}
SCRIPT_TAGS = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_THIN_SPACE = "0.1667em"
_OPERATOR_SPACES = {"binary": "0.2222em", "relation": "0.2778em", "punctuation": _THIN_SPACE}
_PREFIX_CLASSES = ("function", "large")


def apply_variant(text: str, variant: str) -> str:
    """Map `text` to the Unicode math alphabet for `variant`, a MathML mathvariant such as "bold-italic".

    Characters that the alphabet lacks are unchanged.
    """
    return text.translate(_build_alphabets().get(frozenset(_VARIANT_PATTERN.findall(variant.upper())), {}))


def get_accent_glyph(mark: str, is_wide: bool) -> str:
    """Return the glyph for the accent `mark`, which must stretch if `is_wide`.

    The math font's ^ and ~ are too large for accents, and only its combining characters stretch.
    """
    narrow_glyphs = {"^": "ˆ", "~": "˜", "ˇ": "ˇ"}
    return ACCENTS[mark] if is_wide and mark in narrow_glyphs else narrow_glyphs.get(mark, mark)


def get_symbol_class(symbol: str) -> str:
    """Return Typst's name for the math class of `symbol`, which determines its spacing."""
    return _CLASS_OVERRIDES.get(symbol) or _read_symbol_classes().get(symbol, "normal")


@cache
def _build_alphabets() -> dict[frozenset[str], dict[int, str]]:
    alphabets: dict[frozenset[str], dict[int, str]] = {}
    for styled in (*map(chr, range(0x1D400, 0x1D800)), *_LETTERLIKE_SYMBOLS):
        if decomposition := unicodedata.decomposition(styled):
            variant_names = _VARIANT_PATTERN.findall(unicodedata.name(styled))
            alphabet = alphabets.setdefault(
                frozenset(_VARIANT_WORDS.get(variant_name, variant_name) for variant_name in variant_names),
                {},
            )
            alphabet[int(decomposition.split()[1], 16)] = styled
    # Unicode has no bold italic digits.
    bold_italic = frozenset({"BOLD", "ITALIC"})
    alphabets[bold_italic] = alphabets[frozenset({"BOLD"})] | alphabets[bold_italic]
    return alphabets


@cache
def _read_symbol_classes() -> dict[str, str]:
    table = (files("latex2mathml") / "unimathsymbols.txt").read_text(encoding="utf-8")
    rows = (line.split("^") for line in table.splitlines() if not line.startswith("#"))
    return {chr(int(row[0], 16)): _CLASS_NAMES[row[5]] for row in rows if row[5] in _CLASS_NAMES}


def get_base(element: Element) -> Element:
    """Return the base symbol of `element`, inside any scripts and styles."""
    return get_base(element[0]) if element.tag in (*SCRIPT_TAGS, "mstyle") else element


def add_spacing(element: Element, is_script: bool = False) -> None:
    """Set `lspace` and `rspace` on each operator in `element`, and add an `mspace` beside each function."""
    if element.tag == "mo":
        element.attrib = {"lspace": "0em", "rspace": "0em"} | element.attrib
    for index, child in enumerate(element):
        add_spacing(child, is_script or (element.tag in SCRIPT_TAGS and index > 0))
    if element.tag != "mrow":
        return
    atoms = [child for child in element if child.tag != "mspace"]
    classes = _resolve_classes(atoms)
    for atom, previous, current, following in zip(
        atoms, ["", *classes], classes, [*classes[1:], ""], strict=False
    ):
        base = get_base(atom)
        if current in _OPERATOR_SPACES and not is_script:
            if previous not in ("", "opening", "relation", "punctuation") and current != "punctuation":
                base.set("lspace", _OPERATOR_SPACES[current])
            if following not in ("", "closing", "relation", "punctuation") or current == "punctuation":
                base.set("rspace", _OPERATOR_SPACES[current] if following else "0em")
        is_delimited = len(atom) > 0 and atom[0].get("fence") == "true"
        if (current in _PREFIX_CLASSES and previous in ("normal", "closing", *_PREFIX_CLASSES)) or (
            previous in _PREFIX_CLASSES and current == "normal" and not is_delimited
        ):
            index = list(element).index(atom)
            if element[index - 1].tag != "mspace" or element[index - 1].attrib["width"].startswith("-"):
                element.insert(index, Element("mspace", {"width": _THIN_SPACE, "class": "implicit"}))


def _resolve_classes(atoms: list[Element]) -> list[str]:
    """Return the math class of each of `atoms`. A binary operator that lacks an operand becomes unary."""
    classes = [
        get_base(atom).get("class", "normal") if get_base(atom).tag == "mo" else "normal" for atom in atoms
    ]
    bar_indices = [index for index, atom in enumerate(atoms) if get_base(atom).text == "|"]
    for index in (
        bar_indices[::2] if len(bar_indices) % 2 == 0 else []
    ):  # an absolute value may start with a sign
        if index + 1 < len(classes) and classes[index + 1] == "binary":
            classes[index + 1] = "unary"
    for index, current in enumerate(classes):
        has_left_operand = index > 0 and classes[index - 1] in ("normal", "closing")
        has_right_operand = classes[index + 1 : index + 2] not in ([], ["relation"], ["closing"])
        if current == "binary" and not (has_left_operand and has_right_operand):
            classes[index] = "unary"
    return classes
