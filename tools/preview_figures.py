"""Generator of media/preview/, the screenshots of docs/preview.md: ./run python tools/preview_figures.py"""

import re
import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

FIGURE_DIRECTORY = Path(__file__).parents[1] / "media" / "preview"
SETTLE_TIMEOUT_MS = 2500


def save_screenshot(page: Page, name: str) -> None:
    page.wait_for_function("() => getElement('viewer').dataset.state != 'rendering'")
    page.wait_for_timeout(SETTLE_TIMEOUT_MS)
    page.evaluate("projector.isActive || player.seek(Math.round(0.4 * player.frameCount))")
    page.wait_for_timeout(SETTLE_TIMEOUT_MS // 5)
    image = Image.open(BytesIO(page.screenshot())).convert("RGB")
    image.quantize(256).save(FIGURE_DIRECTORY / f"{name}.png", optimize=True)


def capture_tasks(page: Page) -> None:
    """Build the README's problem as a user would, and save a screenshot of each task."""
    page.click("#gallery [value=empty_clip]")
    for query, part_name in (("inclined plane", "ramp"), ("crate", "crate")):
        page.get_by_role("button", name="Add a part…").click()
        if part_name == "ramp":
            save_screenshot(page, "parts")
        page.keyboard.type(query)
        page.keyboard.press("Enter")
        page.get_by_label(f"Name of {part_name}", exact=True).wait_for()
    page.locator("[id='key:physics.crate.friction']").fill("0.20")
    page.locator("[id='key:title']").fill("Down a rough slope")
    page.locator("summary").get_by_text("To find").click()
    page.get_by_label("Add something to find…").click()
    menus = page.locator("#picker select")
    menus.nth(0).select_option("crate")
    menus.nth(1).select_option(label="Acceleration")
    save_screenshot(page, "asking")
    page.locator("#picker").get_by_role("button", name="Add").click()
    page.locator("summary").get_by_text("Questions").click()
    page.get_by_label("Add a vote on a").click()
    page.locator("#derivation math").first.wait_for()
    page.get_by_label("Name of ramp", exact=True).scroll_into_view_if_needed()
    save_screenshot(page, "form")
    page.click("#open-export")
    page.get_by_label("Narrated video").check()
    save_screenshot(page, "make")
    page.click("#close-export")
    page.click("#open-projector")
    page.locator("#projector-text").get_by_text("3.21").wait_for()
    save_screenshot(page, "projector")


def main() -> None:
    FIGURE_DIRECTORY.mkdir(exist_ok=True)
    command = ["mechanim", "preview", "--no-browser"]
    with (
        TemporaryDirectory() as directory,
        subprocess.Popen(command, cwd=Path(directory), stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            capture_tasks(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
