"""Motion stored as a log of per-body segments, for runs with too many impacts to sample at each one."""

from typing import Any

import numpy as np

from mechanim_physics.trajectory.array_types import Array, count_elapsed_samples
from mechanim_physics.trajectory.forces import ForceTable

# Log columns. Each row starts a parabolic segment of one body, which lasts until that body's next row.
(
    TIME_COLUMN,
    BODY_COLUMN,
    X_COLUMN,
    Y_COLUMN,
    VX_COLUMN,
    VY_COLUMN,
    ACCELERATION_COLUMN,
    LOST_ENERGY_COLUMN,
) = range(8)


class PiecewiseTrajectory:
    def __init__(self, log: Array, masses: Array, gravity: float, has_support_forces: bool) -> None:
        """`log` is sorted by time and starts with one row per body. ACCELERATION_COLUMN is positive downward.

        With `has_support_forces`, the difference from `gravity` is reported as a support force.
        """
        self._log = log
        self._masses = masses
        self._gravity = gravity
        self._has_support_forces = has_support_forces
        self._times = np.ascontiguousarray(log[:, TIME_COLUMN])
        # Keys sorted by (body, row), so that one binary search finds the latest row of every body.
        self._sort_keys = np.sort(log[:, BODY_COLUMN].astype(np.int64) * len(log) + np.arange(len(log)))

    def get_breakpoint_times(self, bodies: list[int]) -> Array:
        """Return the sorted times in s at which a segment of any of `bodies` starts."""
        return np.unique(self._times[np.isin(self._log[:, BODY_COLUMN], bodies)])

    def sample_state(self, times: Array, before: Any) -> dict[str, Any]:
        """Return the sampled fields of a Trajectory at `times` (s). `before` is a bool, or one per time."""
        body_count = len(self._masses)
        row_count = len(self._log)
        elapsed_row_counts = count_elapsed_samples(self._times, times, before).clip(min=body_count)
        key_offsets = np.arange(body_count) * row_count
        state = self._log[
            self._sort_keys[np.searchsorted(self._sort_keys, key_offsets + elapsed_row_counts[:, None]) - 1]
            - key_offsets
        ]
        elapsed = times[:, None] - state[..., TIME_COLUMN]
        acceleration = state[..., ACCELERATION_COLUMN]
        positions, velocities = np.zeros((2, len(times), body_count, 3))
        positions[..., 0] = state[..., X_COLUMN] + state[..., VX_COLUMN] * elapsed
        positions[..., 1] = (
            state[..., Y_COLUMN] + (state[..., VY_COLUMN] - acceleration * elapsed / 2) * elapsed
        )
        velocities[..., 0] += state[..., VX_COLUMN]
        velocities[..., 1] += state[..., VY_COLUMN] - acceleration * elapsed
        forces = {}
        if self._gravity:
            weights = np.outer(self._masses, (0, -self._gravity, 0))
            forces["gravity", "gravity"] = np.broadcast_to(weights, positions.shape)
            if self._has_support_forces:
                forces["wall", "support"] = ((self._gravity - acceleration) * self._masses)[..., None] * (
                    0,
                    1,
                    0,
                )
        zeros = np.broadcast_to(0.0, elapsed.shape)
        return {
            "times": times,
            "positions": positions,
            "velocities": velocities,
            "angles": zeros,
            "spins": zeros,
            "forces": ForceTable.from_center_forces(forces, positions.shape),
            "losses": {"impacts": self._log[elapsed_row_counts - 1, LOST_ENERGY_COLUMN]},
        }
