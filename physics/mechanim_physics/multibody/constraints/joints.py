"""Joints between bodies, and temporary holds on a body."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.runtime_expressions import CompiledExpression
from mechanim_physics.multibody.state import Channel, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class RevoluteJoint(Constraint):
    """Holds a point of `child` at a point of `parent`, or at the fixed point `offset` if that is None."""

    child: RigidBody
    parent: RigidBody | None
    child_arm: complex = 0j  # m, from the child's center, at an angle of 0
    parent_arm: complex = 0j  # m, from the parent's center, at an angle of 0
    offset: complex = 0j  # m, from the parent's point to the child's, which does not rotate
    arm_scale: CompiledExpression | None = None  # a function of time that multiplies `parent_arm`
    kind: str = "joint"  # of the force
    source: str = ""  # of the force; by default, the other body
    should_inherit_angle: bool = False  # whether a child with no inertia records the parent's rotation

    def __post_init__(self) -> None:
        self.owner = self.source or (self.parent.name if self.parent else self.child.name)
        self._arm_scale_derivatives = (
            (self.arm_scale.time_derivative, self.arm_scale.time_derivative.time_derivative)
            if self.arm_scale
            else None
        )

    @property
    def body_names(self) -> tuple[str, ...]:
        return (self.child.name, self.parent.name) if self.parent else (self.child.name,)

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        child_arm, bias = compute_arm_kinematics(self.child, self.child_arm, batch)
        gap = batch.get_position(self.child) + child_arm - self.offset
        parent_arm = prescribed_velocity = 0j
        if parent := self.parent:
            parent_arm, parent_bias = compute_arm_kinematics(parent, self.parent_arm, batch)
            if self.arm_scale and self._arm_scale_derivatives:
                scale = self.arm_scale(batch)
                rate, acceleration = (derivative(batch) for derivative in self._arm_scale_derivatives)
                prescribed_velocity = rate * parent_arm
                # The centripetal, radial and Coriolis accelerations.
                parent_bias = (
                    scale * parent_bias + (acceleration + 2j * rate * batch.get_spin(parent)) * parent_arm
                )
                parent_arm = scale * parent_arm
            gap = gap - batch.get_position(parent) - parent_arm
            bias = bias - parent_bias
        rows = []
        source = self.source or (parent.name if parent else "hinge")
        for axis in (1 + 0j, 1j):
            wrenches = [Wrench(self.child.index, source, self.kind, axis, child_arm)]
            if parent:
                wrenches.append(
                    Wrench(parent.index, self.source or self.child.name, self.kind, -axis, parent_arm)
                )
            rows.append(
                ConstraintRow(wrenches, dot(axis, bias), dot(axis, gap), dot(axis, prescribed_velocity))
            )
        return rows

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if not (self.should_inherit_angle and self.parent):
            return {}
        index = self.child.index
        return {
            ("angles", index): batch.get_angle(self.parent),
            ("spins", index): batch.get_spin(self.parent),
        }


def compute_arm_kinematics(
    body: RigidBody, arm: complex, batch: StateBatch
) -> tuple[BatchValues, BatchValues]:
    """Return `arm` rotated by the angle of `body`, and the centripetal acceleration of its end in m/s²."""
    if not arm:
        return 0j, 0j
    rotated_arm = arm * np.exp(1j * batch.get_angle(body))
    return rotated_arm, -(batch.get_spin(body) ** 2) * rotated_arm


@dataclass(eq=False)
class AngleConstraint(Constraint):
    """Keeps the spins of `child` and `parent` equal."""

    child: RigidBody
    parent: RigidBody
    source: str = ""  # of the torque; by default, the other body
    is_initially_enabled: bool = True

    def __post_init__(self) -> None:
        self.owner = self.source or self.parent.name

    @property
    def body_names(self) -> tuple[str, ...]:
        return self.child.name, self.parent.name

    def make_state(self) -> ConstraintState:
        return ConstraintState(is_enabled=self.is_initially_enabled)

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        wrenches = [
            Wrench(body.index, self.source or other.name, "joint", 0j, torque=sign)
            for body, other, sign in ((self.child, self.parent, 1.0), (self.parent, self.child, -1.0))
        ]
        return [ConstraintRow(wrenches)]


def make_weld_constraints(
    child: RigidBody, parent: RigidBody, state: State, should_rotate: bool
) -> tuple[Constraint, ...]:
    """Return constraints that keep `child` at its offset from `parent` in `state`.

    If `should_rotate`, the offset and the child rotate with `parent`.
    """
    offset = complex(state.positions[child.index] - state.positions[parent.index])
    if not should_rotate or parent.inertia is None:
        return (RevoluteJoint(child, parent, offset=offset),)
    parent_arm = complex(offset * np.exp(-1j * state.as_batch().get_angle(parent))[0])
    joint = RevoluteJoint(child, parent, parent_arm=parent_arm)
    return (joint,) if child.inertia is None else (joint, AngleConstraint(child, parent))


@dataclass(eq=False)
class HoldState(ConstraintState):
    is_released: bool = False
    unit_wrench: Wrench | None = None  # along the initial net force and torque, once those are known


@dataclass(eq=False)
class HoldConstraint(Constraint[HoldState]):
    """Keeps `body` at rest until `release_body`. It acts only if the body would accelerate at t = 0."""

    body: RigidBody
    is_requested: bool = True  # False to leave the body free

    def __post_init__(self) -> None:
        self.owner = self.body.name

    def make_state(self) -> HoldState:
        return HoldState(is_enabled=False, is_released=not self.is_requested)

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        record = self.get_state(batch)
        if record.is_released or record.is_enabled or batch.times[0]:
            return
        body = self.body
        if speed := abs(batch.get_velocity(body)[0]):
            raise InputError.at(
                body.name, f"a body is aimed_at this, so it must start at rest, not at {speed:.3g} m/s."
            )
        accelerations = context.accelerations[0]
        angular_acceleration = 0.0 if body.angle_index is None else accelerations[body.angle_index].real
        force, torque = (
            complex(body.mass * accelerations[body.index]),
            (body.inertia or 0.0) * angular_acceleration,
        )
        if norm := abs(force) + abs(torque) / body.characteristic_length:
            unit_wrench = Wrench(body.index, "hand", "applied", force / norm, torque=torque / norm)
            yield EventGuard(-1.0, 0.0, partial(self._enable_hold, unit_wrench))

    def _enable_hold(self, unit_wrench: Wrench, state: State) -> None:
        record = self.get_state(state)
        record.is_enabled, record.unit_wrench = True, unit_wrench

    def release_body(self, state: State) -> None:
        record = self.get_state(state)
        record.is_enabled, record.is_released = False, True

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        unit_wrench = self.get_state(batch).unit_wrench
        assert unit_wrench is not None
        return [ConstraintRow([unit_wrench])]
