"""Time each platform's reader, and the whole `peerage grade` command, on a generated course.

python benchmarks/platforms.py [REVIEWS] [READER ...]

Each piece of work has four reviews, and where the format allows, each review has four criteria and comments.
CPU seconds are shown beside wall time, since a busy machine disturbs them less.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from peerage.course.tables import Remarks
from peerage.formats.platforms import edx, expertiza, moodle

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from formats.platforms import edx_files, expertiza_files, moodle_files

COMMENT = "The argument is clear, but the second part needs evidence."


def course(reviews):
    """For each author, numbered from 1, their reviews' ids, reviewers and marks out of 5."""
    students, draw = reviews // 4, random.Random(0)
    return {
        author: [(4 * author + n, (author + n) % students + 1, draw.choices(range(6), k=4)) for n in range(4)]
        for author in range(1, students + 1)
    }


@contextmanager
def moodle_backup(work, folder):
    submissions = (
        moodle_files.submission(
            author, *(moodle_files.assessment(id, by, 5 * sum(marks), marks, comment=COMMENT) for id, by, marks in got)
        )
        for author, got in work.items()
    )
    xml = moodle_files.workshop(*submissions, form=moodle_files.accumulative(*[(5, 1)] * 4))
    files = moodle_files.backup_files(xml, users=[f"user{n}" for n in work])
    yield moodle.read, moodle_files.pack(folder / "backup.mbz", files)


@contextmanager
def moodle_service(work, folder):
    os.environ["MOODLE_TOKEN"] = moodle_files.TOKEN
    reviews = [(by, author, 5 * sum(marks)) for author, got in work.items() for _, by, marks in got]
    with moodle_files.Site([f"user{n}" for n in work], reviews).served() as url:
        yield moodle.fetch, url


@contextmanager
def edx_report(work, folder):
    def assessment(id, by, marks):
        parts = [(f"c{n}", mark, COMMENT) for n, mark in enumerate(marks)]
        return edx_files.Assessment(id, f"{by:032x}", parts, feedback=COMMENT)

    rows = (
        edx_files.response(f"{author:032x}", *(assessment(*review) for review in got), earned=10, possible=20)
        for author, got in work.items()
    )
    yield edx.read, edx_files.report(folder / "ORA_data.csv", *rows)


@contextmanager
def expertiza_details(work, folder):
    reviews = [(f"user{by}", f"team{author}", marks) for author, got in work.items() for _, by, marks in got]
    yield expertiza.read, expertiza_files.details(folder / "Details.csv", {expertiza_files.ROUND_1: reviews})


@contextmanager
def expertiza_json(work, folder):
    request = {f"submission{n}": {f"stu{by}": 5 * sum(marks) for _, by, marks in got} for n, got in work.items()}
    (path := folder / "request.json").write_text(json.dumps(request))
    yield expertiza.read, path


READERS = moodle_backup, moodle_service, edx_report, expertiza_details, expertiza_json


def timed(whose, job, *arguments, **options):
    """The wall and CPU seconds that a job takes."""
    began, before = time.perf_counter(), resource.getrusage(whose)
    job(*arguments, **options)
    after = resource.getrusage(whose)
    return time.perf_counter() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(reviews=50_000, *names):
    work = course(int(reviews))
    print(f"{'reader':<18} {'read s':>7} {'CPU s':>7} {'command s':>10} {'CPU s':>7}")
    for reader in (reader for reader in READERS if not names or reader.__name__ in names):
        with tempfile.TemporaryDirectory() as folder, reader(work, Path(folder)) as (read, source):
            reading = timed(resource.RUSAGE_SELF, read, source, Remarks())
            grade = ["grade", source, "--method", "mean", "--no-report", "--out", f"{folder}/out"]
            verb = grade if isinstance(source, Path) else ["import", source, "--out", f"{folder}/out"]
            command = [sys.executable, "-m", "peerage", *verb]
            whole = timed(resource.RUSAGE_CHILDREN, subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        print(f"{reader.__name__:<18} {reading[0]:7.2f} {reading[1]:7.2f} {whole[0]:10.2f} {whole[1]:7.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
