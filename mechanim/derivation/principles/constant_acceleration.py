"""The equations of constant acceleration, and the sums of consecutive times and displacements."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import sympy

from mechanim.derivation.explanations.phases import describe_phase
from mechanim.derivation.explanations.remarks import (
    explain_final_state,
    explain_initial_state,
    explain_vertical_velocity,
    is_free_fall,
    make_remark,
)
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.principles.base import Principle
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import PlanarArray

_HALF = sympy.Rational(1, 2)
_TEMPLATES = {  # by the direction: without an acceleration, and with one
    "straight": ("{body}, constant velocity", "{body}, constant acceleration"),
    "horizontal": ("{body}, constant horizontal velocity", "{body}, constant horizontal acceleration"),
    "vertical": ("{body}, constant vertical velocity", "{body}, constant vertical acceleration"),
    "angular": ("{body}, constant angular velocity", "{body}, constant angular acceleration"),
}
_LEVEL_TEMPLATES = _TEMPLATES | {  # without gravity in the plane, no axis is vertical
    "horizontal": ("{body}, constant velocity along $x$", "{body}, constant acceleration along $x$"),
    "vertical": ("{body}, constant velocity along $y$", "{body}, constant acceleration along $y$"),
}


class ConstantAcceleration(Principle):
    name, method = "constant_acceleration", "kinematics"

    def offer_equations(self) -> None:
        model = self.model
        for body in range(len(model.bodies)):
            for first, last in combinations(range(model.runs.breakpoint_count), 2):
                if any(model.has_impulse([body], index) for index in range(first + 1, last)):
                    continue
                start, end = Node(first, True), Node(last, False)
                if model.is_field_constant("accelerations", body, first, last):
                    with suppress(DerivationError):
                        for axis, direction in self._iterate_axes(body, first, last):
                            vectors = (
                                model.get_velocity(body, start),
                                model.get_velocity(body, end),
                                model.get_acceleration(body, start),
                                model.get_displacement(body, first, last),
                            )
                            self._offer_formulas(
                                body,
                                direction,
                                axis,
                                start,
                                end,
                                *(model.project_vector(vector, axis) for vector in vectors),
                            )
                elif model.is_driven(body) and not model.is_spatial:
                    self.offer(
                        Phrase(
                            "{body}, constant tangential acceleration", {"body": model.get_body_name(body)}
                        ),
                        partial(self._build_tangential_sides, body, start, end),
                        subject=Subject([body], (start, end)),
                    )
                is_rotating = model.bodies[body].has_rotation or model.is_driven(body)
                if is_rotating and model.is_field_constant("spin_rates", body, first, last):
                    values = (
                        model.get_spin(body, start),
                        model.get_spin(body, end),
                        model.get_spin_rate(body, start),
                        model.get_rotation(body, first, last),
                    )
                    sign = model.get_spin_sign(body)
                    self._offer_formulas(
                        body, "angular", None, start, end, *(sign * value for value in values)
                    )

    def _build_tangential_sides(self, body: int, start: Node, end: Node) -> tuple[sympy.Expr, sympy.Expr]:
        model = self.model
        samples = model.runs.list_snapshots(start.time_index, end.time_index)
        if model.find_path_radius(body, end) is None or not all(
            entry.speeds[body].all() for entry in samples
        ):
            raise DerivationError(f"body {body} is not in circular motion.")
        rates = [(entry.accelerations[body] / np.sign(entry.velocities[body])).real for entry in samples]
        acceleration = model.recognizer.find_stated(rates[0], "m/s²")
        if acceleration is None or not all(is_equal(rate, rates[0]) for rate in rates):
            raise DerivationError(f"the tangential acceleration of body {body} is not a stated constant.")
        duration = model.get_duration(start.time_index, end.time_index)
        return model.get_speed(body, end), model.get_speed(body, start) + acceleration * duration

    def _iterate_axes(self, body: int, first: int, last: int) -> Iterator[tuple[PlanarArray, str]]:
        """Yield the line of a straight motion, pointing along its start, or else x and y."""
        model = self.model
        velocities = [snapshot.velocities[body] for snapshot in model.runs.list_snapshots(first, last)]
        if model.is_zero(np.array(velocities), "speeds", body):
            return
        initial = model.runs.snapshots[Node(first, True)].velocities[body]
        axis = np.sign(velocities[0] if model.is_zero(initial, "speeds", body) else initial)
        is_straight = axis.all() and model.is_zero((np.array(velocities) / axis).imag, "speeds", body)
        has_components = len(model.get_velocity(body, Node(last, False))) > 1  # its angle has no symbol
        if is_straight and not has_components:
            yield axis, "straight"
        else:
            is_falling = model.is_zero(initial.imag, "speeds", body) and velocities[0][0].imag < 0
            yield from ((model.right, "horizontal"), (-model.up if is_falling else model.up, "vertical"))

    def _offer_formulas(
        self,
        body: int,
        direction: str,
        axis: PlanarArray | None,
        start: Node,
        end: Node,
        initial: sympy.Expr,
        final: sympy.Expr,
        acceleration: sympy.Expr,
        distance: sympy.Expr,
    ) -> None:
        templates = _TEMPLATES if self.model.variant.lab_trajectory.gravity else _LEVEL_TEMPLATES
        reason = Phrase(templates[direction][bool(acceleration)], {"body": self.model.get_body_name(body)})
        model = self.model
        if direction == "straight" and acceleration:
            reason = describe_phase(model, body, start) or reason
        time = model.get_duration(start.time_index, end.time_index)
        opening, closing = (
            explain_initial_state(model, [body], start),
            explain_final_state(model, [body], end),
        )
        if direction == "vertical":
            opening += explain_vertical_velocity(model, body, start)
            closing += explain_vertical_velocity(model, body, end)
        if not distance and direction == "vertical":
            opening_notes = make_remark(model, "The {body} returns to the height at which it started.", body)
        else:
            opening_notes = opening
        options = [
            ((distance, initial * time + _HALF * acceleration * time**2), 1.0, opening_notes),
            ((final, initial + acceleration * time), 1.0, opening + closing),
        ]
        if acceleration:
            cost = 0.98 if model.pool.list_unknowns(time) else 1.05  # it is for a time that is not given
            options.append(((final**2, initial**2 + 2 * acceleration * distance), cost, opening + closing))
            options.append(((distance, _HALF * time * (initial + final)), 1.1, opening + closing))
        for sides, cost, notes in options:
            self.offer(reason, partial(tuple, sides), cost, notes, Subject([body], (start, end), axis))


class ConsecutiveIntervals(Principle):
    name = "geometry"

    def offer_equations(self) -> None:
        model = self.model
        for spans in self._iterate_partitions():
            first, last = spans[0]
            total, *parts = (model.get_duration(*span) for span in spans)
            self.offer(Phrase("The times add"), partial(tuple, (total, sympy.Add(*parts))), 0.6)
            for body in range(len(model.bodies)):
                whole = model.get_displacement(body, first, last)
                axes = [direction for _, direction in whole] or [model.right, model.up]
                if len(axes) == 1 and self._is_falling(body, last):  # on level ground, it drops by its rise
                    axes.append(model.up)
                for axis in axes:
                    # If one oblique part has the whole component, the equation only projects that part.
                    shifts = [model.compute_change("positions", body, *span) / axis for span in spans[1:]]
                    shifts = [shift for shift in shifts if not model.is_zero(shift.real, "positions", body)]
                    is_projection = len(shifts) == 1 and not model.is_zero(shifts[0].imag, "positions", body)
                    self.offer(
                        Phrase("From the geometry") if is_projection else Phrase("The displacements add"),
                        partial(self._add_displacements, body, spans, axis),
                        0.6,
                    )
                if model.bodies[body].has_rotation:
                    total, *parts = (
                        model.get_spin_sign(body) * model.get_rotation(body, *span) for span in spans
                    )
                    self.offer(Phrase("The angles add"), partial(tuple, (total, sympy.Add(*parts))), 0.6)

    def _is_falling(self, body: int, time_index: int) -> bool:
        """Return whether `body` arrives at `time_index` in a free fall, and so not at a turning point."""
        node = Node(time_index, False)
        vertical = self.model.runs.snapshots[node].velocities[body].imag
        return is_free_fall(self.model, body, node) and not self.model.is_zero(vertical, "speeds", body)

    def _iterate_partitions(self) -> Iterator[tuple[tuple[int, int], ...]]:
        """Yield an interval between breakpoints, followed by its parts."""
        count = self.model.runs.breakpoint_count
        for first, middle, last in combinations(range(count), 3):
            if not first or last == middle + 1:  # the others follow from these
                yield (first, last), (first, middle), (middle, last)
        for last in range(3, count):
            yield (0, last), *pairwise(range(last + 1))

    def _add_displacements(
        self, body: int, spans: tuple[tuple[int, int], ...], axis: PlanarArray
    ) -> tuple[sympy.Expr, sympy.Expr]:
        total, *parts = (
            self.model.project_vector(self.model.get_displacement(body, *span), axis) for span in spans
        )
        return total, sympy.Add(*parts)
