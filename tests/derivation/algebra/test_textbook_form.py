"""The wording, the symbols and the order of a derivation's steps."""

import pytest

from derivation_helpers import derive_physics
from mechanim.derivation import deriver, selection
from mechanim.derivation.algebra import printing

ROUGH_SLOPE = """
ramp = { part = "incline", angle = 40, friction = 0.2 }
box = { part = "block", on = "ramp" }
[find]
a = "initial.box.acceleration"
"""
THROW = """
stone = { part = "ball", height = "12 m", speed = "18 km/h", direction = "up" }
until = "landing"
[find]
t = "final.time"
"""
PUSH = """
box = { part = "block" }
push = { part = "force", on = "box", size = "6 N", direction = "right" }
duration = "2 s"
[find]
K = "final.box.kinetic_energy"
"""


def list_reasons(derivation):
    return [step.reason.format_text() for step in derivation.steps]


def test_rough_slope_takes_one_substitution_and_names_the_canceled_mass():
    derivation = derive_physics(ROUGH_SLOPE)
    assert list_reasons(derivation)[-2:] == [
        "Substitute (2) and (3) into (1)",
        "Solve (4) for $a$; $m$ cancels",
    ]
    assert derivation.steps[-1].text == "a = g (sin θ − μ_k cos θ)"
    assert derivation.steps[-1].substituted_text == "(9.81 m/s²) (sin 40° − 0.2 cos 40°)".replace(
        "1 m", "1\u00a0m"
    )
    assert not any(reason.startswith("Not stated") for reason in list_reasons(derivation))


def test_quadratic_names_its_root_and_the_givens_are_converted():
    derivation = derive_physics(THROW)
    assert r"$v_0 = 18\;\text{km/h} = 5\;\text{m/s}$" in list_reasons(derivation)[0]
    assert list_reasons(derivation)[-1].endswith("for $t$ > 0")
    assert derivation.steps[-1].text == "t = (v₀ + √(v₀² + 2 g h)) / g"


def test_omitted_mass_in_the_answer_is_stated_and_the_definition_is_named():
    reasons = list_reasons(derive_physics(PUSH))
    assert r"Not stated in the problem, so take $m = 1\;\text{kg}$" in reasons
    assert "Kinetic energy" in reasons


def test_two_ropes_keep_the_grouping_of_their_equation():
    derivation = derive_physics("""
        sign = { part = "block", mass = "3 kg" }
        left = { part = "rope", ends = ["sign", "ceiling"], direction = 145 }
        right = { part = "rope", ends = ["sign", "ceiling"], direction = 50 }
        [find]
        T = "initial.left.tension"
    """)
    assert derivation.steps[-1].text == "T = m g / (cos θ tan ϕ + sin θ)"


def test_misprinted_starting_equation_discards_the_derivation(monkeypatch):
    build_tree = printing.TreeBuilder.build_tree

    def build_tree_with_sign_error(builder, expression):
        tree = build_tree(builder, expression)
        return tree._replace(text="+") if tree.text == "-" and builder._has_leading_fractions else tree

    monkeypatch.setattr(printing.TreeBuilder, "build_tree", build_tree_with_sign_error)
    derivation = derive_physics(ROUGH_SLOPE)
    assert not derivation.answers["a"].formula
    assert not any(step.latex for step in derivation.steps)


def test_search_limit_is_reported_and_the_simulated_value_stands(monkeypatch):
    for module in (selection, deriver):
        monkeypatch.setattr(module, "MAX_SEARCH_STEP_COUNT", 2)
    derivation = derive_physics(ROUGH_SLOPE)
    assert list_reasons(derivation) == [
        "The search for a reached its limit of 2 steps, so its value is the simulation's."
    ]
    assert derivation.answers["a"] == (pytest.approx(4.8028, rel=1e-4), "m/s²", "", False)


def test_height_of_a_ball_without_a_radius_has_no_radius():
    derivation = derive_physics("""
        ball = { part = "ball", height = "9 m", speed = "4 m/s", direction = -20 }
        until = "landing"
        [moments]
        wall = "ball.displacement_x = 2 m"
        [find]
        y = "wall.ball.height"
    """)
    assert [step.text for step in derivation.steps[-2:]] == ["Δy = v₀ t sin θ + ½ g t²", "y = h − Δy"]
