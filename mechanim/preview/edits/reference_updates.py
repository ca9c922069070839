"""Cascading edits: updates of references to a renamed or removed key, and of values inherited by `use`."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from mechanim.clip.baselines import PinnedLetters, pin_letters
from mechanim.clip.lecture import merge_entry_tree
from mechanim.clip.loader import resolve_system
from mechanim.clip.schema import StyleTable, parse_letters
from mechanim.clip.style.translations import Translator
from mechanim.clip.system_defaults import SHARED_LABELS
from mechanim.clip.toml_reader import Tree
from mechanim.preview.edits.choice_lists import follow_correct_choices
from mechanim.preview.edits.operations import Edit, apply_edit, get_value_at
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.schema.dynamic_tables import PartReferenceField
from mechanim_physics.schema.field_types import ListField, normalize_name
from mechanim_physics.schema.key_paths import KeyPath
from mechanim_physics.schema.tables import get_field_type
from mechanim_physics.schema.validation import validate_table

# In these keys, names occur only in {placeholders}.
_TEMPLATE_KEYS = ("title", "problem", "text", "answer", "feedback", "label", "choices")
_MOMENT_KEYS = ("until", "so_that", "when", "from")


def cascade_edit(tree: Tree, edit: Edit, file_path: Path) -> list[Edit]:
    """Return `edit` with the edits that it requires, in order. `tree` is the file before `edit`."""
    if not edit.should_cascade:
        return [edit]
    if edit.path[0] != "clips" or len(edit.path) < 3:
        return [*_cascade_clip_edit(tree, edit), *_cascade_list_edit(tree, edit)]
    entry_path, entry_edit = edit.path[:2], edit._replace(path=edit.path[2:])
    merged_entry = entry = get_value_at(tree, entry_path)
    edits = []
    if "use" in entry:
        merged_entry = merge_entry_tree(entry, file_path, tree)[0]
        used_tree = merge_entry_tree({"use": entry["use"]}, file_path, {})[0]
        list_path = next(
            (
                entry_edit.path[:index]
                for index, segment in enumerate(entry_edit.path)
                if isinstance(segment, int)
            ),
            None,
        )
        if (
            list_path
            and get_value_at(entry, list_path) is None
            and get_value_at(merged_entry, list_path) is not None
        ):
            edits = [
                Edit(list_path, get_value_at(merged_entry, list_path))
            ]  # an entry's list replaces the whole list
        elif not list_path and (
            entry_edit.action == "rename"
            or (entry_edit.value is None and get_value_at(used_tree, entry_edit.path) is not None)
        ):
            # An entry cannot remove a key of the file in `use`, so inline that file's values.
            lecture_tree: Tree = {
                key: tree[key] for key in ("show", "playback", "style", "labels") if key in tree
            }
            inherited_edits = [
                Edit(path, value)
                for path, value in _iterate_inherited_values(used_tree, entry, lecture_tree, [])
            ]
            edits = [Edit(["use"], None), *inherited_edits]
            entry = deepcopy(entry)
            for inlining_edit in edits:
                apply_edit(entry, deepcopy(inlining_edit))
    edits += [*_cascade_clip_edit(entry, entry_edit), *_cascade_list_edit(merged_entry, entry_edit)]
    return [cascaded_edit._replace(path=[*entry_path, *cascaded_edit.path]) for cascaded_edit in edits]


def _cascade_list_edit(tree: Tree, edit: Edit) -> list[Edit]:
    """Return the edits to apply after a list `edit`. `tree` is the clip before `edit`."""
    return [
        *_keep_original_variant(tree, edit),
        *_remap_correct_letters(tree, edit),
        *follow_correct_choices(tree, edit),
    ]


def _remap_correct_letters(tree: Tree, edit: Edit) -> list[Edit]:
    """Return an edit that updates the letters in `correct` after a choice is moved, inserted or removed."""
    if edit.path[-2:-1] != ["choices"] or (edit.action == "set" and edit.value is not None):
        return []
    path = [*edit.path[:-2], "correct"]
    old_letters = parse_letters(str(get_value_at(tree, path) or ""))
    letters = list(ascii_uppercase)
    choice_count = len(get_value_at(tree, edit.path[:-1]) or ())
    if not old_letters or not {*old_letters} <= {*letters[:choice_count]}:  # `correct` holds a choice's text
        return []
    apply_edit(letters, edit._replace(path=edit.path[-1:]))
    new_letters = [new for new, old in zip(ascii_uppercase, letters, strict=False) if old in old_letters]
    text = ", ".join(new_letters)
    old_correct = get_value_at(tree, path)
    if isinstance(old_correct, PinnedLetters):  # reordering does not change the baseline
        text = pin_letters(text, old_correct.baseline)
    return [Edit(path, text or None)]


def _keep_original_variant(tree: Tree, edit: Edit) -> list[Edit]:
    """Return an edit that adds or removes the unmodified variant, which is implicit beside one variant."""
    if edit.path[0] != "compare" or len(edit.path) != 2 or edit.action == "move":
        return []
    variants = [tree["compare"]] if isinstance(tree.get("compare"), dict) else tree.get("compare", [])
    original = _create_original_variant(tree)
    if edit.value is None:
        remaining = [variant for index, variant in enumerate(variants) if index != edit.path[1]]
        return [Edit(["compare", 0], None)] if remaining == [original] else []
    is_second = len(variants) == 1 and (edit.action == "insert" or edit.path[1] == 1)
    return [Edit(["compare", 0], original, "insert")] if is_second and variants != [original] else []


def _create_original_variant(tree: Tree) -> Tree:
    """Return a variant with no overrides, labeled like the implicit base variant."""
    raw_style = {key: get_value_at(tree, ["style", key]) for key in ("language", "words")}
    style = validate_table(StyleTable, {key: value for key, value in raw_style.items() if value is not None})
    default_label = Translator(style.language, style.words)(SHARED_LABELS["base"])
    return {"label": tree.get("labels", {}).get("base", default_label)}


def _iterate_inherited_values(
    used_tree: Tree, entry: Tree, lecture_tree: Tree, path: KeyPath
) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in used_tree.items():
        if key not in entry and key not in lecture_tree:
            yield [*path, key], value
        elif isinstance(value, dict):
            yield from _iterate_inherited_values(
                value, entry.get(key) or {}, lecture_tree.get(key) or {}, [*path, key]
            )


def _cascade_clip_edit(tree: Tree, edit: Edit) -> list[Edit]:
    is_number_removed = edit.action == "set" and (edit.value is None or has_unknown_or_formula(edit.value))
    if is_number_removed and (range_path := _find_range_path(tree, edit.path)):
        other_tree = {key: value for key, value in tree.items() if key != "vary"}
        while len(range_path) > 2 and len(get_value_at(tree, range_path[:-1])) == 1:
            range_path = range_path[:-1]  # a part's table of ranges must not be empty
        return [Edit(range_path, None), *_cascade_clip_edit(other_tree, edit)]
    if len(edit.path) != 2 or get_value_at(tree, edit.path) is None:
        return [edit]
    table, name = map(str, edit.path)
    is_part = table == "physics" and get_value_at(tree, [*edit.path, "part"]) is not None
    if edit.action == "rename":
        return [*_rename_references(tree, table, name, edit.value), edit]
    if table == "given" and edit.value is None:
        return [*_inline_given(tree, name), edit]
    return [*_remove_references(tree, name), edit] if is_part and edit.value is None else [edit]


def _find_range_path(tree: Tree, path: KeyPath) -> KeyPath | None:
    """Return the path in `[vary]` for the given, part or key at `path`, or None if it has no range."""
    range_path = ["vary", *path[1:]]
    is_input = path[0] in ("given", "physics") and len(path) > 1
    return range_path if is_input and get_value_at(tree, range_path) is not None else None


def _rename_references(tree: Tree, table: str, old_name: str, new_name: str) -> Iterator[Edit]:
    """Yield the edits that rename references to `old_name`, a key of `table`, to `new_name`."""
    suffix_pattern = {
        "physics": r"(?=\.|_(?:force|torque|work|power|impulse)|$)",
        "moments": r"(?=(?:_\d+)?(?:\.|$| and | or ))",
        "reruns": r"(?=\.)",
    }.get(table, r"(?![\w.])")
    rerun_lookbehinds = "".join(rf"|(?<=\b{re.escape(name)}\.)" for name in tree.get("reruns", {}))
    prefix_pattern = (
        rf"(?:(?<![\w.]){rerun_lookbehinds})" if table in ("given", "find", "reruns") else r"(?<!\w)"
    )
    # The first alternative skips a number with its unit, which may be spelled like a given.
    pattern = re.compile(
        rf"(?<![\w.])[\d.]+ ?[^\W\d][\w/^]*|({prefix_pattern}{re.escape(old_name)}{suffix_pattern})"
    )

    def rename_in_formula(text: str) -> str:
        return pattern.sub(lambda match: new_name if match[1] else match[0], text)

    reference_keys = _find_reference_keys(tree)
    for path, text in _iterate_strings(tree, []):
        key = next(segment for segment in reversed(path) if isinstance(segment, str))
        new_text = text
        if path[0] == "vary":  # only numbers
            continue
        if key in _TEMPLATE_KEYS or {"labels", "narration"} & {*path[:3]}:
            new_text = _transform_placeholders(text, rename_in_formula)
        elif "physics" in path[:3] and key in reference_keys:
            new_text = new_name if table == "physics" and normalize_name(text) == old_name else text
        elif (
            is_formula(text)
            or key in _MOMENT_KEYS
            or not {"physics", "given", "notes", "system", "style"} & {*path[:3]}
        ):
            new_text = rename_in_formula(text)
        if new_text != text:
            yield Edit(path, new_text)
    if range_path := _find_range_path(tree, [table, old_name]):
        yield Edit(range_path, new_name, "rename")
    for path in _find_derived_keys(tree, table, old_name):
        yield Edit(path, new_name + str(path[-1]).removeprefix(old_name), "rename")


def _inline_given(tree: Tree, name: str) -> Iterator[Edit]:
    """Yield the edits that replace each key or placeholder that is only the given `name` by its value."""
    value = tree["given"][name]
    for path, text in _iterate_strings(tree, []) if not has_unknown_or_formula(value) else ():
        key = next(segment for segment in reversed(path) if isinstance(segment, str))
        if path[0] == "physics" and text.replace(" ", "") == f"={name}":
            yield Edit(path, value)
        elif key in _TEMPLATE_KEYS:
            new_text = re.sub(
                rf"(\$[^$]*\$)|(?<!\{{)\{{{re.escape(name)}\}}", lambda match: match[1] or str(value), text
            )
            if new_text != text:
                yield Edit(path, new_text)


def _remove_references(tree: Tree, part: str) -> Iterator[Edit]:
    """Yield the edits that remove the overlays and labels of `part`.

    References in [physics], formulas and `show.frame` are kept, and fail validation until edited.
    """
    for path, text in reversed(list(_iterate_strings(tree.get("show"), ["show"]))):
        if normalize_name(text).partition(".")[0] == part and len(path) < 5 and path[1] != "frame":
            yield Edit(path, None)
    yield from (Edit(path, None) for path in _find_derived_keys(tree, "physics", part))


def _find_derived_keys(tree: Tree, table: str, name: str) -> list[KeyPath]:
    """Return the paths of the variant overrides, colors and labels whose keys derive from `name`."""
    variant_paths: list[KeyPath] = [["compare", index] for index in range(len(tree.get("compare", [])))]
    paths: list[KeyPath] = [[*variant_path, table, name] for variant_path in variant_paths]
    if table == "physics":
        paths.append(["style", "colors", name])
        label_pattern = re.compile(rf"{re.escape(name)}(_name|_symbol|_\w+_mark)?")
        for parent_path in ([], *variant_paths):
            paths += [
                [*parent_path, "labels", key]
                for key in get_value_at(tree, [*parent_path, "labels"]) or ()
                if label_pattern.fullmatch(key)
            ]
    return [path for path in paths if get_value_at(tree, path) is not None]


def _find_reference_keys(tree: Tree) -> set[str]:
    part_types = getattr(resolve_system(tree).parameters, "kinds", {}).values()
    field_types = (
        (name, get_field_type(field_info))
        for part_type in part_types
        for name, field_info in part_type.get_fields().items()
    )
    return {
        name
        for name, field_type in field_types
        if isinstance(
            field_type.item_type if isinstance(field_type, ListField) else field_type, PartReferenceField
        )
    }


def _iterate_strings(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iterate_strings(child, [*path, key])


def _transform_placeholders(text: str, transform: Callable[[str], str]) -> str:
    """Apply `transform` to each {placeholder} in `text`, skipping the LaTeX braces inside $math$."""
    return re.sub(
        r"\$[^$]*\$|\{([^{}]*)\}", lambda match: f"{{{transform(match[1])}}}" if match[1] else match[0], text
    )
