"""What `compare` gives a researcher: predictions, fixed splits, pairs, several courses and a simulation's truth."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from support import by, run, write_course

import peerage

WORK = ["assignment", "submission"]
# Peers give 2, 4, 6, 8, 5, 5 and staff give 3, 7, 5, 8, out of 10.
SMALL = {
    "reviews": "grader,submission,score|a,w1,2|a,w2,4|a,w3,6|a,w4,8|a,w5,5|a,w6,5",
    "staff": "submission,score,reason|w1,3,|w2,7,|w3,5,|w4,8,|w5,1,late",
    "assignments": "assignment,min,max|Essay,0,10",
}


class Jittered(peerage.Method, frozen=True):
    def fit(self, course, context):
        grade = course.peer_mean + np.random.default_rng(context.seed).normal(0, 0.02, len(course.items))
        return peerage.Estimate(grade, grade - 0.1, grade + 0.1)


class Picky(peerage.Method, frozen=True):
    def fit(self, course, context):
        if len(course.items) < 4:
            raise peerage.PeerageError("Too small.")
        return peerage.Estimate(course.peer_mean + 0.1)


def spy():
    """A method, and the courses that it was given."""
    seen = []

    class Spy(peerage.Method, frozen=True):
        def fit(self, course, context):
            seen.append(course)
            return peerage.Estimate(course.peer_mean)

    return Spy(), seen


def shifted(gap, size=4):
    """A course whose peers mark `gap` points out of 100 below the staff."""
    work = {"submission": [f"w{at}" for at in range(size)], "score": [50 + 5 * at for at in range(size)]}
    return {
        "reviews": pl.DataFrame(work).with_columns(pl.col("score") - gap, grader=pl.lit("a")),
        "staff": pl.DataFrame(work).with_columns(reason=pl.lit("check")),
        "assignments": pl.DataFrame({"assignment": ["a"], "min": [0], "max": [100]}),
    }


def same(one, other, tables=("methods", "pairs", "scores", "predictions", "splits")):
    for table in tables:
        assert_frame_equal(*(getattr(each, table).drop("seconds", strict=False) for each in (one, other)))


@pytest.fixture
def small(tmp_path):
    return write_course(tmp_path / "small", **SMALL)


@pytest.fixture(scope="module")
def marked():
    """Peers mark from 1 to 5, and staff mark everything out of 100."""
    return peerage.simulate(students=30, assignments=2, staff=1, peer_min=1, peer_max=5, staff_max=100).tables


def test_the_summary_follows_from_the_written_predictions_and_the_staffs_table(marked, tmp_path):
    found = peerage.compare(marked, ["median", Jittered()], splits=3, out=tmp_path)
    rows = pd.read_csv(tmp_path / "predictions.csv")
    assert list(rows)[:6] == ["method", "split", "assignment", "submission", "grade", "staff"]
    assert len(rows.drop_duplicates(list(rows)[:4])) == len(rows) == 4 * 3 * 48
    staff = pd.DataFrame(marked["staff"].to_dicts())
    staff["place"] = staff.groupby("assignment")["score"].rank()
    rows = rows.merge(staff, on=WORK).assign(error=lambda each: (each["grade"] - each["score"]) / 100)
    assert np.allclose(rows["staff"], rows["score"]) and (rows["span"] == 100).all()
    for summary in found.methods.iter_rows(named=True):
        own = rows[rows["method"] == summary["method"]]
        cells = [cell for _, cell in own.groupby(["split", "assignment"])]
        expected = {
            "rmse": np.mean([np.sqrt(np.mean(cell["error"] ** 2)) for cell in cells]),
            "rank_correlation": np.mean([stats.spearmanr(cell["grade"], cell["score"])[0] for cell in cells]),
            "bias": own["error"].mean(),
            "bias_bottom": own["error"][own["place"] <= 10].mean(),
            "bias_middle": own["error"][own["place"].between(11, 20)].mean(),
            "bias_top": own["error"][own["place"] > 20].mean(),
        }
        if summary["method"] == "Jittered":
            expected["coverage"] = own["score"].between(own["low"], own["high"]).mean()
        assert {name: summary[name] for name in expected} == pytest.approx(expected)


def test_equal_marks_share_a_band(tmp_path):
    staff = "submission,score|w1,4|w2,6|w3,6|w4,6|w5,6|w6,7"
    found = peerage.compare(write_course(tmp_path, **SMALL | {"staff": staff}), "mean", shown=0, splits=1)
    assert found.predictions["band"].to_list() == ["bottom", *["middle"] * 4, "top"]
    assert found.methods.select("^bias_.*$").row(0) == pytest.approx((-0.2, -0.025, -0.2))


def test_any_two_methods_have_a_paired_interval(small):
    found = peerage.compare(small, Picky(), shown=0, splits=1)
    ours, theirs = np.array([0, -2, 2, 1]) / 10, np.array([-1, -3, 1, 0]) / 10
    ours_rmse, theirs_rmse = np.sqrt(np.mean(ours**2)), np.sqrt(np.mean(theirs**2))
    margin = stats.t.ppf(0.975, 3) * stats.sem(ours**2 / (2 * ours_rmse) - theirs**2 / (2 * theirs_rmse))
    gap = ours_rmse - theirs_rmse
    assert found.between("Picky", "mean").row(0)[2:] == pytest.approx((gap, gap - margin, gap + margin))
    assert found.between("mean", "Picky").row(0)[2:] == pytest.approx((-gap, -gap - margin, -gap + margin))
    with pytest.raises(peerage.PeerageError, match="Choose two of: Picky, mean"):
        found.between("Picky", "mean+offset")


def test_one_hidden_grade_gives_no_interval(small):
    assert peerage.compare(small, Picky(), shown=0.75, splits=1).between("Picky", "mean").row(0)[3:] == (None, None)


@pytest.mark.parametrize("shown", [0.3, 0])
def test_a_runs_own_splits_repeat_it(marked, tmp_path, shown):
    first = peerage.compare(marked, Jittered(), shown=shown, splits=3, seed=7, out=tmp_path)
    written = (tmp_path / "splits.csv").read_bytes()
    for table in (tmp_path / "splits.csv", first.splits.reverse(), pd.read_csv(tmp_path / "splits.csv")):
        same(peerage.compare(marked, Jittered(), splits=table, out=tmp_path), first)
    assert (tmp_path / "splits.csv").read_bytes() == written
    assert peerage.compare(marked, Jittered(), splits=first.splits, seed=1).splits["seed"].unique().to_list() == [
        1,
        2,
        3,
    ]


def test_fixed_splits_show_what_they_list(small):
    method, seen = spy()
    table = pl.DataFrame({"Split": ["few", "many", "many", "many"], "Submission": ["W1 ", "w2", "w4", "w5"]})
    found = peerage.compare(small, method, splits=table)
    assert [np.flatnonzero(~np.isnan(course.items.staff_points)).tolist() for course in seen] == [[0], [1, 3]]
    offset = found.predictions.filter(method="mean+offset").select("split", "submission", "grade")
    assert offset.rows() == [
        ("few", "w2", 5),
        ("few", "w3", 7),
        ("few", "w4", 9),
        ("many", "w1", 3.5),
        ("many", "w3", 7.5),
    ]
    assert found.notes.filter(file="splits")["row"].to_list() == [5]  # the late mark


def test_splits_count_alike_whatever_assignments_they_hide(marked):
    work = marked["staff"].select(WORK)
    table = pl.concat([work.head(2).with_columns(split=1), work.head(40).with_columns(split=2)])
    found = peerage.compare(marked, "median", splits=table)
    one, two, three = found.scores.filter(method="median")["rmse"]
    rmse = by(found.methods, "method", "rmse")
    assert rmse["median"] == pytest.approx(((one + two) / 2 + three) / 2)
    assert found.between("median", "mean")["difference"].item() == pytest.approx(rmse["median"] - rmse["mean"])


def test_splits_name_work_as_the_staffs_table_may(tmp_path):
    course = write_course(
        tmp_path,
        reviews="assignment,grader,submission,score|HW 1,ann,bob,4|HW 1,bob,cy,6|HW 1,cy,ann,8"
        "|HW 2,ann,T1,5|HW 2,bob,T2,5",
        staff="assignment,submission,score|HW 1,ann,7|HW 1,bob,5|HW 1,cy,6|HW 2,T1,5|HW 2,T2,6",
        students="student,email,aliases|ann,ann@x.edu,Annie|bob,bob@x.edu,|cy,cy@x.edu,",
        authors="assignment,submission,student|HW 2,T1,bob|HW 2,T1,cy|HW 2,T2,ann",
    )
    table = (
        write_course(tmp_path, mine="split,assignment,submission|1,hw1,Annie|1,HW 1,BOB@x.edu|1,HW 2,cy") / "mine.csv"
    )
    found = peerage.compare(course, "mean", splits=table, scale=(0, 10))
    assert found.splits.select(WORK).rows() == [("HW 1", "ann"), ("HW 1", "bob"), ("HW 2", "T1")]
    with pytest.raises(peerage.PeerageError, match="Fill in `assignment`"):
        peerage.compare(shifted_twice(), "mean", splits=pl.DataFrame({"split": [1], "submission": ["w1"]}))


def shifted_twice():
    return {
        kind: pl.concat(rows.with_columns(assignment=pl.lit(name)) for name in "ab")
        for kind, rows in shifted(5).items()
    }


def test_a_fixed_split_hides_other_rounds_and_a_stretched_scale(tmp_path):
    reviews = "grader,submission,round,score" + "".join(f"|a,w{at},{n},{at + 2}" for at in (1, 2, 3) for n in (1, 2))
    staff = "submission,round,reason,score|w1,2,check,6|w2,2,check,9|w2,1,check,9"
    course = write_course(tmp_path, reviews=reviews, staff=staff, released="submission,grade|w2,9")
    method, seen = spy()
    peerage.compare(course, method, splits=pl.DataFrame({"split": [1], "submission": ["w1"]}))
    assert seen[0].staff_grades.points.tolist() == seen[0].assignments.max.tolist() == [6]
    assert np.isnan(seen[0].items.released).all()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("split,submission|1,w1|1,w9", "row 3 (w9): the course has no such work"),
        ("split,assignment,submission|1,Exam,w1", "no such assignment. It has Essay"),
        ("split,submission|1,w6", "no staff grade to show"),
        ("split,submission|1,w1|2,w1|1,W1", "row 4 (W1): the split has this work already"),
        ("split,submission|1,w1|1,w2|1,w3|1,w4", "split 1 shows every staff grade"),
        ("split,submission|1,w1|,w2", "row 3: `split` is blank"),
        ("split,submission|1,w1|1,", "row 3: `submission` is blank"),
        ("split,submission,seed|1,w1,-1", "`seed` must be a whole number"),
        ("split,submission,seed|1,w1,1|1,w2,2", "row 3: the split has another `seed`"),
        ("split,submission,shown|1,w1,no", "may have only assignment, seed, course"),
        ("fold,submission|1,w1", "Splits need `split`"),
        ("split,submission", "has no splits"),
        ("course,split,submission|a,1,w1|b,1,w1", "no splits for small, only for a, b"),
        ("split,submission" + "".join(f"|{at},w1" for at in range(1001)), "the limit is 1,000"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_splits_get_one_message(small, capsys, table, cause):
    assert run("compare", small, "--method", "mean", "--splits", write_course(small, mine=table) / "mine.csv") == 2
    assert cause in capsys.readouterr().err


def test_the_summary_across_courses_matches_a_hand_calculation():
    courses = {"a": shifted(20), "b": shifted(30, size=6), "c": shifted(4), "exact": shifted(0)}
    found = peerage.compare(courses | {"unmarked": {"reviews": shifted(1)["reviews"]}}, Picky(), shown=0, splits=1)
    ratios = np.array([10 / 20, 20 / 30, 6 / 4])
    low, high = np.exp(stats.ttest_1samp(np.log(ratios), 0).confidence_interval())
    row = found.summary.row(by_predicate=pl.col("method") == "Picky")
    assert row[1:7] == pytest.approx((stats.gmean(ratios), low, high, 3, 2, 1.5)) and row[7] == "c"
    assert found.ratios.filter(method="mean", other="Picky")["ratio"].item() == pytest.approx(1 / stats.gmean(ratios))
    assert "Add a staff table" in by(found.courses, "course", "reason")["unmarked"]
    assert any(message.startswith("exact: the plain mean is exact") for message in found.messages)


def test_a_method_gains_nothing_by_missing_a_course():
    found = peerage.compare([shifted(20), shifted(2, size=3)], iter([Picky()]), shown=0, splits=1)
    assert found.summary.select("method", "ratio", "worst_ratio", "courses", "wins").rows() == [
        ("mean", 1, 1, 2, 0),
        ("Picky", None, None, 1, 1),
    ]
    assert found.skipped.filter(method="Picky").rows() == [("Picky", "Too small.", "course 2")]


def test_a_course_scores_alike_alone_and_among_others(marked, small, tmp_path):
    together = peerage.compare({"small": small, "marked": marked}, Jittered(), splits=2, seed=3, out=tmp_path)
    alone = peerage.compare(marked, Jittered(), splits=2, seed=3)
    for table in ("methods", "pairs", "scores", "predictions", "splits"):
        among = getattr(together, table).filter(course="marked").drop("course", "seconds", strict=False)
        assert_frame_equal(among, getattr(alone, table).drop("seconds", strict=False), check_exact=True)
    again = peerage.compare({"small": small, "marked": marked}, Jittered(), splits=tmp_path / "splits.csv")
    same(again, together, ("summary", "ratios", "predictions", "splits"))


@pytest.mark.parametrize(
    ("courses", "options", "cause"),
    [
        ([], {}, "no course"),
        (["small", "./small/"], {}, "given twice"),
        (["small", "other"], {}, "^There is no method called"),
        (["none", "other/reviews.csv"], {"methods": "mean"}, "No course could be scored.\nnone: .*\nreviews: .*staff"),
        (["small", "other"], {"staff": "small/staff.csv"}, "belongs to one course"),
        (["small", "other"], {"methods": "mean", "splits": "mine.csv"}, "Add a column `course`"),
        ("small", {"splits": "mine.csv", "shown": 0.2}, "leave out `shown`"),
        ("small", {"methods": "mean", "splits": 2.5}, "number of splits"),
        ("small", {"methods": "mean", "shown": "half"}, "at least 0 and below 1"),
        ("small", {"methods": ""}, "There is no method called"),
        ("small", {"methods": np.mean}, "A method is a name"),
        (["small", "other"], {"truth": "truth.csv"}, "belongs to one course"),
        ("small", {"methods": "mean", "truth": True}, "no true grades"),
    ],
)
def test_bad_requests_are_refused(small, monkeypatch, courses, options, cause):
    monkeypatch.chdir(write_course(small.parent, mine="split,submission|1,w1"))
    write_course(small.parent / "other", **SMALL)
    with pytest.raises(peerage.PeerageError, match=cause):
        peerage.compare(courses, **{"methods": "best"} | options)


def test_the_command_sums_up_several_courses(small, tmp_path, capsys):
    peerage.simulate(tmp_path / "sim", students=20)
    out = tmp_path / "out"
    assert run("compare", small, tmp_path / "sim", tmp_path / "none", "--method", "median", "--out", out) == 0
    printed = capsys.readouterr().out
    for line in ("Scored 2 of 3 courses", "true grades: sim.", "none: not scored: ", "bottom third"):
        assert line in printed
    assert set(pl.read_csv(out / "summary.csv")["method"]) == {"mean", "mean+offset", "median"}


@pytest.mark.parametrize("own", [None, "summary.csv", "ratios.csv", "courses.csv"])
def test_one_course_removes_the_summary_of_several_but_no_namesake(small, tmp_path, own):
    out = tmp_path / "out"
    peerage.compare({"é": small, "other": write_course(tmp_path / "other", **SMALL)}, "mean", splits=1, out=out)
    if own:
        (out / own).write_text("course,method,ratio\nmine,mine,1\n")
    written = peerage.compare(small, "mean", splits=1, out=out).files
    assert {file.name for file in out.iterdir()} - set(written) == {own} - {None}


def test_a_file_of_the_instructors_is_not_overwritten(small):
    write_course(small, pairs="reviewer,partner|a,b")
    with pytest.raises(peerage.PeerageError, match="not a result of Peerage's"):
        peerage.compare(small, "mean", splits=1, out=small)


@pytest.mark.parametrize("staff", [0.2, 0])
def test_a_simulation_shows_its_staff_grades_and_is_scored_on_the_rest_of_its_truth(tmp_path, capsys, staff):
    simulated = peerage.simulate(tmp_path, students=20, assignments=2, staff=staff, criteria=2, rounds=2, calibration=2)
    marked = simulated.tables["staff"].select(WORK).unique()
    method, seen = spy()
    found = peerage.compare(simulated, method, shown=1, splits=1)
    expected = simulated.truth.join(marked, on=WORK, how="anti", maintain_order="left")
    assert found.predictions.filter(method="Spy").select(*WORK, "staff").rows() == expected.rows()
    assert sorted(seen[0].names_of(seen[0].staff_grades.item).rows()) == sorted(marked.rows())
    same(peerage.compare(tmp_path, method, splits=found.splits), found)
    assert run("compare", tmp_path, "--method", "mean", "--shown", 1) == 0
    assert f"scored on the true grades of the {len(expected)} other" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("staff", "options", "hidden", "truth"),
    [(1, {}, 16, True), (0.5, {}, 12, True), (0.5, {"shown": 0.2}, 18, True), (0.5, {"truth": False}, 8, False)],
)
def test_a_share_is_one_of_the_staffs_grades(staff, options, hidden, truth):
    found = peerage.compare(peerage.simulate(students=20, staff=staff), "mean", splits=1, **options)
    assert (found.hidden, found.truth) == (hidden, truth)


def test_a_truth_of_ones_own_moves_the_scores_and_no_grade():
    simulated = peerage.simulate(students=20, staff=0.5)
    halved = pd.DataFrame(simulated.truth.with_columns(pl.col("grade") / 2).to_dicts())
    usual = peerage.compare(simulated, "rankwithta", splits=3)
    own = peerage.compare(simulated.tables, "rankwithta", splits=3, truth=halved)
    assert own.predictions.equals(usual.predictions.with_columns(pl.col("staff") / 2))


def test_an_interval_on_the_truth_allows_for_which_work_was_marked():
    """Peers give 50 to all. Staff marked two pieces, and each split shows one."""
    grades, work = np.array([70, 60, 58, 64, 69]), [f"w{at}" for at in range(5)]
    truth = pl.DataFrame({"assignment": "a", "submission": work, "grade": grades})
    course = shifted(0, size=5)
    course["reviews"] = course["reviews"].with_columns(score=50)
    course["staff"] = truth.head(2).select("submission", score="grade", reason=pl.lit("check"))
    splits = pl.DataFrame({"split": [0, 1], "submission": work[:2]})
    found = peerage.compare(course, "mean", splits=splits, truth=truth)

    def rms(errors):
        return np.sqrt(np.mean(errors**2))

    gaps, on_unmarked, influence = [], [], np.zeros(5)
    for shown in (0, 1):
        hidden = np.arange(5) != shown
        ours, theirs = (grades[shown] - grades[hidden]) / 100, (50 - grades[hidden]) / 100
        gaps.append(rms(ours) - rms(theirs))
        on_unmarked.append(rms(ours[1:]) - rms(theirs[1:]))
        effect = ours**2 / (2 * rms(ours)) - theirs**2 / (2 * rms(theirs))
        influence[hidden] += (effect - effect.mean()) / np.sqrt(4 * 3) / 2
    variance = influence @ influence + stats.sem(gaps) ** 2 + (3 / 4) ** 2 * np.var(on_unmarked, ddof=1)
    high = np.mean(gaps) + stats.t.ppf(0.975, 4) * np.sqrt(variance)
    assert found.between("mean+offset", "mean")["difference_high"].item() == pytest.approx(high)


def test_messages_say_what_the_tables_cannot(small):
    (small / "peerage.toml").write_text('method = "hamer:iterations=1"')
    write_course(small, reviews=SMALL["reviews"] + "|b,w1,5|b,w2,4|c,w1,9|c,w2,8")
    said = " ".join(peerage.compare(small, "hamer", splits=2).messages)
    assert "hamer stands for hamer:iterations=1" in said and "without converging: hamer (2 of 2 fits)" in said
    assert "one choice" not in said
    said = " ".join(peerage.compare(small, {"hamer": "lauw:tolerance=0.1"}, splits=1).messages)
    assert "one choice" in said and "hamer" not in said


def test_any_setting_can_be_part_of_a_label(small):
    class Pooled(peerage.Method, frozen=True):
        pool: object = np.mean
        weights: object = None
        skipped: list = []  # noqa: RUF012

        def fit(self, course, context):
            return peerage.Estimate(course.peer_mean)

    found = peerage.compare(small, [Pooled(), Pooled(np.median), Pooled(weights=np.arange(2))], splits=1)
    assert {*found.methods["method"]} >= {"Pooled", "Pooled:pool=median", "Pooled:weights=[0 1]"}


@pytest.mark.parametrize(
    "truth",
    [
        "claim,verdict|The earth is flat,no",
        "assignment,submission,grade|Essay,w1,3|Essay,w2,7|Essay,w3,5|Essay,w4,8",
        "assignment,submission,grade" + "".join(f"|Essay,w{at},5" for at in range(1, 7)),
    ],
)
def test_an_unrelated_truth_file_is_not_used(small, truth):
    found = peerage.compare(write_course(small, truth=truth), "mean", shown=0, splits=1)
    assert found.predictions["staff"].to_list() == [3, 7, 5, 8] and not found.truth
    assert any(message.startswith("truth.csv is not used") for message in found.messages)


def test_a_truth_that_the_staff_miss_is_used_on_request(small):
    write_course(small, truth="assignment,submission,grade" + "".join(f"|Essay,w{at},5" for at in range(1, 7)))
    found = peerage.compare(small, "mean", shown=1, splits=1, truth=True)
    assert found.predictions.filter(method="mean+offset").select("submission", "grade", "staff").rows() == [
        ("w6", 5.75, 5)
    ]
