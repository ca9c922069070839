"""Unit conversion, including the resolution of ambiguous spellings."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.number_parser import Numeral, format_superscript, normalize_typography
from mechanim_physics.schema.units.catalog import BASE_UNITS, RADIANS, UnitValue, find_unit
from mechanim_physics.schema.units.syntax import (
    lowercase_names,
    parse_factors,
    replace_phrases,
    split_joined_products,
)

_STANDARD_GRAVITY = 9.80665  # m/s²
GRAVITY_SPELLINGS = ("g", "gs", "g's", "g’s")
_AMBIGUOUS_UNITS = {
    "ton": "tonne or short_ton",
    "gr": "g or grain",
    "grad": "deg or gon",
    "mt": "tonne or m",
    "mil": "thou or mile",
}
_AMBIGUOUS_UPPERCASE_UNITS = {"NM": "nmi for nautical miles, or nm", "MG": "mg or tonne"}
_AMBIGUOUS_SYMBOLS = {
    "CAL": "cal, or kcal for a food Calorie",
    "M_e": "M_E for the Earth's mass, or m_e for the electron's",
    **dict.fromkeys(("R_e", "r_e", "r_E"), "R_E for the Earth's radius, or au for that of its orbit"),
    **dict.fromkeys(("M_S", "M_s"), "M_sun or M_saturn"),
    **dict.fromkeys(("R_S", "R_s"), "R_sun or R_saturn"),
    **dict.fromkeys(("M_M", "M_m"), "M_moon or M_mars"),
    **dict.fromkeys(("R_M", "R_m"), "R_moon or R_mars"),
}
POUND_PATTERN = re.compile(r"(?<![a-z])(lbs?|pounds?)(?![a-z_])", re.IGNORECASE)
_COMMON_UNITS = ("", "m", "kg", "s", "deg", "m/s", "m/s²", "N", "J")  # for which Pint need not be loaded


class ParsedUnit(NamedTuple):
    """A unit's spelling, and its conversion factor to a target unit."""

    spelling: str  # as in the input, with the letter case corrected
    scale_factor: float  # the size of this unit in the target unit


def parse_numeral_unit(numeral: Numeral, target_unit: str) -> ParsedUnit:
    """Convert the unit of `numeral` to `target_unit`.

    For an angle, a multiple of π is in radians. For an acceleration, g is standard gravity.
    """
    if not numeral.unit and "π" in numeral.display_text and has_same_dimension(target_unit, "deg"):
        return parse_unit("rad", target_unit)
    if numeral.unit.lower() in GRAVITY_SPELLINGS and has_same_dimension(target_unit, "m/s²"):
        return ParsedUnit("g", _STANDARD_GRAVITY * parse_unit("m/s^2", target_unit).scale_factor)
    with suppress(InputError):
        return parse_unit(numeral.unit, target_unit)
    with suppress(InputError):  # a pound is lbf if the target unit requires a force
        return parse_unit(_replace_pounds(numeral.unit), target_unit)._replace(spelling=numeral.unit)
    return parse_unit(numeral.unit, target_unit)


@cache
def parse_unit(text: str, target_unit: str) -> ParsedUnit:
    """Convert the unit `text` to `target_unit`. Letter case matters only where it changes the size."""
    if text in ("", normalize_typography(target_unit)):
        return ParsedUnit(target_unit, 1.0)
    if (bracketed := re.fullmatch(r"[(\[]([^()]+)[)\]]", text)) is not None:
        return parse_unit(bracketed[1].strip(), target_unit)
    # The target may be a unit as typed in a file, such as "KG".
    target = _resolve_unit(normalize_typography(target_unit)) or convert_unit_to_si(target_unit)
    if target is None:
        raise InputError.at("", f"{quote_value(target_unit)} is not a known unit.")
    lowered = lowercase_names(text)
    spellings = (lowered, _normalize_unit_spelling(lowered), split_joined_products(text))
    unit_values = {spelling: _resolve_unit(spelling) for spelling in spellings}
    candidates = [
        ParsedUnit(spelling, size)
        for spelling, unit_value in unit_values.items()
        if unit_value and (size := _find_conversion_factor(unit_value, target))
    ]
    # Only a lowercased candidate can misread a capital: NM is N·m in a torque, and mT is the millitesla.
    if not candidates or candidates[0].spelling in spellings[:2]:
        _check_unit_ambiguity(text, is_lowercase_valid=bool(candidates) and candidates[0].spelling == lowered)
    if not candidates:
        expected = f"a unit like {target_unit}" if target_unit else "a plain number"
        reason = "does not fit here" if any(unit_values.values()) else "is not a known unit"
        raise InputError.at("", f"{quote_value(text)} {reason}: this needs {expected}.")
    if any(candidate.scale_factor != candidates[0].scale_factor for candidate in candidates):
        raise InputError.at(
            "", f"{quote_value(text)} could be a typo for {lowered}. Write that, or spell the unit out."
        )
    return candidates[0]


def _find_conversion_factor(source: UnitValue, target: UnitValue) -> float | None:
    """Return the factor from `source` to `target`, or None if their dimensions differ.

    1 Hz is 1 rev/s, but 1/s is not an angular velocity.
    """
    differences = [first - second for first, second in zip(target.exponents, source.exponents, strict=True)]
    missing_radians = differences.pop(RADIANS)
    if any(differences) or missing_radians not in (0, source.hertz_exponent - target.hertz_exponent):
        return None
    return float(source.size / target.size * math.tau**missing_radians)


def _check_unit_ambiguity(text: str, is_lowercase_valid: bool) -> None:
    """Raise InputError if a name in `text` has several meanings.

    `is_lowercase_valid` says whether `text` would be an acceptable unit in lowercase.
    """
    for name in re.findall(r"[^\W\d]+", replace_phrases(text)):
        meanings = _AMBIGUOUS_SYMBOLS.get(name) or _AMBIGUOUS_UNITS.get(name.lower().removesuffix("s"))
        if is_lowercase_valid and not meanings:
            meanings = _AMBIGUOUS_UPPERCASE_UNITS.get(name)
        if meanings:
            raise InputError.at("", f"{quote_value(name)} has more than one meaning. Write {meanings}.")
        # An uppercase N, P, F or A is unlikely to mean the prefix nano, pico, femto or atto.
        if is_lowercase_valid and re.fullmatch("[NPFA][MmSsGg]", name):
            raise InputError.at(
                "", f"{quote_value(name)} is not {name.lower()}. Write that, or spell the unit out."
            )


def has_same_dimension(unit: str, other: str) -> bool:
    """Return whether `unit` and `other` have the same dimension."""
    if unit in _COMMON_UNITS and other in _COMMON_UNITS:
        return unit == other
    first = _resolve_unit(normalize_typography(unit))
    second = _resolve_unit(normalize_typography(other))
    return bool(first and second and first.exponents == second.exponents)


def get_implicit_unit(unit: str) -> ParsedUnit:
    """Return the SI unit (for an angle, the degree) with the dimension of `unit`, and its size in `unit`."""
    if unit in _COMMON_UNITS:
        return ParsedUnit(unit, 1.0)
    if has_same_dimension(unit, "deg"):
        return parse_unit("deg", unit)
    unit_value = _resolve_unit(normalize_typography(unit))
    assert unit_value is not None, f"{unit} is not a unit"
    return ParsedUnit(format_base_units(unit_value.exponents), 1 / unit_value.size)


def format_base_units(exponents: Sequence[float]) -> str:
    """Format `exponents` of BASE_UNITS as a unit such as kg·m/s², or as "" if all are zero."""

    def format_power(unit: str, exponent: float) -> str:
        suffix = format_superscript(int(exponent)) if exponent.is_integer() else f"^{exponent:.3g}"
        return unit if exponent == 1 else unit + suffix

    powers = sorted(zip(BASE_UNITS, exponents, strict=False), key=lambda power: power[0] != "kg")
    numerator = "·".join(format_power(unit, exponent) for unit, exponent in powers if exponent > 0)
    denominators = [format_power(unit, -exponent) for unit, exponent in powers if exponent < 0]
    return "/".join([numerator or "1", *denominators]) if denominators else numerator


def _normalize_unit_spelling(text: str) -> str:
    """Restore the capitals in the lowercase unit `text`. The n in `kn/m` and `nm` becomes the newton."""
    for symbol in ("Hz", "kHz", "kJ", "kW", "kWh", "kPa", "Btu"):
        text = re.sub(rf"\b{symbol.lower()}\b", symbol, text)
    return split_joined_products(re.sub(r"\b(k?)n(?=(?:m|s|ms)?(?![^\W\d]))", r"\1N", text))


def _replace_pounds(text: str) -> str:
    return POUND_PATTERN.sub("lbf", split_joined_products(text))


@cache
def convert_unit_to_si(text: str, alternate_unit: str = "") -> UnitValue | None:
    """Return the SI value of the unit `text`, with no target dimension, or None if the unit is unknown.

    An `alternate_unit` of "lb" makes the pound a force, and "g" makes g standard gravity.
    """
    text = normalize_typography(text)
    text = bracketed[1] if (bracketed := re.fullmatch(r"[(\[]([^()]+)[)\]]", text)) else text
    if alternate_unit == "g" and text.lower() in GRAVITY_SPELLINGS:
        return find_unit("standard_gravity")
    text = _replace_pounds(text) if alternate_unit == "lb" else text
    original_spelling = split_joined_products(text)
    value = _resolve_unit(original_spelling) or _resolve_unit(_normalize_unit_spelling(lowercase_names(text)))
    _check_unit_ambiguity(original_spelling, is_lowercase_valid=value is not None)
    return value


def _resolve_unit(text: str) -> UnitValue | None:
    """Return the value of the compound unit `text`, or None if it is invalid.

    The radian is a base unit, so that an angle does not convert to a percentage.
    """
    if (factors := parse_factors(text)) is None:
        return None
    powers = [(value, exponent) for name, exponent in factors if (value := find_unit(name))]
    if len(powers) < len(factors):
        return None
    return UnitValue(
        math.prod(value.size**exponent for value, exponent in powers),
        tuple(
            sum(value.exponents[index] * exponent for value, exponent in powers)
            for index in range(len(BASE_UNITS))
        ),
        sum(value.revolution_exponent * exponent for value, exponent in powers),
        sum(value.hertz_exponent * exponent for value, exponent in powers),
    )


def check_unit(unit: str) -> None:
    """Raise InputError unless `unit` is valid as the storage unit of a field."""
    if unit not in _COMMON_UNITS and _resolve_unit(normalize_typography(unit)) is None:
        raise InputError.at("", f'{quote_value(unit)} is not a unit. Write it like "kg·m/s²" or "N/m".')
