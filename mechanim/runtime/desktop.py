"""Opening of a rendered file on the desktop, if the machine has one."""

import os
import shutil
import sys
from pathlib import Path


def has_desktop() -> bool:
    if sys.platform in ("win32", "darwin", "cygwin"):
        return True
    return bool((os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) and shutil.which("xdg-open"))


def open_file(path: Path) -> None:
    """Open `path` in its default program. With no desktop, do nothing."""
    if has_desktop():
        import click

        click.launch(str(path.absolute()))
