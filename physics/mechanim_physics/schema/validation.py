"""Table validation, with pydantic's errors converted to diagnostics."""

from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mechanim_physics.errors import Diagnostic, DiagnosticCode, InputError, quote_value
from mechanim_physics.schema.field_types import ChoiceField
from mechanim_physics.schema.key_paths import format_key_path
from mechanim_physics.schema.tables import Table, get_field_type, iter_fields

_MAX_DIAGNOSTICS = 6
# Textbook terms and their candidate keys, for the cases that fuzzy matching cannot find.
_KEY_SYNONYMS = {
    **dict.fromkeys(("kinetic_friction", "sliding_friction", "mu", "mu_k"), ("friction",)),
    **dict.fromkeys(("k", "spring_constant"), ("stiffness",)),
    **dict.fromkeys(("magnitude", "force"), ("size", "pull")),
    "mu_s": ("static_friction",),
    "angle": ("direction", "swing"),
    "g": ("gravity",),
    "moment_of_inertia": ("inertia",),
    **dict.fromkeys(("omega", "angular_velocity", "angular_speed"), ("spin",)),
}


def validate_table[AnyTable: Table](table_type: type[AnyTable], data: Mapping[str, object]) -> AnyTable:
    """Return `data` parsed as `table_type`. Raise InputError with the first few validation errors."""
    try:
        return table_type.model_validate(data)
    except ValidationError as error:
        details = error.errors()[:_MAX_DIAGNOSTICS]
        raise InputError(
            *(diagnostic for detail in details for diagnostic in _convert_to_diagnostics(detail, table_type))
        ) from None


def _convert_to_diagnostics(detail: ErrorDetails, table_type: type[Table]) -> tuple[Diagnostic, ...]:
    key = format_key_path(detail["loc"])
    if isinstance(cause := detail.get("ctx", {}).get("error"), InputError):
        return cause.with_key_prefix(key).diagnostics
    fields = dict(iter_fields(table_type))
    path = format_key_path([segment for segment in detail["loc"] if isinstance(segment, str)])
    if detail["type"] == "extra_forbidden":
        return (Diagnostic(key, describe_unknown_key(path, list(fields)), DiagnosticCode.UNKNOWN_KEY),)
    if detail["type"] == "missing":
        return (Diagnostic(key, "this is missing."),)
    if detail["type"] != "model_type":
        return (Diagnostic(key, f"{detail['msg']}, not {quote_value(detail['input'])}."),)
    names = _list_table_keys(path, list(fields))
    value = detail["input"]
    hint = f"Its keys: {', '.join(names)}."
    for name in names:
        if isinstance(choice := get_field_type(fields[f"{path}.{name}"]), ChoiceField):
            with suppress(InputError):
                choice_text = quote_value(choice.parse_value(value))
                hint = f"Did you mean {path.rpartition('.')[2]}.{name} = {choice_text}?"
    return (Diagnostic(key, f"this must be a table, not {quote_value(value)}. {hint}"),)


def _list_table_keys(table_path: str, paths: list[str]) -> list[str]:
    return [path.rpartition(".")[2] for path in paths if path.rpartition(".")[0] == table_path]


def describe_unknown_key(key: str, paths: list[str]) -> str:
    """Return the error message for the unknown dotted `key`, with suggestions from the valid `paths`."""
    table, _, name = key.rpartition(".")
    siblings = _list_table_keys(table, paths)
    if synonym := next(
        (candidate for candidate in _KEY_SYNONYMS.get(name, ()) if candidate in siblings), None
    ):
        return f"there is no such key. Did you mean {synonym}?"
    # Both `puck_mass` and `mass` are likely mistakes for `puck.mass`.
    matching_paths = [path for path in paths if f".{path}".replace(".", "_").endswith(f"_{name}")]
    if not matching_paths:
        if close_matches := get_close_matches(name, siblings, n=1, cutoff=0.7):
            return f"there is no such key. Did you mean {close_matches[0]}?"
        matching_paths = [
            path for path in paths if get_close_matches(name, [path.rpartition(".")[2]], cutoff=0.8)
        ]
    suggestion = (
        f" Did you mean {' or '.join(map(_format_key_location, matching_paths))}?" if matching_paths else ""
    )
    return f"there is no such key here.{suggestion} The keys here: {', '.join(siblings)}."


def _format_key_location(path: str) -> str:
    table, _, name = path.rpartition(".")
    return f"{name} under [{table}]" if table else f"{name} at the top level, before any [table]"
