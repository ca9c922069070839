"""The derivation, the script, the exports and saving under a name in the preview."""

import asyncio
import socket
import time
import tomllib
from functools import partial
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from helpers import expect_result, locate_field, start_export
from mechanim.clip.lecture import build_lecture
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.outputs.export_messages import reword_failure, select_remedy
from mechanim.preview.outputs.export_process import ExportProcess
from mechanim.preview.outputs.text_jobs import list_script_steps, list_stale_number_warnings, remove_narration
from mechanim.runtime.error_reporting import capture_failure
from mechanim.runtime.workers import WorkerPool
from mechanim.voice.catalog import find_voice

CLIP = """system = "mechanism"
problem = "A force of {F} pulls a crate."
given = { F = "60 N" }
physics.floor = { part = "floor" }
physics.crate = { part = "block", mass = 12, on = "floor" }
physics.pull = { part = "force", on = "crate", size = "= F", direction = "right" }
find = { a = "initial.crate.acceleration" }
playback = { seconds = 0.3, hold = 0 }
"""


def test_a_missing_voice_offers_a_silent_video():
    failure = capture_failure(partial(find_voice, None, "fr"))
    assert select_remedy(failure) == "omitVoice"
    assert reword_failure(failure).diagnostics[0].message == "there is no built-in voice for French."


def test_the_script_has_the_own_words_and_lists_those_of_a_removed_step():
    tree = parse_tree(CLIP + 'narration = { forces.crate = "Look.", removed = "Old." }')
    (response,) = list_script_steps(build_lecture(remove_narration(tree), Path("a.toml")), tree)
    assert response["steps"][0]["defaultText"] == "A force of {F} pulls a crate."
    assert [(step["path"], step["text"]) for step in response["steps"] if step["text"]] == [
        (["narration", "forces", "crate"], "Look."),
        (["narration", "removed"], "Old."),
    ]


def test_an_outdated_number_in_the_script_is_reported():
    tree = parse_tree(CLIP + 'narration.problem = "It is {F:.1f}, or 60 N, or 50 N."')
    (warning,) = list_stale_number_warnings(build_lecture(tree, Path("a.toml")))
    assert "say 50," in warning


def hold_connection(address):
    with socket.create_connection(address):
        time.sleep(60)


def run_blocking_pool(address):
    with WorkerPool(2) as workers:
        list(workers.run_jobs([partial(hold_connection, address)] * 2))


@pytest.mark.slow
def test_canceling_an_export_ends_its_workers():
    async def cancel_running_job(listener):
        process = ExportProcess(partial(run_blocking_pool, listener.getsockname()))
        first_message = asyncio.ensure_future(anext(process.iterate_messages(), None))
        connection, _ = await asyncio.to_thread(listener.accept)
        process.cancel_job()
        assert await first_message is None
        return connection

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        with asyncio.run(cancel_running_job(listener)) as connection:
            connection.settimeout(10)
            assert connection.recv(1) == b""  # the worker's exit closes its socket


@pytest.mark.slow
@pytest.mark.usefixtures("pause_videos")
def test_a_problem_becomes_a_quiz_and_is_saved_under_a_name(start_preview, page, write_file):
    page.goto(original_url := start_preview(write_file(CLIP, "crate.toml").name))
    expect(page.locator("#derivation")).to_contain_text("5.00")
    page.check("#include-derivation")
    start_export(page, "Quiz")
    page.locator("#export-result").get_by_text("Suggest ranges").click()
    expect(page.get_by_label("F from")).to_have_value("50 N")
    with page.expect_download() as download:
        start_export(page, "Quiz")
    assert download.value.suggested_filename == "crate-canvas.zip"
    page.click("#close-export")

    Image.new("RGB", (8, 8), "red").save("photo.jpg")
    page.evaluate("form.revealField('physics.crate.look')")
    with page.expect_file_chooser() as chooser:
        page.locator(".field", has=locate_field(page, "physics.crate.look")).get_by_text("Upload…").click()
    chooser.value.set_files("photo.jpg")
    expect(locate_field(page, "physics.crate.look")).to_have_value("photo.png")
    page.click("#save-as")
    page.fill("#save-name", "my crate")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text(f"Saved my crate.toml in the folder {Path.cwd().resolve()}")
    tree = tomllib.loads(Path("my crate.toml").read_text("utf-8"))
    assert tree["derive"] is True and tree["vary"]["F"]["to"] == "70 N"
    assert Path("crate.toml").read_text("utf-8") == CLIP

    locate_field(page, "given.F").fill("24 N")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(original_url)
    expect_result(page, "2 m/s²")
    expect(page.locator("#file-name")).to_have_text("my crate.toml")
