"""The symbols of tensions, beside their ropes."""

import math
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from mechanim.analysis.diagrams.vectors import VectorOverlay, build_force_overlays
from mechanim.analysis.tracks import Track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.label_candidates import CLEARANCE, Annotation
from mechanim.graphics.core.decisions import decide_once
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.decorations import Outline

_MAX_LABEL_COUNT = 4
_MIN_SPAN_LENGTH = 0.35  # on screen
_STRAIGHTNESS_TOLERANCE = 0.02  # rad


def select_tensions(variant: SolvedVariant, shown_vectors: Sequence[VectorOverlay]) -> list[VectorOverlay]:
    """Return one force for each symbol of each rope that a diagram or a find uses, unless an arrow has it."""
    view_model, trajectory = variant.view_model, variant.display_trajectory
    show = view_model.show
    if show.is_field_set("marks") or variant.is_overlaid or variant.frame_weights is not None:
        return []
    asked_ropes = {owner for owner, name in view_model.asked_quantities if "tension" in name}
    if not (variant.visuals.parts and (show.free_body or asked_ropes)):
        return []
    shown_symbols = {vector.symbol.text for vector in shown_vectors}
    tensions: dict[tuple[str, str], VectorOverlay] = {}
    for index, body in enumerate(trajectory.bodies):
        for force in build_force_overlays(variant, index):
            rope = force.overlay_names[2]
            is_used = normalize_name(body.name) in show.free_body or rope in asked_ropes
            if (
                force.kind == "tension"
                and is_used
                and force.symbol.runs
                and force.symbol.text not in shown_symbols
                and rope not in view_model.labeled_names
                and force.color == view_model.theme.quantity_colors["tension"]  # and not that of a weight
            ):
                tensions.setdefault((rope, force.symbol.text), force)
    return list(tensions.values()) if len(tensions) <= _MAX_LABEL_COUNT else []


def build_tension_annotations(
    variant: SolvedVariant,
    viewport: Viewport,
    outline_track: Track[list[Outline]],
    shown_vectors: Sequence[VectorOverlay],
    text_size: float,
    marked_keys: Container[str],
) -> Iterator[Annotation]:
    """Yield an annotation at the middle of the span in which each selected tension acts.

    A rope whose pull is in `marked_keys` has its symbol there.
    """
    rope_indices = {
        outline.name: index
        for index, outline in reversed(list(enumerate(outline_track.frames)))
        if outline.is_animated
    }

    def locate_points(index: int, outlines: list[Outline]) -> PlanarArray:
        return np.asarray(viewport.complex_to_screen(outlines[index].points @ (1, 1j)))

    for force in select_tensions(variant, shown_vectors):
        rope = force.overlay_names[2]
        values = force.compute_values(viewport.frames)
        if rope not in rope_indices or not values.any() or f"{normalize_name(rope)}.pull" in marked_keys:
            continue
        points = outline_track.map(partial(locate_points, rope_indices[rope]))
        frame = int(np.abs(values).argmax())
        position = viewport.centers[frame, force.body_index]
        position += viewport.scale * force.compute_arms(viewport.frames)[frame]
        span_indices = _find_span(points.frames[frame], position)
        if span_indices is None:
            continue
        ends = points.map(partial(np.take, indices=span_indices, axis=1))
        spans = ends.frames[:, 1] - ends.frames[:, 0]
        normals = 1j * np.exp(1j * np.angle(spans))
        # The label is above its span. Beside a vertical span, it is away from the rest of the rope.
        outward = ends.frames[frame].mean() - points.frames[frame].mean()
        sign = decide_once(
            ("tension_side", variant.variant_index, rope, force.body_index),
            partial(math.copysign, 1, (normals[frame] * (0.01 * outward + 1e-4 + 1j).conjugate()).real),
        )
        is_visible = viewport.timeline.get_visibility("marks", *force.overlay_names) & (values != 0)
        yield Annotation(
            TextItem(force.symbol, force.color).measure_block(math.inf, text_size),
            ends.map(partial(np.mean, axis=1)),
            sign * normals,
            CLEARANCE,
            is_visible & (np.abs(spans) > _MIN_SPAN_LENGTH),
            force.color,
            name=f"{rope}.tension",
            target_shifts=(0.2 * spans, -0.2 * spans),
        )


def _find_span(points: PlanarArray, position: complex) -> list[int] | None:
    """Return the indices of the ends of the straight span of `points` that ends nearest to `position`."""
    steps = np.diff(points)
    indices = np.flatnonzero(np.abs(steps) > 1e-9)
    is_corner = np.abs(np.angle(steps[indices[1:]] / steps[indices[:-1]])) > _STRAIGHTNESS_TOLERANCE
    corners = [0, *indices[1:][is_corner].tolist(), len(steps)]
    spans = [
        [start, end]
        for start, end in pairwise(corners)
        if abs(points[end] - points[start]) > _MIN_SPAN_LENGTH
    ]
    return min(spans, key=lambda span: float(np.abs(points[span] - position).min()), default=None)
