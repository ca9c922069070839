"""The guides, radii and stated conditions of a default figure."""

import math

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.annotations.body_labels import format_body_caption
from picture_checks import get_anchors

PENDULUM = """
find = { v = "max.bob.speed" }
[physics]
bob = { part = "ball", mass = 2 }
cord = { part = "rope", ends = ["ceiling", "bob"], length = 3, swing = 60 }
"""
LOOP = """
find = { v = "top.cart.speed" }
moments = { top = "cart.angle = 180°" }
[physics]
rail = { part = "track", pieces = [{ drop = 6 }, { loop = 2 }, { length = 9 }] }
cart = { part = "block", mass = 4, on = "rail" }
until = "cart.x = 12 m"
"""


def list_given_texts(variant):
    return [given.caption.text.replace("\xa0", " ") for given in list_givens(variant)]


def test_pendulum_has_its_arc_and_height(solve_text):
    anchors = get_anchors(solve_text(PENDULUM))
    arc, (pivot, _), _ = anchors["bob.arc"].guide_paths
    assert np.abs(np.array(arc) - pivot) == approx(3)
    assert anchors["bob.drop"].end - anchors["bob.drop"].start == approx(3j * (1 - math.cos(math.pi / 3)))


def test_pause_hides_the_swing_arc(solve_text):
    anchors = get_anchors(solve_text(PENDULUM + "[playback]\npauses = [{ at = 0.1 }]"))
    assert set(anchors) == {"cord.length", "cord.swing"}


def test_stretch_is_measured_from_the_relaxed_position(solve_text):
    anchors = get_anchors(
        solve_text("""
        [physics]
        cart = { part = "block", mass = 1, on = "floor" }
        spring = { part = "spring", ends = ["wall", "cart"], stiffness = 20, stretch = 0.1, damping = 2 }
        """)
    )
    stretch = anchors["spring.stretch"]
    assert stretch.end - stretch.start == approx(0.1)
    assert anchors["spring.relaxed"].position.real == approx(stretch.start.real)


def test_equilibrium_is_mg_over_k_below_the_relaxed_position(solve_text):
    anchors = get_anchors(
        solve_text("""
        [physics]
        gravity = 10
        load = { part = "block", mass = 2 }
        spring = { part = "spring", ends = ["ceiling", "load"], stiffness = 50 }
        """)
    )
    assert anchors["spring.relaxed"].position - anchors["spring.equilibrium"].position == approx(0.4j)


def test_named_moment_is_marked_and_the_end_of_the_run_is_not_listed(solve_text):
    variant = solve_text(LOOP)
    anchors = get_anchors(variant)
    assert anchors["point.top"].dots[0] == approx(anchors["rail.pieces_2.loop"].start + 2j, abs=0.1)
    texts = list_given_texts(variant)
    assert texts[-2:] == ["Starts from rest", "Frictionless"]
    assert not any("12 m" in text for text in texts)


@pytest.mark.parametrize(
    ("keys", "expected_phrases"),
    [
        ('part = "ball", hollow = true', ["Hollow sphere"]),
        ('part = "wheel"', ["Solid cylinder"]),
        ('part = "wheel", inertia = 0.01', []),
    ],
)
def test_rolling_body_has_its_radius_and_shape(solve_text, keys, expected_phrases):
    variant = solve_text(f"""
        find = {{ a = "initial.roller.acceleration" }}
        [physics]
        ramp = {{ part = "incline", angle = 20 }}
        roller = {{ {keys}, mass = 2, radius = 0.1, on = "ramp" }}
        until = "roller.distance = 0.5 m"
        """)
    radius = get_anchors(variant)["roller.radius"]
    assert abs(radius.end - radius.start) == approx(0.1)
    assert [text for text in list_given_texts(variant) if "=" not in text] == expected_phrases


def test_struck_body_is_initially_at_rest(solve_text):
    variant = solve_text("""
        find = { v = "after.impact.car.speed" }
        [physics]
        van = { part = "block", mass = 3, on = "floor", speed = 4 }
        car = { part = "block", mass = 1, on = "floor" }
        """)
    assert [text for text in list_given_texts(variant) if "=" not in text] == ["Car: initially at rest"]


def test_lettered_ball_is_labeled_with_its_mass_symbol(make_clip):
    balls = '{ name = "A", mass = 1, velocity = 1 }, { name = "B", mass = 3 }'
    variant = solve_variants(make_clip("bouncing_balls", f"physics = {{ duration = 1, balls = [{balls}] }}"))[
        0
    ]
    caption = format_body_caption(variant, "ball", variant.lab_trajectory.bodies[1])
    assert caption.text == "$m_{B}$ = 3\xa0kg"
