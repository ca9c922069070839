"""Tracks: straight lines and circular arcs, joined tangentially from left to right."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_segments import (
    SurfaceSegment,
    join_segments,
    merge_friction,
)
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE, SOLVER_TOLERANCE
from mechanim_physics.schema.field_types import BooleanField, ListField, NumberField
from mechanim_physics.schema.physical_fields import make_length_field, make_position_field
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec, TopSurface
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder, StaticSurface
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    set_adjacent_display_offset,
)
from mechanim_physics.systems.mechanism.parts.base import FrictionFields
from mechanim_physics.systems.mechanism.parts.movable.movable_surfaces import (
    MovableSurfacePart,
    attach_figure_elements,
)
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.systems.mechanism.visuals.mounts import build_track_decorations
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import LengthAnchor
from mechanim_physics.visuals.shapes import ConvexPolygon

MAX_SEGMENTS = 200
_SHAPE_KEYS = ("length", "drop", "climb", "loop", "turn", "points")
_MAX_SLOPE = math.radians(35)
# The slope of a first drop, and the fraction of its height that is straight.
_STEEP_DROP, _GENTLE_DROP = (math.radians(60), 0.45), (math.radians(38), 0.66)
_MAX_GENTLE_FRICTION = 0.5
_PLATEAU_FRACTION = 0.45  # of the first drop, for the width of the flat top that is drawn before it


class TrackSection(FrictionFields):
    """One piece of a track: a line, a slope, a loop, an arc or a curve through points."""

    length: Annotated[
        float | None,
        make_length_field(
            "This piece of track is straight and has this length. It continues in the direction in which "
            "the previous piece ends."
        ),
    ] = None
    drop: Annotated[
        float | None,
        make_length_field(
            "This piece of track is a smooth S-curve that descends by this height. If it is the first "
            "piece, the track starts on the slope."
        ),
    ] = None
    climb: Annotated[
        float | None, make_length_field("This piece of track is a smooth S-curve that rises by this height.")
    ] = None
    loop: Annotated[
        float | None, make_length_field("This piece of track is a complete vertical loop of this radius.")
    ] = None
    radius: Annotated[
        float | None,
        make_length_field(
            "This piece of track is a circular arc of this radius. Also give the angle through which the "
            "arc turns."
        ),
    ] = None
    turn: Annotated[
        float | None,
        NumberField(
            "A circular arc of track turns through this angle. A positive angle bends the track upward, "
            "and a negative angle bends it downward.",
            "deg",
            -360,
            360,
        ),
    ] = None
    points: Annotated[
        tuple[tuple[float, float], ...],
        ListField(
            "This piece of track is a smooth curve through these points, which you list from left to right.",
            make_position_field(""),
        ),
    ] = ()

    @model_validator(mode="after")
    def _check_shape_keys(self) -> Self:
        if (
            sum(map(self.is_field_set, _SHAPE_KEYS)) != 1
            or self.is_field_set("radius") != self.is_field_set("turn")
            or self.turn == 0
        ):
            raise InputError.at(
                "", "a piece has one of length, drop, climb, loop and points, or else radius and turn."
            )
        if self.is_field_set("points") and (
            len(self.points) < 2 or any(point[0] >= other[0] for point, other in pairwise(self.points))
        ):
            raise InputError.at(
                "points",
                f"{[*map(list, self.points)]} needs two or more points, each to the right of the last.",
            )
        return self


class _TrackBuilder:
    """A cursor that appends each segment at the end position and heading of the previous one."""

    def __init__(self, template_segment: SurfaceSegment) -> None:
        self.template_segment = template_segment
        self.segments: list[SurfaceSegment] = []
        self.position = 0j
        self.heading = 0.0

    def add_segment(self, length: float, turn: float = 0.0, is_bilateral: bool = False) -> None:
        """Append `length` (m) of track that turns by `turn` (rad).

        Arcs are split at a third of a revolution, so that a nearby point has a unique projection.
        """
        segment_count = max(math.ceil(abs(turn) / (math.tau / 3) - EQUALITY_TOLERANCE), 1)
        for _ in range(segment_count):
            segment = replace(
                self.template_segment,
                origin=self.position,
                heading=self.heading,
                end_distance=length / segment_count,
                curvature=turn / length if abs(turn) > SOLVER_TOLERANCE else 0.0,
                is_bilateral=is_bilateral or self.template_segment.is_bilateral,
                neighbors={},
            )
            if self.segments:
                join_segments(self.segments[-1], segment)
            self.segments.append(segment)
            self.position = segment.compute_point(segment.end_distance)
            self.heading += turn / segment_count
            if abs(math.remainder(self.heading, math.tau)) < SOLVER_TOLERANCE:
                self.heading = math.tau * round(self.heading / math.tau)

    def add_arc(self, radius: float, turn: float, is_bilateral: bool = False) -> None:
        self.add_segment(radius * abs(turn), turn, is_bilateral)

    def add_biarc_spline(self, points: Sequence[complex], is_last: bool) -> None:
        """Append two arcs between each pair of `points`. The slope is 0 at a local extremum."""
        chords = [after - before for before, after in pairwise(points)]
        slopes = [chord.imag / chord.real for chord in chords]
        if not self.segments:
            self.heading = math.atan(slopes[0])
        inner_slopes = [
            2 * slope_before * slope_after / (slope_before + slope_after)
            if slope_before * slope_after > 0
            else 0.0
            for slope_before, slope_after in pairwise(slopes)
        ]
        for chord, slope in zip(chords, [*inner_slopes, slopes[-1] * is_last], strict=True):
            start_angle = math.remainder(self.heading - cmath.phase(chord), math.tau)
            end_angle = math.atan(slope) - cmath.phase(chord)
            half_chord_length = abs(chord) / 2 / math.cos((start_angle - end_angle) / 4)
            middle_angle = -(start_angle + end_angle) / 2
            for turn in (middle_angle - start_angle, end_angle - middle_angle):
                self.add_segment(half_chord_length / float(np.sinc(turn / math.tau)), turn)


@dataclass(eq=False)
class _TrackSurface(StaticSurface):
    """The static surface whose segments are traced from the sections of a `TrackPart`."""

    part: TrackPart = field(kw_only=True)
    section_start_indices: list[int] = field(
        default_factory=list
    )  # the index of each section's first segment

    def build_segments(self, builder: ModelBuilder, height: float) -> dict[BodySpec, float]:
        start_height = -_compute_min_height(self._trace_sections(builder, None))
        self.segments = self._trace_sections(builder, start_height)
        for segment in self.segments:
            segment.origin += 1j * start_height
        if len(self.segments) > MAX_SEGMENTS:
            raise InputError.at(
                f"{self.name}.pieces",
                f"these make {len(self.segments)} lines and arcs, which is over {MAX_SEGMENTS}. Give fewer.",
            )
        return self._compute_start_distances(builder)

    def _trace_sections(self, builder: ModelBuilder, start_height: float | None) -> list[SurfaceSegment]:
        """Return the segments from the origin. `start_height` is in m above the floor, or None if unknown."""
        track_builder = _TrackBuilder(self.part.make_segment(0j, 1, 0.0))
        track_builder.template_segment.is_bilateral = self.part.captive
        self.section_start_indices = []
        for number, section in enumerate(self.part.pieces, 1):
            self.section_start_indices.append(len(track_builder.segments))
            track_builder.template_segment.friction_coefficients = merge_friction(
                section.friction_coefficients, self.part.friction_coefficients
            )
            if section.length:
                track_builder.add_segment(section.length)
            elif radius := section.loop or section.radius:
                track_builder.add_arc(radius, math.radians(section.turn or 360))
            elif section.points:
                track_builder.add_biarc_spline(
                    [complex(*point) for point in section.points], number == len(self.part.pieces)
                )
            else:
                self._add_slope(builder, track_builder, number, start_height)
        return track_builder.segments

    def _add_slope(
        self, builder: ModelBuilder, track_builder: _TrackBuilder, number: int, start_height: float | None
    ) -> None:
        section = self.part.pieces[number - 1]
        dimensions = builder.dimensions
        key = f"the shape of {self.name}'s {'drop' if section.drop else 'climb'}"
        height = section.drop or section.climb
        assert height is not None
        if math.remainder(track_builder.heading, math.tau):
            raise InputError.at(
                f"{self.name}.pieces[{number}]",
                "the track is not level here. Bend it level first, or use length.",
            )
        if number == 1 and section.drop:
            is_gentle = self._can_start_gently(builder, track_builder)
            slope, straight_fraction = _GENTLE_DROP if is_gentle else _STEEP_DROP
            perturbation = dimensions.choose_dimension(key, 1.0, 0.87)
            slope *= perturbation
            # Both shapes end at the same x, so the later pieces have the same coordinates with either.
            steep_width = _compute_drop_width(_STEEP_DROP[0] * perturbation, _STEEP_DROP[1])
            track_builder.position += height * (steep_width - _compute_drop_width(slope, straight_fraction))
            track_builder.heading = -slope
            track_builder.add_segment(straight_fraction * height / math.sin(slope))
            track_builder.add_arc((1 - straight_fraction) * height / (1 - math.cos(slope)), slope)
            return
        dimensions.is_first_trial_required = True
        top = track_builder.position.imag + (section.climb or 0.0) + (start_height or 0.0)
        slope = dimensions.choose_dimension(key, _MAX_SLOPE, 0.87)
        # On a crest, v²/R must stay under g cos θ.
        crest_radius = max(
            2.3 * (self._compute_max_energy_height(builder) - top) / (3 * math.cos(slope) - 2), 1.5 * height
        )
        slope = min(slope, math.acos(1 - 0.6 * height / crest_radius))
        valley_radius = 0.3 * height / (1 - math.cos(slope))
        straight_length = (0.7 * height - crest_radius * (1 - math.cos(slope))) / math.sin(slope)
        arc_steps = [
            partial(track_builder.add_arc, valley_radius, slope),
            partial(track_builder.add_arc, crest_radius, -slope, is_bilateral=dimensions.first_trial is None),
        ]
        for add_step in (arc_steps[0], partial(track_builder.add_segment, straight_length), arc_steps[1])[
            :: 1 if section.climb else -1
        ]:
            add_step()

    def _can_start_gently(self, builder: ModelBuilder, track_builder: _TrackBuilder) -> bool:
        """Return whether a longer first drop suits the file's friction, duration and start distances."""
        bodies = builder.get_bodies_on(self.name)
        coefficients = [
            track_builder.template_segment.friction_coefficients,
            *(body.friction_coefficients for body in bodies),
        ]
        return not (
            self.part.is_body
            or builder.environment.has_duration
            or any(
                isinstance(body.layout.surface_location, float) and body.layout.surface_location
                for body in bodies
            )
            or any(pair and pair.static > _MAX_GENTLE_FRICTION for pair in coefficients)
        )

    def _compute_max_energy_height(self, builder: ModelBuilder) -> float:
        """Return the maximum of y + v²/2g in m, over the first trial and all bodies on a surface."""
        trial = builder.dimensions.first_trial
        if trial is None or not builder.environment.gravity:
            return 0.0
        heights = (
            float(
                (
                    trial.initial_positions[name].imag
                    + displacement.imag
                    + np.abs(trial.velocities[name]) ** 2 / (2 * builder.environment.gravity)
                ).max()
            )
            for name, displacement in trial.displacements.items()
            if builder.bodies[name].surface_name
        )
        return max(heights, default=0.0)

    def _compute_start_distances(self, builder: ModelBuilder) -> dict[BodySpec, float]:
        first = self.segments[0]
        end_distances = np.cumsum([segment.end_distance for segment in self.segments]).tolist()
        distances: dict[BodySpec, float] = {}
        for body in builder.get_bodies_on(self.name):
            body.tangent = make_unit_vector(first.heading)
            if body.layout.resize_callback:
                body.layout.resize_callback()
            previous = next((other for other in reversed(distances) if other.lane == body.lane), None)
            if previous:
                set_adjacent_display_offset(previous, body)
            # From this distance, a ball's center descends by the full `drop`.
            top_distance = body.radius * math.tan(first.heading / 2) * bool(self.part.pieces[0].drop)
            if body.layout.surface_location is not None:
                distances[body] = (
                    self._resolve_location(body.layout.surface_location, end_distances) or top_distance
                )
            elif previous:
                distances[body] = (
                    distances[previous]
                    + previous.half_length
                    + body.half_length
                    + self._compute_gap(builder, previous, body, distances[previous], end_distances)
                )
            else:
                distances[body] = top_distance
            if not -body.radius <= distances[body] <= end_distances[-1] * (1 + EQUALITY_TOLERANCE):
                raise InputError.at(
                    body.name,
                    f"this would start at {distances[body]:.3g} m, beyond the end of {self.name}, "
                    f"which is {end_distances[-1]:.3g} m long.",
                )
        clearance_starts = [
            distance - body.layout.clearances[-1]() - builder.display_unit
            for body, distance in distances.items()
            if -1 in body.layout.clearances
        ]
        first.start_distance = min(
            [0.0, *distances.values(), *(clearance_starts if not first.curvature else ())]
        )
        return distances

    def _resolve_location(self, location: float | str, end_distances: list[float]) -> float:
        if isinstance(location, float) or location == "middle":
            return location if isinstance(location, float) else end_distances[-1] / 2
        sign = 1 if location == "top" else -1
        candidates = [
            (
                round(sign * segment.compute_point(distance).imag / end_distances[-1], 9),
                -(end - segment.end_distance + distance),
            )
            for segment, end in zip(self.segments, end_distances, strict=True)
            for distance in _find_extremum_distances(segment)
        ]
        return -max(candidates)[1]

    def _compute_gap(
        self,
        builder: ModelBuilder,
        previous: BodySpec,
        body: BodySpec,
        previous_distance: float,
        end_distances: list[float],
    ) -> float:
        if body.layout.gap is not None:
            return body.layout.consume_gap()
        if spacing := builder.relations.spacings.get(frozenset((previous.name, body.name))):
            return min(spacing(), (end_distances[-1] - previous_distance) / 3)
        flat_distances = [
            end - segment.end_distance * 0.6
            for segment, end in zip(self.segments, end_distances, strict=True)
            if not (segment.curvature or math.remainder(segment.heading, math.tau))
        ]
        valley_distances = [
            end
            for segment, end in zip(self.segments, end_distances, strict=True)
            if segment.curvature > 0
            and not math.remainder(segment.compute_heading(segment.end_distance), math.tau)
        ]
        if later_distances := [distance for distance in flat_distances if distance > previous_distance]:
            return builder.dimensions.choose_dimension(
                f"{body.name}.gap", later_distances[0] - previous_distance, 1.01
            )
        return (
            next(
                (end for end in valley_distances if end > previous_distance),
                (previous_distance + end_distances[-1]) / 2,
            )
            - previous_distance
        )


@dataclass(eq=False)
class _TrackBody(BodySpec):
    """A track that is free on the floor."""

    surface: _TrackSurface = field(kw_only=True)


def _compute_drop_width(slope: float, straight_fraction: float) -> float:
    """Return the width of a first drop of unit height."""
    return straight_fraction / math.tan(slope) + (1 - straight_fraction) / math.tan(slope / 2)


def _find_extremum_distances(segment: SurfaceSegment) -> list[float]:
    """Return the distances in m along `segment` of its two ends and of each horizontal tangent."""
    level_headings = np.arange(-8, 9) * math.pi + math.pi * round(segment.heading / math.pi)
    level_distances = (
        ((level_headings - segment.heading) / segment.curvature).tolist() if segment.curvature else []
    )
    return [
        0.0,
        *(distance for distance in level_distances if 0 < distance < segment.end_distance),
        segment.end_distance,
    ]


def _compute_min_height(segments: list[SurfaceSegment]) -> float:
    return min(
        segment.compute_point(distance).imag
        for segment in segments
        for distance in _find_extremum_distances(segment)
    )


class TrackPart(MovableSurfacePart):
    """A track is a path of straight and curved pieces, such as a roller coaster. Its lowest point is on
    the floor. If you give it a mass, it is free to slide on the floor.
    """

    kind: ClassVar[str] = "track"
    optional_event_names: ClassVar[tuple[str, ...]] = ("foot",)
    is_curved: ClassVar[bool] = True
    pieces: Annotated[
        tuple[TrackSection, ...],
        ListField(
            "The track consists of these pieces, joined from left to right. It starts level unless the "
            "first piece is a drop."
        ),
    ]
    captive: Annotated[
        bool,
        BooleanField(
            "Turn this on to hold bodies on the track, like beads on a wire. Otherwise a body leaves the "
            "track where the normal force falls to zero."
        ),
    ] = False

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return ("floor",)

    @model_validator(mode="after")
    def _check_section_count(self) -> Self:
        count = sum(max(len(section.points), 1) for section in self.pieces)
        if not 0 < count <= MAX_SEGMENTS / 2:
            raise InputError.at(
                "pieces", f"a track has from 1 to {MAX_SEGMENTS // 2} pieces and points, not {count}."
            )
        return self

    def declare_geometry(self, builder: ModelBuilder) -> None:
        surface = _TrackSurface(self.name, set(), part=self)
        if not self.is_body:
            builder.terrain.static_surfaces[self.name] = surface
            return
        body = self.add_free_body(builder, partial(_TrackBody, surface=surface))
        body.layout.resize_callback = partial(self._build_body, builder, body, surface)

    def _is_hill(self, outline: PlanarArray) -> bool:
        """Return whether the track is drawn filled, which needs an `outline` with no overhang."""
        return not self.captive and bool(
            np.all(np.diff(outline.real) > -EQUALITY_TOLERANCE * np.ptp(outline.real))
        )

    def _build_body(self, builder: ModelBuilder, body: BodySpec, surface: _TrackSurface) -> None:
        """Build the segments and the shape of `body`, whose position is on the floor under its middle."""
        body.layout.resize_callback = None
        distances = surface.build_segments(builder, 0.0)
        outline = np.concatenate([segment.sample_points() for segment in surface.segments])
        left, right = float(outline.real.min()), float(outline.real.max())
        height = float(outline.imag.max())
        for segment in surface.segments:
            segment.origin -= (left + right) / 2
            segment.carrier = body
        for end, index in ((-1, 0), (1, -1)):
            if outline[index].imag <= EQUALITY_TOLERANCE * (right - left):
                surface.segments[index].terminal_ends = {end}
        body.half_length = body.visual.half_width = (right - left) / 2
        body.visual.half_height = body.visual.normal_offset = height / 3
        top = outline[::-1] if self._is_hill(outline) else np.array([right, left], complex)
        base = -0.3j * builder.display_unit
        corners = np.append(top, [left + base, right + base]) - complex((left + right) / 2, height / 3)
        body.visual.shape = ConvexPolygon(tuple((corner.real, corner.imag) for corner in corners.tolist()))
        body.layout.top_surface = TopSurface(surface.segments[0], distances)
        builder.terrain.segments += surface.segments

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies.get(self.name)
        if not isinstance(body, _TrackBody):
            surface = builder.terrain.static_surfaces[self.name]
            assert isinstance(surface, _TrackSurface)
            self._add_decorations(builder, surface)
            return
        self.initialize_motion(builder, body)
        figure = builder.figure
        decoration_count, anchor_count = len(figure.decorations), len(figure.annotation_anchors)
        self._add_decorations(builder, body.surface)
        attach_figure_elements(figure, body, decoration_count, anchor_count)

    def _add_decorations(self, builder: ModelBuilder, surface: _TrackSurface) -> None:
        outline = np.concatenate([segment.sample_points() for segment in surface.segments])
        sections = [
            (section, surface.segments[first:end])
            for section, first, end in zip(
                self.pieces,
                surface.section_start_indices,
                [*surface.section_start_indices[1:], None],
                strict=True,
            )
        ]
        paths = [
            np.concatenate([segment.sample_points() for segment in segments]) for _, segments in sections
        ]
        if not self.is_body:
            loops = [path for path, section in zip(paths, self.pieces, strict=True) if section.loop]
            base = np.concatenate(
                [path[:1] if section.loop else path for path, section in zip(paths, self.pieces, strict=True)]
            )
            hill = self._add_plateau(builder, base) if self._is_hill(base) else None
            builder.figure.decorations += build_track_decorations(outline, hill, loops)
        elif not self._is_hill(outline):  # a rail cannot be animated
            builder.figure.decorations.append(PolylineDecoration.from_points("bar", outline))
        has_patches = len({segment.friction_coefficients for segment in surface.segments}) > 1
        for number, ((section, segments), path) in enumerate(zip(sections, paths, strict=True), 1):
            if (coefficients := segments[0].friction_coefficients) and coefficients.static:
                builder.figure.decorations.append(PolylineDecoration.from_points("rough", path))
                if has_patches:
                    builder.figure.decorations.append(PolylineDecoration.from_points("patch", path))
            self._annotate_section(builder, self.qualify_key(f"pieces_{number}"), section, segments)
        self.annotate_friction(builder, self.name, complex(outline[len(outline) // 2]), -1j)

    def _add_plateau(self, builder: ModelBuilder, hill: PlanarArray) -> PlanarArray:
        """Return the profile `hill`, after a flat top if it starts with a drop that no body can overshoot."""
        drop = self.pieces[0].drop
        trial = builder.dimensions.last_trial or builder.dimensions.first_trial
        is_overshot = trial and any(
            (trial.initial_positions[name] + displacements).real.min() < hill[0].real - builder.display_unit
            for name, displacements in trial.displacements.items()
        )
        return np.append(hill[0] - _PLATEAU_FRACTION * drop, hill) if drop and not is_overshot else hill

    def _annotate_section(
        self, builder: ModelBuilder, name: str, section: TrackSection, segments: list[SurfaceSegment]
    ) -> None:
        start, end = segments[0].origin, segments[-1].compute_point(segments[-1].end_distance)
        section.annotate_friction(builder, name, (start + end) / 2, 1j if section.length else -1j)
        if section.drop or section.climb:
            low, high = sorted((start, end), key=lambda point: point.imag)
            key = "drop" if section.drop else "climb"
            builder.figure.annotation_anchors.append(
                LengthAnchor(
                    f"{name}.{key}", complex(high.real, low.imag), high, complex(-1 if section.drop else 1)
                )
            )
        elif section.length:
            builder.figure.annotation_anchors.append(
                LengthAnchor(f"{name}.length", start, end, -1j * make_unit_vector(segments[0].heading))
            )
        elif section.loop or section.radius:
            center = start + 1j * make_unit_vector(segments[0].heading) / segments[0].curvature
            rim = segments[0].compute_point(segments[0].end_distance * (1.0 if section.loop else 0.5))
            builder.figure.annotation_anchors.append(
                LengthAnchor(f"{name}.{'loop' if section.loop else 'radius'}", center, rim, 0j)
            )
