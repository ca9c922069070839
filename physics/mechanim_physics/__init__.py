"""Physics solvers that compute a Trajectory from parameters. This package contains no drawing code."""

from mechanim_physics.errors import InputError
from mechanim_physics.problems.solver import solve
from mechanim_physics.system_registry import System, find_system, system_names
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory

__all__ = ["Body", "Event", "InputError", "System", "Trajectory", "find_system", "solve", "system_names"]
