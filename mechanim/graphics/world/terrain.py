"""The extents of decorations, and contact tests between bodies and terrain."""

import numpy as np

from mechanim.graphics.core.viewport import Extent
from mechanim.graphics.scene_graph.geometry import Rect, is_inside_polygon
from mechanim.graphics.sprites.aircraft import get_aspect_ratio
from mechanim.graphics.sprites.person.hand import FIST_LENGTH
from mechanim.graphics.world.bodies import HALO_RADIUS
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.graphics.world.scenery import SLAB_THICKNESS, WATER_DEPTH
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Mask
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.visual_model import VisualModel

_VISIBLE_CLIFF_WIDTH = 0.5


def compute_pin_extents(visuals: VisualModel, trajectory: Trajectory) -> list[Extent]:
    pins = [
        outline.points for outline in compute_outlines(visuals, trajectory) if outline.stroke_style == "pin"
    ]
    return [Extent(Rect.from_points(pin), Rect(0, 0, 0, 0).with_margin(HALO_RADIUS)) for pin in pins]


def compute_terrain_extents(visuals: VisualModel, trajectory: Trajectory) -> list[Extent]:
    """Return extents that cover each surface, and a short part of the top of each cliff."""
    extents = []
    for outline in compute_outlines(visuals, trajectory):
        if outline.stroke_style == "band" and outline.material == "water":  # both banks are in view
            extents.append(
                Extent(Rect.from_points(outline.points), Rect(0, 0, 0, 0).with_margin(SLAB_THICKNESS))
            )
        if outline.stroke_style in ("belt", "plane", "band"):
            continue
        points = outline.points.reshape(-1, 2)
        if outline.stroke_style == "disc":
            points = points[0] + np.linalg.norm(points[1] - points[0]) * np.array([[-1], [1]])
        if outline.stroke_style == "aircraft":
            half_size = abs(points[1, 0] - points[0, 0]) * np.array([1, get_aspect_ratio(outline)])
            points = np.vstack([points[::2] - half_size, points[::2] + half_size])
        corners = points[np.isfinite(points).all(axis=1)]
        is_unbounded = len(corners) < len(points)
        cliff_margin = _VISIBLE_CLIFF_WIDTH if is_unbounded and len(corners) else 0
        if not len(corners):
            corners = np.array([(trajectory.positions[0, 0, 0], points[:, 1].max())])
        margin = Rect(-cliff_margin, -0.2 if outline.stroke_style == "ground" else 0, cliff_margin, 0)
        if outline.stroke_style in ("slab", "coil"):
            margin = margin.with_margin(SLAB_THICKNESS)
        if outline.stroke_style == "hand":
            margin = margin.with_margin(FIST_LENGTH)
        if outline.material == "water":
            margin = margin._replace(bottom=-WATER_DEPTH)
        if outline.stroke_style == "axis":  # includes the axis label
            margin = margin.with_margin(0.5)
        extents.append(Extent(Rect.from_points(corners), margin))
    return extents


def is_crossed(outline: Outline, visuals: VisualModel, trajectory: Trajectory) -> bool:
    """Return whether `outline` is ground or walls that a body of `trajectory` passes through."""
    return bool(_is_penetrating(outline, visuals, trajectory, -1e-6).any())


def is_touched(outline: Outline, visuals: VisualModel, trajectory: Trajectory) -> bool:
    return outline.stroke_style == "walls" or bool(_is_penetrating(outline, visuals, trajectory, 1e-6).any())


def _is_penetrating(outline: Outline, visuals: VisualModel, trajectory: Trajectory, tolerance: float) -> Mask:
    """Return the mask (time, body) of penetration, with radii grown by `tolerance` × the motion's extent."""
    size = float(np.ptp(trajectory.positions[..., :2]))
    radii = (
        np.array([appearance.shape.corner_radius for appearance in visuals.bodies])[:, None]
        + tolerance * size
    )
    centers = trajectory.positions[..., :2]
    if outline.stroke_style == "walls":
        return ~is_inside_polygon(outline.points, centers + 0.99 * radii)
    if outline.stroke_style != "ground":
        return np.zeros(0, bool)
    max_coordinate = 2 * (
        np.abs(centers).max() + np.abs(outline.points[np.isfinite(outline.points)]).max() + radii.max()
    )
    corners = np.clip(outline.points, -max_coordinate, max_coordinate)
    # Ground heights differ slightly with the ball's radius, so only a center counts as crossing.
    lowest = centers - (radii if tolerance > 0 else tolerance * size) * np.array([0, 1])
    sides = [
        is_inside_polygon(corners, lowest + np.array([side * abs(tolerance) * size, 0])) for side in (-1, 1)
    ]
    return sides[0] & sides[1]
