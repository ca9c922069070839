"""Energy, work, momentum and angular momentum in symbols, which principles and finds share."""

from collections.abc import Sequence
from itertools import combinations, groupby

import sympy

from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.kinematics import ZERO, Term, Vector
from mechanim.derivation.model.varying_forces import get_potential_energy, integrate_work
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.runs import ForceLabel, Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import PlanarArray

HALF = sympy.Rational(1, 2)


def collect_terms(model: MotionModel, expression: sympy.Expr) -> sympy.Expr:
    """Return `expression` with the terms that share a velocity collected, as in (m₁ + m₂) v."""
    groups: dict[sympy.Expr, list[sympy.Expr]] = {}
    rates = [
        symbol
        for symbol in expression.free_symbols
        if model.pool.variables[symbol].unit in ("m/s", "rad/s", "m")
    ]
    for term in sympy.Add.make_args(expression):
        coefficient, rest = term.as_coeff_Mul()
        constant, rate = rest.as_independent(*rates, model.gravity, as_Add=False) if rates else (rest, 1)
        groups.setdefault(coefficient * rate, []).append(constant)
    return sympy.Add(*(sympy.Add(*constants) * rate for rate, constants in groups.items()))


def get_kinetic_energy(model: MotionModel, bodies: Sequence[int], node: Node) -> sympy.Expr:
    total, remaining = ZERO, list(bodies)
    for body in bodies:
        rotor = model.find_rotor(body, node)
        if rotor and set(rotor.bodies) <= set(remaining):
            spin = model.get_spin(body, node)
            total += HALF * model.get_inertia(rotor.bodies, node, rotor.pivot) * spin**2 if spin else 0
            remaining = [other for other in remaining if other not in rotor.bodies]
    for body in remaining:
        total += get_translation_energy(model, body, node) + get_rotation_energy(model, body, node)
    return collect_terms(model, total)


def get_translation_energy(model: MotionModel, body: int, node: Node) -> sympy.Expr:
    return HALF * model.get_mass(body) * model.get_speed(body, node) ** 2


def get_rotation_energy(model: MotionModel, body: int, node: Node) -> sympy.Expr:
    spin = model.get_spin(body, node) if model.bodies[body].has_rotation else ZERO
    return HALF * model.get_inertia([body], node) * spin**2 if spin else ZERO


def get_stored_energy(model: MotionModel, bodies: Sequence[int], node: Node) -> sympy.Expr:
    """Return the energy in the springs on `bodies`, and that of their attraction by a planet."""
    snapshot = model.runs.snapshots[node]
    total = ZERO
    sources = {source for body, source, *_ in snapshot.forces if body in bodies}
    for source in sorted(sources):
        stiffness = model.find_key_value(source, "stiffness")
        is_taut = any(label[1] == source and force.vector.any() for label, force in snapshot.forces.items())
        if stiffness is not None and (source, "stretch") in snapshot.signals and is_taut:
            total += HALF * stiffness * model.get_stretch(source, node.time_index) ** 2
    for body, source, *_ in snapshot.forces:
        total += get_potential_energy(model, source, body, node.time_index) if body in bodies else 0
    for first, second in combinations(range(len(model.bodies)), 2):
        if {first, second} & set(bodies) and (
            model.bodies[first].is_gravity_source or model.bodies[second].is_gravity_source
        ):
            masses = model.get_mass(first) * model.get_mass(second)
            total -= (
                model.statement.gravitational_constant
                * masses
                / model.get_separation(first, second, node.time_index)
            )
    return total


def get_work(model: MotionModel, label: ForceLabel, first: int, last: int) -> sympy.Expr:
    """Return the work of a force that is constant between breakpoints. Raise DerivationError otherwise."""
    body, total = label[0], ZERO
    if f"{label[1].lower()}.size" in model.statement.varying_texts and first < last:
        return integrate_work(model, label, first, last)

    def describe_segment(index: int) -> tuple[complex, float]:
        force = model.runs.list_snapshots(index, index + 1)[1].forces[label]
        return complex(f"{force.vector[0]:.7g}"), float(f"{force.torque[0]:.7g}")

    for _, group in groupby(range(first, last), describe_segment):
        indices = list(group)
        start, end = indices[0], indices[-1] + 1
        if not model.is_constant(lambda snapshot: snapshot.forces[label].vector, start, end, 1e-9):
            raise DerivationError("the force varies.")
        for force in model.list_forces(body, Node(start, True)):
            if force.label == label:
                displacement = model.get_displacement(body, start, end)
                total += sympy.Add(
                    *(
                        scalar * model.project_vector(displacement, direction)
                        for scalar, direction in force.vector
                    )
                )
                arm = force.point - model.runs.snapshots[Node(start, True)].positions[body]
                rotation = model.get_rotation(body, start, end) if model.bodies[body].has_rotation else ZERO
                total += (
                    rotation * (force.couple + model.get_moment(force.vector, arm, start)) if rotation else 0
                )
    return total


def get_momentum(model: MotionModel, bodies: Sequence[int], node: Node) -> Vector:
    return [
        Term(model.get_mass(body) * scalar, direction)
        for body in bodies
        for scalar, direction in model.get_velocity(body, node)
    ]


def get_angular_momentum(
    model: MotionModel, bodies: Sequence[int], node: Node, point: PlanarArray
) -> sympy.Expr:
    """Return the counterclockwise angular momentum of `bodies` about the fixed `point`."""
    total, remaining = ZERO, list(bodies)
    snapshot = model.runs.snapshots[node]
    for body in bodies:
        rotor = model.find_rotor(body, node)
        if rotor and set(rotor.bodies) <= set(remaining) and is_equal(rotor.pivot, point, 1e-3):
            spin = model.get_spin(body, node)
            total += model.get_inertia(rotor.bodies, node, point) * spin if spin else 0
            remaining = [other for other in remaining if other not in rotor.bodies]
    for body in remaining:
        momentum, arm = get_momentum(model, [body], node), snapshot.positions[body] - point
        sources = [
            index for index, entry in enumerate(model.bodies) if entry.is_gravity_source and index != body
        ]
        if len(momentum) == len(sources) == 1 and is_equal((arm / momentum[0].direction).real, 0.0, abs(arm)):
            sign = 1 if (arm.conjugate() * momentum[0].direction).imag[0] > 0 else -1
            total += sign * momentum[0].scalar * model.get_separation(body, sources[0], node.time_index)
        else:
            total += model.get_moment(momentum, arm, node.time_index)
        spin = model.get_spin(body, node) if model.bodies[body].has_rotation else ZERO
        total += model.get_inertia([body], node) * spin if spin else 0
    return collect_terms(model, total)
