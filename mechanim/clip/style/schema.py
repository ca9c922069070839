"""Conversion of the `[style]` table to a Theme and a NumberStyle."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mechanim.clip.style.themes import THEMES, Theme
from mechanim.text.colors import MIN_CONTRAST_RATIO, compute_contrast_ratio, parse_color
from mechanim.text.numbers import NumberStyle
from mechanim_physics.errors import InputError, prefix_error_keys, quote_value
from mechanim_physics.schema.field_types import FieldType
from mechanim_physics.schema.number_parser import normalize_typography
from mechanim_physics.schema.units.conversion import parse_unit

NON_TEXT_COLOR_KEYS = ("background", "grid", "ground", "outline")  # exempt from the contrast check
# No two of these have the same dimension, as J and N·m would.
_CONVERTIBLE_UNITS = {
    "kg",
    "m",
    "s",
    "m/s",
    "m/s²",
    "rad",
    "rad/s",
    "rad/s²",
    "N",
    "J",
    "W",
    "kg·m/s",
    "kg·m²/s",
}


@dataclass(frozen=True)
class ColorTableField(FieldType):
    allowed_values_text = 'a table of colors, each like "#FF8800" or "orange"'

    def parse_value(self, value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise InputError.at("", f"this must be {self.allowed_values_text}, not {quote_value(value)}.")
        colors = {}
        for name, color in value.items():
            with prefix_error_keys(name):
                colors[name] = parse_color(color)
        return colors


def build_theme(name: str, colors: Mapping[str, str]) -> Theme:
    """Return the theme `name` with `colors` applied. Raise InputError if text would lack contrast."""
    theme = THEMES[name]
    field_colors: dict[str, Any] = {
        key: color for key, color in colors.items() if key in (*NON_TEXT_COLOR_KEYS, "text", "quiet_text")
    }
    named_colors = {key: color for key, color in colors.items() if key not in field_colors}
    theme = replace(
        theme,
        **field_colors,
        quantity_colors={key: named_colors.get(key, color) for key, color in theme.quantity_colors.items()},
        color_overrides=named_colors,
    )
    text_colors = {key: color for key, color in colors.items() if key not in NON_TEXT_COLOR_KEYS}
    if "background" in colors:
        defaults = (theme.text, theme.quiet_text, *theme.body_colors[:2])
        text_colors["background"] = min(
            defaults, key=lambda color: compute_contrast_ratio(color, theme.background)
        )
    for key, color in text_colors.items():
        if (ratio := compute_contrast_ratio(color, theme.background)) < MIN_CONTRAST_RATIO:
            raise InputError.at(
                f"style.colors.{key}",
                f"text would have a contrast of {ratio:.1f}:1, "
                f"and a lecture hall needs {MIN_CONTRAST_RATIO}:1. "
                "Choose a lighter or a darker color, or another theme.",
            )
    return theme


def build_number_style(units: Sequence[str], decimal_mark: str) -> NumberStyle:
    """Return the style that displays each of `units` in place of the SI unit of the same dimension."""
    display_units: dict[str, tuple[str, float]] = {}
    for unit_text in units:
        conversions = {}
        for unit in _CONVERTIBLE_UNITS:
            with suppress(InputError):
                conversions[unit] = parse_unit(normalize_typography(unit_text), unit)
        if not conversions:
            raise InputError.at(
                "style.units", f"{quote_value(unit_text)} is no unit of anything shown. Try km/h, ft or kJ."
            )
        for unit in conversions.keys() & display_units.keys():
            raise InputError.at(
                "style.units", f"{display_units[unit][0]} and {unit_text} measure the same thing. Keep one."
            )
        display_units |= conversions
    return NumberStyle(display_units, decimal_mark)
