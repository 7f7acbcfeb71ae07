"""Let in only the browser of the person who started the app.

The token is the first part of every path. A cookie would also be sent to any other server on this machine, since
cookies are not bound to a port.
"""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",  # unless a page has its own
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Guard:
    """Wraps the app, which is served under `/token/`."""

    app: ASGIApp
    port: int
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    _ticket: str | None = field(default=None, repr=False)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.token}/"

    def invitation(self) -> str:
        """An address that works once. Other users of a machine can read the command that opens a browser."""
        self._ticket = secrets.token_urlsafe()
        return f"http://{LOOPBACK}:{self.port}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await self._answerer(scope)({**scope, "root_path": f"/{self.token}"}, receive, send_guarded)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers, given = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0].encode()
        host = headers.get("host")
        if host not in [f"{name}:{self.port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]:
            return PlainTextResponse(f"Peerage answers only at {LOOPBACK} and localhost.", 403)
        following_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        site = headers.get("sec-fetch-site")  # another port of this machine is same-site
        ours = (
            None,
            f"http://{host}",
            *["null"] * (site == "same-origin"),
        )  # with no referrer, a form's origin is null
        if (site in ("same-site", "cross-site") and not following_link) or headers.get("origin") not in ours:
            return PlainTextResponse("Peerage takes no requests from other sites.", 403)
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = None
            return RedirectResponse(f"/{self.token}/", 303)
        if not secrets.compare_digest(given, self.token.encode()):
            return PlainTextResponse("Open the address that `peerage serve` printed. It is new at each start.", 403)
        return self.app
