"""Explosions and clutches: parts that separate or couple bodies at a given time."""

import cmath
import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Annotated, Any, ClassVar

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.multibody.collision.surface_contacts import make_arc_length_contact
from mechanim_physics.multibody.constraints.joints import AngleConstraint, RevoluteJoint
from mechanim_physics.multibody.elements import Constraint
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.forces.explosion import ExplosionConstraint
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.schema.field_types import ListField, NumberField
from mechanim_physics.schema.physical_fields import make_velocity_field
from mechanim_physics.schema.problem_fields import make_trigger_time_field
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.field_types import (
    MAX_LOAD,
    make_direction_field,
    make_part_names_field,
)
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.visuals.fragment_offsets import make_released_spring
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import LabelAnchor
from mechanim_physics.visuals.decorations import Decoration

_SPRING_LOADED_SPRITES = ("", "block", "cart", "glider")
_EXPLOSIVE_NAME_PATTERN = re.compile("explo|blast|bang|boom|bomb|burst|charge|powder|fire|cracker|deton")


class ExplosionPart(MechanismPart):
    """An explosion separates bodies that have moved as one until then. The first body is thrown backward,
    and the second is thrown forward.
    """

    kind: ClassVar[str] = "explosion"
    event_names: ClassVar[tuple[str, ...]] = ("burst",)
    is_explosive: ClassVar[bool] = True
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The explosion throws these bodies apart. Name two bodies, or more if you give their velocities.",
            "throws",
            ("block", "ball", "wheel", "rocket"),
        ),
    ]
    energy: Annotated[
        float | None,
        NumberField(
            "The explosion adds this much kinetic energy to the bodies. Give either the energy or the "
            "velocities.",
            "J",
            0,
            MAX_LOAD,
        ),
    ] = None
    velocities: Annotated[
        tuple[tuple[float, float], ...],
        ListField(
            "These are the velocities of all the bodies but the last, just after the explosion and "
            "relative to the ground. Conservation of momentum gives the last body's velocity.",
            make_velocity_field(""),
        ),
    ] = ()
    when: Annotated[
        Any,
        make_trigger_time_field(
            "The explosion happens at this time, event or condition. If you leave this out, it happens at "
            "the start."
        ),
    ] = 0.0
    direction: Annotated[
        Any,
        make_direction_field(
            "The second body is thrown in this direction. If you leave it out, the explosion acts along "
            "the surface, or along the velocity if the bodies are in space."
        ),
    ] = None

    @property
    def launched_body_names(self) -> tuple[str, ...]:
        return self.ends

    @property
    def linked_names(self) -> tuple[str, ...]:
        return self.ends

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        self.require_exactly_one("energy", "velocities")
        self.check_mutually_exclusive("velocities", "direction")
        if len(set(self.ends)) < max(len(self.ends), 2):
            raise InputError.at(
                "ends", f"this needs two or more bodies, each named once, not {list(self.ends)}."
            )
        if self.is_field_set("energy") and len(self.ends) > 2:
            raise InputError.at(
                "energy",
                f"{self.energy:g} J does not determine how {len(self.ends)} pieces move. Give velocities.",
            )
        if self.is_field_set("velocities") and len(self.velocities) != len(self.ends) - 1:
            raise InputError.at(
                "velocities",
                f"give one for each end but the last: {len(self.ends) - 1} in all, each as [x, y].",
            )

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        bodies = sorted(
            (builder.bodies[name] for name in self.ends), key=lambda body: body.display_center.real
        )
        return [make_released_spring(self.name, *bodies)] if self._is_drawn_as_spring(builder, bodies) else []

    def _is_drawn_as_spring(self, builder: ModelBuilder, bodies: Sequence[BodySpec]) -> bool:
        """Return whether two `bodies` separate along one level surface, and the file suggests a spring."""
        is_level = all(
            body.surface_name == bodies[0].surface_name != "" and body.tangent == 1 for body in bodies
        )
        if len(bodies) != 2 or not is_level or self.direction is not None or builder.environment.is_top_view:
            return False
        name = self.name.lower()
        is_apparatus = all(body.visual.sprite in _SPRING_LOADED_SPRITES for body in bodies)
        return bool(
            re.search("spring|coil|plunger", name)
            or (self.is_field_set("energy") and is_apparatus and not _EXPLOSIVE_NAME_PATTERN.search(name))
        )

    def register_relations(self, builder: ModelBuilder) -> None:
        builder.relations.exclude_collisions(*self.ends)
        reference_body = self._find_reference_body(builder)
        builder.relations.dependent_bodies |= {name for name in self.ends if name != reference_body.name}
        for pair in combinations(self.ends, 2):
            builder.relations.spacings[frozenset(pair)] = lambda: 0.0
            builder.relations.fragment_pairs.add(frozenset(pair))

    def _find_reference_body(self, builder: ModelBuilder) -> BodySpec:
        """Return the end whose position is determined independently of the explosion."""
        bodies = [builder.bodies[name] for name in self.ends]
        return max(
            bodies,
            key=lambda body: (
                bool(body.surface_name),
                body.layout.is_placed,
                body.layout.height is not None,
                bool(builder.parts[body.name].reference_part_name),
                bool(body.velocity),
            ),
        )

    def place_bodies(self, builder: ModelBuilder) -> bool:
        reference_body = self._find_reference_body(builder)
        if not reference_body.layout.is_placed:
            return False
        fragments = [builder.bodies[name] for name in self.ends if name != reference_body.name]
        for index, body in enumerate(fragments):
            if not body.layout.is_placed and not body.surface_name:
                direction = self._compute_fragment_direction(builder, reference_body, body)
                if self.velocities:
                    direction = (
                        cmath.exp(1j * math.tau * index / max(len(self.ends), 2) / (1 + (len(self.ends) > 2)))
                        * direction
                    )
                display_offset = (
                    direction
                    * (reference_body.visual.half_width + body.visual.half_width)
                    * (1 if len(self.ends) == 2 else 0.9)
                )
                # A fragment that is on no surface starts at its drawn height.
                rise = (
                    1j * (reference_body.display_offset + display_offset).imag
                    if reference_body.surface_name
                    else 0j
                )
                body.set_position(reference_body.position + rise)
                offset = reference_body.display_offset + display_offset - rise
                body.visual.tangent_offset, body.visual.normal_offset = (
                    offset.real,
                    body.visual.normal_offset if reference_body.surface_name else offset.imag,
                )
        return all(body.layout.is_placed for body in fragments)

    def _compute_fragment_direction(
        self, builder: ModelBuilder, reference_body: BodySpec, body: BodySpec
    ) -> complex:
        direction = builder.compute_initial_direction(
            self.qualify_key("direction"), self.direction, reference_body
        )
        if self._is_along_velocity(builder, reference_body):
            direction = cmath.rect(1, cmath.phase(reference_body.velocity))
        return direction if self.ends.index(body.name) > self.ends.index(reference_body.name) else -direction

    def _is_along_velocity(self, builder: ModelBuilder, reference_body: BodySpec) -> bool:
        """Return whether forward means along the velocity, as there is no surface and no horizontal."""
        return self.direction is None and not (
            reference_body.surface_name or builder.environment.in_plane_gravity
        )

    def _make_direction_function(
        self, builder: ModelBuilder, reference_body: BodySpec
    ) -> Callable[[StateBatch], BatchValues]:
        """Return a function from the state to the unit vector along the impulse on the second end."""
        if not self._is_along_velocity(builder, reference_body):
            return builder.make_direction_function(
                self.qualify_key("direction"), self.direction, reference_body
            )
        planet = builder.bodies.get(builder.parts[reference_body.name].reference_part_name)
        bodies = [builder.bodies[name] for name in self.ends]

        def compute_direction(batch: StateBatch) -> BatchValues:
            origin_velocity = batch.get_velocity(planet) if planet else 0j
            momenta = [body.mass * (batch.get_velocity(body) - origin_velocity) for body in bodies]
            momentum = sum(momenta)
            is_moving = np.abs(momentum) > EQUALITY_TOLERANCE * sum(map(np.abs, momenta))
            return np.asarray(np.exp(1j * np.angle(momentum) * is_moving))

        return compute_direction

    def add_elements(self, builder: ModelBuilder) -> None:
        bodies = [builder.bodies[name] for name in self.ends]
        reference_body = self._find_reference_body(builder)
        constraints: list[Constraint] = []
        for body in bodies:
            if (
                body is not reference_body
                and body.surface_name == reference_body.surface_name != ""
                and body.contact_tracker
            ):
                back, front = sorted((reference_body, body), key=lambda member: member.layout.order_index)
                assert back.contact_tracker and front.contact_tracker
                contact = make_arc_length_contact(
                    back.contact_tracker,
                    front.contact_tracker,
                    0.0,
                    ContactMaterial(),
                    is_initially_attached=True,
                )
                constraints.append(contact)
            elif body is not reference_body:
                constraints.append(
                    RevoluteJoint(body, reference_body, offset=body.position - reference_body.position)
                )
        get_direction = self._make_direction_function(builder, reference_body)
        is_backward = (
            self.direction is None
            and bodies[0].surface_name == bodies[1].surface_name != ""
            and bodies[0].layout.order_index > bodies[1].layout.order_index
        )
        velocities = [complex(*velocity) for velocity in self.velocities]
        explosion = ExplosionConstraint(
            self.name,
            bodies,
            constraints,
            (lambda state: -get_direction(state)) if is_backward else get_direction,
            self.energy,
            velocities,
            builder.get_model,
        )
        builder.elements.append(explosion)
        if self._is_drawn_as_spring(builder, bodies):
            builder.figure.annotation_anchors.append(
                LabelAnchor(
                    self.qualify_key("energy"),
                    bodies[0].display_center,
                    1j,
                    self.name,
                    symbol="U_s",
                    is_on_request=True,
                )
            )
        builder.triggers.append(Trigger(self.qualify_key("when"), self.when, explosion.apply_explosion))


class ClutchPart(MechanismPart):
    """A clutch locks two rotating bodies together on one axle, so that they share their angular momentum."""

    kind: ClassVar[str] = "clutch"
    ends: Annotated[
        tuple[str, ...],
        make_part_names_field(
            "The clutch locks these two bodies together.", "joins", ("wheel", "ball", "rod", "pulley")
        ),
    ]
    when: Annotated[
        Any,
        make_trigger_time_field(
            "The clutch locks at this time, event or condition. If you leave this out, it locks at the start."
        ),
    ] = 0.0

    @property
    def linked_names(self) -> tuple[str, ...]:
        return self.ends

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if len(set(self.ends)) != 2 or len(self.ends) != 2:
            raise InputError.at("ends", f"this needs two wheels, not {list(self.ends)}.")
        for end in self.ends:
            if not parts[end].has_axle:
                raise InputError.at("ends", f'{end} is not on an axle. Give it hinge = "center".')

    def register_relations(self, builder: ModelBuilder) -> None:
        builder.relations.dependent_bodies.add(self.ends[1])

    def place_bodies(self, builder: ModelBuilder) -> bool:
        first, second = (builder.bodies[name] for name in self.ends)
        if first.layout.is_placed and not second.layout.is_placed:
            second.set_position(first.position)
        return second.layout.is_placed

    def add_elements(self, builder: ModelBuilder) -> None:
        constraint = AngleConstraint(
            builder.bodies[self.ends[1]], builder.bodies[self.ends[0]], self.name, is_initially_enabled=False
        )

        def engage_clutch(state: State) -> None:
            constraint.get_state(state).is_enabled = True
            state.events.append(("impact", (*self.ends, self.name)))

        builder.elements.append(constraint)
        builder.triggers.append(Trigger(self.qualify_key("when"), self.when, engage_clutch))
