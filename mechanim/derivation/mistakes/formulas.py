"""Mistakes in recalling or solving a formula: roots, squares, factors of 2π, radii and units."""

from itertools import product

import sympy

from mechanim.derivation.evaluation import is_satisfied
from mechanim.derivation.mistakes.base import Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import get_coefficient, list_atoms, list_factors, list_terms
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.sampling.runs import Node


class SquareRootOmitted(Mistake):
    feedback = "This leaves out the square root."
    priority = Priority.COMMON_ERROR

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.equations:
            residual = equation.left - equation.right
            unsolved = set(system.list_unknowns(residual)) - system.list_solved_without(equation)
            for symbol in sorted(unsolved, key=str):
                is_only_squared = not residual.xreplace({symbol**2: sympy.Dummy()}).has(symbol)
                if is_only_squared and len(unsolved) == 1:
                    yield system.substitute_in(equation, {symbol**2: symbol})
                elif is_only_squared and symbol == system.target and self._has_opposite_root():
                    yield system.substitute_everywhere({symbol: sympy.sqrt(symbol)})

    def _has_opposite_root(self) -> bool:
        """Return whether the equations hold with every unknown velocity reversed, and so give its square."""
        system, values = self.system, self.system.model.pool.values
        rates = [
            symbol
            for symbol in system.list_unknowns(*system.symbols)
            if system.has_unit(symbol, "m/s", "rad/s")
        ]
        reversed_values = values | {symbol: -values[symbol] for symbol in rates}
        return system.target in rates and all(
            is_satisfied(equation.left, equation.right, reversed_values) for equation in system.equations
        )


class _SquareOmitted(Mistake):
    """The squares of the known values with one of `units` are dropped, in one equation."""

    priority = Priority.CARELESS_ERROR
    units: tuple[str, ...]

    def is_affected(self, base: sympy.Expr) -> bool:
        return self.system.has_unit(base, *self.units)

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.equations:
            squares = [
                power
                for power in list_atoms([equation], sympy.Pow)
                if abs(power.exp) == 2 and self.is_affected(power.base)
            ]
            is_frequency_law = equation.principle == "oscillation" and equation.left in squares
            if (
                squares
                and not is_frequency_law
                and set(system.list_unknowns(*squares)) <= system.list_solved_without(equation)
            ):
                magnitudes = {
                    power: system.model.make_positive(power.base) ** (power.exp / 2) for power in squares
                }
                yield system.substitute_in(equation, magnitudes)


class SpeedNotSquared(_SquareOmitted):
    feedback = "This does not square the speed."
    units = ("m/s", "rad/s")


class RadiusNotSquared(_SquareOmitted):
    feedback = "This does not square the radius."

    def is_affected(self, base: sympy.Expr) -> bool:
        return base in self.system.list_key_symbols("radius")


class DistanceNotSquared(_SquareOmitted):
    feedback = "This does not square the distance."
    units = ("m",)

    def is_affected(self, base: sympy.Expr) -> bool:
        return super().is_affected(base) and base not in self.system.list_key_symbols("radius")


class TimeNotSquared(_SquareOmitted):
    feedback = "This does not square the time."
    units = ("s",)


class FactorInverted(Mistake):
    feedback = "This confuses multiplying and dividing for {symbol}. Check the units."
    priority = Priority.ARITHMETIC_ERROR

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.equations:
            terms = list_terms(equation.left, equation.right)
            bases = [factor.as_base_exp()[0] for term in terms for factor in list_factors(term)]
            for base in bases if len(terms) == 2 and not any(base.is_Add for base in bases) else ():
                is_input = base.is_Symbol and not system.list_unknowns(base)
                if is_input and bases.count(base) == 1 and not system.has_unit(base, "", "rad"):
                    self.symbol_latex = system.model.pool.variables[base].latex
                    yield system.substitute_in(equation, {base: 1 / base})


class DiameterForRadius(Mistake):
    feedback = "This uses the diameter in place of the radius."

    def generate_mutations(self) -> Mutations:
        radii = self.system.list_key_symbols("radius")
        diameters = [2 * radius for radius in radii if (2 * radius).is_Symbol]
        for diameter in diameters:
            # The same given may also be another length, which this mistake would not change.
            if list(self.system.model.statement.key_values.values()).count(diameter) == 0:
                yield self.system.substitute_everywhere({diameter: 2 * diameter})


class RadiusForDiameter(Mistake):
    feedback = "This takes the top of the circle to be one radius above its bottom, and not two."

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations("energy"):
            bodies, nodes, *_ = equation.subject or ((), ())
            for body, node in product(bodies, nodes):
                if radius := system.model.find_path_radius(body, Node(*node)):
                    heights = [
                        total for total in list_atoms([equation], sympy.Add) if -2 * radius in total.args
                    ]
                    yield system.substitute_in(equation, {height: height + radius for height in heights})


class TwoPiOmitted(TermMistake):
    feedback = "This leaves out the factor 2π of a full turn or cycle."
    principles, scope = ("oscillation", "orbit", "second_law", "geometry", ""), "system"

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        for exponent in (1, 2, -1):
            if (
                sympy.pi**exponent in list_factors(term)
                and get_coefficient(term) == sympy.Integer(2) ** exponent
            ):
                return term / (2 * sympy.pi) ** exponent
        return None


class FrequencyRatioInverted(Mistake):
    feedback = "This has the fraction under the square root upside down."
    priority = Priority.COMMON_ERROR

    def generate_mutations(self) -> Mutations:
        for equation in self.system.select_equations("oscillation"):
            if equation.left.is_Pow and equation.right.is_Mul:
                yield self.system.replace_equation(equation, right=1 / equation.right)


class HalfPeriod(TermMistake):
    feedback = "This counts only half of a turn or cycle."
    principles, sides, priority = ("oscillation",), ("right",), Priority.CARELESS_ERROR

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        return term / 2 if sympy.pi in list_factors(term) and get_coefficient(term) == 2 else None


class _OrbitRadiusMistake(Mistake):
    radius_sign = 1  # of the planet's radius in the sum

    def rewrite_sum(self, total: sympy.Expr, radius: sympy.Expr) -> sympy.Expr:
        return total - self.radius_sign * radius

    def generate_mutations(self) -> Mutations:
        system, model = self.system, self.system.model
        for planet in (body for body in model.bodies if body.is_gravity_source):
            if radius := model.find_key_value(planet.name, "radius"):
                sums = list_atoms(system.equations, sympy.Add)
                yield system.substitute_everywhere(
                    {
                        total: self.rewrite_sum(total, radius)
                        for total in sums
                        if len(total.args) == 2 and self.radius_sign * radius in total.args
                    }
                )


class AltitudeForRadius(_OrbitRadiusMistake):
    feedback = "This uses the altitude in place of the distance from the planet's center."


class RadiusForAltitude(_OrbitRadiusMistake):
    feedback = "This measures from the planet's center, where the altitude above its surface is needed."
    radius_sign = -1


class AltitudeOmitted(_OrbitRadiusMistake):
    feedback = "This uses the planet's radius alone, and leaves out the altitude."

    def rewrite_sum(self, total: sympy.Expr, radius: sympy.Expr) -> sympy.Expr:
        return radius


class _UnitNotConverted(Mistake):
    """The inputs that are typed in one of `typed_units` are multiplied by `factor`."""

    priority = Priority.COMMON_ERROR
    typed_units: tuple[str, ...]
    factor: sympy.Expr

    def generate_mutations(self) -> Mutations:
        system = self.system
        variant, variables = system.model.variant, system.model.pool.variables
        raw_values = {name: entry.raw_value for name, entry in variant.entries.items()} | dict(
            variant.clip.problem.given
        )
        symbols = [
            symbol
            for symbol in system.symbols
            if str(raw_values.get(variables[symbol].formula_text)).endswith(self.typed_units)
        ]
        if symbols and not system.has_unit(system.target, variables[symbols[0]].unit):
            yield system.substitute_everywhere({symbol: self.factor * symbol for symbol in symbols})


class KilometersPerHourNotConverted(_UnitNotConverted):
    feedback = "This uses the speed in km/h as if it were in m/s."
    typed_units, factor = ("km/h",), sympy.Rational(18, 5)


class RevolutionsNotConverted(_UnitNotConverted):
    feedback = "This uses revolutions per second as if they were radians per second, so 2π is missing."
    typed_units, factor = ("rpm", "rev/s", "rev/min"), 1 / (2 * sympy.pi)
