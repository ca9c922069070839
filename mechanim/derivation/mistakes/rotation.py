"""Mistakes in torques and in moments of inertia."""

import sympy

from mechanim.derivation.mistakes.base import ZERO, Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import find_projection, get_coefficient, list_factors
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.model.inertia_reasons import INERTIA_REASONS

_INERTIA_PRINCIPLES = ("moment_of_inertia",)


class RotationalInertiaOmitted(Mistake):
    feedback = "This leaves out the moment of inertia, as if it took no torque to make the body spin."

    def generate_mutations(self) -> Mutations:
        yield [
            equation._replace(right=ZERO) if equation.principle == "torque" else equation
            for equation in self.system.equations
        ]


class WeightAtEnd(TermMistake):
    feedback = "This uses the full length for the body's own weight, which acts at its center."
    principles, scope = ("torque", "energy", "oscillation"), "system"

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        model, weight = self.system.model, self.system.find_weight(term)
        has_own_length = weight and any(
            weight == model.get_mass(body) * model.gravity
            and model.find_key_value(entry.name, "length") in list_factors(term)
            for body, entry in enumerate(model.bodies)
        )
        return 2 * term if has_own_length and get_coefficient(term) == sympy.S.Half else None


class DistanceForLeverArm(TermMistake):
    feedback = "This takes a distance from the axis as the lever arm, though the force is not perpendicular."
    principles, sides = ("torque",), ("left",)

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return term / projection if (projection := find_projection(term)) else None


class _TorqueMistake(TermMistake):
    principles, sides, min_term_count = ("torque",), ("left",), 2
    factor: int

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return None if self.system.list_unknowns(term) else self.factor * term


class TorqueOmitted(_TorqueMistake):
    feedback = "This leaves one torque out of the sum of the torques."
    factor, priority = 0, Priority.COMMON_ERROR


class TorqueReversed(_TorqueMistake):
    feedback = "This gives one torque the wrong sign. Check which way it turns the body."
    factor, priority = -1, Priority.CARELESS_ERROR


class _ShapeMistake(TermMistake):
    """A wrong coefficient in a moment of inertia that is one term, c m R² or c m L²."""

    principles, sides, scope, priority = _INERTIA_PRINCIPLES, ("right",), "system", Priority.COMMON_ERROR
    size_key = ""  # of the shapes to which the mistake applies, or "" for all
    coefficient: sympy.Expr

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        is_shape = any(
            reason == equation.reason and self.size_key in ("", key) and is_centered is not False
            for (key, _, is_centered, _), reason in INERTIA_REASONS.items()
        )
        is_table_entry = is_shape and term == equation.right and get_coefficient(term).p <= 2
        return term / get_coefficient(term) * self.coefficient if is_table_entry else None


class ShapeFactorOmitted(_ShapeMistake):
    feedback = "This leaves the fraction out of the formula for the moment of inertia."
    coefficient = sympy.S.One


class DiskAssumed(_ShapeMistake):
    feedback = "This uses the moment of inertia of a uniform disk, which is the wrong shape."
    size_key, coefficient = "radius", sympy.S.Half


class RodAboutCenter(_ShapeMistake):
    feedback = "This uses the rod's moment of inertia about its center, but the axis is elsewhere."
    size_key, coefficient = "length", sympy.Rational(1, 12)


class InertiaTermOmitted(TermMistake):
    feedback = "This leaves out one part of the moment of inertia."
    principles, sides, min_term_count, priority = _INERTIA_PRINCIPLES, ("right",), 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO
