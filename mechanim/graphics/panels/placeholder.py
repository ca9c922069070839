"""The question mark that replaces a card's contents while a pause hides them."""

import math

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Mask

_MAX_SIZE = 1.3  # scene units
_MAX_HEIGHT_FRACTION = 0.6
_OPACITY = 0.6


def draw_placeholder(rect: Rect, is_hidden: Mask, font_source: Caption, theme: Theme) -> list[SceneNode]:
    """Return a question mark at the center of `rect`, in the frames in which `is_hidden` is true."""
    if not is_hidden.any():
        return []
    size = min(_MAX_SIZE, _MAX_HEIGHT_FRACTION * rect.height)
    block = typeset_caption(font_source.with_text("?"), math.inf, size)
    left, top = (rect.left + rect.right - block.width) / 2, (rect.bottom + rect.top + block.height) / 2
    color = theme.blend_with_background(theme.quiet_text, _OPACITY)
    return [VisibilityNode([TextNode(block, left, top, color)], is_hidden).set_name("placeholder")]
