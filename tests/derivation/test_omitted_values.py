"""A derivation needs no value for a size that cancels, and agrees with the figure's axes."""

import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution
from mechanim.derivation.sampling.diagram_axes import DiagramAxes
from mechanim.derivation.sampling.runs import Node

RAMP = 'ramp = { part = "incline", angle = "= theta" }\n'
HEAVY_PULLEY = """
cart = { part = "block", mass = 3 }
load = { part = "block", mass = 2 }
drum = { part = "pulley", mass = 2 }
cord = { part = "rope", ends = ["cart", "load"], over = ["drum"] }
"""
EQUAL_COEFFICIENTS = """
cart = { part = "block", on = "ramp", friction = 0.1, static_friction = 0.1 }
load = { part = "block", on = "ramp", friction = 0.3, static_friction = 0.3, gap = 1 }
box = { part = "block", on = "ramp", friction = 0.4, static_friction = 0.4, gap = 1 }
"""


def solve_physics(physics):
    text = 'system = "mechanism"\nfind.a = "initial.cart.acceleration"\n'
    text += 'given.theta = "30°"\n' * ("theta" in physics) + f"[physics]\nduration = 0.2\n{physics}"
    return solve_variants(build_clip(tomllib.loads(text), Path("clip.toml")))[0]


@pytest.mark.parametrize(
    ("physics", "fraction_of_gravity"),
    [
        (RAMP + 'cart = { part = "wheel", on = "ramp" }', 2 / 3 * 0.5),
        (HEAVY_PULLEY, (3 - 2) / (3 + 2 + 2 / 2)),
        (RAMP + EQUAL_COEFFICIENTS, 0.5 - 0.1 * 0.75**0.5),
    ],
    ids=["wheel", "pulley", "equal_coefficients"],
)
def test_formula_has_no_omitted_radius(physics, fraction_of_gravity):
    variant = solve_physics(physics)
    derivation = derive_solution(variant)
    formula = variant.solution.problem.parse_formula(derivation.answers["a"].formula)
    value = variant.solution.evaluator.evaluate_scalar(formula.expression)
    assert value == pytest.approx(9.81 * fraction_of_gravity)
    assert not any("R =" in step.reason.format_text() for step in derivation.steps)


def test_axes_are_those_of_the_free_body_diagram():
    axes = DiagramAxes(solve_physics(RAMP + 'cart = { part = "block", on = "ramp" }'), [0.0])
    uphill = complex(0.75**0.5, 0.5)
    signs = [axes.find_axis_sign(direction, 0, Node(0, True)) for direction in (uphill, 1j * uphill, 1, 1j)]
    assert signs == [-1, 1, 0, 0]


def test_friction_on_an_omitted_mass_is_a_multiple_of_the_weight():
    variant = solve_physics(RAMP + 'cart = { part = "block", on = "ramp", friction = 0.8 }')
    reasons = [step.reason.format_text() for step in derive_solution(variant).steps]
    (remark,) = (reason for reason in reasons if "does not slip" in reason)
    assert "0.5" in remark and "0.693\u00a0$m g$" in remark  # sin 30°, and 0.8 cos 30°
