"""The variables of unit-checked expressions, and the formulas, conditions and moments that contain them."""

from dataclasses import dataclass
from typing import NamedTuple

from mechanim_physics.expressions.tree import Expression, Variable, collect_variables
from mechanim_physics.quantities.quantity_series import QuantityReference


@dataclass(frozen=True)
class UnknownRef(Variable):
    """A reference to an unknown."""

    name: str


@dataclass(frozen=True)
class DefaultedParameterRef(Variable):
    """A reference to a key that the file omits, whose default depends on other keys."""

    name: str
    component: int | None = None


@dataclass(frozen=True)
class ResultRef(Variable):
    """A reference to one of the system's results."""

    name: str


@dataclass(frozen=True)
class MomentQuantityRef(Variable):
    """A reference to a quantity at a moment, such as `after.impact_2.ball.speed`."""

    moment: str  # an event, a named moment, or one of AGGREGATE_MOMENTS
    occurrence: int
    is_after: bool
    reference: QuantityReference


AGGREGATE_MOMENTS = ("initial", "final", "max", "min", "mean")


class Formula(NamedTuple):
    """A unit-checked expression with its display unit."""

    expression: Expression
    unit: str  # an SI unit; the radian for an angle

    @property
    def is_constant(self) -> bool:
        return isinstance(self.expression, float)


class Condition(NamedTuple):
    """A comparison of two expressions in SI units."""

    text: str
    left: Expression
    operator: str  # =, <, >, <= or >=
    right: Expression
    unit: str
    subject: str  # the text of the side that is not just a number

    @property
    def variables(self) -> list[Variable]:
        return [*collect_variables(self.left), *collect_variables(self.right)]


class Occurrence(NamedTuple):
    """The occurrence of an event or a named moment with the one-based `number`."""

    name: str
    number: int = 1


MomentSpec = Occurrence | Condition | Formula  # a formula gives a time
