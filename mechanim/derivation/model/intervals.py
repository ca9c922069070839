"""The changes of each body's motion between two breakpoints, in symbols."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import sympy

from mechanim.derivation.model.kinematics import ZERO, Kinematics, Term, Vector, split_direction
from mechanim.derivation.result import LABELED_NAME_PATTERN, DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node, Snapshot
from mechanim.derivation.sampling.variables import Usage, is_equal
from mechanim_physics.trajectory.array_types import Array, PlanarArray


class IntervalKinematics(Kinematics):
    """Durations, displacements and rotations. `first` and `last` are indices of breakpoints."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for name in ("get_displacement", "get_rise", "get_duration"):
            setattr(self, name, cache(getattr(self, name)))

    def get_inline_name(self, body: int) -> str:
        """Return the name of `body` as it is written within a sentence."""
        name = self.get_body_name(body)
        is_word = name[1:2].islower() and not LABELED_NAME_PATTERN.search(name)
        return name[0].lower() + name[1:] if is_word else name

    def get_duration(self, first: int, last: int) -> sympy.Expr:
        """Return the time between two breakpoints."""
        values = self.runs.snapshots[Node(last, False)].times - self.runs.snapshots[Node(first, False)].times
        stated = self.recognizer.find_stated(values, "s") if first != last else ZERO
        if stated is not None:
            return self._record_change(stated, "time", None, first, last)
        description = Phrase("where {symbol} is the duration of this part of the motion") if first else None
        duration = self.pool.get_variable(
            "t", "s", values, [(first, last)], time_index=last, is_interval=True, description=description
        )
        return self._record_change(duration, "time", None, first, last)

    def _record_change(
        self, change: sympy.Expr, quantity: str, body: int | None, first: int, last: int
    ) -> sympy.Expr:
        return self.pool.record_usage(change, Usage(quantity, body, (Node(first, True), Node(last, False))))

    def compute_change(self, field: str, body: int, first: int, last: int) -> Any:
        start, end = (
            getattr(self.runs.snapshots[Node(index, False)], field)[body] for index in (first, last)
        )
        return end - start

    def get_rotation(self, body: int, first: int, last: int) -> sympy.Expr:
        """Return the counterclockwise angle through which `body` turns between two breakpoints."""
        values, sign = self.compute_change("angles", body, first, last), self.get_spin_sign(body)
        stated = ZERO if self.is_zero(values, "angles", body) else self.recognizer.find_stated(values, "rad")
        if stated is not None:
            return stated
        rotation = sign * self.pool.get_variable(
            r"\theta",
            "rad",
            sign * values,
            [(first, last)],
            is_interval=True,
            **self.get_body_options(body, last),
        )
        return self._record_change(rotation, "angle", body, first, last)

    def get_displacement(self, body: int, first: int, last: int) -> Vector:
        values = self.compute_change("positions", body, first, last)
        if self.is_zero(values, "positions", body):
            return []
        direction = np.sign(values)
        if not (
            self._is_path_straight(body, first, last)
            and self.recognizer.find_cosine(direction.real) is not None
        ):
            parts = ((values.real + 0j, "x"), (1j * values.imag, "h"))
            return [
                Term(self._get_length(body, first, last, part, latex), split_direction(part)[1])
                for part, latex in parts
                if not self.is_zero(part, "positions", body)
            ]
        latex = "h" if is_equal(direction.real, 0.0, 0.1) else "d"
        length = self._get_length(body, first, last, values, latex)
        for part in () if self._is_upright(direction) else (values.real, values.imag):
            stated = self._find_stated_length(body, (first, last), np.abs(part), direction)
            factor = self.recognizer.find_cosine(np.abs(part / values))
            if stated is not None and factor is not None:
                self.add_definition(Phrase("From the geometry"), stated, length * factor)
        return [Term(length, direction)]

    def _is_path_straight(self, body: int, first: int, last: int) -> bool:
        direction = np.sign(self.compute_change("positions", body, first, last))
        start = self.runs.snapshots[Node(first, False)].positions[body]
        offsets = (snapshot.positions[body] - start for snapshot in self.runs.list_snapshots(first, last))
        return all(self.is_zero((offset / direction).imag, "positions", body) for offset in offsets)

    def _get_length(self, body: int, first: int, last: int, vectors: PlanarArray, latex: str) -> sympy.Expr:
        """Return the size of `vectors`, which is the displacement of `body` or a component of that."""
        values, direction = split_direction(vectors)
        stated = self._find_stated_length(body, (first, last), values, direction)
        quantity = "height" if latex == "h" and self.variant.lab_trajectory.gravity else "displacement"
        if stated is not None:
            return self._record_change(stated, quantity, body, first, last)
        axis = "" if not self._is_upright(direction) else "x" if abs(direction[0].real) > 0.5 else "y"
        scopes = [(axis, first, last), (axis, *self._trim_span(body, first, last, direction))]
        view = self.variant.entries.get("seen_from_above")
        if axis and view and view.value:
            latex, description = axis, Phrase("where {symbol} is the displacement")
        elif axis == "y":
            description = (
                Phrase("where {symbol} is the rise")
                if direction[0].imag > 0
                else Phrase("where {symbol} is the drop")
            )
        elif latex == "x" and len(self.bodies) > 1:
            template = "where {symbol} is the horizontal displacement of the {body}"
            description = Phrase(template, {"body": self.get_inline_name(body)})
        elif latex == "x":
            description = Phrase("where {symbol} is the horizontal displacement")
        elif self._has_slope_and_level(body):
            description = (
                Phrase("where {symbol} is the distance on the level")
                if axis
                else Phrase("where {symbol} is the distance along the slope")
            )
        elif self._is_unsigned_distance(body, first, last, direction):
            description = Phrase("where {symbol} is the distance traveled")
        else:
            description = Phrase("where {symbol} is the displacement")
        options = self.get_body_options(body, last) | {"is_interval": True, "description": description}
        length = self.pool.get_variable(latex, "m", values, scopes, **options)
        by_angles = self.find_length(values, first, last)
        if by_angles is not None and self.pool.list_unknowns(by_angles):
            self.add_definition(Phrase("From the geometry"), length, by_angles)
        return self._record_change(length, quantity, body, first, last)

    def _has_slope_and_level(self, body: int) -> bool:
        """Return whether the path of `body` is two straight segments, one level and one oblique."""
        if self.runs.breakpoint_count != 3:
            return False
        level, slope = sorted(
            (self.compute_change("positions", body, index, index + 1) for index in (0, 1)),
            key=lambda shift: abs(shift[0].imag),
        )
        return (
            self.is_zero(level.imag, "positions", body)
            and not any(
                self.is_zero(part, "positions", body) for part in (level.real, slope.real, slope.imag)
            )
            and all(self._is_path_straight(body, index, index + 1) for index in (0, 1))
        )

    def _is_unsigned_distance(self, body: int, first: int, last: int, direction: PlanarArray) -> bool:
        """Return whether `body` never reverses, and some body moves along −x, so that a sign would matter."""
        samples = self.runs.list_snapshots(first, last)
        is_monotonic = all((sample.velocities[body][0] / direction[0]).real >= 0 for sample in samples)
        shifts = (self.compute_change("positions", other, first, last) for other in range(len(self.bodies)))
        return is_monotonic and any(
            shift[0].real < 0 and not self.is_zero(shift.real, "positions", other)
            for other, shift in enumerate(shifts)
        )

    def _trim_span(self, body: int, first: int, last: int, axis: PlanarArray) -> tuple[int, int]:
        """Return the span without the outer segments in which `body` does not move along `axis`."""
        steps = (
            (self.compute_change("positions", body, index, index + 1) / axis).real
            for index in range(first, last)
        )
        moving = [
            index for index, step in enumerate(steps, first) if not self.is_zero(step, "positions", body)
        ]
        return (moving[0], moving[-1] + 1) if moving else (first, last)

    def _find_stated_length(
        self, body: int, span: tuple[int, int], values: Array, axis: PlanarArray
    ) -> sympy.Expr | None:
        """Return `values` in the stated lengths, unless they end where `body` stops, which is a result."""
        end = Node(self._trim_span(body, *span, axis)[1], False)
        is_stopping = self.is_zero(self.runs.snapshots[end].speeds[body], "speeds", body)
        if is_stopping and not (self.statement.unknowns or self.is_driven(body)):
            return None
        return self.recognizer.find_length(values)

    def get_rise(self, body: int, first: int, last: int) -> sympy.Expr:
        """Return the gain in height between two breakpoints."""
        rise = self.project_vector(self.get_displacement(body, first, last), self.up)
        stated = self._find_stated_length(body, (first, last), self.evaluate(rise), self.up) if rise else None
        if stated is not None and self.pool.list_unknowns(rise):
            return self._record_change(stated, "height", body, first, last)
        return rise

    def get_coordinate(self, body: int, time_index: int, axis: PlanarArray) -> sympy.Expr:
        """Return the position along `axis`, from the first breakpoint at which the problem uses that.

        A difference of two positions is then one displacement, in which the origin cancels.
        """
        indices = self.runs.list_position_times(self.bodies[body].name, "x" if axis is self.right else "y")
        origin = min(time_index, *indices) if len(indices) > 1 else 0
        values = (self.runs.snapshots[Node(origin, False)].positions[body] / axis).real
        start = ZERO if self.is_zero(values, "positions", body) else self.recognizer.find_length(values)
        if start is None:
            latex = "x" if axis is self.right else "y"
            scopes = [("coordinate", latex, body)]
            start = self.pool.get_variable(latex, "m", values, scopes, **self.get_body_options(body, origin))
            if origin:
                with suppress(DerivationError):
                    initial = self.get_coordinate(body, 0, axis)
                    shift = self.project_vector(self.get_displacement(body, 0, origin), axis)
                    self.add_definition(Phrase("From the geometry"), start, initial + shift)
        return start + self.project_vector(self.get_displacement(body, origin, time_index), axis)

    def get_distance(self, body: int, first: int, last: int) -> sympy.Expr:
        """Return the length of the path between two breakpoints, if it is straight between reversals."""
        total, start = ZERO, first
        for index in range(first + 1, last + 1):
            steps = [
                self.compute_change("positions", body, *span)
                for span in ((start, index), (index, min(index + 1, last)))
            ]
            if index == last or not is_equal(abs(sum(steps)), abs(steps[0]) + abs(steps[1])):
                displacement = self.get_displacement(body, start, index)
                if len(displacement) > 1:
                    if not self._is_path_straight(body, start, index):
                        raise DerivationError("the length of a curved path has no closed form.")
                    # The slope's angle is not stated, so the displacement is in components.
                    displacement = [
                        Term(self._get_length(body, start, index, steps[0], "d"), np.sign(steps[0]))
                    ]
                total, start = total + self.get_magnitude(displacement, "d", "m"), index
        return total

    def is_constant(
        self, measure: Callable[[Snapshot], Any], first: int, last: int, scale: Any = 0.0
    ) -> bool:
        values = measure(self.runs.snapshots[Node(first, True)])
        return all(
            is_equal(measure(snapshot), values, scale) for snapshot in self.runs.list_snapshots(first, last)
        )

    def is_field_constant(self, field: str, body: int, first: int, last: int) -> bool:
        scale = self._get_scale(field, body)
        return self.is_constant(lambda snapshot: getattr(snapshot, field)[body], first, last, scale)

    def has_impulse(self, bodies: Iterable[int], time_index: int) -> bool:
        before, after = (self.runs.snapshots[Node(time_index, side)] for side in (False, True))
        return not all(
            self.is_zero(getattr(after, field)[body] - getattr(before, field)[body], scale_field, body)
            for body in bodies
            for field, scale_field in (("velocities", "speeds"), ("spins", "spins"))
        )

    def list_nodes(self, bodies: Sequence[int]) -> list[Node]:
        """Return one node for each breakpoint, and both of one at which a velocity of `bodies` jumps."""
        return [
            Node(index, side)
            for index in range(self.runs.breakpoint_count)
            for side in ((False, True) if self.has_impulse(bodies, index) else (not index,))
        ]
