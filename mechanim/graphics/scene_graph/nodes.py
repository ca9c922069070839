"""Scene graph nodes. Each is a pure function of the instant, so instants can be evaluated in any order."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Instant
from mechanim.graphics.scene_graph.geometry import rotate_points
from mechanim.graphics.scene_graph.shapes import (
    NO_POINTS,
    PathStyle,
    Shape,
    make_fill_style,
    make_stroke_style,
)
from mechanim_physics.trajectory.array_types import Array, Mask


class SceneNode:
    """A leaf, or a parent of `children` in drawing order. The set of leaves is the same at all instants."""

    name = ""  # the last segment of its id
    children: tuple[SceneNode, ...] = ()
    is_dynamic = True  # whether this node itself, apart from its descendants, depends on the instant
    is_background = False  # whether it is so faint that text may lie on it, as on a grid or a texture

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        """Return one shape for each leaf under this node, in drawing order."""
        raise NotImplementedError

    def get_text(self, instant: Instant) -> str:
        """Return the text that this node spells, if it is a label or a number."""
        return ""

    def set_name(self, name: str) -> Self:
        self.name = name
        return self

    def set_background(self) -> Self:
        self.is_background = True
        return self


class PathNode(SceneNode):
    """A leaf with a constant shape."""

    is_dynamic = False

    def __init__(self, points: Array, style: PathStyle) -> None:
        self.shape = Shape(points, style)

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return [self.shape]

    def with_fill(self, color: str, opacity: float = 1.0) -> PathNode:
        return PathNode(self.shape.points, self.shape.style.with_fill(color, opacity))


def make_fill(points: Array, color: str, opacity: float = 1.0) -> PathNode:
    return PathNode(points, make_fill_style(color, opacity))


def make_stroke(points: Array, color: str, width: float, opacity: float = 1.0) -> PathNode:
    return PathNode(points, make_stroke_style(color, width, opacity))


class DynamicPathNode(SceneNode):
    """A leaf whose points are computed for each instant."""

    def __init__(self, style: PathStyle, compute_points: Callable[[Instant], Array]) -> None:
        self._style = style
        self._compute_points = compute_points

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return [Shape(self._compute_points(instant), self._style)]


class GroupNode(SceneNode):
    is_dynamic = False

    def __init__(self, children: Iterable[SceneNode]) -> None:
        self.children = tuple(children)

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return [shape for child in self.children for shape in child.evaluate_shapes(instant)]

    @cached_property
    def hidden_shapes(self) -> list[Shape]:
        return [Shape(NO_POINTS, shape.style) for shape in GroupNode.evaluate_shapes(self, Instant(0))]


def group_by_name(nodes: Iterable[SceneNode]) -> list[SceneNode]:
    """Return `nodes`, with those that share a name in one group at the position of the first."""
    groups: dict[str | int, list[SceneNode]] = {}
    for index, node in enumerate(nodes):
        groups.setdefault(node.name or index, []).append(node)
    return [
        GroupNode(copy(node).set_name("") for node in group).set_name(group[0].name)
        if group[1:]
        else group[0]
        for group in groups.values()
    ]


class TranslationNode(GroupNode):
    """A group that is translated by a constant `offset` (xyz)."""

    def __init__(self, children: Iterable[SceneNode], offset: Array) -> None:
        super().__init__(children)
        self._offset = offset

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return [Shape(shape.points + self._offset, shape.style) for shape in super().evaluate_shapes(instant)]


class TransformNode(GroupNode):
    """A group that is rotated about the origin by `angles` (rad), then translated to `positions` (x + iy)."""

    is_dynamic = True

    def __init__(
        self, children: Iterable[SceneNode], positions: ArrayTrack, angles: ArrayTrack | None = None
    ) -> None:
        super().__init__(children)
        self.positions = positions
        self._angles = angles

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        position = self.positions.get_value(instant)
        offset = np.array([position.real, position.imag, 0])
        shapes = super().evaluate_shapes(instant)
        if self._angles is None:
            return [Shape(shape.points + offset, shape.style) for shape in shapes]
        angle = self._angles.get_value(instant)
        return [Shape(rotate_points(shape.points, angle) + offset, shape.style) for shape in shapes]


class VisibilityNode(GroupNode):
    """A group that is drawn only in the frames in which `is_visible` is true."""

    def __init__(self, children: Iterable[SceneNode], is_visible: Mask) -> None:
        super().__init__(children)
        self.is_visible = is_visible
        self.is_dynamic = not is_visible.all()

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return super().evaluate_shapes(instant) if self.is_visible[instant.frame] else self.hidden_shapes


class ProceduralNode(GroupNode):
    """A group whose children are rebuilt for each instant. `build` must always return the same structure."""

    is_dynamic = True

    def __init__(self, build: Callable[[Instant], Iterable[SceneNode]]) -> None:
        super().__init__(build(Instant(0)))
        self._build_children = build

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        return GroupNode(self._build_children(instant)).evaluate_shapes(instant)
