"""Startup of the preview with a sandboxed browser or an incorrect media type registry."""

import re
import signal
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

CONTENT_TYPES = {
    "": "text/html",
    "web/preview.js": "text/javascript",
    "web/preview.css": "text/css",
    "web/gallery/cannon.webp": "image/webp",
    "math.ttf": "font/ttf",
}
BROKEN_REGISTRY = """import mimetypes
for suffix in (".html", ".js", ".css", ".webp", ".ttf"):
    mimetypes.add_type("text/plain", suffix)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script as the browser")
def test_the_page_opens_in_a_snap_browser_with_any_media_type_registry(start_process, write_file, tmp_path):
    (home := tmp_path / "home").mkdir()
    browser = write_file('#!/bin/sh\necho "$1" > link.txt\n', "browser")
    browser.chmod(0o700)
    link_file = write_file("", "link.txt")
    site_directory = write_file(BROKEN_REGISTRY, "site/sitecustomize.py").parent
    server = start_process("mechanim", "preview", HOME=home, BROWSER=browser, PYTHONPATH=site_directory)
    try:
        url = re.search(r"http\S+", server.stdout.readline())[0]
        deadline = time.monotonic() + 30
        while not link_file.read_text() and time.monotonic() < deadline:
            time.sleep(0.05)
        redirect = Path.from_uri(link_file.read_text().strip())
        # snapd's `home` interface allows owner @{HOME}/[^s.]**.
        assert redirect.parent == home and redirect.name[0] not in "s."
        assert url in redirect.read_text() and redirect.stat().st_mode & 0o077 == 0
        assert url.split("/")[3] not in link_file.read_text()
        for path, expected in CONTENT_TYPES.items():
            with urlopen(url + path) as response:
                assert response.headers.get_content_type() == expected
        assert not redirect.exists()
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=30)
