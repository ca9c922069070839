"""The masses, the forces and the moments of inertia of a motion, in symbols."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from mechanim.derivation.model.inertia_reasons import INERTIA_REASONS
from mechanim.derivation.model.intervals import IntervalKinematics
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO, Term, Vector
from mechanim.derivation.model.recognition import find_rational
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.inputs import get_caption_latex
from mechanim.derivation.sampling.runs import ForceLabel, ForceSample, Node
from mechanim.derivation.sampling.variables import Usage, is_equal
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, PlanarArray

PIVOT_KINDS = ("hinge", "pivot")
_STATED_KINDS = ("applied", "tension", "thrust")
_MAX_SHAPE_DENOMINATOR = 12  # of a moment of inertia's coefficient


class SymbolicForce(NamedTuple):
    label: ForceLabel
    vector: Vector
    point: PlanarArray  # m, of application
    couple: sympy.Expr  # counterclockwise, beyond the moment of `vector`

    @property
    def source(self) -> str:
        return self.label[1]

    @property
    def kind(self) -> str:
        return self.label[2]


class Rotor(NamedTuple):
    """A hinged body, followed by the bodies that turn with it."""

    bodies: tuple[int, ...]
    pivot: PlanarArray  # m


def _rescale_arm(sample: ForceSample) -> ForceSample:
    """Return a pull on a pulley with the arm that gives its torque, since the drawn radius can be another."""
    moments = (sample.arm.conjugate() * sample.vector).imag
    return sample._replace(arm=sample.arm * sample.torque / moments) if moments.all() else sample


class MotionModel(IntervalKinematics):
    """All that a principle can ask about the motion."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for name in ("list_forces", "get_mass", "find_rotor", "list_systems", "get_stretch"):
            setattr(self, name, cache(getattr(self, name)))

    @property
    def gravity(self) -> sympy.Expr:
        keys = self.statement.key_values
        return keys.get("gravity", keys.get("reference_gravity", ZERO))

    def find_key_value(self, owner: str, key: str) -> sympy.Expr | None:
        return self.statement.key_values.get(f"{normalize_name(owner)}.{key}")

    def find_body(self, name: str) -> int | None:
        names = [normalize_name(body.name) for body in self.bodies]
        return names.index(normalize_name(name)) if normalize_name(name) in names else None

    def is_fixed_surface(self, name: str) -> bool:
        """Return whether the source `name` of a contact force is neither a body nor a moving belt."""
        return self.find_body(name) is None and not self.find_key_value(name, "speed")

    def get_mass(self, body: int) -> sympy.Expr:
        values, name = self.runs.snapshots[INITIAL_NODE].masses[body], self.bodies[body].name
        if not values.any():
            return ZERO
        weight = self.find_key_value(name, "weight")
        options = [
            self.find_key_value(name, "mass"),
            weight and weight / self.gravity,
            self.recognizer.find_stated(values, "kg"),
        ]
        for mass in options:
            if mass is not None and is_equal(self.evaluate(mass), values):
                return self.pool.record_usage(mass, Usage("mass", body))
        return self.pool.record_usage(self.get_constant(body, "mass", "kg", values), Usage("mass", body))

    def find_rod_length(self, body: int) -> sympy.Expr | None:
        """Return the length of `body` if it is a uniform rod with mass, or else None."""
        length, mass = self.find_key_value(self.bodies[body].name, "length"), self.get_mass(body)
        inertias = self.runs.snapshots[INITIAL_NODE].inertias[body]
        is_uniform = length and mass and is_equal(inertias, self.evaluate(mass * length**2 / 12))
        return length if is_uniform else None

    def get_constant(self, body: int, quantity: str, unit: str, values: Array) -> sympy.Symbol:
        """Return an input for a property of `body` that no key states, such as the mass of a preset."""
        latex = get_caption_latex(
            self.variant.notation.get_body_symbol(self.bodies[body].name, quantity).caption
        )
        if np.ptp(values) > 1e-12 * abs(values[0]):
            return self.pool.get_variable(latex, unit, values, [(quantity, body)])
        return self.pool.get_variable(
            latex, unit, values, [(quantity, body)], formula_text=f"({values[0]:.15g} {unit})"
        )

    def get_separation(self, first: int, second: int, time_index: int) -> sympy.Expr:
        positions = self.runs.snapshots[Node(time_index, False)].positions
        values = np.abs(positions[first] - positions[second])
        stated = self.recognizer.find_length(values)
        return (
            self.pool.get_variable("r", "m", values, ["separation"], time_index=time_index)
            if stated is None
            else stated
        )

    def get_stretch(self, spring: str, time_index: int) -> sympy.Expr:
        """Return the extension of `spring`, which is negative for a compression."""
        values = self.runs.snapshots[Node(time_index, False)].signals[spring, "stretch"]
        scale = np.abs([snapshot.signals[spring, "stretch"] for snapshot in self._samples]).max(axis=0)
        stated = ZERO if is_equal(values, 0.0, scale) else self.recognizer.find_length(values, 2)
        usage = Usage("stretch", None, (Node(time_index, False),))
        if stated is not None:
            return self.pool.record_usage(stated, usage)
        # It is the displacement of an end, if that is measured from the relaxed position.
        scopes = [(axis, first, time_index) for axis in ("", "x", "y") for first in range(time_index + 1)]
        stretch = self.pool.get_variable("x", "m", np.abs(values), scopes, time_index=time_index)
        if stretch not in self.statement.unknowns.values():
            self.pool.variables[stretch].latex = "x"
            self.pool.variables[stretch].description = (
                Phrase("where {symbol} is the stretch from the relaxed length")
                if values[0] > 0
                else Phrase("where {symbol} is the compression from the relaxed length")
            )
        return int(np.sign(values[0])) * self.pool.record_usage(stretch, usage)

    def list_forces(self, body: int, node: Node) -> list[SymbolicForce]:
        """Return the forces and the couples that act on `body` at `node`."""
        snapshot = self.runs.snapshots[node]
        samples = {label: force for label, force in snapshot.forces.items() if label[0] == body}
        force_scale = np.max([np.abs(force.vector) for force in samples.values()] or [np.zeros(1)], axis=0)
        torque_scale = np.max([np.abs(force.torque) for force in samples.values()] or [np.zeros(1)], axis=0)
        forces = []
        for label, sample in samples.items():
            if label[2] == "tension" and self.bodies[body].is_auxiliary:
                sample = _rescale_arm(sample)
            is_negligible = is_equal(sample.vector, 0.0, force_scale / 10)
            vector = [] if is_negligible else self._get_force_vector(label, sample, node)
            for scalar, _ in vector:
                self.pool.record_usage(scalar, Usage(label[2], body, (node,), label))
            couples = sample.torque - (sample.arm.conjugate() * sample.vector).imag
            couple = ZERO
            if not is_equal(couples, 0.0, np.maximum(torque_scale, force_scale * np.abs(sample.arm))):
                stated = self.recognizer.find_stated(couples, "N·m")
                scopes = [label, (node, label[1])]
                couple = stated or int(np.sign(couples[0])) * self.pool.get_variable(
                    r"\tau", "N·m", np.abs(couples), scopes
                )
            if vector or couple:
                forces.append(SymbolicForce(label, vector, snapshot.positions[body] + sample.arm, couple))
        return forces

    def _get_force_vector(self, label: ForceLabel, sample: ForceSample, node: Node) -> Vector:
        body, source, kind, _ = label
        magnitudes, direction = np.abs(sample.vector), np.sign(sample.vector)
        for law in self._list_force_laws(label, node):
            if is_equal(self.evaluate(law), magnitudes):
                return [Term(law, direction)]
        symbol = self.variant.notation.get_force_symbol(self.variant.solution.trajectory, sample.column)
        latex = get_caption_latex(symbol.caption) or "F"
        if latex.endswith("g"):  # the diagram labels it as the weight that it carries
            for other in range(len(self.bodies)):
                if is_equal(self.evaluate(weight := self.get_mass(other) * self.gravity), magnitudes):
                    return [Term(weight, direction)]
        # The same force at another time, another pull of the same rope, and the third-law partner.
        scopes = [label, (node, source), (node, frozenset([self.bodies[body].name, source]))]
        if kind == "tension" and not self._is_upright(direction):  # and its mirror image on this body
            scopes.append((node, f"{body} {direction[0].imag:.6f}"))

        def get_scalar(values: Array, axis: str) -> sympy.Expr:
            stated = self.recognizer.find_stated(values, "N") if kind in _STATED_KINDS else None
            options = self.get_body_options(body, node.time_index)
            return stated or self.pool.get_variable(
                latex, "N", values, [(axis, scope) for scope in scopes], axis=axis, **options
            )

        has_direction = kind not in (*PIVOT_KINDS, "joint", "drive", "applied")
        if has_direction or self.recognizer.find_cosine(direction.real) is not None:
            return [Term(get_scalar(magnitudes, ""), direction)]
        parts = ((sample.vector.real + 0j, "x"), (1j * sample.vector.imag, "y"))
        return [Term(get_scalar(np.abs(part), axis), np.sign(part)) for part, axis in parts]

    def _list_force_laws(self, label: ForceLabel, node: Node) -> list[sympy.Expr]:
        """Return the magnitudes that a textbook writes directly into an equation, such as m g and k x."""
        body, source, kind, _ = label
        other = self.find_body(source)
        if kind == "gravity" and other is not None:
            masses = self.get_mass(body) * self.get_mass(other)
            return [
                self.statement.gravitational_constant
                * masses
                / self.get_separation(body, other, node.time_index) ** 2
            ]
        if kind == "gravity":
            return [self.get_mass(body) * self.gravity]
        stiffness = self.find_key_value(source, "stiffness")
        if stiffness is not None and (source, "stretch") in self.runs.snapshots[node].signals:
            return [stiffness * self.make_positive(self.get_stretch(source, node.time_index))]
        return []

    def get_moment(self, vector: Vector, arms: PlanarArray, time_index: int) -> sympy.Expr:
        """Return the counterclockwise moment of `vector`, which acts at `arms` (m) from the axis."""
        total = ZERO
        size = max(
            np.abs(arms).max(),
            *(np.abs(stated.values).max() for stated in self.recognizer.list_stated("m")),
            0.0,
        )
        for scalar, direction in vector:
            levers = (arms.conjugate() * direction).imag
            if not is_equal(levers, 0.0, size / 10):
                total += scalar * self.get_length(levers, time_index)
        return total

    def get_length(self, values: Array, time_index: int) -> sympy.Expr:
        length = self.find_length(values, time_index)
        if length is None:
            raise DerivationError("a lever arm has no symbol.")
        return length

    def find_rotor(self, body: int, node: Node) -> Rotor | None:
        """Return the hinged `body` with the bodies that are fixed to it at `node`, or None if it is free."""
        snapshot = self.runs.snapshots[node]
        hinges = [
            force for label, force in snapshot.forces.items() if label[0] == body and label[2] in PIVOT_KINDS
        ]
        if not (hinges and (self.bodies[body].has_rotation or self.bodies[body].is_lever)):
            return None
        pivot = snapshot.positions[body] + hinges[0].arm
        attached = {label[0] for label in snapshot.forces if label[1:3] == (self.bodies[body].name, "joint")}

        def is_corotating(other: int) -> bool:
            offset = snapshot.positions[other] - pivot
            slip = (snapshot.velocities[other] - 1j * snapshot.spins[body] * offset) * offset.conjugate()
            return is_equal(slip.imag, 0.0, np.abs(offset) * self._get_scale("speeds", other))

        return Rotor((body, *filter(is_corotating, sorted(attached))), pivot)

    def get_inertia(self, bodies: Sequence[int], node: Node, pivot: PlanarArray | None = None) -> sympy.Expr:
        """Return the moment of inertia of `bodies` about `pivot`, or of one body about its center."""
        snapshot = self.runs.snapshots[node]
        parts = []
        for body in bodies:
            distances = np.abs(
                snapshot.positions[body] - (snapshot.positions[body] if pivot is None else pivot)
            )
            parts.append((body, distances, snapshot.inertias[body] + snapshot.masses[body] * distances**2))
        values = np.sum([part[2] for part in parts], axis=0)
        stated = self.recognizer.find_stated(values, "kg·m²") if values.any() else ZERO
        if stated is not None:
            return stated
        options = self.get_body_options(bodies[0], node.time_index)
        if pivot is not None and self.bodies[bodies[0]].is_lever and self.find_rotor(bodies[0], node):
            options["description"] = Phrase("where {symbol} is the moment of inertia about the pivot")
        inertia = self.pool.get_variable("I", "kg·m²", values, [("inertia", bodies[0])], **options)
        self.pool.record_usage(inertia, Usage("inertia", bodies[0], (node,)))
        terms = [self._find_inertia_formula(body, node, distances, total) for body, distances, total in parts]
        if None not in terms:
            reason = self._describe_inertia(bodies, node, terms[0])
            self.add_definition(reason, inertia, sympy.Add(*terms), "moment_of_inertia")
        return inertia

    def _find_size(self, body: int, key: str, node: Node) -> sympy.Expr | None:
        """Return the `key` of `body` at `node`, which may be a formula in t."""
        name, statement = self.bodies[body].name, self.statement
        formula = statement.time_formulas.get(f"{normalize_name(name)}.{key}")
        if formula is None:
            return self.find_key_value(name, key)
        return formula.xreplace({statement.time: self.get_duration(0, node.time_index)})

    def _describe_inertia(self, bodies: Sequence[int], node: Node, formula: sympy.Expr) -> Phrase:
        """Return a reason that names the shape of the first of `bodies`, whose inertia is `formula`."""
        name, inertias = self.bodies[bodies[0]].name, self.runs.snapshots[node].inertias
        mass, shape = self.get_mass(bodies[0]), self.variant.entries.get(f"{normalize_name(name)}.shape")
        if inertias[list(bodies[1:])].any() or (shape and shape.value == "door"):
            return Phrase("Moment of inertia")
        for (key, coefficient, is_centered, has_particles), reason in INERTIA_REASONS.items():
            length = self._find_size(bodies[0], key, node)
            if length and has_particles == (len(bodies) > 1):
                own = coefficient * self.evaluate(mass * length**2)
                if is_equal(inertias[bodies[0]], own) and (
                    is_centered is None or is_centered == is_equal(self.evaluate(formula), own)
                ):
                    is_shifted_rod = key == "length" and formula.is_Add and not has_particles
                    return Phrase("Uniform rod, parallel-axis theorem") if is_shifted_rod else reason
        return Phrase("Moment of inertia")

    def _find_inertia_formula(
        self, body: int, node: Node, distances: Array, total: Array
    ) -> sympy.Expr | None:
        """Return a table's formula for `total`, or else that of the parallel-axis theorem."""
        mass, snapshot = self.get_mass(body), self.runs.snapshots[node]

        def find_table_formula(values: Array) -> sympy.Expr | None:
            stated = self.recognizer.find_stated(values, "kg·m²") if values.any() else ZERO
            own_lengths = (self._find_size(body, key, node) for key in ("radius", "length"))
            for length in filter(None, own_lengths) if stated is None else ():
                coefficient = find_rational(values / self.evaluate(mass * length**2), _MAX_SHAPE_DENOMINATOR)
                if coefficient is not None:
                    return coefficient * mass * length**2
            return stated

        formula, own = find_table_formula(total), find_table_formula(snapshot.inertias[body])
        distance = self.find_length(distances, node.time_index)
        if formula is not None or own is None or distance is None:
            return formula
        return own + mass * distance**2

    def list_systems(self) -> list[tuple[int, ...]]:
        """Return each body with mass or inertia, and each set of such bodies that act on one another."""
        owners: dict[str, set[int]] = {}
        for body, source, kind, _ in self.runs.snapshots[INITIAL_NODE].forces:
            other = self.find_body(source)
            if other is not None:
                owners.setdefault(f"{min(body, other)} {max(body, other)}", set()).update([body, other])
            elif kind in ("tension", "spring", "joint"):
                owners.setdefault(source, set()).add(body)
        events = (event.bodies for event in self.variant.lab_trajectory.events)
        groups: list[set[Any]] = [
            *owners.values(),
            *({self.find_body(name) for name in names} - {None} for names in events),
        ]
        components: list[set[Any]] = []
        for group in groups:
            linked = [component for component in components if component & group]
            components = [*(other for other in components if other not in linked), group.union(*linked)]
        is_massive = [bool(body.mass or body.inertia) for body in self.bodies]
        sets = [*({body} for body in range(len(self.bodies))), *groups, *components]
        return list(
            filter(
                None,
                dict.fromkeys(tuple(sorted(body for body in group if is_massive[body])) for group in sets),
            )
        )

    def format_system_name(self, bodies: Sequence[int]) -> str:
        return " + ".join(map(self.get_body_name, bodies))
