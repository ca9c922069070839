"""Drawing, solving and checking the versions of several problems in worker processes."""

import sys
from collections.abc import Callable, Mapping
from functools import partial

from mechanim.analysis.claims.run_end import check_run_end
from mechanim.clip import Clip
from mechanim.runtime.error_reporting import capture_failure
from mechanim.runtime.progress import report_progress
from mechanim.runtime.workers import WorkerPool
from mechanim.versions.draws import count_combinations
from mechanim.versions.selection import TooFewVersionsError, VersionSelector, format_values, format_vary_key
from mechanim.versions.version import Version, solve_version
from mechanim_physics.errors import Diagnostic, InputError

MAX_VERSIONS = 100
DEFAULT_SEED = 1
_CHECKED_VERSION_COUNT = 4


def build_versions[Result](
    clips: Mapping[str, Clip], count: int, seed: int, job: Callable[[Version], Result]
) -> dict[str, list[Result]]:
    """Return the results of `job` for `count` versions of each of `clips`, which are by entry name.

    `job` runs in a worker process, so it and its result must be picklable. For a clip with no `[vary]`, it
    runs once, and its result is repeated `count` times.
    """
    check_version_count(clips, count)
    with WorkerPool(sum(count if clip.ranges else 1 for clip in clips.values())) as workers:
        versions = select_versions(clips, count, seed, workers)
        job_names = {name: [_format_job_name(name, version) for version in versions[name]] for name in clips}
        jobs = {
            job_name: partial(job, version)
            for name in clips
            for job_name, version in zip(job_names[name], versions[name], strict=True)
        }
        results = {}
        for job_name, result in workers.run_named_jobs(jobs):
            results[job_name] = result
            _print_progress("Versions finished", len(results), len(jobs))
    return {name: [results[job_name] for job_name in job_names[name]] for name in clips}


def _format_job_name(entry_name: str, version: Version) -> str:
    """Return a diagnostic prefix, which is unique for each distinct version."""
    values_text = f"with {format_values(version.values)}" if version.values else ""
    return ", ".join(filter(None, [entry_name, values_text]))


def check_version_count(clips: Mapping[str, Clip], count: int) -> None:
    """Raise InputError if `count` exceeds MAX_VERSIONS or the combinations of a clip's ranges."""
    if not 1 <= count <= MAX_VERSIONS:
        raise InputError.at("--versions", f"this must be from 1 to {MAX_VERSIONS}, not {count}.")
    if count > 1 and not any(clip.ranges for clip in clips.values()):
        raise InputError.at(
            "--versions", f"no problem has a [vary] table, so all {count} would be the same. Add ranges."
        )
    diagnostics = [
        Diagnostic(
            name,
            f"{format_vary_key(clip.ranges)}: there are only {combination_count} different draws, and "
            f"{count} versions are needed. Add values, vary another given, or give a smaller --versions.",
        )
        for name, clip in clips.items()
        if clip.ranges and (combination_count := count_combinations(clip.ranges)) < count
    ]
    if diagnostics:
        raise InputError(*diagnostics)


def select_versions(
    clips: Mapping[str, Clip], count: int, seed: int, workers: WorkerPool
) -> dict[str, list[Version]]:
    """Return `count` versions of each of `clips`. An InputError lists every clip that has too few."""
    originals = dict(
        workers.run_named_jobs({name: partial(_solve_original_version, clip) for name, clip in clips.items()})
    )
    selectors = {
        name: VersionSelector(originals[name], count, seed) for name, clip in clips.items() if clip.ranges
    }
    errors: dict[str, InputError] = {}

    def run_selector[Value](name: str, action: Callable[[], Value]) -> Value | None:
        try:
            return None if name in errors else action()
        except InputError as error:
            errors[name] = error
            return None

    while draws := [
        (name, values)
        for name, selector in selectors.items()
        for values in run_selector(name, selector.take_draws) or ()
    ]:
        jobs = [partial(solve_version, clips[name], values) for name, values in draws]
        outcomes = dict(workers.run_jobs(jobs))
        for index, (name, values) in enumerate(draws):
            run_selector(name, partial(selectors[name].add_outcome, values, outcomes[index]))
        accepted_count = sum(len(selector.versions) for selector in selectors.values())
        _print_progress("Versions solved", accepted_count, count * len(selectors))
    if errors:
        raise InputError(
            *(
                Diagnostic(name, str(diagnostic))
                for name in clips
                if name in errors
                for diagnostic in errors[name].diagnostics
            )
        )
    return {
        name: selectors[name].versions if name in selectors else [originals[name]] * count for name in clips
    }


def check_ranges(clip: Clip) -> list[Diagnostic]:
    """Draw a few versions of `clip`. Raise InputError if none is valid, and return warnings if too few are.

    Too few are no error, because a slider may show that an answer does not change.
    """
    count = min(_CHECKED_VERSION_COUNT, count_combinations(clip.ranges))
    selector = VersionSelector(_solve_original_version(clip), count, DEFAULT_SEED)
    try:
        while draws := selector.take_draws():
            for values in draws:
                selector.add_outcome(values, capture_failure(partial(solve_version, clip, values)))
    except TooFewVersionsError as error:
        if not selector.versions:
            raise
        return list(error.diagnostics)
    return []


def _print_progress(caption: str, done_count: int, total_count: int) -> None:
    report_progress(caption, done_count, total_count)
    if sys.stderr.isatty():
        end = "\n" if done_count == total_count else "\r"
        print(f"{caption}: {done_count}/{total_count}", end=end, file=sys.stderr, flush=True)


def _solve_original_version(clip: Clip) -> Version:
    """Return `clip` at its own values. Raise InputError if a find changes with the default duration."""
    version = solve_version(clip, {})
    for variant in version.variants:
        check_run_end(variant.clip, variant.solution)
    return version
