"""Validation of a clip's assumptions, and resolution of the correct choices of its votes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from string import ascii_uppercase

from mechanim.analysis.claims.numeric_choices import match_quantities, parse_quantity
from mechanim.analysis.claims.regimes import find_regime_change
from mechanim.analysis.claims.run_end import check_run_end, has_statement_without_end
from mechanim.analysis.labels import build_caption
from mechanim.clip import Clip
from mechanim.clip.baselines import find_changed_baselines
from mechanim.clip.claims.compiler import format_choice_key
from mechanim.clip.claims.question_values import resolve_asked_values
from mechanim.clip.loader import build_clip
from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic, quote_value
from mechanim_physics.problems.evaluator import Evaluator, EventNotReachedError
from mechanim_physics.problems.predicate_evaluator import PredicateEvaluator, evaluate_with_zero_tolerance
from mechanim_physics.problems.predicates import (
    MAIN_RUN,
    ComparisonTest,
    ConstantTest,
    EventQuery,
    Predicate,
    PredicateAtom,
)
from mechanim_physics.problems.sensitivity_check import estimate_rounding_error
from mechanim_physics.problems.solver import ProblemSolution, solve_problem
from mechanim_physics.problems.symbol_table import with_error_key

CorrectChoices = tuple[tuple[int, ...], ...]  # the choice indices of each pause
ClipsSolver = Callable[[Sequence[Clip]], list[ProblemSolution]]


def check_claims(
    clip: Clip, solutions: Sequence[ProblemSolution], solve_clips: ClipsSolver
) -> CorrectChoices:
    """Return the correct choices of each pause. Raise InputError for a false assumption or a wrong vote.

    `solutions` has one entry for each variant.
    """
    if has_statement_without_end(clip) and not clip.is_version:
        for variant_clip, solution in zip(clip.variants or (clip,), solutions, strict=True):
            check_run_end(variant_clip, solution)
    checker = _ClaimChecker(clip, solutions, solve_clips)
    if diagnostics := list(checker.find_false_assumptions()):
        raise InputError(*diagnostics)
    return tuple(map(checker.resolve_vote, range(len(clip.playback.pauses))))


class _ClaimChecker:
    def __init__(self, clip: Clip, solutions: Sequence[ProblemSolution], solve_clips: ClipsSolver) -> None:
        self._clip = (clip.variants or (clip,))[0]
        self._claims = self._clip.claims
        self._baselines = find_changed_baselines(clip.tree)
        self._solutions = solutions
        self._solve_clips = solve_clips
        self._evaluator = PredicateEvaluator(cache(self._solve_run))

    def find_false_assumptions(self) -> Iterator[Diagnostic]:
        for key, predicates in self._claims.assumptions.items():
            subject = "the wording" if key == "assume" else "the title"
            for predicate in predicates:
                with with_error_key(key):
                    if not self._evaluator.check_predicate(predicate):
                        yield Diagnostic(
                            key,
                            f'"{predicate.text}" is false{self._describe_values([predicate])}. '
                            f"Change the numbers, or rewrite {subject} and this condition.",
                        )

    def resolve_vote(self, pause_index: int) -> tuple[int, ...]:
        """Return the indices of the correct choices of the pause at `pause_index`."""
        pause = self._clip.playback.pauses[pause_index]
        key = f"playback.pauses[{pause_index + 1}]"
        predicates: dict[int, tuple[Predicate, ...]] = {}
        satisfied = set()
        for index in range(len(pause.choices)):
            when_key = f"{format_choice_key(pause_index, index)}.when"
            if when_key in self._claims.choice_conditions:
                predicates[index] = self._claims.choice_conditions[when_key]
                with with_error_key(when_key):
                    if self._evaluator.check_predicates(predicates[index]):
                        satisfied.add(index)
        marked = set(pause.correct_indices)
        if (marked and marked & predicates.keys() != satisfied) or (predicates and not marked | satisfied):
            values = self._describe_values(predicate for group in predicates.values() for predicate in group)
            if not marked:
                raise InputError.at(
                    f"{key}.choices",
                    f"no choice is right, because every `when` is false{values}. "
                    "Change the numbers, or add the right choice.",
                )
            raise InputError.at(
                f"{key}.correct",
                f"this is {_format_letters(marked)}, but `when` holds for {_format_letters(satisfied)}"
                f"{values}. Remove correct, so that the conditions decide.",
            )
        if marked - predicates.keys() and not self._check_numeric_vote(pause_index):
            self._check_baseline(pause_index)
        return tuple(sorted(marked | satisfied))

    def _check_numeric_vote(self, pause_index: int) -> bool:
        """Return whether the marked choices are quantities that match the asked value, or raise."""
        clip, solution = self._clip, self._solutions[0]
        pause = clip.playback.pauses[pause_index]
        marked = set(pause.correct_indices)
        key = f"playback.pauses[{pause_index + 1}]"
        texts = [
            build_caption(clip, solution, format_choice_key(pause_index, index)).plain_text
            for index in range(len(pause.choices))
        ]
        messages = []
        for name, formula in resolve_asked_values(pause, clip.problem).items():
            quantities = [parse_quantity(text, formula.unit) for text in texts]
            parsed = [quantity for quantity in quantities if quantity]
            # Bare numbers may be factors or counts, unless `asks` says that they are this value.
            is_this_value = pause.is_field_set("asks") or any(quantity.has_unit for quantity in parsed)
            if len(parsed) < 2 or not is_this_value or not all(quantities[index] for index in marked):
                continue
            with with_error_key(f"{key}.asks"):
                value = evaluate_with_zero_tolerance(solution.evaluator, formula.expression)
            rounding_error = estimate_rounding_error(solution.evaluator, formula.expression)
            matching, nearest = match_quantities(quantities, value, rounding_error)
            directed = {
                index for index, quantity in enumerate(quantities) if quantity and quantity.has_direction
            }
            if nearest - directed <= marked <= matching and marked & nearest:
                return not marked & directed  # a direction is verified only against the baseline
            advice = (
                f'Write correct = "{_format_letters(nearest)}".'
                if nearest
                else f"No choice has that value, so write {{{name}}} as one."
            )
            if len(nearest & directed) > 1:
                advice = (
                    f"{_format_letters(nearest)} have that magnitude, so mark the one with its direction."
                )
            marked_texts = ", ".join(quote_value(texts[index]) for index in sorted(marked))
            messages.append(
                f"this is {_format_letters(marked)} ({marked_texts}), but {name} is "
                f"{self._format_value(value, formula.unit)}. {advice} "
                "If the question asks for another value, name it with asks."
            )
        if messages:
            raise InputError.at(f"{key}.correct", messages[0])
        return False

    def _check_baseline(self, pause_index: int) -> None:
        """Raise InputError if `correct` was written for inputs that give a qualitatively different motion."""
        if pause_index not in self._baselines:
            return
        try:
            original = build_clip(self._baselines[pause_index], self._clip.path, self._clip.labels)
            originals = self._solve_clips(original.variants or (original,))
        except InputError:  # the file was incomplete, so `correct` was not written for its numbers
            return
        for old, new in zip(originals, self._solutions, strict=False):
            if change := find_regime_change(old.trajectory, new.trajectory):
                letters = _format_letters(self._clip.playback.pauses[pause_index].correct_indices)
                raise InputError.at(
                    f"playback.pauses[{pause_index + 1}].correct",
                    f'"{letters}" was written for other numbers, and with these {change}. '
                    "Give each choice a `when`, or give a new `correct` together with the new numbers.",
                )

    def _solve_run(self, run_name: str) -> Evaluator:
        if run_name == MAIN_RUN:
            return self._solutions[0].evaluator
        problem = copy(self._claims.reruns[run_name])
        problem.finds = {}  # conditions have them inlined, and an unused one may have no value
        expressions, events = self._claims.list_expressions(run_name), self._claims.list_events(run_name)
        try:
            return solve_problem(problem, expressions, events, with_answers=False).evaluator
        except InputError as error:
            raise InputError(
                *(Diagnostic(f"reruns.{run_name}", str(diagnostic)) for diagnostic in error.diagnostics)
            ) from None

    def _describe_values(self, predicates: Iterable[Predicate]) -> str:
        tests = (test for predicate in predicates for test in predicate.iter_tests())
        clauses = dict.fromkeys(clause for test in tests for clause in self._describe_test(test))
        return ": " * bool(clauses) + ", ".join(clauses)

    def _describe_test(self, test: PredicateAtom) -> Iterator[str]:
        if isinstance(test, ConstantTest) and test.description:
            yield test.description
        if isinstance(test, EventQuery):
            name, number = test.occurrence
            text = ".".join(filter(None, [test.run_name, test.body, name])) + f"_{number}" * (number > 1)
            yield f"{text} {'happens' if self._evaluator.check_event(test) else 'does not happen'}"
        for text, formula in test.reported_formulas.items() if isinstance(test, ComparisonTest) else ():
            try:
                value = self._evaluator.evaluate_expression(formula.expression)
                yield f"{text} is {self._format_value(value, formula.unit)}"
            except EventNotReachedError as error:
                yield str(error).partition(". ")[0].removesuffix(".")
            except InputError:
                yield f"{text} has no value"

    def _format_value(self, value: float, unit: str) -> str:
        """Return `value` with seven digits, which distinguish any two values that `=` distinguishes."""
        return self._clip.number_style.format_si_value(value, unit, ".7g")


def _format_letters(indices: Iterable[int]) -> str:
    return ", ".join(ascii_uppercase[index] for index in sorted(indices)) or "no choice"
