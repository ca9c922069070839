"""Enlargement of the drawn bodies that are too small to see, with offsets that preserve their contacts.

An offset is solved at the times of contact, and interpolated between them. So a path with one impact is
only translated, and a wheel still touches its ramp.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray, to_xyz
from mechanim_physics.trajectory.trajectory import (
    SampledFields,
    Trajectory,
    TrajectoryTransform,
    get_sampled_fields,
)
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.clearances import (
    BodyPoses,
    Clearance,
    collect_surface_segments,
    measure_body_clearance,
    measure_surface_clearance,
    select_touched_segments,
)
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.shapes import BodyShape, Box, Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

_CONNECTOR_STYLES = ("cord", "coil", "bar", "pin", "joint")
_MAX_BODY_COUNT = 8
_MAX_SAMPLE_COUNT = 200  # of regular samples, and of impacts
_MAX_ITERATION_COUNT = 24
_SIZE_FRACTIONS = (1.0, 0.85, 0.65, 0.45)  # of the requested size, tried until the bodies fit
_MAX_LOOP_FRACTION = 0.3  # of a loop's diameter
_MAX_SCENE_FRACTION = 0.18  # of the scene's height, for a body whose path is not level
_MIN_STACK_SINE = 0.7  # of the normal between two stacked bodies
MAX_SLENDER_FACTOR = 1.5  # the multiple of the legible size that a slender sprite needs at most
_MAX_MOON_FRACTION = 0.6  # of its planet's drawn size
_SIZE_SLOPE = 0.35  # of the drawn size against the true size, which keeps the order of sizes
# Relative to the minimum size.
_CONTACT_TOLERANCE, _CONVERGENCE_TOLERANCE, _OVERLAP_TOLERANCE = 0.02, 0.002, 0.06
_MIN_PASSING_GAP = 0.2  # so that a near miss does not look like a contact


def measure_body_size(shape: BodyShape) -> float:
    """Return the longer side of `shape` in m."""
    return shape.extent + 2 * shape.corner_radius


def compute_size_factor(appearance: BodyAppearance, max_factor: float) -> float:
    """Return the multiple of the minimum size that a body needs. A slender sprite needs more than a disc."""
    look = get_look(appearance.sprite)
    is_small = (
        max(look.half_width, look.half_height) < 1
    )  # such as a bullet, which stays smaller than a block
    if is_small or not (appearance.sprite and appearance.shape.is_rectangular):
        return 1.0
    sides = np.ptp(appearance.shape.vertices, axis=0)
    return min(math.sqrt(sides.max() / sides.min()), max_factor)


def list_enlargeable_bodies(visuals: VisualModel, trajectory: Trajectory) -> list[int]:
    """Return the indices of the discs and boxes that may be drawn larger than to scale."""
    bodies = trajectory.bodies
    if len(bodies) > _MAX_BODY_COUNT or visuals.projected_axes or any(body.group for body in bodies):
        return []
    return [
        index
        for index, (body, appearance) in enumerate(zip(bodies, visuals.bodies, strict=True))
        if (appearance.shape.is_circular or appearance.shape.is_rectangular)
        and not (appearance.is_hidden or appearance.is_backdrop or trajectory.is_spatial)
        and not (body.is_auxiliary or body.is_gravity_source or appearance.has_fixed_size)
    ]


def enlarge_bodies(
    visuals: VisualModel,
    display: Trajectory,
    outlines: Sequence[Outline],
    min_size: float,
    max_size_factor: float = 1.0,
    legible_size: float = math.inf,
) -> VisualModel:
    """Return `visuals` with bodies of at least `min_size` (m), or the largest size that fits.

    `display` is the display trajectory of `visuals`, and `outlines` are its decorations at those times.
    A slender sprite gets up to `max_size_factor` times `min_size`. In a figure with connectors,
    whose ends are drawn for the original sizes, the limit is `legible_size` (m).
    """
    solver = _OffsetSolver(visuals, display, outlines, min_size)
    max_sizes = {index: solver.compute_max_size(index) for index in list_enlargeable_bodies(visuals, display)}
    indices = [index for index, max_size in max_sizes.items() if max_size]
    shapes = [appearance.shape for appearance in visuals.bodies]
    sizes = np.array([measure_body_size(shape) for shape in shapes])
    min_sizes = min_size * np.array(
        [compute_size_factor(visuals.bodies[index], max_size_factor) for index in indices]
    )
    for index in indices:
        size_factor = compute_size_factor(visuals.bodies[index], MAX_SLENDER_FACTOR)
        limit = legible_size if solver.has_connectors else solver.compute_proportionate_size(index)
        max_sizes[index] = min(max_sizes[index], size_factor * limit)
    for fraction in _SIZE_FRACTIONS if indices else ():
        new_sizes = sizes.copy()
        spread = _SIZE_SLOPE * (sizes[indices] - sizes[indices].min())
        new_sizes[indices] = np.maximum(
            sizes[indices], np.minimum(fraction * min_sizes + spread, [max_sizes[index] for index in indices])
        )
        for upper, lower in solver.list_stacked_pairs():
            new_sizes[upper] = min(new_sizes[upper], sizes[upper] * new_sizes[lower] / sizes[lower])
        if (new_sizes == sizes).all() and not any(
            solver.compute_launch_offsets(index, 0.0).any() for index in indices
        ):
            break
        new_shapes = list(map(resize_shape, shapes, new_sizes.tolist(), strict=True))
        decorations = visuals.decorations
        has_equal_discs = all(shape.is_circular for shape in shapes) and not np.ptp(new_sizes - sizes)
        distance = float(new_sizes[0] - sizes[0]) / 2
        receded = tuple(decoration.recede(distance) for decoration in decorations)
        # Moving the ground and the walls leaves the paths of equal discs exact.
        is_receded = has_equal_discs and receded != decorations
        offsets = solver.solve_offsets(new_shapes, has_surfaces=not is_receded)
        if offsets is not None:
            factors = np.divide(new_sizes, sizes, out=np.ones(len(sizes)), where=sizes > 0)
            is_rolling = [
                shape.is_circular and solver.is_on_surface(index) for index, shape in enumerate(shapes)
            ]
            names = [body.name for body in display.bodies]
            fit = dict(zip(names, new_shapes, strict=True)), dict(zip(names, offsets[:, 0], strict=True))
            return replace(
                visuals,
                bodies=tuple(
                    body._replace(shape=shape) for body, shape in zip(visuals.bodies, new_shapes, strict=True)
                ),
                decorations=tuple(
                    line.fit_to_bodies(*fit) for line in (receded if is_receded else decorations)
                ),
                annotation_anchors=tuple(
                    _fit_anchor(
                        _lower_height_anchor(anchor, distance * is_receded), display, offsets[:, 0], factors
                    )
                    for anchor in visuals.annotation_anchors
                ),
                display_transform=OffsetTransform(
                    visuals.apply_display_transform,
                    solver.times,
                    offsets,
                    factors,
                    np.where(is_rolling, 1 / factors, 1),
                ),
                has_enlarged_bodies=True,
            )
    return visuals


def _lower_height_anchor(anchor: AnnotationAnchor, distance: float) -> AnnotationAnchor:
    """Return `anchor`, lowered by `distance` (m) with the ground if it marks a fixed height."""
    if isinstance(anchor, LengthAnchor) and not anchor.body and anchor.start.real == anchor.end.real:
        return anchor._replace(start=anchor.start - 1j * distance, end=anchor.end - 1j * distance)
    return anchor


def _fit_anchor(
    anchor: AnnotationAnchor, display: Trajectory, offsets: PlanarArray, factors: Array
) -> AnnotationAnchor:
    """Return `anchor`, scaled with its body if it marks that body's size. `offsets` (m) are at t = 0."""
    if isinstance(anchor, AngleAnchor) and anchor.body:
        index = display.index(anchor.body)
        arm = anchor.vertex - display.positions[0, index] @ (1, 1j, 0)
        return anchor._replace(vertex=complex(anchor.vertex + offsets[index] + (factors[index] - 1) * arm))
    if not (isinstance(anchor, LengthAnchor) and anchor.body) or anchor.end_event:
        return anchor
    index = display.index(anchor.body)
    center = display.positions[0, index] @ (1, 1j, 0)
    start, end = (
        complex(center + offsets[index] + factors[index] * (point - center))
        for point in (anchor.start, anchor.end)
    )
    return anchor._replace(start=start, end=end)


def resize_shape(shape: BodyShape, size: float) -> BodyShape:
    """Return the disc or box `shape`, scaled so that its longer side is `size` (m)."""
    if size == measure_body_size(shape):
        return shape
    return (
        Disc(size / 2)
        if shape.is_circular
        else Box(*(shape.vertices.max(axis=0) * size / shape.extent).tolist())
    )


class _Proximity(NamedTuple):
    """A body and one obstacle: another body, or a set of static segments."""

    body_index: int
    obstacle: int | PlanarArray
    gaps: Array  # m, at each sample, before the enlargement
    normals: PlanarArray  # likewise
    contact_indices: Indices  # of the samples at which they touch


class _OffsetSolver:
    """The contacts of a display trajectory, from which the offsets for any shapes follow."""

    def __init__(
        self, visuals: VisualModel, display: Trajectory, outlines: Sequence[Outline], min_size: float
    ) -> None:
        self._display, self._outlines, self._min_size = display, outlines, min_size
        impact_indices = np.flatnonzero(np.diff(display.times) == 0)[:_MAX_SAMPLE_COUNT]
        samples = np.union1d(
            np.linspace(0, len(display.times) - 1, _MAX_SAMPLE_COUNT).astype(int), impact_indices
        )
        self.times = display.times[samples]
        centers = np.asarray(display.positions[samples] @ (1, 1j, 0), complex)
        self._poses = [
            BodyPoses(appearance.shape, centers[:, index], np.exp(1j * display.angles[samples, index]))
            for index, appearance in enumerate(visuals.bodies)
        ]
        segments = collect_surface_segments(outlines, 2 * float(np.abs(centers).max()) + 10 * min_size)
        is_wall = _is_vertical(segments)
        order = sorted(range(len(self._poses)), key=lambda index: measure_body_size(self._poses[index].shape))
        # Walls are apart from floors, so that the offset from a wall persists while a body is on the floor.
        pairs: list[tuple[int, int | PlanarArray]] = [
            *(
                (index, group)
                for group in (segments[is_wall], segments[~is_wall])
                if len(group)
                for index in order
            ),
            *combinations(order, 2),
        ]
        self.has_connectors = any(line.stroke_style in _CONNECTOR_STYLES for line in outlines)
        self._is_isolated = not (len(segments) or self.has_connectors)
        # By body index, in m.
        self._max_sizes = dict.fromkeys(order, math.inf)
        self._proximities: list[_Proximity] = []
        source_sizes = [
            measure_body_size(pose.shape)
            for pose, body in zip(self._poses, display.bodies, strict=True)
            if body.is_gravity_source
        ]
        if source_sizes:  # an orbit stays exact, and a satellite smaller than its planet
            self._max_sizes = {
                index: max(source_sizes) * (_MAX_MOON_FRACTION if pose.shape.is_circular else 1)
                for index, pose in enumerate(self._poses)
            }
            return
        for index, obstacle in pairs:
            self._add_proximity(index, obstacle)

    def _add_proximity(self, index: int, obstacle: int | PlanarArray) -> None:
        body, tolerance = self._poses[index], _CONTACT_TOLERANCE * self._min_size
        gaps, normals = _measure_clearance(self._poses, index, obstacle)
        min_gap = -0.3 * measure_body_size(body.shape) - _CONVERGENCE_TOLERANCE * self._min_size
        is_penetrating = not (gaps > min_gap).all()
        rail_heights = [
            float(np.ptp(line.points[..., 1])) for line in self._outlines if line.stroke_style == "rail"
        ]
        if isinstance(obstacle, int):
            if is_penetrating:  # a lodged body has no contact normal, and keeps its true path
                return
        elif _is_vertical(obstacle).all() and not is_penetrating:
            gaps[np.abs(normals.imag) > 0.01] = np.nan  # a wall's corner belongs to the surface on top
            tolerance = _CONVERGENCE_TOLERANCE * self._min_size
        elif is_penetrating or rail_heights:
            # The body may cross a surface, as at the foot of a loop. Only a disc can follow its own rail.
            self._max_sizes[index] = (
                _MAX_LOOP_FRACTION * min(rail_heights, default=0) * body.shape.is_circular
            )
            obstacle = select_touched_segments(body, obstacle)
            gaps = measure_surface_clearance(body, obstacle).gaps
            gaps[np.abs(gaps) > tolerance] = np.nan
        self._proximities.append(_Proximity(index, obstacle, gaps, normals, np.flatnonzero(gaps < tolerance)))

    def is_on_surface(self, index: int) -> bool:
        return any(
            pair.body_index == index and len(pair.contact_indices) and not isinstance(pair.obstacle, int)
            for pair in self._proximities
        )

    def list_stacked_pairs(self) -> list[tuple[int, int]]:
        """Return the indices of each body that starts on top of a box, and of that box."""
        pairs = []
        for pair in self._proximities:
            if isinstance(pair.obstacle, int) and 0 in pair.contact_indices:
                lower, upper = sorted(
                    (pair.body_index, pair.obstacle), key=lambda index: self._poses[index].centers[0].imag
                )
                if abs(pair.normals[0].imag) > _MIN_STACK_SINE and self._poses[lower].shape.is_rectangular:
                    pairs.append((upper, lower))
        return pairs

    def compute_proportionate_size(self, index: int) -> float:
        """Return the size in m above which a body that changes height would rival the whole scene."""
        if np.ptp(self._poses[index].centers.imag) <= _CONTACT_TOLERANCE * self._min_size:
            return math.inf
        points = np.vstack(
            [
                self._display.positions[..., :2].reshape(-1, 2),
                *(outline.points.reshape(-1, 2) for outline in self._outlines),
            ]
        )
        width, height = (float(np.ptp(values[np.isfinite(values)])) for values in points.T)
        return _MAX_SCENE_FRACTION * max(height, width / 1.5)

    def compute_max_size(self, index: int) -> float:
        """Return the limit in m on a body's size. It is 0 if a connector or a pin would be misaligned."""
        shape, centers, _ = self._poses[index]
        has_connector = any(
            np.abs(outline.points.reshape(-1, *outline.points.shape[-2:])[0] @ (1, 1j) - centers[0]).min()
            <= 0.75 * measure_body_size(shape)
            for outline in self._outlines
            if outline.stroke_style in _CONNECTOR_STYLES
        )
        is_constrained = self._display.bodies[index].has_rotation or self.is_on_surface(index)
        return 0.0 if has_connector and is_constrained else self._max_sizes[index]

    def solve_offsets(self, shapes: Sequence[BodyShape], has_surfaces: bool) -> PlanarArray | None:
        """Return the offsets (body, sample) in m that keep each contact, or None if `shapes` overlap."""
        growths = [
            measure_body_size(shape) - measure_body_size(pose.shape)
            for shape, pose in zip(shapes, self._poses, strict=True)
        ]
        poses = [
            pose._replace(shape=shape, centers=pose.centers.copy())
            for shape, pose in zip(shapes, self._poses, strict=True)
        ]
        pairs = [
            pair
            for pair in self._proximities
            if (
                growths[pair.body_index] + growths[pair.obstacle]
                if isinstance(pair.obstacle, int)
                else growths[pair.body_index] * has_surfaces
            )
        ]
        for _ in range(_MAX_ITERATION_COUNT):
            errors = [
                self._restore_contact(pair, poses, growths) for pair in pairs if len(pair.contact_indices)
            ]
            if max(errors, default=0) < _CONVERGENCE_TOLERANCE * self._min_size:
                break
        for pair in pairs:
            is_supported = not isinstance(pair.obstacle, int) and self.is_on_surface(pair.body_index)
            min_gaps = (
                pair.gaps.clip(max=0) - _OVERLAP_TOLERANCE * self._min_size
                if len(pair.contact_indices) or is_supported
                else np.minimum(
                    pair.gaps / 2 - _CONTACT_TOLERANCE * self._min_size, _MIN_PASSING_GAP * self._min_size
                )
            )
            gaps = _measure_clearance(poses, pair.body_index, pair.obstacle).gaps
            if (np.nan_to_num(gaps, nan=-np.inf) < min_gaps).any():
                return None
        return np.array(
            [
                pose.centers - self._poses[index].centers + self.compute_launch_offsets(index, growths[index])
                for index, pose in enumerate(poses)
            ]
        )

    def compute_launch_offsets(self, index: int, growth: float) -> PlanarArray:
        """Return the offsets in m that keep a body, enlarged by `growth` (m), outside its launch planet.

        They decrease to 0 at the greatest altitude, which therefore stays exact.
        """
        shape, centers, _ = self._poses[index]
        for planet, body in zip(self._poses, self._display.bodies, strict=True):
            if body.is_gravity_source and not self._display.bodies[index].is_gravity_source:
                arms = centers - planet.centers
                altitudes = np.abs(arms) - planet.shape.corner_radius
                reach = (measure_body_size(shape) + growth) / 2
                if abs(altitudes[0]) < _CONTACT_TOLERANCE * self._min_size and altitudes.max() > 2 * reach:
                    return np.asarray(reach * (1 - altitudes / altitudes.max()) * np.sign(arms))
        return np.zeros_like(centers)

    def _restore_contact(
        self, pair: _Proximity, poses: Sequence[BodyPoses], growths: Sequence[float]
    ) -> float:
        """Move `poses` so that `pair` has its original gaps, and return the largest shift in m."""
        samples, obstacle = pair.contact_indices, pair.obstacle
        if not isinstance(obstacle, int) and obstacle.ndim == 3:
            obstacle = obstacle[samples]
        gaps, normals = _measure_clearance(
            [pose.select_times(samples) for pose in poses], pair.body_index, obstacle
        )
        if isinstance(obstacle, int):
            # A center that is inside or beyond the enlarged obstacle returns along the original normal.
            original = _measure_gaps_along(poses[pair.body_index], poses[obstacle], pair.normals)[samples]
            is_buried = np.isnan(gaps) | ((normals / pair.normals[samples]).real < 0.5)
            gaps, normals = (
                np.where(is_buried, original, gaps),
                np.where(is_buried, pair.normals[samples], normals),
            )
        shifts = np.nan_to_num(pair.gaps[samples] - gaps) * normals
        shares = {pair.body_index: 1.0}
        if isinstance(pair.obstacle, int):
            share = growths[pair.body_index] / (growths[pair.body_index] + growths[pair.obstacle])
            mass, other_mass = (
                self._display.bodies[index].mass for index in (pair.body_index, pair.obstacle)
            )
            if self._is_isolated and mass + other_mass:  # the center of mass keeps its true path
                share = other_mass / (mass + other_mass)
            elif abs(pair.normals[samples].imag).min() > _MIN_STACK_SINE:  # only the upper body moves
                share = float(pair.normals[samples[0]].imag > 0)
            shares = {pair.body_index: share, pair.obstacle: share - 1}
        for index, share in shares.items():
            # Interpolation by path length keeps a body at rest from drifting.
            distances = np.append(0, np.cumsum(np.abs(np.diff(self._poses[index].centers))))
            distances = self.times if self._is_isolated else distances
            offsets = np.interp(distances, distances[samples], shifts)
            offsets[samples] = shifts  # two samples may be at one distance
            poses[index].centers[:] += share * offsets
        return float(np.abs(shifts).max())


def _measure_gaps_along(body: BodyPoses, obstacle: BodyPoses, normals: PlanarArray) -> Array:
    """Return the gaps in m between the projections of two bodies onto `normals`, shape (time,)."""
    reaches = body.compute_support(-normals[:, None]) + obstacle.compute_support(normals[:, None])
    return np.asarray(((body.centers - obstacle.centers) / normals).real - reaches[:, 0])


def _is_vertical(segments: PlanarArray) -> Mask:
    return np.isclose(segments[:, 0].real, segments[:, 1].real, atol=0)


def _measure_clearance(poses: Sequence[BodyPoses], index: int, obstacle: int | PlanarArray) -> Clearance:
    if isinstance(obstacle, int):
        return measure_body_clearance(poses[index], poses[obstacle])
    return measure_surface_clearance(poses[index], obstacle)


@dataclass(frozen=True, eq=False)
class OffsetTransform:
    """A display transform that offsets the bodies after `base_transform`."""

    base_transform: TrajectoryTransform
    times: Array
    offsets: PlanarArray  # m, (body, time)
    size_factors: Array  # (body,)
    angle_factors: Array  # (body,), so that a rolling disc does not slip

    def __call__(self, trajectory: Trajectory) -> Trajectory:
        base = self.base_transform(trajectory)
        return replace(base, **self._transform_state(base), sampler=partial(self._sample_state, base))

    def _sample_state(self, base: Trajectory, times: Array, before: Mask) -> SampledFields:
        return self._transform_state(base.at(times, before=before))

    def _transform_state(self, state: Trajectory) -> SampledFields:
        offsets = np.column_stack([np.interp(state.times, self.times, row) for row in self.offsets])
        arms = state.forces.arms * self.size_factors[state.forces.bodies, None]
        return get_sampled_fields(state) | {
            "positions": state.positions + to_xyz(offsets),
            "angles": state.angles * self.angle_factors,
            "forces": replace(state.forces, arms=arms),
        }
