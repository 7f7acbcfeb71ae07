import pandas as pd
import polars as pl
import pytest
from support import by, write_course

import peerage
from peerage.store import write_files

REVIEWS = pl.DataFrame(
    {"grader": ["a", "b", "a", "b"], "submission": ["007", "007", "7", "7"], "score": [1.0, 2.0, 4.5, None]}
)
GRADES = {"007": 1.5, "7": 4.5}
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "xlsx": pl.DataFrame.write_excel,
    "parquet": pl.DataFrame.write_parquet,
}


def grades(source, **options):
    return by(peerage.grade(source, "mean", **options).grades, "submission", "grade")


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_file_type_gives_the_same_grades(tmp_path, suffix):
    WRITERS[suffix](REVIEWS, tmp_path / f"reviews.{suffix}")
    assert grades(tmp_path) == GRADES


def test_data_frames_are_tables():
    assert grades(REVIEWS) == grades(pd.DataFrame(REVIEWS.to_dict(as_series=False))) == GRADES


def test_numeric_ids_match_their_text():
    reviews = pd.DataFrame({"grader": [1, "b"], "submission": [10.0, 20.0], "score": [1, 3]})
    assert grades(reviews, staff=pl.DataFrame({"submission": [10], "score": 2})) == {"10": 2, "20": 3}


def test_two_files_for_one_table_are_refused(tmp_path):
    write_course(tmp_path, reviews=REVIEWS)
    REVIEWS.write_parquet(tmp_path / "reviews.parquet")
    with pytest.raises(peerage.PeerageError, match="both"):
        grades(tmp_path)


def test_formulas_stay_text_and_read_back_unchanged(tmp_path):
    reviews = REVIEWS.with_columns(pl.col("grader").replace({"a": "=cmd()", "b": "-1"}))
    peerage.grade(reviews, "hamer", out=tmp_path)
    assert pl.read_csv(tmp_path / "graders.csv")["grader"].to_list() == ["'-1", "'=cmd()"]
    assert "not in the course" not in str(
        peerage.grade(reviews, "hamer", initial=tmp_path / "graders.csv").notes.rows()
    )


def test_a_failed_write_leaves_every_earlier_file(tmp_path):
    def full_disk(file):
        raise OSError(28, "No space left on device")

    (tmp_path / "first").write_text("earlier")
    with pytest.raises(peerage.PeerageError, match="No space"):
        write_files(tmp_path, {"first": lambda file: file.write(b"new"), "second": full_disk})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
