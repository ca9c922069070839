import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from helpers import sample_log_uniform, solve_with_visuals
from mechanim_physics import InputError, solve
from mechanim_physics.measures import total_energy
from mechanim_physics.systems.cannon.atmosphere import compute_standard_density
from mechanim_physics.visuals.decorations import Ground

G = 9.81
BASEBALL = {"preset": "baseball"}
BASEBALL_DRAG = 0.5 * 1.225 * 0.35 * math.pi * 0.037**2 / 0.145


def solve_cannon(**keys):
    return solve("cannon", **keys)


@pytest.mark.parametrize("angle", [-60, 0, 30, 90, 135, 180, 390])
def test_vacuum_matches_the_closed_form(angle):
    trajectory = solve_cannon(speed=20, angle=angle, height=10)
    vx, vy = 20 * math.cos(math.radians(angle)), 20 * math.sin(math.radians(angle))
    time = (vy + math.sqrt(vy**2 + 2 * G * 10)) / G
    assert trajectory.results == approx(
        {
            "range": abs(vx) * time,
            "flight_time": time,
            "apex_height": 10 + max(vy, 0) ** 2 / (2 * G),
            "landing_speed": math.sqrt(400 + 2 * G * 10),
            "best_angle": math.asin(1 / math.sqrt(2 + 2 * G * 10 / 400)),
        }
    )
    assert [event.name for event in trajectory.events] == ["apex", "landing"][vy < 1e-9 :]
    assert trajectory.positions[-1, 0, 1] == 0
    assert trajectory.at(0.123).positions[0, 0] == approx([vx * 0.123, 10 + vy * 0.123 - G * 0.123**2 / 2, 0])


def test_constant_deceleration_stops_the_ball_and_never_reverses_it():
    trajectory = solve_cannon(speed=30, angle=80, air={"deceleration": 4})
    assert trajectory.results["range"] == approx((30 * math.cos(math.radians(80))) ** 2 / 8)
    assert trajectory.at(np.linspace(0, trajectory.duration, 999)).velocities[:, 0, 0].min() == 0
    assert math.tan(2 * trajectory.results["best_angle"]) == approx(G / 4, rel=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_drag_matches_a_reference_integration(seed):
    rng = np.random.default_rng(seed)
    speed, angle, wind = sample_log_uniform(rng, 2, 200), rng.uniform(-30, 170), rng.uniform(-10, 10)
    height, rate, model = (
        rng.uniform(1, 30),
        sample_log_uniform(rng, 1e-6, 5),
        ["linear", "quadratic"][seed % 2],
    )
    trajectory = solve_cannon(
        speed=speed,
        angle=angle,
        height=height,
        ball=BASEBALL,
        air={"model": model, "rate": rate, "wind": wind},
    )

    def compute_rates(_, state):
        airspeed = state[2:] - [wind, 0]
        drag_rate = rate if model == "linear" else BASEBALL_DRAG * np.hypot(*airspeed)
        return [*state[2:], *(-drag_rate * airspeed - [0, G])]

    initial_state = [0, height, speed * math.cos(math.radians(angle)), speed * math.sin(math.radians(angle))]
    reference = solve_ivp(
        compute_rates,
        (0, trajectory.duration),
        initial_state,
        "DOP853",
        rtol=1e-12,
        atol=1e-12,
        dense_output=True,
    ).sol
    times = np.append(rng.uniform(0, trajectory.duration, 20), [event.time for event in trajectory.events])
    sampled = trajectory.at(times)
    assert sampled.positions[:, 0, :2] == approx(reference(times)[:2].T, abs=1e-6)
    assert sampled.velocities[:, 0, :2] == approx(reference(times)[2:].T, abs=1e-5)
    assert trajectory.results["range"] == approx(abs(reference(trajectory.duration)[0]), rel=1e-8)
    assert np.ptp(total_energy(trajectory)) < 1e-7 * total_energy(trajectory)[0]


def test_vertical_quadratic_drag_matches_the_closed_form():
    trajectory = solve_cannon(speed=60, angle=90, ball=BASEBALL, air={"model": "quadratic"})
    terminal_speed = math.sqrt(G / BASEBALL_DRAG)
    assert trajectory.first("apex").time == approx(
        terminal_speed / G * math.atan(60 / terminal_speed), rel=1e-10
    )
    assert trajectory.results["apex_height"] == approx(
        math.log1p((60 / terminal_speed) ** 2) / (2 * BASEBALL_DRAG), rel=1e-10
    )
    assert trajectory.results["landing_speed"] == approx(
        60 * terminal_speed / math.hypot(60, terminal_speed), rel=1e-10
    )
    assert trajectory.results["range"] == 0


def test_a_stiff_fall_reaches_terminal_velocity():
    drag = 0.5 * 1.225 * 0.47 * math.pi * 0.05**2 / 1e-9
    trajectory = solve_cannon(
        speed=0, height=500, ball={"mass": 1e-9, "diameter": 0.1}, air={"model": "quadratic"}
    )
    assert trajectory.results["flight_time"] == approx(
        (500 * drag + math.log(2)) / math.sqrt(G * drag), rel=1e-9
    )
    assert trajectory.at(np.linspace(1, trajectory.duration, 99)).velocities[:, 0, 1] == approx(
        -math.sqrt(G / drag)
    )
    overdamped = solve_cannon(speed=10, angle=0, height=1, air={"rate": 1e5})
    assert (overdamped.results["range"], overdamped.results["flight_time"]) == approx((1e-4, 1e5 / G + 1e-5))


@pytest.mark.parametrize("air", [{"rate": 1e-13}, {"rate": 0}, {"density": 1e-14}, {"density": 0}])
def test_vanishing_drag_gives_the_vacuum(air):
    assert solve_cannon(air=air).results == approx(solve_cannon().results, rel=1e-5)
    assert solve_cannon(air=air).results["range"] == approx(400 / G, rel=1e-9)


@pytest.mark.parametrize("heights", [{}, {"height": 40}, {"landing_height": 12}])
@pytest.mark.parametrize(
    "air", [{}, {"deceleration": 3}, {"rate": 0.3, "wind": 5}, {"density": 1.2, "wind": -6}]
)
def test_best_angle_is_a_local_maximum_of_the_range(heights, air):
    keys = {"speed": 30, "ball": BASEBALL, "air": air, **heights}
    best_angle = math.degrees(solve_cannon(**keys).results["best_angle"])
    lower_range, best_range, higher_range = (
        solve_cannon(angle=best_angle + angle_offset, **keys).results["range"]
        for angle_offset in (-0.02, 0, 0.02)
    )
    assert lower_range < best_range > higher_range


def test_elevated_landing_occurs_during_the_descent():
    trajectory = solve_cannon(speed=20, angle=60, landing_height=10)
    assert trajectory.velocities[-1, 0, 1] == approx(-math.sqrt(300 - 2 * G * 10))


@pytest.mark.parametrize("keys", [{"landing_height": 50}, {"gravity": 0}, {"duration": 1}])
def test_landing_results_are_none_without_a_landing(keys):
    trajectory = solve_cannon(**keys)
    assert [trajectory.results[name] for name in ("range", "flight_time", "landing_speed")] == [None] * 3
    assert trajectory.first("landing") is None and trajectory.duration > 0


@pytest.mark.parametrize("air", [{}, {"rate": 0.01}, {"density": 1.2, "wind": 3}])
def test_without_gravity_a_downward_shot_still_lands(air):
    trajectory = solve_cannon(gravity=0, angle=-30, height=10, air=air)
    assert trajectory.at(trajectory.duration * (1 - 1e-9)).positions == approx(
        trajectory.positions[-1:], abs=1e-6
    )
    assert trajectory.results["range"] >= 10 * math.sqrt(3) - 1e-9


@pytest.mark.parametrize("keys", [{"speed": 0}, {"angle": 0}, {"angle": -20}, {"angle": 180}])
def test_launch_without_upward_velocity_lands_at_time_zero(keys):
    results = solve_cannon(**keys).results
    assert (results["range"], results["flight_time"], results["apex_height"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("altitude", "density"), [(0, 1.225), (1000, 1.1116), (11_000, 0.36392), (25_000, 0.039466)]
)
def test_standard_density_matches_tabulated_values(altitude, density):
    assert compute_standard_density(altitude) == approx(density, rel=1e-4)


def test_air_model_is_inferred_from_keys_but_not_from_a_preset():
    vacuum_range = solve_cannon().results["range"]
    assert solve_cannon(ball=BASEBALL).results["range"] == vacuum_range
    assert (
        solve_cannon(air={"model": "none", "rate": 1, "wind": 5, "altitude": 9, "density": 1}).results[
            "range"
        ]
        == vacuum_range
    )
    assert solve_cannon(air={"rate": 1}).results == solve_cannon(air={"model": "linear", "rate": 1}).results
    assert (
        solve_cannon(ball={"drag_coefficient": 0.47}).results
        == solve_cannon(air={"model": "quadratic"}).results
    )
    assert (
        solve_cannon(air={"altitude": 0}).results["range"]
        < solve_cannon(air={"altitude": 3000}).results["range"]
        < vacuum_range
    )


@pytest.mark.parametrize("seed", range(40))
def test_path_never_intersects_the_terrain(seed):
    rng = np.random.default_rng(seed)
    height, landing_height = rng.choice([0, 0, 2, 8, -3], 2).tolist()
    air = {"rate": 1, "wind": rng.uniform(-8, 8)} if seed % 2 else {}
    trajectory, visuals = solve_with_visuals(
        "cannon", angle=rng.uniform(-20, 200), height=height, landing_height=landing_height, air=air
    )
    x, y, _ = trajectory.positions[:, 0].T
    for ground in (decoration for decoration in visuals.decorations if isinstance(decoration, Ground)):
        assert not np.any((x > ground.left) & (x < ground.right) & (y < ground.top - 1e-6))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"air": {"wind": 3}}, "air.wind: .*no effect"),
        ({"air": {"wind": 3, "deceleration": 1}}, "air.wind"),
        ({"air": {"rate": 1, "density": 1}}, "air.model: .*air.rate.*air.density"),
        ({"air": {"altitude": 1, "density": 1}}, "air.altitude"),
        ({"ball": {"preset": "basebal"}}, "ball.preset: .*baseball"),
        ({"ball": "Baseball"}, 'ball.preset = "baseball"'),
        ({"gravity": -9.8}, "downward"),
        ({"height": 1e12, "air": {"rate": 1e9}}, "duration"),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve_cannon(**keys)
