"""The base class of the principles, and the generation of all candidate equations."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import sympy

from mechanim.derivation.evaluation import is_satisfied
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation, Note, Subject
from mechanim.derivation.result import DerivationError, Phrase

_TERM_COST = 0.02  # so that of two equations the shorter is taken


class Principle:
    """A source of equations. It need not know when one holds, since the simulation filters them."""

    name: ClassVar[str]
    method: ClassVar[str] = ""  # forces, energy, momentum or kinematics

    def __init__(self, model: MotionModel) -> None:
        self.model = model
        self.equations: list[Equation] = []

    def offer_equations(self) -> None:
        """Call `offer` for each equation that might hold."""
        raise NotImplementedError

    def offer(
        self,
        reason: Phrase,
        build_sides: Callable[[], tuple[sympy.Expr, sympy.Expr]],
        cost: float = 1.0,
        notes: tuple[Note, ...] = (),
        subject: Subject | None = None,
        principle_name: str = "",
    ) -> None:
        """Add the equation whose two sides `build_sides` returns, unless it raises DerivationError.

        `principle_name` replaces `name`, for an equation that belongs to another principle.
        """
        with suppress(DerivationError):
            left, right = map(sympy.sympify, build_sides())
            term_count = len(sympy.Add.make_args(left)) + len(sympy.Add.make_args(right))
            cost += _TERM_COST * term_count
            self.equations.append(
                Equation(principle_name or self.name, reason, left, right, cost, self.method, notes, subject)
            )


def generate_equations(model: MotionModel) -> list[Equation]:
    """Return the distinct equations of all principles that hold in every run and have an unknown."""
    equations: dict[sympy.Expr, Equation] = {}
    for equation in _iterate_candidates(model):
        residual = equation.left - equation.right
        if model.pool.list_unknowns(residual) and is_satisfied(
            equation.left, equation.right, model.pool.values
        ):
            key = -residual if -residual in equations else residual
            equations[key] = min(equations.get(key, equation), equation, key=lambda option: option.cost)
    return list(equations.values())


def _iterate_candidates(model: MotionModel) -> Iterator[Equation]:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    for principle_class in sorted(Principle.__subclasses__(), key=lambda subclass: subclass.name):
        principle = principle_class(model)
        principle.offer_equations()
        yield from principle.equations
    yield from list(model.definitions.values())
