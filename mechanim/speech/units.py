"""Units and quantities as spoken words."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from mechanim.speech.numbers import SUPERSCRIPT_PATTERN, normalize_numeral, parse_exponent, speak_number
from mechanim.speech.vocabulary import Vocabulary
from mechanim_physics.schema.units.catalog import CELESTIAL_BODIES, get_pint_names

_FACTOR_PATTERN = re.compile(
    r"(?P<separator>\s?/\s?|\s?[·⋅*]\s?|[-\s]|)(?P<opening>\(?)"
    r"(?P<name>°\s?[CF]\b|[°%℃℉]|[A-Za-zμµΩÅåö]+(?:_[A-Za-z]+)*)"
    rf"(?P<exponent>{SUPERSCRIPT_PATTERN}|\^[-−]?[0-9]+)?(?![A-Za-zÀ-ÖØ-öø-ÿ_₀-₉]|['’][a-zà-ÿ])"
)
# Symbols that continue a unit after only a space or a hyphen, as in "kg m/s".
_JUXTAPOSED_SYMBOLS = ("m", "s", "kg", "N", "K", "cm", "mm", "ft", "lb", "rad", "h", "min")
_EXPANSIONS = {
    **{"mile_per_hour": "mi/h", "kilometer_per_hour": "km/h", "kilometer_per_second": "km/s"},
    **{"meter_per_second": "m/s", "foot_per_second": "ft/s", "psi": "lb/in²", "cubic_centimeter": "cm³"},
    **{"revolutions_per_minute": "rev/min", "revolutions_per_second": "rev/s"},
    **{"square_foot": "ft²", "square_inch": "in²", "cubic_foot": "ft³"},
    **{"Nm": "N·m", "kNm": "kN·m", "Ns": "N·s", "kgm": "kg·m"},
}
_LENGTH_PATTERN = re.compile(r"\w*meter|inch|foot|yard|mile")


class UnitFactor(NamedTuple):
    name: str  # Pint's name, or a celestial unit such as "M_earth"
    exponent: int


Unit = tuple[UnitFactor, ...]


def match_unit(text: str) -> tuple[Unit, int]:
    """Return the longest unit at the start of `text` and its length, which is 0 if there is none."""
    factors: list[UnitFactor] = []
    result: tuple[Unit, int] = (), 0
    position, sign, is_in_group = 0, 1, False
    while match := _FACTOR_PATTERN.match(text, position):
        separator = match["separator"].strip()
        is_juxtaposed = position > 0 and separator in ("", "-")
        name = _find_unit_name(match["name"])
        if (
            not name
            or (is_juxtaposed and (match["name"] not in _JUXTAPOSED_SYMBOLS or match["opening"]))
            or (is_juxtaposed and text.startswith("in "))
            or (position == 0 and (match["opening"] or match["separator"] not in ("", "/")))
        ):
            break
        sign = -1 if separator == "/" else sign
        exponent = sign * parse_exponent(match["exponent"] or "1")
        expansion = match_unit(_EXPANSIONS[name])[0] if name in _EXPANSIONS else (UnitFactor(name, 1),)
        factors += [factor._replace(exponent=factor.exponent * exponent) for factor in expansion]
        position = match.end()
        is_in_group = is_in_group or bool(match["opening"])
        if is_in_group and text[position : position + 1] == ")":
            position, is_in_group = position + 1, False
        if not is_in_group:
            result = tuple(factors), position
    return result


def parse_unit(text: str) -> Unit:
    """Return the factors of `text`, or () unless all of it is a unit."""
    unit, length = match_unit(text)
    return unit if length == len(text) else ()


def speak_quantity(number: str, unit: Unit, vocabulary: Vocabulary, is_attributive: bool = False) -> str:
    """Return the words for `number` and `unit`. If `is_attributive`, the unit is singular."""
    if unit == (UnitFactor("percent", 1),):
        return vocabulary.fill_template("percent", speak_number(number, vocabulary))
    magnitude = normalize_numeral(number.lstrip("-−+"), vocabulary)
    is_singular = is_attributive or vocabulary.get_pattern("singular_number").fullmatch(magnitude)
    words = speak_unit(unit, vocabulary, is_plural=not is_singular)
    gender = "feminine" if vocabulary.get_pattern("feminine_unit").match(words) else "masculine"
    return f"{speak_number(number, vocabulary, gender if unit else '')} {words}".strip()


def speak_unit(unit: Unit, vocabulary: Vocabulary, is_plural: bool = True) -> str:
    numerator = [factor for factor in unit if factor.exponent >= 0]
    denominator = [factor for factor in unit if factor.exponent < 0]
    words = [
        _speak_factor(factor, vocabulary, is_plural and index == len(numerator), len(numerator) == 1)
        for index, factor in enumerate(numerator, 1)
    ]
    for factor in denominator:
        words.append(
            vocabulary.fill_template("per", _speak_factor(factor, vocabulary, False, len(denominator) == 1))
        )
    return " ".join(words)


def _speak_factor(factor: UnitFactor, vocabulary: Vocabulary, is_plural: bool, is_sole_factor: bool) -> str:
    words = _speak_unit_name(factor.name, vocabulary, is_plural)
    exponent = abs(factor.exponent)
    if exponent in (2, 3) and is_sole_factor and _LENGTH_PATTERN.fullmatch(factor.name):
        return vocabulary.fill_template(("area" if exponent == 2 else "volume") + "s" * is_plural, words)
    if exponent == 1:
        return words
    template_name = {2: "squared_unit", 3: "cubed"}.get(exponent, "power")
    return vocabulary.fill_template(template_name, words, speak_number(str(exponent), vocabulary))


@cache
def _speak_unit_name(name: str, vocabulary: Vocabulary, is_plural: bool) -> str:
    units = vocabulary.get_table("units")
    if name in units:
        return vocabulary.inflect_noun(units[name], is_plural)
    if name[1] == "_":
        body = vocabulary.get_table("celestial_bodies")[name[2:]]
        forms = vocabulary.fill_template("celestial_radius" if name[0] == "R" else "celestial_mass", body)
        return vocabulary.inflect_noun(forms, is_plural)
    prefixes = vocabulary.get_table("prefixes")
    prefix = next(filter(name.startswith, prefixes))
    stem = name.removeprefix(prefix)
    if stem.startswith("meter"):
        prefixes = prefixes | vocabulary.get_table("meter_prefixes")
    words = _speak_unit_name(stem, vocabulary, is_plural)
    return prefixes[prefix] + words[0].lower() + words[1:]


@cache
def _build_unit_names() -> dict[str, str]:
    bodies = {name: name for name in CELESTIAL_BODIES} | {"E": "earth", "J": "jupiter"}
    celestial_names = {
        f"{symbol}_{spelling}": f"{symbol.upper()}_{body}"
        for subscript, body in bodies.items()
        for spelling in (subscript, subscript.capitalize())
        for symbol in "MmR"
    }
    other_names = {"°C": "celsius", "°F": "fahrenheit", "AU": "astronomical_unit"}
    return {name: name for name in _EXPANSIONS} | get_pint_names() | celestial_names | other_names


def _find_unit_name(spelling: str) -> str:
    spelling = unicodedata.normalize("NFKC", "".join(spelling.split()))
    names = _build_unit_names()
    return names.get(spelling) or names.get(spelling.removesuffix("s") if len(spelling) > 2 else "", "")
