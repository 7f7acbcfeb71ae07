"""Turn the responses in an ORA data report into a course."""

from pathlib import Path

import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.tables import ROW, Remarks, Table
from ...sheets.files import head_of
from ..headers import header_index, numbers, under_header
from ..labels import named_apart, paragraphs
from . import MARKERS
from .cells import as_time, marks_in, sheets_in
from .evidence import PEER, SELF, STAFF, cancelled, is_confirmed, problems_of, with_faults
from .layouts import criteria_named

_TITLES = {
    "student": "Anonymized Student ID",
    "details": "Assessment Details",
    "scores": "Assessment Scores",
    "location": "Location",
    "problem": "Problem Name",
    "item": "Item ID",
    "username": "Username",
    "submitted": "Date/Time Response Submitted",
    "earned": "Final Score Points Earned",
    "possible": "Final Score Points Possible",
    "statements": "Feedback Statements Selected",
}
_NEEDED = (("student",), ("details",), ("scores",))
_APPEAL = "I disagree with one or more of the peer assessments"
_CANCELLED = "cancelled in Open edX"
_WORK = ("assignment", "submission")
_FAULTY, _CURRENT = pl.col("fault").is_not_null(), pl.col("replaced").is_null()


def read(path: Path, remarks: Remarks, grid: pl.DataFrame) -> dict[str, Table]:
    table = _responses(path, grid)
    appeals = table.rows.filter(pl.col("statements").str.contains(_APPEAL, literal=True))
    remarks.note(table, appeals, "the author disagrees with a peer assessment of this response")
    sheets, marks, doubtful = _believed_sheets(table, remarks)
    students = _students(table.rows, sheets)
    responses = _placed(table.rows, sheets, students)
    remarks.note(table, responses.filter(~_CURRENT), pl.format("not counted: {}", "replaced"))
    placing = responses.select(ROW, *_WORK, "replaced", "top", "changed")
    sheets = with_faults(placing.join(sheets, on=ROW, maintain_order="left_right"))
    sheets = sheets.with_columns(score=_on_scale("total", "out_of"), grader=_id_of("scorer", students))
    criteria = _criteria(sheets, marks, remarks)
    current = responses.filter(_CURRENT)
    rows = {
        "reviews": _reviews(table.holding(sheets.filter(~STAFF)), marks, criteria, remarks),
        "staff": _staff(table.holding(current), sheets.filter(_CURRENT), marks, remarks),
        "authors": current.select(ROW, *_WORK, student="submission", platform_grade=_on_scale("earned", "possible")),
    }
    if rows["reviews"].is_empty():
        raise PeerageError(f"{path.name} holds no peer or self assessments. Generate it again once there are some.")
    explained = ~STAFF & pl.col("changed") & pl.col("form").is_not_null()
    if doubtful := doubtful + sheets.filter(_FAULTY, _CURRENT, ~explained).height:
        remarks.say(
            f"Not counted: {counted(doubtful, 'assessment')} that cannot be told from students' feedback text "
            "or read in full. The notes name the rows; check them in Open edX."
        )
    tables = {kind: Table.of(kind, each, path.name) for kind, each in rows.items() if each.height}
    assignments = responses.select("assignment", max="top").unique(maintain_order=True)
    return tables | {"assignments": Table.of("assignments", assignments), "students": Table.of("students", students)}


def _responses(path: Path, grid: pl.DataFrame) -> Table:
    index = header_index(head_of(grid), MARKERS) or 0
    table = under_header(grid, index, _TITLES, _NEEDED, path.name, "Use the whole ORA report.")
    table = table.holding(rows := table.rows.with_columns(pl.col("earned", "possible").replace("None", None)))
    table.refuse(rows.filter(pl.col("student").is_null()), f"{_TITLES['student']} is blank. Remove the row.")
    if table.has("location"):
        table.refuse(rows.filter(pl.col("location").is_null()), "Location is blank. Fill it in or remove the row.")
    else:
        # Item ID names the problem in some releases. In others it numbers the pair of student and problem.
        location = pl.when(pl.col("item").str.contains("openassessment")).then("item")
        table = table.holding(table.rows.with_columns(location=pl.coalesce(location, "problem", pl.lit(path.stem))))
        table.refuse(
            table.rows.filter(pl.col("item").n_unique().over("student", "location") > 1),
            "the report holds several problems and does not name them. Add a Location column, or split the file.",
        )
    # A report is of one course, so the block's id, at the end of the location, tells problems apart.
    table = table.holding(table.rows.with_columns(pl.col("location").str.replace(r"^block-v1:.*@", "")))
    earned, possible = (numbers(table, name, _TITLES[name]) for name in ("earned", "possible"))
    scored = pl.col("possible") != 0  # 0 of 0 marks a score that was reset
    rows = table.rows.with_columns(earned, possible, as_time(pl.col("submitted")))
    return table.holding(rows.with_columns(pl.when(scored.fill_null(True)).then(pl.col("earned", "possible"))))


def _believed_sheets(table: Table, remarks: Remarks) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The assessments and their marks, and how many were left out because feedback could have made them up."""
    sheets, imitations = sheets_in(table)
    remarks.note(table, imitations, _about("seems to be text in a student's feedback: not counted"))
    responses = table.rows.select(ROW, "location", "student", "submitted", "earned", "possible")
    sheets, marks = marks_in(sheets.join(responses, on=ROW, maintain_order="left"))
    sheets = sheets.with_columns(confirmed=is_confirmed(sheets, responses["student"]))
    remarks.note(table, sheets.filter(~(PEER | SELF | STAFF)), _about("is not by a peer, self or staff"))
    sheets = sheets.filter(PEER | SELF | STAFF)
    doubted = sheets.filter(~pl.col("confirmed"))
    reason = "follows a student's feedback, and nothing else in the report confirms it: not counted"
    remarks.note(table, doubted, _about(reason))
    return sheets.filter("confirmed"), marks, imitations.height + doubted.height


def _about(reason: str, *details: str) -> pl.Expr:
    return pl.format("assessment #{} " + reason, "number", *details)


def _students(responses: pl.DataFrame, sheets: pl.DataFrame) -> pl.DataFrame:
    """Authors and reviewers. A username that follows feedback is believed only if nobody else has it."""
    reviewers = sheets.filter(~STAFF).sort("after_feedback", maintain_order=True)
    people = pl.concat([responses.select("username", edx_id="student"), reviewers.select("username", edx_id="scorer")])
    named = people.drop_nulls().unique("edx_id", keep="first", maintain_order=True).unique("username", keep="first")
    people = people.select("edx_id").unique().join(named, on="edx_id", how="left").sort("edx_id")
    return people.select(pl.coalesce("username", "edx_id").alias("student"), "username", "edx_id")


def _id_of(person: str, students: pl.DataFrame) -> pl.Expr:
    return pl.col(person).replace(students["edx_id"], students["student"])


def _placed(responses: pl.DataFrame, sheets: pl.DataFrame, students: pl.DataFrame) -> pl.DataFrame:
    """The responses, by problem in the order they began, with their names and why any is `replaced`."""
    titles = responses.group_by("location").agg(pl.col("problem").max().fill_null(""))
    responses = responses.join(sheets.group_by(ROW).agg(assessed=pl.col("time").max()), on=ROW, how="left")
    responses = responses.join(problems_of(responses, sheets), on="location")
    latest = responses.sort("submitted", "assessed", "details", -pl.col(ROW)).unique(
        ["location", "student"], keep="last"
    )
    responses = responses.join(latest.select("location", "student", latest=ROW), on=["location", "student"])
    again = pl.format("the student responded again, in row {}", "latest")
    return responses.with_columns(
        assignment=pl.col("location").replace(named_apart(dict(titles.iter_rows()))),
        submission=_id_of("student", students),
        replaced=pl.when(pl.col(ROW) != pl.col("latest")).then(again),
    ).sort(pl.coalesce("submitted", "assessed").min().over("location"), "location", ROW)


def _on_scale(points: str, out_of: str) -> pl.Expr:
    return (pl.col(points) * pl.col("top") / pl.col(out_of)).fill_null(pl.col(points))


def _criteria(sheets: pl.DataFrame, marks: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """The `criterion` at each place of the rubrics that did not change."""
    seen = marks.drop_nulls("labels").join(sheets.select("sheet", "assignment", "form"), on="sheet")
    seen = seen.select("assignment", "form", "place", "labels").unique()
    places = seen.group_by("assignment", "form", "place").agg("labels").sort("place")
    forms = places.group_by("assignment", "form").agg("labels")
    named = [(assignment, criteria_named(labels)) for assignment, _, labels in forms.iter_rows()]
    changed = sheets.filter("changed")["assignment"].unique(maintain_order=True).to_list()
    for name in changed:
        sets = sorted(f"[{', '.join(criteria)}]" for assignment, criteria in named if assignment == name)
        remarks.say(
            f"The rubric of {name} changed (criteria: {listed(sets, len(sets), 5)}). "
            "A review counts as a share of its own version's points, and is set aside where the report omits them."
        )
    rows = [(name, *each) for name, criteria in named if name not in changed for each in enumerate(criteria, 1)]
    return pl.DataFrame(rows, {"assignment": pl.String, "place": pl.UInt32, "criterion": pl.String}, orient="row")


def _reviews(table: Table, marks: pl.DataFrame, criteria: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """A row for each criterion, or one with the total. The overall feedback follows the last criterion's."""
    sheets = table.rows
    unused = sheets.filter(~_FAULTY, _CURRENT, pl.col("earned").is_not_null(), used="False")
    remarks.note(table, unused, _about("counts here, but not in Open edX's grade"))
    if unused.height:
        remarks.say(
            f"Open edX left {counted(unused.height, 'peer review')} out of its own grades, which take each "
            "criterion's median over the first few only. They all count here, so the grades can differ."
        )
    sound, is_whole = sheets.filter(~_FAULTY), pl.col("changed") | pl.col("form").is_null()
    parts = marks.join(sound.filter(~is_whole).select("sheet", "assignment"), on="sheet", maintain_order="left")
    parts = parts.join(criteria, on=["assignment", "place"], maintain_order="left")
    wholes = sound.filter(is_whole).select("sheet", "score")
    comments = marks.join(wholes, on="sheet", how="semi", maintain_order="left").drop_nulls("comment")
    wholes = wholes.join(comments.group_by("sheet").agg(pl.col("comment").str.join("\n\n")), on="sheet", how="left")
    parts = parts.select("sheet", "criterion", "comment", score=pl.col("points").cast(pl.Float64))
    excluded = pl.coalesce("replaced", pl.format("assessment #{}: {}", "number", "fault"))
    overall = pl.when(~_FAULTY).then("overall")
    rows = sheets.select(ROW, "sheet", *_WORK, "grader", "time", excluded=excluded, overall=overall)
    rows = rows.join(pl.concat([parts, wholes], how="diagonal"), on="sheet", how="left", maintain_order="left_right")
    is_last = pl.col("sheet").ne_missing(pl.col("sheet").shift(-1))
    return rows.with_columns(paragraphs(pl.col("comment"), pl.when(is_last).then("overall"))).drop("sheet", "overall")


def _staff(responses: Table, sheets: pl.DataFrame, marks: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """A zero for cancelled work. Otherwise the staff assessment that gave the final score, or else the latest."""
    zeros = responses.rows.filter(pl.col(ROW).is_in(cancelled(sheets.filter(~_FAULTY), marks).implode()))
    remarks.note(responses, zeros, f"the final score is 0 although the assessments give more: read as {_CANCELLED}")
    if zeros.height:
        names = listed(zeros.select(pl.format("{} in {}", "submission", "assignment")).to_series(), zeros.height, 5)
        remarks.say(f"Given 0 as {_CANCELLED}, where the final score is 0 although the assessments give more: {names}.")
    remarks.note(responses, sheets.filter(STAFF, _FAULTY), _about("by staff is not used: {}", "fault"))
    usable = sheets.filter(STAFF, ~_FAULTY).drop_nulls("total").join(zeros, on=ROW, how="anti")
    usable = usable.sort(pl.col("total").eq_missing(pl.col("earned")), "time", maintain_order=True)
    usable = usable.with_columns(last=pl.col("number").last().over(ROW))
    stands = pl.col("number") == pl.col("last")
    remarks.note(responses, usable.filter(~stands), "staff " + _about("is replaced by #{}", "last"))
    zeros = zeros.select(ROW, *_WORK, score=0.0, reason=pl.lit(_CANCELLED))
    return pl.concat([usable.filter(stands).select(ROW, *_WORK, "score"), zeros], how="diagonal").sort(ROW)
