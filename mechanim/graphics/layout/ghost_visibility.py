"""The hiding of default ghosts that a label, an arrow, a mark or a connector covers."""

from collections.abc import Sequence

import numpy as np

from mechanim.graphics.annotations.line_raster import LineRaster
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode
from mechanim.graphics.world.ghosts import GhostNode
from mechanim_physics.trajectory.array_types import Indices

_MIN_COVERING_WIDTH = 1.5  # of a stroke; a dimension's extension lines are thinner, and may end on a ghost
_OBSTACLE_WEIGHT = 0.9 * SOLID_WEIGHT  # a label on a ghost is legible, so it is not hidden there


def list_ghost_obstacles(nodes: Sequence[SceneNode]) -> list[Obstacle]:
    """Return an obstacle for each of the persistent ghosts among `nodes`."""
    return [
        Obstacle(center, half_size, radius=0.08, weight=_OBSTACLE_WEIGHT * node.is_visible)
        for node in nodes
        if isinstance(node, GhostNode) and node.is_persistent
        for center, half_size in node.core_boxes
    ]


def hide_covered_ghosts(
    nodes: Sequence[SceneNode], overlays: Sequence[SceneNode], viewport: Viewport, keyframes: Indices
) -> Sequence[SceneNode]:
    """Return `nodes`, with each ghost that is not persistent hidden where `overlays` cover it."""
    ghosts = [node for node in nodes if isinstance(node, GhostNode) and not node.is_persistent]
    if not ghosts:
        return nodes
    raster = LineRaster(overlays, viewport.rect, keyframes, _MIN_COVERING_WIDTH)
    frames = np.arange(len(viewport.frames.times))
    visible_ghosts = [node for node in nodes if node not in ghosts]
    for ghost in ghosts:
        is_covered = np.any(
            [
                raster.intersect_lines(np.full((len(keyframes), 1), center), half_size, keyframes)[0][:, 0]
                for center, half_size in ghost.core_boxes
            ],
            axis=0,
        )
        is_visible = ghost.is_visible & (np.interp(frames, keyframes, is_covered) == 0)
        visible_ghosts.append(
            VisibilityNode(ghost.children, is_visible).set_name(ghost.name).set_background()
        )
    return visible_ghosts
