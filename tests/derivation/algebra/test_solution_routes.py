"""The choice of equations, and the reuse of evaluated results."""

import math

import pytest

from derivation_helpers import derive_physics

TOWED_CART = """
truck = { part = "block", mass = "900 kg", on = "floor" }
cart = { part = "block", mass = "300 kg", on = "floor" }
rope = { part = "rope", ends = ["cart", "truck"] }
pull = { part = "force", on = "truck", size = "800 N", direction = "right" }
brake = { part = "force", on = "cart", size = "200 N", direction = "left" }
[find]
a = "initial.truck.acceleration"
T = "initial.rope.tension"
"""
BINARY_STAR = """
first = { part = "planet", mass = "3e30 kg" }
second = { part = "planet", mass = "1e30 kg", orbits = "first", separation = "2e11 m" }
[find]
F = "initial.second.force"
T = "period"
"""
DAMPED_SPRING = """
box = { part = "block", mass = "2 kg", on = "floor" }
k1 = { part = "spring", ends = ["wall", "box"], stiffness = "10 N/m", damping = "4 kg/s", stretch = "0.3 m" }
duration = "0.5 s"
[find]
x = "final.k1.stretch"
"""


def test_later_answer_substitutes_the_value_of_an_earlier_one():
    derivation = derive_physics(TOWED_CART)
    assert derivation.steps[-1].text.endswith(" a")
    assert "0.5" in derivation.steps[-1].substituted_text
    assert "truck.mass" in derivation.answers["T"].formula
    assert derivation.answers["T"].value == pytest.approx(200 + 300 * 0.5)


def test_binary_star_has_a_direct_force_and_a_period():
    derivation = derive_physics(BINARY_STAR)
    assert next(step for step in derivation.steps if step.latex).answer_name == "F"
    assert derivation.answers["T"].formula
    expected = 2 * math.pi * math.sqrt(2e11**3 / (6.6743e-11 * 4e30))
    assert derivation.answers["T"].value == pytest.approx(expected, rel=1e-4)


def test_underdamped_position_has_a_formula():
    answer = derive_physics(DAMPED_SPRING).answers["x"]
    assert "exp" in answer.formula
    assert answer.value == pytest.approx(0.3 * math.exp(-0.5) * (math.cos(1) + math.sin(1) / 2), rel=1e-5)


def test_second_body_with_the_same_equations_is_abbreviated():
    derivation = derive_physics("""
        ramp = { part = "incline", angle = 30 }
        ball = { part = "ball", radius = "5 cm", on = "ramp", lane = 1 }
        disk = { part = "wheel", radius = "5 cm", on = "ramp", lane = 2 }
        [find]
        a1 = "initial.ball.acceleration"
        a2 = "initial.disk.acceleration"
    """)
    assert [step.principle for step in derivation.equations].count("torque") == 1
    assert derivation.steps[-1].text == "a₂ = 2 g sin θ / 3"


def test_total_distance_adds_the_values_of_its_parts():
    derivation = derive_physics("""
        [physics.car]
        part = "block"
        on = "floor"
        speed = "10 m/s"
        stages = [{ acceleration = 0, duration = "2 s" }, { acceleration = "-5 m/s^2", until = "rest" }]
        [find]
        d = "final.car.distance"
    """)
    assert derivation.steps[-1].text == "d = d₁ + d₂"
    assert derivation.answers["d"].value == pytest.approx(10 * 2 + 10**2 / (2 * 5))
