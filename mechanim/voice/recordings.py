"""An instructor's recordings: matching of files to steps, decoding, and splitting into sentences."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from mechanim.voice.levels import (
    WINDOW_SIZE,
    find_silent_windows,
    measure_window_powers,
    normalize_loudness,
    trim_silence,
)
from mechanim.voice.samples import SAMPLE_RATE, Samples
from mechanim_physics.errors import Diagnostic, InputError, format_suggestion

_AUDIO_SUFFIXES = frozenset(
    {".wav", ".mp3", ".m4a", ".ogg", ".flac", ".aac", ".opus", ".oga", ".aif", ".aiff", ".aifc", ".caf"}
    | {".wma", ".amr", ".3gp", ".3gpp", ".webm", ".mp4", ".mov", ".qta"}
)
_MAX_RECORDING_SECONDS = 600
_MIN_PEAK = 10 ** (-60 / 20)
_WINDOWS_PER_SECOND = SAMPLE_RATE / WINDOW_SIZE
_MIN_PAUSE_SECONDS = 0.12


def match_recordings(
    directory: Path, step_ids: Iterable[str], entry_number: int | None = None
) -> dict[str, Path]:
    """Return the audio file of each step that has one in `directory`, in any letter case.

    With `entry_number`, the files of a lecture's title card and other entries are ignored.
    """
    if not directory.is_dir():
        raise InputError.at("--recordings", f"{directory} is not a directory.")
    id_by_name = {_normalize_name(step_id): step_id for step_id in step_ids}
    path_by_id: dict[str, Path] = {}
    messages = []
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or path.is_dir():
            continue
        name = _normalize_name(path.stem)
        if path.suffix.lower() not in _AUDIO_SUFFIXES:
            if _normalize_name(path.name) in id_by_name:
                messages.append(f"{path} has no extension. Add that of its format, such as .wav or .m4a.")
            continue
        if Path(name).suffix in _AUDIO_SUFFIXES and name not in id_by_name:
            name = Path(name).stem  # a file manager that hides extensions produces "check.m4a.m4a"
        prefix = name.partition(".")[0]
        if entry_number and prefix != str(entry_number) and (prefix.isdigit() or prefix == "title"):
            continue
        if name not in id_by_name:
            messages.append(f"{path} matches no step's id. {format_suggestion(name, id_by_name.values())}")
        elif (other_path := path_by_id.setdefault(id_by_name[name], path)) != path:
            messages.append(f"{other_path} and {path} are both for the step {id_by_name[name]}. Remove one.")
    if not messages and not path_by_id:
        messages.append(
            f"{directory} has no audio files. Name each after its step's id, which --script prints, "
            f"such as {next(iter(id_by_name.values()), 'problem')}.wav."
        )
    if messages:
        raise InputError(*(Diagnostic("--recordings", message) for message in messages))
    return path_by_id


def decode_recording(path: Path) -> Samples:
    """Return the first audio stream of the file at `path`, mixed to mono at SAMPLE_RATE."""
    resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE)
    chunks = [np.zeros(0, np.float32)]
    sample_count = 0
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            if not container.streams.audio:
                raise InputError.at("--recordings", f"{path} has no audio stream.")
            for source_frame in container.decode(audio=0):
                for frame in resampler.resample(source_frame):
                    chunks.append(frame.to_ndarray()[0])
                    sample_count += frame.samples
                if sample_count > _MAX_RECORDING_SECONDS * SAMPLE_RATE:
                    raise InputError.at(
                        "--recordings",
                        f"{path} exceeds the limit of {_MAX_RECORDING_SECONDS // 60} minutes for one step.",
                    )
    except av.FFmpegError as error:
        raise InputError.at(
            "--recordings", f"{path} cannot be decoded as audio ({error.strerror}). Save it again."
        ) from None
    samples = np.nan_to_num(np.concatenate(chunks), posinf=0, neginf=0)
    if not len(samples) or np.ptp(samples) < _MIN_PEAK:
        raise InputError.at("--recordings", f"{path} is silent. Check the microphone, and record it again.")
    return samples - samples.mean()


def split_recording(samples: Samples, weights: Sequence[float]) -> list[Samples]:
    """Return one trimmed part for each sentence, whose expected durations are proportional to `weights`."""
    is_silent = find_silent_windows(samples)
    boundaries = _find_boundaries(measure_window_powers(samples), is_silent, weights)
    samples = normalize_loudness(samples)
    return [
        trim_silence(samples[start * WINDOW_SIZE : end * WINDOW_SIZE], is_silent[start:end])
        for start, end in pairwise([0, *boundaries, len(is_silent)])
    ]


def _find_boundaries(
    powers: NDArray[np.float32], is_silent: NDArray[np.bool_], weights: Sequence[float]
) -> list[int]:
    """Return the window index between each two sentences: a long pause near its expected position."""
    speech_times = np.cumsum(~is_silent) / _WINDOWS_PER_SECOND  # s of speech up to each window
    pauses = np.flatnonzero(np.diff(is_silent, prepend=False, append=False)).reshape(-1, 2)
    pause_scores = np.full(len(powers), -np.inf)
    for start, end in pauses:
        seconds = (end - start) / _WINDOWS_PER_SECOND
        if start > 0 and end < len(powers) and seconds >= _MIN_PAUSE_SECONDS:
            pause_scores[(start + end) // 2] = np.log(min(seconds, 1.0) / _MIN_PAUSE_SECONDS)
    # Without a pause, the quietest window nearby is the most probable gap between words.
    scores = np.maximum(pause_scores, -1 - np.sqrt(powers / powers.max()))
    boundaries = [0]
    for index, weight in enumerate(weights[:-1]):
        start = boundaries[-1]
        expected_seconds = (speech_times[-1] - speech_times[start]) * weight / sum(weights[index:])
        errors = speech_times[start:] - speech_times[start] - expected_seconds
        penalties = 0.5 * (errors / (0.2 + 0.15 * expected_seconds)) ** 2
        # A sentence never ends in the pause in which it starts.
        penalties[speech_times[start:] == speech_times[start]] = np.inf
        boundaries.append(start + int(np.argmax(scores[start:] - penalties)))
    return boundaries[1:]


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()
