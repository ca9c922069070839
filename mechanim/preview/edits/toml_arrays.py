"""Moving, inserting and removing array entries in TOML text, together with their comments."""

import re
from dataclasses import dataclass, replace
from typing import Any

import tomlkit
from tomlkit.items import Item

from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.edits.entry_matcher import match_entries
from mechanim.preview.edits.operations import Edit, apply_edit, get_value_at, to_inline_item
from mechanim.preview.edits.spans import SourceSpan, find_spans, has_path_prefix, split_statements
from mechanim_physics.schema.key_paths import KeyPath


@dataclass(frozen=True)
class _ArrayItem:
    code: str
    leading_comment: str = ""
    inline_comment: str = ""


def nest_headers(text: str, parent_key: str) -> str:
    """Return `text` with each table header nested under `parent_key`."""
    for span in reversed([span for span in find_spans(text) if span.kind == "header"]):
        offset = span.start + (2 if isinstance(span.path[-1], int) else 1)
        text = f"{text[:offset]}{parent_key}.{text[offset:]}"
    return text


def edit_table_array(text: str, edit: Edit) -> str | None:
    """Return `text` after `edit`, or None unless `edit` addresses a whole entry of a [[table]] array."""
    *list_path, index = edit.path
    statements, trailing_text = split_statements(text)
    headers = [
        statement.span
        for statement in statements
        if statement.span.path[:-1] == list_path and isinstance(statement.span.path[-1], int)
    ]
    if not headers or not isinstance(index, int):
        return None
    # `separators[n]` precedes `entries[n]`, and stays at its index.
    entries: list[str] = []
    separators = [""]
    for statement in statements:
        if statement.span in headers:
            separators[-1] += statement.leading_trivia
            separators.append("")
            entries.append(statement.body)
        elif has_path_prefix(statement.span.path, list_path):
            entries[-1] += statement.text
        else:
            separators[-1] += statement.text
    separators[-1] += trailing_text

    if edit.action == "move":
        entries.insert(edit.value, entries.pop(index))
    elif edit.value is None:
        if index < len(entries):
            del entries[index]
            separators[index : index + 2] = [_join_separators(*separators[index : index + 2])]
    else:
        list_key = text[headers[0].start + 2 : headers[0].end - 2].strip()
        entry = f"[[{list_key}]]\n{nest_headers(tomlkit.dumps(edit.value), list_key)}"
        if edit.action == "set" and index < len(entries):
            entries[index] = entry
        else:
            index = min(index, len(entries))
            entries.insert(index, entry)
            separators.insert(max(index, 1), "\n")
    return "".join(separator + entry for separator, entry in zip(separators, [*entries, ""], strict=True))


def _join_separators(first: str, second: str) -> str:
    """Concatenate two separators, collapsing the blank lines between them."""
    if not first:
        return second.lstrip("\n")
    return (
        first.rstrip("\n") + "\n" * bool(first.strip()) + second
        if second[:1] in ("", "\n")
        else first + second
    )


def edit_commented_array(text: str, edit: Edit) -> str | None:
    """Return `text` after `edit`, or None unless `edit` addresses a commented [array] or a whole item."""
    list_path: KeyPath = edit.path[:-1] if isinstance(edit.path[-1], int) else edit.path
    spans = find_spans(text)
    array = next((span for span in spans if span.path == list_path and span.kind != "header"), None)
    if (
        not array
        or text[array.value_start] != "["
        or (list_path == edit.path and not isinstance(edit.value, list))
    ):
        return None
    item_spans = [span for span in spans if span.path[:-1] == list_path]
    gaps = _extract_gaps(text, array, item_spans)
    if not any("#" in gap for gap in gaps):
        return None
    # A gap's first line is the preceding item's inline comment, and its other lines lead the next item.
    inline_comments = [first_line if "#" in (first_line := gap.partition("\n")[0]) else "" for gap in gaps]
    leading_comments = ["".join(gap.splitlines(keepends=True)[1 : gap.count("\n")]) for gap in gaps]
    items = [
        _ArrayItem(text[span.start : span.end], leading_comments[index], inline_comments[index + 1])
        for index, span in enumerate(item_spans)
    ]
    if list_path == edit.path:
        items = _replace_items(items, get_value_at(parse_tree(text), list_path), edit.value)
    else:
        is_new_item = edit.action != "move" and edit.value is not None
        value = _ArrayItem(_format_value(edit.value)) if is_new_item else edit.value
        apply_edit(items, edit._replace(path=edit.path[-1:], value=value))
    indent = next((gap.rpartition("\n")[2] for gap in gaps[:-1] if "\n" in gap), "    ")
    lines = "".join(f"{item.leading_comment}{indent}{item.code},{item.inline_comment}\n" for item in items)
    closing_indent = gaps[-1].rpartition("\n")[2]
    array_text = f"[{inline_comments[0]}\n{lines}{leading_comments[-1]}{closing_indent}]"
    return text[: array.value_start] + array_text + text[array.end :]


def _extract_gaps(text: str, array: SourceSpan, item_spans: list[SourceSpan]) -> list[str]:
    """Return the text before, between and after the items of `array`, without the commas."""
    starts = [array.value_start + 1, *(span.end for span in item_spans)]
    ends = [*(span.start for span in item_spans), array.end - 1]
    return [re.sub(r"(#.*)|,", r"\1", text[start:end]) for start, end in zip(starts, ends, strict=True)]


def _replace_items(items: list[_ArrayItem], old_values: list[Any], new_values: list[Any]) -> list[_ArrayItem]:
    old_indices = {new: old for old, new in match_entries(old_values, new_values).items()}
    new_items = []
    for index, value in enumerate(new_values):
        is_rewritten = len(old_values) == len(new_values) and index not in old_indices.values()
        old_index = old_indices.get(index, index if is_rewritten else None)
        item = _ArrayItem("") if old_index is None else items[old_index]
        is_unchanged = old_index is not None and old_values[old_index] == value
        new_items.append(item if is_unchanged else replace(item, code=_format_value(value)))
    return new_items


def _format_value(value: Any) -> str:
    item: Item = tomlkit.item(to_inline_item(value))
    return item.as_string()
