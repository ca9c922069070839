"""One still shows the initial state, and both sides of a collision."""

import math

import pytest

from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.states.snapshots import build_snapshots
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.picture import build_picture
from mechanim_physics import InputError

BRAKING_CAR = """
find = { d = "final.car.distance" }
[physics]
car = { part = "block", on = "floor", speed = "14 m/s", acceleration = -2 }
until = "car.velocity_x = 2"
"""
CARTS = """
find = { v = "after.impact.b.speed" }
[physics]
a = { part = "block", mass = 3, on = "floor", speed = "2.0 m/s" }
b = { part = "block", mass = 1, on = "floor" }
"""
PENDULUM = """
find = { v = "max.bob.speed" }
[physics]
bob = { part = "ball", mass = 1 }
cord = { part = "rope", ends = ["ceiling", "bob"], length = 2, swing = 4 }
"""


def list_texts(picture, frame):
    return [box.text for box in Snapshot(GraphIndex(picture.graph), frame).texts]


def is_drawn(picture, node_id, frame):
    shapes = picture.graph.entries[node_id].node.evaluate_shapes(Instant(frame))
    return any(len(shape.points) for shape in shapes)


def test_initial_velocity_is_one_static_arrow_and_is_not_listed(make_clip):
    picture = build_picture(make_clip("mechanism", BRAKING_CAR), (854, 480), 4)
    for frame in (0, picture.last_frame):
        assert sum("14" in text and "v_0" in text for text in list_texts(picture, frame)) == 1
        assert is_drawn(picture, "arrows/car.initial_velocity", frame)
        assert is_drawn(picture, "arrows/car.velocity", frame) == bool(frame)
        assert is_drawn(picture, "strobes/car", frame) == bool(frame)


@pytest.mark.parametrize(
    ("restitution", "expected_velocities", "expected_symbols"),
    [(0, [1.5], ["$v$"]), (1, [1.0, 3.0], ["$v_{Af}$", "$v_{Bf}$"])],
)
def test_snapshots_conserve_momentum(make_clip, restitution, expected_velocities, expected_symbols):
    (variant,) = solve_variants(make_clip("mechanism", f"{CARTS}restitution = {restitution}"))
    before, after = build_snapshots(variant)
    assert [cluster.velocity for cluster in before] == pytest.approx([2, 0])
    assert [cluster.velocity for cluster in after] == pytest.approx(expected_velocities)
    assert [cluster.caption.text.partition(" ")[0] for cluster in after] == expected_symbols


def test_second_snapshot_is_hidden_during_a_question(make_clip):
    text = f"playback.pauses = [{{ at = 'impact', text = 'How fast?' }}]{CARTS}restitution = 0"
    picture = build_picture(make_clip("mechanism", text), (854, 480), 4)
    paused, final = (
        " ".join(list_texts(picture, frame))
        for frame in (picture.timeline.pause_starts[0], picture.last_frame)
    )
    assert "2.0" in paused
    assert "1.5" not in paused
    assert "1.5" in final


def test_snapshots_need_a_collision_or_an_impulse(make_clip):
    with pytest.raises(InputError, match="two bodies"):
        text = 'show.snapshots = true\nphysics.car = { part = "block", mass = 9, on = "floor", speed = 2 }'
        build_picture(make_clip("mechanism", text), (854, 480), 4)


@pytest.mark.parametrize(
    ("suffix", "expected"), [("", pytest.approx(math.pi * math.sqrt(2 / 9.81), 2e-3)), ("duration = 5", None)]
)
def test_default_playback_ends_after_one_swing(make_clip, suffix, expected):
    assert find_playback_end(solve_variants(make_clip("mechanism", PENDULUM + suffix))) == expected
