"""All that changes during a simulation."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.tolerances import Tolerances
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.numerics.chebyshev import apply_interpolation_weights, compute_interpolation_weights
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.forces import Wrench

Channel = tuple[str, Any]  # a field of the Trajectory, and the name or body index within that field
EventRecord = tuple[str, tuple[str, ...]]  # an event's name and its bodies' names

_CONTAINER_TYPES = (list, set, dict, np.ndarray)


class Copyable:
    """A mutable record. Each field is immutable, or a list, set, dict or array of immutable items."""

    def copy(self) -> Self:
        """Return a copy that shares no mutable object with this record."""
        clone = object.__new__(type(self))
        clone.__dict__ = {
            name: value.copy() if isinstance(value, _CONTAINER_TYPES) else value
            for name, value in vars(self).items()
        }
        return clone


class Component[S: Copyable = Any]:
    """An immutable object whose variables are a record of type `S` in each `State`."""

    def make_state(self) -> S:
        """Return this component's variables at t = 0."""
        raise NotImplementedError

    def get_state(self, state: State | StateBatch) -> S:
        """Return this component's record in `state`, which the caller may modify."""
        record: S = state.component_states[self]
        return record


class ComponentStates(dict[Component, Any]):
    """Each component's record, created on first use, so that a run can add constraints."""

    def __missing__(self, component: Component) -> Any:
        record = self[component] = component.make_state()
        return record

    def copy(self) -> ComponentStates:
        return ComponentStates({component: record.copy() for component, record in self.items()})


class StateBatch(NamedTuple):
    """The coordinates at several times between two events, which share one set of component states."""

    times: Array  # (time,) s
    positions: PlanarArray  # (time, coordinate) m or rad
    velocities: PlanarArray  # (time, coordinate) m/s or rad/s
    runtime_values: dict[Any, BatchValues]  # the value of each quantity that a formula uses
    component_states: ComponentStates

    def get_position(self, body: RigidBody) -> BatchValues:
        return self.positions[:, body.index]

    def get_velocity(self, body: RigidBody) -> BatchValues:
        return self.velocities[:, body.index]

    def get_angle(self, body: RigidBody) -> BatchValues:
        return body.angle if body.angle_index is None else self.positions[:, body.angle_index].real

    def get_spin(self, body: RigidBody) -> BatchValues:
        return 0.0 if body.angle_index is None else self.velocities[:, body.angle_index].real

    def interpolate_nodes(self, step_fractions: ArrayLike) -> StateBatch:
        """Return the batch at `step_fractions` of the step whose Chebyshev nodes this batch holds."""
        weights = compute_interpolation_weights(step_fractions)
        times, positions, velocities = (apply_interpolation_weights(weights, array) for array in self[:3])
        return StateBatch(times, positions, velocities, {}, self.component_states)


@dataclass(eq=False)
class State(Copyable):
    """The variables of a simulation between two steps, which events and triggers modify."""

    time: float  # s
    positions: PlanarArray  # (coordinate,) m or rad
    velocities: PlanarArray  # (coordinate,) m/s or rad/s
    component_states: ComponentStates = field(default_factory=ComponentStates)
    tolerances: Tolerances = field(default_factory=Tolerances)  # those of the last event resolution
    fired_trigger_count: int = 0

    # The fields below describe the current instant only. `advance_to` resets them.
    runtime_values: dict[Any, BatchValues] = field(default_factory=dict)  # as in StateBatch
    events: list[EventRecord] = field(default_factory=list)
    scheduled_events: list[tuple[float, EventRecord]] = field(default_factory=list)  # with their later times
    impulses: list[Wrench] = field(default_factory=list)
    energy_transfers: list[tuple[Channel, float]] = field(default_factory=list)  # J, lost or supplied
    chattering_contacts: set[Component] = field(default_factory=set)  # that reclosed with no step between
    violated_constraints: set[Component] = field(default_factory=set)  # that no multipliers can satisfy
    is_repeated: bool = False  # whether an event occurred at the very start of the last attempted step
    has_unnamed_event: bool = False  # such as passing a corner or a waypoint
    is_terminal: bool = False  # whether the simulation ends here

    def advance_to(self, time: float, positions: PlanarArray, velocities: PlanarArray) -> None:
        """Start a new instant at `time` (s), with the given coordinates and no events."""
        vars(self).update(
            vars(
                State(
                    time,
                    positions,
                    velocities,
                    self.component_states,
                    self.tolerances,
                    self.fired_trigger_count,
                )
            )
        )

    def as_batch(self) -> StateBatch:
        """Return a view of this state as a batch with one time."""
        return StateBatch(
            np.array([self.time]),
            self.positions[None],
            self.velocities[None],
            self.runtime_values,
            self.component_states,
        )

    def apply_velocity_change(self, body: RigidBody, source: str, kind: str, change: complex) -> None:
        """Add `change` (m/s) to the velocity of `body`, and record the impulse that `source` exerts."""
        self.velocities[body.index] += change
        mass = (
            body.mass if body.mass_function is None else float(body.mass_function(np.array([self.time]))[0])
        )
        self.impulses.append(make_central_wrench(body, source, kind, mass * change))
