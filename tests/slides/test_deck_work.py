"""The work that a deck or a handout does, as counts of calls."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import cloudpickle
import pytest
from pptx.opc.package import OpcPackage

from mechanim import render
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip.lecture import load_lecture
from mechanim.derivation import deriver
from mechanim.slides.builder import build_deck
from mechanim.slides.deck import assemble_deck
from mechanim.slides.powerpoint.writer import PowerPointWriter
from mechanim.video.options import build_quality_options

CART = """
system = "mechanism"
problem = "A cart of {m} is pushed with {F}. Find its acceleration."
given = { m = "2 kg", F = "4 N" }
find = { a = "initial.cart.acceleration" }
playback = { seconds = 0.5, pauses = [{ at = 0, text = "How does it move?" }] }
[physics]
duration = 1
cart = { part = "block", mass = "= m", on = "floor" }
push = { part = "force", on = "cart", size = "= F" }
"""


def record_calls(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)

    def record_call(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, record_call)
    return calls


def test_a_deck_lays_out_the_motion_of_a_clip_once(write_file, monkeypatch):
    calls = record_calls(monkeypatch, render, "build_picture")
    build_deck(load_lecture(write_file(CART)), "l", Path("deck.html"))
    assert len(calls) == 1


def test_a_picture_has_the_same_frames_in_another_process(write_file):
    picture = render.lay_out_clip(load_lecture(write_file(CART)).get_only_clip(), build_quality_options("l"))
    copy = cloudpickle.loads(cloudpickle.dumps(picture))
    for frame in (0, picture.last_frame):
        assert render_frame(copy, frame).tobytes() == render_frame(picture, frame).tobytes()


@pytest.mark.parametrize(("with_answers", "expected_count"), [(False, 0), (True, 1)])
def test_only_the_key_of_a_worksheet_is_derived(write_file, monkeypatch, with_answers, expected_count):
    calls = record_calls(monkeypatch, deriver, "derive_solution")
    lecture = load_lecture(write_file("derive = true" + CART))
    build_deck(lecture, None, Path("sheet.pdf"), with_answers=with_answers)
    assert len(calls) == expected_count


def test_the_traversals_of_a_presentation_do_not_grow_with_its_slides(write_file, monkeypatch):
    calls = record_calls(monkeypatch, OpcPackage, "iter_rels")
    call_counts = []
    for slide_count in (2, 6):
        text = "".join(f'[[clips]]\ntitle = "A"\ntext = "$x^{index}$"\n' for index in range(slide_count))
        deck = assemble_deck(load_lecture(write_file(text)), iter(()), False)
        calls.clear()
        names = ZipFile(BytesIO(PowerPointWriter(None).write_deck(deck))).namelist()
        call_counts.append(len(calls))
        assert len(set(names)) == len(names)
        assert sum(name.startswith("ppt/media/image") for name in names) == slide_count
    assert call_counts[0] == call_counts[1]
