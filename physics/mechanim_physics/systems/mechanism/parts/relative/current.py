"""A wind or a river, drawn with the velocity triangle of each body that moves relative to it."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.schema.physical_fields import make_speed_field
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import make_direction_field
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.visuals.decorations import BeltDecoration
from mechanim_physics.systems.mechanism.visuals.ground_materials import is_belt_name
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, VelocityTriangle
from mechanim_physics.visuals.decorations import Decoration


class CurrentPart(MechanismPart):
    """A current is a uniform wind or river. You can give a body's speed relative to the current, and drag
    depends on the velocity relative to the current.
    """

    kind: ClassVar[str] = "current"
    speed: Annotated[float, make_speed_field("The air or the water flows at this speed over the ground.")]
    direction: Annotated[
        float | str | None,
        make_direction_field(
            "The air or the water flows toward this direction. If you leave it out, the flow is to the right."
        ),
    ] = None

    @property
    def flow_velocity(self) -> complex:
        assert not isinstance(self.direction, str)
        return self.speed * make_unit_vector_degrees(self.direction or 0.0)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if isinstance(self.direction, str):
            raise InputError.at("direction", f"a current has no {self.direction}. Give an angle.")
        if not any(part.frame_name == self.name or part.depends_on_flow for part in parts.values()):
            raise InputError.at(
                "", f'{self.name} has no effect. Give a body relative_to = "{self.name}", or add a drag.'
            )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Add the anchors of each body's triangle of velocities, and return a belt's treads."""
        for body in builder.bodies.values():
            velocities = trajectory.velocities[:, body.index] @ (1, 1j, 0)
            relative_velocity = complex(velocities[0]) - self.flow_velocity
            if builder.parts[body.name].frame_name != self.name or not (relative_velocity or self.speed):
                continue
            triangle = VelocityTriangle(
                body.name,
                relative_velocity,
                self.flow_velocity,
                max(body.visual.half_width, body.visual.half_height),
                bool(np.allclose(velocities, velocities[0], 1e-6, 0)),
            )
            sides = (
                (f"{body.name}.speed", "v'", ""),
                (self.qualify_key("speed"), "u", ""),
                (f"{body.name}.ground_velocity", "", body.name),
            )
            # A run that is extended or truncated is fitted again.
            anchors = builder.figure.annotation_anchors
            anchors[:] = [
                anchor
                for anchor in anchors
                if not (
                    isinstance(anchor, LabelAnchor) and anchor.triangle and anchor.triangle.body == body.name
                )
            ]
            anchors.extend(
                LabelAnchor(
                    key,
                    body.display_center,
                    1j,
                    symbol=symbol,
                    velocity_owner=owner,
                    is_required=True,
                    triangle=triangle._replace(side_index=index),
                )
                for index, (key, symbol, owner) in enumerate(sides)
            )
        is_belt = is_belt_name(self.name) and builder.terrain.floor and not builder.environment.is_top_view
        return [BeltDecoration(self.flow_velocity.real)] if is_belt else []
