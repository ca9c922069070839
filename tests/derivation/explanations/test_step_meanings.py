"""The bodies, times, axes and symbols that a derivation's steps refer to."""

import math
import pickle

import pytest

from derivation_helpers import derive_physics

INCLINE = """
ramp = { part = "incline", angle = 30, length = 5, friction = 0.2 }
crate = { part = "block", mass = 2, on = "ramp" }
[find]
a = "initial.crate.acceleration"
"""
COLLISION = """
first = { part = "block", mass = 2, on = "floor", speed = 3 }
second = { part = "block", mass = 1, on = "floor" }
restitution = 0
[find]
v = "after.impact.second.speed"
"""


def test_second_law_has_its_body_axis_and_forces():
    derivation = pickle.loads(pickle.dumps(derive_physics(INCLINE)))
    along = derivation.equations[0]
    assert (along.bodies, along.times) == (("crate",), ((0.0, ""),))
    assert along.direction.imag == pytest.approx(-0.5)
    assert [step.kind for step in derivation.steps] == ["remark", *["equation"] * 3, "algebra", "answer"]
    assert [step.eliminated_symbols for step in derivation.steps[-2:]] == [("N", "f_k"), ("m",)]
    normal = derivation.symbols["N"]
    assert (normal.quantity, normal.role) == ("normal", "intermediate")
    assert normal.force_ids == ("crate.normal.ramp",)
    assert normal.value == pytest.approx(2 * derivation.symbols["g"].value * math.cos(math.pi / 6))
    assert (derivation.symbols["a"].role, derivation.symbols["m"].role) == ("asked", "given")


def test_momentum_relates_both_sides_of_an_impact():
    derivation = derive_physics(COLLISION)
    momentum = derivation.equations[0]
    assert set(momentum.bodies) == {"first", "second"}
    assert [time.impact_side for time in momentum.times] == ["before", "after"]
    assert momentum.direction == 1
