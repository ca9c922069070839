"""Elliptical orbits, and the engines of spacecraft: burns and the rocket equation."""

from contextlib import suppress
from functools import partial
from itertools import combinations, permutations

import numpy as np
import sympy

from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO, Term
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import Array

_MIN_ECCENTRICITY = 1e-5  # below which an orbit is a circle, for which the second law suffices


class EllipticalOrbit(Principle):
    name = "orbit"

    def offer_equations(self) -> None:
        model = self.model
        for body, planet in permutations(range(len(model.bodies)), 2) if len(model.bodies) == 2 else ():
            is_primary = (model.bodies[planet].mass, body) > (model.bodies[body].mass, planet)
            if model.bodies[planet].is_gravity_source and is_primary:
                for node in model.list_nodes([body]):
                    with suppress(DerivationError):
                        self._offer_laws(body, planet, node)

    def _get_length(self, values: Array, latex: str, scope: str) -> sympy.Expr:
        stated = self.model.recognizer.find_length(values, 2 if scope == "separation" else 1)
        return stated or self.model.pool.get_variable(latex, "m", values, [scope])

    def _get_period(self, values: Array) -> sympy.Expr:
        stated = self.model.recognizer.find_stated(values, "s")
        return stated or self.model.pool.get_variable("T", "s", values, ["period"])

    def _offer_binary_laws(self, body: int, other: int, node: Node, period: sympy.Expr) -> None:
        """Offer the equations of two bodies on circles about their center of mass."""
        model = self.model
        mass, other_mass = model.get_mass(body), model.get_mass(other)
        separation = model.get_separation(body, other, node.time_index)
        distance = other_mass * separation / (mass + other_mass)
        options = model.get_body_options(body, node.time_index)
        radius = model.pool.get_variable("r", "m", model.evaluate(distance), [("orbit", body)], **options)
        force = model.statement.gravitational_constant * mass * other_mass / separation**2
        arguments = {"body": model.get_body_name(body)}
        self.offer(
            Phrase("{body}, toward the center", arguments),
            lambda: (force, 4 * sympy.pi**2 * mass * radius / period**2),
        )
        self.offer(
            Phrase("{body}, the distance from the center of mass", arguments), lambda: (radius, distance), 0.7
        )
        self.offer(
            Phrase("One turn of the circle"),
            lambda: (period, 2 * sympy.pi * radius / model.get_speed(body, node)),
            0.8,
        )

    def _offer_laws(self, body: int, planet: int, node: Node) -> None:
        model, snapshot = self.model, self.model.runs.snapshots[node]
        mass, constant = model.get_mass(body), model.statement.gravitational_constant
        is_fixed = not snapshot.accelerations[planet].any()
        parameter = constant * (model.get_mass(planet) + (ZERO if is_fixed else mass))
        parameters = model.evaluate(parameter)
        offset, velocity = (
            values[body] - values[planet] for values in (snapshot.positions, snapshot.velocities)
        )
        axes = 1 / (2 / np.abs(offset) - np.abs(velocity) ** 2 / parameters)
        squares = 1 - (offset.conjugate() * velocity).imag ** 2 / (parameters * axes)
        if is_fixed and (squares < _MIN_ECCENTRICITY**2).all():
            radius = model.get_separation(body, planet, node.time_index)
            self.offer(
                Phrase("In the circular orbit, gravity is the centripetal force"),
                lambda: (parameter * mass / radius**2, mass * model.get_speed(body, node) ** 2 / radius),
                1.1,  # above the second law, which does not apply before a burn at the start
            )
        periods = 2 * np.pi * np.sqrt(np.abs(axes) ** 3 / parameters)
        if not is_fixed and (squares < _MIN_ECCENTRICITY**2).all():
            self._offer_binary_laws(body, planet, node, self._get_period(periods))
        if not ((squares > _MIN_ECCENTRICITY**2) & (squares < 1 - _MIN_ECCENTRICITY) & (axes > 0)).all():
            raise DerivationError("the orbit is not an ellipse.")
        axis = self._get_length(axes, "a", "semimajor_axis")
        nearest, farthest = (
            self._get_length(axes * (1 + sign * np.sqrt(squares)), latex, "separation")
            for sign, latex in ((-1, "r_p"), (1, "r_a"))
        )
        self.offer(Phrase("The major axis of the ellipse"), lambda: (2 * axis, nearest + farthest), 0.7)
        period = self._get_period(periods)
        self.offer(Phrase("Kepler's third law"), lambda: (period**2, 4 * sympy.pi**2 * axis**3 / parameter))
        for span in combinations(range(model.runs.breakpoint_count), 2):
            sides = model.get_duration(*span), period / 2
            self.offer(Phrase("Half of the orbit takes half of the period"), partial(tuple, sides), 0.7)
        separation, speed = model.get_separation(body, planet, node.time_index), model.get_speed(body, node)
        self.offer(
            Phrase("The energy of an elliptical orbit"),
            lambda: (mass * speed**2 / 2 - parameter * mass / separation, -parameter * mass / (2 * axis)),
            # It follows from two conservation laws, which come first unless a burn complicates their algebra.
            1.2 if model.variant.lab_trajectory.impulses.times.size else 1.5,
        )


class Burn(Principle):
    name, method = "burn", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        for name, size in model.statement.key_values.items():
            target = model.variant.entries.get(name.removesuffix("size") + "on")
            if not (name.endswith(".size") and target and model.variant.entries[name].unit == "m/s"):
                continue
            if (body := model.find_body(str(target.value))) is not None:
                for index in range(model.runs.breakpoint_count):
                    reason = Phrase("The burn changes the speed")
                    self.offer(reason, partial(self._build_sides, body, index, size), 0.7)

    def _build_sides(self, body: int, index: int, size: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
        before, after = (self.model.get_speed(body, Node(index, side)) for side in (False, True))
        return after, before + size


class Rocket(Principle):
    name, method = "rocket", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        for body, entry in enumerate(model.bodies):
            keys = [
                model.find_key_value(entry.name, key)
                for key in ("mass", "fuel", "burn_rate", "exhaust_speed")
            ]
            if None not in keys:
                for index in range(model.runs.breakpoint_count):
                    with suppress(DerivationError):
                        self._offer_laws(body, Node(index, not index), *keys)

    def _offer_laws(
        self,
        body: int,
        node: Node,
        dry_mass: sympy.Expr,
        fuel: sympy.Expr,
        rate: sympy.Expr,
        speed: sympy.Expr,
    ) -> None:
        model, snapshot = self.model, self.model.runs.snapshots[node]
        time, initial_mass = model.get_duration(0, node.time_index), dry_mass + fuel
        self.offer(Phrase("The fuel burns at a constant rate"), lambda: (fuel, rate * time), 0.7)
        self.offer(
            Phrase("The rocket's mass includes its fuel"), lambda: (model.get_mass(body), initial_mass), 0.7
        )
        is_empty = is_equal(snapshot.masses[body], model.evaluate(dry_mass))
        mass = dry_mass if is_empty else initial_mass - rate * time
        thrusts = [force.vector for force in model.list_forces(body, INITIAL_NODE) if force.kind == "thrust"]
        if not (thrusts and thrusts[0]):
            raise DerivationError("there is no thrust.")
        thrust, axis = thrusts[0][0]
        self.offer(Phrase("Thrust"), lambda: (thrust, rate * speed), 0.7)
        weights = [force.vector for force in model.list_forces(body, INITIAL_NODE) if force.kind == "gravity"]
        has_weight = model.variant.lab_trajectory.gravity and weights
        gravity = model.project_vector([Term(model.gravity, model.up)], axis) if has_weight else ZERO
        self.offer(
            Phrase("The thrust accelerates the remaining mass"),
            lambda: (
                rate * speed - mass * gravity,
                mass * model.project_vector(model.get_acceleration(body, node), axis),
            ),
        )
        initial, final = (
            model.project_vector(model.get_velocity(body, end), axis) for end in (INITIAL_NODE, node)
        )
        template = r"m\,\frac{dv}{dt} = -#0\,\frac{dm}{dt}" + r" - m\,#1" * bool(gravity)
        if not gravity.could_extract_minus_sign():
            self.offer(
                Phrase("Integrate, which gives the rocket equation"),
                lambda: (final, initial + speed * sympy.log(initial_mass / mass) - gravity * time),
                notes=(Note(Phrase("The exhaust carries momentum away"), template, (speed, gravity)),),
            )
