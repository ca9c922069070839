"""The geometry of dimension lines, and their arrangement in tiers. Points are x + iy."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.arrow_geometry import make_arrow_outline
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim.text.caption import Caption
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, AnnotationAnchor, LengthAnchor

type Mark = tuple[AnnotationAnchor, Caption]

_DIMENSION_OFFSET, _TIER_SPACING = 0.38, 0.58  # scene units
_SUBSURFACE_OFFSET = 0.5  # scene units, which leaves space for a label under the ground's thickness
_EXTENSION_GAP = 0.07  # scene units
_MIN_INNER_LENGTH, _OUTER_ARROW_LENGTH = 0.36, 0.27  # scene units
_MAX_TIER_DISTANCE = 0.12  # of a dimension's length, from it to a parallel one that shares its tiers
_SPIN_CLEARANCE_FACTOR = 3.4  # radii of a rolling body, which leaves space for its spin arrow and label
_NEIGHBOR_DISTANCE = 0.35  # of a dimension's length, within which another body blocks its side


class DimensionLine(NamedTuple):
    """A dimension on screen: the measured points, and the offset from them to the line."""

    start: complex
    end: complex
    offset: complex  # 0 for a radius, which has one head
    extension_gap: float = _EXTENSION_GAP  # from a measured point to its extension line
    is_inline: bool = False  # whether it has two heads although `offset` is 0

    @classmethod
    def from_anchor(cls, anchor: LengthAnchor, viewport: Viewport) -> Self:
        start, end = map(viewport.complex_to_screen, (anchor.start, anchor.end))
        if anchor.is_inline:
            return cls(start, end, 0j, is_inline=True)
        # Below the path of a body, the clearance ends at its support, which the lines must not cross.
        is_below_path = not anchor.body and anchor.offset_direction.imag < -0.5 and viewport.frames.gravity
        return cls(
            start,
            end,
            anchor.offset_direction * (compute_tier_offset(anchor) + anchor.clearance * viewport.scale),
            _EXTENSION_GAP + anchor.clearance * viewport.scale * bool(is_below_path),
        )

    def get_point(self, fraction: float) -> complex:
        return self.start + self.offset + fraction * (self.end - self.start)

    @property
    def extension_lines(self) -> list[tuple[complex, complex]]:
        side = self.offset / (abs(self.offset) or 1)
        points = (self.start, self.end) if side else ()
        return [(point + self.extension_gap * side, point + self.offset + 0.09 * side) for point in points]

    @property
    def has_two_heads(self) -> bool:
        return bool(self.offset) or self.is_inline

    @property
    def is_short(self) -> bool:
        """Whether the heads do not fit between the extension lines, and so point at them from outside."""
        return self.has_two_heads and 0 < abs(self.end - self.start) < _MIN_INNER_LENGTH

    @property
    def overhang(self) -> float:
        """The fraction of its length by which the line extends beyond each extension line."""
        return _OUTER_ARROW_LENGTH / abs(self.end - self.start) if self.is_short else 0.0

    def draw_nodes(
        self,
        theme: Theme,
        gap: tuple[float, float] = (0.5, 0.5),
        color: str = "",
        extension_lines: Sequence[tuple[complex, complex]] = (),
    ) -> list[SceneNode]:
        """Return the nodes of the line, which is omitted between the two fractions of its length in `gap`."""
        spans = [(gap[0], 0.0), (gap[1], 1.0)] if self.has_two_heads else [(0.0, 1.0)]
        if self.is_short:
            spans = [(-self.overhang, 0.0), (1 + self.overhang, 1.0)]
        nodes: list[SceneNode] = [
            make_fill(
                make_arrow_outline(
                    self.get_point(tail),
                    (head - tail) * (self.end - self.start),
                    0.16,
                    0.011 if self.has_two_heads else 0.017,
                ),
                color or theme.quiet_text,
            )
            for tail, head in spans
        ]
        if extension_lines:
            starts, ends = to_xy(np.transpose(extension_lines))
            nodes.append(make_stroke(make_segments(starts, ends), theme.outline, 1.4))
        return nodes


def compute_tier_offset(anchor: LengthAnchor) -> float:
    """Return the distance on screen from the anchor's clearance to its dimension line."""
    is_below = anchor.offset_direction.imag < -0.5
    return (_SUBSURFACE_OFFSET if is_below else _DIMENSION_OFFSET) + _TIER_SPACING * anchor.stack_index


def arrange_dimensions(marks: Sequence[Mark], variant: SolvedVariant) -> list[Mark]:
    """Return `marks` without repeated lengths, and with each dimension outside the shorter ones beside it."""
    lengths = [anchor for anchor, _ in marks if isinstance(anchor, LengthAnchor)]
    if not variant.view_model.show.is_field_set("marks"):
        lengths = [
            anchor
            for index, anchor in enumerate(lengths)
            if not any(_is_duplicate(anchor, other) for other in lengths[:index])
        ]
    angles = [anchor for anchor, _ in marks if isinstance(anchor, AngleAnchor)]
    sided = {anchor: _move_to_free_side(anchor, variant, angles, lengths) for anchor in lengths}
    arranged: dict[LengthAnchor, LengthAnchor] = {}
    for original in sorted(lengths, key=lambda anchor: abs(anchor.end - anchor.start)):
        anchor = sided[original]
        tiers = [other.stack_index for other in arranged.values() if _is_overlapping(other, anchor)]
        # Dimensions in tiers share a baseline.
        clearances = [
            other.clearance + ((other.start - anchor.start) / anchor.offset_direction).real
            for other in sided.values()
            if _is_overlapping(other, anchor) or _is_overlapping(anchor, other)
        ]
        arranged[original] = anchor._replace(
            stack_index=max(tiers, default=-1) + 1, clearance=max(clearances, default=anchor.clearance)
        )
    return [
        (arranged[anchor] if isinstance(anchor, LengthAnchor) else anchor, caption)
        for anchor, caption in marks
        if not isinstance(anchor, LengthAnchor) or anchor in arranged
    ]


def _is_duplicate(anchor: LengthAnchor, other: LengthAnchor) -> bool:
    """Return whether both measure between the same points, or are equal radii about one center."""
    length = abs(anchor.end - anchor.start)
    if abs(anchor.start - other.start) > 1e-6 * length or anchor.body != other.body:
        return False
    if anchor.offset_direction or other.offset_direction:
        return abs(anchor.end - other.end) <= 1e-6 * length
    return math.isclose(length, abs(other.end - other.start), rel_tol=1e-6)


def _is_overlapping(anchor: LengthAnchor, other: LengthAnchor) -> bool:
    """Return whether `anchor` lies along part of `other`, on the same side."""
    if not other.offset_direction or abs(anchor.offset_direction - other.offset_direction) > 1e-3:
        return False
    fractions = (np.array([anchor.start, anchor.end]) - other.start) / (other.end - other.start or 1)
    shift = (anchor.clearance - other.clearance) * other.offset_direction / (other.end - other.start or 1)
    return bool(
        min(np.abs(fractions.imag).max(), np.abs((fractions + shift).imag).max()) < _MAX_TIER_DISTANCE
        and min(fractions.real.max(), 1) - max(fractions.real.min(), 0) > 1e-3
    )


def _is_crossed_by_launch(anchor: LengthAnchor, variant: SolvedVariant) -> bool:
    """Return whether `anchor` is the initial height of a body that then moves to the right."""
    paths = variant.display_trajectory.positions[..., 0]
    tolerance = 1e-3 * abs(anchor.end - anchor.start)
    is_above = np.abs(paths[0] - anchor.end.real) < tolerance
    return bool((is_above & (paths[-1] > paths[0] + tolerance)).any())


def _is_in_descent_lane(anchor: LengthAnchor, variant: SolvedVariant, others: Sequence[LengthAnchor]) -> bool:
    """Return whether `anchor` and one of `others` take both sides of a body that starts straight down."""
    trajectory = variant.display_trajectory
    tolerance = 1e-3 * abs(anchor.end - anchor.start)
    velocities = trajectory.velocities[0] @ (1, 1j, 0)
    is_descending = np.abs(velocities.real) < -1e-3 * velocities.imag
    is_above = np.abs(trajectory.positions[0, :, 0] - anchor.end.real) < tolerance
    return bool((is_descending & is_above).any()) and any(
        other.offset_direction == -1 and abs((other.end - anchor.end).real) < tolerance for other in others
    )


def _is_inside_slope_angle(anchor: LengthAnchor, angle: AngleAnchor) -> bool:
    """Return whether `anchor` lies under the slope of `angle`, near enough to its vertex to cross its arc."""
    span, side = anchor.end - anchor.start, anchor.offset_direction
    if not span or side.imag > -0.1 or abs(side.real) < 0.02:
        return False
    is_parallel = any(
        abs(math.sin(np.angle(span) - direction)) < 0.01 for direction in (angle.start, angle.end)
    )
    return is_parallel and min(abs(end - angle.vertex) for end in (anchor.start, anchor.end)) < abs(span)


def _move_to_free_side(
    anchor: LengthAnchor,
    variant: SolvedVariant,
    angles: Sequence[AngleAnchor],
    lengths: Sequence[LengthAnchor],
) -> LengthAnchor:
    """Return `anchor` on the other side of its rod, if only its own side has a rod or one of `angles`."""
    trajectory = variant.display_trajectory
    if (
        not anchor.body
        and anchor.offset_direction == 1
        and (_is_crossed_by_launch(anchor, variant) or _is_in_descent_lane(anchor, variant, lengths))
    ):
        return anchor._replace(offset_direction=-1 + 0j)
    if not anchor.body and any(_is_inside_slope_angle(anchor, angle) for angle in angles):
        factor = _SPIN_CLEARANCE_FACTOR if "spin" in variant.view_model.show.vectors else 1
        return anchor._replace(offset_direction=-anchor.offset_direction, clearance=factor * anchor.clearance)
    if not (anchor.body and anchor.offset_direction):
        return anchor
    index = trajectory.index(anchor.body)
    shape = variant.appearances[index].shape
    if not shape.is_slender:
        return anchor
    centers = trajectory.positions[0] @ (1, 1j, 0)
    is_rod = np.array([appearance.shape.is_slender for appearance in variant.appearances])
    offsets = (centers[is_rod] - centers[index]) / (anchor.offset_direction * shape.extent)
    is_near = (np.abs(offsets.imag) < 0.8) & (np.abs(offsets.real) < _NEIGHBOR_DISTANCE)
    is_blocked, is_opposite_blocked = ((is_near & (sign * offsets.real > 0.02)).any() for sign in (1, -1))
    for angle in angles:
        if min(abs(angle.vertex - end) for end in (anchor.start, anchor.end)) < 0.05 * shape.extent:
            bisector = np.exp(1j * (angle.start + math.fmod(angle.end - angle.start, math.tau) / 2))
            is_on_own_side = (bisector / anchor.offset_direction).real > 0
            is_blocked, is_opposite_blocked = (
                is_blocked | is_on_own_side,
                is_opposite_blocked | ~is_on_own_side,
            )
    if is_blocked and not is_opposite_blocked:
        return anchor._replace(offset_direction=-anchor.offset_direction)
    return anchor
