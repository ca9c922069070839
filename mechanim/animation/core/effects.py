"""Effects: an element as a function of a progress from 0 to 1."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mechanim.animation.core.elements import Element, Layer
from mechanim.graphics.scene_graph.shapes import NO_POINTS, ParticleShape, PathStyle, Shape
from mechanim.text.colors import mix_colors
from mechanim_physics.trajectory.array_types import Array

type Effect = Callable[[Element, float], Element]  # from the final element and the progress

_OUTLINE_WIDTH = 2.0  # of a filled shape while it is drawn
_OUTLINE_END = 0.65  # the progress at which outlines are complete
_FILL_START = 0.5


def fade_in(element: Element, progress: float) -> Element:
    return element.with_opacity(progress)


def draw_outlines(element: Element, progress: float) -> Element:
    """Trace each path, and then fade its fill in."""
    return replace(element, shapes=tuple(_trace_shape(shape, progress) for shape in element.shapes))


def make_grow_effect(origin: complex) -> Effect:
    """Return the effect that scales an element up from the point `origin`, such as an arrow's tail."""
    return lambda element, progress: element.with_transform(progress, origin * (1 - progress))


def make_move_effect(source: Element) -> Effect:
    """Return the effect that turns a copy of `source` into an element, in front of all others."""
    return lambda element, progress: replace(morph_element(source, element, progress), layer=Layer.FRONT)


def morph_element(start: Element, end: Element, progress: float) -> Element:
    """Interpolate shapes that correspond, or else cross-fade while both move from `start` to `end`."""
    if _have_same_structure(start, end):
        shapes = (_morph_shape(*pair, progress) for pair in zip(start.shapes, end.shapes, strict=True))
        return replace(end, shapes=tuple(shapes))
    if start.is_empty or end.is_empty:
        return end.with_opacity(progress) if start.is_empty else start.with_opacity(1 - progress)
    size_ratio = _measure_diagonal(end) / _measure_diagonal(start)
    center = start.center + progress * (end.center - start.center)
    parts = [
        element.with_transform(scale, center - scale * element.center).with_opacity(opacity)
        for element, scale, opacity in (
            (start, size_ratio**progress, min(2 - 2 * progress, 1.0)),
            (end, size_ratio ** (progress - 1), min(2 * progress, 1.0)),
        )
    ]
    return replace(end, shapes=parts[0].shapes + parts[1].shapes)


def are_elements_equal(first: Element, second: Element) -> bool:
    return first is second or (
        len(first.shapes) == len(second.shapes)
        and all(
            shape.style == other.style and np.array_equal(shape.points, other.points)
            for shape, other in zip(first.shapes, second.shapes, strict=True)
        )
    )


def _have_same_structure(start: Element, end: Element) -> bool:
    return [len(shape.points) for shape in start.shapes] == [len(shape.points) for shape in end.shapes]


def _measure_diagonal(element: Element) -> float:
    return max(float(np.hypot(element.bounds.width, element.bounds.height)), 1e-6)


def _morph_shape(start: Shape, end: Shape, progress: float) -> Shape:
    points = start.points + progress * (end.points - start.points)
    if isinstance(start, ParticleShape) and isinstance(end, ParticleShape):
        return replace(end, points=points, radii=start.radii + progress * (end.radii - start.radii))
    return Shape(points, _morph_style(start.style, end.style, progress))


@lru_cache(maxsize=1024)
def _morph_style(start: PathStyle, end: PathStyle, progress: float) -> PathStyle:
    if start == end or len(start.fill_colors) != len(end.fill_colors):
        return end
    return end._replace(
        fill_colors=tuple(
            mix_colors(*pair, progress) for pair in zip(start.fill_colors, end.fill_colors, strict=True)
        ),
        fill_opacity=start.fill_opacity + progress * (end.fill_opacity - start.fill_opacity),
        stroke_color=mix_colors(start.stroke_color, end.stroke_color, progress),
        stroke_width=start.stroke_width + progress * (end.stroke_width - start.stroke_width),
        stroke_opacity=start.stroke_opacity + progress * (end.stroke_opacity - start.stroke_opacity),
        halo_color=mix_colors(start.halo_color, end.halo_color, progress),
        halo_width=start.halo_width + progress * (end.halo_width - start.halo_width),
    )


def _trace_shape(shape: Shape, progress: float) -> Shape:
    style = shape.style
    fill_progress = max(progress - _FILL_START, 0.0) / (1 - _FILL_START)
    if isinstance(shape, ParticleShape):
        return replace(shape, radii=shape.radii * progress)
    if style.fill_colors and not style.stroke_width:
        style = style.with_stroke(
            style.fill_colors[0], _OUTLINE_WIDTH, style.fill_opacity * (1 - fill_progress)
        )
    style = style._replace(
        fill_opacity=style.fill_opacity * fill_progress, halo_width=style.halo_width * fill_progress
    )
    fraction = 1.0 if style.image else min(progress / _OUTLINE_END, 1.0)
    return Shape(_cut_path(shape.points, fraction), style)


def _cut_path(points: Array, fraction: float) -> Array:
    """Return the first `fraction` of the curves of `points`, by de Casteljau's algorithm."""
    if fraction >= 1 or len(points) < 4:
        return points if fraction >= 1 else NO_POINTS
    curve_count, parameter = divmod(fraction * (len(points) // 4), 1)
    controls = points[4 * int(curve_count) :][:4]
    partial_curve = [controls[0]]
    while len(controls) > 1:
        controls = controls[:-1] + parameter * np.diff(controls, axis=0)
        partial_curve.append(controls[0])
    return np.vstack([points[: 4 * int(curve_count)], partial_curve])
