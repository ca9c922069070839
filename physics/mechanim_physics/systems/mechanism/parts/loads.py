"""External forces, torques and drag."""

import cmath
import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.tree import compile_expression, differentiate_expression
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.forces.force_elements import (
    AppliedLoad,
    DragForce,
    PotentialForce,
    SwitchableForce,
)
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross, dot
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import ChoiceField, NumberField
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.schema.problem_fields import make_trigger_time_field
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import AnchorType, AppliedForce, Part
from mechanim_physics.systems.mechanism.compiler.assumptions.attachment_points import (
    select_attachment_distance,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import (
    MAX_LOAD,
    X_VARIABLE,
    PotentialEnergyField,
    TimeVaryingVectorField,
    make_direction_field,
)
from mechanim_physics.systems.mechanism.parts.base import MechanismPart, check_distance_on_body
from mechanim_physics.systems.mechanism.visuals.media import build_medium_decorations
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import AngleAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.visual_model import PartAppearance

# Of a box's half extent. A push at its very edge would tip a box that plainly only slides.
_BOX_OFFSET_FRACTION = 0.05


class TimedPart(MechanismPart):
    """The base class of parts that act only between the triggers `from` and `until`."""

    from_: Annotated[
        Any,
        make_trigger_time_field(
            "The force or torque begins to act at this time, event or condition. If you leave this out, "
            "it acts from the start."
        ),
    ] = Field(None, alias="from")
    until: Annotated[
        Any,
        make_trigger_time_field(
            'The force or torque stops acting at this time, event or condition, such as "2 s" or "rest". '
            "If you leave this out, it acts to the end of the run."
        ),
    ] = None

    @property
    def appearance(self) -> PartAppearance:
        magnitude_keys = dict.fromkeys(("applied", "torque"), self.qualify_key("size"))
        return PartAppearance(is_load=True, magnitude_keys=magnitude_keys)

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if isinstance(self.until, float) and isinstance(self.from_, float) and self.until <= self.from_:
            raise InputError.at(
                "until", f"{self.until:g} s must be later than from, which is {self.from_:g} s."
            )
        return self

    def add_timed_force(self, builder: ModelBuilder, force: SwitchableForce) -> None:
        """Add `force`, with the triggers that enable it at `from` and disable it at `until`."""
        builder.elements.append(force)
        start_trigger = None
        if self.from_:
            force.is_initially_enabled = False
            builder.triggers.append(
                start_trigger := Trigger(self.qualify_key("from"), self.from_, force.enable_force)
            )
        if self.until is not None:
            builder.triggers.append(
                Trigger(self.qualify_key("until"), self.until, force.disable_force, start_trigger)
            )


class LoadPart(TimedPart):
    """The base class of forces on one body, which may be drawn as exerted by a medium."""

    on: Annotated[str, PartReferenceField("The force acts on this body.", "acts on", ("body", "wedge"))]
    medium: Annotated[
        str,
        ChoiceField(
            "This draws the solid or the liquid that exerts the force, such as a board that stops a "
            "bullet. It changes only the picture.",
            ("solid", "liquid"),
            {"water": "liquid"},
        ),
    ] = ""

    @property
    def appearance(self) -> PartAppearance:
        return super().appearance._replace(has_region=bool(self.medium))

    @property
    def target_names(self) -> tuple[str, ...]:
        return (self.on,)

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        return (
            build_medium_decorations(
                builder.bodies[self.on], self.name, self.medium, trajectory, builder.display_unit
            )
            if self.medium
            else []
        )


class ForcePart(LoadPart):
    """A force is a push or a pull from outside the mechanism, and acts on one body."""

    kind: ClassVar[str] = "force"
    size: Annotated[
        Any,
        TimeVaryingField(
            "The force has this magnitude. It can be a formula in the time t or in a changing quantity, "
            "such as the body's speed.",
            "N",
            -MAX_LOAD,
            MAX_LOAD,
            can_use_quantities=True,
        ),
    ] = None
    direction: Annotated[
        Any,
        make_direction_field(
            "The force points in this direction, measured anticlockwise from the +x axis. If you leave it "
            "out, the force points to the right along the body's surface."
        ),
    ] = None
    components: Annotated[
        Any,
        TimeVaryingVectorField(
            "These are the x and y components of the force, and each can be a formula in the time t. Give "
            "them instead of a size and a direction.",
            "N",
            -MAX_LOAD,
            MAX_LOAD,
        ),
    ] = None
    potential: Annotated[
        Any,
        PotentialEnergyField(
            "This potential energy U, a formula in the body's coordinate x, defines the force as −dU/dx. "
            "Give it instead of a size or components.",
            "J",
            -MAX_LOAD,
            MAX_LOAD,
        ),
    ] = None
    at: Annotated[
        float | None,
        make_length_field(
            "The force acts at this distance from a rod's first end, from a wheel's center, or from a "
            "box's left face.",
            minimum=0,
        ),
    ] = None
    height: Annotated[
        float | None,
        make_length_field(
            "The force acts at this height above the base of a block that has a size. The height decides "
            "whether the block tips.",
            minimum=0,
        ),
    ] = None
    around: Annotated[
        float,
        NumberField(
            "The point at which the force acts on a wheel starts at this angle, and then turns with the "
            "wheel. At 0° the point is to the right of the center, and at 90° it is above the center.",
            "deg",
            -360,
            360,
        ),
    ] = 0.0

    @property
    def applied_force(self) -> AppliedForce:
        direction = self.direction if isinstance(self.direction, float) else None
        if self.components and all(isinstance(component, float) for component in self.components):
            direction = math.degrees(math.atan2(self.components[1], self.components[0]))
        return AppliedForce(self.on, direction, bool(self.at), self.is_field_set("potential"))

    @property
    def has_default_direction(self) -> bool:
        return self.direction is None and isinstance(self.size, float) and self.size > 0

    @property
    def has_explicit_direction(self) -> bool:
        is_vertical = self.direction in (90.0, -90.0, 270.0)
        return self.at is not None or not (self.has_default_direction or is_vertical or self.size == 0)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        check_target_is_body(parts, self.on)
        if self.is_field_set("around") and (
            not self.at or parts[self.on].has_length or parts[self.on].can_tip
        ):
            raise InputError.at(
                "around",
                f"{self.around:g}° is for a point of a wheel. Give its radius as at, or remove this.",
            )
        self.require_exactly_one("size", "components", "potential")
        self.check_mutually_exclusive("direction", "components", "potential")
        for key in ("from", "until", "at", "height", "medium"):
            self.check_mutually_exclusive("potential", key)
        if self.height is not None and not parts[self.on].can_tip:
            raise InputError.at(
                "height",
                f"{self.height:g} m has no effect, as {self.on} is not a block with size = [width, height].",
            )
        if self.is_field_set("at") and not (parts[self.on].has_rotation or parts[self.on].can_tip):
            raise InputError.at(
                "at", f"{self.on} does not turn, so it makes no difference where this acts. Remove it."
            )

    def _resolve_direction(self, builder: ModelBuilder) -> float | str | None:
        """Return `direction`, which defaults to the wall's normal for the only load of a body on a wall."""
        body = builder.bodies[self.on]
        surface = builder.parts.get(body.surface_name)
        is_only_load = not any(
            self.on in part.target_names for part in builder.parts.values() if part is not self
        )
        if not (
            self.direction is None and surface and surface.anchor_type is AnchorType.SIDE and is_only_load
        ):
            return builder.resolve_direction(self.direction)
        builder.dimensions.log.descriptions[self.qualify_key("direction")] = (
            f"{self.name} presses {self.on} against {surface.name}."
        )
        return 0.0 if body.tangent.imag > 0 else 180.0

    def _compute_box_arm(self, builder: ModelBuilder, box: BodySpec) -> complex:
        """Return the point of application in m from the center of `box`, in the box's frame."""
        for key, distance, limit in (
            ("at", self.at, box.half_length),
            ("height", self.height, box.half_height),
        ):
            if distance and distance > 2 * limit * (1 + EQUALITY_TOLERANCE):
                raise InputError.at(
                    self.qualify_key(key), f"{distance:g} m is beyond the {2 * limit:g} m of {box.name}.size."
                )
        direction = builder.compute_initial_direction(
            self.qualify_key("direction"), self._resolve_direction(builder), box
        )
        has_components = self.is_field_set("components")
        has_normal_part = has_components or abs(cross(direction, box.tangent)) > EQUALITY_TOLERANCE
        has_tangential_part = has_components or abs(dot(direction, box.tangent)) > EQUALITY_TOLERANCE
        if self.at is not None:
            x = self.at - box.half_length
        elif self.height is None:
            x = self._choose_box_offset(builder, "at", box.half_length) if has_normal_part else 0.0
        else:
            x = -math.copysign(box.half_length, dot(direction, box.tangent))  # the face that it pushes on
            if has_normal_part:
                x = builder.dimensions.choose_dimension(self.qualify_key("at"), x, 0.87)
        if self.height is not None:
            return complex(x, self.height - box.half_height)
        return complex(
            x, self._choose_box_offset(builder, "height", box.half_height) if has_tangential_part else 0.0
        )

    def _choose_box_offset(self, builder: ModelBuilder, key: str, half_extent: float) -> float:
        """Return the offset in m from a box's center for the omitted `key`. It is 0 by default."""
        ambiguity = Ambiguity(
            self.qualify_key(key),
            f"{self.name} acts at the center of {self.on}, with {key} = {half_extent:g} m.",
            f"Give {self.name} {key} = {half_extent:g} for the center of {self.on}, "
            f"or {key} = {2 * half_extent:g} for its edge.",
        )
        return _BOX_OFFSET_FRACTION * half_extent * builder.dimensions.is_alternative_selected(ambiguity)

    def _is_arm_fixed(self, builder: ModelBuilder, body: BodySpec) -> bool:
        """Return whether the point of application keeps its offset from the center as a wheel rotates."""
        if not self.at or body.length or body.half_height or self.is_field_set("around"):
            return False
        return builder.dimensions.is_alternative_selected(
            Ambiguity(
                self.qualify_key("around"),
                f"{self.name} acts at a point that turns with {self.on}.",
                f"Give {self.name} around = 0 if its point turns with {self.on}. If it stays tangential, "
                f'use a rope with ends = ["{self.on}", "hand"], axle = {self.at:g} and a pull.',
            )
        )

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.on]
        if self.is_field_set("potential"):
            energy, slope = (
                compile_expression(formula, [X_VARIABLE], is_vectorized=True)
                for formula in (self.potential, differentiate_expression(self.potential, X_VARIABLE))
            )
            builder.elements.append(
                PotentialForce(self.name, body, lambda x: energy([x]), lambda x: slope([x]))
            )
            return
        check_distance_on_body(self.qualify_key("at"), body, self.at or 0.0)
        distance = self.at
        if distance is None and not self.is_field_set("height"):
            part = builder.parts[self.on]
            is_rolling = body.surface_name and not builder.environment.is_top_view
            can_be_on_rim = part.is_hinged or (part.is_turntable and not is_rolling)
            distance = select_attachment_distance(builder, self.name, body, "acts at", can_be_on_rim)
        arm = body.compute_lever_arm(distance) * make_unit_vector_degrees(self.around)
        if self.at is None and not body.length:
            arm *= cmath.rect(1, math.pi / 4)  # on a rim, where a level or a vertical force has a torque
        if body.half_height:
            arm = self._compute_box_arm(builder, body)
        is_arm_fixed = self._is_arm_fixed(builder, body)
        if is_arm_fixed and self.applied_force.direction in (None, 0, 180):
            arm *= 1j  # the top of the wheel, where a level force is tangential
        if self.is_field_set("components"):
            x, y = map(builder.compile_expression, self.components)
            self.add_timed_force(
                builder,
                AppliedLoad(
                    self.name,
                    body,
                    lambda state: x(state) + 1j * y(state),
                    arm=arm,
                    is_arm_fixed=is_arm_fixed,
                ),
            )
            return
        get_size, get_direction = (
            builder.compile_expression(self.size),
            builder.make_direction_function(
                self.qualify_key("direction"), self._resolve_direction(builder), body
            ),
        )
        self.add_timed_force(
            builder,
            AppliedLoad(
                self.name,
                body,
                lambda state: get_size(state) * get_direction(state),
                arm=arm,
                is_arm_fixed=is_arm_fixed,
            ),
        )
        if isinstance(self.direction, float) and self.direction % 90:
            point = body.display_center + arm * make_unit_vector(body.angle)
            clearance = body.visual.half_width * (not arm)
            builder.figure.annotation_anchors.append(
                AngleAnchor.from_horizontal(
                    self.qualify_key("direction"), point, self.direction, body.name, clearance
                )
            )


class TorquePart(TimedPart):
    """A torque turns one body from outside the mechanism, as a motor or a brake does."""

    kind: ClassVar[str] = "torque"
    applies_torque: ClassVar[bool] = True
    on: Annotated[
        str,
        PartReferenceField("The torque acts on this body.", "acts on", ("rod", "wheel", "ball", "pulley")),
    ]
    size: Annotated[
        Any,
        TimeVaryingField(
            "The torque has this value, and a positive value turns the body anticlockwise. It can be a "
            "formula in the time t or in a changing quantity, such as the body's spin.",
            "N·m",
            -MAX_LOAD,
            MAX_LOAD,
            can_use_quantities=True,
        ),
    ]

    @property
    def target_names(self) -> tuple[str, ...]:
        return (self.on,)

    def add_elements(self, builder: ModelBuilder) -> None:
        self.add_timed_force(
            builder,
            AppliedLoad(self.name, builder.bodies[self.on], torque=builder.compile_expression(self.size)),
        )


class DragPart(LoadPart):
    """Drag is a resistive force that is opposite to a body's velocity. If there is a current, the velocity
    is taken relative to the current.
    """

    kind: ClassVar[str] = "drag"
    depends_on_flow: ClassVar[bool] = True
    linear: Annotated[
        float,
        NumberField(
            "This is the coefficient b of a drag force bv, which is proportional to the speed v.",
            "kg/s",
            0,
            MAX_LOAD,
        ),
    ] = 0.0
    quadratic: Annotated[
        float,
        NumberField(
            "This is the coefficient c of a drag force cv², which is proportional to the square of the "
            "speed v.",
            "kg/m",
            0,
            MAX_LOAD,
        ),
    ] = 0.0

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        check_target_is_body(parts, self.on)
        if not (self.is_field_set("linear") or self.is_field_set("quadratic")):
            self.require_exactly_one("linear", "quadratic")

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.on]
        force = DragForce(self.name, body, self.linear, self.quadratic, self._find_flow_velocity(builder))
        self.add_timed_force(builder, force)
        speed = abs(body.velocity - force.flow_velocity) or math.sqrt(
            body.mass * builder.environment.gravity / (self.quadratic or math.inf)
        )
        if damping := self.linear + self.quadratic * speed:
            builder.time_scales.append(3 * body.mass / damping)
            if (
                body.layout.height
                and builder.environment.gravity
                and builder.dimensions.is_event_required("landing")
            ):  # the time to sink at terminal speed
                weight = body.mass * builder.environment.gravity
                terminal_speed = (
                    2 * weight / (self.linear + math.sqrt(self.linear**2 + 4 * self.quadratic * weight))
                )
                builder.time_scales.append(1.1 * body.layout.height / terminal_speed)

    def _find_flow_velocity(self, builder: ModelBuilder) -> complex:
        """Return the velocity in m/s of the body's own current, or else of the only one, or else 0."""
        velocities = {
            name: part.flow_velocity for name, part in builder.parts.items() if part.flow_velocity is not None
        }
        frame_name = builder.parts[self.on].frame_name
        if len(velocities) > 1 and frame_name not in velocities:
            raise InputError.at(
                f"{self.on}.relative_to",
                f"{self.name} could count from {' or '.join(velocities)}. Name one of them here.",
            )
        return velocities.get(frame_name, next(iter(velocities.values()), 0j))


def check_target_is_body(parts: Mapping[str, Part], name: str) -> None:
    if not parts[name].is_body:
        raise InputError.at("on", f"{name} is fixed. Give it a mass, and it is a wedge.")
