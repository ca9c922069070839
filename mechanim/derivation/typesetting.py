"""Conversion of the lines of a derivation to numbered steps in LaTeX and text."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import sympy

from mechanim.analysis.labels import format_formula_value, format_raw_value
from mechanim.analysis.variants import SolvedVariant
from mechanim.analysis.worked_solution import format_substituted_value
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.derivation.algebra.elimination import SUBSTITUTION_REASON, Line
from mechanim.derivation.algebra.printing import TreeBuilder
from mechanim.derivation.algebra.text_printing import (
    convert_symbol_to_text,
    convert_template_to_text,
    format_expression_text,
)
from mechanim.derivation.evaluation import evaluate_tree, is_negligible
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Note
from mechanim.derivation.naming import allocate_names, choose_letters
from mechanim.derivation.result import NAME_ARGUMENTS, DerivationError, DerivationStep, EquationTerm, Phrase
from mechanim.derivation.sampling.variables import Variable, VariablePool, get_dimension
from mechanim.derivation.symbol_meanings import describe_equation
from mechanim.text.equations import format_expression_latex, format_quantity_latex
from mechanim_physics.expressions.parser import SyntaxNode
from mechanim_physics.problems.variables import Formula

_GRAVITATIONAL_UNIT = "N·m²/kg²"
_PLACEHOLDER_CODE = 0xE000
_DEGREES_PATTERN = re.compile(r"(\d+(?:[.,]\d+)?)\s*(?:°|deg|\^\{?\\circ)")


def typeset_lines(
    variant: SolvedVariant,
    lines: Sequence[Line | Note | Phrase],
    model: MotionModel,
    fixed_names: Mapping[sympy.Symbol, str],
) -> tuple[list[DerivationStep], dict[str, Variable]]:
    """Return the given values and a step for each line, with the variable of each symbol by its LaTeX.

    `fixed_names` has the LaTeX of the finds.
    """
    rod_lengths = list(filter(None, map(model.find_rod_length, range(len(model.bodies)))))
    typesetter = _Typesetter(variant, lines, model.pool, fixed_names, rod_lengths)
    steps = [DerivationStep(remark, "") for remark in typesetter.generate_given_remarks()]
    for line in lines:
        if isinstance(line, Line):
            step = typesetter.build_step(line)
            steps.append(step if step.is_derived else step._replace(**describe_equation(model, line)))
            steps += [DerivationStep(remark, "") for remark in typesetter.generate_descriptions(line)]
        else:
            steps.append(typesetter.build_note_step(line if isinstance(line, Note) else Note(line)))
    return steps, typesetter.variables_by_latex


def is_omitted_input(variant: SolvedVariant, variable: Variable) -> bool:
    """Return whether `variable` is a mass or a length that has its key's default value."""
    entry = variant.entries.get(variable.formula_text)
    preset = variant.entries.get(f"{variable.formula_text.rpartition('.')[0]}.preset".lstrip("."))
    return bool(
        entry
        and not (preset and preset.value)  # a planet's mass and radius are data
        and entry.raw_value is None
        and variable.unit in ("kg", "m")
        and variable.formula_text not in variant.clip.problem.given
    )


class _Typesetter:
    def __init__(
        self,
        variant: SolvedVariant,
        items: Sequence[Line | Note | Phrase],
        pool: VariablePool,
        fixed_names: Mapping[sympy.Symbol, str],
        rod_lengths: Sequence[sympy.Expr],
    ) -> None:
        self._rod_lengths = rod_lengths
        lines = [item for item in items if isinstance(item, Line)]
        self._variant, self._lines, self._pool = variant, lines, pool
        symbols = set().union(*(line.symbols for line in lines))
        symbols.update(
            *(part.free_symbols for item in items if isinstance(item, Note) for part in item.expressions)
        )
        variables = choose_letters(
            [variable for variable in pool.variables.values() if variable.symbol in symbols], fixed_names
        )
        self._variables = {str(variable.symbol): variable for variable in variables}
        self._described_symbols = set(fixed_names)
        self._has_only_lines = not any(
            isinstance(item, Note) and item.template and item.expressions for item in items
        )
        self._remark_symbols = {
            symbol
            for item in items
            if isinstance(item, Note) and not item.template
            for symbol in item.expressions
        }
        self._values = {
            "pi": math.pi,
            **{name: variable.values for name, variable in self._variables.items()},
        }
        self._names = {"pi": r"\pi", **allocate_names(variables, fixed_names)}
        self._texts = {name: convert_symbol_to_text(latex) for name, latex in self._names.items()}
        self._texts |= {
            name: self._format_value(variable)
            for name, variable in self._variables.items()
            if variable.is_literal
        }
        cited = {
            other
            for line in lines
            for value in line.arguments.values()
            if isinstance(value, list)
            for other in value
        }
        self._numbers = {
            line: number for number, line in enumerate((line for line in lines if line in cited), 1)
        }

    @property
    def variables_by_latex(self) -> dict[str, Variable]:
        return {
            self._names[name]: variable
            for name, variable in self._variables.items()
            if not variable.is_literal
        }

    def _list_names(self, symbols: Iterable[sympy.Symbol]) -> tuple[str, ...]:
        """Return the LaTeX of those of `symbols` that are not printed as numbers."""
        names = sorted(map(str, symbols))
        return tuple(self._names[name] for name in names if not self._variables[name].is_literal)

    def _list_eliminated_symbols(self, line: Line) -> list[sympy.Symbol]:
        """Return the unknowns and the masses that the lines cited by `line` have, and that it lacks."""
        cited = [other for value in line.arguments.values() if isinstance(value, list) for other in value]
        if not cited and line.is_derived:  # it simplifies the previous line
            cited = self._lines[: self._lines.index(line)][-1:]
        symbols = set().union(*(other.symbols for other in cited)) - line.symbols
        variables = (self._pool.variables[symbol] for symbol in symbols)
        return [
            variable.symbol for variable in variables if variable.unit == "kg" or not variable.formula_text
        ]

    def generate_descriptions(self, line: Line) -> Iterator[Phrase]:
        """Yield the meaning of each intermediate symbol that `line` is the first to use."""
        for symbol in self._pool.list_unknowns(line.left, line.right):
            description = self._pool.variables[symbol].description
            if description and symbol not in self._described_symbols:
                self._described_symbols.add(symbol)
                yield Phrase(
                    description.template, {**description.arguments, "symbol": f"${self._names[str(symbol)]}$"}
                )

    def generate_given_remarks(self) -> Iterator[Phrase]:
        """Yield the value of each input. An omitted one is stated apart, and only if an answer has it."""
        needed = self._remark_symbols | {
            symbol
            for line in self._lines
            if line.answer_name or line.is_evaluated
            for symbol in line.right.free_symbols
        }
        given, assumed = [], []
        for name, variable in sorted(self._variables.items(), key=lambda item: item[1].latex in ("g", "G")):
            if variable.formula_text and not (variable.is_literal or variable.is_independent):
                is_omitted = is_omitted_input(self._variant, variable)
                values = map(format_quantity_latex, dict.fromkeys(self._list_value_forms(variable)))
                equation = f"${' = '.join([self._names[name], *values])}$"
                # A run needs a mass, even if the problem states none.
                if (
                    variable.unit == "kg"
                    and self._has_only_lines
                    and variable.symbol not in needed
                    and variable.formula_text not in self._variant.clip.problem.given
                ):
                    continue
                if not is_omitted:
                    given.append(equation)
                elif variable.symbol in needed:
                    assumed.append(equation)
        separator = ", " if self._variant.clip.number_style.decimal_mark == "." else "; "
        if given:
            yield Phrase("Given: {values}", {"values": separator.join(given)})
        if assumed:
            yield Phrase("Not stated in the problem, so take {values}", {"values": separator.join(assumed)})
        yield from self._generate_complement_remarks()

    def _generate_complement_remarks(self) -> Iterator[Phrase]:
        """Yield the origin of each input angle of which the statement has only the complement."""
        clip = self._variant.clip
        texts = _DEGREES_PATTERN.findall(clip.labels[STATEMENT_LABEL])
        stated = np.radians([float(text.replace(",", ".")) for text in texts])
        for name, variable in self._variables.items():
            if variable.unit != "rad" or not variable.formula_text or variable.is_literal:
                continue
            angle = float(variable.values[0])
            is_stated = variable.formula_text in clip.problem.given or np.isclose(stated, angle).any()
            if not is_stated and np.isclose(stated, math.pi / 2 - angle).any():
                right_angle, complement, value = (
                    format_quantity_latex(clip.number_style.format_si_value(value, "rad", ".4g"))
                    for value in (math.pi / 2, math.pi / 2 - angle, angle)
                )
                equation = f"${self._names[name]} = {right_angle} - {complement} = {value}$"
                yield Phrase("We use the complement of the stated angle, {equation}.", {"equation": equation})

    def _list_value_forms(self, variable: Variable) -> list[str]:
        """Return the value of an input as the file has it, if that is in another unit, and then in SI."""
        clip, name, si_text = self._variant.clip, variable.formula_text, self._format_value(variable)
        entry, text = self._variant.entries.get(name), si_text
        if name in clip.problem.given:
            text = format_formula_value(clip, self._variant.solution, name, Formula(0.0, variable.unit))
        elif entry and isinstance(entry.raw_value, str) and variable.unit != "rad":
            text = format_raw_value(clip, entry.raw_value, entry.unit)
        return [text, si_text] if text.partition("\u00a0")[2] != si_text.partition("\u00a0")[2] else [si_text]

    def _format_value(self, variable: Variable, is_angle: bool = True) -> str:
        is_gravitational = get_dimension(variable.unit) == get_dimension(_GRAVITATIONAL_UNIT)
        formula = Formula(
            float(variable.values[0]), _GRAVITATIONAL_UNIT if is_gravitational else variable.unit
        )
        text = format_substituted_value(
            self._variant,
            variable.formula_text,
            formula,
            is_angle,
            rounding_spec=f".{4 + variable.extra_digit_count}g",
        )
        return text.replace("*", "·")

    def build_step(self, line: Line) -> DerivationStep:
        """Return the step of `line`. Raise DerivationError unless its printed form holds in every run."""
        rod_lengths = () if line.is_derived else self._rod_lengths
        left = TreeBuilder(self._pool, True, line.polynomial_variable, rod_lengths).build_tree(line.left)
        is_energy = line.left.is_Symbol and self._pool.variables[line.left].unit == "J"  # ½ k x²
        has_leading_fractions = is_energy or line.right.is_Add or not line.is_formula
        right = TreeBuilder(self._pool, has_leading_fractions, None, rod_lengths).build_tree(line.right)
        residuals = evaluate_tree(left, self._values) - evaluate_tree(right, self._values)
        if not is_negligible(residuals, line.left, line.right, self._pool.values):
            raise DerivationError(f"the printed form of {line.left} = {line.right} does not hold.")
        step = DerivationStep(
            self._build_reason(line),
            " = ".join(map(self._format_latex, (left, right))),
            self._numbers.get(line),
            line.principle,
            line.answer_name,
            " = ".join(map(self._format_text, (left, right))),
            terms=()
            if line.is_derived
            else (*self._list_terms(line.left, True), *self._list_terms(line.right, False)),
            is_derived=line.is_derived,
            symbols=self._list_names(line.symbols),
            eliminated_symbols=self._list_names(self._list_eliminated_symbols(line)),
        )
        if line.is_evaluated and not line.answer_name:
            step = step._replace(value_text=self._format_value(self._variables[str(line.left)]))
        has_symbols = any(not self._variables[str(symbol)].is_literal for symbol in line.right.free_symbols)
        if (
            not ((line.answer_name or line.is_evaluated) and has_symbols)
            or line.right.is_Symbol
            or (-line.right).is_Symbol
        ):
            return step
        is_angle = self._pool.variables[line.left].unit == "rad"
        return step._replace(
            substituted_latex=format_expression_latex(right, self._format_leaf_value_latex, is_angle),
            substituted_text=format_expression_text(right, self._format_leaf_value, is_angle),
        )

    def _list_terms(self, side: sympy.Expr, is_left: bool) -> Iterator[EquationTerm]:
        for summand in sympy.Add.make_args(side):
            sign = -1 if summand.as_coeff_Mul()[0] < 0 else 1
            tree = TreeBuilder(self._pool, True, None, self._rod_lengths).build_tree(sign * summand)
            value = sign * float(np.real(np.ravel(evaluate_tree(tree, self._values))[0]))
            yield EquationTerm(
                self._format_latex(tree), sign, value, is_left, self._list_names(summand.free_symbols)
            )

    def _build_reason(self, line: Line) -> Phrase:
        arguments = {name: self._format_argument(value) for name, value in line.arguments.items()}
        if line.template == SUBSTITUTION_REASON.template and ", " in arguments["sources"]:
            sources, _, last = arguments["sources"].rpartition(", ")
            return Phrase(
                "Substitute {sources} and {last} into {destination}",
                arguments | {"sources": sources, "last": last},
            )
        return Phrase(line.template, arguments)

    def build_note_step(self, note: Note) -> DerivationStep:
        trees = [TreeBuilder(self._pool, True).build_tree(expression) for expression in note.expressions]
        latex = re.sub(r"#(\d)", lambda match: self._format_latex(trees[int(match[1])]), note.template)
        # A private-use character stands for each expression while the template is converted.
        template = (
            convert_template_to_text(
                re.sub(r"#(\d)", lambda match: chr(_PLACEHOLDER_CODE + int(match[1])), note.template)
            )
            if latex
            else ""
        )
        text = template.translate(
            {_PLACEHOLDER_CODE + index: self._format_text(tree) for index, tree in enumerate(trees)}
        )
        symbols = (
            self._list_names(set().union(*(part.free_symbols for part in note.expressions))) if latex else ()
        )
        reason = self._build_note_reason(note)
        return DerivationStep(reason, latex, text=text.replace("∫_0^t ", "∫₀ᵗ "), symbols=symbols)

    def _build_note_reason(self, note: Note) -> Phrase:
        builder, arguments = TreeBuilder(self._pool, False, None, self._rod_lengths), note.reason.arguments
        for index, expression in enumerate(note.argument_expressions):
            latex = self._format_latex(builder.build_tree(expression))
            arguments = {
                name: value if name in NAME_ARGUMENTS else value.replace(f"#{index}", latex)
                for name, value in arguments.items()
            }
        return note.reason._replace(arguments=arguments)

    def _format_leaf_value(self, leaf: SyntaxNode, is_angle: bool) -> str:
        if leaf.text == "pi" and is_angle:
            return self._variant.clip.number_style.format_si_value(math.pi, "rad")
        variable = self._variables.get(leaf.text)
        return self._format_value(variable, is_angle) if variable else self._format_text(leaf)

    def _format_leaf_value_latex(self, leaf: SyntaxNode, is_angle: bool) -> str:
        text = self._format_leaf_value(leaf, is_angle)
        return r"\pi" if text == "π" else format_quantity_latex(text)

    def _format_latex(self, tree: SyntaxNode) -> str:
        return format_expression_latex(tree, lambda leaf, _: self._names.get(leaf.text, leaf.text))

    def _format_text(self, tree: SyntaxNode) -> str:
        return format_expression_text(tree, lambda leaf, _: self._texts.get(leaf.text, leaf.text))

    def _format_argument(self, value: list[Line] | sympy.Expr | str) -> str:
        if isinstance(value, list):
            return ", ".join(f"({number})" for number in sorted(self._numbers[line] for line in value))
        return (
            value
            if isinstance(value, str)
            else f"${self._format_latex(TreeBuilder(self._pool, True).build_tree(value))}$"
        )
