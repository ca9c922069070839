"""Validation of the render command's flags, and their conversion to render options."""

import math
import re
from pathlib import Path
from typing import Any

from mechanim_physics.errors import InputError, prefix_error_keys, quote_value
from mechanim_physics.schema.field_types import ChoiceField

RenderOptions = dict[str, Any]
_QUALITY_PRESETS = {
    "l": (854, 480, 15),
    "m": (1280, 720, 30),
    "h": (1920, 1080, 60),
    "p": (2560, 1440, 60),
    "k": (3840, 2160, 60),
}
STILL_FORMATS = ("png", "svg", "pdf")
_FORMATS = ("mp4", "webm", "mov", "gif", *STILL_FORMATS)
MIN_SIDE_PIXELS = 64
MAX_SIDE_PIXELS = 8192
MAX_FRAME_RATE = 240
# GIF frame delays are multiples of 10 ms, and browsers lengthen any delay below 20 ms.
MAX_GIF_FRAME_RATE = 50
_MAX_MACROBLOCK_RATE = 983_040  # 16×16 blocks per second at H.264 level 5.1, the limit of Windows' decoder


def build_quality_options(quality: str, resolution: str | None = None) -> RenderOptions:
    """Return the pixel size and frame rate of preset `quality`. `resolution` ("W,H") overrides the size."""
    width, height, frame_rate = _QUALITY_PRESETS[_parse_choice("-q", quality, tuple(_QUALITY_PRESETS))]
    if resolution is not None:
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*[,;x×-]\s*([0-9]{1,6})\s*", resolution)
        if not match:
            raise InputError.at(
                "-r", f"{quote_value(resolution)} is not a width and a height, such as 1280,720."
            )
        width, height = int(match[1]), int(match[2])
    return {"pixel_width": width, "pixel_height": height, "frame_rate": frame_rate}


def limit_frame_rate(width: int, height: int, frame_rate: float, format: str) -> float:
    """Return the preset `frame_rate`, halved if that keeps an MP4 of this size within H.264 level 5.1."""
    macroblock_rate = math.ceil(width / 16) * math.ceil(height / 16) * frame_rate
    is_halved = format == "mp4" and _MAX_MACROBLOCK_RATE < macroblock_rate <= 2 * _MAX_MACROBLOCK_RATE
    return frame_rate / 2 if is_halved else frame_rate


def add_format_options(
    quality_options: RenderOptions,
    format: str | None = None,
    output: Path | None = None,
    still_flag: str = "",
    transparent: bool = False,
    fps: float | None = None,
) -> RenderOptions:
    """Return `quality_options` with a validated format, frame rate and background opacity.

    `still_flag` is the flag that requested a still, or "". `fps` overrides the preset frame rate.
    """
    format_by_flag = {}
    if format is not None:
        format_by_flag["--format"] = _parse_choice("--format", format, _FORMATS)
    if output and output.suffix:
        format_by_flag["-o"] = _parse_choice("-o", output.suffix[1:], _FORMATS)
    if still_flag and not set(format_by_flag.values()) & set(STILL_FORMATS):
        format_by_flag = {still_flag: "png"} | format_by_flag
    if len(set(format_by_flag.values())) > 1:
        conflict = ", but ".join(
            f"{flag} asks for {requested_format}" for flag, requested_format in format_by_flag.items()
        )
        raise InputError.at("", f"{conflict}. Make them agree.")
    format = next(iter(format_by_flag.values()), "mov" if transparent else "mp4")
    width, height = quality_options["pixel_width"], quality_options["pixel_height"]
    frame_rate = (
        limit_frame_rate(width, height, quality_options["frame_rate"], format) if fps is None else fps
    )
    check_video_options(width, height, frame_rate, format, transparent)
    if format == "gif":
        frame_rate = min(frame_rate, MAX_GIF_FRAME_RATE)
    is_transparent = transparent or format == "mov"
    return quality_options | {"format": format, "frame_rate": frame_rate, "is_transparent": is_transparent}


def check_video_options(width: int, height: int, frame_rate: float, format: str, transparent: bool) -> None:
    """Raise InputError if `format` cannot have this size in pixels, `frame_rate` or transparency."""
    if transparent and format in ("mp4", "gif"):
        raise InputError.at("-t", f"{format} cannot be transparent. Choose mov, webm, png, svg or pdf.")
    if not (MIN_SIDE_PIXELS <= min(width, height) <= max(width, height) <= MAX_SIDE_PIXELS):
        raise InputError.at(
            "-r",
            f"each side must be from {MIN_SIDE_PIXELS} to {MAX_SIDE_PIXELS} pixels, not {width},{height}.",
        )
    if not format.startswith((*STILL_FORMATS, "gif", "none")) and (width % 2 or height % 2):
        even_size = f"{width + width % 2},{height + height % 2}"
        raise InputError.at(
            "-r", f"video needs an even width and height, such as {even_size}, not {width},{height}."
        )
    if not 1 <= frame_rate <= MAX_FRAME_RATE:
        raise InputError.at("--fps", f"this must be from 1 to {MAX_FRAME_RATE}, not {frame_rate:g}.")


def _parse_choice(flag: str, value: str, choices: tuple[str, ...]) -> str:
    with prefix_error_keys(flag):
        return ChoiceField("", choices).parse_value(value)
