"""Read Expertiza's details export: a row for each answer, in sections by round and kind of review.

The layout is that of `export_details` in Expertiza's app/models/assignment.rb.
"""

from pathlib import Path

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.remedies import Option
from ...course.tables import ROW, Remarks, Table
from ...sheets.files import head_of
from ..headers import folded, header_index, numbers, under_header
from ..labels import all_plain, named_apart, paragraphs, plain
from . import MARKERS, SELF_REVIEW, TITLE

_TITLES = {
    "team_id": "Team ID / Author ID",
    "team": "Reviewee (Team / Student Name)",
    "grader": "Reviewer",
    "question": "Question / Criterion",
    "question_id": "Question ID",
    "answer_id": "Answer / Comment ID",
    "comment": "Answer / Comment",
    "score": "Score",
}
_NEEDED = (("team", "team_id"), ("grader",), ("question", "question_id"), ("score",))  # one of each
_SECTION = r"(?i)^\s*Round\s+(?<round>\d+|Nil)\s+-\s+(?<kind>\w+Map)\s*$"
_PEER, _SELF = pl.col("kind") == "ReviewResponseMap", pl.col("kind") == "SelfReviewResponseMap"
_REVIEW = ("kind", "round", "submission", "grader")
# Every saved version of a review is exported, and answers are numbered as they are saved.
_ANSWER = pl.col("answer_id").cast(pl.Float64, strict=False)
_USUAL_TOP = 5  # a questionnaire's highest mark, unless its author changed it
_FEWEST_TICKS = 10


def read(path: Path, remarks: Remarks, grid: pl.DataFrame) -> dict[str, Table]:
    head = head_of(grid)
    table = _answers(grid, header_index(head, (*MARKERS, _TITLES["question"], _TITLES["grader"])), path.name)
    titles = (cell for row in head[:10] for cell in row if folded(cell).startswith(folded(TITLE)))
    name = next(titles, "").partition(":")[2].strip() or path.stem

    table = _reviews_of_work(table, remarks)
    for column, title in (("submission", "team"), ("grader", "grader"), ("criterion", "question")):
        table.refuse(table.rows.filter(pl.col(column).is_null()), f"{_TITLES[title]} is blank. Fill it in.")
    rows = table.rows.with_columns(
        numbers(table, "score", _TITLES["score"]),
        all_plain(table.rows["comment"]),
        assignment=pl.lit(name),
    )
    rows = _text_as_comments(table.holding(rows), remarks)
    latest = _ANSWER.filter(pl.col("score").is_not_null()).max().over(*_REVIEW, "criterion")
    replaced = pl.when(latest > _ANSWER).then(pl.lit("a later answer replaces this one"))
    # Without the teams' members, nothing else would keep a self-review from counting as a peer's.
    rows = rows.with_columns(excluded=replaced.when(_SELF).then(pl.lit(SELF_REVIEW)))

    columns = (ROW, "assignment", "round", "submission", "grader", "criterion", "score", "comment", "excluded")
    tables = {"reviews": Table.of("reviews", rows.select(columns), path.name)}
    remarks.say(
        f"Expertiza's export does not list teams' members. Give them in an authors table ({Option('authors')})."
    )
    return tables | _rubric(rows.filter(_PEER, pl.col("score").is_not_null()), remarks)


def _answers(grid: pl.DataFrame, index: int | None, file: str) -> Table:
    """The answers, each with its section's `round` and `kind`, and names for its submission and criterion."""
    if index is None:
        raise PeerageError(f"{file}: the columns cannot be told apart. Export it with commas or tabs between them.")
    table = under_header(grid, index, _TITLES, _NEEDED, file, "Export again with every box ticked.")
    title = pl.coalesce(pl.when(pl.all().str.contains(_SECTION)).then(pl.all()))
    sections = grid.select(title.str.extract_groups(_SECTION).struct.unnest())
    sections = sections.with_row_index(ROW, offset=1).cast({ROW: pl.Int64}).drop_nulls()
    reviewer = pl.col("grader")  # a title's row has none, which tells it from an answer that quotes one
    answers = table.rows.filter(reviewer.str.strip_chars(" -") != "", ~reviewer.str.contains(_SECTION))
    sections = sections.join(answers, on=ROW, how="anti", maintain_order="left")
    rows = table.rows.join(sections, on=ROW, how="anti", maintain_order="left").join_asof(sections, on=ROW)
    table.refuse(rows.filter(grader="---"), "this section's title is not understood. Use the file as it was exported.")
    problem = 'no line such as "Round 1 - ReviewResponseMap" comes before this. Use the rows in their exported order.'
    table.refuse(rows.filter(pl.col("kind").is_null()), problem)
    return table.holding(rows)


def _reviews_of_work(table: Table, remarks: Remarks) -> Table:
    """The peer and self reviews, with names for their rounds, submissions and criteria."""
    rows = table.rows
    reviewed = rows.filter(_PEER)["round"].unique()
    if reviewed.is_empty():
        raise PeerageError(f"{table.file} holds no reviews of work. Export it again once students have reviewed.")
    remarks.note(table, rows.filter(~_PEER, ~_SELF), pl.format("{}: not a review of the work, so not counted", "kind"))
    in_round = pl.col("round").is_in(reviewed.implode())
    remarks.note(table, rows.filter(_SELF, ~in_round), "a self-review in a round with no peer reviews: not counted")
    rows = rows.filter(_PEER | _SELF, in_round)
    unnumbered = pl.col("round").str.to_lowercase() == "nil"
    if len(reviewed) > 1:
        remarks.note(table, rows.filter(unnumbered), "this review names no round: read as round 0, before the others")
    rows = rows.with_columns(
        round=pl.when(unnumbered).then(pl.lit("0" if len(reviewed) > 1 else None)).otherwise("round"),
        submission=_names(rows, "team_id", "team", markup=False),
        criterion=_names(rows, "question_id", "question", markup=True),
    )
    return table.holding(rows)


def _text_as_comments(table: Table, remarks: Remarks) -> pl.DataFrame:
    """Headings and text questions, which nobody scored, are no criteria. Their answers join the review's comment."""
    is_criterion = pl.col("score").is_not_null().any().over("kind", "round", "criterion")
    rows = table.rows.with_columns(text=~is_criterion)
    is_text = pl.col("text") & ~pl.col("text").all().over(_REVIEW)
    texts, rows = rows.filter(is_text), rows.filter(~is_text)
    if texts.is_empty():
        return rows
    titles = texts["criterion"].unique(maintain_order=True)
    remarks.say(f"Read as headings or text questions, whose answers are comments: {listed(titles, len(titles), 5)}.")
    texts = texts.drop_nulls("comment")
    is_earlier = (_ANSWER.max().over(*_REVIEW, "criterion") > _ANSWER).fill_null(False)
    remarks.note(table, texts.filter(is_earlier), "a later answer replaces this one")
    answers = texts.filter(~is_earlier).group_by(_REVIEW).agg(answers=pl.col("comment").str.join("\n\n"))
    rows = rows.join(answers, on=_REVIEW, how="left", nulls_equal=True, maintain_order="left")
    last = pl.col(ROW).sort_by(pl.col("score").is_not_null(), _ANSWER, ROW).last().over(_REVIEW)
    return rows.with_columns(comment=paragraphs(pl.col("comment"), pl.when(pl.col(ROW) == last).then("answers")))


def _names(rows: pl.DataFrame, id_column: str, title_column: str, markup: bool) -> pl.Expr:
    """Each row's title, followed by its id where two ids share it."""
    key = pl.coalesce(id_column, title_column)
    titles = rows.group_by(key).agg(pl.col(title_column).max().fill_null("").alias("title")).drop_nulls()
    names = named_apart({key: plain(title) if markup else title for key, title in titles.iter_rows()})
    return key.replace_strict(names, default=None, return_dtype=pl.String)


def _rubric(scored: pl.DataFrame, remarks: Remarks) -> dict[str, Table]:
    """A rubric, where the marks cannot simply be added up: rounds have their own questions, or some are tick boxes."""
    top = pl.col("top").max().over("round")
    questions = (
        scored.group_by("assignment", "round", "criterion")
        .agg(pl.len(), top=pl.col("score").max())
        .with_columns(tick=(pl.col("top") <= 1) & (pl.col("len") >= _FEWEST_TICKS) & (top > 2))
        .sort("round", "criterion")
    )
    ticks = questions.filter("tick")["criterion"].unique().sort()
    if ticks.is_empty() and questions.height == questions["round"].n_unique() * questions["criterion"].n_unique():
        return {}
    if len(ticks):
        remarks.say(
            f"Read as tick boxes, which Expertiza does not score, since no answer is above 1: "
            f"{listed(ticks, len(ticks), 5)}."
        )
    rubric = questions.select(
        "assignment", "round", "criterion", min=0, max=top.clip(_USUAL_TOP), weight=(~pl.col("tick")).cast(pl.Int8)
    )
    tops = " or ".join(f"{mark:g}" for mark in rubric["max"].unique().sort())
    remarks.say(
        f"The export omits the questions' ranges and weights, so each is taken as 0 to {tops}, with equal weight. "
        "To change that, run peerage import and edit the rubric table."
    )
    return {"rubric": Table.of("rubric", rubric)}
