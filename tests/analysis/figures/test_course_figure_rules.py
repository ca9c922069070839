"""Symbols, conditions, marks and poses that the course's figures depend on."""

import numpy as np
import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.planets import is_circular_orbit_given
from mechanim.analysis.givens.stated_conditions import iterate_stated_conditions
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.graphics.sprites.person.gear import Gear, infer_gear
from mechanim.graphics.world.enlarged_variants import enlarge_small_bodies

PAUSE = '\n[[playback.pauses]]\nat = 0\ntext = "What happens?"\n'


@pytest.fixture
def load_text(write_file):
    return lambda text: load_clip(write_file(f'system = "mechanism"\n{text}'))


def test_skydiver_look_removes_the_swimsuit_of_a_diver():
    assert infer_gear("skydiver diver") == Gear.HELMET
    assert infer_gear("person diver") == Gear.SWIMSUIT


@pytest.mark.parametrize(
    ("name", "keys", "is_named"), [("v", "", True), ("u", ", acceleration = 0", True), ("u", "", False)]
)
def test_steady_speed_keeps_its_symbol_if_that_reveals_nothing(load_text, name, keys, is_named):
    text = f"""given.{name} = "2 m/s"
[physics]
cart = {{ part = "block", on = "floor", speed = "= {name}"{keys} }}
duration = 1"""
    (variant,) = solve_variants(load_text(text + PAUSE))
    assert (variant.notation.get_body_symbol("cart", "velocity").caption.text == f"${name}$") is is_named


@pytest.mark.parametrize(("force_name", "expected"), [("engine", False), ("pull", True)])
def test_driven_vehicle_is_not_called_frictionless(load_text, force_name, expected):
    text = f"""find.v = "final.car.speed"
[physics]
car = {{ part = "block", on = "floor", mass = 900 }}
{force_name} = {{ part = "force", on = "car", size = 2000 }}
duration = 3"""
    (variant,) = solve_variants(load_text(text))
    assert any("frictionless" in given.names for given in iterate_stated_conditions(variant)) is expected


@pytest.mark.parametrize("is_marked", [True, False])
def test_binary_orbits_are_given_if_the_center_of_mass_is_marked(load_text, is_marked):
    text = f"""show.center_of_mass = {str(is_marked).lower()}
[physics]
large = {{ part = "planet", mass = 3e30 }}
small = {{ part = "planet", mass = 1e30, orbits = "large", separation = 1e11 }}"""
    (variant,) = solve_variants(load_text(text))
    assert is_circular_orbit_given(variant) is is_marked


@pytest.mark.parametrize(("distance", "expected"), [('"= d"', [0.7]), ("0.7", [])])
def test_rope_between_two_rods_marks_a_given_distance(load_text, distance, expected):
    text = """given.d = "0.7 m"
[physics]
left = { part = "rod", length = 2, angle = 60, on = "floor" }
right = { part = "rod", length = 2, angle = 120, on = "floor" }
pin = { part = "joint", ends = ["left", "right"], at = [2, 2] }
cord = { part = "rope", ends = ["left", "right"], at = [0.5, DISTANCE] }""".replace("DISTANCE", distance)
    (variant,) = solve_variants(load_text(text))
    anchors = [anchor for anchor, _ in select_marks(variant) if anchor.key == "cord.at"]
    assert [abs(anchor.end - anchor.start) for anchor in anchors] == pytest.approx(expected)


def test_listed_find_is_marked_only_after_the_last_pause(load_text):
    text = """find.d = "rest.box.distance"
show.marks = ["find.d"]
[physics]
box = { part = "block", on = "floor", speed = 4, friction = 0.5 }"""
    (variant,) = solve_variants(load_text(text + PAUSE))
    ((anchor, _),) = select_marks(variant)
    assert anchor.is_concealed
    assert abs(anchor.end - anchor.start) == pytest.approx(4**2 / (2 * 0.5 * 9.81), rel=1e-3)


@pytest.mark.parametrize("scale", [3e-7, 1e-6])
def test_rocket_starts_outside_its_planet_and_keeps_its_apex(load_text, scale):
    text = """[physics]
earth = { part = "planet", mass = 6e24, radius = 6.4e6, fixed = true }
probe = { part = "ball", look = "rocket", orbits = "earth", altitude = 1, speed = 8000, direction = 0 }
duration = 3000"""
    (variant,) = enlarge_small_bodies(solve_variants(load_text(text)), scale)
    index = variant.lab_trajectory.index("probe")
    drawn, expected = (
        np.linalg.norm(trajectory.positions[:, index], axis=1)
        for trajectory in (variant.display_trajectory, variant.lab_trajectory)
    )
    shape = variant.appearances[index].shape
    assert drawn[0] - shape.extent / 2 - shape.corner_radius == pytest.approx(6.4e6, rel=1e-3)
    assert drawn.max() == pytest.approx(expected.max(), rel=1e-3)
