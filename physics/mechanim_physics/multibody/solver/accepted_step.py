"""An accepted integration step, and its values by channel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.body import make_central_wrench
from mechanim_physics.multibody.elements import INERTIAL_KIND, FrictionState
from mechanim_physics.multibody.solver.collocation import Dynamics
from mechanim_physics.multibody.state import Channel
from mechanim_physics.multibody.tolerances import SOLVER_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.numerics.chebyshev import INTEGRAL_MATRIX
from mechanim_physics.trajectory.forces import Wrench


class ForceKey(NamedTuple):
    """The identity of a force across steps."""

    body_index: int
    source: str
    kind: str
    force_index: int


@dataclass(frozen=True, eq=False)
class AcceptedStep:
    """A step's values at its nodes. Its methods read no component state, since later events change that."""

    dynamics: Dynamics
    outputs: Mapping[Channel, BatchValues]
    powers: Mapping[Channel, BatchValues]  # W, of the force elements
    slipping_rows: Sequence[int]  # the tangent rows of the slipping contacts
    energy_transfers: Sequence[tuple[Channel, float]]  # J, lost or supplied at the step's start
    is_after_event: bool

    @classmethod
    def from_dynamics(
        cls,
        dynamics: Dynamics,
        energy_transfers: Sequence[tuple[Channel, float]] = (),
        is_after_event: bool = False,
    ) -> AcceptedStep:
        """Return the step, evaluating everything that depends on the current component states."""
        batch, system = dynamics.batch, dynamics.system
        outputs: dict[Channel, BatchValues] = {}
        powers: dict[Channel, BatchValues] = {}
        for element in system.model.elements:
            _accumulate_channels(outputs, element.compute_outputs(batch))
            _accumulate_channels(powers, element.compute_powers(batch))
        slipping_rows = []
        for constraint, row, _ in system.get_row_ranges():
            for channel in constraint.channels:
                outputs[channel] = dynamics.solution.multipliers[:, row]
            if constraint.friction and system.get_mode(constraint).friction_state is FrictionState.SLIPPING:
                slipping_rows.append(row + 1)
        return cls(dynamics, outputs, powers, slipping_rows, tuple(energy_transfers), is_after_event)

    @property
    def start_time(self) -> float:
        return float(self.dynamics.batch.times[0])

    @property
    def end_time(self) -> float:
        return float(self.dynamics.batch.times[-1])

    def compute_channels(self, energy_totals: dict[Channel, float]) -> dict[Channel, BatchValues]:
        """Return the outputs, cumulative energies and forces at the nodes.

        `energy_totals` has the energies in J that were lost and supplied before the step, and is updated.
        """
        for channel, energy in self.energy_transfers:
            if energy:
                energy_totals[channel] = energy_totals.get(channel, 0.0) + energy
        channels: dict[Channel, BatchValues] = {**energy_totals, **self.outputs}
        node_count = len(self.dynamics.batch.times)
        for channel, power in self._collect_powers().items():
            work = (
                (self.end_time - self.start_time) * (INTEGRAL_MATRIX @ np.broadcast_to(power, node_count))
                if node_count > 1
                else [0.0]
            )
            channels[channel] = energy_totals.get(channel, 0.0) + np.asarray(work)
            energy_totals[channel] = float(channels[channel][-1])
        for key, wrench in self._collect_forces():
            _accumulate_channels(
                channels, {("vectors", key): wrench.vector, ("torques", key): wrench.effective_torque}
            )
            channels["arms", key] = wrench.arm
        return channels

    def _collect_powers(self) -> dict[Channel, BatchValues]:
        """Return the powers in W of the force elements, sliding friction and prescribed motions."""
        system = self.dynamics.system
        multipliers = self.dynamics.solution.multipliers
        powers = dict(self.powers)
        for row in self.slipping_rows:
            power = -multipliers[:, row] * system.relative_velocities[:, row]
            _accumulate_channels(powers, {("losses", "friction"): power})
        for constraint, first_row, end_row in system.get_row_ranges():
            for row in range(first_row, end_row):
                prescribed_velocity = system.rows[row].prescribed_velocity
                if prescribed_velocity is None or np.count_nonzero(prescribed_velocity):
                    power = multipliers[:, row] * system.prescribed_velocities[:, row]
                    _accumulate_channels(powers, {("supplies", constraint.owner): power})
        return powers

    def _collect_forces(self) -> Iterator[tuple[ForceKey, Wrench]]:
        """Return the applied forces, weights, constraint forces and reactions of pinned centers."""
        dynamics = self.dynamics
        system = dynamics.system
        model = system.model
        masses = model.compute_masses(dynamics.batch.times)
        # Each with its force index.
        forces = [(-1, wrench) for wrench in dynamics.wrenches if wrench.kind != INERTIAL_KIND]
        if model.gravity:
            forces += [
                (
                    0,
                    make_central_wrench(
                        body, "gravity", "gravity", -1j * model.gravity * masses[:, body.index]
                    ),
                )
                for body in model.bodies
                if body.mass
            ]
        multipliers = dynamics.solution.multipliers
        if system.rows:
            scaled_magnitudes = np.abs(multipliers * system.row_norms).max(axis=0)
            multipliers = multipliers * (scaled_magnitudes > SOLVER_TOLERANCE * scaled_magnitudes.max())
        for constraint, first_row, end_row in system.get_row_ranges():
            for row in range(first_row, end_row):
                multiplier = multipliers[:, row]
                for unit_wrench in system.rows[row].wrenches:
                    body_index, source, kind, vector, arm, _ = unit_wrench
                    if row in self.slipping_rows:
                        kind = kind.replace("static", "kinetic")
                    torque = multiplier * unit_wrench.effective_torque
                    wrench = Wrench(body_index, source, kind, multiplier * vector, arm, torque)
                    forces.append((constraint.force_index, wrench))
        for body in model.bodies:
            if body.is_pinned:
                net_force = sum((wrench.vector for _, wrench in forces if wrench.body == body.index), 0j)
                forces.append((0, make_central_wrench(body, "hinge", "hinge", -net_force)))
        return (
            (ForceKey(wrench.body, wrench.source, wrench.kind, index), wrench) for index, wrench in forces
        )


def _accumulate_channels(sums: dict[Channel, BatchValues], terms: Mapping[Channel, BatchValues]) -> None:
    for channel, values in terms.items():
        sums[channel] = sums[channel] + values if channel in sums else values
