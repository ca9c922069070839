"""The steps that a solutions manual expects: earlier answers as knowns, and no hidden algebra."""

import tomllib
from pathlib import Path

from derivation_helpers import derive_physics
from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution


def list_equations(physics):
    return [step.text for step in derive_physics(physics).steps if step.text]


def derive_file(text):
    return derive_solution(solve_variants(build_clip(tomllib.loads(text), Path("problem.toml")))[0])


def test_time_follows_from_the_acceleration_just_found():
    equations = list_equations("""
        van = { part = "block", speed = 20, acceleration = "? near -2" }
        until = "van.distance = 50 m"
        so_that = "final.van.speed = 12 m/s"
        [find]
        a = "initial.van.acceleration_x"
        t = "final.time"
    """)
    assert equations[-1].endswith("− v₀) / a")


def test_energy_loss_is_evaluated_with_the_speed_just_found():
    derivation = derive_physics("""
        first = { part = "block", mass = 2, on = "floor", speed = 3 }
        second = { part = "block", mass = 4, on = "floor" }
        restitution = 0
        [find]
        v = "after.impact.first.speed"
        Q = "before.impact.kinetic_energy - after.impact.kinetic_energy"
    """)
    step = derivation.steps[-1]
    assert step.reason.template.startswith("The kinetic energy lost")
    assert step.answer_name == "Q"
    assert step.text == "Q = K_i − K_f"
    assert derivation.steps[-2].text == "K_f = ½ (m₁ + m₂) v²"


def test_speed_follows_from_the_work_just_found():
    equations = list_equations("""
        cart = { part = "block", mass = 6, on = "floor" }
        pull = { part = "force", on = "cart", size = 20, direction = 15 }
        until = "cart.distance = 3 m"
        [find]
        W = "final.cart.pull_work"
        v = "final.cart.speed"
    """)
    assert equations[-1] == "v = √(2 W / m)"


def test_quadratic_is_shown_in_standard_form():
    derivation = derive_physics("""
        stone = { part = "ball", height = 7, speed = 3, direction = "up" }
        [find]
        t = "landing.time"
    """)
    assert "½ g t² − v₀ t − h = 0" in [step.text for step in derivation.steps]
    assert derivation.equations[0].reason.template == "{body} in free fall, constant acceleration"


def test_each_block_has_its_own_normal_force():
    equations = list_equations("""
        box1 = { part = "block", mass = 3, on = "floor", friction = 0.1 }
        box2 = { part = "block", mass = 5, on = "floor", friction = 0.1, against = "box1" }
        push = { part = "force", on = "box1", size = 30, direction = "right" }
        [find]
        a = "initial.box2.acceleration"
    """)
    assert {"N₁ − m₁ g = 0", "N₂ − m₂ g = 0"} <= set(equations)


def test_two_tensions_need_no_angle_sum():
    equations = list_equations("""
        lamp = { part = "block", mass = 3 }
        left = { part = "rope", ends = ["lamp", "ceiling"], direction = 140 }
        right = { part = "rope", ends = ["lamp", "ceiling"], direction = 65 }
        [find]
        T = "initial.left.tension"
    """)
    assert equations[-1].startswith("T = m g / (")
    assert "sin(" not in equations[-1]


def test_launch_is_explained_by_the_relaxed_spring():
    derivation = derive_physics("""
        cart = { part = "block", mass = 2, on = "floor" }
        spring = { part = "spring", ends = ["wall", "cart"], stiffness = 9, stretch = -0.1, attached = false }
        [find]
        v = "max.cart.speed"
    """)
    assert any("leaves the spring" in step.reason.template for step in derivation.steps)


def test_negative_component_follows_from_the_size_of_its_force():
    equations = list_equations("""
        sled = { part = "block", mass = 2, on = "floor", speed = 3, friction = 0.2 }
        [find]
        F = "initial.sled.friction_force_x"
    """)
    assert "F = −f_k" in equations


def test_slip_is_checked_only_if_the_statement_has_the_coefficient():
    text = """
        system = "mechanism"
        problem = "STATEMENT"
        find.f = "initial.box.friction_force"
        physics.box = { part = "block", mass = 4, on = "floor", static_friction = 0.8 }
        physics.push = { part = "force", on = "box", size = 9, direction = "right" }
    """
    stated, unstated = (
        derive_file(text.replace("STATEMENT", statement)).steps[-1]
        for statement in ("A box has μs = 0.80.", "A box stays at rest.")
    )
    assert "does not slip" in stated.reason.template
    assert unstated.answer_name == "f"


def test_conical_pendulum_keeps_the_radius():
    derivation = derive_file("""
        system = "turning"
        physics = { kind = "conical_pendulum", mass = 2, length = 1.1, angle = 25 }
        find = { T = "initial.tension_force", v = "speed" }
    """)
    assert "v = √(g r tan θ)" in [step.text for step in derivation.steps]
