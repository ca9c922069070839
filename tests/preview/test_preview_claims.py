"""Editing of conditions in the preview, and detection of a stale `correct`."""

import asyncio
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers import locate_field
from mechanim.analysis.variants import solve_variants
from mechanim.clip.lecture import build_lecture
from mechanim.preview.app import PreviewApp
from mechanim.preview.document import Document
from mechanim.preview.edits.apply_edits import build_edited_text, build_pinned_tree, wrap_in_lecture
from mechanim.preview.request_models import SaveRequest
from mechanim_physics import InputError

CLIP = """system = "mechanism"
given = { F = "8 N", m = "4 kg" }
find.a = "initial.box.acceleration"
physics.box = { part = "block", mass = "= m", on = "floor", friction = 0.5 }
physics.push = { part = "force", on = "box", size = "= F" }
physics.duration = 1

[playback]
seconds = 0.2
hold = 0

[[playback.pauses]]
at = 0
seconds = 0.1
choices = ["stays", "slides"]
correct = "A"
"""
LARGE_FORCE_EDIT = (["given", "F"], "40 N")
PAUSE_PATH = ["playback", "pauses", 0]


def prefix_edits(prefix, edits):
    return [([*prefix, *path], *rest) for path, *rest in edits]


@pytest.mark.parametrize(
    ("text", "prefix"),
    [(CLIP, []), (wrap_in_lecture(CLIP), ["clips", 0]), ('[[clips]]\nuse = "used.toml"\n', ["clips", 0])],
    ids=["clip", "entry", "use"],
)
def test_correct_is_pinned_to_the_values_at_the_time_of_its_edit(write_file, text, prefix):
    write_file(CLIP, "used.toml")

    def get_correct_choices(*edits):
        tree = build_pinned_tree(text, prefix_edits(prefix, edits), Path("edited.toml"))
        (clip,) = build_lecture(tree, Path("edited.toml")).clips.values()
        return solve_variants(clip)[0].correct_choices[0]

    new_correct = ([*PAUSE_PATH, "correct"], "B")
    assert get_correct_choices((["given", "F"], "12 N")) == (0,)
    assert get_correct_choices(LARGE_FORCE_EDIT, new_correct) == (1,)
    for edits in (
        [LARGE_FORCE_EDIT],
        [LARGE_FORCE_EDIT, ([*PAUSE_PATH, "text"], "It")],
        [LARGE_FORCE_EDIT, ([*PAUSE_PATH, "choices", 1], 0, "move")],
        [LARGE_FORCE_EDIT, new_correct, (["given", "F"], "8 N")],
    ):
        with pytest.raises(InputError, match="written for other numbers"):
            get_correct_choices(*edits)


def test_a_stale_correct_is_not_saved(write_file):
    path = write_file(text := wrap_in_lecture(CLIP))
    document = Document(path)
    request = SaveRequest(
        text=text,
        edits=prefix_edits(["clips", 0], [LARGE_FORCE_EDIT]),
        revision=document.read_text_and_revision()[1],
    )
    server = PreviewApp(document)
    try:
        with pytest.raises(InputError, match=r"clip 1.*written for other numbers"):
            asyncio.run(anext(server.save_file(request)))
    finally:
        server.stop_workers()
    assert path.read_text("utf-8") == text


def test_rename_updates_conditions_and_feedback():
    text = CLIP.replace('"slides"', '{ text = "b", when = "big.a < a and m > 0", feedback = "a is {a}" }')
    text = 'assume = "m > 1 kg"\nreruns.big = "m = 2 * m"\n' + text
    renames = [(["given", "m"], "M"), (["find", "a"], "acc"), (["reruns", "big"], "heavy")]
    tree = tomllib.loads(build_edited_text(text, [(*rename, "rename") for rename in renames]))
    assert (tree["assume"], tree["reruns"]) == ("M > 1 kg", {"heavy": "M = 2 * M"})
    expected = {"text": "b", "when": "heavy.acc < acc and M > 0", "feedback": "a is {acc}"}
    assert tree["playback"]["pauses"][0]["choices"][1] == expected


@pytest.mark.usefixtures("pause_videos")
def test_the_form_adds_conditions_to_a_vote(start_preview, page, write_file):
    path = write_file(CLIP)
    page.goto(start_preview(path.name))
    expect(page.locator("#storyboard .correct")).to_contain_text("stays")
    locate_field(page, "given.F").fill("40 N")
    expect(page.locator("#diagnostics")).to_contain_text("written for other numbers")

    page.get_by_label("Add conditions and feedback").click()
    locate_field(page, "playback.pauses[1].choices[1].when").fill("a = 0")
    locate_field(page, "playback.pauses[1].choices[2].when").fill("a > 0")
    locate_field(page, "playback.pauses[1].choices[1].feedback").fill("Compare {F} with friction.")
    locate_field(page, "playback.pauses[1].correct").get_by_label("A").uncheck()
    page.get_by_text("Assumptions", exact=True).click()
    locate_field(page, "assume").fill("F < 30 N")
    expect(page.locator("[id='assume:message']")).to_contain_text("F is 40")
    locate_field(page, "assume").fill("F < 50 N")
    expect(page.locator("#storyboard .correct")).to_contain_text("slides")
    expect(page.locator("#storyboard .feedback")).to_contain_text("Compare 40")
    page.click("#save")
    expect(page.locator("#unsaved")).to_be_hidden()
    tree = tomllib.loads(path.read_text("utf-8"))
    assert tree["assume"] == ["F < 50 N"]
    assert tree["playback"]["pauses"][0]["choices"] == [
        {"text": "stays", "when": ["a = 0"], "feedback": "Compare {F} with friction."},
        {"text": "slides", "when": ["a > 0"]},
    ]
