"""Smoke test of a web deck and a slider page in Firefox or WebKit, which Playwright does not drive.

It needs `./run pip install selenium`, and Firefox or WebKitWebDriver on the PATH.

./run python tools/other_browsers.py firefox
xvfb-run ./run python tools/other_browsers.py webkit
"""

import base64
import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from websocket import create_connection

CLIP_PATH = Path(__file__).parents[1] / "tests" / "slides" / "ramp.toml"
SLIDER_CLIP_PATH = Path(__file__).parents[1] / "tests" / "explore" / "sled.toml"


class WebKitDriver:
    def __init__(self, profile_directory: str) -> None:
        self._driver = webdriver.WebKitGTK(
            service=webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
        )
        self.open = self._driver.get
        self.reload = self._driver.refresh
        self.close = self._driver.quit
        self.capture_screenshot = self._driver.get_screenshot_as_png
        self.set_size = self._driver.set_window_size
        self.switch_to_window = self._driver.switch_to.window

    def list_windows(self) -> list[str]:
        return self._driver.window_handles

    def evaluate_condition(self, condition: str) -> bool:
        return self._driver.execute_script(f"return Boolean({condition})")

    def press_key(self, key: str) -> None:
        webdriver.ActionChains(self._driver).send_keys(key).perform()


class FirefoxDriver:
    """A WebDriver BiDi client for Firefox, which needs no separate driver executable."""

    def __init__(self, profile_directory: str) -> None:
        program = shutil.which("firefox") or shutil.which("firefox-esr")
        command = [program, "--headless", "--profile", profile_directory, "--remote-debugging-port", "0"]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        url = next(match[0] for line in self._process.stderr if (match := re.search(r"ws://\S+", line)))
        self._socket = create_connection(f"{url}/session", suppress_origin=True)
        self._send_command("session.new", capabilities={})
        self._window = self.list_windows()[0]
        self.close = self._process.kill

    def _send_command(self, method: str, **parameters: object) -> dict:
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        return json.loads(self._socket.recv())["result"]

    def open(self, url: str) -> None:
        self._send_command("browsingContext.navigate", context=self._window, url=url, wait="complete")

    def reload(self) -> None:
        self._send_command("browsingContext.reload", context=self._window, wait="complete")

    def capture_screenshot(self) -> bytes:
        return base64.b64decode(
            self._send_command("browsingContext.captureScreenshot", context=self._window)["data"]
        )

    def set_size(self, width: int, height: int) -> None:
        viewport = {"width": width, "height": height}
        self._send_command("browsingContext.setViewport", context=self._window, viewport=viewport)

    def switch_to_window(self, window: str) -> None:
        self._window = window

    def list_windows(self) -> list[str]:
        return [context["context"] for context in self._send_command("browsingContext.getTree")["contexts"]]

    def evaluate_condition(self, condition: str) -> bool:
        target = {"context": self._window}
        response = self._send_command(
            "script.evaluate", expression=f"Boolean({condition})", target=target, awaitPromise=False
        )
        return response.get("result", {}).get("value", False)

    def press_key(self, key: str) -> None:
        key_events = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": key_events}
        self._send_command("input.performActions", context=self._window, actions=[keyboard])


def wait_for_condition(browser: WebKitDriver | FirefoxDriver, condition: str) -> None:
    deadline = time.monotonic() + 15
    while not browser.evaluate_condition(condition):
        assert time.monotonic() < deadline, condition
        time.sleep(0.05)


def check_slider_page(browser: WebKitDriver | FirefoxDriver, page: Path) -> None:
    """Play the page at `page`, move a slider with the keyboard, and shrink the window to a phone's size."""
    browser.open(page.as_uri())
    wait_for_condition(
        browser, "state.time === Infinity && getElement('answers').textContent.includes('3.21')"
    )
    browser.evaluate_condition("getElement('slider-0').focus()")
    browser.press_key(Keys.RIGHT)
    wait_for_condition(browser, "state.scene.ghost && getElement('answers').textContent.includes('5.55')")
    browser.set_size(390, 700)
    wait_for_condition(browser, "!state.isLoading && state.scene.view.name === 'tall'")


def check_deck(browser: WebKitDriver | FirefoxDriver, deck: Path) -> None:
    """Step through the deck at `deck` with the keyboard, asserting the page's state after each key."""

    def wait_until(condition: str) -> None:
        wait_for_condition(browser, f"!isLoading && {condition}")

    def press_and_wait(key: str, until: str) -> None:
        time.sleep(0.7)  # the minimum display time of a question
        browser.press_key(key)
        wait_until(until)

    browser.open(deck.as_uri())
    (audience_window,) = browser.list_windows()
    wait_until("deckState.index == 0")
    press_and_wait(Keys.PAGE_DOWN, "deckState.index == 1")
    press_and_wait(" ", "deckState.index == 2 && player.video.ended")
    press_and_wait("j", "player.frame == player.frameCount - 2 && player.scrubber.value == player.frame")
    browser.reload()
    wait_until("deckState.index == 2 && player.frame == player.frameCount - 2")
    press_and_wait(".", "deckState.isBlank")
    press_and_wait("b", "!deckState.isBlank")
    press_and_wait("o", "getElement('overview').open")
    press_and_wait("o", "!getElement('overview').open")
    press_and_wait("s", "presenterWindow")
    browser.switch_to_window(next(window for window in browser.list_windows() if window != audience_window))
    wait_until("deckState.index == 2 && getElement('notes').textContent.includes('Whisper')")
    press_and_wait(Keys.END, "deckState.index == 5")
    press_and_wait(Keys.RIGHT, "deckState.step == 1")
    browser.switch_to_window(audience_window)
    wait_until("deckState.step == 1")
    wait_until("document.querySelector('#current-slide msqrt').getBoundingClientRect().width > 30")


def main() -> None:
    name = sys.argv[1]
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        subprocess.run(["mechanim", "slides", CLIP_PATH, "-ql", "-o", "deck.html"], cwd=directory, check=True)
        subprocess.run(
            ["mechanim", "explore", SLIDER_CLIP_PATH, "-o", "sliders.html"], cwd=directory, check=True
        )
        with closing({"firefox": FirefoxDriver, "webkit": WebKitDriver}[name](directory)) as browser:
            check_deck(browser, Path(directory, "deck.html"))
            Path(f"{name}.png").write_bytes(browser.capture_screenshot())
            check_slider_page(browser, Path(directory, "sliders.html"))
            Path(f"{name}_sliders.png").write_bytes(browser.capture_screenshot())
    print(f"It passed. The last slide is in {name}.png, and the slider page in {name}_sliders.png.")


if __name__ == "__main__":
    main()
