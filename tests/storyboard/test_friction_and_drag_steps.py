"""The diagrams, signs and end conditions of problems with friction, drag, brakes and springs."""

import math

import pytest

from mechanim.analysis.diagrams.vectors import append_given_magnitude, build_force_overlays
from mechanim.analysis.variants import solve_variants
from mechanim.clip.lecture import load_lecture
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line

SKYDIVER = """
system = "mechanism"
given = { m = "80 kg", c = "0.5 kg/m", g = "9.81 m/s^2" }
find = { v = "final.diver.speed" }
show.free_body = ["diver"]
solution = [{ formula = "v = sqrt(m * g / c)", equals = "final.diver.speed" }]
[physics]
diver = { part = "block", mass = "= m" }
air = { part = "drag", on = "diver", quadratic = "= c" }
duration = 25
"""
BELT = """
system = "mechanism"
given = { u = "3 m/s" }
find = { t1 = "carried.time" }
moments.carried = "box.speed = u"
[physics]
floor = { part = "floor", speed = "= -u" }
box = { part = "block", on = "floor", friction = 0.4 }
duration = 1.5
"""
UPHILL = """
system = "mechanism"
derive = "forces"
find = { d = "turn.block.distance" }
[physics]
slope = { part = "incline", angle = "40°" }
block = { part = "block", on = "slope", speed = "5 m/s", direction = "uphill", friction = 0.1 }
until = "block.displacement_y = 0"
"""
TARGET_SPEED = """
system = "mechanism"
problem = "A box slides down a slope of 30°. When does it reach {w}?"
given = { w = "3 m/s" }
find = { t1 = "final.time" }
[physics]
slope = { part = "incline", angle = "30°" }
box = { part = "block", on = "slope" }
until = "box.speed = w"
"""
BRAKE = """
system = "mechanism"
find = { t = "final.time" }
[physics]
wheel = { part = "wheel", mass = "10 kg", radius = "0.5 m", hinge = "center", spin = "20 rad/s" }
brake = { part = "torque", on = "wheel", size = "-6 N*m" }
until = "wheel.spin = 0"
"""
SPRING = """
system = "mechanism"
find = { a = "max.block.acceleration" }
[physics]
block = { part = "block", mass = "2 kg", on = "floor" }
spring = { part = "spring", ends = ["wall", "block"], stiffness = 100, stretch = 0.1 }
"""
ROD = """
system = "mechanism"
find = { omega = "abs(min.rod.spin)" }
[physics]
rod = { part = "rod", mass = "2 kg", length = "1 m", hinge = 0, angle = 0 }
"""


@pytest.fixture
def build_steps(write_file):
    def build(text):
        (clip,) = load_lecture(write_file(text)).clips.values()
        return {step.id: step for step in build_storyboard(clip).steps}

    return build


def format_script(steps):
    return " ".join(format_plain_line(line) for step in steps.values() for line in step.sentences)


def list_written_reasons(steps):
    return [format_plain_line(step.reason) for step in steps.values() if step.section == "Equations"]


def test_diagram_of_a_terminal_speed_has_balanced_forces(build_steps):
    steps = build_steps(SKYDIVER)
    diagram = steps["solve.1"].illustration
    assert [force.vector for force in diagram.forces] == pytest.approx([-784.8j, 784.8j], rel=1e-3)
    assert diagram.acceleration is None
    assert steps["forces.diver.axes"].illustration.acceleration.direction == pytest.approx(-1j)
    assert "terminal speed is 39.6" in format_script(steps)
    assert "the speed levels off" in format_script(steps)


def test_belt_has_the_direction_and_the_end_of_the_slipping(build_steps):
    steps = build_steps(BELT)
    assert "slips backward relative to it, so friction points to the left" in format_script(steps)
    assert "The slipping ends when the box moves as fast as the floor." in list_written_reasons(steps)


def test_deceleration_states_its_signs_and_has_a_graph_of_position(build_steps):
    steps = build_steps(UPHILL)
    script, uphill = format_script(steps), steps["motion.graph"].illustration.direction
    assert uphill.imag > 0
    axes = steps["forces.block.axes"].illustration.axes
    assert all((axis.direction / uphill).real > -1e-6 for axis in axes)
    assert (
        script.count("second law, we count that direction as positive") == script.count("The minus sign") == 1
    )
    curve = steps["check"].measurements[0].curve
    angle = math.radians(40)
    expected = 25 / (2 * 9.81 * (math.sin(angle) + 0.1 * math.cos(angle)))
    assert (curve.values.max(), curve.values[-1]) == pytest.approx((expected, 0), abs=2e-3)


def test_until_condition_is_written_before_its_equation(build_steps):
    assert "This goes on until the box’s speed is w." in list_written_reasons(build_steps(TARGET_SPEED))


def test_braking_torque_opposes_the_rotation_and_explains_the_minus_sign(build_steps):
    script = format_script(build_steps(BRAKE))
    assert "acts against the rotation" in script
    assert "the slope of the line is −α" in script
    assert "The minus sign is there because the rotation is slowing down" in script


def test_arrow_of_a_clockwise_torque_has_its_magnitude(write_file):
    (clip,) = load_lecture(write_file(BRAKE)).clips.values()
    (variant,) = solve_variants(clip)
    (couple,) = (overlay for overlay in build_force_overlays(variant, 0) if overlay.is_couple)
    assert append_given_magnitude(variant, couple).text.split()[-3:] == ["=", "6", "N·m"]


def test_stretched_spring_has_its_law_and_no_axis_against_the_displacement(build_steps):
    steps = build_steps(SPRING)
    assert "Hooke’s law" in format_script(steps)
    assert all(axis.direction.real > -1e-6 for axis in steps["forces.block"].illustration.axes)


def test_greatest_spin_of_a_swing_is_read_on_its_first_pass(build_steps):
    curve = build_steps(ROD)["check"].measurements[0].curve
    assert curve.point == pytest.approx((curve.times[-1] / 2, math.sqrt(3 * 9.81)), rel=0.02)
