"""The form's section for `[vary]`: a range for each number of the problem, with a suggested one."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from mechanim.clip.toml_reader import Tree
from mechanim.clip.vary.table import VARY_FIELD
from mechanim.preview.fields import FormBuilder, FormNode, create_group_node, iterate_nodes
from mechanim.preview.outputs.dotted_keys import iterate_leaves
from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.tables import get_field_type

_MAX_SUGGESTED_RANGES = 4
_STEPS_PER_SIDE = 5
_DEGREE_UNITS = ("°", "deg", "degrees")
_CONSTANT_NAMES = ("g", "G", "gravity", "duration")
_DECIMAL_PATTERN = re.compile(r"\s*([-−]?)(\d+(?:[.,]\d+)?|\.\d+)(?:(?:e|\s*[×x*]\s*10\^)([-+]?\d+))?")


def suggest_range(raw_value: object, field_type: NumberField | None = None) -> dict[str, str] | None:
    """Return round values within about 25% of `raw_value`, or None if it is zero or no decimal number.

    An angle stays within its quadrant, a coefficient below 1 stays below 1, and every value is within the
    limits of `field_type`, which is None for a given.
    """
    try:
        numeral = parse_numeral(str(raw_value))
    except InputError:
        return None
    match = _DECIMAL_PATTERN.match(str(raw_value))
    if not (match and numeral.value):
        return None
    value, exponent = Decimal(match[2].replace(",", ".")), int(match[3] or 0)
    if not math.isclose(float(value.scaleb(exponent)), abs(numeral.value)):  # such as 1/3 or 1,200
        return None
    unit = numeral.unit or (field_type.unit if field_type else "")
    # A right angle and a coefficient of 1 define the kind of problem.
    if (unit in _DEGREE_UNITS and not value % 90) or (not unit and value == 1):
        return None
    scale = Decimal(1).scaleb((value / 16).adjusted())
    step = max(factor * scale for factor in (1, 2, 5) if factor * scale <= value / 16)
    low, high = Decimal(0), Decimal(1 if not unit and value < 1 else "inf")
    if unit in _DEGREE_UNITS:
        low = value // 90 * 90
        step, high = min(step, Decimal(2)), low + 90
    center = round(value / step)
    indices = range(center - _STEPS_PER_SIDE, center + _STEPS_PER_SIDE + 1)
    values = sorted((-1 if match[1] else 1) * index * step for index in indices if low < index * step < high)
    decimal_count = max(0, *(-int(number.as_tuple().exponent) for number in (step.normalize(), value)))

    def format_number(number: Decimal) -> str:
        digits = f"{number:.{decimal_count}f}".replace(".", "," if "," in match[2] else ".")
        digits += f"e{exponent}" if exponent else ""
        return f"{digits}°" if unit in _DEGREE_UNITS else f"{digits} {unit}".strip()

    texts = [
        text
        for text in map(format_number, values)
        if not (field_type and isinstance(capture_failure(partial(field_type.parse_value, text)), Failure))
    ]
    return {"from": texts[0], "to": texts[-1], "step": format_number(step)} if len(texts) > 1 else None


def _suggest_node_range(builder: FormBuilder, node: FormNode) -> dict[str, str] | None:
    if node["path"][0] == "given":
        return suggest_range(node["rawValue"])
    field_type = get_field_type(builder.field_infos[node["key"]])
    return suggest_range(node["rawValue"], field_type) if isinstance(field_type, NumberField) else None


def build_versions_section(builder: FormBuilder, sections: list[FormNode]) -> FormNode:
    """Return a row for each literal number in `sections`, and for each other range of the file."""
    tree = builder.tree
    ranges = {
        ".".join(path).removeprefix("given.").removeprefix("physics."): (["vary", *path], value)
        for path, value in iterate_leaves(tree.get("vary"))
    }
    numbers = {
        ".".join(node["path"][1:]): node
        for node in iterate_nodes(sections)
        if node["kind"] == "number"
        and node["path"][0] in ("given", "physics")
        and all(isinstance(segment, str) for segment in node["path"])
    }
    suggestions = {
        name: suggestion
        for name, node in numbers.items()
        if (suggestion := _suggest_node_range(builder, node))
    }
    rows = []
    for name in dict.fromkeys([*suggestions, *ranges]):
        path, raw_range = ranges.get(name) or (["vary", *numbers[name]["path"][1:]], None)
        rows.append(
            create_group_node(path, [])
            | {
                "kind": "range",
                "label": name.replace(".", " "),
                "help": VARY_FIELD.description,
                "rawValue": raw_range or None,
                "variedName": name,
                "suggestion": suggestions.get(name),
            }
        )
    for row in rows:
        row["suggestedEdits"] = _list_suggested_edits(tree, [row], numbers) if row["suggestion"] else []
    header = create_group_node(["vary_suggestions"], []) | {
        "kind": "suggestRanges",
        "label": "Suggest ranges",
        "help": VARY_FIELD.description,
        "hasRows": bool(rows),
        "suggestedEdits": _list_suggested_edits(tree, _select_default_rows(tree, rows, numbers), numbers),
    }
    return create_group_node(["vary"], [header, *rows]) | {"kind": "section", "label": "Versions"}


def _select_default_rows(tree: Tree, rows: list[FormNode], numbers: Mapping[str, FormNode]) -> list[FormNode]:
    """Return the rows that one click fills: those that the wording states, or else any but constants."""
    candidates = [
        row
        for row in rows
        if row["suggestion"] and row["variedName"].rpartition(".")[2] not in _CONSTANT_NAMES
    ]
    wording = str(tree.get("problem", ""))
    stated_rows = [
        row
        for row in candidates
        if re.search(rf"\{{{re.escape(row['variedName'])}[:}}]", wording)
        or _compile_value_pattern(numbers[row["variedName"]]).search(wording)
    ]
    return [row for row in (stated_rows or candidates)[:_MAX_SUGGESTED_RANGES] if not row["rawValue"]]


def _compile_value_pattern(node: FormNode) -> re.Pattern[str]:
    """Return a pattern for the value of `node` as a sentence states it, such as 12 kg or 12.0 kg."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(.*?)\s*", str(node["rawValue"]))
    if not match:
        return re.compile(r"(?!)")
    digits = f"{Decimal(match[1]).normalize():f}"
    zeros = "0*" if "." in digits else r"(?:\.0+)?"
    unit = match[2] or node.get("unit", "")
    unit_pattern = r"\s*(?:°|degrees|deg)" if unit in _DEGREE_UNITS else rf"\s*{re.escape(unit)}" * bool(unit)
    return re.compile(rf"(?<![\w.,{{^/−-]){re.escape(digits)}{zeros}{unit_pattern}(?![\w/^²³·]|[.,]\d)")


def _list_suggested_edits(tree: Tree, rows: list[FormNode], numbers: Mapping[str, FormNode]) -> list[Any]:
    """Return (path, value) pairs that set the suggested ranges of `rows`.

    A varied value that the wording states becomes a placeholder, if no other number could be meant.
    """
    wording = original_wording = str(tree.get("problem", ""))
    for row in rows:
        pattern = _compile_value_pattern(numbers[row["variedName"]])
        matches = list(pattern.finditer(wording))
        if len(matches) != 1 or wording.count("$", 0, matches[0].start()) % 2:
            continue
        if sum(bool(_compile_value_pattern(node).fullmatch(matches[0][0])) for node in numbers.values()) == 1:
            wording = f"{wording[: matches[0].start()]}{{{row['variedName']}}}{wording[matches[0].end() :]}"
    wording_edits = [(["problem"], wording)] if wording != original_wording else []
    return [*((row["path"], row["suggestion"]) for row in rows), *wording_edits]
