"""Belts and gears, which couple the spins of two wheels on fixed axles."""

from dataclasses import dataclass

from mechanim_physics.multibody.elements import Constraint, ConstraintRow
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class TransmissionConstraint(Constraint):
    """Keeps two rim speeds equal. `unit_wrenches` are those on the two wheels for a rim force of 1 N."""

    owner: str
    wheel_names: tuple[str, ...]
    unit_wrenches: tuple[Wrench, ...]

    @property
    def body_names(self) -> tuple[str, ...]:
        return self.wheel_names

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        return [ConstraintRow(list(self.unit_wrenches))]
