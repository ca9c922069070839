"""Display formatting of numbers and units."""

import math
import re

from mechanim_physics.schema.number_parser import format_superscript


def format_quantity(value: float, unit: str, format_spec: str = "") -> str:
    """Format `value` with `unit`, using the Unicode minus sign. See `format_number` for `format_spec`."""
    return append_unit(format_number(value, format_spec).replace("-", "−"), unit)


def append_unit(number: str, unit: str) -> str:
    """Return `number` followed by `unit`, with exponents as superscripts."""
    if unit in ("deg", "°", "degree", "degrees"):
        return f"{number}°"
    unit = re.sub(
        r"(?:\^|\*\*)?(?:(-?\d)(?!/)|[({](-?\d)[)}])",
        lambda match: format_superscript(int(match[1] or match[2])),
        unit,
    )
    # A no-break space keeps the unit on the same line as its number.
    return f"{number}\u00a0{unit}" if unit else number


def format_number(value: float, format_spec: str, keep_trailing_zeros: bool = False) -> str:
    """Format `value` with a `format_spec` such as ".2f" or ".3g". The default is three significant digits.

    Negative zero has no sign. With significant digits, an exact value loses its trailing zeros unless
    `keep_trailing_zeros` is true. A leading "#" keeps them too, and gives a power of ten from 10⁴ up.
    """
    max_power = 6
    if format_spec.startswith("#"):
        format_spec, keep_trailing_zeros, max_power = format_spec[1:], bool(value), 3
    if format_spec.endswith("f"):
        return f"{break_rounding_tie(value, int(format_spec[1:-1])):z{format_spec}}"
    precision = max(int(format_spec[1:-1]), 1) if format_spec else 3
    if value and math.isfinite(value):
        decimal_count = precision - 1 - math.floor(math.log10(abs(value)))
        value = break_rounding_tie(value, decimal_count if format_spec else max(decimal_count, 0))
    mantissa, exponent = f"{value:z.{precision - 1}e}".split("e")
    rounded = float(f"{mantissa}e{exponent}")
    power = int(exponent)
    is_exact = math.isclose(rounded, value, rel_tol=1e-9) and not keep_trailing_zeros
    if -5 < power <= max_power:
        # Rounding the integer digits would not shorten the text, so the default format keeps them.
        text = f"{rounded if format_spec else value:z.{max(precision - 1 - power, 0)}f}"
        scale = ""
        text = group_digits(text)
    else:
        text = mantissa
        scale = f"×10{format_superscript(power)}"
    return (text.rstrip("0").rstrip(".") if is_exact and "." in text else text) + scale


def break_rounding_tie(value: float, decimal_count: int) -> float:
    """Return `value`, moved away from zero if it is halfway between two numbers of `decimal_count` decimals.

    So 4.905 prints as 4.91, as on paper, whatever the sign of the solver's rounding error.
    """
    last_digit = float(f"1e{-decimal_count}")
    is_tie = math.isfinite(value) and abs(abs(value) % (last_digit or 1) - last_digit / 2) < 1e-7 * last_digit
    return value + math.copysign(last_digit / 4, value) if is_tie else value


def group_digits(number: str) -> str:
    """Group integer parts of five or more digits with narrow spaces, which are never a decimal mark."""
    return re.sub(r"(?<![\d.])\d{5,}", lambda match: f"{int(match[0]):,}".replace(",", "\u202f"), number)
