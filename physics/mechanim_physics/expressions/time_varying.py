"""The expression variables whose values change during a run."""

from dataclasses import dataclass

from mechanim_physics.expressions.tree import Variable
from mechanim_physics.quantities.quantity_series import QuantityReference


@dataclass(frozen=True)
class TimeVaryingRef(Variable):
    """A reference to the instantaneous value of a quantity."""

    reference: QuantityReference


TIME_VARIABLE = TimeVaryingRef(QuantityReference("", "time"))
