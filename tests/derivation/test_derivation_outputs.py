"""A derivation in the command line, in decks and keys, and as mobjects."""

import json
import math
import re
from pathlib import Path

import pytest
from pptx import Presentation

from helpers import SHORT_PLAYBACK, extract_pdf_text, invoke_cli, run_cli
from mechanim import Figure
from mechanim.analysis.variants import solve_variants
from mechanim.analysis.worked_solution import build_worked_solution
from mechanim.clip import load_clip
from mechanim.clip.lecture import load_lecture
from mechanim.slides.video_segments import VideoSegments
from mechanim.text.paragraphs import format_plain_paragraphs
from mechanim.text.terms import split_terms
from mechanim_physics import InputError

SLOPE = """system = "mechanism"  # a comment
given = { m = "2 kg",   theta = "30°", mu = "0.2", g = "9.81 m/s^2" }
physics.ramp = { part = "incline", angle = "= theta" }
physics.crate = { part = "block", mass = "= m", on = "ramp", friction = "= mu" }
find.a = "initial.crate.acceleration"
"""
VOTE = '[[playback.pauses]]\nat = 0\ntext = "It"\nchoices = ["slides", "stays"]\ncorrect = "A"\n'
COMPARISON = '[[compare]]\nlabel = "Steep"\ngiven.theta = "40°"\n'
SOLUTION = '[[solution]]\ntext = "My own words"\n'
SPECIAL_NAME = "labels.crate_name = 'R&D \\$5 {{m}} a_b \\$6'\n"
DRAG = 'system = "cannon"\nphysics.air.model = "quadratic"\nfind.R = "range"\n'


def compute_acceleration(degrees):
    return 9.81 * (math.sin(math.radians(degrees)) - 0.2 * math.cos(math.radians(degrees)))


@pytest.mark.slow
def test_a_comparison_has_each_answer_and_its_equations_once(write_file):
    path = write_file(SLOPE + COMPARISON)
    reports = json.loads(run_cli("derive", path, "--json"))["compare"]
    assert {report["label"]: report["values"]["a"] for report in reports} == pytest.approx(
        {"As given": compute_acceleration(30), "Steep": compute_acceleration(40)}
    )
    text = run_cli("derive", path)
    assert text.count("Kinetic friction") == 1
    assert text.index("3.21") < text.index("Steep") < text.index("4.80")


@pytest.mark.slow
def test_a_lecture_shares_derive_with_the_clips_that_can_use_it(write_file):
    write_file(SLOPE, "slope.toml")
    write_file(SLOPE + SOLUTION, "solved.toml")
    entries = (
        '{ use = "slope" }, { use = "solved" }, { use = "slope", derive = false }, { system = "cannon" }'
    )
    path = write_file(f'derive = "energy"\nclips = [{entries}]', "week.toml")
    lecture = load_lecture(path)
    clips = list(lecture.clips.values())
    assert [clip.has_derived_solution for clip in clips[:3]] == [True, False, False]
    assert (clips[0].derivation_method, lecture.list_warnings()) == ("energy", [])
    assert len(json.loads(run_cli("derive", path, "--json"))["clips"]) == 3


@pytest.mark.slow
def test_derive_selects_the_method(write_file):
    path = write_file(
        'system = "mechanism"\nphysics.ramp = { part = "incline", angle = 30, height = 3 }\n'
        'physics.crate = { part = "block", mass = 2, on = "ramp", at = "top" }\n'
        'moments.low = "crate.displacement_y = -2 m"\nfind.v = "low.crate.speed"\n'
    )
    for method, expected in (("energy", "energy"), ("forces", "second_law")):
        report = json.loads(run_cli("derive", path, "--json", "--set", f"derive={method}"))
        assert expected in [equation["principle"] for equation in report["equations"]]


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (SLOPE, ["--json", "--latex"], "--latex: this cannot be combined with --json"),
        (SLOPE, ["--write", "--set", "given.m=3 kg"], "Remove --set"),
        (SLOPE + SOLUTION, ["--write"], "has a solution already"),
        ('clips = [{ use = "mechanism" }]', ["--write"], "not a lecture"),
        (SLOPE + 'derive = "enrgy"', [], "energy"),
        ('system = "cannon"\nderive = true', [], "there is nothing to derive"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(write_file, text, flags, expected):
    path = write_file(text)
    old_bytes = path.read_bytes()
    assert expected in run_cli("derive", path, *flags, status=2)
    assert path.read_bytes() == old_bytes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "expected"),
    [(DRAG, "no formula was found for R"), (SLOPE + SOLUTION, "replaces the derivation")],
)
def test_check_warns_of_a_missing_derivation(write_file, text, expected):
    result = invoke_cli("check", write_file("derive = true\n" + text), "-ql")
    assert expected in result.stderr
    assert result.stdout.endswith("ok\n")


def test_write_appends_a_checked_solution():
    old_bytes = ("\ufeff" + SLOPE + SPECIAL_NAME + "# the end").replace("\n", "\r\n").encode()
    (path := Path("slope.toml")).write_bytes(old_bytes)
    run_cli("derive", path, "--write")
    assert path.read_bytes().startswith(old_bytes + b"\r\n")
    assert not re.search(b"[^\r]\n", path.read_bytes())
    clip = load_clip(path, ["given.theta=40°"])
    assert clip.solution_steps[-1].equation.expected_text == "a"
    text = "\n".join(map(format_plain_paragraphs, build_worked_solution(solve_variants(clip)[0])))
    assert "R&D $5 {m} a_b $6, along the slope" in text
    assert f"{compute_acceleration(40):.2f}" in text
    assert "30" not in text  # no step keeps a value that the file no longer has


def test_latex_escapes_names_and_aligns_each_row(write_file):
    first, *rows, last = run_cli("derive", write_file(SLOPE + SPECIAL_NAME), "--latex").splitlines()
    assert (first, last) == (r"\begin{align}", r"\end{align}")
    assert r"\text{R\&D \$5 \{m\} a\_b \$6, along the slope} \tag{1}" in "".join(rows)
    assert not rows[-1].endswith(r"\\")
    for row in rows:
        unescaped = re.sub(r"\\\W", "", row)
        assert unescaped.count("{") == unescaped.count("}")
        assert row.startswith(r"\intertext") or (unescaped.count("&=") == 1 and "tag" in row)


def test_the_words_follow_the_language(write_file):
    text = run_cli("derive", write_file(SLOPE), "--set", "style.language=de")
    assert "Gleitreibung" in text
    assert "Solve" not in text


def test_the_cache_key_has_the_method(write_file):
    clips = [load_clip(write_file(SLOPE), [f"derive={value}"]) for value in ("false", "true", "energy")]
    assert len({VideoSegments.get_cache_path(clip, {}, Path()) for clip in clips}) == 3


@pytest.mark.slow
def test_decks_and_keys_have_the_steps_after_the_answer(build_deck_file):
    text = f"derive = true\n{SLOPE}{SHORT_PLAYBACK}{VOTE}"
    assert "Kinetic friction" not in extract_pdf_text(build_deck_file("sheet.pdf", text))
    assert "Kinetic friction" in extract_pdf_text(build_deck_file("key.pdf", text, "--answers"))
    html = build_deck_file("deck.html", text).read_text("utf-8")
    assert html.rindex(">stays<") < html.index("Kinetic friction") < html.rindex("<math")
    slides = [slide.element.xml for slide in Presentation(build_deck_file("deck.pptx", text)).slides]
    index = next(index for index, slide in enumerate(slides) if "Kinetic friction" in slide)
    assert "oMath" in slides[index]
    assert "✓" in slides[index - 2]  # before the free-body diagram


@pytest.mark.slow
@pytest.mark.parametrize(("derive", "expected"), [("false", "False"), ("true", "True")])
def test_only_a_derivation_imports_sympy(write_file, run_process, derive, expected):
    program = f"""
import sys
from mechanim import Figure
from mechanim.commands.cli import app
import mechanim.commands.derive, mechanim.preview.render_jobs
path = {str(write_file(f"derive = {derive}\n{SLOPE}"))!r}
for arguments in (["solve", path], ["check", path, "-ql"], ["slides", path, "-o", "sheet.pdf"]):
    app(arguments, standalone_mode=False)
print("sympy" in sys.modules)
"""
    assert run_process("python", "-c", program).stdout.split()[-1] == expected


def test_terms_split_only_outside_groups():
    assert split_terms(r"-a + \frac{b - c}{2} = \left(d + e\right) f") == [
        *("-a", "+", r"\frac{b - c}{2}", "=", r"\left(d + e\right) f")
    ]


def test_equations_have_a_submobject_for_each_term(write_file):
    figure = Figure(write_file(SLOPE))
    equations = figure.get_equations(width=3)
    across = next(equation for equation in equations if "across" in equation.reason)
    assert [re.sub(r"\\,| ", "", term.latex) for term in across] == ["N", r"-mg\cos\theta", "=", "0"]
    assert [term.get_x() for term in across] == sorted(term.get_x() for term in across)
    assert equations.width == pytest.approx(3)
    with pytest.raises(InputError, match="variant is 2"):
        figure.get_equations(variant=2)
