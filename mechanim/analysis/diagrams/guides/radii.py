"""The radii of rotating bodies, planets and circular orbits."""

import cmath
import math
from collections.abc import Iterator, Sequence

import numpy as np

from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    format_guide_text,
    get_display_path,
    has_custom_marks,
    may_reveal_answer,
)
from mechanim.analysis.givens.planets import find_circular_satellite, iterate_planet_radius_givens
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import (
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
    get_orbit_datum,
)

_RADIUS_DIRECTION = cmath.rect(1, math.radians(135))
_ORBIT_DIRECTION = cmath.rect(1, math.radians(-30))  # clear of the ghost at the initial position
_PLANET_RADIUS_DIRECTION = cmath.rect(1, math.radians(-150))  # clear of its name and of an altitude
_MIN_PLANET_FRACTION = 0.3  # of the orbit's radius; a smaller planet has no space for an arrow and a label
_MAX_LOW_ALTITUDE = 0.4  # of the distance from the center; the label of a lower one is outside the orbit
_MAX_ECCENTRICITY = 1e-3
_MIN_BINARY_RADIUS_RATIO = 0.5  # of the orbits; inside a smaller one, its body would cover the label
_MAX_TRAVEL = 6.5  # drawn radii; a body that rolls farther is too small for a legible arrow


def add_radius_anchors(variant: SolvedVariant, anchors: Sequence[AnnotationAnchor]) -> list[AnnotationAnchor]:
    """Return `anchors` with a radius on each round body of a problem that rotates or attracts."""
    trajectory, problem = variant.lab_display_trajectory, variant.clip.problem
    length_keys = {anchor.key for anchor in anchors if isinstance(anchor, LengthAnchor)}
    radii = {}
    for index, body in enumerate(trajectory.bodies) if problem.finds or problem.unknowns else ():
        key, appearance = f"{normalize_name(body.name)}.radius", variant.visuals.bodies[index]
        is_relevant = body.is_gravity_source or variant.lab_trajectory.spins[:, index].any()
        is_drawn = appearance.shape.is_circular and not appearance.is_backdrop
        travel = float(np.ptp(trajectory.positions[:, index, 0]))
        is_drawn &= body.is_gravity_source or travel < _MAX_TRAVEL * appearance.shape.corner_radius
        entry = variant.entries.get(key)
        if is_relevant and is_drawn and entry and entry.raw_value is not None and key not in length_keys:
            radii[key] = _make_radius_anchor(variant, key, index)
    # Between two bodies that both move, a static dimension would join no visible points.
    is_static = ~variant.lab_trajectory.velocities.any(axis=(0, 2))
    has_separations = is_static.any() or has_custom_marks(variant)
    anchors = [anchor for anchor in anchors if has_separations or get_orbit_datum(anchor) != "center"]
    kept = [_align_with_orbit(variant, anchor) for anchor in anchors if anchor.key not in radii]
    return [*kept, *radii.values()]


def iterate_planet_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the radius of a preset planet, whose value is listed, if the planet is large enough."""
    if variant.clip.show.bars and find_circular_satellite(variant.lab_trajectory) is not None:
        return  # beside a card, the planet inside its orbit has no space for the label
    for index, given in iterate_planet_radius_givens(variant):
        appearance, paths = variant.visuals.bodies[index], variant.lab_trajectory.positions @ (1, 1j, 0)
        max_distance = np.abs(paths - paths[:, [index]]).max()
        if (
            not appearance.is_backdrop
            and appearance.shape.corner_radius > _MIN_PLANET_FRACTION * max_distance
        ):
            yield _make_radius_anchor(variant, min(given.names), index), given.symbol.caption


def iterate_binary_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield a dot at the static center of mass about which two bodies of comparable mass orbit."""
    trajectory = variant.lab_trajectory
    if (
        len(trajectory.bodies) != 2
        or not all(body.is_gravity_source for body in trajectory.bodies)
        or not variant.clip.problem.finds
        or variant.clip.show.center_of_mass
        or may_reveal_answer(variant)
    ):
        return
    paths = trajectory.positions @ (1, 1j, 0)
    centers = np.average(paths, axis=1, weights=trajectory.masses)
    distances = np.abs(paths - centers[:, None])
    is_static = np.abs(centers - centers[0]).max() < _MAX_ECCENTRICITY * distances.max()
    if is_static and distances.min() > _MIN_BINARY_RADIUS_RATIO * distances.max():
        center = complex(centers[0])
        anchor = LabelAnchor("point.center_of_mass", center, -1j, dots=(center,))
        yield anchor, format_guide_text(variant, "CM")


def _make_radius_anchor(variant: SolvedVariant, key: str, index: int) -> LengthAnchor:
    center = complex(get_display_path(variant, index)[0])
    is_planet = variant.lab_trajectory.bodies[index].is_gravity_source
    direction = _PLANET_RADIUS_DIRECTION if is_planet else _RADIUS_DIRECTION
    rim = center + variant.visuals.bodies[index].shape.corner_radius * direction
    return LengthAnchor(key, center, rim, 0j, variant.lab_trajectory.bodies[index].name, is_upright=True)


def _align_with_orbit(variant: SolvedVariant, anchor: AnnotationAnchor) -> AnnotationAnchor:
    """Return `anchor` along a radius of the orbit if the planet is fixed, or else `anchor`."""
    trajectory = variant.lab_trajectory
    planets = [index for index, body in enumerate(trajectory.bodies) if body.is_gravity_source]
    if not (planets and isinstance(anchor, LengthAnchor) and anchor.orbit_datum):
        return anchor
    planet = max(planets, key=lambda index: trajectory.masses[index])
    paths = trajectory.positions @ (1, 1j, 0)
    center = complex(paths[0, planet])
    offsets = paths[:, np.abs(paths[0] - anchor.end).argmin()] - center
    distances = np.abs(offsets)
    is_fixed = np.abs(paths[:, planet] - center).max() < _MAX_ECCENTRICITY * distances[0]
    if not is_fixed or np.abs(np.angle(offsets / offsets[0])).max() < _MAX_ECCENTRICITY:  # a radial fall
        return anchor
    # Any other orbit has that distance only at the initial position.
    is_circular = np.ptp(distances) < _MAX_ECCENTRICITY * distances[0]
    direction = _ORBIT_DIRECTION if is_circular else complex(np.sign(anchor.end - center))
    end = center + abs(anchor.end - center) * direction
    if anchor.orbit_datum == "center":
        return LengthAnchor(anchor.key, center, end, 0j, orbit_datum="center")
    surface = center + variant.visuals.bodies[planet].shape.corner_radius * direction
    is_low = abs(end - surface) < _MAX_LOW_ALTITUDE * abs(end - center)
    return LengthAnchor(
        anchor.key,
        surface,
        end,
        direction if is_low else -1j * direction,
        is_inline=True,
        orbit_datum="surface",
    )
