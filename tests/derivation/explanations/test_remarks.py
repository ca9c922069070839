"""A derivation takes a teacher's system, explains what it substitutes, and says why a case holds."""

import math
import re
import tomllib
from pathlib import Path

import pytest
from pytest import approx

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution

GRAVITY = 10.0


def derive_answer(physics, find):
    """Returns the derivation of `find`, after asserting that it has a formula."""
    text = f'system = "mechanism"\nfind.answer = "{find}"\n[physics]\ngravity = {GRAVITY}\n{physics}'
    derivation = derive_solution(solve_variants(build_clip(tomllib.loads(text), Path("clip.toml")))[0])
    assert derivation.answers["answer"].formula
    return derivation


def list_reasons(derivation):
    return [step.reason.format_text() for step in derivation.steps]


def parse_remark_numbers(derivation, start):
    (remark,) = (reason for reason in list_reasons(derivation) if reason.startswith(start))
    return [float(number) for number in re.findall(r"\d+\.?\d*", remark)]


def test_a_crate_that_slips_has_the_friction_that_its_rope_would_need():
    derivation = derive_answer(
        """
        bench = { part = "table", static_friction = 0.4 }
        crate = { part = "block", mass = 2.4, on = "bench", friction = 0.25 }
        wheel = { part = "pulley", on = "bench" }
        bucket = { part = "block", mass = 1.4 }
        cord = { part = "rope", ends = ["crate", "bucket"], over = ["wheel"] }
        duration = 0.3
        """,
        "initial.crate.acceleration",
    )
    assert parse_remark_numbers(derivation, "The crate slips") == approx([1.4 * GRAVITY, 0.4 * 2.4 * GRAVITY])


@pytest.mark.parametrize(("friction", "start"), [(0.5, "The ball rolls without"), (0.1, "The ball slips")])
def test_a_ball_on_a_slope_needs_two_sevenths_of_the_pull_as_friction(friction, start):
    derivation = derive_answer(
        f"""
        slope = {{ part = "incline", angle = 35 }}
        ball = {{ part = "ball", mass = 3, radius = 0.1, on = "slope", friction = {friction} }}
        duration = 0.4
        """,
        "initial.ball.acceleration",
    )
    angle, weight = math.radians(35), 3 * GRAVITY
    expected = [2 / 7 * weight * math.sin(angle), friction * weight * math.cos(angle)]
    assert parse_remark_numbers(derivation, start) == approx(expected, rel=5e-3)


def test_a_box_that_stays_has_a_limit_from_its_own_normal_force():
    derivation = derive_answer(
        """
        box = { part = "block", mass = 5, on = "floor", friction = 0.3, static_friction = 0.6 }
        pull = { part = "force", on = "box", size = 20, direction = 30 }
        """,
        "initial.box.friction_force",
    )
    expected = [10 * math.sqrt(3), 0.6 * (5 * GRAVITY - 10)]
    assert parse_remark_numbers(derivation, "The box does not slip") == approx(expected, rel=5e-3)


def test_a_rope_stays_taut_at_the_top_of_a_circle():
    derivation = derive_answer(
        """
        stone = { part = "ball", mass = 0.5, speed = 7 }
        cord = { part = "rope", ends = ["ceiling", "stone"], length = 0.8, swing = 0 }
        duration = 0.7
        """,
        "min.cord.tension",
    )
    expected = [math.sqrt(7**2 - 4 * GRAVITY * 0.8), math.sqrt(GRAVITY * 0.8)]
    assert parse_remark_numbers(derivation, "The rope stays taut") == approx(expected, rel=5e-3)


def test_a_ballistic_pendulum_swings_as_one_system():
    derivation = derive_answer(
        """
        bob = { part = "block", mass = 2 }
        cord = { part = "rope", ends = ["ceiling", "bob"], length = 1.5, swing = 0 }
        dart = { part = "ball", mass = 0.05, speed = 60, aimed_at = "bob" }
        restitution = 0
        until = "turn"
        """,
        "final.bob.displacement_y",
    )
    assert [step.reason.format_text() for step in derivation.equations] == [
        "Bob + Dart, momentum is conserved",
        "Bob + Dart, energy is conserved",
    ]
    assert "At their highest point, the speed of the bodies is zero." in list_reasons(derivation)


def test_a_stopping_height_is_derived_even_if_it_equals_a_given():
    derivation = derive_answer(
        """
        rail = { part = "track", pieces = [{ drop = 2 }, { length = 1 }, { climb = 5 }] }
        cart = { part = "block", on = "rail" }
        until = "turn"
        """,
        "final.cart.y - min.cart.y",
    )
    assert derivation.answers["answer"].value == approx(2)
    assert [step.principle for step in derivation.equations].count("energy") >= 1


def test_a_heavy_pulley_has_its_stated_radius_as_the_lever_arm():
    derivation = derive_answer(
        """
        left = { part = "block", mass = 1 }
        right = { part = "block", mass = 4 }
        disk = { part = "pulley", mass = 6, radius = 0.1 }
        cord = { part = "rope", ends = ["left", "right"], over = ["disk"] }
        """,
        "initial.right.acceleration",
    )
    assert derivation.answers["answer"].value == approx(3 * GRAVITY / 8)
    assert "Disk, torques about the axis" in list_reasons(derivation)


def test_a_damped_block_first_turns_after_half_a_period():
    derivation = derive_answer(
        """
        block = { part = "block", mass = 2, on = "floor" }
        coil = { part = "spring", ends = ["wall", "block"], stiffness = 50, stretch = 0.1, damping = 12 }
        duration = 1
        """,
        "turn.time",
    )
    assert derivation.answers["answer"].value == approx(math.pi / 4)
    assert "The body turns back after each half period" in list_reasons(derivation)
