"""Lookup in `[vary]` and `[narration]`, where a dotted name may be one key or nested tables."""

from collections.abc import Iterator
from typing import Any

from mechanim.clip.vary.table import RANGE_KEYS


def iterate_leaves(table: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and the value of each entry of `table`. A range counts as one value."""
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict) and not value.keys() & RANGE_KEYS:
            yield from iterate_leaves(value, (*path, key))
        else:
            yield (*path, key), value
