"""Everything that a user can ask for, by way and by name. A job prepares a `Case` and returns the work to time."""

import html
import json
import re
import shutil
import sys
from contextlib import ExitStack
from functools import cached_property, partial
from multiprocessing import get_context

import httpx2
import polars as pl
import sources
from measuring import command, serving

import peerage
from peerage.gradebook.uploads.formats import UPLOAD_FORMATS
from peerage.methods import METHODS
from peerage.store import LoadedCourse

POLARS = """
import sys, polars as pl
reviews = pl.read_csv(sys.argv[1] + "/reviews.csv")
reviews.group_by("assignment", "submission").agg(pl.col("score").mean()).write_csv(sys.argv[2])
"""


class NotApplicable(Exception):
    """The job's format cannot hold a course of this shape."""


class Case(ExitStack):
    """A copy of a course to work on, and any servers that its jobs have asked for."""

    def __init__(self, original, scratch):
        super().__init__()
        self.original, self.scratch, self.out = original, scratch, scratch / "out"
        self.course = shutil.copytree(original, scratch / "course")

    def table(self, kind, **options):
        return pl.read_csv(self.original / f"{kind}.csv", **options)

    @cached_property
    def review(self):
        """The assignment, grader and submission of one review."""
        return self.table("reviews", n_rows=20).drop_nulls("score").row(0, named=True)

    def source(self, writer):
        """The reviews in another format, written once and by another process, whose memory is not counted."""
        folder = self.original.with_name(writer.__name__)
        if writer not in sources.TABLES:
            self._one_assignment()
        if not any(folder.glob("*")):
            folder.mkdir(exist_ok=True)
            with get_context("spawn").Pool(1) as pool:
                pool.apply(_write_source, (writer, self.original, folder))
        return next(folder.iterdir())

    def site(self, server):
        self._one_assignment()
        return self.enter_context(server(self.table("reviews")))

    def _one_assignment(self):
        if self.table("assignments").height > 1:
            raise NotApplicable

    @cached_property
    def api(self):
        return self._client("health", "--api")

    @cached_property
    def app(self):
        return self._client("", self.course, "--no-browser")

    def _client(self, first_page, *arguments):
        address = self.enter_context(serving(*arguments))
        hooks = {"response": [_refuse_failure]}
        client = httpx2.Client(
            base_url=address, timeout=None, trust_env=False, follow_redirects=True, event_hooks=hooks
        )
        self.enter_context(client).get(first_page)
        return client


def _write_source(writer, course, folder):
    writer(pl.read_csv(course / "reviews.csv"), folder)


def _refuse_failure(response):
    if response.is_error:
        raise RuntimeError(f"{response.status_code}: {re.sub(r'(?s).*<main|<[^>]*>', '', response.read().decode())}")


def _canvas_download(case):
    columns = {"Student": "name", "ID": pl.row_index() + 1, "SIS Login ID": "email", "Section": pl.lit("A")}
    marks = {f"{name} ({id})": None for id, name in enumerate(case.table("assignments")["assignment"], 1)}
    header, rows = case.table("students").reverse().select(**columns, **marks).write_csv().split("\n", 1)
    (path := case.scratch / "download.csv").write_text(f"{header}\nPoints Possible,,,{',20' * len(marks)}\n{rows}")
    return path


def _library(name, *arguments, **options):
    return partial(getattr(peerage, name), *arguments, **options)


def _command(name, *arguments, **options):
    """The command that does what the library's function does."""
    words = [name.removesuffix("_course"), *arguments]
    for option, value in options.items():
        words += [f"--{'' if value else 'no-'}{option}"] if isinstance(value, bool) else [f"--{option}", value]
    return partial(command, *words)


def _shared(call):
    """The jobs that the library and the command line both offer. Gradebooks use the mean, to leave the fit out."""

    def grade(method):
        return lambda case: call("grade", case.course, method=method, out=case.out, report=False)

    def export(file="upload.csv", **options):
        return lambda case: call("export", case.course, method="mean", out=case.scratch / file, **options)

    def explain(case):
        return call("explain", case.course, case.review["submission"], assignment=case.review["assignment"])

    def importing(find, origin):
        return lambda case: call("import_course", find(case, origin), out=case.out)

    return {
        **{f"method:{method}": grade(method) for method in METHODS},
        **{f"import:{each.__name__}": importing(Case.source, each) for each in sources.TABLES + sources.EXPORTS},
        **{f"import:{each.__name__}": importing(Case.site, each) for each in sources.SITES},
        **{f"export:{layout}": export(to=layout) for layout in [*UPLOAD_FORMATS, "plain"]},
        "export:xlsx": export("upload.xlsx"),
        "export:template": lambda case: export(template=_canvas_download(case))(case),
        "release": lambda case: call("release", case.course, method="mean"),
        "page:report": lambda case: call("grade", case.course, out=case.out),
        "page:feedback": lambda case: call("feedback", case.course, out=case.out, draft=True),
        "explain": explain,
        "allocate": lambda case: call("allocate", case.course, assignment="next", out=case.out),
    }


def _post_course(method):
    def job(case):
        files = {path.stem: (path.name, path.read_bytes()) for path in case.original.glob("*.csv")}
        return partial(case.api.post, "v1/grade", files=files, data={"options": json.dumps({"method": method})})

    return job


def _post_peerlogic(case):
    body, headers = case.source(sources.expertiza_json).read_bytes(), {"Content-Type": "application/json"}
    return partial(case.api.post, "calculations/reputation_algorithms", content=body, headers=headers)


def _page(path, **fields):
    return lambda case: partial(case.app.get, path, params={name: case.review[of] for name, of in fields.items()})


def _submit(page, action, **typed):
    """Send the page's first form for `action`, and fetch the page that follows."""

    def job(case):
        text = page(case)().text
        url, form = re.search(rf'(?s)method="post" action="([^"]*/{action}\b[^"]*)"(.*?)</form>', text).groups()
        filled = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
        fields = {name: html.unescape(value) for name, value in filled} | typed
        fields |= dict.fromkeys(re.findall(r'name="(include\.[^"]+)" checked', form), "on")
        return partial(case.app.post, case.app.base_url.join(html.unescape(url)), data=fields)

    return job


def _upload(writer):
    def job(case):
        path = case.source(writer)
        return partial(
            case.app.post, "import", files={"export": (path.name, path.read_bytes())}, data={"replace": "on"}
        )

    return job


_WHOLE_COURSE = "checks", "report", "class", "comments", "feedback", "releases", "allocate"
_WORK = _page("work", assignment="assignment", submission="submission")

JOBS = {
    "library": _shared(_library)
    | {
        "read": lambda case: lambda: LoadedCourse.open(case.course).course,
        "compare": lambda case: _library("compare", case.course, ["auto", "hamer"], jobs=1),
    },
    "command": _shared(_command)
    | {
        "help": lambda case: partial(command, "--help"),
        "polars": lambda case: partial(command, case.course, case.out, program=[sys.executable, "-c", POLARS]),
        "compare": lambda case: _command("compare", case.course, "--method=auto", "--method=hamer", jobs=1),
    },
    "api": {f"method:{method}": _post_course(method) for method in METHODS} | {"peerlogic": _post_peerlogic},
    "app": {
        "page:overview": _page(""),
        "page:assignment": _page("assignment", name="assignment"),
        "page:work": _WORK,
        "page:student": _page("student", id="grader"),
        **{f"page:{name}": _page(name) for name in _WHOLE_COURSE},
        "mark": _submit(_page("checks"), "mark", score="1"),
        "set-aside": _submit(_WORK, "review"),
        "export:preview": _submit(_page("gradebook"), "gradebook"),
        "import:csv": _upload(sources.csv),
    },
}
