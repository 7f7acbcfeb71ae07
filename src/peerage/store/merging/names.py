"""Name an export's assignments, and make sure that it refreshes only the assignments that it is a later copy of."""

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.remedies import Option
from ...course.tables import ORIGIN, Remarks, Table, Tables
from .tables import REVIEW, in_rounds_of, spelled_out

_LIKE = 2 / 3  # the agreement beyond chance, as in Cohen's kappa, that marks a later copy


def named(export: Tables, folder: Tables, chosen: str | None, fallback: str, remarks: Remarks) -> dict[str, Table]:
    """The export, spelled out, under the `chosen` name, else its own, else the `fallback`."""
    tables = spelled_out(export)
    names = tables["assignments"].rows["assignment"].to_list()
    if len(names) > 1:
        return tables if chosen is None else _only(tables, chosen, names, remarks)
    unnamed = not any("assignment" in table.rows.columns and table.has("assignment") for table in export.values())
    source = _sources(tables).get(names[0])
    known = [name for name, other in _sources(folder).items() if other == source]
    name = chosen or (known[0] if known else fallback if unnamed else names[0])
    if unnamed and not chosen and name not in folder["reviews"].rows["assignment"]:
        _refuse_copy(tables["reviews"], folder["reviews"])
    renamed = pl.col("assignment").replace(names[0], name)
    return {
        kind: table.holding(table.rows.with_columns(renamed)) if "assignment" in table.rows.columns else table
        for kind, table in tables.items()
    }


def refuse_other_exports(export: Tables, folder: Tables) -> None:
    """Refuse to refresh an assignment from another address, or from a file whose reviews are not the same ones."""
    ours, theirs, reviews = _sources(folder), _sources(export), export["reviews"]
    earlier = folder["reviews"].rows.filter(in_rounds_of(folder["reviews"].rows, reviews.rows))
    for (name,), rows in earlier.group_by("assignment", maintain_order=True):
        if name in ours and name in theirs:
            same, why = ours[name] == theirs[name], f"which came from {ours[name]}"
        else:
            same, why = _is_later_copy(rows, reviews.rows.filter(assignment=name)), "with other reviews or scores"
        if not same:
            raise PeerageError(
                f"{reviews.file}: the folder already has an assignment called {name}, {why}. Add this one under "
                f"another name with {Option('assignment')}, or use {Option('replace')} if it is the same assignment."
            )


def _sources(tables: Tables) -> dict[str, str]:
    """The address that each assignment was fetched from."""
    rows = tables["assignments"].rows
    return dict(rows.select("assignment", ORIGIN).drop_nulls().iter_rows()) if ORIGIN in rows.columns else {}


def _only(tables: Tables, chosen: str, names: list[str], remarks: Remarks) -> dict[str, Table]:
    if chosen not in names:
        raise PeerageError(
            f"{tables['reviews'].file} holds several assignments, and none is called {chosen}. "
            f"Leave out {Option('assignment')}, or choose one of: {listed(names, len(names))}."
        )
    remarks.say(f"Only {chosen} is imported, of the export's {len(names)} assignments.")
    wanted = (pl.col("assignment") == chosen).fill_null(True)
    return {
        kind: table.holding(table.rows.filter(wanted)) if "assignment" in table.rows.columns else table
        for kind, table in tables.items()
    }


def _refuse_copy(export: Table, folder: Table) -> None:
    """A second download gets a new file name, which must not make it a second assignment."""
    for (name,), rows in folder.rows.drop_nulls("score").group_by("assignment", maintain_order=True):
        if _is_later_copy(rows, export.rows):
            raise PeerageError(
                f"{export.file} looks like a copy of {name}, which the folder has. "
                f"Refresh that with {Option('assignment', name)}, or give another name to add it."
            )


def _is_later_copy(earlier: pl.DataFrame, later: pl.DataFrame) -> bool:
    """Whether the earlier reviews recur far more often than two weeks with the same pairs would give by chance."""
    before, after = _scores(earlier), _scores(later)
    kept = before.join(after, on=before.columns, how="semi", nulls_equal=True).height
    if kept == before.height:
        return True
    counts = before["scores"].value_counts().join(after["scores"].value_counts(), on="scores").cast({"count": pl.Int64})
    chance = counts["count"].dot(counts["count_right"]) or 0
    expected = chance / max(after.height, 1)
    return kept > expected and kept - expected >= _LIKE * (before.height - expected)


def _scores(reviews: pl.DataFrame) -> pl.DataFrame:
    """Each review that was done, with one number that stands for all its scores."""
    marks = reviews.drop_nulls("score").group_by(REVIEW[1:])
    return marks.agg(scores=pl.struct("criterion", "score").hash().unique().bitwise_xor())
