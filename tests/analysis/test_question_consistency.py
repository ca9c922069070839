"""Default marks, graphs and givens that agree with the question of a problem."""

import math
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.states.track_moments import list_ghost_times
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.annotations.dimensions import arrange_dimensions
from mechanim.graphics.annotations.vectors.velocity_triangles import _compute_sides
from mechanim.graphics.core.text import _break_lines
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.slides.figures import build_problem_figure
from mechanim_physics.visuals.annotation_anchors import VelocityTriangle
from picture_checks import get_anchors

ROCKET = """
find = { H = "max.rocket.height" }
[physics.rocket]
part = "block"
height = 0
direction = "up"
stages = [{ acceleration = 20, duration = 3 }, { acceleration = -10, until = "rocket.velocity_y = 0" }]
"""
PROBE = """
find = { d = "final.probe.distance" }
[physics]
probe = { part = "block", mass = 10, height = 50, speed = 12, direction = "down" }
thrust = { part = "force", on = "probe", size = 120, direction = "up" }
until = "probe.velocity_y = 0"
"""


def list_given_texts(variant):
    return [given.caption.text for given in list_givens(variant)]


def get_graph_quantities(variant):
    (graph,) = select_default_overlays([variant])["graphs"]
    return graph.y_quantities


def test_playback_ends_at_the_stop_after_the_last_stage(solve_text):
    assert find_playback_end([solve_text(ROCKET)]) == approx(9)


def test_asked_height_ends_at_the_center_of_a_ghost(solve_text):
    variant = solve_text(ROCKET)
    (time,) = list_ghost_times(variant)
    anchor = get_anchors(variant)["find.H"]
    assert abs(anchor.end - anchor.start) == approx(270, rel=1e-3)
    assert anchor.end.imag == approx(variant.lab_display_trajectory.at(time).positions[0, 0, 1])


def test_line_break_is_between_equations(solve_text):
    first, second = (given.caption for given in list_givens(solve_text(ROCKET)) if given.stage.endswith("2"))
    for max_width in np.arange(7, 11, 0.5):
        lines = _break_lines(first.with_suffix(",\N{EN SPACE}", second), max_width)
        assert all(line[0].is_math for line in lines)


def test_oscillator_on_a_slope_graphs_its_stretch(solve_text):
    variant = solve_text("""find = { T = "period" }
        [physics]
        ramp = { part = "incline", angle = 40 }
        box = { part = "block", mass = 2, on = "ramp" }
        coil = { part = "spring", ends = ["ramp", "box"], stiffness = 90, stretch = 0 }""")
    assert get_graph_quantities(variant) == ("=coil.stretch",)


def test_final_position_of_an_oscillator_is_graphed(solve_text):
    variant = solve_text("""find = { x = "final.coil.stretch" }
        [physics]
        box = { part = "block", mass = 1, on = "floor" }
        coil = { part = "spring", ends = ["wall", "box"], stiffness = 40, damping = 1, stretch = 0.2 }
        duration = 2""")
    assert get_graph_quantities(variant) == ("box.x",)


def test_braking_body_graphs_its_velocity_and_has_a_side_without_dimensions(solve_text):
    variant = solve_text(PROBE)
    assert get_graph_quantities(variant) == ("probe.velocity",)
    sides = {
        anchor.key: anchor.offset_direction
        for anchor, _ in arrange_dimensions(select_marks(variant), variant)
    }
    assert sides["probe.height"] == sides["find.d"]


@pytest.mark.parametrize(
    ("finds", "friction_sign"),
    [
        ('v = "greatest_speed"', 1),
        ('v = "least_speed"', -1),
        ('v = "ideal_speed"', 0),
        ('v = "greatest_speed", N = "initial.car.normal_force"', 0),
    ],
)
def test_omitted_speed_on_a_bank_is_the_asked_limit(make_clip, finds, friction_sign):
    text = f"find = {{ {finds} }}\n[physics]\nradius = 70\nbank = 25\nfriction = 0.3"
    (variant,) = solve_variants(make_clip("turning", text))
    expected_speed = math.sqrt(70 * 9.81 * math.tan(math.radians(25) + friction_sign * math.atan(0.3)))
    assert np.linalg.norm(variant.lab_trajectory.velocities[:, 0], axis=1) == approx(expected_speed)


@pytest.mark.parametrize(("relative", "flow"), [(2, 1), (2, -1), (-2, -1), (1, -3)])
def test_collinear_velocities_have_one_row_each(relative, flow):
    sides = _compute_sides(VelocityTriangle("boat", complex(relative), complex(flow), 0, True))
    assert min(abs((first.tail - second.tail).imag) for first, second in combinations(sides, 2)) > 0.5
    assert sides[0].vector + sides[1].vector == approx(sides[2].vector)


@pytest.mark.parametrize(("distance", "is_listed"), [(20, False), (200, True)])
def test_duration_of_an_unfinished_stage_is_not_listed(solve_text, distance, is_listed):
    variant = solve_text(f"""find = {{ t = "final.time" }}
        [physics]
        car = {{ part = "block", stages = [{{ acceleration = 2, duration = 9 }}] }}
        until = "car.distance = {distance} m" """)
    assert any("Delta t" in text for text in list_given_texts(variant)) == is_listed


@pytest.mark.parametrize(("key", "is_listed"), [("separation", False), ("altitude", True)])
def test_planet_radius_is_listed_only_if_the_orbit_depends_on_it(solve_text, key, is_listed):
    variant = solve_text(f"""find = {{ v = "initial.probe.speed" }}
        [physics]
        world = {{ part = "planet", mass = 6e24, radius = 6e6, fixed = true }}
        probe = {{ part = "ball", orbits = "world", {key} = 4e7 }}""")
    assert any("world.radius" in given.names for given in list_givens(variant)) == is_listed


def test_binary_has_a_separation_d_and_a_center_of_mass(solve_text):
    variant = solve_text("""find = { T = "period" }
        [physics]
        first = { part = "planet", mass = 3e30 }
        second = { part = "planet", mass = 2e30, orbits = "first", separation = 1e11 }""")
    distances = np.abs(
        variant.lab_trajectory.positions[0] @ (1, 1j, 0)
        - get_anchors(variant)["point.center_of_mass"].position
    )
    assert distances == approx([4e10, 6e10])
    assert variant.notation.find_key_symbol("second.separation").caption.text == "$d$"


def test_support_is_dimensioned_by_its_given_distance_from_the_far_end(solve_text):
    variant = solve_text("""given = { L = "4 m", c = "0.5 m" }
        [physics]
        plank = { part = "rod", mass = 9, length = "= L" }
        first = { part = "support", under = "plank", at = 1 }
        second = { part = "support", under = "plank", at = "= L - c" }""")
    ((anchor, caption),) = (mark for mark in select_marks(variant) if mark[0].key == "second.at")
    assert (anchor.start.real, anchor.end.real) == approx((3.5, 4))
    assert caption.text.startswith("$c$ = 0.5")


def test_force_formula_has_the_symbol_of_a_displacement(solve_text):
    variant = solve_text("""find = { v = "final.sled.speed" }
        [physics]
        sled = { part = "block", mass = 2, on = "floor" }
        push = { part = "force", on = "sled", size = "= 1 N + 2 N/m * sled.displacement_x" }
        duration = 1""")
    assert any(text.endswith(r"\Delta x$") for text in list_given_texts(variant))


@pytest.mark.parametrize("friction", [0, 0.2])
def test_problem_figure_shows_the_initial_velocity_once(solve_text, friction):
    variant = solve_text(f"""find = {{ d = "final.box.distance" }}
        [physics]
        box = {{ part = "block", mass = 2, on = "floor", speed = 3, friction = {friction} }}
        duration = 1""")
    picture = build_problem_figure(variant.clip, [variant], 540)
    texts = [box.text for box in Snapshot(GraphIndex(picture.graph), 0).texts]
    assert sum(text.startswith("$v") for text in texts) == 1


def test_zero_acceleration_of_a_body_at_rest_is_stated_in_words(solve_text):
    variant = solve_text("""[physics]
        seen_from_above = true
        disc = { part = "block", mass = 1, position = [1, 0], speed = "? near 4", direction = 90 }
        load = { part = "block", mass = 2 }
        hole = { part = "hole" }
        cord = { part = "rope", ends = ["disc", "load"], over = ["hole"] }
        so_that = "initial.load.acceleration_y = 0"
        duration = 0.2""")
    assert "Load: in equilibrium" in list_given_texts(variant)
