"""The triangle of a body's velocities in a current, at the body's nose or at a fixed position."""

from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, hold_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import Arrow, ArrowStyle
from mechanim.graphics.annotations.label_candidates import DIRECTIONAL_OFFSET_COSTS, Annotation
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.world.bodies import compute_edge_distances
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Mask, PlanarArray
from mechanim_physics.visuals.annotation_anchors import VelocityTriangle

_MAX_SIDE_LENGTH, _FIXED_SIDE_LENGTH = 2.3, 3.2  # on screen
_PATH_GAP = 0.9  # on screen, from a fixed triangle to its position, for a label
_NOSE_GAP, _HEAD_GAP, _LABEL_GAP, _LANE_GAP = 0.06, 0.14, 0.14, 0.3  # on screen
_MIN_HEIGHT = 0.15  # on screen; the sides of a flatter triangle are drawn in separate lanes
_ROW_LENGTH, _ROW_GAP = 1.6, 0.56  # on screen, of the longest of three level arrows, and between them
_MAX_ROW_SINE = 0.3  # of the angle from the horizontal, up to which collinear arrows are drawn in rows


class _Side(NamedTuple):
    tail: complex  # on screen, from the body's nose
    vector: complex
    normal: complex  # away from the triangle
    label_fraction: float = 0.5  # of `vector`, from `tail` to the target of the label

    @property
    def label_target(self) -> complex:
        return self.tail + self.label_fraction * self.vector


def _compute_rows(vectors: PlanarArray) -> list[_Side]:
    """Return the level `vectors` in one row each, with each label beyond the end that is away from the body.

    Head to tail in one row, a label would be wider than its own arrow.
    """
    forward = complex(np.sign(vectors[0].real))
    return [
        _Side(
            _NOSE_GAP * forward + 1j * _ROW_GAP * row_index - vector * is_backward,
            vector,
            forward,
            float(not is_backward),
        )
        for row_index, vector in zip(
            (2, 1, 0), (vectors * _ROW_LENGTH / np.abs(vectors).max()).tolist(), strict=True
        )
        for is_backward in [(vector / forward).real < 0]
    ]


def _compute_sides(triangle: VelocityTriangle) -> list[_Side]:
    """Return the relative velocity, the flow and the velocity over the ground, to one scale."""
    vectors = np.array([triangle.relative, triangle.flow, triangle.relative + triangle.flow])
    vectors *= (_MAX_SIDE_LENGTH if triangle.fixed_position is None else _FIXED_SIDE_LENGTH) / np.abs(
        vectors
    ).max()
    directions = np.exp(1j * np.angle(vectors))
    tails = _NOSE_GAP * directions[0] + np.array([0, vectors[0], 0])
    if triangle.fixed_position is not None:
        corners = np.array([0, vectors[0], vectors[2]]) / -triangle.fixed_side  # x is toward the path
        offset = complex(corners.real.max() + _PATH_GAP, (corners.imag.min() + corners.imag.max()) / 2)
        tails = np.array([0, vectors[0], 0]) + offset * triangle.fixed_side
    double_area = (vectors[0].conjugate() * vectors[1]).imag
    normals = directions * np.array([-1j, -1j, 1j]) * np.copysign(1, double_area)
    if abs(double_area) < _MIN_HEIGHT * _MAX_SIDE_LENGTH:
        if triangle.fixed_position is None and abs(directions[0].imag) < _MAX_ROW_SINE:
            return _compute_rows(vectors)
        is_opposed = (vectors[1] / directions[0]).real < 0
        # An opposing flow continues the lane of the sum, and any other that of the relative velocity.
        lanes = np.array([0, is_opposed, 1])
        tails -= _LANE_GAP * lanes * normals[0]
        normals = normals[0] * (1 - 2 * lanes)
    else:  # the flow stops short, so that the two heads at the tip stay apart
        vectors[1] -= directions[1] * min(_HEAD_GAP, 0.2 * abs(vectors[1]))
    return list(map(_Side, tails.tolist(), vectors.tolist(), normals.tolist(), strict=True))


def compute_side_extent(triangle: VelocityTriangle, block: LayoutBlock, trajectory: Trajectory) -> Extent:
    """Return the extent of one side of `triangle` and of its label, over the whole motion."""
    side = _compute_sides(triangle)[triangle.side_index]
    path = trajectory.positions[: None if triangle.is_constant else 1, trajectory.index(triangle.body)]
    nose = triangle.nose_distance * np.sign(triangle.relative)
    label_offset = complex(side.normal.real * block.width, side.normal.imag * block.height)
    label_corner = side.label_target + _LABEL_GAP * side.normal + label_offset
    overhang = complex(abs(side.normal.imag) * block.width, abs(side.normal.real) * block.height) / 2
    corners = [0, side.tail, side.tail + side.vector, label_corner - overhang, label_corner + overhang]
    origins = path @ (1, 1j, 0) + nose if triangle.fixed_position is None else [triangle.fixed_position]
    return Extent(Rect.from_points(to_xy(origins)), Rect.from_points(to_xy(corners)).with_margin(0.1))


def compute_first_corner(triangle: VelocityTriangle, viewport: Viewport) -> complex:
    """Return the tail on screen of the relative velocity, at t = 0."""
    return complex(_track_nose(triangle, viewport).frames[0] + _compute_sides(triangle)[0].tail)


def _track_nose(triangle: VelocityTriangle, viewport: Viewport) -> ArrayTrack:
    if triangle.fixed_position is not None:
        return hold_track(np.full(len(viewport.centers), viewport.complex_to_screen(triangle.fixed_position)))
    index = viewport.frames.index(triangle.body)
    heading = np.exp(1j * np.angle([triangle.relative]))
    local_heading = heading * np.exp(-1j * viewport.frames.angles[0, index])
    offset = (
        heading[0]
        * compute_edge_distances(viewport.appearances[index].shape, local_heading, viewport.scale)[0]
    )
    if triangle.is_constant:
        return viewport.track_center(index).map(lambda centers: centers + offset)
    return hold_track(np.full(len(viewport.centers), viewport.centers[0, index] + offset))


def draw_triangle_arrows(
    triangle: VelocityTriangle, variant: SolvedVariant, viewport: Viewport, is_visible: Mask
) -> list[Arrow]:
    """Return the three arrows of `triangle`."""
    theme = variant.view_model.theme
    noses = _track_nose(triangle, viewport)
    arrows = []
    for side, color in zip(
        _compute_sides(triangle), (theme.text, theme.text, theme.quantity_colors["velocity"]), strict=True
    ):
        tails, vectors = (hold_track(np.full(len(is_visible), value)) for value in side[:2])
        arrow = Arrow(
            noses.map(np.add, tails),
            vectors,
            is_visible,
            color,
            theme.background,
            arrow_style=ArrowStyle.VELOCITY,
        )
        arrow.has_min_length = False  # the triangle must close
        arrows.append(arrow)
    return arrows


def make_side_annotation(triangle: VelocityTriangle, block: LayoutBlock, viewport: Viewport) -> Annotation:
    """Return an annotation for one side of `triangle`."""
    side = _compute_sides(triangle)[triangle.side_index]
    return Annotation(
        block,
        _track_nose(triangle, viewport).map(lambda noses: noses + side.label_target),
        side.normal,
        _LABEL_GAP,
        offset_costs=DIRECTIONAL_OFFSET_COSTS,
        target_shifts=(0.2 * side.vector, -0.2 * side.vector) if 0 < side.label_fraction < 1 else (),
    )
