"""The cliff, table, aircraft or thrower at the start of a flight, and the proportions of enlarged bodies."""

import numpy as np
import pytest

from helpers import solve_with_visuals
from mechanim.graphics.world.decorations import compute_outlines
from mechanim_physics.visuals.enlargement import enlarge_bodies, measure_body_size
from mechanim_physics.visuals.setting_keywords import find_setting_kind


def solve_enlarged(min_size, wording="", **physics):
    trajectory, visuals = solve_with_visuals("mechanism", **physics)
    visuals = visuals.fit_to_wording(wording)
    display = visuals.apply_display_transform(trajectory)
    visuals = enlarge_bodies(visuals, display, compute_outlines(visuals, display), min_size)
    display = visuals.apply_display_transform(trajectory).at(np.linspace(0, trajectory.duration, 200))
    return display, visuals, compute_outlines(visuals, display)


@pytest.mark.parametrize(
    ("wording", "height", "speed", "direction", "expected"),
    [
        ("It leaves a cliff", 20, 12, 0, ["setting"]),
        ("It rolls off a table", 0.9, 2, 0, ["setting"] * 3),
        ("A toss", 1.2, 5, 90, ["thrower"]),
        ("Dropped from a plane", 180, 50, 0, ["aircraft"]),
        ("It is thrown", 20, 12, 0, []),
        ("", 20, 12, 0, []),
    ],
)
def test_launch_has_the_setting_that_is_named(wording, height, speed, direction, expected):
    ball = {"part": "ball", "height": height, "speed": speed, "direction": direction}
    *_, outlines = solve_enlarged(1e-6, wording, until="landing", ball=ball)
    assert [outline.stroke_style for outline in outlines] == ["slab", *expected]


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("A ball is thrown toward a building from the edge of a cliff.", "cliff"),
        ("It lands on a roof.", "none"),
        ("A water balloon falls. It starts 12 m up.", "none"),
        ("A table tennis serve", "thrower"),
        ("It moves in a vertical plane.", "none"),
        ("It falls from a building's third-floor window.", "window"),
        ("A plane at 300 m drops a crate onto a bridge.", "plane"),
    ],
)
def test_setting_is_the_source_and_never_the_target(wording, expected):
    assert find_setting_kind(wording, ["ball"]) == expected


@pytest.mark.parametrize(("wording", "expected_speed"), [("a rising balloon", 4), ("a hovering balloon", 0)])
def test_balloon_moves_only_if_the_wording_says_so(wording, expected_speed):
    sack = {"part": "block", "height": 40, "speed": 4, "direction": "up"}
    display, _, outlines = solve_enlarged(1e-6, wording, until="landing", sack=sack)
    assert outlines[-1].look == "balloon"
    assert np.ptp(outlines[-1].points[..., 1]) == pytest.approx(expected_speed * display.duration)


@pytest.mark.parametrize(("speed", "direction"), [(15, 90), (1, 0), (12, 180), (8, 300), (10, 80)])
def test_enlarged_ball_clears_its_cliff_and_stays_small(speed, direction):
    ball = {"part": "ball", "height": 20, "speed": speed, "direction": direction}
    display, visuals, outlines = solve_enlarged(50, "A cliff", until="landing", ball=ball)
    cliff, centers = outlines[-1].points, display.positions[:, 0, :2]
    radius = visuals.bodies[0].shape.corner_radius
    distances = np.linalg.norm(centers - centers.clip(cliff.min(axis=0), cliff.max(axis=0)), axis=1)
    assert cliff[:, 1].max() == 20
    assert distances.min() > 0.6 * radius
    assert centers[-1, 1] == pytest.approx(radius, rel=0.01)
    assert 2 * radius < 0.2 * centers[:, 1].max()


@pytest.mark.parametrize("min_size", [3, 10, 40])
def test_enlarged_box_stays_on_top_of_its_cart(min_size):
    display, visuals, _ = solve_enlarged(
        min_size,
        cart={"part": "block", "mass": 7, "on": "floor"},
        box={"part": "block", "mass": 3, "on": "cart", "static_friction": 0.45},
        pull={"part": "force", "on": "cart", "size": 30},
    )
    cart, box = (body.shape for body in visuals.bodies)
    assert visuals.has_enlarged_bodies
    assert measure_body_size(box) < measure_body_size(cart)
    assert display.positions[:, 1, 1] == pytest.approx(2 * cart.half_height + box.half_height, rel=0.02)


def test_gentle_drop_ends_where_the_steep_one_does():
    def solve_path(**keys):
        hill = {"part": "track", "pieces": [{"drop": 5}, {"loop": 1}]}
        trajectory, _ = solve_with_visuals(
            "mechanism", hill=hill, sled={"part": "block", "on": "hill"}, **keys
        )
        top_time = trajectory.times[trajectory.velocities[:, 0, 0].argmin()]
        heading = np.angle(trajectory.at(np.array([0.1])).velocities[0, 0] @ (1, 1j, 0), deg=True)
        return heading, trajectory.at(np.array([top_time])).positions[0, 0, 0]

    (gentle_heading, gentle_x), (steep_heading, steep_x) = solve_path(), solve_path(duration=3)
    assert (gentle_heading, steep_heading) == pytest.approx((-38, -60))
    assert gentle_x == pytest.approx(steep_x, abs=0.2)
