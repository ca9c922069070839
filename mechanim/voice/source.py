"""The speech of a storyboard's steps: recorded, synthesized, or only timed for reading."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mechanim.runtime.cache import compute_entry_path, evict_expired_entries, reset_expiry
from mechanim.speech.lines import speak_line
from mechanim.speech.reading_time import estimate_reading_time
from mechanim.text.paragraphs import TextLine
from mechanim.voice.catalog import Voice, find_voice
from mechanim.voice.levels import find_silent_windows, normalize_loudness, trim_silence
from mechanim.voice.recordings import decode_recording, split_recording
from mechanim.voice.samples import SAMPLE_RATE, read_wav_duration, write_wav
from mechanim.voice.synthesis import load_synthesizer
from mechanim_physics import InputError

CACHE_DIRECTORY = Path("media", "speech")
_SIGNAL_FILES = (
    "levels.py",
    "phonemes.py",
    "pronunciations.toml",
    "recordings.py",
    "samples.py",
    "synthesis.py",
)

type NarratedStep = tuple[str, Sequence[TextLine]]  # a step's id and its sentences


class SentenceSpeech(NamedTuple):
    duration: float  # s, with no pause before or after
    audio_path: Path | None  # a WAV file named by a hash of its inputs, or None without a voice


@dataclass(frozen=True)
class SpeechSource:
    """A step takes its speech from its file in `recordings`, or else from the voice. It is picklable."""

    language_code: str
    voice_name: str | None = None  # the value of --voice; None selects the language's default
    has_voice: bool = True  # False for --no-voice
    recordings: Mapping[str, Path] = field(default_factory=dict)  # by step id, from `match_recordings`
    cache_directory: Path = CACHE_DIRECTORY

    def prepare_steps(self, steps: Iterable[NarratedStep]) -> None:
        """Validate the voice, and download it if `steps` need it.

        Call this in the main process, before any worker calls `load_step`.
        """
        lines = [line for step_id, lines in steps if step_id not in self.recordings for line in lines]
        if self.has_voice and (lines or self.voice_name):
            voice = _find_voice_once(self.voice_name, self.language_code)
            paths = [
                self._compute_sentence_path(voice, speak_line(line, self.language_code)) for line in lines
            ]
            if not all(map(_load_cached_speech, paths)):
                voice.fetch_files()

    def evict_expired_audio(self) -> None:
        """Delete the audio that has long been unused. This scans the whole cache directory."""
        evict_expired_entries(self.cache_directory, ".wav")

    def load_step(self, step_id: str, sentences: Sequence[TextLine]) -> list[SentenceSpeech]:
        """Return the speech of each of `sentences`, and write any audio that is not yet cached."""
        if sentences and step_id in self.recordings:
            return self._load_recording(self.recordings[step_id], sentences)
        if self.has_voice:
            return [self._load_synthesized(speak_line(line, self.language_code)) for line in sentences]
        return [SentenceSpeech(estimate_reading_time(line, self.language_code), None) for line in sentences]

    def describe_recordings(self, steps: Iterable[NarratedStep]) -> list[str]:
        """Return notices about the steps that lack a recording, and the silent steps that have one."""
        steps = list(steps)
        missing_ids = [step_id for step_id, lines in steps if lines and step_id not in self.recordings]
        unused_ids = [step_id for step_id, lines in steps if not lines and step_id in self.recordings]
        notices = []
        if self.recordings and missing_ids:
            fallback = "use the synthesized voice" if self.has_voice else "are silent, paced by reading time"
            notices.append(f"These steps have no recording, so they {fallback}: {', '.join(missing_ids)}.")
        if unused_ids:
            notices.append(
                f"These steps have no words, so their recordings are not used: {', '.join(unused_ids)}. "
                "Type their words in [narration]."
            )
        return notices

    def _load_synthesized(self, text: str) -> SentenceSpeech:
        voice = _find_voice_once(self.voice_name, self.language_code)
        path = self._compute_sentence_path(voice, text)
        if speech := _load_cached_speech(path):
            return speech
        samples = load_synthesizer(voice).synthesize_text(text)
        if samples.any():
            samples = normalize_loudness(trim_silence(samples, find_silent_windows(samples)))
        write_wav(path, samples)
        return SentenceSpeech(len(samples) / SAMPLE_RATE, path)

    def _load_recording(self, recording_path: Path, sentences: Sequence[TextLine]) -> list[SentenceSpeech]:
        weights = [len(speak_line(line, self.language_code)) + 1 for line in sentences]
        with recording_path.open("rb") as file:
            key = [hashlib.file_digest(file, "sha256").hexdigest(), weights, _compute_code_fingerprint()]
        paths = [
            compute_entry_path(self.cache_directory, [key, index], ".wav") for index in range(len(weights))
        ]
        if not all(map(_load_cached_speech, paths)):
            parts = split_recording(decode_recording(recording_path), weights)
            if not all(map(len, parts)):
                raise InputError.at(
                    "--recordings",
                    f"{recording_path} has too little speech for the sentences of its step. Record it again.",
                )
            for path, samples in zip(paths, parts, strict=True):
                write_wav(path, samples)
        return [SentenceSpeech(read_wav_duration(path) or 0.0, path) for path in paths]

    def _compute_sentence_path(self, voice: Voice, text: str) -> Path:
        key = [text, voice.digest, voice.speed, _compute_code_fingerprint()]
        return compute_entry_path(self.cache_directory, key, ".wav")


_find_voice_once = cache(find_voice)  # it hashes the model of a local voice


def _load_cached_speech(path: Path) -> SentenceSpeech | None:
    duration = read_wav_duration(path)
    if duration is None:
        return None
    reset_expiry(path)
    return SentenceSpeech(duration, path)


@cache
def _compute_code_fingerprint() -> str:
    sources = [Path(__file__).with_name(name).read_bytes() for name in _SIGNAL_FILES]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()
