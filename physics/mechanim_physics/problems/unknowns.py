"""Unknowns, which are the values written as "?", and their search ranges."""

import math
import re
from dataclasses import dataclass
from typing import Literal, cast

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.expressions.dimensions import is_angle, parse_unit_dimension
from mechanim_physics.expressions.terms import Term
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.number_format import format_quantity
from mechanim_physics.schema.number_parser import normalize_typography, parse_numeral

SelectionRule = Literal["", "near", "smallest", "largest"]
_UNKNOWN_PATTERN = re.compile(
    r"\? ?(?P<unit>.*?) ?(?:(?P<rule>near|smallest|largest)\b ?(?P<rest>.*))?", re.IGNORECASE
)
_DEFAULT_SEARCH_BOUND = 1e50


def is_unknown(raw_value: object) -> bool:
    return isinstance(raw_value, str) and normalize_typography(raw_value[:100]).startswith("?")


def parse_unknown_unit(raw_value: str) -> str:
    """Return the unit in `raw_value`, such as "? kg" or "? near 2 kg", or "" if it has none."""
    unit, selection_rule, rest = _split_unknown_text(raw_value)
    return unit or (parse_numeral(rest).unit if selection_rule == "near" else rest)


def _split_unknown_text(raw_value: str) -> tuple[str, SelectionRule, str]:
    """Return the unit, the selection rule and the remaining text of `raw_value`."""
    match = _UNKNOWN_PATTERN.fullmatch(normalize_typography(raw_value[:100]))
    assert match is not None
    selection_rule = cast(SelectionRule, (match["rule"] or "").lower())
    if selection_rule == "near" and not match["rest"]:
        raise InputError.at("", 'say what it is near, as in "? near 60".')
    return match["unit"], selection_rule, match["rest"] or ""


@dataclass(frozen=True)
class Unknown:
    """A value to solve for, with its range and its selection rule.

    All numbers are in SI units and radians.
    """

    name: str
    key: str  # its full path in the file
    unit: str  # the display unit
    minimum: float
    maximum: float
    selection_rule: SelectionRule
    initial_guess: float  # the value after "near", or else a typical magnitude
    has_explicit_unit: bool = False
    unit_size: float = 1.0  # of `unit`, which for lb, g and Hz depends on the key
    si_unit: str = ""
    preferred_minimum: float | None = None  # the search tries the values from here up first
    is_signed: bool = True  # False for a size or a speed, whose smallest value is 0

    @classmethod
    def from_raw_value(
        cls, name: str, key: str, raw_value: str, limits: NumberField | None, unit: str, initial_guess: float
    ) -> Unknown:
        """Parse `raw_value`, such as "? near 60".

        `unit` is the key's unit, or the inferred unit of a given. `limits` is None for a given.
        `initial_guess` (SI units) applies unless `raw_value` has "near".
        """
        if unit == "rad":
            unit = "deg"
        limits = limits or NumberField("", unit, -_DEFAULT_SEARCH_BOUND, _DEFAULT_SEARCH_BOUND)
        si_size = parse_unit_dimension(unit)[0]
        leading_unit, selection_rule, rest = _split_unknown_text(raw_value)
        explicit_unit = parse_unknown_unit(raw_value)
        unit_size = si_size
        if explicit_unit:
            try:
                unit_size *= NumberField("", unit, -math.inf, math.inf).parse_value(f"1 {explicit_unit}")
            except InputError as error:
                forms = '"?", "? near 60", "? smallest" or "? largest"'
                raise InputError.at("", f"{quote_value(raw_value)} is not like {forms}: {error}") from None
        if selection_rule == "near":
            initial_guess = si_size * limits.parse_value(
                rest if parse_numeral(rest).unit else f"{rest} {leading_unit}"
            )
        si_unit = explicit_unit or unit if unit_size == 1 else Term.from_unit(0.0, unit).display_unit
        minimum, maximum = limits.minimum * si_size, limits.maximum * si_size
        return cls(
            name,
            key,
            explicit_unit or unit,
            minimum,
            maximum,
            selection_rule,
            initial_guess,
            bool(explicit_unit),
            unit_size,
            si_unit,
        )

    @property
    def is_angle(self) -> bool:
        return is_angle(parse_unit_dimension(self.unit)[1])

    @property
    def is_extremum(self) -> bool:
        return self.selection_rule in ("smallest", "largest")

    @property
    def feasible_direction(self) -> int:
        """The sign of a step from the extremum into the feasible range, or 0 if no extremum is sought."""
        return {"smallest": 1, "largest": -1}.get(self.selection_rule, 0)

    @property
    def bounds(self) -> tuple[float, float]:
        """The search interval, which spans at most 2π for an angle.

        For an extremum it starts at -π/2, so that no mirror image of a solution is smaller than that
        solution.
        """
        if not self.is_angle or self.maximum - self.minimum <= math.tau:
            return self.minimum, self.maximum
        start = (
            self.initial_guess - math.pi
            if self.selection_rule == "near"
            else -math.pi / 2
            if self.is_extremum
            else -math.pi
        )
        start = min(max(start, self.minimum), self.maximum - math.tau)
        return start, start + math.tau

    @property
    def is_bounded(self) -> bool:
        """Whether the range is narrow enough to search on a linear grid."""
        low, high = self.bounds
        return self.is_angle or high - low <= 2

    def format_value(self, value: float) -> str:
        """Format `value` (SI units) in the display unit, with three significant digits."""
        return format_quantity(value / self.unit_size, self.unit, ".3g")
