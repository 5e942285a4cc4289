"""What stands between a request and the work: who may ask, how many at once, and what the browser may do."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from undertint.web.problems import Problem

LOOPBACK_NAMES = ("127.0.0.1", "localhost")

POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "font-src 'self'",
        "img-src 'self' blob:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        # No string can become markup: the browser itself refuses innerHTML and its kin.
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    ]
)

SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, problem: Problem) -> JSONResponse:
    return JSONResponse(problem.model_dump(), status)


class SafeHeaders:
    """Adds the policy headers to every response, refusals included."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        await self.app(scope, receive, send_safely)


class OwnPageOnly:
    """Refuses other sites' pages (by Origin), and names that were merely pointed at this computer (by Host)."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own_origin = f"http://{host}"
        if host.partition(":")[0] in LOOPBACK_NAMES and headers.get("origin", own_origin) == own_origin:
            await self.app(scope, receive, send)
        else:
            message = "undertint answers only its own page, at the address that `undertint serve` prints"
            await refusal(403, Problem(kind="refused", message=message))(scope, receive, send)


class Queue:
    """Lets a few uploads in at a time. The rest wait with their bodies unread, so that waiting costs no memory."""

    def __init__(self, app: ASGIApp, at_once: int, waiting: int, upload_bytes: int) -> None:
        self.app = app
        self.turn = asyncio.Semaphore(at_once)
        self.places = at_once + waiting
        self.upload_bytes = upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await self.app(scope, receive, send)
        elif response := self._refuse(Headers(scope=scope)):
            await response(scope, receive, send)
        else:
            self.places -= 1
            try:
                async with self.turn:
                    await self.app(scope, receive, send)
            finally:
                self.places += 1

    def _refuse(self, headers: Headers) -> JSONResponse | None:
        # The HTTP server holds a body to its stated length, so a stated length is all that must be checked.
        if "content-length" not in headers or "transfer-encoding" in headers:
            return refusal(411, Problem(kind="input", message="an upload must state its Content-Length"))
        if (size := int(headers["content-length"])) > self.upload_bytes:
            message = f"the upload is {size:,} bytes, and the page takes {self.upload_bytes:,}; the command takes more"
            return refusal(413, Problem(kind="input", message=message))
        if self.places == 0:
            return refusal(503, Problem(kind="busy", message="too much work is waiting; try again in a moment"))
        return None
