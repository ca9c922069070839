"""The range and step of a numeric field's slider."""

import math
from typing import Any

from mechanim.text.numbers import round_up
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import IntegerField, NumberField
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.units.conversion import parse_numeral_unit

_MAX_MAGNITUDE = 1e300  # of a value, whose range must be finite


def _compute_slider_range(
    field_type: NumberField | IntegerField, value: float, unit: str, unit_factor: float
) -> tuple[float, float]:
    """Return rounded bounds around `value`, divided by `unit_factor`, the display unit's size in `unit`."""
    is_angle = unit == "deg"
    extent = (
        90.0 if is_angle and abs(value) <= 90 else round_up(2 * abs(value / unit_factor) or 10) * unit_factor
    )
    low = max(field_type.minimum, 0 if value > 0 else -extent)
    high = (
        field_type.maximum
        if field_type.maximum <= 5 * extent and not is_angle
        else min(field_type.maximum, extent)
    )
    if high <= low:  # `value` is at a limit of the field's range
        return field_type.minimum / unit_factor, field_type.maximum / unit_factor
    return low / unit_factor, high / unit_factor


def build_slider(
    field_type: NumberField | IntegerField, raw_value: Any, value: float | None, unit: str
) -> dict[str, Any] | None:
    """Return a slider's min, max, step, value and unit, in the unit of `raw_value`; None for a non-number.

    The range surrounds `value`, because the limits of `field_type` are too wide for a slider.
    `value` is None while the file has an error, and is then parsed from `raw_value`.
    """
    display_unit, unit_factor = unit, 1.0
    if isinstance(raw_value, str):
        try:
            numeral = parse_numeral(raw_value)
            display_unit, unit_factor = parse_numeral_unit(numeral, unit)
        except InputError:  # a keyword, such as "up", a formula or an unknown
            return None
        raw_value = float(numeral.value) * unit_factor
    value = raw_value if value is None else value
    if not isinstance(value, int | float) or not abs(value) < _MAX_MAGNITUDE:
        return None
    low, high = _compute_slider_range(field_type, value, unit, unit_factor)
    if high <= low:
        return None
    step = 10.0 ** math.floor(math.log10((high - low) / 50) - 1e-9)
    if isinstance(field_type, IntegerField):
        step = max(step, 1)
    steps_to_low = math.ceil(low / step - 1e-9)
    if low > 0:  # the field excludes zero, as a mass does
        steps_to_low = max(steps_to_low, 1)
    low = float(f"{steps_to_low * step:.9g}")
    return {
        "min": low,
        "max": high,
        "step": step,
        "value": value / unit_factor,
        "unit": ""
        if display_unit == unit and (isinstance(field_type, IntegerField) or field_type.is_unit_optional)
        else display_unit,
    }


def build_given_slider(raw_value: Any) -> dict[str, Any] | None:
    """Return the slider of a [given] entry, which has no limits, in the unit of `raw_value`."""
    try:
        numeral = parse_numeral(str(raw_value))
    except InputError:  # a formula or an unknown
        return None
    unit = "deg" if numeral.unit in ("°", "deg") else ""
    slider = build_slider(NumberField("", unit, -math.inf, math.inf), None, float(numeral.value), unit)
    return slider and slider | {"unit": numeral.unit}
