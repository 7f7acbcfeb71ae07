import gzip
import logging
import tarfile

import pytest
from platforms.moodle_files import (
    STUDENT,
    TEACHER,
    TOKEN,
    Site,
    accumulative,
    assessment,
    backup_files,
    element,
    failure,
    pack,
    rubric,
    submission,
    workshop,
)
from support import by, run

import peerage
from peerage.course.errors import PeerageError
from peerage.course.tables import Remarks
from peerage.platforms import connection, moodle
from peerage.platforms.moodle import backup as moodle_backup
from peerage.platforms.moodle import service as moodle_service
from peerage.sheets import limits

USERS = ("ann", "bob", "cy", "di", "tutor")
ROLES = {1: STUDENT, 2: STUDENT, 3: STUDENT, 4: STUDENT, 5: TEACHER}
WORK = submission(1, assessment(1, 2, 80, [8]))
PLAIN = workshop(WORK, form=accumulative((10, 1)))


@pytest.fixture
def backup(tmp_path):
    def write(*workshops, kind="tar", files=None, **options):
        return pack(tmp_path / "backup.mbz", backup_files(*workshops, users=USERS, **options) | (files or {}), kind)

    return write


def grades(path, column="grade"):
    return by(peerage.grade(path, "mean").grades, "submission", column)


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_weighted_points_and_scales_give_moodles_grade(backup, kind):
    # (3 * 8/10 + 1 * "Fair", the middle of three) / 4 = 72.5%, and (3 * 1 + 1 * 0) / 4 = 75%
    reviews = (
        assessment(1, 2, 72.5, [8, 2, 1], comment="a < b", feedbackauthor="<p>Good &amp; clear</p>"),
        assessment(2, 3, 75, [10, 1, 5]),
    )
    form = accumulative((10, 3), (-7, 1), (5, 0))
    path = backup(workshop(submission(1, *reviews, grade=73.75), form=form, points=80), kind=kind)
    assert grades(path) == grades(path, "platform_grade") == pytest.approx({"ann": 59})
    rows = moodle_backup.read(path, Remarks())["reviews"].rows.filter(grader="bob")
    assert rows.select("criterion", "score").rows() == [("c1", 8), ("c2", 2), ("c3", 1)]
    assert rows["comment"][-1] == "a < b\n\nGood & clear"


def test_a_rubrics_lowest_level_is_worth_nothing(backup):
    work = (submission(n, assessment(n, 4, p, m, strategy="rubric")) for n, p, m in ((1, 0, [1, 1]), (2, 50, [2, 3])))
    path = backup(workshop(*work, form=rubric([1, 2, 3], [1, 3, 5]), strategy="rubric", points=8))
    assert grades(path) == pytest.approx({"ann": 0, "bob": 4})
    assert moodle_backup.read(path, Remarks())["reviews"].rows["criterion"].null_count() == 0


def test_a_count_of_errors_is_read_as_its_stored_percentage(backup):
    form = [element("workshopform_numerrors_dimension", 1, description="Spelt well", weight=1)]
    work = submission(1, assessment(1, 2, 66, [0], strategy="numerrors"))
    assert grades(backup(workshop(work, form=form, strategy="numerrors"))) == pytest.approx({"ann": 66})


def test_reviews_on_an_earlier_form_keep_their_percentage(backup):
    reviews = assessment(1, 2, 80, {1: 4, 9: 4}), assessment(2, 3, 60, [3, 3, 3])
    result = peerage.grade(backup(workshop(submission(1, *reviews), form=accumulative(*[(5, 1)] * 3))), "mean")
    assert result.grades["grade"].to_list() == pytest.approx([70])
    assert "form changed" in by(result.notes, "row", "reason")[1]


def test_cleared_and_weightless_assessments_do_not_count(backup):
    reviews = assessment(1, 2, 80, [8]), assessment(2, 3, None, [1]), assessment(3, 4, 10, [1], weight=0)
    result = peerage.grade(backup(workshop(submission(1, *reviews), form=accumulative((10, 1)))), "mean")
    assert result.grades.select("grade", "reviews").row(0) == (80, 1)
    assert by(result.graders, "grader", "completion") == {"bob": 100, "cy": 0, "di": 100}


def test_a_form_of_comments_gives_no_grade(backup):
    work = submission(1, assessment(1, 2, 100, [100], strategy="comments", comment="Nice"), grade=100)
    result = peerage.grade(backup(workshop(work, strategy="comments")), "mean")
    assert result.grades.select("grade", "source").row(0) == (None, "none")
    assert "only comments" in result.notes["reason"][0]


def test_an_override_beats_the_weighted_mean_of_staff(backup):
    first = submission(1, assessment(1, 4, 50), assessment(2, 5, 90, weight=3), assessment(3, 3, 10))
    second = submission(2, assessment(4, 5, 90), grade=90, gradeover=25, gradeoverby=4)
    path = backup(workshop(first, second, points=80), roles=ROLES)
    assert grades(path) == pytest.approx({"ann": 64, "bob": 20})
    assert grades(path, "platform_grade")["bob"] == 20


def test_without_roles_a_heavy_reviewer_is_pointed_out(backup):
    result = peerage.grade(
        backup(workshop(submission(1, assessment(1, 5, 90, weight=4), assessment(2, 2, 70)))), "mean"
    )
    assert result.grades["grade"][0] == pytest.approx(80)
    assert any("extra weight" in message and "tutor" in message for message in result.messages)
    assert any("count as peers: bob, tutor" in message for message in result.messages)


def test_examples_become_a_calibration_assignment(backup):
    attempts = element("exampleassessments", None, assessment(7, 1, 60, [6], example=True))
    example = element("examplesubmission", 50, element("referenceassessment", 6, grade=70), attempts, title="Weak")
    result = peerage.grade(backup(workshop(WORK, form=accumulative((10, 1)), examples=[example])), "mean")
    assert result.course.assignments.calibration.tolist() == [True, False]
    shown = result.grades.select("assignment", "submission", "grade", "peer_mean")
    assert shown.row(0) == ("Essay (examples)", "Example: Weak", 70, 60)


def test_the_roster_has_gradebook_ids_and_knows_who_left(backup):
    path = backup(PLAIN, roles={n: role for n, role in ROLES.items() if n != 2})
    students = moodle_backup.read(path, Remarks())["students"].rows
    assert by(students, "student", "left") == {"ann": False, "bob": True, "cy": False, "di": False}
    ids = students.select("name", "email", "moodle_id", "username", "idnumber")
    assert ids.row(0) == ("Zoë ann", "ann@x.invalid", "1", "ann", "001")
    assert grades(path) == {"ann": 80}


def test_a_backup_becomes_a_gradebook_without_those_who_left(backup, tmp_path):
    both = workshop(WORK, submission(2, assessment(2, 1, 50, [5])), form=accumulative((10, 1)))
    path = backup(both, roles={n: role for n, role in ROLES.items() if n != 2})
    assert run("import", path, "--out", tmp_path / "course") == 0
    peerage.export(tmp_path / "course", tmp_path / "book.csv", to="moodle", method="mean", only="work")
    assert (tmp_path / "book.csv").read_text("utf-8").splitlines()[1:] == ["1,80"]


def test_workshops_stay_apart_in_the_order_they_were_set(backup):
    later = workshop(submission(1, assessment(2, 2, 40), id=9, timecreated=1800000000))
    result = peerage.grade(backup(later, PLAIN, workshop(name="Empty")), "mean")
    assert result.grades.select("assignment", "grade").rows() == [("Essay (2)", 80), ("Essay (1)", 40)]
    assert any("Empty" in message for message in result.messages)


@pytest.mark.parametrize(
    ("workshops", "options", "message"),
    [
        ([workshop()], {"workshop_1_userinfo": 0}, "without student data.*manager.*MOODLE_TOKEN"),
        ([workshop()], {"workshop_1_userinfo": 1}, "no submissions"),
        ([workshop(submission(1))], {}, "no peer assessments"),
        ([], {}, "no workshop"),
        ([PLAIN.replace("80.00000", "eighty")], {}, "unreadable field.*eighty"),
        ([PLAIN[:-30]], {}, "workshop.xml in backup.mbz cannot be read as XML"),
        (['<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>'], {}, "document type"),
        (["<a>" * 101], {}, "nested more than 100 deep"),
        (['<a b="' + "x" * 18 * 2**20], {"kind": "zip"}, "longer than 16 MB"),
    ],
    ids=range(9),
)
def test_a_backup_that_cannot_be_graded_says_why(backup, workshops, options, message):
    with pytest.raises(PeerageError, match=message):
        peerage.grade(backup(*workshops, **options))


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize("limit", ["FILE_BYTES", "UNPACKED_BYTES", "ARCHIVE_MEMBERS"])
def test_archives_past_a_limit_are_refused(backup, monkeypatch, kind, limit):
    monkeypatch.setattr(limits, limit, 3 if limit == "ARCHIVE_MEMBERS" else 100)
    with pytest.raises(PeerageError, match="the limit of"):
        moodle_backup.read(backup(PLAIN, kind=kind), Remarks())


def test_files_that_a_tar_only_skips_count_towards_the_limit(backup, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    assert grades(backup(PLAIN)) == {"ann": 80}
    with pytest.raises(PeerageError, match="unpacks to more"):
        moodle_backup.read(backup(PLAIN, files={"files/zeros": "0" * 200_000}), Remarks())


def test_a_huge_tar_header_is_not_read(tmp_path):
    header = tarfile.TarInfo("x")
    header.type, header.size = tarfile.XHDTYPE, 2**32
    (path := tmp_path / "backup.mbz").write_bytes(gzip.compress(header.tobuf(tarfile.USTAR_FORMAT)))
    with pytest.raises(PeerageError, match="oversized header"):
        peerage.grade(path)


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize("keep", [0, 0.995])
def test_a_cut_download_exits_with_one_message(backup, capsys, tmp_path, kind, keep):
    data = (path := backup(PLAIN, kind=kind)).read_bytes()
    path.write_bytes(data[: int(keep * len(data))])
    assert run("grade", path, "--out", tmp_path / "out") == 2
    assert "damaged" in capsys.readouterr().err


def test_nothing_is_unpacked_to_disk(backup, tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    assert grades(backup(PLAIN, files={"../users.xml": "<broken"})) == {"ann": 80}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["backup.mbz", "inner"]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("MOODLE_TOKEN", TOKEN)
    monkeypatch.setattr(moodle_service, "PAGE_SIZE", 2)
    monkeypatch.setattr(connection, "WHEN_BUSY", connection.WHEN_BUSY.new(total=3, backoff_factor=0))
    reviews = [(2, 1, 60), (4, 1, 70), (1, 2, None), (1, 3, 40), (2, 4, 20), (5, 2, 55)]
    return Site(USERS, reviews, staff=[5], left=[4], grades={1: 65, 3: 40}, overrides={3: 44}, grade=80)


def fetch(site, address=lambda url: url):
    with site.served() as url:
        return moodle_service.fetch(address(url), Remarks())


def test_the_backup_and_the_site_share_one_roster(backup, site, tmp_path):
    course = tmp_path / "course"
    peerage.import_course(backup(PLAIN, roles=ROLES), course, assignment="First")
    site.users = [{"id": user["id"], "roles": user["roles"]} for user in site.users]  # as for a teacher with no rights
    with site.served() as url:
        peerage.import_course(url, course)
    result = peerage.grade(course, "mean")
    assert result.course.people.to_list() == ["ann", "bob", "cy", "di"]
    assert by(result.grades.filter(assignment="Essay"), "submission", "grade") == {
        "ann": 65,
        "bob": 55,
        "cy": 44,
        "di": None,
    }


def test_the_report_is_read_page_by_page_after_throttling(site, caplog):
    caplog.set_level(logging.DEBUG)
    site.faults = [(429, ""), (503, "")]
    tables = fetch(site)
    reviews = tables["reviews"].rows.with_columns(tables["reviews"].rows["excluded"].is_not_null())
    assert set(reviews.select("grader", "submission", "score", "excluded").rows()) == {
        ("bob", "ann", 60, False),
        ("4", "ann", 70, False),
        ("ann", "bob", None, False),
        ("ann", "cy", 40, False),
        ("bob", "4", 20, True),
    }
    assert by(tables["staff"].rows, "submission", "score") == {"bob": 55, "cy": 44}
    assert by(tables["authors"].rows, "student", "platform_grade") == {"ann": 65, "bob": None, "cy": 44, "4": None}
    assert by(tables["students"].rows, "moodle_id", "left") == {"1": False, "2": False, "3": False, "4": True}
    assert tables["assignments"].rows["max"].to_list() == [80]
    assert tables["assignments"].rows["imported_from"][0].endswith("/moodle/mod/workshop/view.php?id=42")
    assert {path for path, _ in site.requests} == {"/moodle/webservice/rest/server.php"}
    assert "server.php" in caplog.text
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([(200, failure("invalidtoken", f"Invalid token {TOKEN}"))], "invalidtoken.*MOODLE_TOKEN"),
        ([(200, failure("nopermissions"))], "token of a teacher"),
        ([(200, failure("sitemaintenance"))], "sitemaintenance.*administrator"),
        ([(200, "<html>Log in</html>")], "unexpected reply"),
        ([(200, {"cm": {}})], "unexpected reply.*course"),
        ([(200, "[" * 100_000)], "unexpected reply"),
        ([(403, "")], "403.*switched on"),
        ([(307, "")], "307.*copy the address"),
        ([(503, "")] * 4, "503.*later"),
    ],
    ids=range(9),
)
def test_a_failure_names_its_cause_and_never_the_token(site, faults, message):
    site.faults = list(faults)
    with pytest.raises(PeerageError, match=message) as raised:
        fetch(site)
    assert TOKEN not in repr(raised.value)
    assert raised.value.__cause__ is None
    assert len(site.requests) == len(faults)


def test_plain_http_to_this_machine_passes_no_proxy(site, monkeypatch):
    with (proxy := Site(USERS, [])).served() as address:
        monkeypatch.setenv("http_proxy", address.partition("/moodle")[0]), monkeypatch.setenv("no_proxy", "")
        fetch(site)
    assert not proxy.requests


def test_hidden_reviewers_are_not_merged_into_one(site):
    site.report[0]["reviewedby"][0]["userid"] = 0
    with pytest.raises(PeerageError, match="viewreviewernames"):
        fetch(site)


def test_a_report_with_a_participant_missing_is_refused(site):
    site.report[2] = site.report[1]
    with pytest.raises(PeerageError, match="2 of 3 participants"):
        fetch(site)


def test_the_address_and_the_token_are_checked(site, monkeypatch):
    assert moodle.is_workshop_url("https://example.invalid/lms/mod/workshop/view.php?id=4#top")
    assert not any(
        map(moodle.is_workshop_url, ["https://example.invalid/courses/1", "mod/workshop/view.php", "http://["])
    )
    with pytest.raises(PeerageError, match="no workshop with id 43"):
        fetch(site, lambda url: url.replace("id=42", "id=43"))
    site.requests.clear()
    with pytest.raises(PeerageError, match=r"view\.php\?id="):
        fetch(site, lambda url: url.partition("?")[0])
    with monkeypatch.context() as patch, pytest.raises(PeerageError, match="unencrypted"):
        patch.setattr(connection, "LOOPBACK", ())
        fetch(site)
    monkeypatch.delenv("MOODLE_TOKEN")
    with pytest.raises(PeerageError, match="needs a token"):
        fetch(site)
    assert not site.requests
