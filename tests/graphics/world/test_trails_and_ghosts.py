"""Trails are true paths, and ghosts show only past positions."""

import numpy as np
import pytest

from mechanim.analysis.tracks import Instant
from mechanim.picture import build_picture

RUNNING_CAR = """
[physics]
car = { part = "block", on = "floor", speed = 12, acceleration = 0 }
duration = 5"""


@pytest.fixture
def build(make_clip):
    return lambda text: build_picture(
        make_clip("mechanism", f"show.vectors = []\nplayback.seconds = 2\n{text}"), (854, 480)
    )


def list_paths(picture, layer, frame):
    """Return the points (x + iy) of each visible, named node of `layer`, by id."""
    shapes = picture.graph.evaluate_shapes(Instant(frame))
    paths = {
        entry.id: np.concatenate([shape.points @ (1, 1j, 0) for shape in shapes[entry.leaf_range]])
        for entry in picture.graph.entries.values()
        if entry.id.startswith(f"{layer}/") and entry.id.count("/") == 1 and entry.node.name
    }
    return {name: points for name, points in paths.items() if len(points)}


def test_fragments_are_one_body_with_one_trail_until_the_burst(build):
    picture = build("""show.trails = true
        [physics]
        p = { part = "ball", position = [0, 0], speed = 25, direction = 60 }
        q = { part = "ball" }
        r = { part = "ball" }
        charge = { part = "explosion", ends = ["p", "q", "r"], when = "2 s", velocities = [[18, 3], [8, 9]] }
        duration = 3.5""")
    before, burst = picture.timeline.find_first_frame(1.0), picture.viewports[0].trajectory.at(2.0)
    assert list(list_paths(picture, "trails", before)) == ["trails/p"]
    center = picture.viewports[0].centers[before, 0]
    radii = [np.abs(points - center) for points in list_paths(picture, "bodies", before).values()]
    assert [sector.min() for sector in radii] == pytest.approx([0, 0, 0], abs=1e-6)
    assert [sector[0] for sector in radii] == pytest.approx([radii[0][0]] * 3)
    assert not [violation for violation in picture.violations if violation.rule.name == "OVERLAPPING_LABELS"]
    trails = list_paths(picture, "trails", picture.last_frame)
    expected_start = picture.viewports[0].to_screen(burst.positions[0, 0]) @ (1, 1j, 0)
    assert [trails["trails/q"][0], trails["trails/r"][0]] == pytest.approx([expected_start] * 2)


def test_pulley_has_no_trail_and_a_rider_shares_its_carriers(build):
    picture = build("""show.trails = true
        [physics]
        cart = { part = "block", mass = 5, on = "table" }
        box = { part = "block", mass = 1, on = "cart", friction = 0.9 }
        weight = { part = "block", mass = 1 }
        wheel = { part = "pulley", on = "table" }
        rope = { part = "rope", ends = ["cart", "weight"], over = ["wheel"] }
        table = { part = "table" }""")
    assert set(list_paths(picture, "trails", picture.last_frame)) == {"trails/cart", "trails/weight"}


def test_default_ghosts_are_apart_and_behind_the_body(build):
    picture = build(RUNNING_CAR)
    assert not list_paths(picture, "strobes", 0)
    for frame in (picture.last_frame // 2, picture.last_frame):
        paths = [
            *list_paths(picture, "strobes", frame).values(),
            *list_paths(picture, "bodies", frame).values(),
        ]
        edges = np.ravel([(points.real.min(), points.real.max()) for points in paths])
        assert len(paths) > 1
        assert (np.diff(edges) > 0).all()
    first_ghost = list_paths(picture, "strobes", picture.last_frame)["strobes/car"]
    assert first_ghost == pytest.approx(list_paths(picture, "bodies", 0)["bodies/car"])


def test_strobes_false_turns_the_ghosts_off(build):
    picture = build("show.strobes = false" + RUNNING_CAR)
    assert not list_paths(picture, "strobes", picture.last_frame)


def test_strobes_are_copies_of_the_sprite(build):
    picture = build("show.strobes = '2 s'" + RUNNING_CAR)
    sprite, copies = (list_paths(picture, layer, picture.last_frame) for layer in ("bodies", "strobes"))
    assert len(copies["strobes/car"]) == 3 * len(sprite["bodies/car"])


def test_only_the_first_ghost_shows_during_a_question(build):
    picture = build("playback.pauses = [{ at = 4.5, text = 'Is it speeding up?' }]" + RUNNING_CAR)
    assert list(list_paths(picture, "strobes", picture.timeline.pause_starts[0])) == ["strobes/car"]
