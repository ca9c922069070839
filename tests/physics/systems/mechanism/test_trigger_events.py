"""Resolution of an event name in `from`, `until`, `when` or `cut` to the event of the part's target body."""

import math
from functools import partial

import pytest
from pytest import approx

from mechanim_physics import solve
from mechanism_inputs import evaluate_formula


def make_car(lane, **keys):
    return {"part": "block", "on": "floor", "lane": lane, "speed": 24, **keys}


def make_braking_car(lane, deceleration):
    return make_car(lane, stages=[{"acceleration": -deceleration, "until": "rest"}])


evaluate_with_round_gravity = partial(evaluate_formula, gravity=10)


@pytest.mark.parametrize(("duration", "expected"), [({}, 72), ({"duration": 4}, 64), ({"duration": 9}, 72)])
def test_each_stage_ends_at_the_rest_event_of_its_body(duration, expected):
    cars = {"one": make_braking_car(1, 8), "two": make_braking_car(2, 4)}
    assert evaluate_with_round_gravity("final.two.distance", **cars, **duration) == approx(expected)
    assert evaluate_with_round_gravity("final.one.distance", **cars, **duration) == approx(36)


def test_force_ends_at_the_rest_event_of_its_target():
    brake = {"part": "force", "on": "two", "size": -4, "until": "rest"}
    assert evaluate_with_round_gravity(
        "final.two.distance", one=make_car(1, friction=0.8), two=make_car(2), brake=brake
    ) == approx(72)


def test_torque_ends_at_the_rest_event_of_its_target():
    parts = {}
    for name, size in (("fast", -5), ("slow", -2)):
        parts[name] = {"part": "wheel", "hinge": "center", "inertia": 1, "spin": 10}
        parts[f"{name}_brake"] = {"part": "torque", "on": name, "size": size, "until": "rest"}
    assert evaluate_with_round_gravity("rest.slow.time", **parts) == approx(5)


@pytest.mark.parametrize(
    "trigger",
    [{"part": "force", "size": 1, "from": "landing"}, {"part": "burn", "size": 1, "when": "landing"}],
)
def test_part_starts_at_the_landing_event_of_its_target(trigger):
    parts = {
        "low": {"part": "block", "height": 5, "lane": 1},
        "high": {"part": "block", "height": 20, "lane": 2},
        "push": trigger | {"on": "high", "direction": "right"},
    }
    assert evaluate_with_round_gravity("final.high.velocity_x", **parts, duration=1.5) == 0
    assert evaluate_with_round_gravity("final.high.velocity_x", **parts, duration=3) == approx(1)
    assert evaluate_with_round_gravity("final.high.displacement_x", **parts, duration=3) == approx(
        0.5 if "from" in trigger else 1
    )


def test_rope_is_cut_at_the_turn_event_of_its_target():
    parts = {
        "stone": {"part": "ball", "position": [50, 0], "velocity": [0, 1]},
        "bob": {"part": "ball"},
        "cord": {"part": "rope", "ends": ["ceiling", "bob"], "length": 10, "swing": 0.1, "cut": "turn"},
    }
    assert evaluate_with_round_gravity("cut.time", **parts) == approx(math.pi, rel=1e-6)


@pytest.mark.parametrize("duration", [{}, {"duration": 5}])
def test_trigger_falls_back_to_the_event_of_another_body(duration):
    stages = [{"acceleration": 1, "until": "rest"}, {"acceleration": -9, "until": "rest"}]
    cars = {"one": make_car(1, friction=0.8), "two": make_car(2, stages=stages)}
    assert evaluate_with_round_gravity("max.two.speed", **cars, **duration) == approx(27)


def test_named_moment_matches_the_event_of_any_body():
    cars = {
        "one": make_car(1, friction=0.8),
        "two": make_car(2, stages=[{"acceleration": -4, "until": "stop"}]),
    }
    assert evaluate_with_round_gravity("final.two.speed", **cars, moments={"stop": "rest"}) == approx(12)


def test_final_state_is_at_the_end_of_the_last_stage():
    stages = [{"acceleration": 3, "duration": 2}, {"acceleration": 0, "duration": 5}]
    runner = {"part": "block", "on": "floor", "stages": stages}
    results = solve("mechanism", runner=runner, find={"d": "final.runner.distance"}).results
    assert results["d"] == approx(3 * 2**2 / 2 + 6 * 5)
