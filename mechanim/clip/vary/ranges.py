"""Resolution of the entries of `[vary]` against a problem's givens and keys."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mechanim.clip.vary.table import VARY_FIELD
from mechanim.clip.vary.values import UnitContext, is_implicit_unit, parse_values
from mechanim_physics.errors import InputError, format_suggestion, prefix_error_keys, quote_value
from mechanim_physics.expressions.dimensions import parse_unit_dimension
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.schema.field_types import IntegerField, NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, KeyPath, collect_entries, format_key_path
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.problem_fields import normalize_symbol
from mechanim_physics.schema.units.conversion import has_same_dimension, parse_numeral_unit


class ValueRange(NamedTuple):
    """The values of one varied given or key."""

    path: KeyPath  # in the clip tree, such as ("given", "m") or ("physics", "crate", "mass")
    values: Sequence[str]  # such as "2.5 kg"; it may be too long to iterate over


def read_ranges(raw_table: object, problem: Problem) -> dict[str, ValueRange]:
    """Return the ranges of the `[vary]` table `raw_table`, by the name that a placeholder would use."""
    ranges = {}
    with prefix_error_keys("vary"):
        for raw_name, raw_range in VARY_FIELD.parse_value(raw_table).items():
            with prefix_error_keys(raw_name):
                if raw_name in problem.given:
                    name, value_range = raw_name, _read_given_range(raw_name, raw_range, problem)
                else:
                    name, entry = _find_entry(raw_name, problem)
                    value_range = _read_key_range(name, raw_range, entry)
                if name in ranges:
                    raise InputError.at("", "this is set twice, in two spellings. Keep one.")
                ranges[name] = value_range
    return ranges


def _find_entry(raw_name: str, problem: Problem) -> tuple[str, FieldEntry]:
    entries = {name: entry for name, entry in problem.symbol_table.entries.items() if not entry.is_table}
    for name, entry in entries.items():
        if normalize_name(raw_name) in (name, format_key_path(entry.path)):
            return name, entry
    set_keys = [name for name, entry in entries.items() if _is_numeric(entry) and entry.raw_value is not None]
    hint = format_suggestion(raw_name, [*problem.given, *set_keys] or entries)
    raise InputError.at("", f"{quote_value(raw_name)} is not a given or a key of [physics]. {hint}")


def _is_numeric(entry: FieldEntry) -> bool:
    return isinstance(entry.field_type, NumberField | IntegerField)


def _read_given_range(name: str, raw_range: object, problem: Problem) -> ValueRange:
    raw_value = problem.given[name]
    _check_literal(name, raw_value)
    _check_given_is_connected(name, problem)
    unit = parse_numeral(str(raw_value)).unit
    values = parse_values(raw_range, _build_unit_context(raw_value, unit, ""))
    for value in _select_representatives(values):
        try:
            numeral = parse_numeral(value)
            if unit:
                parse_numeral_unit(numeral, unit)
            elif numeral.unit:  # only the formulas that use a bare given determine its dimension
                problem.with_values(problem.physics, problem.given | {name: value})
        except InputError as error:
            message = f"{quote_value(value)} cannot replace {name} = {quote_value(raw_value)}: {error}"
            raise InputError.at("", message) from None
    return ValueRange(("given", name), values)


def _check_given_is_connected(name: str, problem: Problem) -> None:
    """Raise InputError if the physics has a typed copy of the given `name`, and does not use that given."""
    entries = collect_entries(problem.initial_parameters, problem.physics)
    raw_values = [*(entry.raw_value for entry in entries.values()), *problem.given.values()]
    formulas = " ".join(str(raw_value) for raw_value in raw_values if has_unknown_or_formula(raw_value))
    if name in re.findall(r"[^\W\d]\w*", normalize_symbol(formulas)):
        return
    formula = problem.parse_formula(name)
    for key, entry in entries.items():
        if (
            isinstance(entry.value, float)
            and isinstance(formula.expression, float)
            and entry.raw_value is not None
            and key != "duration"
            and not has_unknown_or_formula(entry.raw_value)
            and has_same_dimension(entry.unit, formula.unit)
            and math.isclose(entry.value * parse_unit_dimension(entry.unit)[0], formula.expression)
        ):
            raise InputError.at(
                "", f'{key} has this value as a number, and would not follow. Write it as "= {name}".'
            )


def _read_key_range(name: str, raw_range: object, entry: FieldEntry) -> ValueRange:
    if not (entry.field_type and _is_numeric(entry)) or isinstance(entry.raw_value, list):
        raise InputError.at("", f"{name} is not a single number. Write it with a given, and vary that.")
    _check_literal(name, entry.raw_value)
    values = parse_values(raw_range, _build_unit_context(entry.raw_value, "", entry.unit))
    for value in _select_representatives(values):
        entry.field_type.parse_value(value)
    return ValueRange(("physics", *entry.path), values)


def _build_unit_context(raw_value: Any, default_unit: str, field_unit: str) -> UnitContext:
    """Return the context of a range for `raw_value`, which is in `field_unit` if it has no unit.

    It omits `default_unit` if a bare number could be either in SI or in the unit of `raw_value`.
    """
    try:
        raw_unit = parse_numeral(str(raw_value)).unit
    except InputError:  # an omitted key, or a word such as "top"
        raw_unit = ""
    return UnitContext(default_unit if is_implicit_unit(raw_unit) else None, raw_unit or field_unit)


def _select_representatives(values: Sequence[str]) -> Sequence[str]:
    """Return every value of a list, or the two ends of a range."""
    return values if isinstance(values, tuple) else (values[0], values[-1])


def _check_literal(name: str, raw_value: object) -> None:
    if is_unknown(raw_value):
        raise InputError.at("", f"{name} is an unknown, which each version solves for. Vary another value.")
    if has_unknown_or_formula(raw_value):
        raise InputError.at("", f"{name} is the formula {quote_value(raw_value)}. Vary a given that it uses.")
