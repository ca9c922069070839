"""Access control against other websites and users, since any local page or process can reach the port."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mechanim.preview.token import AccessToken

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_INVALID_TOKEN_MESSAGE = (
    "This address is incomplete, or is that of another file's preview. "
    "Open the one that mechanim preview has printed, or start it on this page's file again."
)
_RETIRED_TOKEN_MESSAGE = "Another tab has gone on with another file. Reload this page to open that."


class SameOriginMiddleware:
    """ASGI middleware that checks the host, origin, token and body size, and adds security headers."""

    def __init__(self, app: ASGIApp, port: int, token: AccessToken, max_body_bytes: int) -> None:
        self._app = app
        self._max_body_bytes = max_body_bytes
        self._token = token
        self._allowed_hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        app = self._app
        host = headers.get("host")
        origin = headers.get("origin")
        # Browsers send Origin with every POST, so a POST without it does not come from the page.
        is_same_origin = origin == f"http://{host}" or (origin is None and scope["method"] in ("GET", "HEAD"))
        token, _, subpath = scope["raw_path"].removeprefix(b"/").partition(b"/")
        is_current, *retired_matches = (
            secrets.compare_digest(token, value.encode())
            for value in (self._token.value, *self._token.retired_values)
        )
        if host not in self._allowed_hosts or not is_same_origin:
            app = PlainTextResponse("The Host or Origin header is not that of the preview's page.", 403)
        elif not is_current and any(retired_matches):
            app = (
                RedirectResponse(f"/{self._token.value}/{subpath.decode('latin-1')}")
                if scope["method"] == "GET"
                else PlainTextResponse(_RETIRED_TOKEN_MESSAGE, 403)
            )
        elif not is_current:
            app = PlainTextResponse(_INVALID_TOKEN_MESSAGE, 403)
        elif "transfer-encoding" in headers or int(headers.get("content-length", 0)) > self._max_body_bytes:
            app = PlainTextResponse(
                f"The request must have a Content-Length of at most {self._max_body_bytes} bytes.", 413
            )
        await app(scope, receive, send_with_headers)
