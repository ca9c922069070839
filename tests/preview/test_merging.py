"""The three-way merge of the preview's edits with a file that has changed on disk."""

import random
from copy import deepcopy
from itertools import combinations, count
from pathlib import Path

import pytest
import tomlkit

from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.edits.apply_edits import apply_edits, build_edited_text, build_edited_tree
from mechanim.preview.edits.entry_matcher import EntryTracker
from mechanim.preview.edits.operations import Edit, apply_edit, get_value_at
from mechanim.preview.edits.three_way_merge import merge_trees

LIST_PATHS = [["clips"], ["solution"], ["playback", "pauses"], ["clips", 0, "solution"]]


def nest_list(path, entries):
    tree = {}
    apply_edit(tree, Edit(path, entries))
    return tree


def merge_lists(base, mine, theirs, path=("clips",)):
    """Return the merged list after the accepted edits, and after the conflicting edits too."""
    trees = [nest_list(path, entries) for entries in (base, mine, theirs)]
    accepted_edits, conflicts = merge_trees(*trees)
    text = tomlkit.dumps(trees[2])
    return [
        get_value_at(build_edited_tree(text, edits), path)
        for edits in (accepted_edits, accepted_edits + conflicts)
    ]


def parse_entries(titles):
    """Return one entry for each letter in `titles`. An uppercase letter marks a modified entry."""
    return [{"title": title.lower()} | ({"notes": "new"} if title.isupper() else {}) for title in titles]


@pytest.mark.parametrize("path", LIST_PATHS)
@pytest.mark.parametrize(
    ("mine", "theirs", "expected", "expected_with_mine"),
    [
        ("acbde", "abcdE", "acbdE", None),
        ("acbde", "aBCde", "aCBde", None),
        ("eabcd", "abcdE", "Eabcd", None),
        ("aBcde", "acdeb", "acdeB", None),
        ("bacde", "abced", "baced", None),
        ("axbcde", "abcdE", "axbcdE", None),
        ("xabcde", "abycde", "xabycde", None),
        ("abxcde", "acde", "axcde", None),
        ("abxcde", "abxcdE", "abxcdE", None),
        ("abcdea", "abCde", "abCdea", None),
        ("acde", "acdeb", "acde", None),
        ("aBcde", "acde", "acde", "aBcde"),
        ("acde", "aBcde", "aBcde", "acde"),
        ("bacde", "acbde", "acbde", "bacde"),
    ],
)
def test_merge_preserves_entry_order(path, mine, theirs, expected, expected_with_mine):
    results = merge_lists(*map(parse_entries, ("abcde", mine, theirs)), path)
    assert results == [parse_entries(expected), parse_entries(expected_with_mine or expected)]


def mutate_randomly(entries, generator, side):
    """Return a randomly edited copy of `entries`. Only the key `side` is set, so entries never conflict."""
    entries, serial_numbers = deepcopy(entries), count()
    for _ in range(generator.randint(1, 4)):
        index, target = generator.randrange(len(entries)), generator.randrange(len(entries))
        match generator.choice(["move", "move", "insert", "remove", "modify"]):
            case "move":
                entries.insert(target, entries.pop(index))
            case "insert":
                name = f"{side}{next(serial_numbers)}"
                entries.insert(target, {"id": name, "text": f"{name} " * 9, "system": "cannon"})
            case "remove":
                del entries[index]
            case "modify":
                entries[index][side] = 1
    return entries


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_never_lose_or_duplicate_an_entry(seed):
    generator = random.Random(seed)
    for _ in range(60):
        before = [{"id": f"base{n}", "text": f"text{n}", "system": "cannon"} for n in range(7)]
        mine, theirs = (mutate_randomly(before, generator, side) for side in ("mine", "theirs"))
        results = merge_lists(before, mine, theirs, generator.choice(LIST_PATHS))
        base, my_entries, their_entries = (
            {entry["id"]: entry for entry in entries} for entries in (before, mine, theirs)
        )
        for result, winner, loser in zip(
            results, (their_entries, my_entries), (my_entries, their_entries), strict=True
        ):
            expected = {
                name: loser.get(name, {}) | winner.get(name, {})
                for name in winner | loser
                if name not in base or (name in winner and (name in loser or winner[name] != base[name]))
            }
            assert {entry["id"]: entry for entry in result} == expected and len(result) == len(expected)
            shared = [name for name in base if name in winner and name in loser]
            for pair in combinations(shared, 2):
                if sorted(pair, key=list(winner).index) != list(pair):
                    assert sorted(pair, key=[entry["id"] for entry in result].index) != list(pair)


def merge_texts(before, edits, theirs):
    tracker = EntryTracker(mine := parse_tree(before))
    apply_edits(mine, edits, Path())
    accepted_edits, conflicts = merge_trees(parse_tree(before), mine, parse_tree(theirs), tracker)
    return build_edited_text(theirs, accepted_edits), conflicts


def test_a_moved_and_rewritten_entry_keeps_its_comment_and_external_change():
    before = 'title = "T"\n' + "".join(f'\n# On {name}\n[[clips]]\ntitle = "{name}"\n' for name in "abc")
    edits = [(["clips", 2, "title"], "z"), (["clips", 2], 0, "move")]
    theirs = before + 'notes = "new"\n'
    assert merge_texts(before, edits, theirs) == (build_edited_text(theirs, edits), [])


def test_a_renamed_part_keeps_its_position_and_comment():
    before = 'system = "mechanism"\n[physics]\na = { part = "block" }  # left\nb = { part = "block" }\n'
    theirs = before.replace('"block" }  #', '"block", mass = 2 }  #')
    assert merge_texts(before, [(["physics", "a"], "c", "rename")], theirs) == (
        theirs.replace("\na =", "\nc ="),
        [],
    )


def test_two_overrides_of_an_inherited_list_conflict():
    before = '[[clips]]\nuse = "compare_air"\n'
    theirs = build_edited_text(before, [(["clips", 0, "compare", 0, "label"], "Moon")])
    text, conflicts = merge_texts(before, [(["clips", 0, "compare", 1, "label"], "Earth")], theirs)
    assert text == theirs and [edit.path for edit in conflicts] == [["clips", 0, "compare"]]
