"""The resultant of the forces at several points of one contact, as it is drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mechanim_physics.trajectory.forces import ForceTable


def merge_parallel_contacts(forces: ForceTable, body_indices: Sequence[int]) -> ForceTable:
    """Return one column for each body, source and kind, at the center of pressure for `body_indices`."""
    if not body_indices:
        return forces
    merged = forces.merge_duplicate_columns()
    arms = merged.arms.copy()
    magnitudes = np.linalg.norm(forces.vectors, axis=-1)
    is_pressure = np.isin(forces.kinds, ("normal", "contact"))
    for column, (body_index, source) in enumerate(zip(merged.bodies, merged.sources, strict=True)):
        weights = magnitudes * (is_pressure & (forces.bodies == body_index) & (forces.sources == source))
        totals = weights.sum(axis=1, keepdims=True)
        moments = np.einsum("tf,tfx->tx", weights, forces.arms)
        np.divide(moments, totals, out=arms[:, column], where=totals > 0)
    return replace(merged, arms=arms)
