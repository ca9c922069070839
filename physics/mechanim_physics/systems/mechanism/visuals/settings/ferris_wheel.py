"""The Ferris wheel that carries a body around a vertical circle at constant speed."""

import re
from dataclasses import dataclass, replace

import numpy as np

from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.array_types import to_xyz
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup
from mechanim_physics.visuals.shapes import Box, Disc
from mechanim_physics.visuals.visual_model import VisualModel

_WHEEL_PATTERN = re.compile(r"ferris|(big|observation)[ _]wheel", re.IGNORECASE)
_OTHER_RIDE_PATTERN = re.compile(
    r"\b(loop|pilot|driver|(air|aero)?plane|jet|(roller)?coaster|swing|rope|vine|hill|hump|dip|track)",
    re.IGNORECASE,
)
_SEAT_COUNT = 6
# In radii of the wheel.
_RIDER_HEIGHT, _OBJECT_SIZE, _BASE_DEPTH, _BASE_HALF_WIDTH = 0.62, 0.3, 1.36, 0.55
# In heights of a rider, from the rider's center.
_GONDOLA_POINTS = np.array([-0.32, -0.32 - 0.22j, -0.2 - 0.37j, 0.26 - 0.37j, 0.38 - 0.22j, 0.38, -0.32])


@dataclass(frozen=True)
class FerrisWheelDecoration(Decoration):
    """Spokes and upright seats that rotate about the origin with the body `rider_name`."""

    rider_name: str
    seat_points: tuple[complex, ...]  # m, from a point on the rim

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        rotations = np.exp(2j * np.pi * np.arange(_SEAT_COUNT) / _SEAT_COUNT)
        tips = np.outer(poses.get_center(self.rider_name) @ (1, 1j), rotations)
        spokes = (tips[..., None] * (0, 1)).reshape(len(tips), -1)
        return [
            Outline("spoke", to_xyz(spokes)[..., :2]),
            *(Outline("gondola", to_xyz(tip[:, None] + self.seat_points)[..., :2]) for tip in tips.T),
        ]


def add_ferris_wheel(
    builder: ModelBuilder, trajectory: Trajectory, visuals: VisualModel, wording: str
) -> VisualModel:
    """Return `visuals` with a person on a vertical circle seated, on a Ferris wheel if `wording` allows."""
    body, *others = builder.bodies.values()
    radius = body.visual.circle_radius
    if others or not (radius and builder.environment.in_plane_gravity):
        return visuals
    is_person = body.visual.sprite == "person"
    rider = visuals.bodies[0]._replace(is_seated=is_person)
    speeds = np.linalg.norm(trajectory.velocities[:, 0], axis=-1)
    is_implied = (
        is_person
        and np.allclose(speeds, speeds[0])
        and not _OTHER_RIDE_PATTERN.search(f"{wording} {body.visual.role}")
    )
    if not (is_implied or _WHEEL_PATTERN.search(wording)):
        return replace(visuals, bodies=(rider,))
    half_height = radius * (_RIDER_HEIGHT if is_person else _OBJECT_SIZE) / 2
    shape = (
        Disc(half_height)
        if rider.shape.is_circular
        else Box(half_height * body.visual.half_width / body.visual.half_height, half_height)
    )
    seat_points = _GONDOLA_POINTS * (
        2 * half_height if is_person else half_height / -_GONDOLA_POINTS.imag.min()
    )
    feet = radius * (np.array([-1, 1]) * _BASE_HALF_WIDTH - 1j * _BASE_DEPTH)
    structure = [
        PolylineDecoration.from_points("trestle", [feet[0], 0, feet[1]]),
        PolylineDecoration.from_points("spoke", radius * np.exp(1j * np.linspace(0, 2 * np.pi, 73))),
        FerrisWheelDecoration(body.name, tuple(seat_points.tolist())),
    ]
    return replace(
        visuals,
        bodies=(rider._replace(shape=shape, has_fixed_size=True),),
        decorations=(
            *(line for line in visuals.decorations if getattr(line, "stroke_style", "") != "level"),
            *(line.assign_to_part("ferris_wheel") for line in structure),
            PolylineDecoration.from_points("slab", 2 * feet.real + 1j * feet.imag),
        ),
        has_enlarged_bodies=True,
    )
