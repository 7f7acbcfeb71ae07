"""Canvas: its API, posting grades to it, and the files of scripts that download its peer reviews."""

import re
import unicodedata

from ..headers import folded

ASSIGNMENT_PATH = re.compile(r"/courses/([0-9~]+)/assignments/([0-9~]+)(?:/|$)")
_LAYOUTS = {
    "report": {"studentname", "gradername", "gradeassigned", "gradeaverage"},
    "overview": {"name", "numassignedpeerreviews", "numcompletedpeerreviews"},
    "given_score": {"name", "score", "gradingworkflowstate"},
}
_BESIDE_SCORES = {"userid", "assessorid", "state", "assessor", "assessee", "submissioncomments", ""}
OUT_OF = re.compile(r"(.*?) ?\((-?\d+(?:[.,]\d+)?)\)(?:\.\d+)?")  # "Clarity (10.0)"


def is_assignment_url(url: str) -> bool:
    return bool(ASSIGNMENT_PATH.search(url.partition("?")[0].partition("#")[0].strip()))


def tidied(title: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", title or "").split())


def title_key(title: str) -> str:
    return folded(title.replace("_", ""))


def script_header(head: list[list[str]]) -> tuple[int, str] | None:
    """The header's position and its layout. Someone's own table of assessors and assessees is no script's."""
    for at, row in enumerate(head):
        keys = set(map(title_key, row))
        if {"assessor", "assessee"} <= keys:
            scored = {title_key(found[1]) for title in row if (found := OUT_OF.fullmatch(tidied(title)))}
            if "totalscore" in scored or ("state" in keys and (scored or keys <= _BESIDE_SCORES)):
                return at, "assessments"
        for layout, signs in _LAYOUTS.items():
            if signs <= keys:
                return at, layout
    return None
