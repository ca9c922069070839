"""The clip's form as the page shows it."""

from mechanim.clip import Clip
from mechanim.clip.toml_reader import Tree
from mechanim.preview.building.form_actions import attach_form_actions
from mechanim.preview.building.part_set import PartSet
from mechanim.preview.fields import FormNode, create_group_node, iterate_nodes
from mechanim.preview.form import build_clip_form
from mechanim.preview.wording.field_labels import apply_field_labels
from mechanim.preview.wording.form_index import FormIndex
from mechanim_physics.schema.key_paths import format_key_path

_GRAVITATION_KEYS = ("physics.reference_gravity", "physics.gravitational_constant")


def build_labeled_form(tree: Tree, clip: Clip | None) -> list[FormNode]:
    """Return the sections of `build_clip_form`, with a teacher's labels and the actions for building."""
    sections = build_clip_form(tree, clip)
    apply_field_labels(sections)
    attach_form_actions(sections, tree)
    _label_rod_positions(sections, PartSet.from_tree(tree))
    index = FormIndex(sections)
    for node in index.nodes.values():
        for addition in node.get("additions", ()):  # the fields that a variant can override
            addition["label"] = index.format_short_location(format_key_path(addition["path"]))
    for section in sections:
        if section["key"] == "physics":
            _collapse_gravitation_fields(section)
    return sections


def _label_rod_positions(sections: list[FormNode], part_set: PartSet) -> None:
    """Name the origin in the label of each `at` that is a distance along a rod."""
    labels = {}
    for name in part_set.parts:
        for key in ("ends", "on", "under", "fixed_to"):
            for target in part_set.list_targets(name, key):
                if part_set.get_kind(target) == "rod" and part_set.get_kind(name) != "rod":
                    end = "first" if part_set.parts[target].get("angle") or key == "ends" else "left"
                    labels[f"physics.{name}.at"] = f"From rod's {end} end"
    for node in iterate_nodes(sections):
        node["label"] = labels.get(node["key"], node["label"])


def _collapse_gravitation_fields(physics: FormNode) -> None:
    """Move the rarely used fields of `physics` to a closed subsection."""
    rare_nodes = [node for node in physics["children"] if node["key"] in _GRAVITATION_KEYS]
    if rare_nodes:
        physics["children"] = [node for node in physics["children"] if node not in rare_nodes]
        physics["children"].append(create_group_node(["gravitation"], rare_nodes) | {"kind": "section"})
