"""The figures of problems on Newton's laws, friction and circular motion."""

import numpy as np
import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.clip import load_clip
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.dimensions import arrange_dimensions
from mechanim.picture import build_picture

RUNNER = 'seen_from_above = true\nrunner = { part = "block", mass = 70, circle = 30, speed = 7 }'
BUCKET = """bucket = { part = "block", mass = 3, speed = 8 }
rope = { part = "rope", ends = ["ceiling", "bucket"], length = 1 }"""


@pytest.fixture
def build_figure(write_file):
    def build(physics, find, system="mechanism"):
        text = f'system = "{system}"\n[physics]\n{physics}\n[find]\nanswer = "{find}"\n'
        return build_picture(load_clip(write_file(text)), (854, 480))

    return build


def get_node(picture, node_id):
    return picture.graph.entries[node_id].node


def test_runner_is_small_and_shows_asked_net_force(build_figure):
    picture = build_figure(RUNNER, "initial.runner.force")
    assert np.abs(picture.variants[0].appearances[0].shape.vertices).max() < 0.25 * 30
    arrow = get_node(picture, "arrows/runner.force")
    (radius,) = (anchor for anchor, _ in select_marks(picture.variants[0]) if anchor.key == "runner.circle")
    assert np.abs(np.angle(-arrow.directions / radius.end)).min() > 0.5


def test_bucket_handle_faces_center_of_vertical_circle(build_figure):
    picture = build_figure(BUCKET, "min.rope.tension")
    trajectory = picture.variants[0].display_trajectory
    tensions = trajectory.forces.vectors[:, trajectory.forces.kinds == "tension"][:, 0] @ (1, 1j, 0)
    assert 1j * np.exp(1j * trajectory.angles[:, 0]) == pytest.approx(np.sign(tensions), abs=1e-3)
    assert "arrows/bucket.velocity" in picture.graph.entries
    assert not picture.violations


def test_distance_from_foot_of_slope_is_above_slope(build_figure):
    physics = """slope = { part = "incline", angle = 25 }
block = { part = "block", mass = 2, on = "slope", speed = 5, direction = "uphill" }
until = "block.velocity_x = 0\""""
    (variant,) = build_figure(physics, "final.block.distance").variants
    anchors = {anchor.key: anchor for anchor, _ in arrange_dimensions(select_marks(variant), variant)}
    assert anchors["find.answer"].offset_direction.imag == pytest.approx(np.cos(np.radians(25)))


def test_labels_of_towed_blocks_are_in_one_row(build_figure):
    physics = """first = { part = "block", mass = 1, on = "floor" }
second = { part = "block", mass = 2, on = "floor" }
third = { part = "block", mass = 4, on = "floor" }
rear = { part = "rope", ends = ["first", "second"] }
front = { part = "rope", ends = ["second", "third"] }
pull = { part = "force", on = "third", size = 30 }"""
    picture = build_figure(physics, "initial.rear.tension")
    heights = [get_node(picture, f"labels/{name}").centers.imag for name in ("first", "second", "third")]
    assert np.ptp(heights) < 0.15


def test_playback_about_slope_ends_on_slope(build_figure):
    physics = """ramp = { part = "incline", angle = 25, length = 3 }
box = { part = "block", mass = 2, on = "ramp", friction = 0.15 }"""
    (variant,) = build_figure(physics, "initial.box.acceleration").variants
    angle = np.radians(25)
    expected = variant.lab_trajectory.gravity * (np.sin(angle) - 0.15 * np.cos(angle))
    assert np.linalg.norm(variant.lab_trajectory.accelerations[-1, 0]) == pytest.approx(expected)
    assert np.ptp(variant.visuals.bodies[0].shape.vertices[:, 0]) < 1  # a third of the slope


def test_pull_of_hand_has_arrow_along_rope(build_figure):
    physics = """crate = { part = "block", mass = 10, on = "floor" }
rope = { part = "rope", ends = ["crate", "hand"], direction = 25, pull = 60 }"""
    picture = build_figure(physics, "initial.crate.acceleration")
    (arrow,) = (
        entry.node
        for node_id, entry in picture.graph.entries.items()
        if isinstance(entry.node, Arrow) and "rope.pull" in node_id
    )
    assert np.degrees(np.angle(arrow.vectors)) == pytest.approx(25)
    label_path = get_node(picture, "labels/rope.direction").centers
    assert np.ptp((label_path - arrow.tails).real) < 0.1 * np.ptp(arrow.tails.real)


def test_friction_coefficient_is_inside_incline(build_figure):
    physics = """ramp = { part = "incline", angle = 22 }
box = { part = "block", mass = 12, on = "ramp", static_friction = 0.55 }"""
    picture = build_figure(physics, "initial.box.friction_force")
    (anchor,) = (anchor for anchor, _ in select_marks(picture.variants[0]) if "friction" in anchor.key)
    offset = get_node(picture, f"labels/{anchor.key}").centers[0]
    offset -= picture.viewports[0].complex_to_screen(anchor.position)
    assert 0 < (offset / anchor.offset_direction).real < 1.2


def test_conical_pendulum_diagram_leans_like_string(build_figure):
    picture = build_figure(
        'kind = "conical_pendulum"\nlength = 1\nangle = 30', "initial.bob.speed", "turning"
    )
    (variant,) = picture.variants
    times = variant.lab_trajectory.duration * np.array([0.1, 0.4, 0.6, 0.9])
    scene, diagram = (
        trajectory.at(times).forces.vectors[..., 0].sum(axis=1)
        for trajectory in (variant.display_trajectory, variant.diagram_trajectory)
    )
    assert np.sign(diagram).tolist() == np.sign(scene).tolist() == [1, -1, -1, 1]
    assert "radius" in [anchor.key for anchor, _ in select_marks(variant)]
