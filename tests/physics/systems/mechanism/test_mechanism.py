"""End-to-end results of mechanisms, against closed forms and conservation laws."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipk

from mechanim_physics import InputError, solve
from mechanim_physics.multibody.forces.force_elements import GRAVITATIONAL_CONSTANT
from mechanism_inputs import GRAVITY, evaluate_formula, make_part
from random_mechanisms import assert_constraints_hold, generate_mechanism

WORKED_EXAMPLES = tomllib.loads(Path(__file__).with_name("worked_examples.toml").read_text("utf-8"))


@pytest.fixture(params=range(3))
def sample_uniform(request):
    return np.random.default_rng(request.param).uniform


@pytest.mark.parametrize("name", WORKED_EXAMPLES)
def test_worked_example_matches_its_analytic_result(make_clip, name):
    case = WORKED_EXAMPLES[name]
    if "error_pattern" in case:
        with pytest.raises(InputError, match=case["error_pattern"]):
            make_clip("mechanism", case["clip"]).compute_trajectory()
        return
    results = make_clip("mechanism", case["clip"]).compute_trajectory().results
    assert {key: results[key] for key in case["results"]} == approx(
        case["results"], rel=case.get("tolerance", 1e-7), abs=1e-9
    )


def test_friction_is_static_below_its_limit_and_kinetic_above(sample_uniform):
    slope = sample_uniform(0.3, 0.9)
    for static, acceleration in ((1.001, 0), (0.999, GRAVITY * (math.sin(slope) - 0.2 * math.cos(slope)))):
        crate = make_part("block", on="ramp", friction=0.2, static_friction=static * math.tan(slope))
        ramp = make_part("incline", angle=math.degrees(slope))
        assert evaluate_formula("initial.crate.acceleration", ramp=ramp, crate=crate) == approx(
            acceleration, abs=1e-11
        )


def test_atwood_acceleration_includes_the_pulley_inertia(sample_uniform):
    light, heavy, wheel = sample_uniform(1, 2), sample_uniform(3, 9), sample_uniform(0.1, 5)
    acceleration = evaluate_formula(
        "initial.a.acceleration_y",
        a=make_part("block", mass=light),
        b=make_part("block", mass=heavy),
        wheel=make_part("pulley", mass=wheel, radius=0.1),
        cord=make_part("rope", ends=["a", "b"], over=["wheel"]),
    )
    assert acceleration == approx(GRAVITY * (heavy - light) / (heavy + light + wheel / 2), rel=1e-11)


def test_pendulum_period_matches_the_elliptic_integral(sample_uniform):
    length, swing = sample_uniform(0.2, 5), sample_uniform(5, 85)
    cord = make_part("rope", ends=["ceiling", "bob"], length=length, swing=swing)
    expected = 4 * math.sqrt(length / GRAVITY) * ellipk(math.sin(math.radians(swing) / 2) ** 2)
    assert evaluate_formula("period", bob=make_part("ball"), cord=cord) == approx(expected, rel=1e-10)


def test_slipping_ball_rolls_at_five_sevenths_of_its_initial_speed(sample_uniform):
    speed, friction = sample_uniform(1, 9), sample_uniform(0.1, 0.8)
    trajectory = solve(
        "mechanism", ball=make_part("ball", radius=0.1, on="floor", speed=speed, friction=friction)
    )
    assert trajectory.first("roll").time == approx(2 * speed / (7 * friction * GRAVITY), rel=1e-11)
    assert trajectory.velocities[-1, 0, 0] == approx(5 * speed / 7, rel=1e-11)


def test_composite_body_reports_center_of_mass_and_moment_of_inertia(sample_uniform):
    mass, load, length = sample_uniform(1, 3), sample_uniform(1, 3), sample_uniform(1, 2)
    parts = {
        "rod": make_part("rod", mass=mass, length=length, hinge=0),
        "ball": make_part("ball", mass=load, fixed_to="rod", at=length),
    }
    center = (mass / 2 + load) * length / (mass + load)
    inertia = (mass / 3 + load) * length**2
    for formula, value in (
        ("final.rod.center_of_mass", center),
        ("initial.center_of_mass_x", center),
        ("final.rod.moment_of_inertia", inertia),
        ("final.moment_of_inertia", inertia),
        ("initial.rod.angular_acceleration", -(mass + load) * GRAVITY * center / inertia),
    ):
        assert evaluate_formula(formula, **parts) == approx(value, rel=1e-10)


def test_two_burns_complete_a_hohmann_transfer(sample_uniform):
    low, high, gravitational_parameter = (
        sample_uniform(7e6, 9e6),
        sample_uniform(2e7, 4e7),
        GRAVITATIONAL_CONSTANT * 6e24,
    )
    first = math.sqrt(gravitational_parameter / low) * (math.sqrt(2 * high / (low + high)) - 1)
    second = math.sqrt(gravitational_parameter / high) * (1 - math.sqrt(2 * low / (low + high)))
    arrival = 100 + math.pi * math.sqrt((low + high) ** 3 / 8 / gravitational_parameter)
    trajectory = solve(
        "mechanism",
        earth=make_part("planet", mass=6e24, fixed=True),
        ship=make_part("ball", orbits="earth", separation=low),
        up=make_part("burn", on="ship", when=100, size=first),
        level=make_part("burn", on="ship", when=arrival, size=second),
        duration=3 * arrival,
    )
    later = trajectory.at(np.linspace(1.01, 3, 20) * arrival)
    assert np.linalg.norm(later.positions[:, 1], axis=1) == approx(high, rel=1e-9)
    assert trajectory.supplied_energy[-1] == approx(
        gravitational_parameter / 2 * (1 / low - 1 / high), rel=1e-9
    )
    assert [event.name for event in trajectory.events] == ["burn", "burn"]


def test_elastic_impact_with_friction_creates_no_energy():
    trajectory = solve(
        "mechanism",
        ramp=make_part("incline", angle=59, friction=0.6),
        ball=make_part("ball", mass=3.7, on="ramp"),
        crate=make_part("block", mass=3.4, on="ramp"),
        bar=make_part("rope", ends=["ball", "crate"], rigid=True),
        shot=make_part("ball", mass=0.44, speed=26, aimed_at="ball"),
        duration=0.1,
    )
    assert trajectory.first("impact") and np.diff(trajectory.lost_energy).min() > -1e-9


def test_double_pendulum_conserves_energy():
    physics = {
        "a": make_part("ball"),
        "b": make_part("ball"),
        "upper": make_part("rope", ends=["ceiling", "a"], length=1, swing=120, rigid=True),
        "lower": make_part("rope", ends=["a", "b"], length=1, swing=170, rigid=True),
    }
    assert evaluate_formula("final.energy - initial.energy", duration=10, **physics) == approx(0, abs=1e-8)


@pytest.mark.parametrize("has_rotation", [False, True])
@pytest.mark.parametrize("first_seed", [4, 10])
def test_random_mechanism_raises_an_input_error_or_satisfies_its_constraints(first_seed, has_rotation):
    error_messages = []
    for seed in range(first_seed, first_seed + 6):
        physics = generate_mechanism(seed, has_rotation)
        try:
            trajectory = solve("mechanism", **physics)
        except InputError as error:
            error_messages.append(str(error))
            assert any(name in str(error) for name in (*physics, "duration"))
        else:
            assert_constraints_hold(physics, trajectory)
    assert len(error_messages) <= 2, error_messages


@pytest.mark.parametrize(
    ("physics", "message"),
    [
        ({}, "there is no body"),
        (
            {
                "a": make_part("block"),
                "b": make_part("block"),
                "wheel": make_part("ball"),
                "cord": make_part("rope", ends=["a", "b"], over=["wheel"]),
            },
            "cord goes over wheel, which is not a pulley",
        ),
        ({"a": make_part("block", on="b"), "b": make_part("block", on="a")}, "a rests on b rests on a"),
        (
            {"crate": make_part("block", on="rmap"), "ramp": make_part("incline", angle=9)},
            "Did you mean ramp",
        ),
        ({f"b{index}": make_part("block") for index in range(101)}, "100"),
        (
            {
                "bob": make_part("ball"),
                "cord": make_part("rope", ends=["ceiling", "bob"], swing=9),
                "find": {"T": "period"},
            },
            "cord.length",
        ),
        ({"ship": make_part("ball"), "kick": make_part("burn", on="ship", size=3)}, "kick.direction"),
    ],
)
def test_input_error_names_the_parts(physics, message):
    with pytest.raises(InputError, match=message):
        solve("mechanism", **physics)


def test_torque_and_angular_momentum_are_about_the_chosen_point(make_clip):
    text = """
    physics.gravity = 0
    physics.dot = { part = "ball", mass = 2, position = [-2, 1], velocity = [0, 4] }
    physics.push = { part = "force", on = "dot", size = 6, direction = "left" }
    show.about = [0, 0]
    find = { L = "initial.angular_momentum", net = "initial.dot.torque", one = "initial.dot.push_torque" }
    """
    results = make_clip("mechanism", text).compute_trajectory().results
    assert [results[name] for name in ("L", "net", "one")] == approx([-16, 6, 6])


def test_force_torque_depends_on_the_polar_angle_on_a_wheel():
    wheel = {"part": "wheel", "radius": 0.5, "hinge": "center"}
    push = {"part": "force", "on": "wheel", "size": 20, "at": 0.5, "around": 120, "direction": 270}
    trajectory = solve(
        "mechanism", wheel=wheel, push=push, duration=0.1, find={"tau": "initial.wheel.torque"}
    )
    assert trajectory.results["tau"] == approx(20 * 0.5 * 0.5)


def test_long_revolution_is_rejected_by_its_projected_step_count():
    bob = make_part("ball", speed=9)
    arm = make_part("rope", ends=["ceiling", "bob"], length=1, swing=0, rigid=True)
    with pytest.raises(InputError, match="would take over"):
        solve("mechanism", bob=bob, arm=arm, duration=1e5)


def test_planet_with_no_position_is_at_the_origin():
    moon = make_part("planet", preset="moon", position=[3.84e8, 0], fixed=True)
    trajectory = solve(
        "mechanism", earth=make_part("planet", preset="earth", fixed=True), moon=moon, duration=1
    )
    assert trajectory.positions[0, :, 0] == approx([0, 3.84e8])


def test_small_period_is_independent_of_the_amplitude(sample_uniform):
    length, swing = sample_uniform(0.3, 3), sample_uniform(5, 85)
    cord = make_part("rope", ends=["ceiling", "bob"], length=length, swing=swing)
    assert evaluate_formula(
        "small_period", bob=make_part("ball"), cord=cord, duration=0.1 * length
    ) == approx(math.tau * math.sqrt(length / GRAVITY), rel=1e-8)
    rod = make_part("rod", length=length, hinge=0, angle=swing)
    assert evaluate_formula("small_period", rod=rod) == approx(
        math.tau * math.sqrt(2 * length / (3 * GRAVITY)), rel=1e-8
    )
    well = make_part("force", on="bead", potential="= x^4 - 2 * x^2")  # at x = 1, U″ = 8
    bead = make_part("block", mass=length, position=[sample_uniform(1.1, 1.35), 0])
    assert evaluate_formula("small_period", bead=bead, well=well, gravity=0) == approx(
        math.tau * math.sqrt(length / 8), rel=1e-8
    )


@pytest.mark.parametrize(
    "physics",
    [
        {"ball": make_part("ball", height=1), "floor": make_part("floor", restitution=1)},
        {"bead": make_part("ball", x="= 1 m * sin(t / (1 s))")},
        {"rod": make_part("rod", length=1, hinge=0, spin=12)},
        {
            "gravity": 0,
            "a": make_part("block", position=[1, 0]),
            "well": make_part("force", on="a", potential="= x^4"),
        },
        {
            "sun": make_part("planet", preset="sun"),
            "a": make_part("ball", orbits="sun", separation=1e11, speed=9e3),
        },
    ],
)
def test_small_period_requires_a_smooth_free_oscillation(physics):
    with pytest.raises(InputError, match="small_period has no value"):
        evaluate_formula("small_period", **physics)


def compute_exit_velocity(until):
    bullet = make_part("block", mass=0.01, speed=300, position=[0, 0])
    plank = make_part("force", on="bullet", size=4000, direction="left", until=until) | {
        "from": "bullet.x = 0.1 m"
    }
    return evaluate_formula("final.bullet.velocity_x", gravity=0, bullet=bullet, plank=plank)


def test_trigger_just_before_a_turning_point_fires():
    assert compute_exit_velocity("bullet.x = 0.15 m") == approx(math.sqrt(300**2 - 2 * 4e5 * 0.05), rel=1e-9)


def test_trigger_that_never_fires_is_rejected():
    with pytest.raises(InputError, match="never comes"):
        compute_exit_velocity("bullet.x = 0.9 m")


def test_drag_starts_at_its_trigger(sample_uniform):
    height, rate = sample_uniform(1, 5), sample_uniform(1, 4)
    water = make_part("drag", on="stone", linear=rate) | {"from": "stone.y = 0"}
    fall_time = math.sqrt(2 * height / GRAVITY)
    speed = evaluate_formula(
        "final.stone.speed",
        stone=make_part("ball", position=[0, height]),
        water=water,
        duration=fall_time + 0.3,
    )
    assert speed == approx(
        GRAVITY / rate + (GRAVITY * fall_time - GRAVITY / rate) * math.exp(-0.3 * rate), rel=1e-9
    )


def test_formula_can_reference_preset_values():
    craft = make_part("ball", orbits="mars", altitude="= 2 * mars.radius", mass="= mars.mass / 1e20")
    mars = make_part("planet", preset="Mars", fixed=True)
    assert evaluate_formula("initial.craft.force", mars=mars, craft=craft) == approx(
        GRAVITATIONAL_CONSTANT * 6.417e23 * 6417 / (3 * 3.39e6) ** 2
    )


@pytest.mark.parametrize("twist", [30, 180, 720, 3000])
def test_period_is_the_fundamental_for_any_rotation_amplitude(twist):
    wheel = make_part("wheel", mass=2, radius=0.1, hinge="center")
    spring = make_part("torsion_spring", on="wheel", stiffness=0.5, twist=twist)
    assert evaluate_formula("period", wheel=wheel, spring=spring) == approx(math.tau * math.sqrt(0.01 / 0.5))
    assert evaluate_formula("period", wheel=wheel | {"spin": twist}) == approx(math.tau / twist)
    roller = make_part("wheel", mass=2, radius=1 / twist, on="floor")
    spring = make_part("spring", ends=["wall", "wheel"], stiffness=30, stretch=0.25)
    assert evaluate_formula("period", wheel=roller, spring=spring) == approx(math.tau * math.sqrt(3 / 30))


def make_timed_force(start, end=None, **keys):
    return make_part("force", on="body", **keys) | {"from": start} | ({"until": end} if end else {})


def test_numbered_moment_counts_from_the_start_of_the_run():
    body, floor = make_part("block", height=2), make_part("floor", restitution=0.8)
    push = make_timed_force("landing_2", "landing_3", components=[1, 0])
    assert evaluate_formula("final.body.velocity_x", body=body, floor=floor, push=push) == approx(
        2 * 0.64 * math.sqrt(4 / GRAVITY)
    )
    for end in ("high_2", "high"):
        shot = {
            "body": make_part("ball", velocity=[0, 20]),
            "push": make_timed_force("high", end, components=[1, 0]),
            "duration": 4,
        }
        velocity_change = evaluate_formula("final.body.velocity_x", **shot, moments={"high": "body.y = 10 m"})
        assert velocity_change == approx(2 * math.sqrt(400 - 20 * GRAVITY) / GRAVITY)


def test_period_excludes_a_transient_force():
    spring = make_part("spring", ends=["wall", "body"], stiffness=100, stretch=0.2, length=1)
    physics = {
        "body": make_part("block", on="floor"),
        "spring": spring,
        "push": make_timed_force("middle_2", "middle_3", size=1),
    }
    assert evaluate_formula("period", **physics, moments={"middle": "spring.stretch = 0"}) == approx(
        math.tau / 10
    )


def test_initially_true_condition_fires_or_is_rejected():
    def compute_final_speed(*moments):
        body = make_part("block", on="floor", speed=10)
        return evaluate_formula(
            "final.body.speed", body=body, brake=make_timed_force(*moments, size=-2), duration=2
        )

    assert compute_final_speed("body.speed > 5 m/s") == compute_final_speed("body.x >= 0") == approx(6)
    assert (
        compute_final_speed("body.x < 0 m - 1 m") == compute_final_speed("body.speed > 11 m/s") == approx(10)
    )
    for moments in (["body.x = 0"], ["1 s", "body.x > 2 m"]):
        with pytest.raises(InputError, match="already, and does not come again"):
            compute_final_speed(*moments)


@pytest.mark.parametrize("duration_keys", [{}, {"duration": 12}])
def test_braking_until_rest_stops_at_zero_speed(duration_keys):
    stages = [{"acceleration": 0, "duration": 0.7}, {"acceleration": -4, "until": "rest"}]
    assert evaluate_formula(
        "final.car.x", car=make_part("block", on="floor", speed=20, stages=stages), **duration_keys
    ) == approx(64)
    brake = make_part("force", on="car", size=-4, until="rest")
    assert evaluate_formula(
        "final.car.x", car=make_part("block", on="floor", speed=20), brake=brake, **duration_keys
    ) == approx(50)


def test_turning_point_is_not_a_rest_event():
    body, push = (
        make_part("ball", velocity=[0, 10]),
        make_part("force", on="body", components=[0, -1], until="rest"),
    )
    assert evaluate_formula("final.body.velocity_y", body=body, push=push, duration=2) == approx(
        10 - 2 * (GRAVITY + 1)
    )


def test_rest_event_that_triggers_a_force_is_recorded():
    physics = {"body": make_part("block", on="floor", speed=10, friction=0.2), "duration": 12}
    physics["push"] = make_timed_force("rest", "rest.time + 1 s", size=5)
    assert evaluate_formula("rest.time", **physics) == approx(10 / (0.2 * GRAVITY))
    assert evaluate_formula("rest_2.time", **physics) == approx(15 / (0.2 * GRAVITY))


def test_default_duration_follows_slow_and_fast_time_scales():
    bead, oil = make_part("block", mass=0.01, height=0.3), make_part("drag", on="bead", linear=3)
    assert evaluate_formula("landing.time", bead=bead, oil=oil) == approx(0.3 * 300 / GRAVITY + 1 / 300)
    bullet = make_part("block", mass=0.01, speed=400, on="floor")
    assert (
        evaluate_formula(
            "final.body.x",
            body=bullet,
            plank=make_timed_force("body.x = 0.1 m", "body.x = 0.15 m", size=-8000),
        )
        < 0.4
    )


def test_initial_speed_can_reference_a_preset_mass():
    mars = make_part("planet", preset="mars", fixed=True)
    craft = make_part(
        "ball", orbits="mars", altitude=0, direction=0, speed="= sqrt(G * mars.mass / mars.radius)"
    )
    assert evaluate_formula("max.craft.separation / mars.radius", mars=mars, craft=craft) == approx(2)


def test_load_under_a_large_pulley_has_clearance_to_oscillate():
    parts = {
        "table": make_part("table"),
        "a": make_part("block", mass=2, on="table"),
        "wheel": make_part("pulley", on="table", mass=4, radius=0.1),
        "b": make_part("block"),
        "cord": make_part("rope", ends=["a", "b"], over=["wheel"]),
        "spring": make_part("spring", ends=["wall", "a"], stiffness=100),
    }
    assert evaluate_formula("period", **parts) == approx(math.tau * math.sqrt(5 / 100))


def test_torque_is_about_the_hinge_or_the_pivot(sample_uniform):
    at, size = sample_uniform(0.1, 1), sample_uniform(5, 50)
    door = {"door": make_part("rod", mass=20, length=1, hinge=0), "seen_from_above": True, "duration": 0.4}
    door["push"] = make_part("force", on="door", at=at, size=size, direction=90)
    assert evaluate_formula("initial.door.push_torque", **door) == approx(at * size)
    assert evaluate_formula("mean.door.torque * 0.4 s / final.door.angular_momentum", **door) == approx(1)
    cord = make_part("rope", ends=["ceiling", "bob"], length=at, swing=30)
    assert evaluate_formula("initial.bob.gravity_torque", bob=make_part("ball"), cord=cord) == approx(
        -GRAVITY * at / 2
    )


def test_double_atwood_acceleration_matches_its_closed_form():
    parts = {
        "top": make_part("pulley"),
        "low": make_part("pulley"),
        "a": make_part("block", mass=4),
        "b": make_part("block"),
    }
    parts |= {"c": make_part("block", mass=3), "lower": make_part("rope", ends=["b", "c"], over=["low"])}
    assert evaluate_formula(
        "initial.a.acceleration", upper=make_part("rope", ends=["a", "low"], over=["top"]), **parts
    ) == approx(GRAVITY / 7)


@pytest.mark.parametrize("strand_count", [2, 3, 4, 5])
def test_tackle_multiplies_the_pull_by_its_strand_count(strand_count):
    names = [f"p{index}" for index in range(strand_count)]
    pulleys = {
        name: make_part("pulley", carries="load") if index % 2 else make_part("pulley")
        for index, name in enumerate(names[::-1])
    }
    cord = make_part("rope", ends=["load" if strand_count % 2 else "ceiling", "hand"], over=names, pull=110)
    trajectory = solve("mechanism", load=make_part("block", mass=20), cord=cord, **pulleys)
    assert np.ptp(trajectory.accelerations[:, 0], axis=0) == approx(0, abs=1e-8)
    assert trajectory.accelerations[0, 0] == approx([0, strand_count * 110 / 20 - GRAVITY, 0], abs=1e-8)


def test_minimum_ladder_angle_matches_the_friction_limit():
    ladder = make_part("rod", length=5, angle="? smallest", on="floor", against="wall")
    angle = evaluate_formula(
        "ladder.angle", floor=make_part("floor", friction=0.4), ladder=ladder, so_that="max.ladder.speed = 0"
    )
    assert angle == approx(math.atan(1 / 0.8), rel=1e-5)


def test_interval_of_solutions_is_rejected_for_a_near_unknown():
    crate, push = (
        make_part("block", on="floor", friction=0.5),
        make_part("force", on="crate", size="? near 4"),
    )
    with pytest.raises(InputError, match="a whole range"):
        evaluate_formula("push.size", crate=crate, push=push, so_that="initial.crate.acceleration = 0")


def test_direction_condition_fires_at_180_degrees():
    ball = make_part("ball", velocity=[-3, 7])
    assert evaluate_formula("left.time", ball=ball, moments={"left": "ball.direction = 180°"}) == approx(
        7 / GRAVITY
    )


def test_zero_work_is_independent_of_free_dimensions():
    parts = {
        "toy": make_part("wheel", mass=0.2, radius=0.03),
        "cord": make_part("rope", ends=["toy", "ceiling"]),
    }
    assert evaluate_formula("final.toy.cord_work", **parts, until="toy.distance = 1 m") == 0
    with pytest.raises(InputError, match="no force on itself"):
        evaluate_formula("final.toy.toy_work", **parts)
