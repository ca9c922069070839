"""The `new` command: a clip file created from an example or from a custom system's parameters."""

from pathlib import Path

from mechanim.clip.examples import find_example, list_example_clips, list_example_lectures
from mechanim.clip.json_schema import write_schema_file
from mechanim.clip.toml_reader import parse_tree, read_text
from mechanim_physics import InputError, System, find_system, system_names
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.tables import get_field_type


def create_clip_file(name: str, file: Path | None) -> Path:
    """Write a clip file for the example or custom system `name`, and return its path.

    The first line references a JSON schema, which is written to a hidden directory beside `file`.
    """
    name = normalize_name(name).removesuffix(".toml")
    is_custom_system = name in system_names() and find_system(name).is_custom
    text = (
        _generate_clip_template(find_system(name))
        if is_custom_system
        else read_text(find_example(name, list_example_clips() | list_example_lectures()))
    )
    file = file or Path(f"{name}.toml")
    if file.exists() or file.is_symlink():
        raise InputError.at("", f"{file} exists already, and is unchanged. Give another name.")
    schema_directive = write_schema_file(file, parse_tree(text).get("system"))
    with file.open("x", encoding="utf-8") as stream:
        stream.write(schema_directive + text)
    return file


def _generate_clip_template(system: System) -> str:
    """Return TOML that sets each numeric parameter of `system` to its default, with a comment."""
    lines = [f'system = "{system.name}"', "", "[physics]"]
    for name, field_info in system.parameters.model_fields.items():
        if isinstance(field_type := get_field_type(field_info), NumberField):
            comment = " ".join(f"{field_type.description} It goes {field_type.allowed_values_text}.".split())
            value = (
                f"{field_info.default:.15g}"
                if field_type.is_unit_optional
                else f'"{field_info.default:.15g} {field_type.unit}"'
            )
            lines.append(f"{f'{name} = {value}':<23} # {comment}")
    return "\n".join([*lines, ""])
