"""Detection of the speeds at which a body stops accelerating: a terminal speed, and that of a belt."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import Trajectory
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import LabelAnchor

_TERMINAL_TOLERANCE = 0.01  # of the net force, relative to the drag


def is_terminal_state(frame: Trajectory, body_index: int) -> bool:
    """Return whether drag balances the other forces on the moving body, in the first sample of `frame`."""
    forces = frame.forces
    is_drag = (forces.bodies == body_index) & np.isin(forces.kinds, ("drag", "air"))
    drag = forces.vectors[0, is_drag].sum(axis=0)
    net_force = frame.accelerations[0, body_index] * frame.bodies[body_index].mass
    is_opposed = drag @ frame.velocities[0, body_index] < 0
    return bool(is_opposed and np.linalg.norm(net_force) < _TERMINAL_TOLERANCE * np.linalg.norm(drag))


def has_terminal_speed(variant: SolvedVariant, body_index: int) -> bool:
    """Return whether the body accelerates at first, and has its terminal speed at the end of the run."""
    trajectory = variant.lab_trajectory
    initial, final = (
        is_terminal_state(trajectory.at(time, before=time > 0), body_index)
        for time in (0.0, trajectory.duration)
    )
    return final and not initial


def find_reached_belt(variant: SolvedVariant, body_index: int, times: tuple[float, float]) -> str:
    """Return the name of the belt on which the body slips at `times[0]` and not at `times[1]` (s), or ""."""
    states = variant.lab_trajectory.at(times)
    forces = states.forces
    is_slipping = (forces.bodies == body_index) & (forces.kinds == "kinetic_friction")
    velocities = {  # m/s, by the belt's name
        anchor.key.rpartition(".")[0]: (variant.entries[anchor.key].value, 0, 0)
        for anchor in variant.visuals.annotation_anchors
        if isinstance(anchor, LabelAnchor) and anchor.belt_direction
    }
    for source in forces.sources[is_slipping & forces.vectors[0].any(axis=1)].tolist():
        velocity = velocities.get(normalize_name(source))
        if velocity and np.allclose(states.velocities[1, body_index], velocity):
            return str(source)
    return ""
