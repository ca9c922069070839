"""An oblique view of discs that share an axle, which would otherwise cover each other."""

import cmath
import math
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.decorations import Decoration

_DEPTH_AXIS = cmath.rect(1, math.radians(14))  # the image of the axle's direction, away from the viewer
_SPACING = 1.3  # of the sum of two adjacent radii
_THICKNESS = 0.2  # of a disc's radius
_OVERHANG = 1.5  # of a disc's radius, from its center to the end of the axle


def compute_coaxial_offsets(builder: ModelBuilder) -> dict[str, complex]:
    """Return each body's display offset in m, if all the bodies are discs on one axle."""
    bodies = list(builder.bodies.values())
    if len(bodies) < 2 or builder.relations.connectors or builder.terrain.floor:
        return {}
    if not all(
        body.is_pinned
        and body.position == bodies[0].position
        and body.visual.to_appearance().shape.is_circular
        for body in bodies
    ):
        return {}
    steps = (_SPACING * (near.visual.half_height + far.visual.half_height) for near, far in pairwise(bodies))
    depths = accumulate(steps, initial=0.0)
    return {body.name: depth * _DEPTH_AXIS for body, depth in zip(bodies, depths, strict=True)}


def shift_radius_anchor(anchor: AnnotationAnchor, offsets: dict[str, complex]) -> AnnotationAnchor:
    """Return `anchor`, moved with its disc if it is a length of one that is in `offsets` (m)."""
    offset = offsets.get(anchor.key.partition(".")[0])
    if offset and isinstance(anchor, LengthAnchor):
        return anchor._replace(start=anchor.start + offset, end=anchor.end + offset)
    return anchor


def build_disc_rim(center: complex, radius: float, depth_axis: complex) -> PolylineDecoration:
    """Return the rim of a disc whose axis recedes along the unit vector `depth_axis`. Lengths are in m."""
    arc = radius * depth_axis * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 33))
    points = center + np.append(arc + _THICKNESS * radius * depth_axis, -arc)
    return PolylineDecoration.from_points("backdrop", points)


def build_axle_decorations(builder: ModelBuilder, offsets: dict[str, complex]) -> list[Decoration]:
    """Return the rims of the discs at `offsets` (m), and the visible sections of their axle."""
    discs = [
        (builder.bodies[name].display_center + offset, builder.bodies[name].visual.half_height)
        for name, offset in offsets.items()
    ]
    starts = [discs[0][0] - _OVERHANG * discs[0][1] * _DEPTH_AXIS]
    starts += [center + (1 + _THICKNESS) * radius * _DEPTH_AXIS for center, radius in discs]
    ends = [*(center for center, _ in discs), discs[-1][0] + _OVERHANG * discs[-1][1] * _DEPTH_AXIS]
    decorations = [
        *(build_disc_rim(center, radius, _DEPTH_AXIS) for center, radius in discs),
        *(
            replace(PolylineDecoration.from_points("bar", section), is_foreground=True)
            for section in zip(starts, ends, strict=True)
        ),
    ]
    return [decoration.assign_to_part("axle") for decoration in decorations]
