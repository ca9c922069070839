"""Gravitating bodies, and impulsive burns that change an orbit."""

import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.surface_contacts import make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.forces.force_elements import GravitationalForce
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.schema.body_styles import infer_sprite
from mechanim_physics.schema.dynamic_tables import PartLabelRule, PartReferenceField
from mechanim_physics.schema.field_types import BooleanField, ChoiceField, NumberField, normalize_name
from mechanim_physics.schema.look_catalog import LookShape
from mechanim_physics.schema.physical_fields import MAX_SPEED, make_length_field
from mechanim_physics.schema.problem_fields import make_trigger_time_field
from mechanim_physics.schema.tables import get_raw_value
from mechanim_physics.schema.units.catalog import CELESTIAL_BODIES
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import make_direction_field
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration

_MAX_RADIUS_FRACTION = 0.7  # of the closest approach, so that an enlarged planet covers no orbit
_SPACIOUS_RADIUS_FRACTION = 0.28  # likewise, so that it leaves space for arrows


class PlanetPart(BodyPart):
    """A planet attracts every other body by Newton's law of gravitation, and is attracted in turn. If it
    has a radius, bodies can land on it.
    """

    kind: ClassVar[str] = "planet"
    label_rule: ClassVar[PartLabelRule] = MechanismPart.label_rule._replace(name_usage="always")
    is_gravity_source: ClassVar[bool] = True
    preset: Annotated[
        str,
        ChoiceField(
            "This body of the solar system supplies the planet's mass and radius.", tuple(CELESTIAL_BODIES)
        ),
    ] = ""
    radius: Annotated[
        float | None,
        make_length_field(
            "The planet's surface has this radius. Altitudes are measured from that surface, and bodies "
            "can land on it."
        ),
    ] = None
    fixed: Annotated[
        bool,
        BooleanField(
            "Turn this on to hold the planet in place. Otherwise the other bodies' attraction moves the "
            "planet."
        ),
    ] = False
    restitution: Annotated[
        float,
        NumberField(
            "This is the coefficient of restitution of a body that hits the planet. At 0, a landing ends "
            "the run.",
            "",
            0,
            1,
        ),
    ] = 0.0

    close_up: Annotated[
        bool,
        BooleanField(
            "Turn this on to draw only the ground near the bodies instead of the whole planet, as suits a "
            "short flight."
        ),
    ] = False

    @classmethod
    def get_implied_values(cls, raw_table: object) -> dict[str, float]:
        preset = CELESTIAL_BODIES.get(normalize_name(str(get_raw_value(raw_table, "preset"))))
        return {"mass": preset[0], "radius": preset[1]} if preset else {}

    @model_validator(mode="after")
    def _apply_preset(self) -> Self:
        if self.preset:
            mass, radius = CELESTIAL_BODIES[self.preset]
            self._set_fields(
                mass=self.mass if self.is_field_set("mass") else mass, radius=self.radius or radius
            )
        elif not self.is_field_set("mass"):
            raise InputError.at("mass", "this is missing. Give it, or a preset.")
        if self.close_up and not (self.fixed and self.radius):
            raise InputError.at("close_up", "true is for a planet that is fixed and has a radius.")
        if self.fixed and (self.orbits or self.speed or self.velocity):
            raise InputError.at(
                "fixed", "true conflicts with orbits, speed or velocity. Keep one of the two."
            )
        return self

    @property
    def _look_shapes(self) -> tuple[LookShape, ...]:
        return (LookShape.DISC,)

    def _find_closest_approach(self, builder: ModelBuilder) -> float:
        """Return the least distance in m to another body's center in the last trial, or infinity."""
        if not (trial := builder.dimensions.last_trial):
            return math.inf
        paths = {name: trial.initial_positions[name] + path for name, path in trial.displacements.items()}
        own_path = paths.pop(self.name)
        return min((float(np.abs(path - own_path).min()) for path in paths.values()), default=0.0) or math.inf

    def set_geometry(self, builder: ModelBuilder, body: BodySpec) -> None:
        body.can_collide, body.is_pinned = False, self.fixed
        body.radius = body.half_length = self.radius or 0.0
        max_mass = max(part.mass for part in builder.list_parts(PlanetPart))
        closest_approach = self._find_closest_approach(builder)
        is_dominant = self.mass > 0.9 * sum(part.mass for part in builder.list_parts(PlanetPart))
        # A dominant planet is larger where the orbits leave space for it.
        spacious_radius = min(1.3 * builder.display_unit, _SPACIOUS_RADIUS_FRACTION * closest_approach)
        min_radius = max(builder.display_unit * 0.7, spacious_radius * is_dominant)
        min_radius *= max((self.mass / max_mass) ** 0.15, 0.4)
        if (primary := builder.bodies.get(self.orbits)) and primary.mass > self.mass:
            # Of two comparable stars, the lighter is nearly as large. A moon is clearly smaller.
            max_fraction = max((self.mass / primary.mass) ** 0.15, 0.6)
            min_radius = min(min_radius, max_fraction * primary.visual.half_height)
        max_radius = _MAX_RADIUS_FRACTION * closest_approach
        min_radius = min(min_radius, max(max_radius, min_radius / 4))
        body.visual.set_disc_radius(
            self.radius if self.radius and self.radius > 0.6 * min_radius else min_radius
        )

        default_sprite = "star" if self.mass > 1e29 else "planet"
        body.visual.sprite = body.visual.sprite or infer_sprite(self.preset) or default_sprite
        if self.close_up:
            body.visual.sprite, body.visual.is_backdrop = "horizon", True

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.name]
        initial_velocity = body.velocity
        super().add_elements(builder)
        if self.is_field_set("speed") or self.is_field_set(
            "velocity"
        ):  # keep the recoil from orbiting bodies
            has_satellites = any(part.orbits == self.name for part in builder.list_parts(BodyPart))
            body.velocity = initial_velocity if has_satellites else body.velocity
        earlier_planet_names = [
            name
            for name, part in list(builder.parts.items())[: list(builder.parts).index(self.name)]
            if part.is_gravity_source
        ]
        others = [
            other
            for other in builder.bodies.values()
            if other is not body and other.name not in earlier_planet_names
        ]
        if not others and not earlier_planet_names:
            raise InputError.at(
                self.name, f'there is nothing for it to attract. Add a body with orbits = "{self.name}".'
            )
        builder.elements.append(GravitationalForce(body, others, builder.environment.gravitational_constant))
        if body.is_pinned:
            builder.figure.pivots.append(body.position)
        for other in others:
            distance = abs(other.position - body.position)
            if (
                distance
                < (body.radius + other.radius * (other.surface_name == "")) * (1 - EQUALITY_TOLERANCE)
                or not distance
            ):
                raise InputError.at(
                    other.name, f"{other.name} starts inside {self.name}. Give it orbits and an altitude."
                )
            gravitational_parameter = builder.environment.gravitational_constant * (self.mass + other.mass)
            builder.time_scales.append(math.pi * math.sqrt(distance**3 / gravitational_parameter))
            if contact_radius := body.radius or other.radius:
                surface = SurfaceSegment(
                    self.name,
                    1j * contact_radius,
                    0.0,
                    0.0,
                    curvature=-1 / contact_radius,
                    restitution=self.restitution,
                    carrier=body,
                )
                builder.elements.append(
                    make_surface_contact(
                        other, surface, None, other.radius if body.radius else 0.0, ends_flight=True
                    )
                )

    def check_trajectory(self, builder: ModelBuilder, trajectory: Trajectory) -> None:
        if self.close_up and np.abs(self._compute_bearings(builder, trajectory)).max() > 0.7:
            raise InputError.at(
                self.qualify_key("close_up"),
                f"the bodies go too far round {self.name} for a close-up. Remove this.",
            )

    def _compute_bearings(self, builder: ModelBuilder, trajectory: Trajectory) -> Array:
        """Return the polar angles in rad of the other bodies about the planet, shape (time, body − 1)."""
        body = builder.bodies[self.name]
        return np.asarray(
            np.angle(np.delete(trajectory.positions @ (1, 1j, 0), body.index, axis=1) - body.position)
        )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Return the section of the planet's surface that is near the bodies, for `close_up`."""
        if not self.close_up:
            return []
        body = builder.bodies[self.name]
        bearings = self._compute_bearings(builder, trajectory)
        margin = min(7 * builder.display_unit / body.radius, 0.8)
        angles = np.linspace(bearings.max() + margin, bearings.min() - margin, 49)
        surface = body.position + body.radius * np.exp(1j * angles)
        back = surface.real.min() - 8 * builder.display_unit
        corners = [*surface, complex(back, surface[-1].imag), complex(back, surface[0].imag)]
        return [PolylineDecoration.from_points("solid", corners, name=self.name)]


class BurnPart(MechanismPart):
    """A burn is a brief firing of an engine, which changes a body's velocity instantly."""

    kind: ClassVar[str] = "burn"
    event_names: ClassVar[tuple[str, ...]] = ("burn",)
    on: Annotated[
        str,
        PartReferenceField(
            "The burn changes the velocity of this body.", "acts on", ("block", "ball", "wheel", "rocket")
        ),
    ]
    size: Annotated[
        float,
        NumberField(
            "The burn changes the body's velocity by this amount, Δv. A negative value brakes the body.",
            "m/s",
            -MAX_SPEED,
            MAX_SPEED,
        ),
    ]
    direction: Annotated[
        Any,
        make_direction_field(
            "The change of velocity points in this direction. If you leave it out, the change is along "
            "the body's velocity relative to the planet that it orbits."
        ),
    ] = None
    when: Annotated[
        Any,
        make_trigger_time_field(
            "The engine fires at this time, event or condition. If you leave this out, it fires at the start."
        ),
    ] = 0.0

    @property
    def target_names(self) -> tuple[str, ...]:
        return (self.on,)

    def add_elements(self, builder: ModelBuilder) -> None:
        body = builder.bodies[self.on]
        planet = builder.bodies.get(builder.get_part(self.on, BodyPart).orbits)
        if body.is_prescribed or body.is_pinned:
            raise InputError.at(self.qualify_key("on"), f"{self.on} is not free to change its velocity.")
        fixed_direction = (
            None
            if self.direction is None
            else builder.compute_initial_direction(self.qualify_key("direction"), self.direction, body)
        )

        def apply_burn(state: State) -> None:
            initial_velocity = complex(state.velocities[body.index])
            direction = fixed_direction or initial_velocity - (
                complex(state.velocities[planet.index]) if planet else 0
            )
            if not direction:
                raise InputError.at(
                    self.qualify_key("direction"), f"this is missing, and {self.on} is at rest then."
                )
            change = self.size * direction / abs(direction)
            mass = float(body.mass_function(np.array([state.time]))[0]) if body.mass_function else body.mass
            state.apply_velocity_change(body, self.name, "thrust", change)
            state.energy_transfers.append(
                (
                    ("supplies", self.name),
                    mass * (abs(initial_velocity + change) ** 2 - abs(initial_velocity) ** 2) / 2,
                )
            )
            state.events.append(("burn", (self.on, self.name)))

        builder.triggers.append(Trigger(self.qualify_key("when"), self.when, apply_burn))
