"""Lookup of form nodes, and of their locations on the page, by key."""

import re

from mechanim.preview.fields import FormNode
from mechanim.preview.wording.field_labels import get_physics_label
from mechanim_physics.schema.field_types import format_key_label

_SEPARATOR = " › "
# The sections whose label is not the name of their table. A form node of that key takes precedence.
_SECTION_LABELS = {
    "find": "To find",
    "show": "Overlays",
    "compare": "Comparison",
    "vary": "Versions",
    "clips": "Entries",
}


class FormIndex:
    def __init__(self, sections: list[FormNode]) -> None:
        self.nodes: dict[str, FormNode] = {}
        self._locations: dict[str, list[str]] = {}
        self._add_nodes(sections, [])
        self.part_names = [node["name"] for node in self.nodes.values() if node["kind"] == "part"]
        self.user_names = {node["name"] for node in self.nodes.values() if "name" in node}

    def _add_nodes(self, nodes: list[FormNode], parent_labels: list[str]) -> None:
        for node in nodes:
            label = node.get("name") or node["label"]
            is_redundant = label in parent_labels[-1:] or (node["kind"] == "list" and len(nodes) == 1)
            labels = parent_labels if is_redundant and parent_labels else [*parent_labels, label]
            self.nodes[node["key"]], self._locations[node["key"]] = node, labels
            self._add_nodes(node["children"], labels)

    def find_node(self, name: str) -> FormNode | None:
        """Return the node of the dotted `name`, which may omit the prefix "physics."."""
        return self.nodes.get(name) or self.nodes.get(f"physics.{name}")

    def find_field_label(self, key: str) -> str | None:
        """Return the label of the first field whose last path segment is `key`, or None."""
        nodes = (node for node in self.nodes.values() if node["path"][-1] == key and "name" not in node)
        node = next(nodes, None)
        if node is None:
            return None
        return get_physics_label(key) if node["path"][0] == "physics" else str(node["label"])

    def format_location(self, key: str) -> str:
        """Return the labels of the section, the groups and the field of `key`: "Physics › crate › Mass"."""
        segments = re.findall(r"\[\d+\]|[^.\[]+", key)
        for length in range(len(segments), 0, -1):
            if labels := self._locations.get(".".join(segments[:length]).replace(".[", "[")):
                return _SEPARATOR.join([*labels, *map(_format_segment, segments[length:])])
        return _SEPARATOR.join(map(_format_segment, segments))

    def format_short_location(self, key: str) -> str:
        """Return the location of `key` without its section."""
        return self.format_location(key).split(_SEPARATOR, 1)[-1]


def _format_segment(segment: str) -> str:
    if segment.startswith("["):
        return f"No. {segment[1:-1]}"
    return _SECTION_LABELS.get(segment) or format_key_label(segment)
