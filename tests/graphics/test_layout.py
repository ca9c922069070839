"""The layout of whole pictures: scale, text size, contrast and overlaps."""

import itertools

import numpy as np
import pytest
from manim import ManimColor
from pytest import approx

from helpers import (
    MAX_PIXEL_DIFFERENCE,
    build_test_scene,
    find_visible_nodes,
    read_visible_text,
    sample_log_uniform,
    seek_frame,
)
from mechanim.clip.style.themes import THEMES
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import GroupNode, PathNode
from mechanim.graphics.world.bodies import BodyNode
from mechanim.graphics.world.grid import GridLines
from mechanim.picture import build_picture
from mechanim.text.colors import compute_contrast_ratio
from mechanim_physics import InputError, system_names
from picture_checks import assert_no_overlaps

PIXEL_SIZES = [(854, 480), (640, 480), (480, 854), (480, 480)]


@pytest.mark.parametrize("seed", range(12))
def test_viewport_fits_any_length_scale(make_clip, seed):
    rng = np.random.default_rng(seed)
    size = sample_log_uniform(rng, 1e-3, 1e4)
    if seed % 2:
        heights = rng.choice([0, 0.3, 1]) * size + 1e-6, rng.choice([0, 0, 0.2]) * size
        keys = {
            "speed": (10 * size) ** 0.5,
            "angle": rng.uniform(5, 175),
            "height": heights[0],
            "landing_height": heights[1],
        }
    else:
        keys = {
            "stick.length": size,
            "stick.tilt": rng.uniform(-60, 60),
            "puck.mass": sample_log_uniform(rng, 0.01, 100),
        }
    settings = [f"physics.{key}={value}" for key, value in keys.items()]
    picture = build_picture(make_clip(["puck_stick", "cannon"][seed % 2], settings=settings), PIXEL_SIZES[0])
    assert_no_overlaps(picture)
    viewport = picture.viewports[0]
    motion_bounds = Rect.from_points(viewport.to_screen(viewport.frames.positions))
    assert max(motion_bounds.width / viewport.rect.width, motion_bounds.height / viewport.rect.height) > 0.2


def test_capitals_are_at_least_a_thirtieth_of_the_frame_height(make_clip):
    scene = build_test_scene(
        make_clip("puck_stick", 'title = "H"\nlabels = {puck = "H", scale = "H"}'), 854, 480
    )
    heights = [node.bounds.height for node in find_visible_nodes(scene, TextNode) if node.text == "H"]
    assert len(heights) == 3 and min(heights) >= scene.camera.frame_height / 30


def test_bodies_are_to_scale_and_touch_at_the_impact(make_clip):
    text = "physics = {duration = 4, puck.distance = 4, puck.radius = 0.3}\nplayback.seconds = 4"
    scene = build_test_scene(make_clip("puck_stick", text), 854, 480)
    seek_frame(scene, 30)
    stick, puck = find_visible_nodes(scene, BodyNode)
    marker = next(node for node in find_visible_nodes(scene, GroupNode) if node.name == "center_of_mass")
    assert (puck.bounds.width, puck.bounds.height) == approx([scene.length(0.6)] * 2)
    assert (stick.bounds.width, stick.bounds.height) == approx([scene.length(0.2), scene.length(6.2)])
    assert puck.bounds.right == approx(stick.bounds.left)
    assert puck.center == approx(scene.point(-0.4, -2)) == scene.position("puck")
    assert marker.center == approx(scene.point(-0.4 / 3, -2 / 3))


def test_small_body_is_enlarged_about_its_true_center(make_clip):
    scene = build_test_scene(make_clip("cannon", "physics = {speed = 500, ball.diameter = 0.01}"), 854, 480)
    (ball,) = find_visible_nodes(scene, BodyNode)
    assert ball.bounds.width > 8 / 14 and ball.center == approx(scene.point(0, 0))


def test_scale_bar_equals_one_round_grid_step(make_clip):
    scene = build_test_scene(make_clip("cannon", "show.grid = true"), 854, 480)
    assert "2 m" in read_visible_text(scene) or "5 m" in read_visible_text(scene)
    step = 2 if "2 m" in read_visible_text(scene) else 5
    lines = find_visible_nodes(scene, GridLines)[0].points.reshape(-1, 4, 3)
    vertical_xs = np.unique(lines[np.ptp(lines[..., 0], axis=1) == 0, 0, 0])
    assert np.diff(vertical_xs) == approx(scene.length(step))
    assert any(
        path.bounds.width == approx(scene.length(step)) for path in find_visible_nodes(scene, PathNode)
    )


def test_default_labels_are_visible(make_clip):
    puck_stick = build_test_scene(
        make_clip("puck_stick", 'physics.puck.mass = "170 g"\nlabels.scale = ""'), 854, 480
    )
    assert read_visible_text(puck_stick)[:3] == [
        "$m$ = 170 g",
        r"$m_{\text{stick}}$ = 2 kg",
        "Center of mass",
    ]
    assert "Restitution 0.5" in read_visible_text(puck_stick)
    cannon = build_test_scene(make_clip("cannon"), 854, 480)
    initial_texts = [node.text for node in find_visible_nodes(cannon, TextNode)]
    assert [text for text in initial_texts if "Range" in text or "Apex" in text] == ["Range"]
    assert {"Apex 10.2 m", "Range 40.8 m", "No air"} <= set(read_visible_text(cannon))


@pytest.mark.parametrize(
    ("seconds", "expected"), [(2, "Real time"), (5, "2.5× slow motion"), (0.5, "4× fast forward")]
)
def test_playback_speed_is_stated(make_clip, seconds, expected):
    scene = build_test_scene(
        make_clip("puck_stick", f"physics.duration = 2\nplayback.seconds = {seconds}"), 854, 480
    )
    assert expected in read_visible_text(scene)


def test_frame_depends_only_on_its_index(make_clip):
    fresh, used = (build_test_scene(make_clip("cannon"), 320, 180) for _ in range(2))
    for frame in (-1, 3, 60):
        used.render_snapshot(frame)
    expected = fresh.render_snapshot(20)
    differences = np.abs(np.array(used.render_snapshot(20), int) - np.array(expected)).max(axis=-1)
    # A partial repaint uses a clip region, under which Cairo's antialiasing may differ slightly.
    assert differences.max() <= MAX_PIXEL_DIFFERENCE and np.count_nonzero(differences) < 30
    used.camera.reset()  # so that every tile is repainted
    assert used.render_snapshot(20) == expected != fresh.render_snapshot(21)


def test_image_at_a_screen_time_is_independent_of_the_frame_rate(make_clip):
    slow, fast = (
        build_test_scene(make_clip("puck_stick", "playback.seconds = 4"), 320, 180, frame_rate)
        for frame_rate in (15, 60)
    )
    assert slow.render_snapshot(37) == fast.render_snapshot(148)
    assert slow.picture.timeline.times[-1] == fast.picture.timeline.times[-1] == slow.trajectory.duration


@pytest.mark.parametrize(
    ("text", "frame_rate", "message"),
    [
        ("physics.angle = 0", 15, "nothing moves"),
        (
            f'labels.note = "{"word " * 59}"\ntitle = "{"word " * 58}"',
            15,
            "labels.note: the words do not fit",
        ),
        (f'title = "{"w" * 100}"', 15, "title: the words do not fit"),
        ("playback = {seconds = 600, hold = 600}", 60, "limit is 40,000"),
    ],
    ids=["still", "crowded", "wide", "long"],
)
def test_undrawable_clip_raises(make_clip, text, frame_rate, message):
    with pytest.raises(InputError) as error:
        build_test_scene(make_clip("cannon", text), 854, 480, frame_rate)
    assert message in str(error.value)


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_text_has_enough_contrast(theme):
    assert compute_contrast_ratio("#000000", "#FFFFFF") == approx(21) and compute_contrast_ratio(
        "#777777", "#FFFFFF"
    ) == approx(4.48, abs=0.01)
    for color in (theme.text, theme.quiet_text, *theme.body_colors, *theme.quantity_colors.values()):
        assert compute_contrast_ratio(color, theme.background) >= 4.5


# Approximate protanopia, deuteranopia and tritanopia, on linear RGB.
COLOR_BLINDNESS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


@pytest.mark.parametrize("deficiency_matrix", COLOR_BLINDNESS)
@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_first_three_body_colors_are_distinct_under_color_blindness(theme, deficiency_matrix):
    perceived = [
        np.clip(np.dot(deficiency_matrix, ManimColor(color).to_rgb() ** 2.2), 0, 1) ** (1 / 2.2)
        for color in theme.body_colors[:3]
    ]
    assert (
        min(np.linalg.norm(first - second) for first, second in itertools.combinations(perceived, 2)) > 0.15
    )


COMMON_OVERLAYS = """
title = "A title of ordinary length"
show = {center_of_mass = true, trails = true, vectors = ["velocity"], readouts = ["time"], bars = ["energy"]}
"""


@pytest.mark.parametrize("pixel_size", PIXEL_SIZES[:2], ids=str)
@pytest.mark.parametrize("system", system_names())
@pytest.mark.slow
def test_common_overlays_do_not_overlap_in_any_system(make_clip, system, pixel_size):
    assert_no_overlaps(build_picture(make_clip(system, COMMON_OVERLAYS), pixel_size))


@pytest.mark.parametrize("pixel_size", PIXEL_SIZES, ids=str)
def test_long_labels_wrap_without_overlaps(make_clip, pixel_size):
    text = f'title = "{"Where does the momentum go? " * 2}"\n'
    text += 'labels.puck = "A hockey puck of {puck.mass}, on smooth ice"'
    assert_no_overlaps(build_picture(make_clip("puck_stick", text), pixel_size))
