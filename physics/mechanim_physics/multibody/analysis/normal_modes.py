"""Small oscillations about a static equilibrium, from the linearized equations of motion."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.solver.collocation import Dynamics
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE, FORCE_TOLERANCE
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_DISPLACEMENT_FRACTION = 1e-4  # of the length scale, for the finite differences


class NormalMode(NamedTuple):
    angular_frequency: float  # rad/s
    shape: PlanarArray  # (coordinate,) m, with a largest magnitude of 1


def compute_normal_modes(
    compute_dynamics: Callable[[StateBatch], Dynamics], equilibrium: StateBatch, length_scale: float
) -> list[NormalMode]:
    """Return the modes that have a restoring force. `length_scale` is in m.

    The list is empty if `equilibrium`, a batch with one time, is unstable, damped or not smooth.
    """
    dynamics = compute_dynamics(equilibrium)
    system = dynamics.system
    model = system.model
    loads = dynamics.solution.multipliers[0] * system.row_norms
    if (
        any(
            system.get_mode(constraint).is_unilateral and loads[row] <= FORCE_TOLERANCE * np.abs(loads).max()
            for constraint, row, _ in system.get_row_ranges()
        )
        and model.gravity
    ):
        return []
    column_lengths = model.characteristic_lengths.repeat(2)
    is_free = model.compute_column_scales(equilibrium.times)[0] > 0
    jacobian = (system.jacobian[0, system.build_active_set().row_indices] / column_lengths)[:, is_free]
    jacobian = jacobian / np.linalg.norm(jacobian, axis=1, keepdims=True).clip(FORCE_TOLERANCE)
    _, singular_values, directions = np.linalg.svd(np.vstack([jacobian, np.zeros(is_free.sum())]))
    null_space = directions[(singular_values > EQUALITY_TOLERANCE).sum() :]
    if not len(null_space):
        return []
    basis = np.zeros((len(null_space), len(is_free)))  # (degree of freedom, column), orthonormal in m
    basis[:, is_free] = null_space

    def compute_response(displacement: float, speed: float = 0.0) -> Array:
        """Return the accelerations along `basis`, for a `displacement` and a `speed` along each row."""
        offsets = (basis / column_lengths).view(complex)
        batch = equilibrium._replace(
            times=equilibrium.times.repeat(len(basis)),
            positions=equilibrium.positions + displacement * offsets,
            velocities=speed * offsets,
            runtime_values={},
        )
        accelerations = compute_dynamics(batch).solution.accelerations
        return np.asarray(basis @ (accelerations.view(float) * column_lengths).T)

    step = _DISPLACEMENT_FRACTION * length_scale
    forward, backward = compute_response(step), compute_response(-step)
    fine = (backward - forward) / (2 * step)
    coarse = (compute_response(-2 * step) - compute_response(2 * step)) / (4 * step)
    scale = float(np.abs(coarse).max())  # 1/s²
    if np.abs(fine - coarse).max() > 1e-3 * scale or np.abs(forward + backward).max() > 0.05 * scale * step:
        return []
    speed = step * scale**0.5
    if np.abs(compute_response(0, speed) - compute_response(0, -speed)).max() > 1e-6 * scale * step:
        return []
    eigenvalues, eigenvectors = np.linalg.eig((4 * fine - coarse) / 3)  # Richardson extrapolation
    tolerance = COINCIDENCE_TOLERANCE * max(scale, 1e-3 * model.gravity / length_scale) / 10
    if eigenvalues.real.min() < -tolerance or np.abs(eigenvalues.imag).max() > tolerance:
        return []
    shapes = np.ascontiguousarray(eigenvectors.real.T @ basis).view(complex)
    return [
        NormalMode(float(np.sqrt(eigenvalue)), shape / np.abs(shape).max())
        for eigenvalue, shape in zip(eigenvalues.real, shapes, strict=True)
        if eigenvalue > tolerance
    ]
