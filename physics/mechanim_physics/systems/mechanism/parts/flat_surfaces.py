"""Tables, fixed inclines and sliding wedges."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.systems.mechanism.assumption_log import describe_side
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec, TopSurface
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder, StaticSurface
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    SurfacePlacement,
    extend_slope_top,
)
from mechanim_physics.systems.mechanism.parts.movable.movable_surfaces import MovableSurfacePart
from mechanim_physics.systems.mechanism.parts.surfaces import SurfacePart
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LengthAnchor
from mechanim_physics.visuals.shapes import ConvexPolygon

# Of an omitted angle, in a sensitivity check. It is large, so that a body that friction holds then slides.
_ANGLE_PERTURBATION_FACTOR = 2.4


@dataclass(eq=False)
class _FlatSurface(StaticSurface):
    """A straight surface. If it is inclined, its length follows from its height."""

    part: SurfacePart = field(kw_only=True)
    slope: float = 0.0
    explicit_length: float | None = None
    _placement: SurfacePlacement | None = None

    @property
    def tangent(self) -> complex:
        return make_unit_vector(self.slope * max(self.elevated_ends))

    def get_placement(self, builder: ModelBuilder) -> SurfacePlacement:
        self._placement = self._placement or SurfacePlacement(
            builder, self.name, self.tangent, f"{self.name}.length"
        )
        return self._placement

    def find_exit_ends(self, builder: ModelBuilder) -> set[int]:
        """Return the ends (−1 left, 1 right) that a body must reach for a required event to occur."""
        assert builder.terrain.floor is not None
        dimensions = builder.dimensions
        if (
            self.name in builder.terrain.pulleys_by_surface
            or any(self.name in pair for pair in builder.terrain.joined_surfaces)
            or any(body.pulley and body.pulley.surface_name == self.name for body in builder.bodies.values())
        ):
            return set()
        ends = set(self.elevated_ends) if dimensions.is_event_missing("leave", "landing") else set()
        has_obstacles = (
            builder.get_bodies_on(builder.terrain.floor.source) or len(builder.terrain.static_surfaces) > 1
        )
        if self.slope and (
            dimensions.is_event_missing("foot")
            or (has_obstacles and dimensions.is_event_missing("impact", "turn"))
            or (builder.terrain.floor.friction_coefficients and dimensions.is_event_missing("rest"))
        ):
            ends.add(-max(self.elevated_ends))
        return ends

    def compute_min_height(self, builder: ModelBuilder) -> float:
        dimensions = builder.dimensions
        key = f"{self.name}.height"
        # A large pulley's axle is below the edge.
        pulley_heights = [
            builder.compute_display_height(name) + (builder.get_pulley(name).explicit_radius or 0)
            for name in builder.terrain.pulleys_by_surface.get(self.name, ())
        ]
        exit_ends = self.find_exit_ends(builder)
        if self.slope:
            min_height = max(
                self.get_placement(builder).compute_min_length(exit_ends),
                0 if exit_ends else 9 * builder.display_unit,
            ) * math.sin(self.slope)
        else:
            min_height = (
                dimensions.choose_dimension(key, 0.6 * dimensions.length_scale)
                if exit_ends or self.explicit_length
                else dimensions.choose_in_display_units(key, 3.5)
            )
        return max([min_height, *pulley_heights, *self._compute_climb_heights(builder)])

    def _compute_climb_heights(self, builder: ModelBuilder) -> Iterator[float]:
        """Yield the height in m that each body from another surface needs for its climb up this one."""
        dimensions = builder.dimensions
        if self.slope and not any(self.name in pair for pair in builder.terrain.joined_surfaces):
            for body in builder.bodies.values():
                if (
                    body.surface_name
                    and builder.find_supporting_surface(body.name) != self.name
                    and not self.part.is_body
                ):
                    min_displacement = (
                        float(dimensions.last_trial.displacements[body.name].imag.min())
                        if dimensions.last_trial
                        else 0.0
                    )
                    yield (
                        dimensions.compute_clearance(f"{self.name}.height", body.name, 1j, 2.0)
                        - min_displacement
                    )

    def build_segments(self, builder: ModelBuilder, height: float) -> dict[BodySpec, float]:
        placement = self.get_placement(builder)
        exit_ends = self.find_exit_ends(builder)
        is_fixed = self.has_fixed_height if self.slope else self.explicit_length is not None
        if self.slope:
            length = height / math.sin(self.slope)
        else:
            length = self.explicit_length or max(
                placement.compute_min_length(exit_ends), 0 if exit_ends else 7 * builder.display_unit
            )
        if is_fixed:
            placement.shrink_default_gaps(length)
        segment = self.part.make_segment(1j * height * (-1 in self.elevated_ends), self.tangent, length)
        if self.name in builder.terrain.pulleys_by_surface:
            segment.terminal_ends = {
                builder.find_pulley_edge(pulley, self.name)
                for pulley in builder.terrain.pulleys_by_surface[self.name]
            }
        elif any(self.name == other for _, other in builder.terrain.joined_surfaces):
            segment.terminal_ends = set(self.elevated_ends)
        self.segments = [segment]
        return placement.compute_distances(length, None if is_fixed else exit_ends)


class TablePart(SurfacePart):
    """A table is a raised horizontal surface that stands on the floor. Its edge is on the right."""

    kind: ClassVar[str] = "table"
    length: Annotated[
        float | None,
        make_length_field(
            "The table top has this length. If you leave it out, a length is chosen only for the picture."
        ),
    ] = None
    height: Annotated[
        float | None,
        make_length_field(
            "The table top is this high above the floor. If you leave it out, a height is chosen only for "
            "the picture."
        ),
    ] = None

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return ("floor",)

    def declare_geometry(self, builder: ModelBuilder) -> None:
        builder.terrain.static_surfaces[self.name] = _FlatSurface(
            self.name, {-1, 1}, self.height, part=self, explicit_length=self.length
        )

    def add_elements(self, builder: ModelBuilder) -> None:
        (segment,) = builder.terrain.static_surfaces[self.name].segments
        left, right = segment.origin, segment.compute_point(segment.end_distance)
        thickness = min(0.55 * builder.display_unit, left.imag / 4, segment.end_distance / 8)
        for x in (left.real + thickness, right.real - 2 * thickness):
            top = 1j * (left.imag - thickness)
            builder.figure.decorations.append(
                PolylineDecoration.from_points("solid", [x, x + thickness, x + thickness + top, x + top])
            )
        builder.figure.decorations.append(
            PolylineDecoration.from_points(
                "solid", [left - 1j * thickness, right - 1j * thickness, right, left]
            )
        )
        if self.has_friction(builder):
            builder.figure.decorations.append(PolylineDecoration.from_points("rough", [left, right]))
        self.annotate_friction(builder, self.name, (left + right) / 2, -1j)
        builder.figure.annotation_anchors.append(
            LengthAnchor(self.qualify_key("height"), complex(left.real), left, -1 + 0j)
        )
        builder.figure.annotation_anchors.append(
            LengthAnchor(self.qualify_key("length"), complex(left.real), complex(right.real), -1j)
        )


class InclinePart(MovableSurfacePart):
    """An incline is a straight slope whose foot joins the floor. If you give it a mass, it is a wedge that
    is free to slide on the floor, and its friction is that of the slope.
    """

    kind: ClassVar[str] = "incline"
    has_top_surface: ClassVar[bool] = True
    is_sloped: ClassVar[bool] = True
    optional_event_names: ClassVar[tuple[str, ...]] = ("foot",)
    angle: Annotated[
        float,
        NumberField(
            "The slope makes this angle with the horizontal. If you leave it out, it follows from the height "
            "and the length. With only one of those, it is chosen for the picture, and no answer may depend "
            "on it.",
            "deg",
            1e-6,
            90 - 1e-6,
        ),
    ] = 30.0
    length: Annotated[
        float | None,
        make_length_field(
            "The incline has this length along its slope. Give at most two of the angle, the length and the "
            "height. If you give only the angle, a size is chosen only for the picture."
        ),
    ] = None
    height: Annotated[
        float | None,
        make_length_field(
            "The top of the incline is this high above its foot. Give at most two of the angle, the length "
            "and the height."
        ),
    ] = None
    rises: Annotated[
        str,
        ChoiceField(
            "The slope rises toward this side of the picture. If you leave it out, the slope rises to the "
            "right unless the other parts need the opposite.",
            ("right", "left"),
        ),
    ] = "right"

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return ("floor",)

    @property
    def has_explicit_slope(self) -> bool:
        return self.is_field_set("rises")

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.is_field_set("angle"):
            self.check_mutually_exclusive("length", "height")
        elif self.length and self.height:
            if self.height >= self.length:
                raise InputError.at(
                    "height", f"{self.height:g} m must be less than the length, which is {self.length:g} m."
                )
            self._set_fields(angle=math.degrees(math.asin(self.height / self.length)))
        elif not (self.length or self.height):
            raise InputError.at("angle", "this is missing. Give an angle, a height or a length.")
        if self.direction is not None and not self.is_body:
            raise InputError.at(
                "direction", f"{self.direction} has no effect on a fixed incline. To mirror it, give rises."
            )
        sine = math.sin(math.radians(self.angle))
        if self.length or self.height:
            self._set_fields(
                height=self.height or (self.length or 0) * sine,
                length=self.length or (self.height or 0) / sine,
            )
        return self

    def _make_flat_surface(self, builder: ModelBuilder) -> _FlatSurface:
        angle, height = self.angle, self.height
        if not (self.is_field_set("angle") or all(map(self.is_field_set, ("length", "height")))):
            key = self.qualify_key("angle")
            angle = builder.dimensions.choose_dimension(key, angle, _ANGLE_PERTURBATION_FACTOR)
            if self.length and not self.is_field_set("height"):
                height = self.length * math.sin(math.radians(angle))
        elevated_ends = {1 if self.rises == "right" else -1}
        return _FlatSurface(
            self.name,
            elevated_ends,
            height,
            not self.is_field_set("rises"),
            part=self,
            slope=math.radians(angle),
        )

    def declare_geometry(self, builder: ModelBuilder) -> None:
        if not self.is_body:
            surface = builder.terrain.static_surfaces[self.name] = self._make_flat_surface(builder)
            is_occupied = any(
                self.name in (part.reference_part_name, *part.linked_names) for part in builder.parts.values()
            )
            # A body with no reference part may have coordinates, which assume the default side.
            has_free_body = any(
                part.is_body and not part.reference_part_name for part in builder.parts.values()
            )
            if surface.can_mirror and not (is_occupied or has_free_body):
                is_mirrored = builder.dimensions.arrangement.select_option(self.qualify_key("rises"))
                surface.elevated_ends = {-1 if is_mirrored else 1}
            return
        wedge = self.add_free_body(builder, BodySpec)
        wedge.layout.resize_callback = partial(self._build_wedge, builder, wedge)

    def _is_pushed_by_default(self, builder: ModelBuilder) -> bool:
        """Return whether the wedge has a force or a motion with no direction, and no part has a direction."""
        parts = builder.parts.values()
        return not any(part.has_explicit_direction for part in parts) and any(
            part.has_default_direction and (part is self or self.name in part.target_names) for part in parts
        )

    def _build_wedge(self, builder: ModelBuilder, wedge: BodySpec) -> None:
        """Build the slope and the shape of `wedge`, whose position is on the floor under its centroid."""
        surface = self._make_flat_surface(builder)
        if (
            surface.can_mirror
            and (not builder.get_bodies_on(self.name) or self._is_pushed_by_default(builder))
            and all(body.surface_name for body in builder.bodies.values())
            and builder.dimensions.arrangement.is_default_overridden(self.qualify_key("rises"))
        ):
            surface.elevated_ends = {-1}
        surface.has_fixed_height = self.height is not None
        height = surface.explicit_height or max(
            surface.compute_min_height(builder), 2 * builder.relations.min_half_heights.get(self.name, 0.0)
        )
        distances = surface.build_segments(builder, height)
        (segment,) = surface.segments
        high_side = max(surface.elevated_ends)
        if surface.has_fixed_height:
            extend_slope_top(segment, distances)
            height = segment.compute_point(segment.get_end_distance(high_side)).imag
        base_length = height / math.tan(surface.slope)
        centroid_x = base_length * (0.5 + high_side / 6)
        segment.origin -= centroid_x + segment.start_distance * segment.tangent.real
        segment.carrier = wedge
        segment.terminal_ends = {-high_side}
        corners = (
            np.array([0, base_length, base_length * (high_side > 0) + 1j * height])
            - centroid_x
            - 1j * height / 3
        )
        wedge.visual.shape = ConvexPolygon(tuple((corner.real, corner.imag) for corner in corners.tolist()))
        wedge.half_length = wedge.visual.half_width = 2 * base_length / 3
        wedge.visual.half_height = wedge.visual.normal_offset = height / 3
        wedge.layout.top_surface = TopSurface(segment, distances)
        builder.terrain.segments.append(segment)

    def add_elements(self, builder: ModelBuilder) -> None:
        wedge = builder.bodies.get(self.name)
        segment = (
            wedge.layout.top_surface.segment
            if wedge and wedge.layout.top_surface
            else builder.terrain.static_surfaces[self.name].segments[0]
        )
        origin = wedge.position if wedge else 0j
        ends = [origin + segment.compute_point(segment.get_end_distance(end)) for end in (-1, 1)]
        foot, top = sorted(ends, key=lambda end: end.imag)
        # `extend_slope_top` may have extended the slope beyond its stated size.
        stated_height = self._make_flat_surface(builder).explicit_height
        stated_top = foot + (top - foot) * stated_height / top.imag if stated_height else top
        high_side = math.copysign(1, segment.heading)
        if not self.has_explicit_slope:
            builder.dimensions.log.descriptions[self.qualify_key("rises")] = (
                f"{self.name} rises to the {describe_side(high_side)}."
            )
        if wedge:
            self.initialize_motion(builder, wedge)
        else:
            builder.figure.decorations.append(
                PolylineDecoration.from_points("solid", [foot, complex(top.real), top])
            )
        if self.has_friction(builder):
            display_center = wedge.display_center if wedge else 0j
            builder.figure.decorations.append(
                PolylineDecoration.from_points(
                    "rough", [end - display_center for end in ends], wedge.name if wedge else ""
                )
            )
        base_angle = 0.0 if high_side > 0 else math.pi
        body_name = wedge.name if wedge else ""
        self.annotate_friction(
            builder, self.name, foot + 0.65 * (top - foot), -1j * make_unit_vector(segment.heading), body_name
        )
        if self.is_field_set("angle"):
            slope_angle = base_angle + high_side * math.radians(self.angle)
            builder.figure.annotation_anchors.append(
                AngleAnchor(self.qualify_key("angle"), foot, base_angle, slope_angle, body_name)
            )
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                self.qualify_key("height"),
                complex(top.real),
                complex(top.real, stated_top.imag),
                complex(high_side),
                body=body_name,
            )
        )
        has_lanes = any(
            body.lane for body in builder.get_bodies_on(self.name)
        )  # lanes are drawn above the slope
        side, clearance = (-1j, 0.0) if has_lanes else (1j, 2 * builder.display_unit)
        builder.figure.annotation_anchors.append(
            LengthAnchor(
                self.qualify_key("length"),
                foot,
                stated_top,
                side * make_unit_vector(segment.heading),
                body_name,
                clearance,
            )
        )
