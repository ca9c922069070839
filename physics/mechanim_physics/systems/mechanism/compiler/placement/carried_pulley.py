"""Placement of a pulley at the corner of a block, a wedge or a track, and of the ends of the rope over it."""

import math
from typing import NamedTuple

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.forces.cords import SwingLimit
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import cross, dot
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.layout_relations import ConnectorGeometry
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector

# In display units.
_FACE_CLEARANCE = 0.1  # between the base and a body that hangs beside it
_HANGING_MARGIN = 2.0  # of the hanging span, beyond the body's rise
_POINT_PULLEY_RADIUS = 0.4  # as drawn

_MIN_SLOPE_COSINE = 0.2  # a span along a steeper end would put the pulley far above the corner


class PulleyMount(NamedTuple):
    """The corner at which a pulley is mounted."""

    corner: complex  # m, as drawn
    axis: complex  # the unit vector out of the face below the corner
    outward: complex  # the unit vector along the top surface, toward the corner

    @property
    def side(self) -> int:
        return 1 if self.axis.real > 0 else -1


def compute_pulley_mount(builder: ModelBuilder, base_name: str) -> PulleyMount:
    """Return the top right corner of the block `base_name`, or the higher end of that wedge or track."""
    base = builder.bodies.get(base_name)
    if base and not builder.parts[base_name].is_surface:
        corner = base.display_center + base.tangent * complex(base.visual.half_width, base.visual.half_height)
        return PulleyMount(corner, base.tangent, base.tangent)
    segments = [segment for segment in builder.terrain.segments if segment.source == base_name]
    left, right = (
        PulleyMount(
            segment.compute_point(segment.get_end_distance(side)) + (base.position if base else 0),
            complex(side),
            side * make_unit_vector(segment.compute_heading(segment.get_end_distance(side))),
        )
        for side, segment in ((-1, segments[0]), (1, segments[-1]))
    )
    offset = left.corner - right.corner
    return left if offset.imag > EQUALITY_TOLERANCE * abs(offset) else right


class CarriedPulleyRoute(ConnectorGeometry):
    """The geometry of the rope `name`, which goes over one pulley that is on a block, a wedge or a track."""

    def __init__(self, builder: ModelBuilder, name: str, end_attachments: tuple[Attachment, Attachment]):
        self._builder, self._name = builder, name
        self._end_attachments = end_attachments
        self._connection = connection = builder.connections[name]
        self._pulley = builder.bodies[connection.pulley_names[0]]
        self._base_name = base_name = builder.get_pulley(self._pulley.name).surface_name
        self._base = base = builder.bodies.get(base_name)
        self._is_on_block = not builder.parts[base_name].is_surface
        self._ends = [builder.bodies.get(end) for end in connection.end_names]
        self.attachments = []
        bodies = [body for body in self._ends if body]
        self._loads = loads = [body for body in bodies if not body.surface_name]
        self._rider = next(filter(self._is_on_base, bodies), None)
        if (
            base in bodies
            or AnchorType.GROUND in connection.anchor_types
            or any(end.torque_radius for end in end_attachments)
            or builder.environment.is_top_view
        ):
            raise InputError.at(
                f"{name}.over",
                f"{self._pulley.name} is on {base_name}. Its rope is seen from the side, "
                f"and is not wound or tied to the floor or {base_name}.",
            )
        builder.relations.dependent_bodies.update(body.name for body in (self._pulley, *loads))
        builder.relations.exclude_collisions(*(body.name for body in (base, *bodies) if body))
        for load in loads:
            load.layout.is_suspended = True
        if loads and base and base.inertia is None:  # a base with no height is as tall as its loads need
            height = max(self._compute_load_height(load) + self._compute_drop(load) for load in loads)
            base.visual.half_height = builder.relations.min_half_heights[base_name] = height / 2
            base.visual.normal_offset = base.visual.normal_offset and height / 2

    def _is_on_base(self, body: BodySpec) -> bool:
        stack = self._builder.iterate_body_stack(body.name)
        return any(member.surface_name == self._base_name for member in stack)

    def _compute_load_height(self, load: BodySpec) -> float:
        """Return the height in m of the center of `load` above the floor, with room for its fall."""
        dimensions, query = self._builder.dimensions, (f"{load.name}.height", load.name, -1j)
        distance = load.layout.height
        if distance is None:
            distance = (
                dimensions.is_event_missing("landing") and dimensions.choose_reachable_distance(*query)
            ) or dimensions.compute_clearance(*query, 0.8)
        return distance + load.visual.half_height

    def _compute_drop(self, load: BodySpec) -> float:
        """Return the distance in m from the corner down to the center of `load`."""
        margin = load.visual.half_height / self._builder.display_unit + _HANGING_MARGIN
        return self._builder.dimensions.compute_clearance(f"{self._name}.length", load.name, 1j, margin)

    def _compute_outward_direction(self, index: int, mount: PulleyMount) -> complex:
        """Return the unit vector from the pulley toward the end `index`."""
        body = self._ends[index]
        if body is None:
            if self._connection.anchor_types[index] is AnchorType.OVERHEAD:
                return 1j
            anchor = self._builder.parts.get(self._connection.end_names[index])
            is_backward = self._loads or (self._rider and self._is_on_block)
            return mount.axis * ((anchor and anchor.anchor_side * mount.side) or (-1 if is_backward else 1))
        if body in self._loads:
            return -1j
        if self._is_on_base(body):
            return -mount.outward
        origin = self._base.position if self._base else mount.corner
        return mount.axis * (1 if dot(mount.axis, body.position - origin) > 0 else -1)

    def _is_rider_off_line(self, mount: PulleyMount) -> bool:
        """Return whether the rider is on a track, and not on a straight line that leads to the corner."""
        rider = self._rider
        if not (rider and rider.segment and self._builder.parts[self._base_name].is_curved):
            return False
        offset = rider.position - 1j * rider.tangent * rider.radius - mount.corner
        return (
            bool(rider.segment.curvature)
            or abs(rider.tangent.real) < _MIN_SLOPE_COSINE
            or abs(cross(rider.tangent, mount.outward)) > EQUALITY_TOLERANCE
            or abs(cross(rider.tangent, offset)) > EQUALITY_TOLERANCE * abs(offset)
        )

    def place_bodies(self) -> bool:
        builder, pulley, loads, rider = self._builder, self._pulley, self._loads, self._rider
        if not all(body.layout.is_placed for body in (self._base, *self._ends) if body and body not in loads):
            return False
        self._mount = mount = compute_pulley_mount(builder, self._base_name)
        directions = [self._compute_outward_direction(index, mount) for index in (0, 1)]
        # The angle of a span across a curve matters, so the pulley is then a point at the track's very end.
        self._is_point = self._is_rider_off_line(mount)
        if self._is_point and rider:
            if abs(rider.position - mount.corner) < EQUALITY_TOLERANCE * builder.dimensions.length_scale:
                raise InputError.at(f"{rider.name}.at", f"{rider.name} starts at {pulley.name}. Move it.")
            pulley.visual.set_disc_radius(_POINT_PULLEY_RADIUS * builder.display_unit)
        elif len(loads) == 2:
            pulley.visual.set_disc_radius(
                max(pulley.visual.half_height, 0.6 * sum(load.visual.half_width for load in loads))
            )
        wrap_sign = self._choose_wrap_sign(directions)
        wrap_radius = 0.0 if self._is_point else wrap_sign * pulley.visual.half_height
        # From the pulley's center to the point at which each span leaves it.
        offsets = [1j * wrap_radius * directions[0], -1j * wrap_radius * directions[1]]
        pulley.set_position(mount.corner if self._is_point else self._compute_pulley_center(offsets))
        first, last = (
            self._place_end(index, pulley.position + offsets[index], directions[index]) for index in (0, 1)
        )
        wrap = Attachment(pulley, 0j, 0j, wrap_radius, wrap_sign * pulley.winding_radius)
        self.attachments = [first, wrap, last]
        return True

    def _choose_wrap_sign(self, directions: list[complex]) -> float:
        """Return 1 if the rope, whose spans leave along `directions`, turns anticlockwise, or else −1."""
        turn = cross(-directions[0], directions[1])
        if len(self._loads) == 2:
            return -1.0
        if abs(turn) < EQUALITY_TOLERANCE:
            # A rider's span is the lower one of two, and a straight rope is on top.
            is_reversing = dot(*directions) > 0
            turn = directions[0].real * (-1 if is_reversing and self._rider is not self._ends[1] else 1)
        return math.copysign(1, turn)

    def _compute_pulley_center(self, offsets: list[complex]) -> complex:
        """Return the center in m at which the loads clear the face, and a rider's span is along the top."""
        mount, radius = self._mount, self._pulley.visual.half_height
        overhang = 0.6 * radius
        if self._loads:
            overhang = max(load.visual.half_width for load in self._loads)
            overhang += _FACE_CLEARANCE * self._builder.display_unit + radius * (2 * len(self._loads) - 3)
        if self._rider is None:
            return mount.corner + mount.axis * complex(overhang, 0.6 * radius * mount.side)
        line_point = self._rider.display_center - offsets[self._ends.index(self._rider)]
        distance = (overhang - dot(mount.axis, line_point - mount.corner)) / dot(mount.axis, mount.outward)
        return complex(line_point + distance * mount.outward)

    def _place_end(self, index: int, origin: complex, direction: complex) -> Attachment:
        """Return the attachment of the end `index`, on the line from `origin` along `direction`."""
        builder, base, body, mount = self._builder, self._base, self._ends[index], self._mount
        if body is None:
            is_over_base = base and dot(direction, mount.axis) < 0
            margin = 4 + (2 * base.visual.half_width / builder.display_unit if base and is_over_base else 0)
            length = margin * builder.display_unit
            if self._connection.anchor_types[index] is not AnchorType.HAND:
                length = builder.dimensions.compute_clearance(
                    f"{self._name}.length", self._pulley.name, direction, margin
                )
            return Attachment(None, origin + length * direction)
        if self._is_point and body is self._rider:
            return self._end_attachments[index]
        attachment = self._end_attachments[index]._replace(offset=body.display_offset)
        if not body.layout.is_placed:
            height = self._choose_load_height(body)
            if height >= origin.imag:
                raise InputError.at(f"{body.name}.height", f"this is above {self._pulley.name}. Lower it.")
            overhang = (body.visual.half_width + _FACE_CLEARANCE * builder.display_unit) * self._is_point
            center = complex(origin.real + mount.side * overhang, height)
            body.set_position(body.position + center - attachment.initial_position)
        misalignment = cross(direction, origin - attachment.initial_position)
        return attachment._replace(offset=attachment.offset + 1j * direction * misalignment)

    def _choose_load_height(self, load: BodySpec) -> float:
        """Return the initial height in m of the drawn center of `load`."""
        builder, base, top = self._builder, self._base, self._mount.corner.imag
        key = f"{load.name}.height"
        if load.layout.height is not None:
            return builder.compute_display_height(load.name)
        if base and base.inertia is not None:  # a box has a fixed height
            return top - builder.dimensions.choose_dimension(key, 0.8 * base.visual.half_height)
        if self._is_on_block:
            return top - self._compute_drop(load)
        if top < EQUALITY_TOLERANCE * builder.dimensions.length_scale:
            raise InputError.at(
                f"{self._pulley.name}.on",
                f"{self._base_name} ends on the floor, so {load.name} cannot hang there. Use a table.",
            )
        height = self._compute_load_height(load)
        if height + self._compute_drop(load) <= top * (1 + EQUALITY_TOLERANCE):
            return height
        bottom = load.visual.normal_offset + load.radius
        span = max(top - bottom - 2 * load.visual.half_height, builder.display_unit / 10)
        return bottom + builder.dimensions.choose_start_distance(key, load.name, 1j, span)

    def add_elements(self) -> None:
        if self._loads:
            side = self._mount.side
            load = min(self._loads, key=lambda body: side * body.position.real)
            clearance = _FACE_CLEARANCE * self._builder.display_unit
            limit = side * (load.position - self._pulley.position).real - clearance
            self._builder.elements.append(SwingLimit(self._name, load, self._pulley, limit, side))
