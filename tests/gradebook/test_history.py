"""The record keeps every grade that was given, and an update or a withdrawal changes only what it lists."""

import random
from datetime import datetime

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError

LATE = "grader,submission,score|bob,ann,8|dee,ann,10|cy,ann,9.15|ann,bob,6.5|cy,bob,2.5|bob,cy,7"


def history(course):
    return pl.read_csv(course / "released" / "history.csv", schema_overrides={"was": pl.Float64, "now": pl.Float64})


def work(course):
    return history(course).filter(part="grade").select("student", "was", "now", "why").rows()


def test_a_regrade_and_its_removal_are_both_on_record(course):
    peerage.release(course)
    write_course(course, staff="submission,score,reason|ann,4,appeal")
    peerage.release(course)
    write_course(course, staff="submission,score,reason")
    peerage.amend(course, "bob", "excuse", reason="ill")
    for _ in range(2):
        peerage.release(course)
    assert work(course) == [
        ("ann", None, 9, "released"),
        ("bob", None, 6.5, "released"),
        ("ann", 9, 4, "a staff mark (appeal)"),
        ("ann", 4, 9, "its staff mark was removed"),
        ("bob", 6.5, None, "excused (ill)"),
    ]
    assert all(datetime.fromisoformat(time).tzinfo for time in history(course)["time"])


def test_a_mistaken_mark_goes_when_it_is_removed_and_the_peers_grade_then_stands(course):
    write_course(course, staff="submission,score|ann,7")
    peerage.release(course)
    write_course(course, staff="submission,score")
    assert peerage.release(course).changes.select("student", "was", "now").rows() == [("ann", 7, 9)]
    write_course(course, reviews="grader,submission,score|bob,ann,2")
    assert by(peerage.student_grades(course), "student", "grade")["ann"] == 9


def test_a_mark_that_was_given_as_an_option_stands_without_it(course):
    peerage.release(course, staff=pl.DataFrame({"submission": ["ann"], "score": [7]}))
    assert peerage.release(course).changes.is_empty()


def test_an_update_lists_what_matters_in_the_gradebooks_points_and_releases_nothing_new(course, tmp_path):
    peerage.export(course, tmp_path / "out.csv", only="work", points=50)
    write_course(course, reviews=LATE)
    done = peerage.release(course, update=True, reason="late reviews")
    assert done.changes.select("name", "was", "now", "change").rows() == [("Bob Birch", 6.5, 4.5, -10)]
    assert (done.slight, done.new) == (1, 0)  # Ann's 9.05 is within 1% of 9
    assert work(course)[2:] == [("bob", 6.5, 4.5, "later data; late reviews")]
    assert history(course)["part"].unique().to_list() == ["grade"]
    assert peerage.release(course, update=True, tolerance=0).changes.select("student", "now").rows() == [("ann", 9.05)]


def test_an_update_for_one_student_brings_their_team_and_nobody_else(make):
    course = make(reviews="grader,submission,score|c,red,8|a,blue,5", authors="submission,student|red,a|red,b|blue,c")
    peerage.release(course)
    write_course(course, reviews="grader,submission,score|c,red,6|a,blue,9")
    done = peerage.release(course, update=True, students="a", only="work")
    assert (done.changes["student"].to_list(), done.pending["student"].to_list()) == (["a", "b"], ["c"])
    assert by(peerage.student_grades(course), "student", "grade") == {"a": 6, "b": 6, "c": 5}
    with pytest.raises(PeerageError, match="no student zed"):
        peerage.release(course, update=True, students="zed")


def test_a_withdrawn_grade_follows_the_data_again(course, capsys):
    peerage.release(course)
    write_course(course, reviews=LATE)
    assert run("release", course, "--withdraw") == 2
    assert run("release", course, "--withdraw", "--assignment", "Essay", "--student", "bob@example.org") == 0
    assert "Withdrew 2 grades" in capsys.readouterr().out
    assert by(peerage.student_grades(course), "student", "grade") == {"ann": 9, "bob": 4.5, "cy": 7, "dee": None}
    assert work(course)[-1] == ("bob", 6.5, None, "withdrawn")
    with pytest.raises(PeerageError, match="nothing to withdraw"):
        peerage.release(course, "Essay", withdraw=True, students="bob")


def test_grades_from_before_there_was_a_history_begin_it(course):
    write_course(course, released="submission,grade|ann,8")
    write_course(course / "released", students="assignment,student,grade,out_of,reviewing,waived|Essay,ann,8,10,,false")
    peerage.release(course)
    assert work(course) == [("ann", None, 8, "released"), ("bob", None, 6.5, "released")]
    assert history(course)["time"][0] is None


def test_a_later_round_does_not_remove_the_marks_of_an_earlier_one(make):
    draft = "grader,submission,score,round|a,b,6,draft|b,a,7,draft"
    course = make(reviews=draft, staff="submission,score,round|a,5,draft")
    peerage.release(course)
    make(reviews=draft + "|a,b,9,final|b,a,9,final")
    assert peerage.release(course).changes.is_empty()


def test_a_shared_grade_stands_once_its_new_mark_is_released(make):
    course = make(reviews="grader,submission,score|b,a,8", assignments="assignment,max,staff_weight|Talk,10,0.5")
    peerage.release(course)
    write_course(course, staff="submission,score|a,6")
    assert peerage.release(course).changes["now"].to_list() == [7]
    write_course(course, reviews="grader,submission,score|b,a,8|c,a,10")
    assert peerage.release(course).changes.is_empty()


def test_an_amendment_keeps_its_share_when_the_scale_changes_after_release(course):
    peerage.amend(course, "ann", "deduct", "10%", reason="late")
    peerage.release(course)
    write_course(course, assignments="assignment,max,staff_max|Essay,10,100")
    done = peerage.export(course, points=100)
    assert done.tables[0]["Essay"].to_list() == [80, 65, None]
    assert done.release.changes.is_empty() and done.release.pending.is_empty()


@pytest.mark.parametrize("table", ["amendments", "staff"])
def test_a_grade_that_is_taken_back_is_listed_once(course, tmp_path, table):
    header, row = {"amendments": ("student,action,amount", "cy,set,5"), "staff": ("submission,score", "cy,5")}[table]
    write_course(course, **{table: f"{header}|{row}"})
    peerage.release(course)
    write_course(course, **{table: header})
    listed = [peerage.export(course, tmp_path / "out.csv").release.changes for _ in range(2)]
    assert [each.select("student", "was", "now").rows() for each in listed] == [[("cy", 5, None)], []]
    assert by(peerage.student_grades(course), "student", "grade")["cy"] is None


def test_an_update_gives_nothing_to_a_teammate_who_had_no_grade(make, tmp_path):
    course = make(reviews="grader,submission,score|c,red,8", authors="submission,student|red,a|red,b")
    write_course(tmp_path, download="Student,ID,SIS Login ID,Section,Essay (1)|Points Possible,,,,10|A,1,a,x,")
    peerage.export(course, tmp_path / "out.csv", template=tmp_path / "download.csv", only="work")
    peerage.amend(course, "b", "deduct", 2, reason="late")
    assert peerage.release(course, update=True).changes.is_empty()
    peerage.amend(course, "b", "excuse", reason="ill")
    for _ in range(2):
        peerage.release(course)
    assert work(course)[1:] == [("b", None, None, "2 points taken off (late); excused (ill)")]


def test_the_amendment_of_someone_who_was_taken_off_the_list_can_be_removed(course):
    write_course(course, amendments="student,action|zed,excuse")
    assert run("amend", course, "zed", "remove") == 0
    assert peerage.grade(course).course.amendments.is_empty()


def test_another_weight_is_noted_for_everyone_whose_total_it_changes(course, tmp_path):
    exports = [peerage.export(course, tmp_path / "out.csv", review_weight=weight) for weight in (0.2, 0.5, 0.5)]
    noted = [each.notes.filter(pl.col("reason").str.contains("weights"))["name"].to_list() for each in exports]
    assert noted == [[], ["Ann Ash", "Bob Birch"], []]


class Term:
    """A simple model of a term graded by the mean: what each student should have, and what they were last given."""

    students = tuple(f"s{number}" for number in range(6))

    def __init__(self, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.reviews, self.marks, self.penalties = {}, {}, {}
        self.work, self.remarked, self.given = {}, set(), {}
        write_course(folder, students="|".join(["student", *self.students]))
        (folder / "peerage.toml").write_text('method = "mean"')
        self.review("a1")

    def pick(self):
        return self.random.choice(sorted({(name, author) for name, author, _ in self.reviews}))

    def today(self, key):
        scores = [score for (*work, _), score in self.reviews.items() if tuple(work) == key]
        return self.marks.get(key, sum(scores) / len(scores))

    def grade(self, key):
        work = self.work[key] if key in self.work and key not in self.remarked else self.today(key)
        return max(0, work - self.penalties.get(key, 0))

    def review(self, name=None):
        name = name or self.random.choice(["a1", "a2"])
        for _ in range(6):
            self.reviews.setdefault((name, *self.random.sample(self.students, 2)), self.random.randint(4, 10))
        rows = [(grader, author, score) for (of, author, grader), score in self.reviews.items() if of == name]
        reviews = pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")
        peerage.import_course(reviews, self.folder, assignment=name, scale=(0, 10))

    def mark(self):
        if (key := self.pick()) not in self.marks:
            self.marks[key] = self.random.randint(4, 10)
            self.remarked.add(key)
            rows = (f"{name},{author},{score},appeal" for (name, author), score in self.marks.items())
            write_course(self.folder, staff="|".join(["assignment,submission,score,reason", *rows]))

    def amend(self):
        if (key := self.pick()) not in self.penalties:
            self.penalties[key] = self.random.randint(1, 6)
            peerage.amend(self.folder, key[1], "deduct", self.penalties[key], assignment=key[0], reason="late")

    def release(self):
        name = self.pick()[0]
        done = peerage.release(self.folder, name, include_held=True)
        self.give({(of, author) for of, author, _ in self.reviews if of == name}, done)

    def update(self):
        student, moved = self.random.choice([None, *self.students]), set()
        for key in (key for key in self.given if student in (None, key[1])):
            if abs(max(0, self.today(key) - self.penalties.get(key, 0)) - self.grade(key)) >= 0.1 - 1e-9:
                self.remarked.add(key)
            if abs(self.grade(key) - self.given[key]) > 1e-5:
                moved.add(key)
        self.give(moved, peerage.release(self.folder, update=True, students=student, include_held=True))

    def withdraw(self):
        if self.given:
            key = self.random.choice(sorted(self.given))
            peerage.release(self.folder, key[0], withdraw=True, students=key[1], only="work")
            del self.given[key], self.work[key]

    def give(self, keys, done):
        changed = {key for key in keys & self.given.keys() if abs(self.grade(key) - self.given[key]) > 1e-5}
        assert set(done.changes.filter(part="grade").select("assignment", "student").rows()) == changed
        for key in keys:
            if key not in self.work or key in self.remarked:
                self.work[key] = self.today(key)
            self.remarked.discard(key)
            self.given[key] = self.grade(key)

    def check(self):
        rows = peerage.student_grades(self.folder)
        everyone = [(name, each) for name in sorted({key[0] for key in self.reviews}) for each in self.students]
        assert rows.select("assignment", "student").rows() == everyone
        graded = {(name, student): grade for name, student, _, grade, *_ in rows.drop_nulls("grade").rows()}
        assert graded == pytest.approx({key[:2]: self.grade(key[:2]) for key in self.reviews}, abs=1e-5)
        if self.given:
            events = history(self.folder).filter(part="grade").select("assignment", "student", "now").rows()
            last = {(name, student): now for name, student, now in events}
            assert {key: now for key, now in last.items() if now is not None} == pytest.approx(self.given, abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_term_changes_no_released_grade_unlisted_and_loses_nobody(tmp_path, seed):
    term = Term(tmp_path, seed)
    for step in term.random.choices(["review", "mark", "amend", "release", "update", "withdraw"], k=20):
        getattr(term, step)()
        term.check()
