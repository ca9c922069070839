"""The gallery lists the user's saved files, and opens them."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers import SHORT_PLAYBACK, expect_result, locate_field, save_preview_file, start_export
from mechanim.preview.storage.saved_files import iterate_saved_files

CLIP = 'system = "cannon"\nphysics = { speed = %d, angle = 45, gravity = 10 }\n' + SHORT_PLAYBACK


def test_only_clips_and_lectures_are_listed(write_file):
    write_file('title = "A shot"\n' + CLIP % 20, "shot.toml")
    write_file('[[clips]]\nuse = "shot.toml"', "week.toml")
    write_file("[project]\nname = 'x'", "pyproject.toml")
    write_file("not = = toml", "broken.toml")
    cards = {card["name"]: (card["summary"], card["isLecture"]) for card in iterate_saved_files(Path())}
    assert cards == {"shot.toml": ("A shot", False), "week.toml": ("", True)}


@pytest.mark.slow
def test_an_opened_file_is_saved_and_the_earlier_one_keeps_its_edits(start_preview, page, write_file):
    def open_file(name):
        page.click("#open-gallery")
        page.click(f"#gallery-grid [value='{name}']")
        expect(page.locator("#file-name")).to_have_text(name)

    first_path, _ = write_file(CLIP % 20, "first.toml"), write_file(CLIP % 30, "second.toml")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(start_preview("first.toml"))
    locate_field(page, "physics.speed").fill("10")
    expect_result(page, "10 m")
    open_file("second.toml")
    expect_result(page, "90 m")
    locate_field(page, "physics.speed").fill("40")
    expect_result(page, "160 m")
    assert save_preview_file(page, "second.toml") == CLIP % 40
    assert first_path.read_text() == CLIP % 20
    open_file("first.toml")
    expect_result(page, "10 m")


@pytest.mark.slow
def test_opening_a_file_confirms_a_running_export_and_keeps_the_finished_ones(
    start_preview, page, write_file
):
    def open_second_file():
        page.click("#close-export")
        page.click("#open-gallery")
        page.click("#gallery-grid [value='second.toml']")

    write_file(CLIP % 20, "first.toml"), write_file(CLIP % 30, "second.toml")
    page.goto(start_preview("first.toml"))
    expect_result(page, "40 m")
    pending_routes = []
    page.route("**/export", lambda route: pending_routes.append(route))
    start_export(page, "A copy of the file")
    with page.expect_event("dialog") as dialog_event:
        page.once("dialog", lambda dialog: dialog.dismiss())
        open_second_file()
    assert "still being made" in dialog_event.value.message
    expect(page.locator("#file-name")).to_have_text("first.toml")
    page.click("#open-export")
    with page.expect_download():
        pending_routes[0].continue_()
    open_second_file()
    expect(page.locator("#file-name")).to_have_text("second.toml")
    page.click("#open-export")
    url = page.locator("#export-history a").first.evaluate("link => link.href")
    assert page.request.get(url).ok
