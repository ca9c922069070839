"""The velocities and labels of two bodies just before and just after their collision."""

from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.vector_selection import list_speed_keys
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.collisions import (
    Collision,
    find_collision,
    get_final_symbol,
    get_initial_symbol,
)
from mechanim.analysis.states.initial_velocities import find_speed_caption, list_rest_names
from mechanim.analysis.states.momentum_changes import find_momentum_change
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import normalize_name

_ZERO_FRACTION = 1e-6  # of the peak speed


class BodyCluster(NamedTuple):
    """One body, or two that touch and have one velocity."""

    body_indices: tuple[int, ...]  # from left to right
    velocity: float  # m/s, along x
    caption: Caption


class CollisionSnapshots(NamedTuple):
    """The clusters on each side of a collision, from left to right."""

    before: list[BodyCluster]
    after: list[BodyCluster]


def build_snapshots(variant: SolvedVariant) -> CollisionSnapshots:
    """Return the snapshots for `show.snapshots`. Raise InputError if the run has no suitable collision."""
    collision = find_collision(variant)
    if not (collision and collision.is_collinear):
        raise InputError.at(
            "show.snapshots",
            "snapshots needs a mechanism in which two bodies coast along x, and collide or push apart once, "
            "or in which the momentum of the only body changes, in the lab frame. Remove it.",
        )
    rows = np.real([collision.initial_velocities, collision.final_velocities])
    before, after = (rows * (np.abs(rows) > _ZERO_FRACTION * np.abs(rows).max())).tolist()
    initial_clusters = [
        BodyCluster(indices, velocity, _format_initial_caption(variant, collision, indices, velocity))
        for indices, velocity in _group_bodies(collision, before, collision.is_explosion)
    ]
    final_clusters = [
        BodyCluster(indices, velocity, _format_final_caption(variant, collision, indices[0], velocity))
        for indices, velocity in _group_bodies(collision, after, collision.is_joined)
    ]
    # A body that passes through the other changes sides.
    return CollisionSnapshots(initial_clusters, sorted(final_clusters, key=lambda cluster: cluster.velocity))


def list_snapshot_captions(variant: SolvedVariant) -> list[Caption]:
    """Return the labels of the snapshots that are visible throughout the clip."""
    if not variant.clip.show.snapshots or find_momentum_change(variant):
        return []
    snapshots = build_snapshots(variant)
    clusters = snapshots.before + snapshots.after * (not variant.clip.playback.pauses)
    return [cluster.caption for cluster in clusters]


def _group_bodies(
    collision: Collision, velocities: list[float], is_joined: bool
) -> list[tuple[tuple[int, ...], float]]:
    if is_joined:
        return [(collision.body_indices, velocities[0])]
    return [((index,), velocity) for index, velocity in zip(collision.body_indices, velocities, strict=True)]


def _format_initial_caption(
    variant: SolvedVariant, collision: Collision, body_indices: tuple[int, ...], velocity: float
) -> Caption:
    symbol = get_initial_symbol(variant, collision, body_indices[0])
    captions = (find_speed_caption(variant, index) for index in body_indices)
    keys = [key for index in body_indices for key in list_speed_keys(variant, index)]
    is_at_rest = not velocity and not any(map(variant.is_answer_key, keys))
    rest_caption = symbol.with_suffix(" = 0")._replace(value_names=list_rest_names(variant))
    return next(filter(None, captions), rest_caption if is_at_rest else symbol)


def _format_final_caption(
    variant: SolvedVariant, collision: Collision, body_index: int, velocity: float
) -> Caption:
    """Return the final symbol with its value, which has the file's digits if an explosion sets it."""
    symbol = get_final_symbol(variant, collision, body_index)
    body_name = normalize_name(variant.lab_trajectory.bodies[body_index].name)
    for part_name, part in variant.solution.evaluator.parts.items():
        key = f"{part_name}.velocities"
        givens = (
            [given for given in list_givens(variant) if key in given.names] if key in variant.entries else []
        )
        if len(givens) == 1 and normalize_name(part.launched_body_names[0]) == body_name:
            value = np.ravel(variant.entries[key].value)
            if value.dtype == float and np.isclose(value[0], velocity) and not givens[0].is_unknown:
                return symbol.with_suffix(givens[0].value)._replace(value_names=givens[0].names)
    text = variant.clip.number_style.format_si_value(velocity, "m/s", "") if velocity else "0"
    return symbol.with_suffix(f" = {text}")
