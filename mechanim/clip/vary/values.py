"""Parsing of one entry of `[vary]` into a sequence of values as text, in exact decimal arithmetic."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, overload

from mechanim.clip.vary.table import RANGE_EXAMPLE, RANGE_KEYS
from mechanim_physics.errors import InputError, prefix_error_keys, quote_value
from mechanim_physics.expressions.dimensions import parse_unit_dimension
from mechanim_physics.schema.number_parser import (
    DECIMAL_MARK,
    Numeral,
    check_separator_ambiguity,
    normalize_typography,
    parse_numeral,
)
from mechanim_physics.schema.units.conversion import parse_numeral_unit

MAX_LIST_LENGTH = 1000
MAX_RANGE_LENGTH = 10**12
_MAX_CONVERTED_STEP_DIGITS = 6


@dataclass(frozen=True)
class SteppedValues(Sequence[str]):
    """An arithmetic sequence, formatted on demand. `mantissas` are in units of the last decimal."""

    mantissas: range
    decimal_count: int
    decimal_mark: str
    exponent: int  # of ten; if it is not 0, the values are in scientific notation
    unit: str

    def __len__(self) -> int:
        return len(self.mantissas)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(self._format_value, self.mantissas[index]))
        return self._format_value(self.mantissas[index])

    def _format_value(self, mantissa: int) -> str:
        number = Decimal(f"{mantissa}e{self.exponent - self.decimal_count}")
        numeral = f"{number:e}".replace("+", "") if self.exponent and mantissa else f"{number:f}"
        return numeral.replace(".", self.decimal_mark) + _format_unit(self.unit)


class UnitContext(NamedTuple):
    """The units by which a bare number of a range is read."""

    default_unit: str | None  # for a range with no unit; if it is None, such a range is an error
    original_unit: str  # of the value that the range replaces; "" if that is a bare number


def parse_values(raw_range: object, context: UnitContext) -> Sequence[str]:
    """Return the values of `raw_range`, a list or a table with from, to and step."""
    if isinstance(raw_range, list):
        return _parse_list(raw_range, context)
    if isinstance(raw_range, dict):
        return _parse_range(raw_range, context)
    raise InputError.at(
        "", f"{quote_value(raw_range)} is not a range. Write a list in brackets, or {RANGE_EXAMPLE}."
    )


def _parse_list(items: list[Any], context: UnitContext) -> tuple[str, ...]:
    if not 0 < len(items) <= MAX_LIST_LENGTH:
        length_text = f"has {len(items):,} values" if items else "is empty"
        raise InputError.at("", f"this list {length_text}. Give from 1 to {MAX_LIST_LENGTH:,} values.")
    numerals = list(map(_parse_item, items))
    unit = _select_unit(numerals, context)
    texts: dict[str, str] = {}  # by magnitude, so that "2 kg" and "2000 g" count once
    for item, numeral in zip(items, numerals, strict=True):
        is_complete = numeral.unit or "π" in numeral.display_text
        magnitude = numeral.value * parse_numeral_unit(numeral, unit).scale_factor
        texts.setdefault(f"{magnitude:.12g}", str(item).strip() + ("" if is_complete else _format_unit(unit)))
    return tuple(texts.values())


def _parse_range(table: dict[str, Any], context: UnitContext) -> SteppedValues:
    for key in [*(key for key in table if key not in RANGE_KEYS), *(k for k in RANGE_KEYS if k not in table)]:
        cause = "a range has no such key" if key in table else "this is missing"
        raise InputError.at(key, f"{cause}. Write a range as {RANGE_EXAMPLE}.")
    numerals = {}
    for key in RANGE_KEYS:
        with prefix_error_keys(key):
            numerals[key] = _parse_item(table[key])
    unit = _select_unit(list(numerals.values()), context)
    exponent = _split_decimal(numerals["from"])[1]
    numbers = {}
    for key, numeral in numerals.items():
        with prefix_error_keys(key):
            number = _convert_numeral(numeral, unit).scaleb(-exponent)
        # The zeros of 1000 are no decimals of a range that starts at 9e3.
        numbers[key] = number.normalize() if exponent and not _split_decimal(numeral)[1] else number
    start, stop, step = numbers.values()
    texts = {key: quote_value(table[key]) for key in RANGE_KEYS}
    if step <= 0:
        raise InputError.at("step", f"{texts['step']} must be more than zero.")
    is_converted = {key: numeral.unit not in ("", unit) for key, numeral in numerals.items()}
    if is_converted["step"] and len(step.as_tuple().digits) > _MAX_CONVERTED_STEP_DIGITS:
        raise InputError.at("step", f"{texts['step']} is no round number of {unit}. Give it in {unit}.")
    # A converted `to` has a rounding error, which must not exclude the last value.
    margin = abs(Fraction(stop)) / 10**10 if is_converted["to"] else 0
    length = math.floor((Fraction(stop) + margin - Fraction(start)) / Fraction(step)) + 1
    if length < 1:
        raise InputError.at(
            "", f"this range is empty, because from = {texts['from']} is more than to = {texts['to']}."
        )
    if length > MAX_RANGE_LENGTH:
        raise InputError.at(
            "step", f"{texts['step']} gives more than {MAX_RANGE_LENGTH:,} values. Give a larger step."
        )
    exact_numbers = [start, step] if is_converted["to"] else [start, step, stop]
    decimal_count = max(0, *(-int(number.as_tuple().exponent) for number in exact_numbers))
    first, stride = (int(Fraction(number) * 10**decimal_count) for number in (start, step))
    return SteppedValues(
        range(first, first + length * stride, stride),
        decimal_count,
        DECIMAL_MARK.get(),
        exponent,
        unit,
    )


def _parse_item(item: object) -> Numeral:
    if isinstance(item, bool) or not isinstance(item, str | int | float):
        raise InputError.at("", f'{quote_value(item)} is not a number. Give one, such as "2.0 kg".')
    numeral = parse_numeral(str(item))
    if isinstance(item, str):
        check_separator_ambiguity(item)
    if not math.isfinite(numeral.value):
        raise InputError.at("", f"{quote_value(item)} is too large.")
    return numeral


def _select_unit(numerals: Sequence[Numeral], context: UnitContext) -> str:
    """Return the first unit of `numerals`, or the default unit of `context` if none has one.

    A bare number beside a unit is ambiguous, unless every unit equals that of the original value.
    """
    units = [*dict.fromkeys(numeral.unit for numeral in numerals if numeral.unit)]
    bare_numerals = [numeral for numeral in numerals if not numeral.unit and numeral.value]
    unit = units[0] if units else context.default_unit
    if unit is None or (
        bare_numerals and not all(_is_original_unit(item, context) for item in numerals if item.unit)
    ):
        raise InputError.at("", f"{(bare_numerals or numerals)[0].display_text} has no unit. Give it one.")
    return unit


def _is_original_unit(numeral: Numeral, context: UnitContext) -> bool:
    if not context.original_unit:
        return is_implicit_unit(numeral.unit)
    return math.isclose(parse_numeral_unit(numeral, context.original_unit).scale_factor, 1)


def is_implicit_unit(unit: str) -> bool:
    """Return whether a bare number is read in `unit`, which holds for SI units and degrees."""
    return unit in ("°", "deg", "degrees") or parse_unit_dimension(unit)[0] == 1


def _split_decimal(numeral: Numeral) -> tuple[Decimal, int]:
    """Return the mantissa of `numeral`, with its trailing zeros, and its power of ten."""
    match = re.fullmatch(r"(-?)([\d.]*?)(?:×?10\^(-?\d+))?", normalize_typography(numeral.display_text))
    if not match:
        raise InputError.at(
            "", f"{numeral.display_text} is not a decimal number. Write it as one, or give a list of values."
        )
    return Decimal(match[1] + (match[2] or "1")), int(match[3] or 0)


def _convert_numeral(numeral: Numeral, unit: str) -> Decimal:
    mantissa, exponent = _split_decimal(numeral)
    if numeral.unit in ("", unit):
        return mantissa.scaleb(exponent)
    return Decimal(f"{numeral.value * parse_numeral_unit(numeral, unit).scale_factor:.12g}")


def _format_unit(unit: str) -> str:
    return unit if unit in ("", "°", "%") else f" {unit}"
