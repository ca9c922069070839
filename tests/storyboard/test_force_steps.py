"""The free-body diagrams of a storyboard, and the reason that is given for each force."""

import cmath
import math
import pickle
import tomllib
from pathlib import Path

import pytest

from mechanim.clip.loader import build_clip
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.planner import plan_forces
from mechanim.storyboard.sections.forces.terms import list_cofactors
from mechanim.text.paragraphs import format_plain_line

SLOPE = """
ramp = {{ part = "incline", angle = 25 }}
crate = {{ part = "block", mass = 2, on = "ramp", friction = {friction} }}
push = {{ part = "force", on = "crate", size = {size} }}
[find]
f = "initial.crate.friction_force"
a = "initial.crate.acceleration"
"""


def plan_physics(text, system="mechanism"):
    clip = build_clip(tomllib.loads(f'system = "{system}"\n[physics]\n{text}'), Path("problem.toml"))
    return plan_forces(build_storyboard(clip).example, Narrator("en"))


def read_script(reasoning):
    return {step.id: " ".join(map(format_plain_line, step.sentences)) for step in reasoning.steps}


@pytest.mark.parametrize(
    ("friction", "size", "expected"),
    [
        (0.1, 20, "The crate slides up, so friction points down the slope."),
        (0.1, 1, "The crate slides down, so friction points up the slope."),
        (0.9, 12, "Without friction it would slip up the slope, so static friction points down the slope."),
    ],
)
def test_friction_reason_follows_the_motion(friction, size, expected):
    script = read_script(plan_physics(SLOPE.format(friction=friction, size=size)))
    assert script["forces.crate.friction"] == expected


@pytest.mark.slow
def test_ladder_has_its_pivot_at_the_foot_and_the_lever_arms_of_its_equation():
    reasoning = plan_physics(
        'ladder = { part = "rod", mass = 9, length = 3, angle = 65, on = "floor", against = "wall", '
        'static_friction = 0.6 }\n[find]\nf = "initial.ladder.friction_force"'
    )
    diagram = reasoning.steps[-1].illustration
    assert diagram.pivot == pytest.approx(-1.5 * cmath.exp(1j * math.radians(65)))
    assert {force.name: (force.torque_sign, force.lever_arm_symbol) for force in diagram.forces} == {
        "weight": (-1, r"\frac{L}{2}\,\cos\,\theta"),
        "normal": (0, ""),
        "contact": (1, r"L\,\sin\,\theta"),
        "friction": (0, ""),
    }
    assert pickle.loads(pickle.dumps(reasoning)) == reasoning


@pytest.mark.slow
def test_each_limiting_speed_on_a_bank_has_its_own_friction():
    reasoning = plan_physics(
        'radius = 60\nbank = 30\nfriction = 0.3\n[find]\nv1 = "least_speed"\nv2 = "greatest_speed"', "turning"
    )
    diagrams = list(dict.fromkeys(reasoning.illustrations.values()))
    assert sorted(diagram.forces[2].vector.imag > 0 for diagram in diagrams) == [False, True]
    for diagram in diagrams:
        weight, normal, friction = (force.vector for force in diagram.forces)
        assert abs(friction) == pytest.approx(0.3 * abs(normal))
        assert (weight + normal + friction) / diagram.acceleration.direction == pytest.approx(
            abs(weight + normal + friction)
        )


def test_cofactor_omits_the_force_and_outer_parentheses():
    latex = r"m_{1}\,g \left(x - \frac{1}{2}\,L\right) - T L"
    assert list_cofactors(latex, "m_1g") == [r"x - \frac{1}{2}\,L"]
    assert list_cofactors(latex, "T_{2}") == []
