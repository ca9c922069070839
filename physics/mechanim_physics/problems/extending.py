"""Extension of a run that has no `duration`, until it contains the moments and extremes that a file uses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.work import WorkBudget
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.variables import (
    AGGREGATE_MOMENTS,
    Condition,
    Formula,
    MomentQuantityRef,
    MomentSpec,
    Occurrence,
)
from mechanim_physics.schema.physical_fields import MAX_DURATION

GROWTH_FACTOR = 4  # of the duration, in each extension
MAX_EXTENSIONS, MAX_CONVERGING_EXTENSIONS = 5, 8
MAX_EXTENSION_WORK = 5_000_000  # a run that takes more work is not extended
# A cheap run below this duration in s does not count as an extension. The default duration of a stiff motion
# is that of its transient, which can be millions of times shorter than the motion.
_MIN_COUNTED_DURATION = 2.0
_LATE_FRACTION = 0.55  # of the duration, after which a run must approach its conditions
_MIN_STALLED_TURN_COUNT = 2  # after `_LATE_FRACTION`
_PROGRESS_TOLERANCE = 1e-5  # relative: a smaller decrease of a residual is no approach
_TARGET_SCALE_FRACTION = 1e-4  # of its target, the least scale of an extreme in a trial
_END_MARGIN = 1.15  # times the last required time
_EXTREME_TOLERANCE = 1e-7  # relative
_PEAK_TOLERANCE = 1e-3  # relative: the peaks of a quasi-periodic motion never stop rising
_FINAL_FRACTION = 0.9  # of the duration, after which a new extreme may not be the last
OwnedMoment = tuple[MomentSpec, str]  # with the name of the body whose events count, or ""


class HasEvaluator(Protocol):
    @property
    def evaluator(self) -> Evaluator: ...


class Requirements(NamedTuple):
    """The moments and the extremes that a run must contain."""

    moments: tuple[OwnedMoment, ...]
    extremes: tuple[MomentQuantityRef, ...]

    @classmethod
    def collect(cls, dependencies: Iterable[object]) -> Requirements:
        """Extract the requirements from `dependencies`, a mixture of variables and moments."""
        moments: list[OwnedMoment] = []
        extremes = []
        for dependency in dependencies:
            if isinstance(dependency, MomentQuantityRef) and dependency.moment in ("max", "min"):
                extremes.append(dependency)
            elif isinstance(dependency, MomentQuantityRef) and dependency.moment not in AGGREGATE_MOMENTS:
                moments.append(
                    (Occurrence(dependency.moment, dependency.occurrence), dependency.reference.owner)
                )
            elif isinstance(dependency, MomentSpec):
                moments.append((dependency, ""))
        return cls(tuple(dict.fromkeys(moments)), tuple(dict.fromkeys(extremes)))


class _ExtendedRuns[Solved: HasEvaluator]:
    """An iterable of runs with geometrically growing durations, up to a terminal event or a limit."""

    def __init__(self, simulate: Callable[[float], Solved], first_duration: float) -> None:
        self._simulate = simulate
        self._first_duration = first_duration
        self.limit = ""  # a sentence that names the limit that stopped the iteration, if any

    def __iter__(self) -> Iterator[tuple[int, Solved]]:
        """Yield each run with the number of extensions that have counted toward the limits so far."""
        count = run_count = 0
        while count < MAX_CONVERGING_EXTENSIONS:
            duration = self._first_duration * GROWTH_FACTOR**run_count
            if not 0 < duration <= MAX_DURATION:
                return
            budget, cheap_run_budget = WorkBudget(MAX_EXTENSION_WORK), WorkBudget(MAX_EXTENSION_WORK // 10)
            try:
                solution = self._simulate(duration)
            except InputError as error:
                cause = error.diagnostics[0].message.partition(". ")[0].removesuffix(".")
                self.limit = f"A run of {duration:.3g} s is refused: {cause}."
                return
            is_exhausted = budget.is_exhausted
            run_count += 1
            count += duration >= _MIN_COUNTED_DURATION or cheap_run_budget.is_exhausted
            yield count, solution
            if solution.evaluator.trajectory.duration < duration * (1 - 1e-9):
                return
            if is_exhausted:
                self.limit = f"A run that takes over {budget} is not extended. Give a duration."
                return
        factor = GROWTH_FACTOR**run_count
        self.limit = f"The limit is {factor:,} times the default duration. Give a duration."


def extend_to_moments[Solved: HasEvaluator](
    simulate: Callable[[float], Solved],
    default_solution: Solved,
    moments: Sequence[OwnedMoment],
    is_trial: bool,
    is_trimmed: bool = True,
) -> tuple[Solved, str]:
    """Return the solution that reaches the most `moments`, and a description of any limit that applied.

    `simulate` takes a duration in s. `default_solution` is returned unless a longer run reaches more moments.
    With `is_trimmed`, an extended run ends shortly after its last moment. With `is_trial`, a run that
    `_is_stalled` is not extended.
    """
    best, previous = default_solution, default_solution.evaluator
    reached_times = _find_moment_times(previous, moments)
    if len(reached_times) == len(moments) or (is_trial and _is_stalled(previous, moments, is_extended=False)):
        return default_solution, ""
    default_duration = previous.trajectory.duration
    explicit_times = [_get_explicit_time(previous, moment) for moment, _ in moments]
    extensions = _ExtendedRuns(simulate, max(default_duration * GROWTH_FACTOR, *explicit_times))
    for count, solution in extensions:
        longer = solution.evaluator
        if len(times := _find_moment_times(longer, moments)) > len(reached_times):
            best, reached_times = solution, times
        needs_progress = previous.trajectory.is_steady_state or count >= MAX_EXTENSIONS
        if len(reached_times) == len(moments) or (
            needs_progress and not _is_converging(previous, longer, moments)
        ):
            break
        if is_trial and _is_stalled(longer, moments, is_extended=True):
            break
        previous = longer
    duration = max(default_duration, _END_MARGIN * max(reached_times, default=0))
    if is_trimmed and duration < best.evaluator.trajectory.duration:
        best = simulate(duration)
    return best, extensions.limit and f"by {previous.trajectory.duration:.3g} s. {extensions.limit}"


def _is_stalled(evaluator: Evaluator, moments: Sequence[OwnedMoment], is_extended: bool) -> bool:
    """Return whether each unreached moment is a condition that the late part of the run does not approach.

    The motion must be a periodic oscillation or, if the run `is_extended`, any oscillation or uniform.
    """
    trajectory = evaluator.trajectory
    start_time = _LATE_FRACTION * trajectory.duration
    late_events = [event.name for event in trajectory.events if event.time > start_time]
    velocities = trajectory.velocities[trajectory.times >= start_time]
    turn_count = late_events.count("turn")
    is_oscillating = (trajectory.is_steady_state and turn_count > 0) or (
        is_extended and turn_count >= _MIN_STALLED_TURN_COUNT
    )
    is_uniform = is_extended and not late_events and np.allclose(velocities, velocities[-1], 1e-12, 0)

    def may_be_reached(moment: MomentSpec) -> bool:
        if isinstance(moment, Occurrence) and moment.number == 1:
            moment = evaluator.moments.get(moment.name, moment)
        if isinstance(moment, Condition):
            with suppress(InputError):
                times, residuals = evaluator.sample_condition_residuals(moment)
                early, late = residuals[times <= start_time], residuals[times > start_time]
                baseline = early.min() if is_oscillating else early[-1]
                return not late.min(initial=np.inf) >= (1 - _PROGRESS_TOLERANCE) * baseline
        return True

    return (is_oscillating or is_uniform) and not any(
        may_be_reached(moment)
        for moment, owner in moments
        if not _find_moment_times(evaluator, [(moment, owner)])
    )


def _is_converging(shorter: Evaluator, longer: Evaluator, moments: Sequence[OwnedMoment]) -> bool:
    """Return whether `longer` has a smaller residual than `shorter` for any of `moments`.

    A periodic motion can still accumulate a distance or a count of events.
    """
    for moment, _ in moments:
        with suppress(InputError):
            if longer.compute_moment_residual(moment) < 0.99 * shorter.compute_moment_residual(moment):
                return True
    return False


def _get_explicit_time(evaluator: Evaluator, moment: MomentSpec) -> float:
    """Return the time in s of a `moment` that is a formula with a value, or else 0."""
    moment = evaluator.moments.get(moment.name, moment) if isinstance(moment, Occurrence) else moment
    with suppress(InputError):
        if isinstance(moment, Formula):
            return evaluator.evaluate_scalar(moment.expression)
    return 0.0


def _find_moment_times(evaluator: Evaluator, moments: Sequence[OwnedMoment]) -> list[float]:
    times = []
    for moment, owner in moments:
        with suppress(InputError):
            times.append(evaluator.find_moment_time(moment, owner))
    return times


class _ExtremeTracker:
    """The convergence state of one `max` or `min` across extended runs.

    Each relative change is computed within one run, since a mechanism's layout depends on its duration.
    """

    def __init__(self, variable: MomentQuantityRef, evaluator: Evaluator, min_scale: float) -> None:
        self.variable = variable
        self.required_duration = 0.0  # s; 0 if the first run contains the extreme
        self._evaluator = evaluator
        self._scale = max(evaluator.estimate_magnitude(variable), min_scale)
        self._relative_changes: list[float] = []  # of the extreme, in each extension
        self._absolute_changes: list[float] = []  # of the extreme, in each extension
        self._is_at_end = (
            self._compute_relative_change(_FINAL_FRACTION * evaluator.trajectory.duration)
            > _EXTREME_TOLERANCE
        )
        self.is_unresolved = self._is_at_end or not evaluator.trajectory.is_steady_state

    def _compute_relative_change(self, time: float) -> float:
        """Return the relative change of the extreme after `time` (s)."""
        earlier = self._evaluator.find_extreme(self.variable, time)
        change = abs(self._evaluator.evaluate_scalar(self.variable) - earlier)
        return change and change / (max(self._scale, abs(earlier)) or change)

    def update(self, longer: Evaluator) -> None:
        """Record how the extreme changes in the next extended run, `longer`."""
        previous_duration = self._evaluator.trajectory.duration
        previous_value = self._evaluator.evaluate_scalar(self.variable)
        duration = longer.trajectory.duration
        self._evaluator = longer
        self._relative_changes.append(relative_change := self._compute_relative_change(previous_duration))
        self._absolute_changes.append(abs(longer.evaluate_scalar(self.variable) - previous_value))
        self._is_at_end = self._compute_relative_change(_FINAL_FRACTION * duration) > _EXTREME_TOLERANCE
        self.is_unresolved = self._is_at_end or relative_change > _PEAK_TOLERANCE
        if relative_change > _EXTREME_TOLERANCE:
            time = longer.find_extreme_time(self.variable, _EXTREME_TOLERANCE * self._scale)
            self.required_duration = min(_END_MARGIN * time, duration)

    @property
    def is_converging(self) -> bool:
        """Whether the quantity has passed a peak, or its extreme grows more slowly than linearly in time."""
        return (
            not self._is_at_end
            or self._absolute_changes[-1] < 0.999 * GROWTH_FACTOR * self._absolute_changes[-2]
        )

    @property
    def is_divergent(self) -> bool:
        """Whether an unresolved extreme is unbounded.

        A resonance more than doubles the extreme in each extension; a chaotic motion does not.
        """
        return self._is_at_end or min(self._relative_changes[-2:], default=0) > 1

    def describe_divergence(self) -> str:
        trend = "rising" if self.variable.moment == "max" else "falling"
        return f"it is still {trend} at {self._evaluator.trajectory.duration:.3g} s."


def extend_to_extremes[Solved: HasEvaluator](
    simulate: Callable[[float], Solved],
    default_solution: Solved,
    extremes: Sequence[MomentQuantityRef],
    is_trial: bool,
    conditions: Sequence[Condition],
) -> tuple[Solved, dict[MomentQuantityRef, str]]:
    """Return a solution that contains the bounded `extremes`, and error messages for the unbounded ones.

    `simulate` takes a duration in s. With `is_trial`, the longest run is returned if any extreme is
    unbounded, and changes far below an extreme's target in `conditions` are ignored as rounding error.
    """
    min_scales = {
        side: _TARGET_SCALE_FRACTION * abs(target)
        for condition in conditions
        for side, target in ((condition.left, condition.right), (condition.right, condition.left))
        if is_trial and isinstance(side, MomentQuantityRef) and isinstance(target, float)
    }
    trackers = []
    for variable in extremes:
        with suppress(InputError):  # reported later, where the variable is evaluated
            trackers.append(
                _ExtremeTracker(variable, default_solution.evaluator, min_scales.get(variable, 0.0))
            )
    unresolved_trackers = [tracker for tracker in trackers if tracker.is_unresolved]
    longest = default_solution
    default_duration = requested_duration = default_solution.evaluator.trajectory.duration
    extensions = _ExtendedRuns(simulate, default_duration * GROWTH_FACTOR)
    for count, longest in extensions if unresolved_trackers else ():
        requested_duration *= GROWTH_FACTOR
        for tracker in unresolved_trackers:
            tracker.update(longest.evaluator)
        has_ended = longest.evaluator.trajectory.duration < requested_duration * (1 - 1e-9)
        unresolved_trackers = [
            tracker for tracker in unresolved_trackers if tracker.is_unresolved and not has_ended
        ]
        if not any(count < MAX_EXTENSIONS or tracker.is_converging for tracker in unresolved_trackers):
            break
    advice = extensions.limit or "Give a duration, or until."
    errors = {
        tracker.variable: f"{tracker.describe_divergence()} {advice}"
        for tracker in unresolved_trackers
        if tracker.is_divergent
    }
    if errors and is_trial:
        return longest, errors
    duration = max(
        (tracker.required_duration for tracker in trackers if tracker.variable not in errors),
        default=0,
    )
    return simulate(duration) if duration > default_duration else default_solution, errors
