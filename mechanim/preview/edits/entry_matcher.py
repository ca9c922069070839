"""Matching of a list's entries, which have no IDs, across two versions of a file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

IndexMap = dict[int, int]  # old index to new index
_MIN_SIMILARITY = 0.5


def match_entries(old_entries: Sequence[Any], new_entries: Sequence[Any]) -> IndexMap:
    """Return a map from indices in `old_entries` to indices in `new_entries`.

    Equal entries are matched first, then modified entries at any index, then entries rewritten in place.
    """
    old_leaves, new_leaves = (
        [frozenset(_iterate_leaves(entry)) for entry in entries] for entries in (old_entries, new_entries)
    )
    # Matching blocks come first, so that duplicates are paired by their context.
    blocks = SequenceMatcher(None, old_leaves, new_leaves, autojunk=False).get_matching_blocks()
    index_map = {old + offset: new + offset for old, new, size in blocks for offset in range(size)}
    # A value that many entries share, such as system = "mechanism", gets a low weight.
    frequencies = Counter(leaf for leaves in set(old_leaves) for leaf in leaves)

    def score_values(old: int, new: int) -> float:
        if old_leaves[old] == new_leaves[new]:
            return 2
        weights = {leaf: 1 / frequencies[leaf] for leaf in old_leaves[old]}
        return sum(weights.get(leaf, 0) for leaf in new_leaves[new]) / (sum(weights.values()) or 1)

    def score_rewrite(old: int, new: int) -> float:
        old_neighbors = _find_neighbors(old, anchors)
        new_neighbors = _find_neighbors(new, {value: value for value in anchors.values()})
        if old_neighbors[0] != new_neighbors[0] and old_neighbors[1] != new_neighbors[1]:
            return 0
        return _compute_word_similarity(old_entries[old], new_entries[new])

    for score in (score_values, score_rewrite):
        anchors = dict(index_map)
        candidates = sorted(
            (-score(old, new), abs(old - new), old, new)
            for old in {*range(len(old_entries))} - {*anchors}
            for new in {*range(len(new_entries))} - {*anchors.values()}
        )
        for negated_score, _, old, new in candidates:
            if -negated_score >= _MIN_SIMILARITY and old not in index_map and new not in index_map.values():
                index_map[old] = new
    return index_map


class EntryTracker:
    """An exact matcher that tracks entries by object identity while `tree` is edited in place."""

    def __init__(self, tree: Any = None) -> None:
        self._snapshots: list[tuple[list[Any], list[Any]]] = []
        self._record_lists(tree)

    def match_entries(self, old_entries: Sequence[Any], new_entries: Sequence[Any]) -> IndexMap:
        """Return the index map by identity if `new_entries` is a tracked list, or else by similarity."""
        for tracked_list, snapshot in self._snapshots:
            if tracked_list is new_entries:
                new_indices = {id(entry): index for index, entry in enumerate(new_entries)}
                return {
                    old: new_indices[id(entry)]
                    for old, entry in enumerate(snapshot)
                    if id(entry) in new_indices
                }
        return match_entries(old_entries, new_entries)

    def _record_lists(self, value: Any) -> None:
        if isinstance(value, list):
            self._snapshots.append((value, list(value)))
        for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self._record_lists(child)


def _iterate_leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the (path, scalar) pairs in `value`. Paths omit list indices, which an insertion would shift."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _iterate_leaves(child, (*path, key))
    elif isinstance(value, list):
        for child in value:
            yield from _iterate_leaves(child, path)
    else:
        yield path, value


def _find_neighbors(index: int, anchors: IndexMap) -> tuple[int | None, int | None]:
    """Return the values of the nearest keys of `anchors` below and above `index`."""
    lower = max((key for key in anchors if key < index), default=-1)
    upper = min((key for key in anchors if key > index), default=-1)
    return anchors.get(lower), anchors.get(upper)


def _compute_word_similarity(first: Any, second: Any) -> float:
    """Return the Dice coefficient of the words in the keys and values of two entries."""
    first_words, second_words = (Counter(re.findall(r"\w+", repr(entry))) for entry in (first, second))
    return 2 * (first_words & second_words).total() / (first_words.total() + second_words.total() or 1)
