"""The job of an export process, which writes one kind of output into a directory."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from mechanim.clip.lecture import Lecture
from mechanim.preview.outputs.text_jobs import list_stale_number_warnings
from mechanim.preview.request_models import ExportRequest
from mechanim.runtime.progress import report_progress
from mechanim_physics import InputError

_MAX_CLIP_STOP_COUNT = 125
_SHORTAGE_PATTERN = re.compile(r"only (\d+) different draws|draws gave (\d+) valid versions")
_VIDEO_STAGES = {
    "Checking": "Working out the steps",
    "Rendering": "Speaking and drawing the steps",
    "Writing": "Putting the video together",
}


class ExportResult(NamedTuple):
    paths: list[Path]
    warnings: list[str]


def export_document(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    """Write the files of `request.output`, whose paths are `base_path` with a suffix."""
    report_progress("Solving", 0, 1)
    return _EXPORTERS[request.output](lecture, request, base_path)


def _append_suffix(base_path: Path, suffix: str) -> Path:
    return base_path.with_name(base_path.name + suffix)


def _get_cache_directory() -> Path:
    return user_cache_path("mechanim", appauthor=False)


def _export_deck(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    from mechanim.slides.builder import build_deck

    path = _append_suffix(base_path, f"{'-students' * request.is_for_students}.{request.deck_format}")
    cache_directory = _get_cache_directory() / "slides"
    build_deck(lecture, None, path, for_students=request.is_for_students, cache_directory=cache_directory)
    return ExportResult([path], [])


def _export_worksheet(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    """Write the worksheet and its key together, so that their versions match."""
    from mechanim.slides.builder import build_deck

    paths = [_append_suffix(base_path, suffix) for suffix in (".pdf", "-answers.pdf")]
    for path, with_answers in zip(paths, (False, True), strict=True):
        build_deck(
            lecture,
            None,
            path,
            with_answers=with_answers,
            cache_directory=_get_cache_directory() / "slides",
            version_count=request.version_count if request.version_count > 1 else None,
        )
    return ExportResult(paths, [])


def _export_video(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    from mechanim.video_export.builder import VideoOptions, build_video

    options = VideoOptions(
        request.quality,
        has_voice=request.voice != "none",
        voice_name=None if request.voice in ("default", "none") else request.voice,
        has_burned_captions=request.has_burned_captions,
        media_directory=_get_cache_directory(),
    )
    paths = [_append_suffix(base_path, suffix) for suffix in (".mp4", ".vtt", ".txt")]
    warnings = build_video(
        lecture,
        paths[0],
        options,
        lambda progress: report_progress(_VIDEO_STAGES[progress.stage], progress.fraction, 1),
    )
    return ExportResult(paths, [*warnings, *list_stale_number_warnings(lecture)])


def _export_quiz(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    """Write the quiz with `request.version_count` versions, or with as many as the ranges allow."""
    from mechanim.quiz.builder import export_quiz
    from mechanim.versions.builder import DEFAULT_SEED

    path = _append_suffix(base_path, {"canvas": "-canvas.zip", "moodle": "-moodle.xml"}[request.platform])
    version_count = request.version_count
    while True:
        try:
            warnings = export_quiz(lecture, path, version_count, DEFAULT_SEED)
            break
        except InputError as error:
            counts = [int(match[1] or match[2]) for match in _SHORTAGE_PATTERN.finditer(str(error))]
            if not 1 < min(counts, default=0) < version_count:
                raise
            version_count = min(counts)
    if version_count < request.version_count:
        warnings.append(
            f"The quiz has {version_count} versions, because the ranges give no more that have clearly "
            "different answers. For more, widen the ranges under Versions."
        )
    return ExportResult([path], warnings)


def _export_slider_page(lecture: Lecture, _: ExportRequest, base_path: Path) -> ExportResult:
    from mechanim.explore.builder import write_explore_page

    path = _append_suffix(base_path, "-sliders.html")
    max_stop_count = _MAX_CLIP_STOP_COUNT if len(lecture.clips) == 1 else None
    return ExportResult([path], write_explore_page(lecture, path, max_stop_count))


def _export_clip(lecture: Lecture, request: ExportRequest, base_path: Path) -> ExportResult:
    from mechanim.render import build_clip_picture, encode_video
    from mechanim.video.options import add_format_options, build_quality_options

    if not lecture.clips:
        raise InputError.at("", "this entry is a plain slide, which has no motion. Select a clip.")
    (clip,) = lecture.clips.values()
    options = add_format_options(build_quality_options(request.quality))
    path = _append_suffix(base_path, "-clip.mp4")
    path.write_bytes(encode_video(build_clip_picture(clip, options), options))
    return ExportResult([path], [])


_EXPORTERS: dict[str, Callable[[Lecture, ExportRequest, Path], ExportResult]] = {
    "deck": _export_deck,
    "worksheet": _export_worksheet,
    "video": _export_video,
    "quiz": _export_quiz,
    "sliders": _export_slider_page,
    "clip": _export_clip,
}
