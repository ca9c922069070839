"""The knot, a massless point at which ropes and springs meet."""

from collections.abc import Mapping
from typing import ClassVar

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.constraints.knots import NetForceMonitor
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.ignored_keys import reject_keys
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.knot_placement import (
    find_connector_paths,
    find_surface_network,
)
from mechanim_physics.systems.mechanism.parts.base import MechanismPart


class KnotPart(MechanismPart):
    """A knot is a massless point at which ropes and springs meet. The forces on a knot always balance."""

    kind: ClassVar[str] = "knot"
    is_auxiliary: ClassVar[bool] = True
    is_junction: ClassVar[bool] = True
    roles: ClassVar[tuple[str, ...]] = ("body",)

    def check_consistency(self, parts: Mapping[str, Part]) -> None:
        if sum(self.name in part.target_names for part in parts.values()) < 2:
            raise InputError.at(
                "", f"a knot joins two or more ropes or springs. Name {self.name} in the ends of each."
            )
        for part in parts.values():
            if part.reference_part_name == self.name:
                raise InputError.at("", f"{part.name} cannot be placed on a knot. Join them with a rope.")

    def declare_geometry(self, builder: ModelBuilder) -> None:
        body = builder.add_body(BodySpec(self.name, 0.0, can_collide=False))
        body.visual.set_disc_radius(0.2 * builder.display_unit)

    def register_relations(self, builder: ModelBuilder) -> None:
        if network := find_surface_network(builder, self.name):
            network.register_spacings()

    def place_bodies(self, builder: ModelBuilder) -> bool:
        return builder.bodies[self.name].layout.is_placed

    def add_elements(self, builder: ModelBuilder) -> None:
        # Later parts append to both lists, until the Model freezes them.
        links = builder.relations.knot_links.setdefault(self.name, [])
        builder.elements.append(NetForceMonitor(builder.bodies[self.name], builder.elements, links))

    def check_ignored_keys(self, builder: ModelBuilder) -> None:
        """Reject lengths that would imply a stretch, since only `stretch` sets it at a knot."""
        paths = find_connector_paths(builder, self.name, self.name)
        names = {path[-1] for path in paths.values() if path}
        is_distance_given = any(
            builder.parts[name].is_field_set(key)
            for name in paths.keys() & builder.bodies.keys()
            for key in ("position", "gap", "at", "height")
        )
        fixed_end_count = sum(
            not builder.parts[name].is_junction
            and (name in builder.bodies or builder.parts[name].is_field_set("height"))
            for name in paths.keys() & builder.parts.keys()
        )
        if is_distance_given and fixed_end_count > 1:
            for name in sorted(names):
                reject_keys(
                    builder.parts[name],
                    ("length",),
                    f"the ends beyond {self.name} have positions. Remove it.",
                )
