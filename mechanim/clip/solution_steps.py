"""Parsing of worked-solution steps, with name and unit checks."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mechanim.clip.placeholders import parse_label_formulas
from mechanim.clip.schema import SolutionStepTable
from mechanim_physics.errors import InputError
from mechanim_physics.expressions.dimensions import describe_dimension
from mechanim_physics.expressions.parser import FUNCTION_NAMES, SyntaxNode, make_formula_error
from mechanim_physics.expressions.revolutions import convert_to_match
from mechanim_physics.expressions.terms import Factors, Term
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.symbol_table import CONSTANTS, extract_formula_text, with_error_key
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.problem_fields import normalize_symbol

MAX_SOLUTION_STEPS = 30
_NAME_PATTERN = r"[^\W\d]\w{0,39}"


class StepEquation(NamedTuple):
    name: str
    syntax_tree: SyntaxNode
    variable_formulas: dict[str, Formula]  # for each name in the formula
    referenced_steps: frozenset[str]  # the names that refer to earlier steps
    result: Formula
    expected: Formula | None
    expected_text: str
    tolerance: float
    counts_revolutions: bool  # whether it uses a value in rev or rpm as a count, as T = 1/f does


class SolutionStep(NamedTuple):
    key: str
    text: str
    formulas: dict[str, Formula]  # for the placeholders in `text`
    equation: StepEquation | None

    @property
    def required_formulas(self) -> dict[str, Formula]:
        """The formulas that must be evaluated on the trajectory for this step, by diagnostic key."""
        formulas = {f"{self.key}.text {{{text}}}": formula for text, formula in self.formulas.items()}
        if self.equation:
            formulas[f"{self.key}.formula"] = self.equation.result
        if self.equation and self.equation.expected:
            formulas[f"{self.key}.equals"] = self.equation.expected
        return formulas


def read_steps(
    tables: Sequence[SolutionStepTable], problem: Problem, value_names: Collection[str]
) -> Iterator[SolutionStep]:
    """Parse `tables` in order, so that each step can use the names of earlier steps.

    `value_names` are the placeholders that need no formula.
    """
    if len(tables) > MAX_SOLUTION_STEPS:
        raise InputError.at(
            "solution", f"this may have at most {MAX_SOLUTION_STEPS} steps, but has {len(tables)}."
        )
    step_problem = problem
    for number, table in enumerate(tables, 1):
        key = f"solution[{number}]"
        equation = None
        if table.formula != "":
            equation, step_problem = _parse_equation(key, table, step_problem, problem)
        elif table.equals != "" or not table.text:
            raise InputError.at(f"{key}.formula", 'this is missing. Give one, such as "v = sqrt(2 * g * h)".')
        if table.is_field_set("tolerance") and not (equation and equation.expected):
            raise InputError.at(f"{key}.tolerance", "this has no effect without equals. Add that.")
        with with_error_key(f"{key}.text"):
            yield SolutionStep(
                key, table.text, parse_label_formulas(table.text, step_problem, value_names), equation
            )


def _parse_equation(
    key: str, table: SolutionStepTable, step_problem: Problem, problem: Problem
) -> tuple[StepEquation, Problem]:
    """Return the equation of `table`, and `step_problem` extended with this step's name.

    `equals` is parsed against `problem`, which has no step names, so a step cannot verify itself.
    """
    with with_error_key(f"{key}.formula"):
        name, text = _split_assignment(extract_formula_text(str(table.formula)))
        term = step_problem.symbol_table.parse_term(text, is_displayed=True)
    counts_revolutions = term.factors.counts_revolutions
    expected_text = extract_formula_text(str(table.equals))
    is_defined_in_problem = (
        name in (*problem.given, *problem.finds) and name not in step_problem.symbol_table.step_terms
    )
    expected_text = expected_text or (name if is_defined_in_problem else "")
    expected = None
    if expected_text:
        with with_error_key(f"{key}.equals"):
            expected_term = convert_to_match(problem.symbol_table.parse_term(expected_text), term)
        expected = Formula(expected_term.expression, expected_term.display_unit)
        term = _coerce_dimension(key, text, term, expected_term, expected_text, step_problem)
    tree = step_problem.symbol_table.parse_text(text, ())
    names = {leaf.text for leaf in tree.collect_leaves() if leaf.kind == "name"}
    equation = StepEquation(
        name=name,
        syntax_tree=tree,
        variable_formulas={
            variable_name: step_problem.parse_formula(variable_name) for variable_name in names
        },
        referenced_steps=frozenset(names & step_problem.symbol_table.step_terms.keys()),
        result=Formula(term.expression, term.display_unit),
        expected=expected,
        expected_text=expected_text,
        tolerance=table.tolerance,
        counts_revolutions=counts_revolutions,
    )
    return equation, step_problem.with_step_term(name, term) if name else step_problem


def _coerce_dimension(
    key: str, text: str, term: Term, expected_term: Term, expected_text: str, step_problem: Problem
) -> Term:
    if (
        isinstance(expected_term.expression, float) and not expected_term.has_explicit_unit
    ):  # a bare number is in SI
        return term
    with with_error_key(f"{key}.formula"):
        requirement = f"{expected_text} is {describe_dimension(expected_term.dimension)}"
        expression = step_problem.symbol_table.parse_with_dimension(text, (), expected_term, requirement)
    return expected_term._replace(expression=expression, factors=Factors(hertz=expected_term.factors.hertz))


def _split_assignment(text: str) -> tuple[str, str]:
    """Split `text` into the assigned name, which may be empty, and the expression."""
    name, _, expression_text = text.rpartition("=")
    if name and not re.fullmatch(_NAME_PATTERN, normalize_symbol(name)):
        raise make_formula_error(
            text, 0, len(name.rstrip()), "one name goes before the =. Put an equation in text, as $math$."
        )
    if normalize_symbol(name) in (*FUNCTION_NAMES, *CONSTANTS):
        raise make_formula_error(
            text, 0, len(name.rstrip()), "this name is a built-in function or constant. Choose another name."
        )
    return normalize_symbol(name), expression_text.strip()


def is_step_name(name: str) -> bool:
    """Return whether a step's formula can assign to `name`."""
    return bool(re.fullmatch(_NAME_PATTERN, name)) and name not in (*FUNCTION_NAMES, *CONSTANTS)
