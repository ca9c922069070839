from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line

CARTS = """
system = "mechanism"
physics.restitution = 0
physics.left = {{ part = "block", mass = 1, on = "floor", speed = 3, friction = {friction} }}
physics.right = {{ part = "block", mass = 2, on = "floor", speed = {speed}, direction = "left" }}
"""


def read_replays(clip):
    steps = (step for step in build_storyboard(clip).steps if step.id.startswith("motion."))
    return {step.id: " ".join(map(format_plain_line, step.sentences)) for step in steps}


def test_sticking_collision_keeps_its_momentum_and_loses_the_closed_form_fraction(write_file):
    replays = read_replays(load_clip(write_file(CARTS.format(friction=0, speed=0))))
    assert "straight line" in replays["motion.momentum"]
    assert "67% of the kinetic energy" in replays["motion.energy"]  # m₂/(m₁ + m₂)


def test_center_of_mass_rests_if_the_total_momentum_is_zero(write_file):
    replays = read_replays(load_clip(write_file(CARTS.format(friction=0, speed=1.5))))
    assert "stays at rest" in replays["motion.momentum"]


def test_momentum_is_not_claimed_under_friction(write_file):
    replays = read_replays(load_clip(write_file(CARTS.format(friction=0.05, speed=0))))
    assert list(replays) == ["motion.energy"]
    assert "%" not in replays["motion.energy"]


def test_only_a_flight_without_air_is_called_a_parabola():
    assert "parabola" in read_replays(load_clip(find_example("cannon")))["motion.components"]
    assert "motion.components" not in read_replays(load_clip(find_example("cannon_air")))
