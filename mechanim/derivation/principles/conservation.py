"""Work and energy, impulse and momentum, restitution, and angular momentum."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

import numpy as np
import sympy

from mechanim.derivation.explanations.remarks import (
    explain_apsides,
    explain_common_velocity,
    explain_final_state,
    explain_initial_state,
    explain_smooth_surface,
)
from mechanim.derivation.model.energies import (
    collect_terms,
    get_angular_momentum,
    get_kinetic_energy,
    get_momentum,
    get_stored_energy,
    get_work,
)
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.model.kinematics import ZERO
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import get_dimension, is_equal
from mechanim_physics.trajectory.array_types import PlanarArray

type Sides = tuple[sympy.Expr, sympy.Expr]

_WORKLESS_KINDS = ("gravity", "spring", "hinge", "pivot", "joint", "static_friction")  # or stored as energy
_MOMENTUM_TEMPLATES = {  # by whether gravity is in the plane, for each axis
    False: ("{body}, momentum along $x$ is conserved", "{body}, momentum along $y$ is conserved"),
    True: ("{body}, horizontal momentum is conserved", "{body}, vertical momentum is conserved"),
}
_CENTER_REASONS = (
    Phrase("No net external force along $x$, so the center of mass keeps its $x$"),
    Phrase("No net external force along $y$, so the center of mass keeps its $y$"),
)
_PARTIAL_SYSTEM_COST = 0.5
_INTERNAL_ROPE_COST = 1.0  # so that the second law still gives the acceleration of a massive pulley
_SPAN_COST = 0.01  # for each breakpoint that an interval spans


def _list_impact_nodes(time_index: int) -> list[Node]:
    return [Node(time_index, False), Node(time_index, True)]


class Energy(Principle):
    name, method = "energy", "energy"

    def offer_equations(self) -> None:
        model = self.model
        for bodies in model.list_systems():
            for start, end in combinations(model.list_nodes(bodies), 2):
                work, has_internal_rope = self._sum_work(bodies, start.time_index, end.time_index)
                is_instant = start.time_index == end.time_index
                template = "{body}, work and energy" if work else "{body}, energy is conserved"
                reason = Phrase(template, {"body": model.format_system_name(bodies)})
                # Across an impact, the restitution gives a linear equation in place of this one.
                cost = 1.0 + 0.3 * is_instant + _SPAN_COST * (end.time_index - start.time_index)
                cost += _PARTIAL_SYSTEM_COST * self._is_joined_to_other(bodies, end)
                cost += _INTERNAL_ROPE_COST * has_internal_rope
                notes = explain_smooth_surface(model, bodies, start, end)
                notes += explain_initial_state(model, bodies, start) + explain_final_state(model, bodies, end)
                self.offer(
                    reason,
                    partial(self._build_sides, bodies, start, end, work),
                    cost,
                    notes,
                    Subject(bodies, (start, end)),
                )

    def _is_joined_to_other(self, bodies: Sequence[int], node: Node) -> bool:
        """Return whether `bodies` are only a part of one object, as a block is without its bullet."""
        return any(
            body in bodies
            and kind == "joint"
            and force.vector.any()
            and self.model.find_body(source) not in bodies
            for snapshot in self.model.list_adjacent(node)
            for (body, source, kind, _), force in snapshot.forces.items()
        )

    def _sum_work(self, bodies: Sequence[int], first: int, last: int) -> tuple[sympy.Expr, bool]:
        """Return the work of the constant forces, and whether it omits an internal rope's terms.

        Any other force must do no work, or the equation is rejected.
        """
        work = tension_work = ZERO
        for label in self.model.runs.snapshots[Node(first, True)].forces:
            if label[0] in bodies and label[2] not in _WORKLESS_KINDS:
                with suppress(DerivationError):
                    term = get_work(self.model, label, first, last)
                    work += term
                    tension_work += term if label[2] == "tension" else ZERO
        # An internal rope does no net work, though T R θ − T d does not cancel symbolically.
        terms = np.array([self.model.evaluate(term) for term in sympy.Add.make_args(tension_work)])
        is_internal = len(terms) > 1 and is_equal(terms.sum(axis=0), 0.0, np.abs(terms).sum(axis=0))
        return (work - tension_work, True) if is_internal else (work, False)

    def _build_sides(self, bodies: Sequence[int], start: Node, end: Node, work: sympy.Expr) -> Sides:
        model = self.model
        sides = [
            get_kinetic_energy(model, bodies, node) + get_stored_energy(model, bodies, node)
            for node in (start, end)
        ]
        potentials = [ZERO, ZERO]  # each is measured from the lower of the body's two positions
        for body in bodies if model.variant.lab_trajectory.gravity else ():
            rise = model.get_rise(body, start.time_index, end.time_index)
            is_rising = bool(model.evaluate(rise)[0] > 0)
            potentials[is_rising] += model.get_mass(body) * model.gravity * (rise if is_rising else -rise)
        initial, final = (
            side + collect_terms(model, potential) for side, potential in zip(sides, potentials, strict=True)
        )
        if is_equal(model.evaluate(initial), 0.0) and is_equal(model.evaluate(final), 0.0):
            raise DerivationError("there is no energy.")
        return initial + work, final


class Explosion(Principle):
    name, method = "energy", "energy"

    def offer_equations(self) -> None:
        model = self.model
        for bodies in model.list_systems():
            for index in range(model.runs.breakpoint_count):
                if model.has_impulse(bodies, index):
                    self.offer(
                        Phrase("The released energy becomes kinetic"),
                        partial(self._build_sides, bodies, index),
                        subject=Subject(bodies, _list_impact_nodes(index)),
                    )

    def _build_sides(self, bodies: Sequence[int], index: int) -> Sides:
        before, after = (get_kinetic_energy(self.model, bodies, Node(index, side)) for side in (False, True))
        energy = self.model.recognizer.find_stated(self.model.evaluate(after - before), "J")
        if energy is None:
            raise DerivationError("no stated energy is released.")
        return before + energy, after


class Momentum(Principle):
    name, method = "momentum", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        # A force and a time give a speed by the second law, unless the problem is about an impulse.
        units = {get_dimension(spec.unit) for spec in model.variant.solution.requested_results.values()}
        impulse_cost = 0.5 if units & {get_dimension("N·s"), get_dimension("N")} else 1.5
        for bodies in model.list_systems():
            arguments = {"body": model.format_system_name(bodies)}
            for start, end in combinations(model.list_nodes(bodies), 2):
                cost = 1.0 + _SPAN_COST * (end.time_index - start.time_index)
                cost += _SPAN_COST * self._has_external_impulse(bodies, start, end)
                velocities = np.array(
                    [model.runs.snapshots[node].velocities[body] for node in (start, end) for body in bodies]
                )
                notes = explain_common_velocity(model, bodies, start, end)
                is_planar = np.abs(velocities.real).max() > 1e-9 < np.abs(velocities.imag).max()
                templates = _MOMENTUM_TEMPLATES[bool(model.variant.lab_trajectory.gravity)]
                for axis, template in zip((model.right, model.up), templates, strict=True):
                    subject = Subject(bodies, (start, end), axis)
                    if len(bodies) > 1:
                        reason = Phrase(template if is_planar else "{body}, momentum is conserved", arguments)
                        self.offer(
                            reason,
                            partial(self._build_sides, bodies, start, end, axis),
                            cost - 0.05,
                            notes,
                            self._orient_subject(subject, start),
                        )
                        if not is_equal(model.runs.snapshots[start].times, model.runs.snapshots[end].times):
                            reason = _CENTER_REASONS[axis is model.up]
                            self.offer(
                                reason,
                                partial(self._build_center_sides, bodies, start, end, axis),
                                cost,
                                subject=subject,
                            )
                    elif start.time_index < end.time_index:
                        reason = Phrase("{body}, impulse and momentum", arguments)
                        self.offer(
                            reason,
                            partial(self._build_impulse_sides, bodies[0], start, end, axis),
                            cost + impulse_cost,
                            subject=self._orient_subject(subject, end, start),
                        )

    def _orient_subject(self, subject: Subject, node: Node, origin: Node | None = None) -> Subject:
        """Return `subject` with its axis along the momentum at `node`, less that at `origin` if given."""
        snapshots, bodies = self.model.runs.snapshots, list(subject.bodies)
        velocities = snapshots[node].velocities - (snapshots[origin].velocities if origin else 0)
        axis = np.asarray(subject.axis)
        terms = ((snapshots[node].masses * velocities)[bodies] / axis).real[:, 0]
        return subject._replace(axis=-axis) if terms.sum() < -1e-9 * np.abs(terms).sum() else subject

    def _has_external_impulse(self, bodies: Sequence[int], start: Node, end: Node) -> bool:
        """Return whether a body outside `bodies` takes part in an impact between `start` and `end`."""
        others = set(range(len(self.model.bodies))) - set(bodies)
        indices = range(start.time_index + start.is_after, end.time_index + end.is_after)
        return any(self.model.has_impulse(others, index) for index in indices)

    def _build_sides(self, bodies: Sequence[int], start: Node, end: Node, axis: PlanarArray) -> Sides:
        model = self.model
        before, after = (
            collect_terms(model, model.project_vector(get_momentum(model, bodies, node), axis))
            for node in (start, end)
        )
        return (before, after) if model.evaluate(before)[0] >= 0 else (-before, -after)

    def _build_center_sides(self, bodies: Sequence[int], start: Node, end: Node, axis: PlanarArray) -> Sides:
        model = self.model
        displacements = (model.get_displacement(body, start.time_index, end.time_index) for body in bodies)
        terms = (
            model.get_mass(body) * model.project_vector(vector, axis)
            for body, vector in zip(bodies, displacements, strict=True)
        )
        return sympy.Add(*terms), ZERO

    def _build_impulse_sides(self, body: int, start: Node, end: Node, axis: PlanarArray) -> Sides:
        model = self.model
        terms = [
            term for force in model.list_forces(body, Node(start.time_index, True)) for term in force.vector
        ]
        impulse = model.project_vector(terms, axis) * model.get_duration(start.time_index, end.time_index)
        if not (impulse and model.is_field_constant("accelerations", body, start.time_index, end.time_index)):
            raise DerivationError("the force is zero, or varies.")
        before, after = (
            model.project_vector(get_momentum(model, [body], node), axis) for node in (start, end)
        )
        return (impulse, after - before) if model.evaluate(impulse)[0] >= 0 else (-impulse, before - after)


class Restitution(Principle):
    name, method = "restitution", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        for index in range(model.runs.breakpoint_count):
            struck = [body for body in range(len(model.bodies)) if model.has_impulse([body], index)]
            for bodies in (*combinations(struck, 2), *combinations(struck, 1)):
                with suppress(DerivationError):
                    self._offer_law(bodies, index)

    def _offer_law(self, bodies: Sequence[int], index: int) -> None:
        model = self.model
        before, after = (model.runs.snapshots[Node(index, side)] for side in (False, True))
        # The impulse is that on a free body, and acts at the distance that accounts for each change of spin.
        body = min(bodies, key=lambda body: model.find_rotor(body, Node(index, False)) is not None)
        impulse = after.masses[body] * (after.velocities[body] - before.velocities[body])
        if not impulse.all():
            raise DerivationError("there is no impulse.")
        normal = np.sign(impulse)

        def get_separation_speed(node: Node) -> sympy.Expr:
            total = ZERO
            for other in bodies:
                sign = 1 if other == body else -1
                rotor, spin = model.find_rotor(other, node), model.get_spin(other, node)
                total += 0 if rotor else sign * model.project_vector(model.get_velocity(other, node), normal)
                spin_change = after.spins[other] - before.spins[other]
                if (
                    spin
                    and model.bodies[other].has_rotation
                    and not model.is_zero(spin_change, "spins", other)
                ):
                    inertia = model.evaluate(model.get_inertia([other], node, rotor and rotor.pivot))
                    total += spin * model.get_length(inertia * spin_change / np.abs(impulse), index)
            return total

        approach, separation = (
            -get_separation_speed(Node(index, False)),
            get_separation_speed(Node(index, True)),
        )
        ratios = model.evaluate(separation) / model.evaluate(approach) if approach else np.zeros(0)
        subject = Subject(bodies, _list_impact_nodes(index))
        is_bounce = len(bodies) == 1
        if is_bounce and separation.could_extract_minus_sign():
            approach, separation = -approach, -separation
        for coefficient, reason in (
            (
                sympy.Integer(1),
                "An elastic bounce reverses the velocity"
                if is_bounce and is_equal(after.velocities[body], -before.velocities[body])
                else "In an elastic collision, the relative speed is unchanged",
            ),
            (ZERO, "The points of contact move together"),
        ):
            if ratios.size and is_equal(ratios, float(coefficient), 1.0):
                self.offer(
                    Phrase(reason), partial(tuple, (separation, coefficient * approach)), subject=subject
                )
                return
        stated = model.recognizer.find_stated(ratios, "") if ratios.size else None
        if stated is not None:
            self.offer(Phrase("Restitution"), lambda: (separation, stated * approach), subject=subject)


class AngularMomentum(Principle):
    name, method = "angular_momentum", "momentum"

    def offer_equations(self) -> None:
        model = self.model
        has_rotation = any(body.has_rotation or body.is_gravity_source for body in model.bodies)
        for bodies in model.list_systems() if has_rotation else ():
            reason = Phrase(
                "{body}, angular momentum is conserved", {"body": model.format_system_name(bodies)}
            )
            for start, end in combinations(model.list_nodes(bodies), 2):
                snapshot = model.runs.snapshots[start]
                rotors = filter(None, (model.find_rotor(body, start) for body in bodies))
                points = [rotor.pivot for rotor in rotors][:1] or [
                    snapshot.positions[body]
                    for body, entry in enumerate(model.bodies)
                    if entry.is_gravity_source or (body in bodies and entry.has_rotation and len(bodies) > 1)
                ]
                for point in points:
                    cost = 1.0 + _SPAN_COST * (end.time_index - start.time_index)
                    notes = explain_apsides(model, bodies[0], point, (start, end))
                    self.offer(
                        reason,
                        partial(self._build_sides, bodies, start, end, point),
                        cost,
                        notes,
                        Subject(bodies, (start, end), point=point),
                    )

    def _build_sides(self, bodies: Sequence[int], start: Node, end: Node, point: PlanarArray) -> Sides:
        before, after = (get_angular_momentum(self.model, bodies, node, point) for node in (start, end))
        return (before, after) if self.model.evaluate(before)[0] >= 0 else (-before, -after)
