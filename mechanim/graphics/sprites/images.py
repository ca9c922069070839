"""Drawing of the instructor's own image as a sprite."""

from pathlib import Path

import numpy as np

from mechanim.clip.style.look_images import LookImage, load_look_image
from mechanim.graphics.scene_graph.geometry import make_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import PathNode
from mechanim.graphics.scene_graph.shapes import make_fill_style
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.visual_model import BodyAppearance

_MAX_HEIGHT_RATIO = 1.6  # of a tall image to the height of a wide box
_UNIT_CORNERS = np.array([-1 + 1j, 1 + 1j, 1 - 1j, -1 - 1j])  # clockwise from the top left


def place_image(appearance: BodyAppearance, scale: float) -> tuple[LookImage, PlanarArray]:
    """Return the image of `appearance`, and its corners on screen. It keeps its proportions."""
    image, shape = load_look_image(Path(appearance.sprite)), appearance.shape
    width, height = image.image.size
    corners = _UNIT_CORNERS.real * width + 1j * _UNIT_CORNERS.imag * height
    if shape.is_slender:
        return image, corners * complex(*shape.vertices[1]) * scale / width
    if shape.is_circular:
        return image, corners * shape.corner_radius * scale / max(width, height)
    half_width, half_height = shape.vertices.max(axis=0) * scale
    max_half_height = half_height * (_MAX_HEIGHT_RATIO if half_width > half_height else 1)
    factor = min(half_width / width, max_half_height / height)
    return image, corners * factor + 1j * (factor * height - half_height)  # it stands on the base of the box


def draw_image(appearance: BodyAppearance, scale: float, color: str, opacity: float) -> PathNode:
    """Return the image as a leaf. It is never mirrored, since it may have text."""
    image, corners = place_image(appearance, scale)
    return PathNode(make_polygon(to_xy(corners)), make_fill_style(color, opacity)._replace(image=image))
