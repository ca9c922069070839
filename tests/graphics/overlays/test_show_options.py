"""Graphs, bar charts, reference frames, pauses, comparisons and style."""

import re
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from helpers import (
    build_test_scene,
    find_visible_nodes,
    is_intersecting,
    read_node_texts,
    read_visible_text,
    seek_frame,
)
from mechanim.graphics.core.cards import CardNode
from mechanim.graphics.core.readouts import NumberNode
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.panels.bars import BarNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.world.trails import TrailNode
from mechanim_physics import InputError, system_names

AIR_VARIANTS = """
[[compare]]
label = "Vacuum: {range}"
[[compare]]
label = "In air"
physics.air.rate = 0.5
"""


@pytest.fixture
def build_scene(make_clip):
    return lambda system, text: build_test_scene(make_clip(system, text), 854, 480)


def read_numbers(scene, frame):
    return read_node_texts(scene, NumberNode, frame)


def measure_bar_lengths(scene, frame):
    seek_frame(scene, frame)
    return np.array([(bar.points[4] - bar.points[0]).sum() for bar in find_visible_nodes(scene, BarNode)])


def find_pause_frame(scene, index=0):
    return int(np.flatnonzero(scene.picture.timeline.pause_indices == index)[0])


@pytest.mark.parametrize("system", system_names())
@pytest.mark.parametrize(
    "show",
    [
        "graphs = ['speed']\nstrobes = true",
        "bars = ['momentum']\nframe = 'center_of_mass'",
        "bars = ['angular_momentum']\nabout = [0.001, 0.002]",
        "readouts = ['angular_momentum', 'energy']\nvectors = ['momentum']\ncomponents = true",
    ],
    ids=["graph", "frame", "about", "numbers"],
)
@pytest.mark.slow
def test_each_feature_works_for_every_system(build_scene, system, show):
    if system in ("cannon", "wall_rebound"):  # a lone body has no momentum in its own frame
        show = show.replace("['momentum']\nframe", "[]\nframe")
    if system in ("turning", "gyroscope", "space_path") and "bars" in show:
        with pytest.raises(InputError, match=r"show\.(frame|bars)"):
            build_scene(system, f"[show]\n{show}")
        return
    physics = "physics.pieces = 20\n" if system == "bullets" else ""
    scene = build_scene(
        system,
        f"{physics}playback.pauses = [{{at = 1e-5, text = 'Why?'}}]\n[show]\nbefore_after = []\n{show}",
    )
    assert scene.render_snapshot(0) != scene.render_snapshot(-1)
    assert "Why?" in read_visible_text(scene, find_pause_frame(scene))


def test_energy_bars_sum_to_a_constant_total(build_scene):
    scene = build_scene("puck_stick", "show.bars = ['energy']")
    before, after = measure_bar_lengths(scene, 0), measure_bar_lengths(scene, -1)
    assert before / before.sum() == approx([1, 0, 0])
    assert after / before.sum() == approx(np.array([113, 108, 117]) / 338)


def test_angular_momentum_is_about_the_pivot_or_the_center_of_mass_or_a_point(build_scene):
    for text, total in (("", "2.67"), ("physics.stick.pivot = 3", "10.0"), ("show.about = [0, 1]", "6.00")):
        scene = build_scene("puck_stick", f"show.bars = ['angular_momentum']\n{text}")
        assert read_numbers(scene, 0)[-1] == read_numbers(scene, -1)[-1] == total


def test_readouts_are_for_each_body_or_for_a_named_one(build_scene):
    assert sorted(read_numbers(build_scene("puck_stick", "show.readouts = ['speed']"), 0)) == ["0.00", "2.00"]
    scene = build_scene("puck_stick", "show.readouts = ['Stick.Momentum']\nlabels.stick_name = 'Stab'")
    assert read_numbers(scene, -1) == ["1.38"] and "Momentum, Stab" in read_visible_text(scene)


def test_graph_tracks_time_and_draws_a_jump_vertically(build_scene):
    scene = build_scene(
        "puck_stick", "show = {graphs = ['puck.speed'], trails = false}\nphysics.duration = 4"
    )
    seek_frame(scene, 15)
    quarter = find_visible_nodes(scene, TrailNode)[0].bounds.width
    seek_frame(scene, -1)
    curve = find_visible_nodes(scene, TrailNode)[0].points
    assert np.ptp(curve[:, 0]) == approx(4 * quarter)
    segments = curve[3::4] - curve[::4]
    assert all(min(abs(dx), abs(dy)) < 1e-9 for dx, dy, _ in segments) and np.ptp(curve[:, 1]) > 0.5
    assert {"0", "1", "2", "4", "Time (s)", "Speed, Puck (m/s)"} <= set(read_visible_text(scene))


def test_force_graph_shades_the_impulse(build_scene):
    scene = build_scene(
        "spring_collision", "show = {graphs = ['b.force'], before_after = [], trails = false}"
    )
    seek_frame(scene, -1)
    x, y, _ = find_visible_nodes(scene, TrailNode)[0].points[::4].T
    area, base = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2, np.ptp(x) / 2
    assert area / (base * np.ptp(y)) == approx(2 / np.pi, rel=0.03)  # half a sine wave


def test_graph_fills_its_card(build_scene):
    scene = build_scene("cannon", "physics.angle = 15\nshow = {graphs = ['height'], trails = false}")
    seek_frame(scene, -1)
    (card,) = find_visible_nodes(scene, CardNode)
    assert find_visible_nodes(scene, TrailNode)[0].bounds.width > 0.7 * card.rect.width


def test_readout_names_its_variant_without_the_result(build_scene):
    labels = read_visible_text(build_scene("cannon", f"show.readouts = ['speed']\n{AIR_VARIANTS}"))
    assert "Speed, Vacuum" in labels and not any("?" in label for label in labels)


@pytest.mark.parametrize(
    ("system", "physics", "row"),
    [
        ("cannon", "angle = 90", ["Momentum", "100 kg·m/s", "−100 kg·m/s"]),
        ("cannon", "angle = 30", ["|Momentum|", "100 kg·m/s", "100 kg·m/s"]),
        (
            "bouncing_balls",
            "box = false, balls = [{mass = 1, velocity = [3, 4]}, {mass = 3}]",
            ["Momentum, a", "5.00 kg·m/s", "−2.50 kg·m/s"],
        ),
    ],
)
def test_collinear_momentum_is_signed_and_a_magnitude_has_bars(build_scene, system, physics, row):
    entry = "momentum" if system == "cannon" else "a.momentum"
    labels = read_visible_text(
        build_scene(system, f"physics = {{{physics}}}\nshow.before_after = ['{entry}']")
    )
    cells = [label for label in labels if label not in ("Before", "After")]
    assert row == cells[cells.index(row[0]) :][:3]


def test_unbounded_space_has_only_explicit_gravity_with_a_label(build_scene):
    text = "[physics]\nbox = false\nballs = [{mass = 2, velocity = [3, 0]}, {mass = 1}]\n"
    assert not build_scene("bouncing_balls", text).trajectory.velocities[..., 1].any()
    assert "Gravity 1.6 m/s²" in read_visible_text(build_scene("bouncing_balls", text + "gravity = 1.6"))


def test_table_shows_three_digits_of_a_small_final_value(build_scene):
    balls = "[{mass = '10 g', velocity = 150}, {mass = '750 g'}]"
    text = (
        f"physics = {{box = false, restitution = 0, balls = {balls}}}\nshow.before_after = ['kinetic_energy']"
    )
    assert "1.48 J" in read_visible_text(build_scene("bouncing_balls", text))


@pytest.mark.parametrize(("mass", "speed"), [(2e30, 4e4), (1.67e-27, 3e6), (3e5, 700), (5e12, 0.02)])
def test_extreme_values_have_one_scale_factor_and_separated_ticks(build_scene, mass, speed):
    text = f"physics.puck = {{mass = {mass}, speed = {speed}}}\nphysics.stick.mass = {mass}\n"
    scene = build_scene("puck_stick", text + "show = {graphs = ['kinetic_energy'], readouts = ['energy']}")
    assert not re.search(r"×10\S+ [kMmµ][JNs]", " ".join(read_visible_text(scene)))
    glyph_boxes = (Rect.from_points(node.points) for node in find_visible_nodes(scene, TextNode))
    boxes = [box._replace(right=box.right + 0.1) for box in glyph_boxes]
    assert not any(is_intersecting(*pair) for pair in combinations(boxes, 2))
