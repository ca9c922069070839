"""A body that rides a carrier, or that slows under a given acceleration."""

import pytest
from pytest import approx

from mechanim.analysis.diagrams.vector_selection import select_vectors
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.graphics.annotations.marks import notes
from mechanim.slides.figures import build_problem_figure
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line
from mechanim_physics import InputError

ELEVATOR = """
problem = "A woman stands on a scale in an elevator. What does the scale read?"
derive = true
given = { m = "70 kg", v = "3 m/s", a = "1.5 m/s^2" }
find.N = "initial.woman.normal_force"
physics.woman = { part = "block", mass = "= m", on = "scale" }
physics.scale = { part = "block", on = "elevator" }
physics.elevator = { part = "block", speed = "= v", acceleration = "= -a", direction = "down" }
"""
UNTIL_REST = 'physics.until = "rest"\n'


def test_until_rest_ends_where_the_body_would_reverse(solve_text):
    trajectory = solve_text(ELEVATOR + UNTIL_REST + 'find.d = "rest.elevator.distance"').lab_trajectory
    assert (trajectory.duration, trajectory.results["d"]) == approx((3 / 1.5, 3**2 / (2 * 1.5)))


def test_until_rest_is_refused_for_an_oscillator(solve_text):
    text = """
physics.cart = { part = "block", mass = 1, on = "floor" }
physics.spring = { part = "spring", ends = ["wall", "cart"], stiffness = 1, stretch = 0.1 }
"""
    with pytest.raises(InputError, match="use turn"):
        solve_text(text + UNTIL_REST)


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ('playback.pauses = [{ at = 0, text = "Why?" }]', approx(3 / 1.5)),
        ('playback.pauses = [{ at = 3, text = "Why?" }]', None),
        ('moments.later = "3 s"', None),
    ],
)
def test_playback_ends_at_the_stop_unless_a_later_time_is_used(solve_text, suffix, expected):
    assert find_playback_end([solve_text(ELEVATOR + suffix)]) == expected


def test_problem_figure_has_one_velocity_and_no_outdated_speed(solve_text, monkeypatch):
    masks, find_outdated_frames = [], notes.find_outdated_frames
    monkeypatch.setattr(
        notes, "find_outdated_frames", lambda *args: masks.append(find_outdated_frames(*args)) or masks[-1]
    )
    variant = solve_text(ELEVATOR)
    figure_variants = build_problem_figure(variant.clip, [variant], 450).variants
    assert figure_variants[0].lab_trajectory.duration == approx(3 / 1.5)
    (vectors,) = select_vectors(figure_variants)["velocity"]
    assert [vector.body_index for vector in vectors] == [variant.lab_trajectory.index("elevator")]
    assert masks[-1][[0, -1]].tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ELEVATOR,
            "moves downward and slows down, so the acceleration points the opposite way, upward",
        ),
        (ELEVATOR.replace("= -a", "= a"), "moves downward and speeds up"),
    ],
    ids=["slowing", "speeding"],
)
def test_narration_explains_the_acceleration_and_the_scale(make_clip, text, expected):
    steps = build_storyboard(make_clip("mechanism", text)).steps
    script = " ".join(format_plain_line(sentence) for step in steps for sentence in step.sentences)
    assert expected in script
    assert "The scale reads the size of this force." in script
