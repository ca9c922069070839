"""The labels of fields, in a teacher's terms."""

import tomllib
from functools import cache
from importlib.resources import files

from mechanim.preview.fields import FormNode
from mechanim_physics.schema.field_types import format_key_label


@cache
def _load_labels() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "field_labels.toml").read_text(encoding="utf-8"))


def get_physics_label(key: str, part_kind: str = "") -> str:
    """Return the label of `key` in [physics], within a part of `part_kind` if that is not empty."""
    labels = _load_labels()
    return labels.get(part_kind, {}).get(key) or labels["physics"].get(key) or format_key_label(key)


def apply_field_labels(nodes: list[FormNode], part_kind: str = "") -> None:
    """Replace the default labels and descriptions of the fields in `nodes`, recursively."""
    for node in nodes:
        key = node["path"][-1]
        if "rawValue" in node and isinstance(key, str) and node["label"] == format_key_label(key):
            is_physics = node["path"][0] == "physics"
            default_label = get_physics_label(key, part_kind) if is_physics else node["label"]
            node["label"] = _load_labels()["any"].get(node["key"], default_label)
        if help_text := _load_labels()["help"].get(node["key"]):
            node["help"] = help_text
        apply_field_labels(node["children"], node.get("partKind", part_kind))
