"""Mistakes in collisions, and in the conservation of momentum and of angular momentum."""

import numpy as np
import sympy

from mechanim.derivation.mistakes.base import ZERO, Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import get_coefficient, list_terms
from mechanim.derivation.model.equations import Equation


class MomentumReversed(TermMistake):
    feedback = "This gives one momentum the wrong sign. Opposite directions have opposite signs."
    principles = ("momentum", "impulse", "")

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        is_momentum = system.find_factor(term, "kg") and system.has_unit(term, "kg·m/s")
        is_solved = set(system.list_unknowns(term)) <= system.list_solved_without(equation)
        if not (is_momentum and is_solved and len(list_terms(equation.left, equation.right)) > 2):
            return None
        velocities = np.ravel([sample.velocities[:, 0] for sample in system.model.runs.snapshots.values()])
        products = np.outer(velocities, velocities.conjugate()).real
        return -term if products.min() < -1e-6 * products.max() else None


class MomentumOmitted(TermMistake):
    feedback = "This leaves one momentum out of the balance."
    principles, min_term_count, priority = ("momentum", "impulse", ""), 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if self.system.find_factor(term, "kg") and self.system.has_unit(term, "kg·m/s") else None


class _KineticEnergyConserved(Mistake):
    """The only conservation law, Σ m v or Σ I ω, is replaced by Σ m v² or Σ I ω²."""

    principle: str
    inertia_unit: str

    def is_applicable(self, equation: Equation) -> bool:
        return True

    def generate_mutations(self) -> Mutations:
        equations = self.system.select_equations(self.principle)
        if len(equations) == 1 and self.is_applicable(equations[0]):
            left, right = (self._convert_to_energy(side) for side in (equations[0].left, equations[0].right))
            if left and right:
                yield self.system.replace_equation(equations[0], left=left, right=right)

    def _convert_to_energy(self, side: sympy.Expr) -> sympy.Expr | None:
        total = ZERO
        for term in list_terms(side):
            inertia = self.system.find_factor(term, self.inertia_unit)
            rate = self.system.find_factor(term, "m/s", "rad/s")
            if not (inertia and rate and term / (inertia * rate) in (1, -1)):
                return None
            if self.system.model.pool.variables[rate].axis if rate.is_Symbol else True:  # a component
                return None
            total += inertia * rate**2
        return total


class EnergyConservedInSticking(_KineticEnergyConserved):
    feedback = "This takes kinetic energy to be conserved, but some is lost when bodies stick together."
    principle, inertia_unit = "momentum", "kg"

    def is_applicable(self, equation: Equation) -> bool:
        mass = self.system.find_factor(equation.right, "kg") if equation.right.is_Mul else None
        return bool(mass and mass.is_Add and not self.system.select_equations("restitution"))


class EnergyConservedInRotation(_KineticEnergyConserved):
    feedback = "This takes kinetic energy to be conserved, where only angular momentum is."
    principle, inertia_unit = "angular_momentum", "kg·m²"


class StickingAssumed(Mistake):
    feedback = "This lets the bodies move on together, but they bounce apart."

    def generate_mutations(self) -> Mutations:
        for equation in self.system.select_equations("restitution"):
            if equation.subject and len(equation.subject.bodies) == 2:
                yield self.system.replace_equation(equation, right=0)


class ElasticCollisionAssumed(Mistake):
    feedback = "This takes the collision to be elastic, but kinetic energy is lost in it."

    def generate_mutations(self) -> Mutations:
        system = self.system
        stated = system.list_key_symbols("restitution")
        yield system.substitute_everywhere({symbol: sympy.S.One for symbol in stated if symbol.is_Symbol})


class ApproachSpeedReversed(TermMistake):
    feedback = "This gives one velocity the wrong sign in the relative velocity."
    principles, min_term_count, priority = ("restitution", "relative_velocity"), 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return -term if self.system.has_unit(term, "m/s") and get_coefficient(term) == 1 else None
