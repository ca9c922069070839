"""Unbalanced loads on a body with zero mass."""

import pytest

from mechanim_physics import InputError, solve


def make_atwood_machine(name, **rope_keys):
    ends = [f"{name}_light", f"{name}_heavy"]
    return {
        ends[0]: {"part": "block"},
        ends[1]: {"part": "block", "mass": 2},
        f"{name}_pulley": {"part": "pulley"},
        f"{name}_rope": {"part": "rope", "ends": ends, "over": [f"{name}_pulley"], **rope_keys},
    }


@pytest.mark.parametrize("unbalanced", [["left"], ["right"], ["left", "right"]])
def test_error_names_exactly_the_massless_bodies_with_unbalanced_loads(unbalanced):
    parts = make_atwood_machine("left", cut=0.1) | make_atwood_machine("right", cut=0.1)
    for name in unbalanced:
        parts[f"{name}_motor"] = {"part": "torque", "on": f"{name}_pulley", "size": 1}
    with pytest.raises(InputError, match="mass") as error:
        solve("mechanism", **parts, duration=0.2)
    assert [name for name in ("left", "right") if f"{name}_pulley" in str(error.value)] == unbalanced
