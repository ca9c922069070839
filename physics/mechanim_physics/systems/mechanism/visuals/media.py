"""The outline of the solid or liquid through which a body moves while a force acts on it."""

import numpy as np

from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration


def build_medium_decorations(
    body: BodySpec, source: str, kind: str, trajectory: Trajectory, display_unit: float
) -> list[Decoration]:
    """Return the medium that exerts the force `source` on `body`. `kind` is "solid" or "liquid".

    Its entry face is where the force begins. If the body exits, its far face is where the force ends.
    """
    forces = trajectory.forces
    active_indices = np.flatnonzero(forces.vectors[:, forces.sources == source].any(axis=(1, 2)))
    if not len(active_indices):
        return []
    first, last = max(active_indices[0] - 1, 0), active_indices[-1]
    centers = trajectory.positions[:, body.index] @ (1, 1j, 0) + body.display_offset
    path = centers[first : last + 1]
    inward = -1j if kind == "liquid" else _find_nearest_axis(path)
    # In these coordinates x points inward from the entry face.
    local_path, local_exit_path = ((points - path[0]) / inward for points in (path, centers[last:]))
    body_extent = max(body.visual.half_width, body.visual.half_height)
    # A body that sinks from rest starts submerged, while a boat stays at the surface.
    starts_submerged = not first and not trajectory.velocities[0, body.index].any() and local_path.real.any()
    near = min(local_path.real.min(), 0) - 2 * body_extent * starts_submerged
    does_exit = local_exit_path.real.max() > local_path.real.max() + body_extent / 10
    far = local_path.real.max() + (0 if does_exit else body_extent + display_unit)
    margin = body_extent + (3 * display_unit if inward.real else 8 * display_unit)
    low, high = local_path.imag.min() - margin, local_path.imag.max() + margin
    corners = np.array([complex(near, low), complex(near, high), complex(far, high), complex(far, low)])
    corners = path[0] + inward * corners
    if (
        kind == "solid" and body.surface_name and not np.ptp(path.imag)
    ):  # the solid rests on the body's surface
        corners = corners.real + 1j * corners.imag.clip(path[0].imag - body.visual.half_height)
    return [PolylineDecoration.from_points("liquid" if kind == "liquid" else "solid", corners, name=source)]


def _find_nearest_axis(path: PlanarArray) -> complex:
    """Return the axis direction (±1 or ±i) that is nearest to the largest displacement along `path`."""
    max_displacement = path[np.abs(path - path[0]).argmax()] - path[0]
    return complex(1j ** round(2 * float(np.angle(max_displacement)) / np.pi))
