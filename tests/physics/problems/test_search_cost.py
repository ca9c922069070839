"""The number and the length of a search's trial runs, and the solutions that it must still distinguish."""

import math

import pytest

from mechanim_physics import InputError, solve
from mechanim_physics.multibody.analysis import period_detection
from mechanim_physics.numerics.work import limit_work
from mechanim_physics.problems import solver
from mechanim_physics.problems.search.root_bracketing import RootScanner, bisect_boundary
from mechanim_physics.problems.unknowns import Unknown
from mechanim_physics.system_registry import System

GRAVITY = 9.81


@pytest.fixture
def solver_results(monkeypatch):
    """The result of each call of a system's solver, in order."""
    results, run_solver = [], System.run_solver

    def record_result(*arguments):
        results.append(run_solver(*arguments))
        return results[-1]

    monkeypatch.setattr(System, "run_solver", record_result)
    return results


def scan_near_one(function):
    scanner = RootScanner(function, Unknown("x", "x", "", -1e50, 1e50, "near", 1.0))
    return scanner.find_roots(lambda value: abs(scanner(value)) < 1e-10), len(scanner.samples)


def test_root_near_guess_needs_no_distant_samples():
    roots, sample_count = scan_near_one(lambda x: x - 1.1)
    assert roots == pytest.approx([1.1])
    assert sample_count <= 5


def test_root_beside_failed_runs_is_found_before_wide_scan():
    roots, sample_count = scan_near_one(lambda x: x - 0.900001 if x > 0.9 else math.nan)
    assert roots == pytest.approx([0.900001], rel=1e-10)
    assert sample_count <= 10


def test_roots_beside_two_failure_boundaries_are_both_found():
    def compute_residual(x):
        return (x - 2) * min(1, 1e3 * (x - 0.501)) if 0.5 < x < 2.5 else math.nan

    scanner = RootScanner(compute_residual, Unknown("x", "x", "", 0, 1e50, "", 1.0))
    assert scanner.find_roots(lambda value: abs(scanner(value)) < 1e-9) == pytest.approx([0.501, 2])


def test_pair_of_roots_between_samples_is_found():
    roots, _ = scan_near_one(lambda x: (x - 0.82) * (x - 1.12) * (x - 1.16))
    assert min(roots, key=lambda root: abs(root - 1)) == pytest.approx(1.12)


@pytest.mark.parametrize(
    ("compute_residual", "max_call_count"),
    [
        (lambda x: max(x - 1.3, 0.0), 8),
        (lambda x: max(x * x - 1.69, 0.0), 20),
        (lambda x: float(x > 1.3), 36),
        (lambda x: x - 1.25 if x > 1.3 else math.nan, 45),
    ],
)
def test_boundary_is_extrapolated_where_residual_vanishes(compute_residual, max_call_count):
    values = []

    def is_feasible(value):
        values.append(value)
        return value > 1.3

    assert 1.3 < bisect_boundary(is_feasible, compute_residual, 3.0, 1.0, 1e-10) <= 1.3 + 1e-10
    assert len(values) <= max_call_count


def test_condition_at_start_needs_only_brief_trial_runs(solver_results):
    results = solve(
        "mechanism",
        plank={"part": "rod", "mass": 8, "length": 3, "hinge": "center"},
        left={"part": "block", "mass": 20, "fixed_to": "plank", "at": 0},
        right={"part": "block", "mass": 25, "fixed_to": "plank", "at": "? near 2.5"},
        so_that="initial.plank.angular_acceleration = 0",
    ).results
    assert results["right.at"] == pytest.approx(1.5 + 1.5 * 20 / 25)
    assert sum(result.trajectory.duration > 0.01 for result in solver_results) <= 2


def test_trial_run_with_until_is_solved_once(solver_results, monkeypatch):
    trial_values, simulate = [], solver._simulate_condition_sides
    monkeypatch.setattr(
        solver,
        "_simulate_condition_sides",
        lambda problem, values: trial_values.append(values) or simulate(problem, values),
    )
    results = solve(
        "mechanism",
        stone={"part": "ball", "height": 5, "speed": "? near 6", "direction": 0},
        until="landing",
        so_that="final.stone.displacement_x = 6.5 m",
    ).results
    assert results["stone.speed"] == pytest.approx(6.5 / math.sqrt(10 / GRAVITY))
    assert len(solver_results) <= len(trial_values) + 4


def test_oscillation_that_approaches_no_condition_is_not_extended():
    with limit_work(1_000_000):
        results = solve(
            "mechanism",
            rail={"part": "track", "pieces": [{"drop": "? near 2.2"}, {"length": 2}, {"loop": 1.2}]},
            cart={"part": "block", "on": "rail"},
            moments={"top": "cart.angle = 180°"},
            so_that="top.cart.speed = 4 m/s",
        ).results
    assert next(iter(results.values())) == pytest.approx(2.4 + 16 / (2 * GRAVITY))


def test_condition_on_distance_extends_periodic_trial_run():
    results = solve(
        "mechanism",
        gravity=0,
        load={"part": "block", "mass": 1},
        spring={"part": "spring", "ends": ["ceiling", "load"], "stiffness": "? near 39", "stretch": 0.1},
        moments={"late": "load.distance = 1.1 m"},
        so_that="late.time = 2.75 s",
    ).results
    assert results["spring.stiffness"] == pytest.approx(math.tau**2)


def test_rounding_error_of_tiny_swing_does_not_extend_trial_run():
    with limit_work(1_500_000):
        results = solve(
            "mechanism",
            block={"part": "block", "mass": 3},
            cord={"part": "rope", "ends": ["ceiling", "block"], "length": 1.5},
            bullet={"part": "ball", "mass": 0.012, "speed": "?", "aimed_at": "block"},
            restitution=0,
            so_that="max.block.displacement_y = 0.11 m",
        ).results
    assert results["bullet.speed"] == pytest.approx(3.012 / 0.012 * math.sqrt(2 * GRAVITY * 0.11))


def test_two_unknowns_near_their_guesses_need_no_wide_grid(solver_results):
    results = solve(
        "mechanism",
        gravity=0,
        puck={"part": "block", "mass": 1, "speed": "? near 4", "direction": "? near 45"},
        duration=2,
        so_that=["final.puck.displacement_x = 6 m", "final.puck.displacement_y = 8 m"],
    ).results
    assert [results["puck.speed"], results["puck.direction"]] == pytest.approx([5, math.atan2(4, 3)])
    assert len(solver_results) <= 130


def test_range_of_solutions_beyond_guess_is_refused():
    with pytest.raises(InputError, match="a whole range"):
        solve(
            "mechanism",
            crate={"part": "block", "mass": 10, "on": "floor", "static_friction": 0.5},
            push={"part": "force", "on": "crate", "size": "? near 55", "direction": "right"},
            so_that="initial.crate.acceleration = 0",
        )


def test_accelerating_wheel_is_not_resolved_turn_by_turn(monkeypatch):
    node_counts, subdivide = [], period_detection._subdivide_by_rotation

    def record_node_count(*arguments):
        arrays = subdivide(*arguments)
        node_counts.append(len(arrays[0]))
        return arrays

    monkeypatch.setattr(period_detection, "_subdivide_by_rotation", record_node_count)
    wheel = {"part": "wheel", "hinge": "center", "radius": 0.2, "spin": 50, "angular_acceleration": 20}
    assert solve("mechanism", wheel=wheel).results["period"] is None
    assert 0 < max(node_counts) < 1000
