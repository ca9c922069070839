"""The three output files of a video: the MP4, its captions and its transcript."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from mechanim.runtime.files import (
    check_output_path,
    has_file_signature,
    prepare_destination,
    replace_atomically,
)
from mechanim.video_export.timeline import VideoTimeline
from mechanim.voice.captions import format_transcript, format_webvtt
from mechanim_physics import InputError

_TEXT_SIGNATURES = {".vtt": b"WEBVTT", ".txt": b"[00:00]"}


def check_output_files(output_path: Path, input_paths: Sequence[Path]) -> None:
    """Raise InputError if the video at `output_path` would replace an input or a file of another kind."""
    if output_path.suffix.lower() != ".mp4":
        raise InputError.at("-o", f"{output_path.name} must end in .mp4.")
    check_output_path(output_path, input_paths)
    for suffix, signature in _TEXT_SIGNATURES.items():
        check_output_path(path := output_path.with_suffix(suffix), input_paths)
        if path.is_file() and path.stat().st_size and not has_file_signature(path, signature):
            raise InputError.at(
                "-o",
                f"{path} would be replaced, and it is not from a video. Rename it, or give another name.",
            )


def prepare_output_files(output_path: Path) -> None:
    for path in (output_path, *map(output_path.with_suffix, _TEXT_SIGNATURES)):
        prepare_destination(path)


def replace_output_files(output_path: Path, video_path: Path, timeline: VideoTimeline) -> None:
    """Move `video_path` to `output_path` with its text files. No file is replaced until all are written."""
    with (
        replace_atomically(output_path.with_suffix(".vtt")) as captions_path,
        replace_atomically(output_path.with_suffix(".txt")) as transcript_path,
        replace_atomically(output_path, keep_on_failure=True) as temporary_path,
    ):
        captions_path.write_bytes(format_webvtt(timeline.cues).encode())
        transcript_path.write_bytes(format_transcript(timeline.chapters).encode())
        shutil.move(video_path, temporary_path)
