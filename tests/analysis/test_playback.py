"""The timeline: playback speed, slow motion and their validation."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.timeline import plan_timeline
from mechanim_physics import InputError


@pytest.fixture
def build_timeline(make_clip):
    def build_timeline(system, text=""):
        clip = make_clip(system, text)
        trajectory = clip.compute_trajectory()
        return trajectory, plan_timeline(trajectory, clip.playback, 60)

    return build_timeline


@pytest.mark.parametrize("speed", [1e-3, 0.7, 20, 33, 4000])
def test_default_playback_is_uniform_with_a_round_slowdown(build_timeline, speed):
    trajectory, timeline = build_timeline("cannon", f"physics.speed = {speed}")
    assert np.diff(timeline.times) == approx(trajectory.duration / timeline.last_frame)
    assert 3 <= timeline.last_frame / 60 <= 8
    assert f"{timeline.slowdowns[0]:.3e}"[:5] in ("1.000", "2.000", "5.000")


@pytest.mark.parametrize("stiffness", [5e6, 5e7, 1e14])
@pytest.mark.parametrize("seconds", ["", "playback.seconds = 5"])
def test_contact_slow_motion_is_smooth_and_matches_the_slowdowns(build_timeline, stiffness, seconds):
    trajectory, timeline = build_timeline("spring_collision", f"physics.stiffness = {stiffness}\n{seconds}")
    steps = np.diff(timeline.times)
    assert timeline.times[-1] == trajectory.duration and (not seconds or len(steps) == 300)
    in_contact = (timeline.times >= trajectory.first("impact").time) & (
        timeline.times <= trajectory.first("release").time
    )
    assert in_contact.sum() >= 119
    assert np.abs(np.diff(np.log(steps))).max() < 0.6
    is_steady = (timeline.is_easing[1:] + timeline.is_easing[:-1]) == 0
    assert (steps * 60 * timeline.slowdowns[1:])[is_steady] == approx(1, rel=0.005)


def test_slow_motion_can_be_disabled_and_is_omitted_without_an_impact(build_timeline):
    for text in (
        "playback.slow_motion = []",
        "playback.slow_motion = false",
        "physics.b.velocity = 200\nphysics.a.position = -1\nphysics.b.position = 1",
    ):
        assert np.ptp(build_timeline("spring_collision", text)[1].slowdowns) == 0


def test_slow_motion_applies_around_any_event(build_timeline):
    trajectory, timeline = build_timeline(
        "cannon", 'playback.slow_motion = [{at = "apex", seconds = 2}, {at = 0, until = "0.1 s"}]'
    )
    is_near_apex = np.abs(timeline.times - trajectory.first("apex").time) <= trajectory.duration / 40
    assert is_near_apex.sum() == approx(120, abs=1) and timeline.slowdowns[0] == approx(20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('slow_motion = [{at = "apeks"}]', r"slow_motion\[1\].at: .*Did you mean apex"),
        ("slow_motion = [{at = 9}]", "slow_motion.at"),
        ('slow_motion = [{at = "landing", until = "apex"}]', "slow_motion.until"),
        ("slow_motion = [{at = 0, until = 1}, {at = 0.5, until = 2}]", "overlap"),
        ("seconds = 2\nslow_motion = [{at = 1, seconds = 3}]", "playback.seconds"),
        ("seconds = 60\nslow_motion = [{at = 1, seconds = 0.2}]", "no slower"),
    ],
)
def test_invalid_playback_error_names_the_key(build_timeline, text, message):
    with pytest.raises(InputError, match=message):
        build_timeline("cannon", f"[playback]\n{text}")
