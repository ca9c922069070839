"""Symbols, guides and shapes that keep a figure from being misread."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.diagrams.guides.pendulums import iterate_pendulum_guides
from mechanim.analysis.diagrams.vectors import build_force_overlays, build_vector_overlays
from mechanim.analysis.states.collisions import find_collision
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.graphics.sprites.designs import compute_label_area
from mechanim.graphics.world.bodies import compute_edge_distances
from mechanim.graphics.world.ghosts import GhostNode
from mechanim.picture import build_picture


@pytest.fixture
def build_mechanism(write_file):
    def build(text):
        return build_picture(load_clip(write_file(f'system = "mechanism"\n[physics]\n{text}')), (854, 480), 4)

    return build


@pytest.mark.parametrize(("keys", "expected"), [("", "2v"), (", spin = 1, friction = 0.01", "rim")])
def test_top_of_a_wheel_is_labeled_2v_only_if_it_rolls(build_mechanism, keys, expected):
    picture = build_mechanism(
        f'wheel = {{ part = "wheel", radius = 0.4, on = "floor", speed = 1{keys} }}\nduration = 1'
    )
    center, top, *_ = build_vector_overlays(picture.variants[0], "rim_velocity")
    assert center.symbol.text == "$v$"
    assert expected in top.symbol.text.replace("$", "")


def test_walker_does_not_collide_with_the_raft(build_mechanism):
    picture = build_mechanism("""raft = { part = "block", mass = 90, on = "floor", width = 5 }
duration = 3
[physics.person]
part = "block"
mass = 60
on = "raft"
at = 1
relative_to = "raft"
stages = [{ speed = 1, duration = 2 }, { speed = 0, duration = 1 }]
""")
    assert find_collision(picture.variants[0]) is None


def test_pendulum_on_a_peg_has_a_level_line_between_its_turning_points(build_mechanism):
    picture = build_mechanism("""bob = { part = "ball" }
cord = { part = "rope", ends = ["ceiling", "bob"], length = 1, swing = -40 }
pin = { part = "peg", rope = "cord", at = 0.4 }
""")
    ((anchor, _),) = iterate_pendulum_guides(picture.variants[0], False)
    _, (start, end) = anchor.guide_paths
    height = 1 - np.cos(np.radians(40))
    assert end - start == approx(np.sin(np.radians(40)) + np.sqrt(0.6**2 - (0.6 - height) ** 2), abs=1e-3)


def test_free_curved_ramp_has_its_arrow_and_label_outside(build_mechanism):
    picture = build_mechanism("""ramp = { part = "track", mass = 3, pieces = [{ drop = 1 }, { length = 1 }] }
block = { part = "block", mass = 1, on = "ramp" }
""")
    appearance = picture.variants[0].appearances[0]
    assert compute_label_area(appearance, 1.0) == (0, 0)
    distances = compute_edge_distances(appearance.shape, np.array([-1 + 0j]), 1.0)
    assert distances == approx([-appearance.shape.vertices[:, 0].min()])


def test_box_has_one_unnumbered_normal_force(build_mechanism):
    picture = build_mechanism("""crate = { part = "block", size = [1, 1], on = "floor", friction = 0.5 }
push = { part = "force", on = "crate", size = 2, height = 0.9 }
""")
    symbols = {overlay.symbol.text for overlay in build_force_overlays(picture.variants[0], 0)}
    assert {"$N$", "$f_s$"} <= symbols


def test_each_lane_of_a_gentle_slope_has_a_solid_ramp(build_mechanism):
    picture = build_mechanism("""ramp = { part = "incline", angle = 12, length = 2 }
disk = { part = "wheel", radius = 0.1, on = "ramp", at = "top", lane = 1 }
hoop = { part = "wheel", hollow = true, radius = 0.1, on = "ramp", at = "top", lane = 2 }
duration = 1
""")
    lower, upper = sorted(
        (np.array(line.points) for line in picture.variants[0].visuals.decorations if is_solid(line)),
        key=lambda points: points.imag.min(),
    )
    assert upper.real == approx(lower.real)
    assert upper.imag.min() > lower.imag.max() + 0.2


def is_solid(decoration):
    return getattr(decoration, "stroke_style", "") == "solid"


def list_ghost_names(picture):
    nodes = (entry.node for entry in picture.graph.entries.values())
    return [node.name for node in nodes if isinstance(node, GhostNode) and node.is_visible.any()]


def test_bob_has_no_ghost_beside_a_bob_at_rest():
    assert list_ghost_names(build_picture(load_clip(find_example("cradle")), (854, 480), 4)) == ["a"]


def test_rod_has_no_ghost_apart_from_the_rod_to_which_it_is_pinned(build_mechanism):
    picture = build_mechanism("""inner = { part = "rod", mass = 2, length = 0.8, hinge = 0, angle = 0 }
outer = { part = "rod", mass = 1, length = 0.6, angle = 0 }
elbow = { part = "joint", ends = ["inner", "outer"], at = [0.8, 0] }
duration = 0.3
""")
    assert list_ghost_names(picture) == []
