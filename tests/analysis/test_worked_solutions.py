"""Worked solutions, votes and translated labels."""

import math
import re
import tomllib

import pytest
from pypdf import PdfReader

from helpers import ROOT, build_test_scene, find_visible_nodes, invoke_cli, run_cli, seek_frame
from mechanim.analysis.variants import solve_variants
from mechanim.analysis.worked_solution import build_worked_solution
from mechanim.clip import load_clip
from mechanim.clip.system_defaults import SHARED_LABELS, get_system_defaults
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.core.readouts import SumLineNode
from mechanim.slides.figures import build_solution_figure
from mechanim.text.paragraphs import format_plain_line, format_plain_paragraphs, split_paragraphs
from mechanim.text.templates import parse_literal_template
from mechanim_physics import InputError, find_system, system_names

THROW = """
given = { v = "72 km/h", theta = "30°", g = "9.81 m/s^2", a = "-2.0 m", b = "3 m", n = 4 }
physics = { speed = "= v", angle = "= theta" }
find.far = "range"
"""


@pytest.fixture
def format_steps(make_clip):
    def format_steps(*steps, text=THROW):
        tables = "".join(f"[[solution]]\n{step}\n" for step in steps)
        return [
            format_plain_paragraphs(step)
            for step in build_worked_solution(solve_variants(make_clip("cannon", text + tables))[0])
        ]

    return format_steps


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("R = v^2 * sin(2*theta) / g", "R = ((v²sin(2θ))/g) = (((20 m/s)²sin(2(30°)))/(9.81 m/s²)) = 35.3 m"),
        ("c = b - a", "c = b−a = 3 m−(−2.0 m) = 5 m"),
        ("c = b - (a + b)", "c = b−(a+b) = 3 m−(−2.0 m+3 m) = 2 m"),
        ("c = -a^2", "c = −a² = −(−2.0 m)² = −4 m²"),
        ("c = 2 * (1/2) * n", "c = 2·(1/2)n = 2·(1/2)(4) = 4"),
        ("s = b * theta", "s = bθ = (3 m)(0.524 rad) = 1.57 m"),
        ("c = b + a + a/2", "c = b+a+(a/2) = 3 m+(−2.0 m)+((−2.0 m)/2) = 0 m"),
        ("c = cos(theta)^2", "c = cos² θ = cos² 30° = 0.75"),
        ("c = b", "c = b = 3 m"),
    ],
)
def test_formula_is_typeset_in_symbols_numbers_and_value(format_steps, formula, expected):
    (step,) = format_steps(f'formula = "{formula}"')
    assert re.sub(r"\s", "", step).replace("⋅", "·") == expected.replace(" ", "")


def test_later_steps_can_reference_earlier_results(format_steps):
    _, last = format_steps(
        'formula = "t = 2 * v * sin(theta) / g"\nequals = "landing.time"',
        'text = "After {t}:"\nformula = "far = v * cos(theta) * t"',
    )
    assert last.startswith("After 2.04\u00a0s:") and f"{400 * math.sin(math.pi / 3) / 9.81:.1f}" in last


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            'formula = "R = v^2 / g"\nequals = "range"',
            "gives 40.8.m, but the simulation gives range = 35.3.m",
        ),
        ('formula = "R = 1.006 * range"\nequals = "range"', "may differ by 0.5%"),
        ('formula = "far = v^2 / g"', "simulation gives far = 35.3"),  # the name of a find is checked
        ('formula = "far = v^2 / g"\nequals = "far"', "simulation gives far = 35.3"),
        ('formula = "R = b - b"\nequals = "range"', "gives 0.m"),
        ('formula = "R = v / g"\nequals = "range"', "this is a time, but range is a length"),
        ('formula = "R = w"', r"solution\[1\].formula: there is no w"),
        ('formula = "R + 1 = b"', "one name goes before"),
        ('text = "So"\nequals = "range"', "formula: this is missing"),
        ('formula = "R = b"\ntolerance = 0.1', "no effect without equals"),
    ],
)
def test_incorrect_step_raises(format_steps, step, message):
    with pytest.raises(InputError, match=message):
        format_steps(step)


@pytest.mark.parametrize(
    "step",
    [
        'formula = "R = 1.004 * range"\nequals = "range"',
        'formula = "R = 1.05 * range"\nequals = "range"\ntolerance = "6%"',
        'formula = "w = v * sin(theta) - g * apex.time"\nequals = "apex.ball.velocity_y"',
    ],
)
def test_step_within_its_tolerance_is_accepted(format_steps, step):
    assert len(format_steps(step)) == 1


@pytest.mark.parametrize(
    ("raw_value", "expected"), [("c", [2]), ("(B)", [1]), ("A and C", [0, 2]), ("same", [2])]
)
def test_correct_choice_accepts_letters_and_text(make_clip, raw_value, expected):
    text = f'playback.pauses = {{ at = 0, choices = ["more", "less", "same"], correct = "{raw_value}" }}'
    assert make_clip("cannon", text).playback.pauses[0].correct_indices == expected


@pytest.mark.parametrize("keys", ['choices = ["a", "b"], correct = "D"', 'correct = "A"', 'choices = ["a"]'])
def test_invalid_vote_raises(make_clip, keys):
    with pytest.raises(InputError, match=r"pauses\[1\].(correct|choices)"):
        make_clip("cannon", f"playback.pauses = [{{ at = 0, {keys} }}]")


def test_text_splits_into_paragraphs_lists_and_display_math():
    text = "One\nline {x}.\nTwo\n\n- $a$ b\n  - c\n(a) d\n$$e = f$$\n2.5 kg"
    assert [
        (paragraph.marker, paragraph.depth, paragraph.role, format_plain_line(paragraph.runs))
        for paragraph in split_paragraphs(parse_literal_template(text))
    ] == [
        ("", 0, "text", "One line {x}."),
        ("", 0, "text", "Two"),
        ("•", 0, "text", "a b"),
        ("•", 1, "text", "c"),
        ("(a)", 0, "text", "d"),
        ("", 0, "formula", "e = f"),
        ("", 0, "text", "2.5 kg"),
    ]


def test_every_default_label_has_its_translations():
    phrases = tomllib.loads((ROOT / "mechanim/clip/style/phrases.toml").read_text("utf-8"))
    all_defaults = [get_system_defaults(find_system(name)) for name in system_names()]
    tables = [
        SHARED_LABELS,
        *(entry.labels for defaults in all_defaults for entry in (defaults, *defaults.cases)),
    ]
    texts = {
        text
        for table in tables
        for text in table.values()
        if re.search(r"\w\w", re.sub(r"\{.*?\}|\$.*\$", "", text))
    }
    assert texts <= phrases.keys()
    for english, translations in phrases.items():
        assert [sorted(re.findall(r"\{.*?\}", entry)) for entry in translations] == [
            sorted(re.findall(r"\{.*?\}", english))
        ] * 5


def test_default_labels_use_the_language_and_overrides(make_clip):
    clip = make_clip("cannon", 'style = { language = "Deutsch", words = { "No air" = "Vakuum" } }')
    assert (clip.labels["real_time"], clip.labels["note"]) == ("Echtzeit", "Vakuum")
    with pytest.raises(InputError, match="no fixed word"):
        make_clip("cannon", 'style.words.anser = "x"')


SWING = """
system = "mechanism"
physics.bob = { part = "ball", mass = 80 }
physics.vine = { part = "rope", ends = ["ceiling", "bob"], length = 12, swing = 40 }
moments.bottom = "vine.swing = 0"
show.free_body = ["bob"]
[[playback.pauses]]
at = "bottom"
choices = ["more than mg", "less"]
"""


@pytest.mark.parametrize(("hide", "is_shown"), [("", False), ("hide = []", True)])
def test_vote_hides_the_forces_until_it_ends(write_file, hide, is_shown):
    scene = build_test_scene(load_clip(write_file(SWING + hide)), 854, 480)
    seek_frame(scene, scene.picture.timeline.pause_starts[0])
    assert bool(find_visible_nodes(scene, Arrow | SumLineNode)) == is_shown
    seek_frame(scene, -1)
    assert find_visible_nodes(scene, SumLineNode)


def test_solution_figure_shows_the_moment_of_the_question(write_file):
    clip = load_clip(write_file(SWING))
    picture, frame = build_solution_figure(clip, solve_variants(clip), 600)
    assert picture.timeline.times[frame] == picture.variants[0].lab_trajectory.first("bottom").time


@pytest.mark.parametrize("equals", ["", 'equals = "range"'])
def test_unchecked_solution_produces_a_warning(write_file, equals):
    text = f'system = "cannon"\nphysics.speed = 9.81\n[[solution]]\nformula = "R = 9.81 m"\n{equals}'
    assert ("solution[1] is not checked" in invoke_cli("check", write_file(text)).stderr) == (not equals)


def test_handout_breaks_no_number_across_lines(write_file):
    problem = " ".join(f"{'i' * (count % 7)} {{v}}" for count in range(60))
    run_cli(
        "slides",
        write_file(f'system = "cannon"\ngiven.v = "127.5 m/s"\nproblem = "{problem}"'),
        "-o",
        "a.pdf",
    )
    lines = PdfReader("a.pdf").pages[0].extract_text(extraction_mode="layout")
    assert lines.count("127.5") == lines.count("m/s") >= 60
