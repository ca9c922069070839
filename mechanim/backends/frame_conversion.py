"""Conversion of RGBA pixels to an encoder's frames in BT.709, whole or by changed tiles."""

from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import ArrayLike, NDArray

from mechanim.backends.cairo.tiles import FramePatch

_BT709_MATRIX = 1  # FFmpeg's AVCOL_SPC_BT709


def tag_as_bt709(codec: av.VideoCodecContext) -> None:
    codec.colorspace = _BT709_MATRIX
    codec.color_range = ColorRange.MPEG
    codec.color_primaries = ColorPrimaries.BT709
    codec.color_trc = ColorTrc.BT709


class FrameConverter:
    """The holder of the current `frame`, which an encoder must have copied before the next update."""

    def __init__(self, width: int, height: int, pixel_format: str) -> None:
        self.frame = av.VideoFrame(width, height, pixel_format)
        self._pixel_format = pixel_format
        self._get_reformatter = lru_cache(maxsize=4)(lambda width: VideoReformatter())  # each holds megabytes

    def replace_pixels(self, pixels: ArrayLike) -> None:
        self.frame = self._convert_pixels(pixels)

    def apply_patch(self, patch: FramePatch) -> None:
        """Convert the tiles of `patch` into `frame`, whose format must be yuv420p."""
        if not patch.runs:
            return
        converted = self._convert_pixels(patch.strip)
        for source, target, subsampling in zip(
            _get_planes(converted), _get_planes(self.frame), (1, 2, 2), strict=True
        ):
            start = 0
            for left, top, right, bottom in (np.array(patch.runs) // subsampling).tolist():
                target[top:bottom, left:right] = source[:, start : start + right - left]
                start += right - left

    def _convert_pixels(self, pixels: ArrayLike) -> av.VideoFrame:
        frame = av.VideoFrame.from_numpy_buffer(np.asarray(pixels, np.uint8), "rgba")
        is_yuv = self._pixel_format.startswith("yuv")
        return self._get_reformatter(frame.width).reformat(
            frame,
            format=self._pixel_format,
            dst_colorspace=Colorspace.ITU709 if is_yuv else None,
            dst_color_range=ColorRange.MPEG if is_yuv else None,
            interpolation="AREA",  # color from each 2×2 block alone, so that tiles leave no seams
            threads=1,
        )


def _get_planes(frame: av.VideoFrame) -> list[NDArray[np.uint8]]:
    return [
        np.ndarray((plane.height, plane.line_size), np.uint8, memoryview(plane)) for plane in frame.planes
    ]
