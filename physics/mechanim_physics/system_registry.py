"""The registry of systems: the modules in `systems/`, and the custom systems whose classes are defined."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.work import count_work
from mechanim_physics.schema.field_types import ChoiceField
from mechanim_physics.schema.plugin_loader import execute_plugin
from mechanim_physics.schema.tables import Table
from mechanim_physics.trajectory.trajectory import Signal, Trajectory
from mechanim_physics.visuals.visual_model import VisualModel, VisualModelFactory


class ResultSpec(NamedTuple):
    """The unit and description of one scalar result of a system."""

    unit: str
    description: str
    missing_value_hint: str = ""  # appended to the error if a run has no value for this result


class SystemSymbols(NamedTuple):
    """The names of a run's bodies, events and signals, which are known before solving."""

    bodies: tuple[str, ...]  # a particle group has one name
    events: tuple[str, ...]
    signals: tuple[Signal, ...] = ()
    overridable_events: tuple[str, ...] = ()  # those of `events` whose names a file may give to a moment


ConditionStatus = Literal["unmet", "touched", "held"]


class SolveOptions(NamedTuple):
    """A problem's requirements and callbacks, for a solver that adapts its model to them."""

    # The events and results that the file uses, each with its highest occurrence number.
    referenced_names: Mapping[str, int] = {}
    requested_results: Set[str] | None = None  # None means all results
    perturbed_key: str = ""  # the key of `Trajectory.assumptions` to perturb, or "*" for all
    # Returns the time in s of the moment `text` in `trajectory`, later than `after`, or None.
    find_moment_time: Callable[[str, Trajectory, float], float | None] = lambda text, trajectory, after: None
    min_particle_size: float = 0.0  # m; set to match a run that is shown beside this one
    # Returns whether the condition `text` holds at `time`: not at all, only at that instant, or from then on.
    get_condition_status: Callable[[str, Trajectory, float], ConditionStatus] = (
        lambda text, trajectory, time: "unmet"
    )
    # Returns the name of the event that the moment `text` refers to, or "" for any other kind of moment.
    get_event_name: Callable[[str], str] = lambda text: ""
    fixed_geometry: object = None  # of an earlier run's `VisualModel`, in place of fitting omitted sizes
    is_initial_state_sufficient: bool = False  # if so, the solver may end the run just after t = 0


class SolverResult(NamedTuple):
    """A trajectory, and the function that builds its drawing hints if it comes to be drawn."""

    trajectory: Trajectory
    build_visuals: VisualModelFactory


def attach_visuals[Parameters](
    solve: Callable[[Parameters], Trajectory], build_visuals: Callable[[Parameters, Trajectory], VisualModel]
) -> Callable[[Parameters], SolverResult]:
    """Return the `System.solver` of a system whose drawing hints need none of the solver's internal data."""
    return lambda parameters: SolverResult(solve(parameters), partial(build_visuals, parameters))


@dataclass(frozen=True, eq=False)
class System:
    """A physical system: its parameter schema, its solver and its results."""

    name: str
    parameters: type[Table]
    results: Mapping[str, ResultSpec]
    solver: Callable[..., SolverResult]
    get_symbols: Callable[[Any], SystemSymbols]
    force_kinds: tuple[str, ...] = ()  # the kinds of force that its trajectories record
    is_custom: bool = False
    signal_units: Mapping[str, str] = field(default_factory=dict)  # by name, for every possible signal
    # Expensive results, which are computed only if `SolveOptions.requested_results` includes them.
    lazy_results: Mapping[str, Callable[[Any, Trajectory], float | None]] = field(default_factory=dict)
    has_solve_options: bool = False  # whether `solver` takes SolveOptions as its second argument
    # Returns the parameters with the defaults that suit a problem that uses only the named results.
    apply_result_defaults: Callable[[Any, Sequence[str]], Table] = lambda parameters, result_names: parameters

    def run_solver(self, parameters: Table, options: SolveOptions | None = None) -> SolverResult:
        """Run the solver on `parameters`, count its work, and add the requested lazy results."""
        options = options or SolveOptions()
        requested_results = options.requested_results
        try:
            trajectory, build_visuals = (
                self.solver(parameters, options) if self.has_solve_options else self.solver(parameters)
            )
            sample_count = len(trajectory.times)
            count_work(
                500
                + 4 * (sample_count + len(trajectory.events))
                + sample_count * len(trajectory.bodies) // 20
            )
            lazy_values = {
                name: compute_result(parameters, trajectory)
                for name, compute_result in self.lazy_results.items()
                if requested_results is None or name in requested_results
            }
            if lazy_values:
                trajectory = replace(trajectory, results={**trajectory.results, **lazy_values})
            return SolverResult(trajectory, build_visuals)
        except SystemError as error:  # Numba wraps an exception from a signal handler, such as Ctrl-C
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause or error from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a custom system with its source code, so that a later edit of its file has no effect."""
        return _unpickle_system, (
            self.name,
            getattr(sys.modules[self.parameters.__module__], "__own_code__", None),
        )


_custom_systems: dict[str, System] = {}
_loaded_sources: dict[Path, str] = {}  # the source code last loaded from each file


def system_names() -> tuple[str, ...]:
    """Return the names of the built-in systems, followed by those of the custom systems."""
    return *_list_built_in_systems(), *_custom_systems


@cache
def _list_built_in_systems() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "systems")])]


def find_system(name: object) -> System:
    """Return the system called `name`. Raise InputError if there is none."""
    try:
        system_name = ChoiceField("", system_names()).parse_value(name)
    except InputError as error:
        raise InputError.at("system", f"{error} For a system of your own, add --system FILE.py.") from None
    system: System = (
        _custom_systems.get(system_name)
        or importlib.import_module(f"mechanim_physics.systems.{system_name}").SYSTEM
    )
    return system


def register_system(system: System) -> None:
    """Add or replace a custom system. Raise InputError if a built-in system has its name."""
    if system.name in system_names() and system.name not in _custom_systems:
        raise InputError.at("", f"mechanim has a system named {system.name}. Give the class another name.")
    _custom_systems[system.name] = system


def load_systems(path: Path, source: str) -> None:
    """Execute `source`, the contents of `path`, replacing the systems previously loaded from that file."""
    if _loaded_sources.get(path) == source:
        return
    for name, system in list(_custom_systems.items()):
        if getattr(sys.modules.get(system.parameters.__module__), "__file__", None) == str(path):
            del _custom_systems[name]
    _loaded_sources.pop(path, None)
    previous_count = len(_custom_systems)
    execute_plugin(path, source)
    if len(_custom_systems) == previous_count:
        raise InputError.at(
            "", f"{path.name} defines no new system. It needs a class such as `class Pendulum(Equations):`."
        )
    _loaded_sources[path] = source


def _unpickle_system(name: str, code: tuple[Path, str] | None) -> System:
    if code:
        load_systems(*code)
    return find_system(name)
