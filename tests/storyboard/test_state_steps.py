"""The illustrations of energy, momentum and motion, against closed forms."""

import math
import pickle

import pytest

from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import create_illustration_view
from mechanim.clip.lecture import load_lecture
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.sections.states.steps import StateStep
from mechanim.text.paragraphs import format_plain_line

ROUGH_SLOPE = """
system = "mechanism"
derive = "energy"
given = { m = "2 kg", d = "3 m", theta = "30°", mu = 0.2 }
find = { v = "final.sled.speed" }
moments.foot = "sled.distance = d"
[physics]
hill = { part = "incline", angle = "= theta", length = 4, friction = "= mu" }
sled = { part = "block", on = "hill", at = "top", mass = "= m" }
until = "foot"
"""
COLLISION = """
system = "mechanism"
given = { m1 = "1 kg", m2 = "3 kg", v0 = "2 m/s" }
find = { v1 = "final.cart.velocity_x" }
[physics]
cart = { part = "block", on = "floor", mass = "= m1", speed = "= v0" }
wagon = { part = "block", on = "floor", mass = "= m2" }
restitution = 1
"""
CANNON = """
system = "cannon"
given = { v0 = "20 m/s", theta = "%s" }
find = { %s }
[physics]
speed = "= v0"
angle = "= theta"
"""


@pytest.fixture
def build_from_text(tmp_path):
    def build(text):
        path = tmp_path / "clip.toml"
        path.write_text(text, encoding="utf-8")
        (clip,) = load_lecture(path, []).clips.values()
        return build_storyboard(clip)

    return build


def list_state_steps(storyboard):
    return [step for step in storyboard.steps if isinstance(step, StateStep)]


def test_friction_is_a_thermal_bar_in_the_final_stack(build_from_text):
    steps = list_state_steps(build_from_text(ROUGH_SLOPE))
    assert [step.id for step in steps] == ["energy.height.triangle", "energy.start", "energy.end"]
    initial, final = ({bar.kind: bar.value for bar in side} for side in steps[1].illustration.sides)
    potential = initial["gravitational"]
    assert potential == pytest.approx(2 * 9.8 * 3 * 0.5, rel=2e-3)
    thermal = 0.2 * potential / math.tan(math.radians(30))
    assert final == pytest.approx({"kinetic": potential - thermal, "thermal": thermal})
    assert "into kinetic energy and thermal energy" in format_plain_line(steps[2].sentences[0])


def test_rebound_has_a_negative_momentum(build_from_text):
    steps = list_state_steps(build_from_text(COLLISION))
    snapshots = pickle.loads(pickle.dumps(steps))[0].illustration
    assert [state.velocity for state in snapshots.sides[1]] == pytest.approx([-1, 1])
    assert snapshots.total.direction == 1
    values = [sorted(term.value for term in side) for side in snapshots.total.sides]
    assert values == [pytest.approx([2]), pytest.approx([-1, 3])]


def test_launch_velocity_splits_into_the_given_symbols(build_from_text):
    path = list_state_steps(build_from_text(CANNON % ("40°", 'R = "range"')))[0].illustration
    assert path.component_latexes == (r"v_{0}\,\cos\,\theta", r"v_{0}\,\sin\,\theta")
    assert path.displacement_latexes == ("R", "")


@pytest.mark.slow
def test_typed_solution_names_the_area_of_the_velocity_graph(build_from_text):
    typed = '[[solution]]\nformula = "H = v0^2 / (2 * g)"\nequals = "apex_height"\n'
    text = CANNON.replace("{ v0", '{ g = "9.8 m/s^2", v0') % ("90°", 'top = "apex_height"') + typed
    (phase,) = list_state_steps(build_from_text(text))[0].illustration.phases
    assert phase.velocities == pytest.approx((20, 0))
    assert (phase.slope_latex, phase.area_latex) == ("-g", "H")


@pytest.mark.slow
@pytest.mark.parametrize("text", [ROUGH_SLOPE, COLLISION], ids=["energy", "momentum"])
def test_each_term_has_a_label_inside_any_card(build_from_text, text):
    storyboard = build_from_text(text)
    context = AnimationContext(storyboard, make_frame_rect(1920, 1080))
    animate_storyboard(context)
    view = create_illustration_view(list_state_steps(storyboard)[-1].illustration, context)
    equations = storyboard.example.derivations[0].equations
    law = next(step for step in equations if step.principle in ("energy", "momentum"))
    label_keys = {view.find_term_keys(term.latex)[0] for term in law.terms}
    assert len(label_keys) == len(law.terms) == 3
    for rect in (Rect(0, 0, 6, 6), Rect(-5, 1, -2, 3)):
        elements = view.draw_elements(rect)
        assert label_keys <= elements.keys()
        assert not label_keys <= view.draw_elements(rect, 0).keys()
        assert Rect.from_rects(element.bounds for element in elements.values()) == pytest.approx(rect)


def test_fall_ends_with_the_velocity_before_the_bounce(build_from_text):
    text = """
        system = "mechanism"
        find = { v = "after.landing.ball.speed" }
        [physics]
        ball = { part = "ball", mass = "0.62 kg", height = "2.0 m" }
        restitution = 0.8
    """
    graph = list_state_steps(build_from_text(text))[0].illustration
    assert graph.direction == -1j
    assert graph.phases[0].velocities == pytest.approx((0, math.sqrt(2 * 9.81 * 2.0)), rel=1e-3)
