"""Layout of paragraphs and lists in a rectangle, with one element for each group of spans."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element
from mechanim.graphics.core.text import TextBlock, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.shapes import Shape, make_fill_style
from mechanim.text.paragraphs import TextLine, is_right_to_left

_SCALES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)  # of the text size, of which the first that fits is used
_DEPTH_INDENT = 1.2  # ems


class KeyedText(NamedTuple):
    """Spans that belong to the element `key`."""

    key: str
    runs: TextLine


class PassageItem(NamedTuple):
    """A paragraph. Its `marker` hangs in an `indent` (ems), and a `gap` (ems) precedes it."""

    parts: Sequence[KeyedText]
    marker: KeyedText | None = None
    indent: float = 0.0
    depth: int = 0
    gap: float = 0.7


class Passage(NamedTuple):
    elements: dict[str, Element]
    scale: float  # of the text size
    height: float


def draw_passage(
    context: AnimationContext, items: Sequence[PassageItem], rect: Rect, top_fraction: float = 0.0
) -> Passage:
    """Return `items` as large as fits in `rect`, with `top_fraction` of the spare height above them."""
    for scale in _SCALES:
        shapes, width, height = _typeset_items(context, items, rect.width, scale * context.text_size)
        if height <= rect.height and width <= rect.width * 1.001:
            break
    offset = complex(rect.left, rect.top - top_fraction * max(rect.height - height, 0.0))
    elements = {key: Element(tuple(group)).with_transform(offset=offset) for key, group in shapes.items()}
    return Passage(elements, scale, height)


def _typeset_items(
    context: AnimationContext, items: Sequence[PassageItem], max_width: float, size: float
) -> tuple[dict[str, list[Shape]], float, float]:
    """Return the shapes by key, with the top left corner at the origin, and their width and height."""
    shapes: dict[str, list[Shape]] = defaultdict(list)
    is_mirrored = is_right_to_left(tuple(span for item in items for part in item.parts for span in part.runs))
    width = height = 0.0

    def typeset_parts(parts: Sequence[KeyedText], indent: float) -> tuple[TextBlock, list[tuple[str, str]]]:
        """Return a block whose colors are indices into the list of each span's key and color."""
        spans = [(part.key, span) for part in parts for span in part.runs if span.text]
        styles = list(dict.fromkeys((key, span.color) for key, span in spans))
        runs = tuple(span._replace(color=str(styles.index((key, span.color)))) for key, span in spans)
        return typeset_caption(context.make_caption(runs), max_width - indent, size), styles

    def add_block(block: TextBlock, styles: list[tuple[str, str]], indent: float, top: float) -> None:
        corner = np.array([max_width - indent - block.width if is_mirrored else indent, top, 0.0])
        key = styles[0][0] if styles else ""
        for outline, color in zip(block.outlines, block.colors, strict=True):
            if color.isdigit():  # any other color is set within math
                key, color = styles[int(color)]
            shapes[key].append(Shape(outline + corner, make_fill_style(color or context.theme.text)))

    for item in items:
        height += item.gap * size * bool(height)
        margin = item.depth * _DEPTH_INDENT * size
        indent = margin + item.indent * size
        block, styles = typeset_parts(item.parts, indent)
        add_block(block, styles, indent, -height)
        if item.marker:
            marker, styles = typeset_parts([item.marker], margin)
            add_block(marker, styles, margin, marker.first_line_center - block.first_line_center - height)
        width, height = max(width, indent + block.width), height + block.height
    return shapes, width, height


def style_line(line: TextLine, color: str = "", is_bold: bool = False) -> TextLine:
    """Return `line` with `color` for each span that has none."""
    return tuple(span._replace(color=span.color or color, is_bold=is_bold) for span in line)
