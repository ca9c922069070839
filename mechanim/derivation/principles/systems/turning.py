"""The second law on a bend, in a rotor and for a conical pendulum, also in the limiting cases."""

from functools import partial

import numpy as np
import sympy

from mechanim.derivation.model.equations import Note, Subject
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.model.results import find_result, get_parameter
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import Usage
from mechanim_physics.trajectory.array_types import Array

_NO_FRICTION = "In the ideal case, no friction is needed."
_REMARKS = {
    "friction_needed": "With the least coefficient that holds, static friction is at its limit.",
    "least_speed": "At the least speed, static friction is at its limit and prevents a slip downward.",
    "greatest_speed": "At the greatest speed, static friction is at its limit and prevents a slip outward.",
    "ideal_speed": _NO_FRICTION,
    "ideal_bank": _NO_FRICTION,
}


class Turning(Principle):
    name, method = "second_law", "forces"

    def offer_equations(self) -> None:
        model = self.model
        if model.variant.clip.problem.system.name != "turning":
            return
        kind = model.variant.entries["kind"].value
        radius, speed, period, spin = (
            get_parameter(model, name) for name in ("radius", "speed", "period", "spin")
        )
        self.offer(Phrase("One turn of the circle"), lambda: (speed, 2 * sympy.pi * radius / period), 0.7)
        self.offer(Phrase("Linear and angular motion"), lambda: (speed, radius * spin), 0.7)
        if kind == "conical_pendulum":
            angle, length = get_parameter(model, "angle"), get_parameter(model, "length")
            self.offer(Phrase("From the geometry"), lambda: (radius, length * sympy.sin(angle)), 0.7)
            forces = model.list_forces(0, INITIAL_NODE)
            tension = next(force.vector[0].scalar for force in forces if force.kind == "tension")
            self._offer_components(tension, ZERO, angle, speed, ())
            return
        slope = sympy.pi / 2 if kind == "rotor" else get_parameter(model, "bank")
        for name in _REMARKS:
            if (result := find_result(model, name)) is not None:
                self._offer_limit(
                    name,
                    result,
                    result if name == "ideal_bank" else slope,
                    result if name.endswith("speed") else speed,
                )

    def _offer_limit(self, name: str, result: sympy.Symbol, slope: sympy.Expr, speed: sympy.Expr) -> None:
        """Offer the laws of the steady circle that has `result`. Its friction's law tests that value."""
        model = self.model
        centripetal = speed**2 / get_parameter(model, "radius")
        # The surface's force, as uphill + i × normal.
        forces = model.evaluate(model.get_mass(0)) * (
            (1j * model.evaluate(model.gravity) - model.evaluate(centripetal))
            * np.exp(-1j * model.evaluate(slope))
        )
        normal = self._add_force("N", "normal", forces.imag)
        notes = (Note(Phrase(_REMARKS[name])),)
        if name.startswith("ideal"):
            self._offer_components(normal, ZERO, slope, speed, notes)
            return
        friction = self._add_force("f_s", "friction", np.abs(forces.real))
        self._offer_components(normal, int(np.sign(forces.real[0])) * friction, slope, speed, notes)
        coefficient = result if name == "friction_needed" else get_parameter(model, "static_friction")
        self.offer(
            Phrase("Static friction is at its limit"),
            lambda: (friction, coefficient * normal),
            0.8,
            subject=Subject([0], [INITIAL_NODE]),
            principle_name="friction",
        )

    def _add_force(self, latex: str, kind_suffix: str, values: Array) -> sympy.Symbol:
        """Return a variable for a force in a limiting case, linked to that force of the run if it has one."""
        symbol = self.model.pool.add_variable(latex, "N", values)
        for label in self.model.runs.snapshots[Node(0, True)].forces:
            if label[2].endswith(kind_suffix):
                self.model.pool.record_usage(symbol, Usage(label[2], 0, (INITIAL_NODE,), label))
        return symbol

    def _offer_components(
        self,
        normal: sympy.Expr,
        uphill_friction: sympy.Expr,
        slope: sympy.Expr,
        speed: sympy.Expr,
        notes: tuple[Note, ...],
    ) -> None:
        model, sine, cosine = self.model, sympy.sin(slope), sympy.cos(slope)
        mass, arguments = model.get_mass(0), {"body": model.get_body_name(0)}
        subject = Subject([0], [INITIAL_NODE])
        inward = normal * sine - uphill_friction * cosine, mass * speed**2 / get_parameter(model, "radius")
        upward = normal * cosine + uphill_friction * sine - mass * model.gravity, ZERO
        self.offer(
            Phrase("{body}, toward the center", arguments),
            partial(tuple, inward),
            notes=notes,
            subject=subject._replace(axis=-model.right),
        )
        self.offer(
            Phrase("{body}, upward", arguments),
            partial(tuple, upward),
            notes=notes,
            subject=subject._replace(axis=model.up),
        )
