"""An invalid trigger or formula is reported at its own key."""

import pytest

from mechanim_physics import InputError
from mechanism_inputs import evaluate_formula, make_part

INCLINE = {"ramp": make_part("incline", angle=30), "a": make_part("block", on="ramp")}


def make_atwood_machine(pulley_mass, **rope_keys):
    return {
        "wheel": make_part("pulley", mass=pulley_mass),
        "a": make_part("block", mass=2),
        "b": make_part("block", mass=3),
        "cord": make_part("rope", ends=["a", "b"], over=["wheel"], **rope_keys),
    }


def make_force(**keys):
    return {"push": make_part("force", on="a", **{"size": 1, **keys})}


@pytest.mark.parametrize(
    ("key", "physics"),
    [
        ("cord.cut", make_atwood_machine(4, cut="cord.tension > 24 N")),
        ("push.until", make_atwood_machine(4) | make_force(direction="up", until="cord.tension > 24 N")),
        ("push.size", make_atwood_machine(4) | make_force(direction="up", size="= cord.tension / 10")),
    ],
)
def test_ambiguous_tension_names_key(key, physics):
    with pytest.raises(InputError, match=rf"{key}: cord\.tension is ambiguous"):
        evaluate_formula("final.a.speed", **physics)


@pytest.mark.parametrize(
    ("key", "physics"),
    [
        ("cord.cut", make_atwood_machine(0, cut="cord.tension > 240 N")),
        ("push.until", INCLINE | make_force(until="a.displacement_y > 1 m")),
        ("push.from", INCLINE | make_force(**{"from": "a.displacement_y > 1 m"})),
    ],
)
def test_unreached_trigger_is_refused_with_free_dimensions(key, physics):
    with pytest.raises(InputError, match=rf"{key}: .* never comes"):
        evaluate_formula("initial.a.acceleration", **physics)
    assert evaluate_formula("initial.a.acceleration", duration=1, **physics) > 0
