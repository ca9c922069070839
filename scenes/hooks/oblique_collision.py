"""Guides for an oblique collision of two balls in open space: their paths, and a right angle between them."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import make_polyline, to_xy
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode, make_stroke
from mechanim.graphics.world.trails import draw_future_path

_RIGHT_ANGLE_SIZE = 0.26  # scene units
_MAX_RIGHT_ANGLE_COSINE = 1e-3


class ObliqueCollisionHooks(SceneHooks):
    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        trajectory, show = viewport.trajectory, variant.view_model.show
        impact = trajectory.first("impact")
        is_open_space = not (trajectory.gravity or variant.visuals.decorations)
        if not (impact and is_open_space and len(variant.lab_trajectory.bodies) == 2) or variant.is_overlaid:
            return []
        velocities = trajectory.velocities[[0, -1]] @ (1, 1j, 0)
        products = np.outer(velocities, velocities.conjugate())
        if np.abs(products.imag).max() <= 1e-9 * np.abs(products).max():  # head-on
            return []
        theme = variant.view_model.theme
        paths = [*draw_future_path(viewport, show, theme, 0), *draw_future_path(viewport, show, theme, 1)]
        return [*paths, *_draw_right_angle(variant, viewport, impact.time)] if paths else []


def _draw_right_angle(variant: SolvedVariant, viewport: Viewport, impact_time: float) -> list[SceneNode]:
    """Return the mark where the lines of the final velocities cross, if they are perpendicular."""
    velocities = viewport.trajectory.velocities[-1] @ (1, 1j, 0)
    first, second = np.sign(velocities)
    if not velocities.all() or abs((first / second).real) > _MAX_RIGHT_ANGLE_COSINE:
        return []
    ends = viewport.to_screen(viewport.trajectory.positions[-1]) @ (1, 1j, 0)
    vertex = ends[0] + first * ((ends[1] - ends[0]) / first).real
    starts = viewport.to_screen(viewport.trajectory.at(impact_time).positions[0]) @ (1, 1j, 0)
    color = variant.view_model.theme.quiet_text
    square = vertex + _RIGHT_ANGLE_SIZE * np.array([first, first + second, second])
    nodes = [
        make_stroke(make_polyline(to_xy(np.array([starts[0], vertex, starts[1]]))), color, 1.6, 0.6),
        make_stroke(make_polyline(to_xy(square)), color, 2.5),
    ]
    return [VisibilityNode(nodes, viewport.timeline.is_answered).set_name("right_angle")]
