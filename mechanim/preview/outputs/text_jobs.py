"""Jobs that produce the text beside the picture: the derivation, and the script of the video."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any

from mechanim.analysis.variants import solve_variants
from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.clip.toml_reader import Tree
from mechanim.derivation.presentation import derive_variant, iterate_clip_steps
from mechanim.preview.edits.operations import get_value_at
from mechanim.preview.outputs.dotted_keys import iterate_leaves
from mechanim.text.markup import format_line_html, format_paragraph_html
from mechanim.text.templates import format_literal_template
from mechanim_physics.schema.field_types import normalize_name

_NUMBER_PATTERN = re.compile(r"(?<![\w^])\d+(?:[.,]\d+)?")


def format_derivation(clip: Clip) -> Iterator[dict[str, Any]]:
    """Yield the derivation of `clip` as HTML, whether or not the clip sets `derive`."""
    variants = solve_variants(clip)
    steps = iterate_clip_steps(variants, list(map(derive_variant, variants)))
    items = ("".join(map(format_paragraph_html, step.list_paragraphs())) for step in steps)
    yield {"derivationHtml": "".join(f"<li>{item}</li>" for item in items)}


def remove_narration(tree: Tree) -> Tree:
    """Return the clip or lecture `tree` without its own narration, which may be invalid."""
    entries = {"clips": list(map(remove_narration, tree["clips"]))} if "clips" in tree else {}
    return {key: value for key, value in tree.items() if key != "narration"} | entries


def list_script_steps(lecture: Lecture, tree: Tree) -> Iterator[dict[str, Any]]:
    """Yield the steps of the only entry of `lecture`, each with the path and the words that `tree` has.

    Words for a step that no longer exists are listed last, so that the user can remove them.
    """
    from mechanim.video_export.entries import list_entries

    (entry,) = list_entries(lecture)
    table_path: list[str | int] = ["clips", entry.number - 1, "narration"] if entry.number else ["narration"]
    overrides = {
        normalize_name(".".join(path)): {"path": [*table_path, *path], "text": str(text)}
        for path, text in iterate_leaves(get_value_at(tree, table_path))
    }
    for path, text in iterate_leaves(tree.get("narration")) if entry.number else ():
        number, _, step_id = normalize_name(".".join(path)).partition(".")
        if number == str(entry.number):
            overrides[step_id] = {"path": ["narration", *path], "text": str(text)}
    # The problem's own placeholders keep its numbers current in the edited words.
    clip = lecture.clips.get(entry.name)
    templates = {"problem": clip and clip.tree.get("problem")}
    steps = [
        {
            "id": step.id,
            "chapter": step.chapter,
            "defaultText": templates.get(step.id) or " ".join(map(format_literal_template, step.sentences)),
            "defaultHtml": " ".join(map(format_line_html, step.sentences)),
            "path": [*table_path, normalize_name(step.id)],
            "text": None,
        }
        | overrides.pop(normalize_name(step.id), {})
        for step in entry.build_script()
    ]
    stale_step = {"chapter": "No longer in the video", "defaultText": ""}
    steps += [
        stale_step | {"id": step_id, "defaultHtml": escape(step_id)} | override
        for step_id, override in overrides.items()
    ]
    yield {"steps": steps}


def list_stale_number_warnings(lecture: Lecture) -> list[str]:
    """Return a warning for each step whose own words have a number that its automatic words lack.

    Edited words keep the numbers of the time of editing, which a change of a given makes wrong.
    """
    from mechanim.video_export.entries import ClipEntry, list_entries

    warnings = []
    for entry in list_entries(lecture):
        if not isinstance(entry, ClipEntry):
            continue
        typed_numbers = {
            step_id: numbers
            for step_id, template in entry.clip.narration.items()
            if (numbers := _NUMBER_PATTERN.findall(re.sub(r"\{[^{}]*\}", "", template.text)))
        }
        default_entry = replace(entry, clip=replace(entry.clip, narration={}))
        for step in default_entry.list_steps() if typed_numbers else ():
            default_text = " ".join(map(format_literal_template, step.sentences))
            current_numbers = _NUMBER_PATTERN.findall(default_text)
            warnings += [
                f"Check the script: your words under {step.chapter} say {number}, but the automatic words "
                "for that step do not. The problem's numbers may have changed since you typed it."
                for number in typed_numbers.get(normalize_name(step.id), ())
                if number not in current_numbers
            ]
    return warnings
