"""A derivation takes the direct route, in the order of events, and explains its terms."""

import tomllib
from pathlib import Path

import pytest

from derivation_helpers import derive_physics
from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.presentation import derive_variant, list_derived_steps

WINCH = """
winch = { part = "wheel", mass = 8, radius = 0.2, hinge = "center" }
load = { part = "block", mass = 5 }
rope = { part = "rope", ends = ["winch", "load"] }
until = "load.distance = 1.5 m"
[find]
"""


def list_principles(derivation):
    return [step.principle for step in derivation.steps if step.principle]


def list_texts(derivation):
    return [step.text for step in derivation.steps if step.text]


def test_kinetic_energy_after_a_fall_takes_one_equation():
    derivation = derive_physics("""
        stone = { part = "ball", mass = 2, height = 5 }
        [find]
        K = "landing.stone.kinetic_energy"
    """)
    assert list_texts(derivation) == ["K = m g h"]


def test_impulse_gives_the_momentum_before_the_speed():
    derivation = derive_physics("""
        cart = { part = "block", mass = 3, on = "floor" }
        push = { part = "force", on = "cart", size = 7 }
        duration = 2.5
        [find]
        p = "final.cart.momentum"
        v = "final.cart.speed"
    """)
    assert list_texts(derivation) == ["p = F t", "p = m v", "v = p/m"]


def test_internal_rope_is_absent_from_the_energy_equation():
    derivation = derive_physics(WINCH + 'v = "final.load.speed"')
    assert list_principles(derivation).count("energy") == 1
    assert not any("T" in text for text in list_texts(derivation))


def test_second_law_gives_the_acceleration_of_a_winch():
    assert "energy" not in list_principles(derive_physics(WINCH + 'a = "initial.load.acceleration"'))


def test_moment_of_inertia_is_not_recovered_from_an_answer():
    derivation = derive_physics("""
        disk = { part = "wheel", mass = 9, radius = 0.3, hinge = "center", spin = "12 rad/s" }
        [find]
        K = "initial.disk.kinetic_energy"
        L = "initial.disk.angular_momentum"
    """)
    assert [text for text in list_texts(derivation) if text.startswith("I =")] == ["I = ½ m r²"]


def test_given_period_uses_the_period_formula():
    derivation = derive_physics("""
        bob = { part = "ball", mass = 2 }
        cord = { part = "rope", ends = ["ceiling", "bob"], length = "? near 2", swing = 4 }
        so_that = "small_period = 3 s"
    """)
    assert list_texts(derivation)[-2:] == ["T = 2π √(L/g)", "L = g T² / (4π²)"]


def test_work_of_gravity_states_the_change_of_height():
    derivation = derive_physics("""
        slope = { part = "incline", angle = 25 }
        crate = { part = "block", mass = 7, on = "slope" }
        until = "crate.distance = 3 m"
        [find]
        W = "final.crate.gravity_work"
    """)
    assert derivation.steps[1].reason.template == "From the geometry, the {body} descends by {length}."


def test_greatest_tension_names_the_speed():
    derivation = derive_physics("""
        bob = { part = "ball", mass = 2 }
        cord = { part = "rope", ends = ["ceiling", "bob"], length = 1.5, swing = 70 }
        [find]
        T = "max.cord.tension"
    """)
    assert "where the speed is greatest" in derivation.steps[1].reason.template


def test_answer_has_no_prefix_after_a_power_of_ten():
    text = """
        system = "mechanism"
        [physics]
        meteor = { part = "block", mass = 3000, on = "floor", speed = 4000 }
        [find]
        K = "initial.meteor.kinetic_energy"
    """
    (variant,) = solve_variants(build_clip(tomllib.loads(text), Path("problem.toml")))
    assert "2.40×10¹⁰\u00a0J" in list_derived_steps(variant, derive_variant(variant))[-1].text


@pytest.mark.slow
def test_collision_precedes_the_swing():
    derivation = derive_physics("""
        target = { part = "block", mass = 3 }
        cord = { part = "rope", ends = ["ceiling", "target"], length = 1.5 }
        dart = { part = "ball", mass = 0.05, speed = "? near 90", aimed_at = "target" }
        restitution = 0
        so_that = "max.target.displacement_y = 0.1 m"
    """)
    assert list_principles(derivation)[:2] == ["momentum", "energy"]
