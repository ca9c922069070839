"""The final velocity of each body, which most collision problems ask for."""

import math

from mechanim_physics import Trajectory

FINAL_QUANTITY_UNITS = {
    "velocity_x": "m/s",
    "velocity_y": "m/s",
    "velocity_z": "m/s",
    "speed": "m/s",
    "direction": "rad",
}


def list_final_quantities(trajectory: Trajectory) -> list[str]:
    return [name for name in FINAL_QUANTITY_UNITS if trajectory.is_spatial or name != "velocity_z"]


def compute_final_states(trajectory: Trajectory) -> dict[str, dict[str, float | None]]:
    """Return the final quantities of each body that is in no particle group, by body name.

    `direction` is None unless the final velocity is nonzero and lies in the xy plane.
    """
    states = {}
    for index, body in enumerate(trajectory.bodies):
        if not body.group:
            tolerance = 1e-9 * float(abs(trajectory.velocities[:, index]).max())
            x, y, z = (
                component if abs(component) > tolerance else 0.0
                for component in trajectory.velocities[-1, index].tolist()
            )
            values = x, y, z, math.hypot(x, y, z), math.atan2(y, x) if (x or y) and not z else None
            state = dict(zip(FINAL_QUANTITY_UNITS, values, strict=True))
            states[body.name] = {name: state[name] for name in list_final_quantities(trajectory)}
    return states
