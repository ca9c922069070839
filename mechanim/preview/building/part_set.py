"""Queries on the parts of an unvalidated clip."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from mechanim.clip.loader import resolve_system
from mechanim.clip.toml_reader import Tree
from mechanim_physics.schema.dynamic_tables import PartReferenceField, PartTable
from mechanim_physics.schema.field_types import ListField, normalize_name
from mechanim_physics.schema.tables import get_field_type, get_raw_value

PartKey = tuple[str, str]  # a part's name, and one of its keys


class Reference(NamedTuple):
    """A key whose value names other parts."""

    field_type: PartReferenceField
    is_list: bool
    is_required: bool

    @property
    def required_count(self) -> int:
        return 0 if not self.is_required else 2 if self.is_list else 1


@dataclass(frozen=True)
class PartSet:
    kinds: Mapping[str, type[PartTable]]  # empty if the system has no parts
    parts: dict[str, Tree]  # the raw tables of known kinds, by name

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        kinds = getattr(resolve_system(tree).parameters, "kinds", {})
        physics = tree.get("physics")
        tables = physics if isinstance(physics, dict) else {}
        return cls(kinds, {name: part for name, part in tables.items() if _get_raw_kind(part) in kinds})

    def get_kind(self, name: str) -> str:
        """Return the kind of the part `name`, or "" if there is no such part."""
        return _get_raw_kind(self.parts.get(name))

    def list_names(self, *kinds: str) -> list[str]:
        """Return the names of the parts whose kind or role is in `kinds`, in file order."""
        return [
            name
            for name in self.parts
            if {self.get_kind(name), *self.kinds[self.get_kind(name)].roles} & {*kinds}
        ]

    def get_references(self, name: str) -> dict[str, Reference]:
        references = {}
        for key, field_info in self.kinds[self.get_kind(name)].get_fields().items():
            field_type = get_field_type(field_info)
            item_type = field_type.item_type if isinstance(field_type, ListField) else field_type
            if isinstance(item_type, PartReferenceField):
                references[key] = Reference(item_type, item_type is not field_type, field_info.is_required())
        return references

    def list_targets(self, name: str, key: str) -> list[str]:
        """Return the normalized names in the reference `key` of the part `name`."""
        value = self.parts[name].get(key)
        return [normalize_name(str(item)) for item in (value if isinstance(value, list) else [value]) if item]

    def list_candidates(self, name: str, reference: Reference) -> list[str]:
        """Return the other parts that `reference` accepts. An auxiliary body must be accepted by kind."""
        return [
            other
            for other in self.list_names(*reference.field_type.kinds)
            if other != name
            and (
                self.get_kind(other) in reference.field_type.kinds
                or (
                    ("body" in (other_type := self.kinds[self.get_kind(other)]).roles)
                    and not other_type.is_auxiliary
                )
            )
        ]


def _get_raw_kind(part: object) -> str:
    return normalize_name(str(get_raw_value(part, "part") or ""))
