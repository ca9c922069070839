"""The default duration never decides the answer of a stated problem."""

import json

import pytest

from helpers import run_cli

CLIP = """system = "mechanism"
problem = "%s"
physics.crate = { part = "block", on = "floor", mass = 2 }
physics.push = { part = "force", on = "crate", size = 10 }
find.v = "final.crate.%s"
"""


@pytest.mark.parametrize("command", ["solve", "check", "derive"])
def test_an_answer_that_needs_the_default_duration_is_refused(write_file, command):
    message = run_cli(command, write_file(CLIP % ("How fast?", "speed")), status=2)
    assert "find.v: this depends on when the run ends" in message


@pytest.mark.parametrize(
    ("statement", "quantity", "flags", "expected"),
    [
        ("How fast after 3 s?", "speed", ["--set", "physics.duration=3"], 15),
        ("How fast after {final.time}?", "speed", [], 10),
        ("What is its acceleration?", "acceleration", [], 5),
    ],
)
def test_an_answer_that_a_student_can_find_is_given(write_file, statement, quantity, flags, expected):
    output = run_cli("solve", write_file(CLIP % (statement, quantity)), "--json", *flags)
    assert json.loads(output)["results"]["v"] == pytest.approx(expected)


def test_solve_omits_results_that_the_motion_lacks(write_file):
    assert "period" not in run_cli("solve", write_file(CLIP % ("Find it.", "acceleration")))
