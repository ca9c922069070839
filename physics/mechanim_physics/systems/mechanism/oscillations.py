"""The period of an oscillation in the limit of small amplitude.

The kinetic energy K is greatest at the equilibrium position, where ω² = −K″/2K at any amplitude.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev

from mechanim_physics import measures
from mechanim_physics.multibody.analysis.period_detection import Cycle
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE, SOLVER_TOLERANCE
from mechanim_physics.trajectory.trajectory import Trajectory

_SAMPLE_COUNT = 200
_WINDOW_FRACTION = 0.01  # of the period, on each side of the equilibrium passage


def compute_small_amplitude_period(trajectory: Trajectory, cycle: Cycle) -> float | None:
    """Return the period in s, or None unless `cycle` is a smooth, conservative oscillation in one mode."""
    end_time = cycle.start_time + cycle.period
    event_names = {
        event.name
        for event in trajectory.events
        if cycle.start_time < event.time <= end_time * (1 + EQUALITY_TOLERANCE)
    }
    if event_names != {"turn"}:
        return None
    samples = trajectory.at(
        np.linspace(
            cycle.start_time,
            min(end_time + 4 * _WINDOW_FRACTION * cycle.period, trajectory.duration),
            _SAMPLE_COUNT,
        )
    )
    energies = measures.kinetic_energy(samples)
    if np.ptp(samples.supplied_energy) + np.ptp(samples.lost_energy) > EQUALITY_TOLERANCE * energies.max():
        return None
    margin_count = math.ceil(_WINDOW_FRACTION * _SAMPLE_COUNT) + 1
    peak_time = samples.times[margin_count + energies[margin_count:-margin_count].argmax()]
    window = peak_time + _WINDOW_FRACTION * cycle.period * np.array([-1, 1])
    energy = Chebyshev.interpolate(lambda times: measures.kinetic_energy(trajectory.at(times)), 10, window)
    rate, curvature = energy.deriv(), energy.deriv(2)
    is_smooth = np.abs(energy.coef[-2:]).max() < 10 * SOLVER_TOLERANCE * energy.coef[0]
    if not is_smooth or -curvature(peak_time) * cycle.period**2 < energy(
        peak_time
    ):  # the potential has a corner or no curvature
        return None
    for _ in range(4):
        peak_time = np.clip(peak_time - rate(peak_time) / curvature(peak_time), *window)
    passage = trajectory.at(peak_time)
    powers = passage.masses * (passage.velocities * passage.accelerations).sum(axis=-1)
    if np.abs(powers).max() * cycle.period > 10 * COINCIDENCE_TOLERANCE * energy(
        peak_time
    ):  # the bodies are not all at equilibrium at once
        return None
    return math.tau * math.sqrt(-2 * energy(peak_time) / curvature(peak_time))
