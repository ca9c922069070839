"""Key paths, and the flattening of nested tables into entries."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from mechanim_physics.schema.field_types import FieldType, ListField, NumberField, normalize_name
from mechanim_physics.schema.tables import Table, get_field_type, get_raw_value, get_subtable_type

KeyPath = Sequence[str | int]


def format_key_path(path: KeyPath) -> str:
    """Format `path` for a message, as in `balls[1].mass`. List indices are shown one-based."""
    segments = (f"[{segment + 1}]" if isinstance(segment, int) else f".{segment[:60]}" for segment in path)
    return "".join(segments).removeprefix(".")


def flatten_values(path: KeyPath, raw_value: Any) -> list[tuple[KeyPath, Any]]:
    """Return (path, value) for each scalar in `raw_value`, which is a scalar or a nested list at `path`."""
    if not isinstance(raw_value, list):
        return [(path, raw_value)]
    return [leaf for index, item in enumerate(raw_value) for leaf in flatten_values((*path, index), item)]


def set_value_at_path(tree: Any, path: KeyPath, value: object) -> None:
    """Set `value` at `path` in `tree`. An index is skipped where a single table replaces a list."""
    for segment in path[:-1]:
        tree = tree if isinstance(segment, int) and isinstance(tree, dict) else tree[segment]
    tree[path[-1]] = value


class FieldEntry(NamedTuple):
    """One key of a table, with its path, its definition, and its parsed and raw values."""

    path: tuple[str | int, ...]
    field_info: FieldInfo
    value: Any  # None inside a disabled table
    raw_value: Any  # None if the file omits the key

    @property
    def field_type(self) -> FieldType | None:
        """The key's field type, or the item type if the key is a list."""
        field_type = get_field_type(self.field_info)
        return field_type.item_type if isinstance(field_type, ListField) else field_type

    @property
    def unit(self) -> str:
        return self.field_type.unit if isinstance(self.field_type, NumberField) else ""

    @property
    def is_table(self) -> bool:
        return get_subtable_type(self.field_info) is not None

    @property
    def is_list(self) -> bool:
        return isinstance(get_field_type(self.field_info), ListField)


def collect_entries(table: Table, raw_table: object = None) -> dict[str, FieldEntry]:
    """Return every key of `table`, recursively, by dotted name. A list item uses its name: `truck.mass`."""
    return _index_entries_by_name(_iter_entries(type(table), table, raw_table, "", ()))


def collect_raw_entries(table_type: type[Table], raw_table: object) -> dict[str, FieldEntry]:
    """Return entries like `collect_entries` for the unvalidated `raw_table`. Each `value` is None."""
    return _index_entries_by_name(_iter_entries(table_type, None, raw_table, "", ()))


def _index_entries_by_name(entries: Iterator[tuple[str, FieldEntry]]) -> dict[str, FieldEntry]:
    entries_by_name: dict[str, FieldEntry] = {}
    for name, entry in entries:
        # Validation rejects a duplicate name later. Until then, its entries are indexed by path.
        entries_by_name[name if name not in entries_by_name else format_key_path(entry.path)] = entry
    return entries_by_name


def _iter_entries(
    table_type: type[Table],
    table: Table | None,
    raw_table: object,
    prefix: str,
    parent_path: tuple[str | int, ...],
) -> Iterator[tuple[str, FieldEntry]]:
    list_entries = []  # yielded last, so that an item's name cannot shadow a key
    for name, field_info in table_type.get_fields(raw_table).items():
        entry = FieldEntry(
            (*parent_path, name), field_info, table and table.get_value(name), get_raw_value(raw_table, name)
        )
        yield prefix + name, entry
        if (subtable_type := get_subtable_type(field_info)) and isinstance(
            get_field_type(field_info), ListField
        ):
            list_entries.append((subtable_type, entry))
        elif subtable_type:
            yield from _iter_entries(
                subtable_type, entry.value, entry.raw_value, f"{prefix}{name}.", entry.path
            )
    for subtable_type, entry in list_entries:
        raw_items = (
            entry.raw_value
            if isinstance(entry.raw_value, list | tuple)
            else [entry.raw_value] * bool(entry.raw_value)
        )
        for index, (item, raw_item) in enumerate(zip_longest(entry.value or (), raw_items)):
            name = (
                getattr(item, "name", "")
                or get_raw_value(raw_item, "name")
                or subtable_type.get_default_name(index)
            )
            name = normalize_name(str(name)) or f"{prefix}{entry.path[-1]}_{index + 1}"
            yield from _iter_entries(subtable_type, item, raw_item, f"{name}.", (*entry.path, index))
