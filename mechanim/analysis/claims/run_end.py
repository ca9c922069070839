"""Detection of an answer that depends on the default duration, which a student cannot know."""

import math
import re
from copy import deepcopy

from mechanim.clip import Clip
from mechanim.clip.loader import STATEMENT_LABEL, build_clip
from mechanim.clip.toml_reader import override_tree
from mechanim_physics import InputError
from mechanim_physics.problems.predicate_evaluator import evaluate_with_zero_tolerance
from mechanim_physics.problems.solver import ProblemSolution

_DURATION_FACTOR = 1.25
_END_TIME_PLACEHOLDER = re.compile(r"\{[^}]*\b(duration|final\.time)\b")


def has_statement_without_end(clip: Clip) -> bool:
    """Return whether `clip` states a problem whose wording does not show the run's duration."""
    return bool(clip.labels.get(STATEMENT_LABEL)) and not _END_TIME_PLACEHOLDER.search(
        str(clip.tree.get("problem"))
    )


def check_run_end(clip: Clip, solution: ProblemSolution) -> None:
    """Raise InputError if a find of `clip`, whose run is `solution`, changes with the default duration."""
    uses_final = "final" in str([clip.tree.get(key) for key in ("find", "given")])
    if not uses_final or _has_defined_end(clip, solution):
        return
    duration = solution.trajectory.duration
    tree = deepcopy(clip.tree)
    override_tree(tree, {"physics": {"duration": _DURATION_FACTOR * duration}})
    try:
        extended = build_clip(tree, clip.path, clip.labels).compute_solution()
    except InputError:  # the motion cannot continue, so its end is not arbitrary
        return
    for name in extended.problem.finds:
        value, extended_value = (
            evaluate_with_zero_tolerance(run.evaluator, run.problem.finds[name].expression)
            for run in (solution, extended)
        )
        if not math.isclose(value, extended_value, rel_tol=clip.answer_tolerance):
            raise InputError.at(
                f"find.{name}",
                f"this depends on when the run ends, and the file does not say. It ends at "
                f"{duration:.3g} s by default. Give a duration under [physics], or name an "
                "event in place of final, as in landing.ball.x.",
            )


def _has_defined_end(clip: Clip, solution: ProblemSolution) -> bool:
    """Return whether the file or an event determines the end of the run."""
    trajectory = solution.trajectory
    return (
        any(map(clip.physics.is_field_set, ("duration", "until")))
        or any(isinstance(part, dict) and "stages" in part for part in clip.tree.get("physics", {}).values())
        or any(math.isclose(event.time, trajectory.duration) for event in trajectory.events)
    )
