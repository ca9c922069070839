"""Naming and expiry of the files in an on-disk cache."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

_CACHE_TTL_SECONDS = 30 * 24 * 3600
_DIGEST_LENGTH = 32


def compute_entry_path(cache_directory: Path, key: object, suffix: str) -> Path:
    """Return the path of the entry whose inputs are `key`. The repr of `key` must be deterministic."""
    return cache_directory / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:_DIGEST_LENGTH]}{suffix}"


def reset_expiry(entry_path: Path) -> None:
    """Mark the existing entry at `entry_path` as used now, unless the cache is read-only."""
    with suppress(OSError):
        entry_path.touch()


def evict_expired_entries(cache_directory: Path, suffix: str = ".json") -> None:
    """Delete the entries with `suffix` in `cache_directory` that were not used for `_CACHE_TTL_SECONDS`."""
    for entry_path in cache_directory.glob("[0-9a-f]" * _DIGEST_LENGTH + suffix):
        with suppress(OSError):
            if time.time() - entry_path.stat().st_mtime > _CACHE_TTL_SECONDS:
                entry_path.unlink()
