"""Drawing of sprites: solid, flat shapes in colors derived from the body's."""

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    append_zero_z,
    make_circle,
    make_polygon,
    make_rounded_polygon,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill, make_stroke
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT
from mechanim.graphics.sprites.artwork import Artwork, load_artwork
from mechanim.graphics.sprites.colors import SpriteColors, compute_luminance, compute_sprite_colors
from mechanim.graphics.sprites.images import draw_image, place_image
from mechanim_physics.schema.body_styles import (
    LANDING_GEAR_SUFFIX,
    TOP_VIEW_SUFFIX,
    VEHICLE_SPRITES,
    get_look,
    get_top_view_sprite,
    is_image_look,
    is_round_sprite,
)
from mechanim_physics.schema.look_catalog import LOOKS, Heading
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import BodyAppearance

_FLAME_ASPECT = 170 / 60  # of the box of the flame's art
_FLAME_WIDTH_FRACTION = 0.5  # of the shorter side of a body that is no rocket
_MIN_ART_RADIUS = 0.1  # scene units; a smaller disc is plain
_MIN_OBJECT_RADIUS = 0.2  # of a disc that is drawn as an object of another shape
_MIN_ROD_RADIUS = 0.05
_MIN_ROD_ART_SCALE = 0.01  # scene units per unit of art, across a rod
_WASH_OPACITY = 0.17
_MIN_STROKE_WIDTH = 1.2
_MIN_LABEL_LUMINANCE = 0.22  # of a fill, for a contrast of 4.5 with the ink
_DEFAULT_DISC_SPRITES = ("ball", "shell", "wheel", "hoop", "pulley", "planet", "star")


class _Placement:
    """The map from a sprite's art to the screen, relative to the body's center at angle 0."""

    def __init__(self, artwork: Artwork, appearance: BodyAppearance, scale: float, facing: float) -> None:
        shape, sprite = appearance.shape, appearance.sprite
        self.artwork = artwork
        is_mirrored = get_look(sprite).heading in (Heading.MIRRORED, Heading.ALIGNED) or sprite.startswith(
            "loaded_"
        )
        self._facing = facing if is_mirrored else 1.0
        self._rotation = 1 + 0j
        radius = shape.corner_radius * scale
        if shape.is_circular:
            radius = radius if _is_round(sprite) else max(radius, _MIN_OBJECT_RADIUS)
            self.half_size = artwork.half_size * radius / max(artwork.half_size.real, artwork.half_size.imag)
        elif shape.is_slender:
            end = complex(*shape.vertices[1]) * scale
            self._rotation = end / abs(end)
            self.half_size = complex(
                abs(end) + radius, max(radius, _MIN_ROD_ART_SCALE * artwork.half_size.imag)
            )
        else:
            self.half_size = complex(*shape.vertices.max(axis=0)) * scale
        self.length_scale = (
            self.half_size.imag / artwork.half_size.imag
            if shape.is_slender
            else artwork.compute_length_scale(self.half_size)
        )

    def transform_points(self, points: PlanarArray) -> PlanarArray:
        fitted = self.artwork.fit_points(points, self.half_size)
        return np.asarray((self._facing * fitted.real + 1j * fitted.imag) * self._rotation)

    def locate_wheels(self) -> list[tuple[complex, float]]:
        """Return the center and the radius of each wheel. A fit keeps its lowest point on the road."""
        wheels = []
        for center, radius in self.artwork.wheels:
            bottom = complex(self.transform_points(np.array([center - 1j * radius]))[0])
            wheels.append((bottom + 1j * radius * self.length_scale, radius * self.length_scale))
        return wheels


def _is_round(sprite: str) -> bool:
    return sprite in (*_DEFAULT_DISC_SPRITES, "puck", "comet_tail") or is_round_sprite(sprite)


def _place_artwork(
    appearance: BodyAppearance, scale: float, facing: float = 1.0, has_rotation: bool = False
) -> _Placement | None:
    shape, sprite = appearance.shape, appearance.sprite
    if not sprite or (
        _is_round(sprite) and shape.is_circular and shape.corner_radius * scale < _MIN_ART_RADIUS
    ):
        return None
    if shape.is_circular and sprite == "puck":
        sprite = get_top_view_sprite(sprite)
    elif shape.is_circular and sprite == "ball" and has_rotation:
        sprite = "rotating_ball"
    artwork = load_artwork(sprite)
    return _Placement(artwork, appearance, scale, facing) if artwork else None


def find_top_view(appearance: BodyAppearance) -> BodyAppearance | None:
    """Return the appearance from above of a vehicle that represents a disc, or None for any other body."""
    if appearance.shape.is_circular and appearance.sprite in VEHICLE_SPRITES:
        return appearance._replace(sprite=get_top_view_sprite(appearance.sprite))
    return None


def find_flame(appearance: BodyAppearance) -> BodyAppearance | None:
    """Return the flame of the body's engine, or None if its look has no engine."""
    look, shape = get_look(appearance.sprite), appearance.shape
    if not look.has_flame:
        return None
    half_height = float(np.abs(shape.vertices).max(axis=0).min()) + shape.corner_radius
    if not (shape.is_rectangular and look.heading is Heading.AXIAL):
        half_height *= _FLAME_WIDTH_FRACTION
    return BodyAppearance(Box(_FLAME_ASPECT * half_height, half_height), "flame")


def find_tail(appearance: BodyAppearance) -> BodyAppearance | None:
    """Return the appearance of a comet's tail, which points along +x, or None for any other body."""
    return appearance._replace(sprite="comet_tail") if appearance.sprite == "comet" else None


def needs_label_margin(appearance: BodyAppearance) -> bool:
    """Return whether the body's label is likely not to fit inside, and so needs space above the body."""
    is_object = appearance.sprite in LOOKS or appearance.sprite.endswith(
        (TOP_VIEW_SUFFIX, LANDING_GEAR_SUFFIX)
    )
    return appearance.shape.is_circular or (is_object and not appearance.shape.is_slender)


def compute_drawn_vertices(appearance: BodyAppearance, facing: float = 1.0) -> Array:
    """Return the shape's vertices in m, extended to any part of a sprite beyond its box, such as a cab."""
    vertices = appearance.shape.vertices
    if not appearance.shape.is_rectangular:
        return vertices
    if is_image_look(appearance.sprite):
        points = place_image(appearance, 1.0)[1]
    elif placement := _place_artwork(appearance, 1.0, facing):
        anchors = np.concatenate([layer.points[::4] for layer in placement.artwork.layers])
        points = placement.transform_points(anchors)
    else:
        return vertices
    return Rect.from_points(np.vstack([vertices, to_xy(points)])).corners


def compute_outline_points(appearance: BodyAppearance, facing: float) -> PlanarArray:
    """Return points in m on the curves of the sprite's art, or none if it has no art."""
    placement = None if is_image_look(appearance.sprite) else _place_artwork(appearance, 1.0, facing)
    if not placement:
        return np.empty(0, complex)
    curves = np.concatenate([layer.points for layer in placement.artwork.layers]).reshape(-1, 4)
    fractions, powers = np.linspace(0, 1, 9), np.arange(4)[:, None]
    weights = (
        np.array([[1], [3], [3], [1]]) * fractions**powers * (1 - fractions) ** (3 - powers)
    )  # Bernstein
    return placement.transform_points((curves @ weights).ravel())


def compute_label_area(appearance: BodyAppearance, scale: float) -> tuple[complex, complex]:
    """Return the center and the half size, as x + iy on screen, of the area for a label inside the body."""
    shape = appearance.shape
    if placement := _place_artwork(appearance, scale):
        if not len(placement.artwork.label_corners):
            return 0j, 0j
        first, second = placement.transform_points(placement.artwork.label_corners)
        return complex(first + second) / 2, complex(
            abs((first - second).real), abs((first - second).imag)
        ) / 2
    if shape.is_rectangular:
        return 0j, complex(*shape.vertices.max(axis=0)) * scale * (0.0 if appearance.sprite else 0.9)
    if appearance.sprite == "wedge" and not shape.is_concave:
        size = complex(*np.ptp(shape.vertices, axis=0)) * scale
        return -0.18j * size.imag, complex(size.real / 4, size.imag / 7)
    return 0j, (1 + 1j) * shape.corner_radius * scale * (shape.is_circular and not appearance.sprite)


def select_inner_label_color(color: str, theme: Theme) -> str:
    """Return the text color that contrasts with the fill of a body of `color`."""
    colors = compute_sprite_colors(color, theme)
    return colors.ink if compute_luminance(colors.fill) > _MIN_LABEL_LUMINANCE else colors.white


def draw_sprite(
    appearance: BodyAppearance,
    scale: float,
    color: str,
    theme: Theme,
    has_rotation: bool,
    facing: float = 1.0,
    opacity: float = 1.0,
) -> SceneNode | None:
    """Return the sprite for `appearance` about its center, or None for a plain disc or rod.

    `has_rotation` marks a ball so that its spin shows. `facing` is −1 to face left. An `opacity` below 1
    gives a ghost.
    """
    colors = compute_sprite_colors(color, theme)
    if is_image_look(appearance.sprite):
        return GroupNode([draw_image(appearance, scale, colors.fill, opacity)])
    if placement := _place_artwork(appearance, scale, facing, has_rotation):
        return GroupNode(_draw_layers(placement, colors, opacity))
    shape = appearance.shape
    corners = shape.vertices * scale
    if shape.is_rectangular:
        return _draw_block(corners, colors, opacity)
    if shape.is_circular or not appearance.sprite:
        return None
    outline = (
        make_rounded_polygon(corners, max(shape.corner_radius * scale, _MIN_ROD_RADIUS))
        if shape.is_slender
        else make_polygon(corners)
    )
    return GroupNode([make_stroke(outline, colors.shade, 2, opacity).with_fill(colors.fill, opacity)])


def _draw_block(corners: Array, colors: SpriteColors, opacity: float) -> SceneNode:
    """Return a rounded box with a shaded frame and a nail in each corner. Its face is free for a label."""
    half_extent = float(corners.max(axis=0).min())
    radius, frame_width = min(0.14 * half_extent, 0.07), min(0.16 * half_extent, 0.08)
    signs = np.sign(corners)
    face = make_rounded_polygon(corners - signs * (frame_width + radius / 2), radius / 2)
    nail_centers = append_zero_z(corners - signs * 2.1 * frame_width)
    nails = np.vstack([make_circle(0.4 * frame_width) + center for center in nail_centers])
    return GroupNode(
        [
            make_fill(make_rounded_polygon(corners - signs * radius, radius), colors.shade, opacity),
            make_fill(face, colors.fill, opacity),
            make_fill(nails, colors.shade, opacity).set_background(),
        ]
    )


def _draw_layers(placement: _Placement, colors: SpriteColors, opacity: float) -> list[SceneNode]:
    nodes: list[SceneNode] = []
    for role, stroke_width, points in placement.artwork.layers:
        path = append_zero_z(to_xy(placement.transform_points(points)))
        if role == "wash":
            nodes.append(make_fill(path, colors.fill, _WASH_OPACITY * opacity).set_background())
            continue
        color = role if role.startswith("#") else getattr(colors, role)
        width = max(stroke_width * placement.length_scale / STROKE_WIDTH_UNIT, _MIN_STROKE_WIDTH)
        nodes.append(
            make_stroke(path, color, width, opacity) if stroke_width else make_fill(path, color, opacity)
        )
    wheels = placement.locate_wheels()
    for color, fraction in ((colors.dark, 1.0), (colors.metal, 0.55)) if wheels else ():
        circles = [
            make_circle(fraction * radius) + np.array([hub.real, hub.imag, 0]) for hub, radius in wheels
        ]
        nodes.append(make_fill(np.vstack(circles), color, opacity))
    return nodes


def locate_wheels(appearance: BodyAppearance, scale: float, facing: float) -> list[tuple[complex, float]]:
    """Return each wheel's center (x + iy) relative to the body's center, and its radius, on screen."""
    placement = _place_artwork(appearance, scale, facing)
    return placement.locate_wheels() if placement else []


def draw_spokes(radius: float, color: str, theme: Theme) -> SceneNode:
    """Return the mark on the hub of a wheel of `radius` that shows its rotation."""
    ends = 0.36 * radius * np.eye(2)
    width = 0.14 * radius / STROKE_WIDTH_UNIT
    return make_stroke(make_segments(-ends, ends), compute_sprite_colors(color, theme).dark, width)
