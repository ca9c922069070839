"""Ground and platforms that do not intersect the flight path.

Heights refer to the ball's center, so each surface is one radius lower.
"""

import math
from dataclasses import replace

import numpy as np

from mechanim_physics.systems.cannon.projectile_model import PlanarPath
from mechanim_physics.visuals.buildings import Building
from mechanim_physics.visuals.decorations import Decoration, Ground, ReferenceLine
from mechanim_physics.visuals.setting_keywords import SettingKind, find_setting_kind
from mechanim_physics.visuals.visual_model import VisualModel

_BUILDING_ASPECT_RATIO = 0.9  # width / height
_MIN_BUILDING_WIDTH_FRACTION = 0.45  # of the flight's horizontal extent


def build_terrain(
    path: PlanarPath, landing_height: float, radius: float, has_landed: bool
) -> list[Decoration]:
    """Return the ground and the platforms under `path` (x + iy, in m) for a ball of `radius`."""
    height = path[0].imag
    extent = max(np.ptp(path.real), np.ptp(path.imag))
    tolerance = 1e-9 * (extent + abs(height))
    floor = min(height, landing_height)
    misses_platform = landing_height > height and not has_landed  # then it lands at its launch height
    if (
        0 < floor <= extent and not misses_platform
    ):  # heights are relative to y = 0, so show that level if near
        floor = 0.0
    decorations: list[Decoration] = [Ground(floor - radius)] if path.imag.min() >= floor - tolerance else []
    if height > floor:
        decorations.append(_build_launch_platform(path, radius, extent, tolerance))
    if landing_height > floor:
        platform = _build_landing_platform(path, landing_height, radius, tolerance) if has_landed else None
        decorations.append(platform or ReferenceLine(landing_height))
    return [replace(item, material="grass") if isinstance(item, Ground) else item for item in decorations]


def add_building(visuals: VisualModel, path: PlanarPath, wording: str) -> VisualModel:
    """Return `visuals` with a building as the launch platform, if `wording` names a roof or a window."""
    kind = find_setting_kind(wording, ())
    if kind not in (SettingKind.ROOF, SettingKind.WINDOW) or len(visuals.decorations) < 2:
        return visuals
    ground, platform, *others = visuals.decorations
    is_raised_launch = path[0].imag > path[-1].imag
    if not (is_raised_launch and isinstance(ground, Ground) and isinstance(platform, Ground)):
        return visuals
    if platform.left == platform.right or not math.isinf(ground.left) or not math.isinf(ground.right):
        return visuals
    edge, side = (platform.right, 1) if math.isinf(platform.left) else (platform.left, -1)
    height = platform.top - ground.top
    width = max(_BUILDING_ASPECT_RATIO * height, _MIN_BUILDING_WIDTH_FRACTION * float(np.ptp(path.real)))
    building = Building(edge, side, width, height, ground.top)
    return replace(visuals, decorations=(ground, building, *others))


def _build_launch_platform(path: PlanarPath, radius: float, extent: float, tolerance: float) -> Ground:
    """Return a platform on the side where `path` stays above the launch, or one of zero width if neither."""
    top = path[0].imag - radius
    lower_xs = path.real[path.imag < path[0].imag - tolerance]
    # The setback keeps a dropped ball visible beside the platform, and a downward shot clear of its edge.
    setback = max(radius + 0.04 * extent - abs(path[-1].real), 0 if path[1].imag > path[0].imag else radius)
    if np.all(lower_xs >= 0) and path[-1].real >= 0:
        return Ground(top, right=-setback)
    return Ground(top, left=setback) if np.all(lower_xs <= 0) else Ground(top, left=0, right=0)


def _build_landing_platform(
    path: PlanarPath, landing_height: float, radius: float, tolerance: float
) -> Ground | None:
    """Return a platform under the landing point, or None if it would obstruct the ascent."""
    landing_x = path[-1].real
    occupied_xs = np.append(path.real[path.imag < landing_height - tolerance], 0.0)
    if landing_x > occupied_xs.max() + 3 * radius + tolerance:
        return Ground(landing_height - radius, left=float(0.7 * landing_x + 0.3 * occupied_xs.max()))
    if landing_x < occupied_xs.min() - 3 * radius - tolerance:
        return Ground(landing_height - radius, right=float(0.7 * landing_x + 0.3 * occupied_xs.min()))
    return None
