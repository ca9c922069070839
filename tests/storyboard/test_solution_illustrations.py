"""The illustrations, marks and wording that accompany a solution."""

import pytest
from pytest import approx

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.derivation.model.body_nouns import format_body_noun
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.board.steps import AlgebraStep
from mechanim.storyboard.sections.subjects import describe_expression
from mechanim.text.paragraphs import format_plain_line
from mechanim.text.terms import list_tokens
from mechanim_physics import InputError

BOUNCE = """
system = "mechanism"
given = { m = "2 kg", v = "3 m/s" }
find = { J = "final.puck.wall_impulse" }
[physics]
puck = { part = "block", mass = "= m", on = "floor", speed = "= v" }
wall = { part = "wall", restitution = %s, gap = 1 }
duration = 1
"""
WEDGE = """
system = "mechanism"
given = { m = "1 kg", M = "4 kg", d = "0.5 m" }
find = { s = "final.wedge.displacement_x" }
[physics]
wedge = { part = "incline", angle = 35, height = 1, mass = "= M" }
box = { part = "block", mass = "= m", on = "wedge", at = "top" }
until = "wedge.displacement_x - box.displacement_x = d"
"""
PUSH = """
system = "mechanism"
problem = "A force of {F} pushes the light one of two carts."
given = { m = "2 kg", F = "6 N" }
find = { a = "initial.light.acceleration" }
[physics]
light = { part = "block", look = "cart", mass = "= m", on = "floor", lane = 1 }
heavy = { part = "block", look = "sled", on = "floor", lane = 2 }
push = { part = "force", on = "light", size = "= F" }
duration = 1
[[solution]]
text = "The push is the net force."
formula = "a = F / m"
"""
LAUNCHER = """
system = "mechanism"
given = { c = "0.20 m" }
find = { v = "free.puck.speed" }
moments.free = "puck.displacement_x = c"
show.marks = ["coil.stretch", "%s"]
playback.pauses = [{ at = 0, text = "How fast?" }]
[physics]
puck = { part = "block", on = "floor" }
coil = { part = "spring", ends = ["wall", "puck"], stiffness = 50, stretch = "= -c", attached = false }
duration = 0.5
"""


def find_illustration(storyboard, step_id):
    return next(step.illustration for step in storyboard.steps if step.id == step_id)


@pytest.mark.slow
@pytest.mark.parametrize("restitution", [1, 0.5])
def test_a_bounce_adds_its_impulse_to_the_initial_momentum(write_file, restitution):
    storyboard = build_storyboard(load_clip(write_file(BOUNCE % restitution)))
    total = find_illustration(storyboard, "momentum.total").total
    before, after = ({term.latex: term.value * total.direction.real for term in side} for side in total.sides)
    assert before == approx({"m v": 6, "J": -6 * (1 + restitution)})
    assert after == approx({"m v_{f}": -6 * restitution})


@pytest.mark.slow
def test_a_fixed_center_of_mass_has_each_displacement(write_file):
    shifts = find_illustration(build_storyboard(load_clip(write_file(WEDGE))), "center_of_mass.shifts").shifts
    assert {shift.name: shift.displacement for shift in shifts} == approx({"wedge": 0.1, "box": -0.4})


def test_a_typed_formula_shares_a_step_with_its_text_and_has_colors(write_file):
    storyboard = build_storyboard(load_clip(write_file(PUSH)))
    step = next(step for step in storyboard.steps if isinstance(step, AlgebraStep))
    assert (
        format_plain_line(step.reason) == format_plain_line(step.sentences[0]) == "The push is the net force."
    )
    colors = {
        token.key: color for token, color in zip(list_tokens(step.latex), step.token_colors, strict=True)
    }
    assert colors["F"] == storyboard.example.clip.theme.quantity_colors["applied"]


@pytest.mark.parametrize(
    ("find", "expected"),
    [
        ("final.puck.speed", "the puck’s final speed"),
        ("max.coil.stretch", "the spring’s greatest stretch"),
        ("final.puck.displacement_x", "the puck’s horizontal displacement"),
        ("free.puck.speed", "the puck’s speed at that moment"),
    ],
)
def test_a_typed_problem_names_a_result_without_internal_names(write_file, find, expected):
    text = (
        'problem = "A spring launches a puck."' + LAUNCHER.replace("free.puck.speed", find) % "coil.stretch"
    )
    (variant,) = solve_variants(load_clip(write_file(text)))
    expression = variant.clip.problem.finds["v"].expression
    assert format_plain_line(describe_expression(variant, expression, Narrator("en"))) == expected


def test_an_adjective_takes_the_look_that_the_statement_names(write_file):
    (variant,) = solve_variants(load_clip(write_file(PUSH)))
    nouns = [format_body_noun(variant, body).lower() for body in variant.lab_trajectory.bodies]
    assert nouns == ["light cart", "heavy block"]


def test_a_pause_conceals_a_listed_point_and_a_compression_has_its_given(write_file):
    (variant,) = solve_variants(load_clip(write_file(LAUNCHER % "point.free")))
    ((anchor, caption),) = select_marks(variant)
    assert anchor.key == "coil.stretch"
    assert format_plain_line(caption.runs).split() == ["c", "=", "0.20", "m"]


def test_a_misspelled_point_is_refused_despite_a_pause(write_file):
    with pytest.raises(InputError, match=r"no place for point\.fre"):
        select_marks(solve_variants(load_clip(write_file(LAUNCHER % "point.fre")))[0])
