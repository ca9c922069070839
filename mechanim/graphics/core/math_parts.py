"""Typesetting of an equation part by part, so that each term has its own glyphs."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from mechanim.graphics.core.glyphs import GlyphOutline, get_math_outlines
from mechanim.graphics.scene_graph.geometry import Rect

PART_GAP = 0.3  # ems


@cache
def typeset_math_part(latex: str, font: str) -> tuple[list[GlyphOutline], Rect]:
    """Return the glyphs of `latex` in display style, and their box, in ems."""
    glyphs = get_math_outlines(rf"\displaystyle {latex}", font)
    return glyphs, Rect.from_points(np.vstack([glyph.outline for glyph in glyphs]))


def arrange_math_parts(parts: Iterable[str], font: str) -> list[list[GlyphOutline]]:
    """Return the glyphs of each of `parts`, in a row that starts at x = 0 with its baseline at y = 0."""
    arranged, end = [], 0.0
    for part in parts:
        glyphs, box = typeset_math_part(part, font)
        shift = np.array([end - box.left, 0, 0])
        arranged.append([glyph._replace(outline=glyph.outline + shift) for glyph in glyphs])
        end += box.width + PART_GAP
    return arranged
