"""A uniform rod whose length is a function of time."""

from collections.abc import Mapping
from dataclasses import dataclass

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.constraints.joints import compute_arm_kinematics
from mechanim_physics.multibody.elements import INERTIAL_KIND, Constraint, ConstraintRow, ForceElement
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.varying_inertia import make_inertia_signals


@dataclass(eq=False)
class TelescopingDrive(ForceElement):
    """The term −ω dI/dt of the equation of motion of `rod`, whose inertia is m L² / 12."""

    rod: RigidBody
    length: CompiledExpression  # m

    def __post_init__(self) -> None:
        self.owner = self.rod.name
        self._rate = self.length.time_derivative

    def _compute_inertia_rate(self, batch: StateBatch) -> BatchValues:
        return self.rod.mass * self.length(batch) * self._rate(batch) / 6

    def _compute_torque(self, batch: StateBatch) -> BatchValues:
        return -self._compute_inertia_rate(batch) * batch.get_spin(self.rod)

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        return [Wrench(self.rod.index, self.owner, INERTIAL_KIND, 0j, torque=self._compute_torque(batch))]

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return {("supplies", self.owner): self._compute_torque(batch) * batch.get_spin(self.rod) / 2}

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        inertia_signal, rate_signal = make_inertia_signals(self.owner)
        return {
            ("signals", inertia_signal): self.rod.mass * self.length(batch) ** 2 / 12,
            ("signals", rate_signal): self._compute_inertia_rate(batch),
        }


@dataclass(eq=False)
class TelescopingHinge(Constraint):
    """Holds the first end of `rod` at `pivot` while its `length` varies."""

    rod: RigidBody
    length: CompiledExpression  # m
    pivot: complex  # m

    def __post_init__(self) -> None:
        self.owner = "hinge"
        self._derivatives = self.length.time_derivative, self.length.time_derivative.time_derivative

    @property
    def body_names(self) -> tuple[str, ...]:
        return (self.rod.name,)

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        length = self.length(batch)
        rate, acceleration = (derivative(batch) for derivative in self._derivatives)
        unit_arm, unit_bias = compute_arm_kinematics(self.rod, -0.5, batch)  # per m of length
        bias = length * unit_bias + (acceleration + 2j * rate * batch.get_spin(self.rod)) * unit_arm
        gap = batch.get_position(self.rod) + length * unit_arm - self.pivot
        return [
            ConstraintRow(
                [Wrench(self.rod.index, "hinge", "hinge", axis, length * unit_arm)],
                dot(axis, bias),
                dot(axis, gap),
                -dot(axis, rate * unit_arm),
            )
            for axis in (1 + 0j, 1j)
        ]
