"""A cache of the trial runs of a search, with limits on their number and their work."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from tqdm import tqdm

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.progress import CANCELLATION_HOOK
from mechanim_physics.numerics.work import WorkBudget
from mechanim_physics.problems.variables import Condition
from mechanim_physics.trajectory.array_types import Array

MAX_SEARCH_RUNS = 5000
MAX_SEARCH_WORK = 60_000_000
RESIDUAL_TOLERANCE = 1e-7
_MAX_SCALE_RUNS = 25
UnknownValues = tuple[float, ...]  # one for each unknown, in SI units


class ResidualCache:
    """The sides and residuals of the conditions, memoized by the values of the unknowns."""

    def __init__(
        self, conditions: Sequence[Condition], compute_sides: Callable[[UnknownValues], Array]
    ) -> None:
        """Create the cache. `compute_sides` simulates a run and returns shape (condition, 2)."""
        self.conditions = conditions
        self.cached_sides: dict[UnknownValues, Array] = {}  # NaN for a run that failed
        self.errors: dict[UnknownValues, InputError] = {}  # of the runs that failed
        self._scale_inputs: list[UnknownValues] = []  # see `estimate_typical_residual`
        self._compute_sides = compute_sides
        self._budget = WorkBudget(MAX_SEARCH_WORK)
        self._progress_bar = tqdm(
            delay=1, leave=False, disable=None, bar_format="Searching: {n} runs, {elapsed}"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._progress_bar.close()

    @property
    def successful_inputs(self) -> list[UnknownValues]:
        """The values of the unknowns whose runs succeeded."""
        return [values for values, sides in self.cached_sides.items() if not np.isnan(sides).any()]

    def get_sides(self, values: UnknownValues) -> Array:
        """Return the left and right sides at `values`, shape (condition, 2).

        They are NaN if the run fails.
        """
        if values not in self.cached_sides:
            self._record_run()
            try:
                self.cached_sides[values] = self._compute_sides(values)
            except InputError as error:
                self.errors[values] = error
                self.cached_sides[values] = np.full((len(self.conditions), 2), np.nan)
            if len(self.cached_sides) <= _MAX_SCALE_RUNS and not (
                self._scale_inputs and np.isclose(self._scale_inputs, values, 1e-3, 0).all(axis=1).any()
            ):
                self._scale_inputs.append(values)
        return self.cached_sides[values]

    def compute_residuals(self, values: UnknownValues) -> Array:
        """Return left minus right for each condition at `values`, with rounding error set to exactly 0."""
        left, right = self.get_sides(values).T
        return np.where(np.abs(left - right) <= 1e-12 * self.compute_scales(values), 0.0, left - right)

    def compute_scales(self, values: UnknownValues) -> Array:
        """Return each condition's scale at `values`.

        It is the larger side, or the typical residual if the target is zero.
        """
        magnitudes = np.abs(self.get_sides(values))
        scales = magnitudes.max(axis=1)
        for index, condition in enumerate(self.conditions):
            if 0.0 in (condition.left, condition.right) or scales[index] == 0:
                scales[index] = self.estimate_typical_residual(index)
        return np.asarray(scales)

    def estimate_typical_residual(self, condition_index: int) -> float:
        """Return the median nonzero residual of the condition at `condition_index`.

        Only the first `_MAX_SCALE_RUNS` runs are used, since they span the likely range. A run that is close
        to an earlier one is left out, since it converges to a root.
        """
        early_sides = np.array([self.cached_sides[values][condition_index] for values in self._scale_inputs])
        residuals = np.abs(early_sides[:, 0] - early_sides[:, 1])
        residuals = residuals[residuals > 1e-13 * residuals.max(where=residuals > 0, initial=0)]
        return float(np.median(residuals)) if len(residuals) else 1.0

    def is_feasible(self, values: UnknownValues, tolerance: float = RESIDUAL_TOLERANCE) -> bool:
        """Return whether all conditions hold at `values`.

        The relative `tolerance` applies only to equations.
        """
        violations = self.compute_violations(values)
        return all(
            violation < 0
            if condition.operator in "<>"
            else violation <= tolerance * (condition.operator == "=")
            for condition, violation in zip(self.conditions, violations.tolist(), strict=True)
        )

    def compute_violations(self, values: UnknownValues) -> Array:
        """Return each condition's relative violation at `values`, negative for an inequality that holds."""
        residuals = self.compute_residuals(values) / self.compute_scales(values)
        operators = np.array([condition.operator[0] for condition in self.conditions])
        return np.asarray(
            np.where(operators == "=", np.abs(residuals), np.where(operators == "<", residuals, -residuals))
        )

    def _record_run(self) -> None:
        CANCELLATION_HOOK.get()()
        if len(self.cached_sides) >= MAX_SEARCH_RUNS or self._budget.is_exhausted:
            limit = self._budget if self._budget.is_exhausted else f"{MAX_SEARCH_RUNS:,} runs"
            raise InputError.at(
                "",
                f"the search is past its limit of {limit}. "
                'Narrow it, as in "? near 20", or give a shorter duration.',
            )
        self._progress_bar.update()
