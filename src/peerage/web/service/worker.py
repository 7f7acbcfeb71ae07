"""A process that answers one request at a time, from its standard input, until that closes."""

import os
import struct
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pkgutil import resolve_name

from ...course.errors import PeerageError
from ...sheets import limits

QUESTION = struct.Struct("!IIQ")  # the lengths of the job's name, the content type and the body, which follow
ANSWER = struct.Struct("!BQ")  # the outcome, and the length of the reply or message that follows


class Outcome(IntEnum):
    DONE = 0
    REFUSED = 1
    TOO_SLOW = 2
    FAILED = 3
    DIED = 4  # which is what running out of memory comes to


class TooSlow(Exception):
    """This request belongs in the slow lane."""


@dataclass(frozen=True)
class Posted:
    body: bytes
    content_type: str
    may_be_slow: bool


def work(niceness: int, memory_bytes: int, cells: int) -> None:
    limits.CELLS = cells
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold students' data
        if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] < memory_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    if sys.platform != "win32":
        os.nice(niceness)
    questions, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    while header := questions.read(QUESTION.size):
        job, content_type, body = map(questions.read, QUESTION.unpack(header))
        outcome, reply = _attempt(resolve_name(job.decode()), Posted(body, content_type.decode(), niceness > 0))
        answers.writelines([ANSWER.pack(outcome, len(reply)), reply])
        answers.flush()
        del body, reply


def _attempt(job: Callable[[Posted], bytes], posted: Posted) -> tuple[Outcome, bytes]:
    try:
        return Outcome.DONE, job(posted)
    except PeerageError as error:
        return Outcome.REFUSED, str(error).encode(errors="backslashreplace")
    except TooSlow:
        return Outcome.TOO_SLOW, b""
    except MemoryError:
        raise
    except BaseException:  # a panic in Polars is no `Exception`
        traceback.print_exc()
        return Outcome.FAILED, b""
