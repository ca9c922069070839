"""Mistakes in Newton's second law and in the law of friction."""

from collections.abc import Iterator

import sympy

from mechanim.derivation.mistakes.base import ZERO, Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import (
    EquationSystem,
    get_coefficient,
    list_atoms,
    list_terms,
    substitute_expressions,
)
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.sampling.runs import Node


def _is_centripetal(system: EquationSystem, equation: Equation) -> bool:
    return system.find_factor(equation.right, "m/s", exponent=2) is not None


class _SupportEqualsWeight(Mistake):
    kind: str

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations("second_law"):
            weights, terms = system.list_weights(equation.left), list_terms(equation.left)
            supports = list(filter(None, (system.find_force(term, self.kind) for term in terms)))
            if len(weights) == len(supports) == 1 and self.is_applicable(equation):
                yield system.replace_equation(
                    equation, left=supports[0], right=system.find_weight(weights[0])
                )

    def is_applicable(self, equation: Equation) -> bool:
        return True


class NormalForceEqualsWeight(_SupportEqualsWeight):
    feedback = "This takes the normal force to equal the weight, which it does not here."
    kind = "normal"


class TensionEqualsWeight(_SupportEqualsWeight):
    feedback = "This takes the tension to equal the weight that hangs from it, which it does not here."
    kind = "tension"

    def is_applicable(self, equation: Equation) -> bool:
        if equation.subject is None:
            return False
        forces = self.system.model.list_forces(equation.subject.bodies[0], Node(*equation.subject.nodes[0]))
        return not any(force.kind == "normal" for force in forces)


class _FrictionMistake(Mistake):
    factor: int  # of each force of friction

    def generate_mutations(self) -> Mutations:
        system = self.system
        replacements = {law.left: self.factor * law.left for law in system.select_equations("friction")}
        yield [
            equation if equation.principle == "friction" else substitute_expressions(equation, replacements)
            for equation in system.equations
        ]


class FrictionOmitted(_FrictionMistake):
    feedback = "This leaves out friction."
    factor = 0


class FrictionReversed(_FrictionMistake):
    feedback = "This has friction pointing the wrong way. It opposes the slipping."
    factor = -1


class _CoefficientMistake(Mistake):
    priority = Priority.ARITHMETIC_ERROR
    exponent: int  # of the coefficient in f = μ N

    def generate_mutations(self) -> Mutations:
        system = self.system
        for law in system.select_equations("friction"):
            if (coefficient := system.find_factor(law.right, "")) is not None:
                yield system.replace_equation(law, right=law.right * coefficient ** (self.exponent - 1))


class CoefficientOmitted(_CoefficientMistake):
    feedback = "This takes friction to equal the normal force, and leaves out the coefficient."
    exponent = 0


class CoefficientInverted(_CoefficientMistake):
    feedback = "This divides the normal force by the coefficient of friction, instead of multiplying."
    exponent = -1


class CoefficientsSwapped(Mistake):
    feedback = "This confuses the coefficients of static and kinetic friction."

    def generate_mutations(self) -> Mutations:
        key_values = self.system.model.statement.key_values
        for name, static in key_values.items():
            kinetic = key_values.get(name.removesuffix("static_friction") + "friction")
            if kinetic is not None and static.is_Symbol and kinetic.is_Symbol:
                yield self.system.substitute_everywhere({static: kinetic, kinetic: static})


class _FrictionLawAssumed(Mistake):
    """The asked static friction is computed as μ N, although it is below its limit."""

    key: str

    def generate_mutations(self) -> Mutations:
        system, model = self.system, self.system.model
        friction = system.find_force(system.target, "static_friction")
        if friction is None or system.select_equations("friction"):
            return
        usage = next(usage for usage in model.pool.variables[friction].usages if usage.force)
        assert usage.force is not None
        body, source, *_ = usage.force
        coefficients = (model.find_key_value(owner, self.key) for owner in (model.bodies[body].name, source))
        if coefficient := next(filter(None, coefficients), None):
            for normal, balance in self._iterate_normal_forces(body, source):
                yield [balance, balance._replace(left=friction, right=coefficient * normal)]

    def _iterate_normal_forces(self, body: int, source: str) -> Iterator[tuple[sympy.Symbol, Equation]]:
        """Yield the normal force of `source` on `body`, with each equation whose only unknown it is."""
        for equation in self.system.candidates:
            unknowns = self.system.list_unknowns(equation.left, equation.right)
            usages = self.system.model.pool.variables[unknowns[0]].usages if len(unknowns) == 1 else ()
            if any(usage.force and usage.force[:3] == (body, source, "normal") for usage in usages):
                yield unknowns[0], equation


class StaticFrictionAtLimit(_FrictionLawAssumed):
    feedback = "This is the most that static friction could be. It is only as large as it needs to be."
    key = "static_friction"


class KineticFrictionAtRest(_FrictionLawAssumed):
    feedback = "This is the friction of a body that slips, but nothing slips here."
    key = "friction"


class OneMassForTotal(Mistake):
    feedback = "This uses only one of the masses where their total is needed."
    unit = "kg"

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in (equation for equation in system.equations if equation.method):
            for total in list_atoms([equation], sympy.Add):
                if all(mass.is_Symbol and system.has_unit(mass, self.unit) for mass in total.args):
                    yield from (system.substitute_in(equation, {total: mass}) for mass in total.args)


class OneInertiaForTotal(OneMassForTotal):
    feedback = "This uses only one of the moments of inertia where their total is needed."
    unit = "kg·m²"


class MassOmitted(TermMistake):
    feedback = "This leaves the mass out of Newton's second law."
    principles, sides, scope, priority = ("second_law",), ("right",), "system", Priority.ARITHMETIC_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return term / mass if (mass := self.system.find_factor(term, "kg")) else None


class MassesSwapped(Mistake):
    feedback = "This interchanges the two masses."
    priority = Priority.CARELESS_ERROR

    def generate_mutations(self) -> Mutations:
        system = self.system
        masses = [symbol for symbol in system.symbols if system.has_unit(symbol, "kg")]
        if len(masses) == 2 and not system.list_unknowns(*masses):
            yield system.substitute_everywhere(dict(zip(masses, masses[::-1], strict=True)))


class WeightOmittedInCircle(TermMistake):
    feedback = "This leaves out the weight, which also counts in the net force toward the center."
    principles, sides, min_term_count = ("second_law",), ("left",), 2

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if self.system.find_weight(term) and _is_centripetal(self.system, equation) else None


class WeightOmitted(TermMistake):
    feedback = "This leaves a weight out of the sum of the forces."
    principles, sides, min_term_count, priority = ("second_law",), ("left",), 2, Priority.COMMON_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if self.system.find_weight(term) else None


class ForceOmitted(TermMistake):
    feedback = "This leaves one force out of the sum of the forces."
    principles, sides, min_term_count, priority = ("second_law",), ("left",), 2, Priority.CARELESS_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return ZERO if get_coefficient(term) == 1 else None


class AccelerationReversed(Mistake):
    feedback = "This gives the acceleration the wrong sign in Newton's second law."
    priority = Priority.COMMON_ERROR

    def generate_mutations(self) -> Mutations:
        for equation in self.system.select_equations("second_law"):
            yield self.system.replace_equation(equation, right=-equation.right)


class ForceReversed(TermMistake):
    feedback = "This gives one force the wrong sign in the sum of the forces."
    principles, sides, min_term_count, priority = ("second_law",), ("left",), 2, Priority.CARELESS_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return None if self.system.list_unknowns(term) else -term


class OneStrandCounted(TermMistake):
    feedback = "This counts the tension once, although more than one strand pulls."
    principles, sides = ("second_law",), ("left",)

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        strand_count = get_coefficient(term)
        return term / strand_count if strand_count > 1 and self.system.find_force(term, "tension") else None


class RopeRatioIgnored(TermMistake):
    feedback = "This lets both bodies move equally far, but a movable pulley changes that ratio."
    principles, sides, scope = ("constraint",), ("right",), "system"

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        has_movable_pulley = any(body.carried_body for body in self.system.model.bodies)
        return term / get_coefficient(term) if has_movable_pulley and len(term.free_symbols) == 1 else None


class FreeFallAssumed(Mistake):
    feedback = "This is the acceleration of free fall, but gravity is not the only force here."
    priority = Priority.COMMON_ERROR

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations("second_law"):
            is_weight_driven = any(
                system.evaluate_expression(term) > 0 for term in system.list_weights(equation.left)
            )
            if (
                system.has_unit(system.target, "m/s²")
                and equation.right.has(system.target)
                and is_weight_driven
            ):
                yield [equation._replace(left=system.target, right=system.model.gravity)]


class MassForWeight(TermMistake):
    feedback = "This uses a mass where its weight is needed, so the factor $g$ is missing."
    principles, scope, priority = (
        ("second_law", "torque", "friction", "energy", ""),
        "system",
        Priority.CARELESS_ERROR,
    )

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        weight, gravity = self.system.find_weight(term), self.system.model.gravity
        return term / gravity if weight and weight.has(gravity) else None


class WeightForMass(TermMistake):
    feedback = "This uses the weight in place of the mass in Newton's second law."
    principles, sides, scope, priority = ("second_law",), ("right",), "system", Priority.CARELESS_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        model = self.system.model
        is_in_space = any(body.is_gravity_source for body in model.bodies)
        return term * model.gravity if model.gravity and not is_in_space else None
