import numpy as np
import pytest
from pytest import approx

from mechanim_physics import InputError, solve


@pytest.mark.parametrize(
    ("rule", "reversals", "x"),
    [
        ("naive", 4, 5.405),
        ("set_sign", 1, 5.285),
        ("step_back", 1, 5.2),
        ("clamp", 1, 5.22),
        ("exact", 1, 5.155),
    ],
)
def test_each_rule_gives_the_expected_position_after_a_long_frame(rule, reversals, x):
    ball = {"radius": 0.2, "position": [5.38, 2], "velocity": [5, 1]}
    frames = ["17 ms", 0.012, 0.012, 0.012]
    trajectory = solve(
        "wall_rebound", rule=rule, frame_times=frames, duration=0.053, box={"width": 5.6}, ball=ball
    )
    assert trajectory.results["reversals"] == reversals and trajectory.positions[-1, 0, :2] == approx(
        [x, 2.053]
    )


@pytest.mark.parametrize("seed", range(30))
def test_only_the_naive_rule_reverses_repeatedly_for_any_seed(seed):
    naive = solve("wall_rebound", seed=seed)
    assert naive.results["reversals"] >= 10 and naive.first("wall").time < 1
    for rule in ("set_sign", "step_back", "clamp", "exact"):
        corrected = solve("wall_rebound", seed=seed, rule=rule)
        assert corrected.results["reversals"] == 1 and corrected.duration == naive.duration


@pytest.mark.parametrize("frames", [[0.01], [0.7], [3, 0.002]])
def test_the_exact_rule_does_not_depend_on_the_frames(frames):
    ball = {"radius": 0.25, "position": [1, 1], "velocity": [17, -9]}
    trajectory = solve("wall_rebound", rule="exact", frame_times=frames, duration=10, ball=ball)
    free_size = np.array([7.5, 4])
    expected_position = np.abs((0.75 + np.array([170, -90]) + free_size) % (2 * free_size) - free_size) + 0.25
    assert trajectory.positions[-1, 0, :2] == approx(expected_position)


@pytest.mark.parametrize(("duration", "frames"), [(0.25, 3), (0.3, 3), (0.3 + 1e-10, 3), (0.3 + 1e-8, 4)])
def test_last_frame_is_truncated_and_dropped_if_under_a_nanosecond(duration, frames):
    trajectory = solve("wall_rebound", frame_times=[0.1], duration=duration)
    assert len(trajectory.step_times) == frames + 1 and trajectory.duration == duration


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ball": {"position": [0, 1]}}, "ball.position: .*wall"),
        ({"frame_times": [0.1, 0]}, "frame_times"),
        ({"frame_times": [0.1], "seed": 2}, "seed: .*no effect"),
        ({"duration": 1e5}, "duration: .*100,000"),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve("wall_rebound", **keys)
