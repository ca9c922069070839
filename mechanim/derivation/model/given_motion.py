"""The motions that a file prescribes as formulas in t, with their derivatives and integrals."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_expression
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.integration import integrate_between
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO, Term, Vector
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node, Snapshot
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.trajectory.array_types import Array, PlanarArray

# A quantity's order is 0 for a position, 1 for a velocity and 2 for an acceleration.
_LINEAR_ORDERS = {"x": 0, "y": 0, "speed": 1, "acceleration": 2}
_ANGULAR_ORDERS = {"turned": 0, "spin": 1, "angular_acceleration": 2}
_LINEAR_FIELDS = (("positions", "m"), ("velocities", "m/s"), ("accelerations", "m/s²"))
_ANGULAR_FIELDS = (("angles", "rad"), ("spins", "rad/s"), ("spin_rates", "rad/s²"))
_ANGULAR_NAMES = ("angle", "spin", "angular_acceleration")
_KEY_PATTERN = re.compile(r"(?P<owner>\w+)\.(?:stages[^.]*\.(?:\d+\.)?)?(?P<key>\w+)")


class MotionProfile(NamedTuple):
    """One coordinate of `body`, whose derivative of `order` is `formula`."""

    body: int
    axis: PlanarArray | None  # None for a rotation
    axis_name: str  # x or y if the file gives that coordinate, and otherwise ""
    order: int
    formula: sympy.Expr

    def get_latex(self, order: int) -> str:
        if self.axis is None:
            return (r"\theta", r"\omega", r"\alpha")[order]
        subscript = f"_{self.axis_name}" * bool(self.axis_name)
        return (self.axis_name or ("x" if self.axis.real.any() else "y"), f"v{subscript}", f"a{subscript}")[
            order
        ]

    def measure_values(self, order: int, snapshot: Snapshot) -> Array:
        if self.axis is None:
            return np.asarray(getattr(snapshot, _ANGULAR_FIELDS[order][0])[self.body])
        return np.asarray((getattr(snapshot, _LINEAR_FIELDS[order][0])[self.body] / self.axis).real)


class GivenMotion:
    """Its variables are signed, as a formula's values are."""

    def __init__(self, model: MotionModel) -> None:
        self._model = model
        self.profiles = list(self._iterate_profiles())

    def _iterate_profiles(self) -> Iterator[MotionProfile]:
        model = self._model
        for name, formula in model.statement.time_formulas.items():
            match = _KEY_PATTERN.fullmatch(name)
            if not match or (body := model.find_body(match["owner"])) is None:
                continue
            key = match["key"]
            if key in _ANGULAR_ORDERS:
                yield MotionProfile(body, None, "", _ANGULAR_ORDERS[key], formula)
            elif key in ("x", "y"):
                yield MotionProfile(body, model.right if key == "x" else model.up, key, 0, formula)
            elif key in _LINEAR_ORDERS:
                order = _LINEAR_ORDERS[key]
                if (axis := self._find_axis(body, order, formula)) is not None:
                    yield MotionProfile(body, axis, "", order, formula)

    def _find_axis(self, body: int, order: int, formula: sympy.Expr) -> PlanarArray | None:
        """Return the fixed direction along which `formula` holds in some segment, or None."""
        model = self._model
        for index in range(model.runs.breakpoint_count - 1):
            ratios = [
                getattr(snapshot, _LINEAR_FIELDS[order][0])[body]
                / evaluate_expression(formula, model.pool.values | {model.statement.time: snapshot.times})
                for snapshot in model.runs.list_snapshots(index, index + 1)
            ]
            if is_equal(np.array(ratios), np.sign(ratios[0])) and ratios[0].all():
                return np.asarray(np.sign(ratios[0]).round(14))
        return None

    def _measure_values(self, profile: MotionProfile, order: int, snapshot: Snapshot) -> Array:
        """Return the quantity of `order`. A position is from the start, unless the file gives it."""
        values = profile.measure_values(order, snapshot)
        if order or not profile.order:
            return values
        return values - profile.measure_values(0, self._model.runs.snapshots[INITIAL_NODE])

    def get_shared_component(self, profile: MotionProfile, order: int, node: Node) -> sympy.Expr:
        """Return the quantity in the variables that the other principles use. A position is a change."""
        model, body = self._model, profile.body
        if profile.axis is None:
            getter = model.get_spin if order == 1 else model.get_spin_rate
            return getter(body, node) if order else model.get_rotation(body, 0, node.time_index)
        get_vector = model.get_velocity if order == 1 else model.get_acceleration
        vector = get_vector(body, node) if order else model.get_displacement(body, 0, node.time_index)
        return model.project_vector(vector, profile.axis)

    def get_component(self, profile: MotionProfile, order: int, node: Node) -> sympy.Expr:
        model = self._model
        values = self._measure_values(profile, order, model.runs.snapshots[node])
        field, unit = (_ANGULAR_FIELDS if profile.axis is None else _LINEAR_FIELDS)[order]
        if model.is_zero(values, field.replace("velocities", "speeds"), profile.body):
            return ZERO
        with suppress(DerivationError):
            shared = self.get_shared_component(profile, order, node)
            is_variable = shared.is_Symbol and model.pool.list_unknowns(shared)
            is_initial_value = order < profile.order and not node.time_index
            if (is_variable or is_initial_value) and is_equal(model.evaluate(shared), values):
                return shared
        latex, _, axis_name = profile.get_latex(order).partition("_")
        return model.pool.get_variable(
            latex,
            unit,
            values,
            [(latex, axis_name, profile.body, node.time_index)],
            axis=axis_name,
            **model.get_body_options(profile.body, node.time_index),
        )

    def find_vector(self, body: int, order: int, node: Node) -> Vector | None:
        """Return the displacement, velocity or acceleration, or None unless the profiles give all of it."""
        model = self._model
        profiles = {
            profile.axis_name: profile
            for profile in self.profiles
            if profile.body == body and profile.axis is not None
        }
        vector = []
        for profile in profiles.values():
            component = self.get_component(profile, order, node)
            if not (order or profile.order):
                component -= self.get_component(profile, 0, INITIAL_NODE)
            vector += [Term(component, profile.axis)] if component and profile.axis is not None else []
        field = _LINEAR_FIELDS[order][0]
        expected = getattr(model.runs.snapshots[node], field)[body]
        error = model.evaluate_vector(vector) - (
            expected if order else model.compute_change(field, body, 0, node.time_index)
        )
        is_complete = profiles and model.is_zero(error, field.replace("velocities", "speeds"), body)
        return vector if is_complete else None

    def find_scalar(self, body: int, name: str, node: Node) -> sympy.Expr | None:
        """Return the quantity `name`, such as x, speed or spin, or None unless a profile gives it."""
        if name == "speed" and (velocity := self.find_vector(body, 1, node)) is not None:
            return self._model.get_magnitude(velocity, "v", "m/s", time_index=node.time_index)
        for profile in (profile for profile in self.profiles if profile.body == body):
            if profile.axis is None and name in _ANGULAR_NAMES:
                return self.get_component(profile, _ANGULAR_NAMES.index(name), node)
            if profile.axis_name == name.replace("height", "y"):
                return self.get_component(profile, 0, node)
        return None

    def derive_formula(
        self, profile: MotionProfile, order: int, first: int = 0
    ) -> tuple[sympy.Expr, tuple[Note, ...]]:
        """Return the quantity of `order` as a formula in t, with its calculus.

        An integral starts at the breakpoint with the index `first`.
        """
        model, time, formula = self._model, self._model.statement.time, profile.formula
        reason = Phrase("{body}, the given motion", {"body": model.get_body_name(profile.body)})
        notes = [Note(reason, f"{profile.get_latex(profile.order)}(t) = #0", (formula,))]
        for higher in range(profile.order + 1, order + 1):
            formula = formula.diff(time)
            template = (
                rf"{profile.get_latex(higher)}(t) = \frac{{d {profile.get_latex(higher - 1)}}}{{dt}} = #0"
            )
            notes.append(Note(Phrase("Differentiate"), template, (formula,)))
        for lower in range(profile.order - 1, order - 1, -1):
            initial = self.get_shared_component(profile, lower, Node(first, True))
            start_time = model.get_duration(0, first)
            formula = initial + integrate_between(formula, time, start_time, time)
            integral = rf"{'#1 + ' * bool(initial)}\int_{{#2}}^{{t}} {profile.get_latex(lower + 1)}\,dt"
            template = f"{profile.get_latex(lower)}(t) = {integral} = #0"
            notes.append(Note(Phrase("Integrate"), template, (formula, initial, start_time)))
        return formula, tuple(notes)
