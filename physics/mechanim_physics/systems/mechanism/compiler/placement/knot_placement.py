"""The direction of ropes and springs that are joined by knots to a body on a surface."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.layout_relations import LengthFunction
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder


@dataclass(eq=False)
class SurfaceNetwork:
    """Connectors that run parallel to the surface of `base`, outward from it through knots."""

    builder: ModelBuilder
    base: BodySpec
    paths: dict[str, tuple[str, ...]]  # by end name, the names of the connectors from `base` to that end
    has_edge_pulley: bool = False  # whether one of the connectors goes over the elevated end of the surface

    def _list_other_bodies(self) -> list[BodySpec]:
        bodies = (self.builder.bodies.get(name) for name in self.paths if name != self.base.name)
        return [body for body in bodies if body and body.surface_name]

    def _find_side(self) -> int:
        """Return the side of `base` on which the knots are: −1 left, 1 right."""
        if self.has_edge_pulley:
            return max(self.builder.terrain.static_surfaces[self.base.surface_name].elevated_ends)
        for body in self._list_other_bodies():
            is_placed = body.layout.is_placed and self.base.layout.is_placed
            return -1 if is_placed and dot(self.base.tangent, body.position - self.base.position) < 0 else 1
        for name, path in self.paths.items():
            if name not in self.builder.bodies:
                connection = self.builder.connections[path[-1]]
                direction = self.builder.parts[path[-1]].get_value("direction")
                is_leftward = (
                    math.cos(math.radians(direction)) < 0
                    if isinstance(direction, float)
                    else connection.is_reversed
                )
                return -1 if (connection.end_names[0] == name) != is_leftward else 1
        return 1

    def contains_connector(self, name: str) -> bool:
        """Return whether each end of the connector `name` is a knot, a wall or a body on a surface."""
        connection = self.builder.connections[name]
        return all(
            anchor_type in (AnchorType.SIDE, AnchorType.HAND)
            if anchor_type
            else self.builder.parts[end].is_junction or self.builder.bodies[end].surface_name
            for end, anchor_type in zip(connection.end_names, connection.anchor_types, strict=True)
        )

    def compute_direction(self, name: str) -> complex:
        """Return the unit vector from the first end of the connector `name` to its second."""
        first_rank, second_rank = (
            len(self.paths[end]) if end == self.base.name or _is_knot(self.builder, end) else math.inf
            for end in self.builder.connections[name].end_names
        )
        return self.base.tangent * self._find_side() * (1 if first_rank <= second_rank else -1)

    @property
    def _hanging_bodies(self) -> list[BodySpec]:
        if self.has_edge_pulley:
            return []
        bodies = (self.builder.bodies.get(name) for name in self.paths if not _is_knot(self.builder, name))
        return [body for body in bodies if body and not body.surface_name and not body.is_pinned]

    def compute_connector_length(self, name: str, get_length: LengthFunction) -> float:
        """Return `get_length()` in m, or more if a body must hang from a knot beyond the surface's edge."""
        builder, base = self.builder, self.base
        loads = self._hanging_bodies if builder.environment.in_plane_gravity else []
        if not loads or base.name not in builder.connections[name].end_names:
            return get_length()
        surface = builder.terrain.static_surfaces.get(builder.find_supporting_surface(base.name))
        if surface is None:
            raise InputError.at(
                f"{base.name}.on", f"{loads[0].name} would hang below {base.surface_name}. Use a table."
            )
        if builder.parts[name].is_field_set("length") or not base.layout.is_placed:
            return get_length()
        side, segment = self._find_side(), surface.segments[0]
        edge = segment.compute_point(segment.get_end_distance(side))
        distance = side * dot(base.tangent, edge - base.display_center) + loads[0].visual.half_width
        return builder.dimensions.choose_dimension(f"{name}.length", distance + 0.6 * builder.display_unit)

    def _compute_path_length(self, end_name: str) -> float:
        return sum(self.builder.relations.connectors[name].get_length() for name in self.paths[end_name])

    def _compute_edge_clearance(self, knot_name: str) -> float:
        """Return the distance in m from `base` to the edge, which the knot must not reach."""
        direction = self._find_side() * self.base.tangent
        key = f"{self.base.surface_name}.length"
        travel = self.builder.dimensions.compute_clearance(key, knot_name, direction, 0.5)
        return self._compute_path_length(knot_name) + travel

    def register_spacings(self) -> None:
        """Reserve the length of the connectors between `base` and each other body or anchor."""
        builder = self.builder
        if self.has_edge_pulley:
            knot_name = max(
                filter(partial(_is_knot, builder), self.paths), key=lambda name: len(self.paths[name])
            )
            self.base.layout.clearances[self._find_side()] = partial(self._compute_edge_clearance, knot_name)
            return
        for body in self._list_other_bodies():
            get_length = partial(self._compute_path_length, body.name)
            builder.relations.spacings[frozenset((self.base.name, body.name))] = get_length
        for name in () if self._hanging_bodies else self.paths.keys() - builder.bodies.keys():
            self.base.layout.clearances[self._find_side()] = partial(self._compute_path_length, name)


def _is_knot(builder: ModelBuilder, name: str) -> bool:
    return name in builder.bodies and builder.parts[name].is_junction


def find_connector_paths(
    builder: ModelBuilder, start_name: str, knot_name: str
) -> dict[str, tuple[str, ...]]:
    """Return the connectors from `start_name` to each end that is reachable through knots alone.

    If `start_name` is not a knot, only its connectors to the knots reachable from `knot_name` count.
    """
    members = None if start_name == knot_name else find_connector_paths(builder, knot_name, knot_name)
    paths: dict[str, tuple[str, ...]] = {start_name: ()}
    queue = [start_name]
    for node in queue:
        for name, connection in builder.connections.items():
            for end in connection.end_names if node in connection.end_names else ():
                is_member = members is None or (
                    end in members and (_is_knot(builder, end) or _is_knot(builder, node))
                )
                if is_member and end not in paths:
                    paths[end] = (*paths[node], name)
                    queue += [end] * _is_knot(builder, end)
    return paths


def find_surface_network(builder: ModelBuilder, *end_names: str) -> SurfaceNetwork | None:
    """Return the network of the first knot among `end_names`, or None if there is none or it is vertical."""
    knot_name = next((name for name in end_names if _is_knot(builder, name)), None)
    if knot_name is None:
        return None
    members = find_connector_paths(builder, knot_name, knot_name)
    base = next(
        (body for body in builder.bodies.values() if body.name in members and body.surface_name), None
    )
    if base is None or any(builder.connections[name].pulley_names for name in members[base.name]):
        return None  # a knot beyond a pulley hangs
    has_branch = len(members) != 2 + sum(_is_knot(builder, name) for name in members)
    terminal_types = []
    has_edge_pulley = False
    for name, connection in builder.connections.items():
        if not any(end in members and _is_knot(builder, end) for end in connection.end_names):
            continue
        surface = builder.terrain.static_surfaces.get(base.surface_name)
        if connection.pulley_names and (has_branch or not (surface and surface.elevated_ends)):
            raise InputError.at(
                f"{name}.over",
                f"a knot joins a rope over a pulley to {base.name} only in one line, on a table or incline. "
                f"Use a small block on {base.surface_name} in place of {knot_name}.",
            )
        has_edge_pulley |= bool(connection.pulley_names)
        terminal_types += [
            anchor_type
            for end, anchor_type in zip(connection.end_names, connection.anchor_types, strict=True)
            if end != base.name and not _is_knot(builder, end)
        ]
    if not has_edge_pulley and all(anchor_type is AnchorType.OVERHEAD for anchor_type in terminal_types):
        return None
    return SurfaceNetwork(builder, base, find_connector_paths(builder, base.name, knot_name), has_edge_pulley)


def count_connectors_to_ground(builder: ModelBuilder, end_names: Sequence[str], name: str) -> int | None:
    """Return the number of connectors from the floor to `name`, through a knot among `end_names`, or None."""
    for knot_name in filter(partial(_is_knot, builder), end_names):
        for ground_name, path in find_connector_paths(builder, knot_name, knot_name).items():
            if (
                ground_name not in builder.bodies
                and AnchorType.GROUND in builder.connections[path[-1]].anchor_types
            ):
                return len(find_connector_paths(builder, ground_name, knot_name)[name])
    return None
