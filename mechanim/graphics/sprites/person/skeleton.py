"""The joints of a person seen from the side.

Points are x + iy in units of the standing height, relative to the body's center, for a person facing +x.
"""

from typing import Any, NamedTuple

import numpy as np

from mechanim_physics.trajectory.array_types import Array, PlanarArray

SOLE_Y = -0.5
ANKLE_HEIGHT = 0.04
ANKLE_Y = SOLE_Y + ANKLE_HEIGHT
LEG_LENGTH = 0.46
ARM_LENGTH = 0.34
TORSO_LENGTH = 0.27  # from the hip to the shoulder


class Pose(NamedTuple):
    """The free joints, each a scalar or an array over frames. Knees and elbows follow from them."""

    hip: Any
    spine: Any  # direction from the hip to the shoulder
    near_hand: Any
    far_hand: Any
    near_ankle: Any
    far_ankle: Any
    near_toe: Any = 1 + 0j  # direction from the ankle
    far_toe: Any = 1 + 0j

    @property
    def shoulder(self) -> Any:
        return self.hip + TORSO_LENGTH * normalize_vectors(self.spine)

    def blend_with(self, other: Pose, weights: Array) -> Pose:
        """Return the linear interpolation from this pose at a weight of 0 to `other` at 1."""
        return Pose(*(start + (end - start) * weights for start, end in zip(self, other, strict=True)))

    def rotate_about(self, pivot: Any, rotation: Any) -> Pose:
        """Return this pose, turned about `pivot` by the unit complex number `rotation`."""
        points = ("hip", "near_hand", "far_hand", "near_ankle", "far_ankle")
        origins = (pivot if name in points else 0 for name in self._fields)
        return Pose(
            *(origin + (value - origin) * rotation for value, origin in zip(self, origins, strict=True))
        )

    def with_hands_at(self, near_hand: Any, far_hand: Any) -> Pose:
        """Return this pose with the hands on the given points. The body bends until both are in reach."""
        pose = self._replace(near_hand=near_hand, far_hand=far_hand)
        for hand in (near_hand, far_hand) * 3:
            offset = hand - pose.shoulder
            shortfall = normalize_vectors(offset) * np.maximum(np.abs(offset) - 0.97 * ARM_LENGTH, 0)
            shoulder = pose.shoulder + shortfall
            spine = normalize_vectors(shoulder - (pose.hip + 0.6j * np.minimum(shortfall.imag, 0)))
            pose = pose._replace(hip=shoulder - TORSO_LENGTH * spine, spine=spine)
        return pose


def normalize_vectors(vectors: Any) -> Any:
    """Return unit vectors along `vectors` (x + iy), and 1 for a zero vector."""
    return np.exp(1j * np.angle(vectors))


def solve_middle_joint(root: PlanarArray, end: PlanarArray, length: float | Array, side: Any) -> PlanarArray:
    """Return the joint between two equal segments of total `length`, to the left of the limb if `side` is 1.

    A limb whose `end` is out of reach is straight, and stretches.
    """
    chord = end - root
    height = np.sqrt(np.maximum(length**2 - np.abs(chord) ** 2, 0)) / 2
    return np.asarray(root + chord / 2 + 1j * side * height * normalize_vectors(chord))
