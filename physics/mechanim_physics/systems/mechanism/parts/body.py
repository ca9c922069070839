"""The base class of free bodies."""

import cmath
from dataclasses import replace
from typing import ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.forces.force_elements import SeparationSensor
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.schema.body_styles import (
    VEHICLE_SPRITES,
    get_look,
    get_top_view_sprite,
)
from mechanim_physics.schema.look_catalog import TOP_VIEW_ASPECTS, LookShape
from mechanim_physics.systems.mechanism.compiler.assumptions.omitted_values import (
    choose_launch_heading,
    choose_rod_mass,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodyLayout, BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.orbit_placement import place_in_orbit
from mechanim_physics.systems.mechanism.compiler.placement.projectile_placement import (
    place_projectile,
    register_slide_spacing,
    schedule_projectile_impact,
)
from mechanim_physics.systems.mechanism.parts.base import (
    FrictionFields,
    check_distance_on_body,
)
from mechanim_physics.systems.mechanism.parts.bodies.annotations import (
    annotate_height,
    annotate_surface_contact,
)
from mechanim_physics.systems.mechanism.parts.bodies.body_fields import BodyFields
from mechanim_physics.systems.mechanism.parts.bodies.fixed_bodies import (
    attach_to_parent,
    compute_attachment_arm,
    place_on_parent,
)
from mechanim_physics.systems.mechanism.parts.bodies.path_drivers import (
    add_path_driver,
    get_explicit_position,
)
from mechanim_physics.systems.mechanism.parts.bodies.sprite_selection import is_bullet, select_sprite
from mechanim_physics.systems.mechanism.parts.linkages.beads import (
    add_bead_elements,
    place_bead,
)
from mechanim_physics.systems.mechanism.visuals.sprite_fitting import fit_sprite
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.shapes import Box


class BodyPart(BodyFields):
    """The base class of bodies. A subclass declares its `kind` and implements `set_geometry`."""

    is_compact: ClassVar[bool] = False  # whether the body is a point mass unless its keys need a size

    @property
    def has_explicit_direction(self) -> bool:
        has_coordinate = self.is_field_set("x") or self.is_walker or (self.on and isinstance(self.at, float))
        return super().has_explicit_direction or bool(has_coordinate)

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        """Set the dimensions, inertia and shape of `body`."""
        raise NotImplementedError

    @property
    def _look_shapes(self) -> tuple[LookShape, ...]:
        """The shapes of the looks that the body's name may imply."""
        return (LookShape.BOX, LookShape.DISC)

    def declare_geometry(self, builder: ModelBuilder) -> None:
        surface_name = (
            builder.terrain.floor.source if builder.terrain.floor and self.on == "floor" else self.on
        )
        surface_name = "" if self.captive else surface_name
        body = builder.add_body(
            BodySpec(
                self.name,
                choose_rod_mass(builder, self.name, self.mass) if self.has_length else self.mass,
                surface_name=surface_name,
                lane=self.lane,
                layout=BodyLayout(gap=self.gap, height=self.height),
            )
        )
        body.layout.surface_location = self.at if surface_name else None
        body.friction_coefficients = self.friction_coefficients
        body.parent_name = self.fixed_to
        body.visual.sprite = select_sprite(self, builder, self._look_shapes)
        body.visual.role = self.look or self.name
        body.visual.is_top_view = builder.environment.is_top_view
        body.is_prescribed = self.has_prescribed_translation or any(
            map(self.is_field_set, ("x", "y", "circle", "path"))
        )
        body.is_prescribed &= self.relative_to not in builder.connections
        body.can_collide = not (
            self.fixed_to or (self.aim_target_name and not builder.environment.restitution)
        )
        base = builder.parts.get(self.on)
        body.obstacle_name, body.has_obstacle_friction = self.obstacle_name, not self.is_field_set("on")
        body.is_solid = not builder.environment.is_top_view and bool(
            self.can_tip
            or self.obstacle_name
            or (base and (base.has_rotation or base.can_tip) and not self.captive)
        )
        self.set_geometry(builder, body)
        body.visual.is_airborne = get_look(body.visual.sprite).is_airborne
        body.visual.is_aligned_to_launch = body.visual.sprite in ("bullet", "arrow", "dart")
        # In a current or a wind, the nose points along the velocity relative to the medium.
        body.visual.is_aligned_to_velocity = not (
            self.relative_to or self.fixed_to or self.aimed_at or (base and base.is_body)
        )
        body.can_embed = self.is_compact or is_bullet(self)
        if (
            builder.environment.is_top_view
            and body.visual.sprite in VEHICLE_SPRITES
            and not body.visual.shape
        ):
            self._orient_top_view_sprite(builder, body)
        if (
            (builder.terrain.floor or surface_name)
            and body.can_collide
            and not (
                builder.environment.is_top_view or body.radius or body.half_height or self.aim_target_name
            )
        ):
            body.visual.normal_offset = body.visual.half_height
        is_placed_by_obstacle = self.against in builder.parts and builder.parts[self.against].is_body
        if (self.reference_part_name or is_placed_by_obstacle) and not surface_name:
            builder.relations.dependent_bodies.add(self.name)
        if isinstance(self.direction, float | None) and not surface_name:
            body.velocity = self.compute_initial_velocity(builder, body)
        if self.is_field_set("x") and surface_name:
            body.layout.surface_location = float(CompiledExpression(self.x).evaluate_at_time(0.0))
        elif (position := get_explicit_position(self)) is not None:
            body.set_position(position)

    def _orient_top_view_sprite(self, builder: ModelBuilder, body: BodySpec) -> None:
        """Select the top-view sprite, drawn behind the position so that vehicles meet nose to nose."""
        aspect = TOP_VIEW_ASPECTS[get_look(body.visual.sprite).top_view]
        body.visual.sprite = get_top_view_sprite(body.visual.sprite)
        body.visual.shape = Box(body.visual.half_width, aspect * body.visual.half_width)
        if not (self.on or self.circle or self.path) and (
            velocity := self.compute_initial_velocity(builder, body)
        ):
            body.visual.angle_offset = cmath.phase(velocity)
            body.visual.local_offset = (
                -1.3 * body.visual.half_width * velocity / abs(velocity) * (not body.is_prescribed)
            )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Fit the sprite to `trajectory`."""
        fit_sprite(builder, builder.bodies[self.name], trajectory, is_inferred=not self.look)
        return []

    def register_relations(self, builder: ModelBuilder) -> None:
        is_on_turntable = self.on and builder.environment.is_top_view and not self.captive
        if self.reference_part_name in builder.bodies and not is_on_turntable:  # whose loads can collide
            builder.relations.exclude_collisions(self.name, self.reference_part_name)
        if self.slide_target_name:
            register_slide_spacing(builder, self.name, self.slide_target_name)

    def place_bodies(self, builder: ModelBuilder) -> bool:
        body, base = builder.bodies[self.name], builder.bodies.get(self.reference_part_name)
        if body.is_solid and not body.layout.is_contact_placed:
            return False
        if base and not body.layout.is_placed and base.layout.is_placed:
            if self.captive:
                distance = base.length / 2 if self.at == "middle" else self.at
                check_distance_on_body(self.qualify_key("at"), base, distance or 0.0)
                place_bead(builder, body, base, distance)
            elif self.fixed_to or (self.on and builder.environment.is_top_view):
                place_on_parent(self, builder, body, base)
            elif self.aim_target_name:
                arm = compute_attachment_arm(self, builder, base)
                place_projectile(builder, body, base, arm, self.compute_initial_velocity(builder, body))
            elif self.orbits:
                is_launch = self.is_field_set("on")
                vertical = 1j if is_launch else 1 + 0j
                heading = 1 + 0j if is_launch else 1j
                if is_launch and self.speed and self.direction is None:
                    heading = choose_launch_heading(builder, self.name)
                velocity = (
                    self.compute_initial_velocity(
                        builder, replace(body, layout=replace(body.layout, default_direction=heading))
                    )
                    if self.speed is not None or self.velocity
                    else None
                )
                separation = self.separation or base.radius + (self.altitude or 0) + body.radius * is_launch
                place_in_orbit(
                    body, base, separation * vertical, velocity, builder.environment.gravitational_constant
                )
        return body.layout.is_placed

    def _describe_smooth_obstacle(self, builder: ModelBuilder) -> None:
        """Log that the body's own friction does not apply to what it is `against`, if that has none."""
        obstacle = builder.parts.get(self.against)
        is_rough = (
            isinstance(obstacle, FrictionFields) and obstacle.is_surface and obstacle.friction is not None
        )
        if obstacle and self.static_friction and self.is_field_set("on") and not is_rough:
            builder.dimensions.log.descriptions[f"{self.against}.friction"] = (
                f"The friction of {self.name} acts on {self.on} only, "
                f"and its contact with {self.against} is smooth."
            )

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.name]
        self._describe_smooth_obstacle(builder)
        if self.fixed_to:
            attach_to_parent(self, builder, body, builder.bodies[self.fixed_to])
        elif self.captive:
            rod = builder.bodies[self.on]
            body.has_velocity = self.velocity is not None or (self.direction is not None and bool(self.speed))
            body.velocity = self.compute_initial_velocity(builder, body) + (
                0 if body.has_velocity else rod.velocity
            )
            add_bead_elements(builder, body, rod)
        elif self.aim_target_name:
            schedule_projectile_impact(builder, body, builder.bodies[self.aimed_at])
        elif self.orbits:
            planet = builder.bodies[self.orbits]
            builder.elements.append(SeparationSensor(body, planet, planet.radius))
            clearance = max(planet.visual.half_height, body.visual.half_height)
            builder.figure.annotation_anchors.append(
                LengthAnchor(
                    self.qualify_key("separation"),
                    planet.position,
                    body.position,
                    -1j,
                    clearance=clearance,
                    orbit_datum="center",
                )
            )
            if self.altitude:
                builder.figure.annotation_anchors.append(
                    LengthAnchor(
                        self.qualify_key("altitude"),
                        planet.position + planet.radius,
                        body.position,
                        -1j,
                        orbit_datum="surface",
                    )
                )
            if self.has_prescribed_translation:
                raise InputError.at(
                    self.qualify_key("orbits"),
                    f"{self.name} orbits {self.orbits}, and its motion is prescribed too. Keep one.",
                )
        elif self.circle or self.path or self.is_field_set("x") or self.is_field_set("y"):
            add_path_driver(self, builder, body)
        else:
            self.initialize_motion(builder, body)
        if self.height is not None:
            annotate_height(self, builder, body)
        has_own_label = not (self.circle or self.path or self.aimed_at or self.relative_to)
        if isinstance(self.speed, float) and self.speed and has_own_label:
            side = 1j * body.tangent
            is_launched = (
                isinstance(self.direction, float)
                and self.direction % 90
                and builder.environment.in_plane_gravity
                and not self.has_prescribed_translation
                and (not body.surface_name or (body.velocity / side).real > 1e-6 * abs(self.speed))
            )
            builder.figure.annotation_anchors.append(
                LabelAnchor(
                    self.qualify_key("speed"),
                    body.display_center + side * body.visual.half_height,
                    side,
                    body=self.name,
                    symbol="v_0",
                    vector_kind="velocity",
                    direction_key=self.qualify_key("direction") if is_launched and self.speed > 0 else "",
                )
            )
        if body.surface_name:
            annotate_surface_contact(self, builder, body)
