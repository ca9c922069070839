"""The ice, the initial position of the stick, and the trails of its two ends."""

from functools import partial

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.cards import make_card_outline
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_segments
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim.graphics.world.materials import get_material_colors
from mechanim.graphics.world.trails import draw_trail
from mechanim_physics.measures import compute_point_positions

_ICE_OPACITY = 0.4  # low, so that labels and arrows keep their contrast
_INITIAL_STICK_WIDTH, _INITIAL_STICK_OPACITY = 9, 0.22
_PUCK_LABEL_DEPTH = 1.15  # scene units below the puck's center


class _PuckStickHooks(SceneHooks):
    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        """Return space below the puck, where its label can pass the end of the stick."""
        trajectory = variant.lab_display_trajectory
        start = trajectory.positions[:1, trajectory.index("puck")]
        return [Extent(Rect.from_points(start), Rect(0, -_PUCK_LABEL_DEPTH, 0, 0))]

    def draw_backdrop(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        theme = variant.view_model.theme
        color = theme.blend_with_background(get_material_colors("ice", theme).fill, _ICE_OPACITY)
        return [make_fill(make_card_outline(viewport.rect), color).set_background().set_name("ice")]

    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        show = variant.view_model.show
        has_end_trails = show.get_value("end_trails")
        if not (has_end_trails or (show.trails and variant.frame_weights is None)):
            return []
        stick = variant.lab_trajectory.index("stick")
        color = viewport.colors[stick]
        ends = [
            partial(compute_point_positions, body=stick, local_offset=end)
            for end in variant.appearances[stick].shape.vertices
        ]
        start = make_segments(*(viewport.to_screen(end(viewport.frames)[0])[:2] for end in ends))
        return [
            make_stroke(start, color, _INITIAL_STICK_WIDTH, _INITIAL_STICK_OPACITY),
            *(draw_trail(viewport, end, show, color, width=2.5) for end in ends if has_end_trails),
        ]


HOOKS = _PuckStickHooks()
