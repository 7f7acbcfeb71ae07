"""Which staff marks are checks. Any other is final for its own work, and moves nobody else."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import by, ring, run, write_course

import peerage

HIGH = [95 + at % 6 for at in range(20)]
USUAL = [71 + at for at in range(22)]
PERCENT = {"scale": (0, 100)}


def marks(*rows, columns=("submission", "score")):
    return pl.DataFrame(list(rows), list(columns), orient="row")


def graded(scores, staff=None, method=None, **options):
    return peerage.grade({"reviews": ring(scores)}, method, staff=staff, **options)


def assert_nobody_else_moves(before, after, marked):
    others = ~pl.col("submission").is_in(marked)
    assert_frame_equal(*(each.grades.filter(others).drop("hold") for each in (before, after)))
    assert_frame_equal(before.graders, after.graders)


@pytest.mark.parametrize("options", [PERCENT, {}])
@pytest.mark.parametrize("method", ["auto", "pg1", "hamer", "rankwithta", "resan"])
def test_a_zero_on_passed_work_moves_nobody_under_any_method(method, options):
    checks = [("s5", 94), ("s6", 96), ("s7", 93)]
    options = {**options, "settings": {"epochs": 5} if method == "resan" else None}
    before, after = (graded(HIGH, marks(*checks, *more), method, **options) for more in ([], [("s0", 0)]))
    assert_nobody_else_moves(before, after, ["s0"])
    assert after.grades.filter(submission="s0").select("grade", "source").row(0) == (0, "staff")
    assert not after.grades["hold"].count() and "s0" not in after.checks["submission"]
    assert "penalty" in after.notes.filter(row=5)["reason"].item()


def test_a_zero_on_worthless_work_is_a_check_and_so_is_a_confirmed_one():
    def checks(score, reason):
        staff = marks(("s0", 0, reason), ("s1", 72, None), columns=("submission", "score", "reason"))
        return np.isfinite(graded([score, *USUAL[1:]], staff, "mean", **PERCENT).course.staff).sum()

    assert [checks(10, None), checks(28, None), checks(80, " Spot check"), checks(80, "Check.")] == [2, 1, 2, 2]


@pytest.mark.parametrize("reason", ["late", "Appeal", "copied from s3"])
def test_a_mark_with_a_reason_overrules_a_check_that_still_counts(reason):
    columns, checks = ("submission", "score", "reason"), [("s0", 66, None), ("s9", 75, "-")]
    before = graded(USUAL, marks(*checks, columns=columns), **PERCENT)
    after = graded(USUAL, marks(*checks, ("s0", 50, reason), ("s4", 60, reason), columns=columns), **PERCENT)
    assert_nobody_else_moves(before, after, ["s0", "s4"])
    assert by(after.grades.filter(source="staff"), "submission", "grade") == {"s0": 50, "s4": 60, "s9": 75}
    assert before.grades["grade"].mean() < before.grades["peer_mean"].mean() - 1


def test_two_final_marks_that_differ_are_refused():
    staff = marks(
        ("s0", 50, "late", "a"), ("s0", 60, "appeal", "b"), columns=("submission", "score", "reason", "marker")
    )
    with pytest.raises(peerage.PeerageError, match=r"rows 2 \(50\), 3 \(60\).*different reasons"):
        graded(USUAL, staff)


@pytest.mark.parametrize(
    ("scores", "staff", "options"),
    [
        (HIGH, [("s0", 9.7)], PERCENT),
        (HIGH, [("s0", 9.7)], {}),
        (HIGH, [("s0", 66)], PERCENT),
        (USUAL, [("s0", 95), ("s1", 85)], PERCENT),
        (HIGH, [("s0", 48), ("s1", 49), ("s2", 47)], PERCENT),
        (USUAL, [(f"s{4 * at}", 14 + at) for at in range(5)], PERCENT),
        ([3 + at % 10 for at in range(20)], [("s9", 85), ("s5", 78), ("s2", 72)], PERCENT),
    ],
)
def test_marks_far_from_the_peers_move_nobody_and_hold_the_assignment(scores, staff, options):
    after = graded(scores, marks(*staff), **options)
    assert_nobody_else_moves(graded(scores, **options), after, [name for name, _ in staff])
    assert after.grades["hold"].str.contains("`staff_max`.*`reason`").fill_null(False).all()


def test_the_staffs_scale_or_a_reason_settles_them(tmp_path):
    staff = marks(*((f"s{4 * at}", 14 + at) for at in range(5)))
    with pytest.raises(peerage.PeerageError, match=r"two scales.*`staff_scale`"):
        graded(USUAL, staff)
    out_of_20 = graded(USUAL, staff, staff_scale=(0, 20), **PERCENT).grades
    assert not out_of_20["hold"].count() and out_of_20["grade"].is_between(13, 20).all()

    lenient = marks(
        *((f"s{4 * at}", 36 + 2 * at, "check" if at else None) for at in range(5)), columns=[*staff.columns, "reason"]
    )
    grades = graded(USUAL, lenient, **PERCENT).grades
    assert not grades["hold"].count() and grades["grade"].mean() < 50

    source = write_course(tmp_path / "source", reviews=ring(USUAL), staff=staff)
    assert run("import", source, "--out", tmp_path / "course", "--scale", "0:100", "--staff-scale", "0:20") == 0
    assert peerage.grade(tmp_path / "course").grades["grade"].to_list() == out_of_20["grade"].to_list()


@pytest.mark.parametrize(("mark", "options"), [(8.1, PERCENT), (8.1, {}), (810, {}), (40, PERCENT)])
def test_one_stray_mark_beside_honest_checks_holds_only_its_own_work(mark, options):
    checks = [("s1", 70), ("s5", 77), ("s15", 85)]
    before, after = (graded(USUAL, marks(*checks, *more), **options) for more in ([], [("s10", mark)]))
    assert_nobody_else_moves(before, after, ["s10"])
    assert after.grades.drop_nulls("hold")["submission"].to_list() == ["s10"]


def test_a_third_mark_shows_that_a_gap_is_the_classs_level():
    grades = graded(HIGH, marks(("s0", 70), ("s1", 72), ("s2", 71)), **PERCENT).grades
    assert not grades["hold"].count() and grades["grade"].mean() < 80


def test_one_assignments_doubt_holds_no_other():
    reviews = pl.concat(ring(USUAL).with_columns(assignment=pl.lit(name)) for name in "ab")
    staff = marks(("a", "s1", 36), ("a", "s9", 41), ("b", "s1", 70), columns=("assignment", "submission", "score"))
    grades = peerage.grade(reviews, staff=staff, **PERCENT).grades
    assert grades.group_by("assignment", maintain_order=True).agg(pl.col("hold").count()).rows() == [
        ("a", 22),
        ("b", 0),
    ]


RUBRIC = "criterion,min,max|a,1,5|b,1,5|c,1,5|d,1,5"


def by_criterion(start, scores):
    return "".join(f"|{start},{criterion},{score}" for criterion, score in zip("abcd", scores, strict=False))


def test_a_zero_or_a_penalty_may_lie_below_a_rubrics_lowest_total(tmp_path):
    reviews = "grader,submission,criterion,score" + by_criterion("g,A", "4444") + by_criterion("g,B", "3333")

    def grades(staff):
        folder = write_course(tmp_path, reviews=reviews, rubric=RUBRIC, staff=f"submission,score,reason|{staff}")
        return peerage.grade(folder, "mean").grades["grade"].to_list()

    assert grades("A,0,") == [0, 12] and grades("A,2,late") == [2, 12]
    with pytest.raises(peerage.PeerageError, match="outside the scale"):
        grades("A,2,")


def test_a_copy_of_the_odd_review_out_makes_nobody_accurate(tmp_path):
    reviews = "grader,submission,criterion,score" + "".join(
        by_criterion(f"{grader},A", scores) for grader, scores in {"p": "5545", "q": "4555", "r": "4343"}.items()
    )

    def result(scores):
        staff = "submission,criterion,score" + by_criterion("A", scores)
        return peerage.grade(write_course(tmp_path, reviews=reviews, rubric=RUBRIC, staff=staff), "mean")

    unmarked, copied, own = result(""), result("4343"), result("3443")
    assert_frame_equal(copied.graders, unmarked.graders)
    assert "may be a copy" in copied.grades["hold"].item()
    assert own.grades["hold"].item() is None and own.graders["review_grade"].to_list()[2] == 100


class TestAfterRelease:
    @pytest.fixture
    def course(self, tmp_path):
        tables = {
            "reviews": ring(USUAL),
            "assignments": "assignment,max|hw,100",
            "staff": "submission,score|s1,68|s9,77",
        }
        peerage.release(folder := write_course(tmp_path, **tables))
        return folder

    def test_an_appeal_moves_nobody_also_once_it_is_itself_released(self, course):
        before = peerage.grade(course)
        write_course(course, staff="submission,score|s1,68|s9,77|s3,90")
        for _ in range(2):
            assert_nobody_else_moves(before, after := peerage.grade(course), ["s3"])
            assert by(after.grades, "submission", "grade")["s3"] == 90
            peerage.release(course, update=True)

    def test_a_second_markers_regrade_is_final_and_leaves_the_check(self, course):
        before = peerage.grade(course)
        write_course(course, staff="submission,score,marker|s1,68,|s9,77,|s1,80,Head")
        assert_nobody_else_moves(before, after := peerage.grade(course), ["s1"])
        assert by(after.grades, "submission", "grade")["s1"] == 80

    def test_so_is_one_of_double_marked_work(self, course):
        (course / "released.csv").unlink()
        write_course(course, staff=(marked := "submission,score,marker|s1,65,Ann|s1,70.5,Bob"))
        peerage.release(course)
        before = peerage.grade(course)
        write_course(course, staff=f"{marked}|s1,90,Head")
        assert_nobody_else_moves(before, after := peerage.grade(course), ["s1"])
        assert by(after.grades, "submission", "grade")["s1"] == 90

    def test_a_changed_mark_is_a_regrade_whatever_its_row_says(self, course):
        write_course(course, staff="submission,score,reason|s1,95,check|s9,77,check")
        assert np.isfinite(peerage.grade(course).course.staff).sum() == 1

    def test_a_regrade_that_is_taken_back_gives_the_first_mark_again(self, course):
        for mark in (90, 68):
            write_course(course, staff=f"submission,score|s1,{mark}|s9,77")
            assert peerage.release(course).changes["now"].to_list() == [mark]

    def test_a_mistyped_regrade_is_held(self, course):
        write_course(course, staff="submission,score|s1,68|s9,77|s3,8.5")
        done = peerage.release(course)
        assert done.changes.is_empty() and done.held["student"].to_list() == ["s3"]

    def test_a_mark_that_says_it_is_a_check_is_one(self, course):
        write_course(course, staff="submission,score,reason|s1,68,|s9,77,|s3,60,check")
        assert np.isfinite(peerage.grade(course).course.staff).sum() == 3

    def test_a_record_that_lacks_the_staffs_marks_is_read_by_its_grades(self, course):
        write_course(course, released="submission,grade|s1,68|s9,80")
        assert np.isfinite(peerage.grade(course).course.staff).sum() == 1

    def test_released_work_is_checked_last(self, course):
        write_course(course, released="submission,grade|s0,70|s2,71")
        assert set(peerage.grade(course).checks["submission"].tail(2)) == {"s0", "s2"}
