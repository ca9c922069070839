"""The catalog of things to add to a set-up, and the edits that add one."""

import re
import tomllib
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import chain, count
from string import digits
from typing import Any, NamedTuple

from mechanim.clip.toml_reader import Tree
from mechanim.preview.building.connections import connect_parts, list_connection_keys
from mechanim.preview.building.part_set import PartKey, PartSet
from mechanim.preview.edits.operations import Edit
from mechanim_physics import InputError
from mechanim_physics.errors import quote_value
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.schema.dynamic_tables import PartTable
from mechanim_physics.schema.field_types import format_key_label

_PLAIN_GROUP = "Plain parts"


@dataclass(frozen=True)
class CatalogItem:
    group: str
    label: str
    summary: str
    parts: Tree  # by preferred name
    keywords: str = ""  # additional search terms
    givens: Tree = field(default_factory=dict)  # by preferred name, for the formulas in `parts`
    settings: Tree = field(default_factory=dict)  # keys of [physics], set unless the file has them
    shared_parts: Collection[str] = ()  # not added again if the file has a part of that name and kind
    is_connected: bool = False  # whether `parts` has all connections, so that none is inferred
    is_featured: bool = False  # whether an empty clip offers it


class Addition(NamedTuple):
    edits: list[Edit]
    inferred_values: dict[PartKey, Any]  # the connections that a later addition may change
    part_names: list[str]  # of the new parts


@cache
def _load_data(file_name: str) -> Tree:
    return tomllib.loads((files(__package__) / file_name).read_text(encoding="utf-8"))


def build_catalog(kinds: Mapping[str, type[PartTable]]) -> dict[str, CatalogItem]:
    """Return the items by id: those of catalog.toml, and then a plain part for each of `kinds`."""
    named_items = {
        item_id: CatalogItem(group, **values)
        for group, items in _load_data("catalog.toml").items()
        for item_id, values in items.items()
    }
    return named_items | {
        f"plain_{kind}": CatalogItem(
            _PLAIN_GROUP,
            format_key_label(kind),
            (part_type.__doc__ or "").strip().partition(". ")[0].partition("\n\n")[0].rstrip(".") + ".",
            {kind: {"part": kind, **_load_data("part_defaults.toml").get(kind, {})}},
        )
        for kind, part_type in sorted(kinds.items())
    }


def add_catalog_item(tree: Tree, item_id: str, inferred_values: Mapping[PartKey, Any]) -> Addition:
    """Return the edits that add `item_id` to the clip `tree`, and that update the open connections.

    `inferred_values` is from the previous `Addition`. A key whose value has changed since is not open.
    """
    old_set = PartSet.from_tree(tree)
    item = build_catalog(old_set.kinds).get(item_id) if old_set.kinds else None
    if item is None:
        raise InputError.at("", f"there is no catalog item {quote_value(item_id)} for this system.")
    physics = tree.get("physics", {})
    given_names = _choose_given_names(item, {*tree.get("given", ()), *tree.get("find", ()), *physics})
    new_parts = _rename_parts(item, old_set, physics, given_names)
    part_set = PartSet(old_set.kinds, deepcopy(old_set.parts) | new_parts)
    open_keys = {
        (name, key)
        for (name, key), value in inferred_values.items()
        if name in old_set.parts and old_set.parts[name].get(key) == value
    }
    if not item.is_connected:
        open_keys |= {
            (name, key)
            for name, part in new_parts.items()
            for key in list_connection_keys(part_set, name)
            if key not in part
        }
    open_keys = connect_parts(part_set, open_keys)
    edits = [Edit(["given", given_names[name]], value) for name, value in item.givens.items()]
    edits += [Edit(["physics", name], part_set.parts[name]) for name in new_parts]
    edits += [
        Edit(["physics", name, key], part_set.parts[name].get(key))
        for name, key in sorted(open_keys)
        if name in old_set.parts and old_set.parts[name].get(key) != part_set.parts[name].get(key)
    ]
    edits += [Edit(["physics", key], value) for key, value in item.settings.items() if key not in physics]
    values = {(name, key): part_set.parts[name].get(key) for name, key in sorted(open_keys)}
    return Addition(edits, values, list(new_parts))


def _choose_given_names(item: CatalogItem, used_names: Collection[str]) -> dict[str, str]:
    """Return a name that is not in `used_names` for each of `item.givens`, such as d3 for d1."""
    new_names: dict[str, str] = {}
    for name in item.givens:
        candidates = (f"{name.rstrip(digits)}{number}" for number in count(1))
        excluded_names = {*used_names, *new_names.values()}
        new_names[name] = next(other for other in chain([name], candidates) if other not in excluded_names)
    return new_names


def _rename_parts(
    item: CatalogItem, old_set: PartSet, used_names: Collection[str], given_names: Mapping[str, str]
) -> Tree:
    """Return a copy of `item.parts` with names that are not in `used_names`, and references to match."""
    parts = {
        name: deepcopy(part)
        for name, part in item.parts.items()
        if not (name in item.shared_parts and old_set.get_kind(name) == part["part"])
    }
    new_names = {
        name: next(
            candidate
            for number in count(1)
            if (candidate := name if number == 1 else f"{name}_{number}") not in used_names
        )
        for name in parts
    }
    item_set = PartSet(old_set.kinds, parts)
    formula_names = new_names | dict(given_names)
    for name, part in parts.items():
        for key, value in part.items():
            if is_formula(value):
                part[key] = re.sub(r"(?<![\w.])\w+", lambda word: formula_names.get(word[0], word[0]), value)
        for key in item_set.get_references(name).keys() & part.keys():
            targets = [new_names.get(target, target) for target in item_set.list_targets(name, key)]
            part[key] = targets if isinstance(part[key], list) else targets[0]
    return {new_names[name]: part for name, part in parts.items()}
