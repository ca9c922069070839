"""Browser tests of the HTML deck."""

from contextlib import chdir
from pathlib import Path

import pytest

from helpers import run_cli
from mechanim.slides.narration import parse_notes
from mechanim.text.templates import TextSpan

# Slides: the statement, the vote, two video segments, the answer, the energy bars and the equations.
RAMP = Path(__file__).parent / "ramp.toml"


@pytest.fixture(scope="module")
def deck_path(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("deck")):
        run_cli("slides", RAMP, "-ql", "-o", "deck.html")
        return Path("deck.html").absolute()


def wait_until(page, condition):
    page.wait_for_function(f"() => !isLoading && {condition}")


def open_deck_at(page, deck_path, url_hash):
    page.goto(f"{deck_path.as_uri()}#{url_hash}")
    wait_until(page, "true")


def press_key(page, key, until):
    page.evaluate("questionShownTime = -1000")  # expires the question's debounce interval
    page.keyboard.press(key)
    wait_until(page, until)


def navigate_all_slides(page, deck_path):
    open_deck_at(page, deck_path, 1)
    assert "2.0\u00a0m above" in page.inner_text("#current-slide")
    press_key(page, "PageDown", "deckState.index == 1")
    press_key(page, " ", "deckState.index == 2 && player.video.ended")
    press_key(page, "j", "player.frame == player.frameCount - 2 && player.scrubber.value == player.frame")
    press_key(page, "End", "deckState.index == 6")
    assert "6.26" not in page.inner_text("#current-slide")
    for step in (1, 2, 3):
        press_key(page, "ArrowRight", f"deckState.step == {step}")
    assert "6.26" in page.inner_text("#current-slide")
    assert page.evaluate("document.querySelector('#current-slide msqrt').getBoundingClientRect().width") > 30


def test_keyboard_navigation_makes_no_network_request(page, deck_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url.split(":")[0]))
    navigate_all_slides(page, deck_path)
    assert set(requests) <= {"file", "blob", "data"}


def test_a_video_opens_paused_and_repeated_keys_do_not_skip_its_question(page, deck_path):
    open_deck_at(page, deck_path, 3)
    page.wait_for_timeout(200)
    assert page.evaluate("[player.frame, player.video.paused]") == [0, True]
    press_key(page, "ArrowRight", "!player.video.paused")
    page.evaluate("dispatchCommand('next'), dispatchCommand('next')")
    wait_until(page, "deckState.index == 2 && player.frame == player.frameCount - 1")
    page.evaluate(
        "questionShownTime = -1000, "
        "dispatchEvent(new KeyboardEvent('keydown', { key: 'PageDown', repeat: true }))"
    )
    assert page.evaluate("deckState.index") == 2
    press_key(page, "PageDown", "deckState.index == 3")
    press_key(
        page, "PageUp", "deckState.index == 2 && player.frame == player.frameCount - 1 && player.video.paused"
    )


def test_blank_screen_overview_problem_numbers_and_reload(page, deck_path):
    open_deck_at(page, deck_path, "3.7")
    for key in "b.":
        press_key(page, key, "!getElement('blank').hidden")
        press_key(page, "PageDown", "getElement('blank').hidden && player.frame == 7")
    press_key(page, "l", "location.hash == '#3.8'")
    page.reload()
    wait_until(page, "deckState.index == 2 && player.frame == 8")
    press_key(page, "o", "getElement('overview').open")
    assert "Only the height" not in page.inner_text("#overview")
    page.keyboard.press("ArrowLeft")
    press_key(page, "Enter", "deckState.index == 1 && !getElement('overview').open")
    wait_until(page, "document.activeElement == document.body")  # the dialog's close event is asynchronous
    press_key(page, "o", "getElement('overview').open")
    press_key(page, "PageDown", "deckState.index == 1 && !getElement('overview').open")
    press_key(page, "o", "getElement('overview').open")
    page.keyboard.press("5")  # the answer's slide number, which is no problem's number
    press_key(page, "Enter", "deckState.index == 1 && getElement('status').textContent == 'Problem 5?'")
    page.keyboard.press("1")
    press_key(page, "Enter", "deckState.index == 0 && getElement('problem-label').textContent == 'Problem 1'")


def test_notes_appear_only_in_the_synchronized_presenter_window(page, deck_path):
    open_deck_at(page, deck_path, 2)
    with page.expect_popup() as popup:
        page.keyboard.press("n")
    presenter_page = popup.value
    wait_until(presenter_page, "deckState.index == 1")
    assert "Only the height" in presenter_page.inner_text("#notes") and ":" in presenter_page.inner_text(
        "#elapsed"
    )
    assert presenter_page.query_selector("#next-slide .slide") and "Only the height" not in page.inner_text(
        "body"
    )
    page.reload()
    wait_until(page, "presenterWindow")
    page.evaluate("questionShownTime = -1000")
    presenter_page.keyboard.press("PageDown")
    for window in (page, presenter_page):
        wait_until(window, "deckState.index == 2 && player.frame == player.frameCount - 1")
    presenter_page.keyboard.press("b")
    wait_until(page, "deckState.isBlank")
    presenter_page.set_viewport_size({"width": 380, "height": 700})
    assert presenter_page.locator("#notes").bounding_box()["width"] > 300


def test_the_fullscreen_toolbar_does_not_overlap_the_slide_and_swipes_navigate(page, deck_path):
    open_deck_at(page, deck_path, 5)
    page.click("#full-screen")
    wait_until(page, "document.fullscreenElement && !getElement('toolbar').checkVisibility()")
    for start, end, index in ((900, 300, 5), (300, 900, 4)):
        page.mouse.move(start, 300)
        page.mouse.down()
        page.mouse.move(end, 310)
        page.mouse.up()
        wait_until(page, f"deckState.index == {index}")
    page.mouse.move(500, page.evaluate("innerHeight") - 5, steps=3)
    slide_box, toolbar_box = (page.locator(name).bounding_box() for name in ("#slide-container", "#toolbar"))
    assert slide_box["y"] + slide_box["height"] <= toolbar_box["y"] + 1


def test_the_notes_of_a_problems_first_slide_have_its_answer_as_math(page, deck_path):
    open_deck_at(page, deck_path, "presenter")
    assert "6.26" in page.inner_text("#notes") and "Only the height" in page.inner_text("#notes")
    assert page.locator("#notes math").count()


def test_notes_have_math_only_between_dollar_signs_that_enclose_a_valid_formula():
    (math_line, price_line, invalid_line) = parse_notes("Use $v_0$.\n$5 or $6\n$\\frac{a$")
    assert [span.text for span in math_line if span.is_math] == ["v_0"]
    assert [price_line, invalid_line] == [(TextSpan("$5 or $6"),), (TextSpan("$\\frac{a$"),)]


@pytest.mark.slow
def test_an_upright_phone_has_large_text_and_a_zoomed_page_ignores_swipes(page, deck_path):
    page.set_viewport_size({"width": 360, "height": 740})
    open_deck_at(page, deck_path, 1)
    for index in range(7):
        page.evaluate(f"goToSlide({index}, {{ step: Infinity, isPlaying: false }})")
        boxes = page.locator("#current-slide :is(h1, p, math)").evaluate_all(
            "elements => elements.map(element => "
            "[parseFloat(getComputedStyle(element).fontSize), element.getBoundingClientRect().right])"
        )
        assert boxes and all(font_size >= 16 and 0 < right <= 360 for font_size, right in boxes)
    page.context.new_cdp_session(page).send("Emulation.setPageScaleFactor", {"pageScaleFactor": 2})
    wait_until(page, "getComputedStyle(getElement('viewer')).touchAction == 'manipulation'")
    page.mouse.move(20, 100)
    page.mouse.down()
    page.mouse.move(150, 100)
    page.mouse.up()
    assert page.evaluate("[deckState.index, deckState.step]") == [6, 3]


def test_a_truncated_file_shows_an_error(page, deck_path, tmp_path):
    text = deck_path.read_text("utf-8")
    (truncated_path := tmp_path / "cut.html").write_text(text[: text.index('id="media-2"') + 500], "utf-8")
    open_deck_at(page, truncated_path, 4)
    assert "cut off" in page.inner_text("#status")
    press_key(page, "Home", "deckState.index == 0 && !getElement('status').textContent")


@pytest.mark.slow
def test_scrubbing_stays_under_the_safari_replace_state_rate_limit(page, deck_path):
    open_deck_at(page, deck_path, "3.1")
    page.evaluate("""() => {
        window.callTimes = [];
        const replaceState = history.replaceState.bind(history);
        history.replaceState = (...values) => (callTimes.push(performance.now()), replaceState(...values));
        for (let count = 0; count < 150; count++) player.dispatchAction("seek", 2 + count % 5);
    }""")
    wait_until(page, "location.hash == '#3.6'")
    times = page.evaluate("callTimes")
    assert len(times) == 2 and times[1] - times[0] > 30_000 / 100
