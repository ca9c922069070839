"""The penalty of an arrangement: the number of ways in which its parts fail to act in a trial run."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from mechanim_physics.multibody.forces.springs import CompressionSpring
from mechanim_physics.multibody.solver.accepted_step import ForceKey
from mechanim_physics.multibody.tolerances import FORCE_TOLERANCE, TRAJECTORY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.placement.body_order import list_body_rows
from mechanim_physics.systems.mechanism.trigger_resolution import SimulationResult
from mechanim_physics.trajectory.trajectory import Signal


def compute_penalty(result: SimulationResult, is_restitution_set: bool) -> int:
    """Return the number of criteria that the trial `result` violates. It is 0 if every part acts."""
    trial = _TrialEvaluator(result)
    return sum(
        [
            *trial.check_ropes(),
            *trial.check_tow_bars(),
            *trial.check_compression_springs(),
            *trial.check_connector_paths(),
            *trial.check_bursts(),
            *trial.check_obstacles(),
            *trial.check_wedges(),
            *trial.check_contacts(),
            *trial.check_targets(is_restitution_set),
        ]
    )


class _TrialEvaluator:
    """The criteria for one trial. Each `check_` method yields True for a violation."""

    def __init__(self, result: SimulationResult) -> None:
        self._builder = result.builder
        self._simulation = result.simulation
        self._summary = result.to_trial_summary()
        self._steps = [step for step in result.simulation.steps if step.start_time < result.end_time]
        self._rows = list_body_rows(result.builder)
        self._compression_springs = [
            element for element in result.builder.elements if isinstance(element, CompressionSpring)
        ]
        self._rope_names = [
            name for name in self._builder.connections if "tension" in self._builder.parts[name].signal_units
        ]

    def _has_event(self, event_name: str, *part_names: str) -> bool:
        return any(
            event.name == event_name and set(part_names) <= set(event.bodies)
            for event in self._simulation.events
        )

    def _has_moved(self, body: BodySpec, direction: complex, other_name: str = "") -> bool:
        """Return whether `body` ever passes its start along `direction`, relative to `other_name`."""
        displacements = self._summary.project_displacement(body.name, direction, other_name)
        scale = np.abs(self._summary.displacements[body.name]).max()
        return bool(displacements.max() > TRAJECTORY_TOLERANCE * scale)

    def check_ropes(self) -> Iterator[bool]:
        """A rope must pull, and must do so before it goes slack."""
        for name in self._rope_names:
            channel = "signals", Signal(name, "tension", "N")
            was_slack, has_pulled = False, False
            for step in self._steps:
                was_slack |= channel not in step.outputs
                force_scale = np.abs(step.dynamics.solution.multipliers).max(initial=0)
                if np.abs(step.outputs.get(channel, 0.0)).max() > TRAJECTORY_TOLERANCE * force_scale:
                    has_pulled = True
                    break
            yield was_slack
            yield not (has_pulled or self._has_event("taut", name))

    def check_tow_bars(self) -> Iterator[bool]:
        """The only driven end of a rope that bears no weight must lead, though a rigid rope can push."""
        builder = self._builder
        for name in self._rope_names:
            connection = builder.connections[name]
            ends = [builder.bodies[end] for end in connection.end_names if end in builder.bodies]
            if connection.pulley_names or len(ends) != 2 or ends[0].surface_name != ends[1].surface_name:
                continue
            if builder.environment.in_plane_gravity and not ends[0].surface_name:
                continue
            for body, other in (ends, ends[::-1]):
                if self._is_towing(body, other):
                    velocity = next(filter(None, self._summary.velocities[body.name]), 0j)
                    offset = other.position - body.position
                    yield dot(velocity, offset) > 0.99 * abs(velocity * offset)

    def _is_driven(self, body: BodySpec) -> bool:
        return body.is_prescribed or any(
            force.body_name == body.name for force in self._builder.applied_forces
        )

    def _is_towing(self, body: BodySpec, other: BodySpec) -> bool:
        """Return whether only `body` is driven, and it is prescribed, gains speed or alone has a speed."""
        if not self._is_driven(body) or self._is_driven(other):
            return False
        speeds = np.abs(self._summary.velocities[body.name][:2])
        has_speed, has_other_speed = (
            self._builder.parts[member.name].has_initial_velocity for member in (body, other)
        )
        return body.is_prescribed or speeds[-1] > speeds[0] or (has_speed and not has_other_speed)

    def check_compression_springs(self) -> Iterator[bool]:
        """A spring that only pushes must be approached. A launcher must fire uphill or toward the terrain."""
        for spring in self._compression_springs:
            first, second = (attachment.body for attachment in spring.attachments)
            body = first or second
            assert isinstance(body, BodySpec)
            inward_direction = spring.direction if first else -spring.direction
            if not spring.is_initially_compressed:
                other_name = second.name if first and second else ""
                is_reached = self._has_event("impact", spring.owner)
                yield not (is_reached or self._has_moved(body, inward_direction, other_name))
                yield (
                    dot(inward_direction, self._get_relative_velocity(body, other_name)) < 0
                    and not is_reached
                )
            elif body.surface_name and not (first and second):
                yield inward_direction.imag > TRAJECTORY_TOLERANCE or self._is_terrain_behind(
                    body, -inward_direction
                )

    def _get_relative_velocity(self, body: BodySpec, other_name: str) -> complex:
        velocities = self._summary.velocities
        return complex(velocities[body.name][0] - (velocities[other_name][0] if other_name else 0))

    def _is_terrain_behind(self, body: BodySpec, direction: complex) -> bool:
        """Return whether `body` starts level, with all curved or unoccupied surfaces opposite `direction`."""
        builder = self._builder
        offsets = [
            segment.compute_point((segment.start_distance + segment.end_distance) / 2) - body.position
            for name, surface in builder.terrain.static_surfaces.items()
            for segment in surface.segments
            if segment is not body.segment and (name == body.surface_name or not builder.get_bodies_on(name))
        ]
        is_level = abs(direction.imag) <= TRAJECTORY_TOLERANCE
        return is_level and bool(offsets) and all(offset.real * direction.real < 0 for offset in offsets)

    def check_connector_paths(self) -> Iterator[bool]:
        """A connector along a surface must not pass through another body of its row."""
        builder = self._builder
        one_way_names = {*self._rope_names, *(spring.owner for spring in self._compression_springs)}
        for row in self._rows:
            for name, geometry in builder.relations.connectors.items():
                for start, end in pairwise(geometry.attachments):
                    members = [body for body in row if body is start.body or body is end.body]
                    if len(members) == 2:
                        yield abs(row.index(members[0]) - row.index(members[1])) > 1
                    elif members and name in one_way_names:
                        (body,) = members
                        offset = (end.initial_position - start.initial_position) * (
                            1 if body is start.body else -1
                        )
                        distance = dot(body.tangent, offset)
                        yield abs(distance) > 0.99 * abs(offset) and body is not row[-(distance > 0)]

    def check_bursts(self) -> Iterator[bool]:
        """The pieces of an explosion must not be thrown into each other."""
        events = self._simulation.events
        for burst in (event for event in events if event.name == "burst"):
            yield any(
                event.name == "impact" and event.time == burst.time and set(event.bodies) <= set(burst.bodies)
                for event in events
            )

    def check_obstacles(self) -> Iterator[bool]:
        """Some body must move toward each wall, and toward the foot of each unoccupied slope."""
        builder = self._builder
        slope_directions = [
            complex(*surface.elevated_ends)
            for name, surface in builder.terrain.static_surfaces.items()
            if len(surface.elevated_ends) == 1 and not builder.get_bodies_on(name)
        ]
        if builder.relations.default_direction_sign:
            slope_directions += [
                complex(surface.segments[0].origin.real - body.position.real)
                for name, surface in builder.terrain.static_surfaces.items()
                if builder.parts[name].is_curved and not builder.get_bodies_on(name)
                for body in list(builder.bodies.values())[:1]
            ]
        for direction in slope_directions:
            yield not self._has_any_moved(direction)
        for direction in builder.relations.obstacle_directions.values():  # a body may be pressed against it
            yield not self._has_any_moved(direction) and self._has_any_moved(-direction)

    def _has_any_moved(self, direction: complex) -> bool:
        return any(self._has_moved(body, direction) for body in self._builder.bodies.values())

    def check_wedges(self) -> Iterator[bool]:
        """A body that heads for an unoccupied wedge must arrive at its foot."""
        for row in self._rows:
            for left, right in pairwise(row):
                for wedge, body, side in ((right, left, -1), (left, right, 1)):
                    top = wedge.layout.top_surface
                    if top and not top.start_distances and self._builder.parts[wedge.name].is_sloped:
                        foot_neighbor_index = row.index(wedge) - side
                        yield (
                            side not in top.segment.terminal_ends
                            and not 0 <= foot_neighbor_index < len(row)
                            and self._has_moved(body, -side * body.tangent)
                        )

    def _list_unlinked_pairs(self, row: list[BodySpec]) -> list[tuple[BodySpec, BodySpec]]:
        """Return the neighbors in `row` that can collide, and that no part joins."""
        return [
            (left, right)
            for left, right in pairwise(row)
            if not (left.is_prescribed and right.is_prescribed)
            and not any(
                {left.name, right.name} <= set(part.linked_names) for part in self._builder.parts.values()
            )
        ]

    @cached_property
    def _force_pairs(self) -> set[tuple[str, str]]:
        """The name of the body and of the source of each force that is nonzero at some time."""
        magnitudes: dict[tuple[str, str], float] = {}
        names = list(self._builder.bodies)
        for step in self._steps:
            for (table_name, key), values in step.compute_channels({}).items():
                if table_name == "vectors" and isinstance(key, ForceKey):
                    pair = names[key.body_index], key.source
                    magnitudes[pair] = max(magnitudes.get(pair, 0.0), float(np.abs(values).max()))
        tolerance = FORCE_TOLERANCE * max(magnitudes.values(), default=0.0)
        return {pair for pair, magnitude in magnitudes.items() if magnitude > tolerance}

    def _is_idle(self, body: BodySpec) -> bool:
        """Return whether `body` never moves, and no part that targets it exerts a force on it."""
        return not self._summary.displacements[body.name].any() and not any(
            body.name in part.target_names and (body.name, name) in self._force_pairs
            for name, part in self._builder.parts.items()
        )

    def _is_pushed_pair(self, left: BodySpec, right: BodySpec) -> bool:
        """Return whether `left` and `right` start in contact, and are driven or slide together."""
        left_velocity, right_velocity = (self._summary.velocities[body.name][0] for body in (left, right))
        are_sliding = left_velocity == right_velocity and bool(left_velocity or left.tangent.imag)
        return right.layout.gap == 0 and (are_sliding or self._is_driven(left) or self._is_driven(right))

    def check_contacts(self) -> Iterator[bool]:
        """A pushed body must press on its neighbor or its load, and an undirected force on each `against`."""
        for row in self._rows:
            for left, right in self._list_unlinked_pairs(row):
                yield self._is_pushed_pair(left, right) and not self._has_interacted(left, right)
        for body in self._builder.bodies.values():
            carrier = self._builder.bodies.get(body.surface_name)
            if carrier and self._builder.parts[carrier.name].is_sloped and self._is_driven(carrier):
                yield (body.name, carrier.name) not in self._force_pairs
            if body.obstacle_name and self._builder.relations.default_direction_sign:
                yield (body.name, body.obstacle_name) not in self._force_pairs

    def _has_interacted(self, left: BodySpec, right: BodySpec) -> bool:
        """Return whether `left` and `right` exert a force on each other, or collide at the start."""
        return (left.name, right.name) in self._force_pairs or any(
            event.name == "impact" and not event.time and {left.name, right.name} <= set(event.bodies)
            for event in self._simulation.events
        )

    def _is_converging(self, left: BodySpec, right: BodySpec) -> bool:
        if self._has_moved(left, left.tangent, right.name) or self._has_event(
            "impact", left.name, right.name
        ):
            return True
        if self._is_pushed_pair(left, right):
            return self._has_interacted(left, right)
        if right.layout.gap is None:
            return False
        # A pursuit across a stated gap may close it only after the trial has ended.
        velocities = self._summary.velocities
        speeds = dot(left.tangent, velocities[left.name] - velocities[right.name])
        tolerance = TRAJECTORY_TOLERANCE * np.abs([velocities[left.name], velocities[right.name]]).max()
        has_pursuer = self._has_moved(left, left.tangent) or self._has_moved(right, -left.tangent)
        is_gaining = has_pursuer and speeds[-1] > speeds[-2] + tolerance
        return bool(speeds[-1] > tolerance or is_gaining)

    def check_targets(self, is_restitution_set: bool) -> Iterator[bool]:
        """Two bodies of a row must converge if an impact is required, or if one is otherwise idle."""
        builder = self._builder
        is_impact_missing = not self._summary.event_counts["impact"] and builder.dimensions.is_event_required(
            "impact"
        )
        for row in self._rows:
            pairs = self._list_unlinked_pairs(row)
            converging_pairs = [
                {left.name, right.name} for left, right in pairs if self._is_converging(left, right)
            ]
            for body in row:
                if target_name := builder.parts[body.name].slide_target_name:
                    yield {body.name, target_name} not in converging_pairs
            if pairs and not converging_pairs:
                yield is_restitution_set or is_impact_missing or any(map(self._is_idle, row))
