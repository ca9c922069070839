"""Detection of the content that a clip still has from its example after its problem statement has changed."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from mechanim.clip.loader import resolve_system
from mechanim.clip.system_defaults import get_system_defaults
from mechanim.clip.toml_reader import Tree
from mechanim.preview.edits.operations import Edit, get_value_at
from mechanim.preview.fields import FormNode, create_group_node
from mechanim_physics.schema.body_styles import infer_sprite
from mechanim_physics.schema.field_types import format_key_label

_PLACEHOLDER_PATTERN = re.compile(r"\{[^{}]*\}")
_RENAMABLE_KINDS = ("block", "rod")  # the name of another kind can determine its inertia or its mass
_PHYSICAL_LOOK = "bullet"  # as a name or a look, this changes the results


class ExampleItem(NamedTuple):
    key: str  # of the form node that edits the item
    description: str
    edits: list[Edit]
    action_label: str = "Remove"


def insert_example_node(sections: list[FormNode], tree: Tree, example_tree: Tree) -> None:
    """Insert a node with the items of `list_example_items` after the problem statement, if there are any."""
    if items := list_example_items(tree, example_tree):
        node = create_group_node(["example_content"], []) | {
            "kind": "exampleContent",
            "label": "Still from the example",
            "items": [
                {"key": key, "description": description, "edits": edits, "actionLabel": action_label}
                for key, description, edits, action_label in items
            ],
        }
        nodes = sections[0]["children"]
        nodes.insert([child["key"] for child in nodes].index("problem") + 1, node)


def list_example_items(tree: Tree, example_tree: Tree) -> list[ExampleItem]:
    """Return the items of `example_tree` that `tree` still shows, or [] if both have the same statement.

    The edits of all items are valid when the items are applied in reverse order.
    """
    detector = _ExampleItemDetector(tree, example_tree)
    if tree.get("system") != example_tree.get("system") or not tree.get("problem"):
        return []
    if detector.is_unchanged("problem"):
        return []
    return [*detector.iterate_labels(), *detector.iterate_looks(), *detector.iterate_teaching_content()]


def _get_table(tree: Tree, key: str) -> Tree:
    return tree[key] if isinstance(tree.get(key), dict) else {}


def _format_quotation(template: object) -> str:
    """Return `template` in quotation marks, without its math delimiters and with "…" for placeholders."""
    segments = str(template).split("$")
    segments[::2] = [_PLACEHOLDER_PATTERN.sub("…", text) for text in segments[::2]]
    segments[1::2] = [re.sub(r"\\(?:text|mathrm)|[\\{}]", "", latex) for latex in segments[1::2]]
    return f"“{''.join(segments)}”"


class _ExampleItemDetector:
    def __init__(self, tree: Tree, example_tree: Tree) -> None:
        self._tree, self._example_tree = tree, example_tree
        self._part_names = {
            name
            for source in (tree, example_tree)
            for name, part in _get_table(source, "physics").items()
            if isinstance(part, dict)
        }

    def is_unchanged(self, *path: str) -> bool:
        """Return whether both trees have the same non-empty value at `path`."""
        value, example_value = (get_value_at(tree, [*path]) for tree in (self._tree, self._example_tree))
        return bool(value) and self._tokenize_value(value) == self._tokenize_value(example_value)

    def _tokenize_value(self, value: Any) -> list[str]:
        """Return the tokens of `value` except the part names in references, which a rename updates."""
        tokens = re.findall(r"\w+\.?|\S", str(value))
        return [token for token in tokens if not (token.endswith(".") and token[:-1] in self._part_names)]

    def _is_in_statement(self, name: str) -> bool:
        statement = _PLACEHOLDER_PATTERN.sub("", str(self._tree["problem"])).lower()
        return any(re.search(rf"\b{word}(e?s)?\b", statement) for word in re.findall(r"[^\W\d_]{2,}", name))

    def iterate_labels(self) -> Iterator[ExampleItem]:
        """Yield the title, the example's own labels, the default labels with results, and the flags."""
        if self.is_unchanged("title"):
            edits = [Edit(["title"], None), Edit(["assume_for_title"], None)]
            yield ExampleItem("title", f"The title {_format_quotation(self._tree['title'])}", edits)
        system = resolve_system(self._tree)
        defaults, labels = get_system_defaults(system), _get_table(self._tree, "labels")
        for key, text in (defaults.labels | labels).items():
            has_default_result = any(f"{{{name}}}" in defaults.labels.get(key, "") for name in system.results)
            if self.is_unchanged("labels", key) or (has_default_result and key not in labels):
                edit = Edit(["labels", key], "" if has_default_result or key == "note" else None)
                description = f"The {'note' if key == 'note' else 'label'} {_format_quotation(text)}"
                yield ExampleItem(f"labels.{key}", description, [edit])
        for key, flag in defaults.switches.items():
            is_enabled = (defaults.show | _get_table(self._tree, "show")).get(key) is True
            if is_enabled and not self._is_in_statement(flag.needs):
                description = f"The {format_key_label(key).lower()} in the picture"
                yield ExampleItem(f"show.{key}", description, [Edit(["show", key], False)])

    def iterate_looks(self) -> Iterator[ExampleItem]:
        """Yield each part whose look, explicit or inferred from its name, is not in the statement."""
        parts = _get_table(self._tree, "physics")
        used_names = {*parts, *_get_table(self._tree, "given"), *_get_table(self._tree, "find")}
        for name, part in parts.items():
            if not isinstance(part, dict) or _PHYSICAL_LOOK in (name, part.get("look")):
                continue
            kind, look = part.get("part"), str(part.get("look", ""))
            if look and (self._is_in_statement(look) or not self.is_unchanged("physics", name, "look")):
                continue
            edits = [Edit(["physics", name, "look"], None)] if look else []
            if (
                kind in _RENAMABLE_KINDS
                and name in _get_table(self._example_tree, "physics")
                and infer_sprite(name) not in ("", kind)
                and not self._is_in_statement(name)
            ):
                candidates = (f"{kind}_{number}" if number > 1 else kind for number in count(1))
                new_name = next(candidate for candidate in candidates if candidate not in used_names)
                used_names.add(new_name)
                edits.append(Edit(["physics", name], new_name, "rename"))
                description = f"A {kind} is called “{name}”, and is drawn as one"
                yield ExampleItem(f"name:physics.{name}", description, edits, f"Call it {new_name}")
            elif look:
                yield ExampleItem(f"physics.{name}.look", f"The {name} is drawn as “{look}”", edits)

    def iterate_teaching_content(self) -> Iterator[ExampleItem]:
        """Yield the questions, the typed solution, the speaker's notes and the narration."""
        example_texts = [self._tokenize_value(text) for text in _list_pause_texts(self._example_tree)]
        for index, text in enumerate(_list_pause_texts(self._tree)):
            if text and self._tokenize_value(text) in example_texts:
                edits = [Edit(["playback", "pauses", index], None)]
                key = f"playback.pauses[{index + 1}]"
                yield ExampleItem(key, f"The question {_format_quotation(text)}", edits)
        if self.is_unchanged("solution"):
            edits = [Edit(["solution"], None), Edit(["derive"], True)]
            yield ExampleItem("solution", "The typed solution", edits, "Work it out instead")
        for key, description in (("notes", "The speaker's notes"), ("narration", "The video's own words")):
            if self.is_unchanged(key):
                yield ExampleItem(key, description, [Edit([key], None)])


def _list_pause_texts(tree: Tree) -> list[Any]:
    pauses = get_value_at(tree, ["playback", "pauses"]) or []
    return [get_value_at(pause, ["text"]) for pause in (pauses if isinstance(pauses, list) else [pauses])]
