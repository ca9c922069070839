"""The adaptation of an example to a new problem: remaining content, votes and flight quantities."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers import locate_field
from mechanim.analysis.variants import solve_variants
from mechanim.clip.examples import find_example, list_example_clips
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree, read_text
from mechanim.preview.asking.catalog import build_catalog
from mechanim.preview.asking.questions import compose_vote_text
from mechanim.preview.building.example_content import list_example_items
from mechanim.preview.edits.apply_edits import apply_edits

PATH = Path("clip.toml")


def load_example(name):
    return parse_tree(read_text(find_example(name)))


@pytest.mark.parametrize(
    ("name", "statement", "expected_keys"),
    [
        ("cannon_cliff", "", []),
        (
            "cannon_cliff",
            "A ball.",
            ["title", "labels.note", "labels.range", "labels.angle_mark", "show.barrel"],
        ),
        ("cannon_cliff", "A cannon.", ["title", "labels.note", "labels.range", "labels.angle_mark"]),
        ("table_and_weight", "A {cart.mass} block.", ["title", "labels.note", "name:physics.cart"]),
        ("table_and_weight", "A cart.", ["title", "labels.note"]),
    ],
)
def test_a_new_statement_lists_the_remaining_content(name, statement, expected_keys):
    items = list_example_items(load_example(name) | {"problem": statement}, load_example(name))
    assert [item.key for item in items] == expected_keys


@pytest.mark.slow
def test_every_example_is_valid_after_all_items_are_removed():
    for name in list_example_clips():
        tree = load_example(name) | {"problem": "Something moves."}
        items = list_example_items(tree, load_example(name))
        apply_edits(tree, [edit for item in reversed(items) for edit in item.edits], PATH)
        build_clip(tree, PATH)
        assert list_example_items(tree, load_example(name)) == [], name


@pytest.mark.parametrize(
    ("language", "expected_text"), [("en", "Find $t$, the flight time."), ("de", "Bestimmen Sie $t$, ")]
)
def test_a_vote_describes_its_quantity(language, expected_text):
    tree = {"system": "cannon", "physics": {"speed": 9, "angle": 30}, "find": {"t": "flight_time"}}
    assert compose_vote_text(build_clip(tree | {"style": {"language": language}}, PATH), "t").startswith(
        expected_text
    )


def test_a_ball_that_leaves_a_table_offers_its_time_of_flight_and_range():
    tree = parse_tree("""system = "mechanism"
    [physics]
    gravity = 10
    table = { part = "table", height = 1.25, length = 1 }
    puck = { part = "block", mass = 1, on = "table", speed = 4 }
    """)
    time, distance = build_catalog(tree, PATH)["owners"][0]["quantities"][:2]
    assert (time["label"], distance["label"]) == ("Time of flight", "Range")
    clip = build_clip(tree | {"find": {"t": time["reference"], "R": distance["reference"]}}, PATH)
    evaluator = solve_variants(clip)[0].solution.evaluator
    assert [evaluator.evaluate_scalar(clip.problem.finds[name].expression) for name in "tR"] == pytest.approx(
        [0.5, 2], rel=1e-4
    )


@pytest.mark.slow
def test_an_example_is_found_and_adapted_in_the_page(start_preview, page, write_file):
    page.goto(start_preview(write_file('system = "mechanism"\n[physics]\n', "new.toml").name))
    page.click("#open-gallery")
    page.fill("#search", "thrown from a roof")
    expect(page.locator("#gallery-grid button").first).to_have_attribute("value", "cannon_cliff")
    page.click("#gallery [value=cannon_cliff]")
    expect(locate_field(page, "labels.note")).to_have_value("Best angle {best_angle}")
    locate_field(page, "problem").fill("A ball is thrown from a roof.")
    page.get_by_label("Remove: The barrel in the picture").click()
    expect(page.locator(".exampleContent .field-link")).to_have_count(4)
    page.get_by_role("button", name="Remove all").click()
    expect(page.locator(".exampleContent")).to_have_count(0)
    expect(locate_field(page, "title")).to_have_value("")
    page.locator("summary").get_by_text("To find").click()
    page.get_by_label("Add something to find…").click()
    page.locator("#picker").get_by_label("Quantity", exact=True).select_option(label="Time of flight")
    page.click(".picker-confirm")
    expect(page.locator("#include-derivation")).to_be_checked()
