import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError
from peerage.store.edits import Work
from peerage.store.marks import Mark, set_mark
from peerage.store.snapshot import Snapshot

FORM = "Reviewer,Presenter,Clarity,Depth (out of 10),Pace\na,x,4,3,5\nb,x,2,5,5\na,y,1,2,3\nb,y,3,2,1\n"


@pytest.fixture
def form(tmp_path):
    (tmp_path / "talks.csv").write_text(FORM)
    return tmp_path / "talks.csv"


def test_a_criterions_scale_given_for_the_total_is_explained(form, capsys):
    assert run("grade", form, "--scale", "1:5", "--out", form.parent / "out") == 2
    said = " ".join(capsys.readouterr().err.split())
    assert "--criterion-scale 1:5" in said and "--scale 3:15" in said


@pytest.mark.parametrize(("options", "top"), [(["1:5"], 15), (["1:5", "depth=1:10"], 20)])
def test_the_criterias_scales_add_up_to_the_assignments_and_are_kept(form, options, top):
    course = form.parent / "course"
    assert run("import", form, "--out", course, *(f"--criterion-scale={each}" for each in options)) == 0
    result = peerage.grade(course, "mean")
    assert by(result.grades, "submission", "grade") == {"x": 12, "y": 6}
    assert (result.course.assignments.min[0], result.course.assignments.max[0]) == (3, top)


@pytest.mark.parametrize(
    ("scales", "problem"),
    [
        ({"Clarity": (1, 5)}, "Pace must have a scale too"),
        ({"*": (1, 5), "Style": (1, 5)}, "No criterion is called Style"),
        ({"*": (1, 4)}, "outside its criterion's range"),
        ({"*": (5, 1)}, "from a lower number"),
    ],
)
def test_scales_that_do_not_fit_are_refused(form, scales, problem):
    with pytest.raises(PeerageError, match=problem):
        peerage.grade(form, "mean", criterion_scales=scales)


def test_a_course_whose_settings_give_the_scales_can_be_marked_and_amended(form):
    course = write_course(form.parent / "course", reviews=FORM, staff="submission,score|y,5")
    (course / "peerage.toml").write_text('[criterion_scales]\n"*" = [1, 5]\n')
    marked = set_mark(Snapshot.of(course), Work("assignment", "x"), Mark(9))
    assert by(marked.tables["staff"].rows, "submission", "score") == {"x": 9, "y": 5}
    write_course(course, authors="submission,student|x,c|y,d")
    peerage.amend(course, "d", "add", 1, reason="bonus", method="mean")
    assert peerage.amend(course, "d", "add", 2, reason="prize", method="mean")["grade"].item() == 8
