"""Application of edits to a file's tree, for rendering, and to its TOML text, for saving."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from mechanim.clip.lecture import pin_all_answers
from mechanim.clip.toml_reader import Tree, normalize_key, parse_tree
from mechanim.preview.edits.operations import Edit, apply_edit, get_value_at
from mechanim.preview.edits.reference_updates import cascade_edit
from mechanim.preview.edits.spans import has_path_prefix, split_statements
from mechanim.preview.edits.toml_arrays import edit_commented_array, edit_table_array, nest_headers
from mechanim_physics import InputError
from mechanim_physics.schema.key_paths import format_key_path

_SENTINEL_KEY = "mechanim_stand_in"
_TOKEN_PATTERN = re.compile(r"""(?s)\"{3}.*?\"{3}|'{3}.*?'{3}|#[^\n]*|("(?:\\.|[^"\n])*"|'[^'\n]*'|[\w-]+)""")


def build_edited_tree(text: str, edits: Sequence[Sequence[Any]], file_path: Path = Path()) -> Tree:
    """Return the tree of `text` after `edits`. A lecture's `use` paths are relative to `file_path`."""
    apply_edits(tree := parse_tree(text), edits, file_path)
    return tree


def build_pinned_tree(text: str, edits: Sequence[Sequence[Any]], file_path: Path) -> Tree:
    """Return the tree of `text` after `edits`, with each `correct` pinned to the values when it was set."""
    tree = pin_all_answers(parse_tree(text), file_path)
    for edit in edits:
        apply_edits(tree, [edit], file_path)
        pin_all_answers(tree, file_path)
    return tree


def build_edited_text(text: str, edits: Sequence[Sequence[Any]], file_path: Path = Path()) -> str:
    """Return `text` after `edits`, preserving all other comments, key order and spelling.

    Raise InputError if the result would not parse to the edited tree.
    """
    applied_edits = apply_edits(expected_tree := parse_tree(text), edits, file_path)
    with suppress(TOMLKitError, ValueError, LookupError, TypeError):
        for edit in applied_edits:
            text = text if text.endswith("\n") else text + "\n"
            text = _rename_key(text, edit) if edit.action == "rename" else _apply_text_edit(text, edit)
        if _remove_empty_tables(parse_tree(text)) == _remove_empty_tables(expected_tree):
            return text
    keys = ", ".join(dict.fromkeys(format_key_path(edit[0]) for edit in edits))
    raise InputError.at(
        "", f"the edits of {keys} cannot be written into this file's layout. Make them in a text editor."
    )


def wrap_in_lecture(clip_text: str) -> str:
    """Return a lecture whose first entry is `clip_text`, with its comments but without its schema link."""
    entry = re.sub(r"\A#:schema .*\n", "", clip_text)
    return f'title = "My lecture"\n\n[[clips]]\n{nest_headers(entry, "clips")}'


def apply_edits(tree: Tree, edits: Sequence[Sequence[Any]], file_path: Path) -> list[Edit]:
    """Apply `edits` to `tree` in place, and return them together with their cascaded edits."""
    applied_edits = []
    try:
        for edit in edits:
            for cascaded_edit in cascade_edit(tree, Edit(*edit), file_path):
                apply_edit(tree, deepcopy(cascaded_edit))
                applied_edits.append(cascaded_edit)
    except LookupError, TypeError, AttributeError:
        raise InputError.at(
            "", f"the edit of {format_key_path(edit[0])} does not apply to this file. Undo it."
        ) from None
    return applied_edits


def _apply_text_edit(text: str, edit: Edit) -> str:
    text = _promote_single_tables(text, edit)
    if (result := edit_table_array(text, edit)) is not None:
        # Write an empty list explicitly, or the key's default would apply.
        is_emptied = get_value_at(parse_tree(result), edit.path[:-1]) is None
        return _apply_tomlkit_edit(result, Edit(edit.path[:-1], [])) if is_emptied else result
    if (result := edit_commented_array(text, edit)) is not None:
        return result
    if not isinstance(edit.path[-1], int):
        text = _remove_statements(text, edit)
    return _apply_tomlkit_edit(text, edit)


def _promote_single_tables(text: str, edit: Edit) -> str:
    """Convert each [table] that `edit` indexes as a one-item list to a [[table]]."""
    for length, segment in enumerate(edit.path):
        for statement in split_statements(text)[0] if isinstance(segment, int) else ():
            span = statement.span
            if span.kind == "header" and span.path == edit.path[:length]:
                text = f"{text[: span.start]}[{text[span.start : span.end]}]{text[span.end :]}"
    return text


def _remove_statements(text: str, edit: Edit) -> str:
    """Remove the key or tables that `edit` deletes or replaces, since tomlkit would misplace comments."""
    statements, trailing_text = split_statements(text)
    targets = [statement for statement in statements if has_path_prefix(statement.span.path, edit.path)]
    if edit.value is not None and all(statement.span.kind == "pair" for statement in targets):
        return text
    is_table = isinstance(get_value_at(parse_tree(text), edit.path), dict)
    for target in targets:
        has_comment = target.comment or "#" in target.code.lstrip()[target.span.end - target.span.start :]
        if edit.value is None and has_comment and not is_table:
            target.code = re.sub(r"(?m)^[ \t]*(?=.)", "# ", target.code)
            continue
        target.code = target.comment = ""
        if target.span.kind == "header" and not target.leading_trivia.strip():
            target.leading_trivia = ""
    return "".join(statement.text for statement in statements) + trailing_text


def _apply_tomlkit_edit(text: str, edit: Edit) -> str:
    """Apply `edit` with tomlkit. Header comments are detached meanwhile, or they would change tables."""
    statements, trailing_text = split_statements(text)
    detached_comments = []
    for statement in statements:
        is_first = statement is statements[0]
        if (
            statement.span.kind == "header"
            and "#" in statement.leading_trivia * (not is_first) + statement.comment
        ):
            detached_comments.append(statement.leading_trivia * (not is_first) + statement.comment)
            statement.leading_trivia, statement.comment = statement.leading_trivia * is_first, ""
            statement.code = f"{statement.code[:-1]}#{_SENTINEL_KEY}{len(detached_comments) - 1}\n"
    document = tomlkit.parse("".join(statement.text for statement in statements))
    apply_edit(document, edit)

    def reattach_comment(match: re.Match[str]) -> str:
        comment = detached_comments[int(match[3])]
        return ("" if comment.startswith("\n") else match[1]) + comment + match[2]

    return (
        re.sub(rf"(?m)^(\n*)(.*)#{_SENTINEL_KEY}(\d+)$", reattach_comment, document.as_string())
        + trailing_text
    )


def _rename_key(text: str, edit: Edit) -> str:
    """Rename each token that denotes `edit.path`, found by substituting a sentinel and parsing again."""
    *table_path, old_name = edit.path
    new_name = (
        edit.value
        if re.fullmatch(r"[A-Za-z0-9_]+", edit.value)
        else json.dumps(edit.value, ensure_ascii=False)
    )
    for token in reversed(list(_TOKEN_PATTERN.finditer(text))):
        prefix, suffix = text[: token.start()], text[token.end() :]
        if token[1] and normalize_key(token[1].strip("\"'"), table_path[-1]) == old_name:
            with suppress(InputError):
                if (
                    get_value_at(parse_tree(prefix + _SENTINEL_KEY + suffix), [*table_path, _SENTINEL_KEY])
                    is not None
                ):
                    text = prefix + new_name + suffix
    return text


def _remove_empty_tables(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_remove_empty_tables, value))
    if isinstance(value, dict):
        return {key: pruned for key, child in value.items() if (pruned := _remove_empty_tables(child)) != {}}
    return value
