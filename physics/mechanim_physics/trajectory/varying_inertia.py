"""The inertia of a body that changes shape, which its solver records as two signals."""

import numpy as np

from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Signal, Trajectory


def make_inertia_signals(body_name: str) -> tuple[Signal, Signal]:
    """Return the signals of the inertia about the body's center, and of its time derivative."""
    return Signal(body_name, "central_inertia", "kg·m²"), Signal(body_name, "inertia_rate", "kg·m²/s")


def compute_inertias(trajectory: Trajectory, derivative_order: int = 0) -> Array:
    """Return the inertias in kg·m², or their rates if `derivative_order` is 1, shape (time, body)."""
    values = np.zeros(trajectory.spins.shape) + trajectory.inertias * (not derivative_order)
    for index in np.flatnonzero(trajectory.inertias).tolist() if trajectory.signals else ():
        signal = make_inertia_signals(trajectory.bodies[index].name)[derivative_order]
        values[:, index] = trajectory.signals.get(signal, values[:, index])
    return values
