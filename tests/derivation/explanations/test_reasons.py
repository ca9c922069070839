"""Each line of a derivation states the law, the phase and the shape on which it depends."""

import pytest
from test_remarks import derive_answer, list_reasons

from mechanim.derivation.result import Phrase

CASES = {
    "equal_masses": (
        """
        seen_from_above = true
        one = { part = "ball", mass = 2 }
        two = { part = "ball", mass = 2 }
        three = { part = "ball", mass = 2 }
        blast = { part = "explosion", ends = ["one", "two", "three"], velocities = [[5, 0], [0, 12]] }
        """,
        "final.three.speed",
        "One + Two + Three, momentum along $x$ is conserved",
    ),
    "phase": (
        """
        [physics.tram]
        part = "block"
        stages = [{ acceleration = 2, duration = 5 }, { acceleration = -1.5, duration = 3 }]
        """,
        "final.tram.distance",
        "Tram slowing down, constant acceleration",
    ),
    "circle": (
        'rider = { part = "block", mass = 60, circle = 7, speed = 2 }',
        "min.rider.drive_force",
        "Rider at the top, toward the center",
    ),
    "apex": (
        'stone = { part = "block", height = 2, speed = 9, direction = 50 }\nuntil = "landing"',
        "min.stone.speed",
        "The stone is slowest at its highest point, where its velocity is horizontal.",
    ),
    "hypotenuse": (
        'heavy = { part = "block", height = 30, speed = 9, direction = 50 }\nduration = 1.3',
        "sqrt(final.heavy.x^2 + final.heavy.y^2)",
        "Pythagorean theorem",
    ),
    "adjective": (
        'heavy = { part = "ball", height = 30 }\nduration = 1.3',
        "final.heavy.speed",
        "The heavy ball starts from rest.",
    ),
    "rise": (
        'stone = { part = "block", height = 2, speed = 9, direction = 50 }\nuntil = "landing"',
        "max.stone.height",
        "The initial height plus the rise",
    ),
    "centripetal": (
        'rider = { part = "block", circle = 7, speed = 2 }',
        "initial.rider.acceleration",
        "Centripetal acceleration",
    ),
    "crosswind": (
        """
        seen_from_above = true
        river = { part = "current", speed = 2, direction = 0 }
        boat = { part = "block", speed = 5, direction = 90, relative_to = "river" }
        """,
        "initial.boat.speed",
        "The velocities add at right angles, Pythagorean theorem",
    ),
    "level_plane": (
        'seen_from_above = true\npuck = { part = "block", mass = 2 }\n'
        'push = { part = "force", on = "puck", size = 3, direction = 90 }',
        "initial.puck.acceleration",
        "Puck, along $y$",
    ),
    "shape": (
        'rotor = { part = "wheel", mass = 3, radius = 0.4, hinge = "center", spin = 5 }',
        "initial.rotor.kinetic_energy",
        "Moment of inertia of a uniform disk or cylinder",
    ),
}


@pytest.mark.parametrize(("physics", "find", "expected"), CASES.values(), ids=CASES)
def test_the_reason_is_stated(physics, find, expected):
    assert expected in list_reasons(derive_answer(physics, find))


def test_a_given_acceleration_has_no_rope_remark():
    physics = """
        hook = { part = "block", acceleration = 1.2, direction = "up" }
        load = { part = "block", mass = 4 }
        cable = { part = "rope", ends = ["hook", "load"] }
    """
    reasons = list_reasons(derive_answer(physics, "initial.cable.tension"))
    assert "Load, upward" in reasons
    assert not any("stretch" in reason for reason in reasons)


@pytest.mark.parametrize("name", ["A", "Cart 1"])
def test_a_labeled_name_has_no_article(name):
    assert Phrase("The {body} starts from rest.", {"body": name}).format_text() == f"{name} starts from rest."
