"""Export of slider pages: selection of the problems, their limits, and progress."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.clip.schema import EXPLORE_FIELD
from mechanim.clip.vary.table import RANGE_EXAMPLE
from mechanim.explore.page import format_page
from mechanim.explore.problem import ExploredProblem, build_problem
from mechanim.explore.stops import (
    MAX_STOP_COUNT,
    StopGrid,
    build_stop_grid,
    count_stops,
    format_value_counts,
    share_stop_limit,
)
from mechanim.explore.views import ASPECT_RATIOS
from mechanim.runtime.files import check_output_path, prepare_destination, replace_atomically
from mechanim.runtime.workers import WorkerPool
from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic

_STOPS_PER_WORKER = 8  # below which a new process costs more than it saves


def write_explore_page(lecture: Lecture, output_path: Path, max_stop_count: int | None = None) -> list[str]:
    """Write the slider page of each clip of `lecture` that has ranges, and return the printed warnings.

    `max_stop_count` limits each problem. Without it, a lecture's problems share MAX_STOP_COUNT.
    """
    if output_path.suffix.lower() not in (".html", ".htm"):
        raise InputError.at("-o", f"{output_path.name} must end in .html.")
    check_output_path(output_path, lecture.source_files)
    clips = {name: clip for name, clip in lecture.clips.items() if clip.ranges}
    if not clips:
        raise InputError.at(
            "vary", f"this is missing. Give each slider a range under [vary], as in m = {RANGE_EXAMPLE}."
        )
    if max_stop_count and max_stop_count > MAX_STOP_COUNT:
        raise InputError.at("--stops", f"this is {max_stop_count:,}, and the limit is {MAX_STOP_COUNT}.")
    if max_stop_count is None and "" in clips:
        _check_clip_stop_count(clips[""])
    limits = dict.fromkeys(clips, max_stop_count) if max_stop_count else share_stop_limit(clips)
    grids = _build_grids(clips, limits)
    if (total_count := sum(grid.stop_count for grid in grids.values())) > MAX_STOP_COUNT:
        raise InputError.at(
            "--stops",
            f"{max_stop_count} gives {total_count:,} stops in all, and the limit is {MAX_STOP_COUNT}.",
        )
    prepare_destination(output_path)
    omissions = [
        f"{lecture.format_location(name)}: left out, as it has no [vary]."
        for name in lecture.clips
        if name not in clips
    ]
    for omission in omissions:
        print(omission, file=sys.stderr)
    problems = _build_problems(lecture, grids, list(ASPECT_RATIOS))
    with replace_atomically(output_path, keep_on_failure=True) as temporary_path:
        temporary_path.write_bytes(format_page(lecture.title, lecture.translator, list(problems.values())))
    return [*omissions, *(warning for problem in problems.values() for warning in problem.warnings)]


def build_slide_pages(lecture: Lecture) -> dict[str, bytes]:
    """Return a page for a slide of a web deck, by the name of each clip with `explore = true`."""
    clips = {
        name: clip
        for name, clip in lecture.clips.items()
        if EXPLORE_FIELD.parse_value(clip.tree.get("explore", False))
    }
    problems = _build_problems(lecture, _build_grids(clips, share_stop_limit(clips)), ["wide"])
    return {
        name: format_page("", clips[name].translator, [problem], is_slide=True)
        for name, problem in problems.items()
    }


def _check_clip_stop_count(clip: Clip) -> None:
    if count_stops(clip) > MAX_STOP_COUNT:
        counts = format_value_counts({name: len(item.values) for name, item in clip.ranges.items()})
        raise InputError.at(
            "vary",
            f"the sliders have {count_stops(clip):,} stops ({counts}), and the limit is {MAX_STOP_COUNT}. "
            "Give larger steps, or add --stops 125 to use only some of the values.",
        )


def _build_grids(clips: Mapping[str, Clip], limits: Mapping[str, int]) -> dict[str, StopGrid]:
    grids = {}
    for name, clip in clips.items():
        with _prefix_entry_name(name):
            if not clip.ranges:
                raise InputError.at(
                    "explore", f"this needs a range under [vary], such as m = {RANGE_EXAMPLE}."
                )
            grids[name] = build_stop_grid(clip, limits[name])
    return grids


def _build_problems(
    lecture: Lecture, grids: Mapping[str, StopGrid], view_names: Sequence[str]
) -> dict[str, ExploredProblem]:
    problems = {}
    with WorkerPool(sum(grid.stop_count for grid in grids.values()) // _STOPS_PER_WORKER) as workers:
        for name, grid in grids.items():
            counts = format_value_counts({slider.name: len(slider.values) for slider in grid.sliders})
            full_count = count_stops(grid.clip)
            subset = f" of the {full_count:,}" * (grid.stop_count < full_count)
            location = lecture.format_location(name)
            print(f"{location}: solving {grid.stop_count}{subset} slider stops ({counts}).", file=sys.stderr)
            with _prefix_entry_name(name):
                problems[name] = build_problem(grid, view_names, workers)
            for warning in problems[name].warnings:
                print(f"{location}: {warning}", file=sys.stderr)
    return problems


@contextmanager
def _prefix_entry_name(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not name:
            raise
        raise InputError(*(Diagnostic(name, str(diagnostic)) for diagnostic in error.diagnostics)) from None
