"""Detection of `turn` and `rest` events, where a velocity or a spin reverses or becomes zero."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.state import Component, Copyable, State, StateBatch
from mechanim_physics.multibody.tolerances import TRAJECTORY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.numerics.chebyshev import NODES, ChebyshevPolynomial, interpolate_node_values
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Event

# A speed that decays asymptotically also falls below its tolerance, but is not a `rest`. In a true stop, the
# speed falls from _SIGNIFICANT_SPEED_FACTOR times its tolerance within _MAX_STOP_FRACTION of the time so far.
_SIGNIFICANT_SPEED_FACTOR = 100
_MAX_STOP_FRACTION = 0.02


@dataclass(eq=False)
class TurningPointState(Copyable):
    last_velocities: PlanarArray  # (coordinate,) m/s, the last nonzero ones in the previous step
    moving_body_names: set[str] = field(default_factory=set)  # in the previous step
    last_motion_times: dict[str, float] = field(default_factory=dict)  # s, of each body's significant speed


class TurningPointDetector(Component[TurningPointState]):
    def __init__(self, model: Model) -> None:
        self._coordinate_bodies = [*model.bodies, *model.rotating_bodies]  # (coordinate,)
        self._characteristic_lengths = model.characteristic_lengths
        self._has_mass = model.compute_masses(np.zeros(1))[0] > 0  # (coordinate,)

    def make_state(self) -> TurningPointState:
        return TurningPointState(np.zeros(len(self._coordinate_bodies), complex))

    def reset_history(self, state: State) -> None:
        """Discard the velocities before an impulse, so that a bounce is no `turn` and a landing no `rest`."""
        state.component_states[self] = self.make_state()

    def detect_events(self, batch: StateBatch, speed_tolerance: float) -> list[Event]:
        """Return the events in the accepted step whose nodes are `batch`, and update the history."""
        history = self.get_state(batch)
        velocities = batch.velocities * self._characteristic_lengths
        speeds = np.abs(velocities)
        is_moving = (speeds > speed_tolerance) & self._has_mass  # (node, coordinate)
        has_moved = is_moving.any(axis=0)
        start_time, step_size = float(batch.times[0]), float(batch.times[-1] - batch.times[0])
        moving_names = {body.name for body in compress(self._coordinate_bodies, has_moved.tolist())}
        events = [
            Event("rest", start_time, (name,))
            for name in sorted(history.moving_body_names - moving_names)
            if history.last_motion_times.get(name, start_time) >= (1 - _MAX_STOP_FRACTION) * start_time
        ]
        is_significant = speeds > _SIGNIFICANT_SPEED_FACTOR * speed_tolerance
        motion_times = (batch.times[:, None] * is_significant).max(axis=0).tolist()
        for body, time in zip(self._coordinate_bodies, motion_times, strict=True):
            if time > history.last_motion_times.get(body.name, 0.0):
                history.last_motion_times[body.name] = time
        history.moving_body_names = moving_names
        headings = np.concatenate([history.last_velocities[None], velocities]) * has_moved
        if np.count_nonzero(is_moving != has_moved):
            # Each node takes the velocity of the last node at which the coordinate was moving.
            last_nodes = np.maximum.accumulate(is_moving * np.arange(1, len(NODES) + 1)[:, None], axis=0)
            headings[1:] = headings[last_nodes, np.arange(velocities.shape[1])]
        history.last_velocities = headings[-1]
        for node, index in zip(*(dot(headings[:-1], headings[1:]) < 0).nonzero(), strict=True):
            roots = ChebyshevPolynomial(
                dot(headings[node, index], velocities[:, index])
            ).find_downward_crossings()
            fraction = max((root for root in roots if root <= NODES[node]), default=0.0)
            speed = abs(interpolate_node_values(velocities[:, index], fraction))
            if speed <= TRAJECTORY_TOLERANCE * speeds[:, index].max() + speed_tolerance:
                name = self._coordinate_bodies[index].name
                events.append(Event("turn", start_time + step_size * fraction, (name,)))
        return events
