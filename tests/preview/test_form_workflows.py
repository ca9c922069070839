"""Browser tests that build a problem and a lecture with the preview's form."""

import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers import (
    SHORT_PLAYBACK,
    expect_result,
    extract_pdf_text,
    locate_field,
    save_preview_file,
    start_export,
    wait_for_render,
)
from mechanim.clip.examples import find_example

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pause_videos")]

BALLS = """#:schema ./.mechanim/bouncing_balls.schema.json
system = "bouncing_balls"
playback = { seconds = 0.3, hold = 0 }

[physics]
duration = 1.02  # short
balls = [{ name = "C", mass = 1, velocity = [1, 0] }, { mass = 2 }]
"""


def save_and_parse(page, name):
    return tomllib.loads(save_preview_file(page, name))


def open_section(page, name):
    page.locator("summary").get_by_text(name, exact=True).click()


def is_unobscured(page, selector):
    return page.locator(selector).evaluate(
        "element => { const box = element.getBoundingClientRect();"
        "return element.contains(document.elementFromPoint(box.x + box.width / 2, box.bottom - 3)) }"
    )


def test_the_form_builds_a_problem_and_exports_its_answer_key(start_preview, page):
    page.goto(start_preview())
    page.fill("#search", "pulley")
    assert page.query_selector("#gallery [value=atwood] img") and not page.query_selector(
        "#gallery [value=cannon]"
    )
    page.fill("#search", "")
    page.click("#gallery [value=empty_clip]")
    open_section(page, "Playback")
    for key in ("playback.seconds", "playback.hold"):  # each later edit renders the clip again
        locate_field(page, key).fill("0.2")
    for kind in ("incline", "block"):
        page.get_by_role("button", name="Add a part…").click()
        page.click(f"#part-catalog [value=plain_{kind}]")
        expect(page.get_by_label(f"Name of {kind}")).to_be_visible()
    assert locate_field(page, "physics.block.on").locator("option").all_inner_texts()[1:3] == [
        "incline",
        "floor",
    ]
    locate_field(page, "physics.block.on").select_option("incline")
    open_section(page, "Given")
    page.get_by_label("New name under Given").press_sequentially("a")
    page.keyboard.press("Enter")
    locate_field(page, "given.a").fill("4.905 m/s^2")
    page.get_by_label("Angle is unknown").click()
    expect(page.locator("[id='physics.so_that:message']")).to_contain_text("Say what fixes")
    locate_field(page, "physics.so_that").fill("init")
    for prefix in ("", "b", "acc"):  # Enter accepts the first suggestion
        page.keyboard.type(prefix)
        page.keyboard.press("Enter")
    page.keyboard.type(" = a")
    expect(locate_field(page, "physics.so_that")).to_have_value("initial.block.acceleration = a")
    expect_result(page, "30°")
    page.get_by_label("Name of block").fill("Crate")
    page.keyboard.press("Enter")
    expect(locate_field(page, "physics.so_that")).to_have_value("initial.crate.acceleration = a")

    locate_field(page, "problem").fill("It speeds up at {a}. How steep is the slope?")
    open_section(page, "Questions")
    page.get_by_label("Add a question").click()
    locate_field(page, "playback.pauses[1].choices").fill("steep\ngentle")
    locate_field(page, "playback.pauses[1].correct").get_by_label("B").check()
    open_section(page, "Solution")
    page.get_by_label("Add to solution").click()
    locate_field(page, "solution[1].formula").fill("theta = acos(a / gravity)")
    locate_field(page, "solution[1].equals").fill("incline.angle")
    expect(page.locator("#diagnostics")).to_contain_text("This gives 60°")
    locate_field(page, "solution[1].formula").fill("theta = asin(a / gravity)")
    expect(page.locator("#storyboard math").last).to_contain_text("30°")
    assert save_and_parse(page, "untitled.toml")["physics"]["crate"] == {"part": "block", "on": "incline"}
    start_export(page, "Worksheet and key")
    with page.expect_download() as download:
        page.get_by_role("link", name="answers").click()
    assert "B ✓ gentle" in extract_pdf_text(download.value.path())
    assert download.value.suggested_filename == "untitled-answers.pdf"


def test_hit_regions_undo_variants_and_projector_mode(start_preview, page, write_file):
    page.goto(start_preview(write_file(find_example("atwood").read_text("utf-8") + SHORT_PLAYBACK).name))
    wait_for_render(page)
    page.evaluate("player.seek(0)")
    x, y = page.evaluate(
        "currentClip.hitRegions.find(region => region.key == 'physics.heavy').polylines[0][0]"
    )
    width = page.locator("#video-container").bounding_box()["width"]
    page.click("#viewer", position={"x": x * width, "y": y * width})
    expect(locate_field(page, "physics.heavy.mass")).to_be_focused()
    locate_field(page, "physics.heavy.mass").fill("")
    expect(locate_field(page, "physics.heavy.mass")).to_have_attribute("placeholder", "1")
    locate_field(page, "physics.heavy.mass").fill("6")
    expect_result(page, "4.91 m/s²")
    page.click("#discard")
    expect(page.locator("#discard")).to_be_focused()
    expect_result(page, "1.96 m/s²")
    page.keyboard.press("Control+z")
    expect_result(page, "4.91 m/s²")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect_result(page, "4.91 m/s²")
    page.click("#discard")
    page.click("#undo")
    page.click("#redo")
    expect_result(page, "1.96 m/s²")

    page.click("#open-projector")
    assert page.locator("#projector-stage").bounding_box()["width"] == page.evaluate("innerWidth")
    page.locator("[id='projector:physics.heavy.mass']").fill("8")
    page.keyboard.press("Enter")
    page.wait_for_function("() => !projector.isAwaitingClip")
    page.click("#close-projector")
    expect_result(page, "5.89 m/s²")

    open_section(page, "Overlays")
    for name in ("light", "heavy"):
        locate_field(page, "show.free_body").get_by_label(name).uncheck()
    open_section(page, "Comparison")
    page.get_by_label("Add to variants").click()
    page.get_by_role("button", name="Vary…").click()
    page.get_by_role("menuitem", name="light › Mass", exact=True).click()
    override_field = locate_field(page, "compare[1].physics.light.mass")
    override_field.fill("")
    expect(page.locator("#diagnostics")).to_contain_text("Comparison › No. 1")
    override_field.fill("4")
    expect(page.locator("#results td").nth(1)).to_have_text("3.27 m/s²")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label("Remove no. 1").click()
    expect(page.get_by_label("Add to variants")).to_be_focused()


def test_an_external_save_merges_with_nonconflicting_edits(start_preview, page, write_file):
    file = write_file(BALLS, "balls.toml")
    page.goto(start_preview(file.name))
    locate_field(page, "physics.balls[2].mass").fill("5")
    locate_field(page, "physics.duration").fill("")
    page.get_by_label("Add to balls").click()
    expect(locate_field(page, "physics.balls[3].name")).to_have_value("d")
    open_section(page, "Questions")
    page.get_by_label("Add a question").click()
    locate_field(page, "physics.balls[1].mass").fill("7")
    file.write_text("")
    expect(page.locator("#diagnostics")).to_contain_text("empty")
    file.write_text(BALLS.replace("mass = 1,", "mass = 3,"))
    expect(page.locator("#conflicts")).to_contain_text("No. 1 › Mass")
    tree = save_and_parse(page, "balls.toml")
    assert [ball.get("mass") for ball in tree["physics"]["balls"]] == [3, 5, None]
    assert tree["playback"]["pauses"] and "duration" not in tree["physics"] and "# short" in file.read_text()
    page.get_by_role("button", name="Keep mine").click()
    assert save_and_parse(page, "balls.toml")["physics"]["balls"][0]["mass"] == 7

    page.click("#open-gallery")
    page.click("#gallery [value=cannon]")
    expect(locate_field(page, "physics.speed")).to_be_visible()
    file.write_text(BALLS)
    expect(page.locator("#conflicts")).to_contain_text("still shows your version")
    with page.expect_download() as download:
        start_export(page, "A copy of the file")
    assert download.value.suggested_filename == "cannon.toml"
    page.click("#close-export")
    assert save_and_parse(page, "balls.toml")["system"] == "cannon"
    assert file.read_text().startswith("#:schema ./.mechanim/cannon.schema.json\n")


def test_lecture_entries_can_be_added_reordered_and_edited(start_preview, page, write_file):
    text = 'playback.seconds = 0.3\n\n[[clips]]\nuse = "cannon"  # first\nphysics.speed = 10\n'
    page.goto(start_preview(write_file(text, "week.toml").name))
    locate_field(page, "physics.angle").fill("90")
    expect_result(page, "0 m")
    expect(page.get_by_role("button", name="apex at 1.02 s")).to_be_attached()
    open_section(page, "Questions")
    page.get_by_label("Add a question").click()
    locate_field(page, "playback.pauses[1].at").focus()
    expect(page.locator("#suggestions")).to_contain_text("apex")
    page.get_by_label("Add a slide").click()
    locate_field(page, "text").fill("Energy is $mgh$")
    expect(page.locator("#slide math")).to_be_visible()
    page.get_by_label("Move entry 2 up").click()
    expect(page.locator("#entries .entry").first).to_contain_text("New slide")
    slide, clip_entry = save_and_parse(page, "week.toml")["clips"]
    assert slide["text"] == "Energy is $mgh$" and clip_entry["physics"] == {"speed": 10, "angle": 90}
    assert clip_entry["use"] == "cannon" and "# first" in Path("week.toml").read_text()

    page.click("[id='entry:1']")
    for size in ({"width": 1366, "height": 768}, {"width": 768, "height": 1024}):
        page.set_viewport_size(size)
        locate_field(page, "playback.pauses[1].answer").fill("A long answer.\n" * 5)
        assert all(is_unobscured(page, selector) for selector in ("#save", "#controls", ":focus"))
