"""The picker's catalog, the offered overlays and questions, and the page that uses them."""

import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers import build_test_scene, locate_field, wait_for_render
from mechanim.clip.examples import list_example_clips
from mechanim.clip.loader import build_clip
from mechanim.preview.asking.catalog import build_catalog
from mechanim.preview.asking.probe import build_probe_problem, run_probe
from mechanim.preview.asking.traits import list_clip_traits, list_traits
from mechanim.preview.edits.apply_edits import build_edited_tree
from mechanim.preview.hit_regions import compute_hit_regions
from mechanim_physics.problems.solver import solve_with_guesses

INCLINE = """system = "mechanism"
playback = { seconds = 0.3, hold = 0 }
[physics]
ramp = { part = "incline", angle = "? near 20" }
crate = { part = "block", on = "ramp" }
"""
SEESAW = """system = "mechanism"
playback = { seconds = 0.3, hold = 0 }
[physics]
seesaw = { part = "rod", mass = 0, length = 4, hinge = "center" }
girl = { part = "block", mass = 20, fixed_to = "seesaw", at = 0.2 }
boy = { part = "block", mass = 40, fixed_to = "seesaw", at = "?" }
"""


def read_example(name):
    return tomllib.loads(list_example_clips()[name].read_text(encoding="utf-8"))


def list_quantities(catalog):
    return {entry["reference"]: entry for owner in catalog["owners"] for entry in owner["quantities"]}


def test_a_body_offers_the_force_from_each_contact():
    quantities = list_quantities(build_catalog(read_example("ladder"), Path()))
    assert {"ladder.wall_force", "ladder.floor_force", "ladder.friction_force"} <= quantities.keys()
    assert not {"ladder.speed", "ladder.spring_force", "period"} & quantities.keys()


def test_the_catalog_ignores_a_missing_condition_and_a_broken_find():
    catalog = build_catalog(tomllib.loads(INCLINE + '[find]\nv = "nonsense"'), Path())
    assert catalog["unknownKeys"] == ["physics.ramp.angle"]
    assert list_quantities(catalog)["crate.normal_force"]["label"] == "Normal force from ramp"
    assert "crate.spin" not in list_quantities(catalog)


@pytest.mark.parametrize("name", ["boom", "atwood", "cannon"])
def test_every_offered_quantity_has_a_value_and_a_unit_that_parses(name):
    tree = read_example(name)
    problem = build_probe_problem(tree, Path())
    evaluator = solve_with_guesses(problem).evaluator
    for reference, entry in list_quantities(build_catalog(tree, Path())).items():
        if entry["needsMoment"] and not reference.endswith("direction"):
            formula = problem.parse_formula(f"initial.{reference} + 0 {entry['unit']}")
            evaluator.evaluate_scalar(formula.expression)
            assert formula.unit


@pytest.mark.slow
def test_a_wall_is_clickable_and_a_static_clip_has_no_snapshots():
    picture = build_test_scene(build_clip(read_example("ladder"), Path("ladder.toml")), 854, 480).picture
    assert {"physics.wall", "physics.floor"} <= {region["key"] for region in compute_hit_regions(picture)}
    assert not {"motion", "snapshots"} & {*list_clip_traits(picture.variants)}


def test_traits_follow_the_run():
    traits = list_traits(run_probe(build_probe_problem(read_example("pendulum"), Path())))
    assert {"tension", "gravity", "curve"} <= traits
    assert not {"friction", "spring", "orbit", "crowd"} & traits


@pytest.mark.parametrize(
    ("choices", "expected_correct"),
    [
        (["up", "sideways"], None),
        (["down", "sideways"], "A"),
        (["up", "downward", "sideways"], "B"),
        (["up", "sideways", "nowhere"], None),
        (["auto"], None),
        (None, None),
    ],
)
@pytest.mark.parametrize("correct", ["B", "down"])
def test_correct_follows_its_choice(choices, correct, expected_correct):
    text = f'[[playback.pauses]]\nat = 0\nchoices = ["up", "down", "sideways"]\ncorrect = "{correct}"'
    tree = build_edited_tree(text, [(["playback", "pauses", 0, "choices"], choices)])
    assert tree["playback"]["pauses"][0].get("correct") == expected_correct


@pytest.mark.slow
def test_menus_compose_a_condition_a_find_and_a_vote(start_preview, page):
    Path("incline.toml").write_text(INCLINE.replace('"? near 20"', "20"))
    page.goto(start_preview("incline.toml"))
    locate_field(page, "physics.ramp.angle").fill("?")
    picker = page.locator("#picker")
    page.get_by_label("Choose So that from menus").click()
    picker.get_by_label("Quantity", exact=True).select_option(label="Acceleration")
    picker.get_by_label("Value", exact=True).fill("4.905")
    page.keyboard.press("Enter")
    expect(locate_field(page, "physics.so_that")).to_have_value("initial.crate.acceleration = 4.905 m/s²")
    page.locator("summary").get_by_text("To find").click()
    page.get_by_label("Add something to find…").click()
    picker.get_by_label("When", exact=True).select_option(label="At a time…")
    picker.get_by_label("Time", exact=True).fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".find-value")).to_have_text("= 9.81 m/s")
    page.locator("summary").get_by_text("Questions").click()
    page.get_by_label("Add a vote on v").click()
    expect(locate_field(page, "playback.pauses[1].choices")).to_have_value("auto")
    assert (
        locate_field(page, "playback.pauses[1].text").input_value().startswith("Find $v$, the crate’s speed")
    )
    locate_field(page, "playback.pauses[1].at").focus()
    page.locator("#suggestions").get_by_text("t1", exact=True).click()
    expect(locate_field(page, "playback.pauses[1].at")).to_have_value("t1")
    wait_for_render(page)
    page.locator("summary").get_by_text("Overlays").click()
    expect(locate_field(page, "show.foci")).to_be_hidden()
    page.get_by_role("button", name="Add to arrows").press("ArrowDown")
    expect(page.get_by_role("menuitem", name="Normal force")).to_be_visible()
    expect(page.get_by_role("menuitem", name="Tension")).to_have_count(0)


@pytest.mark.parametrize("mass", [0, 10])
def test_a_lever_offers_its_rotation(mass):
    tree = tomllib.loads(SEESAW.replace("mass = 0", f"mass = {mass}"))
    quantities = list_quantities(build_catalog(tree, Path()))
    assert {"seesaw.angular_acceleration", "initial.seesaw.angular_acceleration = 0"} <= quantities.keys()
    assert ("seesaw.torque" in quantities) == bool(mass)
    assert "girl.angular_acceleration" not in quantities


def test_a_body_offers_the_tension_of_its_rope():
    body, *_ = build_catalog(read_example("pendulum"), Path())["owners"]
    assert any(entry["label"].startswith("Tension in ") for entry in body["quantities"])


@pytest.mark.slow
def test_menus_balance_a_seesaw_and_a_new_problem_closes_them(start_preview, page):
    Path("seesaw.toml").write_text(SEESAW.replace('"?"', "3"))
    page.goto(start_preview("seesaw.toml"))
    locate_field(page, "physics.boy.at").fill("?")
    picker = page.locator("#picker")
    page.get_by_label("Choose So that from menus").click()
    picker.get_by_label("Quantity", exact=True).select_option(label="It balances")
    picker.get_by_role("button", name="Use this").click()
    expect(page.locator("#summary")).to_contain_text("2.9")
    expect(page.locator("[aria-label^='Add a vote on “']")).to_have_count(1)
    page.get_by_label("Choose So that from menus").click()
    page.click("#open-gallery")
    page.click("#gallery-grid [value='empty_clip']")
    expect(picker).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "expected_conditions"),
    [
        ("pendulum", {"bottom": "cord.swing = 0", "top": "bob.speed = 0"}),
        ("incline", {"top": "crate.velocity_y = 0"}),
        ("atwood", {}),
    ],
)
def test_only_a_true_extreme_of_the_height_is_offered(name, expected_conditions):
    events = build_catalog(read_example(name), Path())["events"]
    conditions = {event["suggestedName"]: event["moment"] for event in events if "suggestedName" in event}
    assert conditions == expected_conditions


@pytest.mark.slow
def test_menus_find_the_tension_at_the_lowest_point(start_preview, page):
    Path("pendulum.toml").write_text("""system = "mechanism"
playback = { seconds = 0.3, hold = 0 }
physics.ball = { part = "ball", mass = 0.4 }
physics.string = { part = "rope", ends = ["ceiling", "ball"], length = 1.2, swing = 50 }
""")
    page.goto(start_preview("pendulum.toml"))
    picker = page.locator("#picker")
    page.locator("summary").get_by_text("To find").click()
    page.get_by_label("Add something to find…").click()
    picker.get_by_label("Quantity", exact=True).select_option(label="Tension in string")
    picker.get_by_label("When", exact=True).select_option(label="At the lowest point of the ball")
    picker.get_by_role("button", name="Add").click()
    expect(page.locator(".find-value")).to_have_text("= 6.73 N")
    expect(locate_field(page, "find.T")).to_have_value("bottom.string.tension")
    page.set_viewport_size({"width": 1366, "height": 768})
    marker, tabs = (page.locator(name).first.bounding_box() for name in ("#markers button", "#side-tabs"))
    assert marker["y"] + marker["height"] <= tabs["y"] + 3
