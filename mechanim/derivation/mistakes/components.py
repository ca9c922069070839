"""Mistakes in resolving a vector into components, and in adding those."""

import sympy

from mechanim.derivation.mistakes.base import Mistake, Mutations, Priority, TermMistake
from mechanim.derivation.mistakes.system import find_projection, list_atoms, list_terms
from mechanim.derivation.model.equations import Equation


class SineCosineSwap(Mistake):
    feedback = "This interchanges the sine and the cosine. Check which side is adjacent to the angle."

    def generate_mutations(self) -> Mutations:
        functions = list_atoms(self.system.equations, sympy.sin, sympy.cos, sympy.tan)
        # The phase of an oscillation is not an angle in the figure.
        angles = [function.args[0] for function in functions if not function.args[0].is_Mul]
        replacements: dict[sympy.Expr, sympy.Expr] = {}
        for angle in angles:
            sine, cosine, tangent = sympy.sin(angle), sympy.cos(angle), sympy.tan(angle)
            replacements |= {sine: cosine, cosine: sine, tangent: 1 / tangent}
        yield self.system.substitute_everywhere(replacements)


class _ProjectionOmitted(TermMistake):
    def is_vector_term(self, term: sympy.Expr, equation: Equation) -> bool:
        raise NotImplementedError

    def rewrite_term(self, term: sympy.Expr, equation: Equation) -> sympy.Expr | None:
        projection = find_projection(term)
        return term / projection if projection and self.is_vector_term(term, equation) else None


class WholeSpeed(Mistake):
    feedback = "This uses the whole speed where only one component of the velocity counts."

    def generate_mutations(self) -> Mutations:
        system = self.system
        for projection in list_atoms(system.equations, sympy.sin, sympy.cos):
            products = [
                product
                for product in list_atoms(system.equations, sympy.Mul)
                if not projection.args[0].is_Mul
                and any(
                    projection**exponent in product.args
                    and system.find_factor(product, "m/s", exponent=exponent)
                    for exponent in (1, 2)
                )
                and not system.find_factor(product, "N")
                and not system.has_unit(product, "N")
            ]
            yield system.substitute_everywhere(
                {product: product.xreplace({projection: 1}) for product in products}
            )


class WholeForce(_ProjectionOmitted):
    feedback = "This uses the whole of a slanting force where only one of its components counts."
    principles = ("second_law", "energy", "momentum", "")

    def is_vector_term(self, term: sympy.Expr, equation: Equation) -> bool:
        system = self.system
        is_height = system.find_weight(term) is not None and not system.has_unit(term, "N")
        return bool(system.find_factor(term, "N")) and not is_height


class WholeWeight(_ProjectionOmitted):
    feedback = "This uses the whole weight where only one of its components counts."
    principles, sides, priority = ("second_law",), ("left",), Priority.COMMON_ERROR

    def is_vector_term(self, term: sympy.Expr, equation: Equation) -> bool:
        return self.system.find_weight(term) is not None


class SlopeLengthForHeight(_ProjectionOmitted):
    feedback = "This uses a length along the slant in place of the change in height."
    principles = ("energy",)

    def is_vector_term(self, term: sympy.Expr, equation: Equation) -> bool:
        return self.system.find_weight(term) is not None


class ProjectionMultiplied(Mistake):
    feedback = "This multiplies the weight by the sine or cosine, where it must be divided by it."

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations("second_law"):
            weights = system.list_weights(equation.left)
            supports = [term for term in list_terms(equation.left) if term not in weights]
            if len(weights) == len(supports) == 1 and equation.right == 0:
                projection = find_projection(supports[0])
                if (
                    projection
                    and not find_projection(weights[0])
                    and system.list_unknowns(supports[0] / projection)
                ):
                    yield system.replace_equation(
                        equation, left=supports[0] / projection + weights[0] * projection
                    )


class DepthForRise(Mistake):
    feedback = "This uses the depth below the pivot in place of the change in height."

    def generate_mutations(self) -> Mutations:
        system = self.system
        for total in list_atoms(system.select_equations("energy", "geometry"), sympy.Add):
            for length, depth in (total.args, total.args[::-1]) if len(total.args) == 2 else ():
                if (-depth / length).func is sympy.cos and system.has_unit(length, "m"):
                    yield system.substitute_everywhere({total: -depth})


class _PythagoreanMistake(Mistake):
    def combine_components(self, components: list[sympy.Expr]) -> list[sympy.Expr]:
        """Return each wrong magnitude of the vector with the positive `components`."""
        raise NotImplementedError

    def generate_mutations(self) -> Mutations:
        system = self.system
        for equation in system.select_equations("geometry", "relative_velocity"):
            squares = list_terms(equation.right)
            if equation.left.as_base_exp()[1] == 2 and len(squares) == 2:
                components = [
                    sympy.sqrt(square).replace(sympy.Abs, system.model.make_positive) for square in squares
                ]
                for magnitude in self.combine_components(components):
                    yield system.replace_equation(equation, right=magnitude**2)


class ComponentsAdded(_PythagoreanMistake):
    feedback = "This adds perpendicular components like numbers. They add by the Pythagorean theorem."

    def combine_components(self, components: list[sympy.Expr]) -> list[sympy.Expr]:
        return [sympy.Add(*components)]


class ComponentOmitted(_PythagoreanMistake):
    feedback = "This leaves out one of two perpendicular components."
    priority = Priority.COMMON_ERROR

    def combine_components(self, components: list[sympy.Expr]) -> list[sympy.Expr]:
        return components
