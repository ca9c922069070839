"""Default output file names, unique for each clip file."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path


def format_moment_suffix(moment: str | float | None) -> str:
    """Return the end of the name of a still at `moment`, such as `@apex`, or "" for the last frame."""
    if moment is None:
        return ""
    return "@" + re.sub(r"[^\w+-]+", "_", str(moment).replace("<", "under").replace(">", "over"))


def format_entry_suffix(entry_number: int | None) -> str:
    """Return the part of a name that identifies a lecture's entry, such as `.clip-2`, or "" for None."""
    return f".clip-{entry_number}" if entry_number else ""


def build_output_name(
    clip_path: Path, project_directory: Path, scene_name: str | None = None, scene_files: Iterable[Path] = ()
) -> str:
    """Return the stem of `clip_path`, prefixed with `scene_name` if that is given.

    A hash of the source paths is appended if the stem alone may not be unique, as for a file outside
    `project_directory`.
    """
    stem = re.sub(r"[{}]", "_", clip_path.stem)[:80]  # Manim reads braces in a path as placeholders
    source_paths = [path.parent.resolve() / path.name for path in (clip_path, *scene_files)]
    is_unique = clip_path.name == f"{stem}.toml" and all(
        path.parent == project_directory.resolve() for path in source_paths
    )
    hash_suffix = (
        "" if is_unique else "-" + hashlib.sha256(b"\0".join(map(os.fsencode, source_paths))).hexdigest()[:6]
    )
    return f"{scene_name}_{stem}{hash_suffix}" if scene_name else stem + hash_suffix
