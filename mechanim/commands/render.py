"""The `render` command: parallel rendering of clip files, continuing after a file fails."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mechanim.clip import Clip, load_clip
from mechanim.clip.lecture import load_lecture
from mechanim.clip.style.look_images import iterate_image_looks
from mechanim.render import render_clip
from mechanim.runtime.desktop import open_file
from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.files import check_output_path
from mechanim.runtime.workers import WorkerPool
from mechanim.video.options import STILL_FORMATS, RenderOptions
from mechanim.video.output_names import build_output_name, format_entry_suffix, format_moment_suffix
from mechanim_physics import InputError


def render_files(
    files: Sequence[Path],
    settings: Sequence[str],
    options: RenderOptions,
    output: Path | None,
    until: str | float | None,
    selected_number: int | None = None,
    should_open: bool = False,
) -> int:
    """Render `files`, print the output paths in input order, and return the highest exit status.

    `settings` are the arguments of `--set`. The motion stops at `until`, a time in s or an event.
    `selected_number` is that of the entry to render, if `files` are lectures.
    """
    if output and len(files) > 1:
        raise InputError.at(
            "-o", f"one path, {output}, cannot hold several clips. Render one file, or leave -o out."
        )
    if output:
        check_output_path(output, files)
    options = options | {"has_progress_bar": len(files) == 1}
    if options["format"] in STILL_FORMATS:  # label placement samples frames, so their rate is fixed
        options = options | {"frame_rate": 15}
    clips: list[tuple[Path, Clip]] = []
    exit_statuses = {}
    for file in files:
        if isinstance(
            clip := capture_failure(partial(_load_selected_clip, file, settings, selected_number)), Failure
        ):
            exit_statuses[file] = clip.print_diagnostics(file)
        else:
            clips.append((file, clip))
    jobs = [
        partial(
            _run_render_job,
            clip,
            options,
            output or _build_default_path(file, options, until, selected_number),
            until,
        )
        for file, clip in clips
    ]
    output_paths = {}
    with WorkerPool(len(clips)) as workers:
        for index, outcome in workers.run_jobs(jobs):
            file = clips[index][0]
            if isinstance(outcome, Failure):
                exit_statuses[file] = outcome.print_diagnostics(file)
                continue
            output_paths[index] = outcome
            if len(files) > 1 and sys.stderr.isatty():
                print(f"[{len(output_paths)}/{len(clips)}] {file}", file=sys.stderr)
    for index in sorted(output_paths):
        print(output_paths[index])
        if should_open:
            open_file(output_paths[index])
    if len(files) > 1:
        failure_summary = f" Failed: {', '.join(map(str, exit_statuses))}" if exit_statuses else ""
        print(f"Rendered {len(output_paths)} of {len(files)} clips.{failure_summary}", file=sys.stderr)
    return max(exit_statuses.values(), default=0)


def _load_selected_clip(file: Path, settings: Sequence[str], selected_number: int | None) -> Clip:
    clip = None if selected_number is None else load_lecture(file, settings, selected_number).get_only_clip()
    return clip or load_clip(file, settings)


def _build_default_path(
    file: Path, options: RenderOptions, until: str | float | None, selected_number: int | None
) -> Path:
    stem = (
        build_output_name(file, Path.cwd())
        + format_entry_suffix(selected_number)
        + format_moment_suffix(until)
    )
    name = f"{stem}.{options['format']}"
    if selected_number:
        return Path("media", name)
    if options["format"] in STILL_FORMATS:
        return Path("media", "images", name).absolute()
    return Path("media", "videos", f"{options['pixel_height']}p{options['frame_rate']:g}", name).absolute()


def _run_render_job(clip: Clip, options: RenderOptions, destination: Path, until: str | float | None) -> Path:
    check_output_path(
        destination, [clip.path, *(path for _, path in iterate_image_looks(clip.tree, clip.path))]
    )
    render_clip(clip, options, destination, until)
    return destination
