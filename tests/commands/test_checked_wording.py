"""Assumption checks and vote feedback in each command and output format."""

import re
import tomllib

import pytest
from jsonschema import Draft7Validator
from pptx import Presentation

from helpers import extract_pdf_text, run_cli
from mechanim.clip.json_schema import build_clip_schema, build_lecture_schema
from mechanim_physics import find_system

CLIP = """
system = "mechanism"
assume = ["F < 50 N"]
given = { F = "8 N", m = "4 kg" }
find.a = "initial.box.acceleration"
reruns.heavier = "m = 2 * m"
physics.box = { part = "block", mass = "= m", on = "floor" }
physics.push = { part = "force", on = "box", size = "= F" }
physics.duration = 1

[playback]
seconds = 0.2
hold = 0

[[playback.pauses]]
at = 0
seconds = 0.1
text = "At twice the mass it is"
choices = [
    { text = "gentle", when = "heavier.a < 2", feedback = "Divide {F} by both masses." },
    { text = "brisk", when = ["heavier.a >= 2"] },
    "undefined",
]
"""
LARGE_FORCE_SETTING = ("--set", "given.F=20 N")
FEEDBACK_PATTERN = re.compile(r"Divide 20\sN by both masses")


@pytest.mark.parametrize(
    "command",
    [
        ["solve"],
        ["check"],
        ["render", "-ql"],
        *(["slides", "-ql", "-o", f"a.{kind}"] for kind in ("pdf", "html", "pptx")),
    ],
    ids=" ".join,
)
def test_each_command_rejects_a_false_assumption(write_file, command):
    message = run_cli(*command, write_file(CLIP), "--set", "given.F=60 N", status=2)
    assert re.search(r'assume: "F < 50 N" is false: F is 60\sN', message)


def test_a_cached_clip_does_not_skip_the_check_of_correct(write_file):
    text = re.sub(r"(?s)choices = .*", 'choices = ["right", "left"]\ncorrect = "A"\n', CLIP)
    reversed_text = text.replace('size = "= F"', 'size = "= F", direction = "left"')
    run_cli("slides", write_file(reversed_text), "-o", "a.pdf")
    arguments = ("slides", write_file(text), "-o", "a.pdf", "--set", "physics.push.direction=left")
    assert "box moves in another direction" in run_cli(*arguments, status=2)


def test_only_the_answer_key_has_the_check_mark_and_the_feedback(build_deck_file):
    worksheet = extract_pdf_text(build_deck_file("sheet.pdf", CLIP, *LARGE_FORCE_SETTING))
    answer_key = extract_pdf_text(build_deck_file("key.pdf", CLIP, "--answers", *LARGE_FORCE_SETTING))
    assert "brisk" in worksheet and "✓" not in worksheet and not FEEDBACK_PATTERN.search(worksheet)
    assert re.search(rf"A gentle {FEEDBACK_PATTERN.pattern}\. B ✓ brisk C undefined", answer_key)


def test_decks_show_feedback_on_the_answer_slide_and_in_the_notes(build_deck_file):
    *earlier_slides, last_slide = Presentation(build_deck_file("a.pptx", CLIP, *LARGE_FORCE_SETTING)).slides

    def get_text(slide):
        return " ".join(slide.element.itertext())

    assert FEEDBACK_PATTERN.search(get_text(last_slide)) and re.search(r"B ✓\s+brisk", get_text(last_slide))
    assert not any(FEEDBACK_PATTERN.search(get_text(slide)) for slide in earlier_slides)
    assert re.search(f"A: {FEEDBACK_PATTERN.pattern}", last_slide.notes_slide.notes_text_frame.text)

    html = build_deck_file("a.html", CLIP, "--students", *LARGE_FORCE_SETTING).read_text("utf-8")
    assert html.index("undefined</span>") < FEEDBACK_PATTERN.search(html).start()
    assert len(FEEDBACK_PATTERN.findall(html)) == 1


def test_the_json_schemas_include_the_claim_keys():
    tree = tomllib.loads(CLIP)
    validator = Draft7Validator(build_clip_schema(find_system("mechanism")))
    assert validator.is_valid(tree)
    assert not validator.is_valid(tomllib.loads(CLIP.replace("feedback", "feedbak")))
    assert Draft7Validator(build_lecture_schema()).is_valid({"clips": [tree]})
