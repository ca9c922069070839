"""Default overlays and part labels, derived from the other keys of a clip."""

import re
from collections.abc import Mapping
from typing import Any

from mechanim.clip.schema import ShowTable
from mechanim.clip.system_defaults import SHARED_LABELS, SystemDefaults
from mechanim.text.latex import format_symbol_latex
from mechanim_physics.problems.problem import Problem
from mechanim_physics.quantities.registry import find_quantity
from mechanim_physics.schema.body_styles import infer_sprite
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import format_key_label
from mechanim_physics.schema.key_paths import FieldEntry
from mechanim_physics.schema.validation import validate_table

PART_LABEL_PREFIX = ".part."  # in `Clip.labels`, for a part's label that has the name of a built-in one
PANEL_KEYS = (
    "free_body",
    "graphs",
    "bars",
    "vector_sum",
    "potential_diagram",
    "histogram",
    "before_after",
    "snapshots",
)

_HYPHENATED_WORDS = re.compile(
    r"\b(yo yo|go [ck]art|merry go round|ping pong|tug of war|teeter totter|t shirt|hot air|two by four)\b",
    re.IGNORECASE,
)


def apply_default_overlays(show: ShowTable, defaults: Mapping[str, Any]) -> ShowTable:
    """Return `show` with its unset keys taken from the system's `defaults`.

    With a free-body diagram, the default vectors show acceleration. Any panel removes the default bars.
    An empty list of marks removes the list of givens.
    """
    defaults = dict(defaults)
    if show.is_field_set("marks") and not show.marks:
        defaults["givens"] = False
    if (
        show.free_body
        and "free_body" not in defaults
        and "angular_momentum" not in defaults.get("vectors", ())
    ):
        defaults["vectors"] = (
            ["acceleration", "applied"] if "forces" in defaults.get("vectors", ()) else ["acceleration"]
        )
    if any(show.is_field_set(key) and show.get_value(key) for key in PANEL_KEYS):
        defaults.pop("bars", None)
    return show.with_defaults(**dict(validate_table(ShowTable, defaults)))


def build_default_part_labels(problem: Problem, entries: Mapping[str, FieldEntry]) -> dict[str, str]:
    """Return each part's default labels: a value or its name, as its `PartLabelRule` declares."""
    parameters = problem.initial_parameters
    parts = parameters.parts if isinstance(parameters, DynamicTable) else {}
    bodies = [
        name for name in problem.system_symbols.bodies if name in parts and not parts[name].is_auxiliary
    ]
    labels = {}
    for name, part in parts.items():
        rule = part.label_rule
        value_keys = (f"{name}.{key}" for key in rule.value_keys)
        value_key = next((key for key in value_keys if _is_given(key, entries)), None)
        if value_key and entries[value_key].value == 0:  # as for a massless rod
            value_key = None
        uses_name = (
            rule.name_usage == "always"
            or (
                _is_given(f"{name}.{rule.comparison_key}", entries)
                and _has_duplicate_value(name, rule.compared_key, entries)
            )
            or (
                rule.name_usage == "fallback"
                and name in bodies
                and len(bodies) > 1
                and not (value_key or _is_recognizable(name, bodies, entries))
            )
        )
        labels[name] = _format_part_name(name) if uses_name else f"{{{value_key}}}" if value_key else ""
        labels[f"{name}_name"] = _format_part_name(name)
    return labels


def format_part_label_name(name: str, defaults: SystemDefaults) -> str:
    """Return the key in `Clip.labels` of a part's label `name`, such as `scale` for a part with that name."""
    is_built_in = name in (*SHARED_LABELS, *defaults.labels, "title", "variant") or find_quantity(name)
    return PART_LABEL_PREFIX + name if is_built_in else name


def _format_part_name(name: str) -> str:
    """Return the label template for the part `name`: m₁ for m1, and otherwise its words."""
    if re.fullmatch(r"[A-Za-z](_?\d+|_[A-Za-z])", name):
        return f"${format_symbol_latex(name)}$"
    words = re.sub(r"(?<=[^\W\d]{3})(?=\d+$)", " ", format_key_label(name))
    return _HYPHENATED_WORDS.sub(lambda match: match[0].replace(" ", "-"), words)


def _is_recognizable(name: str, bodies: list[str], entries: Mapping[str, FieldEntry]) -> bool:
    """Return whether the body `name` is drawn as the thing that it is named after, and no other body is."""
    has_looks = any(_is_given(f"{body}.look", entries) for body in bodies)
    sprite = infer_sprite(name) if name.isalpha() else ""
    return bool(sprite) and not has_looks and [*map(infer_sprite, bodies)].count(sprite) == 1


def _is_given(key: str, entries: Mapping[str, FieldEntry]) -> bool:
    return key in entries and entries[key].raw_value is not None


def _has_duplicate_value(name: str, key: str, entries: Mapping[str, FieldEntry]) -> bool:
    """Return whether another part has the same value of `key` as the part `name`."""
    values = [entry.value for path, entry in entries.items() if path.endswith(f".{key}")]
    return values.count(entries[f"{name}.{key}"].value) > 1
