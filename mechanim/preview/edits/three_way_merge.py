"""A three-way merge of the page's edits (`mine`) with a file that another program has saved (`theirs`)."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any, NamedTuple

from mechanim.clip.toml_reader import Tree
from mechanim.preview.edits.entry_matcher import EntryTracker, match_entries
from mechanim.preview.edits.operations import Edit
from mechanim_physics.schema.key_paths import KeyPath

_RENAMEABLE_TABLES = ("physics", "given", "moments", "find")
MergeEdits = Iterator[tuple[Edit, bool]]  # each edit, and whether it is a conflict


class MergeResult(NamedTuple):
    accepted_edits: list[Edit]  # to apply to `theirs`
    conflicts: list[Edit]  # overridden by `theirs`; applicable after `accepted_edits`


def merge_trees(base: Tree, mine: Tree, theirs: Tree, tracker: EntryTracker | None = None) -> MergeResult:
    """Return the edits that apply the changes from `base` to `mine` onto `theirs`.

    `tracker` must have been created on `mine` while `mine` equaled `base`.
    """
    result = MergeResult([], [])
    for edit, is_conflict in _TreeMerger(tracker or EntryTracker()).merge_values(base, mine, theirs, [], []):
        (result.conflicts if is_conflict else result.accepted_edits).append(
            edit._replace(should_cascade=False)
        )
    return result


class _TreeMerger:
    """A recursive merger. `path` is valid in `theirs`, and `merged_path` after the accepted edits."""

    def __init__(self, tracker: EntryTracker) -> None:
        self._tracker = tracker

    def merge_values(
        self,
        base: Any,
        mine: Any,
        theirs: Any,
        path: KeyPath,
        merged_path: KeyPath,
        is_inheriting: bool = False,
    ) -> MergeEdits:
        """Yield the edits for the value at `path`. `is_inheriting` is true inside an entry with `use`."""
        if mine in (base, theirs):
            return
        versions = [_to_list(base), _to_list(mine), _to_list(theirs)]
        # With `use`, a new list is a modified copy of the inherited one, so a union would duplicate entries.
        has_common_base = base is not None or (theirs is not None and not is_inheriting)
        if isinstance(mine, dict) and isinstance(theirs, dict) and isinstance(base, dict | None):
            is_inheriting = is_inheriting or "use" in mine
            yield from self._merge_tables(base or {}, mine, theirs, path, merged_path, is_inheriting)
        elif (
            has_common_base
            and mine is not None
            and any(isinstance(value, list) for value in (base, mine, theirs))
            and all(isinstance(entry, dict) for entries in versions for entry in entries)
            and (path[-1] != "choices" or theirs == base)  # `correct` refers to their indices
        ):
            yield from self._merge_lists(versions[0], versions[1], versions[2], path, merged_path)
        else:
            yield Edit(path if theirs == base else merged_path, mine), theirs != base

    def _merge_tables(
        self, base: Tree, mine: Tree, theirs: Tree, path: KeyPath, merged_path: KeyPath, is_inheriting: bool
    ) -> MergeEdits:
        renames = _detect_renames(base, mine, theirs) if path and path[-1] in _RENAMEABLE_TABLES else {}
        for old_key in base | mine:
            if old_key in renames.values():
                continue
            key = renames.get(old_key, old_key)
            if key != old_key:
                yield Edit([*path, old_key], key, "rename"), False
            yield from self.merge_values(
                base.get(old_key),
                mine.get(key),
                theirs.get(old_key),
                [*path, key],
                [*merged_path, key],
                is_inheriting,
            )

    def _merge_lists(
        self, base: list[Any], mine: list[Any], theirs: list[Any], path: KeyPath, merged_path: KeyPath
    ) -> MergeEdits:
        """Yield the edits for a table list. An entry's ID is its index in `base`, or higher if inserted."""
        my_map = {new: old for old, new in self._tracker.match_entries(base, mine).items()}
        their_map = {new: old for old, new in match_entries(base, theirs).items()}
        their_entries = {their_map.get(index, len(base) + index): entry for index, entry in enumerate(theirs)}
        my_entries: dict[int, Any] = {}
        for index, entry in enumerate(mine):
            same_insertions = (
                entry_id
                for entry_id, other in their_entries.items()
                if entry_id >= len(base) and entry_id not in my_entries and other == entry
            )
            my_entries[my_map.get(index, next(same_insertions, len(base) + len(theirs) + index))] = entry

        base_ids = range(len(base))
        my_order, their_order = list(my_entries), list(their_entries)
        removed = {item_id for item_id in base_ids if item_id not in my_entries}
        removable = {item_id for item_id in removed if their_entries.get(item_id) == base[item_id]}
        inserted = {item_id for item_id in my_order if item_id >= len(base) and item_id not in their_entries}
        restorable = {
            item_id
            for item_id in my_map.values()
            if item_id not in their_entries and my_entries[item_id] != base[item_id]
        }
        shared = {*my_map.values()} & {*their_map.values()}
        moved = _find_moved_ids([item_id for item_id in my_order if item_id in shared])

        remaining = [item_id for item_id in their_order if item_id not in removable]
        merged_order = _insert_ids(remaining, inserted | moved, my_order)
        inversions = _find_inversions(my_order, shared) | _find_inversions(their_order, shared)
        has_order_conflict = inversions != _find_inversions(merged_order, shared)
        if has_order_conflict:
            merged_order = _insert_ids(remaining, inserted, my_order)
        preferred_order = _insert_ids(
            [item_id for item_id in merged_order if item_id not in removed],
            restorable | (shared | inserted if has_order_conflict else set()),
            my_order,
        )

        for entry_id in sorted(shared):
            yield from self.merge_values(
                base[entry_id],
                my_entries[entry_id],
                their_entries[entry_id],
                [*path, their_order.index(entry_id)],
                [*merged_path, merged_order.index(entry_id)],
            )
        for edit in _diff_orders(their_order, merged_order, my_entries, path):
            yield edit, False
        for edit in _diff_orders(merged_order, preferred_order, my_entries, merged_path):
            yield edit, True


def _to_list(value: Any) -> list[Any]:
    """Return `value` as a list: empty for None, and with one item for a single table."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _detect_renames(base: Tree, mine: Tree, theirs: Tree) -> dict[str, str]:
    """Return a map of old to new keys in `mine`. Unlike a removal and insertion, a rename keeps comments."""
    added = [key for key in mine if key not in base and key not in theirs]
    removed = [key for key in base if key not in mine and key in theirs]
    renames = {}
    for old_key in removed:
        for new_key in added:
            has_same_index = list(base).index(old_key) == list(mine).index(new_key)
            is_unmodified = theirs[old_key] == base[old_key]
            if base[old_key] == mine[new_key] or (has_same_index and is_unmodified):
                renames[old_key] = new_key
                added.remove(new_key)
                break
    return renames


def _find_moved_ids(order: list[int]) -> set[int]:
    blocks = SequenceMatcher(None, order, sorted(order), autojunk=False).get_matching_blocks()
    return {*order} - {entry_id for start, _, size in blocks for entry_id in order[start : start + size]}


def _find_inversions(order: list[int], ids: set[int]) -> set[tuple[int, int]]:
    """Return the pairs of `ids` whose order in `order` differs from that in the base."""
    pairs = combinations([entry_id for entry_id in order if entry_id in ids], 2)
    return {(first, second) for first, second in pairs if first > second}


def _insert_ids(order: list[int], ids: set[int], my_order: list[int]) -> list[int]:
    """Return `order` with each of `ids` placed after its nearest predecessor in `my_order`."""
    result = [other_id for other_id in order if other_id not in ids]
    index = 0
    for entry_id in my_order:
        if entry_id in ids:
            result.insert(index, entry_id)
        if entry_id in result:
            index = result.index(entry_id) + 1
    return result


def _diff_orders(
    source: list[int], target: list[int], entries: dict[int, Any], path: KeyPath
) -> Iterator[Edit]:
    """Yield the edits that turn the ID order `source` into `target`. Moves keep an entry's comments."""
    order = list(source)
    # Removals come last: a list that is emptied would lose its [[header]] form.
    for index, entry_id in enumerate(_insert_ids(target, {*source} - {*target}, source)):
        if entry_id not in order:
            yield Edit([*path, index], entries[entry_id], "insert")
        else:
            if order.index(entry_id) != index:
                yield Edit([*path, order.index(entry_id)], index, "move")
            order.remove(entry_id)
        order.insert(index, entry_id)
    for index in reversed(range(len(order))):
        if order[index] not in target:
            yield Edit([*path, index], None)
