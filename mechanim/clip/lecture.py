"""Loading of lecture files: a title, shared tables, and a list of clips and static slides."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from mechanim.clip.baselines import list_unpinned_pauses, pin_answers
from mechanim.clip.examples import find_example, list_example_clips
from mechanim.clip.loader import Clip, build_clip, resolve_system, use_file_decimal_mark
from mechanim.clip.schema import DERIVE_FIELD, NARRATION_FIELD, ClipFile, Playback, ShowTable, StyleTable
from mechanim.clip.static_slide import StaticSlide, StaticSlideTable, read_image
from mechanim.clip.style.schema import build_theme
from mechanim.clip.style.translations import Translator
from mechanim.clip.system_defaults import SHARED_LABELS, get_system_defaults
from mechanim.clip.toml_reader import (
    Tree,
    apply_setting,
    check_added_givens,
    list_given_names,
    override_clip,
    override_tree,
    read_tree,
)
from mechanim.clip.vary.table import ANSWER_TOLERANCE_FIELD, DEFAULT_ANSWER_TOLERANCE
from mechanim.text.colors import ensure_contrast
from mechanim.text.paragraphs import TextLine, split_paragraphs
from mechanim.text.templates import PlainTextField, TextSpan, parse_literal_template
from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic, format_suggestion, prefix_error_keys, quote_value
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.schema.field_types import ListField, normalize_name
from mechanim_physics.schema.tables import Table
from mechanim_physics.schema.validation import validate_table

MAX_CLIPS = 100
USE_DESCRIPTION = (
    "The entry shows this clip, which is the name of an example or the path of your own clip file. "
    "The entry's other settings change that clip for this lecture only."
)
TITLE_STEP_ID = "title"  # of a video's title card
NOTHING_TO_DERIVE_MESSAGE = 'there is nothing to derive. Add a find, such as a = "initial.acceleration".'
# A setting after "clips.2.", "clips[2].", or "clip 2 (cannon): " as in a diagnostic.
_ENTRY_SETTING_PATTERN = r"(?is)\s*clips?[\s._\[]*(-?[0-9]{1,9})\]?(?:\s*\([^=]*?\))?\s*[.:]\s*(.*)"


class LectureFile(Table):
    title: Annotated[
        str,
        PlainTextField(
            "This is the title of the whole lecture, which heads the deck, the handout or the video."
        ),
    ] = ""
    template: Annotated[
        str,
        PlainTextField(
            "A PowerPoint deck takes its design from this .pptx or .potx file. The path starts from the "
            "directory of the lecture file. If you leave it out, the deck has a plain design."
        ),
    ] = ""
    clips: Annotated[
        tuple[dict[str, Any], ...],
        ListField(
            "These are the lecture's entries, in order. Each entry is a clip, or a slide that has only "
            "text or a picture."
        ),
    ]
    derive: Annotated[str, DERIVE_FIELD] = "false"
    answer_tolerance: Annotated[float, ANSWER_TOLERANCE_FIELD] = DEFAULT_ANSWER_TOLERANCE
    narration: Annotated[dict[str, str], NARRATION_FIELD] = Field(default_factory=dict)
    labels: dict[str, Any] = Field(
        default_factory=dict,
        description="These labels replace the words on the screen in every clip that has a label of "
        "the same name.",
    )
    show: ShowTable = Field(
        default_factory=ShowTable,
        description="These settings choose what is drawn in every clip. An entry's own settings take "
        "precedence.",
    )
    playback: Playback = Field(
        default_factory=Playback,
        description="These settings control the timing of every clip. An entry's own settings take "
        "precedence.",
    )
    style: StyleTable = Field(
        default_factory=StyleTable,
        description="These settings choose the colors, the font, the units and the language of the "
        "whole lecture. An entry's own settings take precedence.",
    )


@dataclass(frozen=True)
class Lecture:
    """A validated lecture. A single clip file is represented as a lecture with one entry."""

    path: Path
    title: str
    entries: dict[str, Clip | StaticSlide]  # by name in diagnostics, which is "" for a single clip file
    style: StyleTable  # for content outside the clips
    template: Path | None = None
    is_derive_shared: bool = False
    title_narration: Mapping[str, TextLine] = field(default_factory=dict)  # by TITLE_STEP_ID, if it is set
    selected_number: int | None = None  # from `--clip`: the one-based number of the only loaded entry

    @property
    def clips(self) -> dict[str, Clip]:
        return {name: entry for name, entry in self.entries.items() if isinstance(entry, Clip)}

    @property
    def translator(self) -> Translator:
        return Translator(self.style.language, self.style.words)

    @property
    def source_files(self) -> list[Path]:
        """The paths of the lecture file, its template, and each entry's clip file or image."""
        entry_paths = (
            entry.path if isinstance(entry, Clip) else entry.image_path for entry in self.entries.values()
        )
        return list(filter(None, [self.path, self.template, *entry_paths]))

    def get_only_clip(self) -> Clip | None:
        """Return the clip of a clip file or of `--clip`, or None for a whole lecture."""
        if self.selected_number and not self.clips:
            raise InputError.at("--clip", f"clip {self.selected_number} is a slide, which has no motion.")
        return next(iter(self.clips.values())) if self.selected_number else self.clips.get("")

    def list_warnings(self) -> list[str]:
        """Return a warning for each unchecked last equation, and for each `derive` that has no effect."""
        warnings = []
        if (
            self.is_derive_shared
            and not self.selected_number
            and not any(
                clip.has_derived_solution and clip.has_requested_results for clip in self.clips.values()
            )
        ):
            warnings.append(f"{self.path}: derive has no effect, as each clip has a solution or no find.")
        for name, clip in self.clips.items():
            if clip.derivation_method is not None and clip.solution_steps and not self.is_derive_shared:
                hint = "Remove derive, or to show the derivation, remove the solution."
                warnings.append(f"{self.format_location(name)}: [[solution]] replaces the derivation. {hint}")
            if clip.has_derived_solution and not (clip.has_requested_results or self.is_derive_shared):
                warnings.append(f"{self.format_location(name)}: derive: {NOTHING_TO_DERIVE_MESSAGE}")
            last_step = next((step for step in reversed(clip.solution_steps) if step.equation), None)
            if last_step and last_step.equation and not last_step.equation.expected:
                hint = 'To check it against the run, add equals, as in equals = "final.ball.speed".'
                warnings.append(f"{self.format_location(name)}: {last_step.key} is not checked. {hint}")
        return warnings

    def format_location(self, entry_name: str) -> str:
        """Return the diagnostic prefix for the entry `entry_name` of this file."""
        return f"{self.path}: {entry_name}" if entry_name else str(self.path)


def load_lecture(path: Path, settings: Iterable[str] = (), selected_number: int | None = None) -> Lecture:
    """Load and validate the lecture or clip file at `path`, with the `--set` arguments `settings` applied.

    With `selected_number`, only that entry is loaded, and a setting that names no entry applies to it.
    """
    tree = pin_all_answers(read_tree(path), path)
    if selected_number is not None:
        _get_entry(tree, selected_number, "--clip")
    original_tree = deepcopy(tree)
    for setting in settings:
        if match := re.fullmatch(_ENTRY_SETTING_PATTERN, setting):
            _apply_entry_setting(tree, path, int(match[1]), match[2])
        elif selected_number:
            _apply_entry_setting(tree, path, selected_number, setting)
        else:
            _check_shared_setting(tree, setting)
            apply_setting(tree, setting)
    lecture = build_lecture(tree, path, selected_number)
    _check_set_givens(tree, original_tree, path, selected_number)
    return lecture


def _check_set_givens(tree: Tree, original_tree: Tree, path: Path, selected_number: int | None) -> None:
    """Raise InputError if the settings that changed `original_tree` into `tree` added an unused given."""
    if not is_lecture(tree):
        check_added_givens(tree, list_given_names(original_tree))
        return
    entries, original_entries = tree.get("clips"), original_tree.get("clips")
    if not (isinstance(entries, list) and isinstance(original_entries, list)):
        return
    for number, (entry, original_entry) in enumerate(zip(entries, original_entries, strict=False), 1):
        if selected_number in (None, number) and list_given_names(entry) != list_given_names(original_entry):
            original_clip = merge_entry_tree(entry | {"given": original_entry.get("given", {})}, path, tree)[
                0
            ]
            check_added_givens(merge_entry_tree(entry, path, tree)[0], list_given_names(original_clip))


def _get_entry(tree: Tree, number: int, option: str) -> Tree:
    """Return the `[[clips]]` table with the one-based `number`, or raise InputError at `option`."""
    if not is_lecture(tree):
        raise InputError.at(option, f"this is one clip and not a lecture, so it has no clip {number}.")
    entries = tree["clips"] if isinstance(tree.get("clips"), list) else [tree.get("clips")]
    if not (1 <= number <= len(entries) and isinstance(entry := entries[number - 1], dict)):
        raise InputError.at(option, f"there is no clip {number}. They are numbered from 1 to {len(entries)}.")
    return entry


def _check_shared_setting(tree: Tree, setting: str) -> None:
    """Raise InputError if `setting` is for a key that only an entry of the lecture `tree` can have."""
    key = setting.partition("=")[0].strip()
    table_name = normalize_name(re.split(r"[.\[]", key)[0])
    if is_lecture(tree) and table_name in ClipFile.get_fields().keys() - LectureFile.get_fields().keys():
        raise InputError.at(
            "--set", f"in a lecture, {key} belongs to one clip. Name it, as in clips.2.{key}."
        )


def _apply_entry_setting(tree: Tree, path: Path, number: int, setting: str) -> None:
    entry = _get_entry(tree, number, "--set")
    list_key, bracket, _ = setting.partition("=")[0].partition("[")
    if bracket and not is_static_slide(entry):  # the list may be inherited, and an entry replaces it whole
        names = list(map(normalize_name, list_key.split(".")))
        value: Any = merge_entry_tree(entry, path, tree)[0]
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        if value is not None:
            override_tree(entry, reduce(lambda nested, name: {name: nested}, reversed(names), value))
    apply_setting(entry, setting)


def pin_all_answers(tree: Tree, path: Path) -> Tree:
    """Apply `pin_answers` to a clip `tree`, or to each entry of a lecture `tree`, and return `tree`."""
    entries = tree.get("clips")
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and list_unpinned_pauses(entry):
            with suppress(InputError):  # `build_lecture` reports it
                pin_answers(entry, merge_entry_tree(entry, path, tree)[0])
    return pin_answers(tree)


def is_lecture(tree: Tree) -> bool:
    return "clips" in tree or ("clip" in tree and "system" not in tree)


def is_static_slide(entry: Tree) -> bool:
    return not entry.keys() & {"use", "system", "physics"} and bool(
        entry.keys() & StaticSlideTable.get_fields().keys()
    )


def build_lecture(tree: Tree, path: Path, selected_number: int | None = None) -> Lecture:
    """Validate `tree`, which was read from `path`. An InputError lists every invalid entry.

    With `selected_number`, the result has only that entry, and no title.
    """
    if not is_lecture(tree):
        clip = build_clip(tree, path)
        return Lecture(path, "", {"": clip}, clip.style)
    with use_file_decimal_mark(tree):
        # A formula can be evaluated only within a clip, so tables with formulas are validated there.
        deferred_keys = [
            key for key in ("show", "playback", "style") if has_unknown_or_formula(tree.get(key))
        ]
        lecture_file = validate_table(
            LectureFile, {key: value for key, value in tree.items() if key not in deferred_keys}
        )
    if not 0 < len(lecture_file.clips) <= MAX_CLIPS:
        raise InputError.at(
            "clips",
            f"a lecture has from 1 to {MAX_CLIPS} clips, each headed [[clips]]. "
            f"This has {len(lecture_file.clips)}.",
        )
    narration_by_number = _group_narration(lecture_file)
    entries: dict[str, Clip | StaticSlide] = {}
    diagnostics = list[Diagnostic]()
    for number, entry in enumerate(lecture_file.clips, 1):
        if selected_number not in (None, number):
            continue
        name = f"clip {number}" + (f" ({quote_value(entry['use']).strip(chr(34))})" if "use" in entry else "")
        try:
            entries[name] = build_entry(_add_narration(entry, narration_by_number[number]), path, tree)
        except InputError as error:
            diagnostics += [Diagnostic(name, str(diagnostic)) for diagnostic in error.diagnostics]
    if diagnostics:
        raise InputError(*diagnostics)
    known_labels = {label for clip in entries.values() if isinstance(clip, Clip) for label in clip.labels}
    for label in lecture_file.labels.keys() - known_labels if selected_number is None else ():
        raise InputError.at(
            f"labels.{label}",
            f"no clip here has this label. {format_suggestion(label, sorted(known_labels))}",
        )
    template = find_template(tree, path)
    # Style keys that the lecture omits default to those of its first clip.
    first_style = next(
        (candidate.style for candidate in entries.values() if isinstance(candidate, Clip)), lecture_file.style
    )
    style = lecture_file.style.with_defaults(
        language=first_style.language,
        words=first_style.words,
        paper=first_style.paper,
        theme=first_style.theme,
    )
    title_narration = {
        step_id: parse_literal_template(text) for step_id, text in narration_by_number[0].items()
    }
    is_derive_shared = lecture_file.derive != "false"
    title = "" if selected_number else lecture_file.title
    return Lecture(path, title, entries, style, template, is_derive_shared, title_narration, selected_number)


def _group_narration(lecture_file: LectureFile) -> list[dict[str, str]]:
    """Return the lecture's own `[narration]` for each entry's number, where 0 is the title card."""
    entry_count = len(lecture_file.clips)
    groups: dict[str, dict[str, str]] = {str(number): {} for number in range(1, entry_count + 1)}
    title_group = {}
    for key, text in lecture_file.narration.items():
        number, _, step_id = key.partition(".")
        if number in groups and step_id:
            groups[number][step_id] = text
        elif key == TITLE_STEP_ID and lecture_file.title:
            title_group[key] = text
        else:
            raise InputError.at(
                f"narration.{key}",
                f"no step has this id. In a lecture, an id starts with its entry's number, from 1 to "
                f'{entry_count}, as in "1.problem". The title card of a lecture with a title is "title".',
            )
    return [title_group, *groups.values()]


def _add_narration(entry: Tree, narration: dict[str, str]) -> Tree:
    """Return `entry` with the lecture's `narration` for it. Raise InputError if its own disagrees."""
    if not narration:
        return entry
    with prefix_error_keys("narration"):
        own_narration = NARRATION_FIELD.parse_value(entry.get("narration", {}))
        for step_id, text in narration.items():
            if own_narration.get(step_id, text) != text:
                raise InputError.at(step_id, "the lecture's [narration] has other words for this. Keep one.")
    return entry | {"narration": own_narration | narration}


def find_template(tree: Tree, lecture_path: Path) -> Path | None:
    """Return the path of the PowerPoint template that `tree` names, or None."""
    with prefix_error_keys("template"):
        raw_path = PlainTextField("").parse_value(tree.get("template", ""))
        return _resolve_existing_file(lecture_path, raw_path) if raw_path else None


def list_dependencies(entry: Tree, lecture_path: Path, lecture_tree: Tree) -> list[Path]:
    """Return the paths that `entry` and the lecture's template can refer to. They need not exist."""
    names = [lecture_tree.get("template"), entry.get("image"), entry.get("use")]
    if "use" in entry:
        names.append(f"{entry['use']}.toml")
    return [_resolve_path(lecture_path, name.strip()) for name in names if name and isinstance(name, str)]


def build_entry(entry: Tree, lecture_path: Path, lecture_tree: Tree) -> Clip | StaticSlide:
    """Validate one `[[clips]]` table of `lecture_tree` as a clip or a static slide."""
    if is_static_slide(entry):
        return _build_static_slide(entry, lecture_path, lecture_tree)
    return build_clip(*merge_entry_tree(entry, lecture_path, lecture_tree))


def _build_static_slide(entry: Tree, lecture_path: Path, lecture_tree: Tree) -> StaticSlide:
    table = validate_table(StaticSlideTable, entry)
    if not (table.title or table.text or table.image):
        raise InputError.at("title", "this slide is empty. Give it a title, a text or an image.")
    if table.alt and not table.image:
        raise InputError.at("alt", "this has no effect without an image. Add one, or remove this.")
    colors = {
        key: value for key, value in lecture_tree.get("style", {}).items() if key in ("theme", "colors")
    }
    style = validate_table(StyleTable, colors)
    theme = build_theme(style.theme, style.colors)
    with prefix_error_keys("image"):
        path = _resolve_existing_file(lecture_path, table.image) if table.image else None
        image = read_image(path) if path else b""

    def parse_spans(text: str) -> tuple[TextSpan, ...]:
        return tuple(
            span.with_mapped_colors(partial(ensure_contrast, theme.background))
            for span in parse_literal_template(text)
        )

    return StaticSlide(
        parse_spans(table.title),
        split_paragraphs(parse_spans(table.text)),
        image,
        path,
        table.alt,
        table.notes,
        theme,
        {step_id: parse_spans(text) for step_id, text in table.narration.items()},
    )


def merge_entry_tree(entry: Tree, lecture_path: Path, lecture_tree: Tree) -> tuple[Tree, Path, Tree]:
    """Return the merged clip tree of `entry`, its source path, and the labels inherited from the lecture.

    `entry` overrides the shared tables of `lecture_tree`, which override the file that `use` names.
    """
    shared_tables: Tree = {
        key: lecture_tree[key]
        for key in ("derive", "answer_tolerance", "show", "playback", "style")
        if key in lecture_tree
    }
    if "use" not in entry and "system" not in entry:
        raise InputError.at("use", 'this is missing. Name an example or a clip file, as in use = "cannon".')
    with prefix_error_keys("use"):
        path = (
            _resolve_clip_source(PlainTextField("").parse_value(entry["use"]), lecture_path)
            if "use" in entry
            else lecture_path
        )
        tree = pin_answers(read_tree(path)) if "use" in entry else {}
    known_labels = SHARED_LABELS | get_system_defaults(resolve_system(tree | entry)).labels
    labels = {name: text for name, text in lecture_tree.get("labels", {}).items() if name in known_labels}
    for changes in (
        shared_tables,
        {"labels": labels},
        {key: value for key, value in entry.items() if key != "use"},
    ):
        override_clip(tree, changes)
    return tree, path, labels


def _resolve_clip_source(use: str, lecture_path: Path) -> Path:
    """Return the clip file that `use` names: a relative path, a file beside the lecture, or an example."""
    if any(character in use for character in "./\\"):
        return _resolve_existing_file(lecture_path, use)
    local_path = lecture_path.parent / f"{use}.toml"
    if local_path.is_file() and not local_path.samefile(lecture_path):
        example_path = list_example_clips().get(normalize_name(use))
        if not example_path:
            return local_path
        if read_tree(example_path) != read_tree(local_path):
            raise InputError.at(
                "",
                f"this could be the example or your file {local_path.name}, and they differ. "
                f'Write use = "{local_path.name}" for yours, or rename it.',
            )
    return find_example(use)


def _resolve_path(lecture_path: Path, raw_path: str) -> Path:
    return lecture_path.parent / raw_path.replace("\\", "/")  # accept Windows separators on every platform


def _resolve_existing_file(lecture_path: Path, raw_path: str) -> Path:
    path = _resolve_path(lecture_path, raw_path)
    if not path.is_file():
        raise InputError.at("", f"there is no file {path}. A path starts from the lecture's folder.")
    return path
