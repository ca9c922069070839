"""Votes with `choices = "auto"`: their values, their order, their errors and their outputs."""

import math
import subprocess
import sys
from collections import Counter
from itertools import combinations

import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import load_clip
from mechanim.commands.cli import app
from mechanim.derivation.mistakes import wrong_answers
from mechanim.derivation.mistakes.choice_selection import WrongAnswer, select_choices
from mechanim.picture import build_picture
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line
from mechanim.versions.version import solve_version
from mechanim_physics import InputError

CLIP = """system = "mechanism"
[given]
mu = 0.2
theta = "35°"
[vary]
theta = { from = "25°", to = "50°", step = "1°" }
[physics]
ramp = { part = "incline", angle = "= theta" }
crate = { part = "block", mass = 2, on = "ramp", friction = "= mu" }
[find]
a = "initial.crate.acceleration"
[[playback.pauses]]
at = 0
text = "Its acceleration is"
choices = "auto"
"""
DRAG = 'air = { part = "drag", on = "crate", quadratic = 0.3 }\n'


def write_clip(tmp_path, text=CLIP):
    (path := tmp_path / "crate.toml").write_text(text, encoding="utf-8")
    return path


def read_vote(clip, **values):
    """Return the feedback by each choice's text, and the text of the right choice."""
    (question,) = solve_version(clip, values).script.questions
    texts = [format_plain_line(choice).replace("\u00a0", " ") for choice in question.choices]
    feedback = [
        "".join(format_plain_line(paragraph.runs) for paragraph in entry) for entry in question.feedback
    ]
    (index,) = question.correct_indices
    return dict(zip(texts, feedback, strict=True)), texts[index]


def format_acceleration(degrees, coefficient):
    angle = math.radians(degrees)
    return f"{9.81 * (math.sin(angle) - coefficient * math.cos(angle)):.2f} m/s²"


def test_a_vote_has_the_right_value_and_three_named_mistakes(tmp_path):
    choices, correct = read_vote(load_clip(write_clip(tmp_path)))
    assert (correct, choices.pop(correct)) == (format_acceleration(35, 0.2), "")
    assert len(set(choices.values()) - {""}) == 3


def test_versions_follow_their_numbers_and_share_one_derivation(tmp_path, monkeypatch):
    calls = []
    select = wrong_answers.select_starting_equations
    monkeypatch.setattr(
        wrong_answers, "select_starting_equations", lambda *arguments: calls.append(1) or select(*arguments)
    )
    clip = load_clip(write_clip(tmp_path, CLIP.replace("0.2", "0.25")))
    checked_count = 0
    for degrees in (28, 33, 41, 47):
        choices, correct = read_vote(clip, theta=f"{degrees}°")
        assert correct == format_acceleration(degrees, 0.25)
        for text in (text for text, feedback in choices.items() if feedback == "This leaves out friction."):
            assert text == format_acceleration(degrees, 0)
            checked_count += 1
    assert (len(calls), checked_count > 0) == (1, True)


@pytest.mark.slow
def test_a_setting_that_changes_the_motion_is_derived_again(tmp_path):
    text = CLIP.replace("initial.crate.acceleration", "initial.crate.friction_force")
    _, correct = read_vote(load_clip(write_clip(tmp_path, text), ["given.mu=0.9"]))
    assert correct == f"{2 * 9.81 * math.sin(math.radians(35)):.1f} N"


@pytest.mark.slow
def test_asks_takes_any_formula_beside_a_typed_solution_and_is_translated(tmp_path):
    text = CLIP + 'asks = "initial.crate.normal_force"\n[[solution]]\ntext = "Resolve the weight."\n'
    settings = ["style.language=german", "style.decimal_mark=,", "given.mu=0,2"]
    choices, correct = read_vote(load_clip(write_clip(tmp_path, text), settings))
    assert correct == "16,1 N"
    assert choices["19,6 N"].startswith("Hier wird die Normalkraft der Gewichtskraft gleichgesetzt")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLIP + 'correct = "A"', r"pauses\[1\].correct.*finds the right choice itself"),
        (CLIP + 'asks = ["a", "mu"]', r"pauses\[1\].asks.*needs one value, but this asks for a, mu"),
        (CLIP.replace('a = "initial.crate.acceleration"', ""), "needs one value, but none is named"),
        (CLIP + 'asks = "initial.crate.speed"', r"pauses\[1\].choices.*which is 0"),
        (
            CLIP.replace("[find]", DRAG + "[find]") + 'asks = "final.crate.speed"',
            r"pauses\[1\].choices.*none were found",
        ),
    ],
)
def test_an_impossible_vote_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_vote(load_clip(write_clip(tmp_path, text)))


def test_neither_the_letter_nor_the_rank_identifies_the_right_choice():
    letters, ranks = Counter(), Counter()
    for step in range(60):
        expected = 2 + step / 7
        answers = [
            WrongAnswer(expected * factor, str(factor)) for factor in (1.03, 1.4, 1.45, 0.6, 80, 2, 0.3)
        ]
        choices, index = select_choices(expected, "m", answers)
        values = [choice.value for choice in choices]
        assert (choices, index) == select_choices(expected, "m", answers)
        assert values[index] == expected
        assert all(1.08 < larger / smaller < 10 for smaller, larger in combinations(sorted(values), 2))
        letters[index] += 1
        ranks[sorted(values).index(expected)] += 1
    assert max(letters.values()) < 25
    assert max(ranks.values()) < 42


def test_a_generic_choice_names_no_cause_and_an_acute_angle_stays_acute():
    choices, index = select_choices(1.4, "rad", [WrongAnswer(2.0, "obtuse"), WrongAnswer(1.0, "acute")])
    assert sorted(choice.feedback for choice in choices) == ["", "", "", "acute"]
    assert max(choice.value for choice in choices) == choices[index].value == 1.4


@pytest.mark.slow
def test_every_output_has_the_same_choices(tmp_path):
    clip = load_clip(path := write_clip(tmp_path))
    choices, _ = read_vote(clip)
    pause = build_picture(clip, (854, 480)).variants[0].clip.playback.pauses[0]
    (question,) = build_storyboard(clip, solve_variants(clip)).example.script.questions
    for texts in ([choice.text for choice in pause.choices], map(format_plain_line, question.choices)):
        assert [text.replace("\u00a0", " ") for text in texts] == list(choices)
    for options, has_feedback in (([], False), (["--answers"], True)):
        output_path = tmp_path / "sheet.pdf"
        result = CliRunner().invoke(app, ["slides", str(path), "-o", str(output_path), *options])
        assert result.exit_code == 0, result.output
        page_text = " ".join(page.extract_text() for page in PdfReader(output_path).pages)
        assert all(text.split()[0] in page_text for text in choices)
        assert ("This " in page_text) == has_feedback


@pytest.mark.slow
def test_a_clip_without_auto_choices_does_not_import_sympy(tmp_path):
    path = write_clip(tmp_path, CLIP.replace('"auto"', '["small", "large"]'))
    code = (
        "import sys; from mechanim.clip.loader import load_clip; from mechanim.picture import build_picture;"
        "build_picture(load_clip(sys.argv[1]), (854, 480)); sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 0
