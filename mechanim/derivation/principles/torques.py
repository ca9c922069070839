"""Newton's second law for rotation, which for a body at rest is the balance of torques."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import sympy

from mechanim.derivation.explanations.remarks import make_remark
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.principles.forces import list_force_nodes
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim_physics.trajectory.array_types import PlanarArray

_BALANCE_COST = 1.1  # above a balance of forces, which is taken if it suffices
_TIPPING_COST = 0.9
_SIDE_TEMPLATES = {
    "left": "{body}, torques about the left support",
    "right": "{body}, torques about the right support",
}


def _describe_point(arguments: dict[str, str], source: str) -> Phrase:
    """Return the reason of a balance of torques about the point at which `source` acts."""
    if source in _SIDE_TEMPLATES:
        return Phrase(_SIDE_TEMPLATES[source], arguments)
    if len(source) == 1:
        return Phrase("{body}, torques about {source}", arguments | {"source": source.upper()})
    template = "{body}, torques about the contact with the {source}"
    return Phrase(template, arguments | {"source": source.replace("_", " ")})


class TorqueLaw(Principle):
    name, method = "torque", "forces"

    def offer_equations(self) -> None:
        model = self.model
        if any(unknown.is_extremum for unknown in model.variant.clip.problem.unknowns):
            for body in range(len(model.bodies)):
                self._offer_tipping(body)
        for node in list_force_nodes(model):
            snapshot = model.runs.snapshots[node]
            for body, entry in enumerate(model.bodies):
                if not (entry.has_rotation or entry.is_lever):
                    continue
                arguments = {"body": model.get_body_name(body)}
                rotor = model.find_rotor(body, node)
                if rotor:
                    is_static = not (model.get_spin(body, node) or model.get_spin_rate(body, node))
                    reason = Phrase(
                        "{body}, torques about the pivot" if is_static else "{body}, torques about the axis",
                        arguments,
                    )
                    template = "The {body} is at rest, so the torques balance about any point."
                    notes = make_remark(model, template, body) if is_static else ()
                    build_sides = partial(self._build_sides, rotor.bodies, node, rotor.pivot, True)
                    self.offer(
                        reason, build_sides, 0.95, notes, Subject(rotor.bodies, [node], point=rotor.pivot)
                    )
                if (
                    snapshot.speeds[body].any()
                    or snapshot.spins[body].any()
                    or not model.is_zero(snapshot.spin_rates[body], "spin_rates", body)
                    or not model.is_zero(snapshot.accelerations[body], "accelerations", body)
                ):
                    reason = Phrase("{body}, torques about the center of mass", arguments)
                    self.offer(
                        reason,
                        partial(self._build_sides, [body], node, snapshot.positions[body], False),
                        subject=Subject([body], [node], point=snapshot.positions[body]),
                    )
                    continue
                # A body at rest balances about any point, and one at which a force acts removes that force.
                bodies = [
                    body,
                    *(label[0] for label in snapshot.forces if label[1:3] == (entry.name, "joint")),
                ]
                notes = make_remark(
                    model, "The {body} is at rest, so the torques balance about any point.", body
                )
                for force in model.list_forces(body, node):
                    reason = _describe_point(arguments, force.source)
                    if force.kind not in ("gravity", "joint", "hinge", "pivot"):
                        self.offer(
                            reason,
                            partial(self._build_sides, bodies, node, force.point, True),
                            _BALANCE_COST,
                            notes,
                            Subject(bodies, [node], point=force.point),
                        )

    def _offer_tipping(self, body: int) -> None:
        """Offer the balance about the only contact of `body`, if the run is at the limit of tipping."""
        model, node = self.model, INITIAL_NODE
        snapshot = model.runs.snapshots[node]
        forces = [force for force in model.list_forces(body, node) if force.vector]
        contacts = [force.point for force in forces if force.kind in ("normal", "contact")]
        is_sliding = any(force.kind == "kinetic_friction" for force in forces)
        if (
            len(contacts) == 1
            and snapshot.spin_rates[body].all()
            and not (is_sliding or snapshot.speeds.any())
        ):
            self.offer(
                Phrase("{body}, torques about the edge", {"body": model.get_body_name(body)}),
                lambda: (self._build_sides([body], node, contacts[0], True)[0], ZERO),
                _TIPPING_COST,
                make_remark(model, "The {body} is about to tip, so its support acts only at the edge.", body),
                Subject([body], [node], point=contacts[0]),
            )

    def _build_sides(
        self, bodies: Sequence[int], node: Node, point: PlanarArray, is_fixed_point: bool
    ) -> tuple[sympy.Expr, sympy.Expr]:
        model = self.model
        names = [model.bodies[body].name for body in bodies]
        forces = [
            force for body in bodies for force in model.list_forces(body, node) if force.source not in names
        ]
        torque = sympy.Add(
            *(
                model.get_moment(force.vector, force.point - point, node.time_index) + force.couple
                for force in forces
            )
        )
        rate = model.get_spin_rate(bodies[0], node)
        if not rate:
            return torque, ZERO
        sign = int(np.sign(model.evaluate(rate)[0]))
        return sign * torque, sign * rate * model.get_inertia(bodies, node, point if is_fixed_point else None)
