"""The text of a stop and of a slider, as JSON data whose markup is escaped."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from mechanim.analysis.descriptions import build_alt_text, list_result_rows
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.explore.runs import Run
from mechanim.text.markup import format_line_html, format_paragraph_html
from mechanim.text.paragraphs import split_paragraphs
from mechanim.versions.version import Answer
from mechanim_physics.schema.number_format import append_unit

_MAX_SYSTEM_RESULT_COUNT = 4  # shown by a clip that asks for nothing


def serialize_stop(run: Run, timeline: Timeline, answers: Sequence[Answer]) -> dict[str, Any]:
    """Return the title, statement, answers and alt text of `run`, and the time of each frame."""
    variant, times = run[0], timeline.times
    passed_counts = timeline.count_passed_times(sorted(timeline.event_times))
    resolution = float(np.diff(times).min())
    time_format = variant.clip.number_style.create_fixed_format(float(times[-1]), "s", resolution)
    statement = split_paragraphs(variant.format_label(STATEMENT_LABEL).masked_caption.runs)
    return {
        "title": format_line_html(variant.format_label("title").runs),
        "statement": "".join(map(format_paragraph_html, statement)),
        "answers": _format_answers_html(run, answers),
        "description": build_alt_text(
            run, 0.0, 0.0 if is_static_run(run) else float(times[-1]), is_last=True
        ),
        "frameRate": timeline.frame_rate,
        "times": [float(f"{time:.6g}") for time in times],
        "timeTexts": [append_unit(time_format.format_digits(time), time_format.unit) for time in times],
        "eventFrames": np.flatnonzero(np.diff(passed_counts)).tolist(),  # that precede an event
    }


def is_static_run(run: Run) -> bool:
    """Return whether no body moves and no force changes."""
    forces = (variant.lab_trajectory.forces.vectors for variant in run)
    return all(variant.is_static for variant in run) and all(np.allclose(rows, rows[:1]) for rows in forces)


def _format_symbol_html(variant: SolvedVariant, name: str) -> str:
    """Return the symbol of the given, the unknown or the find `name`."""
    if not name:  # a solution step that is only an expression
        return ""
    return format_line_html(variant.notation.get_name_symbol(name).caption.runs)


def format_slider_label(runs: Sequence[Run], name: str) -> str:
    """Return the markup of the symbol of the given or the `[physics]` key `name`, or else of its words."""
    variant = runs[0][0]
    if name in variant.clip.problem.given:
        return _format_symbol_html(variant, name)
    symbol = variant.notation.find_key_symbol(name)
    if symbol and symbol.caption.runs and all(_is_marked_as_typed(run[0], name) for run in runs):
        return format_line_html(symbol.caption.runs)
    return escape(name.replace(".", " ").replace("_", " "))


def _is_marked_as_typed(variant: SolvedVariant, key: str) -> bool:
    """Return whether the symbol of `key` has its value. A direction of 165° is marked as an angle of 15°."""
    entry, notation = variant.entries[key], variant.notation
    return entry.unit != "deg" or (
        isinstance(entry.value, float) and notation.find_angle_symbol(math.radians(entry.value)) is not None
    )


def _format_answers_html(run: Run, answers: Sequence[Answer]) -> str:
    """Return `answers`, or the system's first results if the clip asks for nothing."""
    prefixes = [f"{format_line_html(name.runs)}: " for name in format_variant_names(run)] or [""]
    rows = [
        (answer.variant_index, _format_symbol_html(run[answer.variant_index], answer.name), answer.text)
        for answer in answers
    ] or [
        (index, escape(label), value)
        for index, variant in enumerate(run)
        for label, value in list_result_rows(variant)[:_MAX_SYSTEM_RESULT_COUNT]
    ]
    return "".join(
        f"<span>{prefixes[index]}{label}{' = ' * bool(label)}<b>{escape(value)}</b></span>"
        for index, label, value in rows
    )
