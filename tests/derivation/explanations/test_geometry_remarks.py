"""A derivation states the origin of each lever arm, height, angle and force that it substitutes."""

import math
import tomllib
from pathlib import Path

import pytest

from helpers import ROOT
from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.commands.derive import format_text
from mechanim.derivation.deriver import derive_solution
from mechanim.derivation.presentation import list_derived_steps

ROD = 'rod = { part = "rod", mass = 2, length = 0.9, hinge = 0 }'
SWING = 'bob = { part = "ball" }\ncord = { part = "rope", ends = ["bob", "ceiling"], length = 2, swing = 50 }'
DROP = 'drop = { part = "ball", mass = 0.3 }\nair = { part = "drag", on = "drop", %s }\nduration = %s'
# By name: the physics, the find, the statement, and the expected fragments of the text.
CASES = {
    "falling_rod": (
        ROD,
        "abs(min.rod.spin)",
        "",
        ["is at its middle, and descends by L/2", "m g (L/2) = ½ I", "inertia about the pivot"],
    ),
    "rod_torque": (ROD, "abs(initial.rod.angular_acceleration)", "", ["acts at its center, L/2 from each"]),
    "physical_pendulum": (
        ROD.replace("}", ", angle = -86 }"),
        "small_period",
        "",
        ["torque about the pivot is τ"],
    ),
    "struck_rod": (
        """
        seen_from_above = true
        rod = { part = "rod", mass = 2, length = 0.9, hinge = "center", angle = 90 }
        dart = { part = "ball", mass = 0.3, speed = 5, aimed_at = "rod", at = 0 }
        restitution = 0
        """,
        "abs(after.impact.rod.spin)",
        "",
        ["The dart strikes at a perpendicular distance L/2 from the pivot.", "m₂ (L/2)²"],
    ),
    "swing": (
        SWING,
        "max.bob.speed",
        "Find its maximum speed.",
        ["descends by L", "is greatest at the lowest"],
    ),
    "complement": (
        """
        sign = { part = "block", mass = 4 }
        cord = { part = "rope", ends = ["sign", "ceiling"], direction = 110 }
        stay = { part = "rope", ends = ["sign", "wall"], direction = 0 }
        """,
        "initial.cord.tension",
        "A cord is 20° from the vertical.",
        ["θ = 90° − 20° = 70°"],
    ),
    "approach": (
        """
        bus = { part = "block", on = "floor", speed = 9, lane = 1, at = 0 }
        van = { part = "block", on = "floor", speed = 4, direction = "left", lane = 2, at = 130 }
        until = "bus.x = van.x"
        """,
        "final.time",
        "",
        ["d_van is the distance traveled"],
    ),
    "power": (
        """
        load = { part = "block", mass = 50, height = 1, speed = 0.3, direction = "up" }
        hoist = { part = "force", on = "load", size = "= load.mass * gravity", direction = "up" }
        duration = 2
        """,
        "initial.load.hoist_power",
        "",
        ["so the forces balance, and F = m", "Power is force times speed"],
    ),
    "heat": (
        'box = { part = "block", mass = 3, on = "floor", speed = 6, friction = 0.2 }\n'
        'until = "box.distance = 2 m"',
        "-final.box.friction_work",
        "",
        ["The work done against friction"],
    ),
    "smooth_slope": (
        'slide = { part = "track", pieces = [{ drop = 3 }, { length = 2 }] }\n'
        'sled = { part = "block", on = "slide" }',
        "max.sled.speed",
        "",
        ["There is no friction, and the normal force does no work."],
    ),
    "linear_drag": (DROP % ("linear = 2", 2), "final.drop.speed", "", ["m g − b v = 0"]),
    "quadratic_drag": (DROP % ("quadratic = 0.5", 2), "final.drop.speed", "", ["m g − c v² = 0"]),
    "early_drag": (DROP % ("linear = 2", 0.3), "final.drop.speed", "", ["Separate the variables"]),
    "stated_time": (DROP % ("linear = 2", 2), "final.drop.speed", "After 2 s?", ["Separate the variables"]),
}


def format_derivation(text):
    variant = solve_variants(build_clip(tomllib.loads(text), Path("clip.toml")))[0]
    return format_text(list_derived_steps(variant, derive_solution(variant))).replace("\u00a0", " ")


def format_problem(physics, find, statement=""):
    header = f'problem = "{statement}"\n' * bool(statement)
    return format_derivation(f'{header}system = "mechanism"\nfind.v = "{find}"\n[physics]\n{physics}')


@pytest.mark.parametrize(("physics", "find", "statement", "expected"), CASES.values(), ids=CASES)
def test_the_origin_is_stated(physics, find, statement, expected):
    text = format_problem(physics, find, statement)
    assert [fragment for fragment in expected if fragment not in text] == [], text
    assert "No formula" not in text


def test_a_speed_at_the_bottom_has_no_remark_on_a_maximum():
    text = format_problem(SWING, "max.bob.speed", "How fast is it at the bottom?")
    assert "greatest" not in text
    assert text.endswith(f"{math.sqrt(2 * 9.81 * 2 * (1 - math.cos(math.radians(50)))):.3g} m/s")


def test_the_work_of_a_belt_is_not_called_thermal_energy():
    physics = """
        belt = { part = "floor", speed = 3 }
        box = { part = "block", mass = 3, on = "belt", friction = 0.2 }
        duration = 0.5
    """
    assert "thermal" not in format_problem(physics, "abs(final.box.friction_work)")


def test_an_angle_of_many_turns_is_in_radians_alone():
    physics = 'fan = { part = "wheel", hinge = "center", spin = 30 }\nduration = 4'
    assert format_problem(physics, "final.fan.angle").endswith("= 120 rad")


def test_a_truss_is_derived_without_a_warning():
    assert "H = 213 N" in format_derivation((ROOT / "config/linkages/truss.toml").read_text("utf-8"))
