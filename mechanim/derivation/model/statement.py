"""The problem's statement in symbols: its inputs, its unknowns, and the formulas of its keys."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import use_file_decimal_mark
from mechanim.derivation.evaluation import FUNCTION_NAMES, evaluate_expression, evaluate_first
from mechanim.derivation.model.recognition import StatedValue
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.inputs import (
    LETTERS_BY_UNIT,
    ProblemInput,
    add_latex_subscript,
    get_caption_latex,
)
from mechanim.derivation.sampling.runs import RunSet
from mechanim.derivation.sampling.variables import VariablePool, get_dimension, is_equal
from mechanim.text.equations import format_name_latex, format_quantity_latex
from mechanim.text.latex import format_symbol_latex
from mechanim_physics import InputError
from mechanim_physics.expressions.parser import COMPARISON_PATTERN, SyntaxNode
from mechanim_physics.expressions.time_varying import TIME_VARIABLE
from mechanim_physics.expressions.tree import Variable as Reference
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.symbol_table import CONSTANTS, extract_formula_text, is_formula
from mechanim_physics.problems.variables import Condition, Formula, MomentSpec
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import flatten_values
from mechanim_physics.schema.number_parser import parse_numeral

type ReferenceResolver = Callable[[Reference], sympy.Expr]

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow},
    **{"negative": operator.neg, "sqrt": sympy.sqrt},
    **{name: function for function, name in FUNCTION_NAMES.items()},
}


_UNIT_NAMES = {"m": "meter", "s": "second", "kg": "kilogram", "N": "newton", "J": "joule", "W": "watt"}


def _reject_reference(reference: Reference) -> sympy.Expr:
    raise DerivationError(f"{reference} is not a constant.")


class Statement:
    """The symbols of the inputs and the unknowns, with a conversion of the file's formulas into them."""

    def __init__(
        self, variant: SolvedVariant, inputs: Sequence[ProblemInput], runs: RunSet, pool: VariablePool
    ) -> None:
        self._variant, self._runs, self._pool = variant, runs, pool
        self._problem = problem = variant.clip.problem
        self._names: dict[str, sympy.Expr] = {"pi": sympy.pi, "π": sympy.pi}
        self._literals: dict[tuple[float, tuple[float, ...]], sympy.Symbol] = {}
        self.key_values: dict[str, sympy.Expr] = {}  # of each scalar key with a constant value
        self.varying_texts: dict[str, str] = {}  # of each key whose formula varies during the run
        self.unknowns: dict[str, sympy.Expr] = {}  # a symbol, or its negative if a find is the magnitude
        self.stated_values: list[StatedValue] = []
        for index, entry in enumerate(inputs):
            if not self._is_computed_default(entry):
                self._add_input(entry, entry.value * np.array([run.factors[index] for run in runs.runs]))
        for index, unknown in enumerate(problem.unknowns):
            values = np.array([run.solution.unknown_values[index] for run in runs.runs])
            symbol = variant.notation.find_key_symbol(unknown.name)
            latex = (
                get_caption_latex(symbol.caption)
                if symbol
                else format_name_latex(unknown.name.rpartition(".")[2])
            )
            is_given = unknown.name in problem.given
            sign = -1 if not is_given and unknown.si_unit == "rad" and self._is_negated_find(values) else 1
            variable = pool.add_variable(
                format_symbol_latex(unknown.name) if is_given else latex, unknown.si_unit, sign * values
            )
            self.unknowns[unknown.name] = (self._names if is_given else self.key_values)[unknown.name] = (
                sign * variable
            )
            self.stated_values.append(StatedValue(variable, unknown.si_unit, sign * values, unknown.name))
        self._add_key_formulas()
        self._add_slope_angles()
        for moment in self._iterate_moments():
            self._add_moment_values(moment)

    def _add_slope_angles(self) -> None:
        """State the angle of each incline that has both a height and a length."""
        sizes = {stated.key: stated for stated in self.stated_values}
        for key, entry in self._variant.entries.items():
            owner, _, name = key.rpartition(".")
            height, length = (sizes.get(f"{owner}.{size}") for size in ("height", "length"))
            if name == "angle" and entry.raw_value is None and entry.value and height and length:
                angle = sympy.asin(height.expression / length.expression)
                self.stated_values.append(
                    StatedValue(angle, "rad", np.arcsin(height.values / length.values), key)
                )

    def _is_negated_find(self, values: np.ndarray) -> bool:
        """Return whether `values` are negative, and a find is their magnitude in every run."""
        evaluators = self._runs.evaluators
        return bool((values < 0).all()) and any(
            is_equal(
                np.array([evaluator.evaluate_scalar(find.expression) for evaluator in evaluators]), -values
            )
            for find in self._problem.finds.values()
        )

    @property
    def gravitational_constant(self) -> sympy.Expr:
        if "G" not in self._names:
            value, unit = CONSTANTS["G"]
            default = self.key_values.get("gravitational_constant")
            self._names["G"] = default or self._pool.add_variable(
                "G", unit, np.full(len(self._runs.runs), value), formula_text="G"
            )
        return self._names["G"]

    @cached_property
    def time(self) -> sympy.Symbol:
        """The independent variable t, which only notes display."""
        return self._pool.add_variable(
            "t", "s", np.ones(len(self._runs.runs)), formula_text="t", is_independent=True
        )

    @cached_property
    def position(self) -> sympy.Symbol:
        """The independent variable x, which only notes display."""
        return self._pool.add_variable(
            "x", "m", np.ones(len(self._runs.runs)), formula_text="x", is_independent=True
        )

    @cached_property
    def time_formulas(self) -> dict[str, sympy.Expr]:
        """The formula of each key that varies with the time alone."""

        def resolve(reference: Reference) -> sympy.Expr:
            return self.time if reference == TIME_VARIABLE else _reject_reference(reference)

        formulas = {}
        for name, text in self.varying_texts.items():
            with suppress(DerivationError, InputError):
                if (formula := self.convert_formula(text, resolve, ("t",))).has(self.time):
                    formulas[name] = formula
        return formulas

    def convert_formula(
        self, text: str, resolve: ReferenceResolver = _reject_reference, variables: tuple[str, ...] = ()
    ) -> sympy.Expr:
        """Return the formula `text`. `resolve` gives each quantity of the run, and `variables` may have t."""
        with use_file_decimal_mark(self._variant.clip.tree):
            tree = self._problem.symbol_table.parse_text(extract_formula_text(text), variables)
            return self._convert_node(tree, resolve, variables)

    def _convert_node(
        self, node: SyntaxNode, resolve: ReferenceResolver, variables: tuple[str, ...]
    ) -> sympy.Expr:
        if node.kind == "number":
            return (
                self._convert_number(f"{node.text} {node.unit}".strip())
                if node.unit
                else sympy.Rational(repr(parse_numeral(node.text).value))
            )
        if not node.operands:
            return self._convert_name(node.text, resolve, variables)
        operands = [self._convert_node(operand, resolve, variables) for operand in node.operands]
        if node.text == "abs":
            return operands[0] * (1 if evaluate_first(operands[0], self._pool.values) >= 0 else -1)
        if node.text not in _OPERATIONS:
            raise DerivationError(f"{node.text} has no closed form.")
        result = _OPERATIONS[node.text](*operands)
        factor, carrier = result.as_independent(*result.free_symbols, as_Add=False)
        variable = self._pool.variables.get(carrier)
        if variable and variable.is_literal and variable.values[0] == 1:  # 0.1 * pi * 1 rad/s is one value
            return self.get_literal(float(factor), variable.unit)
        return result

    def _convert_name(self, name: str, resolve: ReferenceResolver, variables: tuple[str, ...]) -> sympy.Expr:
        problem = self._problem
        if name in self._names and name not in variables:
            return self._names[name]
        if name == "G":
            return self.gravitational_constant
        if name in problem.given and name not in variables:
            return self.convert_formula(str(problem.given[name]))
        raw_find = str(problem.raw_finds.get(name, name))
        if name not in variables and extract_formula_text(raw_find) != name:
            return self.convert_formula(raw_find, resolve)
        expression = problem.symbol_table.parse_term(name, independent_variables=variables).expression
        if normalize_name(name) in self.key_values:
            return self.key_values[normalize_name(name)]
        if isinstance(expression, Reference):
            return resolve(expression)
        if len(references := collect_variables(expression)) == 1:  # a key in degrees, times a factor
            return resolve(references[0])
        return self._convert_number(name)

    def _convert_number(self, text: str) -> sympy.Expr:
        """Return the constant `text`, which is printed as its value unless it equals an input."""
        term = self._problem.symbol_table.parse_term(text)
        if not isinstance(term.expression, float):
            raise DerivationError(f"{text} is not a number.")
        return self.get_literal(term.expression, term.display_unit)

    def get_literal(self, value: float, unit: str, letter: str = "") -> sympy.Expr:
        if not value:
            return sympy.Integer(0)
        if unit == "rad" and math.isclose(quarter_turns := value / (math.pi / 2), round(quarter_turns)):
            return round(quarter_turns) * sympy.pi / 2
        if value < 0:
            return -self.get_literal(-value, unit, letter)
        if (key := (value, get_dimension(unit))) not in self._literals:
            values = np.full(len(self._runs.runs), value)
            number = format_quantity_latex(
                self._variant.clip.number_style.format_si_value(value, unit, ".6g")
            )
            text = f"({value:.15g} {unit})"
            symbol = self._pool.add_variable(
                self._find_unused_latex(letter) if letter else number,
                unit,
                values,
                formula_text=text,
                is_literal=not letter,
            )
            self._literals[key] = symbol
            self.stated_values.append(StatedValue(symbol, unit, values))
        return self._literals[key]

    def spell_out_units(self, text: str) -> str:
        """Return the formula `text`, with the full name for each unit that is also the name of a given."""

        def replace_symbol(match: re.Match[str]) -> str:
            return _UNIT_NAMES.get(match[0], match[0]) if match[0] in self._problem.given else match[0]

        return re.sub(
            r"\([\d.e+-]+ [^\s()]+\)", lambda number: re.sub("[A-Za-z]+", replace_symbol, number[0]), text
        )

    def _find_unused_latex(self, latex: str) -> str:
        used = {variable.latex for variable in self._pool.variables.values()}
        used |= set(map(format_symbol_latex, self._problem.finds))
        options = (latex, *(add_latex_subscript(latex, str(number)) for number in range(1, len(used) + 2)))
        return next(option for option in options if option not in used)

    def _is_computed_default(self, entry: ProblemInput) -> bool:
        """Return whether `entry` is an omitted key whose value follows from the other keys."""
        path = entry.slots[0].path if entry.slots and not entry.is_perturbed else ()
        runs = self._runs.runs if len(path) == 1 else ()
        return len({getattr(run.solution.parameters, str(path[0]), None) for run in runs}) > 1

    def _add_input(self, entry: ProblemInput, values: np.ndarray) -> None:
        latex = entry.latex if entry.is_given else self._find_unused_latex(entry.latex)
        latex = self._find_unused_latex("R") if "dm" in latex else latex  # dm/dt would read as a quotient
        symbol = self._pool.add_variable(latex, entry.unit, values, formula_text=entry.formula_text)
        self.stated_values.append(StatedValue(symbol, entry.unit, values))
        if entry.is_given:
            self._names[entry.formula_text] = symbol
        for slot in entry.slots:
            value = (1 if slot.factor > 0 else -1) * symbol + round(slot.offset / 90) * sympy.pi / 2
            self.stated_values.append(
                StatedValue(value, entry.unit, evaluate_expression(value, self._pool.values), slot.name)
            )
            if not isinstance(slot.path[-1], int):
                self.key_values[slot.name] = value

    def _add_key_formulas(self) -> None:
        """Add each key whose formula is constant. A formula of the time is left to the principles."""
        for name, entry in self._variant.entries.items():
            if not isinstance(entry.field_type, NumberField):
                continue
            unit = "rad" if entry.unit == "deg" else entry.unit
            for path, raw_value in flatten_values(entry.path, entry.raw_value):
                with suppress(DerivationError, InputError):
                    if is_formula(raw_value):
                        text_key = name + "".join(f"[{index}]" for index in path[len(entry.path) :])
                        self.varying_texts[text_key] = str(raw_value)
                        value = self.convert_formula(str(raw_value))
                        del self.varying_texts[text_key]
                        if unit == "rad" and not value.free_symbols and not value.has(sympy.pi):
                            value = self.get_literal(float(value), unit, r"\theta")
                        values = np.broadcast_to(
                            evaluate_expression(value, self._pool.values), len(self._runs.runs)
                        )
                        self.stated_values.append(StatedValue(value, unit, values, name))
                        self.key_values |= {name: value} if path == entry.path else {}

    def _iterate_moments(self) -> Iterator[MomentSpec]:
        problem = self._problem
        yield from (*problem.conditions, *problem.moments.values(), *problem.trigger_moments.values())
        yield from [problem.end_moment] if problem.end_moment else []

    def _add_moment_values(self, moment: MomentSpec) -> None:
        """Add the constant side of a condition, or a moment's time."""
        if isinstance(moment, Formula) and isinstance(moment.expression, float):
            raw_texts = [
                text
                for name, text in self._problem.raw_moments.items()
                if self._problem.moments[name] is moment
            ]
            sides = [(str(text), moment.expression, "s") for text in raw_texts]
        elif isinstance(moment, Condition):
            constants = [side for side in (moment.left, moment.right) if isinstance(side, float)]
            sides = [
                (text.strip(), value, moment.unit)
                for text in re.split(COMPARISON_PATTERN, moment.text)
                for value in constants
                if text
            ]
        else:
            return
        for text, value, unit in sides:
            with suppress(DerivationError, InputError):
                if is_number(text) and text not in self._problem.given:
                    letter = next(
                        (
                            letter
                            for other, letter in LETTERS_BY_UNIT.items()
                            if get_dimension(other) == get_dimension(unit)
                        ),
                        "",
                    )
                    is_period = isinstance(moment, Condition) and moment.subject.endswith("period")
                    self.get_literal(value, unit, "T" if is_period else letter)
                else:
                    expression = self.convert_formula(text)
                    values = np.broadcast_to(
                        evaluate_expression(expression, self._pool.values), len(self._runs.runs)
                    )
                    if is_equal(values[0], value):
                        self.stated_values.append(StatedValue(expression, unit, values))
