"""Take a request in, and see it through the right lane."""

import asyncio
from collections.abc import Coroutine
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from .capacity import Capacity
from .lanes import Lane
from .worker import Answer, Outcome, Posted


class Dispatcher:
    """The server only moves bytes. Even parsing is left to the workers, so no request can hold it up."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self.quick, self.slow = (Lane(size, capacity) for size in (capacity.quick, capacity.slow))

    async def answer(self, request: Request, function: str) -> Response:
        with self.quick.place(), ExitStack() as slow_place:
            posted = await self._receive(request, slow_place)
            outcome, reply = (Outcome.TOO_SLOW, b"") if posted.may_be_slow else await self.quick.run(function, posted)
            if outcome is Outcome.TOO_SLOW:
                if not posted.may_be_slow:
                    slow_place.enter_context(self.slow.place())
                work = self.slow.run(function, replace(posted, may_be_slow=True))
                outcome, reply = await _while_connected(request, work)
        match outcome:
            case Outcome.REFUSED:
                raise HTTPException(400, reply.decode())
            case Outcome.TOO_SLOW:
                limit = f"{self.capacity.slow.seconds:g} seconds"
                raise HTTPException(413, f"The request needs more than the limit of {limit}. Use `peerage grade`.")
            case Outcome.OUT_OF_MEMORY:
                limit = f"{self.capacity.memory_bytes / 2**30:g} GiB of memory"
                raise HTTPException(
                    413, f"The work was stopped, probably at the limit of {limit}. Use `peerage grade`."
                )
            case Outcome.FAILED:
                raise HTTPException(500, "The work failed. The server's log has the cause.")
        return Response(reply, media_type="application/json")

    async def _receive(self, request: Request, slow_place: ExitStack) -> Posted:
        """A body that turns out to be large needs a place in the slow lane."""
        chunks, size, is_large = [], 0, False
        try:
            async with asyncio.timeout(self.capacity.arrival_seconds):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    if (size := size + len(chunk)) > self.capacity.quick_bytes and not is_large:
                        slow_place.enter_context(self.slow.place())
                        is_large = True
        except (TimeoutError, ClientDisconnect):
            limit = f"{self.capacity.arrival_seconds:g} seconds"
            raise HTTPException(408, f"The body did not arrive within the limit of {limit}. Send it again.") from None
        return Posted(b"".join(chunks), request.headers.get("content-type", ""), is_large)


async def _while_connected(request: Request, work: Coroutine[Any, Any, Answer]) -> Answer:
    """Give up the work if the client leaves. After the body, that is the only message that can come."""
    working, left = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, left], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        left.cancel()
        await asyncio.wait([working])
    if working.cancelled():
        raise HTTPException(408, "The client left before the answer was ready.")
    return working.result()
