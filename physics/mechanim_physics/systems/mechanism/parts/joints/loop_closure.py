"""The positions and angles at which the bodies of a linkage meet at their pins."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.tolerances import (
    ARITHMETIC_TOLERANCE,
    COINCIDENCE_TOLERANCE,
    EQUALITY_TOLERANCE,
    SOLVER_TOLERANCE,
)
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_MAX_ITERATIONS = 25
_START_COUNT = 6  # of random initial guesses, in the search for all solutions
_MAX_ANGLE_STEP = 0.7  # rad
_MAX_ROUNDING_ERROR = np.radians(0.5)  # of an angle in the file, such as 37° for 36.87°


class PointTerm(NamedTuple):
    """A point of one body, as a term of a `PointEquation`."""

    body_index: int
    arm: complex = 0j  # m, from the center, at an angle of 0
    sign: float = 1.0


class PointEquation(NamedTuple):
    """The requirement that the sum of `terms`, projected on the unit vector `axis`, equals `value` (m)."""

    terms: Sequence[PointTerm]
    axis: complex
    value: float = 0.0


class Pose(NamedTuple):
    positions: PlanarArray  # (body,) m
    angles: Array  # (body,) rad


@dataclass
class ClosureProblem:
    """Equations that are linear in the positions, which are eliminated to leave the angles as unknowns."""

    equations: Sequence[PointEquation]
    body_count: int
    length_scale: float  # m

    def __post_init__(self) -> None:
        self._position_matrix = np.zeros((len(self.equations), self.body_count), complex)
        self._arm_matrix = np.zeros_like(self._position_matrix)
        for row, (terms, axis, _) in enumerate(self.equations):
            for index, arm, sign in terms:
                self._position_matrix[row, index] += sign * axis
                self._arm_matrix[row, index] += sign * axis.conjugate() * arm / self.length_scale
        self._values = np.array([equation.value for equation in self.equations]) / self.length_scale
        self._position_inverse = np.linalg.pinv(self._position_matrix.view(float), COINCIDENCE_TOLERANCE)
        self._projector = (
            np.eye(len(self._values)) - self._position_matrix.view(float) @ self._position_inverse
        )

    def _compute_offsets(self, angles: Array) -> Array:
        return np.asarray(self._values - (self._arm_matrix @ np.exp(1j * angles)).real)

    def _compute_jacobian(self, angles: Array, free_indices: Collection[int]) -> Array:
        jacobian = self._projector @ (self._arm_matrix * 1j * np.exp(1j * angles)).real
        return np.asarray(jacobian[:, list(free_indices)])

    def _minimize_residuals(self, initial_angles: Array, free_indices: Collection[int]) -> Array:
        """Return the angles at which Gauss-Newton iteration on those at `free_indices` ends."""
        angles = initial_angles.copy()
        for _ in range(_MAX_ITERATIONS if free_indices else 0):
            residuals = self._projector @ self._compute_offsets(angles)
            jacobian = self._compute_jacobian(angles, free_indices)
            gradient = jacobian.T @ residuals
            if np.abs(gradient).max() <= ARITHMETIC_TOLERANCE + EQUALITY_TOLERANCE * np.abs(residuals).max():
                break
            step = np.linalg.lstsq(jacobian, residuals, rcond=EQUALITY_TOLERANCE)[0]
            angles[list(free_indices)] += step / max(1, np.abs(step).max() / _MAX_ANGLE_STEP)
        return angles

    def solve_pose(self, initial_angles: Array, free_indices: Collection[int]) -> Pose | None:
        """Return a solution that differs from `initial_angles` only at `free_indices`, or None."""
        angles = self._minimize_residuals(initial_angles, free_indices)
        offsets = self._compute_offsets(angles)
        if np.abs(self._projector @ offsets).max() > SOLVER_TOLERANCE:
            return None
        return Pose((self._position_inverse @ offsets).view(complex) * self.length_scale, angles)

    def iterate_poses(
        self, angles: Array, free_indices: Sequence[int], rounded_indices: Sequence[int] = ()
    ) -> Iterator[Pose]:
        """Yield the distinct solutions from seeded random guesses for the angles at `free_indices`.

        The angles at `rounded_indices` may change by their rounding error.
        """
        generator = np.random.default_rng(0)
        known_directions: list[PlanarArray] = []
        for _ in range(_START_COUNT * min(len(free_indices), 4) or 1):
            guess = angles.copy()
            guess[list(free_indices)] += generator.uniform(-np.pi, np.pi, len(free_indices))
            if rounded_indices:
                guess = self._minimize_residuals(guess, free_indices)
            if (pose := self.solve_pose(guess, [*free_indices, *rounded_indices])) is None:
                continue
            directions = np.exp(1j * pose.angles)
            is_new = all(np.abs(directions - other).max() > 1e-5 for other in known_directions)
            if is_new and (np.abs(pose.angles - angles)[list(rounded_indices)] < _MAX_ROUNDING_ERROR).all():
                known_directions.append(directions)
                pose.angles[list(free_indices)] = np.angle(directions[list(free_indices)])
                yield pose

    def is_angle_determined(self, angles: Array, index: int, free_indices: Collection[int]) -> bool:
        """Return whether the equations fix the angle at `index` near `angles`, with `free_indices` free."""
        ranks = [
            np.linalg.matrix_rank(self._compute_jacobian(angles, indices), COINCIDENCE_TOLERANCE)
            if indices
            else 0
            for indices in (free_indices, set(free_indices) - {index})
        ]
        return bool(ranks[0] > ranks[1])
