"""The drawn position of the muzzle, at which the launch velocity and its angle are marked."""

import numpy as np

from mechanim_physics.systems.cannon.projectile_model import PlanarPath

_WIDTH_FRACTION, _HEIGHT_FRACTION = 1 / 12, 1 / 5  # of the path's bounding box
_MAX_ASCENT_FRACTION = 0.3  # of the distance to the apex, so that the path hardly deviates from the bore


def compute_barrel_length(path: PlanarPath) -> float:
    """Return the length in m that has a similar size on screen for any `path` (x + iy, in m)."""
    return float(max(_WIDTH_FRACTION * np.ptp(path.real), _HEIGHT_FRACTION * np.ptp(path.imag)))


def compute_muzzle_distance(path: PlanarPath) -> float:
    """Return the distance in m from the start of `path` to the muzzle, which is 0 unless the shot rises."""
    ascent = float(abs(path[path.imag.argmax()] - path[0]))
    return min(compute_barrel_length(path), _MAX_ASCENT_FRACTION * ascent)
