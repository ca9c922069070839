"""Mass properties of a rod or wheel together with the bodies that are fixed to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.state import Channel, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.trajectory import Signal

SIGNAL_UNITS = {"moment_of_inertia": "kg·m²", "center_of_mass": "m"}


@dataclass(eq=False)
class CompositeBodySensor(ForceElement):
    """Records a composite's center of mass, and its moment of inertia about the hinge or else that center."""

    root_body: RigidBody
    attached_bodies: Sequence[RigidBody]
    origin_offset: float  # m, distance the root body from its center to the point from which distances count
    hinge_position: complex | None  # m

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        bodies = [self.root_body, *self.attached_bodies]
        mass = sum(body.mass for body in bodies)
        root_position = batch.get_position(self.root_body)
        center = root_position + sum(
            body.mass * (batch.get_position(body) - root_position) for body in bodies
        ) / (mass or 1.0)
        axis = center if self.hinge_position is None else self.hinge_position
        inertia = sum(
            (body.inertia_function(batch.times) if body.inertia_function else body.inertia or 0.0)
            + body.mass * abs(batch.get_position(body) - axis) ** 2
            for body in bodies
        )
        origin_offset: BatchValues = self.origin_offset
        if (inertia_function := self.root_body.inertia_function) and self.root_body.inertia:
            origin_offset *= np.sqrt(inertia_function(batch.times) / self.root_body.inertia)  # I ∝ length²
        distance = dot(np.exp(1j * batch.get_angle(self.root_body)), center - root_position) - origin_offset
        return {
            ("signals", Signal(self.root_body.name, name, unit)): values
            for (name, unit), values in zip(SIGNAL_UNITS.items(), (inertia, distance), strict=True)
        }
