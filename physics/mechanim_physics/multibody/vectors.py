"""Products and magnitudes of planar vectors, which are complex numbers."""

from typing import Any

import numpy as np

BatchValues = Any  # a scalar that holds at all times, or an array of shape (time,)


def dot(first: BatchValues, second: BatchValues) -> BatchValues:
    return (first.conjugate() * second).real


def cross(first: BatchValues, second: BatchValues) -> BatchValues:
    return (first.conjugate() * second).imag


def compute_max_magnitude(values: BatchValues) -> float:
    """Return the largest magnitude in the nonempty array `values`, or NaN if it has one.

    For a small array, `argmax` takes a fraction of the time of `max`.
    """
    magnitudes = np.abs(values)
    return float(magnitudes.item(magnitudes.argmax()))
