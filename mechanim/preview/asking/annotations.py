"""Additions to a clip's form nodes, which tell the page where to offer its menus."""

from mechanim.clip import Clip
from mechanim.clip.toml_reader import Tree
from mechanim.preview.asking.overlays import annotate_overlays
from mechanim.preview.asking.questions import annotate_questions
from mechanim.preview.fields import FormNode, iterate_nodes

_TABLE_PICKER_MODES = {"find": "find", "moments": "moment"}


def annotate_form(sections: list[FormNode], tree: Tree, clip: Clip | None) -> list[FormNode]:
    """Return `sections` with picker modes, plain overlays and question presets added in place."""
    for node in iterate_nodes(sections):
        if node["key"] == "show":
            annotate_overlays(node, clip)
        elif node["key"] == "playback.pauses":
            annotate_questions(node, tree, clip)
        elif mode := _get_picker_mode(node):
            node["pickerMode"] = mode
    return sections


def _get_picker_mode(node: FormNode) -> str:
    """Return what the picker composes for `node`: a find, a moment, a condition, or "" for nothing."""
    first_key, last_key = node["path"][0], node["path"][-1]
    if first_key in _TABLE_PICKER_MODES:
        return _TABLE_PICKER_MODES[first_key]
    if node.get("completionMode") == "moment":
        return "moment"
    return "condition" if node["kind"] == "strings" and last_key in ("so_that", "assume", "when") else ""
