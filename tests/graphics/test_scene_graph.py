"""The scene graph: its ids, its evaluation between frames, and the agreement of its two back ends."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from helpers import ROOT, build_test_scene
from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.renderer import PictureRenderer
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.graphics.annotations.label_placement import LabelNode
from mechanim.graphics.scene_graph.nodes import GroupNode
from mechanim.picture import build_picture
from mechanim_physics import system_names

SIZE = (480, 270)
# Together, these have every kind of dynamic node.
OVERLAY_EXAMPLES = [
    "mechanism",
    "pendulum",
    "ladder",
    "falling_rod",
    "double_well",
    "ellipse",
    "oscillator",
    "crossroads",
    "cannon_vectors",
    "puck_stick_frame",
    "puck_stick_angular",
    "bouncing_balls_gas",
    "wall_rebound",
    "space_path",
]


def build_example(name, *settings, size=SIZE, **arguments):
    return build_picture(load_clip(find_example(name), settings), size, **arguments)


@pytest.mark.parametrize("name", [*system_names(), "compare_euler"])
def test_cairo_and_manim_back_ends_give_the_same_frames(name):
    scene = build_test_scene(load_clip(find_example(name)), *SIZE)
    for frame in (scene.picture.last_frame, 0, scene.picture.last_frame // 2):
        scene.camera.reset()  # so that both repaint every tile
        image = PictureRenderer(scene.picture).render_instant(Instant(frame))
        assert np.array_equal(image, scene.render_snapshot(frame))


@pytest.mark.parametrize("name", OVERLAY_EXAMPLES)
def test_sampling_off_the_frame_cache_reproduces_each_frame(name):
    picture = build_example(name)
    timeline = picture.timeline
    for frame in np.flatnonzero(~timeline.is_paused)[[0, 7, -9]].tolist():
        single_frame = replace(timeline, times=timeline.times[[frame]], pause_indices=np.array([-1]))
        sampled = picture.graph.evaluate_shapes(Instant(frame, 0.0, single_frame))
        for leaf, actual, expected in zip(
            picture.graph.leaves, sampled, picture.graph.evaluate_shapes(Instant(frame)), strict=True
        ):
            np.testing.assert_allclose(actual.points, expected.points, atol=1e-7, err_msg=leaf.id)


def test_time_between_frames_is_drawn_exactly(make_clip):
    text = 'physics = { speed = 20, angle = 60 }\nshow = { vectors = ["velocity"], readouts = ["height"] }'
    picture = build_picture(make_clip("cannon", text), SIZE, frame_rate=2)
    viewport, entries = picture.viewports[0], picture.graph.entries
    for time in (3.1416, 0.0123, 1.777):
        assert np.abs(picture.timeline.times - time).min() > 0.01
        height = 20 * np.sin(np.pi / 3) * time - 9.81 * time**2 / 2
        shapes = picture.evaluate_shapes(time)
        disc = shapes[entries["bodies/ball"].leaf_range][0].points
        assert disc.mean(axis=0) == approx(viewport.to_screen(np.array([10 * time, height, 0])))
        outline = shapes[entries["arrows/ball.velocity"].leaf_range][0].points[::4] @ (1, 1j, 0)
        direction = outline[3] - (outline[0] + outline[6]) / 2
        assert np.angle(direction) == approx(np.arctan2(20 * np.sin(np.pi / 3) - 9.81 * time, 10))
        readout = entries["panels/height.value"].node
        assert readout.get_text(Instant.from_time(picture.timeline, time)) == f"{height:.1f}"


def test_instant_uses_the_frame_on_its_side_of_an_impact_or_pause(make_clip):
    timeline = build_picture(make_clip("mechanism", "playback.pauses = [{ at = 0.2 }]"), SIZE, 4).timeline
    (impact_time,) = timeline.event_times
    before, after = (Instant.from_time(timeline, impact_time + shift) for shift in (-1e-6, 1e-6))
    assert timeline.times[before.frame] < impact_time <= timeline.times[after.frame] + 1e-5
    assert not timeline.is_paused[Instant.from_time(timeline, 0.2).frame]
    with pytest.raises(ValueError, match="time must be between 0 and"):
        Instant.from_time(timeline, -0.1)


def test_ids_are_stable_across_size_theme_frame_rate_and_values():
    def list_named_ids(picture):
        entries = picture.graph.entries.values()
        optional_ids = (".leader", "/not_to_scale")
        return {entry.id for entry in entries if "#" not in entry.id and not entry.id.endswith(optional_ids)}

    # With a list of givens, a label may move there in one picture and not in the other.
    picture = build_example("mechanism", "show.givens=false")
    other = build_example(
        "mechanism",
        "show.givens=false",
        "style.theme=light",
        "physics.ramp.angle=28",
        size=(1280, 720),
        frame_rate=30,
    )
    assert list_named_ids(picture) == list_named_ids(other)
    assert {"bodies/crate", "connectors/cord", "labels/crate", "panels/free_body.crate"} <= list_named_ids(
        picture
    )
    assert isinstance(picture.graph.entries["labels/crate"].node, LabelNode)
    assert len(picture.graph.leaves) == sum(
        not isinstance(entry.node, GroupNode) for entry in picture.graph.entries.values()
    )


def test_still_is_laid_out_and_drawn_without_importing_manim(run_process):
    script = """
import sys
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.picture import build_picture
image = render_frame(build_picture(load_clip(__import__("pathlib").Path(sys.argv[1])), (320, 180)), -1)
print(len(image.getcolors(99999)) > 20, "manim" in sys.modules)
"""
    assert (
        run_process("python", "-c", script, ROOT / "config/projectiles/cannon.toml").stdout == "True False\n"
    )
