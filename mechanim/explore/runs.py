"""The solved run of each stop, as a figure shows it: without pauses, and with the same omitted sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.timeline import Timeline, plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments
from mechanim.clip import Clip
from mechanim.clip.loader import HEADER_LABELS, STATEMENT_LABEL, build_clip_with_values
from mechanim.versions.version import Version, solve_version
from mechanim_physics import InputError
from mechanim_physics.problems.solver import SharedMinimums
from mechanim_physics.trajectory.array_types import Array

type Run = list[SolvedVariant]

_MIN_SECONDS, _MAX_SECONDS = 1.5, 12.0  # of a run on screen
_FRAME_RATES = (8, 15, 30)  # 1/s, of which the lowest that follows the motion is used
_MAX_INTERPOLATION_ERROR = 0.002  # of the motion's size
_MAX_ANGLE_STEP = 2.0  # rad
_ANSWER_TOLERANCE = 1e-5  # relative


def solve_stop(clip: Clip, values: Mapping[str, str]) -> Version:
    """Return `clip` at `values`, solved and checked. Its votes are not on the page, so they are removed."""
    return solve_version(_adapt_clip(build_clip_with_values(clip, values)), {})


def _adapt_clip(clip: Clip) -> Clip:
    """Return `clip` without its pauses and the labels that the page shows as text."""
    return replace(
        clip,
        show=clip.show.with_defaults(givens=False) if clip.labels[STATEMENT_LABEL] else clip.show,
        playback=clip.playback.model_copy(update={"pauses": ()}),
        asked_formulas=(),
        explicit_labels=frozenset(name for name in clip.explicit_labels if not name.startswith("playback.")),
        hidden_labels=HEADER_LABELS,
        variants=tuple(map(_adapt_clip, clip.variants)),
    )


def measure_motion_size(run: Run) -> float:
    """Return the diagonal in m of the box around the paths of all bodies."""
    return max(
        float(np.linalg.norm(np.ptp(variant.lab_trajectory.positions, axis=(0, 1)))) for variant in run
    )


def measure_force_size(run: Run) -> float:
    """Return the diagonal in N of the box around all force vectors."""
    return max(
        float(np.linalg.norm(vectors.max(axis=(0, 1), initial=0) - vectors.min(axis=(0, 1), initial=0)))
        for vectors in (variant.lab_trajectory.forces.vectors for variant in run)
    )


def list_omitted_sizes(run: Run) -> list[SharedMinimums]:
    """Return the sizes that the file omits, as each variant of `run` chose them."""
    visual_models = (variant.solution.visuals for variant in run)
    return [SharedMinimums(0.0, visuals.particle_size, visuals.fixed_geometry) for visuals in visual_models]


def apply_omitted_sizes(run: Run, sizes: Sequence[SharedMinimums]) -> Run:
    """Return `run` solved again with `sizes`, or unchanged if they would change a displayed value."""
    variants = []
    for variant, variant_sizes in zip(run, sizes, strict=True):
        minimums = variant_sizes._replace(duration=variant.solution.trajectory.duration)
        try:
            variants.append(replace(variant, solution=variant.clip.compute_solution(minimums)))
            expected, actual = map(_list_displayed_values, (variant, variants[-1]))
        except InputError:
            return run
        if not np.allclose(actual, expected, _ANSWER_TOLERANCE, 1e-12, equal_nan=True):
            return run
    return variants


def _list_displayed_values(variant: SolvedVariant) -> Array:
    """Return the finds, the unknowns and the values in labels. One that has no value is NaN."""
    solution = variant.solution
    results = [solution.trajectory.results[name] for name in solution.requested_results]
    expressions = (formula.expression for formula in variant.clip.formulas.values())
    return np.array([*results, *map(solution.evaluator.evaluate_scalar, expressions)], float)


def truncate_run(run: Run) -> Run:
    """Return `run` up to the end of the default playback."""
    end_time = find_playback_end(run)
    return [replace(variant, end_time=end_time) for variant in run] if end_time else run


def plan_run_timeline(run: Run, reference: Timeline | None = None) -> Timeline:
    """Return the frames of `run`, at the speed of `reference` unless that has slow motion."""
    playback = run[0].clip.playback
    clock = add_playback_moments(run)
    seconds = playback.seconds
    if reference and not np.ptp(reference.slowdowns):
        seconds = max(clock.duration * float(reference.slowdowns[0]), _MIN_SECONDS)
        playback = playback.model_copy(update={"slow_motion": ()})
    playback = playback.model_copy(update={"seconds": seconds and min(seconds, _MAX_SECONDS)})
    try:
        plan_timeline(clock, playback, _FRAME_RATES[0])
    except InputError:  # the event of a slow motion may not happen at this stop
        playback = playback.model_copy(update={"slow_motion": ()})
    for frame_rate in _FRAME_RATES:
        timeline = plan_timeline(clock, playback, frame_rate)
        # Playback holds the frame before an event, which is noticeable at the lowest rate.
        has_event = any(0 < time < clock.duration for time in timeline.event_times)
        if not (has_event and frame_rate == _FRAME_RATES[0]) and _is_nearly_linear(run, timeline):
            break
    return timeline


def _is_nearly_linear(run: Run, timeline: Timeline) -> bool:
    """Return whether linear interpolation between the frames of `timeline` follows every body of `run`."""
    times = timeline.times
    is_smooth = np.diff(timeline.count_passed_times(sorted(timeline.event_times))) == 0
    for trajectory in (variant.lab_trajectory for variant in run):
        frames, middles = (
            trajectory.at(np.minimum(sample_times, trajectory.duration))
            for sample_times in (times, (times[:-1] + times[1:]) / 2)
        )
        errors = np.abs(middles.positions - (frames.positions[:-1] + frames.positions[1:]) / 2)[is_smooth]
        if errors.max(initial=0) > _MAX_INTERPOLATION_ERROR * measure_motion_size(run) + 1e-12:
            return False
        is_primary = [not body.is_auxiliary for body in trajectory.bodies]  # a light pulley's spin may alias
        if np.abs(np.diff(frames.angles[:, is_primary], axis=0)).max(initial=0) > _MAX_ANGLE_STEP:
            return False
    return True
