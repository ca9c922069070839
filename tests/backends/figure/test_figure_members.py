"""A Figure's time, values, names and panels."""

import math
import subprocess
import sys

import numpy as np
import pytest
from manim import DEGREES, LEFT, UP

from mechanim import Figure, InputError, PlayMotion
from mechanim_physics import system_names


def compute_acceleration(angle, friction=0.2):
    return 9.8 * (math.sin(angle) - friction * math.cos(angle))


def get_arrow_vector(arrow):
    corners = arrow.family_members_with_points()[0].points[::4]
    return corners[len(corners) // 2] - (corners[0] + corners[-1]) / 2


def test_any_time_is_drawn_exactly_in_any_order(crate_source, capture_pixels):
    figure = Figure(crate_source)
    crate = figure.get_part("crate")
    start, meter = crate.get_center(), (figure.c2p(1, 0) - figure.c2p(0, 0))[0]
    initial_pixels = capture_pixels(figure)
    for time in np.random.default_rng(1).uniform(0, figure.duration, 6):
        figure.time.set_value(time)
        distance = compute_acceleration(30 * DEGREES) * time**2 / 2
        assert np.linalg.norm(crate.get_center() - start) == pytest.approx(distance * meter, abs=1e-6)
        assert figure.get_value("crate.speed") == pytest.approx(compute_acceleration(30 * DEGREES) * time)
        assert figure.get_value("m * a * t") == pytest.approx(figure.get_value("crate.momentum"))
    figure.time.set_value(-1)
    assert np.array_equal(capture_pixels(figure), initial_pixels)


@pytest.mark.parametrize(("width", "height"), [(8, 6), (3, 2), (12, 3), (4, 7)])
def test_figure_has_the_requested_size(crate_source, width, height):
    figure = Figure(crate_source, width=width, height=height)
    assert (figure.width, figure.height) == pytest.approx((width, height), abs=0.06)
    assert figure.get_center() == pytest.approx(np.zeros(3), abs=0.03)


@pytest.mark.parametrize("system", [name for name in system_names() if "." not in name])
def test_every_system_moves_and_rewinds(system, capture_pixels):
    figure = Figure(system)
    initial_pixels = capture_pixels(figure)
    figure.time.set_value(0.6 * figure.duration)
    assert not np.array_equal(capture_pixels(figure), initial_pixels)
    figure.time.set_value(0)
    assert np.array_equal(capture_pixels(figure), initial_pixels)


def test_parameter_solves_again_and_keeps_the_scale(crate_source):
    figure = Figure(crate_source)
    normal, weight = figure.get_force("crate", "normal"), figure.get_force("crate", "weight")
    points, weight_length = figure.c2p([0, 1], [0, 1]), np.linalg.norm(get_arrow_vector(weight))
    assert figure.get_parameter("theta").get_value() == pytest.approx(30 * DEGREES)
    for angle in np.array([35.123456, 45, 20]) * DEGREES:
        figure.get_parameter("theta").set_value(angle)
        assert figure.get_value("a") == pytest.approx(compute_acceleration(angle))
        assert figure.c2p([0, 1], [0, 1]) == pytest.approx(points)
        expected = weight_length * math.cos(angle) * np.array([-math.sin(angle), math.cos(angle), 0])
        assert get_arrow_vector(normal) == pytest.approx(expected, abs=1e-6)
    figure.get_parameter("m").set_value(6)
    assert np.linalg.norm(get_arrow_vector(weight)) == pytest.approx(1.5 * weight_length)


@pytest.mark.parametrize(
    ("physics", "name", "initial", "value", "expression", "expected"),
    [
        ({"speed": "72 km/h", "angle": 45}, "speed", 20, 10, "range", 100 / 9.8),
        ({"speed": 20, "angle": "0.5 rad"}, "physics.angle", 0.5, math.pi / 4, "range", 400 / 9.8),
        ({"speed": 20, "angle": 30}, "height", 0, 5, "initial.ball.y", 5),
    ],
)
def test_key_is_a_parameter_in_si_units(physics, name, initial, value, expression, expected):
    figure = Figure({"system": "cannon", "physics": physics | {"gravity": 9.8}}, style={"decimal_mark": ","})
    assert figure.get_parameter(name).get_value() == pytest.approx(initial)
    figure.get_parameter(name).set_value(value)
    assert figure.get_value(expression) == pytest.approx(expected)


def test_impossible_value_names_the_parameter_and_is_undone(crate_source):
    figure = Figure(crate_source)
    for value in (-1, math.nan):
        with pytest.raises(InputError, match=r"^m: "):
            figure.get_parameter("m").set_value(value)
    assert figure.get_value("m") == figure.get_parameter("m").get_value() == 4


def test_friction_arrow_lasts_when_the_crate_slips(crate_source):
    figure = Figure(crate_source, given={"theta": "8°"}, show={"vectors": ["forces"]})
    friction = figure.get_force("crate", "static_friction")
    figure.get_parameter("theta").set_value(25 * DEGREES)
    assert figure.get_force("crate", "friction") is friction
    vector = get_arrow_vector(friction)
    assert math.atan2(vector[1], vector[0]) == pytest.approx(25 * DEGREES)


def test_ranges_keep_the_extremes_in_the_frame():
    figure = Figure(
        "cannon", physics={"speed": 15, "angle": 20}, ranges={"angle": (0.3, 1.2), "speed": (15, 25)}
    )
    figure.get_parameter("speed").set_value(25)
    figure.get_parameter("angle").set_value(1.2)
    figure.time.set_value(figure.get_time("apex"))
    assert 1 < figure.get_part("ball").get_top()[1] < 3


@pytest.mark.parametrize(
    ("call", "listed_name"),
    [
        (lambda figure: figure.get_part("box"), "crate"),
        (lambda figure: figure.get_label("box"), "ramp.angle"),
        (lambda figure: figure.get_force("box", "normal"), "crate"),
        (lambda figure: figure.get_force("crate", "tension"), "normal.ramp"),
        (lambda figure: figure.get_force("crate", "ramp"), "friction.ramp"),
        (lambda figure: figure.get_vector("crate", "spin"), "velocity"),
        (lambda figure: figure.get_parameter("phi"), "theta"),
        (lambda figure: figure.get_value("crate.sped"), "speed"),
        (lambda figure: figure.get_free_body_diagram("box"), "crate"),
        (lambda figure: figure.get_free_body_diagram("crate").get_force("drag"), "gravity"),
        (lambda figure: figure.get_graph("crate.sped"), "speed"),
        (lambda figure: figure.get_bars("enrgy"), "energy"),
        (lambda figure: PlayMotion(figure, until="100 s"), "by 2 s"),
    ],
)
def test_wrong_name_lists_the_right_ones(crate_source, call, listed_name):
    with pytest.raises(InputError, match=listed_name):
        call(Figure(crate_source))


def test_graph_maps_values_to_its_curve_after_a_transform(crate_source):
    figure = Figure(crate_source)
    graph = figure.get_graph("crate.speed", width=4, height=3, y_range=(0, 20)).scale(0.7).shift(LEFT + UP)
    assert figure.get_graph("crate.speed", width=4, height=3, y_range=(0, 20)) is graph
    top = graph.c2p(0, 20)
    for angle in (30 * DEGREES, 33 * DEGREES):
        figure.get_parameter("theta").set_value(angle)
        figure.time.set_value(1.234)
        expected = graph.coords_to_point(1.234, compute_acceleration(angle) * 1.234)
        assert graph.list_members()["graph/curves"].get_all_points().max(axis=0) == pytest.approx(
            expected, abs=0.1
        )
        assert graph.c2p(0, 20) == pytest.approx(top)


def test_import_changes_no_global_state():
    program = """
import gc, manim
before = dict(manim.config), gc.get_freeze_count(), gc.get_threshold()
from mechanim import Figure, PlayMotion
Figure("cannon")
assert before == (dict(manim.config), gc.get_freeze_count(), gc.get_threshold())
"""
    subprocess.run([sys.executable, "-c", program], check=True)
