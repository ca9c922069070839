"""Conversion of a field's number to a named given, and the use of givens in the wording."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from mechanim.clip.toml_reader import Tree
from mechanim.preview.edits.operations import Edit, get_value_at
from mechanim.preview.fields import FormNode
from mechanim_physics import InputError
from mechanim_physics.schema.number_parser import parse_numeral

# The conventional symbol of a key, or else of its unit.
_SYMBOLS_BY_KEY = {
    "friction": "mu", "static_friction": "mu_s", "restitution": "e", "gravity": "g", "weight": "W",
    "height": "h", "altitude": "h", "drop": "h", "length": "L", "radius": "R", "loop": "R", "width": "w",
    "stretch": "x0", "gravitational_constant": "G", "reference_gravity": "g0",
}  # fmt: skip
_SYMBOLS_BY_UNIT = {
    "kg": "m", "m": "d", "s": "t1", "m/s": "v0", "m/s²": "a0", "deg": "theta", "N": "F", "N/m": "k",
    "J": "E", "rad/s": "omega0", "rad/s²": "alpha", "N·m": "tau", "kg·m²": "I",
}  # fmt: skip
_UNIT_SPELLINGS = {"deg": "°", "degree": "°", "degrees": "°"}
_PROTECTED_PATTERN = re.compile(r"\$[^$]*\$|\{[^{}]*\}")  # math and placeholders


def build_given_edits(node: FormNode, tree: Tree) -> list[Edit]:
    """Return the edits that move the number or vector of `node` to [given], or [] if it has none."""
    value = node["rawValue"] if node["rawValue"] is not None else node.get("value")
    components = list(value) if isinstance(value, list | tuple) else [value]
    texts = [text for component in components if (text := _format_given_value(component, node["unit"]))]
    if not texts or len(texts) < len(components):
        return []
    used_names = {*(tree.get("given") or ()), *(tree.get("find") or ())}
    key = node["path"][-1]
    symbol = _SYMBOLS_BY_KEY.get(key) or _SYMBOLS_BY_UNIT.get(node["unit"], "c")
    is_vector = node["kind"] == "vector"
    symbols = [f"{symbol}_x", f"{symbol}_y"] if is_vector else [symbol]
    names = [_find_unused_name(symbol, used_names) for symbol in symbols]
    if len(names) != len(texts):
        return []
    formulas = [f"= {name}" for name in names]
    edits = [Edit(["given", name], text) for name, text in zip(names, texts, strict=True)]
    if not is_vector and (value_range := get_value_at(tree, ["vary", *node["path"][1:]])):
        edits.append(Edit(["vary", names[0]], value_range))
    return [*edits, Edit(node["path"], formulas if is_vector else formulas[0])]


def build_wording_link(text: str, givens: Tree) -> dict[str, str] | None:
    """Return a button's label and `text` with placeholders for the givens' typed values, or None.

    A value is linked only if one given has it and `text` has it once, so that the match is unambiguous.
    """
    masked_text = _PROTECTED_PATTERN.sub(lambda match: "\0" * len(match[0]), text)
    matches = [
        (name, occurrences[0])
        for name, value in givens.items()
        if len(occurrences := list(_find_typed_values(masked_text, value))) == 1
    ]
    starts = [match.start() for _, match in matches]
    links = sorted(
        ((name, match) for name, match in matches if starts.count(match.start()) == 1),
        key=lambda link: link[1].start(),
    )
    for name, match in reversed(links):
        text = f"{text[: match.start()]}{{{name}}}{text[match.end() :]}"
    label = "Link " + ", ".join(f"{match[0]} to {name}" for name, match in links)
    return {"label": label, "value": text} if links else None


def _find_typed_values(text: str, raw_value: Any) -> Iterator[re.Match[str]]:
    """Yield each number in `text` that has the value and the unit of the given `raw_value`."""
    with suppress(InputError):  # a formula or an unknown
        numeral = parse_numeral(str(raw_value))
        unit = _UNIT_SPELLINGS.get(numeral.unit, numeral.unit)
        if not unit and float(numeral.value).is_integer():
            return  # may be a count, or the number of a problem
        spellings = [unit, *(word for word, symbol in _UNIT_SPELLINGS.items() if symbol == unit)]
        unit_pattern = "|".join(re.escape(word).replace("²", r"(?:²|\^2)") for word in spellings)
        suffix = rf"[ \u00a0-]?(?:{unit_pattern})(?![\w/^·])" if unit else r"(?![\w°%]| [a-zA-Z]{1,2}[/.,])"
        for match in re.finditer(rf"(?<![\w.,−-])([−-]?\d++(?:\.\d++)?+){suffix}", text):
            if float(match[1].replace("−", "-")) == float(numeral.value):
                yield match


def _format_given_value(value: Any, unit: str) -> str:
    """Return `value` as text with its unit, which defaults to `unit`, or "" if it is not a number."""
    text = f"{value:.12g}" if type(value) is float else str(value).strip()
    try:
        if parse_numeral(text).unit:
            return text
    except InputError:  # a formula, an unknown or a keyword
        return ""
    return f"{text}°" if unit == "deg" else f"{text} {unit}".strip()


def _find_unused_name(symbol: str, used_names: Collection[str]) -> str:
    candidates = (f"{symbol.rstrip('01')}{number}" if number > 1 else symbol for number in count(1))
    return next(name for name in candidates if name not in used_names)
