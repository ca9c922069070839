"""The clip path and output name of a Scene that is rendered by the `manim` command."""

import os
import sys
from pathlib import Path
from typing import ClassVar, Protocol

from mechanim.clip.examples import find_example
from mechanim.video.output_names import build_output_name
from mechanim_physics import InputError, find_system


class _SceneProtocol(Protocol):
    system: ClassVar[str]
    clip: ClassVar[str | Path | None]


def resolve_clip_path(scene_class: type[_SceneProtocol]) -> Path:
    """Return the path in MECHANIM_CLIP, or else `scene_class.clip`, or else the system's example."""
    if override_path := os.environ.get("MECHANIM_CLIP"):
        return Path(override_path).expanduser()
    if scene_class.clip is not None:
        return resolve_class_path(scene_class, "clip")
    if example_path := _find_scene_example(scene_class):
        return example_path
    raise InputError.at("clip", 'this is missing. Name a clip file, as in clip = "week3.toml".')


def resolve_class_path(scene_class: type, attribute: str) -> Path:
    """Return the path in `attribute` of `scene_class`, relative to the file that defines it."""
    path = Path(getattr(scene_class, attribute)).expanduser()
    return _find_defining_file(attribute, scene_class).parent / path


def build_scene_output_name(
    scene_class: type[_SceneProtocol], clip_path: Path, project_directory: Path
) -> str:
    """Return the output file's stem, or "" to select Manim's default name."""
    system_file = _find_defining_file("system", scene_class)
    subclass_files = {_get_source_file(scene_class) or system_file} - {system_file}
    if clip_path == _find_scene_example(scene_class) and all(
        file.parent == project_directory for file in subclass_files
    ):
        return ""
    return build_output_name(clip_path, project_directory, scene_class.__name__, subclass_files)


def _find_scene_example(scene_class: type[_SceneProtocol]) -> Path | None:
    """Return the system's example clip, preferring the Scene's own checkout to an installed copy.

    A custom system has no example, and gives None.
    """
    if find_system(scene_class.system).is_custom:
        return None
    checkout_directory = _find_defining_file("system", scene_class).parent.parent
    return next(checkout_directory.glob(f"config/*/{scene_class.system}.toml"), None) or find_example(
        scene_class.system
    )


def _find_defining_file(attribute: str, scene_class: type) -> Path:
    """Return the source file of the class in `scene_class.__mro__` that defines `attribute`.

    A class defined in a notebook gives a placeholder path in the working directory.
    """
    defining_class = next(base_class for base_class in scene_class.__mro__ if attribute in vars(base_class))
    return _get_source_file(defining_class) or Path("notebook").absolute()


def _get_source_file(defined_class: type) -> Path | None:
    file_name = getattr(sys.modules.get(defined_class.__module__), "__file__", None)
    return Path(file_name).absolute() if file_name else None
