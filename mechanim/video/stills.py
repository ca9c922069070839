"""PNG stills for video posters and handouts."""

from io import BytesIO

import av
from av.video.reformatter import Interpolation
from PIL import Image

# FFmpeg's default YUV conversion rounds down, which turns white into 253.
_ACCURATE_INTERPOLATION = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def extract_first_frame_png(video: bytes) -> bytes:
    """Return the decoded first frame of `video` as PNG, so that a poster matches the video exactly."""
    with av.open(BytesIO(video), "r") as reader:
        frame = next(reader.decode(video=0))
        return encode_png(
            Image.fromarray(frame.to_ndarray(format="rgb24", interpolation=_ACCURATE_INTERPOLATION))
        )


def encode_png(image: Image.Image) -> bytes:
    image.convert("RGB").save(buffer := BytesIO(), "PNG", compress_level=3)
    return buffer.getvalue()
