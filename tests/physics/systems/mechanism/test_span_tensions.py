import re
import tomllib

import pytest
from pytest import approx

from helpers import run_cli
from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

ATWOOD = """
wheel = { part = "pulley", mass = 2 }
light = { part = "block", mass = 1 }
heavy = { part = "block", mass = 4 }
cord = { part = "rope", ends = ["heavy", "light"], over = ["wheel"] }
"""
ATWOOD_PARTS = tomllib.loads(ATWOOD)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"wheel": make_part("pulley", inertia=0.01, radius=0.1)},
        {"wheel": make_part("pulley", radius=0.1), "brake": make_part("torque", on="wheel", size=0.1)},
    ],
)
def test_plain_tension_is_rejected_with_a_working_name_for_each_side(changes):
    parts = ATWOOD_PARTS | changes
    with pytest.raises(InputError, match=r"cord\.tension is ambiguous") as error:
        evaluate_formula("initial.cord.tension", **parts)
    names = re.findall(r"cord\.tension_\w+", str(error.value))
    acceleration, *tensions = evaluate_formulas(
        [f"initial.{name}" for name in ("light.acceleration", *names)], **parts
    )
    assert tensions == approx([4 * (GRAVITY - acceleration), GRAVITY + acceleration])


def test_span_between_two_pulleys_and_a_hand_have_names():
    tensions = evaluate_formulas(
        [f"initial.cord.tension_{span}" for span in ("at_load", "between_first_and_second", "at_hand")],
        load=make_part("block", mass=1),
        first=make_part("pulley", mass=2),
        second=make_part("pulley", mass=4),
        cord=make_part("rope", ends=["load", "hand"], over=["first", "second"], pull=GRAVITY + 4),
    )
    assert tensions == approx([GRAVITY + 1, GRAVITY + 2, GRAVITY + 4])


def test_plain_tension_remains_over_a_heavy_pulley_in_equilibrium():
    parts = ATWOOD_PARTS | {"light": make_part("block", mass=4)}
    assert evaluate_formula("final.cord.tension", **parts) == approx(4 * GRAVITY)


def test_force_formula_needs_the_side():
    def make_parts(size):
        return ATWOOD_PARTS | {"cart": make_part("block"), "push": make_part("force", on="cart", size=size)}

    force = evaluate_formula("initial.cart.push_force", **make_parts("= cord.tension_at_light"))
    assert force == approx(1.5 * GRAVITY)
    with pytest.raises(InputError, match="tension_at_light"):
        solve("mechanism", **make_parts("= cord.tension"))


def test_unknown_from_plain_tension_is_rejected_with_the_sides():
    parts = ATWOOD_PARTS | {"heavy": make_part("block", mass="?")}
    with pytest.raises(InputError, match="tension_at_light"):
        solve("mechanism", so_that="initial.cord.tension = 15 N", **parts)


def test_csv_and_readouts_have_only_the_sides(write_file, tmp_path):
    text = f'system = "mechanism"\n[physics]{ATWOOD}[show]\n'
    run_cli("solve", write_file(text), "--csv", "run.csv")
    headings = (tmp_path / "run.csv").read_text("utf-8-sig").splitlines()[0]
    assert re.findall(r"cord (tension\w*)", headings) == ["tension_at_heavy", "tension_at_light"]
    assert "tension_at_light" in run_cli("check", write_file(text + 'readouts = ["cord.tension"]'), status=2)
    run_cli("check", write_file(text + 'readouts = ["cord.tension_at_light"]'))
