"""Preservation of comments when the preview saves a file."""

import random
import re

import pytest

from mechanim.clip.examples import list_example_clips
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.edits.apply_edits import build_edited_text, build_edited_tree, wrap_in_lecture

# The list's path, the text before its entries, an entry's template, and the text after its entries.
LAYOUTS = {
    "lecture": (
        ["clips"],
        '# Week 3\ntitle = "T"\n',
        "\n# above {0}\n[[clips]]  # beside {0}\nid = {0}\n"
        '\n# inner {0}\n[clips.physics]\nv = """\n[x]\n"""\n',
        "\n# Colors\n[style]\n",
    ),
    "no blank lines": (["solution"], "x = 1\n", "# above {0}\n[[Solution]]\nid = {0}\n# v = {0}\n", ""),
    "top of file": (["clips"], "#:schema s\n", "# above {0}\n[[clips]]\nid = {0}\n", ""),
    "nested": (
        ["clips", 1, "playback", "pauses"],
        "[[clips]]\n[[clips.playback.pauses]]\nat = 0\n[[clips]]\n",
        "\n# above {0}\n[[clips.playback.pauses]]\nid = {0}  # beside {0}\n",
        "\n# Last\n[[clips]]\nx = 1\n",
    ),
    "array": (
        ["physics", "balls"],
        "[physics]\nballs = [  # All\n",
        '  # above {0}\n  {{ id = {0}, name = "#,]" }},  # beside {0}\n',
        "  # End\n]\n",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_comments_stay_attached_under_random_moves_removals_and_insertions(layout):
    path, head, template, tail = LAYOUTS[layout]
    generator = random.Random(layout)
    for _ in range(12):
        ids, edits = list(range(5)), []
        for new_id in range(10, 13):
            index, target = generator.randrange(len(ids)), generator.randrange(len(ids))
            match generator.choice(["move", "remove", "insert", "append"]):
                case "move":
                    ids.insert(target, ids.pop(index))
                    edits.append(([*path, index], target, "move"))
                case "remove":
                    del ids[index]
                    edits.append(([*path, index], None))
                case "insert":
                    ids.insert(index, new_id)
                    edits.append(([*path, index], {"id": new_id}, "insert"))
                case "append":
                    edits.append(([*path, len(ids)], {"id": new_id}))
                    ids.append(new_id)
        text = head + "".join(map(template.format, range(5))) + tail
        saved = build_edited_text(text, edits)
        expected = head + "".join(template.format(n) if n < 10 else f"id = {n}\n" for n in ids) + tail
        markers = re.compile(r'(?<!")#.*|id = \d+')
        assert markers.findall(saved) == markers.findall(expected)
        assert parse_tree(saved) == build_edited_tree(text, edits)


@pytest.mark.parametrize(
    ("before", "edit", "expected"),
    [
        (
            "x = 1\n\n# A\n[[c]]\na = 1\n\n# Part 2\n\n# B\n[[c]]\nb = 1\n\n[[c]]\nd = 1\n",
            (["c", 1], None),
            "x = 1\n\n# A\n[[c]]\na = 1\n\n# Part 2\n\n[[c]]\nd = 1\n",
        ),
        (
            "# File\n[[c]]\na = 1\n\n[[c]]\nb = 1\n",
            (["c", 1], 0, "move"),
            "# File\n[[c]]\nb = 1\n\n[[c]]\na = 1\n",
        ),
        (
            "[[c]]\na = 1\n\n# B\n[[c]]\nb = 1\n",
            (["c", 0, "z"], 2),
            "[[c]]\na = 1\nz = 2\n\n# B\n[[c]]\nb = 1\n",
        ),
        ("x = 1\n\n# P\n[p]\na = 1\n", (["y"], 2), "x = 1\ny = 2\n\n# P\n[p]\na = 1\n"),
        ("[p]\n# A\na = { m = 1 }\n# B\nb = 2\n", (["p", "a"], None), "[p]\n# B\nb = 2\n"),
        ("[p]\n# A\na = 1\nb = 2\n", (["p", "a"], None), "[p]\n# A\n# a = 1\nb = 2\n"),
        ("x = 1\n\n# A\n[p.a]\nm = 1\n\n# B\n[p.b]\n", (["p", "a"], None), "x = 1\n\n# B\n[p.b]\n"),
        ("[p]\na = 1  # A\n", (["p", 1], {"a": 2}), "[[p]]\na = 1  # A\n\n[[p]]\na = 2\n"),
        (
            'c = [\n  "a",  # A\n  "b"  # B\n]\n',
            (["c"], ["b", "new", "a"]),
            'c = [\n  "b",  # B\n  "new",\n  "a",  # A\n]\n',
        ),
        (
            "c = [{ a = 1 },  # A\n     { b = 1 }]\n",
            (["c", 1], 0, "move"),
            "c = [\n     { b = 1 },\n     { a = 1 },  # A\n]\n",
        ),
    ],
)
def test_an_edit_leaves_other_comments_at_their_keys(before, edit, expected):
    assert build_edited_text(before, [edit]) == expected


def test_wrap_in_lecture_preserves_every_line():
    for path in list_example_clips().values():
        text = path.read_text("utf-8")
        lecture = wrap_in_lecture(f"#:schema clip.json\n{text}")
        assert parse_tree(lecture)["clips"] == [parse_tree(text)]
        assert lecture.replace("[clips.", "[") == f'title = "My lecture"\n\n[[clips]]\n{text}'
