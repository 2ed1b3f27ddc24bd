"""Serves the page on loopback. It keeps nothing between requests, and no request names a path."""

import mimetypes
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from underpaint.errors import BadInputError
from underpaint.web.messages import MAX_REQUEST_BYTES
from underpaint.web.pool import Pool

_LOOPBACK = "127.0.0.1"
# Windows takes these from its registry, where a script can be text/plain, which no browser runs.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise BadInputError(f"cannot listen on port {port}; choose another with --port ({error})") from error


def address_of(listener: socket.socket) -> str:
    return f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"


def serve(listener: socket.socket) -> None:
    """Until Ctrl-C, or until the terminal closes."""
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    config = uvicorn.Config(
        _own_page_only(_application()),
        headers=list(_HEADERS.items()),
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=0,
    )
    # Uvicorn would die of a hang-up without tidying up. Under nohup it is ignored, and stays so.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda number, frame: signal.raise_signal(signal.SIGTERM))
    uvicorn.Server(config).run([listener])


def _application() -> Starlette:
    pool = Pool()

    async def work(request: Request) -> Response:
        try:
            return StreamingResponse(pool.run(await request.body()), media_type="application/octet-stream")
        except ClientDisconnect:
            return Response(status_code=400)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await pool.close()

    page = StaticFiles(packages=[("underpaint.web", "static")], html=True)
    routes = [Route("/work", work, methods=["POST"]), Mount("/", page)]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=MAX_REQUEST_BYTES)


def _own_page_only(app: ASGIApp) -> ASGIApp:
    """Another site can reach loopback through the user's browser, under its own name or under ours."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        allowed = scope["type"] == "lifespan" or _is_own(Headers(scope=scope))
        handler = app if allowed else PlainTextResponse("Only underpaint's own page may ask.", 403)
        await handler(scope, receive, send)

    return guarded


def _is_own(headers: Headers) -> bool:
    # Any port, since an SSH tunnel may change it.
    host = headers.get("host", "")
    name, _, port = host.partition(":")
    local = name in (_LOOPBACK, "localhost") and (port or "80").isdigit()
    return local and headers.get("origin") in (None, f"http://{host}")
