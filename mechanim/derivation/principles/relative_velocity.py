"""The addition of velocities, for a body whose motion is `relative_to` a current or another body."""

from contextlib import suppress
from functools import partial

import numpy as np
import sympy

from mechanim.derivation.model.equations import Subject
from mechanim.derivation.model.kinematics import Term, Vector
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import PlanarArray


class RelativeVelocity(Principle):
    name, method = "relative_velocity", "kinematics"

    def offer_equations(self) -> None:
        model = self.model
        for body, entry in enumerate(model.bodies):
            key = model.variant.entries.get(f"{entry.name.lower()}.relative_to")
            for node in model.list_nodes([body]) if key and key.value else ():
                with suppress(DerivationError):
                    self._offer_components(body, str(key and key.value), node)

    def _get_frame_velocity(self, frame: str, node: Node) -> Vector:
        model = self.model
        if (carrier := model.find_body(frame)) is not None:
            return model.get_velocity(carrier, node)
        speed, direction = (model.find_key_value(frame, key) for key in ("speed", "direction"))
        if speed is None:
            raise DerivationError(f"{frame} has no speed.")
        if direction is None:  # a multiple of 90° is not an input
            angles = np.radians(model.variant.entries[f"{frame.lower()}.direction"].value or 0.0)
        else:
            angles = model.evaluate(direction)
        return [Term(speed, model.right * np.exp(1j * angles))]

    def _offer_components(self, body: int, frame: str, node: Node) -> None:
        model = self.model
        carried = self._get_frame_velocity(frame, node)
        relative = model.runs.snapshots[node].velocities[body] - model.evaluate_vector(carried)
        speed = model.find_key_value(model.bodies[body].name, "speed")
        if speed is None:  # each stage has its own key
            stage_speeds = (
                value
                for key, value in model.statement.key_values.items()
                if key.startswith(f"{model.bodies[body].name.lower()}.stages") and key.endswith(".speed")
            )
            speed = next(
                (value for value in stage_speeds if is_equal(abs(model.evaluate(value)), abs(relative))), None
            )
        if speed is None or not relative.all():
            raise DerivationError("the relative speed is not stated.")
        terms = [Term(model.make_positive(speed), np.sign(relative)), *carried]
        arguments = {"body": model.get_body_name(body)}
        for axis, template in (
            (model.right, "{body}, the velocities add along x"),
            (model.up, "{body}, the velocities add along y"),
        ):
            self.offer(
                Phrase(template, arguments),
                partial(self._build_sides, body, node, terms, axis),
                0.8,
                subject=Subject([body], [node]),
            )
        for sign in (1, -1):  # the hypotenuse is the total velocity, or else the relative one
            self.offer(
                Phrase("The velocities form a right triangle"),
                partial(self._build_triangle_sides, body, node, terms, sign),
                0.7,
            )

    def _build_triangle_sides(
        self, body: int, node: Node, terms: Vector, sign: int
    ) -> tuple[sympy.Expr, sympy.Expr]:
        if len(terms) != 2:
            raise DerivationError("the frame's velocity is not one term.")
        total, relative, carried = self.model.get_speed(body, node), terms[0].scalar, terms[1].scalar
        hypotenuse, leg = (total, relative)[::sign]
        return hypotenuse**2, leg**2 + carried**2

    def _build_sides(
        self, body: int, node: Node, terms: Vector, axis: PlanarArray
    ) -> tuple[sympy.Expr, sympy.Expr]:
        model = self.model
        total, parts = (
            model.project_vector(vector, axis) for vector in (model.get_velocity(body, node), terms)
        )
        return (-total, -parts) if total.could_extract_minus_sign() else (total, parts)
