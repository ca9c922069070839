"""A candidate equation, which a principle offers and the simulation then tests."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy

from mechanim.derivation.result import Phrase
from mechanim_physics.trajectory.array_types import PlanarArray


class Note(NamedTuple):
    """An unnumbered line that precedes an equation and takes no part in the algebra, such as v = dx/dt."""

    reason: Phrase
    template: str = ""  # LaTeX, in which #0, #1, … stand for `expressions`; "" for a remark
    expressions: tuple[sympy.Expr, ...] = ()  # for a remark, the inputs on which its numbers depend
    quoted_values: tuple[float, ...] = ()  # in SI units, of the results that a remark states
    # For which #0, #1, … stand in the arguments of `reason`. Their symbols must occur in an equation.
    argument_expressions: tuple[sympy.Expr, ...] = ()

    def __hash__(self) -> int:
        return hash((self.reason.template, self.template, self.expressions))  # `arguments` is a dict


class Subject(NamedTuple):
    """What an equation is about."""

    bodies: Sequence[int]
    nodes: Sequence[tuple[int, bool]]  # one `Node`, or those of the two states
    axis: PlanarArray | None = None  # (run,), the unit vector of a component equation
    point: PlanarArray | None = None  # (run,), in m, about which moments are taken


class Equation(NamedTuple):
    principle: str
    reason: Phrase
    left: sympy.Expr
    right: sympy.Expr
    cost: float = 1.0  # how reluctantly a teacher would use it; an ordinary equation costs 1
    method: str = ""  # forces, energy, momentum or kinematics, which `derive` in a clip can prefer
    notes: tuple[Note, ...] = ()
    subject: Subject | None = None
