"""The subject of a figure is large enough to read, and its stated heights are marked."""

import numpy as np
import pytest

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.picture import build_picture
from mechanim_physics.visuals.enlargement import measure_body_size

SPOOL = """
find.a = "initial.spool.acceleration"
[physics]
spool = { part = "wheel", mass = 4, radius = 0.1, on = "floor" }
cord = { part = "rope", ends = ["spool", "hand"], wound = "over", pull = 15 }
"""


def build_small_picture(clip, until=None):
    return build_picture(clip, (854, 480), frame_rate=3, until=until)


def find_outline(variant, stroke_style):
    outlines = compute_outlines(variant.visuals, variant.lab_display_trajectory)
    return next(outline for outline in outlines if outline.stroke_style == stroke_style)


def test_still_after_the_default_end_omits_the_later_motion(make_clip):
    picture = build_small_picture(make_clip("mechanism", SPOOL), until=0.8)
    assert picture.variants[0].lab_trajectory.duration == pytest.approx(0.8)


def test_enlarged_spool_rolls_with_its_cord_at_the_top(make_clip):
    picture = build_small_picture(make_clip("mechanism", SPOOL + "duration = 3"))
    viewport = picture.viewports[0]
    radius, drawn = viewport.appearances[0].shape.corner_radius, viewport.trajectory
    assert 2 * radius * viewport.scale > 1
    assert drawn.positions[:, 0, 1] == pytest.approx(radius)
    assert -radius * np.diff(drawn.angles[:, 0]) == pytest.approx(np.diff(drawn.positions[:, 0, 0]))
    cord = find_outline(picture.drawing.builder.variants[0], "cord")
    assert cord.points[..., 1] == pytest.approx(2 * radius, rel=1e-3)


@pytest.mark.parametrize("stiffness", [30, 900])
def test_spring_after_a_track_stays_longer_than_its_block_is_high(solve_text, stiffness):
    variant = solve_text(f"""
        find.x = "-min.buffer.stretch"
        [physics]
        slide = {{ part = "track", pieces = [{{ drop = 1.2 }}, {{ length = 1 }}] }}
        box = {{ part = "block", mass = 3, on = "slide" }}
        buffer = {{ part = "spring", ends = ["box", "wall"], stiffness = {stiffness}, attached = false }}
    """)
    lengths = np.ptp(find_outline(variant, "coil").points[..., 0], axis=1)
    assert np.ptp(lengths) == pytest.approx((2 * 3 * 9.81 * 1.2 / stiffness) ** 0.5, rel=0.02)
    assert lengths.min() > np.ptp(variant.visuals.bodies[0].shape.vertices[:, 1])


def test_independent_vehicles_are_small_beside_their_paths(solve_text):
    variant = solve_text("""
        [physics]
        seen_from_above = true
        ship1 = { part = "block", position = [0, 0], speed = 5, direction = 90, lane = 1 }
        ship2 = { part = "block", position = [0, 0], speed = 4, direction = 0, lane = 2 }
        duration = 200
    """)
    assert measure_body_size(variant.visuals.bodies[0].shape) < 0.3 * 5 * 200


def test_force_values_move_to_the_list_in_a_narrow_figure(make_clip):
    text = """
        title = "Towing"
        find = { a = "initial.tractor.acceleration", T = "initial.link.tension" }
        [physics]
        tractor = { part = "block", mass = "3200 kg", on = "floor" }
        wagon = { part = "block", mass = "1100 kg", on = "floor" }
        link = { part = "rope", ends = ["wagon", "tractor"] }
        drive = { part = "force", on = "tractor", size = "4500 N", direction = "right" }
        drag = { part = "force", on = "wagon", size = "700 N", direction = "left" }
    """
    (panel,) = build_small_picture(make_clip("mechanism", text)).drawing.builder.given_panels
    assert sum("4500" in item.caption.text or "700" in item.caption.text for item in panel.items) == 2


def test_height_that_a_projectile_passes_is_marked(make_clip):
    text = """
        physics = { speed = 20, angle = 45 }
        moments.wall = "ball.height = 6 m"
        find.v = "wall.ball.speed"
    """
    (variant,) = solve_variants(make_clip("cannon", text))
    (anchor,) = (anchor for anchor, _ in select_marks(variant) if anchor.key == "ball.height")
    assert anchor.end - anchor.start == pytest.approx(6j)
    assert anchor.end.real == pytest.approx(400 / 9.81 / 2 * (1 - (1 - 4 * 9.81 * 6 / 400) ** 0.5), rel=0.01)
