"""The guides and the initial state that the collision systems draw."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.tracks import Instant
from mechanim.picture import build_picture

CRASH = """
[physics]
box = false
restitution = 0
duration = 1.8
balls = [
    { name = "Car", mass = 1200, radius = 2, position = [-20, 0], velocity = [20, 0] },
    { name = "Van", mass = 2000, radius = 3, position = [0, -7.5], velocity = [0, 7.5] },
]
"""
GLANCING = """
[physics]
stiffness = 2e4
a = { mass = 0.17, radius = 0.028, position = [-0.16, 0.026], velocity = [3, 0] }
b = { mass = 0.17, radius = 0.028, position = [0, 0], velocity = [0, 0] }
"""


def collect_points(picture, node_id, frame=0):
    """Return the control points (x + iy) of each shape under `node_id` at `frame`."""
    shapes = picture.graph.entries[node_id].node.evaluate_shapes(Instant(frame))
    return [shape.points @ (1, 1j, 0) for shape in shapes]


def test_stuck_vehicles_touch_and_keep_their_center_of_mass(make_clip):
    picture = build_picture(make_clip("bouncing_balls", CRASH), (854, 480))
    car, van = (
        np.concatenate(collect_points(picture, f"bodies/{name}", picture.timeline.last_frame))
        for name in ("Car", "Van")
    )
    assert car.real.max() == approx(van.real.min(), abs=0.05)
    physical, drawn = picture.variants[0].lab_trajectory, picture.variants[0].lab_display_trajectory
    assert physical.masses @ drawn.positions == approx(physical.masses @ physical.positions, abs=1e-6)


@pytest.mark.parametrize(("mass", "has_mark"), [(0.17, True), (0.3, False)])
def test_right_angle_is_marked_only_between_equal_balls(make_clip, mass, has_mark):
    picture = build_picture(make_clip("spring_collision", GLANCING, [f"physics.b.mass={mass}"]), (854, 480))
    assert ("system_trails/right_angle" in picture.graph.entries) == has_mark


def test_each_bullet_has_an_arrow_toward_its_initial_position(make_clip):
    picture = build_picture(make_clip("bullets", "physics.pieces = 8\nshow.view = 'side'"), (854, 480))
    left, left_arrow, right, right_arrow = collect_points(picture, "system_trails/initial_bullets")
    assert left_arrow.real.max() < left.real.min() < left.real.max() < right.real.min()
    assert right.real.max() < right_arrow.real.min()
    assert np.ptp(left_arrow.real) == approx(np.ptp(right_arrow.real))


@pytest.mark.parametrize(
    ("system", "text", "expected"),
    [
        ("spring_collision", GLANCING, ["v_{0A}"]),
        ("bouncing_balls", CRASH, [r"\vec{v}_{0,\text{Car}}", r"\vec{v}_{0,\text{Van}}"]),
    ],
)
def test_initial_velocities_are_all_speeds_or_all_vectors(make_clip, system, text, expected):
    givens = list_givens(build_picture(make_clip(system, text), (854, 480)).variants[0])
    symbols = [given.symbol.caption.text.strip("$") for given in givens]
    assert [symbol for symbol in symbols if symbol.startswith(("v", r"\vec"))] == expected
