"""The relations that ropes, rolling, rigid bodies and contacts impose on a motion."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, combinations_with_replacement

import sympy

from mechanim.derivation.explanations.cases import explain_case
from mechanim.derivation.model.kinematics import Term, Vector
from mechanim.derivation.model.recognition import find_rational
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.principles.forces import list_force_nodes
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_STRAND_COUNT = 8
_COST = 0.7


class Linkage(Principle):
    """A fixed ratio between the motions of linked bodies, or between a body's travel and its rotation."""

    name = "constraint"

    def offer_equations(self) -> None:
        model = self.model
        pairs = {pair for bodies in model.list_systems() for pair in combinations_with_replacement(bodies, 2)}
        for first, second in sorted(pairs):
            for node in list_force_nodes(model):
                self._offer_ratios(first, second, model.get_acceleration, model.get_spin_rate, node)
                if not model.is_spatial:
                    self._offer_ratios(first, second, model.get_velocity, model.get_spin, node)
            for span in combinations(range(model.runs.breakpoint_count), 2):
                self._offer_ratios(first, second, model.get_displacement, model.get_rotation, *span)

    def _offer_ratios(
        self,
        first: int,
        second: int,
        get_linear: Callable[..., Vector],
        get_angular: Callable[..., sympy.Expr],
        *times: Node | int,
    ) -> None:
        model = self.model
        motions = {body: (get_linear(body, *times), get_angular(body, *times)) for body in (first, second)}
        linear = {
            body: model.make_positive(vector[0].scalar) for body, (vector, _) in motions.items() if vector
        }
        angular = {
            body: model.make_positive(rate)
            for body, (_, rate) in motions.items()
            if rate and (model.bodies[body].has_rotation or model.bodies[body].is_lever)
        }
        for body, other in dict.fromkeys([(first, second), (second, first)]):
            if body in linear and other in angular and linear[body].is_Symbol:
                radius = model.recognizer.find_length(model.evaluate(linear[body] / angular[other]), 2)
                if radius is not None:
                    is_rolling = body == other and any(
                        label[0] == body and label[2] in ("normal", "tension")
                        for label in model.runs.snapshots[Node(0, True)].forces
                    )
                    notes = (
                        explain_case(model, body, times[0])
                        if is_rolling and isinstance(times[0], Node)
                        else ()
                    )
                    reason = self._select_rim_template(body, other, is_rolling)
                    self.offer(
                        Phrase(reason), partial(tuple, (linear[body], radius * angular[other])), _COST, notes
                    )
        if first in linear and second in linear and first != second and self._share_rope(first, second):
            larger, smaller = sorted(
                (linear[first], linear[second]), key=lambda value: -model.evaluate(value)[0]
            )
            ratio = find_rational(model.evaluate(larger / smaller), _MAX_STRAND_COUNT)
            if ratio is not None:
                self.offer(Phrase("The rope's length is constant"), lambda: (larger, ratio * smaller), _COST)
        if first in angular and second in angular and first != second:
            radii = [model.find_key_value(model.bodies[body].name, "radius") for body in (first, second)]
            if all(radii):
                self.offer(
                    Phrase("The rims move together"),
                    lambda: (radii[0] * angular[first], radii[1] * angular[second]),
                    _COST,
                )

    def _select_rim_template(self, body: int, wheel: int, is_rolling: bool) -> str:
        """Return the reason that the motion of `body` is a radius times the rotation of `wheel`."""
        labels = self.model.runs.snapshots[Node(0, True)].forces
        if is_rolling and any(label[0] == wheel and label[2] == "normal" for label in labels):
            return "Rolling without slipping"
        if self.model.bodies[wheel].is_lever or not (self._share_rope(body) and self._share_rope(wheel)):
            return "Linear and angular motion"
        return "The rope does not slip"

    def _share_rope(self, *bodies: int) -> bool:
        labels = self.model.runs.snapshots[Node(0, True)].forces
        return any(label[2] == "tension" for label in labels if label[0] in bodies)


class SlidingContact(Principle):
    """A body that slides on another has no relative motion across their contact."""

    name = "constraint"

    def offer_equations(self) -> None:
        model = self.model
        reason = Phrase("The bodies stay in contact")
        for body in range(len(model.bodies)):
            for node in list_force_nodes(model):
                for force in model.list_forces(body, node):
                    support = model.find_body(force.source)
                    if force.kind == "normal" and support is not None:
                        getters = [
                            partial(model.get_acceleration, node=node),
                            partial(model.get_velocity, node=node),
                        ]
                        getters += [partial(model.get_displacement, first=0, last=node.time_index)]
                        for get_vector in getters:
                            vectors = get_vector(body), get_vector(support), force.vector[0].direction
                            self.offer(reason, partial(self._build_sides, *vectors))

    def _build_sides(
        self, vector: Vector, support: Vector, normal: PlanarArray
    ) -> tuple[sympy.Expr, sympy.Expr]:
        model = self.model
        relative = [*vector, *(Term(-scalar, direction) for scalar, direction in support)]
        across = model.make_positive(model.project_vector(relative, model.up))
        along = model.make_positive(model.project_vector(relative, model.right))
        sine, cosine = (model.find_angle_factor(abs(part)) for part in (normal.real, normal.imag))
        if not (sine and cosine):
            raise DerivationError("the contact is level, or its angle has no symbol.")
        if across.has(sine):  # L sin θ, for a slide of the length L
            return along, across * cosine / sine
        return across, along * sine / cosine
