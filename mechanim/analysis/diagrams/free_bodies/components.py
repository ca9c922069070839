"""The axes of Newton's second law and the signed term of each force, for diagrams and for derivations."""

import numpy as np

from mechanim_physics.trajectory.array_types import Array, PlanarArray

RELATIVE_TOLERANCE = 1e-7


def compute_tangents(axis_forces: PlanarArray) -> PlanarArray:
    """Return the unit x axis across each force that a y axis follows, or the horizontal for a zero force."""
    return np.asarray(
        np.divide(
            -1j * axis_forces, np.abs(axis_forces), out=np.ones_like(axis_forces), where=axis_forces != 0
        )
    )


def is_upright(directions: PlanarArray) -> bool:
    """Return whether all of the unit `directions` are horizontal or vertical, and so tilt no axis."""
    return bool(np.abs(directions.real * directions.imag).max() < 2 * RELATIVE_TOLERANCE)


def find_sign(*sources: Array) -> float:
    """Return −1 if the first of `sources` that is not all zero has no positive value, and else 1.

    This orients an axis: the sources are components along it, of which the acceleration is the first.
    """
    return next((-1.0 if values.max() <= 0 else 1.0 for values in sources if values.any()), 1.0)


def compute_components(vectors: PlanarArray, axes: PlanarArray) -> Array:
    """Return the signed component of `vectors` along the unit `axes`, exactly 0 if perpendicular."""
    components = (vectors * axes.conjugate()).real
    return np.asarray(components * (np.abs(components) > RELATIVE_TOLERANCE * np.abs(vectors)))
