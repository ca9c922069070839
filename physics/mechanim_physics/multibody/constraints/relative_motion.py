"""Constraints that prescribe a body's motion relative to another body, a current or a rope."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.constraints.prescribed_motion import (
    ZERO_EXPRESSION,
    MotionDriver,
    MotionProfile,
)
from mechanim_physics.multibody.constraints.ropes import RopeSpan
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ForceElement
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, Copyable, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.forces import Wrench


@dataclass(frozen=True)
class ReferenceFrame:
    """The frame of `body`, or else one that translates at `velocity`."""

    body: RigidBody | None = None
    velocity: complex = 0j  # m/s
    is_rotating: bool = False  # whether the axes rotate with `body`


class RelativeMotionDriver(MotionDriver):
    """Drives `body` in `frame`, whose body takes the reaction.

    With a `precondition`, the driver acts only while that holds.
    """

    def __init__(
        self,
        body: RigidBody,
        profiles: Sequence[MotionProfile],
        frame: ReferenceFrame,
        precondition: Callable[[State], bool] | None = None,
    ) -> None:
        super().__init__(body, profiles)
        self.frame = frame
        self._precondition = precondition

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return [self] if self._precondition is None or self._precondition(state) else []

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        reference = self.frame.body
        rotation, spin, arm, velocity = 1.0, 0.0, 0j, 0j
        if reference and self.frame.is_rotating:
            rotation = np.exp(1j * (batch.get_angle(reference) - reference.angle))
            spin = batch.get_spin(reference)
            arm = batch.get_position(self.body) - batch.get_position(reference)
            velocity = batch.get_velocity(self.body) - batch.get_velocity(reference)
        # The Coriolis and centrifugal accelerations.
        inertial_acceleration = -2j * spin * velocity - spin**2 * arm
        rows = []
        for get_axis, acceleration, speed in self.get_state(batch).profiles:
            assert get_axis is not None
            axis = get_axis(batch) * rotation
            wrenches = [Wrench(self.body.index, "drive", "drive", axis, torque=0.0)]
            if reference:
                wrenches.append(Wrench(reference.index, self.body.name, "static_rubbing", -axis, arm))
            bias = dot(axis, inertial_acceleration) - acceleration(batch)
            velocity_target = speed(batch) + dot(axis, self.frame.velocity) if speed else None
            rows.append(ConstraintRow(wrenches, bias, 0.0, velocity_target))
        return rows


@cache
def _get_quadrature_rule() -> tuple[Array, Array]:
    """Return the Gauss–Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    return (nodes + 1) / 2, weights / 2


@dataclass(eq=False)
class ClimbState(Copyable):
    acceleration: CompiledExpression  # m/s²
    speed: float  # m/s, at `time`
    distance: float = 0.0  # m, at `time`
    time: float = 0.0  # s


class RopeClimb(ForceElement[ClimbState]):
    """A prescribed distance along a rope. `sign` is 1 if a positive speed shortens the span, else −1."""

    def __init__(self, owner: str, sign: float, initial_speed: float) -> None:
        self.owner = owner
        self._sign = sign
        self._initial_speed = initial_speed
        self._initial_acceleration = ZERO_EXPRESSION

    def make_state(self) -> ClimbState:
        return ClimbState(self._initial_acceleration, self._initial_speed)

    def set_initial_profile(self, acceleration: CompiledExpression, speed: CompiledExpression | None) -> None:
        """Set the acceleration from t = 0. The constructor's `initial_speed` already includes `speed`."""
        self._initial_acceleration = acceleration

    def set_profile(
        self, acceleration: CompiledExpression, speed: CompiledExpression | None, state: State
    ) -> None:
        """Set the motion from the time of `state`."""
        self.commit_step(state, {})
        record = self.get_state(state)
        record.acceleration = acceleration
        if speed:
            record.speed = float(speed.evaluate_at_time(state.time))

    def _integrate_acceleration(self, record: ClimbState, times: Array) -> tuple[Array, Array]:
        """Return the distances in m and the speeds in m/s at `times`, within one step of `record.time`."""
        nodes, weights = _get_quadrature_rule()
        intervals = times - record.time
        node_times = record.time + np.outer(intervals, nodes)
        accelerations = record.acceleration.evaluate_at_time(node_times) * np.ones_like(node_times)
        return (
            record.distance
            + intervals * (record.speed + intervals * (accelerations @ (weights * (1 - nodes)))),
            record.speed + intervals * (accelerations @ weights),
        )

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        record = self.get_state(state)
        distances, speeds = self._integrate_acceleration(record, np.array([state.time]))
        record.distance, record.speed, record.time = float(distances[0]), float(speeds[0]), state.time

    def shorten_row(self, row: ConstraintRow, batch: StateBatch) -> ConstraintRow:
        """Return the `row` of a span with the climbed distance subtracted from its length."""
        record = self.get_state(batch)
        distances, speeds = self._integrate_acceleration(record, batch.times)
        return ConstraintRow(
            row.wrenches,
            row.bias - self._sign * record.acceleration(batch),
            row.gap - self._sign * distances,
            row.prescribed_velocity + self._sign * speeds,
        )


@dataclass(eq=False)
class ClimbedSpan(RopeSpan):
    """A span along which the body at either end climbs."""

    climbs: Sequence[RopeClimb] = ()

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        (row,) = super().compute_rows(batch)
        for climb in self.climbs:
            row = climb.shorten_row(row, batch)
        return [row]
