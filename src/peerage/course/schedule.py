"""Which assignment and round each row belongs to, and the order in which they came."""

import re
from collections.abc import Mapping

import polars as pl

from .errors import PeerageError, listed
from .resolving import WORK
from .spelling import title_key
from .tables import ROW, Remarks, Table, Tables, columns_of

UNNAMED = "assignment"
_OF_WORK = ("comparisons", *WORK)
_SIDES = (("comparisons", "winner"), ("comparisons", "loser"))
_SEVERAL = "the course has several assignments. Fill in `assignment`."
_DECLARING = ("assignments", "released")
_ROUND_WORDS = ("draft", "initial", "formative", "first", "second", "third", "revised", "summative", "final")


def one_name_each(tables: Tables, remarks: Remarks) -> dict[str, Table]:
    """The tables with one spelling of each assignment: the listed one, else the released, else the commonest.

    Spellings that are both listed, or that both have released grades, are different assignments.
    """
    spellings: dict[str, dict[str, list[str]]] = {}  # by key, then by table
    for kind in sorted(_with_assignments(tables), key=lambda kind: (kind not in _DECLARING, kind != "reviews", kind)):
        counts = tables[kind].rows["assignment"].drop_nulls().value_counts()
        for name in counts.sort("count", "assignment", descending=[True, False])["assignment"]:
            spellings.setdefault(title_key(name), {}).setdefault(kind, []).append(name)
    usual: dict[str, str] = {}
    for used in spellings.values():
        if all(len(used.get(kind, ())) < 2 for kind in _DECLARING):
            first, *others = dict.fromkeys(name for names in used.values() for name in names)
            usual |= dict.fromkeys(others, first)
    for name, meant in usual.items():
        remarks.say(f'The assignment "{name}" is read as "{meant}".')
    return renamed(tables, usual)


def renamed(tables: Tables, names: Mapping[str, str]) -> dict[str, Table]:
    """The tables, with these assignments under other names."""
    column = pl.col("assignment").replace(dict(names))
    kinds = _with_assignments(tables) if names else []
    done = {**tables, **{kind: tables[kind].holding(tables[kind].rows.with_columns(column)) for kind in kinds}}
    if "assignments" in kinds:
        rows, by_key = done["assignments"].rows, {title_key(name): now for name, now in names.items()}
        links = {name: by_key.get(title_key(name), name) for name in rows["applies_to"].drop_nulls()}
        done["assignments"] = done["assignments"].holding(rows.with_columns(pl.col("applies_to").replace(links)))
    return done


def _with_assignments(tables: Tables) -> list[str]:
    return [kind for kind in tables if "assignment" in columns_of(kind)]


def name_assignments(tables: Tables) -> tuple[dict[str, Table], list[str]]:
    """Give every row about a submission its assignment. Also return the assignments in order."""
    tables = one_name_each(tables, Remarks())
    named, declared = dict(tables), tables["assignments"]
    twice = declared.rows.filter(pl.col("assignment").is_duplicated())
    declared.refuse(twice, "an assignment is listed twice. Keep one row for each.", "assignment")
    order = declared.rows["assignment"].to_list()
    used = {name for kind in _OF_WORK for name in tables[kind].rows["assignment"].drop_nulls().unique()}
    started = _start_times(tables["reviews"], "assignment")
    undeclared = used.difference(order)
    order += sorted(undeclared, key=lambda name: (started[name] if undeclared <= started.keys() else 0, natural(name)))
    if not order:
        in_rubric = tables["rubric"].rows["assignment"].drop_nulls().unique().to_list()
        order = in_rubric if len(in_rubric) == 1 else [UNNAMED]

    for kind in _OF_WORK:
        table = named[kind]
        if len(order) == 1:
            named[kind] = table.holding(table.rows.with_columns(assignment=pl.lit(order[0])))
        elif kind == "comparisons":
            table.refuse(table.rows.filter(pl.col("assignment").is_null()), _SEVERAL)
        elif table.rows["assignment"].has_nulls():
            sides = (("reviews", "submission"), ("authors", "submission"), *_SIDES)
            known = pl.concat(
                named[other].rows.select(pl.col(side).alias("submission"), "assignment") for other, side in sides
            )
            named[kind] = _look_up_assignment(table, known.drop_nulls().unique(), repeat=kind == "authors")
    return named, order


def _look_up_assignment(table: Table, known: pl.DataFrame, repeat: bool) -> Table:
    """Fill in assignments from the submission's id. With `repeat`, a row holds for each assignment that has that id."""
    blank = pl.col("assignment").is_null()
    found = table.rows.filter(blank).drop("assignment").join(known, on="submission", how="left")
    unclear = found.filter(blank if repeat else blank | pl.col(ROW).is_duplicated())
    remedy = "the course has several assignments and the submission's id does not say which. Fill in `assignment`."
    table.refuse(unclear, remedy, "submission")
    return table.holding(pl.concat([table.rows.filter(~blank), found], how="diagonal"))


def list_tasks(tables: Tables, assignments: list[str]) -> pl.DataFrame:
    """One row for each round of each assignment, in order: task, assignment, round."""
    reviews = tables["reviews"]
    rounds: dict[str, set[str]] = {name: set() for name in assignments}
    for kind in ("reviews", "staff", "allocation"):
        if tables[kind].has("round"):
            for assignment, name in tables[kind].rows.select("assignment", "round").drop_nulls().unique().iter_rows():
                rounds[assignment].add(name)
    if several := [assignment for assignment, names in rounds.items() if len(names) > 1]:
        blank = reviews.rows.filter(pl.col("round").is_null(), pl.col("assignment").is_in(several))
        reviews.refuse(blank, "the assignment has several rounds but this row names none. Fill in `round`.")
    tasks = [(assignment, name) for assignment in assignments for name in _in_order(reviews, assignment, rounds)]
    schema = {"assignment": pl.Enum(assignments), "round": pl.String()}
    return pl.DataFrame(tasks, schema, orient="row").with_row_index("task")


def _in_order(reviews: Table, assignment: str, rounds: dict[str, set[str]]) -> list[str] | list[None]:
    names = rounds[assignment]
    if not names:
        return [None]
    if len({re.sub(r"\d+", "", name).casefold() for name in names}) == 1:
        if len({natural(name)[:-1] for name in names}) == len(names):
            return sorted(names, key=natural)
    elif all(name.casefold() in _ROUND_WORDS for name in names):
        return sorted(names, key=lambda name: (_ROUND_WORDS.index(name.casefold()), name))
    started = _start_times(reviews.holding(reviews.rows.filter(assignment=assignment)), "round")
    if names <= started.keys():
        return sorted(names, key=lambda name: (started[name], name))
    raise PeerageError(
        f"{reviews.file}: it is not clear which round of {assignment} came last: {listed(sorted(names), len(names))}. "
        "Number the rounds 1, 2, ... in the `round` column."
    )


def _start_times(reviews: Table, column: str) -> dict[str, float]:
    """The typical time of the reviews under each value of `column`, where reviews have times."""
    if not reviews.has("time"):
        return {}
    return dict(reviews.rows.group_by(column).agg(pl.col("time").dt.epoch().median()).drop_nulls().iter_rows())


def natural(name: str) -> tuple[tuple[str | int, ...], ...]:
    """A sort key that puts hw2 before hw10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts)), (name,)
