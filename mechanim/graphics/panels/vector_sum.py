"""Tip-to-tail vector sum diagrams."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from mechanim.analysis.diagrams.vector_sums import VectorSum
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, hold_track, interpolate_track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH, Arrow, separate_collinear_arrows
from mechanim.graphics.annotations.label_placement import PROXIMITY_OFFSET_COSTS, Annotation, LabelPlacer
from mechanim.graphics.core.cards import Panel, Size, measure_heading
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.core.text import typeset_caption
from mechanim.graphics.panels.placeholder import draw_placeholder
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Array, Mask

_MIN_SPAN, _MAX_REQUIRED_SPAN = 2.0, 3.0  # scene units, of the polygon's longer side
_MIN_HEIGHT = 1.4  # scene units, with the labels
_LANE_GAP = 0.28  # scene units, between collinear arrows
_ZERO_RATIO = 1e-7  # of the resultant to the longest partial sum


@dataclass(frozen=True)
class VectorSumDiagram(Panel):
    heading: Caption
    vector_sum: VectorSum
    timeline: Timeline
    theme: Theme
    is_visible: Mask

    @property
    def caption(self) -> Caption:
        return self.vector_sum.resultant_symbol.with_text("the vector sum")._replace(key="show.vector_sum")

    def list_min_sizes(self, text_size: float) -> list[Size]:
        """Return the size at which the longest arrow, and if possible the shortest, is legible."""
        heading = measure_heading(self.heading, self.theme.text, text_size)
        corners = np.array([track.frames for track in self._corner_tracks])
        peaks = np.abs(np.diff(corners, axis=0)).max(axis=1)
        spans = np.array([np.ptp(corners.real), np.ptp(corners.imag)])
        length = np.clip(MIN_ARROW_LENGTH * spans.max() / peaks.min(), _MIN_SPAN, _MAX_REQUIRED_SPAN)
        width, height = (length * spans / spans.max() + self._measure_margins(text_size)).tolist()
        header_width = heading.width + text_size + self._measure_zero_sum(text_size).width
        return [Size(max(width, header_width), max(height, _MIN_HEIGHT) + heading.height)]

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        heading = measure_heading(self.heading, self.theme.text, text_size)
        area = rect._replace(top=rect.top - heading.height)
        return [
            *heading.draw_nodes(rect.left, rect.top),
            *self._draw_diagram(area, text_size),
            *self._draw_zero_sum(rect, text_size),
            *draw_placeholder(area, ~self.is_visible, self.heading, self.theme),
        ]

    def _measure_zero_sum(self, text_size: float) -> LayoutBlock:
        """Return the statement that the resultant is zero, which is empty unless it always is."""
        magnitudes = np.abs([track.frames for track in self._corner_tracks])
        symbol = self.vector_sum.resultant_symbol
        is_zero = symbol.runs and magnitudes[-1].max() <= _ZERO_RATIO * magnitudes.max()
        caption = symbol.with_suffix(" = 0") if is_zero else symbol.with_text("")
        return TextItem(caption, self.theme.text).measure_block(math.inf, text_size)

    def _draw_zero_sum(self, rect: Rect, text_size: float) -> list[SceneNode]:
        block = self._measure_zero_sum(text_size)
        nodes = block.draw_nodes(rect.right - block.width, rect.top)
        return [VisibilityNode(nodes, self.is_visible & self.timeline.is_answered)] if block.width else []

    @cached_property
    def _corner_tracks(self) -> list[ArrayTrack]:
        """The origin and each partial sum, in SI units."""
        addends = [addend for addend, _, _ in self.vector_sum.addends]
        origin = hold_track(np.zeros(len(self.timeline.times), complex))
        return list(accumulate(addends, lambda corner, addend: corner.map(np.add, addend), initial=origin))

    def _measure_margins(self, text_size: float) -> Size:
        """Return the width and the height that the labels need around the arrows."""
        symbols = [self.vector_sum.resultant_symbol, *(symbol for _, symbol, _ in self.vector_sum.addends)]
        width = max(typeset_caption(symbol, math.inf, text_size).width for symbol in symbols)
        return Size(2 * width + 1.2 * text_size, 3 * text_size + _LANE_GAP)

    def _draw_diagram(self, rect: Rect, text_size: float) -> list[SceneNode]:
        theme = self.theme
        frame_count = len(self.timeline.times)
        corner_tracks = self._corner_tracks
        corners = np.array([track.frames for track in corner_tracks])
        spans = np.ptp(corners.real), np.ptp(corners.imag)
        scale = min(
            (available - margin) / (span or 1e-300)
            for available, margin, span in zip(
                (rect.width, rect.height), self._measure_margins(text_size), spans, strict=True
            )
        )
        bounds_center = (
            complex(corners.real.min() + corners.real.max(), corners.imag.min() + corners.imag.max()) / 2
        )
        center = complex(rect.left + rect.right, rect.bottom + rect.top) / 2
        points = [
            track.map(lambda corner: (corner - bounds_center) * scale + center) for track in corner_tracks
        ]
        vectors = [end.map(np.subtract, start) for start, end in (*pairwise(points), (points[0], points[-1]))]
        tails = _separate_overlaps([*points[:-1], points[0]], vectors)
        is_visible = np.ones(frame_count, bool)
        styles = [
            *((symbol, color) for _, symbol, color in self.vector_sum.addends),
            (self.vector_sum.resultant_symbol, theme.text),
        ]
        arrows = [
            Arrow(tail, vector, is_visible, color, theme.background)
            for tail, vector, (_, color) in zip(tails, vectors, styles, strict=True)
        ]
        for arrow in arrows:
            arrow.has_min_length = False  # a lengthened side would not close the polygon
        # The initial vectors stay as translucent arrows, for comparison.
        initial_arrows = [
            Arrow(
                hold_track(arrow.tails[:1].repeat(frame_count)),
                hold_track(arrow.vectors[:1].repeat(frame_count)),
                is_visible,
                color,
                theme.background,
                0.3,
            )
            for arrow, (_, color) in zip(arrows[:-1], styles, strict=False)
            if self.vector_sum.shows_initial_state
        ]
        placer = LabelPlacer(rect, frame_count, self.timeline.frame_rate, theme.background)
        placer.add_obstacles(
            [obstacle for arrow in (*arrows, *initial_arrows) for obstacle in arrow.obstacles]
        )
        centroids = np.average(
            [(arrow.tails + arrow.heads) / 2 for arrow in arrows],
            axis=0,
            weights=[np.abs(arrow.vectors) + 1e-9 for arrow in arrows],
        )
        label_nodes = []
        for arrow, (symbol, color) in zip(arrows, styles, strict=True):
            midpoints = arrow.tail_track.map(lambda tail, head: (tail + head) / 2, arrow.head_track)
            outward = ((midpoints.frames - centroids) / (1j * arrow.directions)).real
            sides = np.where(np.abs(outward) > 0.02, outward, outward[arrow.is_visible].sum())
            block = TextItem(symbol, color).measure_block(math.inf, text_size)
            label_nodes += placer.position_annotation(
                Annotation(
                    block,
                    midpoints,
                    1j * arrow.directions * np.copysign(1, sides),
                    0.14,
                    arrow.is_visible,
                    color,
                    PROXIMITY_OFFSET_COSTS,
                )
            )
        return [
            VisibilityNode(
                [*initial_arrows, *_sort_back_to_front(arrows), *label_nodes], self.is_visible
            ).set_name("vector_sum")
        ]


def _sort_back_to_front(arrows: list[Arrow]) -> list[Arrow]:
    """Return `arrows`, the last of which is the resultant, so that each head covers the next tail.

    In a closed polygon, the exception is at the corner with the least turn, where nothing overlaps.
    """
    *addends, resultant = arrows
    turns = [
        (first.directions / second.directions).real.mean()
        for first, second in pairwise([addends[-1], *addends])
    ]
    start = 0 if resultant.is_visible.any() else int(np.argmax(turns))
    return [*addends[start:], *addends[:start], resultant][::-1]


def _separate_overlaps(tails: list[ArrayTrack], vectors: list[ArrayTrack]) -> list[ArrayTrack]:
    """Return `tails`, offset sideways only in the frames in which an arrow overlaps another."""

    def compute_overlap(index: int, other: int) -> Array:
        """Return a weight from 0 to 1, which is continuous in time so that an arrow does not jump."""
        vector = vectors[index].frames
        start = tails[other].frames - tails[index].frames
        ends = np.array([start, start + vectors[other].frames]) * np.exp(-1j * np.angle(vector))
        length = np.ptp(ends.real.clip(0, np.abs(vector)), axis=0)
        distance = np.abs(ends.imag).max(axis=0)
        return np.asarray((length / 0.1).clip(0, 1) * (2 - 2 * distance / _LANE_GAP).clip(0, 1))

    separated = []
    for index, offset_tails in enumerate(separate_collinear_arrows(tails, vectors, _LANE_GAP)):
        weights = np.max([compute_overlap(index, i) for i in range(len(tails)) if i != index], axis=0)
        offsets = weights * (offset_tails.frames - tails[index].frames)
        separated.append(tails[index].map(np.add, interpolate_track(offsets)))
    return separated
