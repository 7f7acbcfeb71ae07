"""What runs in a worker process: its limits, and one attempt at a request."""

import os
import shutil
import sys
import time
import traceback
from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name
from threading import Thread

from ...course.errors import PeerageError
from ...sheets import limits
from .capacity import Capacity


class Outcome(Enum):
    DONE = auto()
    REFUSED = auto()
    TOO_SLOW = auto()
    OUT_OF_MEMORY = auto()
    FAILED = auto()


Answer = tuple[Outcome, bytes]  # with the reply, or the reason for a refusal


class TooSlow(Exception):
    """This request belongs in the slow lane."""


@dataclass(frozen=True)
class Posted:
    body: bytes
    content_type: str
    may_be_slow: bool = False


_taken: list[Posted] = []  # between `take` and `attempt`


def prepare(folder: str, niceness: int, capacity: Capacity) -> None:
    limits.CELLS = capacity.cells
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold students' data
        if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] < capacity.memory_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (capacity.memory_bytes, capacity.memory_bytes))
    if sys.platform != "win32":
        os.nice(niceness)
        os.setsid()  # Ctrl+C is for the server
    os.dup2(2, 1)  # whatever a library prints goes to the log
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(folder)
    Thread(target=_end_with_server, args=(os.getppid(), folder), daemon=True).start()


def _end_with_server(server: int, folder: str) -> None:
    """A server that is killed cannot stop its workers, and loky's would wait for ever."""
    while os.getppid() == server:
        time.sleep(1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def take(posted: Posted) -> None:
    _taken.append(posted)


def attempt(function: str) -> Answer:
    """Call `function` on the request that was taken. It is named as module:name, so that only workers import it."""
    try:
        return Outcome.DONE, resolve_name(function)(_taken.pop())
    except PeerageError as error:
        return Outcome.REFUSED, str(error).encode(errors="backslashreplace")
    except TooSlow:
        return Outcome.TOO_SLOW, b""
    except MemoryError:
        return Outcome.OUT_OF_MEMORY, b""
    except BaseException:  # a panic in Polars is no `Exception`
        traceback.print_exc()
        return Outcome.FAILED, b""
