"""Plain labels for the form's overlays, and the trait that a run must have for each to be offered."""

from mechanim.clip import Clip
from mechanim.clip.style.quantity_styles import FORCE_KINDS
from mechanim.preview.asking.vocabulary import FORCES, MOTION, QUANTITY_NAMES, ROTATION, get_force_name
from mechanim.preview.fields import FormNode
from mechanim_physics.schema.field_types import format_key_label, normalize_name

# By key of [show], in the order of the form: the label and the required trait.
_OVERLAYS = {
    "vectors": ("Arrows", ""),
    "components": ("Components of the arrows", ""),
    "values": ("Numbers on the arrows", ""),
    "free_body": ("Free-body diagram of", "forces"),
    "second_law": ("Newton's second law under it", "forces"),
    "vector_sum": ("Tip-to-tail sum of", ""),
    "graphs": ("Graphs", "motion"),
    "readouts": ("Live numbers", ""),
    "bars": ("Bar charts", "motion"),
    "before_after": ("Before-and-after table", "event"),
    "snapshots": ("Before-and-after pictures", "snapshots"),
    "potential_diagram": ("Potential energy curve", "motion"),
    "histogram": ("Histogram of speeds", "crowd"),
    "trails": ("Path traveled", "motion"),
    "tail": ("Length of the path", "motion"),
    "strobes": ("Strobe copies every", "motion"),
    "rim_trail": ("Path of a point on the rim", "spin"),
    "foci": ("Foci of the orbit", "orbit"),
    "equal_areas": ("Equal areas every", "orbit"),
    "center_of_mass": ("Center of mass", ""),
    "givens": ("List of given values", ""),
    "axes": ("Axes", ""),
    "grid": ("Grid", ""),
    "marks": ("Marked values", ""),
    "about": ("Axis for torques", "angular_momentum"),
    "frame": ("Seen from", "motion"),
    "emphasis": ("Largest panel", "motion"),
    "comparison": ("Layout of variants", "variants"),
}
_PARENT_KEYS = {"second_law": "free_body", "tail": "trails", "emphasis": "graphs"}
# The names in an overlay's list that are not quantities: the label, the menu heading and the trait.
_OTHER_NAMES = {
    "forces": ("All the forces", FORCES, "forces"),
    "position": ("Position", MOTION, "motion"),
    "rim_velocity": ("Velocity of the rim", ROTATION, "spin"),
    "time": ("Time", MOTION, "motion"),
    "work": ("Work", QUANTITY_NAMES["energy"].group, "forces"),
    **{kind: (get_force_name(kind)[0], FORCES, kind) for kind in FORCE_KINDS},
}
_AXIS_LABELS = {"x": "Horizontal", "y": "Vertical"}


def annotate_overlays(section: FormNode, clip: Clip | None) -> None:
    """Label and order the children of the [show] `section`, and convert each set to a list with a menu."""
    nodes = {node["path"][-1]: node for node in section["children"]}
    section["children"] = [nodes[key] for key in dict.fromkeys([*_OVERLAYS, *nodes]) if key in nodes]
    for key, node in nodes.items():
        node["label"], trait = _OVERLAYS.get(key, (node["label"], ""))
        node["isOverlay"] = True
        if node.get("rawValue") is None:  # a key that the file sets always stays visible
            parent = nodes.get(_PARENT_KEYS.get(key, ""), {"value": True})
            node["requiredTrait"] = trait if parent.get("value") or parent.get("rawValue") else "never"
        if node["kind"] == "set":
            options = [option for name in node.pop("choices") if (option := _create_option(name))]
            if clip and key in ("graphs", "readouts", "before_after"):
                options += _list_signal_options(clip)
            node |= {"kind": "tags", "options": options}


def _create_option(name: str) -> FormNode | None:
    """Return the menu option for the quantity or vector `name`, or None for a synonym or a rare name."""
    stem, _, axis = name.rpartition("_")
    if axis in _AXIS_LABELS and (vector := _create_option(stem)):
        label = f"{_AXIS_LABELS[axis]} {vector['label'].lower()}"
        return vector | {"value": name, "label": label, "group": "Components"}
    if name in QUANTITY_NAMES:
        label, _, group, trait = QUANTITY_NAMES[name]
        trait = "motion" if name == "acceleration" else trait  # a condition may use a zero, an overlay not
    elif name in _OTHER_NAMES:
        label, group, trait = _OTHER_NAMES[name]
    else:
        return None
    return {"value": name, "label": label, "group": group, "requiredTrait": trait}


def _list_signal_options(clip: Clip) -> list[FormNode]:
    return [
        {
            "value": f"{normalize_name(signal.owner)}.{signal.name}".removeprefix("."),
            "label": format_key_label(signal.name) + f" ({signal.owner})" * bool(signal.owner),
            "group": "Parts",
        }
        for signal in clip.problem.system_symbols.signals
    ]
