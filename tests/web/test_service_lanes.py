"""The limits on time, memory and requests in hand, with stand-ins for the work."""

import asyncio
import os
import signal
import sys
import threading
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import httpx2
import psutil
import pytest
from fastapi import FastAPI, Request

from peerage.web.limits import SizeLimit
from peerage.web.service.capacity import Capacity, LaneSize
from peerage.web.service.dispatcher import Dispatcher
from peerage.web.service.worker import Outcome, Posted

SMALL = Capacity(LaneSize(1, 4, 60), LaneSize(1, 1, 60, niceness=1), quick_bytes=20, memory_bytes=2**28)
JOBS = """
import json, os, time
from peerage.web.service.worker import TooSlow

def answer(posted):
    if b"hang" in posted.body:
        open("upload", "w").close()
        time.sleep(600)
    if posted.body == b"long" and not posted.may_be_slow:
        raise TooSlow
    if posted.body == b"greedy":
        bytearray(2**29)
    if posted.body == b"greedy in Rust":
        import polars
        polars.int_range(2**29, eager=True)
    if posted.body == b"broken":
        raise KeyError("secret")
    print("noise")
    return json.dumps({"slow": posted.may_be_slow, "process": os.getpid(), "folder": os.getcwd()}).encode()
"""


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    (tmp_path / "stand_in.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)


@asynccontextmanager
async def serving(capacity=SMALL):
    dispatcher, app = Dispatcher(capacity), FastAPI()
    app.add_middleware(SizeLimit, most_bytes=100)

    @app.post("/")
    async def work(request: Request):
        return await dispatcher.answer(request, "stand_in:answer")

    try:
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://service") as client:
            yield dispatcher, lambda body: client.post("/", content=body)
    finally:
        await asyncio.gather(dispatcher.quick.close(), dispatcher.slow.close())


def test_a_full_slow_lane_refuses_large_requests_and_leaves_small_ones_alone():
    async def scenario():
        async with serving() as (_, post):
            before = (await post(b"long")).json()
            assert before["slow"]
            hanging = asyncio.create_task(post(b"hang" * 10))
            while not Path(before["folder"], "upload").exists():
                await asyncio.sleep(0.01)
            for body in (b"x" * 40, b"long"):
                refused = await post(body)
                assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
            assert not (await post(b"small")).json()["slow"]
            hanging.cancel()  # as a server that is shutting down does
            await asyncio.sleep(0)
        assert not Path(before["folder"]).exists()
        with pytest.raises(ProcessLookupError):
            os.kill(before["process"], 0)

    asyncio.run(scenario())


def test_work_past_the_time_limits_is_stopped():
    async def scenario():
        async with serving() as (dispatcher, post):
            dispatcher.quick.size, dispatcher.slow.size = (
                replace(size, seconds=0.1) for size in (SMALL.quick, SMALL.slow)
            )
            refused = await post(b"hang")
            assert refused.status_code == 413 and "seconds" in refused.json()["detail"]
            dispatcher.quick.size = SMALL.quick
            assert (await post(b"small")).status_code == 200

    asyncio.run(scenario())


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
def test_the_service_outlives_a_failure_and_a_lack_of_memory():
    async def scenario():
        async with serving() as (_, post):
            broken, greedy, after = [await post(body) for body in (b"broken", b"greedy", b"small")]
            assert broken.status_code == 500 and "secret" not in broken.text
            assert greedy.status_code == 413 and "memory" in greedy.text
            assert after.status_code == 200

    asyncio.run(scenario())


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
def test_a_library_that_aborts_for_lack_of_memory_is_answered_as_such():
    async def scenario():
        async with serving(replace(SMALL, memory_bytes=2**30)) as (_, post):
            greedy = await post(b"greedy in Rust")
            assert greedy.status_code == 413 and "memory" in greedy.text

    asyncio.run(scenario())


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_that_is_killed_is_replaced_and_memory_is_not_blamed(ending):
    async def scenario():
        async with serving() as (_, post):
            busy = (await post(b"small")).json()
            hanging = asyncio.create_task(post(b"hang"))
            while not Path(busy["folder"], "upload").exists():
                await asyncio.sleep(0.01)
            os.kill(busy["process"], ending)
            killed = await hanging
            assert killed.status_code == 500 and "memory" not in killed.text
            assert not Path(busy["folder"]).exists()
            idle = (await post(b"small")).json()
            os.kill(idle["process"], ending)
            while psutil.pid_exists(idle["process"]):
                await asyncio.sleep(0.01)
            assert (await post(b"small")).status_code == 200

    asyncio.run(scenario())


def test_a_worker_stopped_while_it_takes_in_a_body_leaves_no_thread_holding_it():
    async def scenario():
        async with serving() as (dispatcher, post):
            await post(b"small")
            dispatcher.quick.size = replace(SMALL.quick, seconds=0.005)
            outcome, _ = await dispatcher.quick.run("stand_in:answer", Posted(b"hang" * 2**23, ""))
            assert outcome is Outcome.TOO_SLOW

    before = set(threading.enumerate())
    asyncio.run(scenario())
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


@pytest.mark.parametrize(("pause", "status"), [(0, 413), (60, 408)])
def test_a_body_of_no_stated_length_cannot_go_on_for_ever(pause, status):
    async def endless():
        while True:
            yield b"x" * 10
            await asyncio.sleep(pause)

    async def scenario():
        async with serving(replace(SMALL, arrival_seconds=0.05 if pause else 60)) as (_, post):
            assert (await post(endless())).status_code == status

    asyncio.run(scenario())
