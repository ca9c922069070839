"""Drawing of the cannon on its carriage, and of the path ahead."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.measurements import draw_position_marker
from mechanim.graphics.core.solids import make_planar_polygon
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_rounded_polygon, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode, make_fill, make_stroke
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim.graphics.world.trails import draw_future_path
from mechanim_physics.systems.cannon.muzzle import compute_muzzle_distance
from mechanim_physics.trajectory.array_types import Array, PlanarArray

# The cannon's lengths are in bore radii, from the center of the breech. It fires toward +x.
_BARREL_LENGTH, _MIN_BARREL_LENGTH = 2.8, 1.6
_WHEEL_RADIUS, _WHEEL_X = 1.0, -0.2
_TRAIL = np.array([-0.2 - 0.3j, -0.5 + 0.65j, -2.3 - 0.6j, -2.6 - 0.6j, -2.6 - 1j, -2.0 - 1j])
_SPOKE_COUNT = 8
_MIN_BORE_RADIUS, _MAX_BORE_RADIUS = 0.2, 0.5  # scene units; a larger ball gets only a translucent barrel
_TYPICAL_BORE_RADIUS = 0.36  # scene units, of an enlarged ball
_THROW_PATTERN = re.compile(
    r"\b(throw[ns]?|threw|toss(e[sd])?|kick(s|ed)?|punt(s|ed)?|pitche[sd]|serve[sd]|batted|golfer)\b"
)
_GUN_PATTERN = re.compile(r"cannon|\b(gun|mortar|launcher|barrel|muzzle)")
_WOOD_COLOR, _DARK_WOOD_COLOR = "#C8905A", "#8A5C34"


class _FlightHooks(SceneHooks):
    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        is_curved = variant.frame_weights is None and np.ptp(variant.lab_trajectory.positions[..., 0])
        path = (
            draw_future_path(viewport, variant.view_model.show, variant.view_model.theme) if is_curved else []
        )
        if not (path and variant.lab_trajectory.first("landing")):
            return path
        # The path is that of the center, so it ends one radius above the ground.
        is_visible = viewport.timeline.is_answered & viewport.timeline.get_visibility("trails")
        return [
            *path,
            VisibilityNode([draw_position_marker(viewport, 0, viewport.centers[-1, 0])], is_visible),
        ]


class _CannonHooks(_FlightHooks):
    def select_hooks(self, variants: Sequence[SolvedVariant]) -> SceneHooks:
        """Omit the cannon if overlaid variants differ in their angles."""
        directions = {_get_direction(variant) for variant in variants if variant.is_overlaid}
        return _FlightHooks() if len(directions) > 1 else self

    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        if not _has_cannon(variant):
            return []
        start = complex(*variant.lab_trajectory.positions[0, 0, :2])
        rotation = _get_direction(variant)
        outline = np.append(_make_barrel_profile(_BARREL_LENGTH) * rotation, _mirror_points(_TRAIL, rotation))
        outline -= _compute_setback(rotation, _MIN_BARREL_LENGTH * (rotation.imag > 0)) * rotation
        stub = _make_barrel_profile(_MIN_BARREL_LENGTH) * rotation * _get_ball_radius(variant)
        return [
            Extent(Rect.from_points(to_xy([start])), Rect.from_points(to_xy(outline * _TYPICAL_BORE_RADIUS))),
            Extent(Rect.from_points(to_xy(start + stub))),
        ]

    def draw_solids(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        """Return the cannon if it is behind the ball, which it would otherwise hide at the end."""
        is_behind = variant.frame_weights is None and _is_ball_in_barrel_at_end(variant, viewport)
        return _draw_cannon(variant, viewport) if is_behind else []

    def draw_fixtures(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        return [] if _is_ball_in_barrel_at_end(variant, viewport) else _draw_cannon(variant, viewport)


def _is_ball_in_barrel_at_end(variant: SolvedVariant, viewport: Viewport) -> bool:
    start, end = variant.lab_trajectory.positions[[0, -1], 0]
    return math.dist(start, end) * viewport.scale < (_BARREL_LENGTH + 1) * _MAX_BORE_RADIUS


def _compute_setback(direction: complex, muzzle_distance: float) -> float:
    """Return the distance from the breech to the ball's start. Like `muzzle_distance`, it is in bore radii.

    It completes the barrel's length, unless the breech would then be in the ground or off its carriage.
    """
    max_height = 0.1 if direction.imag > 0 else 1.0
    return min(max(_BARREL_LENGTH - muzzle_distance, 0.0), max_height / max(abs(direction.imag), 1e-9))


def _draw_cannon(variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
    if not _has_cannon(variant):
        return []
    path = viewport.to_screen(variant.lab_trajectory.positions[:, 0]) @ (1, 1j, 0)
    ball_radius = _get_ball_radius(variant) * viewport.scale
    unit = max(ball_radius, _MIN_BORE_RADIUS)
    direction = _get_direction(variant)
    theme = variant.view_model.theme
    if unit > _MAX_BORE_RADIUS:
        stub = path[0] + unit * direction * _make_barrel_profile(_MIN_BARREL_LENGTH)
        return [make_fill(make_planar_polygon(stub), theme.outline, 0.4).set_name("cannon")]
    muzzle_distance = compute_muzzle_distance(np.asarray(path)) / unit
    setback = _compute_setback(direction, muzzle_distance)
    length = max(setback + muzzle_distance, _MIN_BARREL_LENGTH)
    breech = path[0] - unit * setback * direction
    colors = compute_sprite_colors(variant.color, theme)

    def place_on_barrel(points: PlanarArray) -> Array:
        return make_planar_polygon(
            breech + unit * direction * (points.conj() if direction.real < 0 else points)
        )

    bands = [
        place_on_barrel(Rect(left, -width, right, width).corners @ np.array([1, 1j]))
        for left, right, width in (
            (length - 0.38, length, 1.12),
            (length / 2 - 0.12, length / 2 + 0.12, 1.07),
        )
    ]
    highlight = np.array([0.2 + 0.45j, length + 0.4j, length + 0.68j, 0.2 + 0.75j])
    origin = complex(breech.real, path[0].imag + unit - ball_radius)  # one bore radius above the ground
    hub = origin + unit * _mirror_points(np.array([_WHEEL_X + 1j * (_WHEEL_RADIUS - 1)]), direction)[0]
    nodes = [
        make_fill(make_planar_polygon(origin + unit * _mirror_points(_TRAIL, direction)), _DARK_WOOD_COLOR),
        make_fill(place_on_barrel(_make_barrel_profile(length)), colors.dark),
        make_fill(place_on_barrel(highlight), colors.metal, 0.3),
        make_fill(np.vstack(bands), theme.outline),
        _draw_wheel(hub, unit * _WHEEL_RADIUS),
    ]
    return [GroupNode(nodes).set_name("cannon")]


def _has_cannon(variant: SolvedVariant) -> bool:
    """Return whether to draw the cannon. By default, a ball that the wording says is thrown has none."""
    show = variant.view_model.show
    wording = variant.view_model.wording.lower()
    is_thrown = _THROW_PATTERN.search(wording) and not _GUN_PATTERN.search(wording)
    if is_thrown and not show.is_field_set("barrel"):
        return False
    return bool(show.get_value("barrel") and variant.entries["speed"].value)


def _get_ball_radius(variant: SolvedVariant) -> float:
    return variant.appearances[0].shape.corner_radius


def _get_direction(variant: SolvedVariant) -> complex:
    return complex(np.exp(1j * math.radians(variant.entries["angle"].value)))


def _mirror_points(points: PlanarArray, direction: complex) -> PlanarArray:
    """Return `points`, mirrored in x if `direction` is toward −x."""
    return -points.conj() if direction.real < -1e-9 else points


def _make_barrel_profile(length: float) -> PlanarArray:
    breech = 1.02 * np.exp(1j * np.linspace(math.pi / 2, 3 * math.pi / 2, 17))
    return np.append(breech, [length - 1j, length + 1j])


def _draw_wheel(hub: complex, radius: float) -> SceneNode:
    def make_disc(fraction: float) -> Array:
        return make_rounded_polygon(to_xy([hub]), fraction * radius)

    spokes = 0.85 * radius * np.exp(2j * math.pi * (np.arange(_SPOKE_COUNT // 2) + 0.5) / _SPOKE_COUNT)
    width = radius / STROKE_WIDTH_UNIT
    return GroupNode(
        [
            make_stroke(make_segments(to_xy(hub - spokes), to_xy(hub + spokes)), _WOOD_COLOR, 0.11 * width),
            make_stroke(make_disc(0.9), _WOOD_COLOR, 0.2 * width),
            make_stroke(make_disc(0.97), _DARK_WOOD_COLOR, 0.06 * width),
            make_fill(make_disc(0.22), _WOOD_COLOR),
            make_fill(make_disc(0.09), _DARK_WOOD_COLOR),
        ]
    )


HOOKS = _CannonHooks()
