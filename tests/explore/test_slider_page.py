"""Browser tests of the slider page, and of its slide in a web deck."""

import base64
from contextlib import chdir
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from helpers import run_cli
from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.renderer import ShapeRenderer
from mechanim.explore import views

pytestmark = pytest.mark.slow
SLED = Path(__file__).parent / "sled.toml"
PHONE_SIZE = {"width": 390, "height": 700}
LECTURE = """
[[clips]]
system = "cannon"
style.theme = "light"
physics = { speed = 20, angle = 50 }
show = { readouts = ["ball.speed"], graphs = ["ball.height"] }
vary.speed = [14, 20]

[[clips]]
system = "mechanism"
physics.cart = { part = "block", on = "floor", at = 0, speed = 2, look = "flag.png" }
physics.ball = { part = "ball", on = "floor", at = 3 }
physics.duration = 2
show.readouts = ["cart.speed"]
vary."cart.speed" = [2, 3]
"""


@pytest.fixture(scope="module")
def sled_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("sliders") / "sled.html"
    run_cli("explore", SLED, "-o", path)
    return path


@pytest.fixture(scope="module")
def lecture_page(tmp_path_factory):
    """Return the path of the page of LECTURE, and the graph of each run by problem, view and stop."""
    graphs = []
    encode_run = views.encode_run
    with chdir(tmp_path_factory.mktemp("sliders")), pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            views, "encode_run", lambda graph, *rest: graphs.append(graph) or encode_run(graph, *rest)
        )
        flag = Image.new("RGB", (120, 80), "red")
        flag.paste("yellow", (0, 0, 50, 30))
        flag.save("flag.png")
        Path("week.toml").write_text(LECTURE)
        run_cli("explore", "week.toml", "-o", "week.html")
        return Path("week.html").absolute(), np.reshape(np.array(graphs, object), (2, 2, 2))


def wait_until(frame, condition="true"):
    frame.wait_for_function(f"() => window.openProblem && !state.isLoading && {condition}")


def open_page(page, path):
    page.emulate_media(reduced_motion="reduce")
    page.goto(path.as_uri())
    wait_until(page)


def capture_canvas(page):
    url = page.evaluate("context.canvas.toDataURL()")
    return Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")


def test_the_keyboard_changes_the_statement_and_the_answer_offline(page, sled_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    open_page(page, sled_path)
    assert page.inner_text("h1") == "A sled on a <i>rough</i> slope </script>"
    assert "3.21" in page.inner_text("#answers")
    page.get_by_role("slider", name="theta").press("ArrowRight")
    wait_until(page)
    assert "slope of 45°" in page.inner_text("#statement")
    assert "5.55" in page.inner_text("#answers")
    assert "5.55" in page.get_by_role("img").get_attribute("aria-label")
    with_ghost = capture_canvas(page)
    page.get_by_label("Show the previous run").uncheck()
    assert capture_canvas(page) != with_ghost
    page.get_by_role("button", name="Play or pause").press("Enter")
    wait_until(page, "state.position > 2")
    page.keyboard.press("k")
    assert page.evaluate("!state.isPlaying && Number.isInteger(state.position)")
    assert requests == [sled_path.as_uri()]


def test_a_disabled_stop_says_why_and_shows_no_other_numbers(page, sled_path):
    open_page(page, sled_path)
    page.get_by_role("slider", name="mu").press("End")
    assert page.locator(".ticks .disabled").count() == 1
    page.get_by_role("slider", name="theta").press("Home")
    wait_until(page)
    assert '"a > 0" is false' in page.inner_text("#message")
    assert not page.inner_text("#answers")
    assert not page.is_visible("canvas")
    assert not page.is_visible("#statement")


def test_touch_works_in_a_sandboxed_iframe_on_a_phone(browser, sled_path):
    host_path = sled_path.with_name("host.html")
    host_path.write_text(
        '<meta name="viewport" content="width=device-width"><body style="margin: 0">'
        '<iframe src="sled.html" sandbox="allow-scripts" style="border: 0; width: 100vw; height: 99vh">'
    )
    with browser.new_context(viewport=PHONE_SIZE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(host_path.as_uri())
        frame = page.frames[1]
        wait_until(frame)
        slider = frame.get_by_role("slider", name="theta")
        slider.tap(position={"x": slider.bounding_box()["width"] - 5, "y": 20})
        wait_until(frame, "state.valueIndices[0] == 2")
        assert "5.55" in frame.inner_text("#answers")
        assert frame.evaluate("state.scene.view.name") == "tall"
        assert frame.evaluate("document.documentElement.scrollWidth") <= PHONE_SIZE["width"]
        assert frame.locator("#stage").bounding_box()["height"] <= PHONE_SIZE["height"]


def test_frames_match_the_cairo_renderer(page, lecture_page):
    path, graphs = lecture_page
    open_page(page, path)
    for problem_index, stop_index in ((0, 0), (1, 1)):
        page.get_by_label("Problem").select_option(index=problem_index)
        wait_until(page, f"state.problem.index == {problem_index}")
        page.get_by_label("Show the previous run").uncheck()
        page.evaluate(f"setSliderValue(0, {stop_index})")
        last_frame = page.evaluate("getLastFrame(state.scene.stop)")
        for frame in (0, last_frame // 2, last_frame):
            page.get_by_role("slider", name="Time").fill(str(frame))
            actual = capture_canvas(page)
            shapes = graphs[problem_index, 0, stop_index].evaluate_shapes(Instant(frame))
            renderer = ShapeRenderer(actual.size, page.evaluate("state.problem.colors.background"))
            expected = renderer.render_image(enumerate(shapes)).convert("RGB")
            # The blur removes differences in antialiasing. Those at an image's edge are the largest.
            pair = [
                np.asarray(image.filter(ImageFilter.GaussianBlur(1)), int) for image in (actual, expected)
            ]
            assert np.abs(pair[0] - pair[1]).max() < (40, 90)[problem_index]


def test_no_number_and_no_impact_is_interpolated(page, lecture_page):
    open_page(page, lecture_page[0])
    page.evaluate("openProblem(1)")
    (impact_frame,) = page.evaluate("state.scene.stop.eventFrames")[:1]
    images = {}
    for position in (impact_frame, impact_frame + 0.9, 2, 2.5):
        page.evaluate(f"seekPosition({position})")
        images[position] = capture_canvas(page)
    assert images[impact_frame] == images[impact_frame + 0.9]
    assert images[2] != images[2.5]
    page.evaluate("openProblem(0)")
    # The readout is the only rigid track whose outline changes in most frames.
    assert page.evaluate("""() => {
        const track = state.scene.tracks.find((track) => new Set(track.outlineIndices).size > 20);
        return track.getShape(5, 0.7).vertices === track.getShape(5, 0).vertices;
    }""")


def test_the_slider_slide_keeps_its_keys_and_swipes_and_follows_the_presenter(page, build_deck_file):
    text = 'system = "cannon"\nexplore = true\nphysics.speed = 20\nvary.speed = [10, 20]'
    page.goto(build_deck_file("deck.html", text).absolute().as_uri() + "#2")
    frame = page.wait_for_selector("iframe").content_frame()
    wait_until(frame)
    slider = frame.get_by_role("slider", name="speed")
    slider.press("ArrowLeft")
    wait_until(frame, "state.valueIndices[0] == 0")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 20)
    page.mouse.up()
    wait_until(frame, "state.valueIndices[0] == 1")
    assert page.evaluate("deckState.index") == 1
    with page.expect_popup() as popup:
        page.evaluate("openPresenter()")
    presenter_frame = popup.value.wait_for_selector("iframe").content_frame()
    wait_until(presenter_frame)
    presenter_frame.get_by_role("slider", name="speed").press("Home")
    wait_until(frame, "state.valueIndices[0] == 0")
    slider.press("PageUp")
    page.wait_for_function("() => deckState.index == 0")


def test_a_run_at_rest_may_have_the_largest_forces(write_file):
    path = write_file('[[clips]]\nuse = "mechanism"\nvary."crate.mass" = ["3.0 kg", "10 kg"]')
    run_cli("explore", path, "-o", path.with_suffix(".html"))
    assert 'id="run-0-wide-1"' in path.with_suffix(".html").read_text(encoding="utf-8")
