"""The vertical, the swing arc and the height of a pendulum."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    compute_body_extent,
    format_guide_math,
    format_guide_text,
    format_origin_label,
    get_display_path,
    is_graphed,
    iterate_anchored_forces,
    may_reveal_answer,
)
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LabelAnchor, LengthAnchor

_TOLERANCE = 2e-3  # of the radius
_MIN_SWEEP = math.radians(3)
_MAX_NARROW_AMPLITUDE = math.radians(21)
_MIN_HEIGHT_FRACTION = 0.04  # of the radius; a smaller height is illegible
_ENERGY_UNITS = ("m/s", "J", "N")  # of the finds that follow from a pendulum's height
_ARC_POINT_COUNT = 49


class _Swing(NamedTuple):
    body_index: int
    center: complex
    radius: float  # m, to the drawn bob or to the far end of a rod
    angles: Array  # rad, counterclockwise from the downward vertical

    def get_point(self, angle: float) -> complex:
        return complex(self.center - 1j * self.radius * np.exp(1j * angle))


def _iterate_rope_swings(variant: SolvedVariant) -> Iterator[_Swing]:
    """Yield the swing of each body that moves on a circle while its one rope is taut."""
    for _, index, forces in iterate_anchored_forces(variant, "tension"):
        is_taut = np.abs(forces) > 1e-6 * np.abs(forces).max()
        if not is_taut.any() or variant.visuals.bodies[index].shape.is_slender:
            continue
        path, directions = get_display_path(variant, index)[is_taut], -np.sign(forces[is_taut])
        far = np.abs(directions - directions[0]).argmax()
        if (chord := abs(directions[far] - directions[0])) < _MIN_SWEEP:
            continue
        radius = float(abs(path[far] - path[0]) / chord)
        centers = path - radius * directions
        if np.abs(centers - centers[0]).max() < _TOLERANCE * radius:
            yield _Swing(index, complex(centers[0]), radius, np.unwrap(np.angle(1j * directions)))


def _iterate_rod_swings(variant: SolvedVariant) -> Iterator[_Swing]:
    """Yield the swing of the far end of a single hinged rod that passes the downward vertical."""
    trajectory = variant.lab_display_trajectory
    shape = variant.visuals.bodies[0].shape
    if len(trajectory.bodies) > 1 or trajectory.pivot is None or not shape.is_slender:
        return
    center = complex(*trajectory.pivot[:2])
    arms = get_display_path(variant, 0) - center
    radius = float(abs(arms[0])) + shape.extent / 2
    angles = np.unwrap(np.angle(1j * arms))
    is_circular = np.ptp(np.abs(arms)) < _TOLERANCE * radius < abs(arms[0])
    if is_circular and np.ptp(angles) > _MIN_SWEEP and np.abs(angles).min() < _MIN_SWEEP:
        yield _Swing(0, center, radius, angles)


def move_length_beside_swing(
    variant: SolvedVariant, anchors: Sequence[AnnotationAnchor]
) -> list[AnnotationAnchor]:
    """Return `anchors` with the length of a narrowly swinging pendulum as a static dimension beside it.

    On the rope or the rod, that length would cross the vertical and the release angle in every swing.
    """
    if not variant.lab_trajectory.gravity or len(variant.lab_trajectory.bodies) > 1:
        return list(anchors)
    swings = [*_iterate_rope_swings(variant), *_iterate_rod_swings(variant)]
    if len(swings) != 1 or (amplitude := float(np.abs(swings[0].angles).max())) > _MAX_NARROW_AMPLITUDE:
        return list(anchors)
    swing = swings[0]
    side = 1 + 0j if swing.angles[0] < -_MIN_SWEEP else -1 + 0j  # opposite to the release angle
    clearance = swing.radius * math.sin(amplitude) + variant.visuals.bodies[0].shape.corner_radius
    span_keys = {part.length_keys.span for part in variant.solution.evaluator.parts.values()}
    return [
        LengthAnchor(anchor.key, swing.center, swing.get_point(0), side, clearance=clearance)
        if anchor.key in span_keys
        and (entry := variant.entries.get(anchor.key))
        and math.isclose(entry.value or 0, swing.radius, rel_tol=0.05)
        else anchor
        for anchor in anchors
    ]


def _iterate_peg_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the path of a single bob whose rope catches on a peg, and the level of a release from rest."""
    trajectory = variant.lab_display_trajectory
    if len(trajectory.bodies) > 1 or not trajectory.first("catch"):
        return
    turn = trajectory.first("turn")
    times = np.linspace(0, turn.time if turn else trajectory.duration, 2 * _ARC_POINT_COUNT)
    path = (trajectory.at(times).positions[:, 0] @ (1, 1j, 0)).tolist()
    paths = [tuple(path)]
    if turn and math.isclose(path[0].imag, path[-1].imag, abs_tol=_TOLERANCE * abs(path[-1] - path[0])):
        paths.append((path[0], path[-1]))
    key = f"{normalize_name(trajectory.bodies[0].name)}.arc"
    yield LabelAnchor(key, path[0], -1j, guide_paths=tuple(paths)), format_guide_text(variant)


def iterate_pendulum_guides(variant: SolvedVariant, has_asked_height: bool) -> Iterator[Guide]:
    """Yield the guides of a run with exactly one pendulum. `has_asked_height` omits the dimension h."""
    if not variant.lab_trajectory.gravity or may_reveal_answer(variant):
        return
    swings = [*_iterate_rope_swings(variant), *_iterate_rod_swings(variant)]
    if not swings:
        yield from _iterate_peg_guides(variant)
    if len(swings) != 1:
        return
    swing = swings[0]
    index, bottom = swing.body_index, swing.get_point(0)
    name = normalize_name(variant.lab_trajectory.bodies[index].name)
    start, end = min(swing.angles.min(), 0), max(swing.angles.max(), 0)
    arc = tuple(map(swing.get_point, np.linspace(start, min(end, start + math.tau), _ARC_POINT_COUNT)))
    if end - start > 1.5 * math.pi:
        yield LabelAnchor(f"{name}.arc", bottom, -1j, guide_paths=(arc,)), format_guide_text(variant)
        return
    is_rod = variant.visuals.bodies[index].shape.is_slender
    foot = bottom if is_rod else bottom - 1.25j * compute_body_extent(variant, index, -1j, 0)
    paths = [arc, (swing.center, foot)]
    if is_rod and abs(swing.angles[0]) > _MIN_SWEEP:
        paths.append((swing.center, swing.get_point(swing.angles[0])))
    # The release or, after an impact at the bottom, the turning point.
    angle = swing.angles[0] if abs(swing.angles[0]) > _MIN_SWEEP else max(start, end, key=abs)
    top, side = swing.get_point(angle), complex(np.sign(angle))
    height = (top - bottom).imag
    is_height_relevant = has_asked_height or any(
        formula.unit in _ENERGY_UNITS for formula in variant.clip.problem.finds.values()
    )
    if is_height_relevant and not is_rod and _MIN_HEIGHT_FRACTION < height / swing.radius < 1 + _TOLERANCE:
        corner = complex(top.real, bottom.imag)
        paths.append((bottom, corner))
        symbol = format_guide_math(variant, "h")
        if not (has_asked_height or variant.notation.is_used(symbol) or "h" in variant.clip.problem.finds):
            clearance = compute_body_extent(variant, index, side, 0)
            yield LengthAnchor(f"{name}.drop", corner, top, side, clearance=clearance), symbol
    is_origin = is_graphed(variant, index, "x") and abs(swing.center.real) < _TOLERANCE * swing.radius
    yield (
        LabelAnchor(f"{name}.arc", foot, -1j, guide_paths=tuple(paths)),
        format_origin_label(variant, "x") if is_origin else format_guide_text(variant),
    )
