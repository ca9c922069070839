"""A parser for predicates about a whole run, such as `T < m * g and not slip`."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.expressions.parser import COMPARISON_PATTERN, NAME_PATTERN
from mechanim_physics.expressions.terms import Term
from mechanim_physics.expressions.tree import Expression, Variable, apply_function, collect_variables
from mechanim_physics.problems.conditions import is_number, parse_conditions
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.symbol_table import extract_formula_text
from mechanim_physics.problems.variables import AGGREGATE_MOMENTS, Condition, Formula, Occurrence
from mechanim_physics.schema.field_types import BooleanField, ChoiceField, normalize_name
from mechanim_physics.schema.key_paths import collect_entries

MAIN_RUN = ""  # the name of the run that is not a rerun


@dataclass(frozen=True)
class RerunValue(Variable):
    """An expression that is evaluated in the rerun named `run_name`."""

    run_name: str
    expression: Expression


class ComparisonTest(NamedTuple):
    """A comparison of formulas, or a chain of comparisons."""

    conditions: tuple[Condition, ...]  # two for `a < b < c`
    reported_formulas: Mapping[str, Formula]  # the sides and names that an error message lists, by their text


class EventQuery(NamedTuple):
    """A test of whether an event occurs in a run."""

    run_name: str
    body: str  # "" for any body
    occurrence: Occurrence


class ConstantTest(NamedTuple):
    """`true`, `false`, or a comparison of a choice or Boolean key with a keyword."""

    value: bool
    description: str = ""  # of that key's value, for an error message


PredicateAtom = ComparisonTest | EventQuery | ConstantTest


class Clause(NamedTuple):
    test: PredicateAtom
    is_negated: bool


class Predicate(NamedTuple):
    """A predicate in disjunctive normal form, which holds if all clauses of any alternative hold."""

    text: str
    alternatives: tuple[tuple[Clause, ...], ...]

    def iter_tests(self) -> Iterator[PredicateAtom]:
        return (clause.test for clauses in self.alternatives for clause in clauses)

    def iter_expressions(self) -> Iterator[tuple[str, Expression]]:
        """Yield (run name, expression) for each expression that the predicate evaluates."""
        for test in self.iter_tests():
            for condition in test.conditions if isinstance(test, ComparisonTest) else ():
                difference = apply_function("-", condition.left, condition.right)
                variables = collect_variables(difference)
                if not any(isinstance(variable, RerunValue) for variable in variables):
                    yield MAIN_RUN, difference
                    continue
                for variable in variables:
                    yield (
                        (variable.run_name, variable.expression)
                        if isinstance(variable, RerunValue)
                        else (MAIN_RUN, variable)
                    )


def parse_predicate(text: str, problems: Mapping[str, Problem]) -> Predicate:
    """Parse `text`, in which `and` binds more tightly than `or`. `problems` has each run, by name."""
    text = extract_formula_text(text).replace("≠", "!=")
    alternatives = (
        tuple(_parse_clause(clause, problems) for clause in re.split(r"(?i) and | ?&& ?", alternative))
        for alternative in re.split(r"(?i) or | ?\|\| ?", text)
    )
    return Predicate(text, tuple(alternatives))


def _parse_clause(text: str, problems: Mapping[str, Problem]) -> Clause:
    negation = re.fullmatch(r"(?i)(?:not|no) (.+)", text)
    text = negation[1] if negation else text
    test: PredicateAtom
    if text.lower() in ("true", "false"):
        test = ConstantTest(text.lower() == "true")
    elif constant := _parse_keyword_comparison(text, problems[MAIN_RUN]):
        test = constant
    elif COMPARISON_PATTERN.search(text):
        test = _parse_comparison(text, problems)
    else:
        test = _parse_event_query(text, problems)
    return Clause(test, bool(negation))


def _parse_keyword_comparison(text: str, problem: Problem) -> ConstantTest | None:
    """Parse a comparison of a choice or Boolean key, such as `air.model = none`, or return None."""
    match = re.fullmatch(rf"""({NAME_PATTERN}) ?(==?|!=) ?["']?([\w -]+)["']?""", text)
    if not match or match[1] in (*problem.given, *problem.finds):
        return None
    entry = collect_entries(problem.initial_parameters, problem.physics).get(normalize_name(match[1]))
    if not (entry and isinstance(entry.field_type, ChoiceField | BooleanField)):
        return None
    is_equal = entry.field_type.parse_value(match[3]) == entry.value
    return ConstantTest(is_equal != (match[2] == "!="), f"{match[1]} is {quote_value(entry.value)}")


def _split_run_name(name: str, problems: Mapping[str, Problem]) -> tuple[str, str]:
    prefix, dot, rest = name.partition(".")
    return (normalize_name(prefix), rest) if dot and normalize_name(prefix) in problems else (MAIN_RUN, name)


def _parse_comparison(text: str, problems: Mapping[str, Problem]) -> ComparisonTest:
    problem = problems[MAIN_RUN]
    names: list[str] = re.findall(rf"(?<![\w.]){NAME_PATTERN}", text)
    for name in names:
        run_name, inner_name = _split_run_name(name, problems)
        if run_name:
            problem = problem.with_step_term(
                name, _parse_rerun_term(run_name, inner_name, problems[run_name])
            )
    operators = re.findall(f"!=|{COMPARISON_PATTERN.pattern[1:-1]}", text)
    equality_text = text.replace("!=", "==")
    conditions = tuple(
        condition._replace(operator="!=") if operator == "!=" else condition
        for operator, condition in zip(
            operators, parse_conditions(equality_text, problem.symbol_table), strict=True
        )
    )
    sides = [side.strip() for side in COMPARISON_PATTERN.split(equality_text)[::2]]
    return ComparisonTest(conditions, _parse_formulas([*sides, *names], problem.parse_formula))


def _parse_rerun_term(run_name: str, name: str, problem: Problem) -> Term:
    term = problem.symbol_table.parse_term(name)
    is_constant = isinstance(term.expression, float)
    return term if is_constant else term._replace(expression=RerunValue(run_name, term.expression))


def _parse_formulas(texts: list[str], parse_formula: Callable[[str], Formula]) -> dict[str, Formula]:
    formulas = {}
    for text in texts:
        with suppress(InputError):  # `text` is a unit or a function name
            if not is_number(text):
                formulas[text] = parse_formula(text)
    return formulas


def _parse_event_query(text: str, problems: Mapping[str, Problem]) -> EventQuery:
    if not re.fullmatch(NAME_PATTERN, text):
        raise InputError.at(
            "",
            f'{quote_value(text)} is not a condition. Write a comparison, as in "m2 > m1", or an event name.',
        )
    run_name, name = _split_run_name(text, problems)
    problem = problems[run_name]
    body, _, event = normalize_name(name).rpartition(".")
    bodies = [normalize_name(body_name) for body_name in problem.system_symbols.bodies]
    if body and body not in bodies:
        hint = format_suggestion(body, [*bodies, *filter(None, problems)])
        raise InputError.at("", f"there is no body or rerun {quote_value(body)}. {hint}")
    try:
        occurrence = problem.symbol_table.parse_occurrence(event)
    except InputError as error:
        raise InputError.at("", f"{quote_value(text)} has no =, < or >, and {error}") from None
    if occurrence.name in (*AGGREGATE_MOMENTS, "after", "before"):
        raise InputError.at("", f"{occurrence.name} is not an event. Name an event, or write a comparison.")
    return EventQuery(run_name, body, occurrence)
