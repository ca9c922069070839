"""A trial problem and run of a clip that may be invalid, from which the menus learn what exists."""

from contextlib import suppress
from pathlib import Path

from mechanim.clip.loader import resolve_system, use_file_decimal_mark
from mechanim.clip.style.look_images import resolve_image_looks
from mechanim.clip.toml_reader import Tree
from mechanim_physics import InputError
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import solve_with_guesses
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.trajectory.trajectory import Trajectory


class _UnconstrainedProblem(Problem):
    """A problem whose unknowns need no conditions."""

    def _check_unknowns(self) -> None:
        pass


def build_probe_problem(tree: Tree, path: Path) -> Problem:
    """Return the problem of the clip `tree`, without those finds, moments and conditions that are invalid.

    Raise InputError if the set-up itself is invalid.
    """
    system, physics = resolve_system(tree), resolve_image_looks(tree.get("physics", {}), path)
    given, moments, find = (tree.get(key) for key in ("given", "moments", "find"))

    def omit_keys(*keys: str) -> Tree:
        return {key: value for key, value in physics.items() if key not in keys}

    with use_file_decimal_mark(tree):
        for arguments in (
            (physics, given, moments, find),
            (omit_keys("so_that"), given, moments, find),
            (omit_keys("so_that", "until"), given, moments),
        ):
            with suppress(InputError):
                return _UnconstrainedProblem(system, *arguments)
        return _UnconstrainedProblem(system, omit_keys("so_that", "until"), given)


def run_probe(problem: Problem) -> Trajectory | None:
    """Return a run of `problem` at guessed unknowns, or None if it fails or is not built from parts.

    The symbols of any other system list its forces and events, and its run may take minutes.
    """
    if isinstance(problem.initial_parameters, DynamicTable):
        with suppress(InputError):
            return solve_with_guesses(problem).trajectory
        with suppress(InputError):  # `until` is not reached at the guesses
            return problem.system.run_solver(problem.initial_parameters).trajectory
    return None
