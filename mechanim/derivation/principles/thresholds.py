"""The equilibrium just before a slip, which decides an unknown that is the smallest or the largest."""

from functools import partial

import numpy as np
import sympy

from mechanim.derivation.model.dynamics import SymbolicForce
from mechanim.derivation.model.equations import Equation, Note
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.principles.forces import SecondLaw
from mechanim.derivation.principles.torques import TorqueLaw
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.variables import is_equal

_MAX_LAW_COST = 1.3  # excludes the axes that a teacher would not choose
_PREFERENCE = 0.05  # over the same laws with kinetic friction, which hold too if the coefficients are equal
_NOTE = Note(Phrase("In the limiting case, the forces still balance and a slip is about to begin."))


class ImpendingSlip(Principle):
    """The run at the limit may already slip. Its laws then become those of rest, with static friction.

    The forces at rest are a least-squares solution, so the laws hold only if the run is at the limit.
    """

    name, method = "second_law", "forces"

    def offer_equations(self) -> None:
        model = self.model
        has_extremum = any(unknown.is_extremum for unknown in model.variant.clip.problem.unknowns)
        if not has_extremum or model.runs.snapshots[INITIAL_NODE].speeds.any():
            return
        forces = [
            force for body in range(len(model.bodies)) for force in model.list_forces(body, INITIAL_NODE)
        ]
        if not (limits := self._list_friction_limits(forces)):
            return
        scalars = [scalar for force in forces for scalar, _ in force.vector]
        symbols = [
            symbol
            for symbol in model.pool.list_unknowns(*scalars)
            if symbol not in model.statement.unknowns.values()
        ]
        equations = [*self._list_balances({*symbols, *model.statement.unknowns.values()}), *limits]
        replacements = self._solve_forces(equations, symbols)
        for equation in equations:
            sides = equation.left.xreplace(replacements), equation.right.xreplace(replacements)
            self.offer(
                equation.reason,
                partial(tuple, sides),
                equation.cost - _PREFERENCE,
                (_NOTE,),
                equation.subject,
                equation.principle,
            )

    def _list_friction_limits(self, forces: list[SymbolicForce]) -> list[Equation]:
        model, limits = self.model, []
        normals = {force.label[:2]: force.vector for force in forces if force.kind == "normal"}
        for force in forces:
            owners = model.bodies[force.label[0]].name, force.source
            keys = (
                model.find_key_value(owner, key)
                for owner in owners
                for key in ("static_friction", "friction")
            )
            normal, coefficient = normals.get(force.label[:2]), next(filter(None, keys), None)
            if not (force.kind.endswith("friction") and force.vector and normal and coefficient):
                continue
            ratios = model.evaluate(force.vector[0].scalar / (coefficient * normal[0].scalar))
            if force.kind == "kinetic_friction" or is_equal(ratios, 1.0):
                reason = Phrase("Static friction is at its limit")
                limits.append(
                    Equation("friction", reason, force.vector[0].scalar, coefficient * normal[0].scalar, 0.8)
                )
        return limits

    def _list_balances(self, symbols: set[sympy.Symbol]) -> list[Equation]:
        """Return the laws of force and torque with no acceleration, whose unknowns are among `symbols`."""
        pool, balances = self.model.pool, []
        for principle in (SecondLaw(self.model), TorqueLaw(self.model)):
            principle.offer_equations()
            for equation in principle.equations:
                unknowns = set(pool.list_unknowns(equation.left))
                if unknowns and unknowns <= symbols and equation.cost < _MAX_LAW_COST:
                    balances.append(equation._replace(right=ZERO))
        return balances

    def _solve_forces(
        self, equations: list[Equation], symbols: list[sympy.Symbol]
    ) -> dict[sympy.Symbol, sympy.Symbol]:
        """Return a new variable for each of `symbols`, with the values that best satisfy `equations`."""
        model = self.model
        residuals = [equation.left - equation.right for equation in equations]
        matrices = np.array([[model.evaluate(row.diff(symbol)) for symbol in symbols] for row in residuals])
        constants = np.array(
            [model.evaluate(row.xreplace(dict.fromkeys(symbols, ZERO))) for row in residuals]
        )
        solutions = -np.einsum("rij,jr->ir", np.linalg.pinv(matrices.transpose(2, 0, 1)), constants)
        return {
            symbol: model.pool.add_variable(
                "f_s" if variable.latex.startswith("f") else variable.latex,
                variable.unit,
                values,
                axis=variable.axis,
                body_subscript=variable.body_subscript,
                usages=variable.usages,
            )
            for symbol, values in zip(symbols, solutions, strict=True)
            for variable in [model.pool.variables[symbol]]
        }
