"""The derivatives and the integrals of a given motion, and of a force that varies with the time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, product

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_expression
from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.given_motion import GivenMotion, MotionProfile
from mechanim.derivation.model.integration import integrate_between
from mechanim.derivation.model.kinematics import ZERO, Vector
from mechanim.derivation.model.quantities import QuantityResolver
from mechanim.derivation.model.varying_forces import get_force_formula, get_potential_force
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import PlanarArray

_COST = 0.8  # below that of constant acceleration, which a linear formula also satisfies


def _list_nodes(principle: Principle) -> list[Node]:
    return [node for node in principle.model.runs.snapshots if node != Node(0, False)]


class MotionCalculus(Principle):
    name, method = "calculus", "kinematics"

    def offer_equations(self) -> None:
        motion = GivenMotion(self.model)
        for profile, order, node in product(motion.profiles, range(3), _list_nodes(self)):
            for first in range(node.time_index) if order < profile.order else [0]:
                with suppress(DerivationError):
                    self._offer_value(motion, profile, order, first, node)

    def _offer_value(
        self, motion: GivenMotion, profile: MotionProfile, order: int, first: int, node: Node
    ) -> None:
        model, time = self.model, self.model.statement.time
        formula, notes = motion.derive_formula(profile, order, first)
        value = formula.xreplace({time: model.get_duration(0, node.time_index)})
        reason = Phrase("At that time" if node.time_index else "At the start")
        component = motion.get_component(profile, order, node)
        if order == 1 and node.time_index and not component:
            reason = Phrase("This velocity is zero at that time")
        self.offer(reason, lambda: (component, value), _COST, notes)
        change = value if order or profile.order else value - formula.xreplace({time: ZERO})
        self.offer(
            reason, lambda: (motion.get_shared_component(profile, order, node), change), _COST + 0.05, notes
        )


class CircularCalculus(Principle):
    """A speed that is given along a curved path."""

    name, method = "calculus", "kinematics"

    def offer_equations(self) -> None:
        model = self.model
        straight = {profile.body for profile in GivenMotion(model).profiles if profile.axis is not None}
        for body, entry in enumerate(model.bodies):
            formula = model.statement.time_formulas.get(f"{entry.name.lower()}.speed")
            if formula is not None and body not in straight:
                for node in _list_nodes(self):
                    self._offer_rates(body, formula, node)

    def _offer_rates(self, body: int, formula: sympy.Expr, node: Node) -> None:
        model, time = self.model, self.model.statement.time
        instant = {time: model.get_duration(0, node.time_index)}
        tangent = np.sign(model.runs.snapshots[node].velocities[body])
        notes = (
            Note(
                Phrase("{body}, the given motion", {"body": model.get_body_name(body)}),
                "v(t) = #0",
                (formula,),
            ),
            Note(Phrase("Differentiate"), r"a_t(t) = \frac{dv}{dt} = #0", (formula.diff(time),)),
        )
        reason = Phrase("At that time" if node.time_index else "At the start")
        self.offer(reason, lambda: (model.get_speed(body, node), formula.xreplace(instant)), _COST, notes[:1])
        if tangent.all():
            self.offer(
                reason,
                lambda: (
                    model.project_vector(model.get_acceleration(body, node), tangent),
                    formula.diff(time).xreplace(instant),
                ),
                _COST,
                notes,
            )


class VaryingImpulse(Principle):
    name, method = "impulse", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        has_time_formula = any(
            name.rpartition(".")[2].startswith(("size", "components"))
            for name in model.statement.time_formulas
        )
        for body in range(len(model.bodies)) if has_time_formula else ():
            for first, last in combinations(range(model.runs.breakpoint_count), 2):
                for axis in self._iterate_axes(body, first, last):
                    with suppress(DerivationError):
                        self._offer_integrals(body, first, last, axis)

    def _iterate_axes(self, body: int, first: int, last: int) -> Iterator[PlanarArray]:
        """Yield the line of a straight motion, or else x and y."""
        model = self.model
        velocities = np.array([sample.velocities[body] for sample in model.runs.list_snapshots(first, last)])
        axis = np.sign(velocities[-1])
        is_straight = axis.all() and model.is_zero((velocities / axis).imag, "speeds", body)
        yield from [axis] if is_straight else [model.right, model.up]

    def _get_net_force(self, body: int, first: int, last: int, axis: PlanarArray) -> sympy.Expr:
        """Return the net force along `axis` as a formula in t, if it holds between the breakpoints."""
        model, time = self.model, self.model.statement.time
        samples, total = model.runs.list_snapshots(first, last), ZERO
        constant_forces = {force.label: force.vector for force in model.list_forces(body, Node(first, True))}
        labels = [label for label in samples[0].forces if label[0] == body]
        for label in labels:
            vector = get_force_formula(model, label, samples[1]) or constant_forces.get(label, [])
            total += model.project_vector(vector, axis)
        has_formula = any(get_force_formula(model, label, samples[1]) for label in labels)
        is_valid = has_formula and all(
            is_equal(
                evaluate_expression(total, model.pool.values | {time: sample.times}),
                sample.masses[body] * (sample.accelerations[body] / axis).real,
            )
            for sample in samples
        )
        if not is_valid:
            raise DerivationError("the net force is not a formula in t.")
        return total

    def _offer_integrals(self, body: int, first: int, last: int, axis: PlanarArray) -> None:
        model, time = self.model, self.model.statement.time
        force, mass = self._get_net_force(body, first, last, axis), model.get_mass(body)
        start_time, end_time = (model.get_duration(0, index) for index in (first, last))
        initial, final = (
            model.project_vector(model.get_velocity(body, node), axis)
            for node in (Node(first, True), Node(last, False))
        )
        arguments = {"body": model.get_body_name(body)}
        force_note = Note(Phrase("{body}, the net force", arguments), r"F_\text{net}(t) = #0", (force,))
        impulse = integrate_between(force, time, start_time, end_time)
        template = r"J = \int_{#0}^{#1} F_\text{net}\,dt = #2"
        self.offer(
            Phrase("{body}, impulse and momentum", arguments),
            partial(tuple, (impulse, mass * final - mass * initial)),
            notes=(force_note, Note(Phrase("Impulse"), template, (start_time, end_time, impulse))),
        )
        velocity = initial + sympy.expand(integrate_between(force, time, start_time, time) / mass, deep=False)
        template = (
            rf"v(t) = {'#0 + ' * bool(initial)}\int_{{#1}}^{{t}} \frac{{F_\text{{net}}}}{{#2}}\,dt = #3"
        )
        displacement = integrate_between(velocity, time, start_time, end_time)
        notes = (
            force_note,
            Note(Phrase("Integrate"), template, (initial, start_time, mass, velocity)),
            Note(
                Phrase("Integrate"),
                r"\Delta x = \int_{#0}^{#1} v\,dt = #2",
                (start_time, end_time, displacement),
            ),
        )
        self.offer(
            Phrase("At that time"),
            lambda: (model.project_vector(model.get_displacement(body, first, last), axis), displacement),
            notes=notes,
        )


class GivenForce(Principle):
    """The value at a breakpoint of a force that is a formula, or the slope of a potential energy."""

    name, method = "force_law", "forces"

    def offer_equations(self) -> None:
        model = self.model
        has_formula = model.statement.varying_texts
        for node, body in product(_list_nodes(self), range(len(model.bodies))) if has_formula else ():
            for force in model.list_forces(body, node):
                if force.kind == "applied" and force.vector:
                    with suppress(DerivationError):
                        self._offer_law(force.source, body, node, force.vector)

    def _offer_law(self, source: str, body: int, node: Node, vector: Vector) -> None:
        model, statement = self.model, self.model.statement
        if f"{source.lower()}.potential" in statement.varying_texts:
            formula, notes = get_potential_force(model, source)
            value = formula.xreplace(
                {statement.position: model.get_coordinate(body, node.time_index, model.right)}
            )
            sides = model.project_vector(vector, model.right), value
            self.offer(Phrase("At that position"), partial(tuple, sides), 0.7, notes)
        elif len(vector) == 1 and (name := f"{source.lower()}.size") in statement.varying_texts:
            size = QuantityResolver(model).convert_at_node(statement.varying_texts[name], node)
            sides = vector[0].scalar, model.make_positive(size)
            self.offer(Phrase("The given force"), partial(tuple, sides), 0.7)


class LinearDrag(Principle):
    """The solution of the equation of motion for a straight path, a constant force and a linear drag."""

    name, method = "drag", "forces"

    def offer_equations(self) -> None:
        model = self.model
        for body, source, kind, _ in model.runs.snapshots[Node(0, True)].forces:
            coefficient = model.find_key_value(source, "linear") if kind == "drag" else None
            for index in range(1, model.runs.breakpoint_count) if coefficient else ():
                with suppress(DerivationError):
                    self._offer_solution(body, coefficient, index)

    def _offer_solution(self, body: int, coefficient: sympy.Expr, index: int) -> None:
        model, start, end = self.model, Node(0, True), Node(index, False)
        axis, mass = np.sign(model.runs.list_snapshots(0, 1)[0].velocities[body]), model.get_mass(body)
        terms = [
            term for force in model.list_forces(body, start) if force.kind != "drag" for term in force.vector
        ]
        force = model.project_vector(terms, axis)
        initial, final = (model.project_vector(model.get_velocity(body, node), axis) for node in (start, end))
        time, terminal = model.get_duration(0, index), force / coefficient
        decay = sympy.exp(-coefficient * time / mass)
        note = Note(
            Phrase("{body}, the equation of motion", {"body": model.get_body_name(body)}),
            r"#0\,\frac{dv}{dt} = " + "#1" * bool(force) + r" - #2\,v",
            (mass, force, coefficient),
        )
        separation = Note(
            Phrase("Separate the variables"),
            r"\int_{#0}^{v} \frac{dv}{v - #1} = #2" if force else r"\int_{#0}^{v} \frac{dv}{v} = #2",
            (initial, terminal, -coefficient * time / mass),
        )
        reason = Phrase("Integrate")
        notes: tuple[Note, ...] = (note, separation)
        self.offer(reason, lambda: (final, initial * decay + terminal * (1 - decay)), notes=notes)
        distance = model.project_vector(model.get_displacement(body, 0, index), axis)
        integral = terminal * time + mass * (initial - terminal) * (1 - decay) / coefficient
        template = r"#2 = \int_{#0}^{#1} v\,dt"
        notes += (
            Note(
                Phrase("The displacement is the integral of the velocity"), template, (ZERO, time, distance)
            ),
        )
        self.offer(reason, lambda: (distance, integral), 1.1, notes)
