"""Refuse a request that is too large, without reading it all."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@dataclass(frozen=True)
class SizeLimit:
    """Middleware: `app.add_middleware(SizeLimit, most_bytes=...)`.

    Reading a longer body raises an `HTTPException` with status 413 and a message that states the limit: at once if
    the request declares its length, and otherwise when the limit is passed.
    """

    app: ASGIApp
    most_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def limited() -> Message:
            nonlocal received
            self._check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        await self.app(scope, limited, send)

    def _check(self, size: int) -> None:
        if size > self.most_bytes:
            limit = f"{self.most_bytes / 2**20:g} MiB"
            raise HTTPException(413, f"The request is over the limit of {limit}. Use `peerage grade` on larger files.")
