"""Solids in perspective, and the drawing that only one system has."""

import numpy as np
import pytest

from mechanim.analysis.tracks import Instant
from mechanim.graphics.core.solids import FaceSet, make_caps, make_sides
from mechanim.picture import build_picture
from mechanim_physics.visuals.perspective import ELEVATED_PROJECTION


def collect_points(picture, node_id, frame):
    """Return the control points under `node_id` at `frame`, as x + iy."""
    shapes = picture.graph.entries[node_id].node.evaluate_shapes(Instant(frame))
    return np.vstack([shape.points for shape in shapes]) @ (1, 1j, 0)


def test_only_the_faces_toward_the_camera_are_drawn():
    prism = np.array([0, 1, 1 + 1j, 1j]), 0, 1
    cube = FaceSet.from_faces([*make_caps(*prism), *make_sides(*prism)], "#000000")
    path = cube.project_faces(np.append(0, ELEVATED_PROJECTION)) @ (1, 1j, 0)
    areas = (path[::4].conj() * path[3::4]).imag.reshape(-1, 4).sum(axis=1) / 2
    pitch = np.radians(24)
    assert sorted(areas) == pytest.approx([np.sin(pitch), np.cos(pitch)])  # the top and the front


def test_path_ahead_is_hidden_until_the_question_is_over(make_clip):
    picture = build_picture(
        make_clip("cannon", "playback.pauses = [{at = 0.5, text = 'Where?'}]"), (854, 480)
    )
    pause_frame = picture.timeline.pause_starts[0]
    assert not len(collect_points(picture, "system_trails", pause_frame))
    path = collect_points(picture, "system_trails", int(picture.timeline.is_answered.argmax()))
    viewport = picture.viewports[0]
    radius = viewport.appearances[0].shape.corner_radius * viewport.scale  # of the marker at the landing
    assert path.real.max() == pytest.approx(viewport.centers[-1, 0].real + radius, abs=0.02)


def test_apex_dimension_has_the_true_length(make_clip):
    picture = build_picture(
        make_clip("cannon", "physics = {speed = 20, angle = 30, height = 10}"), (854, 480)
    )
    node = next(entry.node for key, entry in picture.graph.entries.items() if key.endswith("labels.apex"))
    arrows = node.evaluate_shapes(Instant(len(picture.timeline.times) - 1))[-2:]
    length = np.ptp(np.vstack([shape.points for shape in arrows])[:, 1]) / picture.viewports[0].scale
    assert length == pytest.approx(10 + 10**2 / (2 * 9.81), rel=1e-3)


def test_launch_arrow_and_angle_start_at_the_muzzle(make_clip):
    picture = build_picture(make_clip("cannon", "physics = {speed = 20, angle = 30}"), (854, 480))
    anchors = {anchor.key: anchor for anchor in picture.viewports[0].visuals.annotation_anchors}
    assert anchors["speed"].start == anchors["angle"].vertex
    assert np.angle([anchors["speed"].start, anchors["speed"].end], deg=True) == pytest.approx(30)


@pytest.mark.parametrize(("key", "has_cannon"), [("angle", False), ("speed", True)])
def test_overlaid_shots_share_a_cannon_only_at_one_angle(make_clip, key, has_cannon):
    text = f"compare = [{{label = 'A', physics.{key} = 30}}, {{label = 'B', physics.{key} = 40}}]"
    picture = build_picture(make_clip("cannon", text), (854, 480))
    assert ("system_fixtures" in picture.graph.entries) == has_cannon


def test_car_points_along_its_velocity(make_clip):
    picture = build_picture(make_clip("turning", "show.free_body = []"), (854, 480))
    viewport = picture.viewports[0]
    velocities = viewport.frames.velocities[:, 0] @ (1, 1j, 0)
    headlamps = picture.graph.entries["faces/car"].node.children[5]
    for frame in (int(velocities.real.argmax()), int(velocities.real.argmin())):
        offsets = (
            headlamps.evaluate_shapes(Instant(frame))[0].points @ (1, 1j, 0) - viewport.centers[frame, 0]
        )
        assert (offsets / velocities[frame]).real.min() > 0
