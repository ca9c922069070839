"""The base classes of the mistakes, each of which mutates the starting equations in one way."""

import importlib
from collections.abc import Iterator
from enum import IntEnum
from typing import ClassVar, Literal

import sympy

from mechanim.derivation.mistakes.system import EquationSystem, list_terms
from mechanim.derivation.model.equations import Equation

type Mutations = Iterator[list[Equation]]

ZERO = sympy.Integer(0)
_MODULE_NAMES = ("components", "energy", "forces", "formulas", "kinematics", "momentum", "rotation")


class Priority(IntEnum):
    """The order in which mistakes become choices."""

    MISCONCEPTION = 0
    COMMON_ERROR = 1
    CARELESS_ERROR = 2
    ARITHMETIC_ERROR = 4


class Mistake:
    """A subclass that has `feedback` is registered. That text must be true of every mutation it yields."""

    classes: ClassVar[list[type[Mistake]]] = []
    feedback: ClassVar[str]
    priority: ClassVar[Priority] = Priority.MISCONCEPTION

    def __init_subclass__(cls) -> None:
        if "feedback" in vars(cls):
            Mistake.classes.append(cls)

    def __init__(self, system: EquationSystem) -> None:
        self.system = system
        self.symbol_latex = ""  # for {symbol} in `feedback`, of the mutation that was yielded last

    def generate_mutations(self) -> Mutations:
        """Yield the whole system once for each way of making this mistake."""
        raise NotImplementedError


class TermMistake(Mistake):
    """A mistake that rewrites the terms of the equations of `principles`."""

    principles: ClassVar[tuple[str, ...]]  # "" stands for the definition of a find
    sides: ClassVar[tuple[str, ...]] = ("left", "right")
    # Whether a mutation rewrites one matching term, or all of them.
    scope: ClassVar[Literal["term", "system"]] = "term"
    min_term_count: ClassVar[int] = 1  # of the side

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        """Return the wrong form of `term`, or None if the mistake does not apply to it."""
        raise NotImplementedError

    def generate_mutations(self) -> Mutations:
        changes = [
            (index, side, rewritten - term)
            for index, equation in enumerate(self.system.equations)
            if equation.principle in self.principles
            for side in self.sides
            if (equation.principle or side == "right")
            and len(terms := list_terms(getattr(equation, side))) >= self.min_term_count
            for term in terms
            if (rewritten := self.rewrite_term(term, equation)) is not None
        ]
        for group in filter(None, [changes] if self.scope == "system" else [[change] for change in changes]):
            equations = list(self.system.equations)
            for index, side, difference in group:
                equation = equations[index]
                equations[index] = equation._replace(**{side: getattr(equation, side) + difference})
            yield equations


def list_mistake_classes() -> list[type[Mistake]]:
    """Return every mistake, by priority and then in a fixed order."""
    for name in _MODULE_NAMES:
        importlib.import_module(f"{__package__}.{name}")
    return sorted(Mistake.classes, key=lambda mistake: (mistake.priority, mistake.__module__))
