import pickle

import pytest

from mechanim.clip.lecture import load_lecture
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.sections.board.steps import (
    AlgebraStep,
    BoardStep,
    EquationStep,
    ResultStep,
    TextStep,
)
from mechanim.text.paragraphs import format_plain_line

ATWOOD = """
system = "mechanism"
given = { m1 = "2.0 kg", m2 = "3.0 kg", g = "10 m/s^2" }
find = { a = "initial.bag.acceleration" }
[physics]
wheel = { part = "pulley" }
bag = { part = "block", mass = "= m1" }
pail = { part = "block", mass = "= m2" }
cord = { part = "rope", ends = ["bag", "pail"], over = ["wheel"] }
"""
STACK = """
system = "mechanism"
find = { f = "initial.box.friction_force" }
[physics]
cart = { part = "block", mass = 7, on = "floor" }
box = { part = "block", mass = 3, on = "cart", friction = 0.5 }
push = { part = "force", on = "cart", size = 30 }
"""
TYPED = """
system = "cannon"
given = { h = "20 m", g = "10 m/s^2" }
find = { t1 = "flight_time" }
physics = { speed = 5, angle = 0, height = "= h" }
[[solution]]
text = "%s"
formula = "t1 = sqrt(2 * h / g)"
"""


@pytest.fixture
def list_steps(write_file):
    def list_board_steps(text):
        storyboard = build_storyboard(load_lecture(write_file(text), []).clips[""])
        return [step for step in storyboard.steps if isinstance(step, BoardStep)]

    return list_board_steps


def format_script(steps):
    return " ".join(format_plain_line(line) for step in steps for line in step.sentences)


@pytest.mark.slow
def test_derived_steps_name_terms_cancellation_and_direction(list_steps):
    steps = list_steps(ATWOOD)
    script = format_script(steps)
    assert "the tension minus its weight equals mass times acceleration" in script
    assert "Add equations 1 and 2, and the tension cancels." in script
    assert script.endswith("2.00 m/s², upward.")
    assert "2.00" not in format_script(steps[:-1])
    equations = [step for step in steps if isinstance(step, EquationStep)]
    addition = next(step for step in steps if isinstance(step, AlgebraStep))
    assert addition.source_ids == tuple(step.id for step in equations)
    assert "{\\textcolor{#C9A8FF}{T}}" in equations[0].colored_latex
    assert pickle.loads(pickle.dumps(addition)) == addition


@pytest.mark.slow
def test_remark_with_the_asked_value_follows_the_answer(list_steps):
    *_, answer, remark = list_steps(STACK)
    assert isinstance(answer, ResultStep)
    assert "friction needed, 9" in format_script([remark])


def test_long_typed_text_is_paged_and_spoken_whole(list_steps):
    text = " ".join(f"Sentence {index} is about the vertical motion of the ball." for index in range(10))
    steps = list_steps(TYPED % text)
    passages = [step for step in steps if isinstance(step, TextStep | AlgebraStep)]
    assert len(passages) > 2
    assert " ".join(format_plain_line(step.reason) for step in passages) == text
    assert format_script(passages).startswith(text)
    assert [step.latex for step in steps[-3::2]] == [r"t_{1} = \sqrt{\frac{2 h}{g}}", r"t_{1} = 2\;\text{s}"]


@pytest.mark.slow
def test_answer_without_a_formula_is_attributed_to_the_simulation(list_steps):
    (step,) = list_steps(
        'system = "cannon"\nfind.R = "range"\n'
        'physics = { speed = 30, angle = 40, ball.preset = "baseball", air.model = "quadratic" }'
    )
    assert format_script([step]).startswith("We have no formula for the range, but the simulation gives")
