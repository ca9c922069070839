"""The adapter between Manim's segment encoder and mechanim's codec settings and frame encoder."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from manim import config
from manim._config.video_encoder import VideoEncoderSpec
from manim.scene.video_segment_encoder import VideoSegmentEncoder
from manim.typing import RGBAPixelArray

from mechanim.backends.cairo.tiles import FramePatch
from mechanim.backends.video_encoding import CodecSettings, FrameEncoder, select_codec_settings

_FORMAT_BY_CODEC = {"libx264": "mp4", "libvpx-vp9": "webm"}


def tune_codec_settings(spec: VideoEncoderSpec, is_gif: bool) -> CodecSettings:
    """Return mechanim's settings for `spec`, unless the user has configured another codec."""
    pixel_size = spec.width, spec.height
    if is_gif or (spec.codec == "qtrle" and config.video_codec == "auto"):  # QuickTime no longer plays qtrle
        return select_codec_settings("gif" if is_gif else "mov", pixel_size, config.transparent, {})
    if spec.codec not in _FORMAT_BY_CODEC:
        return CodecSettings(spec.codec, spec.pixel_format, dict(spec.options))
    return select_codec_settings(
        _FORMAT_BY_CODEC[spec.codec], pixel_size, config.transparent, config.video_encoder_options
    )._replace(pixel_format=spec.pixel_format)


class TaggedEncoder(VideoSegmentEncoder):
    def __init__(self, target: Path, spec: VideoEncoderSpec, is_gif: bool, keyframes: Container[int]) -> None:
        codec, pixel_format, options = tune_codec_settings(spec, is_gif)
        super().__init__(
            target=target,
            spec=replace(spec, codec=codec, pixel_format=pixel_format, options=tuple(options.items())),
        )
        self._frame_encoder = FrameEncoder(self._container, spec.frame_rate, keyframes)

    def write_frame(self, pixels: RGBAPixelArray | FramePatch, *, repeat: int = 1) -> None:
        self._frame_encoder.encode_frame(pixels, repeat)
