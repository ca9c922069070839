"""Resolution of the body that a per-body quantity refers to, if a formula names none."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.errors import InputError
from mechanim_physics.quantities.registry import Quantity, find_quantity
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.trajectory import Trajectory

CENTER_OF_MASS = "center_of_mass"  # the owner's name in `final.center_of_mass.speed`
_ROTATIONAL_QUANTITIES = ("angle", "spin", "angular_acceleration", "torque")


class AmbiguousOwnerError(InputError):
    """A quantity is named without a body, and the bodies have different values of it."""


def is_per_body(name: str) -> bool:
    """Return whether the quantity `name` needs a body. Mass, work, power, energy and momentum are summed."""
    quantity = find_quantity(name)
    is_total = name == "mass" or name.endswith(("_work", "_power"))
    return quantity is not None and quantity.scope == "each" and not is_total


def check_center_of_mass_quantity(name: str, quantity: Quantity) -> None:
    """Raise InputError unless `quantity`, called `name`, is defined for the center of mass."""
    is_translational = quantity.scope == "each" and not quantity.source and name not in _ROTATIONAL_QUANTITIES
    if not is_translational and not name.startswith("momentum"):
        raise InputError.at(
            "", f"{CENTER_OF_MASS} has no {name}. It has a position, a velocity and an acceleration."
        )


def list_possible_owners(trajectory: Trajectory, name: str) -> list[str]:
    """Return the bodies that the quantity `name` may refer to; none for a total or a one-body run."""
    owners = [normalize_name(body.group or body.name) for body in trajectory.bodies]
    quantity = find_quantity(name)
    if quantity is None or not is_per_body(name) or len(set(owners)) == 1:
        return []
    indices = np.arange(len(owners))
    is_primary = np.array([not body.is_auxiliary for body in trajectory.bodies])
    is_gravity_source = np.array([body.is_gravity_source for body in trajectory.bodies])
    is_fixed_planet = is_gravity_source & ~trajectory.velocities.any(axis=(0, 2))
    filters = []
    if source := quantity.source:
        targets = [
            records.bodies[records.get_name_mask(source)]
            for records in (trajectory.forces, trajectory.impulses)
        ]
        filters += [np.array(owners) != source, np.isin(indices, np.concatenate(targets))]
    is_rotational = name.endswith(_ROTATIONAL_QUANTITIES)
    filters += [~is_fixed_planet, trajectory.inertias > 0 if is_rotational else is_primary]
    for mask in filters:
        indices = indices[mask[indices]] if mask[indices].any() else indices
    return list(dict.fromkeys(owners[index] for index in indices))


def check_owners_agree(name: str, values: Mapping[str, ArrayLike], prefix: str = "") -> None:
    """Raise AmbiguousOwnerError unless the quantity `name` has equal `values` for all owners.

    `prefix` is the text of the moment with its trailing dot, for the message.
    """
    table = np.array(list(values.values()))
    if not np.allclose(table, table[0], rtol=1e-6, atol=1e-7 * np.abs(table).max(), equal_nan=True):
        raise AmbiguousOwnerError.at(
            "",
            f"{prefix}{name} names no body, and it differs between them. "
            f"Write {format_choices(name, values, prefix)}.",
        )


def format_choices(name: str, owners: Iterable[str], prefix: str = "") -> str:
    """Return suggested references to the quantity `name`, for up to three `owners` and the center of mass."""
    choices = list(owners)[:3]
    quantity = find_quantity(name)
    if quantity and not quantity.source and name not in _ROTATIONAL_QUANTITIES:
        choices.append(CENTER_OF_MASS)
    return " or ".join(f"{prefix}{owner}.{name}" for owner in choices)
