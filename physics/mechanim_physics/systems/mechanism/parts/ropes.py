"""The compilation of a rope into attachments, a route and spans."""

import math
from functools import partial
from itertools import pairwise
from typing import ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import (
    Attachment,
    RopeElement,
    RopeEndForce,
    RopeSpan,
    compute_common_tangent,
)
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.forces.cords import ElasticCord, HeldRope
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.carried_pulley import CarriedPulleyRoute
from mechanim_physics.systems.mechanism.compiler.placement.connector_placement import StraightConnector
from mechanim_physics.systems.mechanism.compiler.placement.knot_placement import find_surface_network
from mechanim_physics.systems.mechanism.compiler.placement.rope_routing import RopeRoute
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.parts.connectors import (
    compute_clearance_length,
    make_attachment,
    register_knot_links,
)
from mechanim_physics.systems.mechanism.parts.rigging.holes import HolePart, HoleRoute
from mechanim_physics.systems.mechanism.parts.rigging.pegs import PegPart
from mechanim_physics.systems.mechanism.parts.rigging.rope_fields import RopeFields
from mechanim_physics.systems.mechanism.parts.rigging.rope_figures import (
    add_rope_annotations,
    add_rope_decorations,
)
from mechanim_physics.trajectory.trajectory import Signal
from mechanim_physics.unit_vectors import make_unit_vector

# A run ends when a span that is hauled in has this fraction of its initial length.
_MIN_LENGTH_FRACTION = 1e-3

_MIN_CEILING_SINE = 0.01  # of the elevation of a rope that reaches the ceiling
_HEADROOM = 3.0  # display units between a load and the ceiling, with space for its labels
_MAX_CEILING_ROPE_LENGTH = 9.0  # display units


class RopePart(RopeFields):
    """A rope is massless, does not slip on a pulley, and goes slack instead of pushing. It does not
    stretch unless you give it a stiffness.
    """

    kind: ClassVar[str] = "rope"

    def _is_tied_to_center(self, builder: ModelBuilder, wheel: BodySpec) -> bool:
        """Return whether the rope ends on the center of `wheel`, on which it would otherwise be wound."""
        if self.is_field_set("axle") or self.is_field_set("wound"):
            return False
        key = self.qualify_key("axle")
        if self.rigid or (self.swing is not None and not builder.parts[wheel.name].has_axle):
            builder.dimensions.log.descriptions[key] = f"{self.name} is tied to the center of {wheel.name}."
            return True
        assumption = f"{self.name} is wound on {wheel.name}."
        if self.over or not (wheel.surface_name and all(end in builder.bodies for end in self.ends)):
            builder.dimensions.log.descriptions[key] = assumption
            return False
        spellings = (
            f'Give {self.name} axle = 0 if it is tied to the center, or wound = "over" if it is wound.'
        )
        return builder.dimensions.is_alternative_selected(Ambiguity(key, assumption, spellings))

    def _opposes_first_load(self, builder: ModelBuilder, drum: BodySpec) -> bool:
        """Return whether the rope's load hangs from `drum` on the side opposite an earlier rope's load."""
        ropes = [
            rope
            for rope in builder.list_parts(RopePart)
            if drum.name in rope.ends
            and not rope.over
            and all(end in builder.bodies and not builder.bodies[end].surface_name for end in rope.ends)
        ]
        if len(ropes) != 2 or ropes[1] is not self:
            return False
        if ropes[0].is_field_set("wound"):
            return ropes[0].wound == "over" and self.axle == ropes[0].axle
        return self.axle == ropes[0].axle or builder.dimensions.is_alternative_selected(
            Ambiguity(
                self.qualify_key("wound"),
                f"{self.name} and {ropes[0].name} hang from the same side of {drum.name}.",
                f'Give {self.name} wound = "over" for the side of {ropes[0].name}, or "under" for the other.',
            )
        )

    def _check_overhead_direction(self, builder: ModelBuilder, connector: StraightConnector) -> None:
        """Raise InputError if `direction` puts the ceiling below a body at rest, so the rope cannot pull."""
        if AnchorType.OVERHEAD not in connector.anchor_types or not isinstance(self.direction, float):
            return
        sign = 1 if connector.anchor_types[0] is AnchorType.OVERHEAD else -1
        if sign * connector.direction.imag > COINCIDENCE_TOLERANCE and not (
            self.rigid or builder.parts[connector.first_body.name].has_initial_velocity
        ):
            raise InputError.at(
                self.qualify_key("direction"),
                f"{self.direction:g}° from {self.ends[0]} to {self.ends[1]} puts the ceiling below "
                f"{connector.first_body.name}. Swap the ends, or give a pendulum its swing.",
            )

    def _make_attachment(self, builder: ModelBuilder, end: str) -> Attachment:
        attachment = make_attachment(builder, self.name, end, self.at)
        body = builder.bodies.get(end)
        is_wound = (
            body
            and body.inertia is not None
            and (
                builder.parts[end].is_drum
                or builder.parts[end].has_axle
                or self.axle
                or self.is_field_set("wound")
            )
        )
        if not body or not is_wound or body.length or self.axle == 0:
            return attachment
        if self._is_tied_to_center(builder, body):
            return attachment
        is_wound_under = self.wound == "under"
        if body.is_pinned and not self.is_field_set("wound"):  # a driven winch must haul its rope in
            is_wound_under = bool(builder.dimensions.arrangement.select_option(self.qualify_key("wound")))
            is_wound_under ^= self._opposes_first_load(builder, body)
        torque_radius = (self.axle or body.characteristic_length) * (-1 if is_wound_under else 1)
        return attachment._replace(
            wrap_radius=torque_radius * body.visual.half_height / body.characteristic_length,
            torque_radius=torque_radius,
        )

    def register_relations(self, builder: ModelBuilder) -> None:
        first, second = (self._make_attachment(builder, end) for end in self.linked_names)
        for name in self.over:
            base = builder.parts.get(builder.get_pulley(name).surface_name)
            if base and (base.is_body or base.is_curved) and len(self.over) == 1:
                route = CarriedPulleyRoute(builder, self.name, (first, second))
                builder.relations.connectors[self.name] = route
                return
            if base and base.is_surface and (base.is_body or base.is_curved):
                raise InputError.at(
                    self.qualify_key("over"), f"{name} is on {base.name}, so it must be the only pulley."
                )
        if self.over and isinstance(builder.parts[self.over[0]], HolePart):
            builder.relations.connectors[self.name] = HoleRoute(builder, self.name, (first, second))
            return
        if self.over:
            builder.relations.connectors[self.name] = RopeRoute(builder, self.name, (first, second))
            loads = [builder.get_pulley(name).load_name for name in self.over]
            builder.relations.exclude_collisions(
                *(name for name in (*self.linked_names, *self.over, *loads) if name in builder.bodies)
            )
            self._forbid_end_collision(builder)
            for name in (*self.linked_names, *loads):
                if (body := builder.bodies.get(name)) and not body.surface_name:
                    body.layout.is_suspended = True
            return
        connector = builder.relations.connectors[self.name] = StraightConnector(
            builder, self.name, [first, second], self.direction, self.swing, self.rigid
        )
        self._check_overhead_direction(builder, connector)
        if connector.ceiling_anchor and self._initial_length:
            connector.ceiling_anchor.register_body_height(self._initial_length)
        connector.register_relations(partial(self._choose_length, builder, connector))
        if (bob := connector.suspended_body) and AnchorType.HAND not in connector.anchor_types:
            downward_direction = connector.direction * (1 - 2 * connector.upper_end_index)
            bob.layout.is_suspended = True
            bob.layout.default_direction = (
                None if first.torque_radius or second.torque_radius else 1j * downward_direction
            )
            if (
                self._is_pendulum(builder, connector)
                and not connector.bodies[connector.upper_end_index]
                and not bob.length
            ):
                length = self._choose_length(builder, connector)
                bob.layout.default_position = builder.relations.pendulum_offsets[bob.name] = length * (
                    downward_direction + 1j
                )

    def _forbid_end_collision(self, builder: ModelBuilder) -> None:
        """Make a contact between the ends an error, if the file gives their positions around the pulleys."""
        ends = [builder.bodies.get(name) for name in self.linked_names]
        has_radii = all(builder.parts[name].is_field_set("radius") for name in self.over)
        if all(
            body and (body.layout.is_placed or (has_radii and body.layout.height is not None))
            for body in ends
        ):
            first_name, second_name = self.linked_names
            builder.relations.collision_errors[frozenset(self.linked_names)] = (
                f"{first_name} meets {second_name}, the other end of {self.name}. "
                f"Give {self.over[0]} a larger radius, or give each body a different lane."
            )

    def _is_pendulum(self, builder: ModelBuilder, connector: StraightConnector) -> bool:
        bob = connector.suspended_body
        is_struck = any(part.aim_target_name in self.ends for part in builder.parts.values())
        return bool(
            bob
            and (
                self.swing is not None
                or self.length
                or is_struck
                or (isinstance(bob_part := builder.parts[bob.name], BodyPart) and bob_part.speed)
            )
        )

    def _choose_length(self, builder: ModelBuilder, connector: StraightConnector) -> float:
        dimensions = builder.dimensions
        key = self.qualify_key("length")
        if self._initial_length:
            return self._initial_length
        if connector.ceiling_anchor and (distance := connector.ceiling_anchor.compute_distance()):
            return distance
        if AnchorType.HAND in connector.anchor_types:
            return connector.first_body.visual.half_width + 3 * builder.display_unit
        if self._is_pendulum(builder, connector):
            return dimensions.choose_dimension(key, dimensions.length_scale)
        direction = connector.direction
        rod = next((body for body in connector.bodies if body and body.length), None)
        if (
            rod
            and AnchorType.SIDE in connector.anchor_types
            and builder.parts[rod.name].is_hinged
            and abs(direction.real) > 0.2
        ):
            hinge_offset = (
                rod.position
                + connector.attachments[connector.bodies.index(rod)].arm * make_unit_vector(rod.angle)
                - (rod.position - rod.layout.default_position)
            )
            if (
                hinge_offset.real * direction.real * (1 if connector.bodies[1] else -1) > 0
            ):  # ends on the wall that holds the hinge
                return dimensions.choose_dimension(key, abs(hinge_offset.real / direction.real))
        if connector.fixed_direction is None or any(
            attachment.torque_radius for attachment in connector.attachments
        ):
            return compute_clearance_length(builder, key, connector, 2.0)
        display_extent = (
            sum(body.visual.half_height for body in connector.bodies if body) / builder.display_unit
        )
        if AnchorType.OVERHEAD in connector.anchor_types and abs(direction.imag) > _MIN_CEILING_SINE:
            rise = _compute_ceiling_rise(builder, connector, display_extent + 3.0)
            return dimensions.choose_in_display_units(key, rise / abs(direction.imag))
        return dimensions.choose_in_display_units(
            key, display_extent + (2.0 if all(connector.bodies) else 3.5) / max(abs(direction.imag), 0.4)
        )

    def place_bodies(self, builder: ModelBuilder) -> bool:
        connector = builder.relations.connectors[self.name]
        if isinstance(connector, StraightConnector):
            return connector.place_bodies(partial(self._choose_length, builder, connector))
        if isinstance(connector, HoleRoute | CarriedPulleyRoute):
            if self.direction is not None:
                raise InputError.at(self.qualify_key("direction"), f"{self.over[0]} sets this. Remove it.")
            return connector.place_bodies()
        assert isinstance(connector, RopeRoute)
        first_body = next((builder.bodies[end] for end in self.linked_names if end in builder.bodies), None)
        return connector.place_bodies(
            None
            if self.direction is None or not first_body
            else builder.compute_initial_direction(self.qualify_key("direction"), self.direction, first_body)
        )

    def add_elements(self, builder: ModelBuilder) -> None:
        connector = builder.relations.connectors[self.name]
        attachments = connector.attachments
        anchor_types = (
            connector if isinstance(connector, StraightConnector) else builder.connections[self.name]
        ).anchor_types
        rope = self._create_element(builder)
        peg = next((part for part in builder.list_parts(PegPart) if part.rope == self.name), None)
        tension = Signal(self.name, "tension", "N")
        span_tensions = self._list_span_tensions()
        for index, (start, end) in enumerate(pairwise(attachments)):
            signals = [tension] * (index == 0) + span_tensions[index : index + 1]
            channels = [("signals", signal) for signal in signals]
            if anchor_types[0] is AnchorType.HAND and index == 0:
                builder.elements.append(
                    RopeEndForce(
                        rope,
                        end,
                        _compute_span_direction(start, end),
                        -1,
                        builder.compile_expression(self.pull),
                        channels,
                    )
                )
            elif anchor_types[1] is AnchorType.HAND and index == len(attachments) - 2:
                builder.elements.append(
                    RopeEndForce(
                        rope,
                        start,
                        _compute_span_direction(start, end),
                        1,
                        builder.compile_expression(self.pull),
                        channels,
                    )
                )
            else:
                span = RopeSpan(
                    rope,
                    start,
                    end,
                    0.0 if index else self._compute_initial_slack(builder, start, end),
                    _compute_min_span_length(builder, start, end),
                    is_rigid=self.rigid,
                    force_index=index,
                    channels=channels,
                )
                if (isinstance(connector, HoleRoute) and index == connector.table_index) or (
                    self.held_by and not self.over
                ):
                    span.can_revolve = True
                    span.min_length = _MIN_LENGTH_FRACTION * abs(
                        end.initial_position - start.initial_position
                    )
                rope.spans.append(peg.attach_to_span(builder, span) if peg else span)
        builder.elements.append(rope)
        for index, span in enumerate(rope.spans):
            if not (isinstance(rope, HeldRope) and span is rope.extensible_span):
                register_knot_links(builder, span, 0.0 if index else self.stiffness or 0.0)
        if self.cut is not None:
            builder.triggers.append(Trigger(self.qualify_key("cut"), self.cut, rope.cut_rope))
        if isinstance(connector, HoleRoute):
            connector.add_elements()
            return
        if isinstance(connector, StraightConnector):
            rope.is_first_end_upper = connector.upper_end_index == 0
            rope.initial_swing_angle = (
                connector.initial_swing_angle if self.swing is None else math.radians(self.swing)
            )
            if connector.ceiling_anchor and self._initial_length:
                connector.ceiling_anchor.check_length(self.qualify_key("length"), self._initial_length)
            add_rope_annotations(self, builder, connector)
        elif isinstance(connector, CarriedPulleyRoute):
            connector.add_elements()
            rope.is_first_end_upper = _compute_span_direction(*attachments[:2]).imag < 0
        else:
            assert isinstance(connector, RopeRoute)
            rope.is_first_end_upper = connector.span_directions[0].imag < 0
        add_rope_decorations(self, builder, attachments, anchor_types, peg)

    def _create_element(self, builder: ModelBuilder) -> RopeElement:
        body_names = list(dict.fromkeys(end for end in self.linked_names if end in builder.bodies))
        if self.held_by:
            return HeldRope(
                self.name, body_names, builder.compile_expression(self.pull), -self.ends.index("hand")
            )
        if self.stiffness:
            builder.figure.has_potential_curve &= not self.swing
            return ElasticCord(self.name, body_names, self.stiffness)
        return RopeElement(self.name, body_names)

    def _compute_initial_slack(self, builder: ModelBuilder, start: Attachment, end: Attachment) -> float:
        """Return the initial slack in m: `length` minus the distance between the ends, or −`stretch`."""
        first, second = start.body, end.body
        stated_slack = self.slack - self.stretch
        if not (self.length and isinstance(first, BodySpec) and isinstance(second, BodySpec)):
            return stated_slack
        if find_surface_network(builder, first.name, second.name):
            return stated_slack
        is_same_surface = first.surface_name == second.surface_name != "" and not isinstance(self.at, tuple)
        distance = (
            abs(second.position - first.position) - first.half_length - second.half_length
            if is_same_surface
            else abs(end.initial_position - start.initial_position)
        )
        slack = self.length - distance
        is_wound = start.torque_radius or end.torque_radius
        if abs(slack - stated_slack) < COINCIDENCE_TOLERANCE * self.length or is_wound:
            return stated_slack
        is_stated = self.is_field_set("slack") or self.is_field_set("stretch")
        if (slack < 0 and not self.stiffness) or self.rigid or is_stated:
            raise InputError.at(
                self.qualify_key("length"),
                f"{first.name} and {second.name} start {distance:.3g} m apart, "
                f"and {self.length:g} m does not fit that.",
            )
        return 0.0 if self.held_by else slack


def _compute_span_direction(start: Attachment, end: Attachment) -> complex:
    return complex(
        compute_common_tangent(
            end.initial_position - start.initial_position, end.wrap_radius - start.wrap_radius
        )[1]
    )


def _compute_min_span_length(builder: ModelBuilder, start: Attachment, end: Attachment) -> float:
    """Return the span length in m at which a body hits a pulley, or 0 if none can."""
    bodies = [attachment.body for attachment in (start, end) if isinstance(attachment.body, BodySpec)]
    can_reach_pulley = (start.torque_radius or end.torque_radius) and not all(
        body.is_pinned for body in bodies
    )
    length = float(
        compute_common_tangent(
            end.initial_position - start.initial_position, end.wrap_radius - start.wrap_radius
        )[0]
    )
    is_standing = any(body.surface_name for body in bodies)
    return (
        min(1e-3 * builder.display_unit if is_standing else 0.8 * builder.display_unit, length / 2)
        if can_reach_pulley
        else 0.0
    )


def _compute_ceiling_rise(builder: ModelBuilder, connector: StraightConnector, max_rise: float) -> float:
    """Return the ceiling's height in display units above the body of `connector`, for all of its ropes."""
    sines = [
        abs(other.fixed_direction.imag)
        for other in builder.relations.connectors.values()
        if isinstance(other, StraightConnector)
        and other.first_body is connector.first_body
        and AnchorType.OVERHEAD in other.anchor_types
        and other.fixed_direction
    ]
    rise = min([max_rise, *(_MAX_CEILING_ROPE_LENGTH * sine for sine in sines if sine > _MIN_CEILING_SINE)])
    load_height = _compute_load_height(builder, connector.first_body.name)
    support_height = connector.first_body.visual.half_height
    return (
        max(rise, (support_height + load_height) / builder.display_unit + _HEADROOM) if load_height else rise
    )


def _compute_load_height(builder: ModelBuilder, body_name: str) -> float:
    """Return the drawn height in m of the tallest stack on `body_name`, or 0."""
    return max(
        (
            2 * load.visual.half_height + _compute_load_height(builder, load.name)
            for load in builder.bodies.values()
            if body_name in (load.parent_name, load.surface_name)
        ),
        default=0.0,
    )
