"""Choices that are a magnitude with a direction, such as "2 m/s² to the left"."""

import json

import pytest

from helpers import run_cli

CLIP = """
system = "mechanism"
physics.box = {{ part = "block", on = "floor", speed = -10 }}
find.v = "final.box.velocity_x"
[[playback.pauses]]
at = 0
text = "Its velocity is"
choices = {choices}
correct = "A"
"""
CHOICES = ["10 m/s to the left", "10 m/s to the right", "20 m/s to the left", "zero"]


@pytest.mark.parametrize(
    ("choices", "speed", "expected_message"),
    [
        (CHOICES, -20, 'Write correct = "C"'),
        (CHOICES, 10, "was written for other numbers"),
        (["36 km/h, west", "72 km/h west", "72 km/h (eastward)"], -20, "B, C have that magnitude"),
        (["10 m/s down the road", "5 m/s toward the wall"], -7, "No choice has that value"),
    ],
)
def test_stale_directed_choice_is_refused(write_file, choices, speed, expected_message):
    path = write_file(CLIP.format(choices=json.dumps(choices)))
    run_cli("solve", path)
    message = run_cli("solve", path, "--set", f"physics.box.speed={speed}", status=2)
    assert expected_message in " ".join(message.split())
