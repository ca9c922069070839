"""The kinds of part. Every class in this package that declares a `kind` is registered automatically."""

import importlib
import pkgutil
from functools import cache

from mechanim_physics.systems.mechanism.parts.base import MechanismPart, list_undeclared_anchor_names
from mechanim_physics.systems.mechanism.parts.implied_keys.axles import find_axle_names
from mechanim_physics.systems.mechanism.parts.implied_keys.floor_support import find_floor_supported_names
from mechanim_physics.systems.mechanism.parts.implied_keys.free_fall import find_free_fall
from mechanim_physics.systems.mechanism.parts.implied_keys.lifts import find_possible_lifts
from mechanim_physics.systems.mechanism.parts.implied_keys.slope_directions import find_slope_directions
from mechanim_physics.systems.mechanism.parts.implied_keys.surface_use import (
    find_implied_directions,
    find_implied_surfaces,
)
from mechanim_physics.systems.mechanism.parts.implied_keys.targets import find_implied_targets

__all__ = [
    "discover_part_kinds",
    "find_axle_names",
    "find_floor_supported_names",
    "find_free_fall",
    "find_implied_directions",
    "find_implied_surfaces",
    "find_implied_targets",
    "find_possible_lifts",
    "find_slope_directions",
    "list_undeclared_anchor_names",
]


@cache
def discover_part_kinds() -> dict[str, type[MechanismPart]]:
    """Import every module of this package, and return the part classes by `kind`."""
    modules = [
        importlib.import_module(module.name) for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    ]
    return {
        member.kind: member
        for module in modules
        for member in vars(module).values()
        if isinstance(member, type)
        and issubclass(member, MechanismPart)
        and member.__module__ == module.__name__
        and "kind" in vars(member)
    }
