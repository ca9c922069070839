"""End-to-end tests of the preview's server and page, in Chromium."""

import http.client
import os
import re
import signal
from pathlib import Path
from urllib.parse import urlsplit

import av
import pytest
from playwright.sync_api import expect

from helpers import SHORT_PLAYBACK, expect_result, locate_field, run_cli, start_export

CLIP = """# My shot
system = "cannon"

[physics]
speed = 20      # fast enough
angle = 45
gravity = 10

[playback]
seconds = 1
hold = 0
"""
expect.set_options(timeout=60_000)


@pytest.fixture
def preview_url(start_preview, write_file):
    return start_preview(write_file(CLIP, "shot.toml").name)


def test_edit_render_save_and_download(preview_url, page):
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).netloc))
    page.goto(preview_url)
    expect_result(page, "40 m")
    locate_field(page, "physics.speed").fill("108 km/h")
    expect_result(page, "90 m")
    page.get_by_label("Speed slider").press("ArrowLeft")
    expect(locate_field(page, "physics.speed")).to_have_value(re.compile(r"^10\d km/h$"))

    locate_field(page, "physics.speed").fill("3 kg")
    expect(page.locator("[id='physics.speed:message']")).to_contain_text("needs a unit like m/s")
    expect(page.locator("#render-status")).to_contain_text("Out of date")
    assert (
        page.evaluate("player.video.readyState") > 1
        and page.get_attribute("#save", "aria-disabled") == "true"
    )

    locate_field(page, "physics.speed").fill("10")
    page.get_by_text("Questions", exact=True).press("Enter")
    page.get_by_label("Add a question").press("Enter")
    locate_field(page, "playback.pauses[1].at").fill("apex")
    expect_result(page, "10 m")
    page.get_by_role("button", name="landing at").press("Enter")
    expect(page.locator("#time-label")).to_have_text("1.41 s")
    landing_frame = page.evaluate("player.frame")
    page.keyboard.press(",")
    assert page.evaluate("player.frame") < landing_frame

    page.keyboard.press("Control+s")
    expect(page.locator("#notice")).to_have_text("Saved shot.toml.")
    assert Path("shot.toml").read_text() == CLIP.replace("20 ", "10 ") + 'pauses = [{at = "apex"}]\n'
    with page.expect_download(timeout=60_000) as download:
        start_export(page, "The motion only")
    with av.open(download.value.path()) as video:
        assert (video.streams.video[0].codec_context.height, video.streams.video[0].frames) == (1080, 241)
    assert hosts == {urlsplit(preview_url).netloc} and list(Path().iterdir()) == [Path("shot.toml")]


def test_a_newer_edit_cancels_an_older_render(preview_url, page):
    page.goto(preview_url)
    expect_result(page, "40 m")
    page.get_by_text("Playback", exact=True).click()
    locate_field(page, "playback.seconds").fill("600")
    page.wait_for_timeout(300)
    assert page.get_attribute("#viewer", "data-state") == "rendering"
    page.evaluate(
        "lengths = []; addEventListener('playing', ({target}) => lengths.push(target.duration), true)"
    )
    locate_field(page, "playback.seconds").fill("2")
    expect_result(page, "40 m")
    page.wait_for_function("() => player.frameRate == 30 && lengths.length > 1")
    assert max(page.evaluate("lengths")) < 2.1


def test_the_opening_plays_before_the_whole_clip_is_drawn(preview_url, page):
    page.goto(preview_url)
    page.wait_for_function("() => player.frameRate == 30")
    page.get_by_text("Playback", exact=True).click()
    page.evaluate(
        "videos = new Set(); addEventListener('playing', ({target}) => target.duration > 1.5 || "
        "!target.loop ? videos.add(target) : null, true)"
    )
    locate_field(page, "playback.seconds").fill("7")
    page.wait_for_function("() => videos.size > 1")
    (opening_duration, is_opening_looped), (duration, is_looped) = page.evaluate(
        "[...videos].slice(0, 2).map((video) => [video.duration, video.loop])"
    )
    assert (opening_duration, duration) == pytest.approx((1, 7), abs=0.1)
    assert is_looped and not is_opening_looped


def test_an_external_change_is_rendered_and_preserved(preview_url, page):
    page.goto(preview_url)
    locate_field(page, "physics.speed").fill("30")
    locate_field(page, "physics.angle").fill("15")
    expect_result(page, "45 m")
    Path("shot.toml").write_text(CLIP + "half typed")
    expect(page.locator("#diagnostics")).to_contain_text("Line 12")
    Path("shot.toml").write_text(external_text := CLIP.replace("angle = 45", "angle = 90 # new"))
    expect_result(page, "0 m")
    expect(locate_field(page, "physics.angle")).to_have_value("90")
    expect(page.locator("#conflicts")).to_contain_text("your edit of Physics › Angle")
    page.click("#save")
    expect(page.locator("#notice")).to_have_text("Saved shot.toml.")
    assert Path("shot.toml").read_text() == external_text.replace("20 ", "30 ")

    page.click("#open-gallery")
    page.click("#gallery [value=puck_stick]")
    expect_result(page, "0.615 m/s")
    page.click("#save")
    page.fill("#save-name", "shot")
    page.click("#confirm-save")
    expect(page.locator("#save-message")).to_contain_text("shot.toml exists already")
    assert "My shot" in Path("shot.toml").read_text()


def request_status(preview_url, method, path, body="{}", **headers):
    (connection := http.client.HTTPConnection(urlsplit(preview_url).netloc)).request(
        method, path, body, headers
    )
    return connection.getresponse().status


def test_the_server_rejects_other_hosts_origins_and_invalid_requests(preview_url):
    host, base_path = urlsplit(preview_url)[1:3]

    def get_status(method, path, body="{}", **headers):
        return request_status(preview_url, method, base_path + path, body, **headers)

    assert host.startswith("127.0.0.1:")
    assert (get_status("GET", ""), get_status("POST", "api/file", Origin=f"http://{host}")) == (200, 200)
    assert get_status("GET", "", Host="elsewhere.invalid") == get_status("POST", "api/save") == 403
    assert {get_status("POST", "api/save", Origin=origin) for origin in ("null", "http://127.0.0.1:1")} == {
        403
    }
    assert get_status("GET", "web/../cli.py") == 404
    assert get_status("POST", "api/save", "[", Origin=f"http://{host}") == 400
    assert "in use" in run_cli("preview", "shot.toml", "--port", host.split(":")[1], status=2)


def test_the_token_is_required_and_its_secret_is_private(start_preview):
    preview_url = start_preview("atwood")
    host, base_path = urlsplit(preview_url)[1:3]
    for invalid_path in ("/", base_path[:-2] + "/", base_path[:-1] + "0/"):
        assert request_status(preview_url, "GET", invalid_path) == 403
        assert request_status(preview_url, "POST", f"{invalid_path}api/file", Origin=f"http://{host}") == 403
    state_paths = list(Path(os.environ["XDG_STATE_HOME"]).rglob("*"))
    assert (
        len(base_path) > 32 and state_paths and not any(path.stat().st_mode & 0o077 for path in state_paths)
    )


@pytest.mark.slow
def test_after_a_restart_a_page_can_save_only_its_original_file(start_process, write_file, page):
    def start_server(name, port):
        server = start_process("mechanim", "preview", name, "--no-browser", "--port", port)
        return server, re.search(r"http\S+", server.stdout.readline())[0]

    def stop_server(server):
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=15)

    write_file(CLIP, "shot.toml"), write_file(CLIP, "other.toml")
    server, preview_url = start_server("shot.toml", 0)
    page.goto(preview_url)
    locate_field(page, "physics.speed").fill("20.0")
    expect_result(page, "40 m")
    stop_server(server)
    locate_field(page, "physics.speed").fill("")
    locate_field(page, "physics.speed").press_sequentially("30", delay=100)
    server, _ = start_server("other.toml", urlsplit(preview_url).port)
    expect(page.locator("#diagnostics")).to_contain_text("another file's preview")
    assert (
        page.evaluate("fetch('api/save', {method: 'POST', body: '{}'}).then(response => response.status)")
        == 403
    )
    stop_server(server)
    server, restarted_url = start_server("shot.toml", 0)
    expect_result(page, "90 m")
    page.click("#save")
    expect(page.locator("#notice")).to_have_text("Saved shot.toml.")
    stop_server(server)
    assert restarted_url == preview_url and Path("other.toml").read_text() == CLIP
    assert Path("shot.toml").read_text() == CLIP.replace("20 ", "30 ")


@pytest.mark.parametrize(
    ("text", "message"), [(None, "no such file"), ("[[clips]]\nuse = 'canon'", "no example")]
)
def test_a_missing_or_invalid_file_is_rejected(write_file, text, message):
    assert message in run_cli("preview", write_file(text) if text else "gone.toml", status=2)


@pytest.mark.slow
def test_reverted_edits_preserve_keys_and_comments(preview_url, page, write_file):
    text = 'system = "bouncing_balls"\n[physics]\nduration = 1  # short\n[physics.box]\nwidth = 9  # wide\n'
    text += SHORT_PLAYBACK
    page.goto(preview_url)
    write_file(text, "shot.toml")
    locate_field(page, "physics.box").uncheck()
    locate_field(page, "physics.duration").fill("")
    locate_field(page, "physics.box").check()
    locate_field(page, "physics.duration").fill("2")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#notice")).to_have_text("Saved shot.toml.")
    assert Path("shot.toml").read_text() == text.replace("= 1 ", "= 2 ")

    write_file(f'system = "wall_rebound"\n{SHORT_PLAYBACK}', "shot.toml")
    locate_field(page, "physics.frame_times").fill("16,7 ms, 33,3 ms")
    assert page.evaluate("editHistory.state.edits")[0][1] == ["16,7 ms", "33,3 ms"]
