"""The figure's part of the frame: its legend, its footer, and a viewport for each variant."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mechanim.graphics.annotations.measurements import Measurement
from mechanim.graphics.core.flow_layout import LayoutBlock, LayoutItem, arrange_item_groups, arrange_items
from mechanim.graphics.core.text import TextBlock, typeset_caption
from mechanim.graphics.core.viewport import Extent, ExtentSet
from mechanim.graphics.layout.inset import split_inset_area
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import SceneNode

_PADDING = 0.1  # between the motion and the edge of its viewport
_VIEWPORT_GAP = 0.2
_ROW_GAP = 0.15  # between a viewport and the text above or below it
_HEADING_INSET = 0.16  # of a variant's heading from its viewport's border
_MAX_SCALE_BAR_FITS = 4
_MIN_SIDE_TEXT_WIDTH, _MAX_SIDE_TEXT_WIDTH = 3.2, 4.6
_MIN_SIDE_TEXT_GAIN = 1.15  # of the scale
_MIN_MOTION_SIZE = 2.2, 0.8  # width and height


class PositionedBlock(NamedTuple):
    block: LayoutBlock
    left: float
    top: float

    def draw_nodes(self) -> list[SceneNode]:
        return self.block.draw_nodes(self.left, self.top)


class ViewportCell(NamedTuple):
    border: Rect  # around `rect` and the variant's heading
    rect: Rect  # of the viewport
    motion_area: Rect  # `rect` without the padding and the measurements' labels
    labels: list[TextBlock]  # of the measurements


class FigureFit(NamedTuple):
    """The figure in one region of the frame."""

    blocks: list[PositionedBlock]
    area: Rect  # of the viewports and any inset
    cells: list[ViewportCell]
    scale: float  # scene units per meter, common to all cells
    empty_area: float  # scene units squared, outside the bounds of the motion
    spare_width: float  # of each cell
    spare_height: float


@dataclass(frozen=True)
class FigureContents:
    text_size: float
    choices: Sequence[LayoutItem]  # of a vote, in rows of their own directly below the question
    legend: Sequence[LayoutItem]
    footer: Sequence[LayoutItem]
    make_scale_bar: Callable[[float], LayoutItem] | None  # takes the scale
    headings: Sequence[LayoutItem | None]  # one for each viewport
    measurements: Sequence[Sequence[Measurement]]  # one list for each viewport
    extents: list[Extent]
    has_inset: bool

    @cached_property
    def extent_set(self) -> ExtentSet:
        return ExtentSet(self.extents)

    def fit_in_region(self, region: Rect, inline_items: Sequence[LayoutItem] = ()) -> FigureFit | None:
        """Return the fit with the largest scale, or None. `inline_items` precede the legend."""
        fit = self._fit_with_text(region, [*inline_items, *self.legend], self.footer)
        if not (fit and self.make_scale_bar):
            return fit
        # The bar's length depends on the scale, and its row reduces the scale.
        for _ in range(_MAX_SCALE_BAR_FITS):
            scale = fit.scale
            fit = self._fit_with_text(
                region, [*inline_items, *self.legend], [self.make_scale_bar(scale), *self.footer]
            )
            if fit is None or fit.scale >= scale:
                return fit and fit._replace(scale=scale)
        return None

    def _fit_with_text(
        self, region: Rect, legend_items: Sequence[LayoutItem], footer_items: Sequence[LayoutItem]
    ) -> FigureFit | None:
        """Return the fit with the text above and below the figure or, if that shrinks it, at its left."""
        item_groups = [self.choices, legend_items], [footer_items]
        legend, footer = (
            arrange_item_groups(groups, region.width, self.text_size, is_stacked=False)
            for groups in item_groups
        )
        if max(legend.width, footer.width) > region.width:
            return None
        area = region._replace(
            top=region.top - legend.height - _ROW_GAP * bool(legend.height),
            bottom=region.bottom + footer.height + _ROW_GAP * bool(footer.height),
        )
        fit = self._fit_area(area)
        if fit and area != region and fit.spare_width > _MIN_SIDE_TEXT_WIDTH:
            column_width = min(fit.spare_width, _MAX_SIDE_TEXT_WIDTH)
            blocks = [
                arrange_item_groups(groups, column_width, self.text_size, is_stacked=True)
                for groups in item_groups
            ]
            if sum(block.height + _ROW_GAP for block in blocks) < region.height:
                inset = max(block.width for block in blocks) + _ROW_GAP
                side_fit = self._fit_area(region._replace(left=region.left + inset))
                if side_fit and side_fit.spare_width > inset:  # it can be centered in the whole region
                    side_fit = self._fit_area(
                        region._replace(left=region.left + inset, right=region.right - inset)
                    )
                if side_fit and side_fit.scale > _MIN_SIDE_TEXT_GAIN * fit.scale:
                    legend, footer = blocks
                    empty_area = inset * (region.height - legend.height - footer.height)  # in the column
                    fit = side_fit._replace(empty_area=side_fit.empty_area + empty_area)
        if fit:
            fit.blocks.append(PositionedBlock(legend, region.left, region.top))
            fit.blocks.append(PositionedBlock(footer, region.left, region.bottom + footer.height))
        return fit

    def _fit_area(self, area: Rect) -> FigureFit | None:
        # Of equal scales the first is taken, whose fewer columns leave fewer empty cells.
        fits = (self._fit_cells(area, column_count) for column_count in range(1, len(self.headings) + 1))
        return max(filter(None, fits), key=lambda fit: fit.scale, default=None)

    def _fit_cells(self, figure_area: Rect, column_count: int) -> FigureFit | None:
        area = split_inset_area(figure_area)[0] if self.has_inset else figure_area
        row_count = math.ceil(len(self.headings) / column_count)
        width, height = (
            (total + _VIEWPORT_GAP) / count - _VIEWPORT_GAP
            for total, count in ((area.width, column_count), (area.height, row_count))
        )
        heading_width = width - 2 * _HEADING_INSET
        headings = [
            arrange_items([item] if item else [], heading_width, self.text_size, is_stacked=False)
            for item in self.headings
        ]
        heading_height = max(heading.height + _HEADING_INSET * bool(heading.height) for heading in headings)
        blocks = []
        cells = []
        for index, (heading, measurements) in enumerate(zip(headings, self.measurements, strict=True)):
            row, column = divmod(index, column_count)
            left = area.left + column * (width + _VIEWPORT_GAP)
            top = area.top - row * (height + _VIEWPORT_GAP)
            blocks.append(PositionedBlock(heading, left + _HEADING_INSET, top - _HEADING_INSET))
            border = Rect(left, top - height, left + width, top)
            rect = border._replace(top=top - heading_height).with_margin(-_PADDING * (len(headings) > 1))
            motion_area = rect.with_margin(-_PADDING)
            labels = [
                typeset_caption(measurement.caption, motion_area.width, self.text_size)
                for measurement in measurements
            ]
            # Every cell reserves space for the longest list of measurements, so that their grounds align.
            for measurement in max(self.measurements, key=len):
                motion_area = measurement.reserve_label_area(
                    motion_area, typeset_caption(measurement.caption, motion_area.width, self.text_size)
                )
            min_width, min_height = _MIN_MOTION_SIZE
            if (
                heading.width > heading_width
                or motion_area.width < max([min_width, *(label.width for label in labels)])
                or motion_area.height < max(rect.height / 3, min_height)
            ):
                return None
            cells.append(ViewportCell(border, rect, motion_area, labels))
        motion_area = cells[0].motion_area
        if not (scale := self.extent_set.compute_max_scale(motion_area)):
            return None
        bounds = self.extent_set.compute_bounds(scale)
        empty_area = (
            motion_area.width * motion_area.height * row_count * column_count
            - bounds.width * bounds.height * len(cells)
        )
        return FigureFit(
            blocks,
            figure_area,
            cells,
            scale,
            empty_area,
            motion_area.width - bounds.width,
            motion_area.height - bounds.height,
        )
