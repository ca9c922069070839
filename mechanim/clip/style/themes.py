"""Color themes. The first two body colors, orange and blue, are distinct under common color blindness."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from mechanim.text.colors import mix_colors
from mechanim_physics.schema.field_types import normalize_name

_CARD_OPACITY = 0.085  # of the outline color over the background

# For each body color of a monochrome theme: its dash and gap lengths in scene units, and their sample text.
_DASH_STYLES = (
    ((), "——"),
    ((0.17, 0.13), "– – –"),
    ((0.005, 0.11), "·····"),
    ((0.22, 0.11, 0.005, 0.11), "– · –"),
    ((0.42, 0.14), "— —"),
    ((0.22, 0.1, 0.005, 0.1, 0.005, 0.1), "– ·· –"),
)


@dataclass(frozen=True)
class Theme:
    """A palette of #RRGGBB colors."""

    background: str
    text: str
    quiet_text: str
    grid: str
    ground: str
    outline: str  # of the ground and other fixed geometry
    body_colors: tuple[str, ...]
    quantity_colors: Mapping[str, str]  # shared by every arrow, graph and bar
    speed_colormap: tuple[str, ...]  # from low speed to high
    color_overrides: Mapping[str, str] = field(default_factory=dict)  # by normalized body name
    is_monochrome: bool = False  # whether every color is drawn as a gray, and curves differ by their dashes

    @cached_property
    def card_theme(self) -> Theme:
        """This palette for the contents of a card, whose fill is the `background`."""
        return replace(self, background=self.blend_with_background(self.outline, _CARD_OPACITY))

    def blend_with_background(self, color: str, opacity: float = 0.24) -> str:
        """Return `color` composited over the background at `opacity`, from 0 to 1."""
        return mix_colors(self.background, color, opacity)

    def get_body_color(self, index: int, name: str = "") -> str:
        """Return the override for the body `name`, or else the palette color at `index`, cyclically."""
        return self.color_overrides.get(normalize_name(name), self.body_colors[index % len(self.body_colors)])

    def get_dash_pattern(self, color: str) -> tuple[float, ...]:
        """Return the lengths of the dashes and gaps of a curve with `color`, or () if it is solid."""
        return _DASH_STYLES[self._get_dash_index(color)][0]

    def format_dash_sample(self, color: str) -> str:
        """Return the text that follows the name of a curve with `color` in a legend."""
        return f" {_DASH_STYLES[self._get_dash_index(color)][1]}".replace(" ", "\u00a0") * self.is_monochrome

    def _get_dash_index(self, color: str) -> int:
        return self.body_colors.index(color) if self.is_monochrome and color in self.body_colors else 0


THEMES = {
    "dark": Theme(
        background="#0D1320",
        text="#F2F4F8",
        quiet_text="#AEB9D2",
        grid="#2C3752",
        ground="#2A3450",
        outline="#8496BE",
        body_colors=("#FFB74A", "#58C4F0", "#5FD6A4", "#F29BCB", "#F3EA6B", "#C9A8FF", "#FF8A70", "#C5CEDB"),
        quantity_colors={
            "velocity": "#7BE8B4",
            "momentum": "#C9A8FF",
            "acceleration": "#F3EA6B",
            "force": "#FF6B81",
            "displacement": "#C5CEDB",
            "gravity": "#7FB2FF",
            "normal": "#4FD8D8",
            "support": "#4FD8D8",
            "friction": "#FF6B81",
            "tension": "#C9A8FF",
            "spring": "#FFA8E0",
            "applied": "#FF9D5C",
            "drive": "#FF9D5C",
            "thrust": "#FF9D5C",
            "other": "#FF9D5C",
            "air": "#FFA8E0",
            "drag": "#FFA8E0",
            "pivot": "#B8E05A",
            "hinge": "#B8E05A",
            "contact": "#B8E05A",
            "translation": "#7BE8B4",
            "rotation": "#C9A8FF",
            "potential": "#7FB2FF",
            "stored": "#FFA8E0",
            "lost": "#FF6B81",
        },
        speed_colormap=("#4F6DF5", "#B45FD6", "#FF7A6B", "#FFC24A", "#FFF7C2"),
    ),
    "light": Theme(
        background="#FFFFFF",
        text="#14181F",
        quiet_text="#4A5465",
        grid="#D6DCE8",
        ground="#DCE3EF",
        outline="#5F7096",
        body_colors=("#B05000", "#0068B0", "#12452F", "#A63D7C", "#756B00", "#6B3FC4", "#C8173C", "#4A5465"),
        quantity_colors={
            "velocity": "#007A58",
            "momentum": "#6B3FC4",
            "acceleration": "#756B00",
            "force": "#C8173C",
            "displacement": "#4A5465",
            "gravity": "#0B57B0",
            "normal": "#006F7A",
            "support": "#006F7A",
            "friction": "#C8173C",
            "tension": "#6B3FC4",
            "spring": "#A63D7C",
            "applied": "#B34700",
            "drive": "#B34700",
            "thrust": "#B34700",
            "other": "#B34700",
            "air": "#A63D7C",
            "drag": "#A63D7C",
            "pivot": "#4C7000",
            "hinge": "#4C7000",
            "contact": "#4C7000",
            "translation": "#007A58",
            "rotation": "#6B3FC4",
            "potential": "#0B57B0",
            "stored": "#A63D7C",
            "lost": "#C8173C",
        },
        speed_colormap=("#22309E", "#7B2FB0", "#C93A6B", "#EE7230", "#EDB000"),
    ),
}
THEMES["print"] = Theme(
    background="#FFFFFF",
    text="#000000",
    quiet_text="#3C3C3C",
    grid="#DADADA",
    ground="#E2E2E2",
    outline="#5C5C5C",
    body_colors=("#000000", "#505050", "#282828", "#646464", "#141414", "#404040"),
    quantity_colors=dict.fromkeys(THEMES["light"].quantity_colors, "#000000")
    | {
        "gravity": "#101010",  # distinct from the tension's, which identifies a rope's own symbol
        "velocity": "#383838",
        "momentum": "#666666",
        "displacement": "#666666",
        "translation": "#383838",
        "rotation": "#585858",
        "potential": "#666666",
        "stored": "#484848",
    },
    speed_colormap=("#D8D8D8", "#000000"),
    is_monochrome=True,
)


def select_paper_theme(name: str) -> str:
    """Return the name of the theme of a worksheet whose clips have the theme `name`."""
    return "light" if name == "dark" else name
