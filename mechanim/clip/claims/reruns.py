"""Construction of a rerun's clip tree from assignments such as `m = 2 * m; air.model = none`."""

import math
import re
from contextlib import suppress
from copy import deepcopy
from typing import Any

from mechanim.clip.toml_reader import Tree
from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.expressions.dimensions import describe_dimension, parse_unit_dimension
from mechanim_physics.expressions.parser import NAME_PATTERN
from mechanim_physics.expressions.terms import Term
from mechanim_physics.expressions.tree import Expression, substitute_variables
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.problems.symbol_table import extract_formula_text
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.problems.variables import DefaultedParameterRef
from mechanim_physics.schema.field_types import IntegerField, NumberField, Vector2DField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, collect_entries, set_value_at_path
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.problem_fields import TriggerTimeField, normalize_symbol

_ASSIGNMENT_SEPARATOR = re.compile(rf";|(?:,| and )(?= ?{NAME_PATTERN} ?=)")
_COPIED_KEYS = ("system", "given", "moments", "find", "solution", "style")


def build_rerun_tree(assignments: str, tree: Tree, problem: Problem) -> Tree:
    """Return the physics tables of `tree` with `assignments` applied, each using the original values."""
    rerun_tree = deepcopy(
        {key: tree[key] for key in _COPIED_KEYS if key in tree} | {"physics": problem.physics}
    )
    for assignment in _ASSIGNMENT_SEPARATOR.split(extract_formula_text(assignments)):
        name, _, text = (part.strip() for part in assignment.partition("="))
        if not (name and text):
            raise InputError.at(
                "", f'{quote_value(assignment.strip())} is not a change. Write one as "m = 2 * m".'
            )
        if normalize_symbol(name) in problem.given:
            rerun_tree["given"][normalize_symbol(name)] = _compute_given_value(
                normalize_symbol(name), text, problem
            )
        elif (entry := problem.symbol_table.entries.get(normalize_name(name))) and not entry.is_table:
            table: Any = rerun_tree["physics"]
            for path_part in entry.path[:-1]:
                table = table[path_part] if isinstance(path_part, int) else table.setdefault(path_part, {})
                if not isinstance(table, dict | list):
                    raise InputError.at(
                        "", f"{name} cannot be changed, because {path_part} is {quote_value(table)}."
                    )
            set_value_at_path(
                rerun_tree["physics"], entry.path, _compute_key_value(name, entry, text, problem)
            )
        else:
            hint = format_suggestion(name, [*problem.given, *problem.symbol_table.entries])
            raise InputError.at("", f"{quote_value(name)} is not a given or a key of [physics]. {hint}")
    return rerun_tree


def _compute_given_value(name: str, text: str, problem: Problem) -> str:
    """Evaluate `text` as the new value of the given `name`, in its original unit (`lb` is ambiguous)."""
    raw_value = problem.given[name]
    _check_known_value(name, raw_value)
    unit = (
        problem.parse_formula(name).unit
        if has_unknown_or_formula(raw_value)
        else parse_numeral(str(raw_value)).unit
    )
    unit_scale, dimension = parse_unit_dimension(unit)
    if is_number(text) and not parse_numeral(text).unit and problem.parse_formula(name).unit == "rad":
        return f"{text} deg"
    value = problem.symbol_table.parse_with_dimension(
        text, (), Term.from_unit(0.0, unit), f"{name} is {describe_dimension(dimension)}"
    )
    return f"{_evaluate_constant(value, text, problem) / unit_scale:.17e} {unit}".strip()


def _compute_key_value(name: str, entry: FieldEntry, text: str, problem: Problem) -> object:
    field_type = entry.field_type
    _check_known_value(name, entry.raw_value)
    if (
        not isinstance(field_type, NumberField | IntegerField)
        or isinstance(field_type, TriggerTimeField)
        or is_number(text)
    ):
        return text
    with suppress(InputError):
        if text not in problem.given:
            field_type.parse_value(text)  # succeeds for a word such as "left" or "top"
            return text
    if isinstance(field_type, Vector2DField) or entry.is_list:
        raise InputError.at("", f"{name} has several numbers. Write them with a given, and change that.")
    value = _evaluate_constant(
        problem.symbol_table.parse_key_formula("", name, field_type, text), text, problem
    )
    return (
        field_type.to_raw_value(value / parse_unit_dimension(field_type.unit)[0])
        if isinstance(field_type, NumberField)
        else value
    )


def _check_known_value(name: str, raw_value: object) -> None:
    if is_unknown(raw_value):
        raise InputError.at("", f"{name} is an unknown, which each run solves for. Change another value.")


def _evaluate_constant(expression: Expression, text: str, problem: Problem) -> float:
    """Evaluate `expression` with defaults for omitted keys. Raise InputError if it is not constant."""
    defaults = {
        DefaultedParameterRef(name): entry.value
        for name, entry in collect_entries(problem.initial_parameters, problem.physics).items()
        if isinstance(entry.value, float)
        and (not problem.unknowns or entry.value == entry.field_info.default)
    }
    value = substitute_variables(expression, defaults)
    if not (isinstance(value, float) and math.isfinite(value)):
        raise InputError.at(
            "", f"{quote_value(text)} is not known before the run. Use givens, and keys that the file sets."
        )
    return value
