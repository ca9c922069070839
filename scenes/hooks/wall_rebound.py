"""An inset that magnifies the first bounce."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Instant, track_passed_count
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.inset import Inset
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    compute_dash_ends,
    make_circle,
    make_polygon,
    make_polyline,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    PathNode,
    SceneNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import PathStyle, make_fill_style, make_stroke_style
from mechanim.graphics.world.decorations import compute_outlines
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.visual_model import VisualModel

_STEPS_BEFORE = 4
_STEPS_AFTER = 25
_MAX_MARGIN_STEP_COUNT = 6
_MAX_DOT_COUNT = 400
_FUTURE_OPACITY = 0.45
_FULL_DOT_HEIGHT = 3.5  # scene units; a lower inset has smaller dots
_DOT = make_circle(0.065)
_RIM = np.exp(1j * np.linspace(0, 2 * np.pi, 96, endpoint=False)).view(float).reshape(-1, 2)


class _BounceInsetHooks(SceneHooks):
    """Hooks that add the inset, with a dot at the ball's position in each time step."""

    def make_inset(self, variants: Sequence[SolvedVariant]) -> Inset | None:
        first = variants[0]
        is_requested = (
            first.view_model.show.get_value("close_up")
            and first.frame_weights is None
            and not first.is_overlaid
        )
        return (
            _BounceInset(first)
            if is_requested and all(variant.lab_trajectory.first("wall") for variant in variants)
            else None
        )


class _BounceInset:
    def __init__(self, variant: SolvedVariant) -> None:
        self._variant = variant
        self.window = _compute_window(variant.visuals, variant.lab_trajectory)

    def build_legend_entries(self) -> list[TextItem]:
        theme = self._variant.view_model.theme
        swatches = {
            "inside": partial(_draw_step_dot, theme, False),
            "outside": partial(_draw_step_dot, theme, True),
            "contact": partial(_draw_contact_line, theme, np.array([0, -0.17]), np.array([0, 0.17])),
        }
        return [
            TextItem(self._variant.format_label(label), theme.text, draw_swatch)
            for label, draw_swatch in swatches.items()
        ]

    def draw_nodes(self, viewport: Viewport) -> list[SceneNode]:
        return _draw_inset(viewport, self._variant.view_model.theme)


def _make_dot_style(theme: Theme, is_outside_dot: bool, opacity: float = 1.0) -> PathStyle:
    if is_outside_dot and theme.is_monochrome:
        return make_stroke_style(theme.text, 1.8, opacity).with_fill(theme.background, opacity)
    return make_fill_style(theme.quantity_colors["force"] if is_outside_dot else theme.text, opacity)


def _draw_step_dot(theme: Theme, is_outside_dot: bool) -> PathNode:
    return PathNode(_DOT, _make_dot_style(theme, is_outside_dot))


def _draw_contact_line(theme: Theme, start: Array, end: Array) -> PathNode:
    """Return a piece of the line on which the center is when the ball just touches the wall."""
    return make_stroke(make_segments(*compute_dash_ends(start, end)), theme.quiet_text, 2)


def _draw_inset(viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return the nodes of the inset: the walls, the first body and its step positions."""
    rect = viewport.rect
    scale = viewport.scale
    box, radius = _get_box_and_radius(viewport.visuals, viewport.trajectory)

    def clip_to_viewport(world: Rect) -> Rect:
        return viewport.rect_to_screen(world).intersect_with(rect)

    def list_visible_edges(world: Rect) -> list[tuple[Array, Array]]:
        corners = clip_to_viewport(world).corners
        sides = zip(corners, np.roll(corners, -1, axis=0), (1, 2, 3, 0), strict=True)
        return [(start, end) for start, end, side in sides if clip_to_viewport(world)[side] != rect[side]]

    return [
        make_fill(make_polygon(rect.corners), theme.ground),
        make_fill(make_polygon(clip_to_viewport(box).corners), theme.background),
        _draw_clipped_disc(viewport, radius * scale, viewport.colors[0]),
        *(make_stroke(make_segments(*edge), theme.outline, 5) for edge in list_visible_edges(box)),
        *(_draw_contact_line(theme, *edge) for edge in list_visible_edges(box.with_margin(-radius))),
        *_draw_step_dots(viewport, box.with_margin(-radius * (1 - 1e-9)), theme),
        make_stroke(make_polygon(rect.corners), theme.quiet_text, 2),
    ]


def _get_box_and_radius(visuals: VisualModel, trajectory: Trajectory) -> tuple[Rect, float]:
    return Rect.from_points(compute_outlines(visuals, trajectory)[0].points), visuals.bodies[
        0
    ].shape.corner_radius


def _compute_window(visuals: VisualModel, trajectory: Trajectory) -> Extent:
    """Return the inset's window. It depends only on the approach, so it is equal for all rebound rules."""
    box, radius = _get_box_and_radius(visuals, trajectory)
    center_bounds = box.with_margin(-radius)
    wall = trajectory.first("wall")
    assert wall is not None
    arrival = trajectory.at(wall.time, before=True)
    contact = np.clip(arrival.positions[0, 0, :2], center_bounds[:2], center_bounds[2:])
    step = arrival.velocities[0, 0, :2] * np.median(np.diff(trajectory.step_times))
    normal = np.eye(2)[int(np.abs(np.reshape(center_bounds, (2, 2)) - contact).min(axis=0).argmin())]
    outward = step * normal
    overshoot = np.sign(outward) * min(radius, 12 * float(np.abs(outward).max())) + 2.5 * outward
    # The whole ball is in view at the contact, unless its steps would then be too short to see.
    margin = min(1.2 * radius, _MAX_MARGIN_STEP_COUNT * float(np.linalg.norm(step)))
    points = [contact - _STEPS_BEFORE * step, contact + overshoot, contact + _STEPS_AFTER * (step - outward)]
    return Extent(Rect.from_points([*points, contact - margin, contact + margin]))


def _draw_clipped_disc(viewport: Viewport, radius: float, color: str) -> SceneNode:
    centers = viewport.track_center(0).map(to_xy)

    def compute_outline(instant: Instant) -> Array:
        # Clamping a convex outline to a rectangle leaves their intersection.
        return make_polygon(
            np.clip(_RIM * radius + centers.get_value(instant), viewport.rect[:2], viewport.rect[2:])
        )

    return DynamicPathNode(make_fill_style(color, 0.45), compute_outline)


def _draw_step_dots(viewport: Viewport, center_bounds: Rect, theme: Theme) -> list[SceneNode]:
    """Return the path through the ball's steps, and the dots inside and outside `center_bounds`."""
    # Both sides of each step, as a rule may move the ball.
    times = np.repeat(viewport.trajectory.step_times, 2)
    sides = [viewport.trajectory.at(times[::2], before=side).positions[:, 0] for side in (True, False)]
    positions = np.stack(sides, axis=1).reshape(-1, 3)
    points = viewport.to_screen(positions)
    inner = viewport.rect.with_margin(-0.07)
    is_in_view = np.all((points[:, :2] >= inner[:2]) & (points[:, :2] <= inner[2:]), axis=1)
    indices = np.flatnonzero(is_in_view)[:_MAX_DOT_COUNT]
    points = points[indices]
    is_joined = np.diff(indices) == 1
    is_outside = np.any(
        (positions[indices, :2] < center_bounds[:2]) | (positions[indices, :2] > center_bounds[2:]), axis=1
    )
    counts = track_passed_count(viewport.timeline, times[indices])
    dot = _DOT * np.clip(viewport.rect.height / _FULL_DOT_HEIGHT, 0.6, 1)

    def compute_path(count: int) -> Array:
        return np.asarray(make_polyline(points[:count])[np.repeat(is_joined[: max(count - 1, 0)], 4)])

    def compute_dots(is_outside_dot: bool, count: int) -> Array:
        return np.reshape(points[:count][is_outside[:count] == is_outside_dot, None] + dot, (-1, 3))

    layers: list[tuple[Callable[[float], PathStyle], Callable[[int], Array]]] = [
        (partial(make_stroke_style, theme.quiet_text, 2), compute_path),
        (partial(_make_dot_style, theme, False), partial(compute_dots, False)),
        (partial(_make_dot_style, theme, True), partial(compute_dots, True)),
    ]
    future_steps: list[SceneNode] = []
    past_steps: list[SceneNode] = []
    for make_style, compute_points in layers:
        future_steps.append(PathNode(compute_points(len(points)), make_style(_FUTURE_OPACITY)))
        past_steps.append(
            DynamicPathNode(make_style(1), partial(_compute_passed_points, compute_points, counts))
        )
    return [VisibilityNode(future_steps, viewport.timeline.is_answered), *past_steps]


def _compute_passed_points(
    compute_points: Callable[[int], Array], counts: ArrayTrack, instant: Instant
) -> Array:
    return compute_points(counts.get_value(instant))


HOOKS = _BounceInsetHooks()
