"""The mapping from a magnitude to the drawn length of its arrow, which figures and panels share."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH
from mechanim.graphics.core.decisions import cover_limits, decide_once, is_replaying
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

_ZERO_FRACTION = 0.01  # of the weakest vector's peak; a smaller magnitude has no arrow
_ROUNDING_FRACTION = 1e-9  # of the greatest magnitude
_STEADY_FRACTION = 1e-6  # of a magnitude, by which it may change in a frame and count as constant
_TYPICAL_QUANTILE = 0.7  # over time, of the greatest magnitude
_MAX_PEAK_RATIO = 2.5  # to the typical magnitude; a higher peak is shortened
_REFERENCE_RATIO = 1.25  # of the greatest proportional magnitude to the typical one, if a peak is shortened
_LINEAR_FRACTION = 0.8  # of the maximum length that stays proportional, if a peak is shortened
_KNEE_RATIO = 1.6  # to the minimum length; shorter arrows are lengthened, so as to keep their order
_TRANSIENT_KNEE_RATIO = 1.25  # instead, if every vector reaches the minimum length at its peak
_MAX_DISTORTION = 1.2  # the factor by which an unmarked length may differ from the proportional one


@dataclass(frozen=True)
class ArrowScale:
    """A strictly increasing mapping, which is proportional from `knee_length` to `max_linear_length`.

    Lengths are in scene units, or in rad for curved arrows.
    """

    factor: float  # length per SI unit
    zero_threshold: float  # in SI units
    min_length: float
    knee_length: float
    max_linear_length: float
    max_length: float
    min_magnitude: float = 0.0  # in SI units, the least of the fitted ones that has an arrow
    gain: float = 1.0  # by which magnitudes are first multiplied
    zoom: float = 1.0  # by which lengths are finally multiplied
    is_fading: bool = False  # whether lengths are proportional again below `min_magnitude`

    @classmethod
    def from_values(
        cls, values: Sequence[ArrayLike], max_length: float, min_length: float = MIN_ARROW_LENGTH
    ) -> Self:
        """Fit the scale to `values`: for each vector, its value (real or x + iy) in every frame."""
        magnitudes = np.abs(np.array(values))
        peaks = magnitudes.max(axis=1)
        peak = float(peaks.max())
        max_length = max(max_length, 1.2 * min_length)
        if not peak:
            return cls(1.0, 0.0, min_length, min_length, max_length, max_length)
        greatest = magnitudes.max(axis=0)
        typical = float(np.quantile(greatest[greatest > _ROUNDING_FRACTION * peak], _TYPICAL_QUANTILE))
        reference, linear_length = peak, max_length
        if peak > _MAX_PEAK_RATIO * typical:
            reference = _REFERENCE_RATIO * typical
            linear_length = max(_LINEAR_FRACTION * max_length, 1.1 * min_length)
        factor = linear_length / reference
        threshold = _ZERO_FRACTION * float(peaks[peaks > _ROUNDING_FRACTION * peak].min(initial=reference))
        min_magnitude = float(magnitudes[magnitudes > threshold].min())
        has_short_arrow = factor * min_magnitude < min_length
        has_weak_vector = factor * peaks[peaks > threshold].min() < min_length
        knee_ratio = _KNEE_RATIO if has_weak_vector else _TRANSIENT_KNEE_RATIO
        knee_length = min(knee_ratio * min_length, (min_length + linear_length) / 2)
        return cls(
            factor,
            threshold,
            min_length,
            knee_length if has_short_arrow else min_length,
            linear_length,
            max_length,
            min_magnitude,
        )

    def with_gains(self, gain: float, zoom: float) -> Self:
        """Return a scale for other values of the parameters, on which a vanishing vector shrinks to zero."""
        return replace(self, gain=gain, zoom=zoom, is_fading=True)

    @property
    def length_per_unit(self) -> float:
        """The drawn length of one SI unit, where the mapping is proportional."""
        return self.zoom * self.factor * self.gain

    def compute_lengths(self, values: ArrayLike) -> Array:
        """Return the drawn length of each of `values`, which is at most `zoom` × `max_length`."""
        magnitudes = self.gain * np.abs(values)
        fade_magnitude = self.is_fading * min(self.min_magnitude, self.knee_length / self.factor)
        lengths = self.factor * np.maximum(magnitudes, fade_magnitude)
        lengthened = self.min_length + (self.knee_length - self.min_length) * lengths / self.knee_length
        shortened = self.max_length - (self.max_length - self.max_linear_length) * (
            self.max_linear_length / np.maximum(lengths, self.max_linear_length)
        )
        lengths = np.where(lengths > self.max_linear_length, shortened, lengths)
        lengths = np.where(lengths < self.knee_length, lengthened, lengths)
        fractions = np.minimum(magnitudes / fade_magnitude, 1) if fade_magnitude else 1
        return np.where(magnitudes <= self.zero_threshold, 0.0, self.zoom * fractions * lengths)

    def compute_arrows(self, values: ArrayLike) -> PlanarArray:
        """Return the arrows (x + iy) of `values`, in the same directions."""
        return np.asarray(np.sign(np.asarray(values, complex)) * self.compute_lengths(values))

    def is_distorted(self, values: ArrayLike) -> Mask:
        """Return whether the arrow of each of `values` is visibly not to scale."""
        lengths = self.compute_lengths(values)
        ratios = np.divide(
            self.length_per_unit * np.abs(values), lengths, np.ones(lengths.shape), where=lengths > 0
        )
        return np.asarray(np.abs(np.log(ratios)) > math.log(_MAX_DISTORTION))

    def is_distorted_steadily(self, values: ArrayLike, times: Array) -> Mask:
        """Return `is_distorted` of one vector at `times`, except while it passes through small magnitudes."""
        magnitudes = np.abs(values)
        is_distorted = self.is_distorted(magnitudes)
        _, first_indices, inverse = np.unique(times, return_index=True, return_inverse=True)
        is_short = self.gain * self.factor * magnitudes < self.knee_length
        if is_short.all() or len(first_indices) < 2:
            return is_distorted
        is_steady = np.abs(np.gradient(magnitudes[first_indices]))[inverse] <= _STEADY_FRACTION * magnitudes
        return np.asarray(is_distorted & (is_steady | ~is_short))


def decide_scale[Scale](
    keys: tuple[Hashable, Hashable],
    fit_scale: Callable[[], Scale],
    peak: float,
    headroom: float = 1.0,
    typical_peak: float = 0.0,
) -> tuple[Scale, float, float]:
    """Return the first result of `fit_scale`, and the gain and the zoom for magnitudes up to `peak`.

    The gain maps `peak` to the fitted one, and the zoom undoes that until `peak` exceeds the recorded range
    by the factor `headroom`. `keys` identify the scale and that range, which covers `typical_peak` if the
    quantity was zero at first.
    """
    if not peak:
        return fit_scale(), 1.0, 1.0
    scale, fitted_peak, (_, limit) = decide_once(
        keys,
        lambda: (fit_scale(), peak, cover_limits(keys[1], 0.0, max(peak, typical_peak * is_replaying()))),
    )
    return scale, fitted_peak / peak, min(peak / limit, headroom)
