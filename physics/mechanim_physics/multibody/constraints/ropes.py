"""Ropes, with one constraint for each straight span. A pulley's spin couples the spans beside it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, Copyable, EventRecord, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross, dot
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal


class Attachment(NamedTuple):
    """The point to which a rope or spring is tied, or the circle around which a rope wraps."""

    body: RigidBody | None  # None for a fixed point
    offset: complex = 0j  # m, from the body's position without rotating, or else the fixed point
    arm: complex = 0j  # m, which rotates with the body
    wrap_radius: float = 0.0  # m, positive for an anticlockwise wrap
    torque_radius: float = 0.0  # m, the tension's lever arm; less than `wrap_radius` for an enlarged pulley

    def compute_kinematics(self, batch: StateBatch) -> tuple[BatchValues, BatchValues, BatchValues]:
        """Return the position, the velocity and the rotated arm."""
        if self.body is None:
            return self.offset, 0j, 0j
        position, velocity = batch.get_position(self.body), batch.get_velocity(self.body)
        if self.offset:
            position = position + self.offset
        if not self.arm:
            return position, velocity, 0j
        arm = self.arm * np.exp(1j * batch.get_angle(self.body))
        return position + arm, velocity + 1j * batch.get_spin(self.body) * arm, arm

    @property
    def initial_position(self) -> complex:
        if self.body is None:
            return self.offset
        return self.body.position + self.offset + self.arm * complex(np.exp(1j * self.body.angle))

    def make_wrenches(
        self,
        source: str,
        kind: str,
        tension: BatchValues,
        direction: BatchValues,
        sign: int,
        arm: BatchValues,
    ) -> list[Wrench]:
        """Return the wrench of `tension` (N) on the body, or none for a fixed point.

        `direction` is the span's unit vector, and `sign` is 1 at the span's start and −1 at its end.
        """
        if self.body is None:
            return []
        vector = sign * tension * direction
        if self.torque_radius:
            arm = -1j * (self.wrap_radius or self.torque_radius) * direction
            torque = sign * tension * self.torque_radius
        else:
            torque = cross(arm, vector) if self.arm else 0.0
        return [Wrench(self.body.index, source, kind, vector, arm, torque)]


def scale_wrenches(wrenches: Iterable[Wrench], factor: BatchValues) -> list[Wrench]:
    return [
        wrench._replace(vector=factor * wrench.vector, torque=factor * wrench.effective_torque)
        for wrench in wrenches
    ]


def compute_common_tangent(offset: BatchValues, radius_difference: float) -> tuple[BatchValues, BatchValues]:
    """Return the length and the direction of the tangent to two circles with centers `offset` apart.

    `radius_difference` is the end's signed wrap radius minus the start's.
    """
    if not radius_difference:
        length = abs(offset)
        return length, offset / length
    length = np.sqrt(np.maximum(abs(offset) ** 2 - radius_difference**2, 0))
    return length, offset / (length + 1j * radius_difference)


@dataclass(eq=False)
class RopeSpan(Constraint):
    """The inextensible part of `rope` between two attachments."""

    rope: RopeElement
    start: Attachment
    end: Attachment
    initial_slack: float = 0.0  # m
    min_length: float = 0.0  # m, at which the run ends, if nonzero
    is_rigid: bool = False  # whether it can also push
    force_index: int = 0  # its index along the rope
    channels: Sequence[Channel] = ()
    can_revolve: bool = False  # whether it may turn by over 90° although it has a `min_length`

    def __post_init__(self) -> None:
        start, end = self.start, self.end
        self.owner = self.rope.owner
        self.is_enforced_initially = not self.initial_slack
        self._radius_difference = end.wrap_radius - start.wrap_radius
        length, self._initial_direction = compute_common_tangent(
            end.initial_position - start.initial_position, self._radius_difference
        )
        wound_length = sum(
            sign * attachment.torque_radius * attachment.body.angle
            for sign, attachment in ((-1, start), (1, end))
            if attachment.body
        )
        self._max_length = length + self.initial_slack + wound_length

    @property
    def body_names(self) -> tuple[str, ...]:
        return tuple(attachment.body.name for attachment in (self.start, self.end) if attachment.body)

    def make_state(self) -> ConstraintState:
        return ConstraintState(is_active=self.initial_slack <= 0, is_unilateral=not self.is_rigid)

    def compute_geometry(self, batch: StateBatch) -> tuple[BatchValues, BatchValues]:
        """Return the span's length in m and its unit direction."""
        offset = self.end.compute_kinematics(batch)[0] - self.start.compute_kinematics(batch)[0]
        return self._decompose_offset(offset)

    def _decompose_offset(self, offset: BatchValues) -> tuple[BatchValues, BatchValues]:
        length, direction = compute_common_tangent(offset, self._radius_difference)
        # A signed length is smooth past the pulley, so that a step can overshoot it.
        if self.min_length and not self.can_revolve:
            length = length * np.sign(dot(self._initial_direction, offset))
            direction = offset / (length + 1j * self._radius_difference)
        return length, direction

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        start_position, start_velocity, start_arm = self.start.compute_kinematics(batch)
        end_position, end_velocity, end_arm = self.end.compute_kinematics(batch)
        length, direction = self._decompose_offset(end_position - start_position)
        bias = -(cross(direction, end_velocity - start_velocity) ** 2) / length
        gap = self._max_length - length
        if self._radius_difference:
            gap = gap + self._radius_difference * np.angle(direction / self._initial_direction)
        wrenches = []
        for sign, attachment, arm in ((1, self.start, start_arm), (-1, self.end, end_arm)):
            if attachment.body and attachment.torque_radius:
                gap = gap + sign * attachment.torque_radius * batch.get_angle(attachment.body)
            if attachment.body and attachment.arm:
                bias = bias - sign * batch.get_spin(attachment.body) ** 2 * dot(direction, arm)
            wrenches += attachment.make_wrenches(self.owner, "tension", 1, direction, sign, arm)
        return [ConstraintRow(wrenches, bias, gap)]

    def compute_gap_rate(self, batch: StateBatch) -> BatchValues:
        """Return the speed in m/s at which the span gains slack."""
        bodies = [end.body for end in (self.start, self.end) if end.body]
        return sum(
            dot(wrench.vector, batch.get_velocity(body)) + wrench.effective_torque * batch.get_spin(body)
            for wrench, body in zip(self.compute_rows(batch)[0].wrenches, bodies, strict=True)
        )

    def handle_impact(self, state: State) -> None:
        self.rope.record_taut_event(state)


@dataclass(eq=False)
class RopeState(Copyable):
    swing_angle: float  # rad, of the first span from straight down, continuous over revolutions
    is_cut: bool = False
    was_slack: bool = False  # at the last poll


class RopeElement(ForceElement[RopeState]):
    """A rope between the bodies in `body_names`. Append its `spans` before building the Model."""

    def __init__(self, name: str, body_names: Sequence[str]) -> None:
        self.owner = name
        self.spans: list[RopeSpan] = []
        self.initial_swing_angle = 0.0  # rad
        self.is_first_end_upper = True
        self._event_body_names = (*body_names, name)

    def make_state(self) -> RopeState:
        return RopeState(self.initial_swing_angle)

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        return () if self.get_state(state).is_cut else self.spans

    def cut_rope(self, state: State) -> None:
        self.get_state(state).is_cut = True
        state.events.append(("cut", self._event_body_names))

    def record_taut_event(self, state: State) -> None:
        """Record `taut` if the rope was slack and no span has slack now, even if it then rebounds."""
        if self.get_state(state).was_slack and all(
            np.max(span.compute_rows(state.as_batch())[0].gap) <= 100 * state.tolerances.length
            for span in self.spans
        ):
            state.events.append(("taut", self._event_body_names))

    def poll_events(self, state: State) -> Iterator[EventRecord]:
        record = self.get_state(state)
        is_slack = not all(span.get_state(state).is_active for span in self.spans)
        if is_slack != record.was_slack and not record.is_cut:
            yield "slack" if is_slack else "taut", self._event_body_names
        record.was_slack = is_slack

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        for span in self.spans:
            if span.min_length and not self.get_state(batch).is_cut:
                remaining = span.compute_geometry(batch)[0] - span.min_length
                yield EventGuard(remaining, context.tolerances.length, terminate_simulation)

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        record = self.get_state(batch)
        outputs: dict[Channel, BatchValues] = {
            ("drawing", Signal(self.owner, "cut", "")): float(record.is_cut)
        }
        swing_angle = record.swing_angle
        if self.spans and not record.is_cut:
            # exp(i · swing angle) at each node
            phasors = self.spans[0].compute_geometry(batch)[1] * (1j if self.is_first_end_upper else -1j)
            increments = np.angle(phasors / np.append(np.exp(1j * swing_angle), phasors)[:-1])
            increments[np.isnan(increments)] = 0
            swing_angle = swing_angle + increments.cumsum()
            for span in self.spans:
                if not span.get_state(batch).is_active:
                    slack = span.compute_rows(batch)[0].gap
                    outputs["drawing", Signal(self.owner, f"slack {span.force_index}", "m")] = slack
        return outputs | {("signals", Signal(self.owner, "swing", "rad")): swing_angle}

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        swing_angles = outputs["signals", Signal(self.owner, "swing", "rad")]
        self.get_state(state).swing_angle = float(np.ravel(swing_angles)[-1])


def terminate_simulation(state: State) -> None:
    state.is_terminal = True


@dataclass(eq=False)
class RopeEndForce(ForceElement):
    """The free end of `rope`, pulled with a prescribed tension in a fixed direction."""

    rope: RopeElement
    attachment: Attachment  # the other end of that span
    direction: complex  # the span's unit vector
    sign: int  # 1 if `attachment` is the span's start, and −1 if it is the end
    tension: CompiledExpression  # N; a negative value counts as 0
    channels: Sequence[Channel] = ()  # that record the tension

    def __post_init__(self) -> None:
        self.owner = self.rope.owner

    def _compute_tension(self, batch: StateBatch) -> BatchValues:
        return 0.0 if self.rope.get_state(batch).is_cut else np.maximum(self.tension(batch), 0)

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        arm = self.attachment.compute_kinematics(batch)[2]
        return self.attachment.make_wrenches(
            self.owner, "tension", self._compute_tension(batch), self.direction, self.sign, arm
        )

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        body = self.attachment.body
        assert body is not None
        (wrench,) = self.compute_wrenches(batch)
        power = dot(wrench.vector, batch.get_velocity(body)) + wrench.effective_torque * batch.get_spin(body)
        return {("supplies", self.owner): power}

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return dict.fromkeys(self.channels, self._compute_tension(batch))
