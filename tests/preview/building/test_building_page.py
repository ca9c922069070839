"""A browser test that builds a problem from the empty start."""

import pytest
from playwright.sync_api import expect

from helpers import locate_field

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pause_videos")]


def add_item(page, query, part_name):
    page.get_by_role("button", name="Add a part…").press("Enter")
    page.keyboard.type(query)
    page.keyboard.press("Enter")
    expect(page.get_by_label(f"Name of {part_name}", exact=True)).to_be_visible()


def test_the_empty_start_leads_to_a_connected_problem_with_a_given(start_preview, page):
    page.goto(start_preview())
    page.click("#gallery [value=empty_clip]")
    expect(page.locator("#invitation")).to_contain_text("What is your problem about?")
    expect(page.locator("#diagnostics")).to_be_empty()
    add_item(page, "applied force", "push")
    page.locator("#invitation").get_by_text("Crate").click()
    page.get_by_label("Name of crate").fill("box")
    page.keyboard.press("Enter")
    expect(locate_field(page, "physics.push.on")).to_have_value("box")
    add_item(page, "inclined plane", "ramp")
    expect(locate_field(page, "physics.box.on")).to_have_value("ramp")
    locate_field(page, "physics.box.on").select_option("floor")
    page.locator("#diagnostics").get_by_text("Physics › push").wait_for()  # "uphill" needs a slope
    page.click("#undo")
    page.get_by_label("Make mass a named given").first.click()
    expect(locate_field(page, "given.m")).to_have_value("5 kg")
    locate_field(page, "problem").fill("A 5 kg box is pushed.")
    page.get_by_role("button", name="Link 5 kg to m").click()
    expect(locate_field(page, "problem")).to_have_value("A {m} box is pushed.")
    add_item(page, "current", "current")
    page.locator("#diagnostics").get_by_text("Set box › Relative to: current").click()
    expect(locate_field(page, "physics.box.relative_to")).to_have_value("current")
