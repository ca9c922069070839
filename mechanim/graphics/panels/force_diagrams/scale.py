"""The arrow lengths that all free-body diagrams of a picture share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim.graphics.annotations.arrow_scale import ArrowScale
from mechanim_physics.trajectory.array_types import Array, PlanarArray

MIN_FORCE_LENGTH = 0.66  # scene units
_MIN_EXPONENT = 0.24  # below which strong forces would not differ visibly
_WEAK_RATIO = 1.6  # to the minimum length, below which ArrowScale lengthens an arrow
_OBLIQUE_RATIO = 1.25  # of the length of a weak oblique force to that of another weak force
_ZERO_FRACTION = 0.01  # of the weakest force's peak; a smaller magnitude has no arrow
_MAX_DISTORTION = 1.15  # of the ratio of two lengths, up to which they count as proportional


@dataclass(frozen=True)
class DiagramScale:
    """A strictly increasing mapping from force to length: a power law, followed by `arrow_scale`."""

    exponent: float
    zero_threshold: float  # N
    arrow_scale: ArrowScale
    gain: float = 1.0  # by which forces are first multiplied

    @classmethod
    def from_forces(
        cls,
        forces: Sequence[ArrayLike],
        max_length: float,
        weak_length: float,
        oblique_peak: float = math.inf,
    ) -> Self:
        """Fit the scale to `forces`. Its exponent is 1 unless several different forces are too weak to see.

        The exponent then gives the weakest peak `weak_length`, as far as _MIN_EXPONENT allows. It also
        keeps room for the angle of the weakest oblique force, whose peak in N is `oblique_peak`.
        """
        magnitudes = np.abs(np.array(forces))
        peaks = magnitudes.max(axis=1)
        ratio = float(peaks[peaks > 0].min() / peaks.max()) if peaks.any() else 1.0
        min_length = min(MIN_FORCE_LENGTH, weak_length)
        exponent = 1.0
        lengths = max_length * peaks / (peaks.max() or 1)
        has_several_weak = (
            (lengths > 1.001 * ratio * max_length) & (lengths < _WEAK_RATIO * min_length)
        ).any()
        if ratio * max_length < min_length and has_several_weak:
            exponent = math.log(weak_length / max_length) / math.log(ratio)
        oblique_ratio = oblique_peak / (float(peaks.max()) or 1)
        if oblique_ratio * max_length < weak_length:
            oblique_length = _OBLIQUE_RATIO * weak_length
            exponent = min(exponent, math.log(oblique_length / max_length) / math.log(oblique_ratio))
        exponent = max(exponent, _MIN_EXPONENT)
        threshold = _ZERO_FRACTION * ratio * float(peaks.max())
        powers = (magnitudes * (magnitudes > threshold)) ** exponent
        return cls(exponent, threshold, ArrowScale.from_values(list(powers), max_length, min_length))

    def with_gains(self, gain: float, zoom: float) -> Self:
        """Return a scale for other values of the parameters, on which a vanishing force shrinks to zero."""
        return replace(self, gain=gain, arrow_scale=self.arrow_scale.with_gains(1.0, zoom))

    def compute_lengths(self, values: ArrayLike) -> Array:
        magnitudes = self.gain * np.abs(values)
        return self.arrow_scale.compute_lengths(
            (magnitudes * (magnitudes > self.zero_threshold)) ** self.exponent
        )

    def compute_arrows(self, values: ArrayLike) -> PlanarArray:
        """Return the arrows (x + iy) of `values`, in the same directions."""
        return np.asarray(np.sign(np.asarray(values, complex)) * self.compute_lengths(values))

    def is_proportional(self, values: ArrayLike) -> bool:
        """Return whether the visible arrows of `values` are proportional to their magnitudes."""
        lengths = self.compute_lengths(values)
        factors = lengths[lengths > 0] / np.abs(values)[lengths > 0]
        return bool(factors.max(initial=0) <= _MAX_DISTORTION * factors.min(initial=math.inf))
