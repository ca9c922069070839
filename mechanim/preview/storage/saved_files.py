"""The user's clip and lecture files, which the gallery lists for opening."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mechanim.clip.toml_reader import parse_tree, read_text
from mechanim_physics import InputError

_MAX_FILE_COUNT = 200


def iterate_saved_files(directory: Path) -> Iterator[dict[str, object]]:
    """Yield a gallery card for each clip or lecture file in `directory`, newest first."""
    paths = [path for path in directory.glob("[!.]*.toml") if path.is_file() and not path.is_symlink()]
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime)[:_MAX_FILE_COUNT]:
        with suppress(InputError, OSError):  # a file that is not TOML has no form
            tree = parse_tree(read_text(path))
            if tree.keys() & {"system", "clips"}:
                summary = str(tree.get("title") or tree.get("problem") or "")
                yield {
                    "name": path.name,
                    "title": path.stem,
                    "summary": summary,
                    "isLecture": "clips" in tree,
                }
