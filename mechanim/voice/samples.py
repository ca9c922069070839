"""Mono audio as arrays of samples, and its files."""

import wave
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from mechanim.runtime.files import replace_atomically

type Samples = NDArray[np.float32]  # mono, with full scale at 1

SAMPLE_RATE = 32000  # Hz, of all cached audio and of the track
_FULL_SCALE = 32767


def resample_samples(samples: Samples, source_rate: int) -> Samples:
    """Convert `samples` from `source_rate` in Hz to SAMPLE_RATE."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    frames = [*resampler.resample(create_audio_frame(samples, source_rate)), *resampler.resample(None)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames], dtype=np.float32)


def create_audio_frame(samples: Samples, sample_rate: int = SAMPLE_RATE) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "fltp", "mono")
    frame.sample_rate = sample_rate
    return frame


def write_wav(path: Path, samples: Samples) -> None:
    with replace_atomically(path) as temporary_path, wave.open(str(temporary_path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(np.rint(np.clip(samples, -1, 1) * _FULL_SCALE).astype(np.int16).tobytes())


def read_wav(path: Path) -> Samples:
    with wave.open(str(path)) as file:
        integers = np.frombuffer(file.readframes(file.getnframes()), np.int16)
    return (integers / _FULL_SCALE).astype(np.float32)


def read_wav_duration(path: Path) -> float | None:
    """Return the duration in s of a file from `write_wav`, or None if it is missing or truncated."""
    try:
        with wave.open(str(path)) as file:
            sample_count = file.getnframes()
        return sample_count / SAMPLE_RATE if path.stat().st_size > 2 * sample_count else None
    except OSError, EOFError, wave.Error:
        return None
