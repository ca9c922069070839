"""The floor, walls and the ceiling."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_contacts import make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.schema.field_types import ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import MAX_SPEED, make_length_field, make_speed_field
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity, describe_side
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.ignored_keys import FRICTION_KEYS, reject_keys
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    SurfacePlacement,
    place_on_segment,
)
from mechanim_physics.systems.mechanism.parts.base import FrictionFields, MechanismPart
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.parts.motion_fields import MovingPart
from mechanim_physics.systems.mechanism.visuals.decorations import BeltDecoration, PolylineDecoration
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_MIN_WALL_HEIGHT = 5.0  # display units, of a vertical wall on a floor


class SurfacePart(MechanismPart, FrictionFields):
    """The base class of surfaces, which have friction and restitution."""

    roles: ClassVar[tuple[str, ...]] = ("surface",)
    advanced_keys: ClassVar[tuple[str, ...]] = ("mass", "speed", "direction")  # of a moving surface
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution of a body that hits the surface. At 0 the body does "
            "not bounce, and at 1 the bounce is elastic.",
            "",
            0,
            1,
        ),
    ] = 0.0

    def make_segment(self, start: complex, tangent: complex, length: float | None = None) -> SurfaceSegment:
        """Return a straight segment from `start` along `tangent`, unbounded both ways if `length` is None."""
        first, last = (-math.inf, math.inf) if length is None else (0.0, length)
        return SurfaceSegment(
            self.name,
            start,
            cmath.phase(tangent),
            last,
            first,
            friction_coefficients=self.friction_coefficients,
            restitution=self.restitution,
        )

    def has_friction(self, builder: ModelBuilder) -> bool:
        """Return whether the surface, or any body on it, has a nonzero friction coefficient."""
        candidates = [
            self.friction_coefficients,
            *(body.friction_coefficients for body in builder.get_bodies_on(self.name)),
        ]
        return any(coefficients and coefficients.static for coefficients in candidates)


class FloorPart(SurfacePart):
    """The floor is the horizontal ground. Bodies can stand on the floor without this part, so add it only
    to give the floor a property such as friction.
    """

    kind: ClassVar[str] = "floor"
    is_implicit: ClassVar[bool] = True
    is_unique: ClassVar[bool] = True
    anchor_type: ClassVar[AnchorType | None] = AnchorType.GROUND
    speed: Annotated[
        float,
        make_speed_field(
            "The floor moves to the right at this speed, like a conveyor belt. A negative value moves it "
            "to the left.",
            minimum=-MAX_SPEED,
        ),
    ] = 0.0
    length: Annotated[
        float | None,
        make_length_field("The level stretch of floor between the feet of two slopes has this length."),
    ] = None

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if (first := next(name for name, part in parts.items() if isinstance(part, FloorPart))) != self.name:
            raise InputError.at("", f"{first} is the floor already. For a rough patch, use a track's pieces.")

    @property
    def has_explicit_direction(self) -> bool:
        return bool(self.speed)

    def declare_floor(self, builder: ModelBuilder) -> None:
        builder.terrain.floor = replace(self.make_segment(0j, 1), belt_speed=self.speed)
        builder.terrain.floor_length = self.length

    def check_ignored_keys(self, builder: ModelBuilder) -> None:
        if len(builder.terrain.static_surfaces) + bool(builder.get_bodies_on(self.name)) < 2:
            reject_keys(
                self,
                ("length",),
                "length is the distance to the foot of a slope. "
                "For a surface that ends, use a table or a track.",
            )
        if builder.environment.is_top_view:
            reject_keys(
                self, ("restitution",), "nothing lands when seen_from_above. Use physics.restitution."
            )

    def add_elements(self, builder: ModelBuilder) -> None:
        if builder.environment.is_top_view:
            return
        line = [complex(-math.inf), complex(math.inf)]
        builder.figure.decorations.append(PolylineDecoration.from_points("slab", line))
        if self.speed:
            builder.figure.decorations.append(BeltDecoration(self.speed))
        elif self.has_friction(builder):
            builder.figure.decorations.append(PolylineDecoration.from_points("rough", line))
        body_positions = [body.display_center.real for body in builder.get_bodies_on(self.name)]
        # The label is on the side of a junction toward which the slope descends, where the floor is exposed.
        junction_positions = [
            segment.get_end_distance(end) - end * 4 * builder.display_unit
            for end in (-1, 1)
            for segment in builder.terrain.segments
            if segment.source == self.name
            and end in segment.neighbors
            and segment.neighbors[end].source != self.name
        ]
        label_position = complex(next(iter([*body_positions, *junction_positions]), 0.0))
        self.annotate_friction(builder, self.name, label_position, -1j)
        if self.speed:
            builder.figure.annotation_anchors.append(
                LabelAnchor(
                    self.qualify_key("speed"),
                    label_position,
                    -1j,
                    symbol="v",
                    vector_kind="velocity",
                    belt_direction=math.copysign(1, self.speed),
                )
            )


class BoundaryPart(SurfacePart):
    """A wall or ceiling. When a connector is anchored to it, it is a fixed point with no contact."""

    is_implicit: ClassVar[bool] = True
    distance_key: ClassVar[str]  # the key that sets the surface's position

    def is_anchor_only(self, builder: ModelBuilder) -> bool:
        return any(self.name in part.linked_names for part in builder.parts.values())

    def check_ignored_keys(self, builder: ModelBuilder) -> None:
        """Reject `gap` and the contact keys if a body determines this surface's position."""
        is_touched = bool(builder.get_bodies_on(self.name)) or any(
            self.name in part.linked_names for part in builder.list_parts(BodyPart)
        )
        if is_touched or self.is_anchor_only(builder):
            reject_keys(
                self, ("gap",), f"{self.name} is positioned by what touches it or is tied to it. Remove it."
            )
        if self.is_anchor_only(builder) and not is_touched:
            reject_keys(
                self,
                (*FRICTION_KEYS, "restitution"),
                f"{self.name} is only an anchor point. For a surface, declare a second {self.kind}.",
            )

    def _list_reference_bodies(self, builder: ModelBuilder) -> list[BodySpec]:
        """Return the bodies from which this surface's distance counts. For a wall these can be rods."""
        bodies = builder.bodies.values()
        return [body for body in bodies if body.can_collide] or [
            body for body in bodies if body.length and self.anchor_type is AnchorType.SIDE
        ]

    def compute_outward_normal(self, builder: ModelBuilder) -> complex:
        """Return the unit vector from the bodies toward this surface."""
        raise NotImplementedError

    def get_explicit_distance(self, builder: ModelBuilder, nearest_body: BodySpec) -> float | None:
        """Return the distance in m from `nearest_body` that the file specifies, or None."""
        raise NotImplementedError

    def place_bodies(self, builder: ModelBuilder) -> bool:
        if bodies := builder.get_bodies_on(self.name):
            tangent = 1j * self.compute_outward_normal(builder)
            distances = SurfacePlacement(builder, self.name, tangent).compute_distances(None)
            for body in bodies:
                body.visual.normal_offset = 0.0 if body.radius else body.visual.half_height
            segment = self.make_segment(1j * builder.compute_display_height(bodies[0].name), tangent)
            for body, distance in distances.items():
                place_on_segment(body, segment, distance)
            self._add_decorations(builder, segment.origin, tangent, bodies)
        return True

    def add_elements(self, builder: ModelBuilder) -> None:
        bodies = self._list_reference_bodies(builder)
        leaning_bodies = [body for body in bodies if body.obstacle_name == self.name]
        if not leaning_bodies and (
            builder.get_bodies_on(self.name) or self.is_anchor_only(builder) or not bodies
        ):
            return
        normal = self.compute_outward_normal(builder)
        if self.anchor_type is AnchorType.SIDE and not self.anchor_side:
            builder.dimensions.log.descriptions[self.qualify_key("side")] = (
                f"{self.name} is on the {describe_side(normal)}."
            )
        nearest_body = max(
            leaning_bodies or bodies,
            key=lambda body: (
                dot(normal, body.position) + _compute_extent(body, normal),
                dot(normal, body.display_offset),
            ),
        )
        distance = 0.0 if leaning_bodies else self.get_explicit_distance(builder, nearest_body)
        dimensions = builder.dimensions
        key = self.qualify_key(self.distance_key)
        if (
            distance is None
            and dimensions.first_trial
            and (dimensions.is_event_missing("impact") or self.is_field_set("restitution"))
        ):
            distance = dimensions.choose_reachable_distance(key, nearest_body.name, normal)
        dimensions.is_first_trial_required |= self.is_field_set("restitution")
        ambiguity = Ambiguity(
            key,
            f"{self.name} is too far away for {nearest_body.name} to reach.",
            f"Give {self.name} {self.distance_key} = 0 if {nearest_body.name} touches it, or a distance.",
        )
        if (
            distance is None
            and self.distance_key == "gap"
            and not any(self.name in part.linked_names for part in builder.parts.values())
            and dimensions.is_alternative_selected(
                ambiguity, dimensions.is_approaching(nearest_body.name, normal)
            )
        ):
            distance = 0.0
        distance = (
            dimensions.compute_clearance(key, nearest_body.name, normal, 1.5)
            if distance is None
            else distance
        )
        point = nearest_body.position + normal * (_compute_extent(nearest_body, normal) + distance)
        segment = self.make_segment(point, 1j * normal)
        builder.terrain.boundaries.append(segment)
        for body in builder.bodies.values():
            if body.is_solid or _is_shielded(builder, body, normal):
                continue
            arms = [-body.length / 2, body.length / 2] if body.length else [0.0] * body.can_collide
            for index, arm in enumerate(arms):
                contact = make_surface_contact(
                    body,
                    segment,
                    self.friction_coefficients,
                    _compute_clearance(body, normal),
                    complex(arm),
                    body.radius,
                    is_supporting=False,
                )
                contact.force_index, contact.impact_group = index, body
                builder.elements.append(contact)
        display_extent = nearest_body.visual.half_width if normal.real else nearest_body.visual.half_height
        display_point = point + normal * (
            dot(normal, nearest_body.display_offset)
            + (0.0 if nearest_body.length else display_extent - _compute_clearance(nearest_body, normal))
        )
        self._add_decorations(builder, display_point, 1j * normal, bodies)
        if self.is_field_set("gap"):
            face = nearest_body.display_center + normal * (
                _compute_extent(nearest_body, normal)
                if nearest_body.length
                else nearest_body.visual.half_width
            )
            builder.figure.annotation_anchors.append(
                LengthAnchor(key, face, face + normal * distance, 1j * nearest_body.tangent)
            )

    def _add_decorations(
        self, builder: ModelBuilder, point: complex, tangent: complex, bodies: list[BodySpec]
    ) -> None:
        """Add a line through `point` that spans the travel of `bodies`, and ends at any floor."""
        trial = builder.dimensions.last_trial
        projections = [
            dot(
                tangent,
                body.display_center - point + (trial.displacements[body.name] if trial else np.zeros(1)),
            )
            for body in bodies
        ]
        low = min(float(projection.min()) for projection in projections) - 2.2 * builder.display_unit
        high = max(float(projection.max()) for projection in projections) + 2.2 * builder.display_unit
        if builder.terrain.floor and not builder.environment.is_top_view and tangent.imag:
            base_distance = (
                -bodies[0].radius * np.sign(tangent.imag)
                if bodies[0].surface_name not in ("", self.name)
                else -point.imag / tangent.imag
            )
            height = _MIN_WALL_HEIGHT * builder.display_unit * (not tangent.real)
            if tangent.imag > 0:
                low, high = base_distance, max(high, base_distance + height)
            else:
                low, high = min(low, base_distance - height), base_distance
        line = [point + tangent * low, point + tangent * high]
        builder.figure.decorations.append(PolylineDecoration.from_points("slab", line))
        if self.has_friction(builder):
            builder.figure.decorations.append(PolylineDecoration.from_points("rough", line))
        self.annotate_friction(builder, self.name, sum(line) / 2, -1j * tangent)


def _is_shielded(builder: ModelBuilder, body: BodySpec, normal: complex) -> bool:
    """Return whether a particle slides between `body` and the wall toward `normal`.

    Both would otherwise touch the wall at one point, and the particle would not transmit the load.
    """
    side = dot(body.tangent, normal)
    if not body.surface_name or abs(side) < EQUALITY_TOLERANCE:
        return False
    return any(
        other.lane == body.lane
        and other.can_collide
        and not (other.half_length or other.is_solid or other.is_prescribed)
        and side * (other.layout.order_index - body.layout.order_index) > 0
        and (
            body.tangent.imag
            or all(builder.parts[member.name].has_horizontal_path for member in (body, other))
        )
        for other in builder.get_bodies_on(body.surface_name)
    )


def _compute_clearance(body: BodySpec, normal: complex) -> float:
    """Return the distance in m from the position of `body` to a boundary that it touches toward `normal`.

    A block's `width` is along its surface, so it does not count toward a ceiling above a level one.
    """
    if normal.real or body.radius:
        return body.half_length
    return body.half_length * abs(body.tangent.imag) + body.half_height * abs(body.tangent.real)


def _compute_extent(body: BodySpec, direction: complex) -> float:
    """Return the initial distance in m from the center of `body` to its boundary along `direction`."""
    rod_extent = body.length / 2 * abs(float(dot(direction, cmath.rect(1, body.angle))))
    return _compute_clearance(body, direction) + rod_extent


def _get_initial_direction(part: Part) -> float | str | None:
    """Return the `direction` of the force that `part` applies or of its initial speed, if it has either."""
    if force := part.applied_force:
        return force.direction
    return part.direction if isinstance(part, MovingPart) and part.speed else None


class WallPart(BoundaryPart):
    """A wall is a vertical surface, to which a rope or a spring can also be tied. On an incline it is a
    stop perpendicular to the slope, except that it stays vertical for a ball or a wheel that leans
    against it.
    """

    kind: ClassVar[str] = "wall"
    anchor_type: ClassVar[AnchorType | None] = AnchorType.SIDE
    distance_key: ClassVar[str] = "gap"
    side: Annotated[
        str,
        ChoiceField(
            "The wall stands on this side of the bodies. If you leave it out, the wall is downhill, or on "
            "the side toward which the first body moves.",
            ("left", "right"),
        ),
    ] = ""
    gap: Annotated[
        float | None, make_length_field("The nearest body starts at this distance from the wall.", minimum=0)
    ] = None

    @property
    def anchor_side(self) -> int:
        return {"left": -1, "right": 1}.get(self.side, 0)

    def compute_outward_normal(self, builder: ModelBuilder) -> complex:
        normal = self._compute_stop_normal(builder)
        is_vertical = any(body.obstacle_name == self.name and body.radius for body in builder.bodies.values())
        return complex(math.copysign(1, normal.real)) if is_vertical else normal

    def _compute_stop_normal(self, builder: ModelBuilder) -> complex:
        """Return the unit vector toward this wall along the surface of the first body."""
        first_body = self._list_reference_bodies(builder)[0]
        tangent = 1 + 0j if builder.get_bodies_on(self.name) else first_body.tangent
        if self.side:
            if builder.relations.default_direction_sign and not builder.get_bodies_on(self.name):
                builder.relations.obstacle_directions[self.name] = self.anchor_side * tangent
            return self.anchor_side * tangent
        if (first_wall := builder.list_parts(WallPart)[0]) is not self:
            return -first_wall.compute_outward_normal(builder)
        normal = self._compute_default_normal(builder, first_body, tangent)
        if (
            len(builder.list_parts(WallPart)) > 1
            or builder.get_bodies_on(self.name)
            or (self.is_anchor_only(builder) and first_body.obstacle_name != self.name)
        ):
            return normal
        normal *= -1 if builder.dimensions.arrangement.select_option(self.qualify_key("side")) else 1
        builder.relations.obstacle_directions[self.name] = normal
        return normal

    def _compute_default_normal(
        self, builder: ModelBuilder, first_body: BodySpec, tangent: complex
    ) -> complex:
        """Return the unit vector that points downhill, or else along the first force or velocity."""
        if tangent.imag:
            return -tangent * math.copysign(1, tangent.imag)
        directions = map(_get_initial_direction, builder.parts.values())
        horizontal_component = next(
            (
                make_unit_vector_degrees(direction).real
                for direction in directions
                if isinstance(direction, float)
            ),
            1.0,
        )
        body_part = builder.get_part(first_body.name, MovingPart)
        return complex(
            -1
            if horizontal_component < 0
            or (body_part.velocity or (0,))[0] < 0
            or (isinstance(body_part.speed, float) and body_part.speed < 0)
            else 1
        )

    def get_explicit_distance(self, builder: ModelBuilder, nearest_body: BodySpec) -> float | None:
        segment = nearest_body.segment
        if (
            self.gap is None
            and segment
            and (surface := builder.terrain.static_surfaces.get(segment.source))
            and surface.has_fixed_height
            and segment.heading
        ):
            side = 1 if dot(self.compute_outward_normal(builder), nearest_body.tangent) > 0 else -1
            return max(
                side
                * (segment.compute_travel_limit(side, nearest_body.radius) - nearest_body.segment_distance)
                - nearest_body.half_length,
                0.0,
            )
        return self.gap


class CeilingPart(BoundaryPart):
    """The ceiling is a horizontal surface overhead, from which a rope or a spring can hang."""

    kind: ClassVar[str] = "ceiling"
    anchor_type: ClassVar[AnchorType | None] = AnchorType.OVERHEAD
    distance_key: ClassVar[str] = "height"
    height: Annotated[
        float | None,
        make_length_field(
            "The ceiling is this high above the floor. If you leave it out, a height is chosen to suit "
            "the other parts."
        ),
    ] = None

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return () if self.height is None else ("floor",)

    @property
    def anchor_height(self) -> float | None:
        return self.height

    def compute_outward_normal(self, builder: ModelBuilder) -> complex:
        return 1j

    def get_explicit_distance(self, builder: ModelBuilder, nearest_body: BodySpec) -> float | None:
        if self.height is None:
            return None
        if (distance := self.height - nearest_body.position.imag - _compute_clearance(nearest_body, 1j)) < 0:
            raise InputError.at(
                self.qualify_key("height"), f"{nearest_body.name} starts above {self.height:g} m. Raise it."
            )
        return distance
