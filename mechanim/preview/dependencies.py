"""Change detection for the clip files, images and template that a lecture refers to."""

from collections.abc import Iterable
from pathlib import Path


class DependencyWatcher:
    def __init__(self) -> None:
        self._signatures: dict[Path, tuple[int, ...]] = {}
        self._change_count = 0

    def watch_paths(self, paths: Iterable[Path]) -> None:
        """Start tracking `paths`, which need not exist. Call this before reading them, to miss no change."""
        for path in paths:
            self._signatures.setdefault(path, _read_signature(path))

    def count_changes(self) -> int:
        """Poll the tracked paths, and return the number of polls so far that detected a change."""
        signatures = {path: _read_signature(path) for path in self._signatures}
        self._change_count += signatures != self._signatures
        self._signatures = signatures
        return self._change_count


def _read_signature(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError, ValueError:  # ValueError for a null character in `path`
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
