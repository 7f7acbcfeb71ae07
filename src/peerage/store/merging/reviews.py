"""Merge an export's reviews into a course's."""

from collections.abc import Iterator

import polars as pl

from ...course.errors import counted
from ...course.identity import SUBMISSION
from ...course.resolving import WORK, people_in
from ...course.scores import SCORED
from ...course.tables import ON_READING, Remarks, Table, Tables
from .changes import note_in_words
from .responses import corrections, responses, reworded
from .rows import GONE, REVIEW, among, any_filled, columns_beyond, in_rounds_of, paired, side_by_side, stacked

_NAMES = ("grader", "submission", "student", "other", "winner", "loser")
_EXCLUDED = pl.col("excluded").is_not_null()


def with_known_spellings(old: Tables, new: Tables) -> dict[str, Table]:
    """A form's download with the course's spelling of each name, which is typed in another case from week to week."""

    def names(tables: Tables) -> pl.DataFrame:
        found = (each.rows[column].unique() for each in tables.values() for column in _NAMES if column in each.rows)
        loose = pl.col("name").str.to_lowercase().str.replace_all(r"\s+", " ")
        return pl.concat(found).drop_nulls().unique().to_frame("name").with_columns(loose=loose)

    known = names(old).filter(pl.col("loose").is_unique())
    alike = (
        names(new)
        .filter(pl.col("loose").is_unique())
        .join(known, on="loose")
        .filter(pl.col("name") != pl.col("name_right"))
    )
    respelt = pl.col(f"^({'|'.join(_NAMES)})$").replace(alike["name"], alike["name_right"])
    return {kind: table.holding(table.rows.with_columns(respelt)) for kind, table in new.items()}


def with_known_criteria(old: Tables, new: Tables, remarks: Remarks) -> dict[str, Table]:
    """The export, in which a reworded question keeps the name that the course's rubric and staff marks use."""
    tables = dict(new)
    if new["rubric"].rows.height or not new["reviews"].has("criterion"):
        return tables
    for name, later, earlier in side_by_side(new["reviews"].rows, old["reviews"].rows):
        for now, was in reworded(earlier.filter(in_rounds_of(earlier, later)), later).items():
            remarks.say(f'"{now}" is read as the criterion "{was}" of {name}.')
            criterion = pl.when(assignment=name, criterion=now).then(pl.lit(was)).otherwise("criterion")
            for kind in ("reviews", "staff"):
                tables[kind] = tables[kind].holding(tables[kind].rows.with_columns(criterion=criterion))
    return tables


def with_corrected_names(old: Tables, new: Tables, remarks: Remarks) -> dict[str, Table]:
    """The course, with each response under the grader and work that the export now has for it."""
    tables, later = dict(old), new["reviews"].rows
    for side in ("submission", "grader"):
        rows = tables["reviews"].rows
        earlier = rows.filter(among(rows, later, ["assignment"]))
        thinned = earlier.filter(~among(earlier, later, REVIEW))  # where no response has gone, none can have moved
        if thinned.is_empty():
            break
        moves = pl.concat(
            corrections(responses(before), responses(after), side).with_columns(assignment=pl.lit(name))
            for name, after, before in side_by_side(later.filter(among(later, thinned, ["assignment"])), earlier)
        )
        tables["reviews"] = _moved(tables["reviews"], moves, REVIEW, side)
        names = moves.select("assignment", side, "now").unique().sort(pl.all())
        for name, was, now in names.iter_rows():
            remarks.say(f"In {name}, the export corrects {was} to {now}.")
        if side == "submission":
            tables |= dict(_with_work_renamed(tables, names.filter(pl.struct(SUBMISSION).is_unique())))
    return tables


def _with_work_renamed(tables: Tables, names: pl.DataFrame) -> Iterator[tuple[str, Table]]:
    """Marks and authors follow a name that has gone, unless it is a student's or the right name has its own."""
    people = pl.concat([people_in(tables), tables["students"].rows["student"]])
    is_gone = ~among(names, tables["reviews"].rows, SUBMISSION)
    names = names.filter(is_gone, ~pl.col("submission").is_in(people.implode()))
    for kind in WORK:
        rows = tables[kind].rows
        is_free = ~among(names.with_columns(submission="now"), rows, SUBMISSION)
        moves = names.filter(is_free & among(names, rows, SUBMISSION)).unique(["assignment", "now"], keep="first")
        yield kind, _moved(tables[kind], moves, SUBMISSION, "submission")


def _moved(table: Table, moves: pl.DataFrame, key: list[str], side: str) -> Table:
    """With the name that `side` has `now`, in the rows whose `key` is among the `moves`."""
    found = table.rows.select(key).join(moves, on=key, how="left", nulls_equal=True, maintain_order="left")
    return table.holding(table.rows.with_columns(found["now"].fill_null(found[side]).alias(side)))


def merged_reviews(old: Table, new: Table, added: pl.Series, remarks: Remarks) -> tuple[Table, pl.DataFrame]:
    """The export's reviews with the folder's exclusions and own columns, and the folder's rows that stay.

    A review that is marked as `added` stays, unless the export has a response that may be later.
    """
    new = _without_outdated(new, old.rows.filter(added), remarks)
    renewed = in_rounds_of(old.rows, new.rows) & (~added | among(old.rows, new.rows, REVIEW))
    before, own = old.rows.filter(renewed), columns_beyond(old, new)
    cell = [*REVIEW, "criterion"]
    partner, spare = paired(before, new.rows, [*cell, "score", "time"], cell)
    by_hand = partner["excluded"].str.replace(f"(?s)^({GONE}$|{ON_READING}.*)", "").replace("", None)
    unstated = [name for name in ("version", "time", "comment", "private", "helpfulness") if not new.has(name)]
    rows = new.rows.with_columns(*(partner[name] for name in own + unstated), excluded=pl.coalesce(by_hand, "excluded"))

    # A review that the export has lost stays, set aside. A stray row of one that it has stays only for its exclusion.
    whole = ~among(spare, rows, REVIEW)
    lost = spare.filter(whole).filter((SCORED | _EXCLUDED | any_filled(own)).any().over(REVIEW))
    if (newly := lost.filter(~_EXCLUDED.any().over(REVIEW)).select(REVIEW).unique()).height:
        note_in_words(remarks, newly, pl.format(f"{{}}'s review of {{}} is {GONE}: kept, and excluded", *REVIEW[2:]))
        remarks.say(f"No longer in the export, so kept but excluded: {counted(newly.height, 'review')}.")
    stray = spare.filter(~whole, _EXCLUDED, pl.col("excluded") != GONE)
    lost = lost.with_columns(pl.col("excluded").fill_null(GONE))
    return new.holding(rows), stacked(old.rows.filter(~renewed), lost, stray)


def _without_outdated(new: Table, added: pl.DataFrame, remarks: Remarks) -> Table:
    """Without the reviews that are blank here, or older, where the course has them from another file."""
    sent = added.filter(SCORED).group_by(REVIEW).agg(sent=pl.max("time"))
    both = new.rows.select(*REVIEW, "score", "time").join(sent, on=REVIEW, nulls_equal=True)
    outdated = both.filter((~SCORED.any() | (pl.max("time") < pl.max("sent"))).over(REVIEW))
    dropped = among(new.rows, outdated, REVIEW)
    reason = pl.format("the course keeps {}'s later review of {}", "grader", "submission")
    remarks.note(new, new.rows.filter(dropped, SCORED), reason)
    return new.holding(new.rows.filter(~dropped))
