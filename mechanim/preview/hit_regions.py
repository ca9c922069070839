"""Hit regions, which map a click on a clip's video to a key in the form."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.picture import Picture
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import format_key_path
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LengthAnchor

_MAX_FRAME_SAMPLES, _MAX_OUTLINE_POINTS, _MAX_BODIES = 60, 9, 30
_FAR_DISTANCE = 1e3  # m; replaces an infinite coordinate, as of a floor


def compute_hit_regions(picture: Picture) -> list[dict[str, Any]]:
    """Return the `key`, `polylines` and `radius` of each body, decoration and annotation anchor.

    `polylines` has shape (sampled frame, point, 2). Lengths are fractions of the frame's width, and the
    origin is at the top left.
    """
    frame = make_frame_rect(16, 9)
    regions = []
    for key, points, radius in _iterate_hit_shapes(picture):
        normalized_points = (points - complex(frame.left, frame.top)).conjugate() / frame.width
        polylines = np.stack([normalized_points.real, normalized_points.imag], axis=-1)
        if np.isfinite(polylines).all():
            regions.append(
                {"key": key, "polylines": polylines.round(3).tolist(), "radius": radius / frame.width}
            )
    return regions


def _iterate_hit_shapes(picture: Picture) -> Iterator[tuple[str, PlanarArray, float]]:
    """Yield a key, complex screen points of shape (sampled frame, point), and a radius for each region."""
    variant, viewport = picture.variants[0], picture.viewports[0]
    frame_indices = (
        np.linspace(0, picture.last_frame, min(picture.last_frame + 1, _MAX_FRAME_SAMPLES))
        .round()
        .astype(int)
    )

    def find_key(name: str) -> str:
        entry = variant.entries.get(normalize_name(name))
        mass_entry = variant.entries.get(f"{normalize_name(name)}.mass")
        return format_key_path(
            ("physics", *(entry.path if entry else mass_entry.path[:-1] if mass_entry else ()))
        )

    for index, body in enumerate(viewport.frames.bodies[:_MAX_BODIES]):
        rotations = np.exp(1j * viewport.frames.angles[frame_indices, index, None])
        shape = viewport.appearances[index].shape
        corners = shape.vertices @ (1, 1j) * viewport.scale
        outline = np.append(corners, corners[0]) * (not shape.is_rectangular)
        radius = (
            float(np.abs(corners).max()) if shape.is_rectangular else shape.corner_radius * viewport.scale
        )
        yield (
            find_key(body.name),
            viewport.centers[frame_indices, index, None] + rotations * outline,
            max(radius, 0.12),
        )
    if variant.frame_weights is not None:
        return
    for outline in compute_outlines(
        variant.visuals,
        variant.lab_display_trajectory.at(
            np.minimum(picture.timeline.times[frame_indices], variant.lab_trajectory.duration)
        ),
    ):
        name = normalize_name(outline.part_name)
        if name in variant.entries or name in variant.lab_trajectory.forces.sources:  # such as a wall
            points = np.atleast_2d(
                np.nan_to_num(outline.points, posinf=_FAR_DISTANCE, neginf=-_FAR_DISTANCE) @ (1, 1j)
            )
            point_indices = np.unique(
                np.linspace(0, points.shape[1] - 1, _MAX_OUTLINE_POINTS).round().astype(int)
            )
            key = find_key(name) if name in variant.entries else f"physics.{name}"
            yield key, viewport.complex_to_screen(points[:, point_indices]), 0.05
    for anchor in variant.visuals.annotation_anchors:
        anchor_points = (
            [anchor.start, anchor.end]
            if isinstance(anchor, LengthAnchor)
            else [anchor.vertex if isinstance(anchor, AngleAnchor) else anchor.position]
        )
        if not (anchor.body or getattr(anchor, "tracked_connector", "")):
            yield find_key(anchor.key), viewport.complex_to_screen(np.array([anchor_points])), 0.0
