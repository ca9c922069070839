"""The weight of one body, in a model whose plane has no gravity."""

from collections.abc import Mapping
from dataclasses import dataclass

from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.state import Channel, StateBatch
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class Weight(ForceElement):
    body: RigidBody
    gravity: float  # m/s², along −y
    owner: str = "gravity"

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        return [make_central_wrench(self.body, self.owner, "gravity", -1j * self.gravity * self.body.mass)]

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return self.gravity * self.body.mass * batch.get_position(self.body).imag

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return {("potentials", self.body.index): self.compute_potential_energy(batch)}
