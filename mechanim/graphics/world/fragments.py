"""Drawing of fragments as one whole body, up to the event that separates them."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import make_arc, make_polyline
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode, make_fill
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim.graphics.world.bodies import MIN_BODY_SIZE, BodyNode
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.enlargement import measure_body_size

_COINCIDENCE_TOLERANCE = 1e-4  # scene units


def join_fragments(sprites: Sequence[SceneNode], viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return `sprites`, with the fragments that start at one point replaced by a disc until they are apart.

    Each fragment is a sector of the disc, in its own color and in proportion to its mass.
    """
    nodes = {sprite.name: sprite for sprite in sprites}
    for event in viewport.trajectory.events:
        names = [name for name in event.bodies if name in nodes]
        indices = [viewport.frames.index(name) for name in names]
        paths = viewport.centers[:, indices]
        is_whole = np.logical_and.accumulate(
            (np.abs(paths - paths[:, :1]) < _COINCIDENCE_TOLERANCE).all(axis=1)
        )
        if len(names) < 2 or not is_whole[0] or is_whole[-1]:
            continue
        sizes = [measure_body_size(viewport.appearances[index].shape) * viewport.scale for index in indices]
        distances = np.abs(paths[:, :, None] - paths[:, None])
        is_overlapping = distances < np.add.outer(sizes, sizes) / 2 * ~np.eye(len(sizes), dtype=bool)
        is_sector = np.logical_and.accumulate(is_overlapping.any(axis=(1, 2)))
        departures = paths[is_whole.sum()] - paths[is_whole.sum()].mean()
        for index, sector in _draw_sectors(viewport, indices, departures, theme).items():
            body = viewport.frames.bodies[index]
            fragment = BodyNode(sector, viewport.track_center(index), viewport.track_angle(index), body)
            parts = [
                VisibilityNode(nodes[body.name].children, ~is_sector),
                VisibilityNode([fragment], is_sector),
            ]
            nodes[body.name] = GroupNode(parts).set_name(body.name)
    return list(nodes.values())


def _draw_sectors(
    viewport: Viewport, indices: list[int], departures: Array, theme: Theme
) -> dict[int, SceneNode]:
    """Return the sectors of a disc by body index, in the order of the directions `departures` (x + iy)."""
    shapes = [viewport.appearances[index].shape for index in indices]
    radius = max(
        1.15 * viewport.scale * max(shape.extent / 2 + shape.corner_radius for shape in shapes),
        MIN_BODY_SIZE / 2,
    )
    order = np.argsort(np.angle(departures))
    masses = viewport.frames.masses[indices][order]
    sweeps = math.tau * masses / masses.sum()
    starts = np.angle(departures[order[0]]) - sweeps[0] / 2 + np.cumsum(sweeps) - sweeps
    sectors: dict[int, SceneNode] = {}
    for index, start, sweep in zip(np.array(indices)[order], starts, sweeps, strict=True):
        arc = make_arc(start, sweep)
        outline = np.vstack([arc, make_polyline(np.vstack([arc[-1], np.zeros(3), arc[0]]))])
        color = compute_sprite_colors(viewport.colors[index], theme).fill
        sectors[int(index)] = make_fill(outline * radius, color)
    return sectors
