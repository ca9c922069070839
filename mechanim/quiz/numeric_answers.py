"""The unit, the accepted values and the margin of a numeric question."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

from mechanim.quiz.model import NumericAnswer
from mechanim_physics.schema.number_format import append_unit
from mechanim_physics.schema.number_parser import format_superscript

_RESOLUTION = Decimal("0.0001")  # to which Canvas rounds a student's answer
_MIN_MARGIN = 5 * float(_RESOLUTION)  # so that this rounding moves a limit by at most a tenth of the margin
_MAX_VALUE = 1e6  # above which students would miscount zeros
_PREFIXES = {-9: "n", -6: "µ", -3: "m", 3: "k", 6: "M", 9: "G"}
_PREFIXABLE_UNIT_PATTERN = re.compile(r"(N|J|W|Hz|Pa|m|s|rad)([/·].*)?")


class AnswerUnit(NamedTuple):
    text: str  # "" for a pure number
    size: float  # in SI units and radians

    @property
    def is_power_of_ten(self) -> bool:
        return self.text.startswith("10")


def scale_unit(unit: AnswerUnit, min_magnitude: float, tolerance: float) -> AnswerUnit:
    """Return `unit`, times a power of 1000 if `min_magnitude` (SI) is too small or too large to enter in it.

    `min_magnitude` is that of the smallest nonzero answer, or 0, and `tolerance` is relative.
    """
    magnitude = min_magnitude / unit.size
    if not magnitude or (magnitude * tolerance >= _MIN_MARGIN and magnitude < _MAX_VALUE):
        return unit
    exponent = 3 * math.floor(math.log10(magnitude * min(1, tolerance / _MIN_MARGIN)) / 3)
    # A prefix such as that of Mm or ks is unfamiliar.
    is_familiar = exponent < 0 or not unit.text.startswith(("m", "s", "rad"))
    if is_familiar and exponent in _PREFIXES and _PREFIXABLE_UNIT_PATTERN.fullmatch(unit.text):
        text = _PREFIXES[exponent] + unit.text
    else:
        text = append_unit(f"10{format_superscript(exponent)}", unit.text)
    return AnswerUnit(text, unit.size * 10.0**exponent)


def build_numeric_answer(
    si_values: Sequence[float], unit: AnswerUnit, min_magnitude: float, tolerance: float
) -> NumericAnswer:
    """Return the answer that accepts each of `si_values`, with the margin of the first.

    An answer of zero has the margin of `min_magnitude`, the smallest nonzero answer of any version.
    """
    magnitude = (abs(si_values[0]) or min_magnitude) / unit.size
    margin = Decimal(f"{magnitude * tolerance or _MIN_MARGIN:.4g}").quantize(_RESOLUTION, ROUND_CEILING)
    values = (Decimal(f"{float(f'{value / unit.size:.6g}'):z.4f}").normalize() for value in si_values)
    return NumericAnswer(tuple(values), margin.normalize())
