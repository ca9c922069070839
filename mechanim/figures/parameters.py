"""The givens and the numeric keys of a clip, as values in SI units that a program can change."""

import math
import re
from copy import deepcopy
from typing import Any, NamedTuple

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import use_file_decimal_mark
from mechanim.clip.toml_reader import Tree
from mechanim_physics import InputError
from mechanim_physics.errors import quote_value
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, set_value_at_path
from mechanim_physics.schema.number_parser import Numeral, parse_numeral

_MAX_SHORT_DIGITS = 3  # of a value that is written, and so shown, in full


class Parameter(NamedTuple):
    name: str  # of the given, or the dotted key
    path: tuple[str | int, ...]  # in the clip's tree
    value: float  # in SI units and radians
    unit: str  # in which the file writes it
    unit_size: float  # in SI units and radians
    min_decimal_count: int = 0  # as typed, so that 4.0 kg becomes 5.0 kg

    def write_value(self, tree: Tree, value: float, decimal_mark: str) -> None:
        """Set this parameter in `tree` to `value`, which is in SI units."""
        if not math.isfinite(value):
            raise InputError.at("", f"{value} is not a finite number.")
        number = value / self.unit_size
        short = float(f"{number:.{_MAX_SHORT_DIGITS}g}")
        text = f"{number:.16e}"
        if math.isclose(short, number, rel_tol=1e-14):
            padded = f"{short:.{self.min_decimal_count}f}"
            text = padded if float(padded) == short else f"{short:g}"
        table: Any = tree
        for segment in self.path[:-1]:  # the file may omit a table of defaults
            if isinstance(segment, str):
                table = table.setdefault(segment, {})
            elif isinstance(table, list):
                table = table[segment]
        set_value_at_path(tree, self.path, f"{text.replace('.', decimal_mark)} {self.unit}".strip())


def list_parameter_names(variant: SolvedVariant) -> list[str]:
    """Return the names of the known givens, then those of the numeric keys that have a value."""
    given = variant.clip.problem.given
    return [
        *(name for name, raw_value in given.items() if not is_unknown(raw_value)),
        *(name for name, entry in variant.entries.items() if _is_numeric(entry) and name not in given),
    ]


def find_parameter(variant: SolvedVariant, name: str) -> Parameter:
    """Return the given or the key `name`. Raise InputError, listing the names, if there is none."""
    given = variant.clip.problem.given
    given_name, key = name.removeprefix("given."), normalize_name(name.removeprefix("physics."))
    with use_file_decimal_mark(variant.clip.tree):
        if given_name in given and not is_unknown(given[given_name]):
            return _describe_given(variant, given_name)
        if given_name not in given and key in variant.entries and _is_numeric(variant.entries[key]):
            return _describe_key(key, variant.entries[key])
    raise InputError.at(
        "get_parameter",
        f"{quote_value(name)} is not a number of this clip that can be changed. "
        f"These can: {', '.join(list_parameter_names(variant))}.",
    )


def normalize_physics(variant: SolvedVariant, tree: Tree) -> Tree:
    """Return a copy of `tree` whose `[physics]` has the structure that a `Parameter.path` refers to."""
    return deepcopy(
        tree | {"physics": variant.clip.system.parameters.normalize_input(tree.get("physics", {}))}
    )


def _is_numeric(entry: FieldEntry) -> bool:
    return (
        isinstance(entry.field_type, NumberField)
        and isinstance(entry.value, float)
        and not is_unknown(entry.raw_value)
    )


def _describe_given(variant: SolvedVariant, name: str) -> Parameter:
    problem, evaluate = variant.clip.problem, variant.solution.evaluator.evaluate_scalar
    formula, raw_value = problem.parse_formula(name), problem.given[name]
    value, path = evaluate(formula.expression), ("given", name)
    if is_formula(raw_value):
        return Parameter(name, path, value, formula.unit, _get_unit_size(formula.unit))
    numeral = parse_numeral(str(raw_value))
    decimal_count = _count_decimals(numeral)
    if numeral.unit:
        size = evaluate(problem.parse_formula(f"1 {numeral.unit}").expression) if not value else 0.0
        return Parameter(name, path, value, numeral.unit, size or value / numeral.value, decimal_count)
    # A bare number has the unit of the key that uses it.
    is_angle = any(
        entry.unit == "deg" and is_formula(entry.raw_value) and extract_formula_text(entry.raw_value) == name
        for entry in variant.entries.values()
    )
    size = _get_unit_size("deg" * is_angle)
    return Parameter(name, path, numeral.value * size, "", size, decimal_count)


def _describe_key(name: str, entry: FieldEntry) -> Parameter:
    path, value = ("physics", *entry.path), entry.value * _get_unit_size(entry.unit)
    if value and isinstance(entry.raw_value, str) and is_number(entry.raw_value):
        numeral = parse_numeral(entry.raw_value)
        return Parameter(name, path, value, numeral.unit, value / numeral.value, _count_decimals(numeral))
    return Parameter(name, path, value, entry.unit, _get_unit_size(entry.unit))


def _count_decimals(numeral: Numeral) -> int:
    return len(re.split(r"\D", numeral.display_text.partition(".")[2])[0])


def _get_unit_size(si_unit: str) -> float:
    return math.pi / 180 if si_unit == "deg" else 1.0
