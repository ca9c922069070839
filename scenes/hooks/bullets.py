"""Ghosts of the two bullets at their initial positions, each with the direction of its flight."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle, make_styled_outline
from mechanim.graphics.core.viewport import Extent, Viewport, compute_view_axes
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_circle
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill, make_stroke
from mechanim_physics.trajectory.array_types import Array

_ARROW_LENGTH, _ARROW_GAP = 1.1, 0.15  # scene units; the length is that of the faster bullet
_MIN_ARROW_LENGTH = 0.5


class _BulletsHooks(SceneHooks):
    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        axes = compute_view_axes(variant.view_model.show.view)
        margin = _ARROW_LENGTH + _ARROW_GAP
        return [
            Extent(Rect.from_points([axes @ center]).with_margin(radius), Rect(-margin, 0, margin, 0))
            for center, radius, _ in _list_ghosts(variant)
        ]

    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        ghosts = _list_ghosts(variant)
        direction = np.sign(complex(*viewport.axes[:2, 0]))
        nodes: list[SceneNode] = []
        for (center, radius, velocity), color in zip(ghosts, viewport.colors, strict=False):
            position = viewport.to_screen(center)
            circle = make_circle(radius * viewport.scale) + position
            ghost = GroupNode([make_stroke(circle, color, 2, 0.5).with_fill(color, 0.16)])
            nodes.append(ghost.set_background())
            if velocity:
                fraction = abs(velocity) / max(abs(other) for *_, other in ghosts)
                heading = direction * np.sign(velocity)
                vector = heading * max(_ARROW_LENGTH * fraction, _MIN_ARROW_LENGTH)
                tip = complex(*position[:2]) - heading * (radius * viewport.scale + _ARROW_GAP)
                nodes.append(make_fill(make_styled_outline(tip - vector, vector, ArrowStyle.VELOCITY), color))
        return [GroupNode(nodes).set_name("initial_bullets")]


def _list_ghosts(variant: SolvedVariant) -> list[tuple[Array, float, float]]:
    """Return each bullet's initial center (m), radius (m) and x velocity (m/s), if the view can show them."""
    show = variant.view_model.show
    if show.view == "end" or show.is_field_set("strobes") or variant.frame_weights is not None:
        return []
    state = variant.display_trajectory
    return [
        (state.positions[0, index], variant.entries[f"{side}.radius"].value, state.velocities[0, index, 0])
        for index, side in enumerate(("left", "right"))
    ]


HOOKS = _BulletsHooks()
