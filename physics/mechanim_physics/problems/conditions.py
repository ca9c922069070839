"""Parsers for conditions, such as `range = 50 m`, and for moments."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.expressions.dimensions import describe_dimension, is_angle, parse_unit_dimension
from mechanim_physics.expressions.parser import COMPARISON_PATTERN, NAME_PATTERN, make_formula_error
from mechanim_physics.expressions.terms import Term
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Expression, FunctionCall, collect_variables
from mechanim_physics.problems.symbol_table import SymbolTable, extract_formula_text, is_formula
from mechanim_physics.problems.variables import (
    AGGREGATE_MOMENTS,
    Condition,
    Formula,
    MomentQuantityRef,
    MomentSpec,
)
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.physical_fields import MAX_DURATION
from mechanim_physics.schema.units.conversion import convert_unit_to_si

TextSpan = tuple[int, int]


def parse_conditions(
    raw_value: object, symbol_table: SymbolTable, independent_variables: tuple[str, ...] = ()
) -> list[Condition]:
    """Parse `raw_value` to one condition for each comparison operator: `a < b < c` gives two."""
    text = extract_formula_text(str(raw_value))
    operators = list(COMPARISON_PATTERN.finditer(text))
    if not operators:
        raise InputError.at(
            "", f'{quote_value(raw_value)} is not a condition. Write it with =, < or >, as in "range = 50 m".'
        )
    if len(operators) > 1 and re.search(r" (and|&+) |[,;] ", text):
        raise InputError.at(
            "", 'put several conditions in a list, as in ["range = 50 m", "flight_time = 3 s"].'
        )
    offsets = [0, *(offset for operator in operators for offset in operator.span()), len(text)]
    sides = list(zip(offsets[::2], offsets[1::2], strict=True))
    return [
        symbol_table.try_alternate_units(
            text,
            partial(
                _parse_condition,
                text,
                operator[0].replace("==", "="),
                pair,
                symbol_table,
                independent_variables,
            ),
        )
        for operator, pair in zip(operators, pairwise(sides), strict=True)
    ]


def _parse_condition(
    text: str,
    operator: str,
    sides: tuple[TextSpan, TextSpan],
    symbol_table: SymbolTable,
    independent_variables: tuple[str, ...],
    alternate_unit: str,
) -> Condition:
    checker = symbol_table.make_unit_checker(text, independent_variables, alternate_unit)
    trees = {
        side: symbol_table.parse_text(text, independent_variables, *side)
        for side in sides
        if not is_number(text[slice(*side)], partial(symbol_table.is_non_unit_name, independent_variables))
    }
    if not trees:
        raise make_formula_error(
            text, 0, len(text), "both sides are numbers. Name a quantity on one of them."
        )
    # The side that has units determines the expected dimension of the other side.
    checked = {side: checker.check_tree(tree) for side, tree in trees.items()}
    subject_span = min(trees, key=lambda side: checked[side][1])
    term = checked[subject_span][0]
    subject = text[slice(*subject_span)].strip()
    (other_span,) = (side for side in sides if side != subject_span)
    if subject == "t":
        term = term._replace(dimension=parse_unit_dimension("s")[1])
    value: Expression
    if other_span in trees:
        value = checker.check_dimension(
            trees[other_span], term, f"{subject} is {describe_dimension(term.dimension)}"
        )
    elif symbol_table.has_unresolved_units(term.dimension):
        value = 0.0
        if unit := parse_numeral(text[slice(*other_span)]).unit:
            symbol_table.unit_inference.unify_dimensions(term.dimension, parse_unit_dimension(unit)[1])
    else:
        unit = "deg" if is_angle(term.dimension) else term.display_unit
        try:
            value = parse_unit_dimension(unit)[0] * NumberField("", unit, -1e300, 1e300).parse_value(
                text[slice(*other_span)]
            )
        except InputError as error:
            raise make_formula_error(
                text, other_span[0] + text[other_span[0]].isspace(), other_span[1], str(error).strip()
            ) from None
    if value == 0 and isinstance(term.expression, FunctionCall) and term.expression.function == "-":
        first, value = term.expression.operands  # a - b = 0 becomes a = b, which gives the tolerance a scale
        term = term._replace(expression=first)
    is_direction = (
        isinstance(term.expression, TimeVaryingRef | MomentQuantityRef)
        and term.expression.reference.name == "direction"
    )
    if is_direction and isinstance(value, float):
        value = math.pi - (math.pi - value) % math.tau  # 315° is −45°
    left, right = (term.expression, value) if subject_span == sides[0] else (value, term.expression)
    return Condition(text, left, operator, right, term.display_unit, subject)


def is_number(text: str, is_defined_name: Callable[[str], bool] = lambda _: False) -> bool:
    """Return whether `text` is one number with an optional unit, and not a longer expression.

    `is_defined_name` identifies names that shadow a unit, such as `gravity`. A hyphen is a minus sign.
    """
    with suppress(InputError):
        unit = parse_numeral(text).unit
        is_expression = re.search(r"^/|\*| /|/ |-[^\W\d]", unit) or any(
            map(is_defined_name, re.findall(NAME_PATTERN, unit))
        )
        return not is_expression and convert_unit_to_si(unit) is not None
    return False


def parse_moment(raw_value: object, symbol_table: SymbolTable) -> MomentSpec:
    """Parse `raw_value`: a time, a formula for a time, an event, a named moment or a condition."""
    if not isinstance(raw_value, str) or is_number(raw_value, partial(symbol_table.is_non_unit_name, ())):
        return Formula(NumberField("It is a time.", "s", 0, MAX_DURATION).parse_value(raw_value), "s")
    text = extract_formula_text(raw_value)
    if COMPARISON_PATTERN.search(text):
        first, *others = parse_conditions(text, symbol_table, ("t",))
        if others:
            raise InputError.at(
                "", f"a moment takes one comparison, and {quote_value(text)} has {1 + len(others)}."
            )
        if not any(isinstance(variable, TimeVaryingRef) for variable in first.variables):
            raise InputError.at(
                "", f"nothing in {quote_value(text)} changes with time. Name a body's quantity, or t."
            )
        return first
    is_identifier = text.replace("-", "_").replace(" ", "_").isidentifier()
    if (
        is_identifier
        and not is_formula(raw_value)
        and text not in (*symbol_table.given, *symbol_table.find, *symbol_table.system.results)
    ):
        occurrence = symbol_table.parse_occurrence(text)
        if occurrence.name in (*AGGREGATE_MOMENTS[2:], "after", "before"):
            raise InputError.at(
                "", f"{occurrence.name} is not one moment. Give a time, an event or a condition."
            )
        return occurrence
    return Formula(
        symbol_table.parse_with_dimension(
            text, (), Term.from_unit(0.0, "s"), "a moment is a time, an event or a condition"
        ),
        "s",
    )


def collect_moment_dependencies(moment: MomentSpec) -> list[object]:
    """Return the variables of a condition or a formula, or the occurrence itself."""
    if isinstance(moment, Condition):
        return list(moment.variables)
    return list(collect_variables(moment.expression)) if isinstance(moment, Formula) else [moment]
