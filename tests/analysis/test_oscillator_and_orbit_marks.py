"""The default marks, givens and cards of oscillators and orbits."""

import math

from pytest import approx

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.initial_velocities import select_initial_velocities
from picture_checks import get_anchors

OSCILLATOR = """
find = { T = "period" }
[physics]
cart = { part = "block", mass = 2, on = "floor", speed = 1.5 }
spring = { part = "spring", ends = ["wall", "cart"], stiffness = 50 }
"""
LAUNCH = """
find = { h = "max.shell.altitude" }
[physics]
earth = { part = "planet", preset = "earth", fixed = true }
shell = { part = "ball", on = "earth", speed = 6000, direction = "up" }
"""


def test_ticks_are_one_amplitude_from_the_center_at_equilibrium(solve_text):
    variant = solve_text(OSCILLATOR)
    anchors, center = get_anchors(variant), variant.lab_display_trajectory.positions[0, 0, 0]
    offsets = [anchors[f"spring.{name}"].position.real - center for name in ("trough", "relaxed", "crest")]
    assert offsets == approx([-0.3, 0, 0.3], abs=1e-3)  # A = v √(m/k)


def test_oscillator_has_no_static_initial_arrow(solve_text):
    assert select_initial_velocities(solve_text(OSCILLATOR)) == {}


def test_length_of_a_narrow_swing_is_dimensioned_outside_it(solve_text):
    variant = solve_text("""
        [physics]
        bob = { part = "ball" }
        cord = { part = "rope", ends = ["ceiling", "bob"], length = 2, swing = 8 }
        """)
    length = get_anchors(variant)["cord.length"]
    assert length.end - length.start == approx(-2j, abs=0.01)
    assert length.clearance > 2 * math.sin(math.radians(8))


def test_asked_altitude_is_dimensioned_from_the_surface(solve_text):
    altitude = get_anchors(solve_text(LAUNCH))["find.h"]
    radius, gravitational_parameter = 6.371e6, 3.986e14
    apex_radius = 1 / (1 / radius - 6000**2 / (2 * gravitational_parameter))
    assert [abs(altitude.start), abs(altitude.end)] == approx([radius, apex_radius], rel=1e-3)


def test_preset_planet_has_its_mass_and_radius_listed(solve_text):
    names = {name for given in list_givens(solve_text(LAUNCH)) for name in given.names}
    assert {"earth.mass", "earth.radius"} <= names


def test_launch_gets_a_graph_of_its_altitude(solve_text):
    (graph,) = select_default_overlays([solve_text(LAUNCH)])["graphs"]
    assert graph.y_quantities == ("=shell.altitude",)


def test_custom_label_keeps_the_stretch_dimension(solve_text):
    text = OSCILLATOR.replace("= 50", "= 50, stretch = 0.1") + '[labels]\nspring_stretch_mark = "pull"'
    stretch = get_anchors(solve_text(text))["spring.stretch"]
    assert stretch.end - stretch.start == approx(0.1)
