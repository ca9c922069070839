"""Default figures in which no body hides another, and whose marks and givens agree with the problem."""

import math

import numpy as np
import pytest

from helpers import solve_with_visuals
from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.states.track_moments import list_ghost_times
from mechanim.analysis.variants import solve_variants

RAMP = """pipe = { part = "track", pieces = [{ length = 3 }, { radius = 4, turn = 90 }] }
cart = { part = "block", mass = 5, on = "pipe", speed = 6 }
[find]
N = "max.cart.normal_force"
"""


@pytest.fixture
def solve_variant(make_clip):
    return lambda physics: solve_variants(make_clip("mechanism", f"[physics]\n{physics}"))[0]


def compute_display_paths(**physics):
    trajectory, visuals = solve_with_visuals("mechanism", **physics)
    return visuals.apply_display_transform(trajectory).positions @ (1, 1j, 0), visuals


def list_given_texts(variant):
    return [given.symbol.caption.text for given in list_givens(variant)]


def test_vehicles_on_parallel_lines_pass_without_overlap():
    paths, visuals = compute_display_paths(
        seen_from_above=True,
        duration=20,
        car={"part": "block", "position": [0, 0], "speed": 20, "direction": 0},
        bus={"part": "block", "position": [500, -4], "speed": 15, "direction": 180},
    )
    assert (paths[:, 0] - paths[:, 1]).imag.min() > sum(body.shape.half_height for body in visuals.bodies)
    assert max(body.shape.extent for body in visuals.bodies) < 100


def test_coaxial_discs_are_drawn_apart():
    paths, _ = compute_display_paths(
        first={"part": "wheel", "radius": 0.3, "hinge": "center", "spin": 9},
        second={"part": "wheel", "radius": 0.2, "hinge": "center"},
        grip={"part": "clutch", "ends": ["first", "second"], "when": 1},
    )
    assert np.abs(paths[:, 1] - paths[:, 0]).min() > 0.5


@pytest.mark.parametrize(("mass", "is_hidden"), [(1e-9, True), (20, False)])
def test_rider_of_negligible_mass_is_not_drawn(mass, is_hidden):
    _, visuals = compute_display_paths(
        seen_from_above=True,
        wheel={"part": "wheel", "mass": 80, "radius": 2, "hinge": "center", "spin": 1},
        child={"part": "block", "mass": mass, "fixed_to": "wheel", "at": 1},
    )
    assert visuals.bodies[1].is_hidden == is_hidden


def test_torsion_pendulum_marks_and_graphs_its_twist(solve_variant):
    variant = solve_variant("""disk = { part = "wheel", mass = 2, radius = 0.2, hinge = "center" }
        wire = { part = "torsion_spring", on = "disk", stiffness = 0.1, twist = 25 }
        [find]
        T = "period" """)
    (graph,) = select_default_overlays([variant])["graphs"]
    assert graph.y_quantities == ("=wire.twist",)
    (angle,) = (anchor for anchor, _ in select_marks(variant) if anchor.key == "wire.twist")
    assert angle.end - angle.start == pytest.approx(math.radians(25))


def test_peak_force_is_marked_and_the_clip_ends_soon_after(solve_variant):
    variant = solve_variant(RAMP)
    (mark,) = (anchor for anchor, _ in select_marks(variant) if anchor.key == "point.max")
    assert mark.dots[0].real - variant.lab_trajectory.positions[0, 0, 0] == pytest.approx(3, abs=0.15)
    assert list_ghost_times(variant) == pytest.approx([0.5], abs=0.01)
    assert 0.5 < find_playback_end([variant]) < 1


def test_flight_has_a_ghost_at_its_landing(solve_variant):
    variant = solve_variant("""car = { part = "block", height = 4.9, speed = 9, direction = 0 }
        gravity = 9.8
        until = "landing"
        [find]
        t = "landing.time" """)
    assert list_ghost_times(variant) == pytest.approx([1])


@pytest.mark.parametrize(
    ("find", "is_listed"), [("final.wheel.angle", False), ("final.kinetic_energy", True)]
)
def test_mass_distribution_is_listed_only_if_inertia_matters(solve_variant, find, is_listed):
    variant = solve_variant(f"""wheel = {{ part = "wheel", radius = 0.3, on = "floor", speed = 2 }}
        duration = 2
        [find]
        answer = "{find}" """)
    assert ("Solid disk" in list_given_texts(variant)) == is_listed


def test_final_zero_velocity_is_stated_in_words(solve_variant):
    variant = solve_variant("""ramp = { part = "incline", angle = 20 }
        box = { part = "block", on = "ramp", speed = 3, direction = "uphill" }
        until = "box.velocity_x = 0"
        [find]
        d = "final.box.distance" """)
    assert "Stops" in list_given_texts(variant)


def test_static_rope_angle_is_the_angle_of_the_diagram(solve_variant):
    variant = solve_variant("""bob = { part = "ball", mass = 2 }
        rope = { part = "rope", ends = ["ceiling", "bob"], length = 2, swing = 20 }
        pull = { part = "force", on = "bob", direction = "right", size = "?" }
        so_that = "initial.bob.acceleration_x = 0" """)
    assert variant.notation.find_angle_symbol(math.radians(20)) == variant.notation.find_key_symbol(
        "rope.swing"
    )
