"""Bodies with a rotational degree of freedom (balls, wheels and rods), and supports for rods."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.supports import RodSupport
from mechanim_physics.multibody.collision.surface_contacts import make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import merge_friction
from mechanim_physics.multibody.constraints.composites import SIGNAL_UNITS, CompositeBodySensor
from mechanim_physics.multibody.constraints.joints import RevoluteJoint
from mechanim_physics.multibody.constraints.prescribed_motion import MotionDriver, MotionProfile
from mechanim_physics.multibody.constraints.telescoping import TelescopingHinge
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.problems.time_varying_fields import NumberOrKeywordField, TimeVaryingField
from mechanim_physics.schema.body_styles import find_named_look, is_round_sprite
from mechanim_physics.schema.dynamic_tables import LengthKeys, PartLabelRule, PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, NumberField
from mechanim_physics.schema.look_catalog import LookShape
from mechanim_physics.schema.physical_fields import MAX_LENGTH, MAX_MASS, MIN_LENGTH, make_length_field
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.compiler import add_contact_tracker
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import (
    MechanismPart,
    check_distance_on_body,
    get_anchor_type,
)
from mechanim_physics.systems.mechanism.parts.blocks import (
    compute_half_extents,
    compute_mass_scale_factor,
    compute_orbital_scale_factor,
)
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.parts.linkages.telescoping import (
    add_telescoping_elements,
    check_telescoping_rod,
)
from mechanim_physics.systems.mechanism.parts.ropes import RopePart
from mechanim_physics.systems.mechanism.parts.surfaces import WallPart
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    StrutDecoration,
)
from mechanim_physics.systems.mechanism.visuals.mounts import add_door_wall, add_mount
from mechanim_physics.trajectory.trajectory import Signal, Trajectory
from mechanim_physics.trajectory.varying_inertia import make_inertia_signals
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LabelAnchor, LengthAnchor
from mechanim_physics.visuals.decorations import Decoration, PivotMarker
from mechanim_physics.visuals.shapes import Rod
from mechanim_physics.visuals.visual_model import PartAppearance

_MAX_ANGULAR_RATE = 1e40
_CYLINDER_NOUNS = frozenset(("cylinder", "drum", "roller", "log", "can", "barrel", "pipe", "tube", "reel"))
_CYLINDER_PHRASES = ("Solid cylinder", "Thin-walled cylinder")  # solid and hollow


class RotatingPart(BodyPart):
    """The base class of bodies with inertia, spin, a hinge or a prescribed rotation."""

    has_rotation: ClassVar[bool] = True
    mass: Annotated[
        float,
        NumberField(
            "The body has this mass. Give 0 for a light body, such as a rod whose own mass is negligible.",
            "kg",
            0,
            MAX_MASS,
        ),
    ] = 1.0
    inertia: Annotated[
        float | None,
        NumberField(
            "This is the body's moment of inertia about its center. If you leave it out, it follows from "
            "the body's mass, size and shape.",
            "kg·m²",
            1e-80,
            1e100,
        ),
    ] = None
    spin: Annotated[
        Any,
        TimeVaryingField(
            "The body starts with this angular velocity, and a positive value is anticlockwise. A formula "
            "in the time t prescribes the rotation for the whole run instead.",
            "rad/s",
            -_MAX_ANGULAR_RATE,
            _MAX_ANGULAR_RATE,
        ),
    ] = None
    hinge: Annotated[
        Any,
        NumberOrKeywordField(
            "The body turns about a fixed, frictionless axle at this position. The distance is measured "
            "from a rod's first end, or upward from the center of a wheel or a ball.",
            "m",
            0,
            MAX_LENGTH,
            ("center",),
        ),
    ] = None
    angular_acceleration: Annotated[
        Any,
        TimeVaryingField(
            "The body is driven with this angular acceleration, and a positive value is anticlockwise. If "
            "you leave this out, the torques determine the rotation.",
            "rad/s²",
            -_MAX_ANGULAR_RATE,
            _MAX_ANGULAR_RATE,
        ),
    ] = None
    turned: Annotated[
        Any,
        TimeVaryingField(
            "This formula in the time t prescribes the angle through which the body has turned, "
            "anticlockwise.",
            "deg",
            -1e9,
            1e9,
        ),
    ] = None

    @model_validator(mode="after")
    def _check_rotation_keys(self) -> Self:
        self.check_mutually_exclusive("angular_acceleration", "turned", "stages")
        self.check_mutually_exclusive("spin", "turned")
        for key in ("angular_acceleration", "stages") if self._has_varying_spin else ():
            self.check_mutually_exclusive("spin", key)
        if (
            self.is_hinged
            and self.inertia is not None
            and not (self.is_field_set("mass") or self.is_field_set("weight"))
        ):
            self._set_fields(mass=0.0)
        is_hinged_on_floor = self.has_length and self.on and self.hinge == 0
        if self.is_hinged and (
            (self.reference_part_name and not is_hinged_on_floor) or self.is_field_set("acceleration")
        ):
            raise InputError.at(
                "hinge", f"{self.hinge} fixes the position, and so does another key. Keep one."
            )
        return self

    @model_validator(mode="after")
    def _check_ignored_rotation_keys(self) -> Self:
        if self.hinge == "center" and (self.speed or any(self.velocity or ())):
            raise InputError.at(
                "speed" if self.speed else "velocity",
                'a body with hinge = "center" cannot translate. Give spin.',
            )
        if self.spin and self.stages and self.stages[0].spin not in (None, self.spin):
            raise InputError.at("spin", f"{self.spin:g} rad/s contradicts stages[1].spin. Keep one.")
        return self

    @property
    def is_hinged(self) -> bool:
        return self.is_field_set("hinge")

    @property
    def has_axle(self) -> bool:
        return bool(self.hinge == "center")

    @property
    def has_initial_spin(self) -> bool:
        return bool(self.spin)

    @property
    def _has_varying_spin(self) -> bool:
        return not isinstance(self.spin, float | None)

    @property
    def has_explicit_rotation(self) -> bool:
        """Whether a key sets the initial spin, or prescribes the rotation."""
        return any(map(self.is_field_set, ("spin", "turned", "angular_acceleration", "stages")))

    @property
    def has_prescribed_translation(self) -> bool:
        return super().has_prescribed_translation and not self.is_hinged

    @property
    def _can_be_composite(self) -> bool:
        return not self.fixed_to and (not self.is_compact or self.is_field_set("hinge"))

    def list_signals(self) -> list[Signal]:
        composite_signals = [
            Signal(self.name, name, unit) for name, unit in SIGNAL_UNITS.items() if self._can_be_composite
        ]
        return [*super().list_signals(), *composite_signals]

    def compute_hinge_arm(self, body: BodySpec) -> complex:
        return 0j if self.hinge == "center" else body.compute_lever_arm(self.hinge or 0.0)

    def add_elements(self, builder: ModelBuilder) -> None:
        super().add_elements(builder)
        body = builder.bodies[self.name]
        if self._can_be_composite:
            hinge = (
                body.position + self.compute_hinge_arm(body) * make_unit_vector(body.angle)
                if self.is_hinged
                else None
            )
            builder.elements.append(
                CompositeBodySensor(body, self._find_attached_bodies(builder), -body.length / 2, hinge)
            )
        if self.spin is not None:
            body.spin, body.has_spin = float(CompiledExpression(self.spin).evaluate_at_time(0.0)), True
        if self.is_hinged and not body.is_pinned:
            arm = self.compute_hinge_arm(body)
            pivot = body.position + arm * make_unit_vector(body.angle)
            builder.elements.append(self._make_hinge(body, arm, pivot))
        if (
            self._has_varying_spin
            or self.is_field_set("turned")
            or self.is_field_set("angular_acceleration")
            or (self.stages and not self.has_prescribed_translation)
        ):
            self._add_rotation_driver(builder, body)

    def _make_hinge(self, body: BodySpec, arm: complex, pivot: complex) -> Constraint:
        return RevoluteJoint(body, None, arm, offset=pivot, kind="hinge", source="hinge")

    def _find_attached_bodies(self, builder: ModelBuilder) -> list[BodySpec]:
        """Return the bodies that are `fixed_to` this one, directly or transitively."""
        names = [self.name]
        for name in names:
            names += [part.name for part in builder.parts.values() if part.parent_name == name]
        return [builder.bodies[name] for name in names[1:]]

    def _add_rotation_driver(self, builder: ModelBuilder, body: BodySpec) -> None:
        driver = MotionDriver(body, [MotionProfile(None)])
        body.has_spin = True
        if self.is_field_set("turned"):
            spin = builder.compile_expression(self._prescribed_angle_radians).time_derivative
            body.spin = float(spin.evaluate_at_time(0.0))
            driver.set_initial_profile(spin.time_derivative, None)
        elif self._has_varying_spin:
            driver.set_initial_profile(builder.compile_expression(self.spin).time_derivative, None)
        elif self.is_field_set("angular_acceleration"):
            driver.set_initial_profile(builder.compile_expression(self.angular_acceleration), None)
        elif speed := self.stages[0].compile_profile(builder)[1]:
            body.spin = float(speed.evaluate_at_time(0.0))
        self.schedule_stages(builder, driver)

    @property
    def _prescribed_angle_radians(self) -> Any:
        return math.radians(self.turned) if isinstance(self.turned, float) else self.turned

    @property
    def initial_angle(self) -> float:
        return (
            float(CompiledExpression(self._prescribed_angle_radians).evaluate_at_time(0.0))
            if self.is_field_set("turned")
            else 0.0
        )


class BallPart(RotatingPart):
    """A ball is a uniform sphere that can roll. If you give it no radius, it moves as a particle but still
    has the rotational energy of rolling.
    """

    kind: ClassVar[str] = "ball"
    is_compact: ClassVar[bool] = True
    inertia_coefficients: ClassVar[tuple[float, float]] = (2 / 5, 2 / 3)  # of m r², solid and hollow
    sprites: ClassVar[tuple[str, str]] = ("ball", "shell")  # solid and hollow
    inertia_phrases: ClassVar[tuple[str, str]] = ("Solid sphere", "Hollow sphere")
    radius: Annotated[
        float | None,
        make_length_field(
            "The body has this radius. If you leave it out, a radius is chosen only for the picture."
        ),
    ] = None
    hollow: Annotated[
        bool,
        BooleanField(
            "Turn this on to put all the mass at the outside, so that a ball is a thin shell and a wheel "
            "is a hoop. Otherwise the body is solid and uniform."
        ),
    ] = False
    is_dome: ClassVar[bool] = False  # set for each instance, once the other parts are known

    @model_validator(mode="after")
    def _check_hinge(self) -> Self:
        if self.is_hinged and not (self.has_axle or self.radius):
            raise InputError.at(
                "radius", f"this is missing, and hinge = {self.hinge:g} m is off center. Give it."
            )
        if not self.mass and self.inertia is None:
            raise InputError.at("mass", "this is 0 kg, and must be above zero.")
        return self

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        """Fix a ball that has no mass or motion and carries a compact body, as an incline is fixed."""
        loads = [part for part in parts.values() if isinstance(part, BodyPart) and part.on == self.name]
        has_plank = any(
            load.has_length or load.can_tip or (load.has_top_surface and load.is_field_set("width"))
            for load in loads
        )
        is_plain = (
            self.model_fields_set <= {"part", "radius", "position", "hollow", "look", "on"}
            and (not self.on or get_anchor_type(parts, self.on) is AnchorType.GROUND)
            and not any(self.name in part.target_names for part in parts.values())
        )
        if loads and is_plain and not (has_plank or self.is_turntable):
            self._set_fields(is_dome=True, is_auxiliary=True, mass=0.0, hinge="center", on="")
        super().apply_environment(environment, parts)

    @property
    def appearance(self) -> PartAppearance:
        has_shape_inertia = self.inertia is None and not self.is_dome
        is_cylinder = self.is_drum and not _CYLINDER_NOUNS.isdisjoint(re.findall("[a-z]+", self.name.lower()))
        phrases = _CYLINDER_PHRASES if is_cylinder else self.inertia_phrases
        return super().appearance._replace(inertia_phrase=phrases[self.hollow] * has_shape_inertia)

    @property
    def is_hinged(self) -> bool:
        return self.is_dome or super().is_hinged

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return ("floor",) if self.is_dome and self.is_field_set("on") else super().implied_part_names

    @property
    def has_axle(self) -> bool:
        return self.hinge in ("center", 0.0)

    def compute_hinge_arm(self, body: BodySpec) -> complex:
        return 0j if self.has_axle else 1j * (self.hinge or 0.0) * make_unit_vector(-self.initial_angle)

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        body.is_pinned = self.has_axle
        body.can_collide &= not self.is_hinged
        body.angle = self.initial_angle
        body.layout.default_position = -self.compute_hinge_arm(body) * make_unit_vector(body.angle)
        display_radius = self.radius or self._compute_display_radius(builder, body)
        body.radius = body.half_length = self.radius or 0.0
        body.visual.set_disc_radius(display_radius)
        if self.is_dome:
            body.set_position(1j * body.radius)
        elif self.radius or self._can_rotate(builder, body):
            body.characteristic_length = self.radius or builder.dimensions.choose_dimension(
                self.qualify_key("radius"), builder.dimensions.length_scale / 10
            )
            body.rolling_radius = body.characteristic_length
            body.inertia = (
                self.inertia
                or self.inertia_coefficients[self.hollow] * self.mass * body.characteristic_length**2
            )
        if body.visual.sprite and not (self.radius or is_round_sprite(body.visual.sprite)):
            body.visual.half_width, body.visual.half_height = compute_half_extents(builder, body)
            body.visual.shape = None
        elif not body.visual.sprite:
            body.visual.sprite = self.sprites[self.hollow]

    @property
    def _look_shapes(self) -> tuple[LookShape, ...]:
        is_disc = self.radius or self.is_hinged or self.is_turntable
        return (LookShape.DISC,) if is_disc else super()._look_shapes

    def _compute_display_radius(self, builder: ModelBuilder, body: BodySpec) -> float:
        if not body.is_pinned:
            return (
                builder.display_unit
                * compute_orbital_scale_factor(builder)
                * max(0.85 * compute_mass_scale_factor(builder, self.mass), 0.3)
            )
        locations = [
            part.at for part in builder.list_parts(BodyPart) if part.reference_part_name == self.name
        ]
        max_distance = max(
            (
                np.max(CompiledExpression(location).evaluate_at_time(np.linspace(0, 10, 50)))
                for location in locations
                if not isinstance(location, str | None)
            ),
            default=0.0,
        )
        earlier_count = sum(
            part.kind == self.kind
            for part in list(builder.parts.values())[: list(builder.parts).index(self.name)]
        )
        return 1.15 * float(max_distance) or builder.dimensions.length_scale * 0.4 * 1.4**earlier_count

    def _can_rotate(self, builder: ModelBuilder, body: BodySpec) -> bool:
        """Return whether anything can rotate `body`. If not, it needs no radius or inertia."""
        has_torque = any(
            part.applies_torque and self.name in part.target_names for part in builder.parts.values()
        )
        has_rotation_keys = any(
            map(self.is_field_set, ("inertia", "spin", "hinge", "angular_acceleration", "turned"))
        )
        can_roll = (
            bool(builder.terrain.floor or self.on)
            and body.can_collide
            and not (self.aim_target_name or builder.environment.is_top_view)
        )
        return has_torque or has_rotation_keys or can_roll or (not self.is_compact and not self.fixed_to)

    def add_elements(self, builder: ModelBuilder) -> None:
        super().add_elements(builder)
        body = builder.bodies[self.name]
        if self.is_hinged and not self.is_dome:
            arm = self.compute_hinge_arm(body)
            pivot = body.position + arm * make_unit_vector(body.angle)
            builder.figure.pivots.append(pivot)
            builder.figure.decorations.append(PivotMarker(pivot.real, pivot.imag))
            if abs(arm) > body.radius:
                ends = ConnectorEndpoint(self.name, 0j), ConnectorEndpoint("", pivot)
                builder.figure.decorations.append(StrutDecoration(ends))
        if self.radius and body.is_pinned:
            builder.figure.annotation_anchors.append(
                LengthAnchor(
                    self.qualify_key("radius"),
                    body.display_center,
                    body.display_center + self.radius * make_unit_vector_degrees(135),
                    0j,
                )
            )


class WheelPart(BallPart):
    """A wheel is a uniform disk or cylinder, which can roll or turn on an axle. A rope that ends on a
    wheel is wound around it.
    """

    kind: ClassVar[str] = "wheel"
    is_compact: ClassVar[bool] = False
    is_drum: ClassVar[bool] = True
    is_turntable: ClassVar[bool] = True
    inertia_coefficients: ClassVar[tuple[float, float]] = (1 / 2, 1.0)
    sprites: ClassVar[tuple[str, str]] = ("wheel", "hoop")
    inertia_phrases: ClassVar[tuple[str, str]] = ("Solid disk", "Thin hoop")


class RodPart(RotatingPart):
    """A rod is thin, rigid and uniform. It can serve as a beam, a lever or a pendulum, and it is a ladder
    if it stands on the floor and leans against a wall.
    """

    kind: ClassVar[str] = "rod"
    label_rule: ClassVar[PartLabelRule] = MechanismPart.label_rule._replace(name_usage="never")
    has_length: ClassVar[bool] = True
    length: Annotated[
        Any,
        TimeVaryingField(
            "The rod has this length. A formula in the time t makes the rod lengthen or shorten evenly.",
            "m",
            MIN_LENGTH,
            MAX_LENGTH,
        ),
    ] = None
    angle: Annotated[
        float,
        NumberField(
            "The rod starts at this angle, measured anticlockwise from the +x axis to the line from its "
            "first end to its second. At 0 the rod is horizontal, with its first end on the left.",
            "deg",
            -3600,
            3600,
        ),
    ] = 0.0
    is_against_wall: ClassVar[bool] = False  # set for each instance, once the other parts are known

    @property
    def length_keys(self) -> LengthKeys:
        return super().length_keys._replace(span=self.qualify_key("length"))

    @property
    def _look_shapes(self) -> tuple[LookShape, ...]:
        return (LookShape.ROD,)

    @property
    def appearance(self) -> PartAppearance:
        phrase = "Uniform door" if (self.look or find_named_look(self.name)) == "door" else "Uniform rod"
        return super().appearance._replace(inertia_phrase=phrase * (self.inertia is None and self.mass > 0))

    @property
    def obstacle_name(self) -> str:
        return "" if self.is_against_wall else self.against

    @property
    def _has_varying_length(self) -> bool:
        return not isinstance(self.length, float | None)

    def list_signals(self) -> list[Signal]:
        inertia_signals = make_inertia_signals(self.name) if self._has_varying_length else ()
        return [*super().list_signals(), *inertia_signals]

    def _make_hinge(self, body: BodySpec, arm: complex, pivot: complex) -> Constraint:
        if self._has_varying_length:
            return TelescopingHinge(body, CompiledExpression(self.length), pivot)
        return super()._make_hinge(body, arm, pivot)

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Draw a telescoping rod at its shortest length, as the sleeve of its bar."""
        if self._has_varying_length:
            body = builder.bodies[self.name]
            length = float(CompiledExpression(self.length).evaluate_at_time(trajectory.times).min())
            body.visual.shape = Rod(length, body.length / 35, direction=(-1.0, 0.0))
        return []

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if self._has_varying_length:
            check_telescoping_rod(self, parts)
        if self.against and get_anchor_type(parts, self.against) is AnchorType.SIDE:
            self._set_fields(is_against_wall=True)
        if self.direction is not None and not (self.is_field_set("speed") or self.has_prescribed_translation):
            raise InputError.at(
                "direction", f"{self.direction} has no effect without speed. To tilt the rod, give angle."
            )
        base = parts.get(self.on)
        if base and base.has_rotation and not (base.has_length or self.is_against_wall):
            if self.angle:
                raise InputError.at("angle", f"{self.angle:g}° has no effect, as the rod lies on {self.on}.")
            return
        if self.on and get_anchor_type(parts, self.on) is not AnchorType.GROUND:
            raise InputError.at(
                "on",
                f"a rod stands only on the floor, not on {self.on}. To lay it on something, add supports.",
            )
        if self.on and not 0 <= self.angle % 360 <= 180:
            raise InputError.at(
                "angle",
                f"the rod's first end is on the floor, so this must be from 0° to 180°, not {self.angle:g}°.",
            )
        for load in parts.values() if self.on and not (self.angle % 180 or self.is_hinged) else ():
            if isinstance(load, BodyPart) and load.on == self.name and not load.captive:
                raise InputError.at(
                    "on",
                    f"{load.name} would touch {self.on} through this thin rod. Use a block with a width.",
                )
        if self.against and self.on and not self.angle % 180:
            raise InputError.at(
                "angle",
                f"at {self.angle:g}° a ladder lies flat and leans on nothing. Give its angle to the floor.",
            )
        if (
            isinstance(self.length, float)
            and isinstance(self.hinge, float)
            and self.hinge > self.length * (1 + EQUALITY_TOLERANCE)
        ):
            raise InputError.at(
                "hinge", f"{self.hinge:g} m is beyond the end of the rod, which is {self.length:.3g} m long."
            )

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        length = body.length = (
            self.length and float(CompiledExpression(self.length).evaluate_at_time(0.0))
        ) or builder.dimensions.choose_dimension(self.qualify_key("length"), builder.dimensions.length_scale)
        body.surface_name, body.can_collide = body.surface_name * body.is_solid, False
        body.angle = math.radians(self.angle) + self.initial_angle
        body.inertia = body.mass * length**2 / 12 if self.inertia is None else self.inertia
        body.characteristic_length = length / 2
        body.is_pinned = self.hinge == "center"
        body.visual.half_width, body.visual.half_height = length / 2, length / 70
        body.visual.shape = Rod(length, length / 35, direction=(-1.0, 0.0))
        body.visual.sprite = body.visual.sprite or "rod"
        body.layout.default_position = -self.compute_hinge_arm(body) * make_unit_vector(body.angle)

    def declare_geometry(self, builder: ModelBuilder) -> None:
        super().declare_geometry(builder)
        body = builder.bodies[self.name]
        if self.on and get_anchor_type(builder.parts, self.on) is AnchorType.GROUND:
            body.surface_name = ""
            body.set_position(body.layout.default_position + (self.at if isinstance(self.at, float) else 0.0))

    def add_elements(self, builder: ModelBuilder) -> None:
        super().add_elements(builder)
        body = builder.bodies[self.name]
        if self._has_varying_length:
            add_telescoping_elements(builder, body, builder.compile_expression(self.length))
        half_length = body.length / 2
        first_end, second_end = (
            body.position + sign * half_length * make_unit_vector(body.angle) for sign in (-1, 1)
        )
        if self.is_hinged:
            pivot = body.position + self.compute_hinge_arm(body) * make_unit_vector(body.angle)
            builder.figure.pivots.append(pivot)
            marker = pivot + body.display_offset
            builder.figure.decorations.append(PivotMarker(marker.real, marker.imag))
            if self._is_wall_mounted(builder):
                add_mount(builder, pivot, AnchorType.SIDE, make_unit_vector(body.angle))
            elif self.hinge == 0 and builder.environment.is_top_view and body.visual.sprite == "door":
                add_door_wall(builder, pivot, second_end)
        if builder.terrain.floor and not (body.is_solid or builder.environment.is_top_view):
            for sign, end in ((-1, first_end), (1, second_end)):
                if self.compute_hinge_arm(body) == sign * half_length and self.is_hinged:
                    continue  # the hinge holds this end
                is_on_floor = self.on and abs(end.imag) < EQUALITY_TOLERANCE * half_length
                add_contact_tracker(
                    builder,
                    body,
                    [builder.terrain.floor],
                    builder.terrain.floor if is_on_floor else None,
                    complex(sign * half_length),
                )
        body.is_supported = bool(self.against or (self.on and self.angle % 180)) or any(
            self.name in part.linked_names for part in builder.parts.values()
        )
        if self.is_against_wall:
            self._add_wall_contact(builder, body, first_end, second_end)
        self._add_length_anchors(builder, body, first_end, second_end)
        if self.angle % 90:
            vertex = builder.figure.pivots[-1] if self.is_hinged else first_end
            key = self.qualify_key("angle")
            anchor = AngleAnchor.from_horizontal(key, vertex, self.angle)
            vertical_degrees = 360 * round((self.angle + 90) / 360) - 90
            if self.is_hinged and abs(self.angle - vertical_degrees) < 45:  # it hangs, like a pendulum
                formula = f"abs({key} - ({vertical_degrees}°))"
                anchor = anchor._replace(start=math.radians(vertical_degrees), formula=formula)
            builder.figure.annotation_anchors.append(anchor)

    def _add_length_anchors(
        self, builder: ModelBuilder, body: BodySpec, first_end: complex, second_end: complex
    ) -> None:
        """Add the dimensions of the rod's length, and of the distance to a hinge between its ends."""
        if self._has_varying_length:
            return
        direction, anchors = make_unit_vector(body.angle), builder.figure.annotation_anchors
        if self._is_wall_mounted(builder) and self.angle % 90:
            # A dimension line would cross the wall on one side, and the angle and the load on the other.
            normal = -1j * direction * math.copysign(1, direction.real)
            position = body.position + normal * body.visual.half_height
            if any(
                load.visual.hook and abs(load.position - body.position) < body.length / 8
                for load in self._find_attached_bodies(builder)
            ):  # beside the cord of a suspended load, the label would read as the cord's length
                position += direction * body.length / 4
            anchors.append(LabelAnchor(self.qualify_key("length"), position, normal, symbol="L"))
            return
        is_door = builder.environment.is_top_view and body.visual.sprite == "door"
        # The dimension is opposite to the supporting ropes, a swinging rod's mount and a door's swing.
        is_swinging = self.hinge == 0 and not (
            self.angle or body.is_supported or builder.environment.is_top_view
        )
        side = -1j if is_door or is_swinging or self._find_attached_ropes(builder) else 1j
        load_heights = [
            load.visual.half_height * (1 + side.imag if load.visual.local_offset else 1)
            for load in self._find_attached_bodies(builder)
            if not (self.angle or load.visual.hook)  # the dimension passes above a suspended load
        ]
        clearance = body.visual.half_height + max(load_heights, default=0.0)
        ends = {"length": second_end}
        if isinstance(self.hinge, float) and 0 < self.hinge < body.length:
            ends["hinge"] = first_end + self.hinge * direction
        for key, end in ends.items():
            anchors.append(
                LengthAnchor(self.qualify_key(key), first_end, end, side * direction, self.name, clearance)
            )

    def _is_wall_mounted(self, builder: ModelBuilder) -> bool:
        return self.hinge == 0 and any("wall" in rope.ends for rope in self._find_attached_ropes(builder))

    def _find_attached_ropes(self, builder: ModelBuilder) -> list[RopePart]:
        return [part for part in builder.list_parts(RopePart) if self.name in part.ends]

    def _add_wall_contact(
        self, builder: ModelBuilder, body: BodySpec, first_end: complex, second_end: complex
    ) -> None:
        side = math.copysign(1, (second_end - first_end).real)
        wall_part = builder.get_part(self.against, WallPart)
        if wall_part.anchor_side == -side:
            raise InputError.at(
                f"{self.against}.side",
                f"{wall_part.side} contradicts {self.qualify_key('angle')} = {self.angle:g}°. "
                f"For a wall on the {wall_part.side}, the angle is {180 - self.angle:g}°.",
            )
        wall = wall_part.make_segment(second_end, side * 1j)
        friction = (
            wall.friction_coefficients
            if self.on
            else merge_friction(body.friction_coefficients, wall.friction_coefficients)
        )
        contact = make_surface_contact(
            body, wall, friction, arm=complex(body.length / 2), is_supporting=False, is_initially_active=True
        )
        builder.elements.append(contact)
        ends = [
            complex(second_end.real, height) for height in (first_end.imag, second_end.imag + body.length / 6)
        ]
        builder.figure.decorations.append(
            PolylineDecoration.from_points("slab", ends[:: int(side)]).assign_to_part("wall")
        )


class SupportPart(MechanismPart):
    """A support is a frictionless point under a rod, such as a trestle. It can push but cannot pull."""

    kind: ClassVar[str] = "support"
    under: Annotated[str, PartReferenceField("The support holds up this rod.", "is under", ("rod",))]
    at: Annotated[
        Any,
        NumberOrKeywordField(
            "The support is at this distance from the rod's first end.",
            "m",
            0,
            MAX_LENGTH,
            ("middle", "center"),
        ),
    ]

    @property
    def linked_names(self) -> tuple[str, ...]:
        return (self.under,)

    def add_elements(self, builder: ModelBuilder) -> None:
        rod = builder.bodies[self.under]
        distance = rod.length / 2 if isinstance(self.at, str) else self.at
        check_distance_on_body(self.qualify_key("at"), rod, distance)
        point = rod.position + rod.compute_lever_arm(distance) * make_unit_vector(rod.angle)
        arguments = self.name, rod, rod.length / 2, point
        if math.isclose(
            abs(rod.compute_lever_arm(distance)), rod.length / 2, rel_tol=10 * EQUALITY_TOLERANCE
        ):
            # The drawn rod extends this far past its end.
            half_width = builder.dimensions.choose_dimension(
                f"the width of {self.name}", rod.visual.half_height
            )
            builder.elements.append(RodSupport(*arguments, rod.compute_lever_arm(distance), half_width))
        else:
            builder.elements.append(RodSupport(*arguments))
        size = rod.length / 12
        top = point - 1j * rod.visual.half_height
        builder.figure.decorations.append(
            PolylineDecoration.from_points("solid", top + size * np.array([0, -0.55 - 1j, 0.55 - 1j]))
        )
        builder.figure.decorations.append(
            PolylineDecoration.from_points(
                "slab", top + size * np.array([-0.9 - 1j, 0.9 - 1j])
            ).assign_to_part("floor")
        )
        builder.figure.pivots.append(point)
        if distance and distance != rod.length:
            first_end = rod.position - rod.length / 2 * make_unit_vector(rod.angle)
            builder.figure.annotation_anchors.append(
                LengthAnchor(
                    self.qualify_key("at"),
                    first_end,
                    point,
                    -1j * make_unit_vector(rod.angle),
                    clearance=size,
                )
            )
