"""Detection of periodic motion with a Poincaré section."""

import math
from typing import Any, NamedTuple

import numpy as np

from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.simulation import Simulation
from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.tolerances import (
    COINCIDENCE_TOLERANCE,
    EQUALITY_TOLERANCE,
    TRAJECTORY_TOLERANCE,
)
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.numerics.chebyshev import (
    NODE_COUNT,
    NODES,
    ChebyshevPolynomial,
    apply_interpolation_weights,
    compute_interpolation_weights,
    interpolate_node_values,
)
from mechanim_physics.numerics.work import count_work
from mechanim_physics.trajectory.array_types import Array, Indices

_MAX_SUBINTERVAL_ANGLE = 4.0  # rad, of rotation within one subinterval of a step
_MAX_SUBINTERVALS = 600
_REFERENCE_NODE_INDEX = 2  # the node of the section, which is clear of any jump at the start of its step
_SPIN_MARGIN = 1e-3  # of the highest spin; far above the tolerance of a return
_MIN_DRIFT_FRACTION = 0.01  # of the highest speed
_MIN_AMPLITUDE = 1e-100  # m or m/s; division by a smaller one could overflow


class Cycle(NamedTuple):
    start_time: float  # s
    period: float  # s


def find_cycle(simulation: Simulation, last_trigger_time: float) -> Cycle | None:
    """Return the cycle that starts at t = 0, or else after the first impact, or else after the last event.

    The last two start no earlier than `last_trigger_time` (s).
    """
    steps = [step for step in simulation.steps if step.end_time > step.start_time]
    event_times = [event.time for event in simulation.events if event.name != "turn"]
    transfer_times = [step.start_time for step in steps if any(energy for _, energy in step.energy_transfers)]
    start_times = {0.0, max([last_trigger_time, *transfer_times[:1]]), max([last_trigger_time, *event_times])}
    for start_time in sorted(start_times):
        later_steps = [step for step in steps if step.start_time >= start_time]
        if later_steps and (period := _find_period(simulation.model, later_steps)):
            cycle_start = later_steps[0].start_time
            # A trigger fires only once, so an interval that contains one does not repeat.
            if not any(cycle_start < time < cycle_start + period for time in simulation.trigger_times):
                return Cycle(cycle_start, period)
    return None


def _find_period(model: Model, steps: list[AcceptedStep]) -> float | None:
    """Return the time in s after which the state returns to its value at the reference node, or None.

    The section is the hyperplane through that value, normal to the flow in phase space.
    """
    body_count = len(model.bodies)
    if _has_steady_drift(steps, body_count):
        return None
    lengths = model.characteristic_lengths
    times, positions, velocities, accelerations = _subdivide_by_rotation(steps, body_count)
    velocities = velocities * lengths
    displacements = positions - positions[_REFERENCE_NODE_INDEX]
    # An oscillating body must return to the same angle, and a revolving one to the same angle modulo 2π.
    spins = velocities[:, body_count:].real
    spin_tolerances = EQUALITY_TOLERANCE * np.abs(spins).max(axis=0)
    is_oscillating = (spins.min(axis=0) < -spin_tolerances) & (spins.max(axis=0) > spin_tolerances)
    rotations = displacements[:, body_count:].real
    displacements[:, body_count:] = (
        np.where(is_oscillating, rotations, (np.exp(1j * rotations) - 1) * -1j) * lengths[body_count:]
    )
    max_displacement, max_speed = np.abs(displacements).max(), np.abs(velocities).max()
    if min(max_displacement, max_speed) < _MIN_AMPLITUDE:
        return None
    reference_time, reference_velocities = times[_REFERENCE_NODE_INDEX], velocities[_REFERENCE_NODE_INDEX]
    # (node, 2 × coordinate) the normalized phase-space offset from the reference node
    offsets = np.hstack([displacements / max_displacement, (velocities - reference_velocities) / max_speed])
    flow = np.append(
        reference_velocities / max_displacement, accelerations[_REFERENCE_NODE_INDEX] * lengths / max_speed
    )
    heights = dot(flow, offsets).sum(axis=1)  # (node,) above the section
    distances = np.abs(offsets).max(axis=1)
    has_departed = np.maximum.accumulate(distances) > 0.3
    is_return = (heights[:-1] < 0) & (heights[1:] >= 0) & (distances[1:] < 0.5) & has_departed[1:]
    tolerance = max(TRAJECTORY_TOLERANCE, 1e3 * model.tolerance)
    for node in np.flatnonzero(is_return):
        step_nodes = slice(node - node % NODE_COUNT, node - node % NODE_COUNT + NODE_COUNT)
        for fraction in ChebyshevPolynomial(-heights[step_nodes]).find_downward_crossings():
            if np.abs(interpolate_node_values(offsets[step_nodes], fraction)).max() < tolerance:
                period = float(interpolate_node_values(times[step_nodes], fraction) - reference_time)
                if period > times[node] - reference_time - COINCIDENCE_TOLERANCE * period:
                    return period
    return None


def _has_steady_drift(steps: list[AcceptedStep], body_count: int) -> bool:
    """Return whether a body keeps moving one way along x, and so cannot return.

    This avoids subdividing the many turns of a ball that rolls away.
    """
    velocities = np.concatenate([step.dynamics.batch.velocities[:, :body_count] for step in steps])
    threshold = _MIN_DRIFT_FRACTION * np.abs(velocities).max(initial=0)
    return bool(
        ((velocities.real > threshold).all(axis=0) | (velocities.real < -threshold).all(axis=0)).any()
    )


def _select_subintervals(spins: Array, reference_spins: Array, boundary_fractions: Array) -> Indices:
    """Return the first and the last subinterval, and those in which `spins` may equal `reference_spins`.

    `spins` has the values at a step's nodes, in rad/s, with shape (node, angle).
    """
    ends = interpolate_node_values(spins, boundary_fractions)
    # The total variation beyond the net change bounds how far a spin can overshoot a subinterval's ends.
    overshoots = np.abs(np.diff(spins, axis=0)).sum(axis=0) - np.abs(spins[-1] - spins[0])
    margins = overshoots + _SPIN_MARGIN * np.abs(ends).max()
    distances = np.abs((ends[:-1] + ends[1:]) / 2 - reference_spins) - np.abs(np.diff(ends, axis=0)) / 2
    is_selected = (distances <= margins).all(axis=1)
    is_selected[[0, -1]] = True
    return np.flatnonzero(is_selected)


def _subdivide_by_rotation(steps: list[AcceptedStep], body_count: int) -> list[Any]:
    """Return times, positions, velocities and accelerations at nodes close enough to resolve exp(i·angle)."""
    step_arrays: list[list[Any]] = []
    total_count = 0
    for step in steps:
        batch = step.dynamics.batch
        arrays = [batch.times, batch.positions, batch.velocities, step.dynamics.solution.accelerations]
        rotation = np.ptp(batch.positions[:, body_count:].real, axis=0).max(initial=0)
        subinterval_count = max(math.ceil(rotation / _MAX_SUBINTERVAL_ANGLE), 1)
        kept_count = min(subinterval_count, max(_MAX_SUBINTERVALS - total_count, 1))
        total_count += kept_count
        count_work(20 * kept_count)
        if subinterval_count == 1:
            step_arrays.append(arrays)
            continue
        spins = batch.velocities[:, body_count:].real
        reference_spins = (
            step_arrays[0][2][_REFERENCE_NODE_INDEX, body_count:].real
            if step_arrays
            else interpolate_node_values(spins, NODES[_REFERENCE_NODE_INDEX] / subinterval_count)
        )
        indices = _select_subintervals(spins, reference_spins, np.arange(kept_count + 1) / subinterval_count)
        fractions = (indices[:, None] + NODES).ravel() / subinterval_count
        weights = compute_interpolation_weights(fractions)
        step_arrays.append([apply_interpolation_weights(weights, array) for array in arrays])
        if kept_count < subinterval_count:
            break
    return [np.concatenate(arrays) for arrays in zip(*step_arrays, strict=True)]
