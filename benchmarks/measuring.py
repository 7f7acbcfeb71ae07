"""What the benchmarks share: the cost of a piece of work, and Peerage's command and servers as child processes."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from threading import Thread
from typing import NamedTuple

import psutil

PEERAGE = [sys.executable, "-m", "peerage"]


class Cost(NamedTuple):
    """Seconds. A busy machine disturbs the processor's far less."""

    wall: float
    processor: float


def cost(work, repeats=1):
    """The quickest of some calls of `work`. Processor time includes every process that this one has started."""
    runs = []
    for _ in range(repeats):
        used, began = _processor_seconds(), time.perf_counter()
        work()
        runs.append(Cost(time.perf_counter() - began, _processor_seconds() - used))
    return min(runs)


def _processor_seconds():
    running = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            running += sum(child.cpu_times()[:4])
    return time.process_time() + sum(os.times()[2:4]) + running


def command(*arguments, program=PEERAGE, **environment):
    done = subprocess.run(
        [*program, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())


@contextmanager
def serving(*arguments):
    """Run `peerage serve` on a free port of loopback, and give the address that it prints."""
    with subprocess.Popen([*PEERAGE, "serve", *arguments, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+[\w/]", line)))
            Thread(target=server.stdout.read, daemon=True).start()
            yield address
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
