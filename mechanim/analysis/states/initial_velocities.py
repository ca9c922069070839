"""Selection of the given initial velocities that a figure draws as static arrows at the start."""

import re

import numpy as np

from mechanim.analysis.diagrams.vector_selection import list_speed_keys, select_vectors
from mechanim.analysis.diagrams.vectors import VectorOverlay
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.schema.dynamic_tables import DynamicTable

_MAX_BODY_COUNT = 2
_PASSIVE_FORCE_KINDS = {"normal", "tension", "kinetic_friction", "static_friction"}
_CROSSING_FRACTION = 0.4  # of the initial distance between two bodies
_RELATIVE_TOLERANCE = 1e-6


def find_speed_caption(variant: SolvedVariant, body_index: int) -> Caption | None:
    """Return the symbol and the value of the initial velocity of a body, or None if the file gives none."""
    keys = list_speed_keys(variant, body_index)
    raw_values = (variant.entries[key].raw_value for key in keys)
    # A key such as speed = "= v0" is listed under the name of that given.
    names = {*keys, *(extract_formula_text(value) for value in raw_values if is_formula(value))}
    for given in list_givens(variant) if keys else ():
        if given.names & names and not given.is_unknown:
            return given.caption._replace(key="show.givens", value_names=given.names.union(keys))
    return None


def select_initial_velocities(variant: SolvedVariant) -> dict[int, Caption]:
    """Return the label of each initial velocity that is given and later changes, by body index.

    A file that chooses its own arrows, marks or strobes gets none.
    """
    show, trajectory = variant.clip.show, variant.lab_trajectory
    if (
        not isinstance(variant.clip.physics, DynamicTable)
        or any(map(show.is_field_set, ("vectors", "marks", "strobes", "tail")))
        or not show.givens
        or (show.snapshots and len(variant.lab_trajectory.bodies) > 1)
        or show.components
        or show.values
        or variant.variant_index is not None
        or variant.frame_weights is not None
        or sum(not body.is_auxiliary for body in trajectory.bodies) > _MAX_BODY_COUNT
        or any(body.is_gravity_source for body in trajectory.bodies)
    ):
        return {}
    captions = {}
    for vector in select_vectors([variant]).get("velocity", [[]])[0]:
        index = vector.body_index
        speeds = np.linalg.norm(trajectory.velocities[:, index], axis=1)
        keys = list_speed_keys(variant, index)
        # A speed that is relative to a carrier or a current is not that of the arrow.
        value = variant.entries[keys[0]].value if keys else None
        is_whole = isinstance(value, float) and np.isclose(abs(value), speeds[0], _RELATIVE_TOLERANCE)
        is_varying = np.ptp(speeds) > _RELATIVE_TOLERANCE * speeds.max()
        if (speeds[0] and is_whole and is_varying and (caption := find_speed_caption(variant, index))) or (
            not (speeds[0] or keys) and (caption := _format_rest_caption(variant, vector))
        ):
            captions[index] = caption
    is_crossed = any(
        _is_start_crossed(variant, index) or _is_oscillator(variant, index) for index in captions
    )
    return {} if is_crossed else captions


def _is_oscillator(variant: SolvedVariant, body_index: int) -> bool:
    """Return whether a spring moves the body at `body_index` to both sides of its starting position."""
    trajectory = variant.lab_trajectory
    forces = trajectory.forces
    if not ((forces.bodies == body_index) & (forces.kinds == "spring")).any():
        return False
    offsets = trajectory.positions[:, body_index] - trajectory.positions[0, body_index]
    projections = offsets @ trajectory.velocities[0, body_index]
    is_attached = forces.vectors[:, (forces.bodies == body_index) & (forces.kinds == "spring")].any(
        axis=(1, 2)
    )
    return bool((projections[is_attached] < 0).any() and (projections[is_attached] > 0).any())


def _is_start_crossed(variant: SolvedVariant, body_index: int) -> bool:
    """Return whether another body passes over the starting position of the body at `body_index`."""
    positions = variant.solution.trajectory.positions
    distances = np.linalg.norm(np.delete(positions, body_index, axis=1) - positions[0, body_index], axis=-1)
    return bool((distances.min(axis=0) <= _CROSSING_FRACTION * distances[0]).any())


def list_rest_names(variant: SolvedVariant) -> frozenset[str]:
    """Return the names of the givens which state that a body starts from rest."""
    return frozenset(
        name for given in list_givens(variant) for name in given.names if re.search(r"(^| )rest$", name)
    )


def _format_rest_caption(variant: SolvedVariant, vector: VectorOverlay) -> Caption | None:
    """Return v₀ = 0 for a single body that gravity alone moves, if its start from rest is a given."""
    trajectory = variant.lab_trajectory
    forces = trajectory.forces
    symbol = add_subscript(vector.symbol, "0")
    if (
        len(trajectory.bodies) > 1
        or variant.clip.show.free_body
        or forces.vectors[1, forces.kinds == "spring"].any()  # an oscillator has no ghost to label
        or variant.notation.is_used(symbol)
        or "v0" in variant.clip.problem.finds
        or set(forces.kinds[forces.vectors[0].any(axis=-1)]) - _PASSIVE_FORCE_KINDS != {"gravity"}
    ):
        return None
    names = list_rest_names(variant)
    return symbol.with_suffix(" = 0")._replace(value_names=names) if names else None
