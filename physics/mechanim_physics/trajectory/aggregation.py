"""Reductions of a trajectory: a subset of its bodies, or each particle group as one body."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import (
    OPTIONAL_BODY_FIELDS,
    Body,
    SampledFields,
    Trajectory,
    split_into_batches,
)


def aggregate_groups(trajectory: Trajectory) -> Trajectory:
    """Return `trajectory` with each particle group replaced by a point mass at the group's center of mass."""
    if not any(body.group for body in trajectory.bodies):
        return trajectory
    return trajectory.apply_transform(_merge_group_members)


def find_group_representatives(bodies: Sequence[Body]) -> list[int]:
    """Return the indices of the ungrouped `bodies` and of each group's first member, in order."""
    first_indices: dict[str, int] = {}
    for index, body in enumerate(bodies):
        first_indices.setdefault(body.group or body.name, index)
    return list(first_indices.values())


def _merge_group_members(trajectory: Trajectory) -> Trajectory:
    owners = [body.group or body.name for body in trajectory.bodies]
    membership = np.array(
        [[owner == name for owner in owners] for name in dict.fromkeys(owners)], dtype=float
    )
    masses = membership @ trajectory.masses
    weights = membership * trajectory.masses / masses[:, None]
    first_indices = find_group_representatives(trajectory.bodies)
    index_map = membership.argmax(axis=0)
    return replace(
        trajectory,
        bodies=tuple(
            Body(body.group, mass, group=body.group) if body.group else body
            for body, mass in zip(
                (trajectory.bodies[first_index] for first_index in first_indices),
                masses.tolist(),
                strict=True,
            )
        ),
        positions=weights @ trajectory.positions,
        velocities=weights @ trajectory.velocities,
        angles=trajectory.angles[:, first_indices],
        spins=trajectory.spins[:, first_indices],
        varying_masses=None
        if trajectory.varying_masses is None
        else trajectory.varying_masses @ membership.T,
        forces=trajectory.forces.reindex_bodies(index_map, len(membership)).merge_duplicate_columns(),
        impulses=trajectory.impulses.reindex_bodies(index_map),
    )


def select_bodies(trajectory: Trajectory, body_indices: Sequence[int]) -> Trajectory:
    """Return `trajectory` restricted to `body_indices`.

    `stores`, `losses` and `supplies` remain those of the whole system.
    """
    if list(body_indices) == list(range(len(trajectory.bodies))):
        return trajectory
    return trajectory.apply_transform(partial(_slice_bodies, body_indices))


def _slice_bodies(body_indices: Sequence[int], trajectory: Trajectory) -> Trajectory:
    index_map = np.full(len(trajectory.bodies), -1)
    index_map[body_indices] = np.arange(len(body_indices))
    optional_fields: SampledFields = {
        name: values[:, body_indices]
        for name in OPTIONAL_BODY_FIELDS
        if (values := getattr(trajectory, name)) is not None
    }
    return replace(
        trajectory,
        bodies=tuple(trajectory.bodies[index] for index in body_indices),
        positions=trajectory.positions[:, body_indices],
        velocities=trajectory.velocities[:, body_indices],
        angles=trajectory.angles[:, body_indices],
        spins=trajectory.spins[:, body_indices],
        **optional_fields,
        forces=trajectory.forces.reindex_bodies(index_map, len(body_indices)),
        impulses=trajectory.impulses.reindex_bodies(index_map),
    )


def sample_measure(
    measure: Callable[[Trajectory], Array], trajectory: Trajectory, times: Array, before: ArrayLike = False
) -> Array:
    """Evaluate `measure` at `times` (s), in batches to limit memory. `before` is as in `Trajectory.at`."""
    before_mask = np.broadcast_to(before, times.shape)
    batches = split_into_batches(trajectory, len(times))
    return np.concatenate(
        [measure(trajectory.at(times[batch], before=before_mask[batch])) for batch in batches]
    )
