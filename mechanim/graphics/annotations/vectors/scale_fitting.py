"""Selection of the scale that all arrows of one unit share."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH
from mechanim.graphics.annotations.arrow_scale import ArrowScale, decide_scale
from mechanim.graphics.core.decisions import is_parametric
from mechanim_physics.trajectory.array_types import PlanarArray

MAX_LENGTH, MAX_LENGTH_WITH_PANELS, MAX_COMPACT_LENGTH = 1.8, 1.5, 0.95  # on screen
_MAX_UNIFORM_LENGTH = 1.1  # if all arrows of a unit are equally long
_MAX_UNIFORM_FORCE_LENGTH = 1.45  # which leaves room for the arc of its angle
_MAX_REVOLVING_LENGTH = 1.25  # on a closed path, around which arrows take space on all sides
_HEADROOM_FACTOR = 1.5  # by which a change of a parameter may lengthen the longest arrow
_ZERO_FRACTION = 1e-6  # of the greatest magnitude, below which a body is at rest
_TYPICAL_DROP = 1.0  # m, which gives the scale of velocities in a figure that is at rest at first
_MIN_SWEEP, _MAX_SWEEP = 0.75, 2.0  # rad; a longer arc cannot clear both a belt and a stand


def select_scale(
    values: Sequence[PlanarArray], max_length: float, unit: str, is_rotational: bool, gravity: float
) -> ArrowScale:
    """Return the scale that fits `values` or, while a parameter changes, the values of the first drawing."""
    fit_scale = partial(_fit_scale, values, max_length, unit, is_rotational)
    if not is_parametric():
        return fit_scale()
    typical_peaks = {"m/s²": gravity / 2, "m/s": math.sqrt(2 * gravity * _TYPICAL_DROP)}
    scale, gain, zoom = decide_scale(
        ("arrow_scale", (unit, is_rotational)),
        fit_scale,
        float(np.abs(values).max()),
        _HEADROOM_FACTOR,
        typical_peaks.get(unit, 0.0),
    )
    return scale.with_gains(gain, zoom)


def _fit_scale(
    values: Sequence[PlanarArray], max_length: float, unit: str, is_rotational: bool
) -> ArrowScale:
    magnitudes = np.abs(values)
    is_uniform = magnitudes.min() > 0.9 * magnitudes.max()
    if is_rotational:
        return ArrowScale.from_values(values, _MAX_SWEEP / (1.6 if is_uniform else 1), _MIN_SWEEP)
    initial_magnitudes = magnitudes[magnitudes[:, 0] > _ZERO_FRACTION * magnitudes.max(), 0]
    if unit in ("m/s", "kg·m/s") and len(initial_magnitudes) > 1:
        # A compact maximum is so near the minimum that unequal speeds would look equal.
        proportional_length = MIN_ARROW_LENGTH * initial_magnitudes.max() / initial_magnitudes.min()
        max_length = max(max_length, min(proportional_length, MAX_LENGTH_WITH_PANELS))
    uniform_length = _MAX_UNIFORM_FORCE_LENGTH if unit == "N" else _MAX_UNIFORM_LENGTH
    turns = np.angle(np.array(values)[:, 1:] * np.conjugate(values)[:, :-1])
    if np.abs((turns * (np.abs(turns) < 1)).sum(axis=1)).max() > 1.5 * math.pi:
        max_length, uniform_length = min(max_length, _MAX_REVOLVING_LENGTH), MAX_COMPACT_LENGTH
    return ArrowScale.from_values(values, min(max_length, uniform_length) if is_uniform else max_length)
