"""The listed form of a negative acceleration, whose symbol is a magnitude in the equations."""

import numpy as np

from mechanim.analysis.givens.given import Given
from mechanim.analysis.labels import remove_minus_sign
from mechanim.analysis.notation.file_names import RELATIVE_TOLERANCE
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.schema.field_types import normalize_name


def restate_deceleration(variant: SolvedVariant, given: Given) -> Given:
    """Return `given` as a magnitude and the word "deceleration", if it is a typed one in a problem."""
    is_typed_number = variant.view_model.is_problem and not given.is_unknown
    if not (is_typed_number and all(_is_deceleration(variant, key) for key in given.names)):
        return given
    word = variant.clip.translator("deceleration")
    return given._replace(value=remove_minus_sign(given.value).with_suffix(f" ({word})"))


def _is_deceleration(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is a negative acceleration that slows its body at some time."""
    entry, trajectory = variant.entries.get(key), variant.lab_trajectory
    body_names = [normalize_name(body.name) for body in trajectory.bodies]
    if not (entry and key.endswith(".acceleration") and (owner := key.partition(".")[0]) in body_names):
        return False
    if is_formula(entry.raw_value) or not isinstance(entry.value, float):
        return False
    index = body_names.index(owner)
    accelerations = trajectory.accelerations[:, index]
    is_applied = np.isclose(np.linalg.norm(accelerations, axis=1), -entry.value, RELATIVE_TOLERANCE, 0)
    return bool(((accelerations * trajectory.velocities[:, index]).sum(axis=1)[is_applied] < 0).any())
