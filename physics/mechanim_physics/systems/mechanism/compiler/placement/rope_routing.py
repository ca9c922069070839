"""Routing of a rope over its pulleys, and placement of the bodies along that route."""

import math
from itertools import pairwise

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross, dot
from mechanim_physics.systems.mechanism.assumption_log import describe_side
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.layout_relations import ConnectorGeometry, Suspension
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.carried_pulley import compute_pulley_mount
from mechanim_physics.systems.mechanism.compiler.placement.knot_placement import find_surface_network

_ANCHOR_HEIGHT_RANKS: dict[AnchorType | None, float] = {AnchorType.GROUND: -1, AnchorType.HAND: 1.5}


class RopeRoute(ConnectorGeometry):
    """The geometry of a rope over pulleys. Each node is a body, a fixed anchor or the hand."""

    def __init__(
        self,
        builder: ModelBuilder,
        rope_name: str,
        end_attachments: tuple[Attachment | None, Attachment | None],
    ) -> None:
        self._builder = builder
        self._rope_name = rope_name
        connection = builder.connections[rope_name]
        first_name, last_name = connection.end_names
        self.node_names = node_names = [first_name, *connection.pulley_names, last_name]
        self._anchor_types = connection.anchor_types
        self._end_attachments = end_attachments
        self.span_directions: list[complex] = []
        self.attachments: list[Attachment] = []
        self._pulley_surfaces = {
            index: self._find_pulley_surface(index) for index in range(1, len(node_names) - 1)
        }
        for index, surface_name in self._pulley_surfaces.items():
            if surface_name in builder.terrain.static_surfaces:
                builder.terrain.pulleys_by_surface.setdefault(surface_name, []).append(node_names[index])
                builder.terrain.joined_surfaces += [
                    (surface_name, other)
                    for other in self._find_adjacent_surfaces(index)
                    if other in builder.terrain.static_surfaces and other != surface_name
                ]
        for index in filter(self._get_carrier, self._pulley_surfaces):
            self._register_carried_pulley(index)
        for index in range(len(node_names) - 1):
            self._register_suspension(index)

    def _get_carrier(self, index: int) -> BodySpec | None:
        """Return the block on which the pulley at node `index` is mounted, or None."""
        body = self._get_body(index)
        return self._builder.bodies.get(body.pulley.surface_name) if body and body.pulley else None

    def _get_leading_body(self, index: int) -> BodySpec | None:
        """Return the body whose surface node `index` follows: a pulley's block, a knot's base, or its own."""
        network = find_surface_network(self._builder, self.node_names[index])
        return network.base if network else self._get_carrier(index) or self._get_body(index)

    def _register_carried_pulley(self, index: int) -> None:
        """Check that the rope reverses at node `index`, between an anchor and a pulley on a surface."""
        name = self.node_names[index]
        if not any(
            self._get_body(anchor_index) is None
            and self._get_anchor_type(anchor_index) in (AnchorType.SIDE, AnchorType.HAND)
            and self._find_surface_span(span_index)
            for anchor_index, span_index in ((index - 1, index), (index + 1, index - 1))
        ):
            raise InputError.at(
                f"{self._rope_name}.over",
                f"{name} is on a block. Make it the only pulley, or lead the rope from a wall or the hand "
                f"round {name} to a pulley on the block's table or incline.",
            )
        self._builder.relations.dependent_bodies.add(name)

    def _get_body(self, index: int) -> BodySpec | None:
        return self._builder.bodies.get(self.node_names[index])

    def _get_anchor_type(self, index: int) -> AnchorType | None:
        """Return the anchor type of the end at node `index`."""
        return self._anchor_types[index > 0]

    def _find_adjacent_surfaces(self, index: int) -> list[str]:
        return [
            self._builder.find_supporting_surface(
                body.name if (body := self._get_leading_body(neighbor)) else ""
            )
            for neighbor in (index - 1, index + 1)
        ]

    def _find_pulley_surface(self, index: int) -> str:
        """Return the name of the surface on which the pulley at node `index` is mounted, or "".

        Without an explicit `on`, a fixed pulley takes the surface of an adjacent body.
        """
        builder = self._builder
        pulley_name = self.node_names[index]
        surface_name = builder.get_pulley(pulley_name).surface_name
        adjacent_surfaces = self._find_adjacent_surfaces(index)
        if surface_name or not builder.bodies[pulley_name].is_pinned:
            return "" if self._get_carrier(index) else surface_name
        return next(
            (name for name in adjacent_surfaces if name in builder.terrain.static_surfaces),
            adjacent_surfaces[0] if all(adjacent_surfaces) else "",
        )

    def _find_surface_span(self, index: int) -> tuple[int, int] | None:
        """Return the (body, pulley) node indices of span `index` if it runs along a surface, else None."""
        for body_index, pulley_index in ((index, index + 1), (index + 1, index)):
            body = self._get_leading_body(body_index)
            if body and body.surface_name and self._pulley_surfaces.get(pulley_index):
                return body_index, pulley_index
        return None

    def _compute_height_rank(self, index: int) -> float:
        """Return a number that orders the nodes by height: a higher node has a greater rank."""
        name = self.node_names[index]
        body = self._get_body(index)
        if body is None:
            return _ANCHOR_HEIGHT_RANKS.get(self._get_anchor_type(index), 3)
        if index in self._pulley_surfaces:
            return 1 if self._builder.get_pulley(name).load_name else 2
        # An end body is below an adjacent fixed pulley, and above an adjacent moving one.
        return 0 if self._compute_height_rank(1 if index == 0 else index - 1) == 2 else 2.5

    def _register_suspension(self, index: int) -> None:
        builder = self._builder
        if self._find_surface_span(index) or self._compute_height_rank(index) == self._compute_height_rank(
            index + 1
        ):
            return
        lower, upper = (
            self._get_body(node_index)
            for node_index in sorted((index, index + 1), key=self._compute_height_rank)
        )
        if lower and upper and not lower.surface_name:
            builder.relations.suspensions.append(
                Suspension(upper.name, lower.name, lambda: self._compute_vertical_clearance(lower, upper))
            )
        if lower and upper and lower.is_pulley and upper.layout.height is None:
            builder.relations.dependent_bodies.add(upper.name)

    def _compute_vertical_clearance(self, lower: BodySpec, upper: BodySpec | None) -> float:
        margin = (
            lower.visual.half_height + (upper.visual.half_height if upper else 0)
        ) / self._builder.display_unit + 1.6
        return self._builder.dimensions.compute_clearance(
            f"{self._rope_name}.length", lower.name, 1j, margin, upper.name if upper else ""
        )

    def _compute_span_direction(self, index: int) -> complex:
        if surface_span := self._find_surface_span(index):
            body_index, pulley_index = surface_span
            body = self._get_leading_body(body_index)
            assert body is not None
            return body.tangent * self._find_pulley_side(body, pulley_index) * (pulley_index - body_index)
        if self._get_carrier(index) or self._get_carrier(index + 1):  # the span to the anchor
            return -self._compute_span_direction(index - 1 if index else 1)
        rise = self._compute_height_rank(index + 1) - self._compute_height_rank(index)
        return 1j * math.copysign(1, rise) if rise else 1 + 0j

    def _find_pulley_side(self, body: BodySpec, pulley_index: int) -> int:
        """Return 1 if the pulley at node `pulley_index` is to the right of `body`, else −1."""
        builder = self._builder
        surface_name = self._pulley_surfaces[pulley_index]
        body_surface_name = builder.find_supporting_surface(body.name)
        if (
            body_surface_name not in builder.terrain.static_surfaces
            or surface_name not in builder.terrain.static_surfaces
        ):  # on the floor, the pulley is on the side opposite to the applied force
            is_pulled_left = any(
                force.body_name in self.node_names and abs(force.direction or 0.0) > 90
                for force in builder.applied_forces
            )
            pulley_name = self.node_names[pulley_index]
            key = f"{pulley_name}.side"
            side = 1 if is_pulled_left != bool(builder.dimensions.arrangement.select_option(key)) else -1
            builder.dimensions.log.descriptions[key] = (
                f"{pulley_name} is to the {describe_side(side)} of {body.name}."
            )
            return side
        if not builder.terrain.static_surfaces[body_surface_name].elevated_ends:
            raise InputError.at(
                self._rope_name, f"{body.name} is on {body_surface_name}, which has no edge for a pulley."
            )
        return builder.find_pulley_edge(self.node_names[pulley_index], surface_name) * (
            1 if body_surface_name == surface_name else -1
        )

    def place_bodies(self, first_direction: complex | None) -> bool:
        """Place the nodes outward from the first placed one. Return False if that is not yet possible."""
        bodies = [self._get_body(index) for index in range(len(self.node_names))]
        for index, body in enumerate(bodies):
            if body and (carrier := self._get_carrier(index)):
                if not carrier.layout.is_placed:
                    return False
                mount = compute_pulley_mount(self._builder, carrier.name)
                body.set_position(mount.corner + mount.axis * complex(0.6, -0.3) * body.visual.half_height)
        placed_indices = [index for index, body in enumerate(bodies) if body and body.layout.is_placed]
        if not placed_indices or any(
            body.surface_name and not body.layout.is_placed for body in bodies if body
        ):
            return False
        self.span_directions = [
            self._compute_span_direction(index) for index in range(len(self.node_names) - 1)
        ]
        self.span_directions[0] = first_direction or self.span_directions[0]
        lateral_sign = next(
            (
                math.copysign(1, direction.real)
                for direction in self.span_directions
                if abs(direction.real) > EQUALITY_TOLERANCE
            ),
            1.0,
        )
        lateral_signs = [lateral_sign] * len(bodies)
        for end_index, step in ((0, 1), (len(bodies) - 1, -1)):
            self._fit_return_pulley(end_index, step, lateral_signs)
        self.attachments = [self._make_attachment(index, sign) for index, sign in enumerate(lateral_signs)]
        if len(bodies) == 3 and bodies[0] and bodies[0] is bodies[2] and bodies[1]:
            self._center_loop(bodies[0], bodies[1], lateral_sign)
        # An end on a pulley of this route is aligned last, once that pulley is placed by its own spans.
        tied_indices = [
            index for index in (0, len(bodies) - 1) if self.node_names[index] in self.node_names[1:-1]
        ]
        placed_indices = [index for index in placed_indices if index not in tied_indices]
        start_index = next(
            (index for index in placed_indices if self._builder.bodies[self.node_names[index]].surface_name),
            placed_indices[0],
        )
        steps = (*pairwise(range(start_index, len(bodies))), *pairwise(range(start_index, -1, -1)))
        for source_index, target_index in sorted(steps, key=lambda step: step[1] in tied_indices):
            self._place_next_node(source_index, target_index)
        return True

    def _center_loop(self, body: BodySpec, pulley: BodySpec, lateral_sign: float) -> None:
        """Size `pulley` and offset the first end, so that both spans reach `body`, which has both ends."""
        pulley.visual.set_disc_radius(0.6 * body.visual.half_width)
        first, wrap = self.attachments[0], self._make_attachment(1, lateral_sign)
        offset = first.offset - 1j * wrap.wrap_radius * self.span_directions[0]
        self.attachments[:2] = first._replace(offset=offset), wrap

    def _fit_return_pulley(self, end_index: int, step: int, lateral_signs: list[float]) -> None:
        """Make a rope spiral outward if it leaves a pulley's axle and returns to it over one other pulley.

        The other pulley gets half the radius, and the opposite entry in `lateral_signs`.
        """
        names = self.node_names[end_index::step]
        if len(names) > 3 and names[0] == names[2]:
            tied_pulley, return_pulley = (self._builder.bodies[name] for name in names[:2])
            tied_pulley.visual.set_disc_radius(
                max(tied_pulley.visual.half_height, 1.6 * self._builder.display_unit)
            )
            return_pulley.visual.set_disc_radius(tied_pulley.visual.half_height / 2)
            lateral_signs[end_index + step] *= -1

    def _make_attachment(self, index: int, lateral_sign: float) -> Attachment:
        body = self._get_body(index)
        if body is None:
            return Attachment(None, 0j)
        if index not in self._pulley_surfaces:
            attachment = self._end_attachments[index > 0]
            assert attachment is not None
            direction = self.span_directions[min(index, len(self.span_directions) - 1)]
            return orient_winding(attachment._replace(offset=body.display_offset), direction)
        incoming, outgoing = self.span_directions[index - 1 : index + 1]
        turn = cross(incoming, outgoing)
        if abs(turn) < EQUALITY_TOLERANCE and abs(incoming.real) < EQUALITY_TOLERANCE:
            turn = -incoming.imag * lateral_sign
        elif abs(turn) < EQUALITY_TOLERANCE:
            turn = self._fit_reversing_pulley(index, body)
            body.layout.default_direction = incoming
        wrap_sign = math.copysign(1, turn)
        return Attachment(body, 0j, 0j, wrap_sign * body.visual.half_height, wrap_sign * body.winding_radius)

    def _fit_reversing_pulley(self, index: int, pulley: BodySpec) -> float:
        """Size `pulley`, at which the rope reverses, to the offset between its two neighbors.

        Return a number whose sign is the wrap direction: positive is anticlockwise.
        """
        before, after = self._get_body(index - 1), self._get_body(index + 1)
        separation = (
            cross(self.span_directions[index - 1], after.display_center - before.display_center)
            if before and after
            else 0.0
        )
        if abs(separation) > self._builder.display_unit / 2:
            pulley.visual.set_disc_radius(abs(separation) / 2)
        return separation or -1.0

    def _place_next_node(self, source_index: int, target_index: int) -> None:
        step = target_index - source_index
        direction = self.span_directions[min(source_index, target_index)]
        departure_point = (
            self.attachments[source_index].initial_position
            - 1j * self.attachments[source_index].wrap_radius * direction
        )
        attachment = self.attachments[target_index]
        body = self._get_body(target_index)
        wrap_offset = 1j * attachment.wrap_radius * direction
        if body and body.layout.is_placed:  # shift the attachment onto the span; a particle has no torque
            misalignment = cross(direction, departure_point + wrap_offset - attachment.initial_position)
            if not attachment.torque_radius and not attachment.arm:
                self.attachments[target_index] = attachment._replace(
                    offset=attachment.offset + 1j * direction * misalignment
                )
            return
        point = (
            departure_point
            + step
            * direction
            * self._compute_span_length(
                source_index, target_index, departure_point + wrap_offset, step * direction
            )
            + wrap_offset
        )
        if body:
            body.set_position(body.position + point - attachment.initial_position)
        else:
            self.attachments[target_index] = attachment._replace(offset=point)

    def _compute_span_length(
        self, source_index: int, target_index: int, origin: complex, direction: complex
    ) -> float:
        """Return the length in m of the span that leaves `origin` along `direction` for `target_index`."""
        builder = self._builder
        source, body = self._get_body(source_index), self._get_body(target_index)
        carrier = self._get_carrier(source_index)
        if carrier and not body:
            return builder.dimensions.compute_clearance(
                f"{self._rope_name}.length", carrier.name, direction, 1.0
            )
        leading_body = self._get_leading_body(source_index)
        if body and leading_body and leading_body.surface_name and self._pulley_surfaces.get(target_index):
            return self._compute_length_to_edge(source_index, target_index, origin, direction)
        if abs(direction.imag) < 0.3:
            return builder.dimensions.choose_in_display_units(f"{self._rope_name}.length", 3)
        if body is None:
            return self._compute_length_to_anchor(target_index, source, origin, direction)
        height = max(
            builder.compute_display_height(name) for name in self._find_equal_height_nodes(target_index)
        )
        if (
            source
            and direction.imag > 0
            and (source.surface_name or height < origin.imag + source.visual.half_height)
        ):
            return self._compute_vertical_clearance(source, body)
        surface = builder.terrain.static_surfaces.get(self._pulley_surfaces.get(source_index, ""))
        top = origin.imag - body.visual.half_height - (source.visual.half_height if source else 0)
        if direction.imag < 0 and body.layout.height is not None and height > top + body.visual.half_height:
            raise InputError.at(
                f"{body.name}.height",
                f"{body.layout.height:g} m puts it above {self.node_names[source_index] or 'the point'}, "
                "from which it hangs. Lower it.",
            )
        if direction.imag < 0 and body.layout.height is None and surface and surface.has_fixed_height:
            bottom = body.visual.normal_offset + body.radius + self._compute_suspended_depth(body)
            height = bottom + builder.dimensions.choose_start_distance(
                f"{body.name}.height", body.name, 1j, max(top - bottom, builder.display_unit / 10)
            )
        elif direction.imag < 0 and body.layout.height is None and (surface or height > top):
            height = min(
                origin.imag - self._compute_vertical_clearance(body, source),
                height if builder.dimensions.is_event_missing("landing") else math.inf,
            )
        return max((height - origin.imag) / direction.imag, builder.display_unit / 10)

    def _compute_suspended_depth(self, body: BodySpec) -> float:
        return max(
            (get_drop() for upper, _, get_drop in self._builder.relations.suspensions if upper == body.name),
            default=0.0,
        )

    def _find_equal_height_nodes(self, index: int) -> list[str]:
        """Return the names of the nodes at the height of node `index`. Ceiling pulleys share one height."""
        ceiling_indices = [
            node_index
            for node_index, surface_name in self._pulley_surfaces.items()
            if not surface_name and self._builder.bodies[self.node_names[node_index]].is_pinned
        ]
        return [
            self.node_names[node_index]
            for node_index in (ceiling_indices if index in ceiling_indices else [index])
        ]

    def _compute_length_to_anchor(
        self, anchor_index: int, source: BodySpec | None, origin: complex, direction: complex
    ) -> float:
        builder = self._builder
        assert source is not None
        if self._get_anchor_type(anchor_index) is AnchorType.HAND:
            return 4 * builder.display_unit
        if direction.imag < 0:
            return origin.imag / -direction.imag
        pulleys = [builder.bodies[self.node_names[pulley]] for pulley in self._pulley_surfaces]
        mount_heights = [
            builder.compute_display_height(pulley.name) + 1.7 * pulley.visual.half_height
            for pulley in pulleys
            if pulley.is_pinned
        ]
        return (
            max(
                self._compute_vertical_clearance(source, None),
                max(mount_heights, default=-math.inf) - origin.imag,
            )
            / direction.imag
        )

    def _compute_length_to_edge(
        self, source_index: int, pulley_index: int, origin: complex, direction: complex
    ) -> float:
        """Return the span length in m to an edge pulley, at which the hanging body clears the edge."""
        builder = self._builder
        source, pulley = (
            builder.bodies[self.node_names[source_index]],
            builder.bodies[self.node_names[pulley_index]],
        )
        surface = builder.terrain.static_surfaces.get(self._pulley_surfaces[pulley_index])
        if surface is None:
            margin = (source.visual.half_width + pulley.visual.half_height) / builder.display_unit + 2
            key = f"{self._rope_name}.length"
            clearance = builder.compute_carrier_clearance(
                key, source, direction, pulley.visual.half_height / builder.display_unit + 1
            )
            return max(builder.dimensions.compute_clearance(key, source.name, direction, margin), clearance)
        next_index = 2 * pulley_index - source_index
        other = self._get_body(next_index)
        next_direction = self.span_directions[min(pulley_index, next_index)]
        if (
            other and other.surface_name and abs(cross(direction, next_direction)) > EQUALITY_TOLERANCE
        ):  # the pulley is tangent to both spans
            line_point = self.attachments[next_index].initial_position + 1j * next_direction * (
                self.attachments[pulley_index].wrap_radius - self.attachments[next_index].wrap_radius
            )
            return float(cross(line_point - origin, next_direction) / cross(direction, next_direction))
        side = builder.find_pulley_edge(pulley.name, surface.name)
        segment = surface.segments[0]
        edge = segment.compute_point(segment.get_end_distance(side))
        clearance = (
            (other.visual.half_width if other else 0.0)
            + 0.55 * builder.display_unit
            - pulley.visual.half_height
        )
        clearance_length = (
            edge.real + side * max(clearance, 0.35 * pulley.visual.half_height) - origin.real
        ) / direction.real
        return max(
            clearance_length,
            float(dot(direction, edge - origin)) + source.visual.half_width + 0.3 * pulley.visual.half_height,
        )


def orient_winding(attachment: Attachment, direction: complex) -> Attachment:
    """Return `attachment` wound over the top, or on the right for a vertical `direction`.

    A negative radius selects the opposite side.
    """
    if not attachment.torque_radius:
        return attachment
    wrap_sign = (
        -math.copysign(1, direction.real)
        if abs(direction.real) > EQUALITY_TOLERANCE
        else math.copysign(1, direction.imag)
    )
    return attachment._replace(
        wrap_radius=wrap_sign * attachment.wrap_radius, torque_radius=wrap_sign * attachment.torque_radius
    )
