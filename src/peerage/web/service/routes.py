"""The service's paths."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from ..limits import SizeLimit
from . import openapi
from .capacity import Capacity
from .dispatcher import Dispatcher
from .worker import Posted

_GRADING, _PEERLOGIC = f"{__package__}.grading:answer", f"{__package__}.peerlogic:answer"
_PEERLOGIC_PATH = "/calculations/reputation_algorithms"


def create_app(capacity: Capacity | None = None) -> FastAPI:
    dispatcher = Dispatcher(capacity := capacity or Capacity())

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        """Start the quick lane's workers on an example, so that the first real request need not wait."""
        example = Posted(json.dumps(openapi.EXAMPLE).encode(), openapi.JSON)
        try:
            await asyncio.gather(*(dispatcher.quick.run(_GRADING, example) for _ in range(capacity.quick.workers)))
            yield
        finally:
            await asyncio.gather(dispatcher.quick.close(), dispatcher.slow.close())

    app = FastAPI(
        title="Peerage",
        summary="Turns peer reviews into grades. Nothing is stored.",
        version=version("peerage"),
        lifespan=lifespan,
        docs_url=None,  # both stock pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(SizeLimit, most_bytes=capacity.most_bytes)

    @app.post("/v1/grade", operation_id="grade", openapi_extra=openapi.GRADE)
    async def grade(request: Request) -> Response:
        """Grade a course that is given as JSON tables or as uploaded files."""
        return await dispatcher.answer(request, _GRADING)

    @app.post(_PEERLOGIC_PATH, operation_id="peerlogic", openapi_extra=openapi.PEERLOGIC)
    @app.post(f"/reputation{_PEERLOGIC_PATH}", operation_id="expertiza", openapi_extra=openapi.PEERLOGIC)
    async def reputations(request: Request) -> Response:
        """Peerlogic's reputation protocol. Errors are 400 or 500, since Expertiza takes any other for success."""
        try:
            return await dispatcher.answer(request, _PEERLOGIC)
        except HTTPException as error:
            return JSONResponse({"detail": error.detail}, error.status_code // 100 * 100, error.headers)

    @app.get("/health", operation_id="health")
    async def health() -> dict[str, str]:
        """Whether the server is up, and its version."""
        return {"status": "ok", "version": app.version}

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return RedirectResponse("openapi.json")

    description = app.openapi() | {"components": {"schemas": openapi.SCHEMAS}}
    app.openapi = lambda: description  # type: ignore[method-assign]
    return app
