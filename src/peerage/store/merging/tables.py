"""Merge an export's tables into a course's, keeping whatever the course's owner decided or typed."""

from collections.abc import Collection, Iterable

import polars as pl

from ...course.ballots import ranked_in
from ...course.errors import counted
from ...course.fractions import with_points
from ...course.identity import STUDENT, SUBMISSION
from ...course.scales import Scale, as_stored
from ...course.schedule import name_assignments
from ...course.scores import SCORED
from ...course.tables import MAXIMA, ORIGIN, ROW, Remarks, Table, Tables, column_type, every_table
from ...platforms.expertiza import with_self_ratings
from .authors import merged_authors
from .changes import note_in_words
from .ranges import within_range
from .reviews import merged_reviews
from .rows import OLD, REVIEW, among, any_filled, columns_beyond, in_rounds_of, paired, stacked


def spelled_out(given: Tables) -> dict[str, Table]:
    """All the tables, with each row's assignment filled in and every assignment listed in order."""
    tables, order = name_assignments(every_table(given))
    declared = tables["assignments"]
    rows = pl.DataFrame({"assignment": order}).join(declared.rows, on="assignment", how="left", maintain_order="left")
    if len(order) == 1:
        for kind in ("amendments", "moderation"):
            tables[kind] = tables[kind].holding(
                tables[kind].rows.with_columns(pl.col("assignment").fill_null(order[0]))
            )
    return tables | {"assignments": declared.holding(rows)}


def has_judgements(tables: Tables) -> bool:
    return any(tables[kind].rows.height for kind in ("reviews", "comparisons") if kind in tables)


def aligned(
    old: Tables, new: Tables, scale: Scale | None, staff_scale: Scale | None
) -> tuple[dict[str, Table], dict[str, Table]]:
    """The course and the export, with the scales set for the export's assignments and scores such as 85% in points."""
    reviews = old["reviews"]
    if not has_judgements(old):  # rows typed before the first import are about its assignments
        old = spelled_out({**old, "reviews": new["reviews"], "comparisons": new["comparisons"]}) | {
            "comparisons": old["comparisons"]
        }
    names = new["assignments"].rows["assignment"]
    for columns, ends in {("min", "max"): scale, ("staff_min", "staff_max"): staff_scale}.items():
        if ends:
            is_ranked = names.is_in([*ranked_in(old), *ranked_in(new)])
            for ranked in (True, False):
                cells = dict(zip(columns, as_stored(ends, ranked), strict=True))
                old, new = (with_cells(tables, names.filter(is_ranked == ranked), **cells) for tables in (old, new))
    scales = filled(old["assignments"], new["assignments"], ["assignment"], Remarks())
    settings = {
        "assignments": old["assignments"].holding(scales),
        "rubric": old["rubric"].holding(_rubric(old, new, Remarks())),
    }
    ours, theirs = (with_points({**tables, **settings}, None) for tables in (old, new))
    return (
        {**old, "reviews": ours["reviews"] if reviews.rows.height else reviews, "staff": ours["staff"]},
        {**new, "reviews": theirs["reviews"], "staff": theirs["staff"]},
    )


def with_cells(tables: Tables, names: Iterable[str], **cells: object) -> dict[str, Table]:
    """With these cells of the assignments table changed, for the assignments named."""
    table, chosen = tables["assignments"], pl.col("assignment").is_in(list(names))
    changed = {name: pl.when(chosen).then(pl.lit(at, column_type(name))).otherwise(name) for name, at in cells.items()}
    return {**tables, "assignments": table.holding(table.rows.with_columns(**changed))}


def merge(
    old: Tables, new: Tables, extended: list[str], added: pl.Series, exclude_outside: bool, remarks: Remarks
) -> dict[str, Table]:
    """The course `old` with the export `new` in it. The two are `aligned`. Students and choices are merged apart.

    It only adds to the `extended` assignments, and need not have the reviews that are marked as `added` earlier.
    """
    amendments, offered = old["amendments"].rows, new["amendments"].rows
    rows = {
        "assignments": filled(
            old["assignments"], new["assignments"], ["assignment"], remarks, theirs=[ORIGIN, *MAXIMA]
        ),
        "relations": filled(old["relations"], new["relations"], ["student", "other"], remarks),
        "released": filled(old["released"], new["released"], SUBMISSION, remarks),
        "amendments": stacked(amendments, offered.filter(~among(offered, amendments, [*STUDENT, "action", "amount"]))),
        "moderation": filled(old["moderation"], new["moderation"], [*SUBMISSION, "grader", "comment"], remarks),
        "rubric": _rubric(old, new, remarks),
        "authors": merged_authors(old["authors"], new["authors"], remarks),
        "allocation": _allocation(old["allocation"], new["allocation"], extended),
    }
    given = with_self_ratings(new["reviews"], old["authors"].holding(rows["authors"]))
    added = added | old["reviews"].rows["assignment"].is_in(extended)
    reviews, earlier = merged_reviews(old["reviews"], given, added, remarks)
    staff = _new_staff(old["staff"], new["staff"], remarks)
    rubric = rubric_by_assignment(
        {**new, **{kind: old[kind].holding(rows[kind]) for kind in ("rubric", "assignments")}}
    )
    reviews, staff = within_range(reviews, staff, rubric, rows["assignments"], exclude_outside, remarks)
    rows |= {"reviews": stacked(earlier, reviews.rows), "staff": stacked(old["staff"].rows, staff.rows)}
    in_order = pl.col("assignment").cast(pl.Enum(rows["assignments"]["assignment"]))
    rows["reviews"] = rows["reviews"].sort(in_order, maintain_order=True)
    return {**old, **{kind: old[kind].holding(each) for kind, each in rows.items()}}


def filled(old: Table, new: Table, key: list[str], remarks: Remarks, theirs: Collection[str] = ()) -> pl.DataFrame:
    """Add the new rows and fill in blanks. Where both have a value the folder's stays, except in `theirs`."""
    if new.rows.is_empty():
        return old.rows
    spelling = {name.casefold(): name for name in reversed(old.rows.columns)}
    both = stacked(old.rows, new.rows.rename(lambda name: spelling.get(name, name)))
    ours, given = both.head(old.rows.height), both.slice(old.rows.height)
    offered = ours.select(key).join(given.unique(key), on=key, how="left", nulls_equal=True, maintain_order="left")
    for name in both.drop(ROW, *key).columns:
        mine, other = ours[name], offered[name]
        if name in theirs:
            mine, other = other, mine
        elif (differs := mine != other).any():
            values = ours.select(of=pl.concat_str(key, separator=", ", ignore_nulls=True), mine=mine, other=other)
            values = values.filter(differs)
            reason = pl.format("{}: `{}` stays {}; the export has {}", "of", pl.lit(name), "mine", "other")
            note_in_words(remarks, values, reason)
            remarks.say(f"The export's `{name}` differs in {counted(values.height, 'row')}; {old.file} stays.")
        ours = ours.with_columns(mine.fill_null(other).alias(name))
    return stacked(ours, given.filter(~among(given, ours, key)))


def _new_staff(old: Table, new: Table, remarks: Remarks) -> Table:
    """The export's staff grades for the work and criteria that have none in the folder."""
    rows = new.rows.with_row_index(OLD)
    pairs = rows.join(old.rows.filter(SCORED).select(*SUBMISSION, "round", "criterion", "score"), on=SUBMISSION)
    pairs = pairs.filter((pl.col(name) == pl.col(f"{name}_right")).fill_null(True) for name in ("round", "criterion"))
    same = pl.col("score").eq_missing(pl.col("score_right")) & pl.col("criterion").eq_missing(pl.col("criterion_right"))
    differing = pairs.filter(SCORED, ~same.any().over(OLD))
    remarks.note(new, differing, pl.format("{} keeps its grade in {}", "submission", pl.lit(old.file)))
    if work := differing.select(SUBMISSION).n_unique():
        remarks.say(f"The export's staff grade differs for {counted(work, 'submission')}; yours stays.")
    return new.holding(rows.filter(SCORED, ~pl.col(OLD).is_in(pairs[OLD].implode())).drop(OLD))


def _allocation(old: Table, new: Table, extended: list[str]) -> pl.DataFrame:
    """The export's takes the place of the folder's, unless the export only adds to the assignment's reviews."""
    renewed, own = in_rounds_of(old.rows, new.rows), columns_beyond(old, new)
    partner, spare = paired(old.rows.filter(renewed), new.rows, REVIEW)
    rows = new.rows.with_columns(partner[name] for name in own)
    return stacked(
        old.rows.filter(~renewed), rows, spare.filter(any_filled(own) | pl.col("assignment").is_in(extended))
    )


def _rubric(old: Tables, new: Tables, remarks: Remarks) -> pl.DataFrame:
    """The export's criteria and ranges, with the folder's weights. Versions declared by hand stay as they are."""
    if new["rubric"].rows.is_empty():
        return old["rubric"].rows
    before, given = rubric_by_assignment(old), rubric_by_assignment(new)
    versioned = before.drop_nulls("version")
    given = given.filter(
        ~among(given, versioned, ["assignment"]) | among(given, given.drop_nulls("version"), ["assignment"])
    )
    key = ["assignment", "round", "version", "criterion"]
    dropped = in_rounds_of(before, given) & ~among(before, given, key)
    note_in_words(remarks, before.filter(dropped), pl.format("the export's rubric no longer has {}", "criterion"))
    kept = old["rubric"].holding(before.filter(~dropped))
    return filled(kept, new["rubric"].holding(given), key, remarks, theirs=["min", "max"])


def rubric_by_assignment(course: Tables) -> pl.DataFrame:
    """The rubric, with each row that names no assignment repeated for those that it holds for."""
    rubric, general = course["rubric"].rows, pl.col("assignment").is_null()
    if not rubric["assignment"].has_nulls():
        return rubric
    used = pl.concat(course[kind].rows.select("assignment", "criterion") for kind in ("reviews", "staff"))
    used = used.drop_nulls().unique()
    rows = rubric.filter(general).drop("assignment").join(course["assignments"].rows.select("assignment"), how="cross")
    elsewhere = among(rows, used, ["criterion"]) & among(rows, used, ["assignment"])
    holds = among(rows, used, ["assignment", "criterion"]) | ~elsewhere
    overruled = among(rows, rubric, ["assignment", "round", "version", "criterion"])
    return stacked(rubric.filter(~general), rows.filter(holds & ~overruled))
