"""The small-amplitude period of a mechanism that stays at rest."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from mechanim_physics.expressions.time_varying import TIME_VARIABLE
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.multibody.analysis.normal_modes import NormalMode, compute_normal_modes
from mechanim_physics.multibody.runtime_expressions import RuntimeQuantityEvaluator
from mechanim_physics.multibody.solver.collocation import ConstraintMode
from mechanim_physics.multibody.solver.event_resolution import collect_constraints
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.trigger_resolution import SimulationResult
from mechanim_physics.trajectory.trajectory import Signal


def is_static_run(result: SimulationResult) -> bool:
    """Return whether no body has moved by more than rounding error."""
    model = result.simulation.model
    initial_positions = model.make_initial_state().positions
    tolerance = EQUALITY_TOLERANCE * result.builder.dimensions.length_scale / model.characteristic_lengths
    return all(
        (np.abs(step.dynamics.batch.positions - initial_positions) <= tolerance).all()
        for step in result.simulation.steps
    )


def compute_equilibrium_period(
    result: SimulationResult, signals: Sequence[Signal], force_sources: Sequence[str]
) -> float | None:
    """Return the period in s, or None unless the equilibrium is stable and has one natural frequency.

    The sideways swing of hanging bodies counts only if there is no other mode.
    """
    model, state = result.simulation.model, result.simulation.state.copy()
    if any(TIME_VARIABLE in collect_variables(formula) for formula in model.formulas):
        return None
    mode = ConstraintMode(model, collect_constraints(model, state), state, is_rank_deficient=True)
    evaluator = RuntimeQuantityEvaluator(model, signals, force_sources)
    modes = compute_normal_modes(
        partial(evaluator.compute_dynamics, mode), state.as_batch(), result.builder.dimensions.length_scale
    )
    suspended_indices = [body.index for body in result.builder.bodies.values() if body.layout.is_suspended]

    def is_sideways_swing(normal_mode: NormalMode) -> bool:
        remainder = normal_mode.shape.copy()
        remainder.real[suspended_indices] = 0
        return bool(np.abs(remainder).max() < COINCIDENCE_TOLERANCE)

    modes = [normal_mode for normal_mode in modes if not is_sideways_swing(normal_mode)] or modes
    frequencies = [normal_mode.angular_frequency for normal_mode in modes]
    if not frequencies or np.ptp(frequencies) > COINCIDENCE_TOLERANCE * max(frequencies):
        return None
    return math.tau / frequencies[0]
