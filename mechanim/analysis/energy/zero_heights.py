"""The heights at which the displayed gravitational potential energy is zero."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from mechanim.clip import Clip
from mechanim_physics import Trajectory
from mechanim_physics.expressions.tree import Expression, collect_variables, differentiate_expression
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.quantities.quantity_series import QuantitySeries
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.trajectory.array_types import Array

HEIGHT_DEPENDENT_NAMES = ("potential_energy", "energy")
_SHOW_FORMULA_PATTERN = re.compile(r"""['"]=[^'"]*\b(potential_)?energy\b""")
_RELATIVE_TOLERANCE = 1e-9
_REFINEMENT_COUNT, _REFINEMENT_SAMPLE_COUNT = 2, 33


def compute_zero_heights(
    clip: Clip, solution: ProblemSolution, trajectory: Trajectory, is_compared: bool
) -> Array | None:
    """Return each body's y in m at which U = 0, shape (body,), or None if that is y = 0 for all.

    It is the body's lowest y in `trajectory`. A body that rises or falls keeps y = 0, if it stays above
    that, where the file gives its `height`, or where `is_compared` says that variants need a common zero.
    """
    if not (isinstance(clip.physics, DynamicTable) and trajectory.gravity) or _has_explicit_zero(clip):
        return None
    heights = trajectory.positions[..., 1]
    tolerance = _RELATIVE_TOLERANCE * np.abs(trajectory.positions).max()
    is_level = np.ptp(heights, axis=0) <= tolerance
    zero_heights = np.array(heights[0])
    for index in np.flatnonzero(~is_level).tolist():
        zero_heights[index] = _find_min_height(trajectory, index)
        entry = solution.evaluator.find_elevation_entry(trajectory.bodies[index].name)
        has_given_height = entry and entry.value and abs(entry.value - heights[0, index]) <= tolerance
        if is_compared or has_given_height:
            zero_heights[index] = min(zero_heights[index], 0.0)
    # Bodies that descend from one height, as in a race, start with the same U / m.
    is_descending = ~is_level & (heights[0] >= heights.max(axis=0) - tolerance)
    is_paired = np.outer(is_descending, is_descending) & (
        np.abs(heights[0] - heights[0, :, None]) <= tolerance
    )
    return np.asarray(np.where(is_paired, zero_heights, zero_heights[:, None]).min(axis=1))


def shift_energy_zero(series: QuantitySeries, zero_heights: Array) -> QuantitySeries:
    """Return the energy `series` less m g y₀ for each of its bodies, where y₀ is from `zero_heights` (m)."""
    heights = zero_heights if series.body_indices is None else zero_heights[list(series.body_indices)]
    measure = series.quantity.measure

    def compute_energy(samples: Trajectory) -> Array:
        return np.asarray(
            measure(replace(samples, positions=samples.positions - np.outer(heights, (0, 1, 0))))
        )

    return replace(series, quantity=series.quantity._replace(measure=compute_energy))


def _find_min_height(trajectory: Trajectory, body_index: int) -> float:
    """Return the minimum y in m of the body at `body_index`, which may lie between two samples."""
    samples, min_height = trajectory, float(trajectory.positions[:, body_index, 1].min())
    for _ in range(_REFINEMENT_COUNT):
        times, indices = np.unique(samples.times, return_index=True)
        index = int(samples.positions[indices, body_index, 1].argmin())
        neighbor_times = times[max(index - 1, 0) : index + 2]
        samples = trajectory.at(np.linspace(neighbor_times[0], neighbor_times[-1], _REFINEMENT_SAMPLE_COUNT))
        min_height = min(min_height, float(samples.positions[:, body_index, 1].min()))
    return min_height


def _has_explicit_zero(clip: Clip) -> bool:
    """Return whether `clip` draws the level y = 0, or has a formula whose value depends on that zero."""
    formulas = [
        *clip.problem_formulas,
        *clip.formulas.values(),
        *(formula for asked_formulas in clip.asked_formulas for formula in asked_formulas.values()),
    ]
    expressions = [formula.expression for formula in formulas]
    expressions += [
        side for condition in clip.problem.conditions for side in (condition.left, condition.right)
    ]
    return bool(
        clip.show.axes
        or clip.show.potential_diagram
        or _SHOW_FORMULA_PATTERN.search(str(clip.tree.get("show")))
        or any(map(_is_dependent_on_zero, expressions))
    )


def _is_dependent_on_zero(expression: Expression) -> bool:
    """Return whether `expression` has a potential or mechanical energy other than in a difference."""
    slopes_by_owner: dict[str, float] = defaultdict(float)
    for variable in collect_variables(expression):
        if isinstance(variable, MomentQuantityRef) and variable.reference.name in HEIGHT_DEPENDENT_NAMES:
            slope = differentiate_expression(expression, variable)
            if not isinstance(slope, float):
                return True
            slopes_by_owner[variable.reference.owner] += slope
    return any(slopes_by_owner.values())
