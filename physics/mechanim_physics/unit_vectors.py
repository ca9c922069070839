"""Planar unit vectors, as complex numbers."""

import math
from functools import lru_cache


@lru_cache(1024)  # contacts need their segment's tangent in every iteration of a step
def make_unit_vector(radians: float) -> complex:
    """Return the unit vector at the angle `radians`. Rounding errors such as cos(π/2) = 6e-17 become 0."""
    x, y = math.cos(radians), math.sin(radians)
    return complex(x if abs(x) > 1e-15 else 0.0, y if abs(y) > 1e-15 else 0.0)
