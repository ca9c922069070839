"""Placement of a rope or a spring that runs straight between its two ends."""

import cmath
import math
from collections.abc import Callable
from functools import partial

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.multibody.vectors import cross
from mechanim_physics.schema.velocity_fields import make_unit_vector_degrees
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity, describe_side
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.layout_relations import ConnectorGeometry, Suspension
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.ceiling_anchor import find_ceiling_anchor
from mechanim_physics.systems.mechanism.compiler.placement.knot_placement import (
    count_connectors_to_ground,
    find_surface_network,
)
from mechanim_physics.systems.mechanism.compiler.placement.rope_routing import orient_winding
from mechanim_physics.unit_vectors import make_unit_vector


class StraightConnector(ConnectorGeometry):
    """The geometry of a rope or spring with no pulley. `direction` is from the first end to the second."""

    def __init__(
        self,
        builder: ModelBuilder,
        name: str,
        attachments: list[Attachment],
        direction: float | str | None,
        swing: float | None,
        can_push: bool,
    ) -> None:
        """`swing` is in degrees from straight down. If `can_push`, a body can be supported from below."""
        self._builder = builder
        connection = builder.connections[name]
        self.anchor_types = connection.anchor_types
        self.bodies = [builder.bodies.get(end) for end in connection.end_names]
        # An end on the body that carries the other end is a post, which is laid out as a wall is.
        self.carrier = None if swing is not None else _find_carrier(builder, self.bodies)
        if self.carrier:
            self.anchor_types = tuple(
                AnchorType.SIDE if body is self.carrier else None for body in self.bodies
            )
            self.bodies[self.bodies.index(self.carrier)] = None
        self.attachments = attachments
        self.first_body = next(body for body in self.bodies if body)
        self.surface_body = next((body for body in self.bodies if body and body.surface_name), None)
        self._name = name
        network = find_surface_network(builder, *connection.end_names)
        self.surface_network = network if network and network.contains_connector(name) else None
        self._explicit_direction = direction
        self._has_explicit_direction = swing is not None or direction is not None
        self.upper_end_index = self._find_upper_end(1e3 if swing is not None else -1e3 if can_push else -0.5)
        self.fixed_direction: complex | None = None  # None if the connector is parallel to a surface
        if swing is not None:
            self.fixed_direction = make_unit_vector_degrees(swing - 90) * (1 - 2 * self.upper_end_index)
        elif isinstance(direction, float):
            self.fixed_direction = make_unit_vector_degrees(direction)
        elif direction is None and not self._is_horizontal():
            self.fixed_direction = -1j * (1 - 2 * self.upper_end_index)
        self.mast_height = 0.0
        self.is_reversed = connection.is_reversed != (
            self._is_side_omitted() and bool(builder.dimensions.arrangement.select_option(f"{name}.side"))
        )
        self.ceiling_anchor = find_ceiling_anchor(builder, name, attachments, self.fixed_direction)

    def _is_side_omitted(self) -> bool:
        """Return whether the connector is horizontal or along a surface, with no key for its side."""
        builder = self._builder
        if self.fixed_direction or self._has_explicit_direction or AnchorType.HAND in self.anchor_types:
            return False
        return not all(body and body.surface_name for body in self.bodies) and not any(
            end in builder.parts and builder.parts[end].anchor_side and end != self.first_body.surface_name
            for end in builder.connections[self._name].end_names
        )

    def _is_horizontal(self) -> bool:
        builder = self._builder
        if self.surface_network:
            return True
        if AnchorType.OVERHEAD in self.anchor_types or AnchorType.GROUND in self.anchor_types:
            return False
        is_supported = [
            not body or bool(body.surface_name or (body.pulley and body.pulley.surface_name))
            for body in self.bodies
        ]
        if all(body and not body.length and _is_hung_from_anchor(builder, body) for body in self.bodies):
            return True
        if self.surface_body and any(body and _is_fixed_drum(builder, body) for body in self.bodies):
            return self._is_dragged_by_drum(self.surface_body)
        has_no_weight = not builder.environment.gravity or builder.environment.is_top_view
        return AnchorType.SIDE in self.anchor_types or all(is_supported) or has_no_weight

    def _is_dragged_by_drum(self, body: BodySpec) -> bool:
        """Return whether a wheel on an axle pulls `body` along its surface, instead of lifting it."""
        builder = self._builder
        surface = builder.parts.get(body.surface_name)
        if not surface or surface.anchor_type is not AnchorType.GROUND or builder.environment.is_top_view:
            return True
        if body.friction_coefficients or surface.is_field_set("friction"):
            return True
        return builder.dimensions.is_alternative_selected(
            Ambiguity(
                f"{self._name}.direction",
                f"{self._name} is vertical.",
                f'Give {self._name} direction = "up" or "down" if it lifts {body.name}, '
                f'or "left" or "right" if it drags {body.name}.',
            )
        )

    def _find_upper_end(self, surface_rank: float) -> int:
        """Return the index of the upper end. `surface_rank` is the height rank of a body on a surface."""

        def compute_rank(index: int) -> float:
            body = self.bodies[index]
            if body is None:
                return -math.inf if self.anchor_types[index] is AnchorType.GROUND else math.inf
            if body.surface_name:
                return surface_rank
            connection = self._builder.connections[self._name]
            ground_count = count_connectors_to_ground(self._builder, connection.end_names, body.name)
            return ground_count or -_count_connectors_to_support(self._builder, body.name)

        ranks = compute_rank(0), compute_rank(1)
        if ranks[0] == ranks[1] and not (self._has_explicit_direction or self._is_horizontal()):
            return self._builder.dimensions.arrangement.select_option(f"{self._name}.upper_end")
        return int(ranks[1] > ranks[0])

    @property
    def direction(self) -> complex:
        if self.fixed_direction is not None:
            return self.fixed_direction
        first, second = self.bodies
        body = self.surface_body or self.first_body
        if self._explicit_direction is not None:
            return self._builder.compute_initial_direction(f"{body.name}", self._explicit_direction, body)
        if self.surface_network:
            return self.surface_network.compute_direction(self._name)
        is_backward = (
            first
            and second
            and first.surface_name == second.surface_name != ""
            and first.layout.order_index > second.layout.order_index
        )
        return -body.tangent if is_backward or self.is_reversed else body.tangent

    @property
    def suspended_body(self) -> BodySpec | None:
        """The body at the lower end, or None if that end is an anchor, pinned or on a surface."""
        body = self.bodies[1 - self.upper_end_index]
        return body if body and not body.surface_name and not body.is_pinned else None

    def register_relations(self, get_length: Callable[[], float]) -> None:
        """Register the spacing of the two ends. `get_length` returns the distance between them in m."""
        builder = self._builder
        self.get_length = get_length
        first, second = self.bodies
        if first and second:
            if self._are_ends_exempt(first, second):
                builder.relations.exclude_collisions(first.name, second.name)
            if first.surface_name and first.surface_name == second.surface_name:
                builder.relations.spacings.setdefault(frozenset((first.name, second.name)), get_length)
            elif (direction := self.fixed_direction) is not None and direction.imag:
                upper, lower = (second, first) if direction.imag > 0 else (first, second)
                if not lower.surface_name and not upper.surface_name:
                    builder.relations.suspensions.append(
                        Suspension(upper.name, lower.name, lambda: get_length() * abs(direction.imag))
                    )
                    builder.relations.dependent_bodies.add(
                        upper.name if lower.layout.height is not None else lower.name
                    )
        elif (
            self.fixed_direction is None
            and self.first_body.surface_name
            and AnchorType.HAND not in self.anchor_types
        ):
            self.first_body.layout.clearances[-1 if bool(second) != self.is_reversed else 1] = get_length

    def _are_ends_exempt(self, *bodies: BodySpec) -> bool:
        """Return whether the ends are kept apart by an omitted length, or by a winding beside the rim."""
        is_spacing_given = self._builder.connections[self._name].is_length_given or all(
            body.layout.is_placed or body.surface_name or body.layout.height is not None for body in bodies
        )
        return not is_spacing_given or any(
            attachment.torque_radius and abs(attachment.torque_radius) != body.radius
            for attachment, body in zip(self.attachments, bodies, strict=True)
        )

    def place_bodies(self, get_length: Callable[[], float]) -> bool:
        """Place the unplaced end from the placed one. Return False if that is not yet possible."""
        bodies = [body for body in self.bodies if body]
        if not any(body.layout.is_placed for body in bodies) or any(
            body.surface_name and not body.layout.is_placed for body in bodies
        ):
            return False
        if self.surface_network:
            get_length = partial(self.surface_network.compute_connector_length, self._name, get_length)
        direction = self.direction
        self._describe_arrangement(direction)
        self.attachments = [
            orient_winding(attachment._replace(offset=body.display_offset), direction) if body else attachment
            for attachment, body in zip(self.attachments, self.bodies, strict=True)
        ]
        if len(bodies) == 2 and any(
            body.is_solid and body.surface_name == other.name for body, other in (bodies, bodies[::-1])
        ):
            # A load is drawn above its rod, but the connector between the two is along the axis.
            self.attachments = [attachment._replace(offset=0j) for attachment in self.attachments]
        elif self._has_stated_free_length(bodies):
            # Equal offsets keep the drawn sizes out of the distance between the two positions.
            offset = min((attachment.offset for attachment in self.attachments), key=abs)
            self.attachments = [attachment._replace(offset=offset) for attachment in self.attachments]
        source_index = 0 if self.bodies[0] and self.bodies[0].layout.is_placed else 1
        target_index = 1 - source_index
        source, body = self.bodies[source_index], self.bodies[target_index]
        assert source is not None
        outward_direction = direction * (1 - 2 * source_index)
        if (
            source.surface_name and body and not body.layout.is_placed and outward_direction.imag < -0.1
        ):  # the other body hangs from a mast on `source`
            self.mast_height = get_length() * 1.1 + source.visual.half_height + 2 * body.visual.half_height
            self.attachments[source_index] = self.attachments[source_index]._replace(
                offset=source.display_offset + 1j * self.mast_height
            )
        attachment = self.attachments[target_index]
        if self._is_anchored_on_own_surface():
            outward_direction = self._tilt_toward_surface(outward_direction, get_length())
        line_point = self.attachments[source_index].initial_position + 1j * direction * (
            attachment.wrap_radius - self.attachments[source_index].wrap_radius
        )
        if body is None:
            self.attachments[target_index] = self.make_anchor(line_point + outward_direction * get_length())
        elif not body.layout.is_placed:
            body.set_position(
                body.position + line_point + outward_direction * get_length() - attachment.initial_position
            )
        elif (self.fixed_direction is None and self.surface_network) or (
            body.surface_name == source.surface_name != "" and self._is_along_surface(source, body)
        ):
            if not (body.length and source.length):  # between two rods, `at` fixes both points
                self._align_attachments(direction)
        elif (
            self._has_explicit_direction
            and abs(
                cmath.phase(
                    (self.attachments[1].initial_position - self.attachments[0].initial_position) / direction
                )
            )
            > COINCIDENCE_TOLERANCE
            and not attachment.wrap_radius
        ):
            raise InputError.at(
                self._name,
                f"{source.name} and {body.name} have their places, "
                f"and {self._name} does not lie between them. "
                "Remove its direction or swing.",
            )
        return True

    def make_anchor(self, point: complex) -> Attachment:
        """Return the attachment at `point` (m), which is fixed to `carrier` or else to the world."""
        if not (carrier := self.carrier):
            return Attachment(None, point)
        if carrier.inertia is None:
            return Attachment(carrier, point - carrier.position)
        return Attachment(carrier, 0j, (point - carrier.position) / make_unit_vector(carrier.angle))

    def _describe_arrangement(self, direction: complex) -> None:
        """Log which end is on which side, or which is the upper one, if that was a choice."""
        dimensions = self._builder.dimensions
        names = self._builder.connections[self._name].end_names
        if self._is_side_omitted():
            index = int(self.bodies[1] is None)  # of the anchor, if there is one
            side = describe_side(direction * (2 * index - 1))
            dimensions.log.descriptions[f"{self._name}.side"] = (
                f"Along {self._name}, {names[index]} is to the {side} of {names[1 - index]}."
            )
        elif (key := f"{self._name}.upper_end") in dimensions.arrangement.option_counts:
            upper_name, lower_name = names[self.upper_end_index], names[1 - self.upper_end_index]
            dimensions.log.descriptions[key] = f"Along {self._name}, {upper_name} is above {lower_name}."

    def _has_stated_free_length(self, bodies: list[BodySpec]) -> bool:
        """Return whether the file gives the length, and it separates two bodies that are on no surface."""
        return (
            len(bodies) == 2
            and self._builder.connections[self._name].is_length_given
            and not any(body.surface_name or body.length for body in bodies)
            and not any(attachment.wrap_radius for attachment in self.attachments)
        )

    def _is_along_surface(self, source: BodySpec, body: BodySpec) -> bool:
        """Return whether the connector is parallel to the surface, and points from its first end onward."""
        if self.fixed_direction is None:
            return True
        first, second = (source, body) if source is self.bodies[0] else (body, source)
        sign = 1 if first.layout.order_index < second.layout.order_index else -1
        return abs(self.fixed_direction - sign * first.tangent) < COINCIDENCE_TOLERANCE

    def _is_anchored_on_own_surface(self) -> bool:
        """Return whether the connector runs from a body's center to the wall that the body touches."""
        return (
            self.first_body.surface_name in self._builder.connections[self._name].end_names
            and self._builder.parts[self.first_body.surface_name].anchor_type is not None
            and not (self.fixed_direction or self._has_explicit_direction)
            and not any(attachment.wrap_radius for attachment in self.attachments)
        )

    def _tilt_toward_surface(self, direction: complex, length: float) -> complex:
        """Return `direction`, rotated so that the end at `length` (m) lies on the body's surface."""
        body = self.first_body
        if length < body.radius:
            raise InputError.at(
                f"{self._name}.length",
                f"{length:g} m does not reach from the center of {body.name} to {body.surface_name}, "
                f"which is {body.radius:g} m away.",
            )
        sine = body.radius / length
        return direction * math.sqrt(1 - sine**2) - 1j * body.tangent * sine

    def _align_attachments(self, direction: complex) -> None:
        """Make the connector parallel to `direction` between bodies of different heights.

        It runs at the height of a wound end, or else at that of the lower body's center.
        """
        first, second = self.attachments
        misalignment = cross(direction, second.initial_position - first.initial_position) - (
            second.wrap_radius - first.wrap_radius
        )
        is_second_higher = misalignment * (direction * self.first_body.tangent.conjugate()).real > 0
        if first.torque_radius or (is_second_higher and not second.torque_radius):
            self.attachments[1] = second._replace(offset=second.offset - 1j * direction * misalignment)
        else:
            self.attachments[0] = first._replace(offset=first.offset + 1j * direction * misalignment)

    @property
    def initial_swing_angle(self) -> float:
        """The initial angle from straight down, in radians, anticlockwise."""
        first, second = self.attachments
        return cmath.phase(
            (second.initial_position - first.initial_position) * (1 - 2 * self.upper_end_index) * 1j
        )


def _is_fixed_drum(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` is a wheel on a fixed axle that is on no surface, and no rope passes over it."""
    return (
        builder.parts[body.name].has_axle
        and not (body.length or (body.pulley and body.pulley.surface_name))
        and all(body.name not in connection.pulley_names for connection in builder.connections.values())
    )


def _find_carrier(builder: ModelBuilder, bodies: list[BodySpec | None]) -> BodySpec | None:
    """Return the block, wedge or track among `bodies` on which the other one lies, or None."""
    if builder.environment.is_top_view:
        return None
    for carrier, load in (bodies, bodies[::-1]):
        if carrier and load and load.surface_name == carrier.name:
            return None if builder.parts[carrier.name].has_rotation else carrier
    return None


def _is_hung_from_anchor(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether a connector runs straight from `body` to an overhead anchor."""
    return any(
        body.name in connection.end_names
        and AnchorType.OVERHEAD in connection.anchor_types
        and not connection.pulley_names
        for connection in builder.connections.values()
    )


def _count_connectors_to_support(builder: ModelBuilder, name: str) -> float:
    """Return the number of ropes and springs between the body `name` and a support.

    A support is an anchor overhead, or a body that is prescribed, hinged or pulled upward.
    """
    supported_names = {
        body.name
        for body in builder.bodies.values()
        if body.is_prescribed or not (body.can_collide or builder.parts[body.name].is_junction)
    } | {force.body_name for force in builder.applied_forces if force.direction == 90}
    end_sets = [set(connection.end_names) for connection in builder.connections.values()]
    for connection in builder.connections.values():
        is_overhead = {AnchorType.OVERHEAD, AnchorType.HAND}.intersection(connection.anchor_types)
        if name not in supported_names and (connection.pulley_names or is_overhead):
            supported_names.update(connection.end_names)
    for connector_count in range(len(end_sets) + 1):
        if name in supported_names:
            return connector_count
        supported_names = supported_names.union(*(ends for ends in end_sets if ends & supported_names))
    return 100.0
