"""Mistakes in work and energy."""

import sympy

from mechanim.derivation.mistakes.base import ZERO, Priority, TermMistake
from mechanim.derivation.mistakes.system import list_terms
from mechanim.derivation.model.equations import Equation

_PRINCIPLES = ("energy", "spring_contact", "")


class HalfOmittedInKineticEnergy(TermMistake):
    feedback = "This leaves out the ½ in the kinetic energy."
    principles, scope, priority = _PRINCIPLES, "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return 2 * term if self.system.is_kinetic_energy(term, "m/s", "rad/s") else None


class HalfOmittedInSpringEnergy(TermMistake):
    feedback = "This leaves out the ½ in the spring's energy, as if its force were constant."
    principles, scope, priority = _PRINCIPLES, "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return 2 * term if self.system.is_spring_energy(term) else None


class RotationalEnergyOmitted(TermMistake):
    feedback = "This leaves out the kinetic energy of rotation."
    principles, scope = _PRINCIPLES, "system"

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if self.system.is_kinetic_energy(term, "rad/s") else None


class TranslationalEnergyOmitted(TermMistake):
    feedback = "This counts only the kinetic energy of rotation, and leaves out that of translation."
    principles, scope, priority = _PRINCIPLES, "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        terms = list_terms(equation.left, equation.right)
        has_rotation = any(system.is_kinetic_energy(other, "rad/s") for other in terms)
        return ZERO if has_rotation and system.is_kinetic_energy(term, "m/s") else None


class KineticEnergyOmitted(TermMistake):
    feedback = "This leaves one kinetic energy out of the balance."
    principles, min_term_count, priority = _PRINCIPLES, 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if self.system.is_kinetic_energy(term, "m/s", "rad/s") else None


class _PotentialEnergyMistake(TermMistake):
    principles, scope, priority = ("energy",), "system", Priority.COMMON_ERROR
    factor: float

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        is_orbital = term.has(system.model.statement.gravitational_constant)
        return sympy.Rational(self.factor) * term if is_orbital or system.find_weight(term) else None


class PotentialEnergyOmitted(_PotentialEnergyMistake):
    feedback = "This leaves out the change in gravitational potential energy."
    factor = 0


class PotentialEnergyReversed(_PotentialEnergyMistake):
    feedback = "This gives the change in gravitational potential energy the wrong sign."
    factor = -1


class PotentialEnergyHalved(_PotentialEnergyMistake):
    feedback = "This puts a ½ in the gravitational potential energy, which has none."
    factor, priority = 0.5, Priority.ARITHMETIC_ERROR


class WorkReversed(TermMistake):
    feedback = "This has the wrong sign. Work is positive along the motion, and negative against it."
    principles, scope = ("",), "system"

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return -term if self.system.quantity_name.endswith("work") else None
