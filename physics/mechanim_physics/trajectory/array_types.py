"""Array type aliases, and conversions from planar to three-dimensional arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
PlanarArray = NDArray[np.complex128]  # x + iy
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Point = tuple[float, float]  # x, y

UP_VECTOR = np.array([0.0, 1.0, 0.0])


def stack_planar_paths(*paths: ArrayLike) -> Array:
    """Stack one planar path x + iy per body into an array of shape (time, body, xyz)."""
    return to_xyz(np.stack(np.broadcast_arrays(*paths), axis=1))


def to_xyz(planar: ArrayLike) -> Array:
    """Convert `planar` values x + iy to vectors with z = 0, shape (..., xyz)."""
    spatial = np.zeros((*np.shape(planar), 3))
    spatial[..., 0] += np.real(planar)  # adding to +0.0 normalizes −0.0
    spatial[..., 1] += np.imag(planar)
    return spatial


def compute_radial_vectors(azimuths: ArrayLike) -> Array:
    """Return horizontal unit vectors. `azimuths` are in rad from +x, counterclockwise as seen from above."""
    angles = np.asarray(azimuths, float)
    return np.stack([np.cos(angles), 0 * angles, -np.sin(angles)], axis=-1)


def count_elapsed_samples(sample_times: Array, times: Array, before: ArrayLike) -> Indices:
    """Return the number of sorted `sample_times` up to each of `times`.

    A sample at exactly that time is counted unless `before` is set.
    """
    return np.where(
        before, np.searchsorted(sample_times, times, "left"), np.searchsorted(sample_times, times, "right")
    )
