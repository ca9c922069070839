"""A clip whose parameters can change. Each drawing keeps the scale and the choices of the first."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from importlib.metadata import version
from itertools import product
from typing import Any, Self

import numpy as np

from mechanim.analysis.timeline import Timeline, plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, merge_variant_events
from mechanim.clip import Clip
from mechanim.clip.loader import build_clip
from mechanim.figures.parameters import Parameter, find_parameter, normalize_physics
from mechanim.figures.sources import remove_teaching_keys
from mechanim.figures.state import FigureState
from mechanim.figures.views import GraphView, PanelRequest, ViewKey, draw_panel
from mechanim.graphics.annotations.label_placement import PLANNING_RATE
from mechanim.graphics.core.decisions import resample_decisions, use_decisions
from mechanim.graphics.layout.layout_search import Drawing
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim_physics import InputError
from mechanim_physics.problems.evaluator import EventNotReachedError
from mechanim_physics.problems.solver import SharedMinimums

_MAX_RANGE_COUNT = 4  # each doubles the solves that fit the view


class FigureModel:
    """The first `drawing` of `clip`, from which the state for any values of the parameters follows."""

    def __init__(self, clip: Clip, drawing: Drawing, bounds: Rect, zoom: float = 1.0) -> None:
        """`bounds` is the extent of the main view, which is shown scaled by `zoom`."""
        self._clip, self._drawing, self._bounds, self._zoom = clip, drawing, bounds, zoom
        self._parameters: dict[str, Parameter] = {}
        self._decisions: dict[ViewKey, dict[Hashable, Any]] = {}
        self._range_states: list[FigureState] = []
        self._range_limits: dict[Hashable, Any] = {}  # of the main view's scales, over `_range_states`
        builder = drawing.builder
        self.initial_state = FigureState({}, builder.variants, builder.timeline, self._draw_view)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def fingerprint(self) -> str:
        """A digest of all that the drawings depend on."""
        source = repr((version("mechanim"), self._clip.tree, [state.values for state in self._range_states]))
        digest = hashlib.sha256(source.encode())
        for variant in self.initial_state.variants:  # an own system's code is not in the tree
            digest.update(np.ascontiguousarray(variant.lab_trajectory.positions[-1]))
        return digest.hexdigest()

    def find_parameter(self, name: str) -> Parameter:
        parameter = find_parameter(self.initial_state.variants[0], name)
        return self._parameters.setdefault(parameter.name, parameter)

    def select_changed_values(self, values: Mapping[str, float]) -> dict[str, float]:
        """Return those of `values`, by the name of a parameter, that differ from the file's."""
        return {name: value for name, value in values.items() if value != self._parameters[name].value}

    def fit_ranges(self, ranges: Mapping[str, Sequence[float]]) -> None:
        """Shrink the main view to hold each combination of the values in `ranges`, by a parameter's name."""
        if len(ranges) > _MAX_RANGE_COUNT:
            raise InputError.at("ranges", f"there are {len(ranges)}, and the limit is {_MAX_RANGE_COUNT}.")
        names = [self.find_parameter(name).name for name in ranges]
        self._range_states = [
            self.solve_state(dict(zip(names, values, strict=True)), 0.0)
            for values in product(*((min(values), max(values)) for values in ranges.values()))
        ]
        runs = [(state.variants, state.timeline) for state in self._range_states]
        with use_decisions(self._range_limits, is_replay=False, is_widening=True):
            for variants, timeline in self._list_runs():
                self._drawing.builder.with_run(variants, timeline, None)
        with use_decisions(dict(self._range_limits), is_replay=True):
            self._drawing = self._drawing.fit_other_runs(runs)

    def solve_state(self, values: Mapping[str, float], min_duration: float) -> FigureState:
        """Return the state for `values` (SI units), whose run lasts `min_duration` (s) unless it must end."""
        if not values:
            return self.initial_state
        try:
            variants = self._solve_variants(values, min(min_duration, self.initial_state.duration))
        except InputError as error:
            settings = " and ".join(
                f"{value / self._parameters[name].unit_size:g} {self._parameters[name].unit}".strip()
                for name, value in values.items()
            )
            raise InputError.at(", ".join(values), f"{settings} is not possible here. {error}") from None
        duration = merge_variant_events(variants).duration
        return FigureState(
            values, variants, _resize_timeline(self._plan_timeline(), variants, duration), self._draw_view
        )

    def _solve_variants(self, values: Mapping[str, float], min_duration: float) -> list[SolvedVariant]:
        initial_variants = self.initial_state.variants
        tree = normalize_physics(initial_variants[0], remove_teaching_keys(self._clip.tree))
        for name, value in values.items():
            self._parameters[name].write_value(tree, value, self._clip.number_style.decimal_mark)
        clip = build_clip(deepcopy(tree), self._clip.path)
        variants = []
        for variant_clip, initial in zip(clip.variants or (clip,), initial_variants, strict=True):
            variant_clip = replace(
                variant_clip,
                show=initial.clip.show,
                hidden_labels=initial.clip.hidden_labels,
                long_numeral_format=".3g",
            )
            minimums = SharedMinimums(min_duration, 0.0, initial.solution.visuals.fixed_geometry)
            try:
                solution = variant_clip.compute_solution(minimums)
            except EventNotReachedError:  # only a find needs that event, and the motion can be shown
                solution = variant_clip.compute_solution(minimums, with_answers=False)
            keys = {"listed_keys": initial.listed_keys, "omitted_keys": initial.omitted_keys}
            variants.append(
                SolvedVariant(variant_clip, solution, initial.variant_index).with_listed_keys(**keys)
            )
        return variants

    def _plan_timeline(self) -> Timeline:
        """Return the timeline of the file's values, without pauses, whose frames the choices refer to."""
        state = self.initial_state
        if state.timeline.frame_rate == PLANNING_RATE and not state.timeline.is_paused.any():
            return state.timeline
        playback = self._clip.playback.model_copy(update={"pauses": ()})
        return plan_timeline(add_playback_moments(state.variants), playback, PLANNING_RATE)

    def _draw_view(self, state: FigureState, key: ViewKey) -> GraphView:
        is_initial = state is self.initial_state
        if is_initial and key is None and not self._range_states:
            return GraphView(self._drawing.graph, self._bounds, self._zoom, self._drawing.viewports)
        if key not in self._decisions:
            self._record_decisions(key)
        with use_decisions(self._decisions[key], is_replay=True):
            return self._draw_variants(key, state.variants, state.timeline, is_initial)

    def _record_decisions(self, key: ViewKey) -> None:
        """Record the choices for the file's values, and then for whatever only the ends of a range show."""
        decisions = dict(key.decisions if key else self._range_limits)
        runs = self._list_runs()
        if key and (self._range_states or key.decisions):  # a requested range must cover the runs too
            with use_decisions(decisions, is_replay=False, is_widening=True):
                for variants, timeline in runs:
                    draw_panel(key, variants, timeline)
        for index, (variants, timeline) in enumerate(runs):
            with use_decisions(decisions, is_replay=bool(index or key)):
                if index or key:
                    self._draw_variants(key, variants, timeline, not index)
                    continue
                # The first drawing's choices also depend on its pauses.
                first_timeline = self.initial_state.timeline
                self._draw_variants(key, variants, first_timeline, True)
            frames = np.searchsorted(first_timeline.times, timeline.times).clip(max=first_timeline.last_frame)
            resample_decisions(decisions, frames)
        self._decisions[key] = decisions

    def _list_runs(self) -> list[tuple[Sequence[SolvedVariant], Timeline]]:
        """Return the run for the file's values, and then those at the ends of the ranges."""
        range_runs = [(state.variants, state.timeline) for state in self._range_states]
        return [(self.initial_state.variants, self._plan_timeline()), *range_runs]

    def _draw_variants(
        self, key: ViewKey, variants: Sequence[SolvedVariant], timeline: Timeline, is_initial: bool
    ) -> GraphView:
        if isinstance(key, PanelRequest):
            return draw_panel(key, variants, timeline)
        viewports, graph = self._drawing.redraw(variants, timeline, is_enlarged=is_initial)
        return GraphView(graph, self._bounds, self._zoom, viewports)


def _resize_timeline(timeline: Timeline, variants: Sequence[SolvedVariant], duration: float) -> Timeline:
    """Return `timeline`, cut or extended to `duration` (s), so that a frame keeps its time."""
    times = timeline.times
    step = max(times[-1] - times[-2], (duration - times[-1]) / len(times))
    times = np.append(times, np.arange(times[-1] + step, duration, step))
    times = np.append(times[times < duration * (1 - 1e-9)], duration)
    indices = np.arange(len(times)).clip(max=timeline.last_frame)
    return replace(
        timeline,
        times=times,
        slowdowns=timeline.slowdowns[indices],
        is_easing=timeline.is_easing[indices],
        pause_indices=np.full(len(times), -1),
        event_times=tuple(event.time for event in merge_variant_events(variants).events),
        still_frame=-1,
    )
