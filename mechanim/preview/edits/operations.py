"""The `Edit` operation, and its application to a tree."""

from collections.abc import MutableMapping, MutableSequence
from typing import Any, Literal, NamedTuple

import tomlkit

from mechanim.clip.toml_reader import normalize_key
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import KeyPath


class Edit(NamedTuple):
    path: KeyPath
    value: Any  # the value to set or insert, the new name, or the new index; setting None removes the key
    action: Literal["set", "insert", "rename", "move"] = "set"
    should_cascade: bool = True  # False if the cascaded edits are listed already


def get_value_at(tree: Any, path: KeyPath) -> Any:
    """Return the value at `path` in `tree`, or None if absent. A single table counts as a one-item list."""
    for segment in path:
        items = [tree] if isinstance(tree, dict) else tree
        if isinstance(segment, int):
            tree = items[segment] if isinstance(items, list) and segment < len(items) else None
        else:
            tree = tree.get(segment) if isinstance(tree, dict) else None
    return tree


def apply_edit(parent: Any, edit: Edit, parent_key: object = "") -> None:
    """Apply `edit` in place to `parent`, a plain or tomlkit container. Renaming requires a plain dict.

    `parent_key` is the key of `parent`, which determines how its keys are normalized.
    """
    segment, *remaining_path = edit.path
    value = edit.value
    if isinstance(segment, int):
        key: str | int = segment
        exists = segment < len(parent)
    else:
        spellings = [name for name in parent if normalize_key(name, parent_key) == segment]
        key = max(
            spellings, key=lambda name: _compute_match_depth(parent[name], remaining_path), default=segment
        )
        exists = bool(spellings)
    if (
        remaining_path
        and isinstance(remaining_path[0], int)
        and exists
        and isinstance(parent[key], MutableMapping)
    ):
        _set_item(parent, key, [dict(parent[key])])  # promote a single table to a list
    should_descend = (
        remaining_path
        and exists
        and isinstance(parent[key], MutableSequence if isinstance(remaining_path[0], int) else MutableMapping)
    )
    if should_descend:
        apply_edit(parent[key], edit._replace(path=remaining_path), segment)
    elif edit.action == "rename":
        renamed = {value if name == key else name: child for name, child in parent.items()}
        parent.clear()
        parent.update(renamed)
    elif edit.action == "move":
        parent.insert(value, parent.pop(key))
    elif edit.action == "insert" and exists and not remaining_path:
        parent.insert(key, value if type(parent) is list else to_inline_item(value))
    elif value is not None:
        for outer_segment in reversed(remaining_path):
            value = [value] if isinstance(outer_segment, int) else {outer_segment: value}
        _set_item(parent, key, value)
    elif exists and not remaining_path:
        del parent[key]


def _set_item(parent: Any, key: str | int, value: Any) -> None:
    # A new [table] in the middle would capture the keys that follow it, so only the top level gets one.
    if type(parent) not in (dict, list) and not (
        isinstance(parent, tomlkit.TOMLDocument) and key not in parent
    ):
        value = to_inline_item(value)
    if isinstance(key, int) and key >= len(parent):
        parent.append(value)
    else:
        parent[key] = value


def to_inline_item(value: Any) -> Any:
    """Convert the dicts and lists in `value` to tomlkit inline tables and arrays."""
    if isinstance(value, dict):
        (table := tomlkit.inline_table()).update({key: to_inline_item(child) for key, child in value.items()})
        return table
    if isinstance(value, list):
        (items := tomlkit.array()).extend(map(to_inline_item, value))
        return items
    return value


def _compute_match_depth(value: Any, path: KeyPath) -> int:
    """Return how many segments of `path` exist in `value`, to choose between [Physics] and [physics.puck]."""
    names = (
        [name for name in value if normalize_name(name) == path[0]]
        if path and isinstance(value, MutableMapping)
        else []
    )
    return max((1 + _compute_match_depth(value[name], path[1:]) for name in names), default=0)
