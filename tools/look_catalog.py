"""Draw every look with its name: `look_catalog.py [OUTPUT.png [THEME]]`."""

import sys
from pathlib import Path

import fontpkg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.compositor import Compositor, PathItem, PixelTransform
from mechanim.backends.cairo.renderer import StylePainter
from mechanim.clip.style.themes import THEMES
from mechanim.graphics.world.bodies import draw_body_sprite
from mechanim_physics.schema.body_styles import TOP_VIEW_SUFFIX
from mechanim_physics.schema.look_catalog import LOOKS, TOP_VIEW_ASPECTS, LookShape
from mechanim_physics.visuals.shapes import Box, Disc, Rod
from mechanim_physics.visuals.visual_model import BodyAppearance

COLUMN_COUNT = 12
CELL_WIDTH, CELL_HEIGHT = 130, 116  # pixels
DENSITY = 60  # pixels per scene unit


def list_appearances():
    for name, look in LOOKS.items():
        scale = min(0.9 / look.half_width, 0.62 / look.half_height)
        shapes = {
            LookShape.BOX: Box(scale * look.half_width, scale * look.half_height),
            LookShape.DISC: Disc(0.5),
            LookShape.ROD: Rod(1.8, 0.05, (-1.0, 0.0)),
        }
        yield name, BodyAppearance(shapes[look.shape], name)
    for name, aspect in TOP_VIEW_ASPECTS.items():
        half_width = min(0.9, 0.62 / aspect)
        yield f"{name} (above)", BodyAppearance(Box(half_width, aspect * half_width), name + TOP_VIEW_SUFFIX)


def draw_catalog(theme):
    appearances = list(list_appearances())
    row_count = -(-len(appearances) // COLUMN_COUNT)
    image = Image.new("RGBA", (COLUMN_COUNT * CELL_WIDTH, row_count * CELL_HEIGHT), theme.background)
    font = ImageFont.truetype(fontpkg.path("Inter"), 14)
    items = {}
    for index, (name, appearance) in enumerate(appearances):
        row, column = divmod(index, COLUMN_COUNT)
        x, y = (column + 0.5) * CELL_WIDTH, (row + 0.43) * CELL_HEIGHT
        ImageDraw.Draw(image).text((x, y + 0.45 * CELL_HEIGHT), name, theme.text, font, "mm")
        sprite = draw_body_sprite(appearance, 1.0, theme.get_body_color(index % 5 % 3), theme)
        for shape in sprite.evaluate_shapes(Instant(0)):
            items[len(items)] = PathItem(
                shape.points + np.array([x, -y, 0]) / DENSITY, StylePainter(shape.style)
            )
    pixels = np.array(image)
    Compositor(pixels, np.asarray(image), PixelTransform(0, 0, DENSITY)).draw_items(items)
    return Image.fromarray(pixels).convert("RGB")


if __name__ == "__main__":
    output_path = sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "looks.png"
    draw_catalog(THEMES[sys.argv[2] if sys.argv[2:] else "light"]).quantize(255).save(
        output_path, optimize=True
    )
