"""The scenery of a mechanism: materials, mounts, and the sizes that fit bodies to it."""

import numpy as np
import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.graphics.world.decorations import compute_outlines


@pytest.fixture
def solve_scene(tmp_path):
    def solve(*parts):
        path = tmp_path / "clip.toml"
        path.write_text("\n".join(['system = "mechanism"', "[physics]", *parts]), encoding="utf-8")
        (variant,) = solve_variants(load_clip(path))
        return variant, compute_outlines(variant.visuals, variant.lab_display_trajectory)

    return solve


def select_outlines(outlines, stroke_style):
    return [outline for outline in outlines if outline.stroke_style == stroke_style]


@pytest.mark.parametrize(
    ("body", "floor", "expected"),
    [
        ("crate", "floor", ""),
        ("canoe", "floor", "water"),
        ("skater2", "floor", "ice"),
        ("red_car", "floor", "road"),
        ("car", "frozen_lake", "ice"),
        ("carton", "floor", ""),
    ],
)
def test_floor_material_follows_names(solve_scene, body, floor, expected):
    _, outlines = solve_scene(
        f'{floor} = {{ part = "floor" }}', f'{body} = {{ part = "block", on = "{floor}", speed = 1 }}'
    )
    assert [slab.material for slab in select_outlines(outlines, "slab")] == [expected]


def test_hinged_rod_hangs_from_a_ceiling_above_its_swing(solve_scene):
    variant, outlines = solve_scene('bar = { part = "rod", length = 1, hinge = 0, angle = -60 }')
    (mount,), (ceiling,) = (select_outlines(outlines, style) for style in ("mount", "slab"))
    assert mount.points[1] == pytest.approx(select_outlines(outlines, "pin")[0].points[0])
    assert ceiling.points[:, 1] == pytest.approx(mount.points[0, 1])
    assert mount.points[0, 1] > mount.points[1, 1] > variant.lab_trajectory.positions[:, 0, 1].max()


def test_string_leaves_the_axle_in_front_of_a_yo_yo(solve_scene):
    _, outlines = solve_scene(
        'toy = { part = "wheel", radius = 0.06 }',
        'cord = { part = "rope", ends = ["ceiling", "toy"], axle = 0.02 }',
    )
    (spool,), (cord,) = (select_outlines(outlines, style) for style in ("spool", "cord"))
    assert cord.is_foreground
    assert np.ptp(spool.points[0, :, 0]) == pytest.approx(0.04)


def test_cables_at_different_angles_share_one_ceiling(solve_scene):
    _, outlines = solve_scene(
        'lamp = { part = "block" }',
        'left = { part = "rope", ends = ["lamp", "ceiling"], direction = 165 }',
        'right = { part = "rope", ends = ["lamp", "ceiling"], direction = 50 }',
    )
    assert len(select_outlines(outlines, "slab")) == 1


def test_car_fits_its_loop(solve_scene):
    variant, _ = solve_scene(
        'rail = { part = "track", pieces = [{ drop = 3 }, { loop = 1 }, { length = 2 }] }',
        'car = { part = "block", on = "rail" }',
    )
    assert variant.appearances[0].shape.extent < 0.75


def test_hanging_bodies_pass_each_other_with_a_gap(solve_scene):
    variant, _ = solve_scene(
        'first = { part = "block", mass = 2 }',
        'second = { part = "block", mass = 2.2 }',
        'wheel = { part = "pulley" }',
        'cord = { part = "rope", ends = ["first", "second"], over = ["wheel"] }',
    )
    widths = [np.ptp(appearance.shape.vertices[:, 0]) for appearance in variant.appearances[:2]]
    assert np.ptp(variant.display_trajectory.positions[0, :2, 0]) > 1.3 * np.mean(widths)
