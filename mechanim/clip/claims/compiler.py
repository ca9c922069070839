"""Parsing of a clip's conditions: its assumptions and the `when` key of each vote choice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mechanim.clip.claim_fields import ASSUME_FIELD, RERUNS_FIELD
from mechanim.clip.claims.reruns import build_rerun_tree
from mechanim.clip.schema import Pause
from mechanim.clip.solution_steps import SolutionStep
from mechanim.clip.toml_reader import Tree
from mechanim_physics.errors import Diagnostic, InputError
from mechanim_physics.expressions.terms import Term
from mechanim_physics.expressions.tree import Expression
from mechanim_physics.problems.predicates import MAIN_RUN, EventQuery, Predicate, parse_predicate
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.symbol_table import with_error_key
from mechanim_physics.problems.variables import AGGREGATE_MOMENTS, Occurrence
from mechanim_physics.schema.field_types import normalize_name

ProblemLoader = Callable[[Tree], tuple[Problem, Sequence[SolutionStep]]]


class Claims(NamedTuple):
    """The parsed predicates of a clip, and the rerun problems that they refer to."""

    assumptions: Mapping[str, tuple[Predicate, ...]] = {}  # by key
    choice_conditions: Mapping[str, tuple[Predicate, ...]] = {}  # by the key of each non-empty `when`
    reruns: Mapping[str, Problem] = {}

    def list_expressions(self, run_name: str = MAIN_RUN) -> dict[str, Expression]:
        """Return the expressions that the conditions evaluate in the run `run_name`, by diagnostic key."""
        expressions: dict[str, Expression] = {}
        for key, predicate in self._iterate_predicates():
            run_expressions = [
                expression for name, expression in predicate.iter_expressions() if name == run_name
            ]
            for number, expression in enumerate(run_expressions, 1):
                is_duplicate_key = key in expressions
                expressions[f"{key} ({predicate.text}, value {number})" if is_duplicate_key else key] = (
                    expression
                )
        return expressions

    def list_events(self, run_name: str = MAIN_RUN) -> list[Occurrence]:
        """Return the event occurrences that the conditions query in the run `run_name`."""
        tests = (test for _, predicate in self._iterate_predicates() for test in predicate.iter_tests())
        return [
            test_query.occurrence
            for test_query in tests
            if isinstance(test_query, EventQuery) and test_query.run_name == run_name
        ]

    def _iterate_predicates(self) -> Iterator[tuple[str, Predicate]]:
        for key, predicates in (*self.assumptions.items(), *self.choice_conditions.items()):
            yield from ((key, predicate) for predicate in predicates)


def format_choice_key(pause_index: int, choice_index: int) -> str:
    """Return the one-based key path of a vote choice, given zero-based indices."""
    return f"playback.pauses[{pause_index + 1}].choices[{choice_index + 1}]"


def read_claims(
    tree: Tree,
    pauses: Sequence[Pause],
    problem: Problem,
    steps: Sequence[SolutionStep],
    load_problem: ProblemLoader,
) -> Claims:
    """Parse the conditions and reruns of the validated `tree`. `load_problem` validates a rerun's tree."""
    reruns = {}
    for name, assignments in RERUNS_FIELD.parse_value(tree.get("reruns", {})).items():
        with with_error_key(f"reruns.{name}"):
            _check_rerun_name(name, problem)
            rerun_tree = build_rerun_tree(str(assignments), tree, problem)
        try:
            rerun, rerun_steps = load_problem(rerun_tree)
        except InputError as error:
            raise InputError(
                *(Diagnostic(f"reruns.{name}", str(entry)) for entry in error.diagnostics)
            ) from None
        reruns[name] = _add_step_names(
            rerun.with_reference_point(problem.reference_point) if problem.reference_point else rerun,
            rerun_steps,
        )
    problems = {MAIN_RUN: _add_step_names(problem, steps), **reruns}

    def parse_all(texts_by_key: Mapping[str, Sequence[str]]) -> dict[str, tuple[Predicate, ...]]:
        predicates = {}
        for key, texts in texts_by_key.items():
            with with_error_key(key):
                predicates[key] = tuple(parse_predicate(text, problems) for text in texts)
        return {key: entry for key, entry in predicates.items() if entry}

    choice_texts = {
        f"{format_choice_key(pause_index, choice_index)}.when": choice.when
        for pause_index, pause in enumerate(pauses)
        for choice_index, choice in enumerate(pause.choices)
    }
    return Claims(
        assumptions=parse_all(
            {key: ASSUME_FIELD.parse_value(tree.get(key, ())) for key in ("assume", "assume_for_title")}
        ),
        choice_conditions=parse_all(choice_texts),
        reruns=reruns,
    )


def _check_rerun_name(name: str, problem: Problem) -> None:
    tables = (key.partition(".")[0] for key in problem.symbol_table.entries if "." in key)
    reserved_names = {
        *map(normalize_name, problem.system_symbols.bodies),
        *tables,
        *problem.system_symbols.events,
        *problem.moments,
    }
    if name in (*reserved_names, *AGGREGATE_MOMENTS, "after", "before"):
        raise InputError.at("", f"{name} is already a part, an event or a moment. Choose another name.")


def _add_step_names(problem: Problem, steps: Sequence[SolutionStep]) -> Problem:
    """Return `problem` with a symbol for each named solution step, for use in conditions.

    The symbol is the step's `equals` if that depends on the simulation, and otherwise its formula.
    """
    for equation in filter(None, (step.equation for step in steps)):
        if equation.name and equation.name not in (*problem.given, *problem.finds):
            is_simulated = equation.expected and not equation.expected.is_constant
            expression = (
                equation.expected if equation.expected and is_simulated else equation.result
            ).expression
            problem = problem.with_step_term(equation.name, Term.from_unit(expression, equation.result.unit))
    return problem
