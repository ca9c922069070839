"""Conversion of schema fields to form nodes, which are JSON data. The page has no knowledge of any key."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from string import ascii_uppercase
from typing import Any, get_args

from pydantic.fields import FieldInfo

from mechanim.clip.claim_fields import VoteChoice, VoteChoiceListField
from mechanim.clip.schema import BodyNameField, ChoiceLettersField, IntervalField, MomentField
from mechanim.clip.style.schema import NON_TEXT_COLOR_KEYS, ColorTableField
from mechanim.clip.system_defaults import get_system_defaults
from mechanim.clip.toml_reader import Tree
from mechanim.clip.unused_keys import find_unsupported_keys, list_supported_names
from mechanim.preview.edits.operations import get_value_at
from mechanim.preview.sliders import build_given_slider, build_slider
from mechanim.text.templates import LabelField, PlainTextField
from mechanim_physics import System
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.schema.body_styles import LookField
from mechanim_physics.schema.dynamic_tables import DynamicTable, PartReferenceField, PartTable
from mechanim_physics.schema.field_types import (
    BooleanField,
    ChoiceField,
    IntegerField,
    ListField,
    NumberField,
    Vector2DField,
    format_key_label,
    normalize_name,
)
from mechanim_physics.schema.key_paths import KeyPath, format_key_path
from mechanim_physics.schema.number_parser import FloatLiteral
from mechanim_physics.schema.problem_fields import FormulaField, FormulaTableField, TriggerTimeField
from mechanim_physics.schema.tables import (
    Table,
    get_default_value,
    get_description,
    get_field_type,
    get_raw_value,
    get_subtable_type,
)

FormNode = dict[str, Any]
_MAX_LIST_ITEMS = 100
_MAX_UNCOLLAPSED_KEYS = 4  # a part with at most this many keys shows all of them
_INITIAL_VALUES = {"given": 1, "moments": "1 s", "find": "final.time", "reruns": "gravity = 1.62"}


def create_group_node(path: KeyPath, children: list[FormNode]) -> FormNode:
    """Return a container node for `path`, labeled with the last key or the 1-based index."""
    last_segment = path[-1]
    label = f"No. {last_segment + 1}" if isinstance(last_segment, int) else format_key_label(last_segment)
    return {"kind": "group", "path": path, "key": format_key_path(path), "label": label, "children": children}


def iterate_nodes(nodes: list[FormNode]) -> Iterator[FormNode]:
    """Yield `nodes` and their descendants in preorder."""
    for node in nodes:
        yield node
        yield from iterate_nodes(node["children"])


@dataclass(frozen=True)
class FormBuilder:
    """A builder of form nodes for the keys of `tree`."""

    system: System | None  # None for lecture-level keys and static slides
    tree: Tree
    field_infos: dict[str, FieldInfo] = field(default_factory=dict)  # by key, filled by `build_node`

    def build_node(self, path: KeyPath, field_info: FieldInfo, raw_value: Any, value: Any) -> FormNode:
        """Return the node of the field at `path`.

        `raw_value` is the file's value. `value` is the effective one, or None while the file is invalid.
        """
        field_type = get_field_type(field_info)
        table_type = get_subtable_type(field_info)
        value = None if value != value else value  # NaN marks a key that was never evaluated
        base_node = create_group_node(path, []) | {"help": get_description(field_info)}
        self.field_infos[base_node["key"]] = field_info
        if isinstance(field_type, VoteChoiceListField):
            return base_node | self._build_choices(path, raw_value)
        if table_type and isinstance(field_type, ListField):
            return base_node | self._build_list_node(path, table_type, raw_value, value)
        if table_type:
            return base_node | self._build_table_node(
                path, table_type, type(None) in get_args(field_info.annotation), raw_value, value
            )
        if isinstance(field_type, FormulaTableField):
            raw_table = raw_value if isinstance(raw_value, dict) else {}
            children = [
                self.build_formula_node([*path, name], text) | {"name": name}
                for name, text in raw_table.items()
            ]
            return base_node | {
                "children": children,
                "initialValue": _INITIAL_VALUES[str(path[-1])],
                "hasNamedEntries": True,
            }
        if isinstance(field_type, ColorTableField):
            raw_table = raw_value if isinstance(raw_value, dict) else {}
            names = dict.fromkeys(["text", *NON_TEXT_COLOR_KEYS, *raw_table])
            return base_node | {
                "children": [
                    create_group_node([*path, name], []) | {"kind": "text", "rawValue": raw_table.get(name)}
                    for name in names
                ]
            }
        displayed_value = (
            str(raw_value) if isinstance(raw_value, FloatLiteral) else raw_value
        )  # keeps trailing zeros
        value = None if has_unknown_or_formula(raw_value) else value  # not solved yet
        default_value = get_default_value(field_info) if raw_value is not None or value is None else value
        return (
            base_node
            | {"rawValue": displayed_value, "value": value, "defaultValue": default_value}
            | self._build_input_node(
                path, field_type, raw_value, default_value if raw_value is None else value
            )
        )

    def build_formula_node(self, path: KeyPath, raw_value: Any) -> FormNode:
        """Return the node of an entry in [given], [moments] or [find]. Clearing its text keeps the key."""
        node = create_group_node(path, []) | {
            "label": path[-1],
            "rawValue": str(raw_value),
            "emptyValue": "",
            "completionMode": "formula",
        }
        if path[-2] != "given":
            return node | {"kind": "text"}
        return node | {
            "kind": "number",
            "unit": "",
            "slider": build_given_slider(raw_value),
            "mayBeUnknown": True,
        }

    def _build_choices(self, path: KeyPath, raw_value: Any) -> FormNode:
        """Return a multiline field if all choices are strings, or else a list node.

        A node's `expansion` holds the value that converts its strings to tables.
        """
        items = raw_value if isinstance(raw_value, list) else [raw_value] if raw_value else []
        tables = [item if isinstance(item, dict) else {"text": item} for item in items]
        expansion = {
            "label": "Add conditions and feedback",
            "value": tables or [{"text": "yes"}, {"text": "no"}],
        }
        if not any(isinstance(item, dict) for item in items):
            return {"kind": "lines", "completionMode": "label", "rawValue": raw_value, "expansion": expansion}
        node = self._build_list_node(path, VoteChoice, tables, None)
        node["initialValue"] = {"text": "another choice"}
        for child, item, letter in zip(node["children"], items, ascii_uppercase, strict=False):
            child["label"] = letter
            if not isinstance(item, dict):
                text_node = {"kind": "label", "completionMode": "label", "rawValue": item, "children": []}
                child |= text_node | {"expansion": expansion | {"value": {"text": item}}}
        return node

    def _build_list_node(
        self, path: KeyPath, table_type: type[Table], raw_value: Any, value: Any
    ) -> FormNode:
        items = (
            raw_value if isinstance(raw_value, list) else [raw_value] if isinstance(raw_value, dict) else []
        )
        children = [
            create_group_node(
                [*path, index],
                list(self._build_child_nodes([*path, index], table_type, item, value and value[index])),
            )
            for index, item in enumerate(items[:_MAX_LIST_ITEMS])
        ]
        initial_value = self._build_required_values(table_type)
        if table_type.get_default_name(0):
            used_names = {
                normalize_name(str(get_raw_value(item, "name") or table_type.get_default_name(index)))
                for index, item in enumerate(items)
            }
            initial_value["name"] = next(
                name
                for index in count(len(items))
                if (name := table_type.get_default_name(index)) not in used_names
            )
        return {"kind": "list", "children": children, "itemCount": len(items), "initialValue": initial_value}

    def _build_table_node(
        self, path: KeyPath, table_type: type[Table], is_optional: bool, raw_value: Any, value: Any
    ) -> FormNode:
        is_disabled = is_optional and str(raw_value).lower() == "false"
        children = [] if is_disabled else list(self._build_child_nodes(path, table_type, raw_value, value))
        node: FormNode = {"children": children} | ({"isEnabled": not is_disabled} if is_optional else {})
        if issubclass(table_type, PartTable):
            children[:] = [child for child in children if child["path"][-1] not in ("part", "name")]
            primary_keys = table_type.primary_keys
            children.sort(key=lambda child: (*primary_keys, child["path"][-1]).index(child["path"][-1]))
            for child in children if len(children) > _MAX_UNCOLLAPSED_KEYS else ():
                name = child["path"][-1]
                is_primary = name in primary_keys and name not in table_type.advanced_keys
                child["isAdvanced"] = (
                    not is_primary
                    and name not in raw_value
                    and not table_type.get_fields()[name].is_required()
                )
            node |= {
                "kind": "part",
                "name": path[-1],
                "partKind": raw_value["part"],
                "help": (table_type.__doc__ or "").strip(),
            }
        if issubclass(table_type, DynamicTable):
            children.sort(key=lambda child: child["kind"] != "part")
        return node

    def _build_required_values(self, table_type: type[Table]) -> Tree:
        """Return an initial value for each required key of `table_type`."""
        values: Tree = {}
        for name, field_info in table_type.get_fields().items():
            field_type = get_field_type(field_info)
            if field_info.is_required():
                values[name] = (
                    {"deg": 30, "N/m": 20}.get(field_type.unit, 1)
                    if isinstance(field_type, NumberField)
                    else 0
                )
        return values

    def _list_compatible_parts(self, reference: PartReferenceField, excluded_name: object) -> list[str]:
        kinds = getattr(self.system and self.system.parameters, "kinds", {})
        return [
            name
            for name, part_table in self.tree.get("physics", {}).items()
            if (kind := normalize_name(str(get_raw_value(part_table, "part")))) in kinds
            and name != excluded_name
            and {kind, *kinds[kind].roles} & {*reference.kinds}
        ]

    def _build_child_nodes(
        self, path: KeyPath, table_type: type[Table], raw_value: Any, values: Any
    ) -> Iterator[FormNode]:
        raw_value = raw_value if isinstance(raw_value, dict) else {}
        for name, field_info in table_type.get_fields(raw_value).items():
            if not (
                self.system
                and path == ["show"]
                and name in find_unsupported_keys(get_system_defaults(self.system))
            ):
                value = values.get_value(name) if isinstance(values, Table) else get_raw_value(values, name)
                yield self.build_node([*path, name], field_info, raw_value.get(name), value)

    def _build_input_node(self, path: KeyPath, field_type: object, raw_value: Any, value: Any) -> FormNode:
        match field_type:
            case Vector2DField():
                return {"kind": "vector", "unit": field_type.unit}
            case IntervalField():
                return {
                    "kind": "text",
                    "unit": field_type.unit,
                    "defaultValue": "true" if value == math.inf else None,
                }
            case MomentField() | TriggerTimeField():
                return {"kind": "text", "completionMode": "moment"}
            case NumberField() | IntegerField():
                unit = field_type.unit if isinstance(field_type, NumberField) else ""
                return {
                    "kind": "number",
                    "unit": unit,
                    "slider": build_slider(field_type, raw_value, value, unit),
                    "completionMode": "formula",
                    "keywords": getattr(field_type, "words", ()),
                    "mayBeUnknown": "physics" in path and isinstance(field_type, NumberField),
                }
            case LookField() if isinstance(raw_value, str) and raw_value not in field_type.names:
                return {"kind": "choice", "choices": [raw_value, *field_type.names]}  # an image or a synonym
            case ChoiceField():
                return {"kind": "choice", "choices": field_type.names}
            case ChoiceLettersField():
                choices = get_value_at(self.tree, [*path[:-1], "choices"])
                choice_count = len(choices) if isinstance(choices, list) else 0
                return {"kind": "letters", "choices": list(ascii_uppercase[:choice_count])}
            case BooleanField():
                return {"kind": "switch"}
            case PartReferenceField() | ListField(item_type=PartReferenceField()):
                reference = field_type if isinstance(field_type, PartReferenceField) else field_type.item_type
                assert isinstance(reference, PartReferenceField)
                # Include the file's names, so that a reference to a removed part stays visible.
                referenced_names = [
                    normalize_name(str(name))
                    for name in (raw_value if isinstance(raw_value, list) else [raw_value])
                    if name
                ]
                choices = dict.fromkeys(
                    [
                        *self._list_compatible_parts(reference, path[-2]),
                        *reference.built_in_names,
                        *referenced_names,
                    ]
                )
                return {"kind": "choice" if field_type is reference else "choices", "choices": list(choices)}
            case ListField(item_type=ChoiceField() as item):
                names = (
                    list_supported_names(self.system).get(str(path[-1]), item.names)
                    if self.system
                    else item.names
                )
                return {
                    "kind": "set",
                    "choices": list(dict.fromkeys([*names, *_list_qualified_names(raw_value)])),
                }
            case ListField(item_type=BodyNameField()):
                return {"kind": "bodies"}
            case ListField(item_type=FormulaField()):
                return {"kind": "strings", "completionMode": "formula"}
            case ListField(item_type=Vector2DField()):
                return {"kind": "points"}
            case ListField():
                return {"kind": "strings"}
            case LabelField() | PlainTextField():
                return {"kind": "label", "completionMode": "label" * isinstance(field_type, LabelField)}
            case FormulaField():
                return {"kind": "text", "completionMode": "moment" if path[-1] == "until" else "formula"}
        return {"kind": "text"}


def _list_qualified_names(raw_value: Any) -> list[str]:
    """Return the names in `raw_value` that are qualified with a body, such as stick.spin."""
    return (
        [normalize_name(name) for name in raw_value if isinstance(name, str) and "." in name]
        if isinstance(raw_value, list)
        else []
    )
