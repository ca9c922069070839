"""The access token in the preview's URL, which excludes the machine's other users."""

import hashlib
import hmac
import html
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_state_path


def derive_token(file: Path) -> str:
    """Return a token that is stable across restarts and unique to `file`, so a page saves only that file."""
    return hmac.new(_load_or_create_secret(), os.fsencode(file.resolve()), "sha256").hexdigest()[:32]


class AccessToken:
    """The token of a running server, which changes with the document's path."""

    def __init__(self, value: str, port: int) -> None:
        self.value = value
        self.retired_values: list[str] = []
        self._port = port

    def move_to_file(self, file: Path) -> None:
        """Switch to the token of `file`, and record the port, by which a browser keys its backups."""
        self.retired_values.append(self.value)
        self.value = derive_token(file)
        port_path = _get_port_path(self.value)
        _write_private_file(str(self._port), port_path.parent).replace(port_path)


def read_preferred_port(token: str) -> int:
    """Return the port that `AccessToken.move_to_file` recorded for `token`, or else one derived from it."""
    with suppress(OSError, ValueError):
        return int(_get_port_path(token).read_text("ascii"))
    return 20_000 + zlib.crc32(token.encode()) % 10_000


def _get_port_path(token: str) -> Path:
    return _ensure_state_directory() / f"preview-port-{hashlib.sha256(token.encode()).hexdigest()[:16]}"


@contextmanager
def create_redirect_file(url: str) -> Iterator[Path]:
    """Yield a private HTML file that redirects to `url`, since any user can read a browser's command line.

    The file is in the home directory, because a snap browser can read neither /tmp nor hidden directories.
    """
    markup = f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">'
    path = _write_private_file(markup, Path.home(), ".html")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _load_or_create_secret() -> bytes:
    path = _ensure_state_directory() / "preview-secret"
    if not path.is_file() or path.stat().st_size < 64:
        _write_private_file(secrets.token_hex(32), path.parent).replace(path)
    return path.read_bytes()


def _write_private_file(text: str, directory: Path, suffix: str = "") -> Path:
    with NamedTemporaryFile(
        "w", encoding="utf-8", prefix="mechanim-preview-", suffix=suffix, dir=directory, delete=False
    ) as file:
        file.write(text)
    return Path(file.name)


def _ensure_state_directory() -> Path:
    state_directory = user_state_path("mechanim", appauthor=False)
    state_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return state_directory
