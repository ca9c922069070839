"""The periods of small oscillations and of circular motion."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import sympy

from mechanim.derivation.explanations.geometry import explain_rod_weights
from mechanim.derivation.explanations.remarks import Notes
from mechanim.derivation.model.dynamics import Rotor
from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.variables import is_equal

_SWING_TORQUE = Phrase(
    "For a small swing, gravity's torque about the pivot is {equation}.",
    {"equation": r"$\tau = -#0 \sin\theta \approx -#0\,\theta$"},
)


class Period(Principle):
    name = "oscillation"

    def offer_equations(self) -> None:
        model = self.model
        periods = [variable for variable in model.pool.variables.values() if "period" in variable.scopes]
        periods += [
            model.pool.variables[stated.expression]
            for stated in model.recognizer.list_stated("s")
            if stated.expression.is_Symbol
        ]
        for period in periods:
            values = 2 * np.pi / period.values
            for reason, squared, notes in self._iterate_squared_frequencies():
                if is_equal(model.evaluate(squared), values**2):
                    frequency = model.pool.get_variable(r"\omega", "rad/s", values, ["frequency"])
                    self.offer(reason, partial(tuple, (frequency**2, squared)), notes=notes)
                    self.offer(
                        Phrase("The period"), partial(tuple, (period.symbol, 2 * sympy.pi / frequency)), 0.7
                    )
                    if not model.pool.list_unknowns(period.symbol):  # a given period needs no value of ω
                        self.offer(
                            Phrase("The period"),
                            partial(tuple, (period.symbol, 2 * sympy.pi / sympy.sqrt(squared))),
                            notes=(*notes, Note(reason, r"\omega^2 = #0", (squared,))),
                        )
            for body in range(len(model.bodies)):
                radius = model.find_path_radius(body, INITIAL_NODE)
                if radius is not None:
                    sides = period.symbol, 2 * sympy.pi * radius / model.get_speed(body, INITIAL_NODE)
                    self.offer(Phrase("One turn of the circle"), partial(tuple, sides), 0.8)

    def _sum_spring_torsions(self, rotor: Rotor) -> sympy.Expr:
        """Return Σ k d² for the linear springs that act on `rotor` at the distances d from its pivot."""
        model, snapshot = self.model, self.model.runs.snapshots[INITIAL_NODE]
        total = ZERO
        for (body, source, kind, _), force in snapshot.forces.items():
            stiffness = model.find_key_value(source, "stiffness")
            if body in rotor.bodies and kind == "spring" and stiffness is not None:
                distance = model.find_length(np.abs(snapshot.positions[body] + force.arm - rotor.pivot))
                total += stiffness * (distance or ZERO) ** 2
        return total

    def _iterate_squared_frequencies(self) -> Iterator[tuple[Phrase, sympy.Expr, Notes]]:
        """Yield ω² as a restoring coefficient over an inertia, for each possible oscillation."""
        model = self.model
        snapshot = model.runs.snapshots[INITIAL_NODE]
        keys = model.statement.key_values
        stiffnesses = [value for name, value in keys.items() if name.endswith(".stiffness")]
        totals = (
            [sympy.Add(*stiffnesses), 1 / sympy.Add(*(1 / value for value in stiffnesses))]
            if stiffnesses
            else []
        )
        for bodies in model.list_systems():
            masses = [model.get_mass(body) for body in bodies]
            for stiffness in totals if all(masses) else ():
                for mass in (sympy.Add(*masses), 1 / sympy.Add(*(1 / mass for mass in masses))):
                    yield (
                        Phrase("A linear restoring force about equilibrium gives simple harmonic motion"),
                        stiffness / mass,
                        (),
                    )
            rotor = model.find_rotor(bodies[0], INITIAL_NODE)
            with suppress(DerivationError):
                if rotor:
                    inertia = model.get_inertia(rotor.bodies, INITIAL_NODE, rotor.pivot)
                    for stiffness in totals[:1]:
                        yield (
                            Phrase(r"The torque is $-I \omega^2 \theta$, which gives simple harmonic motion"),
                            stiffness / inertia,
                            (),
                        )
                    if torsion := self._sum_spring_torsions(rotor):
                        yield (
                            Phrase(r"For a small turn, the spring's extra torque is $-I \omega^2 \theta$"),
                            torsion / inertia,
                            (),
                        )
                    moments = (
                        model.get_mass(body)
                        * model.get_length(np.abs(snapshot.positions[body] - rotor.pivot), 0)
                        for body in rotor.bodies
                    )
                    moment = sympy.Add(*moments) * model.gravity
                    yield (
                        Phrase(r"Simple harmonic motion, with $\tau = I \alpha = -I \omega^2 \theta$"),
                        moment / inertia,
                        (
                            *explain_rod_weights(model, rotor.bodies, moment),
                            Note(_SWING_TORQUE, argument_expressions=(moment,)),
                        ),
                    )
        for length in model.recognizer.list_stated("m"):
            yield (
                Phrase(r"For a small swing, $\sin\theta \approx \theta$, which gives simple harmonic motion"),
                model.gravity / length.expression,
                (),
            )
