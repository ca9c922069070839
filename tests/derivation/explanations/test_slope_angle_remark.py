"""A solution says that a slope's angle does not matter, but only if that is true."""

import pytest

from derivation_helpers import derive_physics

LAUNCH = """
block = { part = "block", mass = 0.5, on = "floor", speed = 3 }
ramp = { part = "incline", angle = 30 }
[find]
"""


@pytest.mark.parametrize(
    ("find", "expected"), [("max.block.height", True), ("turn.block.ramp_distance", False)]
)
def test_remark_is_made_only_for_a_height(find, expected):
    derivation = derive_physics(f'{LAUNCH}answer = "{find}"')
    assert any("angle of the slope" in step.reason.template for step in derivation.steps) == expected
