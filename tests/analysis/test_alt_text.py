"""Alt text describes each kind of motion correctly, and reveals no answer before a question ends."""

import re

import pytest

from helpers import ROOT
from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip


def build_clip_alt_text(clip, end=None, is_last=True):
    variants = solve_variants(clip)
    return build_alt_text(
        variants, 0, variants[0].lab_trajectory.duration if end is None else end, is_last
    ).replace("\u00a0", " ")


def test_alt_text_states_the_3d_speed_on_a_banked_curve(make_clip):
    text = build_clip_alt_text(
        make_clip("turning", 'physics = { kind = "bend", radius = 80, speed = 15, bank = 10 }')
    )
    assert "Car moves in a circle. It starts and ends moving at 15 meters per second." in text


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("energy/pendulum", "Bob swings back and forth along a circular arc."),
        ("energy/spring", "Block moves back and forth along a line."),
        ("forces/incline", "Crate moves up and right in a straight line, and then reverses."),
        ("forces/lift", "Lift moves up in a straight line. It starts and ends at rest."),
        (
            "kinematics/space_path",
            "Particle follows a curved path. It starts and ends moving at 3.03 meters per second.",
        ),
        ("momentum/crossroads", "Car changes direction on its way."),
        ("orbits/double_star", "Heavy moves in a circle."),
        ("orbits/ellipse", "Earth stays at rest. Satellite follows a curved path."),
        ("pucks/puck_stick_frame", "It is in the frame of center of mass."),
        ("rotation/skater", "Skater turns anticlockwise in place."),
        ("statics/ladder", "Ladder stays at rest."),
    ],
)
def test_alt_text_classifies_the_path(example, expected):
    assert expected in build_clip_alt_text(load_clip(ROOT / "config" / f"{example}.toml"))


def test_shallow_parabola_is_not_a_circular_arc(make_clip):
    assert "follows a curved path" in build_clip_alt_text(
        make_clip("cannon", "physics = { speed = 30, angle = 10 }")
    )


@pytest.mark.parametrize("angle", [35, 90])
def test_alt_text_before_a_question_omits_numbers_and_the_final_state(make_clip, angle):
    clip = make_clip("cannon", f"physics = {{ speed = 30, angle = {angle} }}")
    text = build_clip_alt_text(clip, clip.compute_trajectory().first("apex").time, is_last=False)
    assert (
        not any(map(str.isdigit, re.sub(r"Given: .*?\.(?= |$)", "", text)))
        and "rest" not in text
        and "ends" not in text
    )
    assert "Ball starts moving up" in build_clip_alt_text(clip, 0, is_last=False)


def test_alt_text_has_the_setup_and_hides_the_asked_value_until_answered(make_clip):
    clip = make_clip(
        "mechanism",
        """
        [given]
        m = "4.0 kg"
        [physics]
        ramp = { part = "incline", angle = 30 }
        crate = { part = "block", mass = "= m", on = "ramp", friction = 0.2 }
        [find]
        a = "initial.crate.acceleration"
        """,
    )
    asking, answered = build_clip_alt_text(clip, 0, is_last=False), build_clip_alt_text(clip)
    assert "crate (block) on ramp" in asking and "m equals 4.0 kilograms" in asking
    assert "3.21" not in asking and "pointing" not in asking
    assert "3.21 meters per second squared" in answered and "gravity, pointing down" in answered
