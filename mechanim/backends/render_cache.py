"""An on-disk cache of rendered clips, keyed by a hash of all rendering inputs."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mechanim.clip import Clip
from mechanim.clip.baselines import find_changed_baselines
from mechanim.clip.style.look_images import iterate_image_looks, load_look_image
from mechanim.clip.toml_reader import Tree
from mechanim.graphics.core.glyphs import compute_font_fingerprint
from mechanim.runtime.cache import compute_entry_path, reset_expiry
from mechanim.runtime.files import replace_atomically
from mechanim.video.options import RenderOptions
from mechanim_physics import InputError

_GENERATED_CHARACTERS = "−×·°µ→⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_UNRENDERED_KEYS = ("notes", "vary", "explore", "answer_tolerance")
_RENDER_DEPENDENCIES = (
    "av",
    "icu4py",
    "latex2mathml",
    "manim",
    "manimpango",
    "numba",
    "numpy",
    "pillow",
    "pint",
    "pycairo",
    "scipy",
    "sympy",
    "ziafont",
    "ziamath",
)


class SerializableModel(BaseModel):
    """An immutable model whose bytes fields are base64 in JSON."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class CacheEntry(SerializableModel):
    @classmethod
    def get_cache_path(cls, clip: Clip, options: RenderOptions, cache_directory: Path) -> Path:
        """Return a path that hashes `clip` without its notes, `options`, the code and the fonts."""
        return compute_entry_path(cache_directory, [cls.__name__, compute_clip_key(clip), options], ".json")

    @classmethod
    def load_entry(cls, entry_path: Path) -> Self | None:
        """Return the entry at `entry_path` and reset its expiry, or None if it is missing or corrupt."""
        try:
            entry = cls.model_validate_json(entry_path.read_bytes())
        except OSError, ValidationError:
            return None
        reset_expiry(entry_path)
        return entry

    def save_entry(self, entry_path: Path) -> None:
        """Write this entry to `entry_path`. Ignore write errors, since no output needs the cache."""
        with suppress(OSError, InputError), replace_atomically(entry_path) as temporary_path:
            temporary_path.write_text(self.model_dump_json(), encoding="utf-8")


def compute_clip_key(clip: Clip, ignored_keys: Collection[str] = ()) -> list[object]:
    """Return `clip` without its notes and `ignored_keys`, and hashes of its images, the code and fonts."""

    def remove_ignored_keys(tree: Tree) -> Tree:
        return {key: value for key, value in tree.items() if key not in (*_UNRENDERED_KEYS, *ignored_keys)}

    tree = remove_ignored_keys(clip.tree)
    # A cached clip is not validated again, so the key includes the baselines of its votes.
    baselines = find_changed_baselines(clip.tree)
    return [
        tree,
        {index: remove_ignored_keys(baseline) for index, baseline in baselines.items()},
        [load_look_image(path).digest for _, path in iterate_image_looks(clip.tree, clip.path)],
        sorted(clip.hidden_labels),
        compute_code_fingerprint(),
        compute_font_fingerprint(repr([tree, clip.labels]) + _GENERATED_CHARACTERS, clip.style.font),
    ]


@cache
def compute_code_fingerprint() -> list[str]:
    package_directories = [
        Path(str(files(package))) for package in ("mechanim", "mechanim.scenes", "mechanim_physics")
    ]
    source_paths = [
        path
        for directory in package_directories
        for pattern in ("*.py", "*.toml")
        for path in sorted(directory.rglob(pattern))
    ]
    return [
        hashlib.sha256(b"\0".join(map(Path.read_bytes, source_paths))).hexdigest(),
        *map(version, _RENDER_DEPENDENCIES),
    ]
