"""Video export: validation of every entry, rendering of the uncached steps, and assembly."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from mechanim.clip.lecture import Lecture
from mechanim.clip.style.look_images import iterate_image_looks
from mechanim.runtime.cache import compute_entry_path, evict_expired_entries
from mechanim.runtime.workers import WorkerPool
from mechanim.speech.reading_time import estimate_reading_time
from mechanim.video.options import build_quality_options
from mechanim.video_export.entries import ClipEntry, Entry, ScriptStep, list_entries
from mechanim.video_export.entry_renderer import EntryJob, EntryPlan, RenderedStep
from mechanim.video_export.muxer import join_segment_packets, write_mp4
from mechanim.video_export.output_files import check_output_files, prepare_output_files, replace_output_files
from mechanim.video_export.segment_files import SEGMENT_SUFFIX
from mechanim.video_export.step_renderer import FrameOptions
from mechanim.video_export.timeline import VideoTimeline
from mechanim.voice.recordings import match_recordings
from mechanim.voice.source import NarratedStep, SpeechSource
from mechanim_physics.errors import InputError

MAX_VIDEO_SECONDS = 2 * 3600
_STEP_OVERHEAD_SECONDS = 1.0  # an estimate of a step's pauses


@dataclass(frozen=True)
class VideoOptions:
    quality: str = "h"  # a preset's letter, which sets only the size
    has_voice: bool = True
    voice_name: str | None = None  # a name or a path; None is the language's default
    recordings_directory: Path | None = None
    has_burned_captions: bool = False
    media_directory: Path = Path("media")  # the parent of the caches


class VideoProgress(NamedTuple):
    stage: Literal["Checking", "Rendering", "Writing"]
    fraction: float  # of the stage


type ProgressCallback = Callable[[VideoProgress], None]


def build_video(
    lecture: Lecture,
    output_path: Path,
    options: VideoOptions | None = None,
    on_progress: ProgressCallback = lambda progress: None,
) -> list[str]:
    """Write the MP4 of `lecture` to `output_path`, with a .vtt and a .txt beside it. Return any warnings.

    An exception from `on_progress` cancels the work, and leaves the earlier files unchanged.
    """
    options = options or VideoOptions()
    if options.voice_name and not options.has_voice:
        raise InputError.at("--voice", "this cannot be combined with --no-voice. Give one of them.")
    preset = build_quality_options(options.quality)
    frame_options = FrameOptions((preset["pixel_width"], preset["pixel_height"]), options.has_burned_captions)
    cache_directory = options.media_directory / "video_steps"
    check_output_files(output_path, _list_input_paths(lecture, options))
    jobs = _create_jobs(list_entries(lecture), options, frame_options, cache_directory, on_progress)
    _check_length(jobs)
    prepare_output_files(output_path)
    jobs, warnings = _prepare_speech(jobs, options.recordings_directory, lecture.selected_number)
    steps = _render_jobs(jobs, on_progress)
    timeline = VideoTimeline([step.narration for step in steps])
    add_video = partial(
        join_segment_packets,
        steps=steps,
        pixel_size=frame_options.pixel_size,
        on_progress=lambda fraction: on_progress(VideoProgress("Writing", fraction)),
    )
    # The file is written in the cache, where the remains of a killed run expire.
    video_path = compute_entry_path(cache_directory, uuid.uuid4(), SEGMENT_SUFFIX)
    try:
        write_mp4(video_path, timeline, add_video, lecture.title, lecture.translator.language_code)
        on_progress(VideoProgress("Writing", 1.0))
        replace_output_files(output_path, video_path, timeline)
    finally:
        video_path.unlink(missing_ok=True)
    jobs[0].speech_source.evict_expired_audio()
    for suffix in (".json", SEGMENT_SUFFIX):
        evict_expired_entries(cache_directory, suffix)
    return warnings


def _list_input_paths(lecture: Lecture, options: VideoOptions) -> list[Path]:
    looks = (path for clip in lecture.clips.values() for _, path in iterate_image_looks(clip.tree, clip.path))
    recordings = options.recordings_directory.glob("*") if options.recordings_directory else ()
    return [*lecture.source_files, *looks, *recordings]


def _create_jobs(
    entries: Sequence[Entry],
    options: VideoOptions,
    frame_options: FrameOptions,
    cache_directory: Path,
    on_progress: ProgressCallback,
) -> list[EntryJob]:
    """Return a job for each of `entries`. Raise InputError with the errors of all that are invalid."""
    on_progress(VideoProgress("Checking", 0.0))
    jobs = {}
    for entry in entries:
        picture_key = entry.compute_picture_key()
        # With the options in its key, a plan marks an entry whose steps are most likely cached too.
        plan_path = compute_entry_path(
            cache_directory, [picture_key, entry.compute_script_key(), options], ".json"
        )
        plan = EntryPlan.load_entry(plan_path)
        speech_source = SpeechSource(
            entry.language_code, options.voice_name, options.has_voice, {}, options.media_directory / "speech"
        )
        has_fade = entry is not entries[-1]
        steps = plan.steps if plan else []
        jobs[entry.name] = EntryJob(
            entry, picture_key, plan_path, steps, plan, speech_source, frame_options, has_fade
        )
    clip_count = _count_uncached_clips(list(jobs.values()))
    # A single clip stays solved in this process, and its layout is validated while its speech is synthesized.
    validations: dict[str, Callable[[], list[ScriptStep]]] = {
        name: job.entry.build_script
        if clip_count == 1 and isinstance(job.entry, ClipEntry)
        else partial(_validate_entry, job.entry, frame_options)
        for name, job in jobs.items()
        if not job.cached_plan
    }
    with WorkerPool(clip_count) as workers:
        for done_count, (name, steps) in enumerate(workers.run_named_jobs(validations), 1):
            jobs[name] = replace(jobs[name], steps=steps)
            on_progress(VideoProgress("Checking", done_count / len(validations)))
    return list(jobs.values())


def _count_uncached_clips(jobs: Sequence[EntryJob]) -> int:
    return sum(isinstance(job.entry, ClipEntry) and not job.cached_plan for job in jobs)


def _validate_entry(entry: Entry, frame_options: FrameOptions) -> list[ScriptStep]:
    entry = copy(entry)  # which is released with its solution
    steps = entry.build_script()
    entry.animate_steps(frame_options.frame)
    return steps


def _check_length(jobs: Sequence[EntryJob]) -> None:
    seconds = sum(job.entry.playback_seconds + _STEP_OVERHEAD_SECONDS * len(job.steps) for job in jobs) + sum(
        estimate_reading_time(line, job.entry.language_code)
        for job in jobs
        for step in job.steps
        for line in step.sentences
    )
    if seconds > MAX_VIDEO_SECONDS:
        raise InputError.at(
            "",
            f"this video would last about {seconds / 60:,.0f} minutes, and the limit is "
            f"{MAX_VIDEO_SECONDS // 60}. Split the lecture, or shorten its text and its pauses.",
        )


def _prepare_speech(
    jobs: Sequence[EntryJob], recordings_directory: Path | None, entry_number: int | None
) -> tuple[list[EntryJob], list[str]]:
    """Return `jobs` with their recordings, and the warnings about those. Download any missing voice."""
    steps_by_language: dict[str, list[NarratedStep]] = {}
    for job in jobs:
        steps = steps_by_language.setdefault(job.entry.language_code, [])
        steps += [(job.entry.format_step_id(step), step.sentences) for step in job.steps]
    all_steps = [step for steps in steps_by_language.values() for step in steps]
    recordings = (
        match_recordings(recordings_directory, dict(all_steps), entry_number) if recordings_directory else {}
    )
    sources = {job.entry.language_code: replace(job.speech_source, recordings=recordings) for job in jobs}
    for language_code, source in sources.items():
        source.prepare_steps(steps_by_language[language_code])
        for step_id, sentences in steps_by_language[language_code]:
            if step_id in recordings:  # so that an invalid file is reported before any rendering
                source.load_step(step_id, sentences)
    jobs = [replace(job, speech_source=sources[job.entry.language_code]) for job in jobs]
    return jobs, jobs[0].speech_source.describe_recordings(all_steps)


def _render_jobs(jobs: Sequence[EntryJob], on_progress: ProgressCallback) -> list[RenderedStep]:
    """Return the steps of `jobs` in order. Only a job in this process reports progress after each step."""
    step_count = sum(len(job.steps) + job.has_fade for job in jobs)
    done_counts = count(1)

    def report_step() -> None:
        on_progress(VideoProgress("Rendering", next(done_counts) / step_count))

    on_progress(VideoProgress("Rendering", 0.0))
    steps_by_name = {}
    with WorkerPool(_count_uncached_clips(jobs)) as workers:
        # The longest entries start first, so that the workers finish together.
        named_jobs: Mapping[str, Callable[[], list[RenderedStep]]] = {
            job.entry.name: job.render_steps
            if workers.is_parallel
            else partial(job.render_steps, report_step)
            for job in sorted(jobs, key=lambda job: -len(job.steps))
        }
        for name, steps in workers.run_named_jobs(named_jobs):
            steps_by_name[name] = steps
            for _ in steps * workers.is_parallel:
                report_step()
    return [step for job in jobs for step in steps_by_name[job.entry.name]]
