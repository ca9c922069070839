"""The reasons and the interpretations in a worked example's narration."""

import math

import pytest

from mechanim.clip.lecture import load_lecture
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.paragraphs import format_plain_line

PENDULUM = """
system = "mechanism"
find = { v = "max.bob.speed" }
[physics]
bob = { part = "ball", mass = "2 kg" }
cord = { part = "rope", ends = ["ceiling", "bob"], length = "1.5 m", swing = 50 }
"""
COLLISION = """
system = "mechanism"
[find]
v = "after.impact.block.speed"
E = "before.impact.kinetic_energy - after.impact.kinetic_energy"
[physics]
block = { part = "block", mass = "2 kg", on = "floor", friction = %s }
clay = { part = "ball", mass = "0.1 kg", speed = "21 m/s", aimed_at = "block" }
restitution = 0
"""
EXPLOSION = """
system = "mechanism"
find = { v = "final.raft.speed" }
[physics]
gravity = 0
stone = { part = "ball", mass = "5 kg" }
raft = { part = "block", mass = "50 kg" }
blast = { part = "explosion", ends = ["stone", "raft"], velocities = [[10, 0]] }
"""


def build_steps(directory, text):
    path = directory / "clip.toml"
    path.write_text(text, encoding="utf-8")
    (clip,) = load_lecture(path).clips.values()
    return {step.id: step for step in build_storyboard(clip).steps}


def format_script(steps):
    return " ".join(format_plain_line(line) for step in steps.values() for line in step.sentences)


def test_pendulum_height_is_constructed_before_the_energy_bars(tmp_path):
    steps = build_steps(tmp_path, PENDULUM)
    assert list(steps)[1:4] == ["energy.height.triangle", "energy.height.difference", "energy.start"]
    construction = steps["energy.height.triangle"].illustration
    assert (construction.path_kind, construction.angle) == ("swing", pytest.approx(math.radians(50)))
    script = format_script(steps)
    assert "The tension acts at right angles to the motion" in script
    assert script.count(" rest") == 1 + format_script({"": steps["problem"]}).count(" rest")


@pytest.mark.parametrize(
    ("friction", "expected"), [(0.4, "friction has no time to matter"), (0, "no net outside force")]
)
def test_momentum_reason_depends_on_external_friction(tmp_path, friction, expected):
    script = format_script(build_steps(tmp_path, COLLISION % friction))
    assert expected in script
    assert "common speed just after the collision is 1.00 m/s" in script
    assert "kinetic energy lost is 21.0 J. That energy has gone into heat" in script


def test_explosion_pieces_are_ordered_so_that_they_move_apart(tmp_path):
    _, final_states = build_steps(tmp_path, EXPLOSION)["momentum.total"].illustration.sides
    assert [state.velocity for state in final_states] == pytest.approx([-1, 10])
