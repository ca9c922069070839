"""A derivation's work is bounded, and a threshold is refined from the known solution."""

import math

import pytest
import sympy

from derivation_helpers import derive_physics
from mechanim.derivation import deriver
from mechanim.derivation.algebra.simplification import simplify_formula
from mechanim.derivation.result import DerivationError

TILTED_BOARD = """
board = { part = "incline", angle = "? RULE" }
book = { part = "block", mass = 2, on = "board", static_friction = 0.7 }
so_that = "CONDITION"
"""


def test_work_limit_leaves_the_value_of_the_simulation(monkeypatch):
    monkeypatch.setattr(deriver, "MAX_DERIVATION_WORK", 100)
    derivation = derive_physics("""
        stone = { part = "ball", height = 5 }
        [find]
        t = "landing.time"
    """)
    assert derivation.answers["t"] == (pytest.approx(math.sqrt(10 / 9.81)), "s", "", False)
    assert "reached its limit of work" in derivation.steps[0].reason.template


def test_huge_expansion_is_refused_before_it_starts():
    total = sympy.Add(*sympy.symbols("x:12"))
    with pytest.raises(DerivationError, match="an expansion has"):
        simplify_formula(total**4 + 1, {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "condition"), [("smallest", "initial.book.acceleration > 0"), ("largest", "max.book.speed = 0")]
)
def test_angle_of_slip_has_a_formula(rule, condition):
    derivation = derive_physics(TILTED_BOARD.replace("RULE", rule).replace("CONDITION", condition))
    answer = derivation.answers["board.angle"]
    assert answer.formula == "atan(book.static_friction)"
    assert answer.value == pytest.approx(math.atan(0.7))
    assert "Kinetic friction" not in [step.reason.template for step in derivation.steps]
