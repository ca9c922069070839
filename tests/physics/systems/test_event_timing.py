"""Events that coincide with a step boundary, a trigger or the end time, as round inputs cause."""

import math
import random

import pytest
from pytest import approx

from mechanim_physics import solve, system_registry
from mechanim_physics.own import Ball, Equations

GRAVITY = 10
TIMES = (0.1, 0.3, 0.5, 0.7, 1, 1.5, 2, 3)
SPEEDS = (1, 2, 3, 5)


def make_part(kind, **keys):
    """Return a part's table, with floats rounded as in a clip file: 0.3 rather than 3 × 0.1."""
    return {"part": kind} | {
        key: round(value, 10) if isinstance(value, float) else value for key, value in keys.items()
    }


def make_floor_block(**keys):
    return make_part("block", on="floor", **keys)


def get_event_times(trajectory, name):
    return [event.time for event in trajectory.events if event.name == name]


# Each builder returns the keys, the event at `time`, and a quantity with its values before and after it.
def build_elastic_impact(time, speed):
    parts = {"a": make_floor_block(mass=2, speed=speed), "b": make_floor_block(gap=speed * time)}
    return parts | {"restitution": 1}, "impact", "b.velocity_x", 0, 4 * speed / 3


def build_wall_impact(time, speed):
    wall = make_part("wall", side="right", gap=speed * time, restitution=0.5)
    return {"a": make_floor_block(speed=speed), "wall": wall}, "impact", "a.velocity_x", speed, -speed / 2


def build_particle_impact(time, speed):
    dart = make_part("ball", position=[0, 0], velocity=[3 * speed, 4 * speed])
    monkey = make_part("ball", mass=3, position=[round(component * speed * time, 10) for component in (3, 4)])
    return (
        {"dart": dart, "monkey": monkey, "restitution": 0.5},
        "impact",
        "monkey.velocity_x",
        0,
        9 * speed / 8,
    )


def build_vertical_particle_impact(time, speed):
    parts = {
        "a": make_part("ball", position=[0, 0], velocity=[0, speed]),
        "b": make_part("ball", position=[0, round(speed * time, 10)]),
    }
    return parts | {"gravity": 0, "restitution": 0}, "impact", "b.velocity_y", 0, speed / 2


def build_landing(time, _):
    parts = {"a": make_part("block", height=GRAVITY * time**2 / 2)}
    return parts, "landing", "a.velocity_y", -GRAVITY * time, 0


def build_rest(time, speed):
    return {"a": make_floor_block(speed=speed * time, friction=speed / GRAVITY)}, "rest", "a.speed", 0, 0


def build_turn(time, _):
    parts = {"a": make_part("ball", position=[0, 0], velocity=[0, round(GRAVITY * time, 10)])}
    return parts, "turn", "a.displacement_y", GRAVITY * time**2 / 2, GRAVITY * time**2 / 2


def build_slip(time, speed):
    push = make_part("force", on="a", size=f"= {speed} N/s * t")
    return {"a": make_floor_block(friction=speed * time / GRAVITY), "push": push}, "slip", "a.speed", 0, 0


def build_leave(time, speed):
    lift = make_part("force", on="a", direction="up", size=f"= {speed} N/s * t")
    return {"a": make_floor_block(mass=speed * time / GRAVITY), "lift": lift}, "leave", "a.speed", 0, 0


def build_cut(time, _):
    cord = make_part("rope", ends=["ceiling", "a"], length=1, cut=time)
    return {"a": make_part("block"), "cord": cord}, "cut", "cord.tension", GRAVITY, 0


@pytest.mark.parametrize(
    "build",
    [
        build_elastic_impact,
        build_wall_impact,
        build_particle_impact,
        build_vertical_particle_impact,
        build_landing,
        build_rest,
        build_turn,
        build_slip,
        build_leave,
        build_cut,
    ],
)
@pytest.mark.parametrize("duration_factor", [None, 1, 4, "trigger"])
def test_event_at_a_round_time_is_detected_once(build, duration_factor):
    """The first step is a quarter of the duration, or 0.5 s."""
    rng = random.Random(f"{build.__name__} {duration_factor}")
    for time in {0.5, *rng.sample(TIMES, 2)}:
        keys, name, quantity, before, after = build(time, rng.choice(SPEEDS))
        if duration_factor == "trigger":
            keys["idle"] = make_part("force", on=next(iter(keys)), size=0, until=time)
        elif duration_factor:
            keys["duration"] = round(duration_factor * time, 10)
        moments = {"explicit": time}
        find = {
            f"{moment}_{side}": f"{prefix}{moment}.{quantity}"
            for moment in (name, "explicit")
            for side, prefix in (("before", ""), ("after", "after."))
        }
        trajectory = solve("mechanism", **{"gravity": GRAVITY} | keys, moments=moments, find=find)
        assert get_event_times(trajectory, name) == approx([time], rel=1e-9), keys
        assert [trajectory.results[key] for key in find] == approx([before, after] * 2, abs=1e-8), keys


@pytest.mark.parametrize("time", TIMES)
def test_simultaneous_events_are_all_detected(time):
    parts = {
        "a": make_floor_block(speed=2, lane=1),
        "b": make_floor_block(gap=2 * time, lane=1),
        "c": make_part("ball", position=[50, 100], velocity=[4, 0]),
        "d": make_part("ball", position=[round(50 + 4 * time, 10), 100]),
    }
    find = {name: f"final.{name}.velocity_x" for name in parts}
    trajectory = solve("mechanism", **parts, restitution=1, duration=1.25 * time, find=find)
    assert [trajectory.results[name] for name in parts] == approx([0, 2, 0, 4], abs=1e-9)
    assert get_event_times(trajectory, "impact") == approx([time])


@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_impact_at_time_zero_is_detected_once(restitution):
    parts = {"a": make_floor_block(speed=2), "b": make_floor_block(gap=0)}
    trajectory = solve("mechanism", **parts, restitution=restitution, find={"v": "final.b.velocity_x"})
    assert get_event_times(trajectory, "impact") == [0]
    assert trajectory.results["v"] == approx(1 + restitution)


@pytest.mark.parametrize("when", [0.5, "impact"])
def test_impact_precedes_a_simultaneous_trigger(when):
    parts = {
        "a": make_floor_block(speed=2),
        "b": make_floor_block(gap=1),
        "kick": make_part("burn", on="b", size=5, direction="right", when=when),
    }
    trajectory = solve("mechanism", **parts, restitution=1, duration=1, find={"v": "final.b.velocity_x"})
    assert get_event_times(trajectory, "impact") == approx([0.5])
    assert trajectory.results["v"] == approx(2 + 5)


@pytest.mark.parametrize("time", TIMES)
def test_rest_event_precedes_a_simultaneous_force(time):
    block = make_floor_block(speed=2 * time, friction=0.2)
    push = make_part("force", on="a", size=5) | {"from": time}
    trajectory = solve("mechanism", a=block, push=push, gravity=GRAVITY, duration=2 * time)
    assert get_event_times(trajectory, "rest") == approx([time])
    assert trajectory.velocities[-1, 0, 0] == approx(3 * time)


def test_static_friction_holds_when_a_braking_force_ends_at_rest():
    block = make_floor_block(speed=4, friction=0.1, static_friction=0.5)
    brake = make_part("force", on="a", size=-10, until="rest")
    trajectory = solve(
        "mechanism", a=block, brake=brake, pull=make_part("force", on="a", size=-3), duration=2
    )
    assert trajectory.positions[-1, 0, 0] - trajectory.positions[0, 0, 0] == approx(16 / (2 * 13.981))


def test_final_forces_precede_a_trigger_at_the_end_time():
    car = make_floor_block(speed=24, stages=[{"acceleration": -8, "duration": 3}])
    find = {"a": "final.car.acceleration_x", "t": "rest.time"}
    assert solve("mechanism", car=car, duration=3, find=find).results == approx(
        {"a": -8, "t": 3, "period": None, "small_period": None}
    )


def build_two_balls(time, speed):
    first = {"position": [0, 0], "radius": 0.1, "velocity": [speed, 0]}
    return first, {"position": [round(speed * time + 0.2, 10), 0], "radius": 0.1, "velocity": [0, 0]}


def build_ball_in_box(time, speed):
    box = {"width": round(speed * time + 1.1, 10), "height": 2}
    return box, {"position": [1, 1], "radius": 0.1, "velocity": [speed, 0]}


@pytest.mark.parametrize("duration_factor", [1, 1.01])
def test_other_systems_detect_an_event_at_a_round_time(duration_factor):
    for time, speed in zip(TIMES, SPEEDS[::-1] * 2, strict=True):
        a, b = build_two_balls(time, speed)
        box, ball = build_ball_in_box(time, speed)
        rebound = {"rule": "exact", "frame_times": [0.1], "box": box, "ball": ball}
        cases = [
            ("bouncing_balls", {"box": False, "balls": [a, b]}, "impact", "a", 0),
            ("bouncing_balls", {"gravity": 0, "box": box, "balls": [ball]}, "wall", "a", -speed),
            ("wall_rebound", rebound, "wall", "ball", -speed),
            ("spring_collision", {"a": a, "b": b}, "impact", "a", speed),
            (
                "puck_stick",
                {"puck": {"speed": speed, "distance": round(speed * time, 10)}},
                "impact",
                "puck",
                None,
            ),
        ]
        for system, keys, name, body, expected in cases:
            find = {
                "before": f"explicit.{body}.velocity_x",
                "after": f"after.explicit.{body}.velocity_x",
                "after_event": f"after.{name}.{body}.velocity_x",
            }
            trajectory = solve(
                system, **keys, duration=time * duration_factor, moments={"explicit": time}, find=find
            )
            results = trajectory.results
            assert get_event_times(trajectory, name) == approx([time]), (system, keys)
            assert results["before"] == approx(speed), (system, keys)
            assert results["after"] == approx(results["after_event"], abs=1e-9), (system, keys)
            assert results["after"] == approx(results.get("puck_vx", expected), abs=1e-9), (system, keys)


@pytest.mark.parametrize("time", TIMES)
def test_cannon_detects_an_apex_at_the_end_time(time):
    trajectory = solve("cannon", gravity=9.8, speed=round(9.8 * time, 10), angle=90, duration=time)
    assert trajectory.results["apex_height"] == approx(4.9 * time**2)


def test_custom_system_detects_events_at_the_end_time(monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})

    class UniformMotion(Equations):
        def start(self):
            return (0,)

        def rates(self, time, state):
            return (2,)

        def shapes(self, time, state):
            return [Ball("ball", 1, (state[0], 0))]

        def events(self, time, state):
            return {"halfway": state[0] - 0.5, "end": 1 - state[0] + 1e-15, "wave": math.sin(math.tau * time)}

    trajectory = solve("uniform_motion", duration=0.5)
    assert {event.name: event.time for event in trajectory.events} == approx(
        {"halfway": 0.25, "wave": 0.5, "end": 0.5}
    )
