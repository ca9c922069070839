"""Tests of projector mode, and of the sliders of a file that has an error."""

import tomllib

import pytest
from playwright.sync_api import expect

from helpers import locate_field, wait_for_render
from mechanim.preview.fields import iterate_nodes
from mechanim.preview.form import build_clip_form

LECTURE = """
[[clips]]
system = "mechanism"
title = "Down a smooth hill"
problem = "A sled starts from rest, {h} above the foot of a smooth hill. How fast is it moving at the foot?"
given = { h = "3.0 m" }
physics.hill = { part = "incline", angle = 25, height = "= h" }
physics.sled = { part = "block", on = "hill", at = "top", mass = 2 }
moments.foot = "sled.displacement_y = -h"
find.v = "foot.sled.speed"
playback.seconds = 0.6

[[clips.playback.pauses]]
at = 0.5
text = "How fast will the sled be at the foot?"
choices = "auto"
answer = "It is {v}."

[[clips]]
title = "Summary"
text = "Energy is conserved."

[[clips]]
use = "atwood"
playback = { seconds = 0.2, hold = 0 }
"""


def test_an_error_in_one_field_keeps_the_other_sliders():
    tree = tomllib.loads("""
        system = "mechanism"
        physics.hill = { part = "incline", angle = 25, height = "= h" }
        physics.sled = { part = "block", on = "nothing", mass = "170 g" }
        physics.box = { part = "block", mass = "?" }
    """)
    sliders = {node["key"]: node.get("slider") for node in iterate_nodes(build_clip_form(tree, None))}
    assert sliders["physics.hill.angle"]["value"] == 25
    assert sliders["physics.sled.mass"]["value"] == pytest.approx(170)
    assert sliders["playback.hold"]  # a default
    assert sliders["physics.hill.height"] is sliders["physics.box.mass"] is None


def advance_vote(page, key):
    page.evaluate("projector.view.endTime = -1000")  # expires the debounce interval
    page.keyboard.press(key)


@pytest.mark.slow
def test_a_vote_waits_reveals_and_hides_a_refused_value(start_preview, page, write_file):
    page.goto(start_preview(write_file(LECTURE, "lecture.toml")))
    page.click("#open-projector")
    choices, correct_choice = (page.locator(f"#projector-text .{name}") for name in ("choice", "correct"))
    expect(choices.first).to_be_visible()
    assert page.evaluate("projector.view.player.video.paused") and not correct_choice.count()
    assert choices.first.evaluate("element => parseFloat(getComputedStyle(element).fontSize)") > 28
    advance_vote(page, " ")
    expect(correct_choice).to_contain_text("7.67")

    height_input = page.locator("[id='projector:given.h']")
    height_input.fill("-1")
    page.keyboard.press("Enter")
    expect(page.locator("#projector-warning")).to_be_visible()
    expect(height_input).to_have_value("3.0 m")
    assert "7.67" in correct_choice.inner_text() and page.evaluate("editHistory.state.edits") == []

    height_input.fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#projector-text .question ~ .choice").first).to_be_visible()
    expect(page.locator("#projector-text .statement")).to_contain_text("5")
    page.wait_for_function("() => projector.view.hasEnded && !projector.view.isLoading")
    assert not correct_choice.count()
    advance_vote(page, "PageDown")
    expect(correct_choice).to_contain_text("9.9")
    advance_vote(page, "ArrowRight")
    expect(page.locator("#projector-text")).to_contain_text("Energy is conserved.")


@pytest.mark.slow
@pytest.mark.usefixtures("pause_videos")
def test_a_star_follows_a_rename_a_move_a_reload_and_a_discard(start_preview, page, write_file):
    def expect_star(name):
        expect(page.locator(f"[id='pin:physics.{name}.mass']")).to_have_attribute("aria-pressed", "true")

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(start_preview(write_file(LECTURE, "lecture.toml")))
    page.click("[id='pin:physics.sled.mass']")
    page.reload()
    expect_star("sled")
    page.get_by_label("Name of sled").fill("toboggan")
    page.keyboard.press("Tab")
    expect(locate_field(page, "physics.toboggan.mass")).to_be_visible()
    page.get_by_label("Move entry 1 down").click()
    page.reload()
    expect_star("toboggan")
    assert page.evaluate("editHistory.state.pinnedPaths") == [["clips", 1, "physics", "toboggan", "mass"]]
    wait_for_render(page)
    page.evaluate("getElement('discard').click()")
    expect_star("sled")
