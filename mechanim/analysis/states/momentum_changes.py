"""The change in the momentum of a lone body, which equals the impulse on it."""

from typing import NamedTuple

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import measures
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.dynamic_tables import DynamicTable

_RELATIVE_TOLERANCE = 1e-6


class MomentumChange(NamedTuple):
    """Momenta are x + iy, in kg·m/s."""

    initial: complex
    final: complex
    is_instantaneous: bool

    @property
    def impulse(self) -> complex:
        return self.final - self.initial


def find_momentum_change(variant: SolvedVariant) -> MomentumChange | None:
    """Return the change at the first impact of a mechanism's only body, or over a run with no impact."""
    trajectory = variant.lab_trajectory
    if (
        len(trajectory.bodies) != 1
        or variant.frame_weights is not None
        or trajectory.varying_masses is not None
        or not isinstance(variant.clip.physics, DynamicTable)
    ):
        return None
    impact_times = trajectory.impulses.times[trajectory.impulses.vectors.any(axis=1)]
    times = impact_times[[0, 0]] if impact_times.size else np.array([0, trajectory.duration])
    momenta = measures.momentum(trajectory.at(times, before=[True, False]))
    tolerance = _RELATIVE_TOLERANCE * np.abs(momenta).max()
    initial, final = (momenta * (np.abs(momenta) > tolerance)) @ (1, 1j, 0)
    change = MomentumChange(complex(initial), complex(final), bool(impact_times.size))
    return change if abs(change.impulse) > tolerance else None


def is_impulse_asked(variant: SolvedVariant) -> bool:
    """Return whether a find is the impulse of `find_momentum_change`, or follows from it at the impact."""
    if not (change := find_momentum_change(variant)):
        return False
    magnitudes = np.abs([change.impulse, change.impulse.real, change.impulse.imag])
    for formula in variant.clip.problem.finds.values():
        variables = [
            variable
            for variable in collect_variables(formula.expression)
            if isinstance(variable, MomentQuantityRef)
        ]
        if not any(
            "momentum" in item.reference.name or "impulse" in item.reference.name for item in variables
        ):
            continue
        value = abs(variant.solution.evaluator.evaluate_scalar(formula.expression))
        is_mean_force = (
            formula.unit == "N"
            and change.is_instantaneous
            and all(item.occurrence == 1 for item in variables)
        )
        if is_mean_force or (value and np.isclose(magnitudes, value, _RELATIVE_TOLERANCE, 0).any()):
            return True
    return False
