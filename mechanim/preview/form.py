"""The sections of the form for a clip, a static slide or a lecture."""

from typing import Any

from mechanim.clip import Clip
from mechanim.clip.lecture import LectureFile, is_static_slide
from mechanim.clip.loader import MAX_VARIANTS, resolve_system
from mechanim.clip.schema import VARIANT_LABEL_DESCRIPTION, StyleTable, build_file_model
from mechanim.clip.static_slide import StaticSlideTable
from mechanim.clip.system_defaults import get_system_defaults
from mechanim.clip.toml_reader import Tree
from mechanim.preview.asking.annotations import annotate_form
from mechanim.preview.edits.operations import get_value_at
from mechanim.preview.fields import FormBuilder, FormNode, create_group_node, iterate_nodes
from mechanim.preview.outputs.range_nodes import build_versions_section
from mechanim_physics.problems.variables import AGGREGATE_MOMENTS
from mechanim_physics.quantities.registry import list_quantity_names
from mechanim_physics.schema.field_types import format_key_label, normalize_name
from mechanim_physics.schema.key_paths import KeyPath, format_key_path


def build_clip_form(tree: Tree, clip: Clip | None) -> list[FormNode]:
    """Return the sections for `tree`. `clip` gives the effective values, and is None if `tree` is invalid."""
    system = resolve_system(tree)
    field_infos = build_file_model(system, tree).get_fields()
    builder = FormBuilder(system, tree)

    def build_node(key: str) -> FormNode:
        value = None if key in ("title", "problem", "solution") else getattr(clip, key, None)
        return builder.build_node([key], field_infos[key], tree.get(key), value)

    def build_section(key: str, label: str) -> FormNode:
        key_node = build_node(key)
        is_list = key_node["kind"] == "list"
        return (
            _create_section_node(f"all_{key}", [key_node]) if is_list else key_node | {"kind": "section"}
        ) | {"label": label}

    playback = build_section("playback", "Playback")
    (pauses,) = (child for child in playback["children"] if child["key"] == "playback.pauses")
    playback["children"].remove(pauses)
    labels = build_section("labels", "Labels")
    (note,) = (child for child in labels["children"] if child["key"] == "labels.note")
    labels["children"].remove(note)
    primary_label_keys = {*get_system_defaults(system).labels, *tree.get("physics", ())}
    primary_labels, other_labels = (
        [child for child in labels["children"] if (child["path"][1] in primary_label_keys) == is_primary]
        for is_primary in (True, False)
    )
    problem_sections = [
        build_section("given", "Given"),
        build_section("physics", "Physics"),
        build_section("moments", "Moments"),
        build_section("find", "To find"),
    ]
    sections = [
        _create_section_node(
            "wording", [build_node("title"), build_node("problem"), note, build_node("notes")]
        ),
        *problem_sections,
        _create_section_node("questions", [pauses]),
        _create_section_node("assumptions", [build_node("assume"), build_node("assume_for_title")]),
        build_versions_section(builder, problem_sections),
        build_section("reruns", "Reruns"),
        _create_section_node("all_solution", [build_node("derive"), build_node("solution")])
        | {"label": "Solution"},
        _create_section_node(
            "comparison", [_build_variants_node(builder, clip, [*problem_sections, *primary_labels, note])]
        ),
        build_section("show", "Overlays"),
        labels | {"children": [*primary_labels, _create_section_node("other_labels", other_labels)]},
        playback,
        build_section("style", "Style"),
    ]
    return annotate_form(sections, tree, clip)


def build_static_slide_form(entry: Tree) -> list[FormNode]:
    builder = FormBuilder(None, entry)
    return [
        _create_section_node(
            "wording",
            [
                builder.build_node([key], field_info, entry.get(key), None)
                for key, field_info in StaticSlideTable.get_fields().items()
                if key != "narration"
            ],
        )
    ]


def build_lecture_form(tree: Tree) -> FormNode:
    """Return the section of lecture-level keys, which are prefixed to be distinct from an entry's keys."""
    builder = FormBuilder(None, tree)
    nodes = [
        builder.build_node([key], LectureFile.get_fields()[key], tree.get(key), None)
        for key in ("title", "template", "derive")
    ]
    for key in ("theme", "language", "paper"):
        nodes.append(
            builder.build_node(
                ["style", key], StyleTable.get_fields()[key], get_value_at(tree, ["style", key]), None
            )
        )
    prefixed_nodes = [node | {"key": f"lecture.{node['key']}", "isLectureField": True} for node in nodes]
    return _create_section_node("lecture", prefixed_nodes) | {"label": "The whole lecture"}


def list_entry_names(tree: Tree) -> list[str]:
    """Return a display name for each entry of the lecture `tree`."""

    def format_entry_name(entry: Tree) -> str:
        default_name = (
            "Slide"
            if is_static_slide(entry)
            else format_key_label(str(entry.get("use") or entry.get("system", "")))
        )
        return str(entry.get("title") or default_name)

    return [format_entry_name(entry) if isinstance(entry, dict) else "?" for entry in tree["clips"]]


def list_completion_names(clip: Clip) -> dict[str, list[str]]:
    """Return the names that a formula in `clip` can use, by category, for autocompletion."""
    problem = clip.problem
    symbols = problem.system_symbols
    numeric_keys = [
        name
        for name, entry in problem.symbol_table.entries.items()
        if entry.unit and entry.raw_value is not None
    ]
    step_names = [step.equation.name for step in clip.solution_steps if step.equation]
    return {
        "values": list(
            dict.fromkeys(
                filter(
                    None, [*problem.given, *problem.finds, *step_names, *clip.system.results, *numeric_keys]
                )
            )
        ),
        "givens": list(problem.given),
        "aggregates": list(AGGREGATE_MOMENTS),
        "bodies": list(map(normalize_name, symbols.bodies)),
        "signals": [
            f"{normalize_name(signal.owner)}.{signal.name}".removeprefix(".") for signal in symbols.signals
        ],
        "quantities": list_quantity_names(clip.system.force_kinds),
    }


def _create_section_node(key: str, children: list[FormNode]) -> FormNode:
    return create_group_node([key], children) | {"kind": "section"}


def _build_variants_node(builder: FormBuilder, clip: Clip | None, sections: list[FormNode]) -> FormNode:
    """Return the list node of [[compare]], with each variant's overrides and a menu of the other keys."""
    raw_value = builder.tree.get("compare", [])
    entries = (raw_value if isinstance(raw_value, list) else [raw_value])[:MAX_VARIANTS]
    overridable_nodes = [
        node
        for node in iterate_nodes(sections)
        if "rawValue" in node and not any(isinstance(segment, int) for segment in node["path"])
    ]
    list_nodes = [
        node
        for node in iterate_nodes(sections)
        if node["kind"] == "list" and len(node["path"]) == 2 and node["itemCount"]
    ]
    variants = clip.variants[-len(entries) :] if clip and clip.variants else [None] * len(entries)
    groups = []
    for index, (entry, variant) in enumerate(zip(entries, variants, strict=True)):
        path: KeyPath = ["compare", index]
        label = builder.build_node(
            [*path, "label"], builder.field_infos["title"], get_value_at(entry, ["label"]), None
        ) | {"help": VARIANT_LABEL_DESCRIPTION}
        overridden_nodes = [
            node
            for node in (*overridable_nodes, *list_nodes)
            if get_value_at(entry, node["path"]) is not None
        ]
        override_nodes = [
            _build_override_node(builder, path, node, get_value_at(entry, node["path"]), variant)
            for node in overridden_nodes
        ]
        additions = [
            {
                "label": format_key_path(node["path"]).removeprefix("physics."),
                "path": node["path"],
                "value": _get_initial_value(builder, node),
            }
            for node in (*overridable_nodes, *list_nodes)
            if node not in overridden_nodes
        ]
        groups.append(
            create_group_node(path, [label | {"emptyValue": ""}, *override_nodes]) | {"additions": additions}
        )
    initial_value = {"label": f"Case {len(entries) + 1}"}
    return create_group_node(["compare"], groups) | {
        "kind": "list",
        "label": "Variants",
        "itemCount": len(entries),
        "initialValue": initial_value,
    }


def _build_override_node(
    builder: FormBuilder, variant_path: KeyPath, base_node: FormNode, raw_value: Any, variant: Clip | None
) -> FormNode:
    path = [*variant_path, *base_node["path"]]
    if base_node["key"] in builder.field_infos:
        value = _get_effective_value(
            variant and getattr(variant, base_node["path"][0]), base_node["path"][1:]
        )
        node = builder.build_node(path, builder.field_infos[base_node["key"]], raw_value, value)
    else:
        node = builder.build_formula_node(path, raw_value)
    return node | {
        "label": format_key_label(format_key_path(base_node["path"][1:])),
        "emptyValue": "",
        "isRemovable": True,
    }


def _get_effective_value(table: Any, path: KeyPath) -> Any:
    for segment in path:
        if table is None:
            return None
        table = table.get(segment) if isinstance(table, dict) else table.get_value(segment)
    return table


def _get_initial_value(builder: FormBuilder, base_node: FormNode) -> Any:
    """Return the value for a new override of `base_node`: the file's, the default, or the first choice."""
    candidates = (
        get_value_at(builder.tree, base_node["path"]),
        base_node.get("defaultValue"),
        next(iter(base_node.get("choices", ())), None),
    )
    return next((value for value in candidates if value is not None), "")
