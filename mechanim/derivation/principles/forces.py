"""Newton's second law, and the laws of the forces in it."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import sympy

from mechanim.analysis.diagrams.free_bodies.components import compute_tangents, find_sign, is_upright
from mechanim.derivation.explanations.cases import explain_case
from mechanim.derivation.explanations.phases import select_radial_template
from mechanim.derivation.explanations.remarks import (
    explain_acceleration,
    explain_symmetry,
    explain_system_acceleration,
)
from mechanim.derivation.model.dynamics import MotionModel, SymbolicForce
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.model.kinematics import split_direction
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.diagram_axes import DiagramAxes
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import PlanarArray

_OTHER_AXES_COST, _UPRIGHT_AXES_COST = 0.3, 0.01
_ROPE_AXES_COST = 1.0  # more, so that two horizontal and vertical equations are taken instead of one
_LEVEL_TEMPLATES = ("{body}, along $y$", "{body}, along $-y$")  # where no axis is vertical
_SYSTEM_COST = -0.08  # a book finds the common acceleration first
_SHARED_SUPPORT_COST = 1.0  # so that each body has its own equation for its normal force


def list_force_nodes(model: MotionModel) -> list[Node]:
    """Return both sides of each breakpoint, apart from the time before the run."""
    return [node for node in model.runs.snapshots if node != Node(0, False)]


def _has_separate_supports(forces: Sequence[SymbolicForce], axis: PlanarArray) -> bool:
    """Return whether one surface pushes on several bodies along `axis`."""
    sources = [
        force.source
        for force in forces
        if force.kind == "normal"
        and force.vector
        and is_equal((force.vector[0].direction / axis).imag, 0.0, 0.1)
    ]
    return len(set(sources)) < len(sources)


class SecondLaw(Principle):
    name, method = "second_law", "forces"

    def offer_equations(self) -> None:
        model = self.model
        knots = [(body,) for body, entry in enumerate(model.bodies) if not entry.mass]
        carriers = [  # a movable pulley with its load
            (load, body)
            for body, entry in enumerate(model.bodies)
            if entry.carried_body and (load := model.find_body(entry.carried_body)) is not None
        ]
        for node in list_force_nodes(model):
            accelerations = model.runs.snapshots[node].accelerations
            for bodies in dict.fromkeys([*model.list_systems(), *knots, *carriers]):
                if all(is_equal(accelerations[body], accelerations[bodies[0]], 1e-3) for body in bodies):
                    forces = [force for body in bodies for force in model.list_forces(body, node)]
                    notes = tuple(note for body in bodies for note in explain_case(model, body, node))
                    notes += explain_symmetry(model, bodies[0], node)
                    explain = explain_acceleration if len(bodies) == 1 else explain_system_acceleration
                    notes += explain(model, bodies[0], node)
                    for axis, template, cost in self._iterate_axes(bodies[0], node, forces):
                        reason = Phrase(template, {"body": model.format_system_name(bodies)})
                        build_sides = partial(self._build_sides, bodies, node, forces, axis)
                        cost += _SYSTEM_COST * self._is_whole_system(bodies)
                        cost += _SHARED_SUPPORT_COST * _has_separate_supports(forces, axis)
                        self.offer(reason, build_sides, cost, notes, Subject(bodies, [node], axis))

    def _is_whole_system(self, bodies: Sequence[int]) -> bool:
        return len(bodies) > 1 and not any(set(bodies) < set(other) for other in self.model.list_systems())

    def _build_sides(
        self, bodies: Sequence[int], node: Node, forces: Sequence[SymbolicForce], axis: PlanarArray
    ) -> tuple[sympy.Expr, sympy.Expr]:
        model = self.model
        mass = sympy.Add(*map(model.get_mass, bodies))
        acceleration = model.get_acceleration(bodies[0], node) if mass else []
        terms = [term for force in forces for term in force.vector]
        return model.project_vector(terms, axis, node.time_index), mass * model.project_vector(
            acceleration, axis, node.time_index
        )

    def _iterate_axes(
        self, body: int, node: Node, forces: Sequence[SymbolicForce]
    ) -> Iterator[tuple[PlanarArray, str, float]]:
        """Yield each axis, which points along the acceleration, with its reason and its cost."""
        model, snapshot = self.model, self.model.runs.snapshots[node]
        tilted = []
        if model.find_path_radius(body, node) is not None and not model.is_spatial:
            radial = select_radial_template(model, body, node)
            tilted.append((np.sign(snapshot.velocities[body]), "{body}, along the path", radial))
        for force in forces:
            if force.kind in ("normal", "tension") and force.vector:
                names = (
                    ("{body}, along the slope", "{body}, across the slope")
                    if force.kind == "normal"
                    else ("{body}, across the rope", "{body}, along the rope")
                )
                tangent = compute_tangents(force.vector[0].direction)
                if not is_upright(tangent):
                    tilted.append((tangent, *names))
        for tangent, along, across in tilted:
            for axis, name in ((tangent, along), (1j * tangent, across)):
                cost = self._get_axis_cost(axis, body, node)
                cost += _ROPE_AXES_COST * (cost > 1 and "rope" in name)
                yield self._orient_axis(axis, body, node), name, cost
        has_gravity = bool(model.variant.lab_trajectory.gravity)
        for axis, names in (
            (model.right, ("{body}, to the right", "{body}, to the left")),
            (model.up, ("{body}, upward", "{body}, downward") if has_gravity else _LEVEL_TEMPLATES),
        ):
            oriented = self._orient_axis(axis, body, node)
            name = (
                "{body}, toward the center"
                if model.is_spatial and axis is model.right
                else names[bool((oriented / axis)[0].real < 0)]
            )
            yield oriented, name, self._get_axis_cost(axis, body, node) + _UPRIGHT_AXES_COST

    @cached_property
    def _diagram_axes(self) -> DiagramAxes:
        return DiagramAxes(self.model.variant, self.model.runs.runs[0].times)

    def _get_axis_cost(self, axis: PlanarArray, body: int, node: Node) -> float:
        return 1 + _OTHER_AXES_COST * (not self._diagram_axes.find_axis_sign(complex(axis[0]), body, node))

    def _orient_axis(self, axis: PlanarArray, body: int, node: Node) -> PlanarArray:
        """Return ±`axis`: along the acceleration, whose symbol is a magnitude, or else as in the diagram."""
        component = (self.model.runs.snapshots[node].accelerations[body] / axis).real
        if not self.model.is_zero(component, "accelerations", body):
            return find_sign(split_direction(component + 0j)[1][:1].real) * axis
        return (self._diagram_axes.find_axis_sign(complex(axis[0]), body, node) or 1) * axis


class Friction(Principle):
    """f = μ N, for kinetic friction and for static friction at its limit."""

    name, method = "friction", "forces"

    def offer_equations(self) -> None:
        model = self.model
        for node in list_force_nodes(model):
            signals = model.runs.snapshots[node].signals
            for body, entry in enumerate(model.bodies):
                forces = [force for force in model.list_forces(body, node) if force.vector]
                for friction in (force for force in forces if force.kind.endswith("friction")):
                    normals = [
                        force.vector[0].scalar
                        for force in forces
                        if force.source == friction.source and force.kind in ("normal", "contact")
                    ]
                    if (entry.name, "normal_force") in signals:  # seen from above, it is out of the plane
                        normals.append(model.get_mass(body) * model.gravity)
                    for normal in normals:
                        self._offer_law(friction, normal, node)

    def _offer_law(self, force: SymbolicForce, normal: sympy.Expr, node: Node) -> None:
        friction = self.model.get_magnitude(force.vector, "f", "N")
        coefficient = self.model.recognizer.find_stated(self.model.evaluate(friction / normal), "")
        if coefficient is not None:
            reason = Phrase(
                "Static friction is at its limit" if force.kind == "static_friction" else "Kinetic friction"
            )
            self.offer(
                reason,
                lambda: (friction, coefficient * normal),
                0.8,
                subject=Subject(force.label[:1], [node]),
            )


class Drag(Principle):
    name, method = "drag", "forces"

    def offer_equations(self) -> None:
        model = self.model
        for node in list_force_nodes(model):
            for body in range(len(model.bodies)):
                for force in model.list_forces(body, node):
                    coefficients = [
                        model.find_key_value(force.source, key) for key in ("linear", "quadratic")
                    ]
                    if any(coefficients) and force.vector:
                        self.offer(
                            Phrase("Drag"),
                            partial(self._build_sides, force, coefficients, body, node),
                            0.8,
                            subject=Subject([body], [node]),
                        )

    def _build_sides(
        self, force: SymbolicForce, coefficients: Sequence[sympy.Expr | None], body: int, node: Node
    ) -> tuple[sympy.Expr, sympy.Expr]:
        speed = self.model.get_speed(body, node)
        terms = (
            coefficient * speed**power for power, coefficient in enumerate(coefficients, 1) if coefficient
        )
        return force.vector[0].scalar, sympy.Add(*terms)
