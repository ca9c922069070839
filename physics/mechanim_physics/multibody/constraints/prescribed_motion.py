"""Constraints that prescribe a body's motion. Each multiplier is the driving force or torque."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross, dot
from mechanim_physics.trajectory.forces import Wrench

ZERO_EXPRESSION = CompiledExpression(0.0)


class MotionProfile(NamedTuple):
    """The prescribed motion along one axis."""

    axis: Callable[[StateBatch], BatchValues] | None  # gives the unit direction; None for the rotation
    acceleration: CompiledExpression = ZERO_EXPRESSION  # m/s² or rad/s²
    speed: CompiledExpression | None = None  # m/s or rad/s, which an impulse imposes; None accepts any


@dataclass(eq=False, kw_only=True)
class MotionDriverState(ConstraintState):
    profiles: list[MotionProfile]
    leg_index: int = 0  # of a WaypointDriver


class MotionDriver(Constraint[MotionDriverState]):
    """Drives `body` with one row for each of `profiles`."""

    is_driven = True

    def __init__(self, body: RigidBody, profiles: Sequence[MotionProfile]) -> None:
        self.owner = body.name
        self.body = body
        self._initial_profiles = list(profiles)

    def make_state(self) -> MotionDriverState:
        return MotionDriverState(profiles=list(self._initial_profiles))

    def set_initial_profile(self, acceleration: CompiledExpression, speed: CompiledExpression | None) -> None:
        """Set the motion along the first axis from t = 0. Call this before building the Model."""
        self._initial_profiles[0] = MotionProfile(self._initial_profiles[0].axis, acceleration, speed)

    def set_profile(
        self, acceleration: CompiledExpression, speed: CompiledExpression | None, state: State
    ) -> None:
        """Set the motion along the first axis from the time of `state`."""
        profiles = self.get_state(state).profiles
        profiles[0] = MotionProfile(profiles[0].axis, acceleration, speed)

    def release_body(self, state: State) -> None:
        """Stop driving the body from the time of `state`."""
        self.get_state(state).is_enabled = False

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        rows = []
        for axis, acceleration, speed in self.get_state(batch).profiles:
            wrench = (
                make_central_wrench(self.body, "drive", "drive", axis(batch))
                if axis
                else Wrench(self.body.index, "drive", "drive", 0j, torque=1.0)
            )
            rows.append(ConstraintRow([wrench], -acceleration(batch), 0.0, speed(batch) if speed else None))
        return rows


def make_constant_direction(direction: complex) -> Callable[[StateBatch], complex]:
    return lambda batch: direction


@dataclass(eq=False)
class CircularMotionDriver(Constraint):
    """Drives `body` anticlockwise on a circle about the origin."""

    body: RigidBody
    radius: float  # m
    speed: CompiledExpression  # m/s

    is_driven = True

    def __post_init__(self) -> None:
        self.owner = self.body.name
        self._acceleration = self.speed.time_derivative

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        position = batch.get_position(self.body)
        distance = abs(position)
        outward = position / distance
        radial, tangential = (
            make_central_wrench(self.body, "drive", "drive", direction)
            for direction in (outward, 1j * outward)
        )
        centripetal = cross(outward, batch.get_velocity(self.body)) ** 2 / distance
        return [
            ConstraintRow([radial], centripetal, distance - self.radius),
            ConstraintRow([tangential], -self._acceleration(batch), 0.0, self.speed(batch)),
        ]


class WaypointDriver(MotionDriver):
    """Drives `body` at `speed` (m/s) in straight legs through `waypoints`, and ends the run at the last."""

    def __init__(self, body: RigidBody, waypoints: Sequence[complex], speed: CompiledExpression) -> None:
        self._waypoints = tuple(waypoints)
        self._speed = speed
        super().__init__(body, self._build_leg_profiles(0))

    def compute_leg_direction(self, leg_index: int) -> complex:
        """Return the unit vector from waypoint `leg_index` to the next."""
        offset = self._waypoints[leg_index + 1] - self._waypoints[leg_index]
        return offset / abs(offset)

    def _build_leg_profiles(self, leg_index: int) -> list[MotionProfile]:
        direction = self.compute_leg_direction(leg_index)
        return [
            MotionProfile(make_constant_direction(direction), self._speed.time_derivative, self._speed),
            MotionProfile(make_constant_direction(1j * direction), ZERO_EXPRESSION, ZERO_EXPRESSION),
        ]

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        leg_index = self.get_state(batch).leg_index
        offset = self._waypoints[leg_index + 1] - batch.get_position(self.body)
        remaining = dot(self.compute_leg_direction(leg_index), offset)
        yield EventGuard(remaining, context.tolerances.length, self._handle_waypoint)

    def _handle_waypoint(self, state: State) -> None:
        record = self.get_state(state)
        state.has_unnamed_event = True
        if record.leg_index + 2 == len(self._waypoints):
            state.is_terminal = True
        else:
            record.leg_index += 1
            record.profiles = self._build_leg_profiles(record.leg_index)
