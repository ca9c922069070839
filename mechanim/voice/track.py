"""Encoding of a video's audio track from the files of its sentences."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from mechanim.voice.samples import SAMPLE_RATE, Samples, create_audio_frame, read_wav

type AudioPlacement = tuple[float, Path]  # a start time in s, and a `SentenceSpeech.audio_path`

_BIT_RATE = 80_000


def add_audio_stream(container: OutputContainer) -> av.AudioStream:
    stream = container.add_stream(
        "aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=_BIT_RATE
    )
    stream.time_base = Fraction(1, SAMPLE_RATE)
    return stream


def encode_audio_packets(
    stream: av.AudioStream, placements: Iterable[AudioPlacement], duration: float
) -> Iterator[av.Packet[av.AudioStream]]:
    """Yield the packets of a track of `duration` s, for a stream from `add_audio_stream`.

    `placements` must be in order of time. Memory holds one sentence at a time.
    """
    position = 0
    for samples in _iterate_chunks(placements, round(duration * SAMPLE_RATE)):
        if len(samples):
            frame = create_audio_frame(samples)
            frame.pts, frame.time_base = position, Fraction(1, SAMPLE_RATE)
            position += len(samples)
            yield from stream.encode(frame)
    yield from stream.encode(None)


def _iterate_chunks(placements: Iterable[AudioPlacement], sample_count: int) -> Iterator[Samples]:
    position = 0
    for start, path in placements:
        start_index = min(max(round(start * SAMPLE_RATE), position), sample_count)
        yield from _iterate_silence(start_index - position)
        samples = read_wav(path)[: sample_count - start_index]
        yield samples
        position = start_index + len(samples)
    yield from _iterate_silence(sample_count - position)


def _iterate_silence(sample_count: int) -> Iterator[Samples]:
    for start in range(0, sample_count, SAMPLE_RATE):
        yield np.zeros(min(SAMPLE_RATE, sample_count - start), np.float32)
