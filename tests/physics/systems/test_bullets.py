import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import pdist, squareform

from helpers import solve_with_visuals
from mechanim_physics import InputError, solve
from mechanim_physics.measures import mechanical_energy, momentum
from mechanim_physics.numerics.neighbors import find_pairs_and_distances
from mechanim_physics.systems.bullets import verlet_integrator
from mechanim_physics.trajectory.aggregation import aggregate_groups


def solve_bullets(**keys):
    return solve("bullets", **keys)


def compute_gap_matrix(positions, radii):
    return squareform(pdist(positions)) - radii - radii[:, None] + np.diag(np.full(len(radii), np.inf))


def get_radii(visuals):
    return np.array([appearance.shape.radius for appearance in visuals.bodies])


@pytest.mark.parametrize(("particle_count", "seed"), [(200, 11), (200, 12), (333, 13), (700, 14), (2000, 15)])
def test_head_on_collision_produces_radial_debris_and_a_slow_cluster(particle_count, seed):
    trajectory = solve_bullets(pieces=particle_count, seed=seed)
    assert trajectory.results["ring_share"] >= 0.8 and 0.25 <= trajectory.results["slow_share"] <= 0.8
    assert np.abs(momentum(trajectory)).max() < 1e-13
    assert trajectory.duration - trajectory.first("impact").time == approx(500e-6)


def test_unbonded_particles_form_no_slow_cluster():
    assert solve_bullets(pieces=300, bond_strain=0).results["slow_share"] < 0.2


@pytest.mark.parametrize("particle_count", [1, 3, 40, 400])
@pytest.mark.parametrize(
    "keys", [{}, {"size_spread": 0}, {"stiffness": 5e5, "offset": 0.002}, {"left": {"mass": 0.001}}]
)
def test_elastic_particles_conserve_energy(particle_count, keys):
    trajectory = solve_bullets(pieces=particle_count, restitution=1, bond_strain=0, **keys)
    assert np.ptp(mechanical_energy(trajectory)) < 1e-3 * (trajectory.masses.sum() * 100**2 / 2)
    assert np.ptp(momentum(trajectory), axis=0).max() < 1e-13


@pytest.mark.parametrize("contact", ["hysteretic", "two_spring"])
def test_single_particles_rebound_with_the_restitution(contact):
    trajectory, visuals = solve_with_visuals("bullets", pieces=1, contact=contact, restitution=0.6)
    assert get_radii(visuals) == approx([0.00575] * 2)
    assert trajectory.velocities[-1, :, 0] == approx([-60, 60], rel=1e-3)
    assert trajectory.results["energy_lost"] == approx(120 * (1 - 0.36), rel=1e-3)


def test_bullets_do_not_tunnel_at_high_speed():
    high_speed_keys = {"left": {"speed": 900}, "right": {"speed": 900}, "duration": 150e-6}
    assert solve_bullets(pieces=1, **high_speed_keys).velocities[-1, :, 0] == approx([-270, 270], rel=1e-3)
    assert solve_bullets(pieces=200, **high_speed_keys).results["ring_share"] > 0.8


def test_oblique_collision_of_single_particles_matches_spring_collision():
    bullets = solve_bullets(pieces=1, contact="two_spring", stiffness=5e7, restitution=0.5, offset=0.004)
    a, b = ({"position": position[:2].tolist()} for position in bullets.positions[0])
    balls = solve("spring_collision", rebound_stiffness=1.25e7, a=a, b=b)
    assert bullets.velocities[-1] == approx(balls.velocities[-1], abs=0.1)


@pytest.mark.parametrize("particle_count", [2, 7, 50, 600])
def test_particles_are_disjoint_within_their_bullet_until_the_impact(particle_count):
    trajectory, visuals = solve_with_visuals(
        "bullets", pieces=particle_count, right={"mass": 0.1, "radius": 0.02, "speed": 0}, duration=300e-6
    )
    radii = get_radii(visuals)
    assert aggregate_groups(trajectory).masses == approx([0.012, 0.1])
    assert compute_gap_matrix(trajectory.positions[0], radii).min() >= 0
    assert (
        np.linalg.norm(trajectory.positions[0, particle_count:] - (0.02, 0, 0), axis=1)
        + radii[particle_count:]
    ).max() <= 0.02
    assert compute_gap_matrix(
        trajectory.at(trajectory.first("impact").time).positions[0], radii
    ).min() == approx(0, abs=1e-15)


@pytest.mark.parametrize("seed", range(12))
def test_cell_list_finds_each_neighbor_pair_once(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([2, 30, 400])
    radii = rng.uniform(0.5, 1, 2 * count) * np.repeat(rng.choice([1, 1, 4], 2), count)
    positions = rng.normal(size=(2 * count, 3)) * rng.choice([1, 5, 20]) + rng.normal(size=3) * 1e4
    pairs, _ = find_pairs_and_distances(positions, radii, 0.7)
    assert (
        sorted(np.sort(pairs, axis=1).tolist())
        == np.argwhere(np.triu(compute_gap_matrix(positions, radii) < 0.7)).tolist()
    )


def test_seed_determines_the_result():
    first, repeated, other = (solve_bullets(pieces=60, seed=seed).positions[-1] for seed in (1, 1, 2))
    assert np.array_equal(first, repeated) and not np.allclose(first, other)


def test_velocities_are_constant_without_an_impact():
    trajectory = solve_bullets(pieces=30, offset="12 mm")
    assert trajectory.events == () and np.array_equal(trajectory.velocities[0], trajectory.velocities[-1])


def test_sample_count_is_independent_of_the_step_count():
    short, long = (solve_bullets(pieces=30, duration=duration) for duration in (1e-3, 2e-2))
    assert len(short.times) == len(long.times) < 130


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pieces": 10_001}, "pieces: .*10000"),
        ({"pieces": 2.5}, "pieces: .*whole"),
        ({"restitution": 0}, "restitution"),
        ({"right": {"speed": -100}}, "right.speed: .*toward"),
        ({"duration": 10}, "duration: .*limit"),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve_bullets(**keys)


def test_parallel_integration_matches_serial_integration(monkeypatch):
    keys = {"pieces": 150, "duration": 110e-6}  # soon after the impact, before rounding errors grow
    serial = solve_bullets(**keys)
    monkeypatch.setattr(verlet_integrator, "_MIN_PARALLEL_BONDS", 0)
    parallel, repeated = solve_bullets(**keys), solve_bullets(**keys)
    assert np.array_equal(parallel.velocities, repeated.velocities)
    assert serial.losses["bonds"][-1] > 0
    assert parallel.velocities == approx(serial.velocities, abs=1e-3)
    assert parallel.lost_energy == approx(serial.lost_energy, rel=1e-6)
