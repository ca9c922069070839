"""Rigid bodies and particles."""

from collections.abc import Callable
from dataclasses import dataclass

from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class RigidBody(Freezable):
    """A body's mass properties and initial conditions. `Model` assigns its indices."""

    name: str
    mass: float  # kg
    inertia: float | None = None  # kg·m², about the center; None for a body that no torque can rotate
    characteristic_length: float = 1.0  # m, which converts its spin to a comparable speed
    position: complex = 0j  # m
    velocity: complex = 0j  # m/s
    angle: float = 0.0  # rad
    spin: float = 0.0  # rad/s
    is_pinned: bool = False  # whether its center is fixed
    mass_function: Callable[[Array], Array] | None = None  # kg at each time, if the mass varies
    inertia_function: Callable[[Array], Array] | None = None  # kg·m² at each time, if the inertia varies
    index: int = -1  # the coordinate of its position
    angle_index: int | None = None  # the coordinate of its angle


def make_central_wrench(body: RigidBody, source: str, kind: str, vector: BatchValues) -> Wrench:
    """Return the force or impulse `vector` at the center of `body`."""
    return Wrench(body.index, source, kind, vector, 0j, 0.0)
