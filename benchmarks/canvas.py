"""Time each Canvas reader, and `import`, on a generated class with five reviews each and four criteria.

python benchmarks/canvas.py [REVIEWS]

Times are processor seconds. The API is the tests' server on loopback, so they include that server's and no network's.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

import peerage
from peerage.course.tables import Remarks
from peerage.formats import Sources
from peerage.formats.platforms import canvas_api

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from canvas_server import TOKEN, Canvas

SAUDER = "user_id,assessor_id,State,Assessor,Assessee,Total Score (20.0),a (5.0),b (5.0),c (5.0),d (5.0),a comment"
LONGHORN = "Student Name,Grader Name,Grade Assigned,Grade Average,Submission Comments,Comments for Criteria #1"


def timed(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def main(reviews=50_000):
    size, draw = int(reviews) // 5, random.Random(0)
    canvas = Canvas(range(1, size + 1), [(name, 5) for name in "abcd"], page=100)
    sauder, longhorn = [SAUDER], [LONGHORN]
    for author in range(1, size + 1):
        given = {(author + step) % size + 1: draw.choices(range(6), k=4) for step in range(5)}
        mean = sum(map(sum, given.values())) / 5
        for grader, marks in given.items():
            canvas.review(grader, author, *marks)
            scores = ",".join(map(str, [sum(marks), *marks]))
            sauder.append(f"{author},{grader},completed,Student {grader},Student {author},{scores},Clear and short")
            longhorn.append(f"Student {author},Student {grader},{sum(marks)},{mean}" + ",,Clear" * (grader % 2))
    os.environ["CANVAS_TOKEN"] = TOKEN
    print(f"{size * 5:,} reviews {'read s':>10} {'import s':>9} {'refresh s':>10}")
    with tempfile.TemporaryDirectory() as folder, canvas.serving():
        sources = {"API": canvas.url}
        for name, lines in (("Sauder", sauder), ("Longhorn", longhorn)):
            sources[name] = Path(folder, f"{name}.csv")
            sources[name].write_text("\n".join(lines))
        for name, source in sources.items():
            read = timed(canvas_api.fetch, source, Remarks()) if name == "API" else timed(Sources.find(source).read)
            first, again = (timed(peerage.import_course, source, Path(folder, name)) for _ in range(2))
            print(f"{name:14} {read:10.2f} {first:9.2f} {again:10.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
