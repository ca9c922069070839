"""H.264 encoding of one step, in which a frame that repeats the previous one is not encoded."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.codec.context import Flags
from av.video.frame import PictureType

from mechanim.backends.frame_conversion import tag_as_bt709

FRAME_RATE = 30
PIXEL_FORMAT = "yuv420p"
# With one reference frame, no B-frames and no delay, each frame gives its packet at once, and a copy of a
# frame can be inserted anywhere. `stitchable` gives all segments the same parameter sets.
_X264_OPTIONS = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "qp": "20",
    "forced-idr": "1",
    "x264-params": "ref=1:bframes=0:cabac=1:8x8dct=1:subme=0:keyint=250:chroma-qp-offset=-4:stitchable=1",
}
_REFRESH_RATIO = 3  # of the predicted frames' total size to their keyframe's
_START_CODE = b"\0\0\1"
_FRAME_NUMBER_MODULUS = 16
_FRAME_NUMBER_SHIFT = 5  # `frame_num` is 4 bits after the first 7 of a P slice's header, of the 16 read here


def configure_codec(codec: av.VideoCodecContext, pixel_size: tuple[int, int]) -> None:
    """Give a libx264 `codec` the settings that every segment and the final stream share."""
    codec.width, codec.height = pixel_size
    codec.pix_fmt = PIXEL_FORMAT
    codec.framerate, codec.time_base = Fraction(FRAME_RATE), Fraction(1, FRAME_RATE)
    codec.thread_count = 1
    codec.flags |= Flags.global_header
    codec.options = dict(_X264_OPTIONS)
    tag_as_bt709(codec)


class SegmentEncoder:
    """An encoder whose `packets` are (data, is_keyframe) for each frame, starting with a keyframe."""

    def __init__(self, pixel_size: tuple[int, int]) -> None:
        self.packets: list[tuple[bytes, bool]] = []
        self._pixel_size = pixel_size
        self._codec = av.CodecContext.create("libx264", "w")
        configure_codec(self._codec, pixel_size)
        self._frame_number = 0
        self._bytes_until_refresh = 0

    def encode_frame(self, frame: av.VideoFrame, picture_type: PictureType = PictureType.NONE) -> None:
        frame.pict_type = picture_type
        frame.pts, frame.time_base = len(self.packets), Fraction(1, FRAME_RATE)
        (packet,) = self._codec.encode(frame)
        if packet.is_keyframe:
            self._frame_number, self._bytes_until_refresh = 0, _REFRESH_RATIO * packet.size
            self.packets.append((bytes(packet), True))
        else:
            self._bytes_until_refresh -= packet.size
            self._append_predicted_packet(bytes(packet))

    def hold_frame(self, frame: av.VideoFrame) -> None:
        """Repeat the previous `frame`. After much motion it becomes a keyframe, to clear ghosting."""
        if self._bytes_until_refresh < 0:
            self.encode_frame(frame, PictureType.I)
        else:
            self.repeat_frame()

    def repeat_frame(self) -> None:
        self._append_predicted_packet(_encode_skip_packet(self._pixel_size))

    def _append_predicted_packet(self, data: bytes) -> None:
        """Append a P slice with the next `frame_num`, which x264's own count lacks the repeats for."""
        self._frame_number = (self._frame_number + 1) % _FRAME_NUMBER_MODULUS
        start = data.index(_START_CODE) + len(_START_CODE) + 1  # after the NAL unit's header
        bits = int.from_bytes(data[start : start + 2]) & ~(_FRAME_NUMBER_MODULUS - 1 << _FRAME_NUMBER_SHIFT)
        header = (bits | self._frame_number << _FRAME_NUMBER_SHIFT).to_bytes(2)
        self.packets.append((data[:start] + header + data[start + 2 :], False))


@cache
def _encode_skip_packet(pixel_size: tuple[int, int]) -> bytes:
    """Return a P slice that skips every macroblock, and so copies any previous frame exactly."""
    width, height = pixel_size
    frame = av.VideoFrame.from_ndarray(np.full((height * 3 // 2, width), 128, np.uint8), PIXEL_FORMAT)
    encoder = SegmentEncoder(pixel_size)
    encoder.encode_frame(frame)
    encoder.encode_frame(frame)
    return encoder.packets[1][0]
