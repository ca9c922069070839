import numpy as np
import pytest
from pytest import approx

from mechanim_physics import solve
from mechanim_physics.quantities.quantity_series import QuantityReference, build_quantity_series
from mechanim_physics.trajectory.aggregation import aggregate_groups, select_bodies


def test_interpolation_does_not_cross_an_impact():
    trajectory = solve("puck_stick")
    time = trajectory.first("impact").time
    assert trajectory.at([time - 1e-9, time], before=True).velocities[:, 0, 0] == approx([2, 2])
    assert trajectory.at([time, time + 1e-9]).velocities[:, 0, 0] == approx([8 / 13] * 2)


def test_impact_at_either_endpoint_has_distinct_before_and_after_states():
    for keys, time in (({"puck": {"distance": 0}}, 0), ({"duration": 2, "puck": {"distance": 4}}, 2)):
        trajectory = solve("puck_stick", **keys)
        assert [trajectory.at(time, before=before).velocities[0, 0, 0] for before in (True, False)] == approx(
            [2, 8 / 13]
        )


def test_out_of_range_time_raises_value_error():
    with pytest.raises(ValueError, match=r"between 0 and .* not 100"):
        solve("cannon").at(100)


def test_trajectory_arrays_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        solve("cannon").positions[0] = 0


@pytest.mark.parametrize(
    "derive",
    [
        lambda run: aggregate_groups(run),
        lambda run: aggregate_groups(run.truncate_at_time(7.5)),
        lambda run: aggregate_groups(select_bodies(run, range(10))).truncate_at_time(7.5),
    ],
)
def test_group_center_velocity_is_exact_between_samples(derive):
    trajectory, times = solve("bouncing_balls", random={"count": 10}), np.linspace(0.013, 7.4, 200)
    assert derive(trajectory).at(times).velocities[:, 0] == approx(
        trajectory.at(times).velocities.mean(axis=1), abs=1e-12
    )


def test_frame_change_and_truncation_commute():
    trajectory, times = solve("bouncing_balls", random={"count": 10}), np.linspace(0.013, 3.9, 200)
    first_weights, second_weights = np.eye(10)[:2]
    expected = trajectory.at(times).velocities - trajectory.at(times).velocities[:, 1:2]
    for transformed in (
        trajectory.seen_from(second_weights).truncate_at_time(4),
        trajectory.truncate_at_time(4).seen_from(first_weights).seen_from(second_weights),
    ):
        assert transformed.at(times).velocities == approx(expected, abs=1e-12)
        assert transformed.duration == 4 and max(event.time for event in transformed.events) <= 4


def test_forces_on_returns_the_forces_of_one_body():
    trajectory = solve("puck_stick", restitution=0, stick={"pivot": 3})
    contact_force, pivot_force = trajectory.forces_on("stick")
    assert (contact_force.source, contact_force.kind, pivot_force.source) == ("puck", "contact", "pivot")
    assert pivot_force.point == approx(np.tile([0, 3, 0], (len(trajectory.times), 1)))
    assert contact_force.point[-1] == approx(trajectory.positions[-1, 0]) and contact_force.vector[-1].any()


def test_forces_and_signals_are_exact_between_samples():
    trajectory = solve("spring_collision")
    start, rate = trajectory.first("impact").time, (5e7 / 0.006) ** 0.5
    elapsed = np.linspace(0.01, 3.1, 50) / rate
    overlap = 200 / rate * np.sin(rate * elapsed)
    assert build_quantity_series(trajectory, QuantityReference("", "overlap")).sample_values(
        start + elapsed
    ) == approx(overlap, rel=1e-8)
    assert build_quantity_series(trajectory, QuantityReference("b", "a_force_x")).sample_values(
        start + elapsed
    ) == approx(5e7 * overlap, rel=1e-8)
