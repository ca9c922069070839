"""The quantities that a find or a condition names, such as `landing.ball.speed`, in symbols."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import sympy

from mechanim.derivation.model import energies
from mechanim.derivation.model.dynamics import MotionModel, SymbolicForce
from mechanim.derivation.model.given_motion import GivenMotion
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO, Term, Vector
from mechanim.derivation.model.results import add_result, get_parameter
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Variable as Reference
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.variables import (
    DefaultedParameterRef,
    MomentQuantityRef,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.quantities.quantity_series import QuantityReference

# The results of the systems that are quantities at a moment.
RESULT_FORMULAS = {
    "cannon": {
        "range": "landing.ball.displacement_x",
        "flight_time": "landing.time",
        "apex_height": "max.ball.height",
        "landing_speed": "landing.ball.speed",
    },
    "puck_stick": {
        **{
            f"{body}_v{axis}": f"after.impact.{body}.velocity_{axis}"
            for body in ("puck", "stick")
            for axis in "xy"
        },
        "stick_spin": "after.impact.stick.spin",
        "impulse": "after.impact.stick.momentum",
        "energy_lost": "impact.kinetic_energy - after.impact.kinetic_energy",
    },
}
_SPATIAL_KEYS = {"spin": "spin", "separation": "radius"}  # by the quantity that equals each
_VECTOR_SYMBOLS = {"displacement": ("d", "m"), "velocity": ("v", "m/s"), "acceleration": ("a", "m/s²")}
_PERIOD_RESULTS = ("period", "small_period")


def find_result_formula(problem: Problem, name: str) -> str | None:
    return RESULT_FORMULAS.get(problem.system.name, {}).get(name)


class QuantityResolver:
    def __init__(self, model: MotionModel) -> None:
        self._model = model
        self._given_motion = GivenMotion(model)

    def convert_at_node(self, text: str, node: Node) -> sympy.Expr:
        """Return the value at `node` of the formula `text`, which may use t and any quantity."""

        def resolve(reference: Reference) -> sympy.Expr:
            if isinstance(reference, TimeVaryingRef):
                return self.resolve_quantity(reference.reference, node)
            return self.resolve_reference(reference)

        return self._model.statement.convert_formula(text, resolve, ("t",))

    def resolve_reference(self, reference: Reference) -> sympy.Expr:
        """Return `reference` in symbols. Raise DerivationError unless that has its value in every run."""
        model = self._model
        if isinstance(reference, UnknownRef):
            return model.statement.unknowns[reference.name]
        if isinstance(reference, DefaultedParameterRef):
            return get_parameter(model, reference.name)
        values = np.array([evaluator.evaluate_scalar(reference) for evaluator in model.runs.evaluators])
        formula = isinstance(reference, ResultRef) and find_result_formula(
            model.variant.clip.problem, reference.name
        )
        if formula:
            expression = model.statement.convert_formula(formula, self.resolve_reference)
        elif isinstance(reference, ResultRef) and reference.name in _PERIOD_RESULTS:
            stated = model.recognizer.find_stated(values, "s")
            expression = stated or model.pool.get_variable("T", "s", values, ["period"])
        elif isinstance(reference, ResultRef):
            expression = add_result(model, reference.name, values)
        elif isinstance(reference, MomentQuantityRef) and reference.moment == "mean":
            expression = self._resolve_mean(reference.reference, model.runs.get_node(reference))
        elif isinstance(reference, MomentQuantityRef):
            expression = self.resolve_quantity(reference.reference, model.runs.get_node(reference))
        else:
            raise DerivationError(f"{reference} has no symbolic form.")
        scale = (
            model.runs.evaluators[0].estimate_magnitude(reference)
            if isinstance(reference, MomentQuantityRef)
            else 0
        )
        actual = model.evaluate(expression)
        if is_equal(values[0], 0.0, np.abs(values).max()) and values.min() >= 0:
            actual = np.abs(actual)  # a size that is zero at these givens has no preferred sign
        if not is_equal(actual, values, 1e-3 * scale):
            raise DerivationError(f"the symbolic form of {reference} has another value.")
        return expression

    def _resolve_mean(self, reference: QuantityReference, end: Node) -> sympy.Expr:
        """Return the mean of a rate, as the change of its integral over the time."""
        integrals = {
            "speed": "distance",
            "velocity": "displacement",
            "acceleration": "velocity",
            "spin": "angle",
            "angular_acceleration": "spin",
            "force": "momentum",
            "power": "work",
        }
        name = next(
            (
                reference.name.replace(rate, integral)
                for rate, integral in sorted(integrals.items(), key=lambda item: -len(item[0]))
                if rate in reference.name
            ),
            "",
        )
        first, last = (
            self.resolve_quantity(reference._replace(name=name), node) for node in (INITIAL_NODE, end)
        )
        return (last - first) / self._model.get_duration(0, end.time_index)

    def resolve_quantity(self, reference: QuantityReference, node: Node) -> sympy.Expr:
        model = self._model
        if reference.name == "time":
            return model.get_duration(0, node.time_index)
        if model.is_spatial and reference.name in _SPATIAL_KEYS:
            return get_parameter(model, _SPATIAL_KEYS[reference.name])
        body = model.find_body(reference.owner)
        if reference.owner and body is None:
            return self._resolve_part_quantity(reference.owner, reference.name, node)
        bodies = (
            [body]
            if body is not None
            else [index for index, entry in enumerate(model.bodies) if entry.mass or entry.inertia]
        )
        name, _, axis_name = (
            reference.name.rpartition("_")
            if reference.name[-2:] in ("_x", "_y")
            else (reference.name, "", "")
        )
        if (described := self._find_vector(name, bodies, node)) is None:
            return self._resolve_scalar(reference.name, bodies, node)
        vector, latex, unit = described
        if axis_name:
            return model.project_vector(
                vector, model.right if axis_name == "x" else model.up, node.time_index
            )
        return self._get_magnitude(vector, latex, unit, node)

    def _get_magnitude(self, vector: Vector, latex: str, unit: str, node: Node) -> sympy.Expr:
        model = self._model
        directions = [direction for _, direction in vector]
        if len(vector) > 2 or (
            len(vector) == 2 and not is_equal((directions[0] / directions[1]).real, 0.0, 0.1)
        ):
            total = model.evaluate_vector(vector)
            axes = (
                [np.sign(total)]
                if total.all() and model.recognizer.find_cosine(np.sign(total).real) is not None
                else [model.right, model.up]
            )
            vector = [Term(model.project_vector(vector, axis, node.time_index), axis) for axis in axes]
        return model.get_magnitude([term for term in vector if term.scalar], latex, unit)

    def _select_forces(self, source: str, bodies: Sequence[int], node: Node) -> list[SymbolicForce]:
        table = self._model.variant.solution.trajectory.forces
        mask, samples = table.get_name_mask(source), self._model.runs.snapshots[node].forces
        forces = (force for body in bodies for force in self._model.list_forces(body, node))
        return [force for force in forces if not source or mask[samples[force.label].column]]

    def _find_vector(self, name: str, bodies: Sequence[int], node: Node) -> tuple[Vector, str, str] | None:
        """Return the vector `name` with its usual symbol and its unit, or None if `name` is not a vector."""
        model, body = self._model, bodies[-1]
        source, _, suffix = name.rpartition("_")
        if name in _VECTOR_SYMBOLS:
            vector = self._given_motion.find_vector(body, list(_VECTOR_SYMBOLS).index(name), node)
            if vector is not None:
                return vector, *_VECTOR_SYMBOLS[name]
        forces = self._select_forces("", bodies, node) if name in ("force", "acceleration") else []
        if len(forces) == 1 and forces[0].kind == "gravity" and model.find_body(forces[0].source) is not None:
            if name == "force":
                return forces[0].vector, "F", "N"
            mass = model.get_mass(body)
            return [Term(scalar / mass, axis) for scalar, axis in forces[0].vector], *_VECTOR_SYMBOLS[name]
        if (
            name == "force"
            and len(forces) == 1
            and f"{forces[0].source.lower()}.potential" in model.statement.varying_texts
        ):
            return forces[0].vector, "F", "N"
        if name == "force":  # a textbook's net force is m a
            accelerations = ((model.get_mass(index), model.get_acceleration(index, node)) for index in bodies)
            return (
                [
                    Term(mass * scalar, direction)
                    for mass, vector in accelerations
                    for scalar, direction in vector
                ],
                "F",
                "N",
            )
        if suffix == "force" and (model.bodies[body].name, name) not in model.runs.snapshots[node].signals:
            return (
                [term for force in self._select_forces(source, bodies, node) for term in force.vector],
                "F",
                "N",
            )
        if suffix == "impulse":
            before, after = (energies.get_momentum(model, bodies, end) for end in (Node(0, False), node))
            return [*after, *(Term(-scalar, direction) for scalar, direction in before)], "J", "N·s"
        getters: dict[str, tuple[Callable[[], Vector], str, str]] = {
            "displacement": (lambda: model.get_displacement(body, 0, node.time_index), "d", "m"),
            "velocity": (lambda: model.get_velocity(body, node), "v", "m/s"),
            "acceleration": (lambda: model.get_acceleration(body, node), "a", "m/s²"),
            "momentum": (lambda: energies.get_momentum(model, bodies, node), "p", "kg·m/s"),
        }
        return (getters[name][0](), *getters[name][1:]) if name in getters else None

    def _resolve_scalar(self, name: str, bodies: Sequence[int], node: Node) -> sympy.Expr:
        model, body, index = self._model, bodies[-1], node.time_index
        snapshot = model.runs.snapshots[node]
        source, _, suffix = name.rpartition("_")
        if (given := self._given_motion.find_scalar(body, name, node)) is not None:
            return given
        match name:
            case "mass":
                return sympy.Add(*map(model.get_mass, bodies))
            case "speed":
                return model.get_speed(body, node)
            case "distance":
                return model.get_distance(body, 0, index)
            case "x" | "y" | "height":
                return self._get_coordinate(body, index, "x" if name == "x" else "y")
            case "center_of_mass_x" | "center_of_mass_y":
                moments = (
                    model.get_mass(other) * self._get_coordinate(other, index, name[-1]) for other in bodies
                )
                return sympy.Add(*moments) / sympy.Add(*map(model.get_mass, bodies))
            case "direction":
                along, across = (
                    model.project_vector(model.get_velocity(body, node), axis)
                    for axis in (model.right, model.up)
                )
                angle = sympy.atan(across / along) if along else ZERO
                return (
                    angle
                    + round((np.angle(snapshot.velocities[body][0]) - model.evaluate(angle)[0]) / (np.pi / 2))
                    * sympy.pi
                    / 2
                )
            case "tangential_acceleration" | "radial_acceleration":
                tangent = np.sign(
                    snapshot.velocities[body] if snapshot.speeds[body].all() else snapshot.accelerations[body]
                )
                if model.is_spatial:
                    return model.get_magnitude(model.get_acceleration(body, node), "a", "m/s²") * (
                        name[0] == "r"
                    )
                component = model.project_vector(
                    model.get_acceleration(body, node), tangent * (1j if name[0] == "r" else 1), index
                )
                return model.make_positive(component) if name[0] == "r" else component
            case "angle":
                initial = model.runs.snapshots[INITIAL_NODE].angles[body]
                if (
                    model.bodies[body].is_lever
                    and model.recognizer.find_cosine(np.cos(snapshot.angles[body])) is None
                ):
                    return int(np.sign(snapshot.angles[body][0])) * model.get_angle_variable(
                        np.abs(snapshot.angles[body]), index
                    )
                return (model.recognizer.find_stated(initial, "rad") or 0) + model.get_rotation(
                    body, 0, index
                )
            case "spin" if not model.is_spatial:
                return model.get_spin(body, node)
            case "angular_acceleration":
                return model.get_spin_rate(body, node)
            case "moment_of_inertia":
                rotor = model.find_rotor(bodies[0], node)
                return (
                    model.get_inertia(rotor.bodies, node, rotor.pivot)
                    if rotor
                    else model.get_inertia(bodies, node)
                )
            case "angular_momentum":
                rotor = model.find_rotor(bodies[0], node)
                pivot = model.variant.lab_trajectory.pivot
                point = (
                    rotor.pivot
                    if rotor
                    else complex(*pivot[:2]) * model.right
                    if pivot
                    else snapshot.positions[body]
                )
                return energies.get_angular_momentum(model, bodies, node, point)
            case "kinetic_energy":
                return energies.get_kinetic_energy(model, bodies, node)
            case "translation_energy":
                return sympy.Add(*(energies.get_translation_energy(model, other, node) for other in bodies))
            case "rotation_energy":
                return sympy.Add(*(energies.get_rotation_energy(model, other, node) for other in bodies))
            case "stored_energy":
                return energies.get_stored_energy(model, bodies, node)
            case "potential_energy":
                heights = [
                    model.get_mass(other) * self._get_coordinate(other, index, "y")
                    for other in bodies
                    if model.variant.lab_trajectory.gravity
                ]
                return energies.get_stored_energy(model, bodies, node) + sympy.Add(*heights) * model.gravity
            case "energy":
                return self._resolve_scalar("kinetic_energy", bodies, node) + self._resolve_scalar(
                    "potential_energy", bodies, node
                )
            case "lost_energy":
                return self._get_energy_loss(bodies, node)
            case "separation" | "altitude":
                planet = next(
                    (
                        other
                        for other, entry in enumerate(model.bodies)
                        if entry.is_gravity_source and other != body
                    ),
                    None,
                )
                if planet is not None:
                    separation = model.get_separation(body, planet, index)
                    return separation - (
                        model.get_length(
                            model.evaluate(separation) - snapshot.signals[model.bodies[body].name, name],
                            index,
                        )
                        if name == "altitude"
                        else 0
                    )
        if suffix == "distance":
            return self._get_source_distance(source, body, index)
        if suffix in ("work", "power", "torque"):
            return self._resolve_force_quantity(source, suffix, bodies, node)
        raise DerivationError(f"{name} has no symbolic form.")

    def _get_source_distance(self, source: str, body: int, time_index: int) -> sympy.Expr:
        """Return the distance that `body` travels before `time_index` while `source` exerts a force on it."""
        model, total = self._model, ZERO
        mask = model.variant.solution.trajectory.forces.get_name_mask(source)

        def is_acting(index: int) -> bool:
            forces = model.runs.list_snapshots(index, index + 1)[0].forces
            return any(
                label[0] == body and mask[force.column] and force.vector[0] for label, force in forces.items()
            )

        for has_force, group in groupby(range(time_index), is_acting):
            if has_force:
                indices = list(group)
                total += model.get_distance(body, indices[0], indices[-1] + 1)
        return total

    def _get_coordinate(self, body: int, time_index: int, axis_name: str) -> sympy.Expr:
        model = self._model
        return model.get_coordinate(body, time_index, model.right if axis_name == "x" else model.up)

    def _get_energy_loss(self, bodies: Sequence[int], node: Node) -> sympy.Expr:
        model = self._model
        initial, final = (
            energies.get_kinetic_energy(model, bodies, end) + energies.get_stored_energy(model, bodies, end)
            for end in (Node(0, False), node)
        )
        rises = [
            model.get_mass(body) * model.get_rise(body, 0, node.time_index)
            for body in bodies
            if model.variant.lab_trajectory.gravity
        ]
        return initial - final - sympy.Add(*rises) * model.gravity

    def _resolve_force_quantity(
        self, source: str, name: str, bodies: Sequence[int], node: Node
    ) -> sympy.Expr:
        model, index = self._model, node.time_index
        if name == "work":
            mask, samples = (
                model.variant.solution.trajectory.forces.get_name_mask(source),
                model.runs.snapshots[node].forces,
            )
            labels = [
                label for label, sample in samples.items() if label[0] in bodies and mask[sample.column]
            ]
            if source in {
                owner for owner, signal in model.runs.snapshots[node].signals if signal == "stretch"
            }:
                return energies.get_stored_energy(model, bodies, INITIAL_NODE) - energies.get_stored_energy(
                    model, bodies, node
                )
            return sympy.Add(*(energies.get_work(model, label, 0, index) for label in labels))
        total = ZERO
        for force in self._select_forces(source, bodies, node):
            body = force.label[0]
            rotor, center = model.find_rotor(body, node), model.runs.snapshots[node].positions[body]
            if name == "torque" or (model.bodies[body].has_rotation and model.get_spin(body, node)):
                torque = force.couple + model.get_moment(
                    force.vector, force.point - (rotor.pivot if rotor else center), index
                )
                total += torque * (1 if name == "torque" else model.get_spin(body, node))
            if name == "power" and not rotor:
                total += sympy.Add(
                    *(
                        scalar * model.project_vector(model.get_velocity(body, node), direction, index)
                        for scalar, direction in force.vector
                    )
                )
        return total

    def _resolve_part_quantity(self, part: str, name: str, node: Node) -> sympy.Expr:
        """Return a quantity of a rope or a spring."""
        model = self._model
        signals = {
            (owner.lower(), signal): values
            for (owner, signal), values in model.runs.snapshots[node].signals.items()
        }
        if (part, name) not in signals:
            raise DerivationError(f"{part}.{name} has no symbolic form.")
        values = signals[part, name]
        if name == "stretch":
            return model.get_stretch(part, node.time_index)
        if name == "swing":
            stated = model.recognizer.find_stated(values, "rad")
            return stated or int(np.sign(values[0])) * model.get_angle_variable(
                np.abs(values), node.time_index
            )
        for force in self._select_forces(part, range(len(model.bodies)), node):
            for sign in (1, -1):
                if force.vector and is_equal(sign * model.evaluate(force.vector[0].scalar), values):
                    return sign * force.vector[0].scalar
        return ZERO
