"""The left-to-right order of the bodies that share a surface and a lane."""

from collections.abc import Iterator
from itertools import islice, pairwise, permutations

from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_MAX_ORDER_COUNT = 24

_Group = tuple[BodySpec, ...]  # consecutive bodies whose spacing is fixed by `gap`


def list_body_rows(builder: ModelBuilder) -> list[list[BodySpec]]:
    """Return the bodies of each surface and lane, from left to right. Free bodies may form rows too."""
    surface_lanes = dict.fromkeys((body.surface_name, body.lane) for body in builder.bodies.values())
    return [
        [body for body in builder.get_bodies_on(surface_name) if body.lane == lane]
        for surface_name, lane in surface_lanes
        if surface_name or builder.relations.has_free_row
    ]


def _has_free_row(builder: ModelBuilder) -> bool:
    """Return whether all bodies are weightless in the plane, unplaced, and move along one horizontal line."""
    return not (
        builder.environment.in_plane_gravity
        or builder.has_gravity_source
        or any(part.linked_names or part.reference_part_name for part in builder.parts.values())
        or any((force.direction or 0.0) % 180 for force in builder.applied_forces)
        or any(
            body.layout.is_placed or body.velocity.imag or not body.can_collide
            for body in builder.bodies.values()
        )
    )


def assign_body_order(builder: ModelBuilder) -> None:
    """Set each body's `layout.order_index` from the arrangement of `builder`."""
    for body in builder.bodies.values():
        body.layout.order_index = body.index
    builder.relations.has_free_row = _has_free_row(builder)
    for row in list_body_rows(builder):
        if row[0].layout.gap == 0 and not _can_follow_slope(builder, row[0]):
            row[0].layout.gap = None  # there is nothing before it to touch
        if len(row) < 2 or row[0].layout.gap is not None:
            continue
        key = f"{row[0].name}.order"
        orders = _list_orders(builder, _group_by_gap(row))
        order = orders[builder.dimensions.arrangement.select_option(key, len(orders))]
        bodies = [body for group in order for body in _orient_group(builder, group)]
        for body, replaced_body in zip(bodies, row, strict=True):
            body.layout.order_index = replaced_body.index
        if any(body.layout.surface_location is None for body in row):
            surface = f" on {row[0].surface_name}" if row[0].surface_name else ""
            builder.dimensions.log.descriptions[key] = (
                f"From left to right{surface}, the order is {', '.join(body.name for body in bodies)}."
            )


def _can_follow_slope(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether the `gap` of `body`, which is first in its row, may count from a surface's foot."""
    terrain = builder.terrain
    return bool(terrain.static_surfaces and terrain.floor and body.surface_name == terrain.floor.source)


def _orient_group(builder: ModelBuilder, group: _Group) -> _Group:
    """Return `group` from left to right. If that reverses it, move each gap to the right-hand body."""
    surface = builder.parts.get(group[0].surface_name)
    if (
        len(group) < 2
        or (surface and surface.is_curved)  # the first body starts at the track's beginning
        or not builder.dimensions.arrangement.is_default_overridden(f"{group[1].name}.gap")
    ):
        return group
    for previous, body in pairwise(group):
        previous.layout.gap, previous.layout.gap_owner_name = body.layout.gap, body.name
    group[-1].layout.gap = None
    return group[::-1]


def _group_by_gap(row: list[BodySpec]) -> tuple[_Group, ...]:
    groups: list[_Group] = []
    for body in row:
        groups.append((body,) if body.layout.gap is None else (*groups.pop(), body))
    return tuple(groups)


def _list_orders(builder: ModelBuilder, groups: tuple[_Group, ...]) -> list[tuple[_Group, ...]]:
    """Return orders of `groups`: the file's, its reverse, those along the connectors, and then others.

    Groups that have an `at` keep their relative order.
    """
    connected_order = tuple(_iterate_connected_groups(builder, groups))
    orders = dict.fromkeys(
        [
            *(groups, groups[::-1], connected_order, connected_order[::-1]),
            *(groups[index:] + groups[:index] for index in range(len(groups))),
            *islice(permutations(groups), _MAX_ORDER_COUNT),
        ]
    )
    located_groups = [
        group for group in groups if any(body.layout.surface_location is not None for body in group)
    ]
    return [
        order for order in orders if [group for group in order if group in located_groups] == located_groups
    ][:_MAX_ORDER_COUNT]


def _iterate_connected_groups(builder: ModelBuilder, groups: tuple[_Group, ...]) -> Iterator[_Group]:
    """Yield `groups` so that each train of bodies, joined by ropes or springs, runs from end to end."""
    groups_by_name = {body.name: group for group in groups for body in group}
    neighbors: dict[_Group, set[_Group]] = {group: set() for group in groups}
    for connection in builder.connections.values():
        first, second = map(groups_by_name.get, connection.end_names)
        if first and second and first != second and not connection.pulley_names:
            neighbors[first].add(second)
            neighbors[second].add(first)
    remaining = list(groups)
    candidates: list[_Group] = []
    while remaining:
        group = min(candidates or remaining, key=lambda other: len(neighbors[other]) > 1)
        remaining.remove(group)
        candidates = [other for other in remaining if other in neighbors[group]]
        yield group
