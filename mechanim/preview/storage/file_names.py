"""Validation of a file name that the page sends."""

import re
from pathlib import Path

from mechanim_physics.errors import InputError, quote_value

_MAX_NAME_BYTES = 200
# Windows forbids these characters and device names, and a file should be portable.
FORBIDDEN_CHARACTER_PATTERN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_DEVICE_NAME_PATTERN = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def validate_file_name(name: str) -> None:
    """Raise InputError unless `name` is a portable name of a visible file, with no directory."""
    if match := FORBIDDEN_CHARACTER_PATTERN.search(name):
        raise InputError.at("", f"a file's name cannot contain {quote_value(match[0])}.")
    if not name or name.startswith("."):
        raise InputError.at("", "a file's name cannot be empty, or start with a period.")
    if _DEVICE_NAME_PATTERN.match(name):
        raise InputError.at("", f"Windows reserves the name {quote_value(name)}. Choose another.")
    if len(name.encode(errors="replace")) > _MAX_NAME_BYTES:
        raise InputError.at("", f"the name {quote_value(name)} is too long. Choose a shorter one.")


def get_save_directory(current_path: Path) -> Path:
    """Return the directory of `current_path` if it is within the working directory, or else the latter."""
    directory, working_directory = current_path.parent.resolve(), Path.cwd().resolve()
    return directory if directory.is_relative_to(working_directory) else working_directory


def resolve_save_path(raw_name: str, current_path: Path) -> Path:
    """Return the path at which the document at `current_path` is saved under `raw_name`."""
    name = raw_name.strip()
    validate_file_name(name)
    path = get_save_directory(current_path) / (name if name.lower().endswith(".toml") else f"{name}.toml")
    if path.is_symlink():
        raise InputError.at("", f"{path.name} is a link to another file. Choose another name.")
    return path
