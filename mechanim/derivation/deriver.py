"""The derivation of every unknown and every find of a solved problem."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import sympy

from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.algebra.elimination import Eliminator, Line
from mechanim.derivation.algebra.printing import TreeBuilder, format_formula_text
from mechanim.derivation.algebra.simplification import count_operations
from mechanim.derivation.algebra.stepwise_elimination import (
    MIN_FORMULA_OPERATION_COUNT,
    StepwiseEliminator,
    has_value,
)
from mechanim.derivation.aliases import (
    merge_aliases,
    substitute_defined_squares,
    substitute_defined_totals,
    substitute_defined_work,
)
from mechanim.derivation.definitions import get_definition_reason
from mechanim.derivation.explanations.geometry import explain_geometry, explain_gravity_work
from mechanim.derivation.explanations.motion_equations import list_motion_equations
from mechanim.derivation.explanations.phases import (
    explain_direction,
    explain_driving_force,
    explain_extremum,
    refine_definition,
)
from mechanim.derivation.explanations.terminal_speed import LIMIT_TOLERANCE, add_terminal_speed
from mechanim.derivation.explanations.zero_answers import explain_zero
from mechanim.derivation.kinetic_loss import split_kinetic_loss
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation, Note
from mechanim.derivation.model.quantities import QuantityResolver, find_result_formula
from mechanim.derivation.model.statement import Statement
from mechanim.derivation.principles.base import generate_equations
from mechanim.derivation.repetition import RepetitionDetector
from mechanim.derivation.result import Answer, Derivation, DerivationError, DerivationStep, Phrase
from mechanim.derivation.sampling.free_radii import find_free_radii, solve_with_radii
from mechanim.derivation.sampling.inputs import collect_inputs
from mechanim.derivation.sampling.runs import RunSet
from mechanim.derivation.sampling.variables import VariablePool, get_dimension, is_equal
from mechanim.derivation.selection import MAX_SEARCH_STEP_COUNT, EquationSelector, SearchLimitError
from mechanim.derivation.setup_unknowns import has_new_input, is_setup_unknown
from mechanim.derivation.symbol_meanings import describe_symbol
from mechanim.derivation.typesetting import is_omitted_input, typeset_lines
from mechanim.text.latex import format_symbol_latex
from mechanim_physics import InputError
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.numerics.work import WorkLimitError, limit_work
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef

MAX_BODY_COUNT = 8
MAX_DERIVATION_WORK = 1_800_000  # of the simulations, the selection and the algebra together
_MAX_SELECTION_COUNT = (
    4  # that are tried for one target, if the algebra of the cheaper ones has no closed form
)
_PREFERRED_METHOD_FACTOR, _OTHER_METHOD_FACTOR = 0.75, 2.5
_PRINTED_EQUATION_COST = 0.75  # of one that an earlier answer has used
_PARTIAL_SOLUTION_COST = 0.7  # of a printed solution for one unknown in terms of others
_PRINTED_OPERATION_COST = 0.002  # so that the shortest of those is cited
_QUADRATIC_COST = 0.2  # of an equation that needs the quadratic formula for the target
_DEFINITION_COST = 0.01
_FORMULA_TOLERANCE = 1e-5  # relative, between a formula and the simulation
_RENAMING = Phrase("From {sources}")
_NEGATIVE_COMPONENT = Phrase("The force points against the axis")
_GRAVITATION_REASONS = {  # by the dimension of a find that has G
    get_dimension("N"): Phrase("Newton's law of gravitation"),
    get_dimension("m/s²"): Phrase("The force of gravity divided by the mass"),
}
_NO_FORMULA = "No formula was found for {name}, so its value is the simulation's."
_WORK_LIMIT = "The derivation of {name} reached its limit of work, so its value is the simulation's."
_SEARCH_LIMIT = "The search for {name} reached its limit of {count} steps, so its value is the simulation's."


def derive_solution(variant: SolvedVariant, method: str = "") -> Derivation:
    """Return the derivation, which prefers `method` (forces, energy, momentum or kinematics) if given."""
    solution = variant.solution
    answers = {
        name: Answer(_get_requested_value(solution, name), spec.unit)
        for name, spec in solution.requested_results.items()
    }
    derivations: list[Derivation] = []
    template = _NO_FORMULA
    if answers and len(variant.lab_trajectory.bodies) <= MAX_BODY_COUNT:
        try:
            with _limit_derivation():
                for radii in _list_radius_options(variant):
                    with suppress(DerivationError):
                        derivations.append(_Deriver(variant, method, radii).derive_answers(dict(answers)))
                        if _count_formulas(derivations[-1]) == len(answers):
                            break
        except WorkLimitError:
            template = _WORK_LIMIT
    remarks = [DerivationStep(Phrase(template, {"name": name}), "") for name in answers]
    return max([*derivations, Derivation(remarks, answers)], key=_count_formulas)


class StartingEquations(NamedTuple):
    model: MotionModel
    equations: list[Equation]  # which determine `target`
    target: sympy.Expr  # a symbol or its negative
    candidates: list[Equation]  # all equations that hold


def select_starting_equations(variant: SolvedVariant, name: str) -> StartingEquations:
    """Return the cheapest equations that give the find or the unknown `name`, or raise DerivationError."""
    solution = variant.solution
    answer = Answer(_get_requested_value(solution, name), solution.requested_results[name].unit)
    if len(variant.lab_trajectory.bodies) <= MAX_BODY_COUNT:
        with suppress(SearchLimitError, WorkLimitError), _limit_derivation():
            for radii in _list_radius_options(variant):
                with suppress(DerivationError):
                    deriver = _Deriver(variant, variant.clip.derivation_method or "", radii)
                    return deriver.select_equations(name, answer)
    raise DerivationError(f"no set of equations gives {name}.")


@contextmanager
def _limit_derivation() -> Iterator[None]:
    # A direction that is zero in one run gives NaN, and the filter rejects such an equation.
    with limit_work(MAX_DERIVATION_WORK), np.errstate(invalid="ignore", divide="ignore"):
        yield


def _list_radius_options(variant: SolvedVariant) -> list[dict[str, float]]:
    # A radius that does not cancel, as in a ball's height, needs a derivation without its symbol.
    free_radii = find_free_radii(variant)
    return [free_radii, {}] if free_radii else [{}]


def _count_formulas(derivation: Derivation) -> int:
    return sum(bool(answer.formula) for answer in derivation.answers.values())


def _get_requested_value(solution: ProblemSolution, name: str) -> float:
    problem = solution.problem
    if name in problem.finds:
        return solution.evaluator.evaluate_scalar(problem.finds[name].expression)
    return solution.unknown_values[[unknown.name for unknown in problem.unknowns].index(name)]


def _iterate_references(problem: Problem) -> Iterator[MomentQuantityRef]:
    """Yield each quantity at a moment that a find or a condition uses."""
    variables = [
        variable for formula in problem.finds.values() for variable in collect_variables(formula.expression)
    ]
    for variable in (
        *variables,
        *(variable for condition in problem.conditions for variable in condition.variables),
    ):
        formula = isinstance(variable, ResultRef) and find_result_formula(problem, variable.name)
        expanded = collect_variables(problem.parse_formula(formula).expression) if formula else [variable]
        yield from (reference for reference in expanded if isinstance(reference, MomentQuantityRef))


class _Deriver:
    def __init__(self, variant: SolvedVariant, method: str, radii: dict[str, float]) -> None:
        self._file_variant = variant
        if radii:
            variant = solve_with_radii(variant, radii)
        self._problem, self._method = variant.clip.problem, method
        inputs = collect_inputs(variant)
        self._pool = VariablePool()
        self._runs = RunSet(variant, inputs, list(dict.fromkeys(_iterate_references(self._problem))))
        self._model = MotionModel(
            variant, self._runs, Statement(variant, inputs, self._runs, self._pool), self._pool
        )
        self._lines: list[Line | Note | Phrase] = []
        self._printed: dict[tuple[sympy.Expr, sympy.Expr], Line] = {}  # by its two sides
        self._repetitions = RepetitionDetector(self._pool)
        self._targets: dict[str, sympy.Symbol] = {}
        self._names: dict[sympy.Symbol, str] = {}
        self._tolerances: dict[str, float] = {}  # relative, of each find that a run only approaches
        self._definitions: dict[sympy.Symbol, Equation] = {}
        self._aliases: dict[sympy.Symbol, sympy.Expr] = {}  # a variable that is another, up to its sign
        # The unknown keys whose magnitude is a find, and so is derived instead.
        self._negative_names = [
            name for name, value in self._model.statement.unknowns.items() if not value.is_Symbol
        ]

    def select_equations(self, name: str, answer: Answer) -> StartingEquations:
        negatives = {name: self._model.statement.unknowns[name] for name in self._negative_names}
        equations = self._prepare_equations({name: answer})
        target = negatives.get(name, self._targets.get(name))
        # The value differs from the file's if it depends on a radius that the file omits.
        if target is not None and is_equal(self._model.evaluate(target)[0], answer.value):
            (symbol,) = target.free_symbols
            for selection in self._generate_selections(symbol, equations):
                return StartingEquations(self._model, self._sort_equations(selection), target, equations)
        raise DerivationError(f"no set of equations gives {name}.")

    def _prepare_equations(self, answers: dict[str, Answer]) -> list[Equation]:
        """Add the targets of `answers`, and return all equations that hold."""
        targets = self._targets
        for name, answer in answers.items():
            with suppress(DerivationError):
                if name not in self._negative_names:
                    targets[name] = self._add_target(name, answer)
        equations = [*generate_equations(self._model), *self._definitions.values()] if targets else []
        equations = substitute_defined_squares(equations, self._definitions.values(), self._pool)
        equations += substitute_defined_work(equations, self._definitions.values())
        equations = merge_aliases(equations, self._aliases, targets.values(), self._pool)
        self._definitions = {
            equation.left: equation
            for equation in equations
            if not equation.principle and equation.left in self._definitions
        }
        return equations

    def derive_answers(self, answers: dict[str, Answer]) -> Derivation:
        equations, targets = self._prepare_equations(answers), self._targets
        equations += substitute_defined_totals(equations, self._definitions.values(), self._pool)
        equations = self._split_kinetic_loss(equations)
        further_names = self._list_further_unknowns(equations)
        setup_names = [name for name in further_names if is_setup_unknown(self._file_variant.solution, name)]
        for name in sorted(answers, key=lambda name: (name in further_names, name in setup_names)):
            answer = answers[name]
            if name in self._negative_names:
                continue
            line_count = len(self._lines)
            if name in further_names:
                symbol = f"${self._names[targets[name]]}$"
                self._lines.append(Phrase("The same data also give {symbol}.", {"symbol": symbol}))
            try:
                if name not in targets:
                    raise DerivationError(f"{name} has no symbolic form.")
                answers[name] = answer._replace(formula=self._derive_answer(name, targets[name], equations))
                self._lines += explain_direction(self._model, name)
            except DerivationError:
                self._lines += [
                    note for note in list_motion_equations(self._model) if note not in self._lines
                ]
                self._lines.append(Phrase(_NO_FORMULA, {"name": name}))
            except SearchLimitError:
                self._lines.append(Phrase(_SEARCH_LIMIT, {"name": name, "count": str(MAX_SEARCH_STEP_COUNT)}))
            except WorkLimitError:
                self._lines.append(Phrase(_WORK_LIMIT, {"name": name}))
            if name in setup_names and not has_new_input(
                self._file_variant, self._pool, self._lines[:line_count], self._lines[line_count:]
            ):
                del self._lines[line_count:]
                answers[name] = answers[name]._replace(is_auxiliary=True)
        for name in self._negative_names:
            finds = (
                other for other, symbol in targets.items() if symbol == -self._model.statement.unknowns[name]
            )
            if formula := next((answers[other].formula for other in finds), ""):
                answers[name] = answers[name]._replace(formula=f"-({formula})")
        lines = _postpone_remarks(self._lines, answers)
        steps, variables = typeset_lines(self._file_variant, lines, self._model, self._names)
        symbols = {
            latex: describe_symbol(self._model, variable, targets) for latex, variable in variables.items()
        }
        return Derivation(steps, answers, symbols)

    def _split_kinetic_loss(self, equations: list[Equation]) -> list[Equation]:
        """Return `equations` with a lost kinetic energy as K_i − K_f, unless another energy is a target."""
        energies = [symbol for symbol in self._targets.values() if self._pool.variables[symbol].unit == "J"]
        definition = self._definitions.get(energies[0]) if len(energies) == 1 else None
        if definition is None or not (parts := split_kinetic_loss(self._model, definition)):
            return equations
        self._definitions[definition.left] = parts[-1]
        return [*(equation for equation in equations if equation.left != definition.left), *parts]

    def _list_further_unknowns(self, equations: list[Equation]) -> list[str]:
        """Return the unknown keys that no find's equations contain."""
        problem, targets = self._problem, self._targets
        finds = [symbol for name, symbol in targets.items() if name in problem.finds]
        names = [
            name for name, symbol in targets.items() if name not in problem.given and symbol not in finds
        ]
        if not (finds and names):
            return []
        symbols: set[sympy.Symbol] = set()
        for target in finds:
            try:
                selection = next(self._generate_selections(target, equations))
            except StopIteration, SearchLimitError:
                return []
            symbols.update(*((equation.left - equation.right).free_symbols for equation in selection))
        return [name for name in names if targets[name] not in symbols]

    def _generate_selections(
        self, target: sympy.Symbol, equations: list[Equation]
    ) -> Iterator[list[Equation]]:
        """Return the subsets of `equations` that determine `target`, the cheapest first."""
        # The definition of a find that a law gave directly is still unused, as p = m v is after p = F t.
        direct_finds = {line.left for line in self._printed.values() if line.principle and line.answer_name}
        candidates = [
            equation
            for equation in equations
            if equation.principle
            or equation.left not in self._definitions
            or equation.left in {target, *direct_finds}
            or self._find_printed(equation)
        ]
        selections = EquationSelector(candidates, self._pool).generate_selections(
            target,
            [self._get_cost(equation) + _get_quadratic_cost(equation, target) for equation in candidates],
        )
        if not self._pool.values[target].any():  # its row of the Jacobian would vanish
            selections = iter([[self._definitions[target]]] if target in self._definitions else [])
        return selections

    def _add_target(self, name: str, answer: Answer) -> sympy.Symbol:
        """Return the variable of `name`, which has a definition unless it is one of the model's."""
        model = self._model
        if name in model.statement.unknowns:
            symbol = model.statement.unknowns[name]
            self._names.setdefault(symbol, self._pool.variables[symbol].latex)
            return symbol
        if (terminal_speed := add_terminal_speed(model, name)) is not None:
            self._names[terminal_speed] = self._pool.variables[terminal_speed].latex
            self._tolerances[name] = LIMIT_TOLERANCE
            return terminal_speed
        expression = model.statement.convert_formula(
            str(self._problem.raw_finds[name]), QuantityResolver(model).resolve_reference
        )
        expression = expression.xreplace(self._aliases)
        latex = format_symbol_latex(name)
        is_word = latex.startswith(r"\text")
        given_unknowns = {
            symbol for key, symbol in model.statement.unknowns.items() if key in self._problem.given
        }
        found = {symbol for key, symbol in self._targets.items() if key in self._problem.finds}
        free = set(self._pool.list_unknowns(expression)) - found - given_unknowns
        if expression in free:
            self._names |= {} if is_word else {expression: latex}
            return expression
        symbol = self._pool.add_variable(latex, answer.unit, np.array(model.evaluate(expression)))
        self._names[symbol] = latex
        is_negated = -expression in free and -expression not in model.statement.unknowns.values()
        if is_negated and answer.unit == "N":  # the symbol of a force is the length of its arrow
            self._definitions[symbol] = Equation("", _NEGATIVE_COMPONENT, symbol, expression, 0.0)
            return symbol
        if is_negated:
            self._aliases[-expression] = -symbol
            self._pool.variables[symbol].time_index = self._pool.variables[-expression].time_index
            return symbol
        formula = self._problem.finds[name].expression
        reason = refine_definition(model, name, expression) or get_definition_reason(
            formula, list(collect_variables(formula))
        )
        if isinstance(formula, MomentQuantityRef) and expression.has(model.statement.gravitational_constant):
            reason = _GRAVITATION_REASONS.get(get_dimension(answer.unit), reason)
        self._definitions[symbol] = Equation("", reason, symbol, expression, 0.0)
        return symbol

    def _derive_answer(self, name: str, target: sympy.Symbol, equations: list[Equation]) -> str:
        """Add the lines for `target`, and return its verified formula."""
        if target in self._definitions and self._definitions[target].right == 0:
            return self._derive_zero(name, target)
        selections = self._generate_selections(target, equations)
        for selection in islice(selections, _MAX_SELECTION_COUNT):
            starts = {
                self._get_key(equation): self._find_printed(equation) or _build_start(equation)
                for equation in self._sort_equations(selection)
            }
            eliminator = Eliminator(self._pool, list(starts.values()), target, list(self._targets.values()))
            with suppress(DerivationError):
                result = eliminator.solve_for_target()
                formula = self._verify_formula(name, result.right)
                evaluated = [line for line in starts.values() if line.left == target and has_value(line)]
                if evaluated:  # an earlier answer needed it
                    evaluated[0].answer_name = evaluated[0].answer_name or name
                    return formula
                eliminator, result = self._solve_stepwise(list(starts.values()), result) or (
                    eliminator,
                    result,
                )
                if not any(map(self._find_printed, selection)) and (
                    brief := self._repetitions.abbreviate_steps(list(starts.values()), eliminator.lines)
                ):
                    starts = {key: line for key, line in starts.items() if line in brief}
                    eliminator.lines = [result]
                new_starts = [line for line in starts.values() if line not in self._lines]
                if new_starts and eliminator.lines == [result] and _is_repetition(new_starts[-1], result):
                    result, eliminator.lines = new_starts[-1], []
                notes = {
                    self._get_key(equation): (*equation.notes, *explain_geometry(self._model, equation))
                    for equation in selection
                }
                lines: list[Line | Note] = [
                    *explain_extremum(self._model, name),
                    *explain_driving_force(self._model, name),
                    *explain_gravity_work(self._model, name),
                ]
                for key, start in starts.items():
                    lines += [*notes[key], start]
                lines += eliminator.lines
                new_lines: list[Line | Note] = [
                    line for line in dict.fromkeys(lines) if line not in self._lines
                ]
                if isinstance(
                    definition := new_lines[0] if len(new_lines) == 2 else None, Line
                ) and _is_renaming(definition, result):
                    result.template, result.arguments = (
                        _RENAMING.template,
                        {"sources": result.arguments["sources"]},
                    )
                    del starts[definition.left, definition.right], new_lines[0]
                self._lines += new_lines
                result.answer_name = result.answer_name or name
                self._printed |= starts
                # Later answers can cite each solution.
                for line in dict.fromkeys([*eliminator.lines, *filter(has_value, starts.values())]):
                    if line.left.is_Symbol and not line.right.has(line.left):
                        cost = _PARTIAL_SOLUTION_COST * bool(
                            self._pool.list_unknowns(line.right) and not has_value(line)
                        )
                        equations.append(reused := Equation("", Phrase(""), line.left, line.right, cost))
                        self._printed[self._get_key(reused)] = line
                return formula
        raise DerivationError(f"no set of equations gives {name}.")

    def _solve_stepwise(self, starts: list[Line], result: Line) -> tuple[Eliminator, Line] | None:
        """Return a shorter form of `result` in evaluated symbols with its eliminator, or None."""
        if count_operations(result.right) < MIN_FORMULA_OPERATION_COUNT and not any(map(has_value, starts)):
            return None
        eliminator = StepwiseEliminator(self._pool, starts, result.left, list(self._targets.values()))
        with suppress(DerivationError):
            shorter = eliminator.solve_shorter(result.right)
            evaluations = eliminator.list_new_evaluations()
            symbols = {symbol for line in (*evaluations, shorter) for symbol in line.right.free_symbols}
            # An input that cancels in `result` need not be stated, and then it has no value to substitute.
            variables = [self._pool.variables[symbol] for symbol in symbols - result.right.free_symbols]
            is_clearly_shorter = count_operations(shorter.right) + 2 < count_operations(result.right)
            has_canceled_mass = any(
                variable.unit == "kg" and variable.symbol in line.symbols
                for variable in variables
                for line in (evaluations if is_clearly_shorter else [*evaluations, shorter])
            )
            if not (
                has_canceled_mass
                or any(is_omitted_input(self._file_variant, variable) for variable in variables)
            ):
                for line in evaluations:
                    line.is_evaluated = True
                return eliminator, shorter
        return None

    def _derive_zero(self, name: str, target: sympy.Symbol) -> str:
        """Add the reason that the find `name` is zero, and return its verified formula."""
        zero = self._definitions[target].right
        if (explanation := explain_zero(self._model, self._problem.finds[name].expression)) is None:
            raise DerivationError(f"no reason is known for {name} = 0.")
        reason, notes = explanation
        formula = self._verify_formula(name, zero)
        self._lines += [note for note in notes if note not in self._lines]
        self._lines.append(Line(target, zero, reason.template, dict(reason.arguments), "kinematics", name))
        return formula

    @staticmethod
    def _get_key(equation: Equation) -> tuple[sympy.Expr, sympy.Expr]:
        return equation.left, equation.right

    def _find_printed(self, equation: Equation) -> Line | None:
        return self._printed.get(self._get_key(equation))

    def _get_cost(self, equation: Equation) -> float:
        cost = equation.cost
        if not cost and equation.reason.template:  # a definition, which follows the result that it gave
            return _DEFINITION_COST
        if cost and self._find_printed(equation):
            if equation.left.is_Symbol and not self._pool.list_unknowns(equation.right):
                return 0.0  # it is a solution in the givens, as I = ½ m r² is
            operation_count = count_operations(equation.left - equation.right)
            cost = min(cost, _PRINTED_EQUATION_COST + _PRINTED_OPERATION_COST * operation_count)
        # Forces give only an acceleration, so that method needs kinematics too.
        if self._method and equation.method and (self._method, equation.method) != ("forces", "kinematics"):
            return cost * (
                _PREFERRED_METHOD_FACTOR if equation.method == self._method else _OTHER_METHOD_FACTOR
            )
        return cost

    def _sort_equations(self, equations: list[Equation]) -> list[Equation]:
        """Put the laws first, in the order of events, then supporting relations, then the definition."""

        def get_time_index(equation: Equation) -> int:
            is_simultaneous = equation.method == "forces"
            group = (
                [other for other in equations if other.method == "forces"] if is_simultaneous else [equation]
            )
            unknowns = self._pool.list_unknowns(*(other.left - other.right for other in group))
            return max((self._pool.variables[symbol].time_index or 0 for symbol in unknowns), default=0)

        def starts_after_impact(equation: Equation) -> bool:
            if equation.subject is None:
                return False
            time_index, is_after = equation.subject.nodes[0]
            return is_after and bool(self._model.has_impulse(equation.subject.bodies, time_index))

        has_only_second_laws = all(equation.principle == "second_law" for equation in equations)
        return sorted(
            equations,
            key=lambda equation: (
                int(not equation.method) if equation.principle else 2,
                get_time_index(equation) if equation.method else 0,
                equation.principle in ("friction", "drag"),
                # A stage that starts just after an impact follows the laws of that impact.
                equation.principle == "energy" and starts_after_impact(equation),
                # The whole system gives the acceleration, which a part of it then needs.
                -len(equation.subject.bodies) if equation.subject and has_only_second_laws else 0,
            ),
        )

    def _verify_formula(self, name: str, expression: sympy.Expr) -> str:
        """Return the text of `expression`, if that has the value and the unit of `name` in a new run."""
        variables = {str(symbol): variable for symbol, variable in self._pool.variables.items()}
        tree = TreeBuilder(self._pool, has_leading_fractions=False).build_tree(expression)
        text = format_formula_text(tree, lambda symbol_name: variables[symbol_name].formula_text)
        text = self._model.statement.spell_out_units(text)
        signed_values = self._model.evaluate(expression)
        sizes = [_get_requested_value(run.solution, name) for run in self._runs.runs]
        if min(sizes) >= 0 and signed_values[1:].min() < 0:  # a size that is zero at the file's own givens
            text = f"abs({text})"
        relative_tolerance = self._tolerances.get(name, _FORMULA_TOLERANCE)
        for solution in (self._file_variant.solution, self._runs.verification_run.solution):
            try:
                formula = solution.problem.parse_formula(text)
                value, expected = (
                    solution.evaluator.evaluate_scalar(formula.expression),
                    _get_requested_value(solution, name),
                )
            except InputError as error:
                raise DerivationError(f"{text} is not a valid formula: {error}") from None
            unit = solution.requested_results[name].unit
            # An answer may be zero at the file's own givens alone.
            tolerance = 1e-9 * (np.abs(signed_values).max() if expression else 1)
            has_unit = not expression or _remove_radians(formula.unit) == _remove_radians(unit)
            if not (
                has_unit and math.isclose(value, expected, rel_tol=relative_tolerance, abs_tol=tolerance)
            ):
                raise DerivationError(f"{text} gives {value} {formula.unit}, and not {expected} {unit}.")
        return text


def _postpone_remarks(
    lines: list[Line | Note | Phrase], answers: dict[str, Answer]
) -> list[Line | Note | Phrase]:
    """Return `lines` with each remark that quotes the value of an answer after the line of that answer."""
    values = {
        index: abs(answers[line.answer_name].value)
        for index, line in enumerate(lines)
        if isinstance(line, Line) and line.answer_name
    }

    def get_sort_key(index: int) -> tuple[int, bool]:
        quoted = line.quoted_values if isinstance(line := lines[index], Note) else ()
        later = [
            other for other in values if other > index and np.isclose(quoted, values[other], atol=0).any()
        ]
        return max(later, default=index), bool(later)

    return [lines[index] for index in sorted(range(len(lines)), key=get_sort_key)]


def _get_quadratic_cost(equation: Equation, target: sympy.Symbol) -> float:
    residual = equation.left - equation.right
    has_both_powers = residual.has(target**2) and residual.xreplace({target**2: 1}).has(target)
    return _QUADRATIC_COST * bool(has_both_powers and residual.xreplace({target: 0}) != 0)


def _remove_radians(unit: str) -> tuple[float, ...]:
    """Return the dimension of `unit` without its angle, since v = r ω drops a radian."""
    return tuple(
        power for power, angle in zip(get_dimension(unit), get_dimension("rad"), strict=True) if not angle
    )


def _build_start(equation: Equation) -> Line:
    """Return the line of `equation`, negated if every term has a minus sign, as in −h = −½ g t²."""
    left_signs, right_signs = (
        {sympy.sign(term.as_coeff_Mul()[0]) for term in sympy.Add.make_args(side)}
        for side in (equation.left, equation.right)
    )
    # The axis of a total momentum is arbitrary, so its final value gets no minus sign.
    is_reversed = equation.principle == "momentum" and right_signs == {-1} and -1 in left_signs
    sign = -1 if is_reversed or 1 not in left_signs | right_signs else 1
    return Line(
        sign * equation.left,
        sign * equation.right,
        equation.reason.template,
        dict(equation.reason.arguments),
        equation.principle,
        subject=equation.subject,
        sign=sign,
    )


def _is_repetition(start: Line, result: Line) -> bool:
    """Return whether `result` only substitutes numbers into `start`, which can then show them itself."""
    return (start.left, start.right) == (result.left, result.right) and count_operations(start.right) > 0


def _is_renaming(definition: Line, result: Line) -> bool:
    """Return whether `definition` is ± an earlier result, which the line `result` substitutes."""
    is_signed_symbol = not definition.principle and count_operations(definition.right) == 0
    return is_signed_symbol and result.arguments.get("destination") == [definition]
