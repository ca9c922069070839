"""The statement, the votes and the check of a worked example."""

import math

import pytest

from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line

DROP = """
[physics]
stone = { part = "ball", height = "20 m" }
[find]
t = "landing.time"
[[solution]]
formula = "t = sqrt(2 * 20 m / gravity)"
"""
BRAKING = """
problem = "A {m} sled slides at {v0}, with a coefficient of {mu}. What is its acceleration?"
given = { m = "5.0 kg", v0 = "4.0 m/s", mu = "0.20" }
find = { a = "initial.sled.acceleration" }
physics.sled = { part = "block", mass = "= m", on = "floor", speed = "= v0", friction = "= mu" }
[[solution]]
formula = "a = mu * gravity"
[[playback.pauses]]
at = 0.5
text = "It then"
choices = ["stops", "turns back"]
correct = "A"
"""


def build_steps(clip):
    return {step.id: step for step in build_storyboard(clip).steps}


def read_script(step):
    return " ".join(map(format_plain_line, step.sentences)).replace("\u00a0", " ")


def test_composed_statement_has_givens_and_no_answer(make_clip):
    steps = build_steps(make_clip("mechanism", DROP))
    script = read_script(steps["problem"])
    assert "released from rest" in script
    assert "20 m" in script
    assert "2.02" not in script
    (measurement,) = steps["check"].measurements
    assert measurement.is_verified
    assert measurement.curve.point[0] == pytest.approx(math.sqrt(40 / 9.81))


def test_solution_with_another_value_gets_no_tick(make_clip):
    step = build_steps(make_clip("mechanism", DROP.replace('"t = sqrt(2 * 20 m', '"t0 = sqrt(20 m')))["check"]
    assert not step.measurements[0].is_verified
    assert "matches" not in read_script(step)


def test_braking_has_negative_slope_and_vote_at_its_time(make_clip):
    steps = build_steps(make_clip("mechanism", BRAKING))
    givens = [part.given.text for part in steps["problem"].parts[0] if part.given]
    assert [text.split()[0] for text in givens] == ["5.0", "4.0", "0.20"]
    assert steps["problem"].question_indices == (1,)
    assert steps["question"].time == 0.5
    assert read_script(steps["question"]).endswith("A: stops. B: turns back. Pause and decide.")
    assert steps["check"].measurements[0].curve.slope == pytest.approx(-0.2 * 9.81)
    assert "−1.96" in read_script(steps["check"])
    assert "The answer is A" in read_script(steps["answer"])


def test_clip_without_problem_narrates_its_energy_loss(make_clip):
    physics = "restitution = 0\nimpact_parameter = 0\npuck.mass = 1\nstick.mass = 3"
    steps = build_steps(make_clip("puck_stick", f"[physics]\n{physics}"))
    assert list(steps) == ["setup", "motion", "motion.momentum", "motion.energy"]
    assert "75%" in read_script(steps["motion.energy"])  # M / (m + M)


def test_vote_without_answer_text_cites_its_rerun(make_clip):
    vote = (
        'choices = [{ text = "slows faster", when = "rough.a > a" }, { text = "no", when = "rough.a < a" }]'
    )
    text = BRAKING.replace('choices = ["stops", "turns back"]\ncorrect = "A"', vote)
    script = read_script(
        build_steps(make_clip("mechanism", f'reruns.rough = "mu = 2 * mu"\n{text}'))["answer"]
    )
    assert "= 0.4, the simulation gives a = 3.92 m/s², instead of 1.96 m/s²" in script


def test_check_states_the_answer_in_the_unit_of_the_solution(make_clip):
    text = """
    physics.until = "wheel.spin = 0"
    physics.wheel = { part = "wheel", radius = 0.1, hinge = "center", spin = 120, angular_acceleration = -15 }
    find.theta = "final.wheel.angle"
    """
    assert "480 rad" in read_script(build_steps(make_clip("mechanism", text))["check"])  # ω²/2α
