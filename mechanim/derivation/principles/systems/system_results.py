"""The results of a gyroscope, a spring collision and a cannon that are not quantities at a moment."""

from contextlib import suppress

import numpy as np
import sympy

from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.model.recognition import find_rational
from mechanim.derivation.model.results import find_result, get_parameter
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase


class Precession(Principle):
    name, method = "precession", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        if (rate := find_result(model, "simple_precession")) is None:
            return
        mass = model.get_mass(0)
        inertia, radius, spin, arm, tilt = (
            get_parameter(model, name) for name in ("inertia", "radius", "spin", "arm", "tilt")
        )
        sine = sympy.Integer(1) if (model.evaluate(sympy.sin(tilt)) == 1).all() else sympy.sin(tilt)
        moment = mass * model.gravity * arm * sine
        torque = model.pool.add_variable(r"\tau", "N·m", np.array(model.evaluate(moment)))
        momentum = model.pool.add_variable("L", "kg·m²/s", np.array(model.evaluate(inertia * spin)))
        note = Note(Phrase("For a fast spin, the angular momentum is taken to lie along the axle."))
        self.offer(Phrase("Gravity's torque about the pivot"), lambda: (torque, moment), notes=(note,))
        self.offer(Phrase("The angular momentum of the spin"), lambda: (momentum, inertia * spin))
        self.offer(
            Phrase("The torque turns the horizontal part of the angular momentum"),
            lambda: (torque, rate * momentum * sine),
        )
        if shape_factor := find_rational(model.evaluate(inertia / (mass * radius**2)), 2):
            self.offer(Phrase("Moment of inertia"), lambda: (inertia, shape_factor * mass * radius**2))


class SpringContact(Principle):
    """A head-on collision, seen as one reduced mass on a spring."""

    name, method = "spring_contact", "energy"

    def offer_equations(self) -> None:
        if self.model.variant.clip.problem.system.name == "spring_collision":
            with suppress(DerivationError):
                self._offer_laws()

    def _offer_laws(self) -> None:
        model = self.model

        def get_variable(latex: str, unit: str, value: sympy.Expr, result_name: str = "") -> sympy.Symbol:
            return find_result(model, result_name) or model.pool.add_variable(
                latex, unit, np.array(model.evaluate(value))
            )

        first, second = model.get_mass(0), model.get_mass(1)
        loading, unloading = (get_parameter(model, name) for name in ("stiffness", "rebound_stiffness"))
        velocities = model.runs.snapshots[INITIAL_NODE].velocities
        axis = np.sign(velocities[0] - velocities[1])
        speeds = [model.project_vector(model.get_velocity(body, INITIAL_NODE), axis) for body in range(2)]
        speed = get_variable(r"v_\text{rel}", "m/s", speeds[0] - speeds[1])
        mass = get_variable(r"\mu", "kg", first * second / (first + second))
        overlap = get_variable("x", "m", speed * sympy.sqrt(mass / loading), "peak_overlap")
        self.offer(Phrase("The speed of approach"), lambda: (speed, speeds[0] - speeds[1]), 0.7)
        self.offer(Phrase("The reduced mass"), lambda: (mass, first * second / (first + second)), 0.7)
        self.offer(
            Phrase("At the deepest overlap, the energy of the relative motion is all stored"),
            lambda: (mass * speed**2 / 2, loading * overlap**2 / 2),
        )
        if (force := find_result(model, "peak_force")) is not None:
            self.offer(Phrase("Hooke's law"), lambda: (force, loading * overlap))
        if (time := find_result(model, "contact_time")) is not None:
            self.offer(
                Phrase("The approach and the rebound each take a quarter of a period"),
                lambda: (
                    time,
                    sympy.pi / 2 * sympy.sqrt(mass / loading) + sympy.pi / 2 * sympy.sqrt(mass / unloading),
                ),
            )
        if (restitution := find_result(model, "restitution")) is not None:
            self.offer(
                Phrase("The rebound returns the energy that its stiffness stores"),
                lambda: (mass * (restitution * speed) ** 2 / 2, unloading * overlap**2 / 2),
            )


class GreatestRange(Principle):
    name, method = "constant_acceleration", "kinematics"

    def offer_equations(self) -> None:
        model = self.model
        if (angle := find_result(model, "best_angle")) is None:
            return
        speed, gravity = model.get_speed(0, INITIAL_NODE), model.gravity
        height = model.statement.key_values.get("height", ZERO)
        if not height:
            note = Note(
                Phrase("The range on level ground"),
                r"R = \frac{#0 \sin 2 #2}{#1}",
                (speed**2, gravity, angle),
            )
            self.offer(
                Phrase("The sine is greatest at 90°"), lambda: (2 * angle, sympy.pi / 2), notes=(note,)
            )
            return
        tangent = sympy.tan(angle)
        distance = model.pool.add_variable("R", "m", np.array(model.evaluate(speed**2 / (gravity * tangent))))
        drop = gravity * distance**2 * (1 + tangent**2) / (2 * speed**2)
        self.offer(Phrase("The path reaches the ground"), lambda: (height + distance * tangent - drop, ZERO))
        self.offer(
            Phrase("At the greatest range, this quadratic in the tangent has a double root"),
            lambda: (distance, speed**2 / (gravity * tangent)),
        )
