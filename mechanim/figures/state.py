"""A figure at one set of values of its parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mechanim.analysis.timeline import Timeline, resolve_moment_time
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import SolvedVariant, add_playback_moments
from mechanim.clip.schema import MomentField
from mechanim.figures.views import GraphView, ViewKey
from mechanim_physics import InputError
from mechanim_physics.errors import prefix_error_keys


@dataclass(eq=False)
class FigureState:
    """The solved `variants`, with each view drawn on its first use."""

    values: Mapping[str, float]  # of the parameters that differ from the file's, in SI units
    variants: Sequence[SolvedVariant]
    timeline: Timeline
    draw_view: Callable[[FigureState, ViewKey], GraphView]
    _views: dict[ViewKey, GraphView] = field(default_factory=dict)

    @property
    def duration(self) -> float:
        return float(self.timeline.times[-1])

    def get_view(self, key: ViewKey) -> GraphView:
        if key not in self._views:
            self._views[key] = self.draw_view(self, key)
        return self._views[key]

    def clamp_time(self, time: float) -> float:
        """Return the time of the run that is nearest to `time` (s), since a rate function may overshoot."""
        if math.isnan(time):
            raise InputError.at("time", "nan is not a time.")
        return min(max(time, 0.0), self.duration)

    def find_instant(self, time: float) -> Instant:
        return Instant.from_time(self.timeline, self.clamp_time(time))

    def resolve_time(self, moment: str | float, key: str) -> float:
        """Return the time in s of `moment`: a number, a time with its unit, an event or a condition."""
        with prefix_error_keys(key):
            parsed = MomentField("").parse_value(moment)
        if isinstance(parsed, float) and math.isclose(parsed, self.duration):
            return self.duration
        return resolve_moment_time(parsed, add_playback_moments(self.variants, parsed, key), key)

    def evaluate_expression(self, text: str, time: float) -> float:
        """Return the quantity or formula `text` at `time` (s), in SI units, for the first variant."""
        solution = self.variants[0].solution
        with prefix_error_keys("get_value"):
            formula = solution.problem.parse_time_varying_formula(text.strip().removeprefix("="))
            times = np.array([min(self.clamp_time(time), solution.trajectory.duration)])
            return float(solution.evaluator.evaluate_at_times(formula.expression, times)[0])
