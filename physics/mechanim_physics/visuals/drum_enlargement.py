"""Enlargement of a drum or a yo-yo that is too small to see, with its ropes still tangent to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.clearances import (
    BodyPoses,
    collect_surface_segments,
    measure_surface_clearance,
)
from mechanim_physics.visuals.decorations import Outline, Winding
from mechanim_physics.visuals.enlargement import OffsetTransform
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import VisualModel

_MAX_GAP_FRACTION = 0.7  # of the gap to the nearest surface or load, by which the radius may grow
_MIN_FACTOR = 1.25  # a smaller gain does not justify a figure that is not to scale
_TOLERANCE = 1e-3  # of the radius


def enlarge_drum(
    visuals: VisualModel, display: Trajectory, outlines: Sequence[Outline], min_radius: float
) -> VisualModel:
    """Return `visuals` with its only wound disc enlarged toward `min_radius` (m), or else `visuals` itself.

    Each rope must be vertical, and each other body must hang from one, so that a level offset realigns them.
    A lone spool that a hand pulls along a level surface is enlarged too.
    """
    windings = [winding for decoration in visuals.decorations for winding in decoration.list_windings()]
    names = {winding.body_name for winding in windings}
    load_names = [winding.other_body_name for winding in windings if winding.other_body_name]
    ropes = {outline.name: outline for outline in outlines if outline.stroke_style in ("cord", "coil")}
    if (
        len(names) != 1
        or len(ropes) != len(windings)
        or sorted([*names, *load_names]) != sorted(body.name for body in display.bodies)
        or any(winding.rope_name not in ropes for winding in windings)
    ):
        return visuals
    index = display.index(*names)
    shape = visuals.bodies[index].shape
    radius, centers = shape.corner_radius, np.asarray(display.positions @ (1, 1j, 0), complex)
    if any(winding.is_held for winding in windings):
        is_lone = len(windings) == len(display.bodies) == 1
        if not (is_lone and shape.is_circular and _is_on_level_surface(visuals, centers, outlines)):
            return visuals
        factor = min_radius / radius
        # A larger disc turns by less, so that it does not appear to slip.
        return _scale_drum(
            visuals, display, index, factor, np.array([1j * (min_radius - radius)]), 1 / factor
        )
    rope_xs = {name: rope.points[..., 0] for name, rope in ropes.items()}
    if not shape.is_circular or any(np.ptp(xs) > _TOLERANCE * radius for xs in rope_xs.values()):
        return visuals
    # Without a floor, a longer rope makes room: loads are lowered, and a yo-yo with them.
    has_floor = any(np.isinf(outline.points).any() for outline in outlines)
    is_hanging = len(load_names) < len(windings)
    max_growth = _MAX_GAP_FRACTION * _measure_gap(visuals, index, centers, outlines, has_floor)
    factor = min(min_radius, np.inf if is_hanging and not has_floor else radius + max_growth) / radius
    shifts = {name: (factor - 1) * (xs.mean() - centers[0, index].real) for name, xs in rope_xs.items()}
    offsets = _compute_offsets(display, windings, shifts)
    if offsets is None:
        return visuals
    if not has_floor:
        offsets -= 1j * (factor - 1) * radius * (1.0 * is_hanging + (np.arange(len(offsets)) != index))
    return _scale_drum(visuals, display, index, factor, offsets, 1.0)


def _is_on_level_surface(visuals: VisualModel, centers: PlanarArray, outlines: Sequence[Outline]) -> bool:
    """Return whether the only body, a disc at `centers` (time, 1), moves along a level surface."""
    tolerance = _TOLERANCE * visuals.bodies[0].shape.corner_radius
    gap = _measure_gap(visuals, 0, centers, outlines, includes_bodies=False)
    return bool(np.ptp(centers.imag) < tolerance < np.ptp(centers.real) and abs(gap) < tolerance)


def _scale_drum(
    visuals: VisualModel,
    display: Trajectory,
    index: int,
    factor: float,
    offsets: PlanarArray,
    angle_factor: float,
) -> VisualModel:
    """Return `visuals` with the disc at `index` scaled by `factor`, and the bodies moved by `offsets` (m)."""
    if factor < _MIN_FACTOR:
        return visuals
    radius = visuals.bodies[index].shape.corner_radius
    center = complex(display.positions[0, index] @ (1, 1j, 0))
    is_drum = np.arange(len(offsets)) == index
    bodies = list(visuals.bodies)
    bodies[index] = bodies[index]._replace(shape=Disc(factor * radius))
    return replace(
        visuals,
        bodies=tuple(bodies),
        decorations=tuple(
            line.scale_windings(display.bodies[index].name, factor) for line in visuals.decorations
        ),
        annotation_anchors=tuple(
            _scale_radius_anchor(anchor, center, radius, factor, offsets[index])
            for anchor in visuals.annotation_anchors
        ),
        display_transform=OffsetTransform(
            visuals.apply_display_transform,
            np.zeros(1),
            offsets[:, None],
            np.where(is_drum, factor, 1.0),
            np.where(is_drum, angle_factor, 1.0),
        ),
        has_enlarged_bodies=True,
    )


def _measure_gap(
    visuals: VisualModel, index: int, centers: PlanarArray, outlines: Sequence[Outline], includes_bodies: bool
) -> float:
    """Return the least gap in m from the disc at `index` to a surface, or a body if `includes_bodies`."""
    shape = visuals.bodies[index].shape
    gaps = [
        np.abs(centers[:, other] - centers[:, index]).min()
        - shape.corner_radius
        - body.shape.extent / 2
        - body.shape.corner_radius
        for other, body in enumerate(visuals.bodies)
        if includes_bodies and other != index
    ]
    segments = collect_surface_segments(outlines, 2 * float(np.abs(centers).max()) + shape.corner_radius)
    if len(segments):
        poses = BodyPoses(shape, centers[:, index], np.ones(len(centers), complex))
        gaps.append(measure_surface_clearance(poses, segments).gaps.min())
    return float(min(gaps, default=np.inf))


def _compute_offsets(
    display: Trajectory, windings: Sequence[Winding], shifts: dict[str, float]
) -> PlanarArray | None:
    """Return each body's offset in m for the ropes' `shifts`, or None if two ropes are anchored."""
    anchored_shifts = [shifts[winding.rope_name] for winding in windings if not winding.other_body_name]
    if len(anchored_shifts) > 1:
        return None
    offsets = np.full(len(display.bodies), -sum(anchored_shifts), complex)
    for winding in windings:
        if winding.other_body_name:
            offsets[display.index(winding.other_body_name)] += shifts[winding.rope_name]
    return offsets


def _scale_radius_anchor(
    anchor: AnnotationAnchor, center: complex, radius: float, factor: float, offset: complex
) -> AnnotationAnchor:
    """Return `anchor`, scaled by `factor` and shifted by `offset` if it lies in the disc at `center`."""
    if not isinstance(anchor, LengthAnchor) or anchor.end_event:
        return anchor
    arms = anchor.start - center, anchor.end - center
    if max(map(abs, arms)) > (1 + _TOLERANCE) * radius:
        return anchor
    start, end = (complex(center + offset + factor * arm) for arm in arms)
    return anchor._replace(start=start, end=end)
