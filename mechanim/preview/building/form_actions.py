"""The form's actions for building a problem: adding parts, creating givens, and inserting them in text."""

from mechanim.clip.toml_reader import Tree
from mechanim.preview.building.catalog import build_catalog
from mechanim.preview.building.givens import build_given_edits, build_wording_link
from mechanim.preview.building.part_set import PartSet
from mechanim.preview.fields import FormNode, iterate_nodes
from mechanim.text.equations import format_name_latex


def attach_form_actions(sections: list[FormNode], tree: Tree) -> None:
    """Add `catalog`, `givenEdits`, `insertions` and `wordingLink` to the nodes of the clip `tree`."""
    givens = tree["given"] if isinstance(tree.get("given"), dict) else {}
    insertions = [
        {"name": name, "value": f"{{{name}}}", "equation": f"${format_name_latex(name)}$ = {{{name}}}"}
        for name in givens
    ]
    for node in iterate_nodes(sections):
        if node["key"] == "physics" and (kinds := PartSet.from_tree(tree).kinds):
            node["catalog"] = [
                {"id": item_id}
                | {key: getattr(item, key) for key in ("group", "label", "summary", "keywords")}
                for item_id, item in build_catalog(kinds).items()
            ]
        elif node["path"][0] == "physics" and (node.get("mayBeUnknown") or node["kind"] == "vector"):
            node["givenEdits"] = build_given_edits(node, tree)
        elif node["kind"] == "label" and node.get("completionMode") and node["path"][0] != "labels":
            node["insertions"] = insertions
            node["wordingLink"] = build_wording_link(str(node["rawValue"] or ""), givens)
