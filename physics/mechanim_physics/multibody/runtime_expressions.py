"""Expressions that are evaluated during a run, and the quantities that they use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TIME_VARIABLE, TimeVaryingRef
from mechanim_physics.expressions.tree import (
    Expression,
    collect_variables,
    compile_expression,
    differentiate_expression,
)
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.output.dense_output import ColumnLayout
from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.solver.collocation import ConstraintMode, Dynamics
from mechanim_physics.multibody.state import Channel, Component, Copyable, State, StateBatch
from mechanim_physics.multibody.tolerances import CANCELLATION_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.numerics.chebyshev import (
    INTEGRAL_MATRIX,
    NODES,
    apply_interpolation_weights,
    compute_interpolation_weights,
)
from mechanim_physics.numerics.work import count_work
from mechanim_physics.quantities.quantity_series import (
    QuantityReference,
    build_quantity_series,
    get_base_name,
)
from mechanim_physics.trajectory.trajectory import Body, Signal, Trajectory

_MAX_ITERATIONS = 60  # of the fixed point between the forces and the formulas that use them
_FINE_STEP_FRACTIONS = np.linspace(0, 1, 400)
_FINE_WEIGHTS = compute_interpolation_weights(_FINE_STEP_FRACTIONS)
_MAX_INTERPOLATION_ERROR = 1e-3  # of a formula in the time, relative to its largest value in a step
_NEGLIGIBLE_VALUE = 1e-200  # as in the far tail of a pulse


class CompiledExpression:
    """A constant or a formula in SI units, which is called with a StateBatch."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        self._variables = collect_variables(expression)
        self._function = compile_expression(expression, self._variables, is_vectorized=True)

    def __call__(self, batch: StateBatch) -> BatchValues:
        return self._function(
            [
                batch.times if variable == TIME_VARIABLE else batch.runtime_values[variable]
                for variable in self._variables
            ]
        )

    def evaluate_at_time(self, time: BatchValues) -> BatchValues:
        """Return the value at `time` (s) of an expression that has no other variable."""
        with np.errstate(all="ignore"):
            return self._function([time])

    @property
    def time_derivative(self) -> CompiledExpression:
        return CompiledExpression(differentiate_expression(self.expression, TIME_VARIABLE))


@dataclass(eq=False)
class RuntimeQuantityState(Copyable):
    latest_values: dict[TimeVaryingRef, BatchValues]  # at the end of the last step
    # The initial value of each quantity that is a change, and the total of each that is an integral.
    cumulative_values: dict[TimeVaryingRef, BatchValues] = field(default_factory=dict)
    energy_totals: dict[Channel, float] = field(default_factory=dict)  # J, lost and supplied so far


class RuntimeQuantityEvaluator(Component[RuntimeQuantityState]):
    """Evaluates the quantities in a model's formulas on a Trajectory of one batch, as for a finished run."""

    def __init__(self, model: Model, signals: Sequence[Signal], force_sources: Sequence[str]) -> None:
        self._model = model
        self._signals = signals
        self._force_sources = tuple(force_sources)
        variables = {variable: None for formula in model.formulas for variable in collect_variables(formula)}
        self._variables = [
            variable
            for variable in variables
            if isinstance(variable, TimeVaryingRef) and variable != TIME_VARIABLE
        ]
        self._force_dependent_variables = [
            variable for variable in self._variables if _is_force_dependent(variable.reference, signals)
        ]
        self._time_only_expressions = [
            CompiledExpression(formula)
            for formula in model.formulas
            if collect_variables(formula) == [TIME_VARIABLE]
        ]
        self._bodies = tuple(Body(body.name, body.mass, body.inertia or 0.0) for body in model.bodies)
        self._cached_layouts: dict[tuple[Channel, ...], ColumnLayout] = {}

    def make_state(self) -> RuntimeQuantityState:
        return RuntimeQuantityState(dict.fromkeys(self._variables, 0.0))

    def is_smooth(self, start_time: float, step_size: float) -> bool:
        """Return whether a step's nodes resolve every formula in the time, which may hold a brief pulse."""
        for expression in self._time_only_expressions:
            exact = expression.evaluate_at_time(start_time + step_size * _FINE_STEP_FRACTIONS)
            node_values = expression.evaluate_at_time(start_time + step_size * NODES)
            errors = apply_interpolation_weights(_FINE_WEIGHTS, node_values) - exact
            if not np.abs(errors).max() <= _MAX_INTERPOLATION_ERROR * np.abs(exact).max() + _NEGLIGIBLE_VALUE:
                return False
        return True

    def update_runtime_values(self, batch: StateBatch) -> None:
        """Fill `batch.runtime_values`. A quantity that depends on the forces gets its latest value."""
        if not self._variables:
            return
        batch.runtime_values.update(self.get_state(batch).latest_values)
        outputs = {
            channel: values
            for element in self._model.elements
            for channel, values in element.compute_outputs(batch).items()
        }
        trajectory = self._build_trajectory(batch, 0.0, outputs)
        for variable in self._variables:
            if variable not in self._force_dependent_variables:
                batch.runtime_values[variable] = self._evaluate_variable(variable, trajectory, batch)[0]

    def compute_dynamics(self, mode: ConstraintMode, batch: StateBatch) -> Dynamics:
        """Return the dynamics of `mode`, iterated until the forces agree with the formulas that use them."""
        self.update_runtime_values(batch)
        for _ in range(_MAX_ITERATIONS):
            dynamics = mode.compute_dynamics(batch)
            if not self._force_dependent_variables:
                return dynamics
            trajectory = self._build_step_trajectory(
                AcceptedStep.from_dynamics(dynamics), dict(self.get_state(batch).energy_totals)
            )
            new_values = {
                variable: self._evaluate_variable(variable, trajectory, batch)[0]
                for variable in self._force_dependent_variables
            }
            if all(
                np.allclose(
                    values,
                    batch.runtime_values[variable],
                    rtol=CANCELLATION_TOLERANCE,
                    atol=CANCELLATION_TOLERANCE * np.abs(values).max(),
                    equal_nan=True,
                )
                for variable, values in new_values.items()
            ):
                return dynamics
            batch.runtime_values.update(new_values)
        names = " and ".join(str(variable.reference) for variable in self._force_dependent_variables)
        raise InputError.at(
            "",
            f"a formula uses {names} and also changes it, so strongly that no consistent value is found at "
            f"{batch.times[0]:.3g} s. Change the formula.",
        )

    def commit_step(self, step: AcceptedStep) -> None:
        """Update the latest and cumulative values to the end of `step`."""
        if not self._variables:
            return
        batch = step.dynamics.batch
        record = self.get_state(batch)
        trajectory = self._build_step_trajectory(step, record.energy_totals)
        for variable in self._variables:
            scalars, values = self._evaluate_variable(variable, trajectory, batch)
            record.latest_values[variable] = scalars[-1]
            if build_quantity_series(trajectory, variable.reference).quantity.accumulation == "integral":
                record.cumulative_values[variable] = values[-1]

    def update_force_values(self, mode: ConstraintMode, state: State) -> bool:
        """Recompute the force-dependent quantities in `mode`, and return whether they are unchanged."""
        variables = self._force_dependent_variables
        if not variables:
            return True
        old_values = [np.ravel(state.runtime_values[variable])[0] for variable in variables]
        self.compute_dynamics(mode, state.as_batch())
        new_values = [np.ravel(state.runtime_values[variable])[0] for variable in variables]
        self.get_state(state).latest_values.update(zip(variables, new_values, strict=True))
        return bool(np.allclose(old_values, new_values, rtol=EQUALITY_TOLERANCE, atol=0))

    def _build_step_trajectory(self, step: AcceptedStep, energy_totals: dict[Channel, float]) -> Trajectory:
        return self._build_trajectory(
            step.dynamics.batch, step.dynamics.solution.accelerations, step.compute_channels(energy_totals)
        )

    def _build_trajectory(
        self, batch: StateBatch, accelerations: BatchValues, channels: dict[Channel, BatchValues]
    ) -> Trajectory:
        count_work(200)
        channel_keys = tuple(channels)
        if channel_keys not in self._cached_layouts:
            self._cached_layouts[channel_keys] = ColumnLayout(self._model, self._signals, channel_keys)
        layout = self._cached_layouts[channel_keys]
        table = layout.pack_table(self._model, batch, accelerations, channels)
        return Trajectory(
            self._bodies,
            **layout.unpack_table(batch.times.copy(), table),
            gravity=self._model.gravity,
            force_sources=self._force_sources,
        )

    def _evaluate_variable(
        self, variable: TimeVaryingRef, trajectory: Trajectory, batch: StateBatch
    ) -> tuple[BatchValues, BatchValues]:
        """Return the scalars that a formula uses, shape (time,), and the values, which may be vectors."""
        cumulative_values = self.get_state(batch).cumulative_values
        series = build_quantity_series(trajectory, variable.reference)
        quantity = series.quantity
        values = series.apply_measure(trajectory)
        if quantity.accumulation == "change":
            values = values - np.asarray(cumulative_values.setdefault(variable, values[0]))
        elif quantity.accumulation:
            integral = (
                np.ptp(trajectory.times) * (INTEGRAL_MATRIX @ values) if len(values) > 1 else 0 * values
            )
            values = cumulative_values.get(variable, 0.0) + integral
        if quantity.component is not None:
            return values[:, quantity.component], values
        return values if values.ndim == 1 else np.linalg.norm(values, axis=1), values


def _is_force_dependent(reference: QuantityReference, signals: Sequence[Signal]) -> bool:
    quantity = reference.resolve_quantity(signals)
    uses_multipliers = get_base_name(reference.name) in ("tension", "lost_energy", "supplied_energy")
    return bool(quantity.is_force_dependent or quantity.source or uses_multipliers)
