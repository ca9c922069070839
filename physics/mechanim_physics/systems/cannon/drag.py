"""Projectile models with linear and quadratic drag, relative to a horizontal wind."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mechanim_physics.numerics.work import count_work
from mechanim_physics.systems.cannon.projectile_model import (
    FlightPoint,
    PlanarPath,
    ProjectileModel,
    compute_vacuum_fall_time,
)
from mechanim_physics.trajectory.array_types import Array

_TIME_INDEX, _X_INDEX, _Y_INDEX, _UX_INDEX, _UY_INDEX = range(5)


@dataclass(frozen=True)
class LinearDragModel(ProjectileModel):
    """Drag proportional to the airspeed, solved in closed form."""

    drag_rate: float  # acceleration ÷ airspeed, in 1/s
    wind: float

    def compute_kinematics(self, times: Array) -> tuple[PlanarPath, PlanarPath]:
        decayed_velocity = self.launch_velocity * np.exp(-self.drag_rate * times)
        velocities = decayed_velocity + self._constant_acceleration * self._integrate_decay(times)
        return self._compute_displacement(times), velocities

    @property
    def _constant_acceleration(self) -> complex:
        return complex(self.drag_rate * self.wind, -self.gravity)

    def _integrate_decay(self, times: Any) -> Any:
        """Return ∫ e^(−kt) dt from 0 to `times`, where k is `drag_rate`."""
        return -np.expm1(-self.drag_rate * times) / self.drag_rate

    def _compute_displacement(self, times: Any) -> Any:
        """Return the displacement at `times`, a scalar or an array. ₁F₁ avoids cancellation for weak drag."""
        from scipy.special import hyp1f1

        forced_part = self._constant_acceleration * times**2 / 2 * hyp1f1(1, 3, -self.drag_rate * times)
        return self.launch_velocity * self._integrate_decay(times) + forced_part

    def _compute_point(self, time: float) -> FlightPoint:
        return FlightPoint(time, complex(self._compute_displacement(time)))

    def compute_drag(self, times: Array, velocities: PlanarPath) -> PlanarPath:
        return -self.drag_rate * (velocities - self.wind)

    def get_extra_sample_times(self, duration: float) -> Array:
        return _compute_geometric_sample_times(1 / self.drag_rate, duration)

    def _find_apex(self) -> FlightPoint:
        return self._compute_point(
            math.log1p(self.drag_rate * self.launch_velocity.imag / self.gravity) / self.drag_rate
        )

    def _find_descent_crossing(self, level: float) -> FlightPoint | None:
        if not self.gravity:
            fraction = self.drag_rate * level / self.launch_velocity.imag  # of the stopping distance
            return self._compute_point(-math.log1p(-fraction) / self.drag_rate) if fraction < 1 else None
        from scipy.optimize import brentq  # the Lambert W solution loses precision for weak drag

        assert self.apex is not None
        drop = self.apex.position.imag - level
        max_time = self.apex.time + 2 * (
            drop * self.drag_rate / self.gravity + math.sqrt(2 * drop / self.gravity)
        )

        def compute_clearance(time: float) -> float:
            return float(self._compute_displacement(time).imag - level)

        return self._compute_point(
            brentq(compute_clearance, self.apex.time, max_time, xtol=1e-300, rtol=1e-15, maxiter=500)
        )


@dataclass(frozen=True)
class QuadraticDragModel(ProjectileModel):
    """Drag proportional to the squared airspeed, integrated numerically in the air's rest frame."""

    drag_factor: float  # acceleration ÷ airspeed², in 1/m
    wind: float
    tolerance: float

    def compute_kinematics(self, times: Array) -> tuple[PlanarPath, PlanarPath]:
        states = self._integrate_states(self._initial_state, _TIME_INDEX, times).T
        positions = states[_X_INDEX] + self.wind * times + 1j * states[_Y_INDEX]
        return positions, states[_UX_INDEX] + self.wind + 1j * states[_UY_INDEX]

    def compute_drag(self, times: Array, velocities: PlanarPath) -> PlanarPath:
        airspeed = velocities - self.wind
        return -self.drag_factor * np.abs(airspeed) * airspeed

    def get_extra_sample_times(self, duration: float) -> Array:
        max_airspeed = max(abs(self.launch_velocity - self.wind), self._terminal_speed)
        return (
            _compute_geometric_sample_times(1 / (self.drag_factor * max_airspeed), duration)
            if max_airspeed
            else np.empty(0)
        )

    @property
    def _terminal_speed(self) -> float:
        return math.sqrt(self.gravity / self.drag_factor)

    @property
    def _initial_state(self) -> Array:
        return np.array([0, 0, 0, self.launch_velocity.real - self.wind, self.launch_velocity.imag])

    @cached_property
    def _apex_state(self) -> Array:
        return (
            self._integrate_to_value(self._initial_state, _UY_INDEX, 0.0)
            if self.launch_velocity.imag > 0
            else self._initial_state
        )

    def _find_apex(self) -> FlightPoint:
        return self._convert_state_to_point(self._apex_state)

    def _find_descent_crossing(self, level: float) -> FlightPoint | None:
        if not self.gravity:  # a straight line through the air, of length ln(1 + kut) / k
            airspeed = self.launch_velocity - self.wind
            decay_exponent = self.drag_factor * abs(airspeed) * level / airspeed.imag
            if decay_exponent > 100:
                return None
            time = math.expm1(decay_exponent) / (self.drag_factor * abs(airspeed))
            return FlightPoint(time, airspeed * level / airspeed.imag + self.wind * time)
        state = self._apex_state
        # Height cannot be the independent variable at the apex, so integrate in time first.
        # Drag only delays a fall, so half the vacuum fall time stays above `level`.
        initial_interval = (
            compute_vacuum_fall_time(state[_Y_INDEX] - level, -state[_UY_INDEX], self.gravity) / 2
        )
        return self._convert_state_to_point(
            self._integrate_to_value(
                self._integrate_to_value(state, _TIME_INDEX, state[_TIME_INDEX] + initial_interval),
                _Y_INDEX,
                level,
            )
        )

    def _convert_state_to_point(self, state: Array) -> FlightPoint:
        time, x, y = state[:3].tolist()
        return FlightPoint(time, complex(x + self.wind * time, y))

    def _integrate_to_value(self, state: Array, independent_index: int, value: float) -> Array:
        final_state: Array = self._integrate_states(state, independent_index, np.array([value]))[0]
        final_state[independent_index] = value
        return final_state

    def _integrate_states(self, state: Array, independent_index: int, values: Array) -> Array:
        """Return the states, shape (value, 5), at which component `independent_index` equals `values`.

        With that component as the independent variable (Hénon's method), an event needs no root finding.
        The equations are stiff only at terminal velocity, where the motion is extrapolated linearly.
        """
        from scipy.integrate import odeint

        drag_factor = self.drag_factor
        gravity = self.gravity
        # The vertical velocity needs its precision near zero; the other variables near their initial value.
        origin = 0.0 if independent_index == _UY_INDEX else state[independent_index]
        # Beyond these bounds any launch is at terminal velocity, to within rounding error.
        terminal_bounds = (
            {_TIME_INDEX: 50 * self._terminal_speed / gravity, _Y_INDEX: 100 / drag_factor} if gravity else {}
        )
        bound = terminal_bounds.get(independent_index, math.inf)

        def compute_rates(current_state: Array, _: float) -> tuple[float, ...]:
            _, _, _, ux, uy = current_state.tolist()
            drag_rate = drag_factor * math.hypot(ux, uy)
            ax, ay = -drag_rate * ux, -drag_rate * uy - gravity
            independent_rate = (
                1.0 if independent_index == _TIME_INDEX else uy if independent_index == _Y_INDEX else ay
            )
            return (
                1 / independent_rate,
                ux / independent_rate,
                uy / independent_rate,
                ax / independent_rate,
                ay / independent_rate,
            )

        grid = np.concatenate([[state[independent_index]], values]) - origin
        clipped_grid = grid.clip(-bound, bound)
        absolute_tolerances = self._compute_absolute_tolerances(
            state, abs(compute_rates(state, 0.0)[_TIME_INDEX] * (clipped_grid[-1] - clipped_grid[0]))
        )
        count_work(500)
        states = odeint(
            compute_rates,
            state,
            clipped_grid,
            rtol=self.tolerance,
            atol=absolute_tolerances,
            mxstep=100_000,
            tcrit=clipped_grid[-1:],
        )
        if grid[-1] != clipped_grid[-1]:
            states[:, :_UX_INDEX] += np.outer(grid - clipped_grid, compute_rates(states[-1], 0.0)[:_UX_INDEX])
        return np.asarray(states[1:])

    def _compute_absolute_tolerances(self, state: Array, duration: float) -> list[float]:
        """Return each component's tolerance, relative to its change in `duration` or one drag time."""
        ux, uy = state[_UX_INDEX:].tolist()
        drag_rate = self.drag_factor * max(math.hypot(ux, uy), self._terminal_speed)
        duration = min(duration, 1 / drag_rate) if drag_rate else duration
        speed_gain = self.gravity * duration
        changes = duration, abs(ux) * duration, (abs(uy) + speed_gain) * duration, 0.0, speed_gain
        return [self.tolerance / 10 * change + 1e-24 for change in changes]


def _compute_geometric_sample_times(time_scale: float, duration: float) -> Array:
    """Return times 3% apart, to resolve drag whose `time_scale` (s) is short compared with `duration`."""
    first_time = time_scale / 100
    if first_time >= duration:
        return np.empty(0)
    return np.geomspace(first_time, duration, 2 + int(33 * math.log(duration / first_time)))
