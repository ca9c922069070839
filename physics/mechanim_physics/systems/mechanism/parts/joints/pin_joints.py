"""Pin joints between two bodies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.joints import RevoluteJoint
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.problems.time_varying_fields import NumberOrKeywordField
from mechanim_physics.schema.field_types import ListField
from mechanim_physics.schema.physical_fields import MAX_LENGTH
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import make_part_names_field
from mechanim_physics.systems.mechanism.parts.base import MechanismPart, check_distance_on_body
from mechanim_physics.systems.mechanism.parts.joints.linkage_layout import (
    LinkageLayout,
    Pin,
    compute_pin_position,
)
from mechanim_physics.systems.mechanism.visuals.decorations import ConnectorEndpoint
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup


@dataclass(frozen=True)
class JointMarker(Decoration):
    """A pin that moves with a body."""

    endpoint: ConnectorEndpoint

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        points = self.endpoint.compute_positions(poses)
        return [Outline("joint", np.stack([points.real, points.imag], axis=-1)[:, None])]


class JointPart(MechanismPart):
    """A joint is a frictionless pin that connects two bodies. The bodies are placed so that they meet at
    the pin.
    """

    kind: ClassVar[str] = "joint"
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The joint pins these two bodies together.", "joins", ("rod", "wheel", "ball", "block")
        ),
    ]
    at: Annotated[
        tuple[Any, ...],
        ListField(
            "These two distances locate the pin on the first body and on the second. Each is measured "
            "from a rod's first end or from a wheel's center. Use 0 for the center of a wheel, a ball or "
            "a block.",
            NumberOrKeywordField("", "m", 0, MAX_LENGTH, ("middle", "center")),
        ),
    ] = ()

    @property
    def linked_names(self) -> tuple[str, ...]:
        return self.ends

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if len(self.ends) != 2 or self.ends[0] == self.ends[1]:
            raise InputError.at("ends", f"this needs two different bodies, not {list(self.ends)}.")
        if len(self.at) != 2 and (self.at or any(parts[end].has_length for end in self.ends)):
            raise InputError.at(
                "at",
                f"this needs a distance for each of {self.ends[0]} and {self.ends[1]}, as in at = [1, 0], "
                f"not {list(self.at)}.",
            )
        for end in self.ends:
            if parts[end].parent_name or parts[end].aim_target_name:
                raise InputError.at(
                    "ends",
                    f"{end} is placed by fixed_to or aimed_at, so it cannot be laid out at a joint. "
                    f"Join {parts[end].reference_part_name} instead.",
                )

    def _make_pin(self, builder: ModelBuilder) -> Pin:
        bodies = tuple(builder.bodies[end] for end in self.ends)
        distances = [None if isinstance(value, str) else value for value in self.at or (0.0, 0.0)]
        for body, distance in zip(bodies, distances, strict=True):
            if distance and not (body.length or distance <= body.radius):
                raise InputError.at(
                    self.qualify_key("at"), f"{distance:g} m is outside {body.name}. For its center, give 0."
                )
            check_distance_on_body(self.qualify_key("at"), body, distance or 0.0)
        return Pin(bodies, tuple(map(BodySpec.compute_lever_arm, bodies, distances, strict=True)))

    def _list_linkage_joints(self, builder: ModelBuilder) -> list[JointPart]:
        """Return the joints that are connected to this one through bodies, in file order."""
        joints = builder.list_parts(JointPart)
        names = list(self.ends)
        for name in names:
            names += {end for joint in joints if name in joint.ends for end in joint.ends} - set(names)
        return [joint for joint in joints if joint.ends[0] in names]

    def register_relations(self, builder: ModelBuilder) -> None:
        joints = self._list_linkage_joints(builder)
        if joints[0] is self:
            pins = [joint._make_pin(builder) for joint in joints]
            LinkageLayout(builder, pins, self.qualify_key("at")).register_relations()

    def place_bodies(self, builder: ModelBuilder) -> bool:
        """Move each body that its surface has placed to the pin, and draw the pins at the same offset."""
        joints = self._list_linkage_joints(builder)
        bodies = [builder.bodies[end] for joint in joints for end in joint.ends]
        if not all(body.layout.is_placed for body in bodies):
            return False
        root = min(
            bodies, key=lambda body: (not body.surface_name, body.layout.surface_location is None, body.index)
        )
        for body, offset in root.layout.linked_offsets:
            shift = root.position + offset - body.position
            if not body.surface_name:
                body.position += shift
            elif body.segment and not (body.segment.curvature or body.segment.carrier):
                distance = dot(body.tangent, shift)
                body.position += distance * body.tangent
                body.segment_distance += distance
                if not body.segment.start_distance <= body.segment_distance <= body.segment.end_distance:
                    raise InputError.at(
                        self.qualify_key("at"),
                        f"this puts {body.name} beyond an end of {body.surface_name}. "
                        "List the bodies on it from left to right, or make it longer.",
                    )
        is_raised = not any(body.length and builder.parts[body.name].reference_part_name for body in bodies)
        for body in bodies:
            if is_raised and root.surface_name and not body.surface_name:
                body.visual.tangent_offset = root.display_offset.real
                body.visual.normal_offset = root.display_offset.imag
        return True

    def add_elements(self, builder: ModelBuilder) -> None:
        bodies, arms = self._make_pin(builder)
        first_point, second_point = map(compute_pin_position, bodies, arms, strict=True)
        tolerance = EQUALITY_TOLERANCE * (builder.dimensions.length_scale + abs(first_point))
        if abs(first_point - second_point) > tolerance:
            raise InputError.at(
                self.qualify_key("at"),
                f"other keys place these points of {self.ends[0]} and {self.ends[1]} "
                f"{abs(first_point - second_point):.3g} m apart. Change an angle or a position.",
            )
        for body in bodies:
            self._check_floor_clearance(builder, body, tolerance)
        builder.elements.append(RevoluteJoint(bodies[0], bodies[1], arms[0], arms[1], source=self.name))
        body, arm = max(zip(bodies, arms, strict=True), key=lambda end: end[0].length)
        builder.figure.decorations.append(JointMarker(ConnectorEndpoint(body.name, 0j, arm)))

    def _check_floor_clearance(self, builder: ModelBuilder, body: BodySpec, tolerance: float) -> None:
        depth = body.radius + body.length / 2 * abs(math.sin(body.angle)) - body.position.imag
        if builder.terrain.floor and not builder.environment.is_top_view and depth > tolerance:
            raise InputError.at(
                self.qualify_key("at"),
                f"this puts {body.name} {depth:.3g} m below the floor. Change an angle, or give a height.",
            )
