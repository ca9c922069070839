"""Sample times for integrator steps and for uniform rotation."""

import math

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.trajectory.array_types import Array

MAX_REVOLUTIONS = 500


def subdivide_steps(step_times: Array, samples_per_step: int) -> Array:
    """Return `step_times` with each step divided into `samples_per_step` equal intervals."""
    step_count = len(step_times) - 1
    return np.interp(
        np.linspace(0, step_count, samples_per_step * step_count + 1), np.arange(step_count + 1), step_times
    )


def compute_rotation_sample_times(duration: float, spin: float, angle: float = 0.0) -> Array:
    """Return times from 0 to `duration` (s), at most 2° of rotation apart at `spin` (rad/s).

    Interpolation then stays within 4e-9 of an arc's radius. Raise InputError if the rotation, starting from
    `angle` (rad), ends beyond MAX_REVOLUTIONS.
    """
    if abs(angle + spin * duration) > MAX_REVOLUTIONS * math.tau:
        raise make_revolution_limit_error()
    return np.linspace(0, duration, 2 + int(abs(spin) * duration / math.radians(2)))


def make_revolution_limit_error() -> InputError:
    return InputError.at(
        "duration", f"a body would turn more than {MAX_REVOLUTIONS} times. Give a shorter duration."
    )
