"""The stops of a problem's sliders, and the limit on their number."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from mechanim.analysis.labels import format_raw_value
from mechanim.clip import Clip
from mechanim.clip.loader import use_file_decimal_mark
from mechanim_physics import InputError
from mechanim_physics.schema.number_parser import parse_numeral
from mechanim_physics.schema.units.conversion import parse_numeral_unit

MAX_STOP_COUNT = 500  # of a page, or of all slider slides of a deck


class Slider(NamedTuple):
    name: str
    values: Sequence[str]  # in ascending order, as a file would give them
    texts: Sequence[str]  # as the page shows them
    initial_index: int  # of the value that is nearest to the file's


@dataclass(frozen=True)
class StopGrid:
    """The combinations of the values of `sliders`. In a stop's index, the last slider changes fastest."""

    clip: Clip
    sliders: Sequence[Slider]

    @property
    def stop_count(self) -> int:
        return math.prod(len(slider.values) for slider in self.sliders)

    def list_stops(self) -> list[tuple[int, ...]]:
        """Return the index of each slider's value, for each stop."""
        return list(product(*(range(len(slider.values)) for slider in self.sliders)))

    def get_values(self, value_indices: Sequence[int]) -> dict[str, str]:
        return {
            slider.name: slider.values[index]
            for slider, index in zip(self.sliders, value_indices, strict=True)
        }

    def find_initial_index(self, stop_indices: Sequence[int]) -> int:
        """Return the one of `stop_indices` that is nearest to the file's values."""
        offsets = np.array(self.list_stops())[list(stop_indices)] - [
            slider.initial_index for slider in self.sliders
        ]
        return stop_indices[int((offsets**2).sum(axis=1).argmin())]


def count_stops(clip: Clip) -> int:
    return math.prod(len(value_range.values) for value_range in clip.ranges.values())


def format_value_counts(counts: Mapping[str, int]) -> str:
    return " × ".join(f"{count:,} of {name}" for name, count in counts.items())


def share_stop_limit(clips: Mapping[str, Clip]) -> dict[str, int]:
    """Divide MAX_STOP_COUNT evenly among `clips`. What one does not need goes to the others."""
    limits, remaining_count = {}, MAX_STOP_COUNT
    for index, name in enumerate(sorted(clips, key=lambda name: count_stops(clips[name]))):
        limits[name] = min(count_stops(clips[name]), remaining_count // (len(clips) - index))
        remaining_count -= limits[name]
    return limits


def build_stop_grid(clip: Clip, max_stop_count: int) -> StopGrid:
    """Return the sliders of `clip`. The longest ones are subsampled until `max_stop_count` suffices."""
    counts = {name: min(len(item.values), max(max_stop_count, 2)) for name, item in clip.ranges.items()}
    while math.prod(counts.values()) > max_stop_count:
        name = max(counts, key=counts.__getitem__)
        if counts[name] > 2:
            counts[name] -= 1
        else:  # the last range gets no slider, and keeps the file's value
            counts.popitem()
    with use_file_decimal_mark(clip.tree):
        return StopGrid(clip, [_build_slider(clip, name, count) for name, count in counts.items()])


def _build_slider(clip: Clip, name: str, count: int) -> Slider:
    """Return a slider with `count` values of the range `name`: its ends, the file's value, and even steps."""
    path, values = clip.ranges[name]
    entry = None if path[0] == "given" else clip.problem.symbol_table.entries[name]
    raw_value = entry.raw_value if entry else clip.problem.given[name]
    unit = entry.unit if entry else parse_numeral(values[0]).unit

    def measure_value(text: object) -> float:
        numeral = parse_numeral(str(text))
        return numeral.value * parse_numeral_unit(numeral, unit).scale_factor

    if isinstance(values, tuple):  # a stepped range is sorted, and may be too long to iterate over
        values = sorted(values, key=measure_value)
    try:
        file_value = measure_value(raw_value)
    except InputError:  # an omitted key, or a word such as "top"
        file_value = entry.value if entry and isinstance(entry.value, float) else measure_value(values[0])
    above = min(bisect_left(values, file_value, key=measure_value), len(values) - 1)
    nearest = min(above, max(above - 1, 0), key=lambda index: abs(measure_value(values[index]) - file_value))
    indices = np.linspace(0, len(values) - 1, count).round().astype(int).tolist()
    initial_index = int(np.abs(np.subtract(indices, nearest)).argmin())
    if count > 2 and 0 < nearest < len(values) - 1:
        initial_index = min(max(initial_index, 1), count - 2)
        indices[initial_index] = nearest
    selected = [values[index] for index in indices]
    return Slider(name, selected, [format_raw_value(clip, value, unit) for value in selected], initial_index)
