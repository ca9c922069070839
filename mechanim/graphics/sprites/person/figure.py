"""The sprite of a body that is drawn as a person."""

from collections.abc import Sequence

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.sprites.person import poses
from mechanim.graphics.sprites.person.gear import Gear, infer_gear
from mechanim.graphics.sprites.person.pose_selection import select_performance
from mechanim.graphics.sprites.person.side_view import draw_side_view
from mechanim.graphics.sprites.person.surroundings import Surroundings
from mechanim.graphics.sprites.person.top_view import draw_swimmer, draw_top_view
from mechanim_physics.schema.body_styles import infer_sprite
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.visual_model import BodyAppearance

_MIN_HEIGHT = 0.4  # scene units


def is_person(appearance: BodyAppearance) -> bool:
    """Return whether the body is drawn as a person. From above, so is a wheel with a person's name."""
    is_spinning = appearance.is_top_view and appearance.sprite == "wheel"
    return (infer_sprite(appearance.role) if is_spinning else appearance.sprite) == "person"


def draw_person(
    viewport: Viewport, index: int, outlines: Sequence[Outline], rope_color: str, theme: Theme
) -> SceneNode:
    """Return the posed sprite of the body at `index`, relative to its center and its angle."""
    shape, color = viewport.appearances[index].shape, viewport.colors[index]
    height = max(shape.extent + 2 * shape.corner_radius, _MIN_HEIGHT / viewport.scale)
    surroundings = Surroundings(viewport, index, height, outlines)
    gear = infer_gear(f"{viewport.appearances[index].role} {viewport.frames.bodies[index].name}")
    if viewport.frames.gravity:
        pose, gear, facings = select_performance(surroundings, gear)
    elif Gear.SPACESUIT in gear:
        offsets = [
            surroundings.to_local(surroundings.get_centers(other)) for other in surroundings.neighbor_indices
        ]
        pose, facings = (
            poses.FLOATING,
            surroundings.throw_direction or (-1 if offsets and offsets[0][0].real < 0 else 1),
        )
    elif Gear.SWIMSUIT in gear:
        return draw_swimmer(surroundings, color, theme)
    else:
        return draw_top_view(surroundings, color, theme)
    return draw_side_view(pose, gear, facings, height * viewport.scale, color, rope_color, theme)
