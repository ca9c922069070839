"""Display formatting of numbers and units."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mechanim_physics.schema.number_format import (
    append_unit,
    break_rounding_tie,
    format_number,
    format_quantity,
    group_digits,
)
from mechanim_physics.schema.number_parser import format_superscript

ANSWER_FORMAT = "#.3g"  # 0.600 m/s², 1.73×10⁴ m/s
FOUR_DIGIT_PATTERN = re.compile(r"−?\d{4}(?![\d.,])")
_MAX_PREFIXED_VALUE = 1e6  # larger values use the SI unit with a power of ten

_SECONDS_PER_HOUR = 3600.0
_SECONDS_PER_DAY = 24 * _SECONDS_PER_HOUR
_SECONDS_PER_YEAR = 365.25 * _SECONDS_PER_DAY
# For each SI unit: (minimum SI value, display unit, its size in SI), in descending order.
_DISPLAY_UNITS = {
    "m": ((1e4, "km", 1e3), (0.1, "m", 1.0), (0.01, "cm", 0.01), (1e-4, "mm", 1e-3), (1e-7, "µm", 1e-6)),
    "s": (
        (2 * _SECONDS_PER_YEAR, "years", _SECONDS_PER_YEAR),
        (2 * _SECONDS_PER_DAY, "days", _SECONDS_PER_DAY),
        (_SECONDS_PER_HOUR, "h", _SECONDS_PER_HOUR),
        (0.1, "s", 1.0),
        (1e-3, "ms", 1e-3),
        (1e-7, "µs", 1e-6),
    ),
    "N": ((1e6, "MN", 1e6), (1e4, "kN", 1e3), (0.1, "N", 1.0), (1e-4, "mN", 1e-3)),
    "J": ((1e6, "MJ", 1e6), (1e4, "kJ", 1e3), (0.1, "J", 1.0), (1e-4, "mJ", 1e-3)),
    "kg": ((1.0, "kg", 1.0), (1e-4, "g", 1e-3)),
}


def convert_to_display_unit(value: float, unit: str) -> tuple[float, str]:
    """Return the SI `value` and `unit` in a unit that suits the magnitude: (0.002, "m") gives (2, "mm")."""
    for min_value, unit_name, unit_scale in _DISPLAY_UNITS.get(unit, ()):
        if abs(value) >= min_value * (1 - 1e-9):
            return (
                (value / unit_scale, unit_name)
                if abs(value) / unit_scale < _MAX_PREFIXED_VALUE
                else (value, unit)
            )
    return value, unit


class FixedFormat(NamedTuple):
    """A fixed unit and decimal count for a series of values, so that a readout keeps its width."""

    unit_scale: float  # the size of `unit` in SI
    unit: str
    decimal_count: int
    decimal_mark: str

    @property
    def resolution(self) -> float:
        """The value of the last digit, in SI."""
        return self.unit_scale * 10.0**-self.decimal_count

    def with_precision_for_values(self, values: Sequence[float]) -> FixedFormat:
        """Return a copy with enough decimals to print each of `values` within 5%, so none rounds to 0."""
        result = self
        while any(abs(math.remainder(value, result.resolution)) > 0.05 * abs(value) for value in values):
            result = result._replace(decimal_count=result.decimal_count + 1)
        return result

    def format_digits(self, value: float) -> str:
        """Format the SI `value` as a number of `unit`, without the unit's symbol."""
        number = break_rounding_tie(value / self.unit_scale, self.decimal_count)
        return f"{number:z.{self.decimal_count}f}".replace("-", "−").replace(".", self.decimal_mark)


class NumberStyle(NamedTuple):
    """The display units and decimal mark of a clip."""

    units: Mapping[str, tuple[str, float]] = {}  # SI unit: (display unit, its size in SI)
    decimal_mark: str = "."
    should_use_prefixes: bool = True  # for units that are not in `units`

    def convert_value(self, value: float, unit: str) -> tuple[float, str]:
        """Convert `value` from the SI `unit`, and return (display value, display unit)."""
        if unit in self.units:
            return value / self.units[unit][1], self.units[unit][0]
        if unit == "rad":
            return math.degrees(value), "deg"
        return convert_to_display_unit(value, unit) if self.should_use_prefixes else (value, unit)

    def with_large_prefix(self, max_value: float, unit: str) -> NumberStyle:
        """Return a style with a prefix for a force, a torque or an energy if `max_value` is 1000 or more."""
        if unit in self.units or unit not in ("N", "N·m", "J") or not 1e3 <= max_value < 1e9:
            return self
        prefix, size = ("k", 1e3) if max_value < 1e6 else ("M", 1e6)
        return self._replace(units={**self.units, unit: (prefix + unit, size)})

    def format_unconverted_value(self, value: float, unit: str, format_spec: str = "") -> str:
        """Format `value` with `unit`, without unit conversion."""
        return self._apply_decimal_mark(format_quantity(value, unit, format_spec))

    def format_answer_value(self, value: float, unit: str) -> str:
        """Format `value` with three significant digits, or four from 1000 to 9999, in `unit`."""
        text = self.format_unconverted_value(value, unit)
        return (
            text
            if FOUR_DIGIT_PATTERN.match(text)
            else self.format_unconverted_value(value, unit, ANSWER_FORMAT)
        )

    def format_literal(self, number: str, unit: str = "") -> str:
        """Format the numeric literal `number` with `unit`, keeping its digits."""
        return self._apply_decimal_mark(append_unit(group_digits(number), unit))

    def _apply_decimal_mark(self, text: str) -> str:
        return re.sub(r"(?<=\d)\.(?=\d)", self.decimal_mark, text)

    def format_si_value(self, value: float, unit: str, format_spec: str = "") -> str:
        """Convert `value` from the SI `unit` to its display unit, and format it."""
        return self.format_unconverted_value(*self.convert_value(value, unit), format_spec)

    def format_tuple(self, numbers: Sequence[str], unit: str) -> str:
        """Join the formatted `numbers` in parentheses, followed by `unit`."""
        separator = ",\u00a0" if self.decimal_mark == "." else ";\u00a0"
        return append_unit(f"({separator.join(numbers)})", unit)

    def round_in_display_unit(self, round_value: Callable[[float], float], value: float, unit: str) -> float:
        """Apply `round_value` to the SI `value` in the unit selected for `unit`, and convert back to SI."""
        unit_scale = self.units[unit][1] if unit in self.units else 1.0
        return round_value(value / unit_scale) * unit_scale

    def create_fixed_format(
        self, max_value: float, unit: str, resolution: float = math.inf, max_integer_digits: int = 6
    ) -> FixedFormat:
        """Return a format with three significant digits of `max_value`, or up to seven to show `resolution`.

        Both are in the SI `unit`. Beyond `max_integer_digits`, a power of ten is moved into the unit.
        """
        max_value = max_value or 1.0
        display_value, unit_name = self.convert_value(max_value, unit)
        exponent = math.floor(math.log10(display_value) + 1e-9)
        # A unit has a prefix or a power of ten, but not both.
        if not -3 <= exponent < max_integer_digits and unit not in (*self.units, "rad"):
            display_value = max_value
            unit_name = unit
            exponent = math.floor(math.log10(max_value) + 1e-9)
        unit_name = append_unit("", unit_name).strip()
        if not -3 <= exponent < max_integer_digits:
            display_value = display_value / 10.0**exponent
            unit_name = f"×10{format_superscript(exponent)} {unit_name}"
            exponent = 0
        required_decimals = math.ceil(-math.log10(min(resolution / max_value, 1) * display_value) - 1e-9)
        return FixedFormat(
            max_value / display_value,
            unit_name,
            max(2 - exponent, min(required_decimals, 6 - exponent), 0),
            self.decimal_mark,
        )

    def format_column(self, values: Sequence[float], unit: str) -> list[str]:
        """Format the SI `values` in one common unit, each with three significant digits."""
        magnitudes = [abs(value) for value in values if value]
        max_value = max(magnitudes, default=1.0)
        display_value, unit_name = self.convert_value(max_value, unit)
        if magnitudes and min(magnitudes) < max_value / 1000 and unit not in self.units:
            display_value, unit_name = max_value, unit  # 0.4 J is more legible than 0.0004 kJ
        return [
            self._apply_decimal_mark(_format_significant_digits(value * display_value / max_value, unit_name))
            for value in values
        ]


def _format_significant_digits(value: float, unit: str) -> str:
    number = format_number(value, "", keep_trailing_zeros=True) if value else "0"
    return append_unit(number.replace("-", "−"), unit)


def round_down(value: float) -> float:
    """Return the largest of ..., 0.5, 1, 2, 5, 10, ... that is at most `value`."""
    return float(f"{1 / round_up(1 / value):.0e}")


def round_up(value: float) -> float:
    """Return the smallest of ..., 0.5, 1, 2, 5, 10, ... that is at least `value`."""
    exponent = math.floor(math.log10(value))
    return next(
        candidate
        for mantissa in (1, 2, 5, 10)
        if (candidate := float(f"{mantissa}e{exponent}")) >= value * (1 - 1e-9)
    )


def round_time_up(seconds: float) -> float:
    """Apply `round_up` to `seconds` in its display unit, and return the result in s."""
    unit_scale = seconds / convert_to_display_unit(seconds, "s")[0]
    return (
        round_up(seconds / unit_scale) * unit_scale
        if seconds >= _SECONDS_PER_HOUR
        else min(round_up(seconds), _SECONDS_PER_HOUR)
    )
