"""Output of a solved clip as console tables, JSON and CSV."""

import csv
import unicodedata
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from mechanim.analysis.final_state import FINAL_QUANTITY_UNITS, compute_final_states, list_final_quantities
from mechanim.clip import Clip
from mechanim.runtime.files import has_file_signature, prepare_destination, replace_atomically
from mechanim.text.numbers import NumberStyle
from mechanim_physics import InputError, System, Trajectory
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.trajectory.aggregation import aggregate_groups

_CSV_INTERVAL_COUNT = 200
_MAX_PRINTED_EVENTS = 20


def serialize_trajectory(system: System, trajectory: Trajectory) -> dict[str, Any]:
    """Return the results, events and final state of `trajectory` as JSON data, in SI units and radians."""
    return {
        "system": system.name,
        "duration": trajectory.duration,
        "results": dict(trajectory.results),
        "assumptions": dict(trajectory.assumption_descriptions),
        "events": [
            {"name": event.name, "t": event.time, "bodies": event.bodies} for event in trajectory.events
        ],
        "final": {
            body.name: {
                "mass": body.mass,
                "position": trajectory.positions[-1, index].tolist(),
                "velocity": trajectory.velocities[-1, index].tolist(),
                "spin": float(trajectory.spins[-1, index]),
            }
            for index, body in enumerate(trajectory.bodies)
        },
    }


def print_tables(clip: Clip, solution: ProblemSolution) -> None:
    """Print the results, events and final state of `solution`, in the units that `clip` selects."""
    trajectory = solution.trajectory
    format_value = partial(_format_table_value, clip.number_style)
    result_table = Table(
        Column("Result", no_wrap=True), Column("Value", no_wrap=True), "Meaning", box=box.SIMPLE_HEAD
    )
    for name, value in trajectory.results.items():
        if value is None and clip.problem.finds and name not in clip.problem.finds:
            continue  # such as the period of a motion that does not repeat
        unit, description = solution.result_specs[name][:2]
        number_style = clip.number_style
        for unknown in clip.problem.unknowns:
            if unknown.name == name and unknown.has_explicit_unit:
                number_style = number_style._replace(units={unit: (unknown.unit, unknown.unit_size)})
        result_table.add_row(name, _format_table_value(number_style, value, unit), description)
    event_table = Table("Event", "Time", "Bodies", box=box.SIMPLE_HEAD)
    for event in trajectory.events[:_MAX_PRINTED_EVENTS]:
        event_table.add_row(event.name, format_value(event.time, "s"), ", ".join(event.bodies))
    if (omitted_count := len(trajectory.events) - _MAX_PRINTED_EVENTS) > 0:
        event_table.add_row(f"{omitted_count:,} more", "", "--json lists them all")
    event_table.add_row("end of the run", format_value(trajectory.duration, "s"), "")
    final_state_table = Table("Final", *list_final_quantities(trajectory), box=box.SIMPLE_HEAD)
    for body, final_state in compute_final_states(trajectory).items():
        final_state_table.add_row(
            body, *(format_value(value, FINAL_QUANTITY_UNITS[name]) for name, value in final_state.items())
        )
    Console(markup=False, emoji=False, highlight=False).print(
        *(table for table in (result_table, event_table, final_state_table) if table.rows)
    )
    for description in trajectory.assumption_descriptions.values():
        print(f"Assumed: {description}")


def write_csv(trajectory: Trajectory, path: Path) -> None:
    """Write `trajectory` to `path`, with rows at uniform times and at every event.

    A discontinuity has two rows with the same time: the state before it, then the state after it.
    """
    trajectory = aggregate_groups(trajectory)
    uniform_times = np.linspace(0, trajectory.duration, _CSV_INTERVAL_COUNT + 1)
    times = np.union1d(uniform_times, _list_event_times(trajectory))
    rows_before, rows_after = (
        _build_csv_rows(trajectory.at(times, before=is_before)) for is_before in (True, False)
    )
    columns = ("x (m)", "y (m)", "z (m)", "vx (m/s)", "vy (m/s)", "vz (m/s)", "angle (rad)", "spin (rad/s)")
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(
            [
                "t (s)",
                *(
                    _escape_csv_cell(f"{body.name} {column}")
                    for body in trajectory.bodies
                    for column in columns
                ),
                *(
                    _escape_csv_cell(f"{signal.owner} {signal.name} ({signal.unit})".strip())
                    for signal in trajectory.signals
                ),
            ]
        )
        for row_before, row_after in zip(rows_before, rows_after, strict=True):
            writer.writerows([row_before] if row_before == row_after else [row_before, row_after])


def check_csv_path(path: Path, clip_path: Path) -> None:
    """Raise InputError unless `path` is writable and is new, ends in .csv, or has this command's header."""
    target = path.resolve()
    if target.suffix.lower() == ".toml" or (target.exists() and target.samefile(clip_path)):
        raise InputError.at("--csv", f"{path} names a clip file. Give a name that ends in .csv.")
    if target.is_file() and target.suffix.lower() != ".csv" and not has_file_signature(target, b"t (s),"):
        raise InputError.at("--csv", f"{path} exists, and is not a CSV. Give a name that ends in .csv.")
    prepare_destination(path)


def _list_event_times(aggregated_trajectory: Trajectory) -> list[float]:
    """Return the event times in s, except collisions within a particle group, which conserve its momentum."""
    body_names = {body.name for body in aggregated_trajectory.bodies}
    return [
        event.time
        for event in aggregated_trajectory.events
        if len(event.bodies) < 2 or body_names.intersection(event.bodies)
    ]


def _escape_csv_cell(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would interpret it as a formula."""
    is_formula = unicodedata.normalize("NFKC", cell).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _build_csv_rows(trajectory: Trajectory) -> list[list[float]]:
    states = np.dstack([trajectory.positions, trajectory.velocities, trajectory.angles, trajectory.spins])
    rows: list[list[float]] = np.column_stack(
        [trajectory.times, states.reshape(len(trajectory.times), -1), *trajectory.signals.values()]
    ).tolist()
    return rows


def _format_table_value(number_style: NumberStyle, value: float | None, unit: str) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if value is None:
        return "none in this run"
    text = number_style._replace(decimal_mark=".", should_use_prefixes=False).format_si_value(
        value, unit, ".6g"
    )
    return text.replace("\u00a0", " ").replace("\u202f", "")
