"""DynamicTable, with a minimal set of part kinds."""

from typing import Annotated, ClassVar

import jsonschema
import pytest

from mechanim.clip.json_schema import build_clip_schema
from mechanim.clip.system_defaults import _load_system_defaults
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.form import build_clip_form
from mechanim_physics import InputError, System, system_registry
from mechanim_physics.schema.dynamic_tables import DynamicTable, PartReferenceField, PartTable
from mechanim_physics.schema.field_types import ListField
from mechanim_physics.schema.key_paths import collect_entries
from mechanim_physics.schema.physical_fields import make_mass_field
from mechanim_physics.schema.validation import validate_table


class Bead(PartTable):
    mass: Annotated[float, make_mass_field("the bead")] = 1.0


class Thread(PartTable):
    through: Annotated[
        tuple[str, ...], ListField("", PartReferenceField("", "goes through", ("bead",), ("ring",)))
    ] = ()


class Necklace(DynamicTable):
    kinds: ClassVar = {"bead": Bead, "thread": Thread}
    max_part_count: ClassVar = 3
    clasp: Annotated[float, make_mass_field("the clasp")] = 1.0


RAW_TABLE = parse_tree("""
copy = {part = "Bead", mass = "2 g"}
silk = {part = "thread", through = ["Copy", "ring"]}
""")


def test_each_part_is_parsed_with_the_fields_of_its_kind():
    entries = collect_entries(validate_table(Necklace, RAW_TABLE), RAW_TABLE)
    assert (entries["copy.mass"].value, entries["copy.mass"].raw_value) == (0.002, "2 g")
    assert entries["silk.through"].value == ("copy", "ring")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clasps = 2", "clasps: .*Did you mean clasp"),
        ("a = {mass = 2}", "a.part: this is missing.*bead, thread"),
        ("a = {part = 'beed'}", "a.part: .*Did you mean bead"),
        ("a = {part = 'bead', mas = 2}", "a.mas: .*Did you mean mass"),
        ("a = {part = 'thread', through = 'silk'}", "a.through: a goes through silk, which is not a bead"),
        ("a = {part = 'thread', through = 'cpy'}", "a.through: .*no such part. Did you mean copy"),
        ("a.part = 'bead'\nb.part = 'bead'", "4 parts, and the limit is 3"),
    ],
)
def test_validation_errors_name_the_part(text, message):
    with pytest.raises(InputError, match=message):
        validate_table(Necklace, RAW_TABLE | parse_tree(text))


def test_json_schema_and_form_include_dynamic_parts(monkeypatch):
    system = System("necklace", Necklace, {}, None, None)
    monkeypatch.setattr(system_registry, "_custom_systems", {"necklace": system})
    monkeypatch.setitem(_load_system_defaults(), "necklace", _load_system_defaults()["own_system"])
    tree = {"system": "necklace", "physics": {"pearl": {"part": "bead", "mass": 2}}, "labels": {"pearl": "A"}}
    validator = jsonschema.Draft7Validator(build_clip_schema(system))
    assert validator.is_valid(tree)
    assert not validator.is_valid(tree | {"physics": {"pearl": {"part": "thread", "mass": 2}}})
    form = str(build_clip_form(tree, None))
    assert "'physics.pearl.mass'" in form and "'labels.pearl'" in form
