"""The layout of a linkage: a set of bodies that pin joints connect."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.layout_relations import Suspension
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.body import BodyPart
from mechanim_physics.systems.mechanism.parts.flat_surfaces import InclinePart
from mechanim_physics.systems.mechanism.parts.joints.loop_closure import (
    ClosureProblem,
    PointEquation,
    PointTerm,
    Pose,
)
from mechanim_physics.systems.mechanism.parts.rigid_bodies import RotatingPart
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.unit_vectors import make_unit_vector

_AXES = (1 + 0j, 1j)


class Pin(NamedTuple):
    """The two points that a joint holds together."""

    bodies: tuple[BodySpec, ...]
    arms: tuple[complex, ...]  # m, from each body's center, at an angle of 0


class LinkageLayout:
    """Sets the omitted angles and the relative positions of the bodies in `pins`. `key` is for errors."""

    def __init__(self, builder: ModelBuilder, pins: Sequence[Pin], key: str) -> None:
        self._builder = builder
        self._key = key
        self._bodies = [body for body in builder.bodies.values() if any(body in pin.bodies for pin in pins)]
        self._parts = [builder.get_part(body.name, BodyPart) for body in self._bodies]
        self._length_scale = max(body.length or body.radius for body in self._bodies) or 1.0
        self._pins = pins
        self._default_angle = 0.0  # rad, of a rod with no `angle`: that of an incline under two of the bodies
        self._pin_equations = [
            PointEquation(
                [
                    PointTerm(self._bodies.index(body), arm, sign)
                    for body, arm, sign in zip(*pin, (1, -1), strict=True)
                ],
                axis,
            )
            for pin in pins
            for axis in _AXES
        ]
        self._anchor_equations = [
            equation for index in range(len(self._bodies)) for equation in self._list_anchor_equations(index)
        ]

    def _list_anchor_equations(self, index: int) -> list[PointEquation]:
        """Return the equations that the placement keys of the body at `index` impose."""
        body, part = self._bodies[index], self._parts[index]
        center = [PointTerm(index)]
        if body.length and part.on:
            first_end = [PointTerm(index, complex(-body.length / 2))]
            x_equations = [PointEquation(first_end, 1 + 0j, part.at)] if isinstance(part.at, float) else []
            return [PointEquation(first_end, 1j), *x_equations]
        if body.layout.is_placed:
            return [
                PointEquation(center, 1 + 0j, body.position.real),
                PointEquation(center, 1j, body.position.imag),
            ]
        if self._is_on_floor(body):
            x_equations = [PointEquation(center, 1 + 0j, part.at)] if isinstance(part.at, float) else []
            return [PointEquation(center, 1j, body.radius), *x_equations]
        slope = self._builder.parts.get(body.surface_name)
        first = next(other for other in self._bodies if other.surface_name == body.surface_name)
        if isinstance(slope, InclinePart) and first is not body:
            self._default_angle = math.radians(slope.angle) * (1 if slope.rises == "right" else -1)
            normal = 1j * make_unit_vector(self._default_angle)
            terms = [*center, PointTerm(self._bodies.index(first), 0j, -1)]
            return [PointEquation(terms, normal, body.radius - first.radius)]
        if part.height is not None:
            height = part.height + body.radius + body.length / 2 * abs(math.sin(body.angle))
            return [PointEquation(center, 1j, height)]
        return []

    def _is_on_floor(self, body: BodySpec) -> bool:
        floor = self._builder.terrain.floor
        return bool(floor and body.surface_name == floor.source and not self._builder.environment.is_top_view)

    def _make_problem(self, equations: Sequence[PointEquation]) -> ClosureProblem:
        return ClosureProblem([*self._pin_equations, *equations], len(self._bodies), self._length_scale)

    def register_relations(self) -> None:
        """Solve the layout, and link the positions so that placing one body places all."""
        pose = self._solve_pose()
        for body, angle in zip(self._bodies, pose.angles.tolist(), strict=True):
            body.angle = angle
        self._check_overlaps(pose)
        positions = dict(zip(self._bodies, pose.positions.tolist(), strict=True))
        if any(equation.axis == 1 for equation in self._anchor_equations):
            for body in filter(self._is_on_floor, self._bodies):
                body.layout.surface_location = positions[body].real
        root = min(
            self._bodies,
            key=lambda body: (
                not body.surface_name,
                body.layout.surface_location is None or not body.surface_name,
                not body.layout.is_placed,
                body.layout.height is None,
                not self._builder.parts[body.name].is_hinged,
            ),
        )
        is_anchored = root.layout.is_placed and not root.surface_name
        relations = self._builder.relations
        relations.exclude_collisions(*(body.name for body in self._bodies))
        for body in self._bodies:
            body.layout.is_placed = False
            if not body.surface_name:
                body.visual.normal_offset = 0.0
        for body in self._bodies:
            if body is not root:
                offset = positions[body] - positions[root]
                root.link_position(body, offset)
                relations.dependent_bodies.add(body.name)
                if body.surface_name and body.surface_name == root.surface_name:
                    relations.spacings[frozenset((root.name, body.name))] = offset.__abs__
                if not (root.surface_name or body.surface_name):
                    drop = -offset.imag
                    relations.suspensions.append(Suspension(root.name, body.name, drop.__float__))
        if is_anchored:
            root.set_position(positions[root])
        self._zero_omitted_spins(pose.angles)

    def _solve_pose(self) -> Pose:
        """Return the pose in which each omitted angle, in file order, is the default if the pins allow it."""
        problem = self._make_problem(self._anchor_equations)
        angles = np.array(
            [
                self._default_angle if body.length and not self._has_explicit_angle(index) else body.angle
                for index, body in enumerate(self._bodies)
            ]
        )
        if pose := problem.solve_pose(angles, ()):
            return pose
        rod_indices = [index for index, body in enumerate(self._bodies) if body.length]
        omitted_indices = [index for index in rod_indices if not self._has_explicit_angle(index)]
        rounded_indices = [index for index in rod_indices if round(math.degrees(angles[index]), 9) % 15]

        def iterate_poses(free_indices: list[int]) -> Iterator[Pose]:
            """Yield the exact solutions or, if there is none, those that correct the rounded angles."""
            pose = None
            for pose in problem.iterate_poses(angles, free_indices):
                yield pose
            if pose is None and rounded_indices:
                yield from problem.iterate_poses(angles, free_indices, rounded_indices)

        for index in list(omitted_indices):
            remaining_indices = [other for other in omitted_indices if other != index]
            if any(iterate_poses(remaining_indices)):
                omitted_indices = remaining_indices
        if poses := list(iterate_poses(omitted_indices)):
            return self._choose_pose(poses, omitted_indices)
        raise InputError.at(
            self._key,
            f"{join_names([body.name for body in self._bodies])} do not meet at their joints. "
            "Check each length, at, position and angle. An angle that a closed frame fixes may be left out.",
        )

    def _has_explicit_angle(self, index: int) -> bool:
        return any(map(self._parts[index].is_field_set, ("angle", "turned")))

    def _choose_pose(self, poses: list[Pose], omitted_indices: Sequence[int]) -> Pose:
        """Return the highest of `poses`. If there is another, record the angle that selects it as assumed."""
        lengths = np.array([body.length for body in self._bodies])
        if self._builder.terrain.floor and self._anchor_equations:
            poses = [
                pose
                for pose in poses
                if (pose.positions.imag - lengths / 2 * np.abs(np.sin(pose.angles))).min()
                > -COINCIDENCE_TOLERANCE * self._length_scale
            ] or poses
        reference_index = next((index for index in range(len(lengths)) if index not in omitted_indices), 0)
        poses.sort(
            key=lambda pose: (
                -round((pose.positions - pose.positions[reference_index]).imag.sum() / self._length_scale, 6),
                -(pose.positions - pose.positions[reference_index]).real.sum(),
            )
        )
        if len(poses) == 1:
            return poses[0]
        differences = np.abs(poses[0].angles - poses[1].angles).round(6)
        index = omitted_indices[int(differences[list(omitted_indices)].argmax())]
        key = self._parts[index].qualify_key("angle")
        return poses[self._builder.dimensions.choose_dimension(key, 1.0) != 1]

    def _check_overlaps(self, pose: Pose) -> None:
        """Raise InputError if an omitted angle folds a rod onto the one to which it is joined."""
        for (first, second), _ in self._pins:
            indices = [self._bodies.index(body) for body in (first, second)]
            distance = abs(pose.positions[indices[0]] - pose.positions[indices[1]])
            is_folded = (
                first.length
                and second.length
                and abs(math.sin(first.angle - second.angle)) < COINCIDENCE_TOLERANCE
                and distance < (first.length + second.length) / 2 * (1 - COINCIDENCE_TOLERANCE)
            )
            for index in indices[::-1] if is_folded else ():
                if not self._has_explicit_angle(index):
                    raise InputError.at(
                        self._parts[index].qualify_key("angle"),
                        f"this is missing, and at 0° {first.name} and {second.name} overlap. Give it.",
                    )

    def _zero_omitted_spins(self, angles: Array) -> None:
        """Start each body without spin, unless the file gives one or the joints require one."""
        equations = []
        free_indices = []
        for index, (body, part) in enumerate(zip(self._bodies, self._parts, strict=True)):
            if isinstance(part, RotatingPart) and part.is_hinged:
                equations += [
                    PointEquation([PointTerm(index, part.compute_hinge_arm(body))], axis) for axis in _AXES
                ]
            elif body.is_prescribed or part.is_field_set("speed") or part.is_field_set("velocity"):
                equations += [PointEquation([PointTerm(index)], axis) for axis in _AXES]
            elif part.on and not self._builder.environment.is_top_view:
                equations.append(PointEquation([PointTerm(index, complex(-body.length / 2))], 1j))
            is_rolling = body.surface_name and not self._builder.environment.is_top_view
            if isinstance(part, RotatingPart) and not (part.has_explicit_rotation or is_rolling):
                free_indices.append(index)
        problem = self._make_problem(equations)
        for index in free_indices[::-1]:
            if not problem.is_angle_determined(angles, index, free_indices):
                free_indices.remove(index)
                self._bodies[index].has_spin = True


def compute_pin_position(body: BodySpec, arm: complex) -> complex:
    """Return the initial position in m of the point at `arm` in the frame of `body`."""
    return body.position + arm * make_unit_vector(body.angle)
