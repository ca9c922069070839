"""A person who has just released a projectile. She is scenery, and does not move."""

import math

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.nodes import SceneNode, TranslationNode
from mechanim.graphics.sprites.person import poses
from mechanim.graphics.sprites.person.gear import Gear
from mechanim.graphics.sprites.person.side_view import draw_side_view
from mechanim.graphics.sprites.person.skeleton import SOLE_Y

_MIN_DRAWN_HEIGHT = 0.45  # scene units
_ARM_LENGTH = 0.32  # in body heights


def draw_thrower(hand: complex, rear: complex, height: float, theme: Theme) -> list[SceneNode]:
    """Return a person of `height` (scene units) with a hand at `hand`, or nothing if that is too small.

    `rear` is any point on the ground behind her. Both points are x + iy on screen.
    """
    if height < _MIN_DRAWN_HEIGHT:
        return []
    pose = poses.make_ground_pose(-0.02j, 0.04, (0j, -0.1 - 0.31j), (-0.11, 0.09))
    rise = (hand - rear).imag / height + SOLE_Y - pose.shoulder.imag
    grip = pose.shoulder + complex(math.sqrt(max(_ARM_LENGTH**2 - rise**2, 0.01)), rise)
    facing = math.copysign(1, (hand - rear).real)
    pose = pose._replace(near_hand=grip)
    sprite = draw_side_view(pose, Gear.NONE, facing, height, theme.outline, theme.outline, theme)
    center = hand - height * complex(facing * grip.real, grip.imag)
    return [TranslationNode([sprite], np.array([center.real, center.imag, 0.0]))]
