"""The ellipse of an orbit with its nearest and farthest points, and the narration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.equations import StateEquation
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.text.paragraphs import TextLine

_MIN_ECCENTRICITY, _MAX_ECCENTRICITY = 1e-3, 0.9999


@dataclass(frozen=True, kw_only=True)
class OrbitEllipse(StateIllustration):
    """Each pair is of the nearest point and the farthest. A symbol is "" if the derivation has none."""

    planet_name: str
    eccentricity: float
    is_counterclockwise: bool
    is_nearest_on_right: bool
    distance_latexes: tuple[str, str]
    speed_latexes: tuple[str, str]
    semimajor_latex: str


def plan_orbit(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for one body on an ellipse about a fixed planet, unless an engine changes its orbit."""
    equation = equations[0]
    trajectory = equation.trajectory
    if len(trajectory.bodies) != 2 or trajectory.impulses.times.any():
        return None
    index, planet = np.argsort(trajectory.masses).tolist()
    state = trajectory.at(0.0)
    offset = complex((state.positions[0, index] - state.positions[0, planet]) @ (1, 1j, 0))
    velocity = complex(state.velocities[0, index] @ (1, 1j, 0))
    parameter = float(np.linalg.norm(state.accelerations[0, index])) * abs(offset) ** 2  # G M
    if trajectory.velocities[:, planet].any() or not parameter:
        return None
    moment = (offset.conjugate() * velocity).imag  # r × v
    eccentricity_vector = -1j * velocity * moment / parameter - offset / abs(offset)
    eccentricity = abs(eccentricity_vector)
    if not _MIN_ECCENTRICITY < eccentricity < _MAX_ECCENTRICITY:
        return None
    nearest, farthest = (moment**2 / parameter / (1 + sign * eccentricity) for sign in (1, -1))
    half_period = math.pi * math.sqrt(((nearest + farthest) / 2) ** 3 / parameter)
    ellipse = OrbitEllipse(
        id=plan_id,
        body_names=(trajectory.bodies[index].name,),
        times=(0.0, min(half_period, trajectory.duration)),
        planet_name=trajectory.bodies[planet].name,
        eccentricity=eccentricity,
        is_counterclockwise=moment > 0,
        is_nearest_on_right=eccentricity_vector.real > 0,
        distance_latexes=(equation.find_symbol("m", nearest), equation.find_symbol("m", farthest)),
        speed_latexes=(
            equation.find_symbol("m/s", moment / nearest),
            equation.find_symbol("m/s", moment / farthest),
        ),
        semimajor_latex=equation.find_symbol("m", (nearest + farthest) / 2),
    )
    points = [narrator.compose_line("motion.orbit_points")]
    if any(other.principle == "angular_momentum" for other in equations):
        points.append(narrator.compose_line("momentum.reason_orbit"))
    if ellipse.semimajor_latex:
        points.append(narrator.compose_line("motion.orbit_axis"))
    stages: dict[str, Sequence[TextLine]] = {
        "ellipse": [narrator.compose_line("motion.orbit")],
        "points": points,
    }
    return Plan(ellipse, "Motion", stages)
