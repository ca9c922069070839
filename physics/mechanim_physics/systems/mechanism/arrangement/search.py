"""The search for the arrangement with the least penalty."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from mechanim_physics.errors import InputError
from mechanim_physics.systems.mechanism.arrangement.scoring import compute_penalty
from mechanim_physics.systems.mechanism.compiler.free_dimensions import FreeDimensions
from mechanim_physics.systems.mechanism.trigger_resolution import SimulationJob, SimulationResult

_MAX_ALTERNATIVE_COUNT, _MAX_FALLBACK_COUNT = 48, 16

TrialOutcome = tuple[FreeDimensions, SimulationResult]


def find_best_arrangement(
    job: SimulationJob,
    dimensions: FreeDimensions,
    run_trials: Callable[[SimulationJob, FreeDimensions], TrialOutcome],
) -> TrialOutcome:
    """Return the outcome of `run_trials` for the first arrangement with the least penalty.

    The default arrangement comes first, so it wins a tie. If it raises InputError, only an alternative
    with a penalty of 0 that keeps every fallback choice can replace it.
    """
    arrangement = dimensions.arrangement
    is_restitution_set = job.parameters.is_field_set("restitution")
    initial_event_choices = dict(job.uses_own_event)
    best: TrialOutcome | InputError
    try:
        best = run_trials(job, dimensions)
        min_penalty = compute_penalty(best[1], is_restitution_set) if arrangement.option_counts else 0
    except InputError as error:
        best, min_penalty = error, 1
    if not min_penalty and not isinstance(best, InputError):
        return best
    for alternative in chain(
        arrangement.iterate_alternatives(_MAX_ALTERNATIVE_COUNT),
        arrangement.iterate_fallbacks(0 if isinstance(best, InputError) else _MAX_FALLBACK_COUNT),
    ):
        if not min_penalty or job.budget.is_exhausted:
            break
        trial_job = replace(job, uses_own_event=dict(initial_event_choices))
        try:
            outcome = run_trials(trial_job, replace(dimensions, arrangement=alternative))
        except InputError:
            continue
        if (penalty := compute_penalty(outcome[1], is_restitution_set)) < min_penalty:
            best, min_penalty = outcome, penalty
            job.uses_own_event = trial_job.uses_own_event
    if isinstance(best, InputError):
        raise best
    return best
