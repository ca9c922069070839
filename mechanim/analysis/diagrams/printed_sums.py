"""The numeric line under an equation, whose rounded terms add up. It ends in "= 0" only for a zero sum."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mechanim.analysis.diagrams.free_bodies.second_law import SecondLawEquation, sort_terms_by_sign
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import Track
from mechanim.text.numbers import FixedFormat, NumberStyle
from mechanim_physics.schema.number_format import break_rounding_tie
from mechanim_physics.trajectory.array_types import Array

ColoredLine = tuple[tuple[str, str], ...]  # substrings with their colors; the last is the right side
_MAX_EXTRA_DECIMAL_COUNT, _MAX_DIGIT_COUNT = 2, 4
_RESIDUAL_RATIO = 1e-4  # of the peak sum: a smaller transient sum, as at terminal speed, adds no decimals


def track_sum_lines(
    equation: SecondLawEquation,
    timeline: Timeline,
    number_style: NumberStyle,
    colors: Sequence[str],
    text_color: str,
) -> Track[list[ColoredLine]]:
    """Return the track of the printed line. `colors` has one entry per term."""
    number_format = _select_format(equation, timeline, number_style)
    return equation.terms.map(partial(_format_lines, number_format, colors, text_color), equation.totals)


def _format_lines(
    number_format: FixedFormat, colors: Sequence[str], text_color: str, terms: Array, totals: Array
) -> list[ColoredLine]:
    """Return a line for each row of `terms` (time, term), formatting each distinct row once."""
    steps = np.round(terms / number_format.resolution, 2)
    signs = np.where(np.isnan(steps), 0, np.where(terms < 0, -1, 1))
    keys = np.column_stack([np.nan_to_num(steps), signs, totals == 0])
    _, frames, line_indices = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    zero_unit = f" {number_format.unit}" * (
        number_format.unit_scale > 1 and not number_format.unit.startswith("×")
    )
    lines = []
    for frame in frames:
        frame_signs = signs[frame].tolist()
        order = sort_terms_by_sign(frame_signs)
        is_zero = not totals[frame]
        counts, total = round_terms(terms[frame, order] / number_format.resolution, is_zero)
        pieces: list[tuple[str, str]] = []
        for index, count in zip(order, counts, strict=True):
            sign = (" − " if pieces else "−") if frame_signs[index] < 0 else " + " * bool(pieces)
            pieces += [
                (sign, text_color),
                (number_format.format_digits(abs(count) * number_format.resolution), colors[index]),
            ]
        if order:
            if len(order) == 1:  # a single term is its own sum, so the line continues the equation above it
                pieces = []
            elif number_format.unit.startswith("×"):
                pieces = [("(", text_color), *pieces, (f") {number_format.unit.split()[0]}", text_color)]
            result = f"= {number_format.format_digits(total * number_format.resolution)} {number_format.unit}"
            pieces += [(" ", text_color)] * bool(pieces)
            pieces.append((result if total else f"{'=' if is_zero else '≈'} 0{zero_unit}", text_color))
        lines.append(tuple(pieces))
    return [lines[index] for index in line_indices.ravel()]


def _select_format(equation: SecondLawEquation, timeline: Timeline, number_style: NumberStyle) -> FixedFormat:
    """Return a format that resolves each term's peak, the sum's peak, and each sum that stays on screen."""
    term_peaks = np.abs(np.nan_to_num(equation.terms.frames)).max(axis=0)
    totals = np.abs(equation.totals.frames)
    static_totals = totals[timeline.static_frames]
    required = [
        *term_peaks,
        totals.max(),
        *timeline.select_constant_values(totals),
        *static_totals[static_totals > _RESIDUAL_RATIO * totals.max()],
    ]
    peak = float(term_peaks.max())
    style = number_style._replace(should_use_prefixes=False).with_large_prefix(peak, equation.unit)
    number_format = style.create_fixed_format(peak, equation.unit)
    return _add_decimals(number_format.with_precision_for_values(required), equation)


def _add_decimals(number_format: FixedFormat, equation: SecondLawEquation) -> FixedFormat:
    """Return a format in which constant terms add up when each is rounded to nearest, if there is one."""
    terms = np.nan_to_num(equation.terms.frames)
    if np.ptp(terms, axis=0).max() > 1e-3 * number_format.resolution:
        return number_format
    for extra_count in range(_MAX_EXTRA_DECIMAL_COUNT + 1):
        candidate = number_format._replace(decimal_count=number_format.decimal_count + extra_count)
        steps = terms[0] / candidate.resolution
        if np.abs(steps).max() >= 10**_MAX_DIGIT_COUNT:
            break
        if round_terms(steps, not equation.totals.frames[0])[0] == np.round(steps).tolist():
            return candidate
    return number_format


def round_terms(terms: Array, is_zero: bool = False) -> tuple[list[int], int]:
    """Round `terms` to integers that add up to their rounded sum, or to 0 if `is_zero`.

    The terms with the largest rounding error absorb the difference. Equal terms, such as the strands of one
    rope, are adjusted last.
    """
    rounded = terms.round()
    total = 0 if is_zero else round(float(terms.sum()))
    for _ in range(abs(total - int(rounded.sum()))):
        magnitudes = np.abs(terms)
        is_repeated = (np.abs(magnitudes - magnitudes[:, None]) <= 1e-9 * magnitudes[:, None]).sum(axis=1) > 1
        direction = np.sign(total - rounded.sum())
        errors = direction * (terms - rounded)
        rounded[np.argmax(errors + ((errors > 0) & ~is_repeated))] += direction
    return list(map(int, rounded.tolist())), total


def round_addends(addends: Array, number_format: FixedFormat) -> Array:
    """Round each row of `addends` (time, term) in SI, so that it adds up to its sum in `number_format`."""
    steps = addends / number_format.resolution
    rounded = np.round(steps)
    totals = np.round([break_rounding_tie(total, 0) for total in steps.sum(axis=1).tolist()])
    deficits = (totals - rounded.sum(axis=1))[:, None]
    # The terms with the largest rounding error absorb the difference.
    ranks = np.argsort(np.argsort(np.sign(deficits) * (rounded - steps), axis=1), axis=1)
    return np.asarray((rounded + np.sign(deficits) * (ranks < np.abs(deficits))) * number_format.resolution)
