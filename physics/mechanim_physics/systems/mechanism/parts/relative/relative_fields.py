"""The `relative_to` key: a body's motion in the frame of another body, a rope or a current."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.contact import Contact
from mechanim_physics.multibody.collision.planar_friction import PlanarFrictionContact
from mechanim_physics.multibody.constraints.prescribed_motion import (
    ZERO_EXPRESSION,
    MotionProfile,
    make_constant_direction,
)
from mechanim_physics.multibody.constraints.relative_motion import (
    ClimbedSpan,
    ReferenceFrame,
    RelativeMotionDriver,
    RopeClimb,
)
from mechanim_physics.multibody.constraints.ropes import RopeElement, RopeSpan, compute_common_tangent
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross, dot
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.relative_start import RelativeStart
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.motion_fields import MovingPart
from mechanim_physics.trajectory.trajectory import Signal, Trajectory

_ABSOLUTE_KEYS = ("fixed_to", "aimed_at", "orbits", "x", "y", "circle", "path", "hinge")


class RelativeMotionPart(MovingPart):
    """The base class of parts whose motion can be given relative to another part."""

    relative_to: Annotated[
        str,
        PartReferenceField(
            "The body's speed, acceleration or stages are measured relative to this part, as for a walker "
            "on a raft or a boat in a river. A free body named here recoils. If you leave this out, the "
            "motion is measured relative to the ground.",
            "moves relative to",
            ("body", "wedge", "rope", "current"),
        ),
    ] = ""

    @model_validator(mode="after")
    def _check_relative_keys(self) -> Self:
        for key in _ABSOLUTE_KEYS if self.relative_to else ():
            if key in self.get_fields() and self.is_field_set(key):
                raise InputError.at(
                    "relative_to",
                    f"{self.relative_to} conflicts with {key}, which sets the motion. Keep one.",
                )
        return self

    @property
    def frame_name(self) -> str:
        return self.relative_to

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        super().apply_environment(environment, parts)
        names = [self.name]
        while name := parts[names[-1]].frame_name:
            if name in names:
                chain = " is relative to ".join([*names, name])
                raise InputError.at("relative_to", f"this is circular: {chain}. Remove one.")
            names.append(name)

    def initialize_motion(self, builder: ModelBuilder, body: BodySpec) -> None:
        if not self.relative_to:
            super().initialize_motion(builder, body)
        elif (flow_velocity := builder.parts[self.relative_to].flow_velocity) is not None:
            body.velocity = self.compute_initial_velocity(builder, body) + flow_velocity
            body.has_velocity = True
            self._add_relative_driver(builder, body, ReferenceFrame(velocity=flow_velocity))
        else:
            body.velocity = 0j

    def add_dependent_elements(self, builder: ModelBuilder) -> None:
        if self.relative_to in builder.bodies:
            self._add_motion_relative_to_body(builder, builder.bodies[self.name])
        elif self.relative_to in builder.connections:
            self._add_climb(builder, builder.bodies[self.name])
        elif self.relative_to and builder.parts[self.relative_to].flow_velocity is None:
            raise InputError.at(
                self.qualify_key("relative_to"),
                f"{self.relative_to} is fixed. Give it a mass, or remove this.",
            )

    def _add_relative_driver(
        self, builder: ModelBuilder, body: BodySpec, frame: ReferenceFrame
    ) -> list[Constraint]:
        """Add and return the driver of a prescribed translation in `frame`, if there is one."""
        if not self.has_prescribed_translation:
            return []
        profiles = self.make_translation_profiles(builder, body)
        is_carried = body.surface_name == self.relative_to
        if body.segment and builder.parts[body.segment.source].is_curved and not is_carried:
            raise InputError.at(
                self.qualify_key("relative_to"),
                f"a prescribed motion on the track {body.surface_name} cannot count from {self.relative_to}.",
            )
        tracker = body.contact_tracker if is_carried and len(profiles) == 1 else None

        def is_on_carrier(state: State) -> bool:
            segment = tracker.get_active_segment(state) if tracker else None
            return segment is not None and segment.carrier is frame.body

        driver = RelativeMotionDriver(body, profiles, frame, is_on_carrier if tracker else None)
        driver.is_enforced_initially = frame.body is None
        self.schedule_translation(builder, driver)
        return [driver]

    def _add_motion_relative_to_body(self, builder: ModelBuilder, body: BodySpec) -> None:
        reference = builder.bodies[self.relative_to]
        is_carried = body.surface_name == reference.name
        frame = ReferenceFrame(reference, is_rotating=is_carried and builder.environment.is_top_view)
        velocity = self.compute_initial_velocity(builder, body)
        is_tangential = (
            is_carried
            and body.contact_tracker is not None
            and abs(cross(velocity, body.tangent)) <= EQUALITY_TOLERANCE * abs(velocity)
        )
        axes = [body.tangent] if is_tangential else [1 + 0j, 1j]

        def make_constraint(relative_velocity: complex) -> RelativeMotionDriver:
            profiles = [
                MotionProfile(
                    make_constant_direction(axis),
                    ZERO_EXPRESSION,
                    CompiledExpression(float(dot(axis, relative_velocity))),
                )
                for axis in axes
            ]
            return RelativeMotionDriver(body, profiles, frame)

        drivers = self._add_relative_driver(builder, body, frame)
        rest_constraint = make_constraint(0j)
        builder.elements.append(rest_constraint)
        builder.relative_starts.append(
            RelativeStart(
                self.qualify_key("relative_to"),
                make_constraint(velocity),
                rest_constraint,
                lambda constraint: (
                    0 if constraint in drivers else _count_rows(constraint, body, is_tangential)
                ),
                reference if reference.has_velocity and not drivers else None,
            )
        )

    def _add_climb(self, builder: ModelBuilder, body: BodySpec) -> None:
        key = self.qualify_key("relative_to")
        rope, index = _find_end_span(builder, self.relative_to, body, key)
        span = rope.spans[index]
        chord = span.end.initial_position - span.start.initial_position
        _, tangent = compute_common_tangent(chord, span.end.wrap_radius - span.start.wrap_radius)
        direction = complex(tangent) * (1 if span.start.body is body else -1)
        alignment = 1.0
        if self.direction is not None:
            alignment = dot(
                direction,
                builder.compute_initial_direction(self.qualify_key("direction"), self.direction, body),
            )
        if self.velocity is not None or abs(alignment) < 1 - COINCIDENCE_TOLERANCE:
            raise InputError.at(
                self.qualify_key("direction" if self.velocity is None else "velocity"),
                f"{self.name} moves along {self.relative_to}. Remove this, and give a speed, "
                "which is positive toward the rope's other end.",
            )
        speed = self.compute_initial_speed()
        climb = RopeClimb(self.name, np.sign(alignment), speed)
        self.schedule_translation(builder, climb)
        arguments = {field.name: getattr(span, field.name) for field in fields(RopeSpan)}
        climbed = span if isinstance(span, ClimbedSpan) else ClimbedSpan(**arguments)
        climbed.climbs = [*climbed.climbs, climb]
        climbed.min_length = span.min_length or min(0.8 * builder.display_unit, abs(chord) / 2)
        climbed.is_enforced_initially = False
        rope.spans[index] = climbed
        is_tangential = not speed or abs(dot(direction, body.tangent)) > EQUALITY_TOLERANCE
        if not span.initial_slack:
            builder.relative_starts.append(
                RelativeStart(
                    key, climbed, None, lambda constraint: _count_rows(constraint, body, is_tangential)
                )
            )

    def check_trajectory(self, builder: ModelBuilder, trajectory: Trajectory) -> None:
        """Reject a prescribed motion that leaves the body's free carrier or its rope without a force."""
        super().check_trajectory(builder, trajectory)
        if self.relative_to or not self.has_prescribed_translation:
            return
        body = builder.bodies[self.name]
        carrier = builder.bodies.get(body.surface_name)
        if (
            carrier
            and not (carrier.is_prescribed or carrier.is_pinned or body.friction_coefficients)
            and not trajectory.velocities[:, carrier.index].any()
            and not body.tangent.imag
            and trajectory.velocities[:, body.index].any()
        ):
            self._reject_external_drive(carrier.name, f"{carrier.name} never moves")
        for name, connection in builder.connections.items() if body.layout.is_suspended else ():
            tensions = trajectory.signals.get(Signal(name, "tension", "N"))
            is_hauled = connection.pulley_names and self.name in connection.end_names
            if is_hauled and tensions is not None and not tensions.any():
                self._reject_external_drive(name, f"{name} is never taut")

    def _reject_external_drive(self, name: str, consequence: str) -> None:
        raise InputError.at(
            self.qualify_key("relative_to"),
            f"this is missing. {self.name} is driven from outside, so {consequence}. "
            f'If {self.name} walks or climbs on {name}, add relative_to = "{name}".',
        )


def _count_rows(constraint: Constraint, body: BodySpec, is_tangential: bool) -> int | None:
    """Return how many rows of `constraint` hold while `body` starts to move, or None for all.

    The body slips on its own surface, and also leaves it unless `is_tangential`.
    """
    if isinstance(constraint, PlanarFrictionContact) and constraint.body is body:
        return 0
    if isinstance(constraint, Contact) and constraint.geometry.is_surface and constraint.first.body is body:
        return 0 if not is_tangential else None if constraint.is_slip_prevented else 1
    return None


def _find_end_span(
    builder: ModelBuilder, rope_name: str, body: BodySpec, key: str
) -> tuple[RopeElement, int]:
    """Return the rope `rope_name`, and the index of its inextensible span that is tied to `body`."""
    for element in builder.elements:
        if isinstance(element, RopeElement) and element.owner == rope_name:
            for index, span in enumerate(element.spans):
                is_tied = any(end.body is body and not end.torque_radius for end in (span.start, span.end))
                if is_tied and type(span) in (RopeSpan, ClimbedSpan):
                    return element, index
    raise InputError.at(
        key,
        f"{body.name} cannot climb {rope_name}. It must be tied to an end of a rope that does not stretch, "
        "and a hand must not pull it directly.",
    )
