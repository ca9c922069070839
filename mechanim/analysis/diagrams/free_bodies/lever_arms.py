"""The lever arms in a torque equation, written with a wheel's radius or a rod's length where possible."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.shapes import BodyShape

_GENERAL_SYMBOL = r"\ell"
_TOLERANCE = 1e-6  # relative
_MAX_SOLID_MARK_COUNT = 3  # of lever arms on a body that is not a rod; more would crowd it
_MAX_DENOMINATOR = 4  # of a fraction of a rod's length


class LeverArm(NamedTuple):
    """A lever arm as `distance` (LaTeX), times the sine or cosine of an angle from the x axis, if any."""

    distance: str
    function: str = ""  # "sin" or "cos"
    uses_rod_angle: bool = False  # whether the angle is the rod's, and not the force's
    needs_mark: bool = False  # whether the diagram must show which distance this is


@dataclass(frozen=True, eq=False)
class LeverArms:
    """The geometry of the forces on a rigid body. Vectors are x + iy in the diagram's axes."""

    shape: BodyShape
    orientations: PlanarArray  # (frame,), unit vectors
    offsets: PlanarArray  # (frame, force), in m from the pivot to each point of application
    vectors: PlanarArray  # (frame, force), in N
    radius_symbol: str  # LaTeX
    length_symbol: str
    named_lengths: Sequence[Mapping[str, float]]  # for each force, lengths in m by their LaTeX symbols
    is_pivot_on_base: bool = False  # of a box, where lever arm marks would cover the contact forces

    @cached_property
    def moments(self) -> Array:
        """The torques r × F in N·m, shape (frame, force)."""
        return np.asarray((self.offsets.conjugate() * self.vectors).imag)

    @property
    def rod_angles(self) -> Array:
        """The acute angle in rad between the body and the x axis, at each frame."""
        return np.asarray(np.arctan2(np.abs(self.orientations.imag), np.abs(self.orientations.real)))

    @property
    def uses_rod_angle(self) -> bool:
        return any(arm.uses_rod_angle for arm in self.descriptions.values())

    @cached_property
    def descriptions(self) -> dict[int, LeverArm]:
        """The lever arm of each force whose torque is written as a product, by the force's index."""
        peaks = np.abs(self.moments).max(axis=0)
        threshold = _TOLERANCE * np.abs(self.offsets * self.vectors).max()
        arms = {index: self._describe_arm(index) for index in np.flatnonzero(peaks > threshold).tolist()}
        general_indices = [index for index, arm in arms.items() if arm.distance == _GENERAL_SYMBOL]
        is_crowded = len(general_indices) > _MAX_SOLID_MARK_COUNT and not self.shape.is_slender
        if is_crowded or self.is_pivot_on_base:
            return {index: arm for index, arm in arms.items() if index not in general_indices}
        general_indices.sort(key=lambda index: peaks[index] / np.abs(self.vectors[:, index]).max())
        for number, index in enumerate(general_indices if len(general_indices) > 1 else (), 1):
            arms[index] = arms[index]._replace(distance=f"{arms[index].distance}_{{{number}}}")
        return arms

    def _describe_arm(self, index: int) -> LeverArm:
        magnitudes = np.abs(self.vectors[:, index])
        is_active = magnitudes > _TOLERANCE * magnitudes.max()
        directions = self.vectors[is_active, index] / magnitudes[is_active]
        offsets = self.offsets[is_active, index]
        lengths = np.abs(self.moments[is_active, index]) / magnitudes[is_active]
        radius = self.shape.corner_radius
        if self.shape.is_circular and np.allclose(lengths, radius, rtol=_TOLERANCE, atol=0):
            return LeverArm(self.radius_symbol)
        if not self.shape.is_slender and (symbol := self._find_length_symbol(index, lengths)):
            return LeverArm(symbol, needs_mark=True)
        if self.shape.is_slender and (distance := self._format_rod_distance(index, np.abs(offsets))):
            orientations = self.orientations[is_active]
            candidates = (
                (1.0, LeverArm(distance)),
                (orientations.imag, LeverArm(distance, "sin", uses_rod_angle=True)),
                (orientations.real, LeverArm(distance, "cos", uses_rod_angle=True)),
                (directions.imag, LeverArm(distance, "sin")),
                (directions.real, LeverArm(distance, "cos")),
            )
            for factors, arm in candidates:
                if np.allclose(np.abs(offsets * factors), lengths, 0, _TOLERANCE * self.shape.extent):
                    return arm
        return LeverArm(_GENERAL_SYMBOL, needs_mark=True)

    def _find_length_symbol(self, index: int, lengths: Array) -> str:
        """Return the symbol of a named length of the force at `index` that equals `lengths` (m), or ""."""
        symbols = (
            symbol
            for symbol, length in self.named_lengths[index].items()
            if np.allclose(lengths, length, rtol=_TOLERANCE, atol=0)
        )
        return next(symbols, "")

    def _format_rod_distance(self, index: int, distances: Array) -> str:
        """Return `distances` (m) as a named length or a simple fraction of the rod's length, or else ""."""
        fraction = Fraction(float(distances[0]) / self.shape.extent).limit_denominator(_MAX_DENOMINATOR)
        is_simple = np.allclose(distances / self.shape.extent, float(fraction), 0, _TOLERANCE)
        symbol = self._find_length_symbol(index, distances)
        if not is_simple or (symbol and fraction != 1):
            return symbol
        numerator = f"{fraction.numerator}" * (fraction.numerator != 1) + self.length_symbol
        return numerator if fraction.denominator == 1 else f"({numerator}/{fraction.denominator})"
