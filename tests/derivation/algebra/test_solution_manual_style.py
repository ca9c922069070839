"""The forms, routes and remarks that a solutions manual has, and the problems that need them."""

import math
import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.commands.derive import format_text
from mechanim.derivation.presentation import derive_variant, list_derived_steps


def derive_text(physics, finds):
    """Return the printed derivation with single spaces, and the answers."""
    tree = tomllib.loads(f'system = "mechanism"\n[physics]\n{physics}\n[find]\n{finds}')
    variant = solve_variants(build_clip(tree, Path("problem.toml")))[0]
    derivation = derive_variant(variant)
    return " ".join(format_text(list_derived_steps(variant, derivation)).split()), derivation.answers


@pytest.mark.slow
def test_a_denominator_that_cancels_in_one_term_is_split():
    text, _ = derive_text(
        """seat = { part = "block", mass = 9, on = "floor" }
        load = { part = "block", mass = "? near 20", fixed_to = "seat" }
        spring = { part = "spring", ends = ["wall", "seat"], stiffness = 300, stretch = 0.1 }
        so_that = "period = 2 s" """,
        'm = "load.mass"',
    )
    assert "= k T² / (4π²) − " in text


def test_a_hinge_force_reuses_the_tension_and_has_a_direction():
    text, _ = derive_text(
        """beam = { part = "rod", mass = 90, length = 2, hinge = 0 }
        cable = { part = "rope", ends = ["beam", "ceiling"], at = 0.5, direction = "up" }""",
        'T = "initial.cable.tension"\nF = "initial.beam.hinge_force"',
    )
    assert "F = T − m g" in text
    assert "= 1766 N" in text  # as `solve` prints 2 m g
    assert text.endswith("This force points downward.")


@pytest.mark.slow
def test_a_spring_supplies_a_centripetal_force():
    text, _ = derive_text(
        """seen_from_above = true
        disk = { part = "block", mass = 1, speed = "? near 2", direction = 90 }
        band = { part = "spring", ends = ["wall", "disk"], stiffness = 40, length = 0.6, stretch = 0.2 }
        duration = 0.1
        so_that = "initial.disk.speed^2 = (band.length + band.stretch) * initial.disk.acceleration" """,
        'v = "initial.disk.speed"',
    )
    assert "condition" not in text
    assert "= m v² / (" in text


def test_a_remark_follows_the_answer_that_it_quotes():
    text, _ = derive_text(
        """crate = { part = "block", mass = 10, on = "floor", static_friction = 0.7 }
        push = { part = "force", on = "crate", size = 30, direction = "right" }
        duration = 1""",
        'f = "initial.crate.friction_force"',
    )
    assert text.index("= 30.0 N") < text.index("does not slip")
    assert "μ_s = 0.7" in text
    assert "m = 10 kg" in text


def test_a_fall_with_quadratic_drag_states_its_terminal_speed():
    text, _ = derive_text(
        """stone = { part = "block", mass = 2, height = 500 }
        air = { part = "drag", on = "stone", quadratic = 0.1 }
        duration = 2""",
        'v = "final.stone.speed"',
    )
    assert "v_t = √(m g / c)" in text


@pytest.mark.slow
def test_a_rod_on_a_spring_has_a_period():
    _, answers = derive_text(
        """seen_from_above = true
        bar = { part = "rod", mass = 2, length = 1, hinge = 0, spin = 0.1 }
        coil = { part = "spring", ends = ["ceiling", "bar"], at = 0.6, stiffness = 200 }""",
        'T = "small_period"',
    )
    assert answers["T"].formula
    assert answers["T"].value == pytest.approx(math.tau * math.sqrt(2 / 3 / (200 * 0.6**2)), rel=1e-4)


def test_a_shrinking_rod_conserves_angular_momentum():
    text, answers = derive_text(
        """seen_from_above = true
        bar = { part = "rod", mass = 3, length = "= 2 m - 0.5 m/s * t", hinge = "center", spin = 1 }
        duration = 2""",
        'omega = "final.bar.spin"',
    )
    assert "angular momentum is conserved" in text
    assert answers["omega"].value == pytest.approx(4)


@pytest.mark.slow
def test_a_block_about_to_tip_balances_about_its_edge():
    text, answers = derive_text(
        """box = { part = "block", mass = 20, size = [0.4, 1.2], on = "floor", static_friction = 0.9 }
        push = { part = "force", on = "box", height = 1.0, size = "? smallest", direction = "right" }
        so_that = "initial.box.angular_acceleration < 0" """,
        'F = "initial.box.push_force"',
    )
    assert "torques about the edge" in text
    assert answers["F"].value == pytest.approx(20 * 9.81 * 0.2, rel=1e-4)


@pytest.mark.slow
def test_a_fragment_falls_the_height_that_the_shell_rose():
    _, answers = derive_text(
        """one = { part = "ball", mass = 1, height = 0, speed = 20, direction = 45 }
        two = { part = "ball", mass = 1 }
        [physics.burst]
        part = "explosion"
        ends = ["one", "two"]
        velocities = [[0, 0]]
        when = "one.velocity_y = 0" """,
        'x = "landing.two.displacement_x"',
    )
    assert answers["x"].formula
    assert answers["x"].value == pytest.approx(1.5 * 20**2 / 9.81)
