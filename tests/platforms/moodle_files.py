"""Moodle backups, and a server with the documented replies, for tests and benchmarks."""

import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

TOKEN = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
STUDENT, TEACHER = 5, 3


def element(tag, id=None, *children, **fields):
    cells = "".join(f"<{k}>{'$@NULL@$' if v is None else escape(str(v))}</{k}>\n" for k, v in fields.items())
    opening = tag if id is None else f'{tag} id="{id}"'
    return f"<{opening}>\n{cells}{''.join(children)}</{tag}>\n"


def accumulative(*dimensions):
    """Each dimension is a top mark, or a negative scale id, and a weight."""
    return [
        element("workshopform_accumulative_dimension", n, sort=n, description=f"<p>c{n}</p>", grade=top, weight=weight)
        for n, (top, weight) in enumerate(dimensions, 1)
    ]


def rubric(*dimensions):
    """Each dimension is its levels' grades."""
    return [
        element(
            "workshopform_rubric_dimension",
            n,
            *(element("workshopform_rubric_level", 100 * n + grade, grade=f"{grade:.5f}") for grade in levels),
            description=f"c{n}",
        )
        for n, levels in enumerate(dimensions, 1)
    ]


def assessment(id, reviewer, percent, marks=(), *, strategy="accumulative", example=False, comment="", **fields):
    """`marks` are in order of dimension, or by dimension id."""
    tag, mark = ("exampleassessment", "examplegrade") if example else ("assessment", "grade")
    grades = (
        element(f"workshopform_{strategy}_{mark}", 10 * id + n, dimensionid=n, grade=f"{got:.5f}", peercomment=comment)
        for n, got in (marks.items() if isinstance(marks, dict) else enumerate(marks, 1))
    )
    usual = {"reviewerid": reviewer, "weight": int(not example), "timecreated": 1.7e9, "timemodified": 1700000000 + id}
    usual |= {"grade": None if percent is None else f"{percent:.5f}"}
    usual |= dict.fromkeys(("gradinggrade", "gradinggradeover", "gradinggradeoverby", "feedbackauthor"))
    return element(tag, id, element(f"subplugin_workshopform_{strategy}_{tag}", None, *grades), **usual | fields)


def submission(author, *assessments, **fields):
    usual = {"authorid": author, "timecreated": 1700000000, "title": "Essay", "content": "<p>Text</p>"}
    usual |= dict.fromkeys(("grade", "gradeover", "gradeoverby"))
    return element("submission", fields.pop("id", author), element("assessments", None, *assessments), **usual | fields)


def workshop(*submissions, form=(), examples=(), strategy="accumulative", name="Essay", points=100):
    parts = (
        element(f"subplugin_workshopform_{strategy}_workshop", None, *form),
        element("examplesubmissions", None, *examples),
        element("submissions", None, *submissions),
    )
    inner = element("workshop", 1, *parts, name=name, phase=40, grade=f"{points:.5f}", strategy=strategy)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + element("activity", 1, inner)


def backup_files(*workshops, users, roles=None, **settings):
    """`users` gives the usernames of users 1, 2, ...; `roles` the course's role by user id, in a course backup."""
    people = (
        element("user", n, username=name, idnumber=f"00{n}", firstname="Zoë", lastname=name, email=f"{name}@x.invalid")
        for n, name in enumerate(users, 1)
    )
    chosen = (element("setting", None, level="root", name=name, value=value) for name, value in settings.items())
    files = {f"activities/workshop_{n}/workshop.xml": xml for n, xml in enumerate(workshops, 1)}
    files["files/ab/abcdef"] = "an attachment"
    files["moodle_backup.xml"] = element("moodle_backup", None, element("settings", None, *chosen))
    files["users.xml"] = element("users", None, *people)
    files["scales.xml"] = element("scales_definition", None, element("scale", 7, scale="Poor,Fair,Good"))
    if roles:
        held = (element("assignment", n, roleid=role, userid=n) for n, role in roles.items())
        files["course/roles.xml"] = element("roles", None, element("role_assignments", None, *held))
        files["roles.xml"] = element(
            "roles_definition",
            None,
            element("role", STUDENT, shortname="student", archetype="student"),
            element("role", TEACHER, shortname="tutor", archetype="teacher"),
        )
    return files


def pack(path, files, kind="tar"):
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data := text.encode())
            archive.addfile(member, io.BytesIO(data))
    return path


def failure(code, message="No."):
    return {"exception": "moodle_exception", "errorcode": code, "message": message}


class Site:
    """One workshop, as course module 42. `reviews` are (reviewer, author, points), with users numbered from 1."""

    def __init__(self, users, reviews, *, staff=(), left=(), grades=None, overrides=None, **settings):
        self.workshop = {"id": 9, "coursemodule": 42, "name": "Essay", "grade": 100, "strategy": "accumulative"}
        self.workshop |= {"gradedecimals": 0} | settings
        self.users = [
            {"id": n, "username": name, "fullname": f"Zoë {name}", "email": f"{name}@x.invalid", "idnumber": f"00{n}"}
            | {"roles": [{"roleid": 1, "name": "", "shortname": "editingteacher" if n in staff else "student"}]}
            for n, name in enumerate(users, 1)
            if n not in left
        ]
        rows = {
            n: {"userid": n, "submissionid": None, "submissiontitle": None, "reviewedby": [], "reviewerof": []}
            | {"submissiongrade": (grades or {}).get(n), "submissiongradeover": (overrides or {}).get(n)}
            for n in range(1, len(users) + 1)
        }
        for n, (reviewer, author, points) in enumerate(reviews, 1):
            review = {"assessmentid": n, "submissionid": 100 + author, "grade": points, "weight": 1}
            rows[author]["submissionid"] = 100 + author
            rows[author]["reviewedby"].append(review | {"userid": reviewer})
            rows[reviewer]["reviewerof"].append(review | {"userid": author})
        self.report = [row for n, row in rows.items() if n not in left and n not in staff]
        self.requests = []
        self.faults = []  # (status, body) to send before any proper reply

    def reply(self, form):
        if form.get("wstoken") != TOKEN:
            return failure("invalidtoken", "Invalid token - token not found")
        match form["wsfunction"]:
            case "core_course_get_course_module":
                return {"cm": {"id": int(form["cmid"]), "course": 2, "instance": 9}, "warnings": []}
            case "mod_workshop_get_workshops_by_courses" if form["courseids[0]"] == "2":
                return {"workshops": [self.workshop | {"id": 8, "coursemodule": 41}, self.workshop], "warnings": []}
            case "mod_workshop_get_grades_report" if form["workshopid"] == "9":
                size = int(form["perpage"])
                page = self.report[int(form["page"]) * size :][:size]
                return {"report": {"grades": page, "totalcount": len(self.report)}, "warnings": []}
            case "core_enrol_get_enrolled_users" if form["courseid"] == "2":
                options = {form[f"options[{n}][name]"]: form[f"options[{n}][value]"] for n in range(3)}
                return self.users[int(options["limitfrom"]) :][: int(options["limitnumber"])]
        return failure("invalidparameter")

    @contextmanager
    def served(self):
        """Serve on loopback, and give the workshop's address."""
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
                site.requests.append((self.path, form))
                status, body = site.faults.pop(0) if site.faults else (200, site.reply(form))
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                if status == 307:
                    self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            thread = threading.Thread(target=server.serve_forever, args=(0.005,))
            thread.start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/moodle/mod/workshop/view.php?id=42"
            finally:
                server.shutdown()
                thread.join()
