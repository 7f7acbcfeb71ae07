"""Queues of requests for worker processes.

A thread could not be stopped at a time limit, and would hold up the server while it parsed a large body. The processes
are loky's, which do not run the caller's script again. Each has an executor to itself, so it can be stopped alone.
"""

import asyncio
import logging
import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory

from loky import BrokenProcessPool, ProcessPoolExecutor
from starlette.exceptions import HTTPException

from .capacity import Capacity, LaneSize
from .worker import Answer, Outcome, Posted, attempt, prepare, take

_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60),  # or loky would replace a worker that had merely loaded JAX
    "PYTHONUTF8": "1",
}
_TRANSFER_SECONDS = 10  # ample for a worker to take in the largest body


class Lane:
    """A few workers, each started when it is first needed and again after it has been stopped."""

    def __init__(self, size: LaneSize, capacity: Capacity) -> None:
        self.size, self._capacity, self._taken = size, capacity, 0
        self._idle = asyncio.Queue[_Worker | None]()
        for _ in range(size.workers):
            self._idle.put_nowait(None)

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

    async def run(self, function: str, posted: Posted) -> Answer:
        """Wait for a worker and its answer. Cancelling this stops the work."""
        worker = await self._idle.get()
        try:
            if not (worker and worker.is_alive()):
                if worker:
                    await worker.stop()
                worker = _Worker(self.size.niceness, self._capacity)
            async with asyncio.timeout(self.size.seconds):
                return await worker.ask(function, posted)
        except TimeoutError:
            return Outcome.TOO_SLOW, b""
        finally:
            self._idle.put_nowait(worker)

    async def close(self) -> None:
        """Stop each worker once its request has let go of it."""
        for _ in range(self.size.workers):
            if worker := await self._idle.get():
                await worker.stop()


class _Worker:
    """One process. It works in an empty folder that is removed from here, so that no upload outlasts it."""

    def __init__(self, niceness: int, capacity: Capacity) -> None:
        self._folder = TemporaryDirectory(prefix="peerage-")
        arguments, environment = (self._folder.name, niceness, capacity), _ENVIRONMENT | {"TMPDIR": self._folder.name}
        self._executor = ProcessPoolExecutor(1, initializer=prepare, initargs=arguments, env=environment)
        self._process: BaseProcess | None = None
        self._transfer: Future[None] | None = None
        self._stopping: asyncio.Task[None] | None = None

    def is_alive(self) -> bool:
        return not self._stopping and self._process is not None and self._process.is_alive()

    async def ask(self, function: str, posted: Posted) -> Answer:
        outcome = None
        try:
            if not self._process:
                pid = await asyncio.wrap_future(self._executor.submit(os.getpid))
                self._process = next((child for child in multiprocessing.active_children() if child.pid == pid), None)
            self._transfer = self._executor.submit(take, posted)
            outcome, reply = await asyncio.wrap_future(self._executor.submit(attempt, function))
            return outcome, reply
        except BrokenProcessPool as error:
            logging.getLogger(__name__).error("A worker died. %s", error)
            # Compiled libraries abort when they are refused memory. No other death points to the limit.
            aborted = self._process and self._process.exitcode == -signal.SIGABRT
            return Outcome.OUT_OF_MEMORY if aborted else Outcome.FAILED, b""
        finally:
            if outcome in (None, Outcome.OUT_OF_MEMORY):
                await self.stop()

    async def stop(self) -> None:
        self._stopping = self._stopping or asyncio.create_task(asyncio.to_thread(self._kill))
        await asyncio.shield(self._stopping)

    def _kill(self) -> None:
        if self._transfer:  # loky would hold on to a half-sent body for ever
            wait([self._transfer], _TRANSFER_SECONDS)
        self._executor.shutdown(wait=False, kill_workers=True)  # its own wait never ends after half a reply
        if self._process:
            self._process.join()
        self._folder.cleanup()
