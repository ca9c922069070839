"""The catalog's items, and the connections between parts that are added in any order."""

import math
from copy import deepcopy
from itertools import permutations
from pathlib import Path

import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.building.catalog import add_catalog_item, build_catalog
from mechanim.preview.building.clip_form import build_labeled_form
from mechanim.preview.building.invitations import build_invitation
from mechanim.preview.building.part_set import PartSet
from mechanim.preview.document import EMPTY_CLIP
from mechanim.preview.edits.apply_edits import apply_edits, build_edited_text
from mechanim.preview.fields import iterate_nodes

CATALOG = build_catalog(PartSet.from_tree(parse_tree(EMPTY_CLIP)).kinds)
G = 9.81
COS_30 = math.sqrt(3) / 2


class Session:
    def __init__(self, *item_ids, text=EMPTY_CLIP):
        self.tree, self.inferred_values, self.edits = parse_tree(text), {}, []
        self.add_items(*item_ids)

    def add_items(self, *item_ids):
        for item_id in item_ids:
            edits, self.inferred_values, _ = add_catalog_item(self.tree, item_id, self.inferred_values)
            apply_edits(self.tree, edits, Path())
            self.edits += edits
        return self.tree["physics"]

    def choose_value(self, name, key, value):
        apply_edits(self.tree, [(["physics", name, key], value)], Path())
        self.inferred_values.pop((name, key), None)


def solve_formula(tree, formula):
    clip = build_clip(deepcopy(tree) | {"find": {"answer": formula}}, Path("clip.toml"))
    return solve_variants(clip)[0].solution.evaluator.evaluate_scalar(clip.problem.finds["answer"].expression)


@pytest.mark.parametrize(
    ("item_ids", "formula", "expected"),
    [
        ("crate ramp push", "initial.crate.acceleration", 40 / 5 - G / 2),
        ("sled ramp", "initial.sled.acceleration", G * (0.5 - 0.1 * COS_30)),
        ("disk ramp", "initial.disk.acceleration", G / 3),
        ("crate hanging_weight rope pulley", "initial.rope.tension", 2 * 5 * 2 * G / 7),
        ("crate hanging_weight rope pulley table", "initial.rope.tension", 5 * 2 * G / 7),
        ("crate hanging_weight rope pulley ramp", "initial.crate.acceleration", G * (2.5 - 2) / 7),
        ("person elevator", "initial.person.normal_force", 70 * (G + 2)),
        ("person scale elevator", "initial.scale.normal_force", 72 * (G + 2)),
        ("person ladder", "initial.ladder.wall_force", G * (12 * 0.5 + 70 * 0.6) / math.sqrt(3)),
        ("crate beam", "initial.beam.right_force", G * (20 * 1.5 + 5 * 1.9) / 3),
        ("cart spring", "period", math.tau / math.sqrt(50)),
        ("hanging_weight spring", "initial.load.acceleration", G - 50 * 0.2 / 2),
        ("hanging_weight rope", "initial.rope.tension", 2 * G),
        ("hanging_weight rope elevator", "initial.rope.tension", 2 * (G + 2)),
        ("hanging_weight rope flywheel", "initial.load.acceleration", (G * 2 - 2 / 0.4) / (2 + 10 / 2)),
        ("crate pull", "initial.crate.normal_force", 5 * G - 20),
    ],
)
def test_every_order_gives_the_closed_form(item_ids, formula, expected):
    trees = [Session(*order).tree for order in permutations(item_ids.split())]
    assert all(tree == trees[0] for tree in trees)  # equal except for the order of the parts
    for tree in (trees[0], trees[-1]):
        assert solve_formula(tree, formula) == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("item_id", [key for key, item in CATALOG.items() if not key.startswith("plain_")])
def test_each_named_item_solves_after_following_its_invitations(item_id):
    session = Session(item_id)
    for _ in range(3):
        if invitation := build_invitation(session.tree):
            session.add_items(invitation["items"][0]["id"])
    assert parse_tree(build_edited_text(EMPTY_CLIP, session.edits)) == session.tree
    assert solve_formula(session.tree, "initial.time") == 0


def test_each_plain_part_has_its_required_numbers():
    for item_id in (key for key in CATALOG if key.startswith("plain_")):
        part_set = PartSet.from_tree(Session(item_id).tree)
        ((name, part),) = part_set.parts.items()
        required = {key for key, field in part_set.kinds[name].get_fields().items() if field.is_required()}
        assert required <= {*part, *part_set.get_references(name)}, name


def test_a_chosen_connection_is_kept():
    session = Session("crate", "cart", "push")
    session.choose_value("crate", "on", "floor")
    session.choose_value("push", "on", "cart")
    physics = session.add_items("ramp")
    assert [physics[name]["on"] for name in ("crate", "cart", "push")] == ["floor", "ramp", "cart"]


def test_the_parts_of_an_opened_file_are_kept():
    physics = Session("ramp", "crate", text=EMPTY_CLIP + 'a = { part = "block", on = "floor" }').add_items()
    assert (physics["a"], physics["crate"]["on"]) == ({"part": "block", "on": "floor"}, "ramp")


def test_seesaw_distances_are_measured_from_the_pivot():
    tree = Session("seesaw").tree
    tree["given"]["d2"] = "?"
    tree["physics"]["so_that"] = ["initial.seesaw.angular_acceleration = 0"]
    (variant,) = solve_variants(build_clip(tree, Path("clip.toml")))
    anchors = {anchor.key: anchor for anchor, _ in select_marks(variant)}
    spans = {anchors[key].formula: anchors[key].end - anchors[key].start for key in ("girl.at", "boy.at")}
    assert spans == pytest.approx({"d1": -1.5, "d2": 30 * 1.5 / 45})


def test_a_repeated_seesaw_has_its_own_givens():
    tree = Session("seesaw", "seesaw").tree
    assert list(tree["given"]) == ["d1", "d2", "d3", "d4"]
    assert tree["physics"]["boy_2"]["at"] == "= seesaw_2.length / 2 + d4"


@pytest.mark.parametrize(
    ("item_ids", "name", "expected"),
    [
        ("seesaw", "girl", "From rod's left end"),
        ("beam", "right", "From rod's left end"),
        ("ladder person", "person", "From rod's first end"),
        ("ramp crate", "crate", "Where along it"),
    ],
)
def test_a_position_on_a_rod_is_labeled_with_its_origin(item_ids, name, expected):
    nodes = iterate_nodes(build_labeled_form(Session(*item_ids.split()).tree, None))
    assert {node["key"]: node["label"] for node in nodes}[f"physics.{name}.at"] == expected


def test_a_repeated_item_refers_to_its_own_parts():
    physics = Session("pendulum", "pendulum", "satellite", "satellite").add_items()
    assert physics["string_2"]["ends"] == ["ceiling", "bob_2"]
    assert physics["satellite_2"]["orbits"] == "earth" and "earth_2" not in physics


@pytest.mark.parametrize(
    ("item_ids", "heading"),
    [
        ("", "What is your problem about?"),
        ("ramp push", "Now add something that moves"),
        ("crate pulley", "Now add a rope"),
        ("crate pulley rope", "Now add a second body"),
        ("crate plain_support", "Now add one of these"),
        ("crate", None),
    ],
)
def test_an_incomplete_set_up_gets_an_invitation(item_ids, heading):
    assert (build_invitation(Session(*item_ids.split()).tree) or {}).get("heading") == heading
