"""The poses of a person seen from the side, in the coordinates of `skeleton`."""

import math
from typing import Any

import numpy as np

from mechanim.graphics.sprites.person.skeleton import (
    ANKLE_HEIGHT,
    ANKLE_Y,
    SOLE_Y,
    Pose,
    normalize_vectors,
)
from mechanim_physics.trajectory.array_types import Array

SEAT_HEIGHT = 0.055  # of the hip above a seat
_CLIMB_CYCLE_LENGTH = 0.5


def make_ground_pose(hip: Any, lean: Any, hands: tuple[Any, Any], foot_xs: tuple[Any, Any]) -> Pose:
    """Return a pose with flat feet. `lean` is forward in rad, and `hands` are relative to the shoulder."""
    pose = Pose(hip, 1j * np.exp(-1j * lean), 0j, 0j, foot_xs[0] + 1j * ANKLE_Y, foot_xs[1] + 1j * ANKLE_Y)
    return pose._replace(near_hand=pose.shoulder + hands[0], far_hand=pose.shoulder + hands[1])


STANDING = make_ground_pose(-0.008j, 0.0, (-0.035 - 0.33j, 0.115 - 0.305j), (-0.06, 0.05))
GLIDING = make_ground_pose(-0.05 - 0.045j, 0.22, (-0.2 - 0.23j, 0.26 - 0.16j), (-0.12, 0.08))
SKIING = make_ground_pose(-0.13 - 0.13j, 0.85, (0.15 - 0.17j, 0.2 - 0.13j), (-0.03, 0.02))
BALANCING = make_ground_pose(-0.015j, 0.0, (-0.33 + 0.02j, 0.33 + 0.05j), (-0.085, 0.045))
FALLING = Pose(
    -0.02 - 0.02j, 0.08 + 1j, 0.27 + 0.4j, -0.24 + 0.46j, 0.04 - 0.42j, -0.18 - 0.38j, 1 - 0.6j, 0.5 - 1j
)
FLOATING = Pose(
    -0.04 - 0.02j, 0.1 + 1j, 0.23 + 0.08j, 0.27 + 0.2j, 0.03 - 0.42j, -0.11 - 0.42j, 1 - 0.5j, 1 - 0.9j
)
SKYDIVING = Pose(
    -0.06 - 0.08j, 1 + 0.12j, 0.42 - 0.28j, 0.51 - 0.18j, -0.42 + 0.1j, -0.34 + 0.16j, -1 + 0.3j, -1 + 0.7j
)


def make_gait_pose(distances: Array, run_weight: float) -> Pose:
    """Return a walk, or a run if `run_weight` is 1, after `distances` along the support.

    A foot on the ground does not slip.
    """
    cycle_length, duty = 0.72 + 0.78 * run_weight, 0.55 - 0.25 * run_weight
    ankles, toes, hands = [], [], []
    for offset in (0.0, 0.5):
        phase = (distances / cycle_length + offset) % 1
        swing = ((phase - duty) / (1 - duty)).clip(0)
        x = cycle_length * duty * np.where(phase < duty, 0.5 - phase / duty, -0.5 * np.cos(math.pi * swing))
        arc = np.sin(math.pi * swing)
        lift = arc * (0.05 + run_weight * 0.26 * (1 - 0.75 * swing))
        ankles.append(x - 0.03 - 0.1 * run_weight * np.sin(math.tau * swing) + 1j * (ANKLE_Y + lift))
        toes.append(np.exp(-1j * arc * (1 - swing) * (0.8 + 1.2 * run_weight)))
        arm_angle = -(0.45 + 0.5 * run_weight) * np.cos(math.tau * (phase + 0.1 * run_weight))
        hands.append(-1j * (0.32 - 0.09 * run_weight) * np.exp(1j * (arm_angle + 0.1 + 0.2 * run_weight)))
    bounce = 0.014 * np.cos(2 * math.tau * (distances / cycle_length - duty / 2)) * (1 - 2 * run_weight)
    hip = -0.03 + 1j * (bounce - 0.03 - 0.015 * run_weight)
    pose = make_ground_pose(hip, 0.05 + 0.2 * run_weight, (hands[0], hands[1]), (0, 0))
    return pose._replace(near_ankle=ankles[0], far_ankle=ankles[1], near_toe=toes[0], far_toe=toes[1])


def make_seated_pose(seat: Any, has_hanging_legs: bool) -> Pose:
    """Return a pose on the point `seat`, with the feet below it or on its level."""
    hip = seat + 1j * SEAT_HEIGHT
    if has_hanging_legs:
        return Pose(
            hip, 0.08 + 1j, hip + 0.19 + 0.07j, hip + 0.24 + 0.08j, hip + 0.2 - 0.24j, hip + 0.27 - 0.22j
        )
    ankle = seat + 1j * ANKLE_HEIGHT
    return Pose(hip, 0.05 + 1j, hip + 0.2 + 0.17j, hip + 0.24 + 0.19j, ankle + 0.33, ankle + 0.37)


def make_braced_pose(legs: Pose, lean: float, is_moving: Array) -> Pose:
    """Return `legs` with the torso at `lean` (rad) and the feet set against a horizontal force."""
    hip_x = -0.24 if lean > 0 else -0.07
    foot_x = hip_x - 0.22 * lean
    still = make_ground_pose(hip_x - 0.07j, lean, (0j, 0j), (foot_x - 0.14, foot_x + 0.14))
    moving = legs._replace(
        hip=still.hip,
        spine=still.spine,
        near_ankle=legs.near_ankle + foot_x,
        far_ankle=legs.far_ankle + foot_x,
    )
    return still.blend_with(moving, is_moving)


def make_stooping_pose(legs: Pose, is_moving: Array) -> Pose:
    """Return `legs` with the torso bent forward, so that the hands reach the height of the knees."""
    return make_braced_pose(legs, 0.2, is_moving)._replace(hip=-0.25 - 0.09j, spine=1 + 0.4j)


def make_hanging_pose(climbed_distances: Array) -> Pose:
    """Return a pose on a vertical rope along x = 0, hand over hand after `climbed_distances`."""
    swing = np.cos(math.tau * climbed_distances / _CLIMB_CYCLE_LENGTH)
    return Pose(
        -0.14 - 0.04j,
        -0.03 + 1j,
        1j * (0.38 - 0.09 * swing),
        1j * (0.42 + 0.09 * swing),
        -0.05 + 1j * (-0.37 + 0.04 * swing),
        -0.03 + 1j * (-0.39 - 0.04 * swing),
        1 - 0.3j,
        1 - 0.3j,
    )


def make_ladder_pose(axis: Any, foot: Any) -> Pose:
    """Return a pose on a ladder that rises along the unit vector `axis` through the point `foot`."""
    ankle = foot + 1j * ANKLE_HEIGHT - 0.03
    spine = normalize_vectors(1j + axis)
    pose = Pose(ankle + 0.43j + 0.02, spine, 0j, 0j, ankle, ankle + 0.14 * axis)
    nearest = foot + axis * ((pose.shoulder - foot) / axis).real
    return pose.with_hands_at(nearest - 0.05 * axis, nearest + 0.07 * axis)


def fit_to_slope(pose: Pose, up: Any, tangent: Any) -> Pose:
    """Return `pose` with its body along the unit vector `up`, and its feet on the line along `tangent`."""
    origin = 1j * SOLE_Y
    feet = pose.rotate_about(origin, tangent)
    body = pose.rotate_about(origin, up / 1j)
    # The hip drops, so that the lower foot stays in reach.
    drop = 0.1 * up * np.abs((tangent / up).real)
    return feet._replace(
        hip=body.hip - drop, spine=body.spine, near_hand=body.near_hand - drop, far_hand=body.far_hand - drop
    )
