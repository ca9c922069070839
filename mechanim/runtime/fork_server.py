"""A server that imports the workers' modules once, while the command's own process loads its file."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

_MAX_FILE_BYTES = 2**24
_ENABLED_FLAG = Event()
_RUNNING_FLAG = Event()


def enable_fork_server() -> None:
    """Let `start_fork_server` take effect. A host of the library must not call this.

    A forked worker has the environment and the streams that this process had when the server started.
    """
    if sys.platform == "linux":  # macOS's system libraries are not safe after a fork
        _ENABLED_FLAG.set()


def start_fork_server() -> None:
    """Start the server without waiting for it. Each later WorkerPool forks its workers from it."""
    if _ENABLED_FLAG.is_set():
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["mechanim.commands.worker_imports"])
        forkserver.ensure_running()
        _RUNNING_FLAG.set()


def start_fork_server_for_lectures(files: Sequence[Path], selected_number: int | None) -> None:
    """Start the server if several entries of a lecture in `files` are used, as one clip needs no worker."""
    if selected_number is None and any(map(_has_several_entries, files)):
        start_fork_server()


def get_start_method() -> str:
    """Return multiprocessing's start method. A plain fork would copy the locks of Pango's threads."""
    return "forkserver" if _RUNNING_FLAG.is_set() else "spawn"


def _has_several_entries(file: Path) -> bool:
    """Return an estimate from the text of `file`, since importing the loader would delay the server."""
    with suppress(OSError):  # which the loader reports
        if file.is_file() and file.stat().st_size < _MAX_FILE_BYTES:  # a pipe can be read only once
            content = file.read_bytes()
            return content.count(b"[[clips]]") > 1 or b"clips = [" in content
    return False
