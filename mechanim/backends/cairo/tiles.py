"""Square tiles, which record the changed regions of a frame."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TILE_SIZE, _STRIP_STEP = 32, 512  # pixels

PixelBox = tuple[int, int, int, int]  # left, top, right and bottom, in pixels
TileMask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]  # (height, width, RGBA)


def mark_all_tiles(width: int, height: int) -> TileMask:
    """Return a true mask (tile row, tile column) for a frame of this size in pixels."""
    return np.ones((-(-height // TILE_SIZE), -(-width // TILE_SIZE)), bool)


@lru_cache(maxsize=4096)
def get_tile_slices(box: PixelBox) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return (
        slice(max(top // TILE_SIZE, 0), max(-(-bottom // TILE_SIZE), 0)),
        slice(max(left // TILE_SIZE, 0), max(-(-right // TILE_SIZE), 0)),
    )


def find_tile_runs(mask: TileMask, width: int, height: int) -> list[PixelBox]:
    """Return a box for each horizontal run of tiles in `mask`. The last row is shifted up to fit `height`."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    tops = np.minimum(rows[::2] * TILE_SIZE, height - TILE_SIZE).tolist()
    lefts = (edges[::2] * TILE_SIZE).tolist()
    rights = np.minimum(edges[1::2] * TILE_SIZE, width).tolist()
    return [(left, top, right, top + TILE_SIZE) for left, top, right in zip(lefts, tops, rights, strict=True)]


class FramePatch(NamedTuple):
    """The changed tile runs of a frame, with their pixels concatenated into one strip."""

    runs: list[PixelBox]
    strip: NDArray[np.uint8]

    @classmethod
    def from_changed_tiles(cls, pixels: NDArray[np.uint8], mask: TileMask) -> FramePatch:
        tile_runs = find_tile_runs(mask, pixels.shape[1], pixels.shape[0])
        parts = [pixels[top:bottom, left:right] for left, top, right, bottom in tile_runs]
        # A color converter is slow to create, so strips are padded to few distinct widths.
        padding = np.zeros((TILE_SIZE, -sum(part.shape[1] for part in parts) % _STRIP_STEP, 4), np.uint8)
        return cls(tile_runs, np.concatenate([*parts, padding], axis=1))
