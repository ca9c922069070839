"""The default figures of rotation and statics problems."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.vectors import build_vector_overlays
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.graphics.world.decorations import compute_outlines

DOOR = """
find = { alpha = "initial.door.angular_acceleration" }
[physics]
seen_from_above = true
door = { part = "rod", mass = 30, length = 1, hinge = 0 }
push = { part = "force", on = "door", size = 20, direction = 90, at = 1 }
"""
LEVER = """
find = { R = "initial.lever.hinge_force" }
[physics]
gravity = 10
lever = { part = "rod", mass = 0, length = 2, hinge = 0.4 }
stone = { part = "block", mass = 40, fixed_to = "lever", at = 0 }
push = { part = "force", on = "lever", at = 2, direction = "down", size = 100 }
"""


def test_door_has_an_arrow_for_its_angular_acceleration(solve_text):
    variant = solve_text(DOOR)
    assert select_default_overlays([variant])["vectors"] == ("applied", "angular_acceleration")
    (arrow,) = build_vector_overlays(variant, "angular_acceleration")
    assert arrow.is_rotational
    assert arrow.compute_values(variant.display_trajectory)[0] == approx(3 * 20 / 30)  # 3F / (mL)
    assert "Uniform door" in [given.caption.text.replace("\xa0", " ") for given in list_givens(variant)]


def test_initial_question_turns_a_door_by_six_degrees(solve_text):
    expected_time = np.sqrt(np.radians(6))  # θ = αt²/2 with α = 2 rad/s²
    assert find_playback_end([solve_text(DOOR)]) == approx(expected_time, rel=0.02)


@pytest.mark.parametrize("ends", ['["spool", "hand"]', '["hand", "spool"]'])
def test_hand_stays_near_a_spool_on_a_level_cord(solve_text, ends):
    variant = solve_text(f"""
        [physics]
        spool = {{ part = "wheel", mass = 2, radius = 0.1, on = "floor" }}
        cord = {{ part = "rope", ends = {ends}, pull = 10 }}
        """)
    outlines = compute_outlines(variant.visuals, variant.lab_display_trajectory)
    (cord,) = (outline.points for outline in outlines if outline.stroke_style == "cord")
    assert np.ptp(cord[..., 1]) == approx(0, abs=1e-9)
    assert np.ptp(cord[..., 0], axis=1) == approx(0.4)


def test_lever_has_its_pivot_distance_and_a_load_on_top(solve_text):
    variant = solve_text(LEVER)
    anchor = {anchor.key: anchor for anchor, _ in select_marks(variant)}["lever.hinge"]
    assert anchor.end - anchor.start == approx(0.4)
    lever_height, stone_height = variant.lab_display_trajectory.positions[0, :, 1]
    assert stone_height > lever_height


def test_small_rolling_ball_has_a_spin_arrow_and_no_radius_arrow(solve_text):
    variant = solve_text("""
        find = { v = "final.ball.speed" }
        [physics]
        ramp = { part = "incline", angle = 20 }
        ball = { part = "ball", mass = 1, radius = 0.05, on = "ramp" }
        until = "ball.distance = 2 m"
        """)
    assert "spin" in select_default_overlays([variant])["vectors"]
    assert "ball.radius" not in [anchor.key for anchor, _ in select_marks(variant)]


def test_record_is_seen_from_above(solve_text):
    variant = solve_text("""
        [physics]
        record = { part = "wheel", radius = 0.15, hinge = "center", spin = 3 }
        """)
    outlines = compute_outlines(variant.visuals, variant.lab_display_trajectory)
    assert variant.visuals.bodies[0].is_top_view
    assert [outline.stroke_style for outline in outlines] == ["pin"]
