"""Browser tests of unsaved edits, and of changes to a lecture's dependencies."""

import json
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from helpers import expect_result, locate_field, save_preview_file

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pause_videos")]

CLIP = """# My shot
system = "cannon"
playback = { seconds = 0.1, hold = 0 }

[physics]
speed = 20  # fast enough
gravity = 10
angle = 45
"""
LECTURE = 'title = "T"\n' + "".join(f'\n# On {name}\n[[clips]]\ntitle = "{name}"\n' for name in "abc")


def test_edits_persist_across_conflicts_reloads_and_tabs(start_preview, page, write_file):
    page.on("dialog", lambda dialog: dialog.accept())
    path = write_file(LECTURE, "week.toml")
    page.goto(url := start_preview(path.name))
    page.get_by_label("Move entry 3 up").click()
    expect(locate_field(page, "title")).to_have_value("c")
    locate_field(page, "text").fill("mine")
    write_file(LECTURE + 'text = "theirs"\n', path.name)
    expect(page.locator("#conflicts")).to_contain_text("Entries › No. 2 › Wording › Text")
    page.reload()
    page.get_by_label("Move entry 2 up").click()
    page.get_by_role("button", name="Keep mine").click()
    expect(locate_field(page, "text")).to_have_value("mine")

    second_tab = page.context.new_page()
    second_tab.goto(url)
    expect(second_tab.locator("#entries .entry").first).to_contain_text("c")
    second_tab.click("#discard")
    second_tab.reload()
    expect(second_tab.locator("#entries .entry").first).to_contain_text("a")
    second_tab.close()
    page.reload()
    expect(locate_field(page, "text")).to_have_value("mine")
    page.close()
    new_tab = page.context.new_page()
    new_tab.goto(url)
    title, a, b, c = (block.strip() for block in LECTURE.split("\n\n"))
    assert save_preview_file(new_tab, path.name) == f'{title}\n\n{c}\ntext = "mine"\n\n{a}\n\n{b}\n'
    assert new_tab.evaluate("localStorage.length") == 0


def test_the_stored_record_format_is_stable(start_preview, page, write_file):
    path = write_file(LECTURE, "week.toml")
    url = start_preview(path.name)
    accepted_edits = [[["clips", 1, "notes"], "accepted", "set", False]]
    conflicting_edits = [[["clips", 1, "text"], "mine", "set", False]]
    state = {
        "text": LECTURE,
        "edits": accepted_edits,
        "example": "",
        "entry": 1,
        "outside": 1,
        "lastNumbers": [],
        "pinnedPaths": [],
    }
    conflict = {"message": "Changed.", "text": LECTURE, "kept": accepted_edits, "clashes": conflicting_edits}
    record = {"text": LECTURE, "now": state, "conflicts": [conflict]}
    storage_key = json.dumps(f"{urlsplit(url).path}1-id")
    page.add_init_script(f"localStorage.setItem({storage_key}, JSON.stringify({json.dumps(record)}))")
    page.goto(url)
    expect(locate_field(page, "title")).to_have_value("b")
    assert json.loads(page.evaluate(f"localStorage.getItem({storage_key})")) == record
    page.get_by_role("button", name="Keep mine").click()
    expect(locate_field(page, "text")).to_have_value("mine")
    saved_entry = tomllib.loads(save_preview_file(page, path.name))["clips"][1]
    assert saved_entry == {"title": "b", "notes": "accepted", "text": "mine"}


def test_toggling_an_unknown_restores_its_previous_number(start_preview, page, write_file):
    page.on("dialog", lambda dialog: dialog.accept())
    path = write_file(CLIP.replace("45", '"? near 20"\nso_that = "range = 20 m"'), "shot.toml")
    page.goto(start_preview(path.name))
    expect_result(page, "15°")
    page.get_by_label("Angle is unknown").click()
    expect(locate_field(page, "physics.angle")).to_have_value("15 deg")

    locate_field(page, "physics.speed").fill("25")
    page.get_by_label("Speed is unknown").click()
    page.keyboard.press("Control+z")
    expect(locate_field(page, "physics.speed")).to_have_value("25")
    page.keyboard.press("Control+y")
    page.get_by_label("Make it a lecture").click()
    page.get_by_label("Add a slide").click()
    page.get_by_label("Move entry 2 up").click()
    expect(page.locator("#entries .entry").first).to_contain_text("New slide")
    page.reload()
    page.click("[id='entry:1']")
    page.get_by_label("Speed is unknown").click()
    expect(locate_field(page, "physics.speed")).to_have_value("25")
    locate_field(page, "physics.so_that").fill("")
    text = save_preview_file(page, path.name)
    assert "# My shot" in text and "speed = 25  # fast enough" in text
    assert tomllib.loads(text)["clips"][0] == {"title": "New slide"}


def test_a_clip_rerenders_when_its_look_image_changes(start_preview, page, write_file):
    clip = write_file(
        'system = "mechanism"\nplayback = { seconds = 0.1, hold = 0 }\n'
        'physics.mascot = { part = "block", on = "floor", speed = 1, look = "own.png" }\n',
        "slide.toml",
    )
    Image.new("RGB", (8, 8), "red").save("own.png")
    page.goto(start_preview(clip.name))
    expect(page.locator("#viewer")).to_have_attribute("data-state", "current")
    video = page.locator("#video-container video").last
    alt_text, first_source = video.get_attribute("aria-label"), video.get_attribute("src")
    assert "mascot" in alt_text.lower()
    assert "own.png" not in alt_text
    Path("own.png").write_text("not an image")
    expect(page.locator("#diagnostics")).to_contain_text("own.png cannot be read")
    Image.new("RGB", (8, 8), "blue").save("own.png")
    expect(page.locator("#viewer")).to_have_attribute("data-state", "current")
    expect(video).not_to_have_attribute("src", first_source)


def test_a_lecture_rerenders_when_a_dependency_changes(start_preview, page, write_file):
    write_file(CLIP, "shot.toml")
    template = write_file("", "school.pptx")
    Image.new("RGB", (8, 8)).save("photo.png")
    lecture = (
        'template = "school.pptx"\n[[clips]]\nuse = "shot"\n[[clips]]\nimage = "photo.png"\nalt = "Night"\n'
    )
    page.goto(start_preview(write_file(lecture, "week.toml").name))
    expect_result(page, "40 m")
    write_file(CLIP.replace("20", "30"), "shot.toml")
    expect_result(page, "90 m")
    page.click("[id='entry:1']")
    expect(page.locator("#slide img")).to_have_js_property("naturalWidth", 8)
    expect(page.locator("#slide img")).to_have_attribute("alt", "Night")
    Image.new("RGB", (9, 9)).save("photo.png")
    expect(page.locator("#slide img")).to_have_js_property("naturalWidth", 9)
    locate_field(page, "image").fill("later.png")
    expect(page.locator("#diagnostics")).to_contain_text("There is no file later.png")
    Path("photo.png").rename("later.png")
    expect(page.locator("#render-status")).to_have_text("Up to date")
    template.unlink()
    expect(page.locator("#diagnostics")).to_contain_text("There is no file school.pptx")
