"""A course remembers its forms, and tells a later download, late reviews and next week's form apart."""

import tomllib

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError

HEADER = "Timestamp,Filled in by,Pitching side,Idea,Delivery,Hours,Anything else?"
TEAMS = ("Team A", "Team B", "Team C")
WORDS = {"Meh": 1, "Fine": 2, "Nice": 3, "Wow": 4}
CHOICES = {
    "columns": {"grader": "#2", "submission": "pitching side", "score": ["Idea", "Delivery"], "comment": "#7"},
    "words": WORDS,
    "scale": (2, 8),
}


def answers(day=1, people="abcd"):
    """Each person rates each team. Their answers differ from day to day."""
    words = list(WORDS)
    return [
        f"2026-03-{day:02} 10:{at}{team}:30,{who},{name},{words[(at + team + day) % 4]},{words[at * day % 4]},9,ok"
        for at, who in enumerate(people)
        for team, name in enumerate(TEAMS)
    ]


@pytest.fixture
def course(tmp_path):
    return tmp_path / "course"


@pytest.fixture
def bring(tmp_path, course):
    def bring(name, rows, header=HEADER, **options):
        write_course(tmp_path, **{name: "|".join([header, *rows])})
        return peerage.import_course(tmp_path / f"{name}.csv", course, **options)

    return bring


@pytest.fixture
def pitch(bring):
    bring("Pitch", answers(), **CHOICES)


def graded(course, column="grade"):
    rows = peerage.grade(course, "mean").grades
    return {name: by(each, "submission", column) for (name,), each in rows.group_by("assignment")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if "backups" not in path.parts}


@pytest.mark.parametrize(("file", "name"), [("Final", "Final"), ("Pitch", "Pitch 2")])
def test_next_weeks_download_needs_no_options(pitch, bring, course, file, name):
    assert bring(file, answers(day=8)).assignments.rows() == [(name, "added", 12, 12, 0)]
    assert graded(course)[name] == dict.fromkeys(TEAMS, 3.5)  # Idea averages 2.5, and Delivery is always Meh
    assert pl.read_csv(course / "reviews.csv").filter(assignment=name)["comment"].count() == 12
    assert pl.read_csv(course / "assignments.csv")["max"].to_list() == [8, 8]
    assert tomllib.loads((course / "imports.toml").read_text())["forms"][-1]["choices"]["words"] == WORDS


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    ("file", "header"), [("Pitch (1)", HEADER), ("pitch", HEADER), ("x", HEADER.replace("Idea", "How new is it?"))]
)
def test_late_responses_refresh_their_assignment(bring, course, file, header, timed):
    def rows(people):
        return [row if timed else row[row.index(",") :] for row in answers(people=people)]

    bring("Pitch", rows("abcd"), **CHOICES)
    assert bring(file, rows("abcde"), header).assignments.rows() == [("Pitch", "refreshed", 15, 3, 0)]
    assert graded(course, "reviews") == {"Pitch": dict.fromkeys(TEAMS, 5)}
    assert set(pl.read_csv(course / "reviews.csv")["criterion"]) == {"Idea", "Delivery"}


def test_a_new_choice_overrides_only_itself(pitch, bring, course):
    bring("Final", answers(day=8), words={"Meh": 2})
    assert graded(course)["Final"] == dict.fromkeys(TEAMS, 4.75)
    bring("Pitch (1)", answers())  # its own words still hold
    assert graded(course)["Pitch"] == dict.fromkeys(TEAMS, 5)


def test_a_new_question_is_asked_about(pitch, bring):
    rows, header = [f"{row},3" for row in answers(day=8)], f"{HEADER},Slides"
    with pytest.raises(PeerageError, match=r"columns that Pitch\.csv did not: Slides"):
        bring("Final", rows, header)
    assert bring("Final", rows, header, columns={"ignore": "Slides"}).assignments["reviews"][0] == 12


def test_other_teams_in_the_headers_are_read_alike(bring, course):
    columns = {"grader": "Who", "score": ["Idea [Owls]", "Idea [Foxes]"]}
    header = "Who,Idea [Owls],Idea [Foxes],Hours"
    bring("one", ["a,Wow,Meh,3", "b,Nice,Meh,2"], header, layout="name-last", columns=columns, words=WORDS)
    bring("two", ["a,Fine,Wow,Meh,3", "b,Fine,Wow,Nice,2"], "Who,Idea [Red Ants],Idea [Bees],Idea [Cats],Hours")
    assert graded(course)["two"] == {"Red Ants": 2, "Bees": 4, "Cats": 2}


def test_a_matrix_is_remembered_but_no_other_table_passes_for_one(bring, course):
    bring("one", ["a,Wow,Meh", "b,Nice,Meh"], "Name,Owls,Foxes", layout="grader-rows", words=WORDS)
    bring("two", ["a,Fine,Wow,", "b,Fine,Meh,Nice"], "Name,Ants,Bees,Cats")
    assert graded(course)["two"] == {"Ants": 2, "Bees": 2.5, "Cats": 3}
    assert bring("list", ["a,a@x.org,17", "b,b@x.org,18"], "Name,Email,Student ID").assignments.is_empty()


def test_additions_exclude_nothing_and_outlast_a_refresh(pitch, bring, course):
    late = ["2026-03-02 09:00:01,e,Team A,Wow,Wow,1,"]
    with pytest.raises(PeerageError, match="late reviews of Pitch"):
        bring("late", late)
    assert bring("late", late, assignment="pitch.").assignments.rows() == [("Pitch", "extended", 1, 1, 0)]
    second = ["2026-03-03 09:00:01,a,Team B,Meh,Meh,1,"]
    with pytest.raises(PeerageError, match="`add`"):
        bring("again", second, assignment="Pitch")
    bring("again", second, add=True)
    expected = {"Pitch": {"Team A": 5.6, "Team B": 4.5, "Team C": 5}}  # (20 + 8) / 5, and a's 4 becomes 2
    assert graded(course) == expected
    bring("Pitch", answers())
    bring("late", late, assignment="Pitch")
    assert graded(course) == expected


def test_a_form_that_is_used_again_without_being_emptied_is_asked_about(pitch, bring):
    with pytest.raises(PeerageError, match="copy of Pitch"):
        bring("Final", answers() + answers(day=8))


def test_untimed_ratings_that_mostly_recur_are_asked_about(bring):
    rows = [f"g{at},w{at},{at % 5}" for at in range(30)]
    bring("week1", rows, "grader,submission,score")
    with pytest.raises(PeerageError, match="copy of week1"):
        bring("week2", [*rows[:27], "g27,w27,0", "g28,w28,0", "g29,w29,0"], "grader,submission,score")


def test_a_later_response_replaces_the_whole_earlier_one(bring, course, tmp_path):
    header = "Timestamp,grader,submission,A,B,C"
    first = ["2026-03-01 10:00:05,ann,x,3,4,4", "2026-03-01 10:01:05,bo,x,2,2,2"]
    bring("form", first, header)
    done = bring("form", [*first, "2026-03-01 11:00:05,ann,x,1,,1"], header)
    assert ("form.csv", 4, "ann's review of x: B was 4 and is now blank") in done.notes.rows()
    for source in (course, tmp_path / "form.csv"):
        assert peerage.grade(source, "mean").grades["grade"].to_list() == [5]  # 1 + bo's 2 + 1, and 6


def test_criteria_that_were_marked_minutes_apart_are_one_response():
    times = [f"2026-03-01 {time}" for time in ("10:00", "10:01", "10:02", "15:00", "15:01")]
    rows = pl.DataFrame({"criterion": list("abcab"), "score": [1, 2, 4, 8, 16], "time": times})
    rows = rows.with_columns(grader=pl.lit("g"), submission=pl.lit("x"))
    assert [peerage.grade(each, "mean").grades["grade"][0] for each in (rows.head(3), rows)] == [7, 24]


@pytest.mark.parametrize("timed", [True, False])
def test_a_corrected_team_name_leaves_nothing_behind(bring, course, timed):
    rows = [row if timed else row[row.index(",") :] for row in answers()]
    bring("Pitch", [row.replace("Team B", "Taem B") for row in rows], **CHOICES)
    write_course(course, staff="submission,score,reason|Taem B,3,late")
    bring("Pitch (1)", rows)
    assert graded(course) == {"Pitch": {"Team A": 5, "Team B": 3, "Team C": 5}}


def test_a_total_out_of_range_is_set_aside_until_it_is_corrected(pitch, bring, course):
    typo = [*answers(), "2026-03-02 09:00:01,e,Team A,44,Wow,1,"]
    with pytest.raises(PeerageError, match=r"row 14 \(e gave Team A 48.0 in all\).*exclude_outside"):
        bring("Pitch", typo)
    bring("Pitch", typo, exclude_outside=True)
    bring("Pitch", typo)
    assert graded(course)["Pitch"]["Team A"] == 5
    bring("Pitch", [row.replace(",44,", ",4,") for row in typo])
    assert graded(course)["Pitch"]["Team A"] == 5.6


def test_a_dry_run_announces_a_new_scale_and_writes_nothing(pitch, course, capsys):
    before = contents(course)
    assert run("import", course.parent / "Pitch.csv", "--out", course, "--scale", "0:10", "--dry-run") == 0
    assert "The scale of Pitch was 2 to 8, and is now 0 to 10" in capsys.readouterr().out
    assert contents(course) == before


def test_spellings_of_an_assignment_are_one_unless_both_are_listed(course):
    reviews = "assignment,grader,submission,score|Café 1,a,x,2|CAFE\u0301 1.,b,x,4|café1,c,x,9|Café 1,a,y,1"
    write_course(course, reviews=reviews, staff="assignment,submission,score,reason|CAFÉ 1,y,3,late")
    assert graded(course) == {"Café 1": {"x": 5, "y": 3}}
    assert peerage.explain(course, "x", "café 1.").assignment == "Café 1"
    write_course(course, reviews="assignment,grader,submission,score|Essay,a,x,2|ESSAY,a,x,4", staff="submission,score")
    write_course(course, assignments="assignment|Essay|ESSAY")
    assert graded(course) == {"Essay": {"x": 2}, "ESSAY": {"x": 4}}


def test_plain_headers_bring_back_a_ranking_only_for_places_and_no_scale_of_another_kind(bring, course):
    plain = "grader,submission,score"
    bring("Essay", ["a,b,4", "b,c,3", "c,a,5"], plain, scale=(0, 5))
    bring("Posters", ["a,b,1", "a,c,2", "a,d,3", "b,c,1", "b,a,2"], plain, assignment="Posters", kind="ranks")
    bring("Talks", ["c,b,1", "c,a,2", "d,a,1", "d,b,2"], plain, assignment="Talks")
    bring("late", ["a,c,Clarity,1"], "grader,submission,criterion,score", assignment="Quiz")
    bring("Report", ["a,b,4", "a,c,2", "b,c,5", "b,a,3"], plain, assignment="Report")
    listed = pl.read_csv(course / "assignments.csv")
    assert by(listed.drop_nulls("kind"), "assignment", "kind") == {"Posters": "ranks", "Talks": "ranks"}
    assert by(listed, "assignment", "max")["Posters"] is None


@pytest.mark.parametrize(("kind", "ranked"), [("scores", ["Posters"]), ("ranks", ["Posters", "Quiz"])])
def test_low_scores_after_a_ranking_are_not_taken_for_places(bring, course, kind, ranked):
    plain, low = "grader,submission,score", ["a,b,1", "a,c,5", "a,d,5", "b,c,1", "b,a,4"]
    bring("Posters", ["a,b,1", "a,c,2", "a,d,3", "b,c,1", "b,a,2"], plain, assignment="Posters", kind="ranks")
    with pytest.raises(peerage.PeerageError, match="may hold scores, or places as Posters"):
        bring("Quiz", low, plain, assignment="Quiz")
    bring("Quiz", low, plain, assignment="Quiz", kind=kind)
    assert pl.read_csv(course / "assignments.csv").filter(kind="ranks")["assignment"].to_list() == ranked
