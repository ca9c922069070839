"""A step, or curb, on the floor."""

import math
from typing import Annotated, ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.schema.physical_fields import make_length_field
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.ignored_keys import reject_keys
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.solids.outlines import (
    compute_world_vertices,
    make_body_collider,
)
from mechanim_physics.systems.mechanism.parts.surfaces import SurfacePart
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import LengthAnchor
from mechanim_physics.visuals.decorations import Decoration

_LENGTH_FACTOR = 1e3  # puts the far end beyond the bounds of any run


class StepPart(SurfacePart):
    """A step is a curb on the floor, to the right of the bodies. A wheel can strike it or be pulled over
    it.
    """

    kind: ClassVar[str] = "step"
    roles: ClassVar[tuple[str, ...]] = ("obstacle",)
    is_obstacle: ClassVar[bool] = True
    height: Annotated[float, make_length_field("The top of the step is this high above the floor.")]
    gap: Annotated[
        float | None,
        make_length_field("The nearest body moves this far before it touches the step.", minimum=0),
    ] = None

    @property
    def implied_part_names(self) -> tuple[str, ...]:
        return ("floor",)

    def register_relations(self, builder: ModelBuilder) -> None:
        if builder.environment.is_top_view:
            raise InputError.at(self.name, "a step conflicts with seen_from_above. Use a wall.")
        if (first := builder.list_parts(StepPart)[0]) is not self:
            raise InputError.at(self.name, f"{first.name} is a step already, and there can be only one.")
        if surface_name := next(iter(builder.terrain.static_surfaces), ""):
            raise InputError.at(
                self.name, f"a step needs a level floor, so it conflicts with {surface_name}. Remove one."
            )
        for body in builder.bodies.values():
            if body.radius and body.can_collide:  # it can leave the floor for the step's corner
                body.is_solid = True

    def _compute_contact_x(self, builder: ModelBuilder, body: BodySpec) -> float:
        """Return the x in m of the step's face if it touched `body`."""
        if body.radius:
            drop = max(body.position.imag - self.height, 0.0)
            return body.position.real + math.sqrt(max(body.radius**2 - drop**2, 0.0))
        vertices = compute_world_vertices(make_body_collider(builder, body))
        crossings = [
            start + (end - start) * (self.height - start.imag) / (end - start).imag
            for start, end in zip(vertices, [*vertices[1:], vertices[0]], strict=True)
            if (start.imag < self.height) != (end.imag < self.height)
        ]
        lower_points = [point for point in vertices if point.imag <= self.height] + crossings
        return max(point.real for point in lower_points or vertices)

    def _choose_gap(self, builder: ModelBuilder, body: BodySpec) -> float:
        key = self.qualify_key("gap")
        if body.obstacle_name == self.name:
            reject_keys(self, ("gap",), f"{body.name} is against {self.name}. Remove it.")
            return 0.0
        if self.gap is not None:
            return self.gap
        dimensions = builder.dimensions
        dimensions.is_first_trial_required = True
        if dimensions.first_trial is None:
            return dimensions.compute_clearance(key, body.name, 1 + 0j, 1.5)
        reachable_distance = dimensions.choose_reachable_distance(key, body.name, 1 + 0j) or math.inf
        return min(reachable_distance, dimensions.choose_dimension(key, dimensions.length_scale, 0.87))

    def add_elements(self, builder: ModelBuilder) -> None:
        bodies = [body for body in builder.bodies.values() if body.can_collide or body.length]
        if not bodies:
            raise InputError.at(self.name, "no body can reach this step. Put one on the floor, or remove it.")
        nearest_body = max(
            bodies, key=lambda body: (body.obstacle_name == self.name, self._compute_contact_x(builder, body))
        )
        contact_x = self._compute_contact_x(builder, nearest_body)
        x = contact_x + self._choose_gap(builder, nearest_body)
        far_x = x + _LENGTH_FACTOR * builder.dimensions.far_distance
        builder.terrain.obstacles.append(
            ShapeCollider(
                self.name,
                None,
                tuple(
                    complex(corner_x, sign * self.height)
                    for corner_x, sign in ((x, -1), (far_x, -1), (far_x, 1), (x, 1))
                ),
                friction_coefficients=self.friction_coefficients,
                restitution=self.restitution,
            )
        )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Return the step's outline, which extends beyond the farthest body."""
        (collider,) = (obstacle for obstacle in builder.terrain.obstacles if obstacle.name == self.name)
        bodies = builder.bodies.values()
        # A particle is drawn larger than its collider.
        left = collider.vertices[0].real + max(
            body.visual.tangent_offset + body.visual.half_width - (body.length / 2 or body.half_length)
            for body in bodies
        )
        right = max(left, float(trajectory.positions[..., 0].max())) + max(
            2 * builder.display_unit, 1.5 * max(body.visual.half_width for body in bodies)
        )
        top = 1j * self.height
        anchor = LengthAnchor(self.qualify_key("height"), complex(right), right + top, 1 + 0j)
        if anchor not in builder.figure.annotation_anchors:
            builder.figure.annotation_anchors.append(anchor)
            self.annotate_friction(builder, self.name, (left + right) / 2 + top, 1j)
        return [PolylineDecoration.from_points("solid", [left, right, right + top, left + top])]
