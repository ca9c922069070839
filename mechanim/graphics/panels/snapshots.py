"""A card with two static pictures: the bodies before their collision, and after it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim.analysis.states.snapshots import BodyCluster, build_snapshots
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import Instant, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH, ArrowStyle, make_styled_outline
from mechanim.graphics.core.cards import Panel, Size, measure_heading
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem, conceal_results
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_polyline
from mechanim.graphics.scene_graph.nodes import (
    GroupNode,
    PathNode,
    SceneNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import Shape
from mechanim.graphics.world.bodies import draw_bodies
from mechanim.graphics.world.connectors import make_coil
from mechanim.text.caption import Caption
from mechanim_physics.visuals.decorations import ReleasedSpring
from mechanim_physics.visuals.enlargement import measure_body_size

# Lengths are in scene units.
_NOMINAL_SIZE = 1.3  # at which a sprite is drawn, before it is scaled
_MIN_SPRITE_HEIGHT, _MAX_SPRITE_HEIGHT = 0.75, 1.5
_MIN_NARROW_SPRITE_HEIGHT = 1.05  # as of a person
_MAX_SPRITE_ASPECT_RATIO = 2.2  # of the width that a sprite may take to the height of its row
_MIN_SIZE_RATIO = 0.7  # of the smaller sprite to the larger
_MAX_PROJECTILE_HEIGHT_RATIO = 0.45  # of a much lighter sprite to the other
_MAX_ARROW_LENGTH = 1.4
_ARROW_ROW_HEIGHT = 0.46
_CLUSTER_GAP, _HEADING_GAP, _DIVIDER_GAP = 0.4, 0.1, 0.5
_SPRING_LENGTH = 1.0  # in row heights
_COIL_SCALE = 0.7  # relative to a coil in the figure
_MAX_EMBEDDED_MASS_RATIO = 0.1
_EMBEDDED_FRACTION = 0.45  # of a projectile's length that is inside its target


class _Sprite(NamedTuple):
    """Shapes for a row of unit height, with the lower left corner of their bounds at the origin."""

    shapes: list[Shape]
    width: float
    height: float


class SnapshotPanel(Panel):
    """Both sides of a collision, side by side or stacked. The second is hidden until the last pause ends."""

    full_growth = 1.25

    def __init__(self, variant: SolvedVariant, timeline: Timeline) -> None:
        self._variant = variant
        self._timeline = timeline
        self._theme = variant.view_model.theme.card_theme
        self._snapshots = build_snapshots(variant)
        self._headings = [variant.format_static_label(label) for label in ("before", "after")]
        self._color = self._theme.quantity_colors["velocity"]
        self._peak_speed = max(abs(cluster.velocity) for side in self._snapshots for cluster in side)
        self._has_spring = any(isinstance(item, ReleasedSpring) for item in variant.visuals.decorations)
        forces = variant.lab_trajectory.forces
        is_supporting = (forces.kinds == "normal") & (forces.vectors[0, :, 1] > 0)
        self._supported_indices = set(forces.bodies[is_supporting].tolist())

    @property
    def caption(self) -> Caption:
        return self._headings[0]._replace(key="show.snapshots")

    @cached_property
    def _sprites(self) -> dict[int, _Sprite]:
        """The sprites by body index. A small body is enlarged relative to the other."""
        variant, trajectory = self._variant, self._variant.display_trajectory
        indices = [index for cluster in self._snapshots.before for index in cluster.body_indices]
        sizes = {index: measure_body_size(variant.appearances[index].shape) for index in indices}
        state = sample_trajectory(self._timeline, trajectory)
        sprites = {}
        for index, size in sizes.items():
            viewport = Viewport(
                trajectory,
                state,
                Rect(0, 0, 0, 0),
                _NOMINAL_SIZE / size,
                np.zeros(3),
                np.eye(3),
                self._timeline,
                variant.body_colors,
                variant.appearances,
                variant.visuals,
            )
            nodes = draw_bodies(viewport, self._theme)
            node = next(node for node in nodes if node.name == trajectory.bodies[index].name)
            shapes = [shape for shape in node.evaluate_shapes(Instant(0)) if len(shape.points)]
            bounds = Rect.from_points(np.vstack([shape.points for shape in shapes]))
            shapes = [Shape(shape.points - (bounds.left, bounds.bottom, 0), shape.style) for shape in shapes]
            ratio = max(size / max(sizes.values()), _MIN_SIZE_RATIO)
            sprites[index] = _scale_sprite(_Sprite(shapes, bounds.width, bounds.height), ratio)
        light_index, heavy_index = sorted(sprites, key=trajectory.masses.__getitem__)
        if trajectory.masses[light_index] < _MAX_EMBEDDED_MASS_RATIO * trajectory.masses[heavy_index]:
            max_height = _MAX_PROJECTILE_HEIGHT_RATIO * sprites[heavy_index].height
            sprites[light_index] = _scale_sprite(
                sprites[light_index], min(max_height / sprites[light_index].height, 1)
            )
        height = max(
            max(sprite.height, sprite.width / _MAX_SPRITE_ASPECT_RATIO) for sprite in sprites.values()
        )
        return {index: _scale_sprite(sprite, 1 / height) for index, sprite in sprites.items()}

    def _measure_label(self, cluster: BodyCluster, text_size: float) -> LayoutBlock:
        entry = TextItem(cluster.caption, self._color, is_centered=True)
        return (conceal_results(entry, self._timeline.is_answered) or entry).measure_block(
            math.inf, text_size
        )

    def _list_offsets(self, cluster: BodyCluster) -> list[float]:
        """Return the left edge of each sprite of `cluster`, followed by the right edge of the last."""
        widths = [self._sprites[index].width for index in cluster.body_indices]
        if len(widths) == 1:
            return [0.0, widths[0]]
        if self._has_spring:
            return [0.0, widths[0] + _SPRING_LENGTH, sum(widths) + _SPRING_LENGTH]
        masses = self._variant.lab_trajectory.masses[list(cluster.body_indices)]
        is_embedded = (
            cluster in self._snapshots.after and masses.min() < _MAX_EMBEDDED_MASS_RATIO * masses.max()
        )
        overlap = _EMBEDDED_FRACTION * widths[masses.argmin()] * is_embedded
        return [0.0, widths[0] - overlap, sum(widths) - overlap]

    def _measure_widths(
        self, clusters: Sequence[BodyCluster], height: float, text_size: float
    ) -> list[float]:
        return [
            max(
                height * self._list_offsets(cluster)[-1],
                self._measure_label(cluster, text_size).width,
                _MAX_ARROW_LENGTH,
            )
            for cluster in clusters
        ]

    def _measure_sides(self, height: float, text_size: float) -> list[Size]:
        """Return the size of each side if its row of sprites has `height`."""
        text_height = (
            measure_heading(self._headings[0], "", text_size).height
            + _HEADING_GAP
            + max(
                self._measure_label(cluster, text_size).height for side in self._snapshots for cluster in side
            )
        )
        return [
            Size(
                sum(self._measure_widths(side, height, text_size)) + _CLUSTER_GAP * (len(side) - 1),
                text_height
                + _ARROW_ROW_HEIGHT
                + height * max(sprite.height for sprite in self._sprites.values()),
            )
            for side in self._snapshots
        ]

    def _measure_formats(self, height: float, text_size: float) -> list[Size]:
        """Return the sizes of the side-by-side and the stacked arrangement."""
        before, after = self._measure_sides(height, text_size)
        return [
            Size(before.width + after.width + _DIVIDER_GAP, before.height),
            Size(max(before.width, after.width), 2 * before.height + _DIVIDER_GAP),
        ]

    def list_min_sizes(self, text_size: float) -> Sequence[Size]:
        is_narrow = all(sprite.width < 1 for sprite in self._sprites.values())
        return self._measure_formats(
            _MIN_NARROW_SPRITE_HEIGHT if is_narrow else _MIN_SPRITE_HEIGHT, text_size
        )

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        height, is_stacked = next(
            (height, bool(index))
            for height in np.linspace(_MAX_SPRITE_HEIGHT, _MIN_SPRITE_HEIGHT, 16).tolist()
            for index, size in enumerate(self._measure_formats(height, text_size))
            if size.compute_growth(rect) > 1 - 1e-9
        )
        sizes = self._measure_sides(height, text_size)
        if is_stacked:
            y = (rect.bottom + rect.top) / 2
            rects = rect._replace(bottom=y + _DIVIDER_GAP / 2), rect._replace(top=y - _DIVIDER_GAP / 2)
            divider = [(rect.left, y), (rect.right, y)]
        else:
            x = float(
                np.clip(
                    (rect.left + rect.right) / 2,
                    rect.left + sizes[0].width + _DIVIDER_GAP / 2,
                    rect.right - sizes[1].width - _DIVIDER_GAP / 2,
                )
            )
            rects = rect._replace(right=x - _DIVIDER_GAP / 2), rect._replace(left=x + _DIVIDER_GAP / 2)
            divider = [(x, rect.bottom), (x, rect.top)]
        nodes: list[SceneNode] = [make_stroke(make_polyline(divider), self._theme.grid, 2.5)]
        masks = self._timeline.get_visibility("givens"), self._timeline.is_answered
        for name, heading, clusters, side_rect, size, is_visible in zip(
            ("before", "after"), self._headings, self._snapshots, rects, sizes, masks, strict=True
        ):
            block = measure_heading(heading, self._theme.text, text_size)
            nodes += block.draw_nodes(side_rect.left, side_rect.top)
            floor_rect = side_rect._replace(bottom=side_rect.bottom + (side_rect.height - size.height) / 2)
            side_nodes = self._draw_side(clusters, floor_rect, height, text_size)
            nodes.append(VisibilityNode(side_nodes, is_visible).set_name(f"{name}_snapshot"))
        return nodes

    def _draw_side(
        self, clusters: Sequence[BodyCluster], rect: Rect, height: float, text_size: float
    ) -> Iterator[SceneNode]:
        """Yield `clusters` on the bottom of `rect`, each under its arrow and its label."""
        widths = self._measure_widths(clusters, height, text_size)
        margin = (rect.width - sum(widths) - _CLUSTER_GAP * (len(widths) - 1)) / (len(widths) + 1)
        row_height = height * max(sprite.height for sprite in self._sprites.values())
        arrow_y = rect.bottom + row_height + _ARROW_ROW_HEIGHT / 2 + 0.03
        if self._supported_indices:
            floor = make_polyline([(rect.left, rect.bottom), (rect.right, rect.bottom)])
            yield make_stroke(floor, self._theme.outline, 3)
        left = rect.left + margin
        for cluster, width in zip(clusters, widths, strict=True):
            center = left + width / 2
            left += width + margin + _CLUSTER_GAP
            yield from self._draw_cluster(cluster, complex(center, rect.bottom), height, row_height)
            label = self._measure_label(cluster, text_size)
            label_bottom = rect.bottom + row_height + _ARROW_ROW_HEIGHT
            yield from label.draw_nodes(center - label.width / 2, label_bottom + label.height)
            if cluster.velocity:
                length = max(_MAX_ARROW_LENGTH * abs(cluster.velocity) / self._peak_speed, MIN_ARROW_LENGTH)
                vector = math.copysign(length, cluster.velocity)
                tail = complex(center - vector / 2, arrow_y)
                yield make_fill(make_styled_outline(tail, vector, ArrowStyle.VELOCITY), self._color)

    def _draw_cluster(
        self, cluster: BodyCluster, base: complex, height: float, row_height: float
    ) -> Iterator[SceneNode]:
        """Yield the sprites, the heavier first. `base` is the middle of their bottom edge."""
        *offsets, width = self._list_offsets(cluster)
        masses = self._variant.lab_trajectory.masses
        if self._has_spring and len(offsets) == 2:
            y = base.imag + height * min(sprite.height for sprite in self._sprites.values()) * 0.6
            right = base.real + height * (offsets[1] - width / 2)
            coil = make_coil(np.array([(0, 0), (_SPRING_LENGTH * height / _COIL_SCALE, 0)]))
            yield make_stroke(
                _COIL_SCALE * coil + (right - _SPRING_LENGTH * height, y, 0), self._theme.quiet_text, 2.4
            )
        pairs = zip(cluster.body_indices, offsets, strict=True)
        for index, offset in sorted(pairs, key=lambda pair: -masses[pair[0]]):
            sprite = _scale_sprite(self._sprites[index], height)
            elevation = 0.0 if index in self._supported_indices else (row_height - sprite.height) / 2
            corner = np.array([base.real + height * (offset - width / 2), base.imag + elevation, 0])
            yield GroupNode(PathNode(shape.points + corner, shape.style) for shape in sprite.shapes)


def _scale_sprite(sprite: _Sprite, factor: float) -> _Sprite:
    shapes = [Shape(factor * shape.points, shape.style) for shape in sprite.shapes]
    return _Sprite(shapes, factor * sprite.width, factor * sprite.height)
