"""The registry of named quantities, each a function of a Trajectory with selected bodies."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from mechanim_physics import measures
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Signal, Trajectory
from mechanim_physics.trajectory.varying_inertia import compute_inertias

MeasureFunction = Callable[[Trajectory], Array]


class Quantity(NamedTuple):
    """The definition of a quantity: its SI unit, and how it is computed from a Trajectory."""

    unit: str
    measure: Callable[..., Array]  # returns shape (time,) or (time, 3)
    # "each" is per body, "all" is aggregated if no body is named, and "whole" never depends on a body.
    scope: Literal["each", "all", "whole"] = "each"
    is_vector: bool = False
    # The scale relative to which a value counts as rounding error.
    reference_magnitude: MeasureFunction | None = None
    accumulation: Literal["", "change", "integral"] = ""
    has_axis_argument: bool = False  # whether `measure` takes the reference point as its second argument
    component: int | None = None
    source: str = ""  # the force's source or kind, for a quantity of one force
    # What the impulses from `source` add to the integral.
    impulse_contribution: Literal["", "impulse", "work"] = ""
    is_force_dependent: bool = False
    # For a torque: the force on each body, whose moment about the reference point is added.
    force_measure: MeasureFunction | None = None


def _compute_velocity(trajectory: Trajectory) -> Array:
    return measures.compute_mass_weighted_mean(trajectory, trajectory.velocities)


def _compute_speed(trajectory: Trajectory) -> Array:
    return np.asarray(np.linalg.norm(_compute_velocity(trajectory), axis=1))


def _drop_rounding_error(sums: Array, terms: Array) -> Array:
    """Return `sums` with zeros where `terms` cancel to rounding error. The first axis of both is time."""
    largest = np.abs(terms).max(axis=tuple(range(1, terms.ndim)), initial=0)
    return np.asarray(np.where(np.abs(sums.T) > 1e-12 * largest, sums.T, 0.0).T)


def _compute_net_forces(trajectory: Trajectory) -> Array:
    return _drop_rounding_error(trajectory.forces.compute_net_force(), trajectory.forces.vectors)


def _sum_forces(trajectory: Trajectory) -> Array:
    return _drop_rounding_error(trajectory.forces.compute_net_force().sum(axis=1), trajectory.forces.vectors)


def _sum_torques(trajectory: Trajectory) -> Array:
    return _drop_rounding_error(trajectory.forces.compute_net_torque().sum(axis=1), trajectory.forces.torques)


def _compute_acceleration(trajectory: Trajectory) -> Array:
    return measures.compute_mass_weighted_mean(trajectory, trajectory.accelerations)


def _compute_unit_tangent(trajectory: Trajectory) -> Array:
    """Return the unit vector along the velocity, or along the acceleration at rest, shape (time, 3)."""
    velocity = _compute_velocity(trajectory)
    tangent = np.where(velocity.any(axis=1, keepdims=True), velocity, _compute_acceleration(trajectory))
    magnitude = np.linalg.norm(tangent, axis=1, keepdims=True)
    return np.asarray(tangent / np.where(magnitude > 0, magnitude, 1))


def _compute_direction(trajectory: Trajectory) -> Array:
    x, y, _ = _compute_velocity(trajectory).T
    return np.asarray(np.arctan2(y, x))


def _compute_tangential_acceleration(trajectory: Trajectory) -> Array:
    return np.asarray((_compute_acceleration(trajectory) * _compute_unit_tangent(trajectory)).sum(axis=1))


def _compute_radial_acceleration(trajectory: Trajectory) -> Array:
    return np.asarray(
        np.linalg.norm(np.cross(_compute_acceleration(trajectory), _compute_unit_tangent(trajectory)), axis=1)
    )


def _compute_angular_acceleration(trajectory: Trajectory) -> Array:
    if trajectory.known_spin_rates is not None:
        return np.asarray(trajectory.known_spin_rates.mean(axis=1))
    inertias = compute_inertias(trajectory).sum(axis=1)
    torques = trajectory.forces.compute_net_torque() - compute_inertias(trajectory, 1) * trajectory.spins
    return np.asarray(torques.sum(axis=1) / np.where(inertias > 0, inertias, np.inf))


def _sum_momentum_magnitudes(trajectory: Trajectory) -> Array:
    return np.asarray(
        (np.linalg.norm(trajectory.velocities, axis=-1) * trajectory.instantaneous_masses).sum(axis=1)
    )


def _compute_mean_speed(trajectory: Trajectory) -> Array:
    return measures.compute_mass_weighted_mean(
        trajectory, np.linalg.norm(trajectory.velocities, axis=-1, keepdims=True)
    )[:, 0]


def _estimate_angular_momentum_scale(trajectory: Trajectory) -> Array:
    """Return 1% of the largest possible angular momentum of the bodies about each other, in kg·m²/s."""
    return _sum_momentum_magnitudes(trajectory) * float(np.ptp(trajectory.positions, axis=1).max()) / 100


_make_energy_quantity = partial(Quantity, "J", scope="all", reference_magnitude=measures.kinetic_energy)
_make_dynamic_quantity = partial(Quantity, is_force_dependent=True)

QUANTITIES = {
    "time": Quantity("s", lambda trajectory: trajectory.times, "whole"),
    "mass": Quantity("kg", measures.compute_total_mass),
    "x": Quantity("m", measures.center_of_mass, component=0),
    "y": Quantity("m", measures.center_of_mass, component=1),
    "z": Quantity("m", measures.center_of_mass, component=2),
    "height": Quantity("m", measures.center_of_mass, component=1),
    "displacement": Quantity("m", measures.center_of_mass, is_vector=True, accumulation="change"),
    "distance": Quantity("m", _compute_speed, accumulation="integral"),
    "speed": Quantity("m/s", _compute_speed, reference_magnitude=_compute_mean_speed),
    "velocity": Quantity("m/s", _compute_velocity, is_vector=True, reference_magnitude=_compute_mean_speed),
    "direction": Quantity("rad", _compute_direction),
    "acceleration": _make_dynamic_quantity("m/s²", _compute_acceleration, is_vector=True),
    "tangential_acceleration": _make_dynamic_quantity("m/s²", _compute_tangential_acceleration),
    "radial_acceleration": _make_dynamic_quantity("m/s²", _compute_radial_acceleration),
    "force": _make_dynamic_quantity("N", _sum_forces, is_vector=True),
    "momentum": Quantity(
        "kg·m/s", measures.momentum, "all", is_vector=True, reference_magnitude=_sum_momentum_magnitudes
    ),
    "angle": Quantity("rad", lambda trajectory: trajectory.angles.mean(axis=1)),
    "spin": Quantity("rad/s", lambda trajectory: trajectory.spins.mean(axis=1)),
    "angular_acceleration": _make_dynamic_quantity("rad/s²", _compute_angular_acceleration),
    "torque": _make_dynamic_quantity("N·m", _sum_torques, force_measure=_compute_net_forces),
    "angular_momentum": Quantity(
        "kg·m²/s",
        measures.angular_momentum,
        "all",
        reference_magnitude=_estimate_angular_momentum_scale,
        has_axis_argument=True,
    ),
    "moment_of_inertia": Quantity("kg·m²", measures.compute_moment_of_inertia, "all", has_axis_argument=True),
    "center_of_mass_x": Quantity("m", measures.center_of_mass, "all", component=0),
    "center_of_mass_y": Quantity("m", measures.center_of_mass, "all", component=1),
    "kinetic_energy": _make_energy_quantity(measures.kinetic_energy),
    "translation_energy": _make_energy_quantity(measures.compute_translation_energy),
    "rotation_energy": _make_energy_quantity(measures.compute_rotation_energy),
    "potential_energy": _make_energy_quantity(measures.potential_energy),
    "stored_energy": _make_energy_quantity(lambda trajectory: trajectory.stored_energy),
    "lost_energy": _make_energy_quantity(lambda trajectory: trajectory.lost_energy),
    "supplied_energy": _make_energy_quantity(lambda trajectory: trajectory.supplied_energy),
    "energy": _make_energy_quantity(measures.mechanical_energy),
}


def _compute_source_force(source: str, trajectory: Trajectory) -> Array:
    return np.asarray(trajectory.forces.vectors[:, trajectory.forces.get_name_mask(source)].sum(axis=1))


def _compute_source_torque(source: str, trajectory: Trajectory) -> Array:
    return np.asarray(trajectory.forces.torques[:, trajectory.forces.get_name_mask(source)].sum(axis=1))


def _compute_source_power(source: str, trajectory: Trajectory) -> Array:
    mask = trajectory.forces.get_name_mask(source)
    translation_power = (trajectory.forces.compute_net_force(mask) * trajectory.velocities).sum(axis=(1, 2))
    return np.asarray(
        translation_power + (trajectory.forces.compute_net_torque(mask) * trajectory.spins).sum(axis=1)
    )


def _compute_source_speed(source: str, trajectory: Trajectory) -> Array:
    """Return the speed in m/s while `source` exerts a force, and otherwise 0."""
    is_acting = trajectory.forces.vectors[:, trajectory.forces.get_name_mask(source)].any(axis=(1, 2))
    return np.asarray(_compute_speed(trajectory) * is_acting)


PER_FORCE_QUANTITIES = {
    "distance": Quantity("m", _compute_source_speed, accumulation="integral"),
    "force": Quantity("N", _compute_source_force, is_vector=True),
    "torque": Quantity("N·m", _compute_source_torque),
    "power": Quantity("W", _compute_source_power),
    "work": Quantity(
        "J",
        _compute_source_power,
        reference_magnitude=measures.kinetic_energy,
        accumulation="integral",
        impulse_contribution="work",
    ),
    "impulse": Quantity(
        "N·s", _compute_source_force, is_vector=True, accumulation="integral", impulse_contribution="impulse"
    ),
}


def find_quantity(name: str) -> Quantity | None:
    """Return the quantity called `name`, or None.

    `name` is a key of QUANTITIES, or a force source joined by `_` to a key of PER_FORCE_QUANTITIES.
    The name of a vector may end in _x, _y or _z.
    """
    if name in QUANTITIES:
        return QUANTITIES[name]
    prefix, _, suffix = name.rpartition("_")
    if suffix in ("x", "y", "z"):
        vector_quantity = find_quantity(prefix)
        return (
            vector_quantity._replace(is_vector=False, component="xyz".index(suffix))
            if vector_quantity and vector_quantity.is_vector
            else None
        )
    if prefix and suffix in PER_FORCE_QUANTITIES:
        force_measure = (
            (lambda trajectory: trajectory.forces.compute_net_force(trajectory.forces.get_name_mask(prefix)))
            if suffix == "torque"
            else None
        )
        return PER_FORCE_QUANTITIES[suffix]._replace(
            measure=partial(PER_FORCE_QUANTITIES[suffix].measure, prefix),
            source=prefix,
            force_measure=force_measure,
        )
    return None


def make_signal_quantity(signal: Signal) -> Quantity:
    return Quantity(signal.unit, partial(_get_signal_values, signal), "whole")


def _get_signal_values(signal: Signal, trajectory: Trajectory) -> Array:
    return trajectory.signals[signal]


def list_quantity_names(sources: Iterable[str] = ()) -> list[str]:
    """Return the names that `find_quantity` accepts, including the per-force quantities of `sources`."""
    names = [*QUANTITIES, *(f"{source}_{name}" for source in sources for name in PER_FORCE_QUANTITIES)]
    vectors = [name for name in names if (quantity := find_quantity(name)) and quantity.is_vector]
    return [*names, *(f"{name}_{axis}" for name in vectors for axis in "xyz")]
