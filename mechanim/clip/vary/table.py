"""The field types of `[vary]` and `answer_tolerance`, and the merging of `[vary]` tables."""

from dataclasses import dataclass
from typing import Any

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.field_types import FieldType, NumberField

MAX_RANGES = 20
DEFAULT_ANSWER_TOLERANCE = 0.02
RANGE_KEYS = ("from", "to", "step")
RANGE_EXAMPLE = '{ from = "2 kg", to = "6 kg", step = "0.5 kg" }'


@dataclass(frozen=True)
class VaryField(FieldType):
    """Raw ranges by dotted name. They are parsed once the problem is known."""

    allowed_values_text = f"a table of givens or keys, each with a list or a range such as {RANGE_EXAMPLE}"

    def parse_value(self, value: object) -> dict[str, Any]:
        if _is_disabled(value):
            return {}
        if not isinstance(value, dict):
            raise InputError.at("", f"this must be {self.allowed_values_text}, not {quote_value(value)}.")
        ranges = {name: item for name, item in flatten_ranges(value).items() if not _is_disabled(item)}
        if len(ranges) > MAX_RANGES:
            raise InputError.at("", f"this has {len(ranges)} ranges, and the limit is {MAX_RANGES}.")
        return ranges


VARY_FIELD = VaryField(
    "These are the values that each given may take in versions of a worksheet, in quiz questions "
    "and on sliders. Give each given a list of values, or a range with a step. A given that you "
    "leave out keeps its value."
)
ANSWER_TOLERANCE_FIELD = NumberField(
    "A quiz accepts an answer that is within this fraction of the correct value, such as 2%. The "
    "answers of any two versions differ by more than this fraction.",
    "",
    0.0001,
    0.5,
)


def _is_disabled(value: object) -> bool:
    return value is False or value == "false"  # `--set` gives text


def flatten_ranges(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the ranges of the `[vary]` `table` by dotted name, without `given.` or `physics.` in front."""
    ranges: dict[str, Any] = {}
    for key, value in table.items():
        name = (prefix + key).removeprefix("given.").removeprefix("physics.")
        is_path_segment = isinstance(value, dict) and any(
            isinstance(item, dict | list) or _is_disabled(item) for item in value.values()
        )
        is_path_segment = is_path_segment and not value.keys() & RANGE_KEYS
        nested_ranges = flatten_ranges(value, f"{name}.") if is_path_segment else {name: value}
        for duplicate in ranges.keys() & nested_ranges.keys():
            raise InputError.at(duplicate, "this is set twice, in two spellings. Keep one.")
        ranges |= nested_ranges
    return ranges


def remove_overridden_ranges(ranges: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return the flat `ranges` without those whose given or key the clip tree `changes` sets."""

    def is_overridden(table_name: str, name: str) -> bool:
        value: Any = changes.get(table_name)
        for segment in name.split("."):
            value = value.get(segment) if isinstance(value, dict) else None
        return value is not None

    return {
        name: item
        for name, item in ranges.items()
        if not (is_overridden("given", name) or is_overridden("physics", name))
    }
