"""Reading and atomic saving of the previewed file, the only file that the preview edits."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from mechanim.clip.examples import list_example_clips, list_example_lectures
from mechanim.clip.json_schema import write_schema_file
from mechanim.clip.toml_reader import load_system_files, parse_tree, read_text
from mechanim.runtime.files import replace_atomically
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import normalize_name

EMPTY_CLIP = 'system = "mechanism"\nderive = true\n\n[physics]\n'
EMPTY_LECTURE = 'title = "My lecture"\nderive = true\n\n[[clips]]\ntitle = "Today"\n'
_DEFAULT_FILE_NAME = "untitled.toml"
_BYTE_ORDER_MARK = "\ufeff"


class Document:
    def __init__(self, path: Path | None, system_files: Sequence[Path] = ()) -> None:
        """Open `path`, or a new file if None. An example's name opens an unsaved copy of that example."""
        self._system_files = system_files
        self._is_new = path is None
        path = path or Path(_DEFAULT_FILE_NAME)
        self._example_path = (
            None
            if path.is_file()
            else (list_example_clips() | list_example_lectures()).get(normalize_name(str(path)))
        )
        self.path = Path(self._example_path.name) if self._example_path else path

    def read_text_and_revision(self) -> tuple[str, str]:
        """Return the file's text, and a hash of its name, that text and the custom systems' source code."""
        if self.path.exists() or not (self._example_path or self._is_new):
            text = read_text(self.path)
            self._is_new = False
        else:
            text = read_text(self._example_path) if self._example_path else EMPTY_CLIP
        return text, hashlib.sha256(
            "\0".join([self.path.name, text, *load_system_files(self._system_files)]).encode()
        ).hexdigest()

    @property
    def example_name(self) -> str:
        return self._example_path.stem if self._example_path else ""

    def is_at_path(self, path: Path) -> bool:
        return path.resolve() == self.path.resolve()

    def save_as(self, text: str, path: Path, should_overwrite: bool) -> None:
        """Write `text` to `path`, and edit that file from now on.

        Raise FileExistsError if `path` exists, unless `should_overwrite` is true.
        """
        if text.startswith("#:schema "):  # the link is specific to the file
            text = write_schema_file(path, parse_tree(text).get("system")) + text.partition("\n")[2]
        with replace_atomically(path) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8", newline="\n")
            path.touch(exist_ok=should_overwrite)
        self.switch_to_file(path)

    def switch_to_file(self, path: Path) -> None:
        self.path, self._is_new, self._example_path = path, False, None

    def save_text(self, text: str, revision: str) -> None:
        """Write `text`, keeping the file's line endings, byte order mark and schema link.

        Raise InputError if `revision`, which the page has loaded, is no longer the file's revision.
        """
        old_bytes = self.path.read_bytes() if self.path.exists() else b""
        byte_order_mark = _BYTE_ORDER_MARK if old_bytes.startswith(_BYTE_ORDER_MARK.encode()) else ""
        if old_bytes.decode("utf-8-sig", "replace").startswith("#:schema ") and not text.startswith(
            "#:schema "
        ):
            text = write_schema_file(self.path, parse_tree(text).get("system")) + text
        with replace_atomically(self.path) as temporary_path:
            temporary_path.write_text(
                byte_order_mark + text, encoding="utf-8", newline="\r\n" if b"\r\n" in old_bytes else "\n"
            )
            if old_bytes and self.read_text_and_revision()[1] != revision:
                raise InputError.at(
                    "", f"{self.path.name} has just changed in another program. Check it, and save again."
                )
