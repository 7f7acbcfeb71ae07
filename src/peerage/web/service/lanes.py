"""Queues of requests for worker processes.

A thread could not be stopped at a time limit, and would hold up the server while it parsed a large body. The workers
are plain subprocesses because `multiprocessing` would run the caller's script again in each.
"""

import asyncio
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.exceptions import HTTPException

from . import worker
from .capacity import Capacity, LaneSize
from .worker import ANSWER, QUESTION, Outcome

_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    "PYTHONUTF8": "1",
}


@dataclass(frozen=True)
class Job:
    function: str  # as module:name, from `Posted` to the reply
    content_type: str
    chunks: Sequence[bytes]


class Lane:
    """A few workers, each started when it is first needed and again after it has been stopped."""

    def __init__(self, size: LaneSize, capacity: Capacity) -> None:
        self.size, self._taken = size, 0
        self._idle = asyncio.Queue[_Worker]()
        for _ in range(size.workers):
            self._idle.put_nowait(_Worker(size.niceness, capacity.memory_bytes, capacity.cells))

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold one of the lane's places, or refuse at once."""
        if self._taken >= self.size.places:
            message = f"The service has its limit of {self.size.places} such requests in hand. Try again shortly."
            raise HTTPException(503, message, {"Retry-After": "5"})
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1

    async def run(self, job: Job) -> tuple[Outcome, bytes]:
        """Wait for a worker and its answer. Cancelling this stops the work."""
        chosen = await self._idle.get()
        try:
            async with asyncio.timeout(self.size.seconds):
                return await chosen.ask(job)
        except TimeoutError:
            return Outcome.TOO_SLOW, b""
        except (asyncio.IncompleteReadError, ConnectionError):
            return Outcome.DIED, b""
        finally:
            self._idle.put_nowait(chosen)

    async def close(self) -> None:
        """Stop each worker once its request has let go of it."""
        for _ in range(self.size.workers):
            await (await self._idle.get()).stop()


class _Worker:
    def __init__(self, *arguments: int) -> None:
        self._command = (sys.executable, "-c", f"from {worker.__name__} import work; work{arguments}")
        self._running: tuple[asyncio.subprocess.Process, TemporaryDirectory[str]] | None = None

    async def ask(self, job: Job) -> tuple[Outcome, bytes]:
        process = await self._process()
        assert process.stdin and process.stdout
        try:
            names = job.function.encode(), job.content_type.encode()
            header = QUESTION.pack(*map(len, names), sum(map(len, job.chunks)))
            for chunk in (header + b"".join(names), *job.chunks):
                process.stdin.write(chunk)
                await process.stdin.drain()
            outcome, length = ANSWER.unpack(await process.stdout.readexactly(ANSWER.size))
            return Outcome(outcome), await process.stdout.readexactly(length)
        except BaseException:
            await self.stop()
            raise

    async def _process(self) -> asyncio.subprocess.Process:
        if self._running and self._running[0].returncode is None:
            return self._running[0]
        await self.stop()
        # It works in an empty folder that is removed from here, so that no upload outlasts a stopped worker.
        folder = TemporaryDirectory(prefix="peerage-")
        paths = {"TMPDIR": folder.name, "PYTHONPATH": os.pathsep.join(str(Path(each).resolve()) for each in sys.path)}
        process = await asyncio.create_subprocess_exec(
            *self._command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=folder.name,
            env=os.environ | _ENVIRONMENT | paths,
            start_new_session=True,  # Ctrl+C is for the server
        )
        self._running = process, folder
        return process

    async def stop(self) -> None:
        if self._running:
            (process, folder), self._running = self._running, None
            with folder:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.communicate(b"")
