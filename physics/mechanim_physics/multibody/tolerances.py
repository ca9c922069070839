"""Named tolerance scales of the engine and the mechanism compiler.

Each scale is dimensionless: multiply it by a magnitude of the problem, such as a length or the largest force.
Any other tolerance is a small multiple of one of these.
"""

from typing import NamedTuple

# The rounding error of a few arithmetic operations.
ARITHMETIC_TOLERANCE = 1e-15
# The residue of a sum or a linear solve whose terms cancel.
CANCELLATION_TOLERANCE = 1e-13
# The default error of an integration step, and the smallest singular value that a solve keeps.
SOLVER_TOLERANCE = 1e-12
# The largest net force that leaves a system at rest, relative to its largest constraint force.
EQUILIBRIUM_TOLERANCE = 1e-11
# The smallest force, acceleration or matrix entry that can change a constraint's mode.
FORCE_TOLERANCE = 1e-10
# The difference between computed lengths, angles, speeds or times that are equal in exact arithmetic.
EQUALITY_TOLERANCE = 1e-9
# The difference between equal values that are each the result of a whole integration.
TRAJECTORY_TOLERANCE = 1e-7
# The distance within which two points, or two lengths from a file, coincide.
COINCIDENCE_TOLERANCE = 1e-6


class Tolerances(NamedTuple):
    """Absolute tolerances at one state of a simulation."""

    length: float = 0.0  # m
    speed: float = 0.0  # m/s


def compute_tolerances(
    step_tolerance: float, length_scale: float, max_distance: float, speed_scale: float
) -> Tolerances:
    """Return the absolute tolerances for a relative `step_tolerance`.

    `max_distance` (m) is that of the body farthest from the origin, whose position has the fewest digits.
    """
    return Tolerances(
        length=10 * step_tolerance * length_scale + 20 * ARITHMETIC_TOLERANCE * max_distance,
        speed=100 * step_tolerance * speed_scale,
    )
