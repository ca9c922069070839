"""Coulomb friction with uniform pressure under a disk, a ring or a rod that is seen from above."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.planar_friction import PlanarFrictionContact
from mechanim_physics.multibody.elements import Constraint, ConstraintRow
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import Channel, State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, FORCE_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.numerics.chebyshev import interpolate_node_values
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal

_FAR_FIELD_RATIO = 3.0  # of the slip speed to the rim speed, above which quadrature is exact
_TINY = 1e-150


class Footprint(Enum):
    """The area that bears a body's weight. Its size is a radius or half a length."""

    DISK = auto()
    RING = auto()
    ROD = auto()


_MEAN_RADII = {Footprint.DISK: 2 / 3, Footprint.RING: 1.0, Footprint.ROD: 1 / 2}  # relative to the size


@cache
def _get_quadrature_rule(footprint: Footprint) -> tuple[PlanarArray, Array]:
    """Return points of a `footprint` of size 1, and weights whose sum is 1."""
    nodes, weights = np.polynomial.legendre.leggauss(10)
    if footprint is Footprint.ROD:
        return nodes.astype(complex), weights / 2
    ring = np.exp(1j * math.tau * np.arange(24) / 24)
    if footprint is Footprint.RING:
        return ring.astype(complex), np.full(24, 1 / 24)
    return np.outer(np.sqrt((nodes + 1) / 2), ring).ravel(), weights.repeat(24) / 48


def _compute_elliptic_integrals(modulus: Array) -> tuple[Array, Array]:
    """Return K and (K − E) / `modulus`², by the arithmetic-geometric mean, with no cancellation."""
    mean, geometric_mean = np.ones_like(modulus), np.sqrt(np.maximum(1 - modulus**2, 1e-30))
    term, total = np.ones_like(modulus), np.full_like(modulus, 0.5)
    for index in range(10):
        mean, geometric_mean = (mean + geometric_mean) / 2, np.sqrt(mean * geometric_mean)
        term = term**2 * modulus / (4 * mean)
        total = total + 2.0**index * term**2
    return math.pi / (2 * mean), math.pi / (2 * mean) * total


def _compute_circular_friction(footprint: Footprint, ratio: Array) -> tuple[Array, Array]:
    """Return the force and torque magnitudes at a `ratio` of the slip speed to the rim speed."""
    is_inside = ratio <= 1
    modulus = np.minimum(ratio, 1 / np.maximum(ratio, 1))
    first_kind, difference = _compute_elliptic_integrals(modulus)
    second_kind = first_kind - modulus**2 * difference
    remainder = first_kind - difference  # (E − (1 − k²) K) / k²
    if footprint is Footprint.RING:
        pair = (2 / math.pi * modulus * remainder, 2 / math.pi * second_kind)
        return np.where(is_inside, *pair), np.where(is_inside, *pair[::-1])
    force = 4 / (3 * math.pi) * (second_kind + remainder) * np.where(is_inside, modulus, 1)
    inner_torque = (3 - 2 * modulus**2) * second_kind + modulus**2 * remainder
    outer_torque = (second_kind + (3 * modulus**2 - 2) * remainder) * ratio
    return force, 4 / (9 * math.pi) * np.where(is_inside, inner_torque, outer_torque)


def compute_mean_slip_direction(
    footprint: Footprint, velocity: PlanarArray, rim_speed: Array
) -> tuple[PlanarArray, Array]:
    """Return the means of the unit slip vector and of its moment, for a `footprint` of size 1.

    `velocity` is that of the center, in the body's frame. `rim_speed` is the spin times the size.
    """
    # Sums replace matrix products here, since BLAS would start threads for these small arrays.
    points, weights = _get_quadrature_rule(footprint)
    slips = velocity[:, None] + 1j * np.outer(rim_speed, points)
    directions = slips / (abs(slips) + _TINY)
    is_far = np.abs(velocity) >= _FAR_FIELD_RATIO * abs(rim_speed)
    scaled = velocity / np.where(is_far, abs(velocity) + _TINY, rim_speed)
    if footprint is Footprint.ROD:
        axial, ends = scaled.real, scaled.imag + np.array([[-1.0], [1.0]])
        speeds = np.hypot(axial, ends)
        logarithm = np.diff(np.arcsinh(ends / (abs(axial) + _TINY)), axis=0)[0]
        force = (axial * logarithm + 1j * (speeds[1] - speeds[0])) / 2
        mean_speed = (np.diff(ends * speeds, axis=0)[0] + axial**2 * logarithm) / 4
        torque = mean_speed - dot(force, scaled)
    else:
        magnitude, torque = _compute_circular_friction(footprint, np.abs(scaled))
        force = magnitude * scaled / (abs(scaled) + _TINY)
    return (
        np.where(is_far, (directions * weights).sum(axis=1), force * np.sign(rim_speed)),
        np.where(
            is_far,
            (rim_speed != 0) * (dot(1j * points, directions) * weights).sum(axis=1),
            torque * np.sign(rim_speed),
        ),
    )


@dataclass(eq=False)
class SpinFrictionContact(PlanarFrictionContact):
    """A contact over an area, in which sliding and spinning share the friction and stop together."""

    footprint: Footprint = Footprint.DISK
    size: float = 1.0  # m

    def _compute_rim_speed(self, batch: StateBatch) -> Array:
        spin = batch.get_spin(self.body) - (batch.get_spin(self.turntable) if self.turntable else 0.0)
        return np.asarray(spin * self.size)

    def _make_couples(self, regime: str, torque: BatchValues) -> list[Wrench]:
        couples = [Wrench(self.body.index, self.owner, f"{regime}_friction", 0j, torque=torque)]
        if self.turntable:
            couples.append(
                Wrench(self.turntable.index, self.body.name, f"{regime}_rubbing", 0j, torque=-torque)
            )
        return couples

    def _store_slip_direction(self, state: State) -> float:
        """Record the direction of the slip and the spin together, and return their magnitude in m/s."""
        batch = state.as_batch()
        velocity, rim_speed = self._compute_slip_velocity(batch)[0], self._compute_rim_speed(batch)[0]
        if speed := math.hypot(abs(velocity), rim_speed):
            record = self.get_state(state)
            record.slip_direction, record.spin_direction = complex(velocity / speed), float(rim_speed / speed)
        return speed

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        if record.breakaway_time != state.time:
            was_slipping = record.is_slipping
            record.is_slipping = self._store_slip_direction(state) > state.tolerances.speed
            if was_slipping and not record.is_slipping:
                state.velocities[abs(state.velocities) < state.tolerances.speed] = 0
        record.is_slipping |= not record.friction_coefficients.static
        return [self] if record.is_enabled and not record.is_slipping else []

    def commit_step(self, state: State, outputs: Mapping[Channel, BatchValues]) -> None:
        record = self.get_state(state)
        velocity, rim_speed = (outputs["drawing", signal][-1] for signal in self._list_slip_signals())
        if record.is_slipping and (speed := math.hypot(abs(velocity), rim_speed)):
            record.slip_direction, record.spin_direction = complex(velocity / speed), float(rim_speed / speed)

    def _list_slip_signals(self) -> list[Signal]:
        return [Signal(self.body.name, name, "m/s") for name in ("slip", "rim slip")]

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        channel = ("drawing", self._list_slip_signals()[1])
        return {**super().compute_outputs(batch), channel: self._compute_rim_speed(batch)}

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        return [*super().compute_rows(batch), ConstraintRow(self._make_couples("static", self.size))]

    def _project_slip(self, batch: StateBatch) -> Array:
        """Return the slip in m/s along its direction at the start of the step."""
        record = self.get_state(batch)
        translation = dot(record.slip_direction, self._compute_slip_velocity(batch))
        return np.asarray(translation + record.spin_direction * self._compute_rim_speed(batch))

    def _compute_friction(self, batch: StateBatch) -> tuple[PlanarArray, Array]:
        """Return the kinetic force in N and torque in N·m, which do not reverse past a stop."""
        record = self.get_state(batch)
        projection = self._project_slip(batch)
        is_significant = abs(projection) > FORCE_TOLERANCE * abs(projection).max()
        sign = np.sign(projection)
        velocity = np.where(is_significant, sign * self._compute_slip_velocity(batch), record.slip_direction)
        rim_speed = np.where(is_significant, sign * self._compute_rim_speed(batch), record.spin_direction)
        axis = np.exp(1j * batch.get_angle(self.body)) if self.footprint is Footprint.ROD else 1.0
        force, torque = compute_mean_slip_direction(
            self.footprint, np.asarray(velocity / axis, complex), rim_speed
        )
        return -record.kinetic_force * force * axis, -record.kinetic_force * self.size * torque

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        if not self.get_state(batch).kinetic_force:
            return []
        force, torque = self._compute_friction(batch)
        return [*self._make_wrench_pair(batch, "kinetic", force), *self._make_couples("kinetic", torque)]

    def compute_stiff_direction(self, batch: StateBatch) -> tuple[RigidBody, BatchValues, BatchValues] | None:
        return None if self.get_state(batch).spin_direction else super().compute_stiff_direction(batch)

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        if not (powers := dict(super().compute_powers(batch))):
            return powers
        powers["losses", "friction"] -= (
            self._compute_friction(batch)[1] * self._compute_rim_speed(batch) / self.size
        )
        return powers

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        record = self.get_state(batch)
        if not (record.is_enabled and record.friction_coefficients.static):
            return
        if record.is_slipping:
            tolerance = context.tolerances.speed
            yield EventGuard(self._project_slip(batch), tolerance / 100, self._end_slip)
            yield from list(super().build_guards(batch, context))[1:]
        elif self in context.multipliers:
            # The loads as fractions of their limits. By convexity, friction holds if their sum is below 1.
            loads = context.multipliers[self] / (record.friction_coefficients.static * record.weight)
            forces, torques = loads[:, :2] @ (1, 1j), loads[:, 2] / _MEAN_RADII[self.footprint]
            squared_forces, squared_torques = abs(forces) ** 2, torques**2
            margin = 1 - squared_forces - squared_torques
            action = partial(self._break_away, batch.times, forces, torques)
            yield EventGuard(margin, FORCE_TOLERANCE, action)
            if min(squared_forces.max(), squared_torques.max()) > COINCIDENCE_TOLERANCE**2:
                yield EventGuard(margin**2 - 4 * squared_forces * squared_torques, FORCE_TOLERANCE, action)

    def _break_away(self, times: Array, forces: BatchValues, torques: Array, state: State) -> None:
        """Start a slip against the static `forces` and `torques`, which are fractions of their limits."""
        fraction = (state.time - times[0]) / (times[-1] - times[0])
        force, torque = (abs(interpolate_node_values(loads, fraction)) for loads in (forces, torques))
        record = self.get_state(state)
        if min(force, torque) > COINCIDENCE_TOLERANCE:
            raise InputError.at(
                f"{self.body.name}.friction",
                f"at {state.time:.3g} s a force and a torque together may set {self.body.name} sliding from "
                "rest, which is not solved. Give it a starting speed or spin, or a hinge.",
            )
        record.spin_direction = 0.0
        if force > torque:
            self._start_slip(times, forces, state)
        else:
            record.is_slipping, record.breakaway_time, record.slip_direction = True, state.time, 0j
            record.spin_direction = -float(np.sign(interpolate_node_values(torques, fraction)))
