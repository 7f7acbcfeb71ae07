"""Time every method, reader, export and page, through the library, the command line, the HTTP API and the app.

    python benchmarks/everything.py --size 20000 --shape everyone friends --way library --job 'method:*' read

Whatever is not chosen is run in full, which takes hours. Each line of output is one case, with tabs between the
columns. Memory is sampled, and is the sum over the processes that do the work. Needs Linux or macOS.
"""

import argparse
import os
import time
from contextlib import suppress
from fnmatch import fnmatch
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from jobs import JOBS, Case, NotApplicable
from measuring import cost
from shapes import SHAPES, write_course

SIZES = 200, 20_000, 1_000_000
SERVERS = "api", "app"  # one process answers all of a course's jobs; the other ways start afresh for each
SAMPLE_SECONDS = 0.03
PREPARATION_SECONDS = 600

processes = get_context("forkserver")
processes.set_forkserver_preload(["jobs", "peerage.api.grade", "peerage.methods.auto"])


def work(way, names, course, scratch, pipe):
    """For each job, say when it is prepared, and then what it cost or why it failed."""
    with Case(course, scratch) as case:
        for name in names:
            try:
                timed = JOBS[way][name](case)
                pipe.send(None)
                pipe.send("{:.2f}\t{:.2f}".format(*cost(timed)))
            except NotApplicable:
                pipe.send("not applicable")
            except Exception as error:
                pipe.send(f"failed: {' '.join(str(error).split())[-200:] or repr(error)}")


def watch(worker, pipe, seconds, gigabytes, with_worker):
    """The worker's next message and the peak memory until then. Passing a limit raises `TimeoutError`."""
    end, peak = time.monotonic() + seconds, 0
    while True:
        with suppress(psutil.NoSuchProcess):
            family = worker.children(recursive=True) + [worker] * with_worker
            peak = max(peak, sum(process.memory_info().rss for process in family) / 1e9)
        if peak > gigabytes or time.monotonic() > end:
            raise TimeoutError(
                f"stopped: over {gigabytes:g} GB" if peak > gigabytes else f"stopped: over {seconds:g} s"
            )
        if pipe.poll(SAMPLE_SECONDS):
            return pipe.recv(), peak


def measure(way, names, course, limits):
    """Each job's name and outcome. After a job that is stopped, the rest get a new worker."""
    waiting = list(names)
    while waiting:
        batch, (pipe, theirs) = waiting[: None if way in SERVERS else 1], processes.Pipe()
        with TemporaryDirectory() as scratch:
            (process := processes.Process(target=work, args=(way, batch, course, Path(scratch), theirs))).start()
            theirs.close()
            worker = psutil.Process(process.pid)
            try:
                for name in batch:
                    waiting.remove(name)
                    outcome, _ = watch(worker, pipe, PREPARATION_SECONDS, limits.gigabytes, True)
                    if outcome is None:
                        outcome, peak = watch(worker, pipe, limits.seconds, limits.gigabytes, way == "library")
                        outcome += f"\t{peak:.2f}" * outcome[0].isdigit()
                    yield name, outcome
            except (TimeoutError, EOFError) as error:
                with suppress(psutil.NoSuchProcess):
                    for each in [*worker.children(recursive=True), worker]:
                        each.kill()
                yield name, str(error) or "failed: the process died"
            process.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", nargs="+", type=int, default=SIZES, help="numbers of scores")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--way", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--job", nargs="+", default=["*"], help="names, in which * stands for anything")
    parser.add_argument("--seconds", type=float, default=120, help="the time-out of each case")
    parser.add_argument("--gigabytes", type=float, default=8, help="the memory cap of each case")
    chosen = parser.parse_args()
    jobs = {way: [name for name in JOBS[way] if any(fnmatch(name, each) for each in chosen.job)] for way in chosen.way}
    if not any(jobs.values()):
        parser.error(f"choose jobs from: {', '.join(dict.fromkeys(name for way in chosen.way for name in JOBS[way]))}")

    print("shape", "scores", "way", "job", "load", "wall s", "processor s", "peak GB", sep="\t")
    for size, shape in product(chosen.size, chosen.shape):
        with TemporaryDirectory() as folder:
            scores = write_course(course := Path(folder, "course"), shape, size)
            for way, names in jobs.items():
                for name, outcome in measure(way, names, course, chosen):
                    print(shape, scores, way, name, f"{os.getloadavg()[0]:.1f}", outcome, sep="\t", flush=True)


if __name__ == "__main__":
    main()
