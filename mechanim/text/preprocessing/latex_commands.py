"""Expansion of siunitx, physics and xcolor commands to plain LaTeX math."""

import re
from collections.abc import Callable

from mechanim.text.colors import parse_color
from mechanim_physics.errors import InputError, quote_value

_BRACE_GROUP_PATTERN = r"\{(?:[^{}]|\{[^{}]*\})*\}"
# The siunitx commands, which LaTeX also allows outside math mode.
QUANTITY_COMMAND_PATTERN = (
    rf"\\(?:SI|qty)(?:\[[^]]*\])?{_BRACE_GROUP_PATTERN}{_BRACE_GROUP_PATTERN}"
    rf"|\\(?:si|unit|num|ang)(?:\[[^]]*\])?{_BRACE_GROUP_PATTERN}"
)

_UNIT_SYMBOLS = {
    **{"meter": "m", "metre": "m", "second": "s", "gram": "g", "kilogram": "kg", "tonne": "t"},
    **{"newton": "N", "joule": "J", "watt": "W", "pascal": "Pa", "hertz": "Hz", "radian": "rad"},
    **{"minute": "min", "hour": "h", "day": "d", "liter": "L", "litre": "L", "kelvin": "K", "mole": "mol"},
    **{"ampere": "A", "volt": "V", "coulomb": "C", "electronvolt": "eV", "astronomicalunit": "au"},
    **{"degree": "°", "degreeCelsius": "°C", "percent": "\\%", "%": "\\%"},
    **{name: name for name in ("m", "km", "cm", "mm", "nm", "s", "ms", "g", "kg", "N", "kN", "J", "kJ")},
    **{name: name for name in ("MJ", "W", "kW", "Hz", "Pa", "K")},
}
_SI_PREFIXES = {"femto": "f", "pico": "p", "nano": "n", "micro": "μ", "milli": "m", "centi": "c"}
_SI_PREFIXES |= {"deci": "d", "kilo": "k", "mega": "M", "giga": "G", "tera": "T"}
_PREFIX_EXPONENTS = {"square": 2, "cubic": 3}
_POSTFIX_EXPONENTS = {"squared": 2, "cubed": 3}
_WRAPPER_TEMPLATES = {
    "vb": r"\mathbf{%s}",
    "va": r"\vec{%s}",
    "vu": r"\hat{\mathbf{%s}}",
    "abs": r"\left|%s\right|",
    "norm": r"\left\|%s\right\|",
}
_SYMBOL_COMMANDS = {"dd": r"\mathrm{d}", "cross": r"\times ", "vdot": r"\cdot "}
_COMMAND_NAMES = ("SI", "qty", "si", "unit", "num", "ang", "dv", "odv", "pdv", "textcolor", "color")
_COMMAND_PATTERN = re.compile(
    rf"\\({'|'.join([*_COMMAND_NAMES, *_WRAPPER_TEMPLATES, *_SYMBOL_COMMANDS])})(?![A-Za-z])\*?"
)
_CLOSING_DELIMITERS = {"{": "}", "[": "]", "(": ")"}


def expand_package_commands(latex: str) -> str:
    """Return `latex` with its package commands expanded and each color written as #RRGGBB."""
    expanded = ""
    while command := _COMMAND_PATTERN.search(latex):
        text, remainder = _expand_command(command[1], latex[command.end() :])
        expanded = expanded + latex[: command.start()] + text
        latex = remainder
    return expanded + latex


def map_latex_colors(latex: str, map_color: Callable[[str], str]) -> str:
    """Return `latex` with `map_color` applied to each color, which it receives as #RRGGBB."""
    if "color" not in latex:
        return latex
    return re.sub(
        r"(?<=color\{)#[0-9A-F]{6}", lambda color: map_color(color[0]), expand_package_commands(latex)
    )


def parse_textcolor_arguments(text: str) -> tuple[str, str, str]:
    r"""Split `text`, which follows \textcolor, into (#RRGGBB color, colored content, remaining text)."""
    color, remainder = _parse_color_argument(text)
    content, remainder = _parse_argument(remainder)
    return color, content, remainder


def _expand_command(command: str, remainder: str) -> tuple[str, str]:
    """Return the expansion of `command`, and the part of `remainder` that follows its arguments."""
    if command in _SYMBOL_COMMANDS:
        return _SYMBOL_COMMANDS[command], remainder
    if command.endswith("color"):
        color, remainder = _parse_color_argument(remainder)
        return f"\\{command}{{{color}}}", remainder
    if command == "qty" and remainder.lstrip()[:1] == "(":  # the physics package's stretchy parentheses
        inner, remainder = _parse_argument(remainder, "(")
        return rf"\left({expand_package_commands(inner)}\right)", remainder
    option, remainder = (
        _parse_argument(remainder, "[") if remainder.lstrip().startswith("[") else ("", remainder)
    )
    first, remainder = _parse_argument(remainder)
    if command in _WRAPPER_TEMPLATES:
        return _WRAPPER_TEMPLATES[command] % expand_package_commands(first), remainder
    if command in ("si", "unit"):
        return _format_unit(first), remainder
    if command in ("num", "ang"):
        return _format_number(first) + ("°" if command == "ang" else ""), remainder
    if command in ("SI", "qty"):
        second, remainder = _parse_argument(remainder)
        unit = _format_unit(second)
        return _format_number(first) + ("" if unit == r"\text{°}" else r"\,") + unit, remainder
    # The remaining commands are derivatives. One argument gives the operator alone.
    second, remainder = _parse_argument(remainder) if remainder.startswith("{") else ("", remainder)
    numerator, denominator = map(expand_package_commands, (first, second) if second else ("", first))
    differential = r"\partial " if command == "pdv" else r"\mathrm{d}"
    order = option.removeprefix("order=")
    power = f"^{{{order}}}" if order else ""
    return rf"\frac{{{differential}{power} {numerator}}}{{{differential} {denominator}{power}}}", remainder


def _parse_argument(text: str, opening_delimiter: str = "{") -> tuple[str, str]:
    """Return the content of the delimited group at the start of `text`, and the remaining text."""
    text = text.lstrip()
    depth = 0
    for token in re.finditer(r"\\.|.", text if text.startswith(opening_delimiter) else "", re.DOTALL):
        depth += (token[0] == opening_delimiter) - (token[0] == _CLOSING_DELIMITERS[opening_delimiter])
        if depth == 0:
            return text[1 : token.start()], text[token.end() :]
    raise InputError.at(
        "",
        f"a command lacks an argument in {opening_delimiter}{_CLOSING_DELIMITERS[opening_delimiter]}, "
        f"at {quote_value(text)}.",
    )


def _parse_color_argument(text: str) -> tuple[str, str]:
    model, text = _parse_argument(text, "[") if text.lstrip().startswith("[") else ("", text)
    name, remainder = _parse_argument(text)
    return parse_color({"HTML": f"#{name}", "RGB": f"rgb({name})"}.get(model, name)), remainder


def _format_number(text: str) -> str:
    text = text.strip().replace(",", "{,}").replace("+-", r"\pm ")
    if match := re.fullmatch(r"(.*?)[eE]\+?(-?\d+)", text):
        return (rf"{match[1]}\times " if match[1] else "") + f"10^{{{int(match[2])}}}"
    return text


def _format_unit(text: str) -> str:
    r"""Convert a siunitx unit, such as m/s^2 or \meter\per\second\squared, to upright LaTeX."""
    if not re.fullmatch(r"(\s*\\(\w+|%))+\s*", text):
        with_symbols = re.sub(
            r"\\([A-Za-z]+) ?", lambda name: (_UNIT_SYMBOLS | _SI_PREFIXES).get(name[1], name[0]), text
        )
        upright = re.sub(
            r"\\[A-Za-z]+|([^\W\d_]+|[/°])", _format_upright_text, with_symbols.replace(r"\mu ", "μ")
        )
        return re.sub(r"(?<!\\)[.~ ]", r"\\,", upright.strip())
    numerator: list[str] = []
    denominator: list[str] = []
    factors = numerator
    previous_factors = numerator
    prefix = ""
    power = ""
    for name in re.findall(r"\\(\w+|%)", text):
        if name == "per":
            factors = denominator
        elif name in _SI_PREFIXES:
            prefix = _SI_PREFIXES[name]
        elif name in _PREFIX_EXPONENTS:
            power = f"^{_PREFIX_EXPONENTS[name]}"
        elif name in _POSTFIX_EXPONENTS and previous_factors:
            previous_factors[-1] += f"^{_POSTFIX_EXPONENTS[name]}"
        elif name in _UNIT_SYMBOLS:
            symbol = prefix + _UNIT_SYMBOLS[name]
            factors.append((symbol if symbol == "\\%" else rf"\text{{{symbol}}}") + power)
            factors, previous_factors, prefix, power = numerator, factors, "", ""
        else:
            raise InputError.at(
                "", f"\\{name} is not a unit that a label knows. Write its symbol, as in m/s^2."
            )
    divisor = r"\,".join(denominator) if len(denominator) < 2 else "(" + r"\,".join(denominator) + ")"
    return (r"\,".join(numerator) or "1") + (rf"\text{{/}}{divisor}" if denominator else "")


def _format_upright_text(match: re.Match[str]) -> str:
    return rf"\text{{{match[1]}}}" if match[1] else match[0]
