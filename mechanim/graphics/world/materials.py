"""The colors of scenery by material, which derive from the theme."""

from dataclasses import replace
from typing import NamedTuple

from mechanim.clip.style.themes import Theme
from mechanim_physics.visuals.decorations import Material


class MaterialColors(NamedTuple):
    fill: str
    edge: str


# The hue of each material, and the opacity of its fill over the background.
_HUES: dict[Material, tuple[str, float]] = {
    "water": ("#2F8FE0", 0.32),
    "ice": ("#6FD0F0", 0.3),
    "snow": ("#C4D8F2", 0.42),
    "road": ("#7C8290", 0.36),
    "railway": ("#7C8290", 0.2),
    "air_track": ("#A9B6CC", 0.42),
    "grass": ("#4FA85C", 0.3),
    "sand": ("#D0A860", 0.36),
    "wood": ("#B8844A", 0.38),
}
_ROPE_HUE = "#BE9655"


def get_material_colors(material: Material, theme: Theme) -> MaterialColors:
    if material not in _HUES:
        return MaterialColors(theme.ground, theme.outline)
    hue, opacity = _HUES[material]
    return MaterialColors(theme.blend_with_background(hue, opacity), _blend_with_text(hue, 0.75, theme))


def get_rope_color(theme: Theme) -> str:
    return _blend_with_text(_ROPE_HUE, 0.62, theme)


def _blend_with_text(color: str, opacity: float, theme: Theme) -> str:
    """Return `color` composited over the text color, so that it contrasts with any background."""
    return replace(theme, background=theme.text).blend_with_background(color, opacity)
