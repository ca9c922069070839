"""The motion of each body at an instant, in symbols. A quantity is 0, a stated value, or else a variable."""

from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import sympy

from mechanim.analysis.diagrams.free_bodies.components import compute_components
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.evaluation import evaluate_expression, evaluate_first
from mechanim.derivation.model.body_nouns import format_body_noun
from mechanim.derivation.model.equations import Equation
from mechanim.derivation.model.recognition import Recognizer, StatedValue
from mechanim.derivation.model.statement import Statement
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node, RunSet, Snapshot
from mechanim.derivation.sampling.variables import Usage, VariablePool, is_equal
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, PlanarArray

ZERO = sympy.Integer(0)
INITIAL_NODE = Node(0, True)
_CONSTRAINT_KINDS = ("normal", "tension", "hinge", "pivot", "joint", "contact", "static_friction")

_PYTHAGORAS = Phrase("Perpendicular components, Pythagorean theorem")


class Term(NamedTuple):
    """A scalar times a unit vector. A vector is a list of terms."""

    scalar: sympy.Expr
    direction: PlanarArray  # (run,)


type Vector = list[Term]


def split_direction(values: PlanarArray) -> tuple[Array, PlanarArray]:
    """Return the sizes and the directions. A size is signed if the vector is zero at the file's givens."""
    scale = np.abs(values).max()
    if is_equal(values[0], 0.0, scale) and is_equal(
        (values * np.sign(values[-1]).conjugate()).imag, 0.0, scale
    ):
        last = np.sign(values[-1])
        direction = np.full_like(values, last if last.real + last.imag > 0 else -last)
        return (values / direction).real, direction
    return np.abs(values), np.sign(values)


def _measure_component(body: int, axis: PlanarArray, snapshot: Snapshot) -> Array:
    return np.asarray((snapshot.velocities[body] / axis).real)


class Kinematics:
    """Bodies are indices, and a time is a `Node` or the index of a breakpoint."""

    def __init__(
        self, variant: SolvedVariant, runs: RunSet, statement: Statement, pool: VariablePool
    ) -> None:
        self.variant, self.runs, self.statement, self.pool = variant, runs, statement, pool
        self.bodies = variant.lab_trajectory.bodies
        self.is_spatial = variant.lab_trajectory.is_spatial
        self.recognizer = Recognizer(statement.stated_values)
        self.definitions: dict[Hashable, Equation] = {}  # of the variables that were introduced
        self.right = np.ones(len(runs.runs), complex)
        self.up = 1j * self.right
        self._samples = [*runs.snapshots.values(), *runs.list_snapshots(0, runs.breakpoint_count)]
        for name in (
            "get_velocity",
            "get_speed",
            "get_acceleration",
            "get_spin",
            "_get_scale",
            "_get_angle_recognizer",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def get_body_name(self, body: int) -> str:
        return format_body_noun(self.variant, self.bodies[body])

    def evaluate(self, expression: sympy.Expr) -> Array:
        return np.broadcast_to(evaluate_expression(expression, self.pool.values), len(self.right))

    def add_definition(
        self, reason: Phrase, left: sympy.Expr, right: sympy.Expr, principle: str = "geometry"
    ) -> None:
        if left != right:
            self.definitions[left, right] = Equation(principle, reason, left, right, 0.7)

    def is_zero(self, values: Any, field: str, body: int) -> bool:
        """Return whether `values` are negligible, against the `field` of `body` throughout the run."""
        return is_equal(values, 0.0, self._get_scale(field, body))

    def _is_at_threshold(self, body: int) -> bool:
        """Return whether `body` moves only because the search for an extremum has a tolerance."""
        accelerations = np.array([snapshot.accelerations[body] for snapshot in self._samples])
        return (
            any(unknown.is_extremum for unknown in self.variant.clip.problem.unknowns)
            and not any(snapshot.speeds[body].any() for snapshot in self._samples[:2])
            and not self.variant.lab_trajectory.impulses.times.size
            and is_equal(accelerations, 0.0, self.variant.lab_trajectory.gravity)
        )

    def _get_scale(self, field: str, body: int) -> Array:
        values = np.array([getattr(snapshot, field)[body] for snapshot in self._samples])
        scale = np.abs(values - values[0] * (field in ("positions", "angles"))).max(axis=0)
        if field in ("positions", "speeds", "accelerations") and self._is_at_threshold(body):
            return np.full(len(scale), np.inf)
        # A body that stays at rest has only rounding error, which no scale of its own can reveal.
        return np.asarray(
            np.maximum(
                scale,
                1e-6
                * (
                    self.variant.lab_trajectory.gravity
                    if field == "accelerations"
                    else 1e-3 * bool(scale.max() < 1e-11)
                ),
            )
        )

    def find_angle_factor(self, values: Array, *time_indices: int) -> sympy.Expr | None:
        """Return the sine or cosine of a stated angle, or else of an angle at one of `time_indices`."""
        factor = self.recognizer.find_cosine(values)
        return self._get_angle_recognizer(*time_indices).find_cosine(values) if factor is None else factor

    def find_length(self, values: Array, *time_indices: int) -> sympy.Expr | None:
        """Return `values` in terms of the stated lengths and angles, or else the angles at `time_indices`."""
        length = self.recognizer.find_length(values)
        if length is None and time_indices:
            return self._get_angle_recognizer(*time_indices).find_length(values, 2)
        return length

    def _get_angle_recognizer(self, *time_indices: int) -> Recognizer:
        angles = []
        for index in time_indices:
            snapshot = self.runs.snapshots[Node(index, False)]
            swings = [values for (_, name), values in snapshot.signals.items() if name == "swing"]
            for values in (
                *swings,
                *(
                    snapshot.angles[body]
                    for body, entry in enumerate(self.bodies)
                    if entry.is_lever or not entry.has_rotation
                ),
            ):
                if np.isfinite(values).all() and self.recognizer.find_cosine(np.cos(values)) is None:
                    angles.append(
                        StatedValue(self.get_angle_variable(np.abs(values), index), "rad", np.abs(values))
                    )
        return Recognizer([*angles, *self.statement.stated_values] if angles else [])

    def get_angle_variable(self, values: Array, time_index: int) -> sympy.Symbol:
        return self.pool.get_variable(
            r"\theta", "rad", values, [("angle", time_index)], time_index=time_index
        )

    def project_vector(self, vector: Vector, axis: PlanarArray, *time_indices: int) -> sympy.Expr:
        """Return the component of `vector` along `axis`. Raise DerivationError if an angle has no symbol."""
        if vector and not axis.all():
            raise DerivationError("axis is zero in one of the runs.")
        total = ZERO
        for scalar, direction in vector:
            factor = self.find_angle_factor(compute_components(direction, axis), *time_indices)
            if factor is None:
                raise DerivationError("an angle has no symbol.")
            total += scalar * factor
        return total

    def evaluate_vector(self, vector: Vector) -> PlanarArray:
        return sum((self.evaluate(scalar) * direction for scalar, direction in vector), 0 * self.right)

    def get_magnitude(
        self, vector: Vector, latex: str, unit: str, reason: Phrase = _PYTHAGORAS, **options: Any
    ) -> sympy.Expr:
        """Return the length of `vector`, whose terms are perpendicular to each other."""
        if len(vector) < 2:
            return self.make_positive(vector[0].scalar) if vector else ZERO
        squares = sympy.Add(*(scalar**2 for scalar, _ in vector))
        magnitude = self.pool.get_variable(
            latex, unit, np.sqrt(self.evaluate(squares)), [squares, *options.pop("scopes", ())], **options
        )
        self.add_definition(reason, magnitude**2, squares)
        return magnitude

    def make_positive(self, expression: sympy.Expr) -> sympy.Expr:
        return expression if evaluate_first(expression, self.pool.values) >= 0 else -expression

    def get_body_options(self, body: int, time_index: int | None) -> dict[str, Any]:
        """Return the options of a variable that distinguish it from those of other bodies and times."""
        return {
            "body_subscript": self.variant.notation.get_body_subscript(self.bodies[body].name),
            "time_index": time_index,
        }

    def is_driven(self, body: int) -> bool:
        """Return whether the file prescribes the motion of `body`."""
        return any(label[0] == body and label[2] == "drive" for label in self._samples[0].forces)

    def _list_constant_times(self, measure: Callable[[Snapshot], Any], node: Node) -> range:
        """Return the indices of the breakpoints up to `node` between which `measure` is constant."""
        snapshots, values, index = self.runs.snapshots, measure(self.runs.snapshots[node]), node.time_index
        while index and all(
            is_equal(measure(snapshot), values)
            for snapshot in (snapshots[Node(index, False)], *self.runs.list_snapshots(index - 1, index))
        ):
            index -= 1
        return range(index, node.time_index + 1)

    def _get_rate(
        self,
        body: int,
        node: Node,
        measure: Callable[[Snapshot], Array],
        latex: str,
        unit: str,
        axis: str = "",
    ) -> sympy.Expr:
        """Return a velocity's component or a spin, which is one variable for as long as it is constant."""
        values, times = measure(self.runs.snapshots[node]), self._list_constant_times(measure, node)
        stated = self.recognizer.find_stated(values, unit)
        first = self.runs.snapshots[Node(0, False)]
        # A return to the initial speed is a result, and not a given.
        is_return = times.start and any(
            is_equal(np.abs(values), np.abs(initial)) for initial in (*first.speeds, *first.spins)
        )
        is_result = is_return or (unit == "m/s" and self._is_recoil(body, node, times.start, values))
        usage = Usage("speed" if unit == "m/s" else "spin", body, (node,))
        if stated is not None and (self.is_driven(body) or not is_result):
            return self.pool.record_usage(stated, usage)
        options = self.get_body_options(body, node.time_index)
        owners = self._list_linked_bodies(body, node) if unit == "m/s" else range(len(self.bodies))
        scopes = [(axis, "rate", owner, index) for owner in owners for index in times]
        return self.pool.record_usage(
            self.pool.get_variable(latex, unit, values, scopes, axis=axis, **options), usage
        )

    def _is_recoil(self, body: int, node: Node, time_index: int, values: Array) -> bool:
        """Return whether `values` repeat those of a body listed earlier in an impulse at `time_index`.

        Equal masses recoil with equal speeds, which follows from momentum and so is not a given.
        """
        before, after = (self.runs.snapshots[Node(time_index, side)].velocities for side in (False, True))
        if node == Node(time_index, False) or is_equal(before[body], after[body]):
            return False
        names = [entry.name for entry in self.bodies]
        return any(
            is_equal(np.abs(part), np.abs(values))
            for event in self.variant.lab_trajectory.events
            if names[body] in event.bodies
            for name in event.bodies[: event.bodies.index(names[body])]
            if name in names and not is_equal(velocity := after[names.index(name)], after[body])
            for part in (velocity, velocity.real, velocity.imag)
        )

    def _list_linked_bodies(self, body: int, node: Node) -> list[int]:
        """Return the bodies that move with `body` at `node`, or that a rope can give the same speed."""
        snapshot = self.runs.snapshots[node]
        tied = {label[0] for label in snapshot.forces if label[2] == "tension"}
        return [
            other
            for other, velocity in enumerate(snapshot.velocities)
            if {body, other} <= tied or is_equal(velocity, snapshot.velocities[body])
        ]

    def get_speed(self, body: int, node: Node) -> sympy.Expr:
        if self.is_spatial:
            return self._get_rate(body, node, lambda snapshot: snapshot.speeds[body], "v", "m/s")
        velocity = self.get_velocity(body, node)
        frame = self.variant.entries.get(f"{normalize_name(self.bodies[body].name)}.relative_to")
        is_sum = frame and frame.value and not self.pool.list_unknowns(*(scalar for scalar, _ in velocity))
        speed = self.get_magnitude(
            velocity,
            "v",
            "m/s",
            Phrase("The velocities add at right angles, Pythagorean theorem") if is_sum else _PYTHAGORAS,
            scopes=[("", "rate", owner, node.time_index) for owner in self._list_linked_bodies(body, node)],
            **self.get_body_options(body, node.time_index),
        )
        return self.pool.record_usage(speed, Usage("speed", body, (node,)))

    def get_velocity(self, body: int, node: Node) -> Vector:
        values = self.runs.snapshots[node].velocities[body]
        if self.is_zero(values, "speeds", body):
            return []
        if self.is_spatial:
            raise DerivationError("a velocity in space is not in the plane.")
        direction = np.sign(values)
        is_known_direction = self.recognizer.find_cosine(direction.real) is not None
        is_straight = is_known_direction and (
            not node.time_index or self._is_upright(direction) or self._is_straight(body, node)
        )
        if is_straight or (self._is_guided(body, node) and not self._has_moving_guide(body, node)):
            sign = self._select_line_sign(body, node) if is_straight else 1
            speed = self._get_rate(
                body,
                node,
                lambda snapshot: (
                    sign
                    * snapshot.speeds[body]
                    * np.sign((snapshot.velocities[body] / direction).real if is_straight else 1)
                ),
                "v",
                "m/s",
            )
            return [Term(speed, sign * direction)]

        def get_component(axis: PlanarArray, name: str) -> Term:
            measure = partial(_measure_component, body, axis)
            return Term(self._get_rate(body, node, measure, "v", "m/s", name), axis)

        return [get_component(self.right, "x"), get_component(self.up, "y")]

    @staticmethod
    def _is_upright(direction: PlanarArray) -> bool:
        return is_equal(direction.real * direction.imag, 0.0, 0.1)

    def list_adjacent(self, node: Node) -> list[Snapshot]:
        """Return the samples of the segment on the side of `node`, or of the nearest one."""
        index = min(max(node.time_index - (not node.is_after), 0), self.runs.breakpoint_count - 2)
        return self.runs.list_snapshots(index, index + 1)

    def _is_straight(self, body: int, node: Node) -> bool:
        direction = np.sign(self.runs.snapshots[node].velocities[body])
        return all(
            self.is_zero((snapshot.velocities[body] / direction).imag, "speeds", body)
            for snapshot in self.list_adjacent(node)
        )

    def _is_guided(self, body: int, node: Node) -> bool:
        """Return whether a constraint or a prescribed path, and not a free flight, turns `body`."""
        forces = self.list_adjacent(node)[1].forces
        is_orbit = any(entry.is_gravity_source for entry in self.bodies)
        return is_orbit or any(
            label[0] == body
            and (label[2] in _CONSTRAINT_KINDS or self._is_circling(body, node))
            and force.vector.any()
            for label, force in forces.items()
        )

    def _is_circling(self, body: int, node: Node) -> bool:
        return self.is_driven(body) and self.find_path_radius(body, node) is not None

    def _has_moving_guide(self, body: int, node: Node) -> bool:
        names = [entry.name for entry in self.bodies]
        return any(
            label[0] == body
            and label[2] == "normal"
            and label[1] in names
            and snapshot.speeds[names.index(label[1])].any()
            for snapshot in self.list_adjacent(node)[:1]
            for label in snapshot.forces
        )

    def _select_line_sign(self, body: int, node: Node) -> int:
        """Return −1 if the velocity is against the first motion on its line, as after a rebound."""
        direction = np.sign(self.runs.snapshots[node].velocities[body])
        accelerations = np.array([sample.accelerations[body] for sample in self._samples])
        if self.is_driven(body) and self.is_zero(accelerations, "accelerations", body):
            return 1  # each leg of a trip has its own speed
        start = self._list_constant_times(lambda snapshot: snapshot.velocities[body], node).start
        if start < node.time_index:  # one velocity has one sign
            node = Node(start, True)
        before, after = (self.runs.snapshots[Node(node.time_index, side)] for side in (False, True))
        is_struck = not is_equal(before.velocities[body], after.velocities[body], after.speeds[body])
        if not is_struck and self._is_guided(body, node) and self._has_turned(body, node):
            return 1
        has_impulses = self.variant.lab_trajectory.impulses.times.size and node != Node(0, False)
        indices = range(len(self.bodies)) if has_impulses and node.time_index else [body]
        for index in range(node.time_index):
            for snapshot in (
                self.runs.snapshots[Node(index, True)],
                *self.runs.list_snapshots(index, index + 1),
            ):
                for other in indices:
                    along = snapshot.velocities[other] / direction
                    if not self.is_zero(along, "speeds", other) and self.is_zero(along.imag, "speeds", other):
                        return 1 if along.real[0] > 0 else -1
        return 1

    def _has_turned(self, body: int, node: Node) -> bool:
        """Return whether `body` has left the line of its velocity at `node`, at any earlier time."""
        direction = np.sign(self.runs.snapshots[node].velocities[body])
        return not all(
            self.is_zero((snapshot.velocities[body] / direction).imag, "speeds", body)
            for snapshot in self.runs.list_snapshots(0, node.time_index)
        )

    def find_path_radius(self, body: int, node: Node) -> sympy.Expr | None:
        """Return the radius of the circle on which `body` moves at `node`, if the file's lengths give it."""
        snapshot = self.runs.snapshots[node]
        normal = self.find_normal_acceleration(body, node)
        if normal is None or not normal.all():
            return None
        radius = self.find_length(snapshot.speeds[body] ** 2 / np.abs(normal))
        if radius in self.pool.variables:
            variable = self.pool.variables[radius]
            variable.is_radius = variable.formula_text not in self.variant.clip.problem.given
        return radius

    def find_normal_acceleration(self, body: int, node: Node) -> PlanarArray | None:
        snapshot = self.runs.snapshots[node]
        acceleration, tangent = snapshot.accelerations[body], np.sign(snapshot.velocities[body])
        if self.is_zero(snapshot.speeds[body], "speeds", body):
            return None
        normal = acceleration if self.is_spatial else 1j * tangent * (acceleration / tangent).imag
        return None if self.is_zero(normal, "accelerations", body) else normal

    def get_acceleration(self, body: int, node: Node) -> Vector:
        values = self.runs.snapshots[node].accelerations[body]
        if self.is_zero(values, "accelerations", body):
            return []
        normal = self.find_normal_acceleration(body, node)
        has_spring = any(
            label[0] == body and label[2] == "spring" for label in self.runs.snapshots[node].forces
        )
        if normal is not None and (self.is_spatial or has_spring or self._is_guided(body, node)):
            radius = self.find_path_radius(body, node)
            if radius is not None:
                centripetal = Term(self.get_speed(body, node) ** 2 / radius, np.sign(normal))
                return [*self._get_acceleration_terms(body, node, values - normal, "t"), centripetal]
        if self.recognizer.find_cosine(np.sign(values).real) is not None or (
            normal is None and self._is_guided(body, node) and not self._has_moving_guide(body, node)
        ):
            return self._get_acceleration_terms(body, node, values, "")
        return [
            *self._get_acceleration_terms(body, node, values.real + 0j, "x"),
            *self._get_acceleration_terms(body, node, 1j * values.imag, "y"),
        ]

    def _get_acceleration_terms(self, body: int, node: Node, values: PlanarArray, axis: str) -> Vector:
        if self.is_zero(values, "accelerations", body):
            return []
        sizes, direction = split_direction(values)
        return [Term(self._get_phase_value(body, node, sizes, "a", "m/s²", axis), direction)]

    def _get_phase_value(
        self, body: int, node: Node, values: Array, latex: str, unit: str, axis: str = ""
    ) -> sympy.Expr:
        value = self.recognizer.find_stated(values, unit)
        if value is None:
            scopes = [(axis, "body", body), (axis, "node", node)]
            options = self.get_body_options(body, node.time_index)
            value = self.pool.get_variable(latex, unit, values, scopes, axis=axis, **options)
        quantity = "acceleration" if unit == "m/s²" else "angular_acceleration"
        return self.pool.record_usage(value, Usage(quantity, body, (node,)))

    def get_spin_sign(self, body: int) -> int:
        """Return the sign of the first rotation of `body`, which is the positive sense of its variables."""
        for field in ("spins", "spin_rates"):
            for snapshot in sorted(self._samples, key=lambda snapshot: snapshot.times[0]):
                if not self.is_zero(values := getattr(snapshot, field)[body], field, body):
                    return 1 if values[0] > 0 else -1
        return 1

    def get_spin(self, body: int, node: Node) -> sympy.Expr:
        """Return the counterclockwise angular velocity."""
        if self.is_zero(self.runs.snapshots[node].spins[body], "spins", body):
            return ZERO
        sign = self.get_spin_sign(body)
        return sign * self._get_rate(
            body, node, lambda snapshot: sign * snapshot.spins[body], r"\omega", "rad/s"
        )

    def get_spin_rate(self, body: int, node: Node) -> sympy.Expr:
        """Return the counterclockwise angular acceleration."""
        values = self.runs.snapshots[node].spin_rates[body]
        if self.is_zero(values, "spin_rates", body):
            return ZERO
        return int(np.sign(values[0])) * self._get_phase_value(
            body, node, np.abs(values), r"\alpha", "rad/s²"
        )
