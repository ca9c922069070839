"""The conditions that the problem itself states: `so_that`, `until`, and those of its moments."""

import re
from contextlib import suppress
from functools import partial

import sympy

from mechanim.derivation.model.quantities import QuantityResolver
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim_physics import InputError
from mechanim_physics.expressions.parser import COMPARISON_PATTERN
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Variable as Reference
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.variables import Condition


def _get_reason(condition: Condition) -> Phrase:
    sides = (condition.left, condition.right)
    names = [side.reference.name for side in sides if isinstance(side, TimeVaryingRef)]
    return Phrase(
        "The bodies have the same position along $x$" if names == ["x", "x"] else "The problem's condition"
    )


class StatedCondition(Principle):
    """Most conditions need no equation, since a quantity that equals a stated value is that value."""

    name = "condition"

    def offer_equations(self) -> None:
        model = self.model
        problem = model.variant.clip.problem
        for condition in problem.conditions:
            self.offer(_get_reason(condition), partial(self._build_sides, condition, None), 0.5)
        for moment in (*problem.moments.values(), *problem.trigger_moments.values(), problem.end_moment):
            if isinstance(moment, Condition):
                for index in range(1, model.runs.breakpoint_count):
                    self.offer(
                        _get_reason(moment), partial(self._build_sides, moment, Node(index, False)), 0.5
                    )

    def _build_sides(self, condition: Condition, node: Node | None) -> tuple[sympy.Expr, sympy.Expr]:
        model, resolver = self.model, QuantityResolver(self.model)

        def resolve(reference: Reference) -> sympy.Expr:
            if isinstance(reference, TimeVaryingRef) and node:
                return resolver.resolve_quantity(reference.reference, node)
            return resolver.resolve_reference(reference)

        def convert_side(text: str) -> sympy.Expr:
            if is_number(text) and text not in model.variant.clip.problem.given:
                value = next(side for side in (condition.right, condition.left) if isinstance(side, float))
                return model.statement.get_literal(value, condition.unit)
            return model.statement.convert_formula(text, resolve, ("t",) * bool(node))

        with suppress(InputError):
            first, *_, last = re.split(COMPARISON_PATTERN, condition.text)
            return convert_side(first.strip()), convert_side(last.strip())
        raise DerivationError("the condition has no symbolic form.")
