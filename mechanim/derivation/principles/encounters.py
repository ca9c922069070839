"""Two bodies that reach the same height, and the oblique impact of two smooth balls."""

from contextlib import suppress
from functools import partial
from itertools import combinations, product

import numpy as np
import sympy

from mechanim.derivation.model.kinematics import INITIAL_NODE
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal


class EqualHeights(Principle):
    name = "geometry"

    def offer_equations(self) -> None:
        model = self.model
        pairs = combinations(range(len(model.bodies)), 2) if model.variant.lab_trajectory.gravity else ()
        for bodies, index in product(pairs, range(1, model.runs.breakpoint_count)):
            initial, final = (
                model.runs.snapshots[node].positions[list(bodies)].imag
                for node in (INITIAL_NODE, Node(index, False))
            )
            if is_equal(final[0], final[1]) and not is_equal(initial[0], initial[1]):
                self.offer(
                    Phrase("The bodies are at the same height"), partial(self._build_sides, bodies, index)
                )

    def _build_sides(self, bodies: tuple[int, int], index: int) -> tuple[sympy.Expr, sympy.Expr]:
        first, second = (self.model.get_coordinate(body, index, self.model.up) for body in bodies)
        return first, second


class ObliqueImpact(Principle):
    """A ball strikes a ball at rest, along a line of centers whose angle is not an input."""

    name, method = "momentum", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        for index in range(model.runs.breakpoint_count):
            struck = [body for body in range(len(model.bodies)) if model.has_impulse([body], index)]
            for projectile, target in (struck, struck[::-1]) if len(struck) == 2 else ():
                with suppress(DerivationError):
                    self._offer_components(projectile, target, index)

    def _offer_components(self, projectile: int, target: int, index: int) -> None:
        model, start, end = self.model, Node(index, False), Node(index, True)
        before, after = model.runs.snapshots[start], model.runs.snapshots[end]
        separation = before.positions[target] - before.positions[projectile]
        if model.get_velocity(target, start) or not (before.speeds[projectile].all() and separation.all()):
            return
        normal = np.sign(separation)
        angles = np.abs(np.angle(normal / before.velocities[projectile]))
        is_smooth = model.is_zero((after.velocities[target] / normal).imag, "speeds", target)
        if not is_smooth or model.recognizer.find_cosine(np.cos(angles)) is not None:
            return
        distance, offset = (model.find_length(np.abs(separation) * factor) for factor in (1, np.sin(angles)))
        initial_speed, final_speed, target_speed = (
            model.get_speed(*key) for key in ((projectile, start), (projectile, end), (target, end))
        )
        components = after.velocities[projectile] / normal
        ratios = (after.speeds[target] - components.real) / (before.speeds[projectile] * np.cos(angles))
        is_elastic = is_equal(ratios, 1.0)
        restitution = sympy.Integer(1) if is_elastic else model.recognizer.find_stated(ratios, "")
        if distance is None or offset is None or restitution is None:
            return
        options = model.get_body_options(projectile, index)
        approach, rebound, tangential = (
            model.pool.add_variable(latex, "m/s", values, **options)
            for latex, values in (
                ("u_n", before.speeds[projectile] * np.cos(angles)),
                ("v_n", components.real),
                ("v_t", np.abs(components.imag)),
            )
        )
        mass, target_mass = model.get_mass(projectile), model.get_mass(target)
        for template, left, right in (
            (
                "The velocity across the line of centers is unchanged",
                tangential,
                initial_speed * offset / distance,
            ),
            (
                "The initial velocity along the line of centers",
                approach,
                initial_speed * sympy.sqrt(1 - (offset / distance) ** 2),
            ),
            (
                "Momentum along the line of centers is conserved",
                mass * approach,
                mass * rebound + target_mass * target_speed,
            ),
            (
                "In an elastic collision, the relative speed is unchanged" if is_elastic else "Restitution",
                target_speed - rebound,
                restitution * approach,
            ),
            ("Perpendicular components, Pythagorean theorem", final_speed**2, rebound**2 + tangential**2),
        ):
            self.offer(Phrase(template), partial(tuple, (left, right)), 0.5)
