"""Loudness normalization, and detection of the silences in speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mechanim.voice.samples import SAMPLE_RATE, Samples

WINDOW_SIZE = SAMPLE_RATE // 100  # samples in 10 ms, the resolution of silences
_TARGET_LOUDNESS = -16.0  # LUFS
_PEAK_LIMIT = 10 ** (-2.5 / 20)  # with headroom for the overshoot of AAC
_LIMITER_BLOCK_SIZE = SAMPLE_RATE // 200
_SILENCE_RATIO = 10 ** (-38 / 10)  # of the power of loud speech
_MARGIN_WINDOW_COUNT = 4  # kept around speech, for soft consonants
_FADE_SIZE = SAMPLE_RATE // 200
# The numerator and the denominator of the two K-weighting filters at 48 kHz, from ITU-R BS.1770
_K_WEIGHTING_FILTERS = (
    ((1.535124860, -2.691696189, 1.198392811), (1.0, -1.690659293, 0.732480774)),
    ((1.0, -2.0, 1.0), (1.0, -1.990047455, 0.990072250)),
)


def measure_loudness(samples: Samples) -> float:
    """Return the gated loudness of `samples` in LUFS. `samples` must not be all zero."""
    hop_size = SAMPLE_RATE // 10
    unit_circle = np.exp(2j * np.pi * np.fft.rfftfreq(hop_size, 1 / SAMPLE_RATE) / 48000)
    weights = np.prod(
        [abs(np.polyval(b, unit_circle) / np.polyval(a, unit_circle)) ** 2 for b, a in _K_WEIGHTING_FILTERS],
        axis=0,
    )
    spectra = np.fft.rfft(_split_blocks(samples, hop_size))
    hop_powers = 2 * (abs(spectra) ** 2 * weights).sum(axis=1) / hop_size**2  # Parseval's theorem
    powers = np.convolve(hop_powers, np.full(4, 0.25), "valid")  # blocks of 400 ms
    return float(10 * np.log10(powers[powers >= powers.mean() / 10].mean()) - 0.691)


def normalize_loudness(samples: Samples) -> Samples:
    """Return `samples` at `_TARGET_LOUDNESS`, with no peak above `_PEAK_LIMIT`."""
    for _ in range(3):  # limiting lowers the loudness
        samples = _limit_peaks(samples * 10 ** ((_TARGET_LOUDNESS - measure_loudness(samples)) / 20))
    return samples


def measure_window_powers(samples: Samples) -> NDArray[np.float32]:
    """Return the mean square of each WINDOW_SIZE samples."""
    return np.var(_split_blocks(samples, WINDOW_SIZE), axis=1)


def find_silent_windows(samples: Samples) -> NDArray[np.bool_]:
    """Return whether each WINDOW_SIZE samples are far below the speech, or near the background noise."""
    powers = measure_window_powers(samples)
    if not powers.any():
        return np.ones(len(powers), np.bool_)
    noise_power, speech_power = np.percentile(powers[powers > 0], [3, 95])
    return powers <= float(max(speech_power * _SILENCE_RATIO, min(4 * noise_power, speech_power / 100)))


def trim_silence(samples: Samples, is_silent: NDArray[np.bool_]) -> Samples:
    """Remove the leading and trailing windows that `is_silent` marks, and fade both ends."""
    speech_indices = np.flatnonzero(~is_silent)
    if not len(speech_indices):
        return samples[:0]
    start = max(speech_indices[0] - _MARGIN_WINDOW_COUNT, 0) * WINDOW_SIZE
    trimmed = samples[start : (speech_indices[-1] + 1 + _MARGIN_WINDOW_COUNT) * WINDOW_SIZE]
    indices = np.arange(len(trimmed), dtype=np.float32)
    return trimmed * np.minimum(np.minimum(indices, indices[::-1]) / _FADE_SIZE, 1)


def _limit_peaks(samples: Samples) -> Samples:
    peaks = abs(_split_blocks(samples, _LIMITER_BLOCK_SIZE)).max(axis=1)
    gains = np.pad(_PEAK_LIMIT / np.maximum(peaks, _PEAK_LIMIT), 5, "edge")
    # The minimum spans one block more than the mean, so the interpolated gain never exceeds a block's own.
    gains = sliding_window_view(sliding_window_view(gains, 7).min(axis=1), 5).mean(axis=1)
    positions = np.arange(len(samples)) / _LIMITER_BLOCK_SIZE - 0.5
    return samples * np.interp(positions, np.arange(len(gains)), gains).astype(np.float32)


def _split_blocks(samples: Samples, block_size: int) -> Samples:
    return np.pad(samples, (0, -len(samples) % block_size)).reshape(-1, block_size)
