"""Blocks and rockets: bodies with no rotational degree of freedom."""

import cmath
import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.forces.force_elements import RocketThrust
from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.schema.dynamic_tables import PartLabelRule
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.physical_fields import (
    MAX_MASS,
    make_length_field,
    make_mass_field,
    make_position_field,
    make_speed_field,
)
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec, TopSurface
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    SurfacePlacement,
    place_carried_bodies,
)
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import MechanismPart, get_anchor_type
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    StrutDecoration,
)
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import LengthAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.shapes import Box

_MAX_ROD_LENGTH = 9.5  # in the display units of a person who is fixed to the rod


def compute_mass_scale_factor(builder: ModelBuilder, mass: float) -> float:
    """Return the drawn size of a body of `mass` (kg) relative to the heaviest body, in (0, 1]."""
    max_mass = max(part.mass for part in builder.list_parts(BodyPart) if not part.is_gravity_source)
    return float((mass / max_mass) ** 0.2)


def compute_orbital_scale_factor(builder: ModelBuilder) -> float:
    """Return the factor that keeps a spacecraft's drawn size below that of its planet."""
    return 0.42 if builder.has_gravity_source else 1.0


def compute_half_extents(builder: ModelBuilder, body: BodySpec) -> tuple[float, float]:
    """Return the drawn half-width and half-height of `body` in m."""
    unit = builder.display_unit
    rod_length = getattr(builder.parts.get(body.parent_name), "length", None)
    if body.visual.sprite == "person" and isinstance(rod_length, float):
        unit = max(unit, rod_length / _MAX_ROD_LENGTH)
    size = unit * (
        1.0
        if body.visual.sprite in ("lift", "bullet")
        else max(compute_mass_scale_factor(builder, body.mass), 0.75)
    )
    size *= compute_orbital_scale_factor(builder) ** 0.6
    look = get_look(body.visual.sprite)
    return look.half_width * size, look.half_height * size


class BlockPart(BodyPart):
    """A block slides like a particle. If you give it a size, it is a rigid box that can tip. Another body
    can stand on top of a block.
    """

    kind: ClassVar[str] = "block"
    has_top_surface: ClassVar[bool] = True
    restitution: ClassVar[float] = 0.0  # of the top surface; an explicit physics.restitution replaces it
    width: Annotated[
        float | None,
        make_length_field(
            "The body has this length along its surface, as for a plank or a cart that carries a load. If "
            "you leave it out, a width is chosen only for the picture."
        ),
    ] = None
    size: Annotated[
        tuple[float, float] | None,
        make_position_field(
            "These two numbers are the width and the height of the body, and they make it a rigid box "
            "that can tip. If you leave them out, the body moves as a particle."
        ),
    ] = None

    @property
    def can_tip(self) -> bool:
        return self.size is not None

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        super().apply_environment(environment, parts)
        if not self.size:
            return
        self._set_fields(optional_event_names=("tip",))
        self.check_mutually_exclusive("width", "size")
        base = parts.get(self.on)
        reason = ""
        if min(self.size) <= 0:
            reason = "needs a width and a height above zero"
        elif environment.is_top_view or self.has_thrust or self.orbits:
            reason = "is for a block seen from the side, above a floor. Give width"
        elif self.fixed_to or self.aimed_at:
            reason = f"makes a free box, which conflicts with {self.reference_part_name}. Give width"
        elif base and base.is_curved:
            reason = f"makes a box, which cannot start on a track, as {self.on} is. Give width"
        elif self.on and get_anchor_type(parts, self.on) not in (None, AnchorType.GROUND):
            reason = f"makes a box, which cannot stand on {self.on}. Use against"
        if reason:
            raise InputError.at("size", f"[{self.size[0]:g}, {self.size[1]:g}] {reason}.")

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        if self.size:
            width, height = self.size
            body.half_length = body.visual.half_width = width / 2
            body.half_height = body.visual.half_height = height / 2
            body.inertia = body.mass * (width**2 + height**2) / 12
            body.characteristic_length = math.hypot(width, height) / 2
            return
        body.visual.half_width, body.visual.half_height = compute_half_extents(builder, body)
        if self.width:
            body.half_length = body.visual.half_width = self.width / 2
            body.visual.half_height = min(body.visual.half_height, 0.4 * self.width)

    def register_relations(self, builder: ModelBuilder) -> None:
        super().register_relations(builder)
        body = builder.bodies[self.name]
        has_top_surface = builder.get_bodies_on(self.name) or self._can_catch_bodies(builder, body)
        if has_top_surface and not builder.environment.is_top_view:
            body.layout.resize_callback = partial(self._build_top_surface, builder, body)

    def _can_catch_bodies(self, builder: ModelBuilder, body: BodySpec) -> bool:
        """Return whether this block has a width and is on the floor, so that another can land on it."""
        floor = builder.terrain.floor
        return bool(self.width and floor and body.surface_name == floor.source) and any(
            other.can_collide and other.lane == body.lane and other.surface_name != body.surface_name
            for other in builder.bodies.values()
        )

    def _build_top_surface(self, builder: ModelBuilder, body: BodySpec) -> None:
        body.layout.resize_callback = None
        placement = SurfacePlacement(builder, self.name, body.tangent, self.qualify_key("width"))
        exit_ends = {-1, 1} if builder.dimensions.is_event_missing("leave", "landing") else set()
        explicit_width = self.size[0] if self.size else self.width
        if explicit_width:
            placement.shrink_default_gaps(explicit_width)
        width = explicit_width or max(
            placement.compute_min_length(exit_ends), 0 if exit_ends else 2 * body.visual.half_width
        )
        body.visual.half_width = width / 2
        if self._can_catch_bodies(builder, body) and body.visual.sprite != "lift":
            # Other bodies may start near the top surface, so its height ignores the look.
            body.visual.half_height = min(0.4 * width, 0.75 * builder.display_unit)
        elif not (body.visual.sprite or self.size):
            body.visual.half_height = min(body.visual.half_height, 0.75 * builder.display_unit)
        body.visual.half_height = max(
            body.visual.half_height, builder.relations.min_half_heights.get(self.name, 0.0)
        )
        body.visual.normal_offset = body.visual.normal_offset and body.visual.half_height
        top = body.visual.normal_offset + body.visual.half_height * get_look(body.visual.sprite).bed.imag
        start = body.tangent * complex(
            -width / 2,
            body.half_height or builder.dimensions.choose_dimension(f"{self.name}'s thickness", top),
        )
        segment = SurfaceSegment(
            self.name,
            start,
            cmath.phase(body.tangent),
            width,
            restitution=self.restitution,
            carrier=body,
        )
        body.layout.top_surface = TopSurface(
            segment, placement.compute_distances(width, None if explicit_width else exit_ends)
        )
        if self.width:
            builder.terrain.segments.append(segment)

    def place_bodies(self, builder: ModelBuilder) -> bool:
        body = builder.bodies[self.name]
        if body.layout.resize_callback and not body.surface_name:
            body.layout.resize_callback()
        if not super().place_bodies(builder):
            return False
        if body.layout.top_surface:
            if body.segment and builder.parts[body.segment.source].is_curved:
                raise InputError.at(
                    self.qualify_key("on"),
                    f"a block on a track, as {self.on} is, cannot carry another. Use fixed_to.",
                )
            place_carried_bodies(body)
        return True

    def add_elements(self, builder: ModelBuilder) -> None:
        super().add_elements(builder)
        body = builder.bodies[self.name]
        axis = make_unit_vector(body.angle) if self.size else body.tangent
        corner = body.display_center + axis * complex(-body.visual.half_width, body.visual.half_height)
        key = self.qualify_key("size" if self.size else "width")
        if self.size:
            width, height = self.size
            builder.figure.annotation_anchors += [
                LengthAnchor(key, corner, corner + axis * width, 1j * axis, self.name, formula=f"{key}_x"),
                LengthAnchor(key, corner - 1j * axis * height, corner, -axis, self.name, formula=f"{key}_y"),
            ]
        elif self.width:
            start = corner - 2j * axis * body.visual.half_height
            builder.figure.annotation_anchors.append(
                LengthAnchor(key, start, start + axis * self.width, -1j * axis, self.name)
            )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Return the cable and ceiling of a lift whose vertical motion is prescribed."""
        super().build_fitted_decorations(builder, trajectory)
        body = builder.bodies[self.name]
        path = trajectory.positions[:, body.index] @ (1, 1j, 0) + body.display_offset
        if (
            body.visual.sprite != "lift"
            or not body.is_prescribed
            or builder.relations.connectors
            or body.surface_name
            or np.ptp(path.real)
        ):
            return []
        cable_offset = get_look(body.visual.sprite).hook * body.visual.half_height
        top = path[path.imag.argmax()] + cable_offset + 1j * builder.display_unit
        ceiling = PolylineDecoration.from_points(
            "slab", [top + body.visual.half_width, top - body.visual.half_width]
        )
        return [
            StrutDecoration(
                (ConnectorEndpoint(self.name, cable_offset), ConnectorEndpoint("", top)),
                "cord",
                part_name="cable",
            ),
            ceiling.assign_to_part("ceiling"),
        ]


class RocketPart(BlockPart):
    """A rocket is a block that burns fuel for thrust. Its mass is the mass without the fuel."""

    kind: ClassVar[str] = "rocket"
    # `mass` is not the total mass.
    label_rule: ClassVar[PartLabelRule] = MechanismPart.label_rule._replace(value_keys=())
    has_thrust: ClassVar[bool] = True
    event_names: ClassVar[tuple[str, ...]] = ("burnout",)
    fuel: Annotated[float, make_mass_field("the fuel at the start")]
    burn_rate: Annotated[
        float,
        NumberField(
            "The rocket burns this mass of fuel each second, until the fuel is used up.",
            "kg/s",
            1e-35,
            MAX_MASS,
        ),
    ]
    exhaust_speed: Annotated[
        float,
        make_speed_field(
            "The exhaust leaves at this speed relative to the rocket. The thrust is this speed times the "
            "burn rate."
        ),
    ]

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        body.visual.sprite = body.visual.sprite if self.look else "rocket"
        body.mass += self.fuel
        super().set_geometry(builder, body)
        if isinstance(self.direction, float) and body.visual.sprite == "rocket":
            body.visual.angle_offset = math.radians(self.direction)
            if abs(make_unit_vector_degrees(self.direction).imag) > 0.7:
                body.visual.shape = Box(body.visual.half_width, body.visual.half_height)
                body.visual.half_width, body.visual.half_height = (
                    body.visual.half_height,
                    body.visual.half_width,
                )

    def add_elements(self, builder: ModelBuilder) -> None:
        super().add_elements(builder)
        body = builder.bodies[self.name]
        get_direction = builder.make_direction_function(self.qualify_key("direction"), self.direction, body)
        gravity = builder.environment.in_plane_gravity
        thrust = RocketThrust(body, get_direction, self.fuel, self.burn_rate, self.exhaust_speed, gravity)
        builder.elements.append(thrust)
        builder.triggers.append(
            Trigger(self.qualify_key("fuel"), self.fuel / self.burn_rate, thrust.handle_burnout)
        )
