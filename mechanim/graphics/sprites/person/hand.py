"""The hand that holds the free end of a rope."""

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.sprites.person.painting import Palette, PathBuilder, shade_color

FIST_LENGTH = 0.5  # scene units, from the grip to the end of the sleeve


def draw_fist(theme: Theme) -> SceneNode:
    """Return a fist at the origin, closed on a rope that comes from −x, with its sleeve toward +x."""
    skin = Palette.from_theme(theme.outline, theme).skin
    paths = PathBuilder(1.0)
    paths.add_lines(skin, 0.15, (0.05 + 0.01j, 0.26 + 0.01j))
    paths.add_lines(theme.outline, 0.2, (0.3 + 0.01j, 0.4 + 0.01j))
    paths.add_lines(skin, 0.22, (-0.04 + 0j, 0.05 + 0j))
    finger_xs = (-0.115, -0.05, 0.015, 0.08)
    paths.add_lines(skin, 0.068, *((x + 0.02j, x - 0.1j) for x in finger_xs), (0.04 + 0.09j, -0.16 + 0.065j))
    creases = [(x + 0.032 - 0.02j, x + 0.032 - 0.12j) for x in finger_xs[:-1]]
    paths.add_lines(shade_color(skin, 0.4), 0.014, *creases, (-0.15 + 0.025j, -0.01 + 0.035j))
    return paths.build_node()
