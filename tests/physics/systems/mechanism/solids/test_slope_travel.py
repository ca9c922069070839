"""A body with a size travels the stated length of a slope, from its top to its foot."""

import math

import pytest
from pytest import approx

from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

HEIGHT = 3 * math.sin(math.radians(25))  # m
DISK = make_part("wheel", radius=0.3, on="slope", at="top")
BOX = make_part("block", size=[0.5, 0.2], on="slope", at="top")


def compute_foot_speed(inertia_ratio):
    return math.sqrt(2 * GRAVITY * HEIGHT / (1 + inertia_ratio))


@pytest.mark.parametrize("slope_keys", [{"length": 3}, {"height": HEIGHT, "rises": "left"}])
@pytest.mark.parametrize(("body", "inertia_ratio"), [(DISK, 0.5), (BOX, 0)])
def test_body_travels_the_stated_length(slope_keys, body, inertia_ratio):
    slope = make_part("incline", angle=25, **slope_keys)
    results = evaluate_formulas(["foot.body.distance", "foot.body.speed"], slope=slope, body=body)
    assert results == approx([3, compute_foot_speed(inertia_ratio)])


def test_racing_bodies_of_different_radii_travel_the_same_length():
    results = evaluate_formulas(
        ["foot.disk.speed", "foot.ball.speed"],
        slope=make_part("incline", angle=25, length=3),
        disk=DISK | {"lane": 1},
        ball=make_part("ball", radius=0.1, on="slope", at=3, lane=2),
    )
    assert results == approx([compute_foot_speed(0.5), compute_foot_speed(0.4)])


def test_disk_descends_the_full_drop_of_a_track():
    track = make_part("track", pieces=[{"drop": HEIGHT}, {"length": 2}])
    assert evaluate_formula("foot.disk.speed", slope=track, disk=DISK) == approx(compute_foot_speed(0.5))


@pytest.mark.parametrize(("body", "run_keys"), [(DISK, {}), (DISK, {"duration": 3}), (BOX, {})])
def test_body_descends_the_stated_height_of_a_wedge(body, run_keys):
    wedge = make_part("incline", angle=25, height=1, mass=5, rises="left")
    drop = evaluate_formula("initial.body.y - foot.body.y", slope=wedge, body=body | {"mass": 1}, **run_keys)
    assert drop == approx(1)
