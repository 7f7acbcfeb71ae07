"""The HTTP API, through a real server and its workers where that matters, and otherwise in this process."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import msgspec
import polars as pl
import psutil
import pytest
from support import matrix

import peerage
from peerage import PeerageError
from peerage.web.service import grading
from peerage.web.service.capacity import Capacity
from peerage.web.service.schema import GradeReply
from peerage.web.service.worker import Posted, TooSlow

TABLE = matrix("10 9 10 8 | 7 6 8 7 | 7 - 2 4 | 6 7 3 3")
REVIEWS, CSV = TABLE.to_dicts(), TABLE.write_csv().encode()
PATHS = ("/calculations/reputation_algorithms", "/reputation/calculations/reputation_algorithms")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A server started as a user would, by a script with no `__main__` guard."""
    script = tmp_path_factory.mktemp("service") / "start.py"
    script.write_text("import peerage\npeerage.serve_api(port=0)\n")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def posted(body, may_be_slow=False):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return json.loads(grading.answer(Posted(body, "application/json", may_be_slow)))


def uploaded(files, cut=0, **fields):
    request = httpx2.Request("POST", "/", files=files, data=fields)
    body = request.read()
    return json.loads(grading.answer(Posted(body[: len(body) - cut], request.headers["content-type"], False)))


def test_it_listens_on_loopback_and_grades_as_the_library_does(client):
    assert client.base_url.host == "127.0.0.1"
    tables = peerage.simulate(students=40).tables
    reply = client.post("/v1/grade", json={kind: rows.to_dicts() for kind, rows in tables.items()})
    expected = peerage.grade(tables)
    graded = msgspec.json.decode(reply.content, type=GradeReply)
    assert [row.grade for row in graded.grades] == pytest.approx(expected.grades["grade"].to_list())
    assert [row.submission for row in graded.checks] == expected.checks["submission"].to_list()
    assert list(reply.json()["graders"][0]) == expected.graders.columns


def test_files_are_graded_with_their_options(client):
    files = {"reviews": ("marks.csv", b"Who;Author;Mark\nann;w1;8,5\nbob;w1;7,5\nann;w2;3\n")}
    options = {"method": "mean", "columns": {"grader": "Who"}, "scale": [0, 10], "tables": ["grades", "weights"]}
    files["staff"] = ("staff.csv", b"submission,score\nw2,4\n")
    reply = client.post("/v1/grade", files=files, data={"options": json.dumps(options)}).json()
    assert [(row["grade"], row["source"]) for row in reply["grades"]] == [(8, "peers"), (4, "staff")]
    assert len(reply["weights"]) == 3 and "graders" not in reply


@pytest.mark.parametrize("path", PATHS)
def test_expertiza_is_answered_on_both_paths(client, path):
    headers = {"Content-Type": "application/json", "charset": "utf-8"}
    reply = client.post(path, content='{"submission1":{"stu1":90.0,"stu2":90.0}}', headers=headers)
    assert reply.json()["Hamer"] == {"1": 1, "2": 1}
    refused = client.post(path, json={"submission1": {"stu1": "N/A"}})
    assert refused.status_code == 400 and "submission1.stu1" in refused.json()["detail"]


def test_the_description_is_whole_and_its_examples_work(client):
    text = client.get("/", follow_redirects=True).text
    description = json.loads(text)
    assert set(re.findall(r"#/components/schemas/(\w+)", text)) == set(description["components"]["schemas"])
    for path in ("/v1/grade", *PATHS):
        example = description["paths"][path]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert client.post(path, json=example).status_code == 200
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


@pytest.mark.parametrize(("path", "status"), [("/v1/grade", b"413"), (PATHS[0], b"400")])
def test_an_oversized_request_is_refused_before_its_body_is_sent(client, path, status):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        length = Capacity().most_bytes + 1
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: here\r\nContent-Length: {length}\r\n\r\n".encode())
        assert connection.recv(12).endswith(status)


def test_small_requests_pass_a_large_one_which_ends_when_its_client_leaves(client):
    endless = {"method": "pg1", "settings": {"sweeps": 10_000}}
    large = endless | {"reviews": peerage.simulate(students=10_000).tables["reviews"].to_dicts()}
    body = json.dumps(large).encode()
    assert len(body) > Capacity().quick_bytes
    with (
        socket.create_connection((client.base_url.host, client.base_url.port)) as waiting,
        ThreadPoolExecutor() as pool,
    ):
        waiting.sendall(f"POST /v1/grade HTTP/1.1\r\nHost: here\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        time.sleep(0.2)
        small = pool.map(lambda _: client.post("/v1/grade", json={"reviews": REVIEWS, "method": "mean"}), range(6))
        assert [reply.status_code for reply in small] == [200] * 6
        waiting.setblocking(False)
        with pytest.raises(BlockingIOError):
            waiting.recv(1)
    padded = b'{"submission1": {"stu1": 90}}' + b" " * Capacity().quick_bytes
    assert client.post(PATHS[0], content=padded, timeout=20).status_code == 200


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_or_folder_outlasts_the_server(tmp_path, ending):
    command = [sys.executable, "-c", "import peerage; peerage.serve_api(port=0)"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as server:
        try:
            httpx2.get(re.search(r"http://\S+", server.stdout.readline())[0] + "/health", timeout=60, trust_env=False)
            children = psutil.Process(server.pid).children()
            assert list(tmp_path.glob("peerage-*"))
        finally:
            server.send_signal(ending)
    deadline = time.monotonic() + 20
    while any(map(is_running, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not list(tmp_path.glob("peerage-*"))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_port_in_use_is_a_clear_error(client):
    with pytest.raises(PeerageError, match="another host or port"):
        peerage.serve_api(port=client.base_url.port)


def review(**changes):
    return {"reviews": [*REVIEWS[:2], REVIEWS[2] | changes]}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"", "not valid JSON"),
        (b'{"reviews": [{"grader": "\xff"}]}', "not valid JSON"),
        (b"[]", "Expected `object`"),
        ({}, "`reviews`"),
        ({"reviews": []}, "`reviews` is empty"),
        ({"reviews": __file__}, "`reviews`: Expected `array"),
        (review() | {"staff": __file__}, "`staff`: Expected `array"),
        (review() | {"out": "results"}, "unknown field `out`"),
        (review(score="eight"), "`reviews[2].score`"),
        (review(grader=["c"]), "`reviews[2].grader`"),
        (review(mark=1), "`reviews[2]`: Object contains unknown field `mark`"),
        (review(grader=" "), "reviews, row 2: `grader` is blank"),
        (review(score=11) | {"scale": [0, 10]}, "reviews, row 2 (11)"),
        (review() | {"scale": [0]}, "`scale`"),
        (review() | {"seed": -1}, "`seed`"),
        (review() | {"tables": ["course"]}, "`tables[0]`"),
        (review() | {"method": "os:system"}, "no method called"),
        (review() | {"method": "hamer", "settings": {"variant": "best"}}, "`variant`"),
        (review() | {"method": "hamer", "settings": {"iterations": "1000000"}}, "`settings.iterations` is over"),
        (review() | {"method": "pg1", "settings": {"sweeps": 10**9}}, "`settings.sweeps` is over"),
        (review() | {"method": "pg1:sweeps=10001"}, "`settings.sweeps` is over"),
        (review() | {"method": "hamer:variant=sqrt", "settings": {"variant": "mean"}}, "two values"),
        pytest.param(b'{"settings": {"a": ' + b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_malformed_request_names_the_field(body, named):
    with pytest.raises(PeerageError, match=re.escape(named)):
        posted(body)


def test_the_pretrained_network_answers_but_takes_no_file(client):
    body = {"reviews": REVIEWS, "scale": [0, 10], "method": "resan-pretrained"}
    reply = client.post("/v1/grade", json=body).json()
    assert reply["method"] == "resan-pretrained"
    assert [0 <= row["grade"] <= 10 for row in reply["grades"]] == [True] * 4
    for model in ({"settings": {"model": __file__}}, {"method": "resan-pretrained:model=model.npz"}):
        refused = client.post("/v1/grade", json=body | model)
        assert (refused.status_code, "`settings.model` could name a file" in refused.text) == (400, True)
    refused = client.post("/v1/grade", json=body | {"method": "resan:epochs=10001"})
    assert (refused.status_code, "`settings.epochs` is over" in refused.text) == (400, True)


def test_settings_after_the_name_come_back_as_settings():
    reply = posted(review() | {"method": "Hamer:variant=sqrt", "settings": {"iterations": 7}})
    assert (reply["method"], reply["settings"]["variant"], reply["settings"]["iterations"]) == ("hamer", "sqrt", 7)


def test_a_small_file_of_too_many_rows_is_refused_unread(client):
    rows = pl.select(grader=pl.repeat(1, 5_000_001, dtype=pl.Int8), submission=pl.lit(2, pl.Int8), score=True)
    rows.write_parquet(file := io.BytesIO())
    reply = client.post("/v1/grade", files={"reviews": ("reviews.parquet", file.getvalue())})
    assert (reply.status_code, "15,000,000 cells" in reply.text) == (400, True)


@pytest.mark.parametrize("method", ["ReSAN", " resan :heads=2"])
def test_a_neural_method_asks_for_the_slow_lane(method):
    with pytest.raises(TooSlow):
        posted(review() | {"method": method})


def test_a_remedy_names_the_field():
    assert "`scale`" in " ".join(posted({"reviews": REVIEWS, "method": "mean"})["messages"])


def test_a_large_upload_is_read_to_its_end():
    reply = uploaded({"reviews": ("é.csv", CSV + b"\n" * 2**21 + b"a,last,5\n")}, options='{"method": "mean"}')
    assert "last" in [row["submission"] for row in reply["grades"]]


def test_notes_give_indexes_and_ids_stay_as_sent():
    rows = [(7, "007", 4), ("7", "=A1", 5), (8, "007", None), ("7", "007", 4)]
    reviews = [dict(zip(("grader", "submission", "score"), row, strict=True)) for row in rows]
    reply = posted({"reviews": reviews, "staff": [], "method": "mean", "scale": [0, 5]})
    assert {row["submission"]: row["grade"] for row in reply["grades"]} == {"007": 4, "=A1": 5}
    notes = {note["row"]: note["reason"] for note in reply["notes"]}
    assert notes.keys() == {2, 3} and notes[3].startswith("duplicate of row 0,")


def test_an_earlier_reply_serves_as_initial_values():
    course = {"reviews": REVIEWS, "method": "hamer", "settings": {"variant": "peerlogic"}}
    earlier = [row | {"reputation": 0.2 if row["grader"] == "c" else 1} for row in posted(course)["graders"]]
    weights = [row["reputation"] for row in posted(course | {"initial": earlier})["graders"]]
    assert weights == pytest.approx([2.66, 2.67, 0.42, 0.79], abs=0.006)  # Hu et al., Table III


def test_a_workbook_is_read_and_its_name_leads_nowhere(tmp_path):
    TABLE.write_excel(book := io.BytesIO())
    reply = uploaded({"reviews": (str(tmp_path / "marks.xlsx"), book.getvalue())}, options='{"method": "mean"}')
    assert pl.DataFrame(reply["grades"])["grade"].to_list() == pytest.approx([9.25, 7, 13 / 3, 4.75])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("files", "more", "named"),
    [
        ({"staff": ("s.csv", CSV)}, {}, "`reviews` is missing"),
        ({"reviews": ("r.csv", CSV)}, {"staff": __file__}, "`staff` is text"),
        ({"reviews": ("r.csv", CSV)}, {"method": "mean"}, "`method` is not a field"),
        ({"reviews": ("r.csv", CSV)}, {"options": '{"seed": "x"}'}, "`options.seed`"),
        ({"reviews": ("r.csv", CSV)}, {"options": json.dumps({"staff": __file__})}, "`options`: Object contains"),
        ([("reviews", ("r.csv", CSV))] * 2, {}, "`reviews` is given twice"),
        ({"reviews": ("r.csv", CSV)}, {"options": " " * 2**21}, "not a valid multipart form"),
        ({"reviews": ("..", CSV)}, {}, "`reviews` cannot be saved"),
        ({"reviews": ("r.csv", CSV + b"a,w9,10-Mar\n")}, {}, "r.csv, row 17 (10-Mar)"),
        ({"reviews": ("r.csv", CSV)}, {"cut": 60}, "ends before its closing boundary"),
    ],
)
def test_a_malformed_form_names_the_field(files, more, named):
    with pytest.raises(PeerageError, match=re.escape(named)):
        uploaded(files, **more)


def test_comparisons_stand_in_for_reviews():
    choices = [{"grader": judge, "winner": winner, "loser": loser} for judge, winner, loser in ("pAB", "qBC", "rAC")]
    file = ("choices.csv", pl.DataFrame(choices).write_csv().encode())
    sent = posted({"comparisons": choices, "staff_scale": [55, 90]})["grades"]
    assert 90 > sent[0]["grade"] > sent[1]["grade"] > sent[2]["grade"] > 55
    assert uploaded({"comparisons": file}, options='{"staff_scale": [55, 90]}')["grades"] == sent
