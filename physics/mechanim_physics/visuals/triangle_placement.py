"""The fixed position of a velocity triangle, which would leave a river if it moved with its boat."""

import numpy as np

from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LabelAnchor

_MIN_CROSSING_SINE = 0.3  # of the angle between the heading and the flow
_MIN_STEEP_SINE = 0.4  # of a course in a wind, above which the triangle is left of it, and not above


def move_triangle_beside_path(
    anchor: AnnotationAnchor, path: PlanarArray, banks: tuple[complex, complex] | None
) -> AnnotationAnchor:
    """Return `anchor`, with any oblique triangle fixed beside `path`, midway between any `banks`."""
    if not (isinstance(anchor, LabelAnchor) and (triangle := anchor.triangle) and triangle.is_constant):
        return anchor
    if abs(np.sin(np.angle(triangle.relative) - np.angle(triangle.flow))) < _MIN_CROSSING_SINE:
        return anchor
    start, end = path[[0, -1]].tolist()
    if banks:
        side = -triangle.flow / abs(triangle.flow)
    else:
        side = -1 + 0j if abs((end - start).imag) > _MIN_STEEP_SINE * abs(end - start) else 1j
    middle = sum(banks or (start, end)) / 2
    position = complex(middle + side * (((path - middle) / side).real.max() + triangle.nose_distance))
    return anchor._replace(triangle=triangle._replace(fixed_position=position, fixed_side=side))
