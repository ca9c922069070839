import math

import numpy as np
import pytest
from pytest import approx

from mechanim_physics import InputError, solve
from mechanim_physics.measures import angular_momentum, mechanical_energy, momentum, total_energy

G, BOX = 9.81, {"width": 4, "height": 6}
OPEN_SPACE = {"gravity": 0, "box": False}


def solve_balls(**keys):
    return solve("bouncing_balls", **keys)


def make_ball(x, y, vx=0, vy=0, radius=0.1, mass=1):
    return {"position": [x, y], "velocity": [vx, vy], "radius": radius, "mass": mass}


def get_event_times(trajectory, name):
    return [event.time for event in trajectory.events if event.name == name]


def compute_min_gap(trajectory, sample_count=80, has_box=True):
    """Return the smallest gap between balls or to a wall of BOX, divided by the smallest radius."""
    positions = trajectory.at(np.linspace(0, trajectory.duration, sample_count)).positions[..., :2]
    radii = np.sqrt(2 * trajectory.inertias / trajectory.masses)  # of uniform discs
    first, second = np.triu_indices(len(radii), 1)
    gaps = [
        np.linalg.norm(positions[:, first] - positions[:, second], axis=-1) - radii[first] - radii[second]
    ]
    gaps += [positions - radii[:, None], (4, 6) - positions - radii[:, None]] if has_box else []
    return min(gap.min(initial=1) for gap in gaps) / radii.min()


def test_oblique_collision_matches_the_closed_form():
    trajectory = solve_balls(
        **OPEN_SPACE, restitution=0.8, balls=[make_ball(0, 0, 3), make_ball(2, 0.15, -1, radius=0.2, mass=3)]
    )
    normal = np.array([3**0.5 / 2, 0.5])
    impulse = 1.8 * 0.75 * 4 * normal[0] * normal
    assert get_event_times(trajectory, "impact") == approx([(2 - 0.3 * normal[0]) / 4])
    assert trajectory.velocities[-1, :, :2] == approx(np.array([(3, 0) - impulse, (-1, 0) + impulse / 3]))
    assert trajectory.at(trajectory.events[0].time, before=True).velocities[0, :, 0] == approx([3, -1])


def test_dropped_ball_bounces_down_to_the_resting_speed_threshold():
    trajectory = solve_balls(box=BOX, wall_restitution=0.8, duration=8, balls=[make_ball(2, 2.1)])
    fall_time, bounce_times = math.sqrt(4 / G), get_event_times(trajectory, "wall")
    assert np.diff(bounce_times) == approx(2 * fall_time * 0.8 ** np.arange(1, len(bounce_times)))
    assert G * np.diff(bounce_times)[-1] / 2 < 1e-3 and get_event_times(trajectory, "rest") == approx(
        [9 * fall_time], abs=1e-3
    )
    assert trajectory.positions[-1, 0, 1] == 0.1 and not trajectory.velocities[-1].any()
    assert not sum(trajectory.forces.values())[-1].any()


def test_1000_elastic_bounces_conserve_energy():
    trajectory = solve_balls(box=BOX, duration=903, balls=[make_ball(2, 1.1)])
    assert trajectory.results == {"collisions": 1000, "energy_change": approx(0, abs=1e-11)}


def test_fast_ball_does_not_tunnel_and_a_corner_counts_as_two_collisions():
    trajectory = solve_balls(
        gravity=0, box={"width": 1, "height": 1}, duration=1, balls=[make_ball(0.5, 0.5, 1000.1, 1000.1)]
    )
    assert trajectory.results["collisions"] == 2500 and trajectory.positions[-1, 0, :2] == approx([0.6, 0.6])


@pytest.mark.parametrize(("ratio", "digits"), [(1, 3), (1e4, 314), (1e8, 31415)])
def test_collision_count_with_a_heavy_ball_equals_the_digits_of_pi(ratio, digits):
    balls = [make_ball(1, 1), make_ball(2, 1, -1, mass=ratio)]
    trajectory = solve_balls(gravity=0, box={"width": 1e4, "height": 2}, duration=200, balls=balls)
    assert trajectory.results["collisions"] == digits


@pytest.mark.parametrize("boundary_keys", [OPEN_SPACE, {"box": BOX}])
def test_row_of_balls_in_contact_transfers_momentum_to_the_last_balls(boundary_keys):
    row = [make_ball(0.1 + 0.2 * index, 0.1, 1) for index in range(2)] + [
        make_ball(1 + 0.2 * index, 0.1) for index in range(4)
    ]
    assert solve_balls(**boundary_keys, duration=1, balls=row).velocities[-1, :, 0] == approx(
        [0, 0, 0, 0, 1, 1], abs=1e-12
    )


def test_falling_ball_collides_with_a_ball_sliding_on_the_floor():
    trajectory = solve_balls(
        box=BOX, duration=0.5, balls=[make_ball(1, 0.1, 1), make_ball(1 + math.sqrt(2 / G), 1.3)]
    )
    assert get_event_times(trajectory, "impact")[0] == approx(math.sqrt(2 / G), rel=1e-9)
    assert trajectory.results["energy_change"] == approx(0, abs=1e-9)


def test_inelastic_collapse_without_gravity_terminates():
    trajectory = solve_balls(
        **OPEN_SPACE,
        restitution=0.02,
        duration=5,
        balls=[make_ball(0, 0, 1), make_ball(1, 0), make_ball(1.3, 0), make_ball(1.6, 0)],
    )
    assert (
        trajectory.velocities[-1, :, 0] == approx([0.25] * 4, abs=1e-3)
        and compute_min_gap(trajectory, has_box=False) > -1e-9
    )


@pytest.mark.parametrize("seed", range(16))
def test_elastic_gas_conserves_energy_without_overlap(seed):
    large_balls = [make_ball(2, 3, 1, radius=0.6, mass=50)] if seed % 3 == 0 else []
    random_table = {"count": [5, 40, 250, 12][seed % 4], "seed": seed, "speed": 3}
    trajectory = solve_balls(
        gravity=G * (seed % 2), box=BOX, duration=4, random=random_table, balls=large_balls
    )
    energy = mechanical_energy(trajectory)
    assert np.ptp(energy) < 1e-11 * energy[0] and compute_min_gap(trajectory) > -1e-9
    assert get_event_times(trajectory, "impact") == sorted(get_event_times(trajectory, "impact")) != []


def test_2000_balls_reach_the_maxwell_distribution():
    speeds = np.linalg.norm(
        solve_balls(gravity=0, duration=2, random={"count": 2000, "speed": 2}).velocities[-1], axis=1
    )
    assert speeds.mean() == approx(2 * math.sqrt(math.pi) / 2, rel=0.02)


@pytest.mark.parametrize(("seed", "restitution"), [(3, 0.05), (4, 0.5), (5, 0.8)])
def test_inelastic_balls_reach_resting_contact(seed, restitution):
    trajectory = solve_balls(
        box=BOX, restitution=restitution, duration=20, random={"count": 30, "seed": seed, "radius": 0.22}
    )
    assert np.abs(trajectory.velocities[-1]).max() < 0.01 and 1.3 < trajectory.positions[-1, :, 1].max() < 2
    energy = mechanical_energy(trajectory)
    assert compute_min_gap(trajectory) > -1e-3 and np.diff(energy).max() < 1e-3 * energy[0]
    assert np.ptp(total_energy(trajectory)) < 2e-3 * energy[0]


def test_stack_remains_in_equilibrium():
    trajectory = solve_balls(
        box=BOX, duration=5, balls=[make_ball(2, 0.1), make_ball(2, 0.3), make_ball(2, 0.5, mass=5)]
    )
    assert (
        trajectory.positions[-1] == approx(trajectory.positions[0], abs=2e-4)
        and not trajectory.velocities[-1].any()
    )


@pytest.mark.parametrize("gravity", [0, G])
def test_two_inelastic_balls_rotate_as_a_rigid_cluster(gravity):
    trajectory = solve_balls(
        gravity=gravity, box=False, restitution=0, duration=2, balls=[make_ball(0, 0, 2), make_ball(1, 0.1)]
    )
    assert trajectory.spins[-1] == approx([10 / 3] * 2) and len(trajectory.events) == 1
    assert momentum(trajectory)[-1] == approx([2, -4 * gravity, 0])
    assert trajectory.results["energy_change"] == approx(-1 + 0.03 * (10 / 3) ** 2 / 2)


@pytest.mark.parametrize("seed", range(10))
def test_merging_clusters_conserve_momentum_and_angular_momentum(seed):
    rng = np.random.default_rng(seed)
    positions = np.exp(2j * np.pi * np.arange(6) / 6) * rng.uniform(1, 3, 6)
    balls = [
        make_ball(z.real, z.imag, -z.real + rng.normal(0, 0.1), -z.imag, 0.3, rng.uniform(1, 4))
        for z in positions
    ]
    trajectory = solve_balls(**OPEN_SPACE, restitution=0, duration=6, balls=balls)
    assert len(trajectory.events) >= 3 and compute_min_gap(trajectory, 2000, has_box=False) > -1e-7
    assert np.ptp(angular_momentum(trajectory)) < 1e-10 and np.ptp(momentum(trajectory), axis=0).max() < 1e-12


def test_euler_method_matches_a_reference_loop_and_its_energy_drift():
    trajectory = solve_balls(
        box=BOX, method="euler", step=0.01, duration=10, balls=[make_ball(2, 1.25, radius=0.25)]
    )
    y, vy = 1.25, 0.0
    for _ in range(1000):
        y, vy = y + vy * 0.01, vy - G * 0.01
        vy = -vy if y < 0.25 and vy < 0 else vy
    assert (trajectory.positions[-1, 0, 1], trajectory.velocities[-1, 0, 1]) == approx((y, vy))
    assert trajectory.results["energy_change"] == approx(1000 * (G * 0.01) ** 2 / 2)


def test_euler_method_allows_overlap_and_applies_the_normal_impulse():
    trajectory = solve_balls(
        **OPEN_SPACE, method="euler", step=0.07, duration=1, balls=[make_ball(0, 0, 2), make_ball(1, 0)]
    )
    assert (
        get_event_times(trajectory, "impact") == approx([0.42])
        and compute_min_gap(trajectory, has_box=False) < -0.2
    )
    assert trajectory.velocities[-1, :, 0] == approx([0, 2])


@pytest.mark.parametrize(
    "velocities", [([0, 0], [3, 0]), ([1, 0], [3, 0]), ([0, 3], [4, 0]), ([400, 0], [0, 0])]
)
@pytest.mark.parametrize("keys", [{}, {"duration": 0.01}, {"method": "euler"}])
def test_default_positions_produce_a_collision(velocities, keys):
    assert (
        solve_balls(**OPEN_SPACE, **keys, balls=[{"velocity": velocity} for velocity in velocities]).results[
            "collisions"
        ]
        == 1
    )


def test_default_box_contains_a_vertical_throw():
    assert solve_balls(balls=[make_ball(1, 0.5, 0, 20)]).positions[:, 0, 1].max() == approx(
        0.5 + 200 / G, rel=1e-4
    )


def test_masses_and_velocities_are_sufficient_input():
    trajectory = solve_balls(**OPEN_SPACE, balls=[{"mass": 2, "velocity": 3}, {"mass": 1}])
    assert trajectory.velocities[-1, :, 0] == approx([1, 4])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"balls": [make_ball(0.05, 3)]}, r"balls\[1\].position: ball a .*wall"),
        ({"balls": [make_ball(1, 1), make_ball(1.1, 1)]}, r"balls\[2\].position: balls a and b overlap"),
        ({"balls": [{"name": "x"}, {"name": "x"}]}, "name x is taken"),
        ({"balls": [{"mas": 1}]}, r"balls\[1\].mas: .*mass"),
        ({"box": BOX, "random": {"count": 500, "radius": 0.2}}, "random.count: only about"),
        ({"random": {"count": 2001}}, "random.count"),
        ({"restitution": 0}, "restitution: .*box = false"),
        ({"step": 0.1}, "step: .*euler"),
        ({"method": "euler", "step": 1e-9}, "step: .*limit"),
        ({"gravity": 0, "duration": 1e6, "balls": [make_ball(1, 1, 1e3)]}, "duration: .*1,000,000 events"),
        (
            {
                "gravity": 0,
                "box": {"width": 0.4, "height": 1},
                "balls": [make_ball(0.1, 0.5, 1), make_ball(0.3, 0.5)],
            },
            "balls: .*wedged",
        ),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve_balls(**keys)


def test_dropped_ball_matches_the_point_mass_closed_form():
    trajectory = solve("bouncing_balls", restitution=0.8, balls=[{"position": [1, 2]}], duration=1.5)
    fall_time = (2 * 2 / 9.81) ** 0.5
    assert trajectory.first("wall").time == approx(fall_time, rel=1e-4)
    assert trajectory.at(1.8 * fall_time).positions[0, 0, 1] == approx(0.8**2 * 2, rel=1e-4)
