"""Output path validation and atomic file replacement."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from mechanim_physics import InputError

type Publisher = Callable[[Path, Path], None]  # it writes its second path from its first

_FILE_LOCKED_MESSAGE = "is open in another program, such as PowerPoint or a player, or is locked"


def prepare_destination(path: Path) -> None:
    """Create the parent directory of `path`, and raise InputError now if writing `path` would fail later."""
    _prepare_directory(path)
    try:
        if path.exists():
            path.open("r+b").close()  # fails on Windows while another program has the file open
    except PermissionError:
        raise InputError.at(
            "", f"{path} {_FILE_LOCKED_MESSAGE}. Close it, or write somewhere else."
        ) from None


def _prepare_directory(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError.at("", f"{path} is a folder or a device. Give the name of a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError.at("", f"{path} is read-only. Write somewhere else.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError.at("", f"the folder {path.parent} is read-only. Write somewhere else.")


def check_output_path(output_path: Path, source_paths: Iterable[Path]) -> None:
    """Raise InputError if `output_path` is one of `source_paths` or an existing file of another format."""
    if not output_path.is_file():
        return
    if any(source_path.exists() and output_path.samefile(source_path) for source_path in source_paths):
        raise InputError.at("-o", f"{output_path} is itself an input file. Give another name.")
    # With no suffix, or through a symlink, the name does not identify the existing file's format.
    has_matching_suffix = (
        output_path.suffix and output_path.resolve().suffix.lower() == output_path.suffix.lower()
    )
    if not (has_matching_suffix or _is_image_or_video(output_path)):
        raise InputError.at("-o", f"{output_path} exists, and is another kind of file. Give another name.")


def _is_image_or_video(path: Path) -> bool:
    signature_offsets = {
        b"ftyp": 4,
        b"\x1aE\xdf\xa3": 0,
        b"GIF8": 0,
        b"\x89PNG": 0,
    }  # MP4 or MOV, WebM, GIF, PNG
    return any(has_file_signature(path, signature, offset) for signature, offset in signature_offsets.items())


def has_file_signature(path: Path, signature: bytes, offset: int = 0) -> bool:
    """Return whether the file at `path` has the bytes `signature` at the byte offset `offset`."""
    with path.open("rb") as file:
        return file.read(offset + len(signature))[offset:] == signature


@contextmanager
def replace_atomically(path: Path, keep_on_failure: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write, then rename it to `path` atomically.

    If `path` is locked and `keep_on_failure` is true, the new file is kept beside it under a numbered name.
    """
    _prepare_directory(path)
    target = path.resolve()
    temporary_path = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        try:
            temporary_path.replace(target)
        except PermissionError as error:
            hint = "Close it, and try again."
            if keep_on_failure:
                hint = (
                    f"It is unchanged, and the new one is {_move_to_numbered_path(target, temporary_path)}."
                )
            raise PermissionError(error.errno, f"{path} {_FILE_LOCKED_MESSAGE}. {hint}") from None
    finally:
        temporary_path.unlink(missing_ok=True)


def _move_to_numbered_path(target: Path, temporary_path: Path) -> Path:
    candidates = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
    return temporary_path.rename(next(candidate for candidate in candidates if not candidate.exists()))
