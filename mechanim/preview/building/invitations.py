"""The prompt for a set-up that is incomplete because a part has yet to be added."""

from mechanim.clip.toml_reader import Tree
from mechanim.preview.building.catalog import build_catalog
from mechanim.preview.building.part_set import PartSet

_BODY_ITEMS = ("crate", "hanging_weight", "person", "cart", "disk")


def build_invitation(tree: Tree) -> dict[str, object] | None:
    """Return a heading, a text and catalog items for the clip `tree`, or None if it lacks no part."""
    part_set = PartSet.from_tree(tree)
    if not part_set.kinds:
        return None
    catalog = build_catalog(part_set.kinds)

    def create_invitation(heading: str, text: str, *item_ids: str) -> dict[str, object]:
        items = [{"id": item_id, "label": catalog[item_id].label} for item_id in item_ids]
        return {"heading": heading, "text": text, "items": items}

    if not tree.get("physics"):
        featured_ids = [item_id for item_id, item in catalog.items() if item.is_featured]
        text = "Add the things in it, in any order. They connect by themselves."
        return create_invitation("What is your problem about?", text, *featured_ids)
    if any(isinstance(value, dict) and name not in part_set.parts for name, value in _list_entries(tree)):
        return None  # validation reports a part of unknown kind
    bodies = [name for name in part_set.list_names("body") if part_set.get_kind(name) != "pulley"]
    has_moving_surface = any(part.keys() & {"mass", "weight"} for part in part_set.parts.values())
    if part_set.parts and not bodies and not has_moving_surface:
        return create_invitation("Now add something that moves", "It joins what you have.", *_BODY_ITEMS)
    if (pulleys := part_set.list_names("pulley")) and not part_set.list_names("rope"):
        return create_invitation("Now add a rope", f"It will run over {pulleys[0]}.", "rope")
    for name, part in part_set.parts.items():
        for key, reference in part_set.get_references(name).items():
            candidate_count = len(part_set.list_candidates(name, reference))
            if not part.get(key) and candidate_count < reference.required_count:
                kinds = reference.field_type.kinds
                item_ids = _BODY_ITEMS if "body" in kinds else [f"plain_{kind}" for kind in kinds]
                heading = "Now add a second body" if candidate_count else "Now add one of these"
                return create_invitation(heading, f"It will be connected to {name}.", *item_ids)
    return None


def _list_entries(tree: Tree) -> list[tuple[str, object]]:
    physics = tree["physics"]
    return list(physics.items()) if isinstance(physics, dict) else []
