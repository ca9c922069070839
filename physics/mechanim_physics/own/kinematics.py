"""Velocities and accelerations of a custom system's shapes, by central differences along its rates.

Each difference uses the rates at a single state, so a discontinuous force affects only that sample.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.sampling import subdivide_steps
from mechanim_physics.own.dense_solution import DenseSolution
from mechanim_physics.own.ode_definition import OdeDefinition
from mechanim_physics.own.shapes import Ball, CustomShape, Stick
from mechanim_physics.trajectory.array_types import Array, PlanarArray

MAX_SAMPLES = 200_000
_CHANGED_SHAPE_MESSAGE = (
    "in shapes, only the positions of balls and sticks may change. "
    "Attach a cord or a spring to a body's name."
)


class KinematicSamples(NamedTuple):
    """Kinematic quantities, each of shape (time, body)."""

    positions: PlanarArray
    velocities: PlanarArray
    accelerations: PlanarArray
    angles: Array
    spins: Array
    angular_accelerations: Array


def compute_sample_times(equations: OdeDefinition, solution: DenseSolution) -> Array:
    """Return the step times of `solution`, bisected until a cubic fits the poses in each interval.

    Refinement is needed because the solver takes long steps through a uniform rotation.
    """
    times = subdivide_steps(solution.step_times, 2)
    starts = times[:-1]
    lengths = np.diff(times)
    fractions = np.array([0, 0.23, 0.5, 0.79, 1])  # nonuniform, to avoid aliasing a rotation
    # The weights of a fourth divided difference, which is zero for any cubic.
    difference_weights = np.array(
        [1 / np.prod(fraction - fractions[fractions != fraction]) for fraction in fractions]
    )

    def sample_poses(times: Array) -> PlanarArray:
        return _sample_poses(equations, times, solution.sample_states(times)).reshape(len(times), -1)

    edge_poses = sample_poses(times)
    start_poses, end_poses = edge_poses[:-1], edge_poses[1:]
    tolerance = None
    while len(starts):
        inner_poses = [sample_poses(starts + lengths * fraction) for fraction in fractions[1:-1]]
        poses = np.array([start_poses, *inner_poses, end_poses])
        tolerance = tolerance or 1e-7 * np.abs(poses - poses[0, 0]).max() + 1e-12 * np.abs(poses).max()
        errors = np.abs(np.tensordot(difference_weights, poses, 1)).max(axis=1) / 16
        is_coarse = (errors > tolerance) & (lengths > 1e-7 * times[-1])
        starts = starts[is_coarse]
        lengths = lengths[is_coarse] / 2
        times = np.union1d(times, starts + lengths)
        starts = np.append(starts, starts + lengths)
        lengths = np.tile(lengths, 2)
        start_poses, end_poses = (np.concatenate(poses[rows][:, is_coarse]) for rows in ([0, 2], [2, 4]))
        if len(times) > MAX_SAMPLES:
            raise InputError.at(
                "duration", f"{times[-1]:.4g} s takes over {MAX_SAMPLES:,} samples. Give a shorter duration."
            )
    return times


def compute_kinematics(
    equations: OdeDefinition, times: Array, states: Array, gravity: float
) -> KinematicSamples:
    """Return the motion of each Ball and Stick at `times` (s). `states` has shape (time, component)."""
    intervals = np.gradient(times)
    # The difference step balances truncation error against rounding error.
    difference_steps = 0.02 * np.maximum(intervals, 0.1 * np.quantile(intervals, 0.9))

    def sample_rates(times: Array, states: Array) -> Array:
        rates = list(map(equations.rates, times.tolist(), states.tolist(), strict=True))
        return np.array(rates).reshape(states.shape)

    def compute_derivative(
        evaluate: Callable[[Array, Array], PlanarArray],
        step: Array,
        times: Array,
        states: Array,
        rates: Array,
    ) -> PlanarArray:
        shift = step[:, None] * rates
        forward_values = evaluate(times + step, states + shift)
        backward_values = evaluate(times - step, states - shift)
        return (forward_values - backward_values) / (2 * step[:, None, None])

    def sample_pose_rates(times: Array, states: Array) -> PlanarArray:
        return compute_derivative(sample_poses, difference_steps, times, states, sample_rates(times, states))

    sample_poses = partial(_sample_poses, equations)
    shapes_by_time = map(equations.shapes, times.tolist(), states.tolist(), strict=True)
    positions, axes = _extract_poses(_validate_invariants(shapes_by_time), len(times)).transpose(2, 0, 1)
    if not np.allclose(np.abs(axes), np.abs(axes[0]), rtol=1e-6, atol=0):
        raise InputError.at("", "in shapes, a stick changes its length. Check its two ends.")
    samples = times, states, sample_rates(times, states)
    velocities, axis_rates = compute_derivative(sample_poses, difference_steps / 20, *samples).transpose(
        2, 0, 1
    )
    accelerations, axis_accelerations = compute_derivative(
        sample_pose_rates, difference_steps, *samples
    ).transpose(2, 0, 1)
    # Snap accelerations to rest or free fall, so that rounding error is not drawn as a force.
    stencil_widths = 2 * difference_steps[:, None]
    position_bounds = np.abs(positions) + stencil_widths * (
        np.abs(velocities) + stencil_widths * np.abs(accelerations)
    )
    rounding_error = 16 * np.finfo(float).eps * position_bounds.max(axis=1, keepdims=True) / stencil_widths**2
    for values, exact_value in (
        (accelerations.real, 0.0),
        (accelerations.imag, 0.0),
        (accelerations.imag, -gravity),
    ):
        values[np.abs(values - exact_value) < rounding_error] = exact_value
    angles = np.unwrap(np.angle(axes / 1j), axis=0)
    return KinematicSamples(
        positions,
        velocities,
        accelerations,
        angles,
        (axis_rates / axes).imag,
        (axis_accelerations / axes).imag,
    )


def _sample_poses(equations: OdeDefinition, times: Array, states: Array) -> PlanarArray:
    # Each state is created as it is used, since a list of all of them would trigger garbage collections.
    state_lists = map(list, zip(*states.T.tolist(), strict=True))
    return _extract_poses(map(equations.shapes, times.tolist(), state_lists, strict=True), len(times))


def _extract_poses(shapes_by_time: Iterable[Sequence[CustomShape]], time_count: int) -> PlanarArray:
    """Return the center and the axis vector of each body as x + iy, shape (time, body, 2).

    A ball's axis is always 1j.
    """
    poses: list[complex] = []
    for shapes in shapes_by_time:
        for shape in shapes:
            if isinstance(shape, Ball):
                poses += complex(*shape.at), 1j
            elif isinstance(shape, Stick):
                start, end = complex(*shape.start), complex(*shape.end)
                poses += (start + end) / 2, end - start
    if len(poses) % (2 * time_count):
        raise InputError.at("", _CHANGED_SHAPE_MESSAGE)
    return np.array(poses, complex).reshape(time_count, -1, 2)


def _validate_invariants(shapes_by_time: Iterable[Sequence[CustomShape]]) -> Iterator[Sequence[CustomShape]]:
    """Yield each of `shapes_by_time`, and raise InputError if more than the poses differ from the first."""
    expected = None
    for shapes in shapes_by_time:
        invariants = list(map(_get_invariant_properties, shapes))
        expected = expected or invariants
        if invariants != expected:
            raise InputError.at("", _CHANGED_SHAPE_MESSAGE)
        yield shapes


def _get_invariant_properties(shape: CustomShape) -> object:
    return (shape.name, shape.mass) if isinstance(shape, Ball | Stick) else repr(shape)
