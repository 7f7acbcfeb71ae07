"""Find each student's row in a download. Names are never used, and a doubtful match is no match."""

import polars as pl

from .download import Download

_PLATFORM_NUMBERS = ("canvas_id", "moodle_id")


def match_students(people: pl.DataFrame, download: Download) -> pl.DataFrame:
    """Every `student` and row position `at` that share an id, and whether each is the other's only match (`sure`).

    Ids of the same kind are compared first. A student who has none that the download uses is looked up by their id
    in the course, in the one column where such ids fit best.
    """
    keys = {name: _ids(cells).with_row_index("at").drop_nulls() for name, cells in download.keys.items()}
    pairs, compared = [], pl.repeat(False, people.height, eager=True)
    for name, rows in keys.items():
        for column in people.select(each for each in download.layout.keys[name] if each in people.columns):
            if (found := _pairs(people, column.name, rows)).height:
                pairs.append(found)
                compared |= column.is_not_null()
    if not compared.all():
        # A platform's own numbers mean nothing in any other column.
        numbered = (pl.col("student").eq_missing(pl.col(name)) for name in _PLATFORM_NUMBERS if name in people.columns)
        free = people.filter(~pl.any_horizontal(False, *numbered))
        guesses = [_unless_by_chance(_pairs(free, "student", rows), free.height, rows.height) for rows in keys.values()]
        best = max(guesses, key=len)
        rivals = [guess for guess in guesses if guess.height == best.height]
        pairs.append(pl.concat(rivals).join(people.filter(~compared), on="student", how="semi"))
    matches = pl.concat(pairs).select("student", "at").unique()
    return matches.with_columns(sure=pl.col("student").is_unique() & pl.col("at").is_unique())


def _ids(cells: pl.Series) -> pl.DataFrame:
    return cells.cast(pl.String).str.strip_prefix("#").str.to_lowercase().replace("", None).to_frame("id")


def _pairs(people: pl.DataFrame, column: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Two rows are enough to show that an id is shared, and keep the join small."""
    ours = people.select("student").hstack(_ids(people[column]))
    few = pl.col("id").is_first_distinct() | pl.col("id").is_last_distinct()
    return ours.join(rows.filter(few), on="id")


def _unless_by_chance(pairs: pl.DataFrame, students: int, rows: int) -> pl.DataFrame:
    """Two unrelated numberings overlap here and there, so plain numbers count only if most of them match."""
    return pairs if 2 * pairs.height > min(students, rows) else pairs.filter(~pl.col("id").str.contains(r"^\d+$"))
