"""Loading of a clip from a Python program: a path, the name of an example, or a dictionary."""

from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from mechanim.clip.baselines import pin_answers
from mechanim.clip.examples import find_example
from mechanim.clip.toml_reader import Tree, normalize_keys, override_clip, read_tree

type ClipSource = str | PathLike[str] | Mapping[str, Any]

_TEACHING_KEYS = ("problem", "notes", "assume", "assume_for_title", "reruns", "vary", "solution")


def read_source(source: ClipSource, overrides: Mapping[str, Any]) -> tuple[Tree, Path]:
    """Return the tree of `source` with `overrides` merged into it, and the path that it is relative to."""
    if isinstance(source, Mapping):
        tree, path = normalize_keys(dict(source)), Path("figure.toml")
    else:
        is_path = Path(source).suffix or Path(source).is_file()
        path = Path(source) if is_path else find_example(str(source))
        tree = read_tree(path)
    override_clip(pin_answers(tree), normalize_keys(dict(overrides)))
    return tree, path


def remove_teaching_keys(tree: Tree) -> Tree:
    """Return a copy of `tree` without its statement, votes and solution, which hold only for its values."""
    stripped = deepcopy({key: value for key, value in tree.items() if key not in _TEACHING_KEYS})
    if isinstance(playback := stripped.get("playback"), dict):
        playback.pop("pauses", None)
    if "assume_for_title" in tree:
        stripped["title"] = ""
    return stripped
