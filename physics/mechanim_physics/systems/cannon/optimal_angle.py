"""Optimization of the launch angle for the longest range toward +x."""

import math
from collections.abc import Callable

import numpy as np

from mechanim_physics.systems.cannon.projectile_model import ProjectileModel

_VERTICAL_ANGLE = math.pi / 2


def compute_optimal_vacuum_angle(speed: float, gravity: float, level: float) -> float | None:
    """Return the optimal angle in rad for a landing `level` (m) above the launch, or None if unreachable.

    The launch and landing velocities are perpendicular, so tan θ is the ratio of their magnitudes.
    """
    landing_speed_squared = speed**2 - 2 * gravity * level
    return math.atan2(speed, math.sqrt(landing_speed_squared)) if landing_speed_squared > 0 else None


def find_optimal_drag_angle(
    create_model: Callable[[float], ProjectileModel], level: float, has_wind: bool
) -> float | None:
    """Return the optimal angle in rad, or None if no range is positive. `create_model` takes an angle."""
    from scipy.optimize import brentq, minimize_scalar

    def compute_clearance(angle: float) -> float:
        apex = create_model(angle).apex
        assert apex is not None
        return apex.position.imag - level

    def compute_range(angle: float) -> float:
        model = create_model(angle)
        landing = model.find_landing(level) or model.apex  # at `min_angle`, rounding may leave no landing
        assert landing is not None
        return landing.position.real

    min_angle = -_VERTICAL_ANGLE if level < 0 else 0.0
    if level > 0:
        if compute_clearance(_VERTICAL_ANGLE) <= 0:
            return None
        min_angle = brentq(compute_clearance, 0.0, _VERTICAL_ANGLE)
    bounds = min_angle, _VERTICAL_ANGLE
    if has_wind:  # wind can give the range a second local maximum
        angles = np.linspace(min_angle, _VERTICAL_ANGLE, 9).tolist()
        best_index = int(np.argmax([compute_range(angle) for angle in angles]))
        bounds = angles[max(best_index - 1, 0)], angles[min(best_index + 1, len(angles) - 1)]
    optimum = minimize_scalar(lambda angle: -compute_range(angle), bounds=bounds, options={"xatol": 1e-5})
    return float(optimum.x) if -optimum.fun > 0 else None
