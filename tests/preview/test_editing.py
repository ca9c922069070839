"""The preview's form nodes, saving of edits, and JSON Schemas."""

import base64
import json
import random
import re
from pathlib import Path

import jsonschema
import pytest
import tomlkit

from helpers import decode_frames, run_cli
from mechanim.clip import load_clip
from mechanim.clip.examples import list_example_clips, list_example_lectures
from mechanim.clip.toml_reader import parse_tree, read_tree
from mechanim.preview.document import Document
from mechanim.preview.edits.apply_edits import build_edited_text, build_edited_tree
from mechanim.preview.edits.three_way_merge import merge_trees
from mechanim.preview.fields import iterate_nodes
from mechanim.preview.form import build_clip_form
from mechanim_physics import InputError


def extract_comments(text):
    return re.findall(r"(?m)(?:^|\s)(# .*)$", text)


@pytest.mark.parametrize("name", list_example_clips())
@pytest.mark.slow
def test_random_edits_preserve_all_comments_in_order(name):
    text, generator = list_example_clips()[name].read_text("utf-8"), random.Random(name)
    nodes = list(iterate_nodes(build_clip_form(parse_tree(text), load_clip(list_example_clips()[name]))))
    fields = [node for node in nodes if "rawValue" in node]
    for _ in range(2):
        edits = [
            ([*node["path"], node["itemCount"]], node["initialValue"])
            for node in nodes
            if node["kind"] == "list" and generator.random() < 0.5
        ]
        edits += [
            (node["path"], generator.choice([1.5, '$\\a$ "q"\n#', [1, "2 m"]]))
            for node in generator.sample(fields, 6)
        ]
        saved_text = build_edited_text(text, edits)
        assert parse_tree(saved_text) == build_edited_tree(text, edits) and extract_comments(
            saved_text
        ) == extract_comments(text)
    for node in nodes:
        if node.get("rawValue") is not None or isinstance(node["path"][-1], int):
            assert parse_tree(build_edited_text(text, [(node["path"], None)])) != parse_tree(text)


@pytest.mark.parametrize(
    ("text", "edits", "expected"),
    [
        (
            "[Physics]\nSpeed = 3  # m/s\nangle = 5",
            [(["physics", "speed"], 4)],
            "[Physics]\nSpeed = 4  # m/s\nangle = 5\n",
        ),
        (
            "[Physics]\na = 1\n[physics.Air]\nrate = 1\n",
            [(["physics", "air", "rate"], 2)],
            "[Physics]\na = 1\n[physics.Air]\nrate = 2\n",
        ),
        (
            "[physics]\nbox = false\na = 1\n",
            [(["physics", "box", "width"], 2)],
            "[physics]\nbox = {width = 2}\na = 1\n",
        ),
        ("physics.a = 1\nx = 2\n", [(["physics", "b"], 2)], "physics.a = 1\nphysics.b = 2\nx = 2\n"),
        ("[p]\nq = {at = 1}\n", [(["p", "q", 1], {"at": 2})], "[p]\nq = [{at = 1}, {at = 2}]\n"),
        ("[p]\na = 1\n[[p.q]]\nat = 1\n", [(["p", "q", 0], None)], "[p]\na = 1\nq = []\n"),
        (
            "[p]\n[[p.q]]\nat = 1\n\n# Colors\n[s]\n",
            [(["p", "q", 0], None)],
            "[p]\nq = []\n\n# Colors\n[s]\n",
        ),
        ("[[p.q]]\nat = 1\n", [(["p", "q", 1], {"at": 2}), (["p", "q", 0], None)], "[[p.q]]\nat = 2\n"),
    ],
)
def test_an_edit_changes_only_its_key(text, edits, expected):
    assert build_edited_text(text, edits).strip() == expected.strip()


def test_a_slider_uses_the_unit_of_the_raw_value(make_clip):
    clip = make_clip("puck_stick", 'physics.puck.mass = "170 g"')
    sliders = {node["key"]: node.get("slider") for node in iterate_nodes(build_clip_form(clip.tree, clip))}
    assert sliders["physics.puck.mass"] == {
        "min": 1,
        "max": 500,
        "step": 1,
        "value": pytest.approx(170),
        "unit": "g",
    }
    assert sliders["physics.restitution"] == {"min": 0, "max": 1, "step": 0.01, "value": 0.5, "unit": ""}


def test_save_preserves_bom_crlf_and_mode_and_rejects_a_stale_revision(write_file):
    document = Document(path := write_file("\ufeff# é\r\nspeed = 1\r\n"))
    path.chmod(0o640)
    text, revision = document.read_text_and_revision()
    document.save_text(build_edited_text(text, [(["speed"], 2)]), revision)
    assert path.read_bytes() == "\ufeff# é\r\nspeed = 2\r\n".encode() and path.stat().st_mode & 0o777 == 0o640
    with pytest.raises(InputError, match="another program"):
        document.save_text("speed = 3", revision)
    assert "speed = 2" in path.read_text("utf-8") and list(Path().iterdir()) == [Path(path.name)]


def test_an_example_name_opens_an_unsaved_copy():
    document = Document(Path("atwood"))
    assert document.read_text_and_revision()[0] == list_example_clips()["atwood"].read_text("utf-8")
    assert document.path == Path("atwood.toml") and not document.path.exists()


@pytest.mark.parametrize("name", list_example_clips() | list_example_lectures())
def test_a_new_file_validates_against_its_linked_schema(name):
    run_cli("new", name, file := Path("week 3", "mine.toml"))
    link = file.read_text("utf-8").partition("\n")[0].removeprefix("#:schema ")
    schema, tree = json.loads((file.parent / link).read_text()), read_tree(file)
    assert jsonschema.Draft7Validator(schema).is_valid(tree)
    assert not jsonschema.Draft7Validator(schema).is_valid(tree | {"show": {"gird": True}})
    assert "0 to 600 s" in schema["properties"]["playback"]["properties"]["hold"]["description"]


def test_show_embeds_a_video_and_writes_no_file():
    from mechanim import show

    page = show("cannon", "l", playback={"seconds": 1, "hold": 0})._repr_html_()
    assert len(decode_frames(base64.b64decode(re.search(r"base64,([^\"]+)", page)[1]))) == 16
    assert not list(Path().iterdir())


PROBLEM = """system = "mechanism"
title = 'The crate of {m} falls {crate.height}: $\\frac{m}{2}$'
[given]
m = "2 kg"   # mass
[physics]
crate = { part = "block", mass = "= 2 * m", height = "2 m" }  # it
cord = { part = "spring", ends = ["ceiling", "crate"], stiffness = "= m * 9 m/s^2 / 1 m" }
[labels]
crate = "A crate"
[show]
free_body = ["crate"]
"""


def test_rename_updates_references_but_not_prose_or_units():
    edits = [(["physics", "crate"], "box", "rename"), (["given", "m"], "μ", "rename")]
    expected = (
        PROBLEM.replace("{m} falls {crate.", "{μ} falls {box.")
        .replace("\nm =", '\n"μ" =')
        .replace("\ncrate", "\nbox")
    )
    expected = expected.replace('"crate"', '"box"').replace("* m", "* μ").replace("= m *", "= μ *")
    saved = build_edited_text(PROBLEM, edits)
    assert parse_tree(saved) == parse_tree(expected) and extract_comments(saved) == extract_comments(PROBLEM)
    assert list(parse_tree(saved)["physics"]) == ["box", "cord"]


def test_removing_a_part_removes_its_labels_and_overlays():
    tree = build_edited_tree(PROBLEM, [(["physics", "crate"], None)])
    assert (list(tree["physics"]), tree["labels"], tree["show"]) == (["cord"], {}, {"free_body": []})


def test_removing_an_inherited_key_inlines_the_used_file():
    text = '[style]\ntheme = "light"\n[[clips]]\nuse = "atwood"\nphysics.light.mass = 1\n'
    (entry,) = parse_tree(build_edited_text(text, [(["clips", 0, "physics", "heavy", "height"], None)]))[
        "clips"
    ]
    assert "use" not in entry and entry["physics"]["light"] == {"part": "block", "mass": 1, "look": "weight"}
    assert entry["physics"]["heavy"] == {"part": "block", "mass": 3}
    assert list(entry["physics"])[:2] == ["light", "heavy"]


@pytest.mark.parametrize("seed", range(5))
def test_edits_of_different_items_merge_without_conflicts(seed):
    generator = random.Random(seed)
    for _ in range(40):
        base = [{"id": index, "a": 0} for index in range(6)]
        mine, theirs = ([dict(item) for item in base] for _ in range(2))
        changed_index, removed_index = generator.choice([(0, 2), (2, 0), (4, 2), (2, 4)])
        mine[changed_index]["a"] = 1
        del mine[removed_index]
        mine.append({"id": 9})
        theirs[generator.choice([1, 3, 5])]["a"] = 2
        theirs.insert(0, {"id": 8}) if generator.random() < 0.5 and theirs[1]["a"] == 0 else None
        accepted_edits, conflicts = merge_trees({"list": base}, {"list": mine}, {"list": theirs})
        expected = [
            {**item, "a": 1} if item["id"] == changed_index else item
            for item in theirs
            if item["id"] != removed_index
        ]
        merged = build_edited_tree(tomlkit.dumps({"list": theirs}), accepted_edits)["list"]
        assert not conflicts and merged == [*expected, {"id": 9}]
