"""The base class of input tables: the source for validation, the reference, the JSON Schema and the form."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from keyword import iskeyword
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.schema.field_types import FieldType, ListField

# Sentinel default of a number that the table's validator computes from the other keys.
COMPUTED_DEFAULT = math.nan
_FIELD_CACHE_SIZE = 4096


class Table(BaseModel):
    """A table of a clip file."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def get_fields(cls, raw_table: object = None) -> dict[str, FieldInfo]:
        """Return the fields by file key. A dynamic table adds the parts that `raw_table` declares."""
        return cls._index_declared_fields().copy()

    @classmethod
    @lru_cache(maxsize=512)
    def _index_declared_fields(cls) -> dict[str, FieldInfo]:
        return {field_info.alias or name: field_info for name, field_info in cls.model_fields.items()}

    @classmethod
    def normalize_input(cls, raw_table: Mapping[str, Any]) -> dict[str, Any]:
        """Return a copy of `raw_table` with canonical key spellings and tuples as lists, recursively."""
        normalized = dict(raw_table)
        fields = cls.get_fields(raw_table)
        for name, value in normalized.items():
            if isinstance(value, Mapping | list | tuple) and name in fields:
                with prefix_error_keys(name):
                    normalized[name] = _normalize_value(value, fields[name])
        return normalized

    @classmethod
    def get_implied_values(cls, raw_table: object) -> dict[str, float]:
        """Return the values that `raw_table` implies for omitted keys, for example through a preset."""
        return {}

    @staticmethod
    def get_default_name(index: int) -> str:
        """Return the name of the unnamed list item at `index`, or "" if there is no default."""
        return ""

    def get_value(self, key: str) -> Any:
        return getattr(self, self._get_attribute_name(key))

    def is_field_set(self, key: str) -> bool:
        return self._get_attribute_name(key) in self.model_fields_set

    def _get_attribute_name(self, key: str) -> str:
        """Return the attribute for `key`. A Python keyword, such as `from`, has a trailing underscore."""
        return f"{key}_" if iskeyword(key) else key

    def with_defaults(self, **defaults: object) -> Self:
        """Return a copy with `defaults` applied to the keys that the input did not set."""
        copy = self.model_copy()
        copy._set_fields(**{key: value for key, value in defaults.items() if not self.is_field_set(key)})
        return copy

    def with_duration(self, duration: float) -> Self:
        """Return a copy with `duration` (s) replaced. A terminal event can still end the run earlier."""
        copy = self.model_copy()
        copy._set_fields(duration=duration)
        return copy

    def _set_fields(self, **values: object) -> None:
        """Set fields of this frozen table. Use it only in a validator or on a new copy."""
        self.__dict__.update(values)


def _normalize_value(raw_value: Any, field_info: FieldInfo) -> Any:
    if isinstance(raw_value, list | tuple):
        items = list(raw_value)
        for index, item in enumerate(items):
            with prefix_error_keys(f"[{index + 1}]"):
                items[index] = list(item) if isinstance(item, tuple) else _normalize_item(item, field_info)
        return items
    item = _normalize_item(raw_value, field_info)
    return (
        [item]
        if get_subtable_type(field_info) and isinstance(get_field_type(field_info), ListField)
        else item
    )


def _normalize_item(raw_value: Any, field_info: FieldInfo) -> Any:
    subtable_type = get_subtable_type(field_info)
    return (
        subtable_type.normalize_input(raw_value)
        if subtable_type and isinstance(raw_value, Mapping)
        else raw_value
    )


@lru_cache(maxsize=_FIELD_CACHE_SIZE)
def get_subtable_type(field_info: FieldInfo) -> type[Table] | None:
    """Return the Table class of a field that is a table, an optional table or a list of tables, or None."""
    annotations = get_args(field_info.annotation) or (field_info.annotation,)
    return next(
        (
            annotation
            for annotation in annotations
            if isinstance(annotation, type) and issubclass(annotation, Table)
        ),
        None,
    )


def iter_fields(table_type: type[Table], raw_table: object = None) -> Iterator[tuple[str, FieldInfo]]:
    """Yield (dotted path, field) for every key of `table_type`, recursively, including the subtables."""
    for name, field_info in table_type.get_fields(raw_table).items():
        yield name, field_info
        if subtable_type := get_subtable_type(field_info):
            yield from (
                (f"{name}.{path}", nested_info)
                for path, nested_info in iter_fields(subtable_type, get_raw_value(raw_table, name))
            )


def get_raw_value(tree: object, key: str) -> Any:
    """Return `tree[key]`, or None if `tree` is not a mapping or lacks `key`."""
    return tree.get(key) if isinstance(tree, Mapping) else None


def get_default_value(field_info: FieldInfo) -> object:
    """Return the field's default, or None if it has none or the default depends on other keys."""
    default = None if field_info.is_required() or field_info.default_factory else field_info.default
    components = default if isinstance(default, tuple) else [default]
    return (
        None
        if any(isinstance(component, float) and math.isnan(component) for component in components)
        else default
    )


@lru_cache(maxsize=_FIELD_CACHE_SIZE)
def get_field_type(field_info: FieldInfo) -> FieldType | None:
    return next((item for item in field_info.metadata if isinstance(item, FieldType)), None)


def get_description(field_info: FieldInfo) -> str:
    """Return the user-facing description of a field. A plain subtable has it in `Field(description=...)`."""
    field_type = get_field_type(field_info)
    return field_type.description if field_type else field_info.description or ""
