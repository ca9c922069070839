"""JSON Schemas of clip and lecture files, for key completion and unit hints in editors."""

import inspect
import json
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo

from mechanim.clip.claim_fields import ConditionListField, VoteChoiceListField
from mechanim.clip.examples import list_example_clips
from mechanim.clip.lecture import USE_DESCRIPTION, LectureFile
from mechanim.clip.loader import VARIANT_TABLES
from mechanim.clip.schema import (
    VARIANT_LABEL_DESCRIPTION,
    ClipFile,
    DeriveField,
    GraphField,
    GraphTable,
    IntervalField,
    NarrationField,
    QuantityNameField,
    build_file_model,
)
from mechanim.clip.static_slide import StaticSlideTable
from mechanim.clip.vary.table import VaryField
from mechanim.runtime.files import replace_atomically
from mechanim_physics import System, find_system
from mechanim_physics.schema.body_styles import LookField
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import (
    BooleanField,
    ChoiceField,
    FieldType,
    IntegerField,
    ListField,
    NumberField,
    Vector2DField,
)
from mechanim_physics.schema.problem_fields import FormulaTableField
from mechanim_physics.schema.tables import (
    Table,
    get_default_value,
    get_description,
    get_field_type,
    get_subtable_type,
)

JsonSchema = dict[str, Any]
_SCHEMA_DIALECT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_TEXT_SCHEMA: JsonSchema = {"type": ["string", "number"]}


def write_schema_file(file: Path, system_name: object) -> str:
    """Write the schema for `file` beside it, and return the `#:schema` line that references it.

    With no `system_name`, the schema is a lecture's.
    """
    system = find_system(system_name) if system_name else None
    relative_path = f"./.mechanim/{system.name if system else 'lecture'}.schema.json"
    with replace_atomically(file.parent / relative_path) as temporary_path:
        temporary_path.write_text(
            json.dumps(build_clip_schema(system) if system else build_lecture_schema(), indent=1)
        )
    return f"#:schema {relative_path}\n"


def build_clip_schema(system: System) -> JsonSchema:
    schema = _build_table_schema(build_file_model(system))
    properties = schema["properties"]
    properties["labels"]["patternProperties"] = {"_mark$": _TEXT_SCHEMA}  # the marks depend on the run
    if issubclass(system.parameters, DynamicTable):  # every part adds label keys
        properties["labels"]["additionalProperties"] = _TEXT_SCHEMA
    label = _TEXT_SCHEMA | {"description": VARIANT_LABEL_DESCRIPTION}
    variant = _build_object_schema({"label": label} | {key: properties[key] for key in VARIANT_TABLES})
    properties |= {
        "system": properties["system"] | {"const": system.name},
        "compare": properties["compare"] | {"type": "array", "items": variant | {"required": ["label"]}},
    }
    return _SCHEMA_DIALECT | schema


def build_lecture_schema() -> JsonSchema:
    schema = _build_table_schema(LectureFile)
    use = {
        "description": USE_DESCRIPTION,
        "anyOf": [{"enum": list(list_example_clips())}, _TEXT_SCHEMA],
    }
    entry = _build_table_schema(ClipFile)["properties"] | {"use": use}
    entry |= {
        key: {"type": "object", "description": entry[key]["description"]} for key in ("physics", "labels")
    }
    entry = _build_table_schema(StaticSlideTable)["properties"] | entry
    schema["properties"]["clips"] = {
        "type": "array",
        "items": _build_object_schema(entry),
        "description": get_description(LectureFile.get_fields()["clips"]),
    }
    return _SCHEMA_DIALECT | schema


def _build_object_schema(properties: JsonSchema) -> JsonSchema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _build_table_schema(table: type[Table]) -> JsonSchema:
    schema = _build_object_schema(
        {name: _build_field_schema(field_info) for name, field_info in table.get_fields().items()}
    )
    if issubclass(table, DynamicTable):
        schema["additionalProperties"] = {
            "anyOf": [_build_part_schema(*kind) for kind in table.kinds.items()]
        }
    return schema


def _build_part_schema(name: str, part_type: type[Table]) -> JsonSchema:
    schema = _build_table_schema(part_type)
    schema["properties"]["part"] = {"const": name, "description": inspect.cleandoc(part_type.__doc__ or "")}
    return schema | {"required": ["part"]}


def _build_field_schema(field_info: FieldInfo) -> JsonSchema:
    field_type = get_field_type(field_info)
    subtable_type = get_subtable_type(field_info)
    schema = (
        _build_table_schema(subtable_type)
        if subtable_type
        else _build_value_schema(field_type)
        if field_type
        else {}
    )
    if isinstance(field_type, VoteChoiceListField):
        schema = _build_list_schema({"anyOf": [_TEXT_SCHEMA, schema | {"required": ["text"]}]})
    elif subtable_type and isinstance(field_type, ListField):
        schema = _build_list_schema(schema)
    elif subtable_type and type(None) in get_args(field_info.annotation):
        schema["type"] = ["object", "boolean"]
    if field_type:
        description = f"{field_type.description} Allowed values: {field_type.allowed_values_text}."
        schema = schema | {"description": description.strip()}
    elif field_info.description:
        schema = schema | {"description": field_info.description}
    return schema if (default := get_default_value(field_info)) is None else schema | {"default": default}


def _build_value_schema(field_type: FieldType) -> JsonSchema:
    match field_type:
        case NumberField() | IntegerField():  # a string allows a unit
            number: JsonSchema = {
                "type": ["number", "string"],
                "minimum": field_type.minimum,
                "maximum": field_type.maximum,
            }
            number["type"] += ["boolean"] if isinstance(field_type, IntervalField) else []
            if isinstance(field_type, NumberField) and field_type.is_list_allowed:
                return {"anyOf": [{"type": "array", "items": number}, number]}
            return (
                {"anyOf": [{"type": "array", "items": number, "maxItems": 3}, number, {"type": "object"}]}
                if isinstance(field_type, Vector2DField)
                else number
            )
        case GraphField():
            return {
                "anyOf": [{"enum": field_type.names}, {"type": "string"}, _build_table_schema(GraphTable)]
            }
        case QuantityNameField(is_extensible=True):
            return {"anyOf": [{"enum": field_type.names}, {"type": "string"}]}
        case QuantityNameField():
            return {
                "anyOf": [
                    {"enum": field_type.names},
                    {"type": "string", "pattern": f"[.]({'|'.join(field_type.names)})$"},
                ]
            }
        case LookField():
            image_schema = {"type": "string", "pattern": "[.]([sS][vV]|[pP][nN])[gG]$"}
            return {"anyOf": [{"enum": [*field_type.names, *field_type.aliases]}, image_schema]}
        case DeriveField():
            return {"enum": [False, True, *field_type.names]}
        case ChoiceField():
            return {"enum": [*field_type.names, *field_type.aliases]}
        case FormulaTableField():
            return {"type": "object", "additionalProperties": _TEXT_SCHEMA}
        case NarrationField():  # a dotted id without quotes is a nested table
            return {"type": "object", "additionalProperties": {"type": ["string", "number", "object"]}}
        case VaryField():
            return {
                "type": ["object", "boolean"],
                "additionalProperties": {"type": ["array", "object", "boolean"]},
            }
        case BooleanField():
            return {"type": "boolean"}
        case ConditionListField():
            return _build_list_schema({"type": ["string", "boolean"]})
        case ListField():
            return _build_list_schema(
                _build_value_schema(field_type.item_type) if field_type.item_type else {}
            )
    return {}


def _build_list_schema(item: JsonSchema) -> JsonSchema:
    return {"anyOf": [{"type": "array", "items": item}, item, {"const": False}]}
