"""Matching of numeric choices, such as "2.5 m/s²", against a computed value."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from mechanim_physics import InputError
from mechanim_physics.expressions.dimensions import is_dimensionless, parse_unit_dimension
from mechanim_physics.problems.predicate_evaluator import RELATIVE_TOLERANCE
from mechanim_physics.schema.number_parser import normalize_typography, parse_numeral
from mechanim_physics.schema.units.catalog import RADIANS

_PREFIX = re.compile(r"(?i)^(?:(?:about|approximately|roughly|[≈~]|\w{1,12} ?[=≈]) ?)+")
_DIRECTION_SUFFIX = re.compile(
    r"(?i),? \(?(?:(?:to the |due )?(?:left|right|north|south|east|west)|up|down|forward|backward|inward"
    r"|outward|toward|away|(?:anti|counter)?-?clockwise|horizontal|vertical)(?:wards?|hill|ly|s|east|west)?\b.*"
)
_MIN_SIGNIFICANT_DIGITS = 2  # "200 N" may be rounded to tens, and "20 N" to ones


class ChoiceQuantity(NamedTuple):
    value: float  # in SI
    tolerance: float  # half a unit of the last digit
    has_unit: bool
    has_direction: bool  # as in "2 m/s² downward", whose number is a magnitude

    def compute_error(self, value: float) -> float:
        """Return the absolute difference from `value` in SI. With a direction, magnitudes are compared."""
        return abs(abs(self.value) - abs(value) if self.has_direction else self.value - value)


def parse_quantity(text: str, unit: str) -> ChoiceQuantity | None:
    """Parse `text` as a bare number or as one with the dimension of `unit`. Return None if it is neither."""
    text = _PREFIX.sub("", normalize_typography(text)).removesuffix(".")
    text, direction_count = _DIRECTION_SUFFIX.subn("", text)
    with suppress(InputError):
        numeral = parse_numeral("0" if text.lower() == "zero" else text)
        raw_unit = numeral.unit or ("deg" if unit == "rad" else unit)
        for unit_hint in ("", "lb"):
            unit_size, dimension = parse_unit_dimension(raw_unit, unit_hint)
            if is_dimensionless(dimension - parse_unit_dimension(unit)[1]) and (
                unit or not dimension[RADIANS]
            ):
                tolerance = (
                    _compute_tolerance(numeral.display_text)
                    if numeral.value or "." in numeral.display_text
                    else 0
                )
                return ChoiceQuantity(
                    numeral.value * unit_size,
                    tolerance * unit_size,
                    bool(numeral.unit) or not unit,
                    bool(direction_count),
                )
    return None


def _compute_tolerance(numeral_text: str) -> float:
    """Return half a unit of the last digit of `numeral_text`, or 0 for a fraction, root or multiple of π."""
    match = re.fullmatch(r"-?([\d.]+)(?:×10\^(-?\d+))?", normalize_typography(numeral_text))
    if not match:
        return 0.0
    digits, exponent = match[1], int(match[2] or 0)
    if "." in digits:
        return float(Decimal("0.5").scaleb(exponent - len(digits.partition(".")[2])))
    significant_count = max(len(digits.rstrip("0")), _MIN_SIGNIFICANT_DIGITS)
    return 0.5 * 10.0 ** (exponent + max(len(digits) - significant_count, 0))


def match_quantities(
    quantities: Sequence[ChoiceQuantity | None], value: float, rounding_error: float
) -> tuple[set[int], set[int]]:
    """Return the indices of the quantities to which `value` rounds, and of the nearest among those."""
    tolerance = RELATIVE_TOLERANCE * abs(value) + rounding_error
    errors = {
        index: error
        for index, quantity in enumerate(quantities)
        if quantity and (error := quantity.compute_error(value)) <= quantity.tolerance + tolerance
    }
    min_error = min(errors.values(), default=math.inf)
    return set(errors), {index for index, error in errors.items() if error <= min_error + tolerance}
