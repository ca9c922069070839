"""An incremental compositor, which repaints only the tiles in which an item has changed."""

import math
from collections.abc import Hashable, Mapping
from itertools import takewhile
from operator import is_
from typing import Any, NamedTuple, Protocol

import cairo
import numpy as np

from mechanim.backends.cairo.paths import append_curves, find_changed_points, find_curves_by_box
from mechanim.backends.cairo.tiles import (
    TILE_SIZE,
    PixelBox,
    Pixels,
    TileMask,
    find_tile_runs,
    get_tile_slices,
    mark_all_tiles,
)
from mechanim_physics.trajectory.array_types import Array

_BACKDROP_INTERVAL = 8  # frames between two attempts to move more items into the backdrop
_MIN_SPLIT_POINTS = 40  # a polyline with at least this many points is compared curve by curve


class PixelTransform(NamedTuple):
    """The map from scene units, with y up, to pixels."""

    origin_x: float
    origin_y: float
    density: float  # pixels per scene unit

    @classmethod
    def from_frame_size(cls, pixel_width: int, pixel_height: int, frame_width: float) -> PixelTransform:
        return cls(pixel_width / 2, pixel_height / 2, pixel_width / frame_width)

    @property
    def matrix(self) -> cairo.Matrix:
        return cairo.Matrix(self.density, 0, 0, -self.density, self.origin_x, self.origin_y)

    def transform_points(self, points: Array) -> Array:
        """Return the pixel coordinates (point, xy) of `points` (point, xyz)."""
        return np.asarray(points[:, :2] * (self.density, -self.density) + self[:2])


class Painter(Protocol):
    """The fill and stroke of a path. Two painters are equal if they produce the same pixels."""

    @property
    def stroke_extent(self) -> float:
        """The distance beyond the path that may be painted, in scene units."""

    @property
    def is_plain_stroke(self) -> bool:
        """Whether the path has only a solid stroke with round joins, so that its curves are independent."""

    def paint_path(self, context: cairo.Context[Any]) -> None:
        """Fill and stroke the current path of `context`."""


class PathItem(NamedTuple):
    points: Array
    painter: Painter


class RasterItem(NamedTuple):
    """An image aligned with the frame's pixel grid, which counts as changed in every frame."""

    box: PixelBox
    pixels: Pixels  # RGBA, not premultiplied


class _ItemRecord(NamedTuple):
    """An item as it was last drawn."""

    key: Hashable
    item: PathItem | RasterItem
    point_bytes: bytes
    box: PixelBox


class Compositor:
    """An incremental renderer into `pixels` (height, width, RGBA), whose initial content is ignored."""

    def __init__(self, pixels: Pixels, background: Pixels, transform: PixelTransform) -> None:
        self._pixels = pixels
        self._background = background
        self._transform = transform
        self._records: dict[Hashable, _ItemRecord] | None = None
        self._paths: dict[Hashable, cairo.Path] = {}
        self._backdrop = np.empty_like(pixels)  # the background with the leading items that have not changed
        self._backdrop_records: list[_ItemRecord] = []
        self._backdrop_age = _BACKDROP_INTERVAL
        self._changed_tiles = self._mark_all_tiles()

    def draw_items(self, items: Mapping[Hashable, PathItem | RasterItem]) -> None:
        """Make the frame show `items`, in order. A key identifies an item from one frame to the next."""
        previous = self._records or {}
        records = {key: self._make_record(key, item, previous.get(key)) for key, item in items.items()}
        dirty = self._find_dirty_tiles(records)
        self._paths = {
            key: path
            for key, path in self._paths.items()
            if key in records and records[key] is previous.get(key)
        }
        self._records = records
        if dirty.any():
            self._repaint_tiles(dirty, self._update_backdrop(list(records.values()), list(previous.values())))

    def pop_changed_tiles(self) -> TileMask:
        """Return the mask of the tiles that have changed since the previous call."""
        changed_tiles, self._changed_tiles = self._changed_tiles, ~self._mark_all_tiles()
        return changed_tiles

    def _mark_all_tiles(self) -> TileMask:
        return mark_all_tiles(*self._pixels.shape[1::-1])

    def _make_record(
        self, key: Hashable, item: PathItem | RasterItem, previous: _ItemRecord | None
    ) -> _ItemRecord:
        """Return `previous` itself if the item has not changed."""
        if isinstance(item, RasterItem):
            return _ItemRecord(key, item, b"", item.box)
        point_bytes = np.asarray(item.points, float).tobytes()
        if previous and previous.point_bytes == point_bytes and previous.item[1] == item.painter:
            return previous
        # The caller may modify its array later, so the record reads the points from its own bytes.
        points = np.frombuffer(point_bytes).reshape(-1, 3)
        return _ItemRecord(
            key, PathItem(points, item.painter), point_bytes, self._compute_box(points, item.painter)
        )

    def _compute_margin(self, painter: Painter) -> float:
        return painter.stroke_extent * self._transform.density + 2

    def _compute_box(self, points: Array, painter: Painter) -> PixelBox:
        x, y, density = self._transform
        columns = points.T[:2].copy()  # NumPy reduces a contiguous axis far faster
        left, bottom = columns.min(axis=1).tolist()
        right, top = columns.max(axis=1).tolist()
        if not math.isfinite(left + bottom + right + top):
            raise NonFinitePathError
        margin = self._compute_margin(painter)
        return (
            int(x + left * density - margin),
            int(y - top * density - margin),
            int(x + right * density + margin),
            int(y - bottom * density + margin),
        )

    def _find_dirty_tiles(self, records: dict[Hashable, _ItemRecord]) -> TileMask:
        previous = self._records
        dirty = self._mark_all_tiles()
        if previous is None or [key for key in previous if key in records] != [
            key for key in records if key in previous
        ]:
            return dirty  # the first frame, or a new drawing order
        dirty[:] = False
        for key in previous.keys() | records.keys():
            old, new = previous.get(key), records.get(key)
            if old is not new:
                for box in self._find_changed_boxes(old, new):
                    dirty[get_tile_slices(box)] = True
        return dirty

    def _find_changed_boxes(self, old: _ItemRecord | None, new: _ItemRecord | None) -> list[PixelBox]:
        if (
            old
            and new
            and isinstance(old.item, PathItem)
            and isinstance(new.item, PathItem)
            and old.item.painter == new.item.painter
            and _is_splittable(new.item, _MIN_SPLIT_POINTS)
        ):
            parts = find_changed_points(old.item.points, new.item.points)
            return [self._compute_box(part, new.item.painter) for part in parts]
        return [record.box for record in (old, new) if record]

    def _update_backdrop(self, records: list[_ItemRecord], previous: list[_ItemRecord]) -> list[_ItemRecord]:
        """Redraw the backdrop if it is stale or can take more items. Return the records in front of it."""
        self._backdrop_age += 1
        static_count = _count_common_prefix(records, previous)
        backdrop_count = len(self._backdrop_records)
        is_stale = _count_common_prefix(records, self._backdrop_records) < backdrop_count
        can_grow = static_count > backdrop_count and self._backdrop_age > _BACKDROP_INTERVAL
        if is_stale or can_grow or not previous:
            self._backdrop_records = records[:static_count]
            self._backdrop_age = 0
            np.copyto(self._backdrop, self._background)
            context = self._create_context(self._backdrop)
            for record in self._backdrop_records:
                assert isinstance(record.item, PathItem)
                self._draw_path(record.key, record.item, context)
        return records[len(self._backdrop_records) :]

    def _create_context(self, pixels: Pixels) -> cairo.Context[Any]:
        """Return a context on `pixels`. Cairo reads BGRA, so painters reverse their colors."""
        height, width = pixels.shape[:2]
        context = cairo.Context(
            cairo.ImageSurface.create_for_data(pixels.data, cairo.FORMAT_ARGB32, width, height)
        )
        context.set_matrix(self._transform.matrix)
        return context

    def _repaint_tiles(self, dirty: TileMask, records: list[_ItemRecord]) -> None:
        # The height is a whole number of tiles, so that no two runs overlap.
        tile_runs = find_tile_runs(dirty, self._pixels.shape[1], len(dirty) * TILE_SIZE)
        for left, top, right, bottom in tile_runs:
            self._pixels[top:bottom, left:right] = self._backdrop[top:bottom, left:right]
        # Cairo is far faster with no clip region, and an item that lies wholly in dirty tiles needs none.
        unclipped = self._create_context(self._pixels)
        clipped = cairo.Context(unclipped.get_target())
        clipped.set_matrix(unclipped.get_matrix())
        _clip_to_boxes(clipped, tile_runs)
        for key, item, _, box in records:
            if isinstance(item, RasterItem):
                self._blend_raster(item)
            elif not (dirty_count := np.count_nonzero(tiles := dirty[get_tile_slices(box)])):
                continue
            elif dirty_count == tiles.size:
                self._draw_path(key, item, unclipped)
            elif _is_splittable(item, 20 * _MIN_SPLIT_POINTS + 1):
                self._draw_path_by_box(item, unclipped, tile_runs)
            else:
                self._draw_path(key, item, clipped)
        self._changed_tiles |= dirty

    def _blend_raster(self, item: RasterItem) -> None:
        from mechanim.backends.cairo.sphere_raster import blend_image  # imports Numba

        left, top, right, bottom = item.box
        blend_image(self._pixels[top:bottom, left:right], item.pixels)

    def _draw_path(self, key: Hashable, item: PathItem, context: cairo.Context[Any]) -> None:
        context.new_path()
        if (path := self._paths.get(key)) is not None:
            context.append_path(path)
        else:
            append_curves(item.points, context)
            self._paths[key] = context.copy_path()
        item.painter.paint_path(context)

    def _draw_path_by_box(self, item: PathItem, context: cairo.Context[Any], boxes: list[PixelBox]) -> None:
        """Draw `item` once for each of `boxes`, so that Cairo does not intersect a long trail with itself."""
        curves = item.points.reshape(-1, 12)
        pixels = self._transform.transform_points(item.points).T.copy()
        for box, is_near in find_curves_by_box(boxes, pixels, self._compute_margin(item.painter)):
            _clip_to_boxes(context, [box])
            append_curves(curves[is_near].reshape(-1, 3), context)
            item.painter.paint_path(context)
            context.reset_clip()


class NonFinitePathError(ValueError):
    """A path has an infinite or NaN coordinate, so its bounding box is undefined."""


def _is_splittable(item: PathItem, min_point_count: int) -> bool:
    point_count = len(item.points)
    return point_count >= min_point_count and point_count % 4 == 0 and item.painter.is_plain_stroke


def _clip_to_boxes(context: cairo.Context[Any], boxes: list[PixelBox]) -> None:
    matrix = context.get_matrix()
    context.identity_matrix()
    context.new_path()
    for left, top, right, bottom in boxes:
        context.rectangle(left, top, right - left, bottom - top)
    context.clip()
    context.set_matrix(matrix)


def _count_common_prefix(first: list[_ItemRecord], second: list[_ItemRecord]) -> int:
    return sum(1 for _ in takewhile(bool, map(is_, first, second, strict=False)))
