"""Several markers: their mean, their severity and moderation."""

import numpy as np
import polars as pl
import pytest
from support import by, ring, write_course

import peerage
from peerage.course.staff.severity import marker_leniency

SCORES = [12 + at % 6 for at in range(30)]
WEEKS = ("w1", "w2", "w3", "w4")


@pytest.fixture
def term(tmp_path):
    """Equal work each week. Ann marks 1.5 below the peers in odd weeks, and Bob 1.5 above in even ones."""
    reviews = pl.concat(ring(SCORES).with_columns(assignment=pl.lit(week)) for week in WEEKS)
    staff = "assignment,submission,score,marker" + "".join(
        f"|{week},s{at},{SCORES[at] + (-1.5, 1.5)[turn % 2]},{('Ann', 'Bob', 'ann', 'Bob')[turn]}"
        for turn, week in enumerate(WEEKS)
        for at in range(8)
    )
    scales = "assignment,max" + "".join(f"|{week},20" for week in WEEKS)
    return write_course(tmp_path, reviews=reviews, staff=staff, assignments=scales)


def test_the_level_does_not_depend_on_whose_turn_it_was(term):
    result = peerage.grade(term)
    means = result.grades.filter(source="peers").group_by("assignment").agg(pl.mean("grade"))["grade"]
    assert means.max() - means.min() < 0.2  # of the 3 points between the markers
    assert result.markers["marker", "checks"].rows() == [("Ann", 16), ("Bob", 16)]
    assert result.markers["leniency"].to_list() == pytest.approx([-7.5, 7.5], abs=0.5)
    assert any("Beside the average marker, in percent of the scale: Ann -7." in message for message in result.messages)


def test_their_own_marks_stand_unless_the_course_asks_for_moderation(term):
    def first(**options):
        return peerage.grade(term, **options).grades.filter(submission="s0")["grade"].to_list()

    assert first() == [10.5, 13.5, 10.5, 13.5]
    assert first(moderate=True) == pytest.approx([12] * 4, abs=0.1)
    (term / "peerage.toml").write_text("moderate = true")
    assert first() == first(moderate=True) != first(moderate=False)


def test_a_moderated_grade_stands_once_released(term):
    given = peerage.release(term, "w1", moderate=True).students["grade"].to_list()
    with (term / "staff.csv").open("a") as staff:
        staff.write("".join(f"w2,s{at},{SCORES[at] + 3},Bob\n" for at in range(8, 20)))
    later = peerage.release(term, "w1", moderate=True)
    assert later.students["grade"].to_list() == given and later.changes.is_empty()
    assert peerage.release(term, "w1").students["grade"].to_list() == given
    assert "s0" in peerage.release(term, "w1", moderate=True, update=True).changes["student"]


def test_a_piece_gets_the_mean_of_its_markers(graded):
    reviews = "grader,submission,criterion,score|g,A,x,4|g,A,y,4|g,B,x,4|g,B,y,4|g,C,x,4|g,C,y,4"
    staff = """submission,criterion,score,marker
        A,,6,Ann|A,,9,Bob
        B,x,3,Ann|B,y,3,Ann|B,,8,Bob
        C,x,3,Ann|C,x,4,Bob|C,y,5,Bob"""
    grades = graded(reviews, staff=staff, rubric="criterion,min,max|x,0,5|y,0,5").grades
    assert grades.select("grade", "source").rows() == [(7.5, "staff"), (7, "staff"), (8.5, "staff")]
    with pytest.raises(peerage.PeerageError, match="name each one's `marker`"):
        graded(reviews, staff="submission,score,marker|A,6,Ann|A,9,ANN")


def test_a_zero_beside_another_markers_pass_is_held(graded):
    staff = "submission,score,marker|s0,0,Ann|s0,12,Bob|s1,13,Bob|s2,14,Ann"
    holds = by(graded(ring(SCORES), staff=staff, scale=(0, 20)).grades.drop_nulls("hold"), "submission", "hold")
    assert list(holds) == ["s0"] and "mistyped" in holds["s0"]


def test_double_marking_shows_severity_through_noisy_peers():
    rng = np.random.default_rng(0)
    item, marker = np.repeat(np.arange(12), 2), np.tile([0, 1], 12)
    quality = rng.normal(0.7, 0.1, 12)
    peers = (quality + rng.normal(0, 0.15, 12))[item]
    leniency = marker_leniency(marker, item, 0 * item, quality[item] + 0.1 * marker, peers, 2)
    assert leniency == pytest.approx([-0.05, 0.05], abs=0.006)


def test_a_marker_with_one_check_does_not_set_the_level():
    marker = np.array([0] * 20 + [1])
    peers = np.full(21, 0.8)
    leniency = marker_leniency(marker, np.arange(21), 0 * marker, peers - 0.3 * marker, peers, 2)
    assert 0 < leniency[0] < 0.3 / 10 and leniency[1] < -0.2
