"""Arrows, readouts, tables, insets and particle groups."""

import numpy as np
import pytest
from manim import FadeIn, ManimColor
from pytest import approx

from helpers import build_test_scene, find_visible_nodes, list_bounding_boxes, read_visible_text, seek_frame
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.core.readouts import NumberNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.world.highlights.overlaps import OverlapNode
from mechanim.graphics.world.particles import ParticleNode
from mechanim.text.numbers import NumberStyle
from mechanim_physics import InputError, system_names

INELASTIC = "physics = {rebound_stiffness = 1.25e7, a.mass = 0.036}"


def test_forces_are_equal_and_opposite_and_show_only_in_contact(make_clip):
    scene = build_test_scene(make_clip("spring_collision", INELASTIC), 854, 480)
    assert not find_visible_nodes(scene, Arrow | OverlapNode)
    seek_frame(scene, scene.picture.timeline.find_first_frame(scene.trajectory.first("deepest").time) - 1)
    arrows, (lens,) = (
        Rect.from_rects(list_bounding_boxes(scene, Arrow)),
        find_visible_nodes(scene, OverlapNode),
    )
    (a, _, _), (b, _, _) = scene.position("a"), scene.position("b")
    assert a - arrows.left == approx(arrows.right - b) and arrows.right - b > 1
    assert lens.bounds.width == approx(scene.length(0.0115) - (b - a))
    seek_frame(scene, -1)
    assert not find_visible_nodes(scene, Arrow | OverlapNode)


def test_before_after_table_shows_final_values_after_the_impact(make_clip):
    scene = build_test_scene(make_clip("spring_collision", INELASTIC), 854, 480)
    before, after = read_visible_text(scene, 0), read_visible_text(scene, -1)
    assert (before.count("2.40 kg·m/s"), after.count("2.40 kg·m/s")) == (1, 2)
    assert "240 J" in before and "105 J" not in before and "105 J" in after


def test_playback_speed_label_changes_during_contact(make_clip):
    scene = build_test_scene(make_clip("spring_collision"), 854, 480)
    contact = scene.picture.timeline.find_first_frame(scene.trajectory.first("deepest").time)
    speed_labels = [
        [text for text in read_visible_text(scene, frame) if "slow" in text] for frame in (0, contact, -1)
    ]
    assert speed_labels == [[f"{thousands}\u202f000× slow motion"] for thousands in (20, 100, 20)]


def test_readout_keeps_its_decimal_count(make_clip):
    scene = build_test_scene(
        make_clip("puck_stick", "show.readouts = ['time', 'momentum']\nphysics.duration = 4"), 854, 480
    )
    texts = []
    for frame in (0, 15, -1):
        seek_frame(scene, frame)
        texts.append(
            [
                node.text
                for node in sorted(
                    find_visible_nodes(scene, NumberNode), key=lambda number: number.text == "2.00"
                )
            ]
        )
    assert texts == [["0.00", "2.00"], ["1.00", "2.00"], ["4.00", "2.00"]]
    assert NumberStyle().create_fixed_format(5, "J").format_digits(-1e-9) == "0.00"


@pytest.mark.parametrize("system", system_names())
def test_arrows_and_numbers_work_for_every_system(make_clip, system):
    scene = build_test_scene(
        make_clip(system, "show = {vectors = ['velocity'], readouts = ['time']}"), 854, 480
    )
    seek_frame(scene, 1)
    assert find_visible_nodes(scene, Arrow) and find_visible_nodes(scene, NumberNode)


def test_local_placeholder_shadows_a_key_of_the_same_name(make_clip):
    scene = build_test_scene(
        make_clip("bouncing_balls", "physics = {method = 'euler', step = '20 ms'}"), 854, 480
    )
    assert {"Euler's method, steps of 20 ms", "0.5 m", "a, 1 kg", "b, 3 kg"} <= set(read_visible_text(scene))


def test_body_name_is_literal_and_particles_share_one_mobject(make_clip):
    text = "physics = {balls = [{name = '$x$ {a}_b', mass = '170 g'}], random.count = 300}"
    scene = build_test_scene(make_clip("bouncing_balls", text), 854, 480)
    assert {"$x$ {a}_b, 170 g", "300 balls"} <= set(read_visible_text(scene))
    assert len(find_visible_nodes(scene, ParticleNode)) == 1 and len(scene.get_mobject_family_members()) < 100


@pytest.mark.parametrize("velocity", ["[5, 1.4]", "[-5, 0]", "[0.5, -4]"])
def test_inset_marks_each_time_step_at_any_wall(make_clip, velocity):
    scene = build_test_scene(make_clip("wall_rebound", f"physics.ball.velocity = {velocity}"), 854, 480)
    main, close_up = scene.picture.viewports
    assert close_up.scale > 3 * main.scale
    trajectory, pixels = scene.trajectory, np.array(scene.render_snapshot(-1))
    wall_points = close_up.to_screen(
        trajectory.at([event.time for event in trajectory.events[:8]]).positions[:, 0]
    )
    red = ManimColor(scene.theme.quantity_colors["force"]).to_int_rgb().tolist()
    assert [pixels[y, x, :3].tolist() for x, y in scene.camera.points_to_pixel_coords(None, wall_points)] == [
        red
    ] * 8


def test_inapplicable_vector_raises(make_clip):
    with pytest.raises(InputError, match="Choose from: velocity, momentum"):
        make_clip("bullets", "show.vectors = ['force']")
    with pytest.raises(InputError, match="zero throughout"):
        build_test_scene(make_clip("puck_stick", "show.vectors = ['force']"), 854, 480)


def test_particle_group_can_be_faded_like_any_mobject(make_clip):
    scene = build_test_scene(make_clip("bullets", "physics.pieces = 30"), 320, 180)
    before = scene.render_snapshot(0)
    scene.play(FadeIn(scene.figure.list_members()["particles"]), run_time=0.2)
    assert scene.render_snapshot(0) == before


def test_nearer_sphere_hides_the_farther(make_clip):
    scene = build_test_scene(
        make_clip("bullets", "physics.pieces = 1\nshow = {view = 'end', center_of_mass = false}"), 854, 480
    )
    x, y = scene.camera.points_to_pixel_coords(None, np.array([scene.position("right")]))[0]
    color = np.array(scene.render_snapshot(0))[y, x, :3]
    right = ManimColor(scene.theme.get_body_color(1)).to_rgb()
    assert color / color.max() == approx(right / right.max(), abs=0.03)
