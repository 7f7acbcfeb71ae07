"""Teammates' ratings, from the import to each student's grade and page."""

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError

FREE_RIDER = "ann bob cat dev: 4 4 4 1|4 4 4 1|4 4 4 1|4 4 4 4"  # factors 11/9 and 1/3
EQUAL = "eve fay gus: 5 5 5|3 3 3|4 4 4"
GRUDGE = "eve fay gus: 4 4 1|4 4 4|4 4 4"  # gus has (0.4 + 1) / 2
AUTHORS = "assignment,submission,student|" + "|".join(
    f"project,{team},{name}"
    for team, names in {"A": "ann bob cat dev", "B": "eve fay gus"}.items()
    for name in names.split()
)


def ratings(*teams, assignment="peers"):
    """Each team is its members, then a row for each rater; - is no rating."""
    rows = [
        (assignment, rater, rated, float(score), f"words {at}{to}")
        for names, grid in (team.split(":") for team in teams)
        for at, (rater, row) in enumerate(zip(names.split(), grid.split("|"), strict=False))
        for to, (rated, score) in enumerate(zip(names.split(), row.split(), strict=True))
        if score != "-"
    ]
    return pl.DataFrame(rows, ["assignment", "grader", "submission", "score", "comment"], orient="row")


def course(folder, reviews, link="project,1,", **more):
    tables = {
        "assignments": "assignment,max,kind,applies_to,contribution_weight,contribution_rule|project,100,,,,"
        f"|peers,5,contribution,{link}",
        "staff": "assignment,submission,score|project,A,90|project,B,60",
        "authors": AUTHORS,
    }
    return write_course(folder, reviews=reviews, **tables | more)


def alone(reviews, **more):
    kinds = pl.DataFrame({"assignment": ["peers"], "kind": ["contribution"]})
    return {"reviews": reviews, "assignments": kinds, **more}


def column(folder, name="grade", assignment="project", **options):
    return by(peerage.student_grades(folder, **options).filter(assignment=assignment), "student", name)


def test_the_factor_comes_after_the_teams_grade_and_before_amendments(tmp_path):
    changes = "assignment,student,action,amount|project,bob,deduct,10|project,cat,set,70"
    course(tmp_path, ratings(FREE_RIDER, EQUAL), "project,0.6,", amendments=changes)
    expected = {"ann": 100, "bob": 90, "cat": 70, "dev": 54, "eve": 60, "fay": 60, "gus": 60}
    assert column(tmp_path) == pytest.approx(expected, abs=1e-4)
    assert column(tmp_path, "factor") == column(tmp_path, "factor", "peers")
    assert set(column(tmp_path, "grade", "peers").values()) == {None}
    assert by(peerage.explain(tmp_path, "A").factors, "student", "points")["dev"] == pytest.approx(-36, abs=1e-4)


def test_webpa_counts_self_ratings_when_asked(tmp_path):
    reviews = ratings("a b c d e: 4 4 3 2 1|3 5 3 2 0|4 4 4 4 4|3 5 4 3 1")
    write_course(tmp_path, reviews=reviews, assignments="assignment,kind,contribution_rule|peers,contribution,WebPA")
    factors = column(tmp_path, "factor", "peers", count_self=True)
    assert list(factors.values()) == pytest.approx([1.130, 1.479, 1.119, 0.855, 0.417], abs=5e-4)


def test_several_sets_of_ratings_give_the_mean_and_later_rounds_replace_earlier_ones(tmp_path):
    even = "ann bob cat dev: 4 4 4 4|4 4 4 4|4 4 4 4"
    sets = "assignment,max,kind,applies_to,contribution_weight|project,100,,,|peers,5,contribution,project,1"
    course(
        tmp_path,
        pl.concat([ratings(FREE_RIDER), ratings(even, assignment="end")]),
        assignments=f"{sets}|end,5,contribution,project,0.5",
    )
    assert column(tmp_path)["dev"] == pytest.approx((30 + 90) / 2, abs=1e-3)
    rounds = [ratings(each).with_columns(round=number) for number, each in enumerate([even, FREE_RIDER], 1)]
    assert column(course(tmp_path, pl.concat(rounds)))["dev"] == pytest.approx(30, abs=1e-3)


def test_a_released_grade_stands_until_it_is_updated(tmp_path):
    peerage.release(course(tmp_path, ratings(EQUAL), "None,,"))
    course(tmp_path, ratings(FREE_RIDER, EQUAL))
    assert column(tmp_path)["dev"] == 90
    pending = peerage.release(tmp_path).pending
    assert by(pending, "student", "why")["dev"] == "contribution factor 0.333 with weight 1.0"
    assert peerage.release(tmp_path, update=True).changes.height == 4
    course(tmp_path, ratings(FREE_RIDER.replace("1", "2"), EQUAL))
    assert column(tmp_path)["dev"] == pytest.approx(30, abs=1e-3)
    assert by(peerage.explain(tmp_path, "A").factors, "student", "grade")["dev"] == pytest.approx(30, abs=1e-3)
    peerage.amend(tmp_path, "dev", "add", 5, assignment="project", reason="appeal")
    assert column(tmp_path)["dev"] == pytest.approx(35, abs=1e-3)
    peerage.remove_assignment(
        course(tmp_path, pl.concat([ratings(EQUAL), ratings("x y: - 1", assignment="z")])), "peers", released=True
    )
    assert column(tmp_path)["dev"] == pytest.approx(35, abs=1e-3)
    peerage.release(tmp_path, update=True)
    assert (column(tmp_path)["dev"], column(tmp_path, "factor")["dev"]) == (95, None)


@pytest.mark.parametrize(("settled", "grade"), [(("project", "set", 50), 50), (("peers", "excuse", None), 60)])
def test_a_large_cut_by_one_rater_is_held_until_it_is_settled(tmp_path, settled, grade):
    done = peerage.release(course(tmp_path, ratings(FREE_RIDER, GRUDGE)), "project")
    assert done.held["student"].to_list() == ["fay", "gus"]  # the same rating raises fay to 1.3
    assert column(tmp_path)["gus"] == pytest.approx(42)
    assert peerage.grade(tmp_path).grades.drop_nulls("hold")["submission"].to_list() == ["fay", "gus"]
    peerage.amend(tmp_path, "fay", "excuse", assignment="peers", reason="we talked")
    peerage.amend(tmp_path, "gus", *settled[1:], assignment=settled[0], reason="we talked")
    assert peerage.release(tmp_path).held.is_empty()
    assert column(tmp_path)["gus"] == grade


def held(folder, assignment="project"):
    return [student for student, hold in column(folder, "hold", assignment).items() if hold]


@pytest.mark.parametrize(
    ("pair", "students"),
    [("- 1", ["gus"]), ("5 2|5 5", ["gus"]), ("5 1|1 5", ["eve", "gus"]), ("- 2|2 -", []), ("- 3|5 -", [])],
)
def test_in_a_team_of_two_a_very_low_rating_is_held(tmp_path, pair, students):
    course(tmp_path, ratings(FREE_RIDER, f"eve gus: {pair}"), authors=AUTHORS.replace("|project,B,fay", ""))
    assert held(tmp_path) == students and column(tmp_path)["gus"] == 60
    assert any("1 team of two" in message for message in peerage.grade(tmp_path).messages)


def test_ratings_that_may_apply_hold_the_grades_that_they_would_change(tmp_path):
    assert held(course(tmp_path, ratings(FREE_RIDER, EQUAL), ",,")) == ["ann", "bob", "cat", "dev"]
    assert peerage.release(tmp_path, "project").held.height == 4
    assert not held(course(tmp_path, ratings(FREE_RIDER, EQUAL), "none,,"))
    assert not held(course(tmp_path, ratings("ann eve fay: 4 4 1|4 4 1", "bob gus cat: 4 4 1|4 4 1"), ",,"))


def test_a_free_rider_under_another_name_does_not_get_the_teams_grade(tmp_path):
    assert held(course(tmp_path, ratings("ann bob cat devon: 4 4 4 1|4 4 4 1|4 4 4 1"))) == ["dev"]
    strangers = ratings("a1 b2 c3: 4 4 1|4 4 1")
    assert len(held(course(tmp_path, strangers, ",,"))) == 7
    with pytest.raises(PeerageError, match="Nobody in peers is in a team of project"):
        peerage.grade(course(tmp_path, strangers))


def test_a_gain_is_held_where_full_marks_are_unknown(tmp_path):
    course(tmp_path, ratings(FREE_RIDER), assignments="assignment,kind,applies_to|peers,contribution,project")
    assert held(tmp_path) == ["ann", "bob", "cat"]


def test_factors_are_exported_as_such_and_fill_no_gradebook(tmp_path):
    table = peerage.export(alone(ratings(FREE_RIDER, GRUDGE))).tables[0]
    assert table.columns == ["student", "peers factor"]
    assert [by(table, *table.columns)[name] for name in ("dev", "gus")] == [0.3333, None]
    with pytest.raises(PeerageError, match="no grades"):
        peerage.export(alone(ratings(EQUAL)), to="moodle")
    course(tmp_path, ratings(FREE_RIDER), students="student,email|ann,a@x.edu|bob,b@x.edu|cat,c@x.edu|dev,d@x.edu")
    assert peerage.export(tmp_path, to="moodle", titles="Work").columns["column"].to_list() == ["Work"]


@pytest.mark.parametrize("teams", [(FREE_RIDER, EQUAL), ("ann bob cat dev: 4 4 4 1", "eve fay gus: - 3 3|3 - 3")])
def test_a_stray_rating_joins_no_teams(teams):
    clean = peerage.grade(alone(ratings(*teams))).contributions
    result = peerage.grade(alone(ratings(*teams, "ann eve: - 1")))
    assert result.contributions.equals(clean) and clean["team"].n_unique() == 2
    assert "eve is not in ann's team, so this counts in no factor" in result.notes["reason"]


def test_teams_that_the_ratings_leave_open_must_be_given():
    reviews = ratings(FREE_RIDER, EQUAL, "ann eve: - 1|1 -")
    with pytest.raises(PeerageError, match="do not show which team"):
        peerage.grade(alone(reviews))
    teams = pl.DataFrame({"student": ["ann", "bob", "cat", "dev", "eve", "fay", "gus"], "team": list("AAAABBB")})
    for given in ({"students": teams}, {"authors": teams.rename({"team": "submission"})}):
        assert peerage.grade(alone(reviews, **given)).contributions["team"].to_list() == list("AAAABBB")


def test_ratings_are_no_reviews_of_work_but_are_owed(tmp_path):
    result = peerage.grade(course(tmp_path, ratings(FREE_RIDER, "eve fay gus: - 3 3|3 - -")))
    assert result.checks.is_empty() and not result.grades["hold"].count()
    assert result.graders.select(pl.col("review_grade", "flags", "bias").count()).row(0) == (0, 0, 0)
    assert by(result.missing, "student", "reason") == {"fay": "did 1 of 2 reviews", "gus": "did 0 of 2 reviews"}


def test_feedback_gives_the_factor_and_in_a_small_team_nothing_else(tmp_path):
    letters = peerage.feedback(
        course(tmp_path, ratings(FREE_RIDER, "eve fay gus: 5 5 4|3 3 3|4 4 4")), smallest_group=1
    ).letters
    assert "is 0.33, where 1 is an equal share" in letters["dev"].message() and "words 03" in letters["dev"].page()
    assert letters["gus"].message().count("0.94") == 1
    assert [(entry.steps, entry.comments, entry.grade) for entry in letters["gus"].entries[1:]] == [([], [], None)]


def test_feedback_does_not_call_a_factor_held_once_it_is_let_out(tmp_path):
    course(tmp_path, ratings(FREE_RIDER, GRUDGE))
    assert "0.70" not in peerage.feedback(tmp_path).letters["gus"].message()
    told = peerage.feedback(tmp_path, include_held=True).letters["gus"].message()
    assert "0.70" in told and "not ready" not in told


def test_factors_are_held_where_logins_rate_names():
    factors = peerage.grade(alone(ratings(FREE_RIDER, EQUAL).with_columns(pl.col("grader") + "27"))).contributions
    assert factors["hold"].str.contains("class list").sum() == factors.height > 0


def talks(folder, *names):
    for name in names:
        reviews = pl.DataFrame(
            {"grader": ["ann", "bob", "eve", "fay"], "submission": list("BBAA"), "score": [6, 6, 8, 8]}
        )
        authors = pl.read_csv(AUTHORS.replace("|", "\n").encode()).drop("assignment")
        peerage.import_course(reviews, folder, assignment=name, authors=authors, scale=(0, 10))


def test_an_import_links_ratings_to_the_same_teams_or_asks(tmp_path):
    reviews = ratings(FREE_RIDER, EQUAL).drop("assignment", "comment")
    talks(one := tmp_path / "one", "talk")
    done = peerage.import_course(reviews, one, assignment="peers", kind="contribution")
    assert any("same teams as talk" in message for message in done.messages)
    assert peerage.grade(one, out=tmp_path / "results").checks["assignment"].to_list() == ["talk"] * 2
    peerage.rename_assignment(one, "talk", "pitch")
    assert column(one, assignment="pitch")["dev"] == pytest.approx(8 * 2 / 3, abs=1e-3)
    assert "Your contribution factor: -2.67" in peerage.feedback(one, smallest_group=1).letters[
        "dev"
    ].message().replace("\u2212", "-")
    peerage.remove_assignment(one, "pitch")
    assert not peerage.grade(one).contributions["applies_to"].count()

    talks(two := tmp_path / "two", "talk", "poster")
    with pytest.raises(PeerageError, match=r"those of talk.* poster"):
        peerage.import_course(reviews, two, assignment="peers", kind="contribution")
    reviews.write_csv(file := tmp_path / "peers.csv")
    assert run("import", file, "--out", two, "--applies-to", "Poster", "--contribution-weight", 1) == 0
    assert [column(two, assignment=name)["dev"] for name in ("talk", "poster")] == pytest.approx([8, 8 / 3], abs=1e-3)
    peerage.import_course(file, two, applies_to="none")
    assert column(two, assignment="poster")["dev"] == 8


@pytest.mark.parametrize("ratings_first", [True, False])
@pytest.mark.parametrize("other", [EQUAL, "eve fay: 4 4|4 4", "eve fay gus hal: 4 4 4 4|4 4 4 4"])
def test_the_link_is_made_in_either_order_though_a_team_has_changed(tmp_path, ratings_first, other):
    reviews = ratings(FREE_RIDER, other).drop("assignment", "comment")
    talks(tmp_path, *["talk"] * (not ratings_first))
    peerage.import_course(reviews, tmp_path, assignment="peers", kind="contribution")
    talks(tmp_path, *["talk"] * ratings_first)
    assert column(tmp_path, assignment="talk")["dev"] == pytest.approx(8 * 2 / 3, abs=1e-3)


def test_more_ratings_of_adjusted_work_are_asked_about_and_none_is_remembered(tmp_path):
    reviews = ratings(FREE_RIDER, EQUAL).drop("assignment", "comment")
    talks(tmp_path, "talk")
    peerage.import_course(reviews, tmp_path, assignment="peers", kind="contribution")
    with pytest.raises(PeerageError, match="may be those of talk"):
        peerage.import_course(reviews, tmp_path, assignment="end", kind="contribution")
    peerage.import_course(reviews, tmp_path, assignment="end", applies_to="none")
    talks(tmp_path, "poster")
    assert column(tmp_path, assignment="poster")["dev"] == 8 and not held(tmp_path, "poster")


def form(file, **stated):
    teams = dict.fromkeys(["ann", "bob", "cat", "dev"], "Owls") | dict.fromkeys(["eve", "fay", "gus"], "Bees") | stated
    rows = ratings(FREE_RIDER, EQUAL)
    rows.select(
        Team=pl.col("grader").replace(teams), Rater="grader", Ratee="submission", Contribution="score"
    ).write_csv(file)
    return file


def test_a_forms_team_column_names_the_teams_and_shows_whose_work_is_whose(tmp_path):
    talk = pl.DataFrame({"grader": ["ann", "eve"], "submission": ["Bees", "Owls"], "score": [6, 9]})
    peerage.import_course(talk, tmp_path / "course", assignment="talk", scale=(0, 10))
    peerage.import_course(form(tmp_path / "peers.csv", bob="owls"), tmp_path / "course")
    assert column(tmp_path / "course", assignment="talk")["dev"] == pytest.approx(9 * 2 / 3, abs=1e-3)
    assert set(peerage.grade(tmp_path / "peers.csv").contributions["team"]) == {"Owls", "Bees"}


def test_nobody_escapes_by_stating_another_team(tmp_path):
    factors = peerage.grade(form(tmp_path / "peers.csv", dev="Bees")).contributions
    assert by(factors, "student", "factor")["dev"] == pytest.approx(1 / 3, abs=1e-3)


@pytest.mark.parametrize("link", ["nothing,1,", "peers,1,", "project,50,", "project,1,catme"])
def test_a_bad_link_is_refused(tmp_path, link):
    with pytest.raises(PeerageError, match=r"assignments\.csv, row 3"):
        peerage.grade(course(tmp_path, ratings(EQUAL), link))


def test_a_simulated_class_gets_factors_near_the_truth(tmp_path):
    truth = peerage.simulate(tmp_path, kind="contribution", students=83, free_riders=0.5).truth
    result = peerage.grade(tmp_path, out=tmp_path / "results")
    assert (result.contributions["factor"] - truth["grade"]).std() < truth["grade"].std() / 2
    assert "possible free rider" in (tmp_path / "results" / "report.html").read_text("utf-8")
    assert pl.read_csv(tmp_path / "results" / "contributions.csv").height == 83
    peerage.grade(peerage.simulate(students=5).tables, "mean", out=tmp_path / "results", report=False)
    assert not (tmp_path / "results" / "contributions.csv").exists()
