"""The data of one problem: its stops are solved, and then drawn in each view, in worker processes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

from mechanim.analysis.timeline import Timeline
from mechanim.clip.style.themes import Theme
from mechanim.explore.runs import (
    apply_omitted_sizes,
    list_omitted_sizes,
    measure_motion_size,
    plan_run_timeline,
    solve_stop,
    truncate_run,
)
from mechanim.explore.stops import StopGrid
from mechanim.explore.text import format_slider_label, is_static_run, serialize_stop
from mechanim.explore.views import EncodedView, TimedRun, encode_view
from mechanim.runtime.error_reporting import Failure
from mechanim.runtime.progress import report_progress
from mechanim.runtime.workers import WorkerPool
from mechanim.text.colors import compute_contrast_ratio
from mechanim.versions.selection import format_values
from mechanim.versions.typed_numbers import TypedNumbers
from mechanim.versions.version import Version
from mechanim_physics import InputError
from mechanim_physics.problems.solver import SharedMinimums

_BATCH_SIZE = 8  # stops in one job


class ExploredProblem(NamedTuple):
    title: str
    data: dict[str, Any]  # JSON data
    encoded_runs: dict[str, dict[int, str]]  # by a view's name and a stop's index
    warnings: list[str]


def build_problem(grid: StopGrid, view_names: Sequence[str], workers: WorkerPool) -> ExploredProblem:
    """Solve and draw every stop of `grid`. Raise InputError if none is valid."""
    original = solve_stop(grid.clip, {})
    if groups := {body.group for body in original.variants[0].lab_trajectory.bodies if body.group}:
        raise InputError.at(
            "vary",
            f"sliders cannot show a group of particles ({', '.join(sorted(groups))}). Use mechanim render.",
        )
    outcomes = _map_stops(workers, partial(_try_stop, grid), dict(enumerate(grid.list_stops())))
    reasons = {index: outcome for index, outcome in outcomes.items() if isinstance(outcome, InputError)}
    versions = {index: outcome for index, outcome in outcomes.items() if isinstance(outcome, Version)}
    if not versions:
        raise InputError.at("vary", f"no slider stop is valid. {_describe_example(grid, reasons)}")
    typed_numbers = TypedNumbers(original._replace(clip=replace(original.clip, ranges=grid.clip.ranges)))
    for version in versions.values():
        typed_numbers.check_version(version)
    runs = {index: version.variants for index, version in versions.items()}
    initial_index = grid.find_initial_index(list(runs))
    largest_index = max(runs, key=lambda index: (measure_motion_size(runs[index]), index == initial_index))
    prepare_stop = partial(
        _prepare_stop,
        list_omitted_sizes(runs[largest_index]),
        plan_run_timeline(truncate_run(runs[initial_index])),
    )
    prepared = _map_stops(workers, prepare_stop, versions)
    timed_runs = {index: timed_run for index, (timed_run, _) in prepared.items()}
    views = _encode_views(workers, view_names, partial(encode_view, timed_runs, initial_index, largest_index))
    reasons |= views[view_names[0]].errors
    if not (valid_indices := [index for index in runs if index not in reasons]):
        raise reasons[initial_index]
    initial_index = grid.find_initial_index(valid_indices)
    variant = runs[initial_index][0]
    data = {
        "sliders": [
            {
                "name": slider.name,
                "label": format_slider_label(list(runs.values()), slider.name),
                "values": slider.texts,
            }
            for slider in grid.sliders
        ],
        "initialIndices": grid.list_stops()[initial_index],
        "stops": [
            {"reason": _format_reason(grid, reasons[index])} if index in reasons else prepared[index][1]
            for index in range(len(outcomes))
        ],
        "isStatic": all(map(is_static_run, runs.values())),
        "views": {name: view.data | {"name": name} for name, view in views.items()},
        **_serialize_theme(variant.clip.theme),
    }
    title = variant.format_static_label("title", is_asking=True).plain_text
    warnings = [f"disabled stops: {len(reasons)}. {_describe_example(grid, reasons)}"] if reasons else []
    warnings += [
        f"the {name} figure does not fit, so the wide one replaces it."
        for name in view_names
        if name not in views
    ]
    return ExploredProblem(title, data, {name: view.runs for name, view in views.items()}, warnings)


def _try_stop(grid: StopGrid, value_indices: Sequence[int]) -> Version | InputError:
    try:
        return solve_stop(grid.clip, grid.get_values(value_indices))
    except InputError as error:
        return error


def _describe_example(grid: StopGrid, reasons: Mapping[int, InputError]) -> str:
    index = grid.find_initial_index(list(reasons))
    values = format_values(grid.get_values(grid.list_stops()[index]))
    return f"For example, with {values}: {reasons[index].diagnostics[0]}"


def _prepare_stop(
    sizes: Sequence[SharedMinimums], reference: Timeline, version: Version
) -> tuple[TimedRun, dict[str, Any]]:
    run = truncate_run(apply_omitted_sizes(version.variants, sizes))
    timeline = plan_run_timeline(run, reference)
    return TimedRun(run, timeline), serialize_stop(run, timeline, version.answers)


def _map_stops[Input, Output](
    workers: WorkerPool, function: Callable[[Input], Output], inputs: Mapping[int, Input]
) -> dict[int, Output]:
    """Return `function` of each of `inputs`, in their order."""
    jobs = [
        partial(_map_batch, function, batch) for batch in batched(inputs.values(), _BATCH_SIZE, strict=False)
    ]
    batches = {}
    for index, outputs in _raise_failures(workers.run_jobs(jobs)):
        batches[index] = outputs
        report_progress("Solving the sliders' values", len(batches), len(jobs))
    return dict(zip(inputs, (output for index in sorted(batches) for output in batches[index]), strict=True))


def _map_batch[Input, Output](function: Callable[[Input], Output], batch: Sequence[Input]) -> list[Output]:
    return [function(item) for item in batch]


def _encode_views(
    workers: WorkerPool, names: Sequence[str], encode: Callable[[str], EncodedView]
) -> dict[str, EncodedView]:
    """Return the views `names`. A later one is omitted if it does not fit, or lacks a stop of the first."""
    report_progress("Drawing the figures", 0, 1)
    results = dict(workers.run_jobs([partial(encode, name) for name in names]))
    ((_, first),) = _raise_failures([(0, results[0])])
    return {
        name: view
        for index, name in enumerate(names)
        if not isinstance(view := results[index], Failure) and view.runs.keys() >= first.runs.keys()
    }


def _raise_failures[Value](results: Iterable[tuple[int, Value | Failure]]) -> Iterator[tuple[int, Value]]:
    for index, result in results:
        if isinstance(result, Failure):
            if result.exit_status == 2:
                raise InputError(*result.diagnostics)
            raise OSError("\n".join(map(str, result.diagnostics)))
        yield index, result


def _format_reason(grid: StopGrid, error: InputError) -> str:
    """Return why a stop is disabled: each diagnostic's first sentence, as the rest advises the author."""
    causes = dict.fromkeys(
        diagnostic.message.partition(". ")[0].removesuffix(".") for diagnostic in error.diagnostics
    )
    heading = grid.clip.translator("The problem does not hold for these values")
    return "\n".join([heading, *causes])


def _serialize_theme(theme: Theme) -> dict[str, Any]:
    is_dark = compute_contrast_ratio(theme.background, "#FFFFFF") > compute_contrast_ratio(
        theme.background, "#000000"
    )
    colors = {
        "background": theme.background,
        "card": theme.card_theme.background,
        "text": theme.text,
        "quiet": theme.quiet_text,
        "accent": theme.get_body_color(1),
        "answer": theme.quantity_colors["velocity"],
        "warning": theme.get_body_color(0),
    }
    return {"colors": colors, "colorScheme": "dark" if is_dark else "light"}
