"""Solver that integrates one nutation cycle, and repeats it rotated about the vertical."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.ode import integrate_ode
from mechanim_physics.system_registry import SolverResult
from mechanim_physics.systems.gyroscope.parameters import GyroscopeParameters
from mechanim_physics.systems.gyroscope.visuals import build_visuals
from mechanim_physics.trajectory.array_types import UP_VECTOR, Array, Mask
from mechanim_physics.trajectory.forces import ForceTable
from mechanim_physics.trajectory.trajectory import Body, SampledFields, Signal, Trajectory

MAX_NUTATION_CYCLES = 20_000
_SIGNAL_UNITS = {
    "angular_momentum": "kg·m²/s",
    "vertical_angular_momentum": "kg·m²/s",
    "torque": "N·m",
    "spin": "rad/s",
    "tilt": "rad",
    "gravity_torque": "N·m",
    "pivot_torque": "N·m",
}
SIGNALS = tuple(Signal(owner, name, unit) for owner in ("", "top") for name, unit in _SIGNAL_UNITS.items())


@dataclass(frozen=True)
class _NutationCycle:
    period: float
    azimuth_increment: float  # rad per period
    tilt_cosine_change: float  # from the start to the other turning point
    dense_output: Callable[[Array], Array]  # fractions of the period → (axle xyz and its rate xyz, time)

    def sample_axle(self, times: Array) -> tuple[Array, Array]:
        """Return the axle's unit vector and its time derivative at `times` (s), each of shape (time, xyz)."""
        cycle_counts, fractions = np.divmod(times / self.period, 1)
        x, y, z = self.dense_output(fractions).reshape(2, 3, -1).swapaxes(0, 1)
        horizontal_part = (x - 1j * z) * np.exp(1j * cycle_counts * self.azimuth_increment)
        axle, axle_rate = np.stack([horizontal_part.real, y, -horizontal_part.imag], axis=-1)
        return axle, axle_rate / self.period


def solve_gyroscope(parameters: GyroscopeParameters) -> SolverResult:
    cycle = _integrate_nutation_cycle(parameters)
    precession = cycle.azimuth_increment / cycle.period if parameters.spin else 0.0
    precession_period = math.tau / abs(precession) if precession else None
    duration = parameters.duration or min(
        precession_period or 4 * cycle.period, MAX_NUTATION_CYCLES * cycle.period
    )
    if duration > MAX_NUTATION_CYCLES * cycle.period:
        raise InputError.at(
            "duration",
            f"in {duration:g} s the axle would nod over {MAX_NUTATION_CYCLES} times. "
            "Give a shorter duration.",
        )
    times = np.linspace(
        0, duration, int(min(max(32 * duration / cycle.period, 360), 6 * MAX_NUTATION_CYCLES)) + 1
    )
    tilt = math.radians(parameters.tilt)
    weight = parameters.mass * parameters.gravity
    sampler = partial(_sample_fields, parameters, cycle)
    vector_samplers = {
        Signal("top", "angular_momentum", "kg·m²/s"): lambda times: _compute_angular_momentum(
            parameters, *cycle.sample_axle(times)
        ),
        Signal("top", "torque", "N·m"): lambda times: _compute_gravity_torque(
            parameters, cycle.sample_axle(times)[0]
        ),
        Signal("top", "spin", "rad/s"): lambda times: parameters.spin * cycle.sample_axle(times)[0],
    }
    trajectory = Trajectory(
        bodies=(Body("top", parameters.mass, is_lever=True),),
        **sampler(times, np.zeros(len(times), bool)),
        results={
            "precession": precession,
            "simple_precession": weight * parameters.arm / (parameters.inertia * parameters.spin)
            if parameters.spin
            else None,
            "precession_period": precession_period,
            "nutation_period": cycle.period if cycle.tilt_cosine_change else None,
            "nutation_angle": abs(math.acos(max(math.cos(tilt) + cycle.tilt_cosine_change, -1)) - tilt)
            if cycle.tilt_cosine_change
            else 0.0,
        },
        gravity=parameters.gravity,
        sampler=sampler,
        is_steady_state=True,
        is_spatial=True,
    )
    return SolverResult(trajectory, partial(build_visuals, parameters, vector_samplers))


def _integrate_nutation_cycle(parameters: GyroscopeParameters) -> _NutationCycle:
    """Integrate the axle's direction over one nutation period, which an elliptic integral gives."""
    from scipy.special import ellipk

    tilt = math.radians(parameters.tilt)
    cosine, sine = math.cos(tilt), math.sin(tilt)
    spin_term = parameters.inertia * parameters.spin / parameters.transverse_inertia
    gravity_term = parameters.mass * parameters.gravity * parameters.arm / parameters.transverse_inertia
    initial_precession = (
        _compute_steady_precession_rate(parameters.spin, spin_term, gravity_term, cosine)
        if parameters.start == "steady"
        else 0.0
    )
    # (d cos θ / dt)² is a cubic in cos θ. One root is the initial value; a quadratic gives the other two.
    linear = spin_term**2 + (initial_precession * sine) ** 2 - 4 * gravity_term * cosine
    constant = 0.0 if initial_precession else -2 * gravity_term * sine**2
    scaled_root = (linear + math.copysign(math.sqrt(linear**2 - 8 * gravity_term * constant), linear)) / 2
    low, middle, high = sorted([0.0, scaled_root / (2 * gravity_term), constant / scaled_root])
    period = 4 * float(ellipk((middle - low) / (high - low))) / math.sqrt(2 * gravity_term * (high - low))

    def compute_rates(_: float, state: Array) -> Array:
        axle, axle_rate = state.reshape(2, 3)
        return np.append(
            axle_rate,
            _compute_axle_acceleration(axle, axle_rate, spin_term * period, gravity_term * period**2),
        )

    initial_state = [sine, cosine, 0, 0, 0, -initial_precession * sine * period]
    state_scale = min(gravity_term * period**2 * sine, 1.0)
    # The state's rates are per period, so one cycle has duration 1.
    solution = integrate_ode(compute_rates, initial_state, 1.0, state_scale, relative_tolerance=1e-13)
    x, _, z = solution.evaluate_states(np.linspace(0, 1, 201))[:3]
    return _NutationCycle(period, float(np.unwrap(np.angle(x - 1j * z))[-1]), low, solution.evaluate_states)


def _compute_steady_precession_rate(
    spin: float, spin_term: float, gravity_term: float, cosine: float
) -> float:
    """Return the slower of the two steady precession rates in rad/s. `cosine` is that of the tilt."""
    if spin_term**2 <= 4 * gravity_term * cosine or (not spin_term and cosine > -1e-9):
        raise InputError.at(
            "spin", f"{spin:g} rad/s is too slow for a steady precession at this tilt. Give more."
        )
    return (
        2
        * gravity_term
        / (spin_term + math.copysign(math.sqrt(spin_term**2 - 4 * gravity_term * cosine), spin_term))
    )


def _compute_axle_acceleration(axle: Array, axle_rate: Array, spin_term: float, gravity_term: float) -> Array:
    """Return the second derivative of the unit vector `axle`.

    `spin_term` is Iω and `gravity_term` is mgd, each divided by the transverse inertia.
    """
    constraint_term = (axle_rate**2).sum(axis=-1, keepdims=True) - gravity_term * axle[..., 1:2]
    return np.asarray(
        spin_term * np.cross(axle, axle_rate) - gravity_term * UP_VECTOR - constraint_term * axle
    )


def _compute_angular_momentum(parameters: GyroscopeParameters, axle: Array, axle_rate: Array) -> Array:
    """Return the angular momentum about the pivot in kg·m²/s, shape (time, xyz)."""
    return np.asarray(
        parameters.inertia * parameters.spin * axle
        + parameters.transverse_inertia * np.cross(axle, axle_rate)
    )


def _compute_gravity_torque(parameters: GyroscopeParameters, axle: Array) -> Array:
    """Return the weight's torque about the pivot in N·m, shape (time, xyz)."""
    return np.asarray(parameters.mass * parameters.gravity * parameters.arm * np.cross(UP_VECTOR, axle))


def _sample_fields(
    parameters: GyroscopeParameters, cycle: _NutationCycle, times: Array, before: Mask
) -> SampledFields:
    axle, axle_rate = cycle.sample_axle(times)
    mass, arm = parameters.mass, parameters.arm
    spin_momentum = parameters.inertia * parameters.spin
    axle_acceleration = _compute_axle_acceleration(
        axle,
        axle_rate,
        spin_momentum / parameters.transverse_inertia,
        mass * parameters.gravity * arm / parameters.transverse_inertia,
    )
    weight = np.tile(-mass * parameters.gravity * UP_VECTOR, (len(times), 1))
    pivot_force = mass * arm * axle_acceleration - weight
    forces = ForceTable.from_center_forces(
        {("gravity", "gravity"): weight[:, None], ("pivot", "pivot"): pivot_force[:, None]},
        (len(times), 1, 3),
    )
    # Spin and torque are stored as components along the angular velocity, so their product is the power.
    angular_velocity = parameters.spin * axle + np.cross(axle, axle_rate)
    spins = np.linalg.norm(angular_velocity, axis=1)
    torques = (np.cross(-arm * axle, pivot_force) * angular_velocity).sum(axis=1) / np.where(
        spins > 0, spins, 1
    )
    momentum = _compute_angular_momentum(parameters, axle, axle_rate)
    torque = np.linalg.norm(_compute_gravity_torque(parameters, axle), axis=1)
    signal_values = [
        np.linalg.norm(momentum, axis=1),
        momentum[:, 1],
        torque,
        np.full(len(times), parameters.spin),
        np.arctan2(np.hypot(axle[:, 0], axle[:, 2]), axle[:, 1]),
        torque,
        np.zeros(len(times)),
    ]
    return {
        "times": times,
        "positions": arm * axle[:, None],
        "velocities": arm * axle_rate[:, None],
        "angles": np.zeros((len(times), 1)),
        "spins": spins[:, None],
        "rotation_energies": (
            spin_momentum * parameters.spin / 2 + parameters.inertia / 4 * (axle_rate**2).sum(axis=1)
        )[:, None],
        "forces": replace(
            forces,
            arms=np.stack([0 * axle, -arm * axle], axis=1),
            torques=np.column_stack([0 * times, torques]),
        ),
        "signals": dict(zip(SIGNALS, signal_values * 2, strict=True)),
    }
