"""The floor y = 0, the shadow of the path and the path ahead, which give the oblique view its depth."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.solids import make_planar_polygon
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_polyline, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill, make_stroke
from mechanim.graphics.world.trails import draw_future_path
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.perspective import OBLIQUE_PROJECTION

_CELL_COUNT = 6  # along the floor's longer side
_MARGIN_FRACTION = 0.12  # of the path's extent


class _SpacePathHooks(SceneHooks):
    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        return [Extent(Rect.from_points(to_xy(_project_floor_grid(variant))))]

    def draw_backdrop(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        if variant.is_overlaid and variant.variant_index:
            return []
        theme = variant.view_model.theme
        grid = viewport.complex_to_screen(_project_floor_grid(variant))
        lines = make_segments(to_xy(np.append(grid[0], grid[:, 0])), to_xy(np.append(grid[-1], grid[:, -1])))
        floor = make_fill(make_planar_polygon(grid[[0, -1, -1, 0], [0, 0, -1, -1]]), theme.outline, 0.12)
        shadow = viewport.complex_to_screen(
            variant.lab_trajectory.positions[:, 0] * (1, 0, 1) @ OBLIQUE_PROJECTION
        )
        strokes = (
            make_stroke(lines, theme.grid, 1.8),
            make_stroke(make_polyline(to_xy(shadow)), theme.outline, 2, 0.6),
        )
        return [GroupNode([floor, *strokes]).set_background().set_name("floor")]

    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        # The path surrounds the arrows, so a label that avoided it would need a long leader.
        return [
            node.set_background()
            for node in draw_future_path(viewport, variant.view_model.show, variant.view_model.theme)
        ]


def _project_floor_grid(variant: SolvedVariant) -> PlanarArray:
    """Return the vertices (x, z) of a square grid that covers the origin and the path, as x + iy in m."""
    path = np.vstack([variant.lab_trajectory.positions[:, 0], np.zeros(3)])
    extent = float(np.ptp(path, axis=0).max()) or 1.0
    step = extent * (1 + 2 * _MARGIN_FRACTION) / _CELL_COUNT
    xs, zs = (
        step * np.arange(np.floor(values.min() / step - 0.1), np.ceil(values.max() / step + 0.1) + 1)
        for values in path.T[::2]
    )
    return np.asarray(xs[:, None] * OBLIQUE_PROJECTION[0] + zs * OBLIQUE_PROJECTION[2])


HOOKS = _SpacePathHooks()
