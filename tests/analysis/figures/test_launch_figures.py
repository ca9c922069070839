"""The figure and the playback of a block that a spring launches up a ramp."""

import pytest

from mechanim.analysis.diagrams.guides.springs import iterate_spring_guides
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.variants import solve_variants

LAUNCH = """
given.x = "0.08 m"
find.h = "max.block.height"
playback.pauses = [{ at = 0, text = "How high does it rise?" }]
[physics]
block = { part = "block", mass = 0.8, on = "floor" }
coil = { part = "spring", ends = ["wall", "block"], stiffness = 300, stretch = "= -x", attached = false }
ramp = { part = "incline", angle = 30 }
"""


@pytest.fixture
def variant(make_clip):
    return solve_variants(make_clip("mechanism", LAUNCH))[0]


def test_playback_ends_at_the_asked_highest_point(variant):
    positions = variant.lab_trajectory.at(find_playback_end([variant])).positions
    assert positions[0, 0, 1] == pytest.approx(300 * 0.08**2 / (2 * 0.8 * 9.81))


def test_relaxed_position_does_not_reuse_the_symbol_of_the_compression(make_clip):
    attached = LAUNCH.replace('stretch = "= -x"', 'stretch = "= x"').replace("false", "true")
    oscillator = attached.replace("max.block.height", "max.block.speed").partition("ramp =")[0]
    for text, expected in ((LAUNCH, []), (oscillator, ["Relaxed"])):
        variant = solve_variants(make_clip("mechanism", text))[0]
        assert [caption.text for _, caption in iterate_spring_guides(variant)] == expected


def test_floor_before_the_ramp_is_longer_than_the_block(variant):
    trajectory = variant.lab_trajectory
    xs = trajectory.positions[trajectory.positions[:, 0, 1].round(9) == 0, 0, 0]
    block_width = 2 * variant.visuals.bodies[0].shape.half_width
    assert xs.max() - xs[0] - 0.08 > 1.5 * block_width
