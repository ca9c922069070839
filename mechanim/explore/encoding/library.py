"""The contours and styles that all stops of a view share, such as glyphs and the parts of sprites."""

import base64
from collections.abc import Hashable
from io import BytesIO
from itertools import pairwise
from typing import Any

import numpy as np

from mechanim.clip.style.look_images import LookImage
from mechanim.explore.encoding.integers import (
    QUANTA_PER_UNIT,
    Integers,
    compress_to_base64,
    compute_deltas,
    encode_varints,
    quantize_points,
)
from mechanim.explore.encoding.vertices import MOVE, convert_to_vertices
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT, PathStyle
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_IMAGE_SIZE = 1024  # pixels


class IndexTable[Key: Hashable](dict[Key, int]):
    """A table that assigns the next index to each new key."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


class ShapeLibrary:
    def __init__(self) -> None:
        self.style_indices = IndexTable[PathStyle]()
        self._contour_indices = IndexTable[bytes]()
        self._outlines: dict[bytes, Integers] = {}  # by the quantized points

    def encode_outline(self, points: PlanarArray) -> Integers:
        """Return the contour count of a path, and then the deltas of each contour's index, x and y."""
        key = quantize_points(points).astype(np.int32).tobytes()
        if key not in self._outlines:
            self._outlines[key] = self._split_contours(points)
        return self._outlines[key]

    def serialize_contents(self) -> dict[str, Any]:
        """Return JSON data. Each contour is its vertex count, its verbs, and the deltas of x and of y."""
        contours = (np.frombuffer(content, np.int64) for content in self._contour_indices)
        content = encode_varints(part for contour in contours for part in (len(contour) // 3, contour))
        image_indices = IndexTable[LookImage]()
        styles = [_serialize_style(style, image_indices) for style in self.style_indices]
        return {
            "contours": compress_to_base64(content),
            "styles": styles,
            "images": list(map(_encode_image, image_indices)),
        }

    def _split_contours(self, points: PlanarArray) -> Integers:
        vertices, verbs, _ = convert_to_vertices([points])
        is_start = verbs == MOVE
        origins = vertices[is_start]
        # Quantizing relative to its first vertex gives a glyph the same integers at any position.
        deltas = compute_deltas(quantize_points(vertices - origins[np.cumsum(is_start) - 1]))
        deltas[:, is_start] = 0
        rows = np.vstack([verbs, deltas])
        limits = [*np.flatnonzero(is_start).tolist(), len(verbs)]
        indices = [self._contour_indices[rows[:, start:end].tobytes()] for start, end in pairwise(limits)]
        return np.append(len(indices), compute_deltas([indices, *quantize_points(origins)]))


def _serialize_style(style: PathStyle, image_indices: IndexTable[LookImage]) -> dict[str, Any]:
    width_scale = STROKE_WIDTH_UNIT * QUANTA_PER_UNIT
    return {
        "fillColors": style.fill_colors,
        "fillOpacity": round(float(style.fill_opacity), 3),
        "strokeColor": style.stroke_color,
        "strokeWidth": round(float(style.stroke_width) * width_scale, 2),
        "strokeOpacity": round(float(style.stroke_opacity), 3),
        "haloColor": style.halo_color,
        "haloWidth": round(float(style.halo_width) * width_scale, 2),
        "hasRoundJoins": bool(style.has_round_joins),
        "imageIndex": image_indices[style.image] if style.image else None,
    }


def _encode_image(look: LookImage) -> str:
    image = look.unpremultiply_alpha()
    image.thumbnail((_MAX_IMAGE_SIZE, _MAX_IMAGE_SIZE))
    image.save(buffer := BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
