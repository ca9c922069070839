"""Conditions and finds that name a quantity without a moment."""

import math

import pytest

from mechanim_physics import InputError, solve

RAMP = {"part": "incline", "angle": "?"}
BLOCK = {"part": "block", "on": "ramp"}
ATWOOD = {
    "light": {"part": "block", "mass": 2},
    "heavy": {"part": "block", "mass": "? near 3"},
    "wheel": {"part": "pulley"},
    "cord": {"part": "rope", "ends": ["light", "heavy"], "over": ["wheel"]},
}


@pytest.mark.parametrize(
    ("condition", "find"),
    [
        ("a = 1", {}),
        ("a = 1", {"a": "block.acceleration"}),
        ("acceleration = 1", {}),
        ("1 m/s^2 = Block.acceleration", {}),
    ],
)
def test_a_constant_quantity_needs_no_moment(condition, find):
    ramp = RAMP | {"angle": "? near 10"}
    results = solve("mechanism", ramp=ramp, block=BLOCK, so_that=condition, find=find).results
    assert results["ramp.angle"] == pytest.approx(math.asin(1 / 9.81))


@pytest.mark.parametrize(
    ("condition", "expected_mass"), [("acceleration = 1.962", 3), ("tension = 23.544 N", 3)]
)
def test_connected_bodies_share_a_quantity(condition, expected_mass):
    assert solve("mechanism", **ATWOOD, so_that=condition).results["heavy.mass"] == pytest.approx(
        expected_mass
    )


@pytest.mark.parametrize(
    ("condition", "expected_message"),
    [
        ("v = 2", r"say when: initial.block.speed \(at the start\).*final.block.speed.*max.block.speed"),
        ("block.kinetic_energy = 2 J", "changes during the motion"),
        ("angle = 20", "could mean initial.block.angle or ramp.angle"),
    ],
)
def test_an_ambiguous_name_lists_its_meanings(condition, expected_message):
    with pytest.raises(InputError, match=expected_message):
        solve("mechanism", ramp=RAMP, block=BLOCK, so_that=condition)


def test_a_find_that_varies_is_refused():
    with pytest.raises(InputError, match=r"initial.cord.tension .*max.cord.tension"):
        solve(
            "mechanism",
            bob={"part": "ball"},
            cord={"part": "rope", "ends": ["ceiling", "bob"], "length": 1, "swing": 40},
            find={"T": "tension"},
        )


def test_bodies_that_differ_are_listed():
    other = {"part": "block", "on": "floor"}
    with pytest.raises(InputError, match=r"block.acceleration or .*other.acceleration"):
        solve("mechanism", ramp=RAMP, block=BLOCK, other=other, so_that="acceleration = 1")
