"""Mistakes in the equations of constant acceleration."""

import sympy

from mechanim.derivation.mistakes.base import ZERO, Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import EquationSystem, get_coefficient, list_terms
from mechanim.derivation.model.equations import Equation

_PRINCIPLES = ("constant_acceleration",)


def _has_acceleration(system: EquationSystem, term: sympy.Expr) -> bool:
    return any(system.has_unit(symbol, "m/s²", "rad/s²") for symbol in term.free_symbols)


def _list_flight_equations(system: EquationSystem) -> list[tuple[Equation, sympy.Expr]]:
    """Return each equation Δy = v t − ½ g t² of a body that is thrown upward, with its term ½ g t²."""
    return [
        (equation, term)
        for equation in system.select_equations(*_PRINCIPLES)
        if len(terms := list_terms(equation.right)) == 2
        for term in terms
        if term.has(system.model.gravity)
        and system.find_factor(term, "s", exponent=2)
        and system.evaluate_expression(term) < 0 < system.evaluate_expression(equation.right - term)
    ]


class AscentOnly(Mistake):
    feedback = "This counts only the time to the top of the flight, and not the way down."

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation, term in _list_flight_equations(system):
            time = system.find_factor(term, "s", exponent=2)
            unsolved = set(system.list_unknowns(term)) - system.list_solved_without(equation)
            if time in unsolved and system.evaluate_expression(equation.left) <= 0:
                yield system.replace_equation(equation, left=0, right=equation.right + term)


class LevelLandingAssumed(Mistake):
    feedback = "This lets the flight end at the height at which it started."

    def generate_mutations(self) -> Mutations:
        for equation, _ in _list_flight_equations(self.system):
            yield self.system.replace_equation(equation, left=0)


class HalfOmittedInDistance(TermMistake):
    feedback = "This leaves out the ½ in the term with the square of the time."
    principles, sides, scope, priority = _PRINCIPLES, ("right",), "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return 2 * term if self.system.find_factor(term, "s", exponent=2) else None


class HalfOmittedInMean(TermMistake):
    feedback = "This leaves out the ½ in the average of the initial and the final velocity."
    principles, sides, scope, priority = _PRINCIPLES, ("right",), "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        is_mean = get_coefficient(term) == sympy.S.Half and not _has_acceleration(system, equation.right)
        return 2 * term if is_mean and "acceleration" in equation.reason.template else None


class TwoOmitted(TermMistake):
    feedback = "This leaves out the 2 in $v^2 = v_0^2 + 2 a d$."
    principles, sides, scope, priority = _PRINCIPLES, ("right",), "system", Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        return term / 2 if _has_acceleration(system, term) and system.has_unit(term, "m²/s²") else None


class _TwoTermMistake(Mistake):
    """A mistake in an equation whose right side has an initial velocity and an acceleration."""

    initial_factor = acceleration_factor = 1

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations(*_PRINCIPLES):
            terms = [term for term in list_terms(equation.right) if _has_acceleration(system, term)]
            change = sympy.Add(*terms)
            initial = equation.right - change
            # A motion that ends at rest or where it began has only the trivial root without one of its terms.
            is_trivial = equation.left == 0 and not (self.initial_factor and self.acceleration_factor)
            if change and initial and not is_trivial:
                right = self.initial_factor * initial + self.acceleration_factor * change
                yield system.replace_equation(equation, right=right)


class InitialVelocityOmitted(_TwoTermMistake):
    feedback = "This leaves out the initial velocity, as if the motion started from rest."
    initial_factor, priority = 0, Priority.COMMON_ERROR


class AccelerationOmitted(_TwoTermMistake):
    feedback = "This leaves out the acceleration, as if the velocity stayed the same."
    acceleration_factor, priority = 0, Priority.COMMON_ERROR


class AccelerationSignFlipped(_TwoTermMistake):
    feedback = "This gives the acceleration the wrong sign, relative to the initial velocity."
    acceleration_factor, priority = -1, Priority.COMMON_ERROR


class SpeedsAveraged(TermMistake):
    feedback = "This averages the speeds, but they last for different times."
    principles = ("",)

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        system = self.system
        duration = system.find_factor(term, "s", exponent=-1)
        speeds = sorted((symbol for symbol in term.free_symbols if system.has_unit(symbol, "m/s")), key=str)
        is_trip = duration and len(list_terms(duration)) == len(speeds) > 1 and system.has_unit(term, "m/s")
        is_whole_formula = term == equation.right and not system.list_unknowns(term)
        return sympy.Add(*speeds) / len(speeds) if is_trip and is_whole_formula else None


class IntervalOmitted(TermMistake):
    feedback = "This leaves out one part of the motion."
    principles, sides, min_term_count, priority = ("geometry",), ("right",), 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if equation.reason.template.endswith(" add") else None
