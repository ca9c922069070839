"""Drawing of a posed person from the side."""

from typing import Any

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.geometry import make_arc, make_polyline
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.sprites.person.gear import Gear
from mechanim.graphics.sprites.person.painting import UNIT_CIRCLE, Palette, PathBuilder, shade_color
from mechanim.graphics.sprites.person.poses import SEAT_HEIGHT
from mechanim.graphics.sprites.person.skeleton import (
    ANKLE_HEIGHT,
    ARM_LENGTH,
    LEG_LENGTH,
    Pose,
    normalize_vectors,
    solve_middle_joint,
)
from mechanim_physics.trajectory.array_types import PlanarArray

_VISOR_COLOR = "#3F6FB5"
_HEAD_RADIUS = 0.083
_NECK_LENGTH = 0.145  # from the shoulder to the head's center
_SKATE_HEIGHT, _BOARD_HEIGHT, _SKI_HEIGHT = 0.025, 0.07, 0.02


def _make_cap(start: float, end: float, inner_points: list[tuple[float, float]]) -> PlanarArray:
    """Return the part of the unit disc between its arc from `start` to `end` (rad) and `inner_points`."""
    arc = make_arc(start, end - start)
    closure = make_polyline(np.vstack([arc[-1, :2], inner_points, arc[0, :2]]))
    return np.asarray(np.vstack([arc, closure]) @ (1, 1j, 0), complex)


_HAIR = _make_cap(0.6, 3.9, [(-0.3, -0.35), (-0.15, 0.15), (0.2, 0.42)])
_HELMET = _make_cap(0.35, 3.75, [(-0.2, -0.4), (0.0, 0.25)])


def draw_side_view(
    pose: Pose, gear: Gear, facings: Any, height: float, color: str, rope_color: str, theme: Theme
) -> SceneNode:
    """Return a person of `height` (scene units) about the origin, facing left where `facings` is −1."""
    palette = Palette.from_theme(color, theme)
    if Gear.SPACESUIT in gear:
        palette = palette._replace(
            trousers=palette.shirt, far_trousers=shade_color(palette.shirt), skin=palette.shoes
        )
    shorts_color = palette.trousers
    if Gear.SWIMSUIT in gear:
        shorts_color, skin = palette.shirt, palette.skin
        palette = palette._replace(
            sleeve=shade_color(skin, 0.08),
            trousers=skin,
            far_trousers=shade_color(skin),
            shoes=skin,
            hair=palette.shirt,
        )
    paths = PathBuilder(height, facings=facings)
    # Footwear lifts the ankles, so that its underside is on the surface.
    lifts = {Gear.BOARD: _BOARD_HEIGHT, Gear.SKATES: _SKATE_HEIGHT, Gear.SKIS: _SKI_HEIGHT}
    lift = next((1j * value for item, value in lifts.items() if item in gear), 0j)
    near_toe, far_toe, spine = map(normalize_vectors, (pose.near_toe, pose.far_toe, pose.spine))
    near_ankle, far_ankle = pose.near_ankle + lift * near_toe, pose.far_ankle + lift * far_toe
    shoulder = pose.shoulder

    def add_arm(hand: Any, sleeve_color: str, skin_color: str) -> None:
        elbow = solve_middle_joint(shoulder, hand, ARM_LENGTH, -1)
        paths.add_lines(sleeve_color, 0.06, (shoulder, elbow, hand + 0.2 * (elbow - hand)))
        paths.add_fill(skin_color, UNIT_CIRCLE, (hand, 0.034))

    def add_leg(ankle: Any, toe: Any, trousers_color: str, shoe_color: str) -> None:
        knee = solve_middle_joint(pose.hip, ankle, LEG_LENGTH, 1)
        paths.add_lines(trousers_color, 0.074, (knee, ankle + 0.1 * (knee - ankle)))
        paths.add_lines(trousers_color, 0.098, (pose.hip, knee + 0.08 * (pose.hip - knee)))
        paths.add_lines(shoe_color, 0.048, (ankle - (0.012 + 0.016j) * toe, ankle + (0.065 - 0.016j) * toe))

    if Gear.ROPE_TAIL in gear:
        paths.add_lines(rope_color, 0.038 / height, (0j, -0.55 * normalize_vectors(pose.near_hand)))
    add_arm(pose.far_hand, shade_color(palette.sleeve, 0.2), shade_color(palette.skin, 0.15))
    add_leg(far_ankle, far_toe, palette.far_trousers, shade_color(palette.shoes))
    if Gear.SPACESUIT in gear:
        paths.add_lines(theme.outline, 0.11, (pose.hip + (0.12 + 0.1j) * spine, shoulder + 0.1j * spine))
    if Gear.SEAT in gear:
        forward = -1j * spine
        seat = pose.hip - (SEAT_HEIGHT + 0.012) * spine
        paths.add_lines(theme.outline, 0.04, (seat - 0.09 * forward, seat + 0.15 * forward))
    add_leg(near_ankle, near_toe, palette.trousers, palette.shoes)
    paths.add_lines(shorts_color, 0.128, (pose.hip + 0.012 * spine, pose.hip + 0.05 * spine))
    _add_head(paths, shoulder, spine, gear, palette)
    paths.add_lines(palette.shirt, 0.146, (pose.hip + 0.095 * spine, shoulder - 0.022 * spine))
    _add_footwear(paths, [(near_ankle, near_toe), (far_ankle, far_toe)], gear, palette, theme)
    if Gear.POLES in gear:
        paths.add_lines(
            theme.quiet_text, 0.016, (pose.near_hand + 0.03 + 0.01j, pose.near_hand - 0.6 - 0.14j)
        )
    add_arm(pose.near_hand, palette.sleeve, palette.skin)
    return paths.build_node()


def _add_head(paths: PathBuilder, shoulder: Any, spine: Any, gear: Gear, palette: Palette) -> None:
    up = normalize_vectors(spine + 0.8j * np.maximum(spine.imag, 0))  # the gaze stays near the horizontal
    center, scale = shoulder + _NECK_LENGTH * normalize_vectors(up + spine), -1j * up * _HEAD_RADIUS
    if Gear.SPACESUIT in gear:
        paths.add_fill(palette.shoes, UNIT_CIRCLE, (center, 1.4 * scale))
        paths.add_fill(_VISOR_COLOR, UNIT_CIRCLE, (center + 0.42 * scale, 0.86 * scale))
        return
    paths.add_fill(
        palette.skin,
        UNIT_CIRCLE,
        (center, scale),
        (center + (0.93 - 0.12j) * scale, 0.2 * scale),  # the nose
        (center - 0.9j * scale, 0.42 * scale),  # the neck
    )
    if Gear.HELMET in gear:
        paths.add_fill(palette.gear, _HELMET, (center, 1.16 * scale))
    else:
        paths.add_fill(palette.hair, _HAIR, (center, 1.08 * scale))
    if Gear.PONYTAIL in gear:
        points = (-0.9 + 0.45j, -1.4 + 0.15j, -1.55 - 0.9j)
        paths.add_lines(palette.hair, 0.055, tuple(center + point * scale for point in points))


def _add_footwear(
    paths: PathBuilder, feet: list[tuple[Any, Any]], gear: Gear, palette: Palette, theme: Theme
) -> None:
    """Add the board, skates or skis under `feet`, each of which is an ankle and the direction of its toe."""
    soles = [(ankle - 1j * ANKLE_HEIGHT * toe, toe) for ankle, toe in feet]
    middle, direction = (soles[0][0] + soles[1][0]) / 2, soles[0][1]
    if Gear.BOARD in gear:
        deck = (-0.25 + 0.015j, -0.2 - 0.012j, 0.23 - 0.012j, 0.28 + 0.015j)
        paths.add_lines(palette.gear, 0.024, tuple(middle + point * direction for point in deck))
        wheels = [(middle + (x - 0.045j) * direction, 0.025) for x in (-0.14, 0.17)]
        paths.add_fill(theme.quiet_text, UNIT_CIRCLE, *wheels)
    elif Gear.SKATES in gear:
        blade = (-0.045 - 0.018j, 0.095 - 0.018j, 0.115 + 0.002j)
        paths.add_lines(
            palette.gear, 0.016, *(tuple(sole + point * toe for point in blade) for sole, toe in soles)
        )
    elif Gear.SKIS in gear:
        ski = (-0.36 - 0.008j, 0.36 - 0.008j, 0.42 + 0.005j, 0.46 + 0.04j)
        paths.add_lines(palette.gear, 0.026, tuple(middle + point * direction for point in ski))
