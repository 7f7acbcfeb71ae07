"""What is offered makes sense as peer reviews and works; what is no score or is private stays out."""

import random
from itertools import permutations

import pytest
from sheets.test_layouts import write
from sheets.test_readings import grades, question, read

import peerage

PEOPLE = ["Kim Wu", "Lou Ott", "Max Orr", "Noa Bell", "Pia Roy", "Sam Ek"]
_DICE = random.Random(3)
REVIEWS = [(*pair, *(_DICE.randint(1, 5) for _ in range(3))) for pair in permutations(PEOPLE, 2)]
SUMS = {name: sum(sum(row[2:]) for row in REVIEWS if row[1] == name) / 5 for name in PEOPLE}


def form(tmp_path, header, cells, reviews=REVIEWS):
    rows = (",".join(map(str, cells(*review))) for review in reviews)
    return write(tmp_path / "in.csv", "|".join([header, *rows]))


def first_grades(path, **options):
    """With no question, or with its first answer."""
    try:
        return grades(path, **options)
    except peerage.PeerageError as error:
        return grades(path, **options | dict(error.candidates[0].choices))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Idea,Look,Pace,Razem", lambda a, b, c: (a, b, c, a + b + c)),
        ("Razem,Idea,Look,Pace", lambda a, b, c: (a + b + c, a, b, c)),
        ("Idea,Look,Pace,Razem", lambda a, b, c: (a, b, c, a + b + c + 3 * ((a, b, c) == REVIEWS[0][2:]))),
        ("Idea,Look,Del,Pace,Alt", lambda a, b, c: (a, b, a + b, c, a + b + c)),
        ("Idea,Look,Pace,Snitt,Skala", lambda a, b, c: (a, b, c, (2 * a + b + c) / 4, 5 * (2 * a + b + c))),
        ("Idea,Look,Pace,Snitt", lambda a, b, c: [f"{each:.3E}" for each in (a, b, c, (2 * a + b + c) / 4)]),
        ("Idea,Look,Pace,Snitt", lambda a, b, c: (a, b, c, f"{(2 * a + b + c) / 40:.3f}".lstrip("0"))),
        ("Idea,Look,Pace,Late penalty,Final score", lambda a, b, c: (a, b, c, a // 5 or "-", a + b + c - a // 5)),
    ],
)
def test_what_is_worked_out_from_the_criteria_is_never_added_to_them(tmp_path, header, cells):
    path = form(tmp_path, f"Rater,Ratee,{header}", lambda who, whom, *marks: (who, whom, *cells(*marks)))
    assert first_grades(path) == pytest.approx(SUMS)


def test_a_vast_number_among_marks_is_named_without_overflowing(tmp_path):
    path = form(tmp_path, "Rater,Ratee,Idea,Look,Pace", lambda *row: row, [(*REVIEWS[0][:4], "5e301"), *REVIEWS[1:]])
    assert "5e301 is not a number" in peerage.grade(path, "mean").notes["reason"].item()


def test_criteria_that_are_answered_alike_are_all_criteria(tmp_path):
    path = form(tmp_path, "Rater,Ratee,Idea,Look,Pace,Wit", lambda who, whom, *marks: (who, whom, *[sum(marks)] * 4))
    assert grades(path) == pytest.approx({name: 4 * total for name, total in SUMS.items()})


def test_a_weighted_mean_is_asked_about_and_offered_alone(tmp_path):
    path = form(tmp_path, "Rater,Ratee,Idea,Look,Snitt", lambda who, whom, a, b, c: (who, whom, a, b, (3 * a + b) / 4))
    assert [each.reading.columns["score"] for each in question(path)] == [("Idea", "Look"), ("Snitt",)]


def test_a_total_for_each_team_or_in_a_row_of_its_own_is_not_a_criterion(tmp_path):
    header = "Reviewer," + ",".join(f"Team {team} [{each}]" for team in "AB" for each in ("Idea", "Look", "Total"))
    path = write(tmp_path / "in.csv", f"{header}|al,1,2,3,4,5,9|bo,2,4,6,3,3,6|cy,5,1,6,1,2,3")
    assert first_grades(path) == {"Team A": 5, "Team B": 6}
    assert grades(write(path, "Rater,Ratee,Criterion,Mark|al,Kim,Idea,2|al,Kim,Look,3|al,Kim,Total,5")) == {"Kim": 5}


@pytest.mark.parametrize("header", ["Teacher grade", "Rocznik"])
def test_what_belongs_to_a_person_is_no_criterion(tmp_path, header):
    path = form(tmp_path, f"Rater,Ratee,Idea,Look,Pace,{header}", lambda *row: (*row, PEOPLE.index(row[1]) % 4 + 1))
    assert first_grades(path) == pytest.approx(SUMS)


@pytest.mark.parametrize("header", ["Time", "Order"])
def test_a_criterion_with_a_bookkeepers_name_is_asked_about(tmp_path, header):
    path = form(tmp_path, f"Rater,Ratee,Idea,Look,{header}", lambda *row: row)
    assert grades(path, **question(path)[0].choices) == pytest.approx(SUMS)


@pytest.mark.parametrize(
    "header",
    [
        "Ihr Name,Bewertete Gruppe,Inhalt,Stil,Tempo,Matrikelnummer",
        "Évaluateur,Étudiant évalué,Fond,Forme,Rythme,Durée",
        "Evaluador,Evaluado,Fondo,Forma,Ritmo,Semestre",
        "评分人,被评人,内容,表达,节奏,学号",
    ],
)
def test_headers_in_other_languages(tmp_path, header):
    assert grades(form(tmp_path, header, lambda *row: (*row, 11 + PEOPLE.index(row[0])))) == pytest.approx(SUMS)


def test_a_scale_in_french_is_offered_and_remarks_are_not(tmp_path):
    words, remarks = ["Insuffisant", "Passable", "Bien", "Très bien", "Excellent"], ["Un peu long à mon avis", ""]
    path = form(
        tmp_path,
        "Évaluateur,Auteur,Fond,Forme,Rythme,Autre chose",
        lambda who, whom, *marks: (who, whom, *(words[each - 1] for each in marks), remarks[marks[0] % 2]),
    )
    (only,) = question(path)
    assert grades(path, **only.choices) == pytest.approx(SUMS)


def test_a_matrix_with_its_diagonal_crossed_out(tmp_path):
    path = write(tmp_path / "in.csv", r"Presenter \ Rater,Kim,Lou,Max|Kim,x,4,6|Lou,7,X,9|Max,2,1,x")
    assert grades(path) == {"Kim": 5, "Lou": 8, "Max": 1.5}


@pytest.mark.parametrize(
    "text",
    [
        "Respondent ID,Collector ID,Start Date,End Date,IP Address,Email Address,First Name,Last Name,Custom Data 1,"
        "Whose poster?,Rate it,|,,,,,,,,,Response,Idea,Look"
        + "".join(
            f"|90{n},77,2026-05-14 9:00,2026-05-14 9:0{n},192.0.2.{n},u{n}@x.edu,U{n},V{n},,{each}"
            for n, each in enumerate(["Kim,3,4", "Kim,5,4", "Lou,1,2"])
        ),
        "id,submitdate,lastpage,startlanguage,seed,token,poster,q[SQ001],q[SQ002],interviewtime"
        "|1,2026-05-14 09:00:00,2,en,81,aa,Kim,3,4,9.5|2,2026-05-14 09:01:00,2,en,17,bb,Kim,5,4,7.25"
        "|3,,1,en,55,cc,Kim,1,1,2|4,2026-05-14 09:02:00,2,en,42,aa,Lou,1,2,8",
        "Marks Awarded For Each Question||Pitch||Owls||Q1 : Idea (range: 1-5)|,Kim,Lou,|Kim,n/a,1,|Lou,5,n/a,"
        "|Score Received,5,1,||Q2 : Look (range: 1-5)|,Kim,Lou,|Kim,n/a,2,|Lou,3,n/a,",
    ],
    ids=["SurveyMonkey", "LimeSurvey", "WebPA"],
)
def test_a_tools_own_columns_are_no_scores(tmp_path, text):
    assert grades(write(tmp_path / "in.csv", text)) == {"Kim": 8, "Lou": 3}


@pytest.mark.parametrize(
    "text",
    [
        'Judge,Ranked|al,"14,3,27"|bo,"3,27,14"',
        "Judge,Ranking|al,T14 > T3 > T27|bo,T3 > T27 > T14",
        "Judge,1,2,3|al,T14,T3,T27|bo,T3,T27,T14",
        "Judge,Best talk,Second best talk,Third best talk|al,T14,T3,T27|bo,T3,T27,T14",
    ],
)
def test_ranks_as_lists_or_under_places(tmp_path, text):
    path = write(tmp_path / "in.csv", text)
    rows, reading = read(path, **question(path)[0].choices if ",1,2,3" in text else {})
    assert [name.removeprefix("T") for name in rows["submission"]] == ["14", "3", "27", "3", "27", "14"]
    assert (reading.kind, rows["score"].to_list()) == ("ranks", [1, 2, 3] * 2)


def test_a_choice_by_letter(tmp_path):
    text = "Judge,Poster A,Poster B,Which is better?,How confident are you?|al,Owls,Bees,A,2|bo,Cats,Owls,B,5"
    assert read(write(tmp_path / "in.csv", text))[0].select("winner", "loser").rows() == [
        ("Owls", "Bees"),
        ("Owls", "Cats"),
    ]


def test_a_gradebook_is_not_offered_as_reviews(tmp_path):
    rows = "".join(f"|{name},A1,{n + 11}.00,{40 - n * n}.50,{n % 4}.00" for n, name in enumerate(PEOPLE))
    with pytest.raises(peerage.PeerageError, match="may not be a file of peer reviews"):
        peerage.grade(write(tmp_path / "in.csv", f"Student,Section,Quiz 1,Essay,Exam{rows}"))


@pytest.mark.parametrize(
    "text",
    [
        "Only the instructor reads the comments|Rater,Ratee,Mark,Comments|ROWS",
        "Rater,Ratee,Mark,Comments|,,,(only the instructor sees this)|ROWS",
        "Rater,Ratee,Mark,Comments|ROWS||Comments will not be shared with students",
        "Rater,Ratee,Mark,Comments,This part is confidential|ROWS",
        'Rater,Ratee,Mark,"Comments (optional, confidential)"|ROWS',
        "Rater,Ratee,Mark,Feedback for the team leader|ROWS",
        "Rater,Ratee,Mark,Feedback for the presenter (read by Dr Ek)|ROWS",
    ],
)
def test_a_promise_of_privacy_is_kept_wherever_it_stands(tmp_path, text):
    rows, _ = read(write(tmp_path / "in.csv", text.replace("ROWS", "al,Kim,4,Copied|bo,Kim,5,Copied")))
    assert (rows["comment"].count(), rows["private"].to_list()) == (0, ["Copied"] * 2)


@pytest.mark.parametrize(("address", "is_said"), [("s{n}@x.edu", True), ("{name}@x.edu", False)])
def test_self_ratings_that_cannot_be_found_are_spoken_of(tmp_path, address, is_said):
    def cells(who, whom, *marks):
        return address.format(n=PEOPLE.index(who), name=who.replace(" ", ".")), whom, marks[0]

    path = form(tmp_path, "Reviewer,Presenter,Mark", cells, REVIEWS + [(name, name, 5) for name in PEOPLE])
    assert any("ratings of oneself" in each for each in peerage.grade(path, "mean").messages) == is_said


@pytest.mark.parametrize("header", ["grader,submission,score", "Rater,Ratee,Mark"])
@pytest.mark.parametrize(
    ("end", "row"),
    [("|" * 5000 + "," * at + cell, 5003) for at in (2, 98) for cell in ("7", "oops")] + [(",,,,7", 3)],
    ids=range(5),
)
def test_a_stray_cell_is_noted_and_blocks_nothing(tmp_path, header, end, row):
    result = peerage.grade(write(tmp_path / "in.csv", f"{header}|al,Kim,4|bo,Kim,6{end}"), "mean")
    assert (result.grades["grade"].to_list(), result.notes["row"].to_list()) == ([5], [row])
