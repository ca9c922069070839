from pathlib import Path

import pytest

from helpers import run_cli
from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture
from mechanim.text.latex import convert_latex_to_text
from mechanim_physics import InputError


def test_an_entry_overrides_the_lecture_which_overrides_the_clip_file(write_file):
    write_file(
        'system = "cannon"\nstyle = {theme = "dark", text_size = 1.2}\nphysics.speed = 7',
        "week/clips/mine.toml",
    )
    text = r"""
style.theme = "light"
labels.center_of_mass = "Schwerpunkt"
labels.puck = "Scheibe"
[[clips]]
use = 'clips\mine.toml'
physics.angle = 20
[[clips]]
Use = "Puck-Stick"
style.theme = "dark"
[[clips]]
system = "bullets"
"""
    cannon, puck, bullets = load_lecture(write_file(text, "week/lecture.toml")).clips.values()
    assert (cannon.physics.speed, cannon.physics.angle, cannon.style.theme, cannon.style.text_size) == (
        7,
        20,
        "light",
        1.2,
    )
    assert (puck.style.theme, puck.labels["puck"]) == ("dark", "Scheibe")
    assert (bullets.style.theme, bullets.labels["center_of_mass"]) == ("light", "Schwerpunkt")


def test_a_name_that_is_both_an_example_and_an_edited_file_is_ambiguous(write_file):
    lecture = write_file('[[clips]]\nuse = "cannon"')
    run_cli("new", "cannon")
    assert len(load_lecture(lecture).clips) == 1
    write_file('system = "cannon"\nphysics.speed = 3', "cannon.toml")
    with pytest.raises(InputError, match=r'use = "cannon\.toml"'):
        load_lecture(lecture)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("clips = []", "from 1 to 100"),
        ("[[clips]]\nuse = 'cannon'\n" * 101, "from 1 to 100"),
        ("[[clip]]\nuse = 'cannon'", "Did you mean clips"),
        ("clips = ['cannon']", "clips[1]"),
        ("theme = 'light'\n[[clips]]\nuse = 'cannon'", "theme under [style]"),
        ("labels.pukc = 'x'\n[[clips]]\nuse = 'puck_stick'", "Did you mean puck"),
        ("[[clips]]\nphysics.speed = 3", "clip 1: use: this is missing"),
        ("[[clips]]\nuse = 'canon'", "Did you mean cannon"),
        ("[[clips]]\nuse = 'gone.toml'", "no file"),
        ("[[clips]]\nuse = 'clip.toml'", "this is a lecture"),
        ("[[clips]]\nuse = 'cannon'\nnotes = \"\\frac\"", "backslash"),
        (
            "[[clips]]\nuse = 'cannon'\n[[clips]]\nuse = 'bullets'\nphysics.peices = 3",
            "clip 2 (bullets): physics.peices",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_check_reports_the_input_error_of_a_lecture(write_file, text, expected_message):
    assert expected_message in run_cli("check", write_file(text), status=2)


@pytest.mark.parametrize("name", list_example_lectures())
def test_every_clip_in_a_bundled_lecture_has_notes_a_question_and_an_answer(name):
    run_cli("new", name)
    for clip in load_lecture(Path(f"{name}.toml")).clips.values():
        assert clip.notes and clip.playback.pauses[0].text and clip.playback.pauses[0].answer


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{1}{2} m v^2", "(1/2)mv²"),
        (r"\omega_0 = \sqrt{g/L}", "ω₀ = √(g/L)"),
        (r"\frac{a+b}{c} < 50%", "((a+b)/c) < 50%"),
        (r"v_{\text{top}}^{n+1}", "v_(top)^(n+1)"),
        (r"\vec{p}", "p\u20d7"),
    ],
)
def test_latex_converts_to_unicode_text(latex, text):
    assert convert_latex_to_text(latex) == text
