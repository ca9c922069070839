"""Elimination of one unknown at a time, as a textbook does it. Each result that is used is a line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import sympy

from mechanim.derivation.algebra.simplification import count_operations, simplify_formula, split_fraction
from mechanim.derivation.algebra.solving import (
    find_other_root,
    find_standard_form,
    solve_equation,
    split_linear,
)
from mechanim.derivation.evaluation import evaluate_first, is_satisfied
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.variables import VariablePool

SUBSTITUTION_REASON = Phrase("Substitute {sources} into {destination}")
_MAX_PIVOT_ATTEMPT_COUNT = 4
_MAX_OPERATION_COUNT = 150  # of a line
# A rearrangement is done mentally if it has at most these counts of operations and of cited lines.
_MAX_IMPLICIT_OPERATION_COUNT, _MAX_IMPLICIT_SOURCE_COUNT = 7, 2


@dataclass(eq=False)
class Line:
    """A printed equation. Each argument of `template` is a list of earlier lines, or an expression."""

    left: sympy.Expr
    right: sympy.Expr
    template: str
    arguments: dict[str, list[Line] | sympy.Expr | str] = field(default_factory=dict)
    principle: str = ""  # for a starting equation
    answer_name: str = ""
    is_formula: bool = False  # whether `right` is simplified
    is_evaluated: bool = False  # whether it shows the value of `left`, though it may not be an answer
    subject: Subject | None = None  # of a starting equation
    sign: int = 1  # −1 if both sides were negated, which reverses the subject's axis
    is_derived: bool = False  # whether it follows from earlier lines
    polynomial_variable: sympy.Expr | None = None  # in whose descending powers `left` is printed

    @property
    def symbols(self) -> set[sympy.Symbol]:
        return {*self.left.free_symbols, *self.right.free_symbols}


class _WorkingEquation(NamedTuple):
    """The line `source`, after the `substitutions` that have not been printed yet."""

    left: sympy.Expr
    right: sympy.Expr
    source: Line
    substitutions: tuple[Line, ...] = ()

    @property
    def residual(self) -> sympy.Expr:
        return self.left - self.right


class _Solution(NamedTuple):
    """`unknown` = `value`, which follows from the printed lines `sources`."""

    unknown: sympy.Expr
    value: sympy.Expr
    sources: tuple[Line, ...]


class Eliminator:
    def __init__(
        self,
        pool: VariablePool,
        lines: Sequence[Line],
        target: sympy.Symbol,
        answer_symbols: Sequence[sympy.Symbol],
    ) -> None:
        """`answer_symbols` has the targets of the whole derivation, in their order."""
        self._pool, self._target, self._answer_symbols = pool, target, answer_symbols
        self._equations = [_WorkingEquation(line.left, line.right, line) for line in lines]
        self.lines: list[Line] = []  # the new ones
        # Results with a radical that several equations have, which are substituted only into the answer.
        self._deferred: list[_Solution] = []

    def solve_for_target(self) -> Line:
        """Return the line with the target's formula. Raise DerivationError if there is no closed form."""
        while len(self._equations) > 1:
            if not self._combine_pair():
                self._substitute_best()
        equation = self._equations[0]
        root = solve_equation(equation.residual, self._target, self._pool.values)
        if self._list_open_symbols(root):
            raise DerivationError("an unknown does not cancel.")
        # A net force stays over its mass, as in (F − μ m g)/m.
        if all(self._pool.variables[symbol].unit != "kg" for symbol in sympy.fraction(root)[1].free_symbols):
            root = split_fraction(root, self._pool.values)
        return self._substitute_deferred(self._print_solution(equation, self._target, root))

    def _substitute_deferred(self, line: Line) -> Line:
        equation = reduce(_substitute, self._deferred, _WorkingEquation(line.left, line.right, line))
        if not equation.substitutions:
            return line
        return self._print_substitution(equation, line.left, equation.right, is_formula=True)

    def _list_open_symbols(self, *expressions: sympy.Expr) -> list[sympy.Symbol]:
        """Return the unknowns of `expressions` that have no deferred solution."""
        solved = {solution.unknown for solution in self._deferred}
        return [symbol for symbol in self._pool.list_unknowns(*expressions) if symbol not in solved]

    def _is_deferred(self, unknown: sympy.Expr, value: sympy.Expr) -> bool:
        use_count = sum(equation.residual.has(unknown) for equation in self._equations) - 1
        if not unknown.is_Symbol or self._pool.list_unknowns(value):
            return False
        # The radius of a circle stays r, as in v = √(g r tan θ).
        is_radius = self._pool.variables[unknown].latex == "r" and value.has(sympy.sin, sympy.cos)
        return is_radius or (_has_radical(value) and use_count > 1)

    def _add_line(
        self,
        left: sympy.Expr,
        right: sympy.Expr,
        reason: Phrase,
        is_formula: bool = False,
        **arguments: list[Line] | sympy.Expr,
    ) -> Line:
        if count_operations(left - right) > _MAX_OPERATION_COUNT or not is_satisfied(
            left, right, self._pool.values
        ):
            raise DerivationError("a line is too long, or does not hold.")
        used = {name: value for name, value in arguments.items() if f"{{{name}}}" in reason.template}
        self.lines.append(
            Line(left, right, reason.template, dict(used), is_formula=is_formula, is_derived=True)
        )
        return self.lines[-1]

    def _print_substitution(
        self, equation: _WorkingEquation, left: sympy.Expr, right: sympy.Expr, is_formula: bool = False
    ) -> Line:
        sources = list(dict.fromkeys(equation.substitutions))
        return self._add_line(
            left, right, SUBSTITUTION_REASON, is_formula, sources=sources, destination=[equation.source]
        )

    def _print_equation(self, equation: _WorkingEquation) -> Line:
        if not equation.substitutions:
            return equation.source
        return self._print_substitution(equation, *map(self._simplify_terms, (equation.left, equation.right)))

    def _simplify_terms(self, side: sympy.Expr) -> sympy.Expr:
        """Return `side` without the nested fractions that a substitution leaves in a term."""
        denominators = {sympy.fraction(term)[1] for term in sympy.Add.make_args(side)}
        if len(denominators) == 1 and denominators.pop().has(sympy.Add):
            return min(side, simplify_formula(side, self._pool.values), key=count_operations)
        return sympy.Add(
            *(
                min(term, simplify_formula(term, self._pool.values), key=count_operations)
                if term.has(sympy.Add)
                else term
                for term in sympy.Add.make_args(side)
            )
        )

    def _print_solution(self, equation: _WorkingEquation, unknown: sympy.Expr, root: sympy.Expr) -> Line:
        """Return the line `unknown` = `root`, which may be that of `equation` itself."""
        is_solved = equation.left == unknown and not equation.right.has(*unknown.free_symbols)
        if is_solved and not equation.substitutions:
            if (
                count_operations(root) + 1 >= count_operations(equation.right)
                and equation.right.free_symbols == root.free_symbols
            ):
                return equation.source
            return self._add_line(unknown, root, Phrase("Simplify"), True)
        terms = sympy.Add.make_args(equation.residual)
        if equation.substitutions and (is_solved or (len(terms) == 2 and {unknown, -unknown} & set(terms))):
            return self._print_substitution(equation, unknown, root, True)
        line = self._print_equation(equation)
        if _has_radical(root) and (
            standard := find_standard_form(equation.residual, unknown, self._pool.values)
        ):
            reason = Phrase("Write {equation} in standard form, for the quadratic formula")
            line = self._add_line(standard, sympy.Integer(0), reason, equation=[line])
            line.polynomial_variable = unknown
        canceled = (
            (line.left.free_symbols | line.right.free_symbols) - root.free_symbols - unknown.free_symbols
        )
        masses = [symbol for symbol in canceled if self._pool.variables[symbol].unit == "kg"]
        reason = (
            _explain_double_angle(root)
            or self._explain_root(equation, unknown)
            or (
                Phrase("Solve {equation} for {unknown}; {mass} cancels")
                if len(masses) == 1
                else Phrase("Solve {equation} for {unknown}")
            )
        )
        return self._add_line(
            unknown, root, reason, True, equation=[line], unknown=unknown, mass=sympy.Add(*masses)
        )

    def _explain_root(self, equation: _WorkingEquation, unknown: sympy.Expr) -> Phrase | None:
        """Return a reason that says which root is kept, unless it is the only one or a plain square root."""
        other, value = (
            find_other_root(equation.residual, unknown, self._pool.values),
            evaluate_first(unknown, self._pool.values),
        )
        if (
            other is None
            or not value
            or abs(other / value - 1) < 1e-4
            or abs(other + abs(value)) < 1e-6 * value
        ):
            return None
        if other / value < 1e-6:
            return (
                Phrase("Solve {equation} for {unknown} > 0")
                if value > 0
                else Phrase("Solve {equation} for {unknown} < 0, as in the motion")
            )
        if self._pool.variables[unknown].unit == "s":
            return (
                Phrase("Solve {equation} for the later time {unknown}")
                if value > other
                else Phrase("Solve {equation} for the earlier time {unknown}")
            )
        if value > other:
            return Phrase("Solve {equation} for {unknown}; the motion has the larger root")
        return Phrase("Solve {equation} for {unknown}; the motion has the smaller root")

    def _solve_pivot(self, equation: _WorkingEquation, unknown: sympy.Expr) -> _Solution:
        """Return the solution for `unknown`, which is printed unless a reader sees it in `equation`."""
        sources = tuple(dict.fromkeys((*equation.substitutions, equation.source)))
        is_solved = equation.left == unknown and not equation.right.has(*unknown.free_symbols)
        if is_solved and not equation.substitutions:
            return _Solution(unknown, equation.right, sources)
        root = solve_equation(equation.residual, unknown, self._pool.values)
        parts = split_linear(equation.residual, unknown)
        is_transposition = parts and (
            abs(parts[0]) == 1 or (count_operations(root) < 3 and len(sources) == 1 and not parts[1].is_Add)
        )
        is_square_root = (
            equation.left == unknown**2 and len(sources) == 1 and evaluate_first(root, self._pool.values) > 0
        )
        # An answer is printed, and so is a result of two lines that a later answer could cite.
        is_result = not self._list_open_symbols(root) and (
            unknown in self._answer_symbols or (len(sources) > 1 and self._target != self._answer_symbols[-1])
        )
        if (
            (is_transposition or (is_square_root and not equation.right.has(unknown)))
            and not (is_result or self._is_deferred(unknown, root))
            and len(sources) <= _MAX_IMPLICIT_SOURCE_COUNT
            and count_operations(root) <= _MAX_IMPLICIT_OPERATION_COUNT
        ):
            return _Solution(unknown, root, sources)
        line = self._print_solution(equation, unknown, root)
        return _Solution(unknown, line.right, (line,))

    def _list_unknowns(self, equation: _WorkingEquation) -> list[sympy.Symbol]:
        return self._list_open_symbols(equation.residual)

    def _combine_pair(self) -> bool:
        """Add, subtract or divide the only two equations that have an unknown, if that removes it."""
        for unknown in self._list_open_symbols(*(equation.residual for equation in self._equations)):
            pair = [equation for equation in self._equations if equation.residual.has(unknown)]
            if len(pair) != 2:
                continue
            is_target = unknown == self._target
            if is_target and (
                len(self._equations) > 2
                or any(equation.source.principle != "second_law" for equation in pair)
            ):
                continue
            is_divisible = (
                unknown not in self._answer_symbols or self._pool.variables[self._target].unit == "rad"
            )
            line = self._add_pair(pair, unknown) or (
                self._divide_pair(pair, unknown) if is_divisible else None
            )
            if line:
                # A tension follows from the acceleration of the whole system, and the simpler equation.
                kept = [min(pair, key=lambda equation: count_operations(equation.residual))] * is_target
                others = [other for other in self._equations if other not in pair]
                self._equations = [*others, *kept, _WorkingEquation(line.left, line.right, line)]
                return True
        return False

    def _add_pair(self, pair: Sequence[_WorkingEquation], unknown: sympy.Symbol) -> Line | None:
        if any(
            len(self._list_unknowns(equation)) == 1
            or (equation.left == unknown and equation.source.principle != "second_law")
            for equation in pair
        ):
            return None
        first, second = pair
        if first.source.principle != second.source.principle:
            return None
        for sign, reason in (
            (1, Phrase("Add {first} and {second}")),
            (-1, Phrase("Subtract {second} from {first}")),
        ):
            left, right = first.left + sign * second.left, first.right + sign * second.right
            if not (left - right).has(unknown):
                if left.has(unknown):  # it is on both sides
                    left, right = (side.xreplace({unknown: 0}) for side in (left, right))
                if sign < 0 and evaluate_first(right, self._pool.values) < 0:
                    first, second, left, right = second, first, -left, -right
                right = sympy.collect(right, self._pool.list_unknowns(right))
                return self._add_line(
                    left,
                    right,
                    reason,
                    first=[self._print_equation(first)],
                    second=[self._print_equation(second)],
                )
        return None

    def _divide_pair(self, pair: Sequence[_WorkingEquation], unknown: sympy.Symbol) -> Line | None:
        """Return tan θ = a/b, if `pair` is T sin θ = a and T cos θ = b."""
        components = {}
        for equation in pair:
            parts = split_linear(equation.residual, unknown)
            is_component = equation.source.principle == "second_law" and not equation.substitutions
            if is_component and parts and parts[1] and not parts[1].has(sympy.sin, sympy.cos):
                sign, function = parts[0].as_coeff_Mul()
                components[function.func] = function, parts[1] / sign, equation.source
        if components.keys() != {sympy.sin, sympy.cos}:
            return None
        (sine, opposite, first), (cosine, adjacent, second) = components[sympy.sin], components[sympy.cos]
        if sine.args != cosine.args:
            return None
        first.left, first.right, second.left, second.right = (
            unknown * sine,
            opposite,
            unknown * cosine,
            adjacent,
        )
        quotient = simplify_formula(opposite / adjacent, self._pool.values)
        return self._add_line(
            sine / cosine,
            quotient,
            Phrase("Divide {first} by {second}"),
            True,
            first=[first],
            second=[second],
        )

    def _substitute_best(self) -> None:
        options: list[tuple[tuple[int, ...], int, _WorkingEquation, sympy.Expr]] = []
        for equation in self._equations:
            unknowns = self._list_unknowns(equation)
            for symbol in unknowns:
                others = [
                    other.residual
                    for other in self._equations
                    if other is not equation and other.residual.has(symbol)
                ]
                if symbol == self._target or not others:
                    continue
                unknown = self._select_kernel(symbol, [equation.residual, *others])
                parts = split_linear(equation.residual, unknown)
                # A result in the givens comes first, then a definition, then the shortest rearrangement.
                rank = (
                    len(unknowns) > 1,
                    not parts,
                    not self._is_angular_constraint(equation, symbol),
                    equation.left != unknown,
                    bool(parts and self._list_open_symbols(parts[0])),  # a division by an unknown
                    len(others),
                    count_operations(equation.residual),
                )
                options.append((rank, len(options), equation, unknown))
        for *_, equation, unknown in sorted(options)[:_MAX_PIVOT_ATTEMPT_COUNT]:
            line_count = len(self.lines)
            try:
                solution = self._solve_pivot(equation, unknown)
            except DerivationError:
                del self.lines[line_count:]
                continue
            others = [other for other in self._equations if other is not equation]
            if self._is_deferred(unknown, solution.value):
                self._deferred.append(solution)
                self._equations = others
            else:
                self._equations = [_substitute(other, solution) for other in others]
            return
        raise DerivationError("no unknown can be eliminated.")

    def _select_kernel(self, symbol: sympy.Symbol, residuals: Sequence[sympy.Expr]) -> sympy.Expr:
        """Return the only function of `symbol` that `residuals` have, such as v² or cos θ, or `symbol`."""
        is_auxiliary_angle = self._pool.variables[symbol].unit == "rad" and symbol not in self._answer_symbols
        functions = (sympy.cos, sympy.sin, sympy.tan) if is_auxiliary_angle else ()
        for kernel in (symbol**2, *(function(symbol) for function in functions)):
            if not any(residual.xreplace({kernel: sympy.Dummy()}).has(symbol) for residual in residuals):
                return kernel
        return symbol

    def _is_angular_constraint(self, equation: _WorkingEquation, symbol: sympy.Symbol) -> bool:
        """Return whether `equation` is like a = R α, where `symbol` is α."""
        variables = self._pool.variables
        return bool(
            equation.left.is_Symbol
            and variables[equation.left].unit.startswith("m/s")
            and variables[symbol].unit.startswith("rad/s")
            and equation.right.is_Mul
        )


def _has_radical(expression: sympy.Expr) -> bool:
    return any(not power.exp.is_Integer for power in expression.atoms(sympy.Pow))


def _explain_double_angle(root: sympy.Expr) -> Phrase | None:
    """Return a reason that names the identity and the branch, if `root` has half of an inverse sine."""
    for coefficient, function in (term.as_coeff_Mul() for term in sympy.Add.make_args(root)):
        if function.func is sympy.asin and abs(2 * coefficient) == 1:
            return Phrase(
                "Solve {equation} for the larger angle {unknown}, with the double-angle identity"
                if root.is_Add
                else "Solve {equation} for the smaller angle {unknown}, with the double-angle identity"
            )
    return None


def _substitute(equation: _WorkingEquation, solution: _Solution) -> _WorkingEquation:
    if not equation.residual.has(*solution.unknown.free_symbols):
        return equation
    left, right = (
        side.xreplace({solution.unknown: solution.value}) for side in (equation.left, equation.right)
    )
    return _WorkingEquation(left, right, equation.source, (*equation.substitutions, *solution.sources))
