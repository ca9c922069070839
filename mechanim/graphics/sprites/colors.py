"""The colors of a sprite, derived from its body's color."""

import colorsys
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from mechanim.clip.style.themes import Theme

_GHOST_SATURATION = 0.14  # the weight of a ghost's own color against the gray


class SpriteColors(NamedTuple):
    """The #RRGGBB color of each role in a sprite."""

    fill: str
    shade: str
    tint: str
    dark: str  # of tires and other dark parts, which still differs from a dark background
    metal: str
    glass: str = "#D5ECFA"
    white: str = "#F7F9FC"
    ink: str = "#14181F"  # of text on the fill


def compute_sprite_colors(color: str, theme: Theme) -> SpriteColors:
    """Return the colors of a body whose label has `color`. The fill has the same hue, and is bright."""
    if theme.is_monochrome:  # the fills keep the order of the labels' grays, and text on them stays legible
        return _compute_colors(
            _format_hls(0, 0.53 + 0.55 * min(compute_luminance(color) ** 0.45, 0.6), 0), False
        )
    return _compute_colors(color, compute_luminance(theme.background) > 0.4)


def compute_ghost_color(color: str, theme: Theme) -> str:
    """Return the color to fade in place of `color`. A dark theme gets a gray, as dim orange looks brown."""
    if compute_luminance(theme.background) > 0.4:
        return color
    gray = theme.blend_with_background(theme.quiet_text, 0.3 + 0.7 * compute_luminance(color) ** 0.45)
    return replace(theme, background=gray).blend_with_background(color, _GHOST_SATURATION)


def compute_luminance(color: str) -> float:
    """Return the approximate relative luminance of `color`, from 0 to 1."""
    red, green, blue = (float((channel / 255) ** 2.2) for channel in bytes.fromhex(color[1:]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@cache
def _compute_colors(color: str, is_light_theme: bool) -> SpriteColors:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(color[1:])))
    fill = color
    if is_light_theme:  # whose body colors are dark, for text
        # Yellow and green are brighter than red and blue at an equal lightness.
        lightness = max(lightness, 0.5 if 0.12 < hue < 0.5 else 0.6)
        saturation = min(saturation, 0.9 if hue < 0.12 else 0.78)
        fill = _format_hls(hue, lightness, saturation)
    return SpriteColors(
        fill,
        _format_hls(hue, 0.7 * lightness, 0.78 * saturation),
        _format_hls(hue, lightness + 0.55 * (1 - lightness), saturation),
        "#333C52" if is_light_theme else "#4A5775",
        "#9AA7C0" if is_light_theme else "#B4C0D8",
    )


def _format_hls(hue: float, lightness: float, saturation: float) -> str:
    channels = colorsys.hls_to_rgb(hue, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
