"""The named groups of a scene graph, as a mobject or an SVG file presents them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mechanim.graphics.scene_graph.graph import GraphEntry, SceneGraph

_FRICTION_PATTERN = re.compile(r"\.(?:static|kinetic)_friction\b")
_LABEL_PATTERN = re.compile(r"(.*)\.label(?:\.leader)?(?:#\d+)?")
_LEADER_PATTERN = re.compile(r"(.*)\.leader")


@dataclass(eq=False)
class Member:
    """A named node. Its `children`, back to front, are members and indices into `SceneGraph.leaves`."""

    id: str
    children: list[Member | int] = field(default_factory=list)


def build_member_tree(graph: SceneGraph) -> Member:
    """Return the root of the named nodes. A label is within its arrow, and a leader within its label."""
    root = Member("")
    members = {"": root}
    node_ids = {merge_friction_kinds(node_id) for node_id in graph.entries}

    def add_entries(parent: Member, entries: list[GraphEntry]) -> None:
        for entry in _iterate_named_or_leaves(entries):
            if not entry.node.name:
                parent.children.append(entry.leaf_range.start)
                continue
            member_id = merge_friction_kinds(entry.id)
            if member_id not in members:
                members[member_id] = Member(member_id)
                if (owner_id := _find_owner_id(member_id)) in node_ids:
                    dependents.append((owner_id, members[member_id]))
                else:
                    parent.children.append(members[member_id])
            if entry.is_leaf:
                members[member_id].children.append(entry.leaf_range.start)
            add_entries(members[member_id], entry.children)

    dependents: list[tuple[str, Member]] = []
    add_entries(root, graph.top_level)
    for owner_id, member in dependents:
        members[owner_id].children.append(member)
    return root


def merge_friction_kinds(node_id: str) -> str:
    """Return an id that is the same for static and kinetic friction, so that it lasts when a body slips."""
    return _FRICTION_PATTERN.sub(".friction", node_id)


def _find_owner_id(member_id: str) -> str:
    """Return the id of the arrow or label that `member_id` would belong to, or "" for any other member."""
    if match := _LABEL_PATTERN.fullmatch(member_id):
        return re.sub(r"^labels/", "arrows/", match[1])
    match = _LEADER_PATTERN.fullmatch(member_id)
    return match[1] if match else ""


def _iterate_named_or_leaves(entries: list[GraphEntry]) -> Iterator[GraphEntry]:
    for entry in entries:
        if entry.node.name or entry.is_leaf:
            yield entry
        else:
            yield from _iterate_named_or_leaves(entry.children)
