"""`Trajectory`, the result type of every solver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, Point
from mechanim_physics.trajectory.forces import NO_IMPULSES, Force, ForceTable, ImpulseTable
from mechanim_physics.trajectory.interpolation import Interpolator

SampledFields = dict[str, Any]  # the fields of a Trajectory that vary with time
Sampler = Callable[[Array, Mask], SampledFields]  # (times, mask of those just before a discontinuity)
type TrajectoryTransform = Callable[[Trajectory], Trajectory]
_REQUIRED_ARRAY_FIELDS = ("times", "positions", "velocities", "angles", "spins")
# Each of these may be None.
OPTIONAL_BODY_FIELDS = (
    "varying_masses",
    "potentials",
    "rotation_energies",
    "known_accelerations",
    "known_spin_rates",
)
_MAPPING_FIELDS = ("stores", "losses", "supplies", "signals")
_BATCH_SIZE = 100_000  # times × bodies


@dataclass(frozen=True)
class Body:
    name: str
    mass: float  # at the start
    inertia: float = 0.0  # about its own center
    group: str = ""  # name of its particle group, if any
    is_auxiliary: bool = False  # whether it only transmits force between other bodies, as a pulley does
    is_gravity_source: bool = False  # whether it attracts the other bodies, as a planet does
    is_lever: bool = False  # whether it is analyzed by torques even where they vanish, as a beam is
    carried_body: str = ""  # name of the body that hangs from its axle, if any

    @property
    def has_rotation(self) -> bool:
        return self.inertia > 0


class Event(NamedTuple):
    name: str
    time: float
    bodies: tuple[str, ...]


class Signal(NamedTuple):
    """The identifier of a system-specific quantity, such as a rope's tension."""

    owner: str  # a part's name, or "" for the whole system
    name: str
    unit: str


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A solved motion in SI units. Use `at` to sample the state at any time.

    At a discontinuity, such as an impact, `times` holds the same time twice: before, then after.
    """

    bodies: tuple[Body, ...]
    times: Array  # (time,)
    positions: Array  # (time, body, xyz)
    velocities: Array  # (time, body, xyz)
    angles: Array  # (time, body), about z
    spins: Array  # (time, body)
    forces: ForceTable
    impulses: ImpulseTable = NO_IMPULSES
    # Energies in J, shape (time,), keyed by source.
    stores: Mapping[str, Array] = field(default_factory=dict)  # potential, other than uniform gravity's
    losses: Mapping[str, Array] = field(default_factory=dict)  # cumulative dissipation
    supplies: Mapping[str, Array] = field(default_factory=dict)  # cumulative external work
    signals: Mapping[Signal, Array] = field(default_factory=dict)
    varying_masses: Array | None = None  # (time, body)
    potentials: Array | None = None  # (time, body): potential energy in a field, such as a planet's
    rotation_energies: Array | None = None  # (time, body), if the rotation axis is not z
    # Set if they cannot be derived from the forces, as for a massless part.
    known_accelerations: Array | None = None
    known_spin_rates: Array | None = None
    events: tuple[Event, ...] = ()
    results: Mapping[str, float | None] = field(default_factory=dict)
    pivot: Point | None = None  # the fixed point about which angular momentum is taken by default
    is_spatial: bool = False  # whether its one body moves in three dimensions, and does not rotate about z
    gravity: float = 0.0  # toward −y
    step_times: tuple[float, ...] = ()  # of a fixed-step method whose steps are shown, such as Euler's
    is_smooth: bool = True  # whether the forces are smooth between discontinuities
    has_all_forces: bool = True  # false if some are too many or too brief to record
    sampler: Sampler | None = None  # exact evaluation, used in place of interpolation
    force_sources: tuple[str, ...] = ()  # all parts that can exert a force, even if none acts in this run
    # Sources that cannot act in this set-up, each with the error message for a formula that reads one.
    absent_forces: Mapping[str, str] = field(default_factory=dict)
    # Keys whose values the solver chose, each with the error message for a result that depends on it.
    assumptions: Mapping[str, str] = field(default_factory=dict)
    # The same for omitted keys with two readings. A perturbed run uses the other reading.
    ambiguities: Mapping[str, str] = field(default_factory=dict)
    assumption_descriptions: Mapping[str, str] = field(default_factory=dict)  # a sentence for each key
    layout_event_names: frozenset[str] = frozenset()  # of the events that the layout was chosen to produce
    is_steady_state: bool = False  # whether the motion is known to end at rest or to be periodic

    def __post_init__(self) -> None:
        for value in (*vars(self).values(), self.forces.vectors):
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @cached_property
    def masses(self) -> Array:
        """The initial masses in kg, shape (body,)."""
        return np.array([body.mass for body in self.bodies])

    @property
    def instantaneous_masses(self) -> Array:
        """The masses in kg, shape (time, body)."""
        return np.broadcast_to(
            self.masses if self.varying_masses is None else self.varying_masses, self.spins.shape
        )

    @cached_property
    def inertias(self) -> Array:
        return np.array([body.inertia for body in self.bodies])

    @property
    def accelerations(self) -> Array:
        if self.known_accelerations is not None:
            return self.known_accelerations
        masses = self.instantaneous_masses[..., None]
        return np.divide(
            self.forces.compute_net_force(), masses, out=np.zeros(self.positions.shape), where=masses > 0
        )

    @property
    def stored_energy(self) -> Array:
        return sum(self.stores.values(), np.zeros(len(self.times)))

    @property
    def lost_energy(self) -> Array:
        return sum(self.losses.values(), np.zeros(len(self.times)))

    @property
    def supplied_energy(self) -> Array:
        return sum(self.supplies.values(), np.zeros(len(self.times)))

    def index(self, body: str) -> int:
        """Return the index of the body named `body`, or raise InputError."""
        names = [candidate.name for candidate in self.bodies]
        if body not in names:
            raise InputError.at(
                "", f"there is no body named {quote_value(body)}. {format_suggestion(body, names[:20])}"
            )
        return names.index(body)

    def first(self, event: str) -> Event | None:
        """Return the earliest event named `event`, or None."""
        return next((candidate for candidate in self.events if candidate.name == event), None)

    def forces_on(self, body: str) -> list[Force]:
        """Return every force that acts on the body named `body`."""
        index = self.index(body)
        forces = self.forces
        return [
            Force(
                body,
                forces.sources[column],
                forces.kinds[column],
                forces.vectors[:, column],
                self.positions[:, index] + forces.arms[:, column],
                forces.torques[:, column],
            )
            for column in np.flatnonzero(forces.bodies == index)
        ]

    def at(self, times: ArrayLike, *, before: ArrayLike = False) -> Trajectory:
        """Return the trajectory resampled at `times` (s), without impulses.

        At a discontinuity, the result is the state after it, or the state before it where `before` is set.
        """
        query_times = np.array(times, dtype=float, ndmin=1)
        is_in_range = (query_times >= self.times[0]) & (query_times <= self.times[-1])
        if not is_in_range.all():
            raise ValueError(
                f"times must lie between {self.times[0]:g} and {self.times[-1]:g} s, "
                f"not {query_times[~is_in_range][0]:g}."
            )
        before_mask = np.broadcast_to(before, query_times.shape)
        state = (
            self.sampler(query_times, before_mask)
            if self.sampler
            else self._interpolate_fields(query_times, before_mask)
        )
        return replace(self, **state, impulses=NO_IMPULSES)

    def _interpolate_fields(self, query_times: Array, before: Mask) -> SampledFields:
        interpolator = Interpolator(self.times, query_times, before, self.is_smooth)
        state = _map_field_arrays(
            get_sampled_fields(self, excluded_fields=("positions", "velocities", "angles")),
            interpolator.interpolate_values,
        )
        return state | {
            "times": query_times,
            "positions": interpolator.interpolate_hermite(self.positions, self.velocities),
            "velocities": interpolator.interpolate_hermite(self.velocities, self._velocity_slopes),
            "angles": interpolator.interpolate_hermite(self.angles, self.spins),
        }

    @cached_property
    def _velocity_slopes(self) -> Array | None:
        return self.accelerations if len(self.forces.bodies) else None

    def apply_transform(self, transform: TrajectoryTransform) -> Trajectory:
        """Return `transform(self)`, with a sampler that applies `transform` to exact samples of `self`."""
        sampler = partial(_sample_transformed_fields, self, transform) if self.sampler else None
        return replace(transform(self), sampler=sampler)

    def seen_from(self, weights: Array) -> Trajectory:
        """Return the trajectory in the non-rotating frame of the bodies' mean position.

        `weights` are the weights of that mean, shape (body,).
        """
        return self.apply_transform(partial(_change_reference_frame, np.array(weights, dtype=float)))

    def truncate_at_time(self, end_time: float, *, before: bool = False) -> Trajectory:
        """Return the trajectory up to `end_time` (s). With `before`, exclude a discontinuity at that time."""
        if end_time > self.duration or (end_time == self.duration and not before):
            return self
        earlier_fields = _map_field_arrays(
            get_sampled_fields(self), lambda values: values[self.times < end_time]
        )
        # Sample both sides of the end time, which may be a discontinuity.
        final_fields = get_sampled_fields(self.at([end_time, end_time], before=[True, before]))
        impulse_mask = self.impulses.times < end_time if before else self.impulses.times <= end_time
        return replace(
            self,
            **concatenate_samples([earlier_fields, final_fields]),
            impulses=self.impulses.select_rows(impulse_mask),
            events=tuple(event for event in self.events if event.time <= end_time),
            step_times=tuple(time for time in self.step_times if time <= end_time),
            sampler=partial(_sample_truncated_fields, self.sampler, end_time)
            if before and self.sampler
            else self.sampler,
        )


def split_into_batches(trajectory: Trajectory, time_count: int) -> list[Indices]:
    """Split the indices of `time_count` times into batches of about `_BATCH_SIZE` body states."""
    return np.array_split(
        np.arange(time_count), min(1 + time_count * len(trajectory.bodies) // _BATCH_SIZE, max(time_count, 1))
    )


def concatenate_samples(states: Sequence[SampledFields]) -> SampledFields:
    """Concatenate `states` along the time axis."""
    first_state = states[0]
    if len(states) == 1:
        return first_state

    concatenated: SampledFields = {}
    for name, value in first_state.items():
        if name == "forces":
            columns: SampledFields = {
                column: np.concatenate([getattr(state["forces"], column) for state in states])
                for column in ("vectors", "arms", "torques")
            }
            concatenated[name] = replace(value, **columns)
        elif name in _MAPPING_FIELDS:
            concatenated[name] = {
                key: np.concatenate([state[name][key] for state in states]) for key in value
            }
        else:
            concatenated[name] = np.concatenate([state[name] for state in states])
    return concatenated


def get_sampled_fields(trajectory: Trajectory, excluded_fields: Sequence[str] = ()) -> SampledFields:
    """Return the time-dependent fields of `trajectory` by name, omitting None and `excluded_fields`."""
    fields = {
        name: getattr(trajectory, name)
        for name in (*_REQUIRED_ARRAY_FIELDS, *OPTIONAL_BODY_FIELDS, *_MAPPING_FIELDS, "forces")
    }
    return {
        name: value for name, value in fields.items() if value is not None and name not in excluded_fields
    }


def _map_field_arrays(state: SampledFields, function: Callable[[Array], Array]) -> SampledFields:
    def map_field(name: str, value: Any) -> Any:
        if name == "forces":
            return value.map_arrays(function)
        return (
            {key: function(array) for key, array in value.items()}
            if name in _MAPPING_FIELDS
            else function(value)
        )

    return {name: map_field(name, value) for name, value in state.items()}


def _sample_transformed_fields(
    source: Trajectory, transform: TrajectoryTransform, times: Array, before: Mask
) -> SampledFields:
    batches = split_into_batches(source, len(times))
    return concatenate_samples(
        [get_sampled_fields(transform(source.at(times[batch], before=before[batch]))) for batch in batches]
    )


def _sample_truncated_fields(sampler: Sampler, end_time: float, times: Array, before: Mask) -> SampledFields:
    return sampler(times, before | (times == end_time))


def _change_reference_frame(weights: Array, trajectory: Trajectory) -> Trajectory:
    def subtract_frame_motion(values: Array) -> Array:
        return values - (weights @ values)[:, None]

    forces = trajectory.forces
    if len(forces.bodies):  # add the inertial force, so that the net force still equals m a
        inertial_forces = (
            -trajectory.instantaneous_masses[..., None] * (weights @ trajectory.accelerations)[:, None]
        )
        forces = forces.concatenate_columns(
            ForceTable.from_center_forces({("frame", "inertial"): inertial_forces}, inertial_forces.shape)
        )
    accelerations = trajectory.known_accelerations
    return replace(
        trajectory,
        positions=subtract_frame_motion(trajectory.positions),
        velocities=subtract_frame_motion(trajectory.velocities),
        forces=forces,
        known_accelerations=None if accelerations is None else subtract_frame_motion(accelerations),
    )
