"""The hole in a table, through which a rope passes to a hanging body.

The hanging body's y is its height relative to the table, and its x is 0. It is drawn from the side, next
to the top view. The hole is an ideal pulley of zero drawn radius, which couples the rope's two spans.
"""

from collections.abc import Mapping
from typing import ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.ropes import Attachment
from mechanim_physics.multibody.forces.weight import Weight
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part, PulleySpec
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.ignored_keys import FRICTION_KEYS, reject_keys
from mechanim_physics.systems.mechanism.compiler.layout_relations import ConnectorGeometry
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import MechanismPart
from mechanim_physics.systems.mechanism.visuals.decorations import ConnectorEndpoint, PolylineDecoration
from mechanim_physics.systems.mechanism.visuals.rope_decorations import HoleRopeDecoration

_PLACED_RANK = 2  # of an end whose keys put it on the table


class HolePart(MechanismPart):
    """A hole is a frictionless opening at the origin of a table that is seen from above. A rope passes
    through the hole to a hand or to a body that hangs under the table.
    """

    kind: ClassVar[str] = "hole"
    is_auxiliary: ClassVar[bool] = True
    roles: ClassVar[tuple[str, ...]] = ("body",)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        ropes = [part for part in parts.values() if self.name in getattr(part, "pulley_names", ())]
        if len(ropes) != 1 or ropes[0].get_value("over") != (self.name,):
            raise InputError.at(
                "", f'exactly one rope must have over = ["{self.name}"], with no pulley in that list.'
            )
        for part in parts.values():
            if self.name in (*part.target_names, part.reference_part_name):
                raise InputError.at("", f"{part.name} cannot act on a hole or be tied to it.")
            if isinstance(part, HolePart) and part is not self:
                raise InputError.at("", f"{part.name} is already at the origin. Keep one hole.")

    def apply_environment(self, environment: Environment, parts: Mapping[str, Part]) -> None:
        if not environment.is_top_view:
            raise InputError.at("", "a hole needs seen_from_above = true. From the side, use a pulley.")

    def declare_geometry(self, builder: ModelBuilder) -> None:
        body = BodySpec(self.name, 0.0, 0.0, pulley=PulleySpec("", "", None), can_collide=False)
        builder.add_body(body).set_position(0j)
        body.is_pinned = True
        body.winding_radius = body.characteristic_length = builder.dimensions.length_scale / 20
        body.visual.set_disc_radius(0.3 * builder.display_unit)


class HoleRoute(ConnectorGeometry):
    """The geometry of the rope `name` through a hole."""

    def __init__(self, builder: ModelBuilder, name: str, end_attachments: tuple[Attachment, Attachment]):
        self._builder, self._name = builder, name
        connection = builder.connections[name]
        self._hole = builder.bodies[connection.pulley_names[0]]
        self._end_attachments = end_attachments
        self.attachments = []
        key = f"{name}.ends"
        if set(connection.anchor_types) - {None, AnchorType.HAND}:
            raise InputError.at(key, "through a hole, a rope joins a body to another body or to the hand.")
        first_rank, second_rank = map(self._rank_as_table_end, connection.end_names)
        if min(first_rank, second_rank) >= _PLACED_RANK:
            raise InputError.at(key, "one end hangs under the table. Remove its position, or its on.")
        self.table_index = int(second_rank > first_rank)
        self._table_body = builder.bodies[connection.end_names[self.table_index]]
        self._load = load = builder.bodies.get(connection.end_names[1 - self.table_index])
        if any(end.torque_radius for end in end_attachments):
            raise InputError.at(f"{name}.axle", "through a hole, a rope cannot be wound. Give axle = 0.")
        if load:
            self._check_load(load)
            load.can_collide, load.is_below_surface = False, True
            load.layout.default_direction = -1j

    def _rank_as_table_end(self, name: str) -> int:
        """Return a number that is greater for the end that lies on the table."""
        if (body := self._builder.bodies.get(name)) is None:
            return -1
        part = self._builder.parts[name]
        if body.layout.is_placed or part.reference_part_name or part.is_hinged:
            return _PLACED_RANK
        return int((part.has_initial_velocity and not body.is_prescribed) or bool(body.friction_coefficients))

    def _check_load(self, load: BodySpec) -> None:
        builder = self._builder
        reject_keys(builder.parts[load.name], FRICTION_KEYS, f"{load.name} hangs under the table. Remove it.")
        for name, part in builder.parts.items():
            is_joined = load.name in (*part.linked_names, part.reference_part_name) and name != self._name
            if is_joined or (name == load.name and (part.is_auxiliary or part.has_length)):
                raise InputError.at(
                    name, f"{load.name} hangs under the table, so it must be a single block or ball."
                )

    def place_bodies(self) -> bool:
        builder, body, load = self._builder, self._table_body, self._load
        dimensions, unit = builder.dimensions, builder.display_unit
        if not body.layout.is_placed and builder.parts[body.name].reference_part_name:
            return False
        if not body.layout.is_placed or (
            builder.parts[body.name].reference_part_name not in ("", *builder.bodies)
            and body.layout.surface_location is None
        ):
            radius = dimensions.choose_dimension(f"{body.name}.position", dimensions.length_scale)
            body.set_position(complex(radius))
        table_end = self._end_attachments[self.table_index]
        if not (radial := table_end.initial_position):
            raise InputError.at(body.name, f"this starts in {self._hole.name}. Give it a position.")
        body.layout.default_direction = 1j * radial / abs(radial)
        max_radius = abs(radial)
        if trial := dimensions.last_trial:
            max_radius = float(abs(radial + trial.displacements[body.name]).max())
        self._side_view_origin = complex(max_radius + 5.5 * unit, 0.6 * max_radius)
        if load:
            margin = load.visual.half_height / unit + 2
            depth = dimensions.compute_clearance(f"{self._name}.length", load.name, 1j, margin)
            load.set_position(-1j * depth)
            load.visual.tangent_offset = self._side_view_origin.real
            load.visual.normal_offset = self._side_view_origin.imag
        lower_end = (
            Attachment(load) if load else Attachment(None, -1j * (2 * unit + max_radius - abs(radial)))
        )
        hole = Attachment(self._hole, torque_radius=self._hole.winding_radius)
        self.attachments = [table_end, hole, lower_end][:: 1 - 2 * self.table_index]
        return True

    def add_elements(self) -> None:
        """Add the weight of the hanging body, and the rope and the table's edge as seen from the side."""
        builder, origin, unit = self._builder, self._side_view_origin, self._builder.display_unit
        builder.figure.pivots.append(0j)
        builder.figure.has_potential_curve = False
        if self._load:
            builder.elements.append(Weight(self._load, builder.environment.gravity))
        table_end, _, lower_end = self.attachments[:: 1 - 2 * self.table_index]
        builder.figure.decorations += [
            PolylineDecoration.from_points(
                "slab", [origin + left * unit, origin + right * unit]
            ).assign_to_part("table")
            for left, right in ((-2.5, -0.3), (0.3, 2.5))
        ]
        builder.figure.decorations.append(
            PolylineDecoration.from_points("disc", [0, origin.real - 3.8 * unit]).assign_to_part("table")
        )
        builder.figure.decorations.append(
            HoleRopeDecoration(
                self._name,
                ConnectorEndpoint.from_attachment(table_end),
                origin,
                self._load.name if self._load else "",
                abs(table_end.initial_position) + abs(lower_end.initial_position),
            )
        )
