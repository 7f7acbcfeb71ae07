import pytest
from support import write_course


@pytest.fixture
def make(tmp_path):
    """Write tables into a course that is graded by the mean, with one essay out of 10 unless told otherwise."""

    def write(**tables):
        folder = write_course(tmp_path / "course", **{"assignments": "assignment,max|Essay,10"} | tables)
        (folder / "peerage.toml").write_text('method = "mean"')
        return folder

    return write


@pytest.fixture
def course(make):
    """Ann gets 9 and did one of two reviews; Bob gets 6.5 and did his one; Cy has neither grade; Dee has left."""
    return make(
        reviews="grader,submission,score|bob,ann,8|dee,ann,10|ann,bob,6.5|ann,cy,",
        students="""student,name,email,canvas_id,sis_user_id,login_id,left
            ann,Ann Ash,ann@example.org,101,S1,aash,
            bob,Bob Birch,bob@example.org,102,S2,bbirch,
            cy,Cy Cedar,cy@example.org,103,S3,ccedar,
            dee,Dee Dale,dee@example.org,104,S4,ddale,yes""",
    )
