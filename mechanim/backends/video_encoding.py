"""The codec settings of a clip's video, and the encoding of its frames with correct color metadata."""

from collections.abc import Container, Mapping
from fractions import Fraction
from typing import NamedTuple

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from numpy.typing import ArrayLike

from mechanim.backends.cairo.tiles import FramePatch
from mechanim.backends.frame_conversion import FrameConverter, tag_as_bt709
from mechanim.runtime.workers import is_pool_worker

_X264_SMALL_FRAME_OPTIONS = {"preset": "veryfast", "crf": "20", "x264-params": "chroma-qp-offset=-4"}
# In a large frame x264's look-ahead costs as much as all the rest, and a fixed quantizer needs none.
_X264_LARGE_FRAME_OPTIONS = {
    "preset": "ultrafast",
    "qp": "28",
    "x264-params": "cabac=1:8x8dct=1:subme=2:chroma-me=0:me=hex:partitions=p8x8,i8x8,i4x4"
    ":direct=temporal:bframes=3:b-adapt=0:b-pyramid=none:keyint=600:ipratio=3.2:chroma-qp-offset=-4",
}
_VP9_OPTIONS = {"deadline": "realtime", "cpu-used": "6", "row-mt": "1", "crf": "24", "b": "0"}
# A fixed quantizer of 6, in FFmpeg's 118ths, is eight times as fast as the search for a bit rate.
_PRORES_OPTIONS = {
    "profile": "4444",
    "flags": "+qscale",
    "global_quality": "708",
    "alpha_bits": "8",
    "vendor": "apl0",
}


class CodecSettings(NamedTuple):
    codec: str
    pixel_format: str
    options: Mapping[str, str]

    @property
    def can_apply_patches(self) -> bool:
        return self.codec in ("libx264", "libvpx-vp9") and self.pixel_format == "yuv420p"


def select_codec_settings(
    format: str, pixel_size: tuple[int, int], is_transparent: bool, overrides: Mapping[str, str]
) -> CodecSettings:
    """Return the settings for `format`, with the encoder options `overrides` for an MP4 or a WebM.

    For a GIF they are those of its intermediate video.
    """
    if format == "gif":  # lossless, as compression artifacts become speckles in a GIF
        return CodecSettings("libx264rgb", "rgb24", {"preset": "ultrafast", "qp": "0"})
    if format == "mov":
        return CodecSettings("prores_ks", "yuva444p10le", _PRORES_OPTIONS)
    if format == "webm":
        pixel_format = "yuva420p" if is_transparent else "yuv420p"
        return CodecSettings("libvpx-vp9", pixel_format, {**_VP9_OPTIONS, **overrides})
    is_large = pixel_size[0] * pixel_size[1] >= 1920 * 1080 and not overrides
    options = _X264_LARGE_FRAME_OPTIONS if is_large else _X264_SMALL_FRAME_OPTIONS
    return CodecSettings("libx264", "yuv420p", {**options, "forced-idr": "1", **overrides})


class FrameEncoder:
    """An encoder into the video stream of `container`, with keyframes at the indices `keyframes`.

    It converts to BT.709 and tags the stream, because players misread untagged BT.601.
    """

    def __init__(self, container: OutputContainer, frame_rate: Fraction, keyframes: Container[int]) -> None:
        self._container = container
        self._stream: av.VideoStream = container.streams.video[0]
        self._time_base = 1 / frame_rate
        self._keyframes = keyframes
        self._frame_count = 0
        codec = self._stream.codec_context
        self._converter = FrameConverter(codec.width, codec.height, str(codec.pix_fmt))
        codec.thread_type = "FRAME"  # PyAV's default cuts each frame into slices, which is slower and larger
        if is_pool_worker():
            codec.thread_count = 1  # 20% less total CPU time
        if str(codec.pix_fmt).startswith("yuv"):
            tag_as_bt709(codec)

    def encode_frame(self, pixels: ArrayLike | FramePatch, repeat_count: int = 1) -> None:
        """Encode RGBA `pixels`, or a patch of the previous frame, as `repeat_count` frames."""
        if isinstance(pixels, FramePatch):
            self._converter.apply_patch(pixels)
        else:
            self._converter.replace_pixels(pixels)
        frame = self._converter.frame
        for _ in range(repeat_count):
            frame.pts, frame.time_base = self._frame_count, self._time_base
            frame.pict_type = PictureType.I if self._frame_count in self._keyframes else PictureType.NONE
            self._frame_count += 1
            self._container.mux(self._stream.encode(frame))
