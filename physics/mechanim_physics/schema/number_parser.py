"""A parser for numerals in common notations, such as 1,5 or 1 500 or −3 or 2/3 or 1½ or π/4 or 2×10³."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple, Self

from mechanim_physics.errors import InputError, quote_value

# The decimal mark of the file being parsed. The other of "." and "," may be a thousands separator.
DECIMAL_MARK: ContextVar[str] = ContextVar("decimal mark", default=".")

_ASCII_TRANSLATION = str.maketrans(
    dict.fromkeys("−–‐‑‒", "-") | {"⁄": "/", "∕": "/"} | dict.fromkeys("∙⋅•・", "·")
)
_ASTRONOMICAL_SIGNS = {"⊕": "earth", "🜨": "earth", "☉": "sun", "⊙": "sun"}
_SUPERSCRIPT_TRANSLATION = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUPERSCRIPT_PATTERN = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_MIXED_FRACTION_PATTERN = re.compile("(?<=[0-9])(?=[¼-¾⅐-⅞])")
_POWER_OF_TEN_PATTERN = r"10\ ?(?:\^|\*\*)\ ?"
_NUMERAL_PATTERN = re.compile(
    rf"""(?P<sign>[+-]?)\ ?
    (?:(?P<whole>[1-9][0-9]{{0,5}})\ (?=[1-9][0-9]?/[1-9]))?
    (?P<digits>(?!{_POWER_OF_TEN_PATTERN})[.,]?[0-9](?:[0-9.,]|[ '’_](?=[0-9]{{3}}))*)?
    (?:(?:(?<=[0-9.,])[eE]|(?(digits)\ ?[×xX*·]\ ?){_POWER_OF_TEN_PATTERN})
       (?P<bracket>[({{])?(?P<exponent>[+-]?[0-9]{{1,3}})(?![0-9])(?(bracket)[)}}]))?
    (?:(?(digits)\ ?[*·]?\ ?)(?:(?P<pi>π|pi(?![a-z]))|√(?P<root>[1-9][0-9]{{0,3}})(?![0-9.,])))?
    (?:\ ?/\ ?(?P<divisor>[1-9][0-9]{{0,5}})(?![0-9.,]))?
    \ ?(?P<unit>.*)""",
    re.VERBOSE,
)
# A superscript that is copied from a PDF loses its formatting: 2 × 10−3.
_FLATTENED_EXPONENT = re.compile(r"([0-9.] ?[×xX·] ?10) ?(?=[-+][0-9])")
_MAX_NUMERAL_LENGTH = 80


class Numeral(NamedTuple):
    """A parsed number and the unit text that follows it."""

    value: float
    display_text: str  # in the input's notation, with a decimal point and no thousands separators
    unit: str  # the rest of the text


class FloatLiteral(float):
    """A float that preserves its source text, so that 2.50 is not displayed as 2.5."""

    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = str(text).replace("_", "")
        return number

    def __repr__(self) -> str:
        return self._text


@contextmanager
def use_decimal_mark(mark: str) -> Iterator[None]:
    """Set DECIMAL_MARK to `mark` within the block."""
    token = DECIMAL_MARK.set(mark)
    try:
        yield
    finally:
        DECIMAL_MARK.reset(token)


def parse_numeral(text: str) -> Numeral:
    """Parse the number at the start of `text`. A single point or comma is a decimal mark."""
    match = _match_numeral(text)
    digits = _normalize_digits(match["digits"] or "1")
    integer_part = int(match["whole"] or 0)
    divisor = int(match["divisor"] or 1)
    if digits is None:
        raise _make_number_error(text)
    value = float(f"{digits}e{match['exponent'] or 0}") * math.sqrt(int(match["root"] or 1))
    value = value * (math.pi if match["pi"] else 1) / divisor
    if integer_part and value >= 1:
        raise _make_number_error(text)

    display_text = digits if match["digits"] else ""
    if match["exponent"]:
        display_text += f"{'×' if display_text else ''}10{format_superscript(int(match['exponent']))}"
    display_text += "π" if match["pi"] else f"√{match['root']}" if match["root"] else ""
    display_text += f"/{divisor}" if match["divisor"] else ""
    display_text = f"{integer_part}\u00a0{display_text}" if integer_part else display_text
    if match["sign"] == "-" and integer_part + value:
        return Numeral(-integer_part - value, f"−{display_text}", match["unit"])
    return Numeral(integer_part + value, display_text, match["unit"])


def check_separator_ambiguity(text: str) -> None:
    """Raise InputError for `text` such as 1,500 or 1.500, unless its separator is the file's decimal mark."""
    mark = DECIMAL_MARK.get()
    digits = _match_numeral(text)["digits"] or ""
    if (parts := re.fullmatch(r"([1-9]\d{0,2})[.,](\d{3})", digits)) and mark not in digits:
        thousands = "".join(parts.groups())
        decimal = mark.join(parts.groups())
        raise InputError.at("", f"{digits} could mean {thousands} or {decimal}. Write the one you mean.")


def format_superscript(power: int) -> str:
    return str(power).translate(_SUPERSCRIPT_TRANSLATION)


@lru_cache(maxsize=1024)
def normalize_typography(text: str) -> str:
    """Replace typographic minus signs, spaces and superscripts in `text` with their ASCII equivalents."""
    # NFKC would flatten a power into a plain digit, 1½ into 11/2, and the look-alikes of ° into other signs.
    normalized = _SUPERSCRIPT_PATTERN.sub(r"^\g<0>", text.replace("º", "°").replace("˚", "°"))
    normalized = unicodedata.normalize("NFKC", _MIXED_FRACTION_PATTERN.sub(" ", normalized)).translate(
        _ASCII_TRANSLATION
    )
    normalized = " ".join(
        "".join(character for character in normalized if unicodedata.category(character) != "Cf").split()
    )
    for sign, body in _ASTRONOMICAL_SIGNS.items():
        normalized = re.sub(f"(?<=[MR])_?{sign}", f"_{body}", normalized)
    return normalized


def _match_numeral(text: str) -> re.Match[str]:
    normalized = _FLATTENED_EXPONENT.sub(r"\1^", normalize_typography(text))
    match = _NUMERAL_PATTERN.fullmatch(normalized) if len(normalized) <= _MAX_NUMERAL_LENGTH else None
    if match is None or not any(match.group("digits", "exponent", "pi", "root")):
        raise _make_number_error(text)
    if flattened := re.match(r"[×xX·] ?10([1-9][0-9]?)(?![0-9.,])", match["unit"]):
        raise InputError.at(
            "",
            f"the exponent in {quote_value(text)} is not raised. Write 10^{flattened[1]} for a power of ten.",
        )
    return match


def _make_number_error(text: str) -> InputError:
    return InputError.at("", f"{quote_value(text)} is not a number.")


def _normalize_digits(digits: str) -> str | None:
    """Return `digits` with a decimal point and no group separators, or None if the grouping is invalid."""
    if re.fullmatch(r"\d*[.,]?\d*(?:(?<=[.,]\d{3})(?: \d{3})+)?", digits):
        normalized = digits.replace(",", ".").replace(" ", "").removesuffix(".")
        return f"0{normalized}" if normalized.startswith(".") else normalized
    grouped = re.fullmatch(r"([1-9]\d{0,2}([ '’_.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?", digits)
    if not grouped:
        return None
    integer_part = grouped[1].replace(grouped[2], "")
    return f"{integer_part}.{grouped[3]}" if grouped[3] else integer_part
