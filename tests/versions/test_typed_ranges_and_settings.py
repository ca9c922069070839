"""Ranges and settings as people type them, the ranks of automatic choices, and the preview's edits."""

from collections import Counter
from pathlib import Path

import pytest

from mechanim.clip.lecture import load_lecture
from mechanim.clip.loader import build_clip, load_clip
from mechanim.clip.toml_reader import parse_tree
from mechanim.derivation.mistakes.choice_selection import WrongAnswer, select_choices
from mechanim.preview.edits.apply_edits import build_edited_text, wrap_in_lecture
from mechanim.preview.fields import iterate_nodes
from mechanim.preview.form import build_clip_form
from mechanim.text.paragraphs import format_plain_line
from mechanim.versions.builder import build_versions
from mechanim.versions.version import solve_version
from mechanim_physics import InputError

CLIP = """system = "mechanism"
problem = "A crate slides at an angle of {theta}."
answer_tolerance = "1%"
explore = true
given = { m = "2.0 kg", theta = "30°", mu = 0, L = "300 CM" }
find.a = "initial.crate.acceleration"

[physics]
slope = { part = "incline", angle = "= theta", length = "= L" }
crate = { part = "block", mass = "= m", on = "slope", friction = "= mu", speed = 0 }

[[playback.pauses]]
at = 0
text = "Its acceleration is"
choices = "auto"

[narration]
problem = "The slope is {theta}."

[vary]
"""


def build_varied_clip(vary_text):
    return build_clip(parse_tree(CLIP + vary_text), Path("crate.toml"))


@pytest.mark.parametrize(
    ("vary_text", "expected"),
    [
        ('m = ["1 KG", "2 Kg", "1000 g"]', ["1 KG", "2 Kg"]),
        ('m = { from = "1 Kg", to = "2 kg", step = "500 g" }', ["1.0 Kg", "1.5 Kg", "2.0 Kg"]),
        ('L = ["2 m", "3 m"]', ["2 m", "3 m"]),
        ('L = { from = 200, to = 300, step = "100 cm" }', ["200 cm", "300 cm"]),
        ('theta = [20, "25°"]', ["20°", "25°"]),
        ('crate.speed = [1, "2 m/s"]', ["1 m/s", "2 m/s"]),
    ],
)
def test_a_range_accepts_capitals_and_an_unambiguous_bare_number(vary_text, expected):
    (value_range,) = build_varied_clip(vary_text).ranges.values()
    assert list(value_range.values) == expected


@pytest.mark.parametrize(
    ("vary_text", "expected"),
    [
        ('m = { from = 1, to = 3, step = "500 g" }', "vary.m: 1 has no unit"),
        ('m = [1, 2, "2500 g"]', "vary.m: 1 has no unit"),
        ('L = [200, "3 m"]', "vary.L: 200 has no unit"),
        ('mu = [0.1, "20%"]', "vary.mu: 0.1 has no unit"),
        ('theta = [20, "0.5 rad"]', "vary.theta: 20 has no unit"),
        ('crate.speed = [1, "9 km/h"]', "vary.crate.speed: 1 has no unit"),
        ('m = ["1 kgx", "2 kg"]', 'vary.m: "kgx" is not a known unit'),
    ],
)
def test_an_ambiguous_or_unknown_unit_is_refused(vary_text, expected):
    with pytest.raises(InputError, match=expected):
        build_varied_clip(vary_text)


@pytest.mark.parametrize("name", ["thetta", "M", "angle"])
def test_a_setting_of_a_misspelled_given_is_refused(tmp_path, name):
    (clip_path := tmp_path / "crate.toml").write_text(CLIP, encoding="utf-8")
    (lecture_path := tmp_path / "week.toml").write_text('[[clips]]\nuse = "crate.toml"')
    setting = f"given.{name}=40°"
    for load_file, arguments in [
        (load_clip, (clip_path, [setting])),
        (load_lecture, (clip_path, [setting])),
        (load_lecture, (lecture_path, [f"clips.1.{setting}"])),
        (load_lecture, (lecture_path, [setting], 1)),
    ]:
        with pytest.raises(InputError, match=f'"{name}" is not a given.*theta'):
            load_file(*arguments)


def test_a_setting_may_add_a_given_that_another_setting_uses(tmp_path):
    (path := tmp_path / "crate.toml").write_text(CLIP, encoding="utf-8")
    clip = load_clip(path, ["given.v=2 m/s", "physics.crate.speed== v"])
    assert clip.physics.get_value("crate").speed == 2


@pytest.mark.parametrize("factors", [(0.1, 1.7, 2), (1.5, 2, 3), (0.2, 0.5, 0.7), (0.5, 2), (0.3, 0.5, 2, 3)])
def test_the_rank_varies_if_the_mistakes_are_the_same_multiples(factors):
    ranks = Counter()
    for step in range(40):
        expected = 2 + step / 7
        answers = [WrongAnswer(expected * factor, str(factor)) for factor in factors]
        choices, _ = select_choices(expected, "m", answers, must_vary_rank=True)
        ranks[sum(choice.value < expected for choice in choices)] += 1
        assert sum(bool(choice.feedback) for choice in choices) >= (3 if len(factors) > 3 else 2)
    assert max(ranks.values()) < 28


@pytest.mark.slow
def test_the_rank_varies_between_the_versions_of_a_smooth_slope():
    clip = build_varied_clip("theta = { from = 16, to = 34, step = 2 }")
    ranks = set()
    for angle in clip.ranges["theta"].values:
        (question,) = solve_version(clip, {"theta": angle}).script.questions
        values = [float(format_plain_line(choice).split()[0]) for choice in question.choices]
        ranks.add(sum(value < values[question.correct_indices[0]] for value in values))
    assert len(ranks) > 1


def test_the_preview_keeps_the_keys_of_versions_and_videos():
    text = CLIP + 'theta = { from = "20°", to = "40°", step = "5°" }  # a range\n'
    nodes = iterate_nodes(build_clip_form(parse_tree(text), build_clip(parse_tree(text), Path("crate.toml"))))
    (choices_node,) = (node for node in nodes if node["key"].endswith(".choices"))
    assert choices_node["rawValue"] == "auto"
    edits = [(["given", "m"], "3 kg"), (["given", "theta"], "phi", "rename")]
    expected = parse_tree(text.replace("theta", "phi").replace("2.0 kg", "3 kg"))
    assert parse_tree(edited_text := build_edited_text(text, edits)) == expected
    assert "# a range" in edited_text
    assert parse_tree(wrap_in_lecture(text))["clips"] == [parse_tree(text)]


def test_an_answer_that_depends_on_the_default_duration_is_refused():
    def list_answers(formula, extra_physics=""):
        text = f"""system = "mechanism"
        find.R = "{formula}"
        [physics]
        ground = {{ part = "floor" }}
        ball = {{ part = "block", on = "ground", speed = 10, direction = 45 }}
        {extra_physics}"""
        clip = build_clip(parse_tree(text), Path("throw.toml"))
        return build_versions({"": clip}, 1, 1, lambda version: version.answers[0].value)[""]

    with pytest.raises(InputError, match=r"find\.R: this depends on when the run ends"):
        list_answers("final.ball.displacement_x")
    assert list_answers("landing.ball.displacement_x") == pytest.approx([100 / 9.81])
    assert list_answers("final.ball.displacement_x", 'until = "landing"') == pytest.approx([100 / 9.81])
    cart = 'cart = { part = "block", stages = [{ acceleration = 2, duration = 5 }] }'
    assert list_answers("final.cart.distance", cart) == pytest.approx([25])
    assert list_answers("final.ball.velocity_x") == pytest.approx([50**0.5])
