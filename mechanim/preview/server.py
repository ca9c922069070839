"""Startup and shutdown of the preview server, which listens on the loopback address."""

import socket
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from mechanim.clip.lecture import build_lecture
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.app import PreviewApp
from mechanim.preview.document import Document
from mechanim.preview.token import create_redirect_file, derive_token, read_preferred_port
from mechanim.runtime.workers import exit_on_sigterm
from mechanim_physics import InputError


def serve_preview(file: Path | None, system_files: list[Path], port: int, should_open_browser: bool) -> None:
    """Serve the preview of `file`, or of a new clip if None, until SIGINT or SIGTERM.

    `system_files` define custom systems. A `port` of 0 selects a port automatically.
    """
    document = Document(file, system_files)
    if file:
        build_lecture(parse_tree(document.read_text_and_revision()[0]), document.path)
    token = derive_token(document.path)
    server_socket = _create_server_socket(port, token)
    server_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = server_socket.getsockname()[1]
    preview = PreviewApp(document)
    url = f"http://127.0.0.1:{port}/{token}/"

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            preview.stop_workers()  # first, or the shutdown would wait for a running render
            await super().shutdown(sockets)

    try:
        with suppress(KeyboardInterrupt), exit_on_sigterm(), ExitStack() as redirect_cleanup:
            print(f"Previewing {document.path} at {url}\nCtrl-C ends it.", flush=True)
            if should_open_browser:
                with suppress(OSError):  # the home directory may be read-only; the URL is printed
                    redirect_uri = redirect_cleanup.enter_context(create_redirect_file(url)).as_uri()
                    threading.Thread(target=webbrowser.open, args=[redirect_uri], daemon=True).start()
            config = uvicorn.Config(
                preview.create_asgi_app(port, token, on_page_load=redirect_cleanup.close),
                log_level="warning",
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=2,
            )
            Server(config).run([server_socket])
    finally:
        preview.stop_workers()


def _create_server_socket(port: int, token: str) -> socket.socket:
    """Bind `port`. If it is 0, prefer a port derived from `token`, so that a page survives a restart."""
    for candidate_port in [port] if port else [read_preferred_port(token), 0]:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", candidate_port))
    raise InputError.at("--port", f"{port} is in use or reserved. Omit --port to use a free port.")
