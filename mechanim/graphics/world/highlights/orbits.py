"""Illustrations of Kepler's first two laws: foci, and sectors of equal area."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.diagrams.orbits import Orbit
from mechanim.analysis.tracks import Instant, track_passed_count
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import make_polygon, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    GroupNode,
    SceneNode,
    TransformNode,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_SECTOR_SAMPLE_COUNT = 48  # per sector


def draw_focus_marker(theme: Theme) -> SceneNode:
    cross = make_segments([(-0.08, -0.08), (-0.08, 0.08)], [(0.08, 0.08), (0.08, -0.08)])
    return GroupNode([make_stroke(cross, theme.background, 7), make_stroke(cross, theme.text, 3.5)])


def draw_foci(orbits: Sequence[Orbit], viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return both focus markers of each orbit. One outside `viewport` is drawn at the other focus."""

    def select_visible_focus(center: PlanarArray, focus: PlanarArray) -> PlanarArray:
        points = to_xy(focus)
        return np.where(
            ((points > viewport.rect[:2]) & (points < viewport.rect[2:])).all(axis=1), focus, center
        )

    nodes: list[SceneNode] = []
    for orbit in orbits:
        center, focus = (
            viewport.state.map(measure).map(viewport.complex_to_screen)
            for measure in (orbit.compute_center, orbit.compute_empty_focus)
        )
        nodes += [
            TransformNode([draw_focus_marker(theme)], track)
            for track in (center, center.map(select_visible_focus, focus))
        ]
    return nodes


def draw_sectors(orbit: Orbit, interval: float, viewport: Viewport) -> SceneNode:
    """Return a node that shades alternate sectors of duration `interval` (s), up to the body's position."""
    trajectory = viewport.trajectory
    step = interval / _SECTOR_SAMPLE_COUNT
    samples = trajectory.at(
        np.minimum(np.arange(int(trajectory.duration / step) + 1) * step, trajectory.duration)
    )
    offsets = (
        samples.positions[:, orbit.body_index] @ (1, 1j, 0) - orbit.compute_center(samples)
    ) * viewport.scale
    centers = viewport.state.map(orbit.compute_center).map(viewport.complex_to_screen)
    positions = viewport.track_center(orbit.body_index)
    passed_counts = track_passed_count(viewport.timeline, samples.times)

    def compute_sector_points(instant: Instant) -> Array:
        center, passed_count = centers.get_value(instant), passed_counts.get_value(instant)
        outlines = [NO_POINTS]
        for first in range(0, passed_count, 2 * _SECTOR_SAMPLE_COUNT):
            arc = center + offsets[first : min(first + _SECTOR_SAMPLE_COUNT + 1, passed_count)]
            head = [positions.get_value(instant)] * bool(len(arc) <= _SECTOR_SAMPLE_COUNT)
            outlines.append(make_polygon(to_xy([center, *arc, *head])))
        return np.vstack(outlines)

    return DynamicPathNode(make_fill_style(viewport.colors[orbit.body_index], 0.3), compute_sector_points)
