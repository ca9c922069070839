"""The drawing of a free-body diagram, and the terms that come from it."""

import tomllib
from itertools import combinations
from pathlib import Path

import pytest

from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.animation.sections.forces.steps import draw_step_diagram
from mechanim.animation.sections.forces.view import get_free_body_view
from mechanim.clip.loader import build_clip
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.planner import plan_forces

CRATE = """
system = "mechanism"
[physics]
ramp = { part = "incline", angle = 40 }
crate = { part = "block", mass = 2, on = "ramp", friction = 0.15 }
[find]
a = "initial.crate.acceleration"
"""
CARD = Rect(1, -3, 6, 3)


@pytest.fixture(scope="module")
def context():
    storyboard = build_storyboard(build_clip(tomllib.loads(CRATE), Path("crate.toml")))
    return AnimationContext(storyboard, make_frame_rect(640, 360))


@pytest.fixture(scope="module")
def steps(context):
    return plan_forces(context.example, Narrator("en")).steps


@pytest.mark.parametrize(
    ("term", "stem"),
    [
        (r"- m g \sin\theta", "components/weight/0"),
        (r"m\,g\,\cos\,\theta", "components/weight/1"),
        ("m g", "weight"),
        (r"\mu_{k}\,N", "normal"),
        ("f_{k}", "friction"),
        ("m a", "axes/acceleration"),
    ],
)
def test_term_comes_from_its_label_and_arrow(context, steps, term, stem):
    view = get_free_body_view(steps[0].illustration, context)
    keys = view.find_term_keys(term)
    assert keys == [f"free_body/crate/{stem}/label", f"free_body/crate/{stem}/arrow"]
    assert set(keys) <= view.draw_elements(CARD).keys()


@pytest.mark.parametrize("rect", [CARD, Rect(-6, -3, -2, 0.6)])
def test_diagram_fills_its_card_and_labels_are_disjoint(context, steps, rect):
    elements = draw_step_diagram(steps[-1], context, rect)
    boxes = {key: element.bounds for key, element in elements.items() if key.startswith("free_body/")}
    bounds = Rect.from_rects(box for key, box in boxes.items() if not key.endswith("heading"))
    assert bounds.intersect_with(rect) == bounds
    assert max(bounds.width / rect.width, bounds.height / rect.height) > 0.75
    for first, second in combinations((box for key, box in boxes.items() if key.endswith("label")), 2):
        overlap = first.intersect_with(second)
        assert min(overlap.width, overlap.height) < 0


def test_each_step_adds_one_force(context, steps):
    names = [
        [key.split("/")[2] for key in draw_step_diagram(step, context, CARD) if key.endswith("/arrow")]
        for step in steps[:4]
    ]
    assert names == [[], ["weight"], ["weight", "normal"], ["weight", "normal", "friction"]]


@pytest.mark.slow
def test_weight_keeps_its_arrow_while_the_drag_grows(make_clip):
    text = """
    physics.duration = 24
    physics.diver = { part = "block", mass = 70 }
    physics.air = { part = "drag", on = "diver", quadratic = 0.25 }
    find.v = "final.diver.speed"
    show.free_body = ["diver"]
    solution = [{ formula = "v = sqrt(70 kg * gravity / (0.25 kg/m))" }]
    """
    storyboard = build_storyboard(make_clip("mechanism", text))
    animations = animate_storyboard(AnimationContext(storyboard, make_frame_rect(1920, 1080)))
    ends = {step.id: animation.end for step, animation in zip(storyboard.steps, animations, strict=True)}
    first, last = (
        {name: ends[step_id][f"free_body/diver/{name}/arrow"].bounds.height for name in ("weight", "drag")}
        for step_id in ("forces.diver.drag", "forces.diver.2")
    )
    assert "figure_forces/velocity" in ends["forces.diver.2"]
    assert first["drag"] < last["drag"] == pytest.approx(last["weight"], rel=0.01)
    assert first["weight"] == pytest.approx(last["weight"], rel=0.01)
