"""The pictures and sentences of a collision and of a check agree with each other and with the physics."""

import re

import pytest

from mechanim.analysis.states.collisions import find_collision, get_final_symbol
from mechanim.animation.builder import animate_storyboard, register_sections
from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import create_illustration_view
from mechanim.clip.lecture import load_lecture
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line

PENDULUM = """
given = { m = "0.02 kg", M = "2 kg", v = "200 m/s" }
find = { h = "final.block.displacement_y" }
[physics]
block = { part = "block", mass = "= M" }
cord = { part = "rope", ends = ["ceiling", "block"], length = 1.0, swing = 0 }
bullet = { part = "ball", mass = "= m", speed = "= v", aimed_at = "block" }
restitution = 0
until = "turn"
"""
CROSSING = """
given = { m1 = "1000 kg", v1 = "12 m/s", m2 = "2000 kg", v2 = "4 m/s" }
find = { u = "final.car.speed" }
[physics]
seen_from_above = true
restitution = 0
car = { part = "block", mass = "= m1", speed = "= v1" }
van = { part = "block", mass = "= m2", speed = "= v2", direction = "up" }
"""
REBOUND = """
given = { m1 = "1 kg", m2 = "3 kg", v = "2 m/s" }
find = { v1 = "final.cart.velocity_x", v2 = "final.wagon.velocity_x" }
[physics]
cart = { part = "block", on = "floor", mass = "= m1", speed = "= v" }
wagon = { part = "block", on = "floor", mass = "= m2" }
restitution = 1
"""
ROD = """
given = { m = "2 kg", L = "0.9 m" }
find = { omega = "abs(bottom.rod.spin)" }
moments.bottom = "rod.x = 0"
[physics]
rod = { part = "rod", mass = "= m", length = "= L", hinge = 0, angle = 0 }
duration = 0.8
"""


@pytest.fixture
def build_from_text(write_file):
    def build(text):
        (clip,) = load_lecture(write_file(f'system = "mechanism"\n{text}'), []).clips.values()
        return build_storyboard(clip)

    return build


def get_step(storyboard, step_id):
    return next(step for step in storyboard.steps if step.id == step_id)


def format_script(storyboard):
    return " ".join(format_plain_line(line) for step in storyboard.steps for line in step.sentences)


def create_momentum_view(storyboard):
    context = AnimationContext(storyboard, make_frame_rect(1920, 1080))
    register_sections()
    return create_illustration_view(get_step(storyboard, "momentum.total").illustration, context)


def test_pendulum_stops_at_the_impact_and_each_law_has_its_stage(build_from_text):
    storyboard = build_from_text(PENDULUM)
    view = create_momentum_view(storyboard)
    assert view.get_playback_times()[1] == view.illustration.times[1]
    script = format_script(storyboard)
    assert "over so quickly" in script
    assert "During the impact, momentum is conserved" in script
    assert "After the impact, energy is conserved" in script


def test_perpendicular_momenta_form_a_triangle_at_one_scale(build_from_text):
    storyboard = build_from_text(CROSSING)
    view = create_momentum_view(storyboard)
    items = view.get_items(view.card_rect)
    east, north, total = (items[f"momentum/sum/{key}"].element.bounds for key in ("0/0", "0/1", "1/0"))
    assert north.height / east.width == pytest.approx(8000 / 12000, rel=0.02)
    assert (total.width, total.height) == pytest.approx((east.width, north.height), rel=0.05)
    script = format_script(storyboard)
    assert "The common speed" in script
    assert "in this direction" not in script


def test_rebound_has_a_sign_convention_and_a_curve_for_each_body(build_from_text):
    storyboard = build_from_text(REBOUND)
    assert "We count velocities to the right as positive" in format_script(storyboard)
    curve = get_step(storyboard, "check").measurements[0].curve
    assert [values[-1] for _, values in curve.body_values] == pytest.approx([-1, 1])


@pytest.mark.slow
def test_check_labels_velocities_as_the_equations_do(build_from_text):
    storyboard = build_from_text(REBOUND)
    keyframe = animate_storyboard(AnimationContext(storyboard, make_frame_rect(1920, 1080)))[-1].end
    (variant,) = keyframe["figure/bodies/cart"].source.layout.drawing.builder.variants
    symbols = [get_final_symbol(variant, find_collision(variant), index).text for index in (0, 1)]
    assert [re.sub("[${}]", "", symbol) for symbol in symbols] == ["v_1", "v_2"]


def test_momentum_along_y_is_drawn_vertically(build_from_text):
    text = REBOUND.replace('on = "floor", ', "").replace("velocity_x", "velocity_y")
    text = text.replace('"= v" }', '"= v", direction = "up", aimed_at = "wagon" }') + "seen_from_above = true"
    view = create_momentum_view(build_from_text(text))
    bounds = view.get_items(view.card_rect)["momentum/sum/0/0"].element.bounds
    assert bounds.height > 2 * bounds.width


def test_speed_is_read_at_its_own_moment(build_from_text):
    speed_at_bottom = get_step(build_from_text(ROD), "check").measurements[0]
    # A quarter period of a pendulum with the equivalent length 2L/3 and an amplitude of 90°.
    assert speed_at_bottom.reading_time == pytest.approx(1.8541 * (0.6 / 9.8) ** 0.5, rel=2e-3)


def test_greatest_spin_is_read_at_a_peak_within_the_playback(build_from_text):
    text = 'find = { omega = "max.rod.spin" }\n[physics]\n'
    text += 'rod = { part = "rod", mass = 2, length = 1.2, hinge = 0, angle = 0 }'
    measurement = get_step(build_from_text(text), "check").measurements[0]
    assert measurement.curve is not None
    assert measurement.reading_time == pytest.approx(3 * 1.8541 * (0.8 / 9.8) ** 0.5, rel=0.02)
