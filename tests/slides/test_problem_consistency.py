"""A problem's figures, givens and narration agree with its statement and its answers."""

import pytest

from mechanim.analysis.diagrams.dimensions import list_marked_velocity_indices, select_marks
from mechanim.analysis.diagrams.vectors import build_vector_overlays
from mechanim.analysis.givens.given_list import select_listed_givens
from mechanim.analysis.variants import solve_variants
from mechanim.slides.figures import build_problem_figure, build_solution_figure
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line
from mechanim.text.templates import TextSpan
from mechanim.voice.caption_text import format_caption_span
from mechanim_physics.visuals.buildings import Building

ROOF = r"""
problem = "A ball is thrown from a roof {height} high at {speed} and {angle}."
physics = { speed = 15, angle = 30, height = 20 }
labels = { angle_mark = '$\theta$' }
find = { t = "landing.time", x = "landing.ball.x" }
playback.pauses = [{ at = 0, text = "What is $t$?", choices = ["2.92 s", "1.53 s"] }]
"""


def get_mark_texts(variant):
    return {anchor.key: caption.plain_text for anchor, caption in select_marks(variant)}


def test_vote_figure_has_building_stated_angle_and_one_launch_arrow(make_clip):
    (variant,) = solve_variants(make_clip("cannon", ROOF))
    assert any(isinstance(item, Building) for item in variant.visuals.decorations)
    assert get_mark_texts(variant)["angle"].endswith("= 30°")
    assert list_marked_velocity_indices(variant) == [0]


def test_answer_figure_has_flight_time_and_one_range_dimension(make_clip):
    clip = make_clip("cannon", ROOF)
    picture, _ = build_solution_figure(clip, solve_variants(clip), 320)
    texts = get_mark_texts(picture.variants[0])
    assert "2.92" in texts["find.t"]
    assert "find.x" not in texts


@pytest.mark.parametrize(
    ("question", "expected"),
    [("Find the force.", False), ("Does it slip?", True), ("The coefficient is {ladder.friction}.", True)],
)
def test_unstated_unused_value_is_not_listed(make_clip, question, expected):
    text = f"""
problem = "A ladder of {{ladder.mass}} leans on a wall. {question}"
find = {{ F = "initial.ladder.wall_force" }}
[physics]
ladder = {{ part = "rod", mass = 12, length = 5, angle = 62, on = "floor", against = "wall", friction = 0.5 }}
"""
    (variant,) = solve_variants(make_clip("mechanism", text))
    names = {name for given in select_listed_givens(variant, []) for name in given.names}
    assert ("ladder.friction" in names) == expected
    assert "ladder.angle" in names


@pytest.mark.slow
def test_narration_uses_statement_nouns(make_clip):
    text = """
problem = "A block on a table with friction {bench.friction} is tied by a cord to a hanging block."
find = { a = "initial.cart.acceleration" }
[physics]
bench = { part = "table", friction = 0.25 }
cart = { part = "block", mass = 4, on = "bench" }
wheel = { part = "pulley", on = "bench" }
weight = { part = "block", mass = 2.5 }
cord = { part = "rope", ends = ["cart", "weight"], over = ["wheel"] }
"""
    steps = build_storyboard(make_clip("mechanism", text)).steps
    narration = " ".join(format_plain_line(line) for step in steps for line in step.sentences)
    assert "The cord does not stretch" in narration
    assert "The table pushes" in narration
    assert "its weight minus" not in narration


def test_rope_entry_selects_only_its_tension(make_clip):
    text = """
[physics]
beam = { part = "rod", mass = 25, length = 3, hinge = 0 }
sign = { part = "block", mass = 60 }
cord = { part = "rope", ends = ["beam", "sign"], at = 3 }
cable = { part = "rope", ends = ["beam", "wall"], at = 3, direction = 140 }
"""
    (variant,) = solve_variants(make_clip("mechanism", text))
    assert len(build_vector_overlays(variant, "cable.tension")) == 1


@pytest.mark.slow
def test_problem_figure_marks_stopping_distance_independently_of_answer(make_clip):
    text = """
moments = { bottom = "skier.displacement_y = -12 m" }
find = { d = "rest.skier.distance - bottom.skier.distance" }
[physics]
hill = { part = "incline", angle = 30, height = 12 }
snow = { part = "floor", friction = 0.18 }
skier = { part = "block", mass = 65, on = "hill", at = "top" }
"""
    clip = make_clip("mechanism", text)
    (variant,) = build_problem_figure(clip, solve_variants(clip), 320).variants
    anchor = next(anchor for anchor, _ in select_marks(variant) if anchor.key == "find.d")
    assert abs(anchor.end - anchor.start) < 0.5 * 12 / 0.18


def test_caption_writes_word_subscript_as_spoken():
    assert format_caption_span(TextSpan(r"F_{\text{wall}}", is_math=True)) == "F wall"
