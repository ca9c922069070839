"""The pulley."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.joints import RevoluteJoint
from mechanim_physics.multibody.constraints.prescribed_motion import MotionDriver, MotionProfile
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, NumberField
from mechanim_physics.schema.physical_fields import MAX_MASS, make_length_field
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part, PulleySpec
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import BodyVisual
from mechanim_physics.systems.mechanism.compiler.layout_relations import Suspension
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.carried_pulley import compute_pulley_mount
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.parts.rigging.rope_fields import RopeFields
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    StrutDecoration,
)
from mechanim_physics.systems.mechanism.visuals.mounts import add_mount
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import LabelAnchor
from mechanim_physics.visuals.visual_model import PartAppearance

_LOAD_GAP = 1.1  # display units, between two bodies that hang from one pulley


class PulleyPart(MechanismPart):
    """A pulley guides a rope. It hangs from the ceiling, is mounted on a surface or a block, or moves with
    a load.
    """

    kind: ClassVar[str] = "pulley"
    is_auxiliary: ClassVar[bool] = True
    has_rotation: ClassVar[bool] = True
    is_drum: ClassVar[bool] = True
    roles: ClassVar[tuple[str, ...]] = ("body",)
    mass: Annotated[
        float,
        NumberField(
            "The pulley has this mass. If you leave it out, the pulley is ideal, and the rope has the "
            "same tension on both sides.",
            "kg",
            0,
            MAX_MASS,
        ),
    ] = 0.0
    radius: Annotated[
        float | None,
        make_length_field(
            "The pulley has this radius. If you leave it out, a radius is chosen only for the picture."
        ),
    ] = None
    hollow: Annotated[
        bool,
        BooleanField(
            "Turn this on to make the pulley a hoop, with all its mass at the rim. Otherwise the pulley "
            "is a uniform disk."
        ),
    ] = False
    inertia: Annotated[
        float | None,
        NumberField(
            "This is the pulley's moment of inertia about its axle. If you leave it out, it follows from "
            "the pulley's mass, radius and shape.",
            "kg·m²",
            0,
            1e100,
        ),
    ] = None
    spin: Annotated[
        Any,
        TimeVaryingField(
            "The pulley starts with this angular velocity, and a positive value is anticlockwise. A "
            "formula in the time t prescribes the rotation for the whole run instead.",
            "rad/s",
            -1e40,
            1e40,
        ),
    ] = None
    on: Annotated[
        str,
        PartReferenceField(
            "The pulley is mounted at the end of this surface, or at the top right corner of this block. "
            "If you leave this out, a pulley that carries no load hangs from the ceiling.",
            "is on",
            ("table", "incline", "track", "floor", "wall", "block"),
            ("floor", "wall"),
        ),
    ] = ""
    carries: Annotated[
        str,
        PartReferenceField(
            "This body hangs from the pulley's axle, so the pulley moves up and down with the body.",
            "carries",
            ("body",),
        ),
    ] = ""

    @property
    def appearance(self) -> PartAppearance:
        phrase = ("Thin hoop" if self.hollow else "Solid disk") if self.mass else "Light pulley"
        return PartAppearance(inertia_phrase="" if self.inertia else phrase)

    @property
    def linked_names(self) -> tuple[str, ...]:
        return (self.on,) if self.on else ()

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return self.linked_names

    @property
    def has_axle(self) -> bool:
        return True

    @property
    def has_initial_spin(self) -> bool:
        return bool(self.spin)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        self.check_mutually_exclusive("on", "carries")
        ropes = [part for part in parts.values() if isinstance(part, RopeFields)]
        if not any(self.name in (*rope.over, *rope.ends) for rope in ropes):
            raise InputError.at("", f'no rope goes over {self.name}. Give one over = ["{self.name}"].')
        if (
            len(
                rope_names := [
                    rope.name for rope in ropes for pulley_name in rope.over if pulley_name == self.name
                ]
            )
            > 1
        ):
            raise InputError.at(
                "",
                f"{' and '.join(dict.fromkeys(rope_names))} go over {self.name} more than once. "
                "Add another pulley.",
            )
        if (
            self.carries
            and parts[self.carries].reference_part_name
            and any(
                self.name in rope.over
                and len(rope.over) == 1
                and AnchorType.SIDE in rope.get_connection(parts).anchor_types
                for rope in ropes
            )
        ):
            raise InputError.at(
                "carries",
                f"{self.carries} would be lifted, but the rope ends on a wall. To drag {self.carries}, "
                f'write on = "{self.carries}" instead. To lift it, tie the rope to the ceiling.',
            )
        is_rope_end = any(self.name in rope.ends for rope in ropes)
        if is_rope_end and self.on in parts and parts[self.on].is_body:
            raise InputError.at(
                "on", f"a rope cannot end on a pulley that is on {self.on}. Tie it to {self.on}."
            )
        if self._is_dragging_load(parts, ropes):
            self._set_fields(on=self.carries, carries="")
        if not (self.on or self.carries or is_rope_end):
            self._set_fields(on=self._find_implied_surface(parts, ropes))

    def _is_dragging_load(self, parts: Mapping[str, Part], ropes: list[RopeFields]) -> bool:
        """Return whether the load is a block on the surface that holds the rope's only other pulley."""
        load = parts.get(self.carries)
        return bool(load and load.has_top_surface and load.reference_part_name) and any(
            len(rope.over) == 2
            and {parts[name].linked_names for name in rope.over}
            == {(), (parts[self.carries].reference_part_name,)}
            for rope in ropes
            if self.name in rope.over
        )

    def _find_implied_surface(self, parts: Mapping[str, Part], ropes: list[RopeFields]) -> str:
        """Return the wedge or track under an end of a rope that has no other pulley, or else ""."""
        ends = [parts.get(end) for rope in ropes if rope.over == (self.name,) for end in rope.ends]
        for end in filter(None, ends):
            surface = parts.get(end.reference_part_name)
            if surface and surface.is_surface and (surface.is_body or surface.is_curved):
                return surface.name
        return ""

    def declare_geometry(self, builder: ModelBuilder) -> None:
        ropes = builder.list_parts(RopeFields)
        is_suspended = any(self.name in set(rope.ends) - set(rope.over) and rope.axle == 0 for rope in ropes)
        body = builder.add_body(
            BodySpec(
                self.name,
                self.mass,
                pulley=PulleySpec(self.on, self.carries, self.radius),
                can_collide=False,
                visual=BodyVisual(sprite="pulley"),
            )
        )
        is_pulled = not self.on and any(
            force.body_name == self.name and not force.is_off_center for force in builder.applied_forces
        )
        body.is_pinned = not (
            self.carries or is_suspended or is_pulled or self.on in _list_body_names(builder)
        )
        body.winding_radius = body.characteristic_length = self.radius or builder.dimensions.choose_dimension(
            self.qualify_key("radius"), builder.dimensions.length_scale / 10
        )
        body.inertia = (
            (1 if self.hollow else 0.5) * self.mass * body.winding_radius**2
            if self.inertia is None
            else self.inertia
        )
        if self.spin is not None:
            body.spin, body.has_spin = float(CompiledExpression(self.spin).evaluate_at_time(0.0)), True
        # A pulley between two hanging bodies is drawn wide enough for them to pass each other.
        end_parts = [builder.parts.get(end) for rope in ropes if self.name in rope.over for end in rope.ends]
        is_at_edge = self.on or (
            body.is_pinned and any(isinstance(part, BodyPart | PulleyPart) and part.on for part in end_parts)
        )
        supports_pulley = any(isinstance(part, PulleyPart) for part in end_parts)
        min_radius = builder.display_unit * (
            0.8 if is_at_edge or self.carries else 2.5 if supports_pulley else 1.5
        )
        body.visual.set_disc_radius(max(self.radius or 0.0, min_radius))

    def _separate_hanging_bodies(self, builder: ModelBuilder) -> None:
        """Widen a fixed pulley between two hanging bodies, so that they pass each other with a gap."""
        body = builder.bodies[self.name]
        for rope in builder.list_parts(RopeFields):
            loads = [builder.bodies[end] for end in dict.fromkeys(rope.ends) if end in builder.bodies]
            is_hanging = [not (load.surface_name or load.length or load.is_pulley) for load in loads]
            if rope.over == (self.name,) and body.is_pinned and not self.on and is_hanging == [True, True]:
                radius = (
                    sum(load.visual.half_width for load in loads) + _LOAD_GAP * builder.display_unit
                ) / 2
                body.visual.set_disc_radius(max(body.visual.half_height, radius))

    def register_relations(self, builder: ModelBuilder) -> None:
        self._separate_hanging_bodies(builder)
        if self.carries:
            load = builder.bodies[self.carries]
            builder.relations.dependent_bodies.add(
                self.name if load.layout.height is not None or load.surface_name else load.name
            )
            if not load.surface_name:
                builder.relations.suspensions.append(
                    Suspension(self.name, load.name, partial(self._compute_load_distance, builder))
                )

    def _is_directly_above_load(self, builder: ModelBuilder) -> bool:
        """Return whether the load is centered under this pulley.

        In a block and tackle only one pulley is. The rope's spans place the others.
        """
        rope = next((rope for rope in builder.list_parts(RopeFields) if self.name in rope.over), None)
        if rope is None:
            return True
        first_pulley_name = next(
            name for name in rope.over if builder.get_pulley(name).load_name == self.carries
        )
        return first_pulley_name == self.name and self.carries not in rope.linked_names

    def _compute_load_distance(self, builder: ModelBuilder) -> float:
        return (
            builder.bodies[self.name].visual.half_height
            + builder.bodies[self.carries].visual.half_height
            + 0.7 * builder.display_unit
        )

    def place_bodies(self, builder: ModelBuilder) -> bool:
        body, load = builder.bodies[self.name], builder.bodies.get(self.carries)
        if load and not self._is_directly_above_load(builder):
            return body.layout.is_placed
        if load and load.layout.is_placed and not body.layout.is_placed:
            body.set_position(load.display_center + 1j * self._compute_load_distance(builder))
        elif load and body.layout.is_placed and not load.layout.is_placed and not load.surface_name:
            load.set_position(body.position - 1j * self._compute_load_distance(builder) - load.display_offset)
        return body.layout.is_placed and (load is None or load.layout.is_placed)

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.name]
        if not isinstance(self.spin, float | None):
            profile = MotionProfile(None, builder.compile_expression(self.spin).time_derivative)
            builder.elements.append(MotionDriver(body, [profile]))
        if load := builder.bodies.get(self.carries):
            builder.elements.append(
                RevoluteJoint(load, body, offset=load.position - body.position, kind="tension")
            )
            builder.figure.decorations.append(
                StrutDecoration((ConnectorEndpoint(self.name, 0j), ConnectorEndpoint(load.name, 0j)))
            )
        elif base := builder.bodies.get(self.on):
            offset = body.position - base.position
            arm = 0j if base.inertia is None else offset / make_unit_vector(base.angle)
            builder.elements.append(
                RevoluteJoint(body, base, parent_arm=arm, offset=0j if arm else offset, kind="hinge")
            )
            corner = self._compute_mount_point(builder) - base.display_center
            mount = ConnectorEndpoint(base.name, 0j, corner / make_unit_vector(base.angle))
            if builder.parts[self.on].is_surface:
                mount = ConnectorEndpoint(base.name, corner)
            elif base.inertia is None:  # the drawn angle is that of the surface
                mount = mount._replace(arm=corner / base.tangent)
            builder.figure.decorations.append(StrutDecoration((ConnectorEndpoint(self.name, 0j), mount)))
        elif body.is_pinned:
            builder.figure.pivots.append(body.position)
            self._add_mount(builder, body)
        if self.radius:
            builder.figure.annotation_anchors.append(
                LabelAnchor(
                    self.qualify_key("radius"),
                    body.position + 0.7 * body.visual.half_height * (1 + 1j),
                    1 + 1j,
                    symbol="R",
                )
            )

    def _compute_mount_point(self, builder: ModelBuilder) -> complex:
        """Return the foot in m of the bracket, just inside the corner of a block, a wedge or a track."""
        mount = compute_pulley_mount(builder, self.on)
        return mount.corner - 0.3 * builder.display_unit * mount.axis * complex(1, mount.side)

    def _add_mount(self, builder: ModelBuilder, body: BodySpec) -> None:
        center = body.position
        surface = next(
            (
                builder.terrain.static_surfaces[name]
                for name, pulleys in builder.terrain.pulleys_by_surface.items()
                if self.name in pulleys
            ),
            None,
        )
        if surface:
            segment = surface.segments[0]
            side = builder.find_pulley_edge(self.name, surface.name)
            mount_point = segment.compute_point(
                segment.get_end_distance(side)
            ) - 0.3 * builder.display_unit * complex(side, 0.9)
        elif self.on in builder.parts and builder.parts[self.on].is_curved:
            mount_point = self._compute_mount_point(builder)
        elif body.layout.default_direction is not None:  # the rope reverses at this pulley
            mount_point = center + body.layout.default_direction * (
                body.visual.half_height + 0.7 * builder.display_unit
            )
            add_mount(builder, mount_point, AnchorType.SIDE, -body.layout.default_direction, mount_point.imag)
        else:
            mount_point = center + 1.7j * body.visual.half_height
            add_mount(builder, mount_point, AnchorType.OVERHEAD, -1j)
        builder.figure.decorations.append(PolylineDecoration.from_points("bar", [mount_point, center]))


def _list_body_names(builder: ModelBuilder) -> list[str]:
    return [name for name, part in builder.parts.items() if part.is_body]
