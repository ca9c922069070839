"""The aircraft that drops a load. It is scenery, and has no color of its own."""

import math

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.sprites.designs import draw_sprite
from mechanim_physics.schema.look_catalog import LOOKS
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import BodyAppearance


def get_aspect_ratio(outline: Outline) -> float:
    """Return the height of the aircraft of `outline` divided by its width."""
    return LOOKS[outline.look].half_height / LOOKS[outline.look].half_width


def draw_aircraft(outline: Outline, nose_x: float, theme: Theme) -> SceneNode:
    """Return an aircraft about the origin, with its nose at `nose_x` (scene units)."""
    appearance = BodyAppearance(Box(1.0, get_aspect_ratio(outline)), outline.look)
    sprite = draw_sprite(appearance, abs(nose_x), theme.outline, theme, False, math.copysign(1, nose_x))
    assert sprite is not None  # a box always has a drawing
    return sprite
