"""The length and the visibility of a static arrow that shows an initial velocity."""

import numpy as np

from mechanim.analysis.diagrams.dimensions import list_marked_velocity_indices
from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH
from mechanim.graphics.annotations.body_labels import compute_support_distances
from mechanim.graphics.annotations.vectors.scale_fitting import MAX_LENGTH_WITH_PANELS
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics.trajectory.array_types import Mask

INITIAL_ARROW_LENGTH = 0.8  # scene units, if all marked speeds are equal
_VELOCITY_TOLERANCE = 0.01  # relative to the initial speed
_MIN_SLOW_LENGTH = 0.45  # scene units, which leaves a shaft behind the head


def compute_marked_length(variant: SolvedVariant, viewport: Viewport, index: int) -> float:
    """Return the length of the marked velocity of the body at `index`, in proportion to the other marks."""
    speeds = np.linalg.norm(viewport.trajectory.velocities[0], axis=-1)
    marked_speeds = speeds[[index, *list_marked_velocity_indices(variant)]]
    if not speeds[index]:
        return INITIAL_ARROW_LENGTH
    ratio = marked_speeds.max() / marked_speeds[marked_speeds > 0].min()
    max_length = np.clip(MIN_ARROW_LENGTH * ratio, INITIAL_ARROW_LENGTH, MAX_LENGTH_WITH_PANELS)
    return max(float(max_length * speeds[index] / marked_speeds.max()), _MIN_SLOW_LENGTH)


def find_stale_frames(variant: SolvedVariant, viewport: Viewport, index: int) -> Mask:
    """Return the frames after a collision, if a body is then at the start of the body at `index`.

    The label of the initial velocity would then seem to state that body's speed.
    """
    times, collision = viewport.frames.times, find_collision(variant)
    if not (collision and index in collision.body_indices):
        return np.zeros(len(times), bool)
    # An instant between two frames has the visibility of the earlier one.
    is_after = (np.append(times[1:], times[-1]) >= collision.time) & (times > 0)
    return np.asarray(is_after & _is_near_start(viewport, index)[is_after].any())


def find_outdated_frames(variant: SolvedVariant, viewport: Viewport, index: int, key: str) -> Mask:
    """Return the frames in which the mark of the initial speed `key` would be read as the present speed.

    Those follow a change of the velocity of the body at `index`, if the mark's symbol has no subscript or
    the body ends near its start.
    """
    velocities = viewport.frames.velocities[:, index]
    changes = np.linalg.norm(velocities - velocities[0], axis=1)
    is_changed = np.logical_or.accumulate(changes > _VELOCITY_TOLERANCE * np.linalg.norm(velocities[0]))
    symbol = variant.notation.find_key_symbol(key)
    has_subscript = symbol is not None and any("_" in run.text for run in symbol.caption.runs)
    is_ambiguous = not has_subscript or _is_near_start(viewport, index)[-1]
    return np.asarray(is_changed & (is_ambiguous and not variant.view_model.show.is_field_set("marks")))


def _is_near_start(viewport: Viewport, index: int) -> Mask:
    """Return for each frame whether a body is within one diameter of the start of the body at `index`."""
    radius = compute_support_distances(viewport.appearances[index].shape, np.array([1, 1j])).max()
    distances = np.abs(viewport.centers - viewport.centers[0, index])
    return np.asarray((distances < 2 * viewport.scale * radius).any(axis=1))
