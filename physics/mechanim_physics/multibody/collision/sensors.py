"""Sensors on the collision layer: a box's `tip` and `foot`, and a particle's slope and coincidences."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.collision_layer import CollisionLayer
from mechanim_physics.multibody.collision.features import get_body_frame
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.collision.vertex_geometry import VertexGeometry
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.trajectory import Signal

_MIN_DISTANCE_FRACTION = 1e-3  # of the length scale
_FOOT_LEAD = 100  # length tolerances


@dataclass(eq=False)
class CoincidenceMonitor(ForceElement):
    """Raises InputError if `first` and `second` start apart and then meet. `length_scale` is in m."""

    first: RigidBody
    second: RigidBody
    length_scale: float

    def __post_init__(self) -> None:
        self.owner = self.first.name

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        min_distance = _MIN_DISTANCE_FRACTION * self.length_scale
        if abs(self.second.position - self.first.position) > min_distance:
            offset = batch.get_position(self.second) - batch.get_position(self.first)
            margin = dot(offset, offset) / min_distance - min_distance
            yield EventGuard(margin, context.tolerances.length, self._raise_coincidence_error)

    def _raise_coincidence_error(self, state: State) -> None:
        raise InputError.at(
            self.owner,
            f"at {state.time:.3g} s {self.first.name} meets {self.second.name}, and both are points. "
            "Give each a size, a radius or a lane.",
        )


@dataclass(eq=False)
class SlopeState(Copyable):
    slope: float  # rad, at the end of the last step


@dataclass(eq=False)
class SlopeSensor(ForceElement[SlopeState]):
    """Reports the slope of the surface that `body` touches in `layer`, or touched last."""

    body: RigidBody
    layer: CollisionLayer
    initial_slope: float  # rad

    def __post_init__(self) -> None:
        self.owner = self.body.name
        self._channel: Channel = "drawing", Signal(self.owner, "slope", "rad")

    def make_state(self) -> SlopeState:
        return SlopeState(self.initial_slope)

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        for contact in self.layer.list_active_contacts(batch):
            if contact.material.is_supporting and self.owner in contact.body_names:
                assert isinstance(contact.geometry, VertexGeometry)
                normal = contact.geometry.compute_point_and_normal(batch)[1]
                return {self._channel: np.angle(normal * (-1j if contact.first.body is self.body else 1j))}
        return {self._channel: self.get_state(batch).slope}

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        self.get_state(state).slope = float(np.ravel(outputs[self._channel])[-1])


@dataclass(eq=False)
class TipSensorState(Copyable):
    was_flat: bool  # whether two or more points supported the base at the last poll


@dataclass(eq=False)
class TipSensor(ForceElement[TipSensorState]):
    """Records `tip` when the number of contacts of `layer` under the base of `box` falls to one."""

    box: RigidBody
    layer: CollisionLayer
    is_initially_flat: bool

    def __post_init__(self) -> None:
        self.owner = self.box.name

    def make_state(self) -> TipSensorState:
        return TipSensorState(self.is_initially_flat)

    def poll_events(self, state: State) -> Iterable[EventRecord]:
        batch = state.as_batch()
        base_normal = 1j * get_body_frame(self.box, batch).rotation
        support_count = 0
        for contact in self.layer.list_active_contacts(state):
            if self.owner in contact.body_names and isinstance(contact.geometry, VertexGeometry):
                sign = 1 if contact.first.body is self.box else -1
                normal = sign * contact.geometry.compute_point_and_normal(batch)[1]
                support_count += bool(np.abs(normal - base_normal).max() < COINCIDENCE_TOLERANCE)
        record = self.get_state(state)
        if record.was_flat and support_count == 1:
            # Polled events at t = 0 are discarded as initial modes, but the box was flat before this one.
            state.events.append(("tip", (self.owner,)))
        record.was_flat = support_count > 1
        return ()


@dataclass(eq=False)
class FootSensorState(Copyable):
    is_reported: bool = False


@dataclass(eq=False)
class FootSensor(ForceElement[FootSensorState]):
    """Records `foot` just before the lower corner of `box` first meets the floor at the foot of `slope`."""

    box: RigidBody
    slope: SurfaceSegment
    half_length: float  # m, of `box`

    def __post_init__(self) -> None:
        self.owner = self.box.name

    def make_state(self) -> FootSensorState:
        return FootSensorState()

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        if self.get_state(batch).is_reported:
            return
        slope, tolerance = self.slope, context.tolerances.length
        position = batch.get_position(self.box) - (batch.get_position(slope.carrier) if slope.carrier else 0)
        distance = slope.project_point(position).distance + slope.origin.imag / slope.tangent.imag
        remaining = np.sign(slope.tangent.imag) * distance - self.half_length
        # The lead keeps the event apart from the impact, which changes the velocity.
        yield EventGuard(remaining - _FOOT_LEAD * tolerance, tolerance, self._report_foot)

    def _report_foot(self, state: State) -> None:
        self.get_state(state).is_reported = True
        state.events.append(("foot", (self.owner,)))
