"""Interface of the projectile models, and the models whose height is quadratic in time.

Vectors are complex numbers, x + iy, and positions are relative to the launch point.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.trajectory.array_types import Array

PlanarPath = NDArray[np.complex128]


class FlightPoint(NamedTuple):
    time: float
    position: complex


@dataclass(frozen=True)
class ProjectileModel(ABC):
    """Flight of a projectile under one law of air resistance."""

    launch_velocity: complex
    gravity: float

    @abstractmethod
    def compute_kinematics(self, times: Array) -> tuple[PlanarPath, PlanarPath]:
        """Return the positions (m) and the velocities (m/s) at `times` (s)."""

    @abstractmethod
    def compute_drag(self, times: Array, velocities: PlanarPath) -> PlanarPath:
        """Return the drag acceleration in m/s² at `times`, given the `velocities` there."""

    @abstractmethod
    def _find_apex(self) -> FlightPoint:
        """Return the highest point. Requires an upward launch and nonzero gravity."""

    @abstractmethod
    def _find_descent_crossing(self, level: float) -> FlightPoint | None:
        """Return the point of descent through `level` (m), which is below the apex, or None."""

    def get_extra_sample_times(self, duration: float) -> Array:
        """Return the times in s of features that uniform sampling of `duration` would not resolve."""
        return np.empty(0)

    @cached_property
    def apex(self) -> FlightPoint | None:
        """The highest point, which may be the launch point, or None if the height is unbounded."""
        if self.launch_velocity.imag <= 0:
            return FlightPoint(0.0, 0j)
        return self._find_apex() if self.gravity else None

    def find_landing(self, level: float) -> FlightPoint | None:
        """Return the point at which the ball descends to `level` (m above the launch), or None."""
        if self.apex is None or not (self.gravity or self.launch_velocity.imag):
            return None
        clearance = self.apex.position.imag - level
        if abs(clearance) <= 1e-14 * abs(level):  # `level` equals the apex height
            return self.apex
        return self._find_descent_crossing(level) if clearance > 0 else None

    def _compute_point(self, time: float) -> FlightPoint:
        return FlightPoint(time, complex(self.compute_kinematics(np.array([time]))[0][0]))


def compute_vacuum_fall_time(drop: float, downward_speed: float, gravity: float) -> float:
    return 2 * drop / (downward_speed + math.sqrt(downward_speed**2 + 2 * gravity * drop))


@dataclass(frozen=True)
class ConstantDragModel(ProjectileModel):
    """Constant horizontal deceleration until vx is zero. With `deceleration` = 0, a vacuum."""

    deceleration: float = 0.0

    @property
    def _stop_time(self) -> float:
        return abs(self.launch_velocity.real) / self.deceleration if self.deceleration else math.inf

    def compute_kinematics(self, times: Array) -> tuple[PlanarPath, PlanarPath]:
        braking_times = np.minimum(times, self._stop_time)
        vx = (
            self.launch_velocity.real
            - math.copysign(self.deceleration, self.launch_velocity.real) * braking_times
        )
        vx[times >= self._stop_time] = 0
        vy = self.launch_velocity.imag - self.gravity * times
        x = (self.launch_velocity.real + vx) / 2 * braking_times
        y = (self.launch_velocity.imag + vy) / 2 * times
        return np.asarray(x + 1j * y), vx + 1j * vy

    def compute_drag(self, times: Array, velocities: PlanarPath) -> PlanarPath:
        return np.where(
            times < self._stop_time, -math.copysign(self.deceleration, self.launch_velocity.real), 0j
        )

    def get_extra_sample_times(self, duration: float) -> Array:
        return np.array([math.nextafter(self._stop_time, 0), self._stop_time])

    def _find_apex(self) -> FlightPoint:
        return self._compute_point(self.launch_velocity.imag / self.gravity)

    def _find_descent_crossing(self, level: float) -> FlightPoint:
        assert self.apex is not None
        drop = self.apex.position.imag - level
        downward_speed = max(-self.launch_velocity.imag, 0)
        return self._compute_point(
            self.apex.time + compute_vacuum_fall_time(drop, downward_speed, self.gravity)
        )
