"""The scene graph: a tree of nodes, each with a stable id."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from mechanim.analysis.tracks import Instant
from mechanim.graphics.scene_graph.grayscale import convert_to_grayscale
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode
from mechanim.graphics.scene_graph.shapes import Shape


@dataclass(eq=False)
class GraphEntry:
    """A node at its position in the tree."""

    id: str
    node: SceneNode
    is_dynamic: bool  # whether the node or one of its ancestors depends on the instant
    leaf_range: slice = field(default_factory=lambda: slice(0))  # into `SceneGraph.leaves`
    children: list[GraphEntry] = field(default_factory=list)

    @property
    def is_leaf(self) -> bool:
        return not isinstance(self.node, GroupNode)


class SceneGraph:
    """A tree of nodes with ids that are stable across layouts.

    An id is the path of the node's named ancestors and its own name. A repeated name gets a number, as in
    "graph#2". An unnamed node has only a number, as in "bodies/crate/#1".
    """

    def __init__(self, nodes: Iterable[SceneNode], is_monochrome: bool = False) -> None:
        self._is_monochrome = is_monochrome
        self._root = GroupNode(nodes)
        self.entries: dict[str, GraphEntry] = {}  # by id, each parent before its children
        self.leaves: list[GraphEntry] = []  # in drawing order
        self._name_counts: Counter[str] = Counter()
        self.top_level = self._add_children(self._root, "", False)

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        """Return the shape of each of `leaves`."""
        shapes = self._root.evaluate_shapes(instant)
        return list(map(convert_to_grayscale, shapes)) if self._is_monochrome else shapes

    def _add_children(self, parent: SceneNode, prefix: str, is_dynamic: bool) -> list[GraphEntry]:
        entries = []
        for node in parent.children:
            entry = GraphEntry(self._make_id(prefix, node.name), node, is_dynamic or node.is_dynamic)
            self.entries[entry.id] = entry
            first_leaf = len(self.leaves)
            if entry.is_leaf:
                self.leaves.append(entry)
            entry.children = self._add_children(
                node, f"{entry.id}/" if node.name else prefix, entry.is_dynamic
            )
            entry.leaf_range = slice(first_leaf, len(self.leaves))
            entries.append(entry)
        return entries

    def _make_id(self, prefix: str, name: str) -> str:
        self._name_counts[prefix + name] += 1
        count = self._name_counts[prefix + name]
        return prefix + name if name and count == 1 else f"{prefix}{name}#{count}"
