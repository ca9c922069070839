"""An asked impulse has a vector diagram, and the spring that separates two carts is drawn."""

import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.momentum_changes import find_momentum_change, is_impulse_asked
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim_physics.visuals.decorations import ReleasedSpring

REBOUND = """side = { part = "wall", restitution = 0.5 }
ball = { part = "ball", mass = 2, on = "floor", friction = 0, speed = 3 }
[find]
"""
KICK = """puck = { part = "block", mass = 2, on = "floor", friction = FRICTION }
kick = { part = "force", on = "puck", size = 100 }
duration = 0.1
[find]
J = "final.puck.kick_impulse_x"
"""


@pytest.fixture
def solve_physics(tmp_path):
    def solve_text(text):
        path = tmp_path / "clip.toml"
        path.write_text(f'system = "mechanism"\n[physics]\n{text}')
        return solve_variants(load_clip(path))[0]

    return solve_text


def test_rebound_has_the_momenta_at_its_impact(solve_physics):
    variant = solve_physics(REBOUND + 'J = "after.impact.ball.momentum_x - impact.ball.momentum_x"')
    change = find_momentum_change(variant)
    assert (change.initial, change.final, change.impulse) == pytest.approx((6, -3, -9))
    assert is_impulse_asked(variant)


@pytest.mark.parametrize(("friction", "expected"), [("0", True), ("0.5", False)])
def test_impulse_of_one_force_is_drawn_only_if_it_is_the_net_impulse(solve_physics, friction, expected):
    assert is_impulse_asked(solve_physics(KICK.replace("FRICTION", friction))) == expected


@pytest.mark.parametrize(("name", "expected_count"), [("spring", 1), ("release", 1), ("firecracker", 0)])
def test_explosion_between_carts_is_a_spring_unless_named_otherwise(solve_physics, name, expected_count):
    variant = solve_physics(f"""cart1 = {{ part = "block", mass = 1, on = "floor" }}
cart2 = {{ part = "block", mass = 2, on = "floor" }}
{name} = {{ part = "explosion", ends = ["cart1", "cart2"], energy = 5 }}""")
    assert sum(isinstance(item, ReleasedSpring) for item in variant.visuals.decorations) == expected_count


@pytest.mark.parametrize(("stiffness", "is_marked"), [(2000, False), (100, True)])
def test_compression_too_short_to_see_is_listed(solve_physics, stiffness, is_marked):
    variant = solve_physics(f"""ball = {{ part = "ball", mass = 0.1 }}
[physics.coil]
part = "spring"
ends = ["floor", "ball"]
stiffness = {stiffness}
stretch = -0.05
attached = false
[find]
h = "max.ball.y - initial.ball.y"
""")
    assert ("coil.stretch" in [anchor.key for anchor, _ in select_marks(variant)]) == is_marked
    assert any("coil.stretch" in given.names for given in list_givens(variant))
