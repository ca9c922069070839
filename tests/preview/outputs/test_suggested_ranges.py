"""The ranges that the preview's Versions section suggests."""

from pathlib import Path

import pytest

from mechanim.clip.examples import find_example
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.edits.apply_edits import build_edited_text
from mechanim.preview.fields import iterate_nodes
from mechanim.preview.form import build_clip_form
from mechanim.preview.outputs.range_nodes import suggest_range

CLIP = """system = "mechanism"
problem = "A crate of 12.0 kg is on a ramp of {theta}, with a friction of 0.3."
given = { theta = "30°", g = "9.8 m/s^2" }
physics.gravity = "= g"
physics.ramp = { part = "incline", angle = "= theta" }
physics.crate = { part = "block", mass = 12, on = "ramp", friction = 0.3 }
"""


def build_nodes(text):
    return {node["key"]: node for node in iterate_nodes(build_clip_form(parse_tree(text), None))}


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("12 kg", ("9.5 kg", "14.5 kg", "0.5 kg")),
        ("1200 N", ("950 N", "1450 N", "50 N")),
        ("85°", ("74°", "88°", "2°")),
        ("0.90", ("0.65", "0.95", "0.05")),
        ("-4.0 m/s", ("-5.0 m/s", "-3.0 m/s", "0.2 m/s")),
        ("6.0e24 kg", ("5.0e24 kg", "7.0e24 kg", "0.2e24 kg")),
        *((raw_value, None) for raw_value in (0, 1, "90°", "?", "= 2 * m", None, "top")),
    ],
)
def test_a_suggestion_has_round_values_around_the_number(raw_value, expected):
    suggestion = suggest_range(raw_value)
    assert (suggestion and tuple(suggestion.values())) == expected


@pytest.mark.parametrize("name", ["bouncing_balls_gas", "bullets_classroom", "puck_stick_elastic"])
def test_suggestions_respect_the_limits_of_each_field(name):
    text = (path := find_example(name)).read_text("utf-8")
    edits = [
        (node["path"], node["suggestion"]) for node in build_nodes(text).values() if node.get("suggestion")
    ]
    assert len(build_clip(parse_tree(build_edited_text(text, edits)), path).ranges) == len(edits) > 0


def test_one_click_varies_the_stated_numbers_and_makes_the_wording_follow():
    text = build_edited_text(CLIP, build_nodes(CLIP)["vary_suggestions"]["suggestedEdits"])
    tree = parse_tree(text)
    assert (
        tree["problem"]
        == "A crate of {crate.mass} is on a ramp of {theta}, with a friction of {crate.friction}."
    )
    assert set(build_clip(tree, Path("a.toml")).ranges) == {"theta", "crate.mass", "crate.friction"}
    assert not build_nodes(text)["vary_suggestions"]["suggestedEdits"]


@pytest.mark.parametrize("key", ['"crate.mass"', "crate.mass", "physics.crate.mass"])
def test_an_existing_range_is_edited_under_its_own_spelling(key):
    text = f"{CLIP}[vary]\n{key} = [1, 2]\n"
    (node,) = (node for node in build_nodes(text).values() if node.get("variedName") == "crate.mass")
    tree = parse_tree(build_edited_text(text, [(node["path"], [3])]))
    assert node["rawValue"] == [1, 2]
    assert list(build_clip(tree, Path("a.toml")).ranges["crate.mass"].values) == ["3"]
