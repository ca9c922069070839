"""The traits of a run, which decide the quantities and the overlays that apply to it."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.states.momentum_changes import find_momentum_change
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.trajectory.trajectory import Trajectory

_SPEED_TOLERANCE, _CURVATURE_TOLERANCE = 1e-7, 1e-6  # m/s or rad/s; relative


def get_force_category(kind: str) -> str:
    """Return `kind`, or "friction" for static and kinetic friction."""
    return "friction" if kind.endswith("friction") else str(kind)


def list_traits(trajectory: Trajectory) -> set[str]:
    """Return the traits of `trajectory`, which include the category of each force that acts."""
    bodies, velocities = trajectory.bodies, trajectory.velocities
    force_categories = set(map(get_force_category, [*trajectory.forces.kinds, *trajectory.impulses.kinds]))
    has_forces = bool(force_categories) or trajectory.known_accelerations is not None
    is_spinning = bool(np.abs(trajectory.spins).max() > _SPEED_TOLERANCE)
    is_moving = is_spinning or bool(np.abs(velocities).max() > _SPEED_TOLERANCE)
    has_particles = any(body.group for body in bodies)
    is_curved = is_moving and has_forces and not has_particles and _has_curved_path(trajectory)
    has_rotation = (
        is_spinning or trajectory.rotation_energies is not None or any(body.is_lever for body in bodies)
    )
    traits = {
        "forces": has_forces,
        "motion": is_moving,
        "curve": is_curved,
        "rotation": has_rotation,
        "spin": is_spinning,
        "angular_momentum": is_moving and (has_rotation or is_curved),
        "space": trajectory.is_spatial,
        "orbit": trajectory.potentials is not None or any(body.is_gravity_source for body in bodies),
        "crowd": has_particles or len(bodies) > 9,
        "event": bool(trajectory.events),
        "varying_mass": trajectory.varying_masses is not None,
        "stores": bool(trajectory.stores),
        "losses": bool(trajectory.losses),
        "supplies": bool(trajectory.supplies),
    }
    return force_categories | {name for name, is_present in traits.items() if is_present}


def list_clip_traits(variants: Sequence[SolvedVariant]) -> list[str]:
    """Return the traits of the runs of `variants`, and those of the clip as a whole."""
    traits = {trait for variant in variants for trait in list_traits(variant.lab_trajectory)}
    if len(variants) > 1:
        traits.add("variants")
    if all(map(_has_snapshots, variants)):
        traits.add("snapshots")
    return sorted(traits)


def _has_snapshots(variant: SolvedVariant) -> bool:
    collision = find_collision(variant)
    return bool((collision and collision.is_collinear) or find_momentum_change(variant))


def _has_curved_path(trajectory: Trajectory) -> bool:
    velocities, accelerations = trajectory.velocities, trajectory.accelerations
    scale = np.abs(velocities).max() * np.abs(accelerations).max()
    return bool(np.abs(np.cross(velocities, accelerations)).max() > _CURVATURE_TOLERANCE * scale)
