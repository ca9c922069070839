"""The scalar search for one unknown, which samples many decades and then refines the brackets."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise

import numpy as np

from mechanim_physics.numerics.roots import find_interval_minimum, find_near_zero_minima
from mechanim_physics.problems.unknowns import Unknown

# Powers of ten, relative to the initial guess.
_NEAR_DECADES = (0, 0.5, 1, 2, 3)
_FAR_DECADES = (4.5, 7, 11, 17, 26, 40)
_BOUNDARY_TOLERANCE = 1e-10  # relative
_INNER_RADIUS_FRACTION = 0.4  # of the search radius around a "near" guess
_MAX_EXTRAPOLATION_COUNT, _MAX_EXPONENTIAL_SEARCH_COUNT = 8, 3  # in the bisection of one bracket
_ROOT_OFFSET_RATIO = 16  # tolerances, by which the solver's own thresholds may shift a boundary from the root
_STEP_GROWTH_FACTOR = 16  # of an exponential search


class _SearchAborted(Exception):
    pass


def generate_trial_values(unknown: Unknown, is_wide_range: bool = False) -> list[float]:
    """Return sample values of `unknown`, the most likely first.

    `is_wide_range` gives the second-pass grid.
    """
    low, high = unknown.bounds
    if unknown.is_bounded:
        linear_grid = np.linspace(
            low, high, (25 if high - low > 4 else 9) if not is_wide_range else 49
        ).tolist()
        return sorted(linear_grid, key=lambda value: abs(value - unknown.initial_guess))
    decades = _FAR_DECADES if is_wide_range else _NEAR_DECADES
    magnitudes = [
        abs(unknown.initial_guess or 1.0) * 10.0 ** (sign * decade) for decade in decades for sign in (1, -1)
    ]
    values = [
        *magnitudes,
        *([0.0, *(-magnitude for magnitude in magnitudes)] if low < 0 else [0.0] * (low == 0)),
    ]
    return list(dict.fromkeys(min(max(value, low), high) for value in values))


class RootScanner:
    """A memoizing root and boundary finder for a scalar function that is NaN where the run fails."""

    def __init__(self, function: Callable[[float], float], unknown: Unknown) -> None:
        self._function = function
        self._unknown = unknown
        self.samples: dict[float, float] = {}
        self._refined_roots: list[float] = []  # the results of `refine_bracket`
        # Each failed sample whose approach has ended, and whether it was approached from below.
        self._resolved_failures: set[tuple[float, bool]] = set()

    def __call__(self, value: float) -> float:
        if value not in self.samples:
            self.samples[value] = self._function(value)
        return self.samples[value]

    def sample_values(self, values: Iterable[float]) -> None:
        for value in values:
            self(value)

    def find_roots(self, is_root: Callable[[float], bool]) -> list[float]:
        """Return all roots that `is_root` accepts.

        With the rule "near", only the closest ones may be returned.
        """
        unknown = self._unknown
        if unknown.selection_rule == "near" and (roots := self._find_nearby_roots(is_root)):
            return roots
        self.sample_values(generate_trial_values(unknown))
        roots = self._find_roots_up_to_failures(is_root)
        if not roots or (not unknown.is_bounded and self._is_decreasing_at_endpoint()):
            self.sample_values(generate_trial_values(unknown, is_wide_range=True))
            roots = self._find_sampled_roots(is_root)
        self._bisect_failure_boundaries(4 if roots else 40)
        return self._find_sampled_roots(is_root)

    def _find_nearby_roots(self, is_root: Callable[[float], bool]) -> list[float]:
        """Return the roots within half the initial guess of it, or 15° for an angle, at least the nearest."""
        unknown, guess = self._unknown, self._unknown.initial_guess
        radius = math.radians(15) if unknown.is_angle else abs(guess) / 2
        if not radius:
            return []
        offsets = radius * np.array([0, -_INNER_RADIUS_FRACTION, _INNER_RADIUS_FRACTION, -1, 1])
        values = np.clip(guess + offsets, *unknown.bounds).tolist()
        center_residual = self(values[0])
        for inner, outer in zip(values[1:3], values[3:], strict=True):
            # `inner` may be a local minimum of |residual|, or lie in a range of roots.
            if self(inner) * center_residual >= 0 and abs(self(inner)) <= abs(center_residual):
                self(outer)
        roots = self._find_roots_up_to_failures(is_root)
        if any(abs(root - guess) < _INNER_RADIUS_FRACTION * radius for root in roots):
            return roots
        self.sample_values(values)
        if roots := self._find_sampled_roots(is_root):
            return roots
        self._bisect_failure_boundaries(10)
        return self._find_sampled_roots(is_root)

    def _find_roots_up_to_failures(self, is_root: Callable[[float], bool]) -> list[float]:
        """Return the roots between the samples or, with none, those next to a failed run."""
        if roots := self._find_sampled_roots(is_root):
            return roots
        self._bisect_failure_boundaries(4)
        if self._find_sampled_roots(is_root):  # another boundary may hide a second root
            self._bisect_failure_boundaries(40)
        return self._find_sampled_roots(is_root)

    def _find_sampled_roots(self, is_root: Callable[[float], bool]) -> list[float]:
        self.refine_local_minima()
        for start, end in pairwise(sorted(self.samples)):
            if self(start) * self(end) < 0 and not self._is_bracket_converged(start, end):
                self.refine_bracket(start, end)
        # Keep the smallest residual from each cluster of adjacent roots.
        clusters: list[list[float]] = []
        for value in filter(is_root, sorted(self.samples)):
            if clusters and self._is_same_root(clusters[-1][-1], value, is_root):
                clusters[-1].append(value)
            else:
                clusters.append([value])
        return [min(cluster, key=lambda value: abs(self(value))) for cluster in clusters]

    def _is_bracket_converged(self, start: float, end: float) -> bool:
        return _is_close(start, end, 1e-9) or start in self._refined_roots or end in self._refined_roots

    def _is_same_root(self, start: float, end: float, is_root: Callable[[float], bool]) -> bool:
        """Return whether the roots `start` and `end` coincide, or are close and have a root between them."""
        if _is_close(start, end, 1e-6):
            return True
        if not _is_close(start, end, 3e-3):
            return False
        self((start + end) / 2)
        return is_root((start + end) / 2)

    def refine_bracket(self, start: float, end: float) -> None:
        """Refine the sign change between `start` and `end`, which may be a jump or contain failed runs."""
        from scipy.optimize import brentq

        def evaluate_or_abort(value: float) -> float:
            if math.isnan(self(value)):
                raise _SearchAborted
            return self(value)

        with suppress(_SearchAborted):
            while start * end > 0 and not 0.09 < start / end < 11:
                middle = _compute_midpoint(start, end)
                start, end = (
                    (start, middle)
                    if evaluate_or_abort(start) * evaluate_or_abort(middle) <= 0
                    else (middle, end)
                )
            absolute_tolerance = 1e-14 * max(abs(start), abs(end))
            self._refined_roots.append(
                brentq(evaluate_or_abort, start, end, xtol=absolute_tolerance, rtol=1e-12, disp=False)
            )

    def refine_local_minima(self, use_global_minimum: bool = False) -> None:
        """Refine the local minima of |residual|, which may contain a pair of roots or a double root."""
        values = sorted(self.samples)
        residuals = np.array([self(value) for value in values])
        minimum_indices = find_near_zero_minima(np.arange(len(values), dtype=float), residuals, 0.0).tolist()
        if use_global_minimum and not np.isnan(residuals).all():
            minimum_indices = [min(max(int(np.nanargmin(np.abs(residuals))), 1), len(values) - 2)]
        for index in minimum_indices:
            if not _is_close(values[index - 1], values[index + 1], 1e-4):
                self._minimize_residual(values[index - 1], values[index + 1], residuals[index])

    def _minimize_residual(self, start: float, end: float, initial_residual: float) -> None:
        def compute_objective(value: float) -> float:
            if self(value) * initial_residual <= 0:
                raise _SearchAborted
            return abs(initial_residual) * 10 if math.isnan(self(value)) else abs(self(value))

        with suppress(_SearchAborted):
            if not math.isnan(initial_residual):
                find_interval_minimum(compute_objective, start, end)

    def _is_decreasing_at_endpoint(self) -> bool:
        magnitudes = [abs(self(value)) for value in sorted(self.samples)]
        return magnitudes[0] < 0.7 * magnitudes[1] or magnitudes[-1] < 0.7 * magnitudes[-2]

    def _bisect_failure_boundaries(self, max_iterations: int) -> None:
        """Bisect between successful and failed samples, since a root may lie close to their boundary."""
        values = sorted(self.samples)
        for order in (values, values[::-1]):
            for previous, valid, failing in zip([None, *order], order, order[1:], strict=False):
                if math.isnan(self(valid)) or not math.isnan(self(failing)):
                    continue
                if (failing, valid < failing) in self._resolved_failures:
                    continue
                if (
                    max_iterations < 10
                    and previous is not None
                    and abs(self(valid)) > 0.999 * abs(self(previous))
                ):
                    continue
                self._approach_failure(
                    [valid] if previous is None else [previous, valid], failing, max_iterations
                )

    def _approach_failure(self, valid_values: list[float], failing: float, max_bisection_count: int) -> None:
        """Sample between the last of `valid_values` and `failing`, until the residual changes sign."""
        sign = self(valid_values[-1])
        bisection_count = extrapolation_count = 0
        while bisection_count < max_bisection_count:
            valid, value = valid_values[-1], _extrapolate_root(self, valid_values)
            if len(valid_values) > 2 and _is_close(valid, value, 1e-12):
                self._resolved_failures.add((failing, valid < failing))
                return
            if (
                min(valid, failing) < value < max(valid, failing)
                and extrapolation_count < _MAX_EXTRAPOLATION_COUNT
            ):
                extrapolation_count += 1
            else:
                bisection_count += 1
                value = _compute_midpoint(valid, failing)
            if self(value) * sign <= 0 or _is_close(valid, failing, _BOUNDARY_TOLERANCE):
                self._resolved_failures.add((failing, valid < failing))
                return
            if math.isnan(self(value)):
                failing = value
            else:
                valid_values.append(value)

    def find_feasible_boundary(
        self,
        is_feasible: Callable[[float], bool],
        compute_residual: Callable[[float], float],
        is_smooth: bool,
    ) -> float | None:
        """Return the smallest or the largest value that satisfies `is_feasible`, or None.

        The scanned function is the violation. If `is_smooth`, a root finder accelerates the bisection.
        `compute_residual` is unscaled, for `bisect_boundary`.
        """
        unknown = self._unknown
        sign = 1 if unknown.selection_rule == "smallest" else -1

        def find_best_sample() -> float | None:
            return min(filter(is_feasible, self.samples), key=lambda value: sign * value, default=None)

        def sample_feasibility(value: float) -> bool:
            self(value)
            return is_feasible(value)

        def find_outer_neighbor(value: float) -> float | None:
            return max(
                (sample for sample in self.samples if sign * sample < sign * value),
                key=lambda sample: sign * sample,
                default=None,
            )

        self.sample_values(generate_trial_values(unknown))
        self.refine_local_minima()  # finds a feasible interval that lies between two samples
        if (inner := find_best_sample()) is None or not find_outer_neighbor(inner):
            for value in generate_trial_values(unknown, is_wide_range=True):
                self(value)
                if (
                    inner and (best_sample := find_best_sample()) and find_outer_neighbor(best_sample)
                ):  # the boundary is bracketed
                    break
            self.refine_local_minima()
        if find_best_sample() is None:
            self._bisect_failure_boundaries(40)
            self.refine_local_minima(use_global_minimum=True)
        while (inner := find_best_sample()) is not None and (outer := find_outer_neighbor(inner)) is not None:
            if (
                _is_close(inner, outer, _BOUNDARY_TOLERANCE)
                or abs(inner - outer) < 1e-45 + 1e-14 * unknown.is_bounded
            ):
                break
            if is_smooth and self(inner) * self(outer) < 0:
                self.refine_bracket(*sorted([inner, outer]))
                self.sample_values(
                    root * (1 + side * _BOUNDARY_TOLERANCE / 3)
                    for root in self._refined_roots
                    for side in (-1, 1)
                )
                is_smooth = False
            elif inner * outer > 0 and 0.25 < inner / outer < 4:
                tolerance = _BOUNDARY_TOLERANCE * min(abs(inner), abs(outer))
                bisect_boundary(sample_feasibility, compute_residual, inner, outer, tolerance)
            else:
                self(_compute_midpoint(inner, outer))
        return inner


def bisect_boundary(
    is_feasible: Callable[[float], bool],
    compute_residual: Callable[[float], float],
    feasible_value: float,
    infeasible_value: float,
    tolerance: float,
) -> float:
    """Return a feasible value within the absolute `tolerance` of a boundary between the two given values.

    The secant method accelerates the bisection from each side, since the residual may be constant on one.
    """
    inner, outer = [feasible_value], [infeasible_value]
    extrapolation_count = exponential_search_count = 0

    def is_inside(value: float, margin: float = 0.0) -> bool:
        return min(inner[-1], outer[-1]) - margin < value < max(inner[-1], outer[-1]) + margin

    def split_bracket(value: float) -> None:
        (inner if is_feasible(value) else outer).append(value)

    while abs(inner[-1] - outer[-1]) > tolerance:
        midpoint, margin = (inner[-1] + outer[-1]) / 2, _ROOT_OFFSET_RATIO * tolerance
        roots = (_extrapolate_root(compute_residual, values) for values in (inner, outer))
        root = next((root for root in roots if is_inside(root, margin)), math.nan)
        if is_inside(root, -margin) and extrapolation_count < _MAX_EXTRAPOLATION_COUNT:
            extrapolation_count += 1
            split_bracket(root)
        elif (
            is_inside(root, margin)
            and not is_inside(root, -margin)
            and exponential_search_count < _MAX_EXPONENTIAL_SEARCH_COUNT
        ):
            # The root is at an end of the bracket, so a short step from that end should cross the boundary.
            exponential_search_count += 1
            start = min(inner[-1], outer[-1], key=lambda value: abs(value - root))
            step = math.copysign(0.9 * tolerance, midpoint - start)
            while is_inside(start + step):
                split_bracket(start + step)
                step *= _STEP_GROWTH_FACTOR
        else:
            split_bracket(midpoint)
    return inner[-1]


def _extrapolate_root(function: Callable[[float], float], values: list[float]) -> float:
    """Return the root of the secant of `function` through the last two of `values`, or NaN."""
    if len(values) < 2:
        return math.nan
    first, second = map(function, values[-2:])
    if first == second:
        return math.nan
    return values[-1] - second * (values[-1] - values[-2]) / (second - first)


def _compute_midpoint(first: float, second: float) -> float:
    """Return a bisection point between `first` and `second`.

    It is the geometric mean if their ratio is at least 4, and 1/16 of the other endpoint if one is zero.
    """
    if first * second > 0 and not 0.25 < first / second < 4:
        return math.copysign(math.sqrt(first * second), first)
    return (first + second) / (2 if first and second else 16)


def _is_close(first: float, second: float, relative_tolerance: float) -> bool:
    return abs(first - second) <= relative_tolerance * max(abs(first), abs(second))
