"""The transform from a mechanism's physical trajectory to its drawn trajectory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.output.dense_output import DenseOutput
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import HeadingTable
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.quantities.resultants import merge_parallel_contacts
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray, Point, to_xyz
from mechanim_physics.trajectory.trajectory import SampledFields, Signal, Trajectory, get_sampled_fields
from mechanim_physics.visuals.decorations import PivotMarker
from mechanim_physics.visuals.shapes import BodyShape

_INSET_RANGE = 5.0  # in insets; above 2, the drawn motion never reverses


class _DisplayPose(NamedTuple):
    """The offset and orientation of a body's sprite relative to its physical state."""

    offset: complex  # m, as tangential + i normal
    slope: float  # rad, the initial angle of the surface
    half_chord_length: float  # m; a particle's sprite spans a chord of a curved surface
    is_round: bool
    spin_ratio: float  # true radius / drawn radius, so that the sprite rolls without slipping
    angle_offset: float
    slope_source_name: str  # the body whose slope is used, or "" for this body
    local_offset: complex  # m, in the body's frame
    headings: HeadingTable | None
    lane_offset: complex  # m, of the body and its surface
    is_on_wedge: bool
    is_descending: bool  # whether it starts on a downward slope, and not backward


class _ArcLengthPath(NamedTuple):
    arc_lengths: Array
    points: PlanarArray

    def interpolate_points(self, arc_lengths: Array) -> PlanarArray:
        return np.asarray(np.interp(arc_lengths, self.arc_lengths, self.points))

    def inset_from_start(self, arc_lengths: Array, inset: float) -> Array:
        """Return `arc_lengths`, advanced by `inset` (m) at the start of the track and by less along it."""
        distances = np.abs(arc_lengths - self.arc_lengths[1])
        return np.asarray(arc_lengths + inset * (1 - distances / (_INSET_RANGE * inset)).clip(0) ** 2)


@dataclass(frozen=True, eq=False)
class DisplayTransform:
    """A callable that maps a physical `Trajectory` to the one that is drawn."""

    dense_output: DenseOutput
    shapes: tuple[BodyShape, ...]
    pivot: Point | None  # the first drawn pin, about which the torque arrows of particles are taken
    poses: tuple[_DisplayPose, ...]
    paths: dict[int, _ArcLengthPath]  # by chain index, for chains that are not straight
    solid_indices: tuple[int, ...]  # of the bodies that can touch one surface at several points

    @classmethod
    def from_builder(
        cls,
        builder: ModelBuilder,
        dense_output: DenseOutput,
        trajectory: Trajectory,
        lane_offsets: Mapping[str, complex],
    ) -> DisplayTransform:
        extent = 10 * (
            float(np.abs(trajectory.positions).max())
            + builder.dimensions.length_scale
            + 10 * builder.display_unit
        )
        bodies = builder.bodies.values()
        chains: dict[int, list[SurfaceSegment]] = {}
        for segment in sorted(
            builder.terrain.segments, key=lambda segment: segment.arc_length + segment.start_distance
        ):
            chains.setdefault(segment.chain_index, []).append(segment)
        paths = {
            chain_index: _build_arc_length_path(segments, extent)
            for chain_index, segments in chains.items()
            if (len(segments) > 1 or segments[0].curvature) and not segments[0].carrier
        }
        shapes = tuple(body.visual.to_appearance().shape for body in bodies)
        pins = ((pin.x, pin.y) for pin in builder.figure.decorations if isinstance(pin, PivotMarker))
        poses = tuple(_make_display_pose(builder, body, lane_offsets.get(body.name, 0j)) for body in bodies)
        return cls(
            dense_output,
            shapes,
            next(pins, None),
            poses,
            paths,
            tuple(body.index for body in bodies if body.is_solid),
        )

    def __call__(self, trajectory: Trajectory) -> Trajectory:
        before = np.append(np.diff(trajectory.times) == 0, False)
        return replace(
            trajectory,
            **self._transform_state(trajectory, before),
            pivot=self.pivot,
            sampler=partial(self._sample_state, trajectory),
        )

    def _sample_state(self, trajectory: Trajectory, times: Array, before: Mask) -> SampledFields:
        return self._transform_state(
            trajectory.at(times, before=before), before | (times == trajectory.duration)
        )

    def _transform_state(self, trajectory: Trajectory, before: Mask) -> SampledFields:
        display_signals = self.dense_output.sample_display_signals(trajectory.times, before)
        positions, angles = trajectory.positions.copy(), trajectory.angles.copy()
        for index, (body, shape, pose) in enumerate(
            zip(trajectory.bodies, self.shapes, self.poses, strict=True)
        ):
            slope = display_signals.get(
                Signal(pose.slope_source_name or body.name, "slope", "rad"), np.full(len(angles), pose.slope)
            ).copy()
            centers = trajectory.positions[:, index] @ (1, 1j, 0) + pose.offset * np.exp(1j * slope)
            chain_indices = (
                display_signals.get(Signal(body.name, "chain", ""), np.zeros(len(angles))).round() - 1
            )
            for chain_index, path in self.paths.items() if pose.half_chord_length else ():
                is_on_chain = chain_indices == chain_index
                if is_on_chain.any():
                    arc_lengths = (
                        display_signals[Signal(body.name, "station", "m")][is_on_chain] + pose.offset.real
                    )
                    if pose.is_descending and not pose.is_round:
                        arc_lengths = path.inset_from_start(arc_lengths, pose.half_chord_length)
                    back, front = (
                        path.interpolate_points(arc_lengths + side * pose.half_chord_length)
                        for side in (-1, 1)
                    )
                    slope[is_on_chain] += np.angle((front - back) * np.exp(-1j * slope[is_on_chain]))
                    centers[is_on_chain] = (front + back) / 2 + 1j * pose.offset.imag * np.exp(
                        1j * slope[is_on_chain]
                    )
            if pose.is_on_wedge and pose.half_chord_length and not pose.is_round:
                centers, slope = _clamp_above_floor(centers, slope, pose)
            positions[:, index] = to_xyz(
                centers + pose.lane_offset + pose.local_offset * np.exp(1j * angles[:, index])
            )
            if pose.headings:
                angles[:, index] = np.interp(trajectory.times, *pose.headings) - pose.angle_offset
            elif pose.is_round:
                rim_speeds = trajectory.spins[:, index] * pose.spin_ratio * shape.corner_radius
                display_signals[Signal(body.name, "rim speed", "m/s")] = rim_speeds
                angles[:, index] *= pose.spin_ratio
            elif shape.is_rectangular and Signal(body.name, "slope", "rad") in display_signals:
                angles[:, index] = slope
            angles[:, index] += pose.angle_offset
        return get_sampled_fields(trajectory) | {
            "positions": positions,
            "angles": angles,
            "forces": merge_parallel_contacts(trajectory.forces, self.solid_indices),
            "signals": {**trajectory.signals, **display_signals},
        }


def _clamp_above_floor(centers: PlanarArray, slopes: Array, pose: _DisplayPose) -> tuple[PlanarArray, Array]:
    """Return `centers` and `slopes` adjusted so that a block at the foot of a wedge stays above the floor."""
    tangents = np.exp(1j * slopes)
    half_length = 1.2 * pose.half_chord_length  # beyond the corners, since clamping shortens the chord
    ends = [centers + tangents * complex(side * half_length, -pose.offset.imag) for side in (-1, 1)]
    back, front = (end.real + 1j * end.imag.clip(0) for end in ends)
    slopes = slopes + np.angle((front - back) / tangents)
    return (front + back) / 2 + 1j * pose.offset.imag * np.exp(1j * slopes), slopes


def _make_display_pose(builder: ModelBuilder, body: BodySpec, lane_offset: complex) -> _DisplayPose:
    is_round = bool(body.visual.shape and body.visual.shape.is_circular)
    half_chord_length = (
        0.0
        if body.radius or body.visual.has_sloped_top
        else body.visual.half_width * (0.4 if is_round else 0.9)
    )
    true_radius = body.winding_radius or body.rolling_radius
    spin_ratio = (
        true_radius / body.visual.half_height
        if true_radius and (body.is_pulley or not body.is_pinned)
        else 1.0
    )
    return _DisplayPose(
        complex(body.visual.tangent_offset, body.visual.normal_offset),
        float(np.angle(body.tangent)),
        half_chord_length,
        is_round,
        spin_ratio,
        body.visual.angle_offset,
        body.visual.slope_source_name,
        body.visual.local_offset * np.exp(-1j * body.angle),
        body.visual.headings,
        lane_offset,
        body.surface_name in builder.bodies and builder.bodies[body.surface_name].visual.has_sloped_top,
        body.tangent.imag < 0 and (body.velocity / body.tangent).real >= 0,
    )


def _build_arc_length_path(segments: list[SurfaceSegment], extent: float) -> _ArcLengthPath:
    """Return the path along `segments`, extended straight by `extent` (m) beyond both ends."""
    arc_lengths, points = [], []
    for segment in segments:
        clipped_segment = replace(
            segment,
            start_distance=max(segment.start_distance, -extent),
            end_distance=min(segment.end_distance, extent),
        )
        points.append(clipped_segment.sample_points())
        arc_lengths.append(
            segment.arc_length
            + np.linspace(clipped_segment.start_distance, clipped_segment.end_distance, len(points[-1]))
        )
    extensions = [
        extent * side * np.exp(1j * segment.compute_heading(segment.get_end_distance(side)))
        for segment, side in ((segments[0], -1), (segments[-1], 1))
    ]
    return _ArcLengthPath(
        np.concatenate([arc_lengths[0][:1] - extent, *arc_lengths, arc_lengths[-1][-1:] + extent]),
        np.concatenate([points[0][:1] + extensions[0], *points, points[-1][-1:] + extensions[1]]),
    )
