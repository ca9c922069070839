"""Manim configuration and desktop integration for a render."""

import sys

import click
from manim import RendererType, config

from mechanim.clip.style.themes import Theme
from mechanim.runtime.desktop import has_desktop
from mechanim.runtime.process_settings import freeze_objects
from mechanim.video.options import MAX_GIF_FRAME_RATE, check_video_options, limit_frame_rate
from mechanim_physics import InputError


def build_config_overrides(theme: Theme, frame_size: tuple[float, float]) -> dict[str, object]:
    """Return the Manim configuration for rendering a clip. `frame_size` is (width, height) in scene units."""
    if config.renderer != RendererType.CAIRO:
        raise InputError.at("--renderer", "mechanim draws with Cairo. Leave this option out.")
    format = str(config.format)
    check_video_options(
        config.pixel_width, config.pixel_height, config.frame_rate, format, config.transparent
    )
    frame_rate = config.frame_rate
    if format == "gif":
        frame_rate = min(frame_rate, MAX_GIF_FRAME_RATE)
    elif _is_using_preset_frame_rate():
        video_format = "mp4" if format == "auto" and not config.transparent else format
        frame_rate = limit_frame_rate(config.pixel_width, config.pixel_height, frame_rate, video_format)
    return {
        # Manim's cache key misses most of what a frame depends on, and would reuse a stale video.
        "disable_caching": True,
        # Cairo multiplies colors by their alpha, so what is transparent has to be black.
        "background_color": "#000000" if config.transparent else theme.background,
        # The defaults disagree with the camera for any aspect ratio but 16:9.
        "frame_height": frame_size[1],
        "frame_width": frame_size[0],
        "frame_rate": frame_rate,
        "progress_bar": config.progress_bar if sys.stderr.isatty() else "none",
        "preview": config.preview and can_open_files(),
        "show_in_file_browser": config.show_in_file_browser and can_open_files(),
    }


def prepare_manim_command() -> None:
    """If this process is Manim's `render` command, skip its version check and its garbage collection."""
    if "notify_outdated_version" in _get_command_parameters():
        config.notify_outdated_version = False  # which would query the network after each render
        freeze_objects()


def _is_using_preset_frame_rate() -> bool:
    """Return whether the `manim` command is running without `--fps`."""
    return _get_command_parameters().get("frame_rate", 0) is None


def _get_command_parameters() -> dict[str, object]:
    context = click.get_current_context(silent=True)
    return context.params if context else {}


def can_open_files() -> bool:
    """Return whether this machine has a desktop program that can open a rendered file."""
    return bool(config.preview_command) or has_desktop()
