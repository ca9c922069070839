"""Static file serving with fixed media types.

Python's `mimetypes` reads the Windows registry, where .js may be text/plain, which a browser refuses to run.
"""

from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.staticfiles import PathLike, StaticFiles

_CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".webp": "image/webp",
}


class StaticAssets(StaticFiles):
    def file_response(self, full_path: PathLike, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["content-type"] = _CONTENT_TYPES.get(
            Path(full_path).suffix, "application/octet-stream"
        )
        return response
