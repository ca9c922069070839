"""Incremental drawing and encoding produce the same frames as stock Manim."""

from functools import reduce

import manim
import numpy as np
import pytest

from helpers import MAX_PIXEL_DIFFERENCE, apply_manim_config, build_test_scene, decode_frames, get_scene_class
from mechanim.backends.cairo.paths import find_changed_points
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.render import render_clip
from mechanim_physics import system_names

SHORT_PLAYBACK_SETTINGS = ["playback.seconds=1.5", "playback.hold=0"]


def render_frames(scene_class, clip, size=(480, 270), **options):
    frames = []
    with apply_manim_config(
        {"pixel_width": size[0], "pixel_height": size[1], "frame_rate": 15, "format": "none"}
    ):
        scene = scene_class(clip=clip, **options)
        scene.renderer.add_frame = lambda *_, **__: frames.append(scene.renderer.get_frame())
        scene.render()
    return np.array(frames, dtype=np.int16)


def assert_same_as_stock(scene_class, clip, size=(480, 270)):
    actual, stock = (
        render_frames(scene_class, clip, size),
        render_frames(scene_class, clip, size, camera_class=manim.Camera),
    )
    assert len(actual) > 20 and np.abs(actual[0] - actual[-1]).max() > 100
    differences = reduce(np.maximum, np.unstack(np.abs(actual - stock), axis=-1))  # faster than max(axis=-1)
    assert differences.max() <= MAX_PIXEL_DIFFERENCE and (differences > 2).mean(axis=(1, 2)).max() < 0.003


@pytest.mark.parametrize("name", [*system_names(), "cannon_vectors", "compare_euler", "puck_stick_frame"])
def test_every_system_matches_the_stock_camera(name):
    clip = load_clip(find_example(name), SHORT_PLAYBACK_SETTINGS)
    assert_same_as_stock(get_scene_class(clip.system.name), clip)


@pytest.mark.parametrize("tail", [0, 0.6])
def test_long_trails_that_cross_themselves_match_the_stock_camera(tail):
    clip = load_clip(
        find_example("bouncing_balls"), [*SHORT_PLAYBACK_SETTINGS, "physics.duration=30", f"show.tail={tail}"]
    )
    assert_same_as_stock(get_scene_class("bouncing_balls"), clip)


@pytest.mark.parametrize("seed", range(20))
def test_changed_points_include_every_differing_curve(seed):
    rng = np.random.default_rng(seed)
    curves = rng.random((30, 12))
    old_curves, new_curves = (curves[rng.integers(4) : rng.integers(20, 30)].copy() for _ in range(2))
    new_curves[rng.integers(len(new_curves))] += seed % 2
    parts = find_changed_points(old_curves.reshape(-1, 3), new_curves.reshape(-1, 3))
    old, new = ({tuple(point) for point in state.reshape(-1, 3)} for state in (old_curves, new_curves))
    assert old ^ new <= {tuple(point) for part in parts for point in part}


@pytest.mark.parametrize("system", system_names())
def test_added_mobjects_and_animations_match_the_stock_camera(make_clip, system):
    class AnimatedScene(get_scene_class(system)):
        def construct(self):
            star, text = manim.Star(stroke_width=12), manim.Text("Hi", gradient=(manim.RED, manim.BLUE))
            square = manim.Square(3, fill_opacity=0.5, z_index=-1)
            dot = manim.Dot().add_updater(lambda dot, dt: dot.shift(dt * manim.RIGHT))
            self.add(square, dot, manim.TracedPath(dot.get_center, dissipating_time=0.3))
            self.play_motion(manim.Rotate(star), manim.Write(text), square.animate.set_color(manim.GREEN))
            image = manim.ImageMobject(np.uint8([[0, 255], [255, 0]])).set(height=2)
            self.play(manim.FadeIn(image), manim.Transform(star, manim.Circle()), run_time=0.3)
            self.remove(image, text).bring_to_back(star)
            self.play(*map(manim.FadeOut, self.figure.submobjects[1:4]), run_time=0.3)

    settings = ["physics.pieces=40"] if system == "bullets" else []
    assert_same_as_stock(
        AnimatedScene, make_clip(system, settings=SHORT_PLAYBACK_SETTINGS + settings), (300, 410)
    )


def compute_edge_psnr(video, originals):
    """Return the PSNR in dB over edge pixels. In flat areas, every encoder has the same rounding error."""
    squared_errors = []
    for frame, original in zip(decode_frames(video), originals, strict=True):
        green = original[..., 1]
        is_edge = (green != np.roll(green, 2, axis=0)) | (green != np.roll(green, -2, axis=1))
        squared_errors.append(np.mean((frame[is_edge] - original[is_edge, :3]) ** 2))
    error = np.mean(squared_errors)
    return 10 * np.log10(255**2 / error)


@pytest.mark.parametrize(("system", "size"), [("cannon", (1920, 1080)), ("bullets", (854, 480))])
@pytest.mark.slow
def test_encoding_quality_and_size_match_stock_manim(make_clip, tmp_path, system, size):
    clip = make_clip(system, settings=["playback.seconds=2", "playback.hold=0"])
    scene = build_test_scene(clip, *size)
    originals = [np.asarray(scene.render_snapshot(frame)) for frame in range(scene.picture.last_frame + 1)]
    options = {"pixel_width": size[0], "pixel_height": size[1], "frame_rate": 15, "progress_bar": "none"}
    render_clip(clip, options, actual := tmp_path / "ours.mp4")

    class StockScene(manim.Scene):
        def construct(self):
            frames = iter(originals)
            self.renderer.render = lambda *_: self.renderer.add_frame(next(frames))
            self.wait((len(originals) - 0.5) / 15, frozen_frame=False)

    with apply_manim_config(options | {"disable_caching": True}):
        (stock_scene := StockScene()).render()
        stock = stock_scene.renderer.file_writer.final_file_path
    assert compute_edge_psnr(actual, originals) > compute_edge_psnr(stock, originals) - 1
    assert actual.stat().st_size <= 2 * stock.stat().st_size


def test_moved_camera_leaves_no_stale_tiles(make_clip):
    scene = build_test_scene(make_clip("cannon"), 480, 270)
    scene.render_snapshot(0)
    scene.camera.frame_center = np.array([3.0, 0, 0])
    *_, image = map(scene.render_snapshot, range(0, 40, 4))
    scene.camera.reset()
    scene.camera.capture_mobjects(scene.mobjects)
    assert np.array_equal(image, scene.camera.pixel_array)
