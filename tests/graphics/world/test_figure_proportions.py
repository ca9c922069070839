"""Drums, ropes, people and ghosts are legible, and a look changes no answer."""

import numpy as np
import pytest

from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.layout.ghost_visibility import hide_covered_ghosts
from mechanim.graphics.scene_graph.geometry import make_circle, make_polyline
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.graphics.world.bodies import MIN_BODY_SIZE
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.graphics.world.ghosts import GhostNode
from mechanim.picture import build_picture


@pytest.fixture
def load_parts(tmp_path):
    def load_lines(*lines):
        path = tmp_path / "clip.toml"
        path.write_text("\n".join(['system = "mechanism"', "[physics]", *lines]), encoding="utf-8")
        return load_clip(path)

    return load_lines


def list_outlines(clip, stroke_style):
    (variant,) = solve_variants(clip)
    outlines = compute_outlines(variant.visuals, variant.lab_display_trajectory)
    return [outline for outline in outlines if outline.stroke_style == stroke_style]


def list_points(picture, prefix, time):
    shapes = picture.evaluate_shapes(time)
    return [shape.points for shape in shapes[picture.graph.entries[prefix].leaf_range] if len(shape.points)]


@pytest.mark.parametrize("look", ["block", "refrigerator", "skateboard"])
def test_look_does_not_raise_a_top_surface_into_a_falling_body(load_parts, look):
    look_key = "" if look == "block" else f', look = "{look}"'
    (variant,) = solve_variants(
        load_parts(
            f'base = {{ part = "block", mass = 3, on = "floor", speed = 2, width = 3, at = 0{look_key} }}',
            'load = { part = "block", mass = 1, position = [1, 0.9], friction = 0.6 }',
            "restitution = 0",
            "duration = 2",
        )
    )
    assert variant.lab_trajectory.velocities[-1, :, 0] == pytest.approx([1.5, 1.5])


def test_small_drum_is_enlarged_with_a_tangent_rope(load_parts):
    clip = load_parts(
        'drum = { part = "wheel", mass = 10, radius = 0.1, hinge = "center" }',
        'bucket = { part = "block", mass = 5 }',
        'rope = { part = "rope", ends = ["drum", "bucket"] }',
    )
    (viewport,) = build_picture(clip, (854, 480)).viewports
    radius = viewport.appearances[0].shape.corner_radius
    (rope,) = (
        line for line in compute_outlines(viewport.visuals, viewport.frames) if line.stroke_style == "cord"
    )
    assert 2 * radius * viewport.scale > MIN_BODY_SIZE
    assert np.abs(rope.points[..., 0] - viewport.frames.positions[0, 0, 0]) == pytest.approx(radius)


def test_hand_is_above_a_load_that_starts_in_motion(load_parts):
    clip = load_parts(
        'piano = { part = "block", mass = 200, speed = 1, direction = "up" }',
        'line = { part = "rope", ends = ["piano", "hand"], direction = "up", pull = 1962 }',
        'until = "piano.distance = 12 m"',
    )
    (variant,) = solve_variants(clip)
    (hand,) = list_outlines(clip, "hand")
    clearance = hand.points[0, 0, 1] - variant.lab_display_trajectory.positions[0, 0, 1]
    assert clearance > variant.appearances[0].shape.extent


@pytest.mark.parametrize(
    ("names", "expected"), [(["jet"], "road"), (["boxcar"], "railway"), (["girl", "man"], "ice")]
)
def test_floor_material_suits_its_bodies(load_parts, names, expected):
    clip = load_parts(*(f'{name} = {{ part = "block", on = "floor", speed = 1 }}' for name in names))
    assert [slab.material for slab in list_outlines(clip, "slab")] == [expected]


def test_wall_and_ceiling_share_a_corner(load_parts):
    clip = load_parts(
        'lamp = { part = "block" }',
        'level = { part = "rope", ends = ["lamp", "wall"], direction = 0 }',
        'slanted = { part = "rope", ends = ["lamp", "ceiling"], direction = 130 }',
    )
    first, second = (slab.points @ (1, 1j) for slab in list_outlines(clip, "slab"))
    assert np.abs(first[:, None] - second).min() == pytest.approx(0)


def test_whole_orbit_is_drawn_at_the_start(load_parts):
    clip = load_parts(
        'earth = { part = "planet", preset = "earth", fixed = true }',
        'satellite = { part = "block", orbits = "earth", altitude = "5000 km" }',
    )
    picture = build_picture(clip, (854, 480))
    (points,) = list_points(picture, "orbit_paths", 0)
    arms = points[::4] @ (1, 1j, 0) - picture.viewports[0].centers[0, 0]
    assert np.ptp(np.unwrap(np.angle(arms))) > 6
    assert np.abs(arms) == pytest.approx(abs(arms[0]), rel=1e-3)


def test_ghost_under_a_dimension_is_hidden(load_parts):
    lines = 'stone = { part = "ball", height = 20 }', 'until = "landing"'
    picture = build_picture(load_parts(*lines), (854, 480))
    (viewport,) = picture.viewports
    is_visible = np.ones(picture.last_frame + 1, bool)
    ghosts = [
        GhostNode([make_fill(make_circle(0.2), "#FFFFFF")], is_visible, [(center, 0.2 + 0.2j)])
        for center in viewport.centers[[0, -1], 0]
    ]
    x, y = viewport.centers[0, 0].real, viewport.centers[0, 0].imag
    mark = make_stroke(make_polyline([(x - 1, y), (x + 1, y)]), "#FFFFFF", 2)
    covered, free = hide_covered_ghosts(ghosts, [mark], viewport, np.array([0, picture.last_frame]))
    assert [len(node.evaluate_shapes(Instant(1))[0].points) > 0 for node in (covered, free)] == [False, True]


@pytest.mark.parametrize(
    "support", ['fixed_to = "plank", at = 1', 'fixed_to = "plank", at = 2.5, look = "crate"']
)
def test_ceiling_is_above_the_load_of_a_suspended_plank(load_parts, support):
    (variant,) = solve_variants(
        load_parts(
            'plank = { part = "rod", mass = 20, length = 4 }',
            'left = { part = "rope", ends = ["plank", "ceiling"], at = 0 }',
            'right = { part = "rope", ends = ["plank", "ceiling"], at = 4 }',
            f'painter = {{ part = "block", mass = 60, {support} }}',
        )
    )
    display = variant.lab_display_trajectory
    index = display.index("painter")
    load_top = display.positions[0, index, 1] + variant.visuals.bodies[index].shape.vertices[:, 1].max()
    ropes = [line for line in compute_outlines(variant.visuals, display) if line.stroke_style == "cord"]
    assert min(rope.points[..., 1].max() for rope in ropes) > load_top


@pytest.mark.parametrize(("mass", "hand_count"), [(5, 1), (800, 0)])
def test_hand_is_drawn_only_for_a_human_pull(load_parts, mass, hand_count):
    clip = load_parts(
        f'load = {{ part = "block", mass = {mass} }}',
        f'cable = {{ part = "rope", ends = ["load", "hand"], direction = "up", pull = {11 * mass} }}',
    )
    assert len(list_outlines(clip, "hand")) == hand_count


def test_velocity_triangle_closes_and_is_beside_the_path(load_parts):
    clip = load_parts(
        "seen_from_above = true",
        'wind = { part = "current", speed = 15, direction = 180 }',
        'plane = { part = "block", speed = 60, direction = 90, relative_to = "wind" }',
    )
    picture = build_picture(clip, (854, 480))
    relative, flow, total = (leaf.node for leaf in picture.graph.leaves if isinstance(leaf.node, Arrow))
    assert total.vectors / relative.vectors == pytest.approx((-15 + 60j) / 60j)
    assert flow.tails == pytest.approx(relative.heads) and flow.directions == pytest.approx(-1)
    assert total.tails.real.max() < picture.viewports[0].centers.real.min()


def test_moon_is_drawn_smaller_than_its_planet(load_parts):
    clip = load_parts(
        'mars = { part = "planet", preset = "mars", fixed = true }',
        'moon = { part = "ball", orbits = "mars", separation = "200000 km" }',
    )
    planet, moon = build_picture(clip, (854, 480)).viewports[0].appearances
    assert moon.shape.corner_radius < 0.7 * planet.shape.corner_radius


def test_projectile_path_is_dashed_up_to_the_landing(load_parts):
    lines = 'stone = { part = "ball", on = "floor", speed = 20, direction = 50 }', 'until = "landing"'
    picture = build_picture(load_parts(*lines, "[show]", "trails = true"), (854, 480))
    (points,) = list_points(picture, "system_trails", 0)
    assert points[:, 0].max() == pytest.approx(picture.viewports[0].centers[-1, 0].real, abs=0.25)


def test_floor_after_a_loop_is_shorter_than_the_track(load_parts):
    (variant,) = solve_variants(
        load_parts(
            'rail = { part = "track", pieces = [{ drop = 6 }, { loop = 2 }] }',
            'cart = { part = "block", on = "rail" }',
        )
    )
    heights, distances = variant.lab_trajectory.positions[:, 0, 1], variant.lab_trajectory.positions[:, 0, 0]
    exit_distance = distances[heights > heights[-1] + 1e-6][-1]
    assert 0 < distances[-1] - exit_distance < exit_distance - distances[0]


def test_extension_line_does_not_hide_the_initial_ghost(load_parts):
    lines = 'runner = { part = "block", on = "floor", acceleration = 2 }', "duration = 6"
    picture = build_picture(load_parts(*lines, "[find]", 'd = "final.runner.distance"'), (854, 480))
    points = np.vstack(list_points(picture, "strobes", 6))
    assert points[:, 0].min() < picture.viewports[0].centers[0, 0].real
