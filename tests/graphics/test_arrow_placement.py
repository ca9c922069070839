"""Where the figure's arrows are: contact points, free sides, groups, triangles and tension labels."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.tracks import Instant
from mechanim.graphics.annotations.vectors.placement_selection import plan_placement_indices
from mechanim.picture import build_picture


@pytest.fixture
def draw_clip(make_clip):
    return lambda text: build_picture(make_clip("mechanism", f"playback.seconds = 1\n{text}"), (854, 480))


def get_node(picture, node_id):
    return picture.graph.entries[node_id].node


def list_points(picture, node_id):
    shapes = picture.graph.evaluate_shapes(Instant(0))[picture.graph.entries[node_id].leaf_range]
    return np.vstack([shape.points for shape in shapes]) @ (1, 1j, 0)


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([[0, 0], [0, 0], [1, 0]], [1] * 5),
        ([[0, 1], [0, 0], [1, 0]], [0, 0, 0, 1, 1]),
    ],
)
def test_placement_changes_only_if_none_is_always_free(faults, expected):
    has_fault = np.array(faults, bool)
    indices = plan_placement_indices(2.0 * has_fault + [0, 0.1], has_fault, np.array([0, 2, 4]), 5)
    assert indices.tolist() == expected


def test_pull_starts_on_the_sprite_and_friction_has_an_arrow(draw_clip):
    picture = draw_clip("""find.W = "final.wagon.pull_work"
    [physics]
    wagon = { part = "block", mass = 12, on = "floor", friction = 0.1 }
    pull = { part = "force", on = "wagon", size = 30, direction = 30 }
    duration = 2
    """)
    points = list_points(picture, "bodies/wagon")
    tail = get_node(picture, "arrows/wagon.applied.pull").tails[0]
    assert np.abs(points - tail).min() < 0.03 and tail.real == approx(points.real.max(), abs=0.05)
    assert get_node(picture, "arrows/wagon.kinetic_friction.floor").vectors[-1].real < 0


def test_projectile_velocity_is_above_its_path(draw_clip):
    picture = draw_clip("""find.t = "final.time"
    [physics]
    stone = { part = "ball", on = "floor", speed = 15, direction = 40 }
    until = "landing"
    """)
    arrow = get_node(picture, "arrows/stone.velocity")
    offsets = (arrow.tails - picture.viewports[0].centers[:, 0]) / arrow.directions
    assert offsets[arrow.is_visible].imag.min() > 0.4
    assert "arrows/stone.acceleration" not in picture.graph.entries


def test_stuck_bodies_have_one_arrow_over_both(draw_clip):
    picture = draw_clip("""find.u = "final.van.speed"
    [physics]
    van = { part = "block", mass = 3000, on = "floor", speed = 6 }
    car = { part = "block", mass = 1000, on = "floor" }
    restitution = 0
    """)
    arrow = get_node(picture, "arrows/van.velocity")
    van, car = picture.viewports[0].centers[-1].real
    assert van + 0.3 < (arrow.tails + arrow.vectors / 2)[-1].real < car
    assert not get_node(picture, "arrows/car.velocity").is_visible[-1]


def test_each_cable_has_the_symbol_of_its_tension(draw_clip):
    picture = draw_clip("""find.a = "initial.light.acceleration"
    [physics]
    wheel = { part = "pulley", mass = 2, radius = 0.2 }
    light = { part = "block", mass = 1 }
    heavy = { part = "block", mass = 2 }
    cord = { part = "rope", ends = ["light", "heavy"], over = ["wheel"] }
    """)
    viewport = picture.viewports[0]
    wheel, light, heavy = (
        viewport.centers[0, viewport.frames.index(name)].real for name in ("wheel", "light", "heavy")
    )
    first, second = (
        get_node(picture, f"labels/cord.tension{suffix}").centers[0].real for suffix in ("", "#2")
    )
    assert (first - wheel) * (light - wheel) > 0 and (second - wheel) * (heavy - wheel) > 0
