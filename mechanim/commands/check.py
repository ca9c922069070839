"""The `check` command: the validation of `render` and `slides`, without rendering."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture, load_lecture
from mechanim.clip.static_slide import StaticSlide
from mechanim.derivation.presentation import derive_variant
from mechanim.render import lay_out_clip
from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.workers import WorkerPool
from mechanim.slides.glyph_coverage import check_glyph_coverage
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.static_slides import list_slide_sentences
from mechanim.versions.builder import check_ranges
from mechanim.video.options import RenderOptions
from mechanim_physics.errors import Diagnostic

_MIN_CLIPS_PER_WORKER = 2  # below this, starting a worker costs more than it saves
_VIOLATION_EXIT_STATUS = 1


def check_files(
    files: Sequence[Path],
    settings: Sequence[str],
    options: RenderOptions,
    is_strict: bool,
    selected_number: int | None = None,
) -> int:
    """Print the diagnostics of each of `files` in order, and return the highest exit status.

    `settings` are the KEY=VALUE arguments of `--set`. If `is_strict`, a picture must violate no rule.
    """
    lectures = [
        capture_failure(partial(_load_and_check_lecture, file, settings, selected_number)) for file in files
    ]
    jobs = {
        (file_index, name): partial(_check_layout, clip, options, is_strict)
        for file_index, lecture in enumerate(lectures)
        if isinstance(lecture, Lecture)
        for name, clip in lecture.clips.items()
    }
    with WorkerPool(len(jobs) // _MIN_CLIPS_PER_WORKER) as workers:
        outcome_by_index = dict(workers.run_jobs(list(jobs.values())))
    outcomes = {job: outcome_by_index[index] for index, job in enumerate(jobs)}

    exit_status = 0
    for file_index, (file, lecture) in enumerate(zip(files, lectures, strict=True)):
        if isinstance(lecture, Failure):
            statuses = [lecture.print_diagnostics(file)]
        else:
            statuses = [
                outcome.print_diagnostics(lecture.format_location(name))
                for name in lecture.clips
                if (outcome := outcomes[file_index, name])
            ]
        if not any(statuses):
            print(f"{file}: ok")
        for warning in lecture.list_warnings() if isinstance(lecture, Lecture) else ():
            print(warning, file=sys.stderr)
        exit_status = max([exit_status, *statuses])
    return exit_status


def _load_and_check_lecture(file: Path, settings: Sequence[str], selected_number: int | None) -> Lecture:
    lecture = load_lecture(file, settings, selected_number)
    check_glyph_coverage(lecture)
    for name, entry in lecture.entries.items():
        if isinstance(entry, StaticSlide) and entry.narration:
            list_slide_sentences(entry, name)
    if lecture.template:
        from mechanim.slides.powerpoint.template import open_template, select_layout

        select_layout(open_template(lecture.template))
    return lecture


def _check_layout(clip: Clip, options: RenderOptions, is_strict: bool) -> Failure | None:
    picture = lay_out_clip(clip, options)
    if clip.narration:
        build_storyboard(clip, picture.variants)
    diagnostics = [
        Diagnostic(
            violation.rule.description,
            f"at t = {picture.timeline.times[violation.frame]:.3g} s, {violation.message}",
        )
        for violation in picture.violations
    ]
    derivations = map(derive_variant, picture.variants if clip.has_derived_solution else ())
    underived_names = dict.fromkeys(
        name
        for derivation in derivations
        for name, answer in derivation.answers.items()
        if not (answer.formula or answer.is_auxiliary)
    )
    diagnostics = diagnostics * is_strict + [
        Diagnostic("derive", f"no formula was found for {name}, so the solution has only its value.")
        for name in underived_names
    ]
    diagnostics += check_ranges(clip) if clip.ranges else []
    return Failure(diagnostics, _VIOLATION_EXIT_STATUS if is_strict else 0) if diagnostics else None
